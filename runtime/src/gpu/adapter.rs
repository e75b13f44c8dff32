//! Finds a GPU, for a host that has not supplied its own device.

use crate::RunError;
use crate::executor::Adapter;

/// Opens the most capable adapter with all of its limits.
pub(super) fn open_device(needs_hardware: bool) -> Result<(wgpu::Device, wgpu::Queue), RunError> {
    let no_hardware = || RunError::NoAdapter("there is no hardware GPU".into());
    if needs_hardware && !may_have_hardware() {
        return Err(no_hardware());
    }
    let adapter = find_adapter()?;
    let info = adapter.get_info();
    if needs_hardware && info.device_type == wgpu::DeviceType::Cpu {
        return Err(no_hardware());
    }

    let descriptor = wgpu::DeviceDescriptor {
        label: Some("texgraph"),
        required_features: adapter.features() & wgpu::Features::PIPELINE_CACHE,
        required_limits: adapter.limits(),
        ..Default::default()
    };
    pollster::block_on(adapter.request_device(&descriptor))
        .map_err(|error| RunError::NoAdapter(format!("{} could not be opened: {error}", info.name)))
}

pub(super) fn describe(info: &wgpu::AdapterInfo) -> Adapter {
    let wgpu::AdapterInfo {
        name,
        vendor,
        device,
        driver,
        driver_info,
        backend,
        ..
    } = info;
    Adapter {
        name: name.clone(),
        description: format!("{name}\n{vendor}\n{device}\n{driver}\n{driver_info}\n{backend}"),
    }
}

fn find_adapter() -> Result<wgpu::Adapter, RunError> {
    if wgpu::Instance::enabled_backend_features().is_empty() {
        let reason = "no graphics API is supported on this platform";
        return Err(RunError::NoAdapter(reason.into()));
    }
    let mut descriptor = wgpu::InstanceDescriptor::new_without_display_handle();
    descriptor.flags = wgpu::InstanceFlags::empty();
    // A host may have built wgpu with OpenGL for its window, which lacks what the passes need.
    descriptor.backends = wgpu::Backends::PRIMARY;
    let instance = wgpu::Instance::new(descriptor.with_env());

    let power_preference =
        wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance);
    let request = instance.request_adapter(&wgpu::RequestAdapterOptions {
        power_preference,
        ..Default::default()
    });
    let reason = "no Vulkan, Metal or Direct3D 12 driver was found";
    pollster::block_on(request).map_err(|_| RunError::NoAdapter(reason.into()))
}

/// Loading Linux's Vulkan drivers, LLVM among them, takes longer than a small bake, and a GPU
/// always has a device node.
pub(crate) fn may_have_hardware() -> bool {
    const VENDOR_NODES: [&str; 6] = ["nvidia", "nvhost", "nvgpu", "dxg", "kgsl", "mali"];
    !cfg!(target_os = "linux")
        || has_entry("/dev/dri", &["renderD"])
        || has_entry("/dev", &VENDOR_NODES)
}

/// Whether a folder has a name that starts with one of these prefixes.
fn has_entry(folder: &str, prefixes: &[&str]) -> bool {
    let Ok(entries) = std::fs::read_dir(folder) else {
        return false;
    };
    entries.flatten().any(|entry| {
        let name = entry.file_name();
        let name = name.to_string_lossy();
        prefixes.iter().any(|prefix| name.starts_with(prefix))
    })
}
