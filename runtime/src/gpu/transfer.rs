//! Moves images between main memory and the device.
//!
//! In main memory each channel is a plane of its own, and on the device they are interleaved. So an
//! image goes a strip of rows at a time, through a buffer in which it is rearranged.

use super::Gpu;
use super::device::{Device, Mapping};
use super::image::{DeviceImage, create_texture, extent, stored_channels};
use crate::texels::level_size;
use crate::{RunError, cpu};
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use texgraph_images::Image;

/// Any buffer limit allows a strip of this size, and it stays in the processor's cache.
const STRIP_BYTES: usize = 8 << 20;

impl Gpu {
    /// Copies an image's mip levels to the device.
    pub(super) async fn upload(&self, levels: &[Arc<Image>]) -> Result<DeviceImage, RunError> {
        let device = &self.device;
        let size = levels[0].size();
        let channels = levels[0].channels() as u32;
        let level_count = levels.len() as u32;
        let image = device.guard(|| Ok(DeviceImage::new(device, size, channels, level_count)))?;
        for (level, values) in (0..).zip(levels) {
            self.upload_level(&image, level, values).await?;
        }
        Ok(image)
    }

    async fn upload_level(
        &self,
        image: &DeviceImage,
        level: u32,
        values: &Image,
    ) -> Result<(), RunError> {
        let strips = Strips::packed(image, level);
        // Only the alpha of a three-channel image keeps this first value.
        let mut buffer = vec![1.0_f32; strips.bytes_each() / size_of::<f32>()];
        for rows in strips.rows() {
            let strip = &mut buffer[..rows.len() * strips.width * strips.stride];
            strips.interleave(values, &rows, strip);
            self.device.guard(|| {
                self.device.queue.write_texture(
                    strips.origin(&rows),
                    bytemuck::cast_slice(strip),
                    layout(strips.row_bytes),
                    strips.extent(&rows),
                );
                Ok(())
            })?;
            // Otherwise the staging copies of a large picture would all exist at once.
            if rows.start > 0 {
                self.device.flush().await?;
            }
        }
        Ok(())
    }

    /// Copies one mip level of an image to main memory.
    pub(super) async fn download(
        &self,
        image: &DeviceImage,
        level: u32,
    ) -> Result<Arc<Image>, RunError> {
        let device = &self.device;
        let size = level_size(image.size(), level);
        let mut planes = self.cpu.planes.take(size, image.channels as usize)?;
        let strips = Strips::aligned(image, level);
        let usage = wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ;
        let buffer = device.guard(|| Ok(device.buffer(strips.bytes_each() as u64, usage)))?;

        for rows in strips.rows() {
            device.ready_to_submit().await?;
            let mapping = device.guard(|| Ok(strips.copy_and_map(device, &rows, &buffer)))?;
            let threads = &self.cpu.threads;
            let split = |bytes: &[u8]| {
                threads.install(|| strips.deinterleave(bytes, &rows, &mut planes));
            };
            device.read(&mapping, split).await?;
        }
        cpu::image(size, planes)
    }
}

/// One mip level of a texture, cut into strips of rows.
struct Strips<'a> {
    texture: &'a wgpu::Texture,
    level: u32,
    width: usize,
    height: usize,
    /// The values from one texel to the next.
    stride: usize,
    /// The bytes from one row to the next.
    row_bytes: usize,
}

impl<'a> Strips<'a> {
    /// Strips with no gaps between their rows.
    fn packed(image: &'a DeviceImage, level: u32) -> Self {
        let [width, height] = level_size(image.size(), level).map(|side| side as usize);
        let stride = stored_channels(image.channels) as usize;
        Self {
            texture: &image.texture,
            level,
            width,
            height,
            stride,
            row_bytes: width * stride * size_of::<f32>(),
        }
    }

    /// Strips whose rows are padded as a copy to a buffer requires.
    fn aligned(image: &'a DeviceImage, level: u32) -> Self {
        let mut strips = Self::packed(image, level);
        let alignment = wgpu::COPY_BYTES_PER_ROW_ALIGNMENT as usize;
        strips.row_bytes = strips.row_bytes.next_multiple_of(alignment);
        strips
    }

