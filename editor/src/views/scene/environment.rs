//! What surrounds the shape. `shaders/sky.wgsl` paints each of these.

use super::drawing::{Bindings, Filter, Mipmapper, level_of, linear_sampler, uniforms, whole};
use wgpu::{AddressMode, BindingResource};

const SIZE: [u32; 2] = [512, 256];
/// They stand for even steps of roughness, from 0 to 1.
const LEVELS: u32 = 6;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Environment {
    Studio,
    Daylight,
    Sunset,
    Night,
}

impl Environment {
    pub(super) const ALL: [Self; 4] = [Self::Studio, Self::Daylight, Self::Sunset, Self::Night];

    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Studio => "Studio",
            Self::Daylight => "Daylight",
            Self::Sunset => "Sunset",
            Self::Night => "Night",
        }
    }

    /// What a white matte surface gives back when it faces the light that casts shadows.
    pub(super) fn light_color(self) -> [f32; 3] {
        match self {
            Self::Studio => [1.25, 1.19, 1.1],
            Self::Daylight => [1.55, 1.42, 1.2],
            Self::Sunset => [1.9, 0.95, 0.4],
            Self::Night => [0.22, 0.31, 0.52],
        }
    }

    /// How high that light stands at first, in radians.
    pub(super) fn light_elevation(self) -> f32 {
        match self {
            Self::Studio | Self::Night => 0.58,
            Self::Daylight => 0.8,
            Self::Sunset => 0.2,
        }
    }

    /// A panorama whose each mip level is what a rougher surface reflects.
    pub(super) fn paint(
        self,
        device: &wgpu::Device,
        commands: &mut wgpu::CommandEncoder,
        painter: &SkyPainter,
        mipmapper: &Mipmapper,
    ) -> wgpu::Texture {
        let sharp = Filter::target(device, SIZE, u32::MAX);
        let choice = uniforms(device, &[self as u32, 0, 0, 0]);
        let inputs = Bindings::new([choice.as_entire_binding()]);
        painter.sky.run(commands, &inputs, &[level_of(&sharp, 0)]);
        mipmapper.fill(commands, &sharp);

        let blurred = Filter::target(device, SIZE, LEVELS);
        let sharp = whole(&sharp);
        for level in 0..LEVELS {
            let roughness = level as f32 / (LEVELS - 1) as f32;
            let roughness = uniforms(device, &[roughness, 0.0, 0.0, 0.0]);
            let inputs = Bindings::new([
                roughness.as_entire_binding(),
                BindingResource::TextureView(&sharp),
                BindingResource::Sampler(&painter.sampler),
            ]);
            let output = [level_of(&blurred, level)];
            painter.blur.run(commands, &inputs, &output);
        }
        blurred
    }
}

pub(super) struct SkyPainter {
    sky: Filter,
    blur: Filter,
    /// For a panorama, which wraps only sideways.
    pub(super) sampler: wgpu::Sampler,
}

impl SkyPainter {
    pub(super) fn new(device: &wgpu::Device) -> Self {
        Self {
            sky: Filter::new(device, include_str!("shaders/sky.wgsl"), 1),
            blur: Filter::new(device, include_str!("shaders/blur.wgsl"), 1),
            sampler: device.create_sampler(&wgpu::SamplerDescriptor {
                address_mode_u: AddressMode::Repeat,
                ..linear_sampler()
            }),
        }
    }
}
