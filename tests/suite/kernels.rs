//! What a kernel may not do, and what browsers refuse of it.
//!
//! Whether a browser takes each of these texts is the verdict of Chromium 156 on the compiled shader.

use texgraph::expr::Functions;
use texgraph::{Backend, Code, Compiled, Config, Fusion, Graph, Options, Session};
use texgraph_tests::{bake, gap, images, parse, session};

/// A kernel between other nodes. Any helpers come before a `##`.
fn graph(kernel: &str) -> Graph {
    let (helpers, body) = kernel.split_once("##").unwrap_or(("", kernel));
    parse(&format!(
        r##"Graph(outputs: {{"out": "k"}}, nodes: {{
            "ramp": (type: "source/linear_gradient", values: {{"angle": 20}}),
            "before": (type: "color/levels", wires: {{"in": "ramp"}}, values: {{"out_low": 0.25, "gamma": 3}}),
            "k": (type: "k", wires: {{"a": "before"}}, values: {{"ramp": [(0, "#048"), (1, "#fa0")]}}),
        }}, kernels: {{"k": Kernel(
            inputs: {{"a": Float(), "i": Int(), "ramp": Gradient()}},
            outputs: {{"out": Float()}},
            helpers: "{helpers}",
            body: "let u = u32(i); {body}",
        )}})"##
    ))
}

fn compile(session: &mut Session, kernel: &str) -> Compiled {
    session.compile(graph(kernel), &Options::default().size([4, 4]))
}

/// The text that a kernel's only diagnostic points at.
#[track_caller]
fn blamed(compiled: &Compiled, code: Code, kernel: &str) -> String {
    let [diagnostic] = compiled.diagnostics() else {
        panic!("{kernel}: {:?}", compiled.diagnostics())
    };
    assert_eq!(
        (diagnostic.code(), diagnostic.node()),
        (code, Some("k")),
        "{kernel}: {diagnostic}"
    );
    assert!(diagnostic.help().is_some(), "{diagnostic}");
    diagnostic.span().text().to_owned()
}

#[test]
fn what_browsers_refuse_bakes_with_a_warning_at_its_place() {
    let cases = [
        ("out = f32(a > 0.3 && a < 0.5 || a > 0.9);", "||"),
        ("out = f32(a > 0.3 & a < 0.5);", "&"),
        ("out = f32(a == 0.3 != true);", "!="),
        ("out = f32(u * 73u ^ u * 19u);", "^"),
        ("out = f32(u & 3u | u);", "|"),
        ("out = f32(u << 3u + 1u);", "+"),
        ("out = f32(u << 3u >> 1u);", ">>"),
        ("out = f32(u & 0x1e-3u);", "-"),
        ("var v: array<f32, 1 + 1 << 1>; out = v[0];", "<<"),
        (
            "fn f(x: u32) -> u32 { return x ^ x >> 3u; } ## out = f32(f(u));",
            ">>",
        ),
        ("out = clamp(a, 0.75, 0.25);", "clamp"),
        ("const low = 3; out = f32(clamp(i, low, 2));", "clamp"),
        (
            "out = clamp(vec3f(a), vec3f(vec2f(), 2.0), vec3f(1.0)).x;",
            "clamp",
        ),
        ("out = clamp(a, mix(0.5f, 1f, 0.5f), 0.25);", "clamp"),
        (
            "fn f(x: f32) -> f32 { return clamp(x, 1.0, 0.0); } ## out = a;",
            "clamp",
        ),
        ("out = smoothstep(0.1, 0.1000000001, a);", "smoothstep"),
        (
            "const E = vec2f(0.5); ## out = smoothstep(E, vec2f(0.0, 0.5), vec2f(a)).x;",
            "smoothstep",
        ),
        ("out = min(a, 3.4028235e38);", "3.4028235e38"),
        ("out = max(a, -.340282347e+39f);", ".340282347e+39f"),
        (
            "let far = bitcast<f32>(0x7f800000u); out = min(a, far);",
            "f32",
        ),
        ("out = sqrt(mix(-1f, -2f, 0.5f));", "sqrt"),
        ("out = f32(extractBits(u, 30u, 8u));", "extractBits"),
        ("out = f32(insertBits(u, u, 30u, 8u));", "insertBits"),
        ("out = ldexp(a, 129);", "ldexp"),
        ("out = quantizeToF16(1e6f);", "quantizeToF16"),
        ("out = f32(u / bitcast<u32>(0i));", "/"),
        ("out = f32(u >> bitcast<u32>(40i));", ">>"),
        ("out = f32(sign(u));", "sign"),
        ("out = f32(bitcast<u32>(uv).x);", "u32"),
        (
            "if a > 5.0 { loop { switch i { default: { break; } } } }",
            "loop",
        ),
        (
            "fn f(k: i32) -> f32 { switch k { case 1: { break; } default: { return 1.0; } } } ## out = f(i);",
            "switch",
        ),
        (
            "loop { out += 1.0; if out > 9.0 { continue; } let z = out; continuing { break if z > 1.0; } }",
            "z",
        ),
        (
            "fn f(p: ptr<function, f32>, q: ptr<function, f32>) { *p = *q; } ## var v = array(a, a); f(&v[0], &v[1]);",
            "f",
        ),
        ("out = a; // \\0", "\\0"),
    ];
    let mut session = session(Backend::Cpu);
    for (kernel, place) in cases {
        let compiled = compile(&mut session, kernel);
        let blamed = blamed(&compiled, Code::NOT_PORTABLE, kernel);
        assert!(blamed.contains(place), "{kernel}: {blamed}");
        images(&session, &compiled);
    }
}

