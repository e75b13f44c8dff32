//! All that the 3D view keeps on the GPU, and drawing it.
//!
//! The shape is drawn twice: from the light into a shadow map, and from the camera over the
//! backdrop. Both move its vertices by the height map. Nothing is drawn until something changes.

use super::Setup;
use super::drawing::{Bindings, Mipmapper, buffer, linear_sampler, uniforms, whole};
use super::environment::{Environment, SkyPainter};
use super::frame::{DEPTH_FORMAT, Frame, cleared_depth};
use super::geometry::{Floor, Geometry, Shape};
use super::maps::{Maps, PackedMaps, Packer};
use super::pipelines::Pipelines;
use crate::gpu::{Gpu, describe_texture};
use egui::{ColorImage, TextureId};
use std::ops::Range;
use std::sync::OnceLock;
use wgpu::{AddressMode, BindingResource, BufferUsages, CommandEncoder};

const SHADOW_SIDE: u32 = 1536;

/// The bindings of `shaders/scene.wgsl` that each pipeline reads.
const BACKDROP_BINDINGS: Range<usize> = 0..3;
const SHADOW_BINDINGS: Range<usize> = 2..6;
const SURFACE_BINDINGS: Range<usize> = 0..10;

pub(super) struct Stage {
    gpu: Gpu,
    pipelines: Pipelines,
    packer: Packer,
    mipmapper: Mipmapper,
    sky_painter: SkyPainter,
    shadows: wgpu::TextureView,
    shadow_sampler: wgpu::Sampler,
    sky: Option<(Environment, wgpu::Texture)>,
    material: Option<Material>,
    model: Option<Model>,
    frame: Option<Frame>,
    /// The uniforms that the frame shows, unless something else has changed since.
    drawn: Option<Vec<f32>>,
    /// The frame's pixels, once a host has asked for them.
    picture: OnceLock<Option<ColorImage>>,
}

struct Material {
    maps: PackedMaps,
    wraps: bool,
}

/// A [`Geometry`] on the device.
struct Model {
    shape: Shape,
    vertices: wgpu::Buffer,
    indices: wgpu::Buffer,
    index_count: u32,
    spacing: f32,
    floor: Option<Floor>,
}

