//! Operators and built-in functions.

use super::*;

const SIZE: [u32; 2] = [100, 37];
const AWKWARD: [f32; 14] = [
    0.0,
    -0.0,
    1.0,
    -1.0,
    2.0,
    0.5,
    -2.5,
    1e-40,
    3e9,
    -3e9,
    1e30,
    f32::INFINITY,
    f32::NEG_INFINITY,
    f32::NAN,
];

/// Each texel of an image, with what `body` makes of its channels `a`, `b`, `c` and `d`.
fn apply(body: &str, input: Image) -> Vec<([f32; 4], [f32; 4])> {
    let body = format!(
        "let v = textureLoad(in0, texel, 0); let a = v.x; let b = v.y; let c = v.z; let d = v.w; {body}"
    );
    let pass = snippet("", &body).reading([input.clone()]);
    let inputs = (0..SIZE[0] * SIZE[1]).map(|at| input.texel(at % SIZE[0], at / SIZE[0]).unwrap());
    inputs
        .zip(pass.run_everywhere(&pass.shader(), SIZE))
        .collect()
}

type FloatCase = (&'static str, [f32; 2], fn([f64; 4]) -> f64);

const FLOATS: &[FloatCase] = &[
    ("sin(a)", [-1000.0, 1000.0], |[a, ..]| a.sin()),
    ("cos(a)", [-1000.0, 1000.0], |[a, ..]| a.cos()),
    ("tan(a)", [-1.5, 1.5], |[a, ..]| a.tan()),
    ("asin(a)", [-1.0, 1.0], |[a, ..]| a.asin()),
    ("acos(a)", [-1.0, 1.0], |[a, ..]| a.acos()),
    ("atan(a)", [-9.0, 9.0], |[a, ..]| a.atan()),
    ("atan2(a, b)", [-9.0, 9.0], |[a, b, ..]| a.atan2(b)),
    ("sinh(a)", [-5.0, 5.0], |[a, ..]| a.sinh()),
    ("cosh(a)", [-5.0, 5.0], |[a, ..]| a.cosh()),
    ("tanh(a)", [-60.0, 60.0], |[a, ..]| a.tanh()),
    ("asinh(a)", [-50.0, 50.0], |[a, ..]| a.asinh()),
    ("acosh(a)", [1.0, 50.0], |[a, ..]| a.acosh()),
    ("atanh(a)", [-0.99, 0.99], |[a, ..]| a.atanh()),
    ("exp(a)", [-8.0, 8.0], |[a, ..]| a.exp()),
    ("exp2(a)", [-140.0, 127.9], |[a, ..]| a.exp2()),
    ("log(a)", [1e-3, 3.0], |[a, ..]| a.ln()),
    ("log2(a)", [1.0, 1e30], |[a, ..]| a.log2()),
    ("pow(a, b)", [1e-3, 3.0], |[a, b, ..]| a.powf(b)),
    ("sqrt(a) + inverseSqrt(b)", [1e-3, 9.0], |[a, b, ..]| {
        a.sqrt() + 1.0 / b.sqrt()
    }),
    ("radians(a) + degrees(b)", [0.0, 9.0], |[a, b, ..]| {
        a.to_radians() + b.to_degrees()
    }),
    (
        "floor(a) + ceil(b) * 9.0 + trunc(c) * 99.0",
        [-4.0, 4.0],
        |[a, b, c, _]| a.floor() + b.ceil() * 9.0 + c.trunc() * 99.0,
    ),
    (
        "round(floor(a) * 0.5) + fract(b)",
        [-9.0, 9.0],
        |[a, b, ..]| (a.floor() / 2.0).round_ties_even() + b - b.floor(),
    ),
    ("a % b", [-4.0, 4.0], |[a, b, ..]| a % b),
    (
        "abs(a) * sign(b) - step(c, d)",
        [-1.0, 1.0],
        |[a, b, c, d]| a.abs() * b.signum() - f64::from(c <= d),
    ),
    (
        "clamp(a, b, c) + saturate(d)",
        [-2.0, 2.0],
        |[a, b, c, d]| a.max(b).min(c) + d.clamp(0.0, 1.0),
    ),
    (
        "mix(a, b, c) + fma(a, -b, d)",
        [-1.0, 1.0],
        |[a, b, c, d]| a + (b - a) * c - a * b + d,
    ),
    ("smoothstep(a, a + 1.0, b)", [-1.0, 1.0], |[a, b, ..]| {
        let share = (b - a).clamp(0.0, 1.0);
        share * share * (3.0 - 2.0 * share)
    }),
    (
        "distance(v.xy, v.zw) + length(a)",
        [-1.0, 1.0],
        |[a, b, c, d]| (a - c).hypot(b - d) + a.abs(),
    ),
    ("normalize(v.xy).y", [-1.0, 1.0], |[a, b, ..]| {
        b / a.hypot(b)
    }),
    ("cross(v.xyz, v.wxy).y", [-1.0, 1.0], |[a, b, c, d]| {
        c * d - a * b
    }),
    ("reflect(v.xy, v.zw).x", [-1.0, 1.0], |[a, b, c, d]| {
        a - 2.0 * (a * c + b * d) * c
    }),
    (
        "faceForward(v.xy, v.yz, v.ww).x",
        [-1.0, 1.0],
        |[a, b, c, d]| if (b + c) * d < 0.0 { a } else { -a },
    ),
    (
        "refract(vec2f(sin(a), -cos(a)), vec2f(0.0, 1.0), 1.5).x",
        [-1.5, 1.5],
        |[a, ..]| {
            if (1.5 * a.sin()).abs() > 1.0 {
                0.0
            } else {
                1.5 * a.sin()
            }
        },
    ),
    (
        "modf(a).fract + modf(v).whole.y",
        [-9.0, 9.0],
        |[a, b, ..]| a.fract() + b.trunc(),
    ),
    (
        "frexp(a).fract + f32(frexp(v).exp.x)",
        [0.5, 99.0],
        |[a, ..]| {
            let exponent = a.log2().floor() + 1.0;
            a / exponent.exp2() + exponent
        },
    ),
    ("ldexp(a, i32(b))", [-20.0, 20.0], |[a, b, ..]| {
        a * b.trunc().exp2()
    }),
    ("quantizeToF16(a)", [1.0, 2.0], |[a, ..]| {
        (a * 1024.0).round_ties_even() / 1024.0
    }),
    (
        "unpack2x16float(pack2x16float(v.xy)).y",
        [1.0, 2.0],
        |[_, b, ..]| (b * 1024.0).round_ties_even() / 1024.0,
    ),
    (
        "unpack4x8unorm(pack4x8unorm(v)).z",
        [-0.2, 1.2],
        |[_, _, c, _]| (c.clamp(0.0, 1.0) * 255.0).round() / 255.0,
    ),
    (
        "unpack4x8snorm(pack4x8snorm(v)).w",
        [-1.2, 1.2],
        |[.., d]| (d.clamp(-1.0, 1.0) * 127.0).round() / 127.0,
    ),
    ("f32(i32(a)) + f32(u32(b))", [-99.0, 99.0], |[a, b, ..]| {
        a.trunc() + b.max(0.0).trunc()
    }),
    ("f32(u32(a))", [0.0, 4e9], |[a, ..]| a.trunc()),
    (
        "select(a, b, c > d || !(a <= b))",
        [-1.0, 1.0],
        |[a, b, c, d]| if c > d || a > b { b } else { a },
    ),
    (
        "(a - b) * c + d + a * b + c * d",
        [-1.0, 1.0],
        |[a, b, c, d]| (a - b) * c + d + a * b + c * d,
    ),
    (
        "saturate((a - b) * c) - a * d",
        [-1.0, 1.0],
        |[a, b, c, d]| ((a - b) * c).clamp(0.0, 1.0) - a * d,
    ),
    (
        "saturate((a - b) / c) * (a + d)",
        [0.1, 1.0],
        |[a, b, c, d]| ((a - b) / c).clamp(0.0, 1.0) * (a + d),
    ),
    (
        "saturate(a * b + c * d) + (a * c * b - d)",
        [-1.0, 1.0],
        |[a, b, c, d]| (a * b + c * d).clamp(0.0, 1.0) + a * c * b - d,
    ),
];

#[test]
fn float_functions_are_within_a_millionth() {
    for &(expression, [low, high], expected) in FLOATS {
        let mut random = Random(1);
        for (input, output) in apply(
            &format!("out.x = {expression};"),
            image(SIZE, 4, || random.between(low, high)),
        ) {
            let expected = expected(input.map(f64::from));
            let error = (f64::from(output[0]) - expected).abs() / expected.abs().max(1.0);
            assert!(
                error < 1e-6,
                "{expression} of {input:?} is {}, not {expected}",
                output[0]
            );
        }
    }
}

/// A node's input is a uniform when it is typed and an image when it is wired, or when the pass is
/// not fused.
#[test]
fn knowing_an_input_changes_no_bit() {
    let more = [
        "a + b",
        "a - b",
        "a * b",
        "a / b",
        "min(max(a, b), c)",
        "max(b, a)",
        "mix(a, c, b)",
    ];
    for expression in FLOATS.iter().map(|case| case.0).chain(more) {
        let mut random = Random(2);
        let input = image(SIZE, 4, || AWKWARD[random.below(AWKWARD.len())]);
        let computed = apply(&format!("out.x = {expression};"), input);
        let body = format!(
            "let v = select(textureLoad(in0, texel, 0), bitcast<vec4f>(tg_uniforms[1]), tg_uniforms[2] != vec4u());
            let a = v.x; let b = v.y; let c = v.z; let d = v.w; out.x = {expression};"
        );
        let shader = snippet("", &body)
            .reading([image([1, 1], 1, || 0.0)])
            .shader();
        for (case, &(input, expected)) in computed.iter().take(200).enumerate() {
            let planes = input.map(|value| vec![value; 2]).into();
            let mut pass = snippet("", "").reading(Image::from_planes([2, 1], planes));
            pass.uniforms = vec![
                input.map(f32::to_bits),
                [[0, 1, 0, 0], [0, 1, 1, 1], [1, 0, 1, 0], [1; 4]][case % 4],
            ];
            let actual = pass.run_shader(&shader, [1, 1], Level::new()).unwrap();
            assert_same_bits(&actual, &[expected], &format!("{expression} of {input:?}"));
        }
    }
}

#[test]
fn edges_of_float_functions() {
    let check = |body: &str, expected: [f32; 4]| {
        let pass = snippet(
            "",
            &format!("let zero = f32(x); let nan = zero / zero; out = vec4f({body});"),
        );
        let actual = pass.run_everywhere(&pass.shader(), [1, 1]);
        assert_same_bits(&actual, &[expected], body);
    };
    check(
        "min(nan, 1.0), min(1.0, nan), max(2.0, nan), saturate(nan)",
        [1.0, 1.0, 2.0, 0.0],
    );
    check(
        "pow(zero, 1.5), pow(zero, zero), pow(zero + 1.0, 9.3), pow(zero - 1.0, 0.5)",
        [0.0, 1.0, 1.0, f32::NAN],
    );
    check(
        "exp2(zero + 128.0), exp2(zero - 200.0), log2(zero), exp2(nan)",
        [f32::INFINITY, 0.0, -f32::INFINITY, f32::NAN],
    );
    check(
        "sin(zero), cos(zero), atan2(zero, zero), log2(zero + 8.0)",
        [0.0, 1.0, 0.0, 3.0],
    );
    check(
        "vec2f(vec2i(vec2f(nan, zero - 1e20))), vec2f(vec2u(vec2f(nan, zero + 1e20)))",
        [0.0, -2_147_483_648.0, 0.0, 4_294_967_040.0],
    );
}

#[test]
fn integer_functions_are_exact() {
    type Case = (&'static str, fn(u32, u32) -> u32);
    let cases: &[Case] = &[
        ("p * q + p - 7u - q", |p, q| {
            p.wrapping_mul(q)
                .wrapping_add(p)
                .wrapping_sub(7)
                .wrapping_sub(q)
        }),
        ("p / q", |p, q| p.checked_div(q).unwrap_or(p)),
        ("p % q", |p, q| p.checked_rem(q).unwrap_or(0)),
        ("(p / 8u) ^ (q % 16u)", |p, q| (p / 8) ^ (q % 16)),
        ("i / j", |p, q| {
            if q == 0 {
                p
            } else {
                (p as i32).wrapping_div(q as i32) as u32
            }
        }),
        ("i % j", |p, q| {
            if q == 0 {
                0
            } else {
                (p as i32).wrapping_rem(q as i32) as u32
            }
        }),
        ("(p << q) | ~(p >> q)", |p, q| {
            p.wrapping_shl(q) | !p.wrapping_shr(q)
        }),
        ("i >> q", |p, q| (p as i32).wrapping_shr(q) as u32),
        ("abs(i) + sign(-j)", |p, q| {
            (p as i32)
                .unsigned_abs()
                .wrapping_add_signed((q as i32).wrapping_neg().signum())
        }),
        ("min(p, q) ^ max(q, 99u)", |p, q| p.min(q) ^ q.max(99)),
        ("clamp(i, j, 99)", |p, q| {
            (p as i32).max(q as i32).min(99) as u32
        }),
        (
            "u32(p <= q) + 2u * u32(i > j) + 4u * u32(bool(p))",
            |p, q| u32::from(p <= q) + 2 * u32::from(p as i32 > q as i32) + 4 * u32::from(p != 0),
        ),
        ("countOneBits(p) + reverseBits(q)", |p, q| {
            p.count_ones().wrapping_add(q.reverse_bits())
        }),
        (
            "countLeadingZeros(p) * 64u + countTrailingZeros(q)",
            |p, q| p.leading_zeros() * 64 + q.trailing_zeros(),
        ),
        ("firstLeadingBit(p)", |p, _| p.checked_ilog2().unwrap_or(!0)),
        ("firstLeadingBit(i)", |p, _| {
            if (p as i32) < 0 { !p } else { p }
                .checked_ilog2()
                .unwrap_or(!0)
        }),
        ("firstTrailingBit(p)", |p, _| {
            if p == 0 { !0 } else { p.trailing_zeros() }
        }),
        ("extractBits(p, q & 63u, q >> 26u)", |p, q| {
            ((u64::from(p) >> (q & 63)) & ((1 << (q >> 26)) - 1)) as u32
        }),
        ("extractBits(i, 8u, 8u)", |p, _| (p >> 8) as i8 as u32),
        ("insertBits(p, q, q & 63u, q >> 26u)", |p, q| {
            let field = (((1_u64 << (q >> 26)) - 1) << (q & 63)) as u32;
            (p & !field) | ((u64::from(q) << (q & 63)) as u32 & field)
        }),
        (
            "pack4xI8(unpack4xI8(p)) ^ pack4xU8(unpack4xU8(q))",
            |p, q| p ^ q,
        ),
        (
            "pack2x16unorm(unpack2x16unorm(p)) ^ pack2x16snorm(unpack2x16snorm(q | 0x10001u))",
            |p, q| p ^ (q | 0x10001),
        ),
        (
            "pack4xI8Clamp(vec4i(i, 0, 0, 0)) | pack4xU8Clamp(vec4u(0u, q, 0u, 0u))",
            |p, q| u32::from((p as i32).clamp(-128, 127) as u8) | q.min(255) << 8,
        ),
        ("dot4I8Packed(p, q)", |p, q| {
            let bytes = std::iter::zip(p.to_le_bytes(), q.to_le_bytes());
            bytes
                .map(|(p, q)| i32::from(p as i8) * i32::from(q as i8))
                .sum::<i32>() as u32
        }),
    ];
    for (expression, expected) in cases {
        let mut random = Random(3);
        let halves = image(SIZE, 4, || {
            [
                0,
                0,
                1,
                0x8000,
                0xffff,
                random.word() >> 16,
                random.word() >> 16,
            ][random.below(7)] as f32
        });
        let body = format!(
            "let p = u32(a) * 65536u + u32(b); let q = u32(c) * 65536u + u32(d); let i = i32(p); let j = i32(q);
            out = vec4f(unit2(u32({expression})) * 65536.0, 0.0, 0.0);"
        );
        let word = |high: f32, low: f32| (high as u32) << 16 | low as u32;
        for ([a, b, c, d], [high, low, ..]) in apply(&body, halves) {
            assert_eq!(
                word(high, low),
                expected(word(a, b), word(c, d)),
                "{expression} of {:?}",
                [a, b, c, d]
            );
        }
    }
}

#[test]
fn a_merged_instruction_gives_the_bits_of_its_two_parts() {
    use crate::tape::{graph::Graph, op::Op};
    let mut graph = Graph::new([1, 1], 0, Level::new());
    let mut random = Random(3);
    let special = [0.0, -0.0, 1.0, -1.0, f32::INFINITY, f32::NAN].map(f32::to_bits);
    let pairs = Op::PLAIN
        .iter()
        .flat_map(|outer| Op::PLAIN.iter().map(move |inner| (*outer, *inner)));
    for ((outer, count), (inner, inner_count)) in pairs {
        for (position, merged) in
            (0..count).filter_map(|position| Some((position, outer.merged(position, inner)?)))
        {
            for _ in 0..200 {
                let mut input = |is_condition: bool| {
                    let words = [
                        special[random.below(6)],
                        random.between(-3.0, 3.0).to_bits(),
                        random.below(40) as u32,
                    ];
                    graph.word(if is_condition {
                        [0, u32::MAX][random.below(2)]
                    } else {
                        words[random.below(3)]
                    })
                };
                let first: Vec<_> = (0..inner_count)
                    .map(|at| input(inner == Op::Select && at == 0))
                    .collect();
                let mut second: Vec<_> = (0..count)
                    .map(|at| input(outer == Op::Select && at == 0))
                    .collect();
                second[position] = graph.op(inner, &first);
                let apart = graph.op(outer, &second);
                second.remove(position);
                let together = graph.op(merged, &[first, second].concat());
                let [apart, together] =
                    [apart, together].map(|id| f32::from_bits(graph.constant(id).unwrap()));
                assert!(
                    apart.to_bits() == together.to_bits() || apart.is_nan() && together.is_nan(),
                    "{merged:?}"
                );
            }
        }
    }
}
