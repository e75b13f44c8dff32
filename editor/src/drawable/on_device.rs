//! Measuring and encoding an image that is on the window's device.

use super::{Encoding, ValueRange};
use crate::gpu::{Gpu, describe_texture, failure};
use std::sync::mpsc::channel;
use texgraph::Diagnostic;
use wgpu::util::{BufferInitDescriptor, DeviceExt};
use wgpu::{BindingResource, BufferUsages};

const WORKGROUP_WIDTH: u32 = 64;

/// The shader's `Findings`.
type Findings = [u32; 3];

/// The two entry points of `display.wgsl`.
pub(crate) struct Shaders {
    measure: Kernel,
    encode: Kernel,
}

/// An entry point, which reads the settings and the source and writes to one more binding.
struct Kernel {
    pipeline: wgpu::ComputePipeline,
    result_binding: u32,
}

pub(super) fn measure(
    gpu: &Gpu,
    source: &wgpu::Texture,
    channels: usize,
) -> Result<ValueRange, Diagnostic> {
    let (sender, mapping) = channel::<()>();
    let (read_back, submission) = gpu.checked(|| {
        let findings = findings_buffer(gpu, BufferUsages::STORAGE | BufferUsages::COPY_SRC);
        let read_back = findings_buffer(gpu, BufferUsages::MAP_READ | BufferUsages::COPY_DST);
        let settings = settings(channels, Encoding::Data);
        let result = findings.as_entire_binding();
        let mut commands = shaders(gpu)
            .measure
            .record(gpu, settings, source, result, 1);
        commands.copy_buffer_to_buffer(&findings, 0, &read_back, 0, None);
        commands.map_buffer_on_submit(&read_back, wgpu::MapMode::Read, .., |_| drop(sender));
        (read_back, gpu.queue.submit([commands.finish()]))
    })?;

    let until_done = wgpu::PollType::Wait {
        submission_index: Some(submission),
        timeout: None,
    };
    gpu.device.poll(until_done).map_err(failure)?;
    // The callback goes to whichever thread polls first, and a window that is being resized may drop
    // it uncalled. Either way the channel closes, and the buffer says whether it is mapped.
    let _ = mapping.recv();
    let bytes = read_back.get_mapped_range(..).map_err(failure)?;
    Ok(read_findings(bytemuck::pod_read_unaligned(&bytes)))
}

pub(super) fn encode(
    gpu: &Gpu,
    source: &wgpu::Texture,
    channels: usize,
    encoding: Encoding,
) -> Result<wgpu::Texture, Diagnostic> {
    let descriptor = describe_texture(
        [source.width(), source.height()],
        wgpu::TextureFormat::Rgba8Unorm,
        wgpu::TextureUsages::STORAGE_BINDING,
    );
    gpu.checked(|| {
        let encoded = gpu.device.create_texture(&descriptor);
        let view = encoded.create_view(&Default::default());
        let result = BindingResource::TextureView(&view);
        let settings = settings(channels, encoding);
        let kernel = &shaders(gpu).encode;
        let commands = kernel.record(gpu, settings, source, result, source.height());
        gpu.queue.submit([commands.finish()]);
        encoded
    })
}

/// The shader's `Settings`.
fn settings(channels: usize, encoding: Encoding) -> [u32; 4] {
    let (number, signed_size) = match encoding {
        Encoding::Color => (0, 1.0),
        Encoding::Data => (1, 1.0),
        Encoding::Signed(size) => (2, size),
    };
    [channels as u32, number, signed_size.to_bits(), 0]
}

fn findings_buffer(gpu: &Gpu, usage: BufferUsages) -> wgpu::Buffer {
    gpu.device.create_buffer(&wgpu::BufferDescriptor {
        label: Some("findings"),
        size: size_of::<Findings>() as u64,
        usage,
        mapped_at_creation: false,
    })
}

