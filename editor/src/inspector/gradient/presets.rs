//! Ready-made gradients.

use super::{Stop, paint};
use crate::inspector::colour::from_srgb;
use egui::{Button, Ui, vec2};

/// Each stop's colour is `0xrrggbb` in sRGB.
const PRESETS: &[(&str, &[(f32, u32)])] = &[
    ("Greys", &[(0.0, 0x000000), (1.0, 0xffffff)]),
    (
        "Slate",
        &[(0.0, 0x1f2328), (0.5, 0x4d555e), (1.0, 0x9aa1a6)],
    ),
    ("Sand", &[(0.0, 0x7a5f3c), (0.5, 0xc2a374), (1.0, 0xeadbb8)]),
    ("Soil", &[(0.0, 0x1e150e), (0.6, 0x4e3826), (1.0, 0x85694a)]),
    (
        "Brick",
        &[(0.0, 0x4a2018), (0.5, 0x96452e), (1.0, 0xc98a62)],
    ),
    ("Oak", &[(0.0, 0x45290f), (0.5, 0x946532), (1.0, 0xd0a66a)]),
    ("Moss", &[(0.0, 0x17210d), (0.5, 0x46611f), (1.0, 0xa3b04c)]),
    ("Rust", &[(0.0, 0x24120b), (0.4, 0x6b2c12), (1.0, 0xcf7a33)]),
    (
        "Patina",
        &[(0.0, 0xa85c32), (0.5, 0x4c5a48), (1.0, 0x7fc4ae)],
    ),
    ("Ice", &[(0.0, 0x123a5c), (0.5, 0x6fb1d1), (1.0, 0xf0fbff)]),
    (
        "Lava",
        &[
            (0.0, 0x0c0606),
            (0.45, 0x8a1005),
            (0.8, 0xff7a0d),
            (1.0, 0xfff0a8),
        ],
    ),
    (
        "Terrain",
        &[
            (0.0, 0x12305c),
            (0.3, 0x3f8fb0),
            (0.35, 0xd6c690),
            (0.45, 0x4f7d33),
            (0.8, 0x6b5d50),
            (1.0, 0xffffff),
        ],
    ),
];

/// The entries of a menu. Gives the stops of one that is chosen.
pub(super) fn show(ui: &mut Ui) -> Option<Vec<Stop>> {
    let mut chosen = None;
    for &(name, written) in PRESETS {
        let read = |&(position, colour): &(f32, u32)| {
            Some((position, from_srgb((colour << 8 | 0xff).to_be_bytes())?))
        };
        let stops: Vec<Stop> = written.iter().filter_map(read).collect();
        let entry = ui.add(Button::new(name).min_size(vec2(220.0, 22.0)));
        let bar = entry.rect.shrink(3.0).with_min_x(entry.rect.left() + 64.0);
        paint(ui, &stops, bar);
        if entry.clicked() {
            chosen = Some(stops);
        }
    }
    chosen
}
