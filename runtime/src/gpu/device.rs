//! Finds a device, and turns its failures into errors.

use crate::{Backend, RunError};
use std::panic::{AssertUnwindSafe, catch_unwind};

/// A device and its queue.
#[derive(Clone, Debug)]
pub(super) struct Device {
    pub(super) raw: wgpu::Device,
    pub(super) queue: wgpu::Queue,
}

impl Device {
    /// Opens the most capable adapter with all of its limits. `Auto` takes only hardware.
    pub(super) fn open(backend: Backend) -> Result<Self, RunError> {
        let no_hardware = || RunError::NoAdapter("there is no hardware GPU".into());
        if backend == Backend::Auto && !may_have_hardware() {
            return Err(no_hardware());
        }
        if wgpu::Instance::enabled_backend_features().is_empty() {
            return Err(RunError::NoAdapter(
                "no graphics API is supported on this platform".into(),
            ));
        }
        let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
        descriptor.flags = wgpu::InstanceFlags::empty();
        let instance = wgpu::Instance::new(descriptor.with_env());
        let power_preference =
            wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
        let request = instance.request_adapter(&wgpu::RequestAdapterOptions {
            power_preference,
            ..Default::default()
        });
        let adapter = pollster::block_on(request).map_err(|_| {
            RunError::NoAdapter("no Vulkan, Metal or Direct3D 12 driver was found".into())
        })?;
        let info = adapter.get_info();
        if backend == Backend::Auto && info.device_type == wgpu::DeviceType::Cpu {
            return Err(no_hardware());
        }
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("texgraph"),
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (raw, queue) =
            pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
                RunError::NoAdapter(format!("{} could not be opened: {error}", info.name))
            })?;
        Ok(Self { raw, queue })
    }

    /// Runs calls to wgpu and returns their errors, which would otherwise reach the host's handler or panic.
    pub(super) fn guard<T>(
        &self,
        work: impl FnOnce() -> Result<T, RunError>,
    ) -> Result<T, RunError> {
        self.scoped(|| {
            if self.can_map() {
                // wgpu panics if the device is lost while it is being waited for.
                let result = catch_unwind(AssertUnwindSafe(work));
                if let (Ok(result), true) = (result, self.can_map()) {
                    return result;
                }
            }
            Err(RunError::Device("the GPU was lost".into()))
        })
    }

    pub(super) fn is_lost(&self) -> bool {
        !self.scoped(|| Ok(self.can_map())).unwrap_or(false)
    }

    /// Waits for a submission, or for all of them. Call it inside [`Device::guard`].
    pub(super) fn wait(
        &self,
        submission_index: Option<wgpu::SubmissionIndex>,
    ) -> Result<(), RunError> {
        let status = self.raw.poll(wgpu::PollType::Wait {
            submission_index,
            timeout: None,
        });
        status
            .map(drop)
            .map_err(|error| RunError::Device(format!("the GPU did not finish its work: {error}")))
    }

    /// A lost device reports nothing except to a callback, which belongs to the host. But it can map no buffer.
    fn can_map(&self) -> bool {
        let usage = wgpu::BufferUsages::MAP_WRITE;
        let buffer = self.raw.create_buffer(&wgpu::BufferDescriptor {
            label: None,
            size: 4,
            usage,
            mapped_at_creation: true,
        });
        buffer.get_mapped_range_mut(..).is_ok()
    }

    fn scoped<T>(&self, work: impl FnOnce() -> Result<T, RunError>) -> Result<T, RunError> {
        // Running out of memory makes later calls invalid, so its scope is innermost and is reported first.
        let filters = [
            wgpu::ErrorFilter::Validation,
            wgpu::ErrorFilter::Internal,
            wgpu::ErrorFilter::OutOfMemory,
        ];
        let scopes = filters.map(|filter| self.raw.push_error_scope(filter));
        let result = work();
        let errors: Vec<_> = scopes
            .into_iter()
            .rev()
            .filter_map(|scope| pollster::block_on(scope.pop()))
            .collect();
        match errors.first() {
            None => result,
            Some(wgpu::Error::OutOfMemory { .. }) => {
                Err(RunError::Device("the GPU ran out of memory".into()))
            }
            Some(error) => Err(RunError::Device(format!(
                "the GPU refused the work: {}",
                error.to_string().trim()
            ))),
        }
    }
}

/// Loading Linux's Vulkan drivers, LLVM among them, takes longer than a small bake, and a GPU always has a device node.
fn may_have_hardware() -> bool {
    let has_entry = |folder: &str, prefixes: &[&str]| {
        let mut entries = std::fs::read_dir(folder).into_iter().flatten().flatten();
        entries.any(|entry| {
            prefixes
                .iter()
                .any(|prefix| entry.file_name().to_string_lossy().starts_with(prefix))
        })
    };
    !cfg!(target_os = "linux")
        || has_entry("/dev/dri", &["renderD"])
        || has_entry(
            "/dev",
            &["nvidia", "nvhost", "nvgpu", "dxg", "kgsl", "mali"],
        )
}
