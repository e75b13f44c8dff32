//! The plumbing that the 3D view's passes share. None of it needs more than OpenGL ES 3 has.

use crate::gpu::describe_texture;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, CommandEncoder, Device, RenderPipeline, Texture, TextureView};

/// What a [`Filter`] writes.
const FLOAT_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;

/// A shader's resources, numbered from 0.
pub(super) struct Bindings<'a>(Vec<wgpu::BindGroupEntry<'a>>);

impl<'a> Bindings<'a> {
    pub(super) fn new(resources: impl IntoIterator<Item = BindingResource<'a>>) -> Self {
        let entry = |(binding, resource)| wgpu::BindGroupEntry { binding, resource };
        Self((0..).zip(resources).map(entry).collect())
    }

    /// Sets a pipeline, with the run of these that it reads.
    pub(super) fn set(
        &self,
        device: &Device,
        pass: &mut wgpu::RenderPass,
        pipeline: &RenderPipeline,
        read: std::ops::Range<usize>,
    ) {
        let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &pipeline.get_bind_group_layout(0),
            entries: &self.0[read],
        });
        pass.set_pipeline(pipeline);
        pass.set_bind_group(0, &group, &[]);
    }
}

/// A fragment shader, `main`, that fills whole textures.
pub(super) struct Filter {
    device: Device,
    pipeline: RenderPipeline,
}

impl Filter {
    pub(super) fn new(device: &Device, source: &str, output_count: usize) -> Self {
        let module = shader(device, source);
        let targets = vec![Some(FLOAT_FORMAT.into()); output_count];
        let descriptor = describe_pipeline(&module, ["cover", "main"], &targets);
        Self {
            device: device.clone(),
            pipeline: device.create_render_pipeline(&descriptor),
        }
    }

    /// A texture for filters to write, with as many of `levels` as its size allows.
    pub(super) fn target(device: &Device, size: [u32; 2], levels: u32) -> Texture {
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        let mut descriptor = describe_texture(size, FLOAT_FORMAT, usage);
        descriptor.mip_level_count = levels.min(descriptor.size.max_mips(descriptor.dimension));
        device.create_texture(&descriptor)
    }

    pub(super) fn run(
        &self,
        commands: &mut CommandEncoder,
        inputs: &Bindings,
        outputs: &[TextureView],
    ) {
        let attachments: Vec<_> = outputs.iter().map(|view| Some(cleared(view))).collect();
        let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &attachments,
            ..Default::default()
        });
        inputs.set(&self.device, &mut pass, &self.pipeline, 0..inputs.0.len());
        pass.draw(0..3, 0..1);
    }
}

/// Makes each mip level of a texture from the one before.
pub(super) struct Mipmapper {
    halve: Filter,
    sampler: wgpu::Sampler,
}

impl Mipmapper {
    pub(super) fn new(device: &Device) -> Self {
        Self {
            halve: Filter::new(device, include_str!("shaders/halve.wgsl"), 1),
            sampler: device.create_sampler(&linear_sampler()),
        }
    }

    pub(super) fn fill(&self, commands: &mut CommandEncoder, texture: &Texture) {
        for level in 1..texture.mip_level_count() {
            let finer = level_of(texture, level - 1);
            let inputs = Bindings::new([
                BindingResource::TextureView(&finer),
                BindingResource::Sampler(&self.sampler),
            ]);
            self.halve
                .run(commands, &inputs, &[level_of(texture, level)]);
        }
    }
}

/// A module of `source`, which may use all that `shaders/common.wgsl` has.
pub(super) fn shader(device: &Device, source: &str) -> wgpu::ShaderModule {
    let source = [include_str!("shaders/common.wgsl"), source].concat();
    device.create_shader_module(wgpu::ShaderModuleDescriptor {
        label: Some("3D view"),
        source: wgpu::ShaderSource::Wgsl(source.into()),
    })
}

/// A pipeline of two entry points, with no vertex buffer, no depth and one sample.
pub(super) fn describe_pipeline<'a>(
    module: &'a wgpu::ShaderModule,
    [vertex, fragment]: [&'a str; 2],
    targets: &'a [Option<wgpu::ColorTargetState>],
) -> wgpu::RenderPipelineDescriptor<'a> {
    wgpu::RenderPipelineDescriptor {
        label: Some(fragment),
        layout: None,
        vertex: wgpu::VertexState {
            module,
            entry_point: Some(vertex),
            compilation_options: Default::default(),
            buffers: &[],
        },
        fragment: Some(wgpu::FragmentState {
            module,
            entry_point: Some(fragment),
            compilation_options: Default::default(),
            targets,
        }),
        primitive: Default::default(),
        depth_stencil: None,
        multisample: Default::default(),
        multiview_mask: None,
        cache: None,
    }
}

pub(super) fn cleared(view: &TextureView) -> wgpu::RenderPassColorAttachment<'_> {
    wgpu::RenderPassColorAttachment {
        view,
        depth_slice: None,
        resolve_target: None,
        ops: wgpu::Operations::default(),
    }
}

pub(super) fn linear_sampler() -> wgpu::SamplerDescriptor<'static> {
    wgpu::SamplerDescriptor {
        mag_filter: wgpu::FilterMode::Linear,
        min_filter: wgpu::FilterMode::Linear,
        mipmap_filter: wgpu::MipmapFilterMode::Linear,
        ..Default::default()
    }
}

pub(super) fn buffer<T: bytemuck::Pod>(
    device: &Device,
    contents: &[T],
    usage: wgpu::BufferUsages,
) -> wgpu::Buffer {
    device.create_buffer_init(&BufferInitDescriptor {
        label: Some("3D view"),
        contents: bytemuck::cast_slice(contents),
        usage,
    })
}

pub(super) fn uniforms<T: bytemuck::Pod>(device: &Device, words: &[T]) -> wgpu::Buffer {
    buffer(device, words, wgpu::BufferUsages::UNIFORM)
}

pub(super) fn whole(texture: &Texture) -> TextureView {
    texture.create_view(&Default::default())
}

pub(super) fn level_of(texture: &Texture, level: u32) -> TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        base_mip_level: level,
        mip_level_count: Some(1),
        ..Default::default()
    })
}
