//! How much main memory this process can still have.
//!
//! On Linux that is the least of what the system, the control groups and the process's own limits
//! leave. All three are read from text files.

/// What is left free for the many small allocations that no estimate counts, since the process
/// aborts if one fails.
pub(crate) const HEADROOM: u64 = 16 << 20;

const KIB: u64 = 1024;

/// Gives the text of a file, so that tests can supply their own.
type ReadFile<'a> = &'a dyn Fn(&str) -> Option<String>;

pub(crate) fn has_room_for(bytes: u64) -> bool {
    available().is_none_or(|available| available >= bytes.saturating_add(HEADROOM))
}

/// Whether a thread would have room for its stack and then to run. One that barely fits aborts as
/// it starts.
pub(crate) fn has_room_for_thread(stack: usize) -> bool {
    mappable().is_none_or(|room| room >= stack as u64 + HEADROOM)
}

/// What the process's own limits leave, if it has any. Unlike other bounds, they count pages that
/// are never touched.
pub(crate) fn mappable() -> Option<u64> {
    if cfg!(target_os = "linux") {
        left_by_limits(&read_file)
    } else {
        None
    }
}

/// The bytes that this process can still have, if that is known.
#[cfg(target_os = "linux")]
pub(crate) fn available() -> Option<u64> {
    linux::available(&read_file)
}

/// Other systems compress and swap without a fixed bound, so only what exceeds the whole machine is
/// refused.
#[cfg(not(target_os = "linux"))]
pub(crate) fn available() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    Some(system.total_memory()).filter(|&bytes| bytes > 0)
}

fn read_file(path: &str) -> Option<String> {
    std::fs::read_to_string(path).ok()
}

fn left_by_limits(read: ReadFile) -> Option<u64> {
    let limits = read("/proc/self/limits")?;
    let left = |limit_label, usage_label| {
        let limit = number_after(&limits, limit_label)?;
        let status = read("/proc/self/status").unwrap_or_default();
        let used = number_after(&status, usage_label).unwrap_or(0) * KIB;
        Some(limit.saturating_sub(used))
    };
    let address_space = left("Max address space", "VmSize:");
    let data = left("Max data size", "VmData:");
    address_space.into_iter().chain(data).min()
}

/// The number on the first line that starts with a label. A limit that is not set reads `max` or
/// `unlimited`, and so gives `None`.
fn number_after(text: &str, label: &str) -> Option<u64> {
    let rest = text.lines().find_map(|line| line.strip_prefix(label))?;
    rest.split_whitespace().next()?.parse().ok()
}

#[cfg(target_os = "linux")]
mod linux {
    use super::{KIB, ReadFile, left_by_limits, number_after};
    use std::path::Path;

    /// Where one version of control groups keeps its figures.
    struct GroupFiles {
        root: &'static str,
        limit: &'static str,
        usage: &'static str,
        /// The labels in `memory.stat` of the bytes that cached files take.
        cached_files: [&'static str; 2],
    }

    const VERSION_1: GroupFiles = GroupFiles {
        root: "/sys/fs/cgroup/memory",
        limit: "memory.limit_in_bytes",
        usage: "memory.usage_in_bytes",
        cached_files: ["total_active_file ", "total_inactive_file "],
    };

    const VERSION_2: GroupFiles = GroupFiles {
        root: "/sys/fs/cgroup",
        limit: "memory.max",
        usage: "memory.current",
        cached_files: ["active_file ", "inactive_file "],
    };

    pub(super) fn available(read: ReadFile) -> Option<u64> {
        let mut bounds = vec![left_by_system(read), left_by_limits(read)];
        for line in read("/proc/self/cgroup").unwrap_or_default().lines() {
            let fields: Vec<_> = line.splitn(3, ':').collect();
            let [_, controller, group] = fields[..] else {
                continue;
            };
            let files = match controller {
                "memory" => &VERSION_1,
                "" => &VERSION_2,
                _ => continue,
            };
            // A group is bound by its parents' limits too.
            for group in Path::new(group).ancestors() {
                bounds.push(left_by_group(read, files, group));
            }
        }
        bounds.into_iter().flatten().min()
    }

    fn left_by_system(read: ReadFile) -> Option<u64> {
        let figures = read("/proc/meminfo")?;
        let free = number_after(&figures, "MemAvailable:")?;
        let swap = number_after(&figures, "SwapFree:").unwrap_or(0);
        Some((free + swap) * KIB)
    }

    fn left_by_group(read: ReadFile, files: &GroupFiles, group: &Path) -> Option<u64> {
        let text_of = |file| read(&format!("{}{}/{file}", files.root, group.display()));
        let number_in = |file| number_after(&text_of(file)?, "");
        let limit = number_in(files.limit)?;
        let usage = number_in(files.usage).unwrap_or(0);

        // Cached files count as used, but the kernel drops them to make room.
        let statistics = text_of("memory.stat").unwrap_or_default();
        let labels = files.cached_files.iter();
        let cached = labels.filter_map(|label| number_after(&statistics, label));
        Some(limit.saturating_sub(usage.saturating_sub(cached.sum())))
    }
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn check(files: &[(&str, &str)]) -> Option<u64> {
        linux::available(&|path| {
            files
                .iter()
                .find(|(name, _)| *name == path)
                .map(|(_, text)| text.to_string())
        })
    }

    #[test]
    fn the_tightest_bound_wins() {
        let system = (
            "/proc/meminfo",
            "MemTotal: 900 kB\nMemAvailable:   90 kB\nSwapFree: 10 kB",
        );
        assert_eq!(check(&[]), None);
        assert_eq!(
            check(&[
                system,
                (
                    "/proc/self/limits",
                    "Max address space  unlimited  unlimited"
                )
            ]),
            Some(102_400)
        );
        let limits = ("/proc/self/limits", "Max address space  5000  6000  bytes");
        assert_eq!(
            check(&[system, limits, ("/proc/self/status", "VmSize:\t 1 kB")]),
            Some(3976)
        );
        let limits = (
            "/proc/self/limits",
            "Max data size  4000  4000  bytes\nMax address space  9000  9000  bytes",
        );
        assert_eq!(
            check(&[
                system,
                limits,
                ("/proc/self/status", "VmSize:\t 3 kB\nVmData:\t 2 kB")
            ]),
            Some(1952)
        );
        let groups = [
            system,
            ("/proc/self/cgroup", "0::/farm/job"),
            ("/sys/fs/cgroup/farm/job/memory.max", "max"),
            ("/sys/fs/cgroup/farm/memory.max", "8000"),
            ("/sys/fs/cgroup/farm/memory.current", "7000"),
            (
                "/sys/fs/cgroup/farm/memory.stat",
                "anon 4000\ninactive_file 2000\nactive_file 1000",
            ),
        ];
        assert_eq!(check(&groups), Some(4000));
    }
}
