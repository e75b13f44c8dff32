//! Filters weight a `Color` by its alpha, and nothing else by anything.

use std::sync::Arc;
use texgraph::{Backend, Image, Kind, Options, Picture, Session};
use texgraph_tests::{Random, backends, bake, gap, parse, session};

const SIZE: [u32; 2] = [24, 16];

/// The nodes whose result is an average of their input's texels, set so that they do average.
const AVERAGING: &[(&str, &str)] = &[
    ("filter/blur", r#""radius": 0.2"#),
    ("filter/directional_blur", r#""radius": 0.2, "angle": 30"#),
    ("filter/directional_warp", r#""angle": 30"#),
    ("filter/drip", r#""length": 0.2"#),
    ("filter/radial_blur", r#""spin": 30"#),
    ("filter/slope_blur", r#""amount": 0.2"#),
    ("filter/variable_blur", r#""radius": 0.2"#),
    ("filter/vector_warp", r#""by": (0.9, 0.2)"#),
    ("filter/warp", r#""amount": 0.02"#),
    ("space/crop", ""),
    ("space/kaleidoscope", ""),
    ("space/make_it_tile", ""),
    ("space/polar", ""),
    ("space/remap", ""),
    ("space/safe_transform", r#""rotation": 20, "scale": 0.5"#),
    ("space/swirl", ""),
    ("space/tile", r#""count": 3"#),
    ("space/transform", r#""rotation": 20, "scale": 0.6"#),
    ("space/triplanar", ""),
];

/// The other nodes that read their input away from the texel in hand.
const OTHER_FILTERS: &[(&str, &str)] = &[
    ("filter/dilate", r#""radius": 0.1"#),
    ("filter/edge_detect", r#""radius": 0.05"#),
    ("filter/emboss", r#""radius": 0.05"#),
    ("filter/erode", r#""radius": 0.03"#),
    ("filter/highpass", r#""radius": 0.2"#),
    ("filter/kuwahara", r#""radius": 0.2"#),
    ("filter/pad", ""),
    ("filter/sharpen", r#""radius": 0.2"#),
    ("place/atlas_scatter", r#""columns": 3, "rows": 2"#),
    ("place/material_scatter", r#""columns": 3, "rows": 2"#),
    (
        "place/splatter",
        r#""size": 0.5, "count": 8, "mode": "blend""#,
    ),
    ("place/tile_sampler", r#""columns": 3, "rows": 2"#),
    ("space/mirror", ""),
    ("space/patch_to_tile", ""),
];

type Texel = [f32; 4];

/// Random colours, of which a third are transparent and a third are opaque.
fn random_texels(seed: u64) -> Vec<Texel> {
    let mut random = Random(seed);
    let texel = |_| {
        let partial = 0.1 + 0.8 * random.unit();
        [
            random.unit(),
            random.unit(),
            random.unit(),
            random.pick(&[0.0, partial, 1.0]),
        ]
    };
    (0..SIZE[0] * SIZE[1]).map(texel).collect()
}

fn picture(texels: &[Texel]) -> Picture {
    let planes = (0..4)
        .map(|channel| texels.iter().map(|texel| texel[channel]).collect())
        .collect();
    Picture::linear(Arc::new(Image::from_planes(SIZE, planes).unwrap()))
}

fn texels_of(image: &Image) -> Vec<Texel> {
    let [width, height] = image.size();
    (0..width * height)
        .map(|at| image.texel(at % width, at / width).unwrap())
        .collect()
}

fn premultiplied(texels: &[Texel]) -> Vec<Texel> {
    texels
        .iter()
        .map(|&[red, green, blue, alpha]| [red * alpha, green * alpha, blue * alpha, alpha])
        .collect()
}

fn largest_gap(first: &[Texel], second: &[Texel]) -> f32 {
    let gaps = first
        .as_flattened()
        .iter()
        .zip(second.as_flattened())
        .map(|(a, b)| (a - b).abs());
    gaps.fold(0.0, |most, gap| {
        if gap.is_nan() {
            f32::INFINITY
        } else {
            most.max(gap)
        }
    })
}

fn filtered(
    session: &mut Session,
    (name, values): (&str, &str),
    kind: Kind,
    texels: &[Texel],
) -> Arc<Image> {
    let by = match name {
        "filter/warp" | "filter/slope_blur" => r#", "by": "slopes""#,
        "space/remap" => r#", "by": "places""#,
        _ => "",
    };
    let port = match name {
        "place/material_scatter" => "base_color",
        _ => "in",
    };
    let graph = parse(&format!(
        r#"Graph(inputs: {{"in": {kind}}}, outputs: {{"out": "node"}}, nodes: {{
            "slopes": (type: "noise/perlin", values: {{"scale": 2, "octaves": 1}}),
            "places": (type: "expr", values: {{"code": "uv * 1.7"}}),
            "node": (type: "{name}", wires: {{"{port}": "$in"{by}}}, values: {{{values}}})}})"#
    ));
    let mut options = Options::default().size(SIZE).picture("in", picture(texels));
    if name == "space/triplanar" {
        // One point of a surface that faces all three planes.
        for map in ["meshmap:point", "meshmap:world"] {
            options = options.picture(map, picture(&vec![[0.8, 0.75, 0.2, 1.0]; texels.len()]));
        }
    }
    bake(session, graph, &options).remove(0)
}

/// The reference is the same node on a `Vec4`, which the test premultiplies itself.
#[test]
fn an_average_of_colours_is_the_average_of_their_premultiplied_channels() {
    let texels = random_texels(1);
    for backend in backends() {
        let mut session = session(backend);
        for &node in AVERAGING {
            let colour = texels_of(&filtered(&mut session, node, Kind::Color, &texels));
            let reference = texels_of(&filtered(
                &mut session,
                node,
                Kind::Vec4,
                &premultiplied(&texels),
            ));
            assert!(
                largest_gap(&premultiplied(&colour), &reference) < 1e-4,
                "{node:?} on {backend:?}"
            );

            let unweighted = texels_of(&filtered(&mut session, node, Kind::Vec4, &texels));
            assert!(
                largest_gap(&colour, &unweighted) > 0.01,
                "{node:?} weights a Vec4, or averages nothing"
            );
        }
    }
}

#[test]
fn what_is_transparent_lends_no_colour() {
    let mut session = session(Backend::Cpu);
    let texels = random_texels(2);
    let repainted: Vec<Texel> = texels
        .iter()
        .map(|&texel| {
            if texel[3] == 0.0 {
                [1.0, 0.0, 1.0, 0.0]
            } else {
                texel
            }
        })
        .collect();
    for &node in AVERAGING.iter().chain(OTHER_FILTERS) {
        let [first, second] = [&texels, &repainted]
            .map(|texels| texels_of(&filtered(&mut session, node, Kind::Color, texels)));
        assert!(
            largest_gap(&premultiplied(&first), &premultiplied(&second)) < 1e-4,
            "{node:?}"
        );
    }
}

#[test]
fn an_opaque_colour_keeps_its_bits_and_a_transparent_one_its_colour() {
    let mut session = session(Backend::Cpu);
    for (alpha, tolerance) in [(1.0, 0.0), (0.0, 1e-6)] {
        let texels: Vec<Texel> = random_texels(3)
            .iter()
            .map(|&[red, green, blue, _]| [red, green, blue, alpha])
            .collect();
        for &node in AVERAGING {
            let [colour, data] =
                [Kind::Color, Kind::Vec4].map(|kind| filtered(&mut session, node, kind, &texels));
            assert!(
                gap(&colour, &data) <= tolerance,
                "{node:?} with alpha {alpha}"
            );
        }
    }
}

#[test]
fn every_shipped_filter_is_covered() {
    let session = Session::default();
    let mut missing = session.type_names(&Default::default());
    missing.retain(|name| {
        ["filter/", "space/", "place/"]
            .iter()
            .any(|category| name.starts_with(category))
    });
    // A filter of heights takes no colour.
    missing.retain(|name| {
        let node_type = session.node_type(&Default::default(), name).unwrap();
        node_type.inputs()[0].kind != Kind::Float
    });
    missing.retain(|name| {
        AVERAGING
            .iter()
            .chain(OTHER_FILTERS)
            .all(|(covered, _)| covered != name)
    });
    assert_eq!(missing, [""; 0]);
}

#[test]
fn a_resized_picture_is_weighted_only_as_a_colour() {
    let mut session = session(Backend::Cpu);
    let texels = random_texels(4);
    for size in [[12, 8], [7, 5], [50, 40]] {
        let mut resized = |kind: Kind, texels: &[Texel]| {
            let graph = parse(&format!(
                r#"Graph(inputs: {{"in": {kind}}}, outputs: {{"out": "$in"}})"#
            ));
            texels_of(
                &bake(
                    &mut session,
                    graph,
                    &Options::default().size(size).picture("in", picture(texels)),
                )[0],
            )
        };
        let colour = resized(Kind::Color, &texels);
        assert!(
            largest_gap(
                &premultiplied(&colour),
                &resized(Kind::Vec4, &premultiplied(&texels))
            ) < 1e-4
        );
        assert!(largest_gap(&colour, &resized(Kind::Vec4, &texels)) > 0.01);
    }
}

#[test]
fn a_translucent_constant_passes_through_a_filter() {
    let graph = parse(
        r#"Graph(outputs: {"out": "moved"},
        nodes: {"moved": (type: "space/transform", values: {"in": Color(0.2, 0.4, 0.8, 0.5), "scale": 0.5})})"#,
    );
    let image = bake(
        &mut session(Backend::Cpu),
        graph,
        &Options::default().size([4, 4]),
    )
    .remove(0);
    assert!(largest_gap(&texels_of(&image), &[[0.2, 0.4, 0.8, 0.5]; 16]) < 1e-6);
}