#[test]
fn what_browsers_accept_is_quiet() {
    let cases = [
        "out = f32((a > 0.3 && a < 0.5) || a > 0.9 || a + 1.0 == -a);",
        "if (u & 1u) == 0u && u >> 1u < 3u + u { out = 1.0; }",
        "out = f32(~u & 3u & u32(1e-3 * a));",
        "var v = u; v ^= v >> 3u; v *= v + 1u; v <<= 1u; v++; let p = &v; out = f32(*p & *p);",
        "out = f32(vec2<u32>(u).x & bitcast<u32>(a) & array<vec2<u32>, 2>()[0].x);",
        "for (var k = u & 1u; k < 3u; k++) { if a < 0.5 { continue; } let z = a; out += z; }",
        "switch i & 1 { case -1, 1 | 2: { out = 1.0; } default { } }",
        "fn f(x: i32) -> i32 { return -x & x; } ## out = f32(f(i));",
        "let low = 0.75; out = clamp(a, low, 0.25) + smoothstep(low + 1.0, 1.75, a);",
        "out = clamp(a, 0.5, 0.5) + smoothstep(0.75, 0.5, a) + a / 0.0;",
        "out = min(a, 3.4028234e38) + ldexp(a, 128) + f32(extractBits(u, 24u, 8u));",
        "let bits = 0x7f800000u; out = min(a, bitcast<f32>(bits));",
        "loop { let z = out; out += 1.0; if out > 9.0 { continue; } continuing { break if z > 1.0; } }",
        "fn f(k: i32) -> f32 { switch k { case 1, 2: { return 2.0; } default: { return 1.0; } } } ## out = f(i);",
        "fn f(p: ptr<function, f32>, q: ptr<function, f32>) -> f32 { return *p + *q; } ## var v = a; out = f(&v, &v);",
    ];
    let mut session = session(Backend::Cpu);
    for kernel in cases {
        assert_eq!(compile(&mut session, kernel).diagnostics(), [], "{kernel}");
    }
}

#[test]
fn depth_is_warned_of_from_where_browsers_refuse_it() {
    // What opens a level, what lies within, what closes it, and the most levels that a browser takes.
    let shapes = [
        ("if a < 0.5 { out = 1.0; } else ", "{ out = a; }", "", 124),
        ("if a > 0.0 {", "out = a;", "}", 62),
        ("loop {", "out = a;", "break; }", 62),
        ("switch i { default: {", "out = a;", "}}", 41),
        ("{", "out = a;", "}", 125),
    ];
    let mut session = session(Backend::Cpu);
    for (open, within, close, most) in shapes {
        let nested = |count| [&open.repeat(count), within, &close.repeat(count)].concat();
        assert_eq!(
            compile(&mut session, &nested(most)).diagnostics(),
            [],
            "{open}"
        );
        blamed(
            &compile(&mut session, &nested(most + 1)),
            Code::NOT_PORTABLE,
            open,
        );
    }
    let bracketed = |count| format!("out = {}a{};", "(".repeat(count), ")".repeat(count));
    assert_eq!(compile(&mut session, &bracketed(126)).diagnostics(), []);
    blamed(
        &compile(&mut session, &bracketed(127)),
        Code::NOT_PORTABLE,
        "brackets",
    );
}

#[test]
fn an_expression_spells_the_largest_float_as_browsers_accept_it() {
    let graph = r#"Graph(outputs: {"out": "e"}, nodes: {
        "e": (type: "expr", values: {"code": "vec2(max(x, 3.4028235e38), min(x, -3.4028235e38))"}),
    })"#;
    let mut session = session(Backend::Cpu);
    let compiled = session.compile(parse(graph), &Options::default().size([1, 1]));
    assert_eq!(compiled.diagnostics(), []);
    assert!(!compiled.plan().shaders.concat().contains("3.4028235e38"));
    let channels: Vec<f32> = images(&session, &compiled)[0]
        .planes()
        .flatten()
        .copied()
        .collect();
    assert_eq!(channels, [f32::MAX, f32::MIN]);
}

