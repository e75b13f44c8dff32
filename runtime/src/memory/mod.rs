//! How much main memory a plan needs, and how much there is.
//!
//! A failed allocation aborts the process, so work is measured before it starts.

mod estimate;
mod system;

#[cfg(feature = "gpu")]
pub(crate) use estimate::peak_picture_bytes;
pub(crate) use estimate::{given_bytes, peak_at, peak_of, planes_needed};
pub use estimate::{peak_memory, peak_memory_of_bake};
pub(crate) use system::{HEADROOM, available, has_room_for, has_room_for_thread, mappable};
