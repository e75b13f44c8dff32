//! An image as an entry of the disk cache: its shape, and then each level's planes as they are.

use super::DiskCache;
use super::entry::Entry;
use crate::Texels;
use crate::cpu::{self, Planes};
use crate::texels::level_size;
use crate::validate::is_possible;
use std::sync::Arc;
use std::time::Duration;
use texgraph_compiler::{Key, Shape};
use texgraph_images::Image;

/// The width, the height, the number of channels and the number of mip levels.
type ShapeWords = [u32; 4];

/// Stores an image, if it is in main memory. Until it is read, it counts as last used `age` ago.
pub(super) fn write(disk: &DiskCache, name: Key, texels: &Texels, age: Duration) {
    let Some(levels) = texels.levels_in_memory() else {
        return;
    };
    let [width, height] = texels.size;
    let shape: ShapeWords = [width, height, texels.channels, texels.levels];
    let mut parts: Vec<&[u8]> = vec![bytemuck::cast_slice(&shape)];
    for plane in levels.iter().flat_map(|image| image.planes()) {
        parts.push(bytemuck::cast_slice(plane));
    }
    disk.put_parts(name, &parts, age);
}

/// An image, if it is there, is intact and takes no more than `room`.
pub(super) fn read(disk: &DiskCache, name: Key, room: u64, planes: &Planes) -> Option<Texels> {
    disk.read_with(name, |entry| {
        let mut words = ShapeWords::default();
        entry.read(bytemuck::cast_slice_mut(&mut words))?;
        let [width, height, channels, levels] = words;
        let size = [width, height];

        // Nothing is verified yet, so the shape may ask for no more memory than the file could
        // fill.
        let shape = Shape::Image {
            size,
            channels,
            levels,
        };
        if !is_possible(shape) || entry.length() != size_of::<ShapeWords>() as u64 + shape.bytes() {
            return None;
        }

        if shape.bytes() > room {
            return None;
        }

        let full_size = read_level(entry, size, channels, planes)?;
        let mut smaller = Vec::new();
        for level in 1..levels {
            smaller.push(read_level(
                entry,
                level_size(size, level),
                channels,
                planes,
            )?);
        }
        Some(Texels::in_memory(full_size, smaller))
    })
}

fn read_level(
    entry: &mut Entry,
    size: [u32; 2],
    channels: u32,
    planes: &Planes,
) -> Option<Arc<Image>> {
    let mut planes = planes.take(size, channels as usize).ok()?;
    for plane in &mut planes {
        entry.read(bytemuck::cast_slice_mut(plane))?;
    }
    cpu::image(size, planes).ok()
}
