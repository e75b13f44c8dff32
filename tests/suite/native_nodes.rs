//! A host's own whole-image nodes, on each back end.

use texgraph::native::{Call, Cpu, Gpu, Measurement, NativeError, NativeNode};
use texgraph::plan::{Algorithm, Binding};
use texgraph::{Backend, Code, Config, Diagnostic, Kind, Options, Session, Target};
use texgraph_tests::{backends, bake, gap, parse};

/// Gives `a` turned half way round plus `b` times `gain`, and also `b` itself.
#[derive(Clone, Copy, Default)]
struct Turn {
    version: u32,
    has_wgsl: bool,
}

impl NativeNode for Turn {
    fn ports(&self) -> &str {
        r#"Kernel(inputs: {"a": Any, "b": Any, "gain": Float(default: 1, constant: true)}, outputs: {"out": Any, "b": Any})"#
    }

    fn version(&self) -> u32 {
        self.version
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let gain = call.number("gain");
        if gain < 0.0 {
            return Err(NativeError::Failed("the gain is negative".into()));
        }
        for ((a, b), target) in cpu
            .input("a")
            .into_iter()
            .zip(cpu.input("b"))
            .zip(cpu.output("out"))
        {
            for ((a, b), result) in a.iter().rev().zip(b).zip(target) {
                *result = a + b * gain;
            }
        }
        if gain > 0.0 {
            for (b, target) in cpu.input("b").into_iter().zip(cpu.output("b")) {
                target.copy_from_slice(b);
            }
        }
        Ok(())
    }

    fn dispatch(&self, call: &Call, gpu: &mut Gpu) {
        let (Some(a), Some(b), Some(out)) = (gpu.input("a"), gpu.input("b"), gpu.output("out"))
        else {
            return;
        };
        if !self.has_wgsl || call.needs("b") {
            return;
        }
        let format = Gpu::format(call.channels("a"));
        let wgsl = format!(
            "@group(0) @binding(0) var<uniform> gain: f32;
            @group(0) @binding(1) var a: texture_2d<f32>;
            @group(0) @binding(2) var b: texture_2d<f32>;
            @group(0) @binding(3) var out: texture_storage_2d<{format}, write>;
            @compute @workgroup_size(1) fn main(@builtin(global_invocation_id) id: vec3u) {{
                let opposite = textureDimensions(a) - 1u - id.xy;
                textureStore(out, id.xy, textureLoad(a, opposite, 0) + textureLoad(b, id.xy, 0) * gain);
            }}"
        );
        let [width, height] = call.size();
        let uniforms = [[call.number("gain").to_bits(), 0, 0, 0]];
        gpu.dispatch(
            &wgsl,
            &uniforms,
            &[Binding::Read(a), Binding::Read(b), Binding::Write(out, 0)],
            [width, height, 1],
        );
    }
}

/// Takes the mean from an image. Rust measures it, and a kernel subtracts it.
struct Centre;

impl NativeNode for Centre {
    fn ports(&self) -> &str {
        r#"Kernel(inputs: {"in": Float}, outputs: {"out": Float}, body: "out = in - load(mean, vec2i(0)).x;")"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn measurement(&self) -> Option<Measurement> {
        Some(Measurement::new("mean", Kind::Float, [1, 1]))
    }

    fn run(&self, _call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let plane = cpu.input("in")[0];
        cpu.output("mean")[0][0] = plane.iter().sum::<f32>() / plane.len() as f32;
        Ok(())
    }
}

fn session(backend: Backend, turn: Turn) -> Session {
    Session::new(
        Config::default()
            .backend(backend)
            .native_node("turn", turn)
            .native_node("centre", Centre),
    )
}

