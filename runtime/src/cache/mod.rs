//! The images kept between jobs, in memory and on disk, and the keys seen before.

mod disk;
mod entry;
mod seen;

pub use disk::{CacheInfo, DiskCache};

use crate::cpu::{self, Cpu};
use crate::job::is_possible_image;
use crate::lru::Lru;
use crate::texels::{Place, area, level_size};
use crate::{Texels, lock};
use seen::Seen;
use std::collections::HashMap;
use std::sync::Mutex;
use texgraph_compiler::{Key, Shape};

pub(crate) struct Cache {
    memory: Mutex<Lru<Texels>>,
    /// What the planner was promised, safe from eviction until its job starts.
    pinned: Mutex<HashMap<Key, Texels>>,
    disk: Option<DiskCache>,
    pub(crate) seen: Mutex<Seen>,
}

impl Cache {
    pub(crate) fn new(budget: u64, disk: Option<DiskCache>) -> Self {
        let seen = Mutex::new(Seen::new(disk.clone()));
        Self {
            memory: Mutex::new(Lru::new(budget)),
            pinned: Mutex::default(),
            disk,
            seen,
        }
    }

    pub(crate) fn has_disk(&self) -> bool {
        self.disk.is_some()
    }

    pub(crate) fn remembered(&self, key: Key) -> Option<Texels> {
        lock(&self.memory).get(key)
    }

    pub(crate) fn get(&self, key: Key, identity: &dyn Fn() -> Key, cpu: &Cpu) -> Option<Texels> {
        self.remembered(key)
            .or_else(|| lock(&self.pinned).get(&key).cloned())
            .or_else(|| {
                let texels = read(self.disk.as_ref()?, name_on_disk(key, identity()), cpu)?;
                self.insert(key, &texels);
                Some(texels)
            })
    }

    pub(crate) fn pin(&self, key: Key, identity: &dyn Fn() -> Key, cpu: &Cpu) -> bool {
        self.get(key, identity, cpu)
            .map(|texels| lock(&self.pinned).insert(key, texels))
            .is_some()
    }

    pub(crate) fn unpin_all(&self) {
        lock(&self.pinned).clear();
    }

    /// Keeps an image in memory, and returns those that made room for it.
    pub(crate) fn insert(&self, key: Key, texels: &Texels) -> Vec<Texels> {
        // Even a single texel takes a page or so on a device, and that bounds the number of entries too.
        lock(&self.memory).insert(key, texels.clone(), texels.shape().bytes().max(4096))
    }

    /// Empties the memory cache.
    pub(crate) fn forget_images(&self) {
        self.unpin_all();
        lock(&self.memory).shrink_to(0);
    }

    /// Puts an image from main memory on disk: its shape, and then each level's planes as they are.
    pub(crate) fn write(&self, key: Key, identity: Key, texels: &Texels) {
        if let (Some(disk), Place::Memory(levels)) = (&self.disk, &texels.place) {
            let shape = [
                texels.size[0],
                texels.size[1],
                texels.channels,
                texels.levels,
            ];
            let mut parts: Vec<&[u8]> = vec![bytemuck::cast_slice(&shape)];
            parts.extend(
                levels
                    .iter()
                    .flat_map(|image| image.planes())
                    .map(bytemuck::cast_slice),
            );
            disk.put_parts(name_on_disk(key, identity), &parts);
        }
    }
}

/// Whether computing an image again, at this many operations per texel, would take longer than reading it back.
pub(crate) fn is_worth_writing(texels: &Texels, cost: u32) -> bool {
    const NANOSECONDS_PER_OPERATION: f64 = 0.15;
    const NANOSECONDS_PER_BYTE: f64 = 0.5;
    const NANOSECONDS_PER_FILE: f64 = 20_000.0;
    NANOSECONDS_PER_OPERATION * f64::from(cost) * area(texels.size) as f64
        > NANOSECONDS_PER_FILE + NANOSECONDS_PER_BYTE * texels.shape().bytes() as f64
}

fn name_on_disk(key: Key, identity: Key) -> Key {
    Key::of(&[b"image", identity.as_bytes(), key.as_bytes()])
}

fn read(disk: &DiskCache, name: Key, cpu: &Cpu) -> Option<Texels> {
    disk.read_with(name, |entry| {
        let mut shape = [0_u32; 4];
        entry.read(bytemuck::cast_slice_mut(&mut shape))?;
        let (size, channels, levels) = ([shape[0], shape[1]], shape[2], shape[3]);
        // Nothing is verified yet, so the shape may ask for no more memory than the file could fill.
        if !is_possible_image(size, channels, levels)
            || entry.length()
                != size_of_val(&shape) as u64
                    + (Shape::Image {
                        size,
                        channels,
                        levels,
                    })
                    .bytes()
        {
            return None;
        }
        let mut images = Vec::new();
        for size in (0..levels).map(|level| level_size(size, level)) {
            let mut planes = cpu.planes(size, channels as usize).ok()?;
            planes
                .iter_mut()
                .try_for_each(|plane| entry.read(bytemuck::cast_slice_mut(plane)))?;
            images.push(cpu::image(size, planes).ok()?);
        }
        let mut images = images.into_iter();
        Some(Texels::in_memory(images.next()?, images))
    })
}
