//! Control flow, variables and composite types.

use super::*;

#[test]
fn arrays_take_computed_indices_and_clamp_them() {
    let helpers = "const PRIMES = array(2, 3, 5, 7, 11);
        var<private> grid = array(vec2i(1, 2), vec2i(3, 4), vec2i(5, 6));
        fn bump(at: i32) { grid[at % 3][texel.y & 1] += 10; }";
    let body = "var squares: array<i32, 9>;
        for (var i = 0; i <= x % 9; i++) { squares[i] = i * i + y; }
        for (var i = 0; i < y % 4; i++) { bump(x + i); }
        let pair = array(x, y);
        out = vec4f(vec4i(PRIMES[x - 2], squares[y - 1], grid[x % 3][1], pair[x & 1]));";
    snippet(helpers, body).check(|x, y| {
        let square = (y - 1).clamp(0, 8);
        let bumps = if y % 2 == 1 && y % 4 > 0 { 10 } else { 0 };
        let prime = [2, 3, 5, 7, 11][(x - 2).clamp(0, 4) as usize];
        let square = if square <= x % 9 {
            square * square + y
        } else {
            0
        };
        [
            prime,
            square,
            2 * (x % 3) + 2 + bumps,
            if x & 1 == 0 { x } else { y },
        ]
        .map(|value| value as f32)
    });
}

#[test]
fn structs_and_pointers() {
    let helpers = "struct Pair { a: vec2i, b: array<i32, 2>, flag: bool }
        fn swap(p: ptr<function, Pair>) { for (var i = 0; i < texel.y % 3; i++) { let a = (*p).a; (*p).a = a.yx; } }
        fn add(p: ptr<function, i32>, n: i32) { if n > 4 { return; } *p += n; }";
    let body = "var pair = Pair(vec2i(x, 7), array(1, 2), x > y); var total = 100;
        swap(&pair); add(&total, x); pair.b[u32(pair.flag)] = 9;
        out = vec4f(vec4i(pair.a.x, pair.b[0], pair.b[1], total));";
    snippet(helpers, body).check(|x, y| {
        let (first, second) = if x > y { (1, 9) } else { (9, 2) };
        [
            if y % 3 == 1 { 7 } else { x },
            first,
            second,
            if x > 4 { 100 } else { 100 + x },
        ]
        .map(|value| value as f32)
    });
}

#[test]
fn a_variable_in_a_loop_starts_afresh() {
    let body = "for (var i = 0; i < x % 5; i++) { var a: i32; var b = 2; a += 1; b += 1; out.x += f32(a + b); }";
    snippet("", body).check(|x, _| [(x % 5 * 4) as f32, 0.0, 0.0, 0.0]);
}

#[test]
fn matrices() {
    let body = "let m = mat2x3f(f32(x), 1.0, 2.0, 3.0, f32(y), 5.0);
        let square = transpose(m) * m + mat2x2f(1.0, 0.0, 0.0, 1.0) * 2.0;
        let big = mat4x4f(2, 0, 0, 1, 0, f32(x), 0, 0, 7, 0, 3, 0, f32(y), 0, 0, 1);
        out = vec4f((m * vec2f(2.0, 3.0)).y, (vec3f(1.0, 2.0, 3.0) * m).y, square[x & 1].x, determinant(big));";
    snippet("", body).check(|x, y| {
        let square = if x & 1 == 0 {
            x * x + 7
        } else {
            3 * x + y + 10
        };
        [2 + 3 * y, 18 + 2 * y, square, 3 * x * (2 - y)].map(|value| value as f32)
    });
}

#[test]
fn uniforms_take_computed_indices() {
    let mut pass = snippet("", "out = vec4f(tg_uniforms[1 + x % 2]);");
    pass.uniforms = vec![[1, 2, 3, 4], [5, 6, 7, 8]];
    pass.check(|x, _| [1, 2, 3, 4].map(|value| (value + x % 2 * 4) as f32));
}

#[test]
fn a_long_loop_is_not_endless() {
    let pass = snippet(
        "",
        "var sum = 0; for (var i = 0; i < 100000 + x; i++) { sum += i & 3; } out.x = f32(sum);",
    );
    let texels = pass
        .run_shader(&pass.shader(), [1042, 1], Level::new())
        .unwrap();
    for (x, texel) in (0..).zip(texels) {
        assert_eq!(
            texel[0],
            (0..100_000 + x).map(|i| i & 3).sum::<i32>() as f32
        );
    }
}

#[test]
fn an_endless_loop_is_blamed() {
    let lines = |helper: &str| {
        let pass = snippet(
            &format!("fn f(x: f32) -> f32 {{ var a = x;\n{helper}\nreturn a; }}"),
            "out.x = f(uv.x);",
        );
        match pass.run_shader(&pass.shader(), [16, 1], Level::new()) {
            Err(TapeError::EndlessLoop { lines }) => lines,
            other => panic!("{other:?}"),
        }
    };
    assert_eq!(lines("loop { }"), [2, 8]);
    assert_eq!(
        lines(
            "while a > 0.9 {\nfor (var i = 0.0; i < 5000.0 * x; i += 1.0) { a += sin(i) + 1.0; } }"
        ),
        [2, 9]
    );
    assert_eq!(
        lines("while a < 2.0 {\nwhile a > 0.9 { a += exp(-a); } a += 0.5; }"),
        [3, 9]
    );
}

#[test]
fn an_endless_loop_that_no_lane_enters_is_harmless() {
    snippet("", "if x > 2000 { loop { } } out.x = 1.0;").check(|_, _| [1.0, 0.0, 0.0, 0.0]);
}

#[test]
fn deep_calls_do_not_overflow_the_stack() {
    let helpers = (1..3000).map(|depth| {
        format!(
            "fn g{depth}(a: i32) -> i32 {{ return g{}(a) + 1; }}\n",
            depth - 1
        )
    });
    let pass = snippet(
        &(helpers.collect::<String>() + "fn g0(a: i32) -> i32 { return a; }"),
        "out.x = f32(g2999(x));",
    );
    assert_eq!(
        pass.run_shader(&pass.shader(), [2, 1], Level::new())
            .unwrap()[1][0],
        3000.0
    );
}
