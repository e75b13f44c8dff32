//! An expression means the same on a port, folded, and per texel on each back end.

use texgraph::expr::{Function, Functions, ScalarFn};
use texgraph::{Backend, Config, Kind, Options, Session, Target};
use texgraph_tests::{Random, backends, bake, gap, images, parse, session};

/// A random number or pair of numbers. Steps are taken only of exact values, where rounding cannot move them.
fn random_expression(random: &mut Random, depth: usize, is_pair: bool) -> String {
    if depth == 0 {
        let exact = [
            "a",
            "b",
            "c",
            "0.75",
            "-2",
            "fract(a)",
            "round(c)",
            "floor(b)",
            "(a % c)",
            "sign(a)",
            "(a < b)",
            "step(b, c)",
            "(not a)",
            "hash(a, b)",
            "any(vec2(a, b) > 1)",
            "(!all(vec2(b, c) > 1) || a < 0 && b < 1)",
        ];
        return if is_pair {
            format!("vec2({}, {})", random.pick(&exact), random.pick(&exact))
        } else {
            random.pick(&exact).into()
        };
    }
    // `@` is of the same type as the whole, `#` a number and `$` a pair.
    let shared = [
        "(@ + @)",
        "(@ - #)",
        "(# * @)",
        "(@ / (1 + abs(@)))",
        "(-(@))",
        "sin(@)",
        "cos(@)",
        "atan(@)",
        "tanh(@)",
        "min(@, #)",
        "max(@, @)",
        "saturate(@)",
        "lerp(@, @, #)",
        "smoothstep(2, -1, @)",
        "sqrt(1 + abs(@))",
        "exp(sin(@))",
        "ln(2 + sin(@))",
        "(sin(@))^2",
        "(2 + sin(@))^sin(#)",
        "(if a < b or c > 1 then @ else @)",
        "if a < b { @ } else { let k = @; k }",
        "(let k = @; k * k - k)",
        "remap(@, -4, 4, #, 1)",
        "clamp(@, -1, 0.5)",
    ];
    let own: &[&str] = match is_pair {
        true => &[
            "vec2(#, #)",
            "($).yx",
            "(mat2(#, 1, -1, #) * $)",
            "normalize(abs($) + 1)",
            "cross(vec3($, 1), vec3(1, $)).zx",
        ],
        false => &[
            "($).x",
            "($)[1]",
            "dot($, $)",
            "length($)",
            "luminance(color($, #))",
            "perlin(#, #)",
            "noise(#, #)",
            "simplex(#, #)",
            "perlin3(#, #, #)",
            "fbm(#, #, 2)",
        ],
    };
    let shape = random.pick(&[&shared, own].concat());
    let fill = |character| match character {
        '@' | '#' | '$' => random_expression(
            random,
            depth - 1,
            character == '$' || (character == '@' && is_pair),
        ),
        _ => character.to_string(),
    };
    shape.chars().map(fill).collect()
}

#[test]
fn a_random_expression_agrees_between_the_evaluator_the_folder_and_each_back_end() {
    for backend in backends() {
        let mut session = session(backend);
        for seed in 0..if backend == Backend::Cpu { 300 } else { 60 } {
            let random = &mut Random(seed);
            let [a, b, c] = [-1.25, 0.5, 2.5].map(|number| number + random.below(3) as f32);
            let code = random_expression(random, 1 + seed as usize % 3, seed % 2 == 0);
            let graph = format!(
                r#"Graph(inputs: {{"a": Float(default: {a}), "b": Float(default: {b}), "c": Float(default: {c})}}, nodes: {{
                "a": (type: "expr", values: {{"code": "{a} + floor(x)"}}),
                "port": (type: "value", values: {{"=in": "{code}"}}),
                "folded": (type: "expr", values: {{"code": "let a = {a}; let b = {b}; let c = {c}; {code}"}}),
                "texel": (type: "expr", wires: {{"a": "a", "b": "$b", "c": "$c"}}, values: {{"code": "({code}) + 0 * (a + b + c)"}}),
            }}, outputs: {{"port": "port", "folded": "folded", "texel": "texel"}})"#
            );
            let images = bake(
                &mut session,
                parse(&graph),
                &Options::default().size([2, 1]),
            );
            assert_eq!(gap(&images[0], &images[1]), 0.0, "{code}");
            let scale = images[0]
                .planes()
                .flatten()
                .fold(1.0_f32, |most, value| most.max(value.abs()));
            assert!(
                gap(&images[0], &images[2]) <= 1e-4 * scale,
                "{backend:?}: {code}: {:?}",
                [0, 2].map(|image| images[image].texel(0, 0))
            );
        }
    }
}

