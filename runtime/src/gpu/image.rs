//! Images on the device, and their way there and back.

use super::device::Device;
use crate::RunError;
use crate::cpu::{self, Cpu};
use crate::texels::{Place, Texels, level_size};
use rayon::prelude::*;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use texgraph_compiler::Shape;
use texgraph_images::Image;

/// Transfers go in strips of this size, which any buffer limit allows and which stay in the processor's cache.
const STRIP_BYTES: usize = 8 << 20;

/// An `f32` texture.
#[derive(Debug)]
pub(crate) struct DeviceImage {
    device: Device,
    texture: wgpu::Texture,
    channels: u32,
    /// Whether the host may hold a handle of its own, in which case the texture must never be reused.
    is_exposed: AtomicBool,
}

/// The number of channels that a texture has in order to hold this many.
pub(super) fn stored_channels(channels: u32) -> u32 {
    channels.next_power_of_two()
}

impl DeviceImage {
    pub(super) fn new(device: &Device, size: [u32; 2], channels: u32, levels: u32) -> Self {
        let format = match channels {
            1 => wgpu::TextureFormat::R32Float,
            2 => wgpu::TextureFormat::Rg32Float,
            _ => wgpu::TextureFormat::Rgba32Float,
        };
        let texture = create_texture(
            device,
            size,
            levels,
            format,
            wgpu::TextureUsages::STORAGE_BINDING,
        );
        Self {
            device: device.clone(),
            texture,
            channels,
            is_exposed: AtomicBool::new(false),
        }
    }

    pub(crate) fn expose(&self) -> &wgpu::Texture {
        self.is_exposed.store(true, Relaxed);
        &self.texture
    }

    pub(super) fn is_exposed(&self) -> bool {
        self.is_exposed.load(Relaxed)
    }

    pub(super) fn format(&self) -> wgpu::TextureFormat {
        self.texture.format()
    }

    pub(super) fn shape(&self) -> Shape {
        Shape::Image {
            size: self.size(),
            channels: self.channels,
            levels: self.texture.mip_level_count(),
        }
    }

    pub(super) fn texels(self: Arc<Self>) -> Texels {
        let (size, channels, levels) = (self.size(), self.channels, self.texture.mip_level_count());
        Texels {
            size,
            channels,
            levels,
            place: Place::Device(self),
        }
    }

    /// A view of one level, or of all of them.
    pub(super) fn view(&self, level: Option<u32>) -> wgpu::TextureView {
        let (base_mip_level, mip_level_count) = (level.unwrap_or(0), level.map(|_| 1));
        self.texture.create_view(&wgpu::TextureViewDescriptor {
            base_mip_level,
            mip_level_count,
            ..Default::default()
        })
    }

    /// Fills a level. Call it inside [`Device::guard`].
    pub(super) fn write(&self, level: u32, image: &Image) -> Result<(), RunError> {
        let (width, stride) = (
            image.size()[0] as usize,
            stored_channels(self.channels) as usize,
        );
        let rows = (STRIP_BYTES / (4 * width * stride)).clamp(1, image.size()[1] as usize);
        // Only the alpha of a three-channel image keeps this first value.
        let mut strip = vec![1.0_f32; rows * width * stride];
        for top in (0..image.size()[1] as usize).step_by(rows) {
            let count = rows.min(image.size()[1] as usize - top);
            for (channel, plane) in image.planes().enumerate() {
                for (texel, value) in strip
                    .chunks_exact_mut(stride)
                    .zip(&plane[top * width..][..count * width])
                {
                    texel[channel] = *value;
                }
            }
            self.device.queue.write_texture(
                self.rows_from(level, top),
                bytemuck::cast_slice(&strip[..count * width * stride]),
                layout(4 * width * stride),
                extent([width as u32, count as u32]),
            );
            // Otherwise the staging copies of a large picture would all exist at once.
            if top > 0 {
                self.device.wait(Some(self.device.queue.submit([])))?;
            }
        }
        Ok(())
    }

