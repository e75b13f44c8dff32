//! How much main memory a plan needs, and how much there is.

use crate::cpu::is_spent;
use crate::texels::{area, level_size};
use std::collections::HashMap;
use texgraph_compiler::{Contents, Shape, TexturePlan};

/// What is left free for the many small allocations that no estimate counts, since the process aborts if one fails.
pub(crate) const HEADROOM: u64 = 16 << 20;

/// The most bytes that the CPU back end holds at once to run a plan.
///
/// That covers the images it is given, each picture from its first reader to its last, the images it makes, the pool of
/// spare ones, and the working space of whole-image steps for the worst input.
///
/// ```
/// assert_eq!(texgraph_runtime::peak_memory(&Default::default()), 0);
/// ```
pub fn peak_memory(plan: &TexturePlan) -> u64 {
    let pool = planes_needed(plan)
        .into_iter()
        .map(|(length, count)| (length as u64).saturating_mul(4 * count as u64));
    let scratch = plan.steps.iter().map(|step| step.scratch_bytes);
    pool.chain(scratch.max())
        .chain([peak_picture_bytes(plan)])
        .fold(given_bytes(plan), u64::saturating_add)
}

/// The most bytes of pictures that are held at once.
pub(crate) fn peak_picture_bytes(plan: &TexturePlan) -> u64 {
    let picture_bytes = |resource: usize| {
        let resource = plan.resources.get(resource)?;
        matches!(resource.contents, Contents::Picture(_)).then(|| resource.shape.bytes())
    };
    let mut held = HashMap::new();
    let mut most = 0;
    for step in &plan.steps {
        held.extend(
            step.reads
                .iter()
                .filter_map(|&resource| Some((resource, picture_bytes(resource)?))),
        );
        most = most.max(held.values().copied().fold(0, u64::saturating_add));
        for resource in &step.releases {
            held.remove(resource);
        }
    }
    most
}

/// The bytes of the images that exist before the first step.
pub(crate) fn given_bytes(plan: &TexturePlan) -> u64 {
    let given = plan
        .resources
        .iter()
        .filter(|resource| !matches!(resource.contents, Contents::Computed | Contents::Picture(_)));
    given
        .map(|resource| resource.shape.bytes())
        .fold(0, u64::saturating_add)
}

/// For each length of plane, the most that the plan's steps have written and not yet released.
pub(crate) fn planes_needed(plan: &TexturePlan) -> HashMap<usize, usize> {
    let planes = |resource: usize| match plan.resources.get(resource).map(|resource| resource.shape)
    {
        Some(Shape::Image {
            size,
            channels,
            levels,
        }) => (0..levels.min(32))
            .map(|level| (area(level_size(size, level)), channels as usize))
            .collect(),
        _ => Vec::new(),
    };
    let (mut live, mut most) = (
        HashMap::<usize, usize>::new(),
        HashMap::<usize, usize>::new(),
    );
    let mut held = HashMap::new();
    for step in &plan.steps {
        // A fused pass writes over the images that it has spent, so those count as released before it.
        let (spent, others): (Vec<_>, Vec<_>) = step
            .releases
            .iter()
            .partition(|&&resource| is_spent(step, resource));
        release(
            &mut live,
            spent
                .into_iter()
                .filter_map(|resource| held.remove(resource)),
        );
        for write in &step.writes {
            for (length, count) in planes(write.resource) {
                let live = live.entry(length).or_default();
                *live += count;
                let most = most.entry(length).or_default();
                *most = (*live).max(*most);
            }
            // The cache goes on holding a frontier image after its release.
            if !write.frontier {
                held.insert(write.resource, planes(write.resource));
            }
        }
        release(
            &mut live,
            others
                .into_iter()
                .filter_map(|resource| held.remove(resource)),
        );
    }
    most
}

fn release(live: &mut HashMap<usize, usize>, images: impl Iterator<Item = Vec<(usize, usize)>>) {
    for (length, count) in images.flatten() {
        live.entry(length).and_modify(|live| *live -= count);
    }
}

