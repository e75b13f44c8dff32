//! The bound on the stack that a shader needs.

use super::*;
use texgraph_compiler::stack::{CALLERS_STACK, need_to_parse};

/// The red of the second texel, from a thread with little more stack than a caller must have.
fn run_on_small_stack(pass: &Snippet) -> f32 {
    let run = || pass.run_shader(&pass.shader(), [2, 1], Level::new());
    let builder = std::thread::Builder::new().stack_size(CALLERS_STACK + (64 << 10));
    let texels = std::thread::scope(|scope| builder.spawn_scoped(scope, run).unwrap().join());
    texels.unwrap().unwrap()[1][0]
}

fn nested(before: &str, innermost: &str, after: &str, depth: usize) -> String {
    before.repeat(depth) + innermost + &after.repeat(depth)
}

#[test]
fn a_long_flat_shader_needs_no_thread() {
    let helpers: String = (0..2000)
        .map(|n| format!("fn g{n}(a: f32) -> f32 {{ return a + 1.0; }}"))
        .collect();
    let body: String = (0..2000)
        .map(|n| format!("if x > 0 {{ out.x = g{n}(out.x); }}"))
        .collect();
    let pass = snippet(&helpers, &body);
    assert!(need_to_parse(&pass.wgsl()) <= CALLERS_STACK);
    assert!(pass.shader().lowering_stack <= CALLERS_STACK);
    assert_eq!(run_on_small_stack(&pass), 2000.0);
}

#[test]
fn long_chains_get_the_stack_that_they_need() {
    let hundred = " + x".repeat(100);
    let sums = [
        format!("x{}", hundred.repeat(50)),
        // Neither a closing bracket, a template's comma nor a comment ends a chain.
        nested("(", "x", &format!("{hundred})"), 50),
        format!("x{}", format!("{hundred} + array<i32, 1>()[0]").repeat(50)),
        format!("x{}", format!("{hundred} /* /* */ ; */ // ;\n").repeat(50)),
    ];
    for sum in sums {
        let pass = snippet("", &format!("out.x = f32({sum});"));
        assert_eq!(run_on_small_stack(&pass), 5001.0);
    }
}

#[test]
fn deep_blocks_get_the_stack_that_they_need() {
    let bodies = [
        nested(
            "if x < 0 { out.x = 1.0; } else ",
            "{ out.x = 3.0; }",
            "",
            1500,
        ),
        nested("if x > 0 {", "out.x = 3.0;", "}", 120),
        nested("for (var i = 0; i < 1; i++) {", "out.x += 3.0;", "}", 60),
    ];
    for body in bodies {
        assert_eq!(run_on_small_stack(&snippet("", &body)), 3.0);
    }
}

#[test]
fn names_that_lead_forwards_get_the_stack_that_they_need() {
    let chain: String = (0..6000)
        .map(|n| format!("const c{n}: f32 = c{};", n + 1))
        .collect();
    let pass = snippet(&(chain + "const c6000 = 3.0;"), "out.x = c0;");
    assert_eq!(run_on_small_stack(&pass), 3.0);
}

#[test]
fn a_text_that_is_cut_short_is_an_error() {
    for text in ["fn f() { ((", "}})", "/* é", "/*/"] {
        assert!(
            matches!(Shader::parse(text), Err(TapeError::Unsupported { .. })),
            "{text}"
        );
    }
}