impl Stage {
    pub(super) fn new(gpu: &Gpu) -> Self {
        let device = &gpu.device;
        let usage = wgpu::TextureUsages::RENDER_ATTACHMENT;
        let shadows = describe_texture([SHADOW_SIDE; 2], DEPTH_FORMAT, usage);
        Self {
            gpu: gpu.clone(),
            pipelines: Pipelines::new(device),
            packer: Packer::new(device),
            mipmapper: Mipmapper::new(device),
            sky_painter: SkyPainter::new(device),
            shadows: whole(&device.create_texture(&shadows)),
            shadow_sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                compare: Some(wgpu::CompareFunction::LessEqual),
                mipmap_filter: wgpu::MipmapFilterMode::Nearest,
                ..linear_sampler()
            }),
            sky: None,
            material: None,
            model: None,
            frame: None,
            drawn: None,
            picture: OnceLock::new(),
        }
    }

    pub(super) fn set_maps(&mut self, maps: &Maps) {
        let mut commands = self.commands();
        let packed = self
            .packer
            .pack(&self.gpu, &mut commands, &self.mipmapper, maps);
        self.gpu.queue.submit([commands.finish()]);
        self.material = Some(Material {
            maps: packed,
            wraps: maps.wraps,
        });
        self.drawn = None;
    }

    pub(super) fn set_geometry(&mut self, geometry: &Geometry) {
        let device = &self.gpu.device;
        self.model = Some(Model {
            shape: geometry.shape,
            vertices: buffer(device, &geometry.vertices, BufferUsages::VERTEX),
            indices: buffer(device, &geometry.indices, BufferUsages::INDEX),
            index_count: geometry.indices.len() as u32,
            spacing: geometry.spacing,
            floor: geometry.floor,
        });
        self.drawn = None;
    }

    /// Shows nothing until it has maps and geometry again.
    pub(super) fn clear(&mut self) {
        self.material = None;
        self.model = None;
        self.frame = None;
    }

    pub(super) fn picture(&self) -> Option<&ColorImage> {
        let frame = self.frame.as_ref()?;
        self.picture.get_or_init(|| frame.read(&self.gpu)).as_ref()
    }

    /// The scene in so many pixels, if there is one to show.
    pub(super) fn draw(&mut self, setup: &Setup, size: [u32; 2]) -> Option<TextureId> {
        let longest = self.gpu.device.limits().max_texture_dimension_2d;
        let size = size.map(|side| side.clamp(1, longest));
        let numbers = describe_scene(setup, self.model.as_ref()?, size);
        self.material.as_ref()?;

        if self.frame.as_ref().is_none_or(|frame| frame.size != size) {
            self.frame = Some(Frame::new(&self.gpu, size));
            self.drawn = None;
        }
        self.set_environment(setup.environment);
        if self.drawn.as_ref() != Some(&numbers) {
            self.draw_frame(&numbers, setup)?;
            self.drawn = Some(numbers);
            self.picture.take();
        }
        self.frame.as_ref().map(Frame::id)
    }

    fn set_environment(&mut self, environment: Environment) {
        if matches!(&self.sky, Some((shown, _)) if *shown == environment) {
            return;
        }
        let mut commands = self.commands();
        let device = &self.gpu.device;
        let sky = environment.paint(device, &mut commands, &self.sky_painter, &self.mipmapper);
        self.gpu.queue.submit([commands.finish()]);
        self.sky = Some((environment, sky));
        self.drawn = None;
    }

    fn draw_frame(&self, numbers: &[f32], setup: &Setup) -> Option<()> {
        let device = &self.gpu.device;
        let model = self.model.as_ref()?;
        let material = self.material.as_ref()?;
        let sky = whole(&self.sky.as_ref()?.1);
        let scene = uniforms(device, numbers);
        let [color, normal, emissive, relief] = material.maps.each_ref().map(whole);
        let is_one_tile = match model.shape {
            Shape::Mesh => true,
            Shape::Plane => setup.tiling == 1,
            _ => false,
        };
        let sampler = map_sampler(device, material.wraps || !is_one_tile);
        let bindings = Bindings::new([
            BindingResource::TextureView(&sky),
            BindingResource::Sampler(&self.sky_painter.sampler),
            scene.as_entire_binding(),
            BindingResource::Sampler(&sampler),
            BindingResource::TextureView(&relief),
            BindingResource::TextureView(&color),
            BindingResource::TextureView(&normal),
            BindingResource::TextureView(&emissive),
            BindingResource::TextureView(&self.shadows),
            BindingResource::Sampler(&self.shadow_sampler),
        ]);

        let mut commands = self.commands();
        let mut pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            depth_stencil_attachment: Some(cleared_depth(&self.shadows)),
            ..Default::default()
        });
        bindings.set(device, &mut pass, &self.pipelines.shadow, SHADOW_BINDINGS);
        model.draw(&mut pass);
        drop(pass);

        let mut pass = self.frame.as_ref()?.begin(&mut commands);
        bindings.set(
            device,
            &mut pass,
            &self.pipelines.backdrop,
            BACKDROP_BINDINGS,
        );
        pass.draw(0..3, 0..1);
        for pipeline in &self.pipelines.surfaces {
            bindings.set(device, &mut pass, pipeline, SURFACE_BINDINGS);
            model.draw(&mut pass);
        }
        drop(pass);
        self.gpu.queue.submit([commands.finish()]);
        Some(())
    }

    fn commands(&self) -> CommandEncoder {
        self.gpu.device.create_command_encoder(&Default::default())
    }
}

impl Model {
    fn draw(&self, pass: &mut wgpu::RenderPass) {
        // wgpu panics at a slice of an empty buffer.
        if self.index_count > 0 {
            pass.set_vertex_buffer(0, self.vertices.slice(..));
            pass.set_index_buffer(self.indices.slice(..), wgpu::IndexFormat::Uint32);
            pass.draw_indexed(0..self.index_count, 0, 0..1);
        }
    }
}

fn map_sampler(device: &wgpu::Device, repeats: bool) -> wgpu::Sampler {
    let beyond_edges = if repeats {
        AddressMode::Repeat
    } else {
        AddressMode::ClampToEdge
    };
    device.create_sampler(&wgpu::SamplerDescriptor {
        address_mode_u: beyond_edges,
        address_mode_v: beyond_edges,
        anisotropy_clamp: 8,
        ..linear_sampler()
    })
}

/// The shader's `Scene`.
fn describe_scene(setup: &Setup, model: &Model, [width, height]: [u32; 2]) -> Vec<f32> {
    let aspect = width as f32 / height as f32;
    let view_from_world = setup.camera.view_from_world();
    let clip_from_view = setup.camera.clip_from_view(aspect);
    let tiling = match model.shape {
        Shape::Mesh => 1.0,
        _ => setup.tiling as f32,
    };
    let floor = model.floor.map_or([0.0; 2], |it| [it.height, it.radius]);

    let mut numbers = Vec::new();
    numbers.extend((clip_from_view * view_from_world).to_cols_array());
    numbers.extend(view_from_world.inverse().to_cols_array());
    numbers.extend(setup.light.shadow_from_world().to_cols_array());
    numbers.extend(setup.light.direction().to_array());
    numbers.push(setup.light.azimuth);
    numbers.extend(setup.environment.light_color());
    numbers.push(setup.exposure.exp2());
    numbers.extend([1.0 / clip_from_view.x_axis.x, 1.0 / clip_from_view.y_axis.y]);
    numbers.extend(floor);
    numbers.push(tiling);
    numbers.push(setup.displacement());
    numbers.push(model.spacing);
    numbers.push(f32::from(setup.environment != Environment::Studio));
    numbers
}
