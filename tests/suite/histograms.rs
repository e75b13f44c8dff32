//! `color/equalize`, `color/match` and `color/mean`, against sorted and summed texels.

use std::sync::Arc;
use texgraph::{Backend, Image, Options};
use texgraph_tests::{backends, bake, parse, session};

/// Two images of these expressions, and what a node makes of them.
fn through(backend: Backend, given: &str, reference: &str, node: &str) -> Vec<Arc<Image>> {
    let graph = parse(&format!(
        r#"Graph(size: (97, 61), outputs: {{"given": "given", "reference": "reference", "out": "node"}}, nodes: {{
            "given": (type: "expr", values: {{"code": "{given}"}}),
            "reference": (type: "expr", values: {{"code": "{reference}"}}),
            "node": ({node}),
        }})"#
    ));
    bake(&mut session(backend), graph, &Options::default())
}

fn sorted(plane: &[f32]) -> Vec<f32> {
    let mut values = plane.to_vec();
    values.sort_by(f32::total_cmp);
    values
}

#[test]
fn equalizing_gives_each_value_its_rank() {
    let node = r#"type: "color/equalize", wires: {"in": "given"}"#;
    for backend in backends() {
        let images = through(backend, "9 * perlin(5.3 * x, 5.3 * y) ^ 3 - 2", "0", node);
        let [given, out] = [0, 2].map(|output| images[output].planes().next().unwrap());
        let order = sorted(given);
        for (value, found) in given.iter().zip(out) {
            let rank = order.partition_point(|other| other < value) as f32 / order.len() as f32;
            assert!((rank - found).abs() < 2e-3, "{rank}, {found}");
        }
    }
}

#[test]
fn matching_gives_each_channel_the_references_value_of_the_same_rank() {
    let node = r#"type: "color/match", wires: {"in": "given", "reference": "reference"}"#;
    let given = "vec3(perlin(5.3 * x, 5.3 * y), x * x + 0.1 * y, 0.25)";
    let reference = "vec3(3 * x + y, sqrt(y + x / 7), x + y)";
    for backend in backends() {
        let images = through(backend, given, reference, node);
        let planes =
            |channel| [0, 1, 2].map(|output| images[output].planes().nth(channel).unwrap());
        for [given, reference, out] in [planes(0), planes(1)] {
            let (order, wanted) = (sorted(given), sorted(reference));
            for (value, found) in given.iter().zip(out) {
                // Values that share a bin may take each other's ranks.
                let rank = order.partition_point(|other| other < value);
                let near = wanted[rank.saturating_sub(8)] - 1e-3
                    ..=wanted[(rank + 8).min(wanted.len() - 1)] + 1e-3;
                assert!(near.contains(found), "{found} is outside {near:?}");
            }
        }
        // A flat channel becomes the median.
        assert!(planes(2)[2].iter().all(|value| (value - 1.0).abs() < 2e-3));
    }
}

#[test]
fn transparent_texels_count_for_nothing() {
    let graph = r#"Graph(size: (96, 32), outputs: {"mean": "mean", "even": "even"}, nodes: {
        "half": (type: "expr", values: {"code": "if x < 0.5 then vec4(x, x, x, 1) else vec4(9, 9, 9, 0)"}),
        "colour": (type: "as_colour", wires: {"in": "half"}),
        "mean": (type: "color/mean", wires: {"in": "colour"}),
        "even": (type: "color/equalize", wires: {"in": "colour"}),
    }, subgraphs: {"as_colour": Graph(inputs: {"in": Color()}, outputs: {"out": "$in"})})"#;
    for backend in backends() {
        let found = bake(&mut session(backend), parse(graph), &Options::default());
        let mean = found[0].texel(70, 3).unwrap();
        assert!(
            (mean[0] - 0.25).abs() < 1e-5 && (mean[3] - 0.5).abs() < 1e-5,
            "{mean:?}"
        );
        assert_eq!(found[1].texel(0, 0).unwrap(), [0.0, 0.0, 0.0, 1.0]);
        assert!((found[1].texel(47, 0).unwrap()[0] - 1.0).abs() < 1e-5);
        // The middle rank is sRGB's middle grey, to within a column.
        assert!((found[1].texel(24, 0).unwrap()[0] - 0.214).abs() < 0.02);
        assert_eq!(found[1].texel(60, 0).unwrap()[3], 0.0);
    }
}
