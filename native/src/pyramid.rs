//! The dispatches that make an image's mip levels. That is no node: a kernel asks for it on a
//! gathered input.

use crate::gpu::{Entry, storing};
use crate::{Binding, Dispatcher};

/// Adds a dispatch for each level of `write`, which averages the one before. The first copies
/// `read`.
pub fn dispatch(
    plan: &mut dyn Dispatcher,
    size: [u32; 2],
    channels: u32,
    read: usize,
    write: usize,
) {
    let module = storing(include_str!("pyramid.wgsl"), channels);
    for level in 0..=size[0].max(size[1]).max(1).ilog2() {
        let source = if level == 0 {
            Binding::Read(read)
        } else {
            Binding::ReadLevel(write, level - 1)
        };
        let [width, height] = size.map(|side| (side >> level).max(1));
        let bindings = [source, Binding::Write(write, level)];
        Entry::Grid("shrink", [width, height]).dispatch(
            plan,
            &module,
            [width, height, 0, 0],
            &bindings,
        );
    }
}
