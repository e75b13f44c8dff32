//! A window's device with no window, which paints frames as eframe would.

use crate::user::User;
use eframe::egui_wgpu::{
    RenderState, RendererOptions, ScreenDescriptor, WgpuConfiguration, WgpuSetup,
};
use egui::{Color32, ColorImage, TexturesDelta};
use egui_kittest::TestRenderer;
use std::sync::Arc;
use texgraph_editor::Editor;

#[derive(Clone)]
pub(crate) struct Screen(pub(crate) RenderState);

impl Screen {
    /// With no adapter it says that the test is skipped.
    pub(crate) fn open() -> Option<Self> {
        let mut setup = eframe::egui_wgpu::WgpuSetupCreateNew::without_display_handle();
        setup.instance_descriptor.backends = wgpu::Backends::PRIMARY;
        setup.device_descriptor = Arc::new(Editor::device_descriptor);
        let config = WgpuConfiguration {
            wgpu_setup: WgpuSetup::CreateNew(setup),
            ..Default::default()
        };
        let instance = pollster::block_on(config.wgpu_setup.new_instance());
        let options = RendererOptions::PREDICTABLE;
        match pollster::block_on(RenderState::create(&config, &instance, None, options)) {
            Ok(state) => Some(Self(state)),
            Err(error) => {
                let is_required = std::env::var_os("TEXGRAPH_REQUIRE_GPU").is_some();
                assert!(!is_required, "there is no adapter: {error}");
                eprintln!("skipped, since there is no adapter: {error}");
                None
            }
        }
    }

    /// The user's last frame. Its width must be a multiple of 64.
    pub(crate) fn shot(&self, user: &User) -> ColorImage {
        let RenderState { device, queue, .. } = &self.0;
        let size = user.harness.ctx.viewport_rect().size();
        let [width, height] = [size.x as u32, size.y as u32];
        let target = device.create_texture(&wgpu::TextureDescriptor {
            label: None,
            size: wgpu::Extent3d {
                width,
                height,
                depth_or_array_layers: 1,
            },
            mip_level_count: 1,
            sample_count: 1,
            dimension: wgpu::TextureDimension::D2,
            format: self.0.target_format,
            usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::COPY_SRC,
            view_formats: &[],
        });
        let buffer = device.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: u64::from(4 * width * height),
            usage: wgpu::BufferUsages::COPY_DST | wgpu::BufferUsages::MAP_READ,
            mapped_at_creation: false,
        });

        let mut commands = self.paint(user, &target);
        let rows = wgpu::TexelCopyBufferInfo {
            buffer: &buffer,
            layout: wgpu::TexelCopyBufferLayout {
                bytes_per_row: Some(4 * width),
                ..Default::default()
            },
        };
        commands.copy_texture_to_buffer(target.as_image_copy(), rows, target.size());
        queue.submit([commands.finish()]);
        let (sender, mapped) = std::sync::mpsc::channel();
        buffer.map_async(wgpu::MapMode::Read, .., move |result| {
            sender.send(result).unwrap();
        });
        device.poll(wgpu::PollType::wait_indefinitely()).unwrap();
        mapped.recv().unwrap().unwrap();
        let bytes = buffer.get_mapped_range(..).unwrap();
        ColorImage::from_rgba_premultiplied([width as usize, height as usize], &bytes)
    }

    fn paint(&self, user: &User, target: &wgpu::Texture) -> wgpu::CommandEncoder {
        let RenderState { device, queue, .. } = &self.0;
        let shapes = user.harness.output().shapes.clone();
        let meshes = user.harness.ctx.tessellate(shapes, 1.0);
        let screen = ScreenDescriptor {
            size_in_pixels: [target.width(), target.height()],
            pixels_per_point: 1.0,
        };
        let mut renderer = self.0.renderer.write();
        let mut commands = device.create_command_encoder(&Default::default());
        queue.submit(renderer.update_buffers(device, queue, &mut commands, &meshes, &screen));
        let pass = commands.begin_render_pass(&wgpu::RenderPassDescriptor {
            color_attachments: &[Some(wgpu::RenderPassColorAttachment {
                view: &target.create_view(&Default::default()),
                depth_slice: None,
                resolve_target: None,
                ops: Default::default(),
            })],
            ..Default::default()
        });
        renderer.render(&mut pass.forget_lifetime(), &meshes, &screen);
        commands
    }
}

impl TestRenderer for Screen {
    fn handle_delta(&mut self, delta: &mut TexturesDelta) {
        let RenderState { device, queue, .. } = &self.0;
        let mut renderer = self.0.renderer.write();
        for (id, changes) in delta.set.drain() {
            for change in changes {
                renderer.update_texture(device, queue, id, &change);
            }
        }
        delta.clear();
    }
}

/// The greatest difference between two colours in any channel.
pub(crate) fn difference(first: Color32, second: Color32) -> u8 {
    let pairs = first.to_array().into_iter().zip(second.to_array());
    pairs.map(|(a, b)| a.abs_diff(b)).max().unwrap()
}
