//! The textures that the scene is drawn into.

use super::drawing::{cleared, whole};
use crate::gpu::{Gpu, Registered, describe_texture};
use egui::{ColorImage, TextureId, TextureOptions};
use wgpu::{TextureFormat, TextureUsages, TextureView};

/// egui takes sRGB codes in a plain format, so the shader encodes them itself.
pub(super) const COLOR_FORMAT: TextureFormat = TextureFormat::Rgba8Unorm;
pub(super) const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;
pub(super) const SAMPLES: u32 = 4;

pub(super) struct Frame {
    pub(super) size: [u32; 2],
    samples: TextureView,
    depth: TextureView,
    picture: wgpu::Texture,
    registered: Registered,
}

impl Frame {
    pub(super) fn new(gpu: &Gpu, size: [u32; 2]) -> Self {
        let multisampled = |format| {
            whole(&gpu.device.create_texture(&wgpu::TextureDescriptor {
                sample_count: SAMPLES,
                usage: TextureUsages::RENDER_ATTACHMENT,
                ..describe_texture(size, format, TextureUsages::empty())
            }))
        };
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::COPY_SRC;
        let descriptor = describe_texture(size, COLOR_FORMAT, usage);
        let picture = gpu.device.create_texture(&descriptor);
        Self {
            size,
            samples: multisampled(COLOR_FORMAT),
            depth: multisampled(DEPTH_FORMAT),
            registered: gpu.register(&picture, TextureOptions::LINEAR),
            picture,
        }
    }

    pub(super) fn id(&self) -> TextureId {
        self.registered.id()
    }

    pub(super) fn begin<'a>(&self, commands: &'a mut wgpu::CommandEncoder) -> wgpu::RenderPass<'a> {
        let picture = whole(&self.picture);
        let mut color = cleared(&self.samples);
        color.resolve_target = Some(&picture);
        commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(color)],
            depth_stencil_attachment: Some(cleared_depth(&self.depth)),
            ..Default::default()
        })
    }

    /// Fetches what was last drawn, and waits for it.
    pub(super) fn read(&self, gpu: &Gpu) -> Option<ColorImage> {
        let [width, height] = self.size;
        let row_bytes = (4 * width).next_multiple_of(wgpu::COPY_BYTES_PER_ROW_ALIGNMENT);
        let (sender, mapping) = std::sync::mpsc::channel();
        let copy = || {
            let buffer = gpu.device.create_buffer(&wgpu::BufferDescriptor {
                label: Some("3D view"),
                size: u64::from(row_bytes) * u64::from(height),
                usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
                mapped_at_creation: false,
            });
            let layout = wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(row_bytes),
                ..Default::default()
            };
            let mut commands = gpu.device.create_command_encoder(&Default::default());
            commands.copy_texture_to_buffer(
                self.picture.as_image_copy(),
                wgpu::TexelCopyBufferInfo {
                    buffer: &buffer,
                    layout,
                },
                self.picture.size(),
            );
            commands.map_buffer_on_submit(&buffer, wgpu::MapMode::Read, .., move |mapped| {
                let _ = sender.send(mapped);
            });
            gpu.queue.submit([commands.finish()]);
            buffer
        };
        let buffer = gpu.checked(copy).ok()?;
        gpu.device.poll(wgpu::PollType::wait_indefinitely()).ok()?;
        mapping.recv().ok()?.ok()?;

        let mut bytes = Vec::new();
        for row in buffer.get_mapped_range(..).ok()?.chunks(row_bytes as usize) {
            bytes.extend(&row[..4 * width as usize]);
        }
        let size = self.size.map(|side| side as usize);
        Some(ColorImage::from_rgba_premultiplied(size, &bytes))
    }
}

pub(super) fn cleared_depth(view: &TextureView) -> wgpu::RenderPassDepthStencilAttachment<'_> {
    wgpu::RenderPassDepthStencilAttachment {
        view,
        depth_ops: Some(wgpu::Operations {
            load: wgpu::LoadOp::Clear(1.0),
            store: wgpu::StoreOp::Store,
        }),
        stencil_ops: None,
    }
}
