//! The shipped nodes against formulas. They run on the CPU, and the walk in `library` holds the GPU to that.

use std::f32::consts::TAU;
use std::sync::Arc;
use texgraph::{Backend, Image, Options};
use texgraph_tests::{Random, bake, parse, session};

/// One output of a node, as in `"color/split.g"`. A key that starts with `<` wires its port to an expression.
fn run(node: &str, size: [u32; 2], settings: &[(&str, &str)]) -> Arc<Image> {
    let (node_type, output) = node.split_once('.').unwrap_or((node, "out"));
    let mut nodes = String::new();
    let mut wires = String::new();
    let mut values = String::new();
    for (key, value) in settings {
        if let Some(port) = key.strip_prefix('<') {
            nodes += &format!(r#""{port}": (type: "expr", values: {{"code": "{value}"}}),"#);
            wires += &format!(r#""{port}": "{port}","#);
        } else {
            values += &format!(r#""{key}": {value},"#);
        }
    }
    nodes += &format!(r#""node": (type: "{node_type}", wires: {{{wires}}}, values: {{{values}}})"#);
    let graph = parse(&format!(
        r#"Graph(nodes: {{{nodes}}}, outputs: {{"out": "node.{output}"}})"#
    ));
    bake(
        &mut session(Backend::Cpu),
        graph,
        &Options::default().size(size),
    )
    .remove(0)
}

#[track_caller]
fn near(found: f32, expected: f32, tolerance: f32) {
    assert!(
        (found - expected).abs() <= tolerance,
        "found {found}, not {expected}"
    );
}

/// Checks a node whose inputs are all constants.
#[track_caller]
fn gives(node: &str, settings: &[(&str, &str)], expected: &[f32]) {
    let image = run(node, [1, 1], settings);
    assert_eq!(image.channels(), expected.len());
    for (plane, &expected) in image.planes().zip(expected) {
        near(plane[0], expected, 1e-5);
    }
}

/// Checks a grey image against a function of uv, wherever that gives a value.
#[track_caller]
fn matches(image: &Image, tolerance: f32, formula: impl Fn(f32, f32) -> Option<f32>) {
    let [width, height] = image.size();
    let mut checked = 0;
    for (x, y) in (0..height).flat_map(|y| (0..width).map(move |x| (x, y))) {
        if let Some(expected) = formula(
            (x as f32 + 0.5) / width as f32,
            (y as f32 + 0.5) / height as f32,
        ) {
            let found = at(image, x, y);
            assert!(
                (found - expected).abs() <= tolerance,
                "found {found}, not {expected}, at {x}, {y}"
            );
            checked += 1;
        }
    }
    assert!(checked > 0);
}

fn at(image: &Image, x: u32, y: u32) -> f32 {
    image.texel(x, y).unwrap()[0]
}

fn mean(image: &Image) -> f32 {
    let plane = image.planes().next().unwrap();
    (plane.iter().map(|&value| f64::from(value)).sum::<f64>() / plane.len() as f64) as f32
}

const WAVE: &str = "sin(tau * x) + 0.5 * cos(tau * y)";

fn wave(x: f32, y: f32) -> f32 {
    (TAU * x).sin() + 0.5 * (TAU * y).cos()
}

#[test]
fn blend_modes_follow_the_compositing_formulas() {
    fn hard_light(a: f32, b: f32) -> f32 {
        if b <= 0.5 {
            a * 2.0 * b
        } else {
            a + (2.0 * b - 1.0) - a * (2.0 * b - 1.0)
        }
    }
    fn soft_light(a: f32, b: f32) -> f32 {
        let lifted = if a <= 0.25 {
            ((16.0 * a - 12.0) * a + 4.0) * a
        } else {
            a.sqrt()
        };
        if b <= 0.5 {
            a - (1.0 - 2.0 * b) * a * (1.0 - a)
        } else {
            a + (2.0 * b - 1.0) * (lifted - a)
        }
    }
    type Formula = fn(f32, f32) -> f32;
    let modes: [(&str, Formula); 14] = [
        ("normal", |_, b| b),
        ("add", |a, b| a + b),
        ("subtract", |a, b| a - b),
        ("multiply", |a, b| a * b),
        ("screen", |a, b| 1.0 - (1.0 - a) * (1.0 - b)),
        ("overlay", |a, b| hard_light(b, a)),
        ("soft_light", soft_light),
        ("hard_light", hard_light),
        ("darken", f32::min),
        ("lighten", f32::max),
        ("difference", |a, b| (a - b).abs()),
        ("dodge", |a, b| (a / (1.0 - b)).min(1.0)),
        ("burn", |a, b| 1.0 - ((1.0 - a) / b).min(1.0)),
        ("add_sub", |a, b| a + 2.0 * (b - 0.5)),
    ];
    for (mode, formula) in modes {
        let settings = [
            ("<in", "x"),
            ("<top", "y"),
            ("mode", mode),
            ("opacity", "0.75"),
        ];
        matches(&run("color/blend", [16, 16], &settings), 1e-5, |a, b| {
            Some(0.25 * a + 0.75 * formula(a, b))
        });
    }
}

#[test]
fn hsv_turns_and_scales() {
    fn to_rgb(hue: f32, saturation: f32, value: f32) -> [f32; 4] {
        let sixths = hue.rem_euclid(360.0) / 60.0;
        let [p, q, t] = [1.0, sixths.fract(), 1.0 - sixths.fract()]
            .map(|share| value * (1.0 - saturation * share));
        let v = value;
        let [r, g, b] = [
            [v, t, p],
            [q, v, p],
            [p, v, t],
            [p, q, v],
            [t, p, v],
            [v, p, q],
        ][sixths as usize];
        [r, g, b, 0.5]
    }
    let mut random = Random(1);
    for _ in 0..24 {
        let [hue, saturation, value, turn, richer] =
            [360.0, 1.0, 1.0, -360.0, 2.0].map(|most| most * random.unit());
        let texts = [
            format!("{:?}", to_rgb(hue, saturation, value)),
            turn.to_string(),
            richer.to_string(),
        ];
        let settings = [
            ("in", &*texts[0]),
            ("hue", &texts[1]),
            ("saturation", &texts[2]),
            ("value", "0.5"),
        ];
        gives(
            "color/hsv",
            &settings,
            &to_rgb(hue + turn, (saturation * richer).min(1.0), 0.5 * value),
        );
    }
}

#[test]
fn pointwise_nodes_give_their_formulas() {
    for (output, expected) in [("r", 0.1), ("g", 0.2), ("b", 0.3), ("a", 0.4)] {
        gives(
            &format!("color/split.{output}"),
            &[("in", "(0.1, 0.2, 0.3, 0.4)")],
            &[expected],
        );
    }
    gives("color/split.a", &[("in", "(0.1, 0.2)")], &[1.0]);
    gives(
        "color/combine",
        &[("r", "0.1"), ("g", "0.2"), ("b", "0.3")],
        &[0.1, 0.2, 0.3, 1.0],
    );
    gives(
        "color/combine.xy",
        &[("r", "0.1"), ("g", "0.2")],
        &[0.1, 0.2],
    );
    gives(
        "color/threshold",
        &[("in", "(0.4, 0.5, 0.6)")],
        &[0.0, 0.0, 1.0],
    );
    gives(
        "color/threshold",
        &[("in", "(0.3, 0.5, 0.6)"), ("softness", "0.4")],
        &[0.0, 0.5, 0.84375],
    );
    gives(
        "color/quantize",
        &[("in", "(0.1, 0.3, 0.9)"), ("steps", "3")],
        &[0.0, 0.5, 1.0],
    );
    gives("color/select", &[("in", "(1, 0.15, 0)")], &[0.5]);
    gives(
        "color/histogram_range",
        &[("in", "(0, 1)"), ("range", "0.2"), ("position", "0.25")],
        &[0.2, 0.4],
    );
    gives(
        "color/histogram_scan",
        &[("in", "1"), ("position", "0")],
        &[0.0],
    );
    gives(
        "color/histogram_scan",
        &[("in", "0"), ("position", "1")],
        &[1.0],
    );
    gives(
        "math/mix",
        &[("a", "2"), ("b", "(4, 6)"), ("amount", "0.25")],
        &[2.5, 3.0],
    );
    gives("math/clamp", &[("in", "(-1, 0.3, 2)")], &[0.0, 0.3, 1.0]);
    gives(
        "math/power",
        &[("in", "(-1, 0, 0.25)"), ("exponent", "0.5")],
        &[0.0, 0.0, 0.5],
    );
    gives(
        "surface/normal_flip",
        &[("in", "(0.1, 0.2, 0.9)")],
        &[0.1, 0.8, 0.9],
    );
    gives(
        "surface/height_blend",
        &[("in", "0.2"), ("top", "0.4"), ("offset", "0.1")],
        &[0.5],
    );
    gives(
        "surface/height_blend.mask",
        &[("in", "0.7"), ("top", "0.4")],
        &[0.0],
    );
    gives(
        "surface/material_blend.roughness",
        &[("top_roughness", "0.9"), ("mask", "0.25")],
        &[0.6],
    );
    gives(
        "surface/material_blend.mask",
        &[("top_height", "0.7"), ("by_height", "1")],
        &[1.0],
    );
}

#[test]
fn a_switch_drops_its_unused_side() {
    for (which, expected) in [("0", 5.0), ("1", 6.0), ("2", 7.0), ("3", 8.0)] {
        gives(
            "math/switch",
            &[
                ("a", "5"),
                ("b", "6"),
                ("c", "7"),
                ("d", "8"),
                ("which", which),
            ],
            &[expected],
        );
    }
    let passes = |which: u32| {
        let graph = parse(&format!(
            r#"Graph(nodes: {{
                "noise": (type: "noise/perlin"),
                "blur": (type: "filter/blur", wires: {{"in": "noise"}}),
                "switch": (type: "math/switch", wires: {{"a": "noise", "b": "blur"}}, values: {{"which": {which}}}),
            }}, outputs: {{"out": "switch"}})"#
        ));
        session(Backend::Cpu)
            .compile(graph, &Options::default())
            .plan()
            .steps
            .len()
    };
    assert_eq!(passes(0), 1);
    assert!(passes(1) > 1);
}

#[test]
fn a_curve_meets_its_points_and_never_overshoots() {
    let curve = ("curve", "[(0.1, 0.2), (0.3, 0.9), (0.6, 0.9), (0.9, 0.4)]");
    gives(
        "color/curve",
        &[("in", "(0, 0.3, 0.45, 1)"), curve],
        &[0.2, 0.9, 0.9, 0.4],
    );
    let ramp = run("color/curve", [100, 1], &[("<in", "x"), curve]);
    assert!((0..45).all(|x| at(&ramp, x, 0) <= at(&ramp, x + 1, 0) + 1e-6));
    assert!((45..99).all(|x| at(&ramp, x, 0) >= at(&ramp, x + 1, 0) - 1e-6));
}

#[test]
fn combined_normals_add_their_tilts() {
    let tilted = |degrees: f32| {
        [
            0.5 + 0.5 * degrees.to_radians().sin(),
            0.5,
            0.5 + 0.5 * degrees.to_radians().cos(),
        ]
    };
    for (base, detail) in [(0.0, 25.0), (25.0, 0.0), (30.0, 20.0), (40.0, -55.0)] {
        let [lower, upper] = [base, detail].map(|degrees| format!("{:?}", tilted(degrees)));
        gives(
            "surface/normal_combine",
            &[("in", &lower), ("detail", &upper)],
            &tilted(base + detail),
        );
    }
}

#[test]
fn images_move_the_way_that_the_docs_say() {
    let check = |node, settings: &[(&str, &str)], source: fn(f32, f32) -> (f32, f32)| {
        let image = run(node, [128, 128], &[&[("<in", WAVE)], settings].concat());
        matches(&image, 0.005, |x, y| {
            Some(source(x, y)).map(|(x, y)| wave(x, y))
        });
    };
    check("space/transform", &[("offset", "(0.1, 0.2)")], |x, y| {
        (x - 0.1, y - 0.2)
    });
    // After a clockwise quarter turn, the right shows what was at the top.
    check("space/transform", &[("rotation", "90")], |x, y| {
        (y, 1.0 - x)
    });
    check("space/transform", &[("scale", "2")], |x, y| {
        (0.25 + 0.5 * x, 0.25 + 0.5 * y)
    });
    check("space/mirror", &[], |x, y| (x.min(1.0 - x), y));
    check("space/mirror", &[("flip", "true")], |x, y| (1.0 - x, y));
    check("space/tile", &[("count", "(3, 2)")], |x, y| {
        (3.0 * x, 2.0 * y)
    });
    check("space/crop", &[("start", "(0.5, 0.25)")], |x, y| {
        (0.5 + 0.25 * x, 0.25 + 0.5 * y)
    });
    check("space/remap", &[("<by", "uv.yx")], |x, y| (y, x));
    check("space/kaleidoscope", &[("count", "2")], |x, y| {
        (x.max(1.0 - x), y.min(1.0 - y))
    });
    check("space/polar", &[("mode", "unroll")], |x, y| {
        (
            0.5 + 0.5 * y * (TAU * x).sin(),
            0.5 - 0.5 * y * (TAU * x).cos(),
        )
    });
    check(
        "filter/directional_warp",
        &[("<by", "x"), ("angle", "90")],
        |x, y| (x, y - 0.05 * x),
    );
    check(
        "filter/vector_warp",
        &[("by", "(1, 0)"), ("amount", "0.2")],
        |x, y| (x - 0.1, y + 0.1),
    );
}

#[test]
fn shrinking_does_not_alias() {
    let stripes = ("<in", "floor(x * resolution.x) % 2");
    for (node, settings) in [
        (
            "space/transform",
            [stripes, ("scale", "0.13"), ("rotation", "17")],
        ),
        (
            "space/tile",
            [stripes, ("count", "7"), ("nearest", "false")],
        ),
        (
            "space/remap",
            [stripes, ("<by", "fract(uv * 5)"), ("nearest", "false")],
        ),
        (
            "place/tile_sampler",
            [stripes, ("columns", "8"), ("rows", "8")],
        ),
    ] {
        matches(&run(node, [128, 128], &settings), 0.01, |_, _| Some(0.5));
    }
}

#[test]
fn shapes_have_their_areas_on_any_image() {
    let fifth = TAU / 5.0;
    for (shape, area) in [
        ("circle", 0.5 * TAU * 0.16),
        ("box", 0.64),
        ("polygon", 2.5 * 0.16 * fifth.sin()),
        ("star", 5.0 * 0.16 * 0.45 * (0.5 * fifth).sin()),
    ] {
        near(
            mean(&run(
                "pattern/shape",
                [128, 128],
                &[("shape", shape), ("rotation", "20")],
            )),
            area,
            0.002,
        );
        near(
            mean(&run("pattern/shape", [256, 128], &[("shape", shape)])),
            0.5 * area,
            0.002,
        );
    }
    near(
        mean(&run(
            "pattern/waves",
            [101, 101],
            &[("shape", "square"), ("width", "0.3")],
        )),
        0.3,
        0.002,
    );
    let board = run("pattern/checker", [16, 16], &[("scale", "2")]);
    matches(&board, 1e-5, |x, y| {
        Some(((4.0 * x).floor() + (4.0 * y).floor()) % 2.0)
    });
}

#[test]
fn noises_have_a_mean_of_a_half() {
    for node in ["noise/simplex", "noise/clouds"] {
        near(mean(&run(node, [256, 256], &[("scale", "31")])), 0.5, 0.01);
    }
    near(
        mean(&run("noise/anisotropic", [256, 256], &[("along", "31")])),
        0.5,
        0.02,
    );
    near(
        mean(&run("noise/rehash", [4096, 1], &[("<in", "x")])),
        0.5,
        0.02,
    );
}

#[test]
fn blurs_weaken_a_wave_as_their_kernels_should() {
    let ripple = ("<in", "sin(2 * tau * x)");
    let weakened = |gain: f32| move |x: f32, _| Some(gain * (2.0 * TAU * x).sin());
    let phase = 2.0 * TAU * 0.1;
    let blur =
        |node, settings: &[(&str, &str)]| run(node, [256, 256], &[&[ripple], settings].concat());
    matches(
        &blur("filter/directional_blur", &[("radius", "0.1")]),
        0.002,
        weakened(phase.sin() / phase),
    );
    matches(
        &blur(
            "filter/directional_blur",
            &[("radius", "0.1"), ("angle", "90")],
        ),
        0.002,
        weakened(1.0),
    );
    let gaussian = (-0.5 * (phase / 3.0_f32).powi(2)).exp();
    matches(
        &blur("filter/variable_blur", &[("radius", "0.1")]),
        0.03,
        weakened(gaussian),
    );
    matches(
        &blur("filter/highpass", &[("radius", "0.1")]),
        0.005,
        |x, y| Some(weakened(1.0 - gaussian)(x, y)? + 0.5),
    );
    matches(
        &blur("filter/sharpen", &[("radius", "0.1")]),
        0.005,
        weakened(2.0 - gaussian),
    );

    let spun = run(
        "filter/radial_blur",
        [128, 128],
        &[("<in", "x"), ("spin", "90")],
    );
    matches(&spun, 0.002, |x, y| {
        ((x - 0.5).hypot(y - 0.5) < 0.45).then_some(0.5 + (x - 0.5) * 4.0 / TAU)
    });
}

#[test]
fn slope_blur_runs_downhill() {
    // The slope is 10, which runs 1/√2 of the amount.
    for (mode, share) in [("min", 0.0), ("blur", 0.5), ("max", 1.0)] {
        let settings = [
            ("<in", "x"),
            ("<by", "10 * x"),
            ("amount", "0.1"),
            ("mode", mode),
        ];
        let expected = |x: f32, _| {
            (0.1..0.8)
                .contains(&x)
                .then_some(x + share * 0.1 * 0.5_f32.sqrt())
        };
        matches(
            &run("filter/slope_blur", [128, 8], &settings),
            1e-4,
            expected,
        );
    }
}

#[test]
fn dilating_and_eroding_stay_round() {
    let from_middle = |x: f32, y: f32| (x - 0.5).hypot(0.5 * (y - 0.5));
    let cone = ("<in", "-length((uv - 0.5) * vec2(1, 0.5))");
    let grown = run("filter/dilate", [256, 128], &[cone, ("radius", "0.1")]);
    matches(&grown, 0.005, |x, y| {
        Some(-(from_middle(x, y) - 0.1).max(0.0))
    });
    let shrunk = run("filter/erode", [256, 128], &[cone, ("radius", "0.1")]);
    matches(&shrunk, 0.005, |x, y| {
        (from_middle(x, y) < 0.14).then_some(-from_middle(x, y) - 0.1)
    });
}

#[test]
fn a_groove_hides_the_share_of_the_sky_that_geometry_says() {
    for slope in [0.5_f32, 1.0, 2.0] {
        let depth = slope.to_string();
        let settings = [
            ("<in", "abs(x - 0.5)"),
            ("depth", &depth),
            ("radius", "0.1"),
        ];
        let occlusion = run("surface/ambient_occlusion", [1023, 1023], &settings);
        // The floor of a V with walls of slope k gets 1/√(1 + k²) of the light, and a wall loses half as much.
        let floor = 1.0 / slope.hypot(1.0);
        near(at(&occlusion, 256, 0), 0.5 + 0.5 * floor, 0.005);
        near(at(&occlusion, 511, 0), floor, 0.05);
        near(at(&occlusion, 0, 0), 1.0, 1e-3);
    }
    let curvature = run(
        "surface/curvature",
        [1023, 4],
        &[("<in", "abs(x - 0.5)"), ("depth", "0.5"), ("radius", "0.1")],
    );
    for (x, expected) in [(511, 0.25), (256, 0.5), (0, 0.75)] {
        near(at(&curvature, x, 0), expected, 0.01);
    }
}

#[test]
fn a_bevel_rises_over_its_width() {
    let bevel = run(
        "region/bevel",
        [64, 8],
        &[
            ("<in", "abs(x - 0.5) < 0.25"),
            ("width", "0.125"),
            ("smoothing", "0"),
        ],
    );
    matches(&bevel, 1e-4, |x, _| {
        Some(((0.25 - (x - 0.5).abs()) / 0.125).clamp(0.0, 1.0))
    });
}

#[test]
fn stamps_overlap_and_wrap_with_nothing_clipped() {
    // Added up, whole stamps cover their own area wherever they fall. A cone fills π/12 of its square.
    let cone = (
        "<in",
        "max(1 - 2 * length((uv - 0.5) * resolution / min(resolution.x, resolution.y)), 0)",
    );
    for (size, aspect) in [([192, 192], 1.0), ([256, 128], 2.0)] {
        for turn in [
            ("rotation_jitter", "180"),
            ("rotation", "35"),
            ("<rotation_map", "x"),
        ] {
            let grid = [
                ("columns", "3"),
                ("rows", "5"),
                ("offset", "0.5"),
                ("position_jitter", "1"),
                ("mode", "add"),
            ];
            let settings = [&grid[..], &[("size", "(2.5, 1.5)"), turn]].concat();
            let area = 15.0 * (2.5 / 3.0) * (1.5 / 3.0) * aspect;
            near(
                mean(&run("place/tile_sampler", size, &settings)) / area,
                1.0,
                0.002,
            );
            let cones = run(
                "place/tile_sampler",
                size,
                &[&settings[..], &[cone]].concat(),
            );
            near(mean(&cones) / area, TAU / 24.0, 0.002);
        }
    }
    let even = [
        ("count", "50"),
        ("size", "0.3"),
        ("size_jitter", "0"),
        ("value_jitter", "0"),
        ("mode", "add"),
    ];
    near(
        mean(&run("place/splatter", [128, 128], &even)),
        50.0 * 0.09,
        0.01,
    );
}

#[test]
fn stamps_follow_their_maps() {
    let stamps = |output: &str, settings: &[(&str, &str)]| {
        run(
            &format!("place/tile_sampler.{output}"),
            [64, 64],
            &[&[("columns", "4"), ("rows", "4")], settings].concat(),
        )
    };
    let middle = |x: f32| ((4.0 * x).floor() + 0.5) / 4.0;
    matches(&stamps("out", &[("<mask", "x > 0.5")]), 1e-5, |x, _| {
        Some(f32::from(x > 0.5))
    });
    matches(&stamps("out", &[("<value_map", "y")]), 1e-5, |_, y| {
        Some(middle(y))
    });
    near(mean(&stamps("out", &[("size_map", "0.5")])), 0.25, 1e-5);
    matches(
        &stamps("out", &[("<in", "x"), ("rotation_map", "0.25")]),
        1e-4,
        |_, y| Some((4.0 * y).fract()),
    );
    matches(&stamps("uv", &[]), 1e-5, |x, _| Some((4.0 * x).fract()));
    matches(&stamps("center", &[]), 1e-5, |x, _| Some(middle(x)));

    let picked = [
        ("in", "1"),
        ("in2", "2"),
        ("in3", "3"),
        ("in4", "4"),
        ("stamps", "3"),
    ];
    let picked = run("place/tile_sampler", [64, 64], &picked);
    let mut seen: Vec<_> = picked
        .planes()
        .flatten()
        .map(|value| value.round() as u32)
        .collect();
    seen.sort();
    seen.dedup();
    assert_eq!(seen, [1, 2, 3]);

    // Blended, an opaque stamp hides all those beneath, so the value is that of the one on top.
    let pile = [("size", "2"), ("mode", "blend"), ("<value_map", "x")];
    let centers = stamps("center", &pile);
    matches(&stamps("out", &pile), 1e-5, |x, y| {
        Some(at(&centers, (64.0 * x) as u32, (64.0 * y) as u32))
    });
}

#[test]
fn erosion_moves_soil_downhill_and_loses_none() {
    let hills = "0.5 + 0.2 * sin(tau * x) * sin(tau * y)";
    let eroded = |output: &str, more: &[(&str, &str)]| {
        let settings = [&[("<in", hills)], more].concat();
        run(&format!("filter/erosion.{output}"), [128, 128], &settings)
    };
    near(mean(&eroded("out", &[])), 0.5, 1e-4);

    // One texel is on the side of a hill, and the other as far from the bottom of a hollow.
    let change = eroded("change", &[]);
    assert!(at(&change, 40, 40) < -0.001);
    assert!(at(&change, 104, 40) > 0.001);
    let flow = eroded("flow", &[]);
    assert!(at(&flow, 104, 40) > 2.0 * at(&flow, 40, 40));

    for harmless in [("amount", "0"), ("steps", "0")] {
        matches(&eroded("change", &[harmless]), 1e-6, |_, _| Some(0.0));
    }
    let plain = run("filter/erosion", [32, 32], &[("in", "0.3")]);
    matches(&plain, 1e-6, |_, _| Some(0.3));
}

#[test]
fn reaction_diffusion_has_stripes_of_its_scale_and_the_share_of_its_balance() {
    for scale in [8.0, 16.0] {
        let settings = [("scale", &*scale.to_string())];
        let maze = run("pattern/reaction_diffusion", [256, 256], &settings);
        let is_light = |x: u32, y: u32| at(&maze, x % 256, y) > 0.5;
        let texels = (0..256).flat_map(|y| (0..256).map(move |x| (x, y)));
        let edges = texels.filter(|&(x, y)| is_light(x, y) != is_light(x + 1, y));

        // A stripe has two edges, and a row meets 2 / pi of those that lie at random angles.
        let stripes = edges.count() as f32 / 256.0 * TAU / 8.0;
        near(stripes, scale, 0.15 * scale);
        near(mean(&maze), 0.5, 0.03);
    }
    let share = |balance| {
        let settings = [("balance", balance)];
        mean(&run("pattern/reaction_diffusion", [128, 128], &settings))
    };
    assert!(share("0.1") < 0.3);
    assert!(share("0.9") > 0.7);
}
