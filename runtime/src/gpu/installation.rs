//! Tells, without loading a driver, whether the same adapter would be found as before.
//!
//! On Linux the adapter follows from the machine's devices, the manifests of its Vulkan drivers and
//! some environment variables. An update of a driver replaces its manifest.

use super::adapter::may_have_hardware;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use texgraph_compiler::Key;

/// It differs between machines, and changes when one restarts.
const BOOT_ID: &str = "/proc/sys/kernel/random/boot_id";
/// The starts of the variables that choose or tune a driver.
const VARIABLES: [&str; 13] = [
    "WGPU_", "VK_", "MESA_", "GALLIUM_", "LP_", "DRI_", "RADV_", "ANV_", "INTEL_", "NVIDIA_",
    "__NV_", "__GL", "LD_",
];
/// The variables that list manifests, or folders of them.
const MANIFEST_VARIABLES: [&str; 3] =
    ["VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"];
/// The variables that list folders in which the loader looks for `vulkan/icd.d`.
const ROOT_VARIABLES: [&str; 4] = [
    "XDG_CONFIG_HOME",
    "XDG_CONFIG_DIRS",
    "XDG_DATA_HOME",
    "XDG_DATA_DIRS",
];
const SYSTEM_ROOTS: [&str; 4] = ["/etc/xdg", "/etc", "/usr/local/share", "/usr/share"];
const ROOTS_IN_HOME: [&str; 2] = [".config", ".local/share"];

/// Stands for all that decides which adapter is found. There is none if that
/// cannot be told on this system, or if no driver would be loaded anyway.
pub(crate) fn installation(needs_hardware: bool) -> Option<Key> {
    if !cfg!(target_os = "linux") || (needs_hardware && !may_have_hardware()) {
        return None;
    }
    let mut facts = vec![std::fs::read_to_string(BOOT_ID).ok()?];
    for (name, value) in std::env::vars_os() {
        let name = name.to_string_lossy();
        if VARIABLES.iter().any(|start| name.starts_with(start)) {
            facts.push(format!("{name}={value:?}"));
        }
    }
    for device in entries(Path::new("/dev/dri")) {
        facts.push(format!("{device:?}"));
    }
    for manifest in manifests() {
        if let Ok(file) = manifest.metadata() {
            let modified = file.modified().ok()?;
            facts.push(format!("{manifest:?} {} {modified:?}", file.len()));
        }
    }

    facts.sort();
    let wanted: &[u8] = if needs_hardware { b"hardware" } else { b"any" };
    let mut parts = vec![wanted];
    parts.extend(facts.iter().map(String::as_bytes));
    Some(Key::of(&parts))
}

/// Every path at which the Vulkan loader may find a driver's manifest.
fn manifests() -> Vec<PathBuf> {
    let mut roots = paths_in(&ROOT_VARIABLES);
    roots.extend(SYSTEM_ROOTS.map(PathBuf::from));
    for home in paths_in(&["HOME"]) {
        roots.extend(ROOTS_IN_HOME.map(|root| home.join(root)));
    }

    let mut places = paths_in(&MANIFEST_VARIABLES);
    places.extend(roots.iter().map(|root| root.join("vulkan/icd.d")));
    let mut manifests = Vec::new();
    for place in places {
        manifests.extend(entries(&place));
        manifests.push(place);
    }
    manifests
}

fn paths_in(variables: &[&str]) -> Vec<PathBuf> {
    let lists: Vec<OsString> = variables.iter().filter_map(std::env::var_os).collect();
    lists.iter().flat_map(std::env::split_paths).collect()
}

/// What is in a folder. Anything else holds nothing.
fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    let entries = std::fs::read_dir(folder).into_iter().flatten();
    entries.flatten().map(|entry| entry.path())
}
