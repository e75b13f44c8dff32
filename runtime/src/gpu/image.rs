//! An image on the device.

use super::device::Device;
use crate::texels::{Storage, Texels};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use texgraph_compiler::Shape;
use wgpu::{TextureFormat, TextureUsages};

/// An `f32` texture.
#[derive(Debug)]
pub(crate) struct DeviceImage {
    pub(super) texture: wgpu::Texture,
    /// The image's channels. The texture has [`stored_channels`].
    pub(super) channels: u32,
    /// Whether the host may hold a handle of its own, in which case the texture is never reused.
    is_exposed: AtomicBool,
}

impl DeviceImage {
    /// Makes an image. Call it inside [`Device::guard`].
    pub(super) fn new(device: &Device, size: [u32; 2], channels: u32, levels: u32) -> Self {
        let format = format_for(channels);
        Self {
            texture: create_texture(device, size, levels, format, TextureUsages::STORAGE_BINDING),
            channels,
            is_exposed: AtomicBool::new(false),
        }
    }

    /// The texture, for the host.
    pub(crate) fn expose(&self) -> &wgpu::Texture {
        self.is_exposed.store(true, Relaxed);
        &self.texture
    }

    pub(super) fn is_exposed(&self) -> bool {
        self.is_exposed.load(Relaxed)
    }

    pub(super) fn size(&self) -> [u32; 2] {
        [self.texture.width(), self.texture.height()]
    }

    pub(super) fn shape(&self) -> Shape {
        Shape::Image {
            size: self.size(),
            channels: self.channels,
            levels: self.texture.mip_level_count(),
        }
    }

    pub(super) fn texels(self: Arc<Self>) -> Texels {
        Texels {
            size: self.size(),
            channels: self.channels,
            levels: self.texture.mip_level_count(),
            storage: Storage::Device(self),
        }
    }

    /// A view of all of its mip levels.
    pub(super) fn view(&self) -> wgpu::TextureView {
        self.texture.create_view(&Default::default())
    }

    pub(super) fn view_of_level(&self, level: u32) -> wgpu::TextureView {
        self.texture.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level: level,
            mip_level_count: Some(1),
            ..Default::default()
        })
    }
}

/// The format of an image with this many channels.
pub(super) fn format_for(channels: u32) -> TextureFormat {
    match channels {
        1 => TextureFormat::R32Float,
        2 => TextureFormat::Rg32Float,
        _ => TextureFormat::Rgba32Float,
    }
}

/// The number of channels that a texture has in order to hold this many. No format has three.
pub(super) fn stored_channels(channels: u32) -> u32 {
    channels.next_power_of_two()
}

/// A texture that can be sampled and copied, besides what `usage` allows.
pub(super) fn create_texture(
    device: &Device,
    size: [u32; 2],
    levels: u32,
    format: TextureFormat,
    usage: TextureUsages,
) -> wgpu::Texture {
    let copying = TextureUsages::COPY_SRC | TextureUsages::COPY_DST;
    device.raw.create_texture(&wgpu::TextureDescriptor {
        label: Some("texgraph image"),
        size: extent(size),
        mip_level_count: levels,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | TextureUsages::TEXTURE_BINDING | copying,
        view_formats: &[],
    })
}

pub(super) fn extent([width, height]: [u32; 2]) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers: 1,
    }
}