    fn rows_each(&self) -> usize {
        (STRIP_BYTES / self.row_bytes).clamp(1, self.height)
    }

    fn bytes_each(&self) -> usize {
        self.rows_each() * self.row_bytes
    }

    /// The rows of each strip.
    fn rows(&self) -> Vec<Range<usize>> {
        let tops = (0..self.height).step_by(self.rows_each());
        tops.map(|top| top..self.height.min(top + self.rows_each()))
            .collect()
    }

    /// Where some rows are in a plane.
    fn in_plane(&self, rows: &Range<usize>) -> Range<usize> {
        rows.start * self.width..rows.end * self.width
    }

    fn origin(&self, rows: &Range<usize>) -> wgpu::TexelCopyTextureInfo<'a> {
        let mut origin = self.texture.as_image_copy();
        origin.mip_level = self.level;
        origin.origin.y = rows.start as u32;
        origin
    }

    fn extent(&self, rows: &Range<usize>) -> wgpu::Extent3d {
        extent([self.width as u32, rows.len() as u32])
    }

    /// Copies a strip to a buffer, to be read in main memory. Call it inside [`Device::guard`].
    fn copy_and_map(&self, device: &Device, rows: &Range<usize>, buffer: &wgpu::Buffer) -> Mapping {
        let mut encoder = device.raw.create_command_encoder(&Default::default());
        let target = wgpu::TexelCopyBufferInfo {
            buffer,
            layout: layout(self.row_bytes),
        };
        encoder.copy_texture_to_buffer(self.origin(rows), target, self.extent(rows));
        device.submit([encoder.finish()]);
        Mapping::start(buffer.clone())
    }

    fn interleave(&self, image: &Image, rows: &Range<usize>, strip: &mut [f32]) {
        for (channel, plane) in image.planes().enumerate() {
            let texels = strip.chunks_exact_mut(self.stride);
            for (texel, value) in texels.zip(&plane[self.in_plane(rows)]) {
                texel[channel] = *value;
            }
        }
    }

    fn deinterleave(&self, strip: &[u8], rows: &Range<usize>, planes: &mut [Vec<f32>]) {
        for (channel, plane) in planes.iter_mut().enumerate() {
            let targets = plane[self.in_plane(rows)].par_chunks_mut(self.width);
            let sources = strip.par_chunks(self.row_bytes);
            targets.zip(sources).for_each(|(target, source)| {
                let texels = source.as_chunks().0.chunks_exact(self.stride);
                for (value, texel) in target.iter_mut().zip(texels) {
                    *value = f32::from_le_bytes(texel[channel]);
                }
            });
        }
    }
}

/// Makes a filterable texture from rows of RGBA bytes.
pub(super) fn upload_rgba8(
    device: &Device,
    size: [u32; 2],
    bytes: &[u8],
    format: wgpu::TextureFormat,
) -> Result<wgpu::Texture, RunError> {
    const TEXEL_BYTES: u32 = 4;
    let [width, height] = size;
    let expected = u128::from(TEXEL_BYTES) * u128::from(width) * u128::from(height);
    if format.block_copy_size(None) != Some(TEXEL_BYTES) || bytes.len() as u128 != expected {
        return Err(RunError::Device(format!(
            "{} bytes are not {width}x{height} texels of {format:?}",
            bytes.len()
        )));
    }
    device.guard(|| {
        let texture = create_texture(device, size, 1, format, wgpu::TextureUsages::empty());
        let rows = layout(TEXEL_BYTES as usize * width as usize);
        let queue = &device.queue;
        queue.write_texture(texture.as_image_copy(), bytes, rows, extent(size));
        queue.submit([]);
        Ok(texture)
    })
}

pub(super) fn layout(row_bytes: usize) -> wgpu::TexelCopyBufferLayout {
    wgpu::TexelCopyBufferLayout {
        offset: 0,
        bytes_per_row: Some(row_bytes as u32),
        rows_per_image: None,
    }
}
