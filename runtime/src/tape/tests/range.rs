//! Functions that take another path for rare arguments.

use super::*;

const SIZE: [u32; 2] = [256, 8];

fn apply(expression: &str, arguments: &[f32]) -> Vec<[f32; 4]> {
    let body = format!("let a = textureLoad(in0, texel, 0).x; out = vec4f({expression});");
    let pass = snippet("", &body).reading(Image::from_planes(SIZE, vec![arguments.to_vec()]));
    pass.run_everywhere(&pass.shader(), SIZE)
}

#[test]
fn a_rare_argument_changes_no_bit_of_its_neighbours() {
    let expression = "sin(a), cos(a), tan(a), log2(a)";
    let rare = [2e4, 1e6, -3e38, 1e-40, f32::INFINITY, f32::NAN];
    let mut random = Random(4);
    let ordinary: Vec<f32> = (0..SIZE[0] * SIZE[1])
        .map(|_| random.between(0.0, 1000.0))
        .collect();
    let mut mixed = ordinary.clone();
    for argument in mixed.iter_mut().step_by(7) {
        *argument = rare[random.below(rare.len())];
    }

    let among_ordinary = apply(expression, &ordinary);
    let alone = rare.map(|argument| apply(expression, &vec![argument; mixed.len()])[0]);
    let expected = |(texel, argument): (usize, &f32)| {
        let position = rare
            .iter()
            .position(|rare| rare.to_bits() == argument.to_bits());
        position.map_or(among_ordinary[texel], |position| alone[position])
    };
    let expected: Vec<_> = mixed.iter().enumerate().map(expected).collect();
    assert_same_bits(&apply(expression, &mixed), &expected, expression);
}
