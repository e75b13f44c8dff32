//! A material's maps, from the graph's outputs to the four textures that the scene samples.

use super::drawing::{Bindings, Filter, Mipmapper, level_of, uniforms, whole};
use crate::drawable::texels;
use crate::gpu::{Gpu, describe_texture};
use crate::views::passes::{KeyedTarget, Order, Pass, Work};
use texgraph::{Compiled, Diagnostic, Edges, Kind, Rendered, Target};
use wgpu::util::{DeviceExt, TextureDataOrder};
use wgpu::{BindingResource, TextureFormat};

/// In the order that `shaders/pack.wgsl` takes them.
const USAGES: [&str; 8] = [
    "base_color",
    "opacity",
    "normal",
    "roughness",
    "emissive",
    "metallic",
    "height",
    "occlusion",
];

/// The output for each usage, where there is one that can be made.
#[derive(PartialEq)]
pub(super) struct MapsOrder {
    images: [Option<KeyedTarget>; USAGES.len()],
    wraps: bool,
    pub(super) has_height: bool,
}

impl MapsOrder {
    pub(super) fn of(compiled: &Compiled) -> Self {
        let mut outputs = compiled.material_maps();
        // A graph that is no material is still worth seeing on a shape.
        if let Some(first) = compiled.outputs().first().filter(|_| outputs.is_empty()) {
            outputs.insert("base_color", first.clone());
        }
        let image = |usage| {
            let output = outputs.get(usage)?;
            KeyedTarget::new(Target::output(output.as_str()), compiled)
        };
        let edges = compiled.graph().edges.unwrap_or_default();
        Self {
            images: USAGES.map(image),
            wraps: compiled.mesh_key().is_none() && edges == Edges::Wrap,
            has_height: image("height").is_some(),
        }
    }

    pub(super) fn images(&self) -> impl Iterator<Item = &KeyedTarget> {
        self.images.iter().flatten()
    }
}

/// Rendered maps that are yet to be packed.
pub(super) struct Maps {
    sources: Vec<Option<Source>>,
    size: [u32; 2],
    pub(super) wraps: bool,
}

struct Source {
    channels: usize,
    texels: Texels,
}

enum Texels {
    OnDevice(wgpu::Texture),
    /// One number for each texel of a grey image, and four for any other.
    InMemory(Vec<f32>),
}

impl Order for MapsOrder {
    type Made = Maps;

    fn work(&self, pass: Pass) -> Work<Maps> {
        let render = pass.start_render(self.images());
        let is_there = self.images.each_ref().map(Option::is_some);
        let gpu = pass.workspace.gpu.clone();
        let mut maps = Maps {
            sources: Vec::new(),
            size: pass.compiled().size(),
            wraps: self.wraps,
        };
        Box::new(move || {
            let rendered = render.finish()?;
            for is_there in is_there {
                let target = maps.sources.iter().flatten().count();
                let source = is_there.then(|| Source::new(gpu.as_ref(), &rendered, target));
                maps.sources.push(source.transpose()?);
            }
            Ok(maps)
        })
    }
}

impl Source {
    fn new(gpu: Option<&Gpu>, rendered: &Rendered, target: usize) -> Result<Self, Diagnostic> {
        if let Some(texture) = gpu.and_then(|gpu| gpu.float_texture(rendered, target))
            && let Some(channels) = rendered.kind(target).and_then(Kind::channels)
        {
            let texels = Texels::OnDevice(texture.clone());
            return Ok(Self { channels, texels });
        }
        let image = rendered.image(target)?;
        let numbers = match image.planes().next() {
            Some(grey) if image.channels() == 1 => grey.to_vec(),
            _ => texels(&image).collect::<Vec<_>>().into_flattened(),
        };
        Ok(Self {
            channels: image.channels(),
            texels: Texels::InMemory(numbers),
        })
    }

    fn texture(&self, gpu: &Gpu, size: [u32; 2]) -> wgpu::Texture {
        let numbers = match &self.texels {
            Texels::OnDevice(texture) => return texture.clone(),
            Texels::InMemory(numbers) => numbers,
        };
        let format = match self.channels {
            1 => TextureFormat::R32Float,
            _ => TextureFormat::Rgba32Float,
        };
        let descriptor = describe_texture(size, format, wgpu::TextureUsages::empty());
        let bytes = bytemuck::cast_slice(numbers);
        let order = TextureDataOrder::default();
        gpu.device
            .create_texture_with_data(&gpu.queue, &descriptor, order, bytes)
    }
}

pub(super) struct Packer {
    pack: Filter,
    /// It is bound in place of a map that is missing.
    blank: wgpu::Texture,
}

/// What `shaders/pack.wgsl` writes, with mip levels.
pub(super) type PackedMaps = [wgpu::Texture; 4];

impl Packer {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            pack: Filter::new(device, include_str!("shaders/pack.wgsl"), 4),
            blank: Filter::target(device, [1, 1], 1),
        }
    }

    pub(super) fn pack(
        &self,
        gpu: &Gpu,
        commands: &mut wgpu::CommandEncoder,
        mipmapper: &Mipmapper,
        maps: &Maps,
    ) -> PackedMaps {
        let mut settings = Vec::new();
        let mut views = Vec::new();
        for source in &maps.sources {
            settings.push(source.as_ref().map_or(0, |source| source.channels as u32));
            let texture = source.as_ref().map(|source| source.texture(gpu, maps.size));
            views.push(whole(texture.as_ref().unwrap_or(&self.blank)));
        }
        settings.extend([u32::from(maps.wraps), 0, 0, 0]);
        let settings = uniforms(&gpu.device, &settings);
        let sources = views.iter().map(BindingResource::TextureView);
        let inputs = Bindings::new([settings.as_entire_binding()].into_iter().chain(sources));

        let packed: PackedMaps =
            std::array::from_fn(|_| Filter::target(&gpu.device, maps.size, u32::MAX));
        let outputs = packed.each_ref().map(|texture| level_of(texture, 0));
        self.pack.run(commands, &inputs, &outputs);
        for texture in &packed {
            mipmapper.fill(commands, texture);
        }
        packed
    }
}
