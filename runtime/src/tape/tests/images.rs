//! Reads of images, and the instructions that stand for functions of the prelude.

use super::*;
use crate::tape::simd::noise::NATIVES;

fn noise(size: [u32; 2], channels: usize) -> Image {
    let mut random = Random(size[0].into());
    image(size, channels, || random.between(-1.0, 1.0))
}

fn pyramid(size: [u32; 2]) -> impl Iterator<Item = Image> {
    (0..=size[0].max(size[1]).ilog2())
        .map(move |level| noise(size.map(|side| (side >> level).max(1)), 4))
}

/// Compares a pass with the same one in which a function has another name, so that its WGSL runs.
#[track_caller]
fn check_against_wgsl(pass: &Snippet, name: &str) {
    let renamed = pass
        .wgsl()
        .replace(&format!("{name}("), &format!("{name}_as_written("));
    let native = pass.shader();
    let plain = Shader::parse(&renamed).unwrap();
    for size in SIZES {
        let expected = pass.run_shader(&plain, size, Level::new()).unwrap();
        assert_same_bits(&pass.run_everywhere(&native, size), &expected, &pass.body);
    }
}

#[test]
fn each_native_matches_its_wgsl() {
    let module = snippet("", "").shader().module;
    for native in NATIVES {
        let mut functions = module.functions.iter().map(|(_, function)| function);
        let function = functions
            .find(|function| function.name.as_deref() == Some(native.name))
            .unwrap();
        let sizes = crate::tape::lower::type_sizes(&module);
        let inputs = function
            .arguments
            .iter()
            .map(|argument| sizes[argument.ty.index()])
            .sum::<usize>();
        let result = function.result.as_ref().unwrap().ty;
        assert_eq!(
            (inputs, sizes[result.index()]),
            (native.inputs, native.outputs),
            "{}",
            native.name
        );

        // The place moves slowly, quickly or absurdly, and the settings are steady or differ
        // between lanes.
        let places = [
            "uv * 3.0 - 1.0",
            "uv * 22.0",
            "9.0 - uv * 21.0 + 0.4 * sin(uv.yx * 30.0)",
            "uv.yx * 90.0 - uv * 47.0",
            "vec2f(tan(uv.x * 9.0) * 1e12, log(uv.y - 0.5))",
        ];
        for (place, vary) in places
            .into_iter()
            .flat_map(|place| [(place, "0"), (place, "x % 3")])
        {
            let arguments = function
                .arguments
                .iter()
                .enumerate()
                .map(|(position, argument)| {
                    let ty = &module.types[argument.ty].inner;
                    let scalars = (0..sizes[argument.ty.index()]).map(|component| {
                        match argument.name.as_deref() {
                            Some("period") => format!("f32({} + vary)", 5 + component),
                            _ if ty.scalar_kind() == Some(naga::ScalarKind::Uint) => {
                                "u32(vary + 7) * 0x1234567u".into()
                            }
                            _ if position == 0 => format!("p[{}]", component % 2),
                            _ => "0.7 - 0.1 * f32(vary)".into(),
                        }
                    });
                    let scalars = scalars.collect::<Vec<String>>();
                    if scalars.len() == 1 {
                        scalars.concat()
                    } else {
                        format!("vec{}({})", scalars.len(), scalars.join(","))
                    }
                });
            let arguments = arguments.collect::<Vec<_>>().join(", ");
            let parts = match &module.types[result].inner {
                naga::TypeInner::Struct { members, .. } => members
                    .iter()
                    .map(|member| (format!("r.{}", member.name.as_ref().unwrap()), member.ty))
                    .collect(),
                _ => vec![("r".to_owned(), result)],
            };
            for (part, ty) in parts {
                let scalars = sizes[ty.index()];
                let out = match module.types[ty].inner.scalar_kind() {
                    Some(naga::ScalarKind::Uint) => format!("vec4f(unit2({part}), 0.0, 0.0)"),
                    _ => format!("vec4f({part}{})", ", 0.0".repeat(4 - scalars)),
                };
                let body = format!(
                    "let p = {place}; let vary = {vary}; let r = {}({arguments}); out = {out};",
                    native.name
                );
                check_against_wgsl(&snippet("", &body), native.name);
            }
        }
    }
}

/// Enough work to go down the image in strips, with more noises than memos and one whose seed
/// changes in a loop.
#[test]
fn a_memo_is_used_only_for_the_cells_that_it_was_written_for() {
    let body = "for (var i = 0; i < 20; i++) { out.x += perlin_noise(uv * vec2f(f32(3 + 40 * i), f32(1 + i)), vec2f(7.0), 1u); }
        for (var i = 0; i <= y % 3; i++) { out.y += perlin_noise(uv * 5.0, vec2f(5.0), u32(i + y / 9)); }";
    for body in [body.to_owned(), body.replace("i < 20", "i < 9")] {
        let pass = snippet("", &body);
        let plain = Shader::parse(&pass.wgsl().replace("perlin_noise(", "as_written(")).unwrap();
        let expected = pass.run_shader(&plain, [2100, 64], Level::new()).unwrap();
        assert_same_bits(
            &pass.run_everywhere(&pass.shader(), [2100, 64]),
            &expected,
            &body,
        );
    }
}