/// Multiplies its argument by a factor.
pub(crate) struct Times(pub(crate) &'static str, pub(crate) f32);

impl ScalarFn<f32> for Times {
    fn name(&self) -> &str {
        self.0
    }

    fn arg_count(&self) -> usize {
        1
    }

    fn call(&self, arguments: &[f32]) -> f32 {
        arguments[0] * self.1
    }
}

#[test]
fn a_hosts_functions_work_on_ports_and_per_texel() {
    let mut functions = Functions::default();
    functions
        .register_decomposed(Times("twice", 2.0), &["v"], "v + v".parse().unwrap())
        .unwrap();
    functions
        .register_wgsl(Times("thrice", 3.0), &["v"], "return v * 3.0;")
        .unwrap();
    functions
        .register_wgsl(Times("typo", 3.0), &["v"], "return w;")
        .unwrap();
    functions.register(Times("tenfold", 10.0)).unwrap();
    let graph = |code: &str| {
        parse(&format!(
            r#"Graph(nodes: {{"n": (type: "expr", values: {{"code": "{code} + k", "=k": "twice(thrice(tenfold(1)))"}})}}, outputs: {{"out": "n"}})"#
        ))
    };
    for backend in backends() {
        let mut session = Session::new(
            Config::default()
                .backend(backend)
                .functions(functions.clone()),
        );
        let image = &bake(
            &mut session,
            graph("twice(thrice(x)) + tenfold(2)"),
            &Options::default().size([1, 1]),
        )[0];
        assert_eq!(image.texel(0, 0).unwrap()[0], 83.0);
        for (code, wanted) in [("tenfold(x)", "constant-only"), ("typo(x)", "kernel")] {
            let compiled = session.compile(graph(code), &Options::default());
            let [error] = compiled.diagnostics() else {
                panic!("{:?}", compiled.diagnostics())
            };
            assert_eq!(
                (error.code().as_str(), error.node(), error.port()),
                (wanted, Some("n"), Some("code"))
            );
        }
    }
}

#[test]
fn a_hosts_function_of_vectors_works_per_texel_and_keeps_a_colour() {
    let tint = |[r, g, b, a]: [f32; 4], [low, high]: [f32; 2]| [r * low, g, b * high, a];
    let body = "return c * vec4f(k.x, 1.0, k.y, 1.0);";
    let mut functions = Functions::default();
    functions
        .add(Function::new("tint", ["c", "k"], tint).wgsl(body))
        .unwrap();
    let graph = r##"Graph(inputs: {"c": Color(default: "#ffffff")}, nodes: {
        "n": (type: "expr", wires: {"c": "$c"}, values: {"code": "tint(c, uv * vec2(1, 0.5))"}),
    }, outputs: {"out": "n"})"##;
    for backend in backends() {
        let config = Config::default().backend(backend);
        let mut session = Session::new(config.functions(functions.clone()));
        let compiled = session.compile(parse(graph), &Options::default().size([1, 1]));
        let output = Target::output("out");
        assert_eq!(compiled.kind(&output), Some(Kind::Color));
        let texel = images(&session, &compiled)[0].texel(0, 0);
        assert_eq!(texel, Some([0.5, 1.0, 0.25, 1.0]));
    }
}