/// A graph whose node `n` is as given, and whose second output is what the first should be.
fn graph(node: &str, output: &str, expected: &str) -> texgraph::Graph {
    parse(&format!(
        r#"Graph(size: (8, 4), outputs: {{"found": "after", "expected": "expected"}}, nodes: {{
            "x": (type: "expr", values: {{"code": "x"}}), "uv": (type: "source/uv"), "n": ({node}),
            "after": (type: "math/add", wires: {{"a": "{output}"}}),
            "expected": (type: "expr", values: {{"code": "{expected}"}})}})"#
    ))
}

#[test]
fn a_native_node_gives_its_values_with_or_without_wgsl() {
    let cases = [
        (
            r#"type: "turn", wires: {"a": "uv", "b": "x"}, values: {"gain": 2}"#,
            "n",
            "1 - uv + 2 * x",
        ),
        (
            r#"type: "turn", wires: {"a": "x", "b": "x"}, values: {"=gain": "1 + 2"}"#,
            "n",
            "1 + 2 * x",
        ),
        (
            r#"type: "turn", values: {"a": 0.25, "b": 0.5}"#,
            "n",
            "0.75",
        ),
        (r#"type: "turn", wires: {"b": "uv"}"#, "n.b", "uv"),
        (r#"type: "centre", wires: {"in": "x"}"#, "n", "x - 0.5"),
    ];
    for backend in backends() {
        for has_wgsl in [false, true] {
            let mut session = session(
                backend,
                Turn {
                    version: 1,
                    has_wgsl,
                },
            );
            for (node, output, expected) in cases {
                let images = bake(
                    &mut session,
                    graph(node, output, expected),
                    &Options::default(),
                );
                assert!(
                    gap(&images[0], &images[1]) < 1e-6,
                    "{node} on {backend:?}, WGSL: {has_wgsl}"
                );
            }
        }
    }
}

#[test]
fn its_key_follows_its_version_and_constants_but_not_an_unread_seed() {
    let key = |version, values: &str| {
        let node = format!(r#"type: "turn", wires: {{"a": "x"}}, values: {{{values}}}"#);
        let compiled = session(
            Backend::Cpu,
            Turn {
                version,
                has_wgsl: false,
            },
        )
        .compile(graph(&node, "n", "0"), &Options::default());
        compiled.key(&Target::output("found")).unwrap()
    };
    assert_eq!(key(1, ""), key(1, r#""seed": 5"#));
    assert_ne!(key(1, ""), key(2, ""));
    assert_ne!(key(1, ""), key(1, r#""gain": 1.0000001"#));
}

#[test]
fn a_failure_names_the_node() {
    let failure = |gain: f32| -> Diagnostic {
        let mut session = session(Backend::Cpu, Turn::default());
        let node = format!(r#"type: "turn", values: {{"gain": {gain}}}"#);
        let compiled = session.compile(graph(&node, "n.b", "0"), &Options::default());
        session
            .render(&compiled, &[Target::output("found")])
            .unwrap_err()
    };
    for (gain, words) in [
        (-1.0, "the gain is negative"),
        (0.0, "did not write its output `b`"),
    ] {
        let error = failure(gain);
        assert_eq!(error.code(), Code::KERNEL);
        assert_eq!(error.path(), ["n"]);
        assert!(error.message().contains(words), "{error}");
    }
}

#[test]
fn it_is_named_in_the_plan_and_stays_itself_in_a_flat_graph() {
    let mut session = session(Backend::Cpu, Turn::default());
    let compiled = session.compile(
        graph(r#"type: "turn", wires: {"a": "x"}"#, "n", "1 - x"),
        &Options::default(),
    );
    let is_turn = |algorithm: &Algorithm| matches!(algorithm, Algorithm::Native { name, .. } if name == "turn");
    assert!(
        compiled
            .plan()
            .steps
            .iter()
            .any(|step| step.algorithm.as_ref().is_some_and(is_turn))
    );

    let images = bake(
        &mut session,
        parse(&compiled.to_flat_graph().to_ron()),
        &Options::default(),
    );
    assert!(gap(&images[0], &images[1]) < 1e-6);
}
