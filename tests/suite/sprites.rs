//! What an engine relies on in the examples that do not tile: clear borders, and a flipbook that loops.

use std::sync::Arc;
use texgraph::{Backend, Image, Options};
use texgraph_tests::{bake, gap, repository, session};

const SIDE: u32 = 96;

fn opacity(example: &str, options: Options) -> Arc<Image> {
    let mut session = session(Backend::Cpu);
    let file = repository(&format!("examples/{example}.ron"));
    let graph = session.open(file).unwrap();
    let options = options.size([SIDE; 2]).output("opacity");
    bake(&mut session, graph, &options).remove(0)
}

#[test]
fn the_borders_are_clear_and_the_middle_is_not() {
    for (example, variant) in [
        ("fire_flipbook", "torch"),
        ("fire_flipbook", "spirit"),
        ("stencilled_decal", "fresh"),
        ("stencilled_decal", "abandoned"),
    ] {
        for seed in 0..3 {
            let image = opacity(example, Options::default().variant(variant).seed(seed));
            let last = SIDE - 1;
            for [x, y] in (0..SIDE).flat_map(|at| [[at, 0], [at, last], [0, at], [last, at]]) {
                let found = image.texel(x, y).unwrap()[0];
                assert!(found < 0.5 / 255.0, "{variant} is {found} at {x}, {y}");
            }
            assert!(image.planes().flatten().any(|&value| value > 0.9));
        }
    }
}

#[test]
fn the_fire_moves_and_ends_where_it_starts() {
    let [start, middle, end] =
        [0.0, 0.5, 1.0].map(|time| opacity("fire_flipbook", Options::default().time(time)));
    assert!(gap(&start, &middle) > 0.5);
    assert!(gap(&start, &end) < 1.0 / 255.0);
}