#[test]
fn a_hosts_function_is_held_to_the_same_rules() {
    let mut functions = Functions::default();
    functions
        .register_wgsl(
            crate::expressions::Times("odd", 1.0),
            &["v"],
            "return clamp(v, 1.0, 0.0);",
        )
        .unwrap();
    let graph =
        r#"Graph(outputs: {"out": "k"}, nodes: {"k": (type: "expr", values: {"code": "odd(x)"})})"#;
    let compiled = Session::new(Config::default().functions(functions))
        .compile(parse(graph), &Options::default());
    assert_eq!(blamed(&compiled, Code::NOT_PORTABLE, graph), "odd(x)");
}

#[test]
fn a_kernel_cannot_reach_the_values_of_other_nodes() {
    let cases = [
        ("out = gradient_at(Stops(0u, 1u), a).x;", "Stops"),
        ("out = curve_at(Stops(u, ramp.count), a);", "Stops"),
        ("alias S = Stops; ## out = curve_at(S(1u, 1u), a);", "S"),
        ("const S = Stops(1u, 1u); ## out = curve_at(S, a);", "Stops"),
        (
            "var all = array(ramp, Stops(1u, 1u)); out = curve_at(all[i], a);",
            "Stops",
        ),
        ("out = f32(ramp.first);", "first"),
        ("var s = ramp; s.first = 0u; out = curve_at(s, a);", "first"),
        ("var s: Stops; s.count++; out = curve_at(s, a);", "count"),
        (
            "var s = ramp; let p = &s.count; *p += 1u; out = curve_at(s, a);",
            "*p",
        ),
        (
            "var all: array<Stops, 2>; all[i].count = 3u; out = curve_at(all[0], a);",
            "count",
        ),
        (
            "struct Held { s: Stops } ## var held = Held(ramp); held.s.count = 9u; out = curve_at(held.s, a);",
            "count",
        ),
        (
            "fn grow(p: ptr<function, u32>) { *p += 1u; } ## var s = ramp; grow(&s.count);",
            "grow",
        ),
        (
            "fn grow(p: ptr<function, Stops>) { (*p).count += 1u; } ## var s = ramp; grow(&s);",
            "count",
        ),
        ("out = f32(tg_uniforms[1].x);", "tg_uniforms"),
    ];
    let mut session = session(Backend::Cpu);
    for (kernel, place) in cases {
        let compiled = compile(&mut session, kernel);
        let blamed = blamed(&compiled, Code::KERNEL, kernel);
        assert!(
            compiled.has_errors() && blamed.contains(place),
            "{kernel}: {blamed}"
        );
    }
    for lookalike in ["Stops", "Other"] {
        let kernel = format!(
            "struct {lookalike} {{ first: u32, count: u32 }} ## out = curve_at({lookalike}(1u, 1u), a);"
        );
        assert!(compile(&mut session, &kernel).has_errors(), "{kernel}");
    }
}

#[test]
fn a_kernel_may_pass_its_own_stops_around_and_fusion_changes_nothing() {
    let cases = [
        "fn red(s: Stops, t: f32) -> f32 { return gradient_at(s, t).x; } ## out = red(ramp, a);",
        "var s = ramp; out = f32(s.count) + unit(s.count) + f32(ramp.count);",
        "var s: Stops; if a > 0.7 { s = ramp; } out = curve_at(s, a) + curve_at(Stops(), a);",
        "var all = array<Stops, 2>(); all[1] = ramp; out = gradient_at(all[texel.x], a).x;",
        "out = curve_at(array<Stops, 2>()[1], a);",
        "struct Span { first: u32, count: u32 } ## var s = Span(1u, u); s.count++; out = f32(s.first + s.count);",
        // Left unrenamed, this helper would stand in for the `pow` of the node before.
        "fn\u{200e}pow(a: f32, b: f32) -> f32 { return b; } ## out = pow(1.0, a);",
    ];
    let mut session = session(Backend::Cpu);
    for kernel in cases {
        let options = Options::default().size([4, 4]);
        let fused = bake(&mut session, graph(kernel), &options);
        let apart = bake(
            &mut session,
            graph(kernel),
            &options.fusion(Fusion::PassPerNode),
        );
        assert_eq!(gap(&fused[0], &apart[0]), 0.0, "{kernel}");
    }
}

#[test]
fn only_the_name_time_makes_a_kernel_an_animation() {
    let cases = [
        ("out = a * time;", true),
        ("/* so */ out = time; // it goes", true),
        ("out = a; // in time", false),
        ("out = a /* * time */;", false),
        ("out = a /* /* once */ * time */;", false),
        ("let lifetime = a; out = lifetime;", false),
    ];
    for (kernel, is_animation) in cases {
        let compiled = compile(&mut Session::default(), kernel);
        assert_eq!(compiled.diagnostics(), [], "{kernel}");
        assert_eq!(compiled.reads_time(), is_animation, "{kernel}");
    }
}
