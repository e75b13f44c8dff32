//! The editor's own window, and the device that any window hands to it.

use crate::Editor;
use crate::gpu::{Gpu, failure};
use eframe::egui_wgpu::{RenderState, WgpuSetup};
use egui::{Context, Vec2, ViewportCommand};
use std::error::Error;
use std::sync::Arc;
use std::time::{Duration, Instant};
use texgraph::Diagnostic;
use wgpu::wgc::present::ConfigureSurfaceError;

/// How long the window's size must rest before a surface that was refused is asked for again.
const RESIZE_REST: Duration = Duration::from_millis(300);

/// What has gone wrong on the device outside any error scope. wgpu would panic at it.
///
/// One such error is no fault. wgpu refuses to resize a surface while another thread submits work, and
/// the frames that follow may not fit it. eframe tries again only where the driver complains, or when
/// the size changes, so the window is made to twitch by a point once that work is over.
#[derive(Default)]
pub(crate) struct DeviceErrors {
    last: Option<Diagnostic>,
    resize_refused_at: Option<Instant>,
    /// The size to go back to, after the first half of a twitch.
    own_size: Option<Vec2>,
}

impl Editor {
    /// Shows it in a window of its own, until that is closed.
    pub fn run(mut self) -> eframe::Result {
        let viewport = egui::ViewportBuilder::default()
            .with_inner_size([1600.0, 960.0])
            .with_min_inner_size([900.0, 560.0]);
        let mut options = eframe::NativeOptions {
            viewport,
            ..Default::default()
        };
        if let WgpuSetup::CreateNew(setup) = &mut options.wgpu_options.wgpu_setup {
            setup.device_descriptor = Arc::new(Self::device_descriptor);
        }
        let create: eframe::AppCreator = Box::new(|window| {
            if let Some(state) = &window.wgpu_render_state {
                self.catch_device_errors(&state.device, &window.egui_ctx);
                self.set_render_state(state);
            }
            Ok(Box::new(self))
        });
        eframe::run_native("texgraph", options, create)
    }

    /// What to ask of an adapter, for a host that opens the device itself. Any device of WebGPU's
    /// default limits will do, but leaves the largest images to the CPU.
    pub fn device_descriptor(adapter: &wgpu::Adapter) -> wgpu::DeviceDescriptor<'static> {
        wgpu::DeviceDescriptor {
            label: Some("texgraph editor"),
            required_features: adapter.features() & wgpu::Features::PIPELINE_CACHE,
            required_limits: adapter.limits(),
            ..Default::default()
        }
    }

    /// Hands it the device and the renderer that its frames are painted with, before the first.
    /// [`run`](Self::run) does this itself.
    ///
    /// The session then makes its images on that device if it is a hardware GPU and the session was
    /// not told to use the CPU, or if it was told to use the GPU. Other threads submit that work.
    ///
    /// ```no_run
    /// # let mut editor = texgraph_editor::Editor::new(texgraph::Session::default());
    /// let create: eframe::AppCreator = Box::new(|window| {
    ///     if let Some(state) = &window.wgpu_render_state {
    ///         editor.set_render_state(state);
    ///     }
    ///     Ok(Box::new(editor))
    /// });
    /// eframe::run_native("Studio", Default::default(), create)?;
    /// # Ok::<(), eframe::Error>(())
    /// ```
    pub fn set_render_state(&mut self, state: &RenderState) {
        let gpu = Gpu::new(state, self.workspace.session.chosen_backend());
        gpu.adopt(&mut self.workspace.session);
        self.workspace.gpu = Some(gpu);
    }

    fn catch_device_errors(&self, device: &wgpu::Device, context: &Context) {
        let errors = self.device_errors.clone();
        let context = context.clone();
        device.on_uncaptured_error(Arc::new(move |error: wgpu::Error| {
            let mut errors = errors.lock();
            if is_refused_resize(&error) {
                errors.resize_refused_at = Some(Instant::now());
                context.request_repaint();
            } else if errors.resize_refused_at.is_none() && errors.own_size.is_none() {
                errors.last = Some(failure(error));
            }
        }));
    }

    /// Called before each frame is drawn.
    pub(crate) fn tend_device(&mut self, context: &Context) {
        let Some(gpu) = &self.workspace.gpu else {
            return;
        };
        gpu.free_retired();

        let is_rendering = self.is_rendering();
        let mut errors = self.device_errors.lock();
        if let Some(error) = errors.last.take() {
            self.workspace.report::<()>(Err(error));
        }
        if let Some(size) = errors.own_size.take() {
            context.send_viewport_cmd(ViewportCommand::InnerSize(size));
        } else if let Some(refused_at) = errors.resize_refused_at {
            if is_rendering || refused_at.elapsed() < RESIZE_REST {
                context.request_repaint_after(RESIZE_REST);
                return;
            }
            let size = context.viewport_rect().size();
            errors.resize_refused_at = None;
            errors.own_size = Some(size);
            context.send_viewport_cmd(ViewportCommand::InnerSize(size - Vec2::Y));
        }
    }
}

fn is_refused_resize(error: &wgpu::Error) -> bool {
    let mut causes = std::iter::successors(error.source(), |&cause| cause.source());
    causes.any(|cause| {
        let refusal = cause.downcast_ref();
        matches!(refusal, Some(ConfigureSurfaceError::GpuWaitTimeout))
    })
}