#[test]
fn sampling_matches_its_wgsl() {
    let places = [
        "uv",
        "uv + vec2f(0.313, -2.7)",
        "rotate(uv * 3.0, 33.0)",
        "vec2f(-1e-9, log(uv.x - 0.5))",
    ];
    for size in [[1, 1], [100, 37], [7, 64]] {
        for (place, level) in places
            .into_iter()
            .flat_map(|place| ["0", "2", "y % 9", "x / 3 - 1"].map(|l| (place, l)))
        {
            let body = format!("out = sample_level(in0, {place}, {level});");
            check_against_wgsl(&snippet("", &body).reading(pyramid(size)), "sample_level");
        }
    }
}

#[test]
fn texture_load_clamps_and_load_wraps() {
    type Coordinates = fn(i32, i32) -> [i32; 2];
    let places: [(&str, Coordinates); 5] = [
        ("texel", |x, y| [x, y]),
        ("texel + vec2i(3, -2)", |x, y| [x + 3, y - 2]),
        ("texel - vec2i(450, -90)", |x, y| [x - 450, y + 90]),
        ("vec2i(y * 5 - 9, x - y)", |x, y| [y * 5 - 9, x - y]),
        ("vec2i(2, 1)", |_, _| [2, 1]),
    ];
    for (size, channels) in [([1, 1], 4), ([100, 37], 1), ([13, 6], 2)] {
        let picture = noise(size, channels);
        let [width, height] = size.map(|side| side as i32);
        for (place, at) in places {
            let pass = |body: String| {
                snippet("", &body)
                    .reading(pyramid([8, 8]))
                    .reading([picture.clone()])
            };
            pass(format!("out = textureLoad(in1, {place}, 0);")).check(|x, y| {
                let [x, y] = at(x, y);
                picture
                    .texel(x.clamp(0, width - 1) as u32, y.clamp(0, height - 1) as u32)
                    .unwrap()
            });
            pass(format!("out = load(in1, {place});")).check(|x, y| {
                let [x, y] = at(x, y);
                picture
                    .texel(x.rem_euclid(width) as u32, y.rem_euclid(height) as u32)
                    .unwrap()
            });
        }
    }
}

#[test]
fn each_lane_reads_its_own_level() {
    let levels: Vec<_> = pyramid([20, 9]).collect();
    snippet("", "out = textureLoad(in0, texel, x % 7 - 1);")
        .reading(levels.clone())
        .check(|x, y| {
            let level = &levels[(x % 7 - 1).clamp(0, 4) as usize];
            level
                .texel(
                    (x as u32).min(level.size()[0] - 1),
                    (y as u32).min(level.size()[1] - 1),
                )
                .unwrap()
        });
}

#[test]
fn sampling_blends_the_four_nearest_texels() {
    let ramp =
        Image::from_planes([4, 2], vec![vec![0.0, 1.0, 2.0, 3.0, 8.0, 9.0, 10.0, 11.0]]).unwrap();
    let body = "out = vec4f(sample(in0, vec2f(0.5, 0.5)).x, sample(in0, vec2f(0.0, 0.25)).x, sample(in0, uv).zw);";
    snippet("", body)
        .reading([ramp])
        .check(|_, _| [5.5, 1.5, 0.0, 1.0]);
}

#[test]
fn voronoi_finds_the_nearest_point_and_border() {
    const CELLS: i32 = 5;
    let body = "out = vec4f(0.15 + 0.7 * unit2(hash_cell(vec2f(texel), 9u)), 0.0, 0.0);";
    let pass = snippet("", body);
    let jitters = pass.run_everywhere(&pass.shader(), [CELLS as u32; 2]);
    let points = (-3..CELLS + 3)
        .flat_map(|y| (-3..CELLS + 3).map(move |x| (x, y)))
        .map(|(x, y)| {
            let jitter = jitters[(y.rem_euclid(CELLS) * CELLS + x.rem_euclid(CELLS)) as usize];
            [
                f64::from(x) + f64::from(jitter[0]),
                f64::from(y) + f64::from(jitter[1]),
            ]
        });
    let mut points: Vec<[f64; 2]> = points.collect();
    let body = "let p = uv * 5.0; let nearest = voronoi(p, vec2f(5.0), 0.7, 9u).offset;
        out = vec4f(p, length(nearest), voronoi_edge(p, vec2f(5.0), 0.7, 9u, nearest));";
    let pass = snippet("", body);
    let distance = |a: [f64; 2], b: [f64; 2]| (a[0] - b[0]).hypot(a[1] - b[1]);
    for texel in pass.run_everywhere(&pass.shader(), [100, 37]) {
        let [x, y, to_point, to_border] = texel.map(f64::from);
        points.sort_by(|&a, &b| distance(a, [x, y]).total_cmp(&distance(b, [x, y])));
        let nearest = distance(points[0], [x, y]);
        let borders = points[1..].iter().map(|&other| {
            (distance(other, [x, y]).powi(2) - nearest * nearest)
                / (2.0 * distance(other, points[0]))
        });
        assert!((to_point - nearest).abs() < 1e-5, "{texel:?}");
        assert!(
            (to_border - borders.fold(f64::MAX, f64::min)).abs() < 1e-5,
            "{texel:?}"
        );
    }
}
