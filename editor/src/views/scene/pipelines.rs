//! The pipelines of `shaders/scene.wgsl`.

use super::drawing::{describe_pipeline, shader};
use super::frame::{COLOR_FORMAT, DEPTH_FORMAT, SAMPLES};
use super::geometry::{PackedVertex, VERTEX_ATTRIBUTES};
use wgpu::{CompareFunction, Face, RenderPipeline};

pub(super) struct Pipelines {
    pub(super) shadow: RenderPipeline,
    pub(super) backdrop: RenderPipeline,
    /// The faces that are turned away come first, so that they show through the others.
    pub(super) surfaces: [RenderPipeline; 2],
}

impl Pipelines {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        let source = [
            include_str!("shaders/scene.wgsl"),
            include_str!("shaders/shading.wgsl"),
        ];
        let module = shader(device, &source.concat());
        let vertices = [Some(wgpu::VertexBufferLayout {
            array_stride: size_of::<PackedVertex>() as u64,
            step_mode: wgpu::VertexStepMode::Vertex,
            attributes: &VERTEX_ATTRIBUTES,
        })];
        let picture = [Some(wgpu::ColorTargetState {
            blend: Some(wgpu::BlendState::ALPHA_BLENDING),
            ..COLOR_FORMAT.into()
        })];

        let mut shadow = describe_pipeline(&module, ["place_for_light", "cut_out"], &[]);
        shadow.vertex.buffers = &vertices;
        let mut biased = depth(CompareFunction::Less);
        biased.bias.slope_scale = 2.5;
        shadow.depth_stencil = Some(biased);

        let mut backdrop = describe_pipeline(&module, ["cover", "backdrop"], &picture);
        backdrop.multisample.count = SAMPLES;
        backdrop.depth_stencil = Some(depth(CompareFunction::Always));

        let surfaces = [Face::Front, Face::Back].map(|culled| {
            let mut surface = describe_pipeline(&module, ["place", "surface"], &picture);
            surface.vertex.buffers = &vertices;
            surface.primitive.cull_mode = Some(culled);
            surface.multisample.count = SAMPLES;
            surface.depth_stencil = Some(depth(CompareFunction::LessEqual));
            device.create_render_pipeline(&surface)
        });
        Self {
            shadow: device.create_render_pipeline(&shadow),
            backdrop: device.create_render_pipeline(&backdrop),
            surfaces,
        }
    }
}

fn depth(test: CompareFunction) -> wgpu::DepthStencilState {
    wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(true),
        depth_compare: Some(test),
        stencil: Default::default(),
        bias: Default::default(),
    }
}
