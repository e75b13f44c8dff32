//! Why a plan could not be run.

use std::fmt;
use texgraph_compiler::Key;

/// Why a plan could not be run.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum RunError {
    /// The GPU back end was asked for and cannot be had, for this reason.
    NoAdapter(String),
    /// The work does not fit in memory.
    #[non_exhaustive]
    OutOfMemory {
        /// The bytes that it needs.
        needed: u64,
        /// The bytes that it may have, if that is known.
        available: Option<u64>,
    },
    /// The work needs a thread that cannot be started, for this reason.
    NoThread(String),
    /// A [`LazyPicture`](crate::LazyPicture) could not be loaded.
    Picture {
        /// Its key.
        key: Key,
        /// What is wrong.
        message: String,
    },
    /// The GPU failed, or the plan is beyond its limits.
    Device(String),
    /// A kernel's loop did not end.
    EndlessLoop {
        /// The flat node that ran it.
        node: usize,
    },
    /// A kernel read a texel that is beyond its reach, and so was not there.
    PastReach {
        /// The flat node that ran it, if that is known.
        node: Option<usize>,
    },
    /// A kernel cannot be run, or the plan is malformed.
    Kernel {
        /// The flat node to blame, if there is one.
        node: Option<usize>,
        /// What is wrong.
        message: String,
    },
    /// [`Progress::cancel`](crate::Progress::cancel) was called.
    Cancelled,
    /// Images that the plan counts on are no longer stored, usually as the GPU was lost. A new plan
    /// will run.
    Replan,
    /// Images that do not fit in memory could not be written to files, or read back.
    Spill(String),
}

impl RunError {
    /// An allocation of so many bytes failed.
    pub fn memory_refused(needed: u64) -> Self {
        Self::OutOfMemory {
            needed,
            available: None,
        }
    }

    /// What the user can do about it.
    pub fn help(&self) -> Option<String> {
        let help = match self {
            Self::NoAdapter(_) if !cfg!(feature = "gpu") => {
                "use the `cpu` back end, or build with the `gpu` feature"
            }
            Self::NoAdapter(_) if cfg!(target_os = "linux") => {
                "use the `cpu` back end, which needs no driver, or install a Vulkan driver \
                 (on Debian and Ubuntu, the packages mesa-vulkan-drivers and libvulkan1)"
            }
            Self::NoAdapter(_) => {
                "use the `cpu` back end, which needs no driver, or install your GPU's driver"
            }
            Self::OutOfMemory { .. } => {
                "bake at a smaller size, or ask for fewer outputs at a time"
            }
            Self::NoThread(_) => {
                "raise the limit on this process's memory, or on its number of threads"
            }
            Self::Spill(_) => "make room in that folder, or allow more memory",
            Self::Device(_) => "use the `cpu` back end, or `auto`, which falls back to it",
            Self::EndlessLoop { .. } => {
                "check that the loop's condition becomes false for every texel"
            }
            Self::PastReach { .. } => "raise the `reach`, or remove it",
            Self::Kernel { .. } | Self::Picture { .. } | Self::Cancelled | Self::Replan => {
                return None;
            }
        };
        Some(help.into())
    }

    pub(crate) fn gpu_lost() -> Self {
        Self::Device("the GPU was lost".into())
    }

    pub(crate) fn malformed(problem: impl fmt::Display) -> Self {
        Self::Kernel {
            node: None,
            message: format!("the plan is malformed: {problem}"),
        }
    }
}

impl fmt::Display for RunError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NoAdapter(reason) => write!(f, "no GPU adapter can be used: {reason}"),
            Self::OutOfMemory { needed, available } => {
                let needed = Bytes(*needed);
                match available.map(Bytes) {
                    Some(available) => write!(
                        f,
                        "this needs {needed} of memory, but only {available} is available"
                    ),
                    None => write!(f, "memory ran out while asking for {needed}"),
                }
            }
            Self::NoThread(reason) => write!(f, "a thread cannot be started: {reason}"),
            Self::Device(message)
            | Self::Spill(message)
            | Self::Kernel { message, .. }
            | Self::Picture { message, .. } => f.write_str(message),
            Self::EndlessLoop { .. } => f.write_str("a loop in this kernel does not end"),
            Self::PastReach { .. } => f.write_str(
                "this kernel reads further from its texel than its input's `reach` says",
            ),
            Self::Cancelled => f.write_str("the work was cancelled"),
            Self::Replan => f.write_str("images that the plan counts on are no longer stored"),
        }
    }
}

impl std::error::Error for RunError {}

/// A size, shown in the unit that suits it.
pub(crate) struct Bytes(pub(crate) u64);

impl fmt::Display for Bytes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const UNITS: [(&str, u64); 3] = [("GiB", 1 << 30), ("MiB", 1 << 20), ("KiB", 1 << 10)];
        for (name, unit) in UNITS {
            if self.0 >= unit {
                return write!(f, "{:.1} {name}", self.0 as f64 / unit as f64);
            }
        }
        write!(f, "{} bytes", self.0)
    }
}