pub(crate) fn has_room_for(bytes: u64) -> bool {
    available().is_none_or(|available| available >= bytes.saturating_add(HEADROOM))
}

/// Whether a thread would have room for its stack and then to run. One that barely fits aborts as it starts.
pub(crate) fn has_room_for_thread(stack: usize) -> bool {
    mappable().is_none_or(|room| room >= stack as u64 + HEADROOM)
}

/// What the process's own limits leave, if it has any. Unlike other bounds, they count pages that are never touched.
pub(crate) fn mappable() -> Option<u64> {
    if cfg!(target_os = "linux") {
        mappable_by(&|path| std::fs::read_to_string(path).ok())
    } else {
        None
    }
}

fn mappable_by(read: &dyn Fn(&str) -> Option<String>) -> Option<u64> {
    let limits = read("/proc/self/limits")?;
    let left = |(limit, usage)| {
        let limit = number_after(&limits, limit)?;
        let used = read("/proc/self/status")
            .and_then(|status| number_after(&status, usage))
            .unwrap_or(0);
        Some(limit.saturating_sub(used * 1024))
    };
    [
        ("Max address space", "VmSize:"),
        ("Max data size", "VmData:"),
    ]
    .into_iter()
    .filter_map(left)
    .min()
}

/// A limit that is not set reads `max` or `unlimited`, and so gives `None`.
fn number_after(text: &str, label: &str) -> Option<u64> {
    text.lines()
        .find_map(|line| line.strip_prefix(label))?
        .split_whitespace()
        .next()?
        .parse()
        .ok()
}

/// The bytes that this process can still have, if that is known.
#[cfg(target_os = "linux")]
pub(crate) fn available() -> Option<u64> {
    available_by(&|path| std::fs::read_to_string(path).ok())
}

/// Other systems compress and swap without a fixed bound, so only what exceeds the whole machine is refused.
#[cfg(not(target_os = "linux"))]
pub(crate) fn available() -> Option<u64> {
    let mut system = sysinfo::System::new();
    system.refresh_memory();
    Some(system.total_memory()).filter(|&bytes| bytes > 0)
}

#[cfg(target_os = "linux")]
fn available_by(read: &dyn Fn(&str) -> Option<String>) -> Option<u64> {
    let number = |path: &str, label: &str| number_after(&read(path)?, label);
    let swap = number("/proc/meminfo", "SwapFree:").unwrap_or(0);
    let system = number("/proc/meminfo", "MemAvailable:").map(|free| (free + swap) * 1024);
    let mut bounds = vec![system, mappable_by(read)];
    for line in read("/proc/self/cgroup").unwrap_or_default().lines() {
        let (root, group, [limit, usage, prefix]) = match line.splitn(3, ':').collect::<Vec<_>>()[..]
        {
            [_, "", group] => (
                "/sys/fs/cgroup",
                group,
                ["memory.max", "memory.current", ""],
            ),
            [_, "memory", group] => (
                "/sys/fs/cgroup/memory",
                group,
                ["memory.limit_in_bytes", "memory.usage_in_bytes", "total_"],
            ),
            _ => continue,
        };
        for group in std::path::Path::new(group).ancestors() {
            let field = |file: &str, label: &str| {
                number(&format!("{root}{}/{file}", group.display()), label)
            };
            bounds.push(field(limit, "").map(|limit| {
                // Cached files count as used, but the kernel drops them to make room.
                let files = ["active_file ", "inactive_file "]
                    .map(|kind| field("memory.stat", &format!("{prefix}{kind}")));
                limit.saturating_sub(
                    field(usage, "")
                        .unwrap_or(0)
                        .saturating_sub(files.into_iter().flatten().sum()),
                )
            }));
        }
    }
    bounds.into_iter().flatten().min()
}

#[cfg(all(test, target_os = "linux"))]
mod tests {
    use super::*;

    fn check(files: &[(&str, &str)]) -> Option<u64> {
        available_by(&|path| {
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