fn read_findings([inverted_least, greatest, not_finite]: Findings) -> ValueRange {
    const SIGN: u32 = 1 << 31;
    let of_rank = |rank: u32| f32::from_bits(if rank >= SIGN { rank ^ SIGN } else { !rank });
    let mut range = ValueRange::EMPTY;
    range.not_finite = not_finite;
    // No finite value has the rank 0.
    if greatest != 0 {
        range.least = of_rank(!inverted_least);
        range.greatest = of_rank(greatest);
    }
    range
}

fn shaders(gpu: &Gpu) -> &Shaders {
    gpu.shaders.get_or_init(|| {
        let device = &gpu.device;
        let module = device.create_shader_module(wgpu::include_wgsl!("display.wgsl"));
        let findings = buffer_type(wgpu::BufferBindingType::Storage { read_only: false });
        let encoded = wgpu::BindingType::StorageTexture {
            access: wgpu::StorageTextureAccess::WriteOnly,
            format: wgpu::TextureFormat::Rgba8Unorm,
            view_dimension: wgpu::TextureViewDimension::D2,
        };
        Shaders {
            measure: Kernel::new(device, &module, "measure", 2, findings),
            encode: Kernel::new(device, &module, "encode", 3, encoded),
        }
    })
}

fn buffer_type(ty: wgpu::BufferBindingType) -> wgpu::BindingType {
    wgpu::BindingType::Buffer {
        ty,
        has_dynamic_offset: false,
        min_binding_size: None,
    }
}

impl Kernel {
    fn new(
        device: &wgpu::Device,
        module: &wgpu::ShaderModule,
        entry_point: &str,
        result_binding: u32,
        result_type: wgpu::BindingType,
    ) -> Self {
        let source_type = wgpu::BindingType::Texture {
            sample_type: wgpu::TextureSampleType::Float { filterable: false },
            view_dimension: wgpu::TextureViewDimension::D2,
            multisampled: false,
        };
        let entry = |binding, ty| wgpu::BindGroupLayoutEntry {
            binding,
            visibility: wgpu::ShaderStages::COMPUTE,
            ty,
            count: None,
        };
        let bindings = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor {
            label: Some(entry_point),
            entries: &[
                entry(0, buffer_type(wgpu::BufferBindingType::Uniform)),
                entry(1, source_type),
                entry(result_binding, result_type),
            ],
        });
        let layout = device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
            bind_group_layouts: &[Some(&bindings)],
            ..Default::default()
        });
        let pipeline = device.create_compute_pipeline(&wgpu::ComputePipelineDescriptor {
            label: Some(entry_point),
            layout: Some(&layout),
            module,
            entry_point: Some(entry_point),
            compilation_options: Default::default(),
            cache: None,
        });
        Self {
            pipeline,
            result_binding,
        }
    }

    /// Commands that run it for each column of the source, in so many rows.
    fn record(
        &self,
        gpu: &Gpu,
        settings: [u32; 4],
        source: &wgpu::Texture,
        result: BindingResource,
        rows: u32,
    ) -> wgpu::CommandEncoder {
        let device = &gpu.device;
        let settings = device.create_buffer_init(&BufferInitDescriptor {
            label: Some("settings"),
            contents: bytemuck::bytes_of(&settings),
            usage: BufferUsages::UNIFORM,
        });
        let view = source.create_view(&Default::default());
        let entry = |binding, resource| wgpu::BindGroupEntry { binding, resource };
        let bindings = device.create_bind_group(&wgpu::BindGroupDescriptor {
            label: None,
            layout: &self.pipeline.get_bind_group_layout(0),
            entries: &[
                entry(0, settings.as_entire_binding()),
                entry(1, BindingResource::TextureView(&view)),
                entry(self.result_binding, result),
            ],
        });

        let mut commands = device.create_command_encoder(&Default::default());
        let mut pass = commands.begin_compute_pass(&Default::default());
        pass.set_pipeline(&self.pipeline);
        pass.set_bind_group(0, &bindings, &[]);
        pass.dispatch_workgroups(source.width().div_ceil(WORKGROUP_WIDTH), rows, 1);
        drop(pass);
        commands
    }
}
