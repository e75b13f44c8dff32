//! An image's chain of mip levels.

use super::{Cpu, image};
use crate::texels::level_size;
use crate::{RunError, Texels};
use fearless_simd::dispatch;
use rayon::prelude::*;
use std::sync::Arc;
use texgraph_images::Image;

pub(super) fn pyramid(cpu: &Cpu, source: &Arc<Image>) -> Result<Texels, RunError> {
    let mut smaller = Vec::new();
    let mut last = source.clone();
    while last.size() != [1, 1] {
        last = halve(cpu, &last)?;
        smaller.push(last.clone());
    }
    Ok(Texels::in_memory(source.clone(), smaller))
}

fn halve(cpu: &Cpu, source: &Image) -> Result<Arc<Image>, RunError> {
    let size = level_size(source.size(), 1);
    let [width, height] = source.size().map(|side| side as usize);
    let mut planes = cpu.planes(size, source.channels())?;
    for (source, target) in source.planes().zip(&mut planes) {
        let rows = target
            .par_chunks_mut(size[0] as usize)
            .enumerate()
            .with_min_len(16);
        rows.for_each_init(
            || vec![0.0_f32; width],
            |merged, (y, target)| {
                dispatch!(cpu.level, _ => {
                    let row = |tap: usize| &source[(2 * y + tap).min(height - 1) * width..][..width];
                    for (((merged, &a), &b), &c) in merged.iter_mut().zip(row(0)).zip(row(1)).zip(row(2)) {
                        *merged = average(height, y, [a, b, c]);
                    }
                    if width % 2 == 0 {
                        for (value, &[a, b]) in target.iter_mut().zip(merged.as_chunks().0) {
                            *value = average(2, 0, [a, b, 0.0]);
                        }
                    } else {
                        for (x, value) in target.iter_mut().enumerate() {
                            *value = average(width, x, [0, 1, 2].map(|tap| merged[(2 * x + tap).min(width - 1)]));
                        }
                    }
                });
            },
        );
    }
    image(size, planes)
}

/// A new texel of an axis of this length, from the old ones at twice its position and after. On an odd axis it covers
/// parts of three.
#[inline(always)]
fn average(length: usize, position: usize, [a, b, c]: [f32; 3]) -> f32 {
    let share = |parts: usize| parts as f32 / length as f32;
    match length % 2 {
        0 => 0.5 * a + 0.5 * b,
        _ => share(length / 2 - position) * a + share(length / 2) * b + share(position + 1) * c,
    }
}
