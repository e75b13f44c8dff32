//! What is kept between jobs, so that an edit recomputes only what lies downstream of it.
//!
//! # Method
//!
//! A fused pass keeps its intermediate values in registers, so it leaves nothing to reuse, and
//! storing every node would cost more than fusion saves. So the cache stores few images, but
//! remembers many keys, and the planner uses the keys to find the images that are worth storing.
//!
//! - A key is *seen* once a plan has scheduled its value, even if only for registers and even if
//!   the job never runs. The planner reports only values that are costly enough to be worth caching.
//! - An image is *cached* if its texels can be had, from memory or from disk.
//!
//! Take a chain `a → b → c` of costly nodes, in which someone drags a slider of `c`:
//!
//! 1. The first job runs it as one pass. All three keys become seen, and the output is cached.
//! 2. After the first change, `c` has a new key but `b`'s is seen. A seen value that feeds a new
//!    one is the *frontier* of the edit. The planner ends a pass at `b` and marks that write, and
//!    the job caches it. `a` and `b` have been computed twice.
//! 3. After each later change `b` is cached, so the plan reads it and runs only `c`.
//!
//! With [`Foresight`], a job also caches images before any edit has asked for them.
//!
//! Outputs and frontier images go to the memory cache, on whichever back end made them, and the
//! least recently used make room. A frontier image goes to disk too, if reading it back
//! [is quicker](is_worth_writing) than computing it. Outputs do not, since a bake caches its files.
//!
//! # Invariants
//!
//! - A cached image is complete and never changes: a step that fails or is cancelled stores
//!   nothing, and memory is reused only when its last holder lets go.
//! - Seen keys only steer where passes are cut. Losing them costs time and changes no result.
//! - Any entry may vanish at any time. So an image that the planner has been told about is held by
//!   that job's [`Planning`](crate::Planning), and then by the job, not by the cache.
//! - On disk, an image is named by its key and the runtime's [identity](crate::Runtime::identity),
//!   so another build or back end never reads it. In memory its key and its back end are enough.
//!   A picture is the same on both, and goes by its key alone.

mod disk;
mod entry;
mod foresight;
mod image_entry;
mod seen;
mod trim;

pub use disk::DiskCache;
pub use foresight::Foresight;
pub use trim::CacheInfo;

use crate::cpu::Planes;
use crate::lru::Lru;
use crate::texels::area;
use crate::{RuntimeOptions, Texels, lock};
use seen::Seen;
use std::sync::Mutex;
use std::time::Duration;
use texgraph_compiler::{Key, Write};

/// Even a single texel takes a page or so on a device. This bounds the number of entries too.
const LEAST_ENTRY_BYTES: u64 = 4096;
const PICTURES_REMEMBERED: u64 = 4096;

/// A runtime's cached images and seen keys.
pub(crate) struct Cache {
    memory: Mutex<Lru<Texels>>,
    memory_budget: u64,
    disk: Option<DiskCache>,
    seen: Mutex<Seen>,
    /// The pictures that jobs have loaded lately, whether or not they were kept.
    pictures_loaded: Mutex<Lru<()>>,
}

impl Cache {
    pub(crate) fn new(options: &RuntimeOptions) -> Self {
        let budget = options.cache_bytes();
        Self {
            memory: Mutex::new(Lru::new(budget)),
            memory_budget: budget,
            disk: options.disk_cache.clone(),
            seen: Mutex::new(Seen::new(options.disk_cache.clone())),
            pictures_loaded: Mutex::new(Lru::new(PICTURES_REMEMBERED)),
        }
    }

    /// Whether a plan computed this value lately, in this process or in another with the same disk
    /// cache.
    pub(crate) fn was_seen(&self, key: Key) -> bool {
        lock(&self.seen).contains(key)
    }

    pub(crate) fn mark_seen(&self, keys: &[Key]) {
        lock(&self.seen).extend(keys);
    }

    /// An image in the memory cache, which becomes the most recently used.
    pub(crate) fn in_memory(&self, key: Key) -> Option<Texels> {
        lock(&self.memory).get(key)
    }

    /// Adds an image to the memory cache, and returns those that made room for it.
    pub(crate) fn keep_in_memory(&self, key: Key, texels: &Texels) -> Vec<Texels> {
        let bytes = texels.shape().bytes().max(LEAST_ENTRY_BYTES);
        lock(&self.memory).insert(key, texels.clone(), bytes)
    }

    /// Empties the memory cache.
    pub(crate) fn forget_images(&self) {
        lock(&self.memory).shrink_to(0);
    }

    pub(crate) fn has_disk(&self) -> bool {
        self.disk.is_some()
    }

    /// Reads an image from disk unless it takes more than `room`.
    pub(crate) fn load(
        &self,
        key: Key,
        identity: Key,
        room: u64,
        planes: &Planes,
    ) -> Option<Texels> {
        let disk = self.disk.as_ref()?;
        image_entry::read(disk, name_on_disk(key, identity), room, planes)
    }

    /// Writes to disk an image that is in main memory.
    pub(crate) fn save(&self, write: &Write, identity: Key, texels: &Texels) {
        let age = if write.predicted {
            foresight::UNREAD_AGE
        } else {
            Duration::ZERO
        };
        if let Some(disk) = &self.disk {
            image_entry::write(disk, name_on_disk(write.key, identity), texels, age);
        }
    }

    /// Notes that a job has loaded a picture, and says whether one had before.
    pub(crate) fn note_picture_loaded(&self, key: Key) -> bool {
        let mut loaded = lock(&self.pictures_loaded);
        let was_loaded = loaded.get(key).is_some();
        loaded.insert(key, (), 1);
        was_loaded
    }
}

/// Whether computing an image again would take longer than reading it back. `cost` is in operations
/// per texel, and counts all that lies upstream.
pub(crate) fn is_worth_writing(texels: &Texels, cost: u32) -> bool {
    const NANOSECONDS_PER_OPERATION: f64 = 0.15;
    const NANOSECONDS_PER_BYTE: f64 = 0.5;
    const NANOSECONDS_PER_FILE: f64 = 20_000.0;
    let computing = NANOSECONDS_PER_OPERATION * f64::from(cost) * area(texels.size) as f64;
    let reading = NANOSECONDS_PER_FILE + NANOSECONDS_PER_BYTE * texels.shape().bytes() as f64;
    computing > reading
}

fn name_on_disk(key: Key, identity: Key) -> Key {
    Key::of(&[b"image", identity.as_bytes(), key.as_bytes()])
}
