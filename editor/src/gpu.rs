//! The window's device: whether images are made on it, and showing its textures in egui.
//!
//! The window and the session's threads share it. Error scopes belong to a thread, so every call
//! that may fail is made [inside one](Gpu::checked) and never reaches the window's handler. Whoever
//! waits for work waits for its own submission, and the callback for a lost device is left alone.

use crate::drawable::Shaders;
use eframe::egui_wgpu::{RenderState, Renderer};
use egui::mutex::{Mutex, RwLock};
use egui::{TextureFilter, TextureId, TextureOptions, TextureWrapMode};
use std::sync::{Arc, OnceLock};
use texgraph::{Backend, Code, Diagnostic, Rendered, Session};

/// The window's device, with egui's renderer on it. Clones are cheap, and any thread may use one.
#[derive(Clone)]
pub(crate) struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    pub(crate) renderer: Arc<RwLock<Renderer>>,
    /// Whether the session works on this device, so that its textures can be drawn as they are.
    pub(crate) makes_images: bool,
    pub(crate) shaders: Arc<OnceLock<Shaders>>,
    /// The textures that have been dropped, and that the frame being painted may still show.
    retired: Arc<Mutex<Vec<TextureId>>>,
}

/// A texture that egui can draw for as long as this is kept.
pub(crate) struct Registered {
    id: TextureId,
    retired: Arc<Mutex<Vec<TextureId>>>,
}

impl Registered {
    pub(crate) fn id(&self) -> TextureId {
        self.id
    }
}

impl Drop for Registered {
    fn drop(&mut self) {
        self.retired.lock().push(self.id);
    }
}

impl Gpu {
    /// `choice` is the back end that the session was given, if any.
    pub(crate) fn new(state: &RenderState, choice: Option<Backend>) -> Self {
        let adapter = state.adapter.get_info();
        // OpenGL lacks what the passes need, and the CPU back end is faster than a rasteriser.
        let can_compute = adapter.backend != wgpu::Backend::Gl;
        let is_wanted = match choice {
            Some(Backend::Cpu) => false,
            Some(Backend::Gpu) => true,
            _ => adapter.device_type != wgpu::DeviceType::Cpu,
        };
        Self {
            device: state.device.clone(),
            queue: state.queue.clone(),
            renderer: state.renderer.clone(),
            makes_images: can_compute && is_wanted,
            shaders: Arc::default(),
            retired: Arc::default(),
        }
    }

    /// Moves a session onto it, if it is to make the images.
    pub(crate) fn adopt(&self, session: &mut Session) {
        if self.makes_images {
            session.move_to_device(self.device.clone(), self.queue.clone());
        }
    }

    /// Lets egui draw a texture, whose texels it takes for sRGB codes with their alpha multiplied in.
    /// So the format must be no `Srgb` one.
    pub(crate) fn register(&self, texture: &wgpu::Texture, options: TextureOptions) -> Registered {
        let view = texture.create_view(&Default::default());
        let mut renderer = self.renderer.write();
        let id = renderer.register_native_texture_with_sampler_options(
            &self.device,
            &view,
            sampler(options),
        );
        Registered {
            id,
            retired: self.retired.clone(),
        }
    }

    /// Frees the textures that were dropped. Call it between frames.
    pub(crate) fn free_retired(&self) {
        let retired = std::mem::take(&mut *self.retired.lock());
        for id in retired {
            self.renderer.write().free_texture(&id);
        }
    }

    /// The `f32` texture that holds a target, if it was made on this device.
    pub(crate) fn float_texture<'a>(
        &self,
        rendered: &'a Rendered,
        target: usize,
    ) -> Option<&'a wgpu::Texture> {
        self.makes_images.then(|| rendered.float_texture(target))?
    }

    /// Makes some calls to wgpu, and gives the first error that they cause.
    pub(crate) fn checked<T>(&self, calls: impl FnOnce() -> T) -> Result<T, Diagnostic> {
        // Running out of memory makes later calls invalid, so it is looked at first.
        let invalid = self.device.push_error_scope(wgpu::ErrorFilter::Validation);
        let no_memory = self.device.push_error_scope(wgpu::ErrorFilter::OutOfMemory);
        let result = calls();
        let no_memory = pollster::block_on(no_memory.pop());
        let invalid = pollster::block_on(invalid.pop());
        match no_memory.or(invalid) {
            Some(error) => Err(failure(error)),
            None => Ok(result),
        }
    }
}

/// What the user is told when the device lets the editor down.
pub(crate) fn failure(cause: impl std::fmt::Display) -> Diagnostic {
    let cause = cause.to_string();
    let words: Vec<&str> = cause.split_whitespace().collect();
    let message = format!("the GPU could not show an image: {}", words.join(" "));
    Diagnostic::error(Code::BACKEND, message)
}

/// A texture of one level that can be sampled, besides what `usage` allows.
pub(crate) fn describe_texture(
    [width, height]: [u32; 2],
    format: wgpu::TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'static> {
    wgpu::TextureDescriptor {
        label: Some("editor image"),
        size: wgpu::Extent3d {
            width,
            height,
            depth_or_array_layers: 1,
        },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage: usage | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    }
}

fn sampler(options: TextureOptions) -> wgpu::SamplerDescriptor<'static> {
    let filter = |filter| match filter {
        TextureFilter::Nearest => wgpu::FilterMode::Nearest,
        TextureFilter::Linear => wgpu::FilterMode::Linear,
    };
    let beyond_edges = match options.wrap_mode {
        TextureWrapMode::ClampToEdge => wgpu::AddressMode::ClampToEdge,
        TextureWrapMode::Repeat => wgpu::AddressMode::Repeat,
        TextureWrapMode::MirroredRepeat => wgpu::AddressMode::MirrorRepeat,
    };
    wgpu::SamplerDescriptor {
        address_mode_u: beyond_edges,
        address_mode_v: beyond_edges,
        mag_filter: filter(options.magnification),
        min_filter: filter(options.minification),
        ..Default::default()
    }
}
