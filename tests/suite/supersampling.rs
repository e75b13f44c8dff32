//! A supersampled image is the average of the blocks of one that is so many times larger.

use crate::command::Sandbox;
use crate::exported::{assert_close, linear, texels};
use texgraph::{Backend, Image, Options, Target};
use texgraph_tests::{backends, bake, gap, parse, session};

const DECAL: &str = r#"Graph(
    nodes: {
        "a": (type: "noise/perlin"),
        "b": (type: "noise/perlin", values: {"seed": 1}),
        "soft": (type: "filter/blur", wires: {"in": "a"}, values: {"radius": 0.05}),
        "colour": (type: "color/combine", wires: {"r": "a", "g": "b", "b": "soft", "a": "b"}),
        "cut": (type: "expr", wires: {"a": "a"}, values: {"code": "0.01 + step(0.5, a)"}),
        "data": (type: "expr", wires: {"a": "a", "b": "b"}, values: {"code": "vec4(a, b, x, b)"}),
        "normal": (type: "expr", wires: {"a": "a"}, values: {
            "code": "0.5 + 0.5 * normalize(vec3(sin(40 * a), cos(40 * x), 1))",
        }),
        "half": (type: "value", values: {"in": 0.5}),
    },
    outputs: {
        "base_color": "colour", "tint": "colour", "opacity": "cut", "data": "data",
        "normal": "normal", "metallic": "half",
    },
)"#;

/// The mean of each block, with its first three channels weighted.
fn reduce(large: &Image, factor: u32, weight: impl Fn(u32, u32) -> f32) -> Image {
    let [width, height] = large.size().map(|side| side / factor);
    let mean = |at: u32, channel: usize| {
        let mut sum = 0.0;
        let mut weights = 0.0;
        for within in 0..factor * factor {
            let x = at % width * factor + within % factor;
            let y = at / width * factor + within / factor;
            let weight = if channel < 3 { weight(x, y) } else { 1.0 };
            sum += large.texel(x, y).unwrap()[channel] * weight;
            weights += weight;
        }
        sum / weights
    };
    let plane = |channel| (0..width * height).map(|at| mean(at, channel)).collect();
    Image::from_planes([width, height], (0..large.channels()).map(plane).collect()).unwrap()
}

fn renormalised(image: Image) -> Image {
    let size = image.size();
    let mut planes = image.into_planes();
    for at in 0..planes[0].len() {
        let squares = planes.iter().map(|plane| (plane[at] - 0.5).powi(2));
        let length = squares.sum::<f32>().sqrt();
        for plane in &mut planes {
            plane[at] = 0.5 + 0.5 * (plane[at] - 0.5) / length;
        }
    }
    Image::from_planes(size, planes).unwrap()
}

#[test]
fn each_output_is_averaged_as_what_it_is() {
    for backend in backends() {
        let mut session = session(backend);
        let factors: &[u32] = if backend == Backend::Cpu {
            &[2, 3, 16]
        } else {
            &[3]
        };
        for &factor in factors {
            let options = Options::default().size([7 * factor, 5 * factor]);
            let large = bake(&mut session, parse(DECAL), &options);
            let alpha = |x, y| large[0].texel(x, y).unwrap()[3];
            let opacity = |x, y| large[2].texel(x, y).unwrap()[0];
            let plain = |output: usize| reduce(&large[output], factor, |_, _| 1.0);
            let wanted = [
                reduce(&large[0], factor, |x, y| alpha(x, y) * opacity(x, y)),
                reduce(&large[1], factor, alpha),
                plain(2),
                plain(3),
                renormalised(plain(4)),
                plain(5),
            ];

            let options = Options::default().size([7, 5]).supersample(factor);
            let found = bake(&mut session, parse(DECAL), &options);
            for (output, (found, wanted)) in found.iter().zip(&wanted).enumerate() {
                let gap = gap(found, wanted);
                assert!(
                    gap < 1e-4,
                    "{backend:?}, by {factor}, output {output}: {gap}"
                );
            }
        }
    }
}

#[test]
fn a_node_and_a_rectangle_have_the_texels_of_the_output() {
    let mut session = session(Backend::Cpu);
    let compiled = session.compile(
        parse(DECAL),
        &Options::default().size([40, 70]).supersample(2),
    );
    let whole = session
        .render(&compiled, &[Target::output("data")])
        .unwrap();
    let wanted = whole.image(0).unwrap().texel(33, 62);
    let part = Target::output("data").rectangle([30, 60], [8, 8]);
    let found = session
        .render(&compiled, &[Target::node(["data"]), part])
        .unwrap();
    assert_eq!(found.image(0).unwrap().texel(33, 62), wanted);
    assert_eq!(found.image(1).unwrap().texel(3, 2), wanted);
}

#[test]
fn light_is_averaged_before_it_is_encoded_or_packed() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "g.ron",
        r#"Graph(
            size: 2,
            nodes: {"stripes": (type: "expr", values: {"code": "step(0.5, fract(2 * x))"})},
            outputs: {"base_color": "stripes", "roughness": "stripes"},
        )"#,
    );
    for backend in backends() {
        let backend = backend.name();
        sandbox.json(&format!(
            "bake g.ron --supersample 2 --preset unity --backend {backend} -o {backend}"
        ));
        let colour = texels(&sandbox, &format!("{backend}/g_base_color.png"));
        assert_eq!(colour.len(), 4);
        assert_close(&[linear(colour[3][0])], &[0.5]);
        assert_close(
            &texels(&sandbox, &format!("{backend}/g_mask.png"))[3],
            &[0.0, 1.0, 0.0, 0.5],
        );
    }
}

#[test]
fn a_factor_past_a_limit_is_refused() {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", DECAL);
    for flags in [
        "--supersample 0",
        "--supersample 17",
        "--supersample 3 --size 8192",
    ] {
        assert_eq!(
            sandbox.error(&format!("bake g.ron {flags}"))["code"],
            "limit"
        );
    }
    assert!(sandbox.list("out").is_empty());
}