    pub(crate) fn read(&self, level: u32, cpu: &Cpu) -> Result<Arc<Image>, RunError> {
        let size = level_size(self.size(), level);
        let (width, stride) = (size[0] as usize, stored_channels(self.channels) as usize);
        let row_bytes =
            (4 * width * stride).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize);
        let rows = (STRIP_BYTES / row_bytes).clamp(1, size[1] as usize);
        let mut planes = cpu.planes(size, self.channels as usize)?;
        let Device { raw, queue } = &self.device;
        self.device.guard(|| {
            let buffer = raw.create_buffer(&wgpu::BufferDescriptor {
                label: Some("texgraph readback"),
                size: (rows * row_bytes) as u64,
                usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
                mapped_at_creation: false,
            });
            for top in (0..size[1] as usize).step_by(rows) {
                let count = rows.min(size[1] as usize - top);
                let mut encoder = raw.create_command_encoder(&Default::default());
                let target = wgpu::TexelCopyBufferInfo {
                    buffer: &buffer,
                    layout: layout(row_bytes),
                };
                encoder.copy_texture_to_buffer(
                    self.rows_from(level, top),
                    target,
                    extent([size[0], count as u32]),
                );
                let submission = queue.submit([encoder.finish()]);
                let (sender, receiver) = std::sync::mpsc::channel();
                buffer.map_async(wgpu::MapMode::Read, .., move |result| {
                    _ = sender.send(result)
                });
                self.device.wait(Some(submission))?;
                // If the host polls the device too, its thread may be the one that finishes the mapping.
                let failed =
                    || RunError::Device("an image could not be read back from the GPU".into());
                receiver
                    .recv()
                    .ok()
                    .and_then(Result::ok)
                    .ok_or_else(failed)?;
                let mapped = buffer.get_mapped_range(..).map_err(|_| failed())?;
                let bytes: &[u8] = &mapped;
                cpu.install(|| {
                    for (channel, plane) in planes.iter_mut().enumerate() {
                        let targets = plane[top * width..][..count * width].par_chunks_mut(width);
                        targets
                            .zip(bytes.par_chunks(row_bytes))
                            .for_each(|(target, source)| {
                                for (value, texel) in target
                                    .iter_mut()
                                    .zip(source.as_chunks().0.chunks_exact(stride))
                                {
                                    *value = f32::from_le_bytes(texel[channel]);
                                }
                            });
                    }
                });
                drop(mapped);
                buffer.unmap();
            }
            Ok(())
        })?;
        cpu::image(size, planes)
    }

    fn size(&self) -> [u32; 2] {
        [self.texture.width(), self.texture.height()]
    }

    fn rows_from(&self, mip_level: u32, top: usize) -> wgpu::TexelCopyTextureInfo<'_> {
        let origin = wgpu::Origin3d {
            x: 0,
            y: top as u32,
            z: 0,
        };
        wgpu::TexelCopyTextureInfo {
            mip_level,
            origin,
            ..self.texture.as_image_copy()
        }
    }
}

impl super::Gpu {
    pub(crate) fn upload_rgba8(
        &self,
        size: [u32; 2],
        bytes: &[u8],
        format: wgpu::TextureFormat,
    ) -> Result<wgpu::Texture, RunError> {
        let [width, height] = size;
        if format.block_copy_size(None) != Some(4)
            || bytes.len() as u128 != 4 * u128::from(width) * u128::from(height)
        {
            return Err(RunError::Device(format!(
                "{} bytes are not {width}x{height} texels of {format:?}",
                bytes.len()
            )));
        }
        self.device.guard(|| {
            let texture =
                create_texture(&self.device, size, 1, format, wgpu::TextureUsages::empty());
            self.device.queue.write_texture(
                texture.as_image_copy(),
                bytes,
                layout(4 * width as usize),
                extent(size),
            );
            self.device.queue.submit([]);
            Ok(texture)
        })
    }
}

fn create_texture(
    device: &Device,
    size: [u32; 2],
    levels: u32,
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::Texture {
    use wgpu::TextureUsages as Usages;
    device.raw.create_texture(&wgpu::TextureDescriptor {
        label: Some("texgraph image"),
        size: extent(size),
        mip_level_count: levels,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | Usages::TEXTURE_BINDING | Usages::COPY_SRC | Usages::COPY_DST,
        view_formats: &[],
    })
}

fn extent([width, height]: [u32; 2]) -> wgpu::Extent3d {
    wgpu::Extent3d {
        width,
        height,
        depth_or_array_layers: 1,
    }
}

fn layout(row_bytes: usize) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some(row_bytes as u32),
        rows_per_image: None,
    }
}
