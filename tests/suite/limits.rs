//! At each limit a graph works, and past it the answer is `limit`. Test threads have stacks of only 2 MiB.

use texgraph::{Backend, Graph, Options, Source};
use texgraph_tests::{bake, parse, session};

const LIMIT: Result<f32, &str> = Err("limit");

/// The value of a graph's first output, or the code of its first error.
fn outcome(text: &str) -> Result<f32, &'static str> {
    let graph = Graph::parse(text).map_err(|error| error.code().as_str())?;
    let mut session = session(Backend::Cpu);
    let options = Options::default().size([1, 1]);
    let compiled = session.compile(graph, &options);
    match compiled.diagnostics().first() {
        Some(error) => Err(error.code().as_str()),
        None => Ok(texgraph_tests::images(&session, &compiled)[0]
            .texel(0, 0)
            .unwrap()[0]),
    }
}

fn one_node(node: &str) -> Result<f32, &'static str> {
    outcome(&format!(
        r#"Graph(nodes: {{"n": {node}}}, outputs: {{"out": "n"}})"#
    ))
}

fn kernel(helpers: &str, body: &str) -> Result<f32, &'static str> {
    outcome(&format!(
        r#"Graph(nodes: {{"n": (type: "k")}}, outputs: {{"out": "n"}}, kernels: {{"k": Kernel(outputs: {{"out": Float}}, helpers: "{helpers}", body: "{body}")}})"#
    ))
}

/// Sub-graphs `depth` deep, each a chain of `width` instances of the next. The innermost adds 1.
fn nested(depth: usize, width: usize) -> String {
    let level = |level: usize| {
        let (inner, port, count) = if level == 1 {
            ("math/add".into(), "a", 1)
        } else {
            (format!("g{}", level - 1), "a", width)
        };
        let source = |node: usize| {
            node.checked_sub(1)
                .map_or("$a".into(), |before| format!("n{before}"))
        };
        let node = |node| {
            format!(
                r#""n{node}": (type: "{inner}", wires: {{"{port}": "{}"}}, values: {{"=b": "b"}}),"#,
                source(node)
            )
        };
        let nodes: String = (0..count).map(node).collect();
        format!(
            r#""g{level}": Graph(inputs: {{"a": Float, "b": Float}}, nodes: {{{nodes}}}, outputs: {{"out": "n{}"}}),"#,
            count - 1
        )
    };
    let levels: String = (1..=depth).map(level).collect();
    format!(
        r#"Graph(nodes: {{"n": (type: "g{depth}", values: {{"b": 1}})}}, outputs: {{"out": "n"}}, subgraphs: {{{levels}}})"#
    )
}

#[test]
fn files_and_brackets() {
    assert_eq!(
        Source::decode("big.ron", vec![b' '; (64 << 20) + 1])
            .unwrap_err()
            .code()
            .as_str(),
        "limit"
    );
    let meta = |depth: usize| {
        one_node(&format!(
            "(type: \"value\", meta: {}{})",
            "[".repeat(depth - 3),
            "]".repeat(depth - 3)
        ))
    };
    assert_eq!(
        [meta(64), meta(65), meta(1_000_000)],
        [Ok(0.0), Err("limit"), Err("limit")]
    );
}

#[test]
fn sub_graphs() {
    assert_eq!(
        [64, 65, 5000].map(|depth| outcome(&nested(depth, 1))),
        [Ok(1.0), Err("limit"), Err("limit")]
    );
    assert_eq!(
        [4, 8, 60].map(|depth| outcome(&nested(depth, 10))),
        [Ok(1000.0), Err("limit"), Err("limit")]
    );
}

#[test]
fn long_chains_loops_and_diamonds_need_no_stack() {
    let chain = |count: usize, first: &str, node: &dyn Fn(usize) -> String| {
        let nodes: String = (1..=count)
            .map(|number| format!("\"n{number}\": {},\n", node(number - 1)))
            .collect();
        outcome(&format!(
            r#"Graph(nodes: {{"n0": {first}, {nodes}}}, outputs: {{"out": "n{count}"}})"#
        ))
    };
    let add =
        |before| format!(r#"(type: "math/add", wires: {{"a": "n{before}"}}, values: {{"b": 1}})"#);
    let both =
        |before| format!(r#"(type: "math/max", wires: {{"a": "n{before}", "b": "n{before}"}})"#);
    let ramp = r#"(type: "expr", values: {"code": "x"})"#;
    assert_eq!(
        [
            chain(20_000, ramp, &add),
            chain(64, ramp, &both),
            chain(20_000, &add(20_000), &add)
        ],
        [Ok(20_000.5), Ok(0.5), Err("cycle")]
    );
}

#[test]
fn expressions() {
    let on_port =
        |code: String| one_node(&format!(r#"(type: "value", values: {{"=in": "{code}"}})"#));
    let per_texel =
        |code: String| one_node(&format!(r#"(type: "expr", values: {{"code": "{code}"}})"#));
    let bracketed = |depth| format!("{}1{}", "(".repeat(depth), ")".repeat(depth));
    assert_eq!(
        [on_port(bracketed(127)), on_port(bracketed(129))],
        [Ok(1.0), Err("limit")]
    );
    assert_eq!(
        [30_000, 33_000].map(|terms| on_port(vec!["1"; terms].join("+"))),
        [Ok(30_000.0), Err("limit")]
    );
    assert_eq!(
        [9_000, 11_000].map(|terms| per_texel(vec!["x"; terms].join("+"))),
        [Ok(4500.0), Err("limit")]
    );
}

#[test]
fn kernels() {
    assert_eq!(
        [9_000, 11_000].map(|lines| kernel("", &"out += uv.x;".repeat(lines))),
        [Ok(4500.0), Err("limit")]
    );
    assert_eq!(
        [190, 30_000].map(|terms| kernel(
            "",
            &format!("let x = uv.x; out = {};", vec!["x"; terms].join("+"))
        )),
        [Ok(95.0), Err("limit")]
    );
    let array = |length| {
        kernel(
            "",
            &format!("var a: array<f32, {length}>; a[texel.x] = 2.0; out = a[0];"),
        )
    };
    assert_eq!(
        [array(1024), array(1025), array(1 << 30)],
        [Ok(2.0), Err("limit"), Err("limit")]
    );
    let doubling = |depth: usize| {
        let helpers: String = (1..=depth)
            .map(|n| {
                format!(
                    "fn g{n}(x: f32) -> f32 {{ return g{0}(x) + g{0}(x); }}",
                    n - 1
                )
            })
            .collect();
        kernel(
            &format!("fn g0(x: f32) -> f32 {{ return x; }} {helpers}"),
            &format!("out = g{depth}(uv.x);"),
        )
    };
    assert_eq!(
        [doubling(8), doubling(40), doubling(5000)],
        [Ok(128.0), Err("limit"), Err("limit")]
    );
    let branches = |count| {
        kernel(
            "",
            &format!(
                "{} {{ out = 3.0; }}",
                "if uv.x > 2.0 { out = 1.0; } else ".repeat(count)
            ),
        )
    };
    assert_eq!([branches(60), branches(3000)], [Ok(3.0), Err("limit")]);
}

/// The texts for the numbers from 0 up to `count`, one after another.
fn numbered(count: usize, text: impl Fn(usize) -> String) -> String {
    (0..count).map(text).collect()
}

#[test]
fn constants_are_bounded_before_they_are_written_out() {
    let arrays = |count| {
        let doubled = numbered(count, |n| format!("const a{} = array(a{n}, a{n});", n + 1));
        kernel(
            &format!("{doubled} const a0 = array(1f, 2f);"),
            &format!("out = a{count}{}[1];", "[0]".repeat(count)),
        )
    };
    assert_eq!(
        [arrays(9), arrays(10), arrays(27)],
        [Ok(2.0), Err("limit"), Err("limit")]
    );
    let structures = |count| {
        let doubled = numbered(count, |n| {
            format!("struct S{} {{ a: S{n}, b: S{n} }}", n + 1)
        });
        kernel(
            &format!("struct S0 {{ a: f32 }} {doubled}"),
            &format!("out = S{count}(){};", ".a".repeat(count + 1)),
        )
    };
    assert_eq!([structures(10), structures(27)], [Ok(0.0), Err("limit")]);
    let zeros = |length| {
        kernel(
            "const N = 1024; const M = 1 << 28;",
            &format!("out = array<f32, {length}>()[3];"),
        )
    };
    assert_eq!(
        ["N", "400000000", "M", "N << 18", "(N >> 1)"].map(zeros),
        [Ok(0.0), LIMIT, LIMIT, LIMIT, LIMIT]
    );
    let nested = |count| {
        kernel(
            "",
            &format!(
                "let a0 = uv.x; {}",
                numbered(count, |n| format!("let a{} = array(a{n});", n + 1))
            ),
        )
    };
    assert_eq!([nested(15), nested(15_000)], [Ok(0.0), LIMIT]);
    assert_eq!(
        kernel(
            "alias A = array<mat4x4f, 1024>;",
            &numbered(15_000, |n| format!("var a{n}: A;"))
        ),
        LIMIT
    );
    assert_eq!(kernel("", &"array<f32, ".repeat(20_000)), LIMIT);

    // Parts of arrays are as small as they are, and a variable's length may be computed.
    let shuffled = numbered(40, |n| format!("let a{} = array(a{n}[1], a{n}[0]);", n + 1));
    assert_eq!(
        kernel(
            "",
            &format!("let a0 = array(3.0, 4.0); {shuffled} out = a40[0];")
        ),
        Ok(3.0)
    );
    assert_eq!(
        kernel(
            "const N = 4;",
            "var a: array<vec2<f32>, N * 2>; a[7].y = 5.0; out = a[7].y;"
        ),
        Ok(5.0)
    );
}

#[test]
fn what_the_cpu_could_not_lower_fails_the_check() {
    let cases = |count| {
        kernel(
            "",
            &format!(
                "switch texel.x {{ {} default: {{}} }}",
                numbered(count, |n| format!("case {n}: {{ out = 2.0; }}"))
            ),
        )
    };
    assert_eq!([cases(100), cases(11_000)], [Ok(2.0), LIMIT]);
    let doubled = numbered(11, |n| format!("fn f{}() {{ f{n}(); f{n}(); }}", n + 1));
    assert_eq!(
        kernel(
            &format!(
                "fn f0() {{ var a = 0.0; {} }} {doubled}",
                "a = uv.x;".repeat(4000)
            ),
            "f11();"
        ),
        LIMIT
    );
}

#[test]
fn kernels_count_once_for_each_specialisation() {
    let variants = |count| {
        let nodes = numbered(count, |n| {
            format!(r#""n{n}": (type: "k", values: {{"mode": "o{n}"}}),"#)
        });
        let options = numbered(count, |n| format!(r#""o{n}","#));
        let comment = " ".repeat(1 << 20);
        outcome(&format!(
            r#"Graph(nodes: {{{nodes}}}, outputs: {{"out": "n1"}}, kernels: {{"k": Kernel(
                inputs: {{"mode": Choice(options: [{options}])}}, outputs: {{"out": Float}}, body: "out = f32(mode);/*{comment}*/")}})"#
        ))
    };
    assert_eq!([variants(2), variants(17)], [Ok(1.0), LIMIT]);
    let outputs = numbered(257, |n| format!(r#""o{n}": Float,"#));
    let graph = format!(
        r#"Graph(nodes: {{"n": (type: "k")}}, outputs: {{"out": "n"}}, kernels: {{"k": Kernel(outputs: {{{outputs}}})}})"#
    );
    assert_eq!(outcome(&graph), LIMIT);
}

#[test]
fn wide_sub_graphs() {
    let wide = |ports, nodes: String| {
        let inputs = numbered(ports, |n| format!(r#""p{n}": Float,"#));
        outcome(&format!(
            r#"Graph(nodes: {{"v": (type: "value"), {nodes}}}, outputs: {{"out": "n0"}},
                subgraphs: {{"s": Graph(inputs: {{{inputs}}}, outputs: {{"out": "$p7"}})}})"#
        ))
    };
    let one = |field, entries: String| format!(r#""n0": (type: "s", {field}: {{{entries}}})"#);
    assert_eq!(
        wide(
            20_000,
            one("values", numbered(20_000, |n| format!(r#""p{n}": {n},"#)))
        ),
        Ok(7.0)
    );
    let keys = |count| {
        wide(
            count,
            one("values", numbered(count, |n| format!(r#""=p{n}": "{n}","#))),
        )
    };
    assert_eq!([keys(500), keys(20_000)], [Ok(7.0), LIMIT]);
    assert_eq!(
        wide(
            20_000,
            numbered(20_000, |n| format!(r#""n{n}": (type: "s"),"#))
        ),
        LIMIT
    );
}

#[test]
fn thousands_of_outputs_are_stored_four_to_a_pass() {
    let nodes = numbered(4000, |n| {
        format!(r#""n{n}": (type: "value", values: {{"in": {n}}}),"#)
    });
    let outputs = numbered(4000, |n| format!(r#""o{n}": "n{n}","#));
    let graph = parse(&format!(
        r#"Graph(nodes: {{{nodes}}}, outputs: {{{outputs}}})"#
    ));
    assert_eq!(
        session(Backend::Cpu)
            .compile(graph, &Options::default())
            .plan()
            .steps
            .len(),
        1000
    );
}

#[test]
fn long_texts_count_in_every_instance() {
    let many = |node: String| {
        let level = |n| {
            format!(
                r#""s{}": Graph(nodes: {{"a": (type: "s{n}"), "b": (type: "s{n}")}}, outputs: {{"out": "a"}}),"#,
                n + 1
            )
        };
        outcome(&format!(
            r#"Graph(nodes: {{"n": (type: "s18")}}, outputs: {{"out": "n"}},
                subgraphs: {{"s0": Graph(nodes: {{"n": {node}}}, outputs: {{"out": "n"}}), {}}})"#,
            numbered(18, level)
        ))
    };
    let padded = format!("{}1", " ".repeat(60_000));
    for (node_type, key, value) in [
        ("value", "=in", &*padded),
        ("expr", "code", &padded),
        ("value", &padded, "1"),
    ] {
        assert_eq!(
            many(format!(
                r#"(type: "{node_type}", values: {{"{key}": "{value}"}})"#
            )),
            LIMIT
        );
    }
}

#[test]
fn sizes_and_diagnostics() {
    let graph = |size| {
        format!(r#"Graph(size: {size}, nodes: {{"n": (type: "value")}}, outputs: {{"out": "n"}})"#)
    };
    assert_eq!(
        ["(16385, 1)", "(0, 4)"].map(|size| outcome(&graph(size))),
        [Err("limit"); 2]
    );
    assert_eq!(
        bake(
            &mut session(Backend::Cpu),
            parse(&graph("(16384, 1)")),
            &Options::default()
        )[0]
        .size(),
        [16_384, 1]
    );
    let nodes: String = (0..3000)
        .map(|number| format!(r#""n{number}": (type: "t{number}", wires: {{"a": "m{number}"}}),"#))
        .collect();
    let compiled = session(Backend::Cpu).compile(
        parse(&format!(
            r#"Graph(nodes: {{{nodes}}}, outputs: {{"out": "n2999"}})"#
        )),
        &Options::default(),
    );
    assert_eq!(
        (
            compiled.diagnostics().len(),
            compiled.diagnostics()[0].node()
        ),
        (1000, Some("n2999"))
    );
}

#[cfg(target_os = "linux")]
#[test]
fn under_a_memory_cap_a_command_works_or_answers_limit() {
    use crate::command::{PROGRAM, Sandbox, report};
    let sandbox = Sandbox::new();
    let greys: Vec<u8> = (0..2048 * 2048_u32)
        .map(|at| (at.wrapping_mul(2_654_435_761) >> 24) as u8)
        .collect();
    sandbox.write("a.bmp", crate::pictures::grey_bmp([2048; 2], &greys));
    sandbox.write(
        "g.ron",
        r#"Graph(size: (2048, 2048), nodes: {"n": (type: "source/bitmap", values: {"file": "a.bmp"})}, outputs: {"out": "n"})"#,
    );
    for command in ["sample", "bake --format exr", "preview"] {
        let mut statuses = Vec::new();
        for mebibytes in [12, 24, 48, 96, 160, 200, 240, 280, 1024] {
            let line = format!(
                "ulimit -d {}; exec \"$0\" {command} g.ron --json --no-cache --cache-dir c --backend cpu",
                mebibytes << 10
            );
            let output = std::process::Command::new("sh")
                .args(["-c", &line, PROGRAM])
                .current_dir(sandbox.path(""))
                .output();
            let (status, report) = report(&output.unwrap());
            assert!(
                status == 0 || report["diagnostics"][0]["code"] == "limit",
                "{line}: {report}"
            );
            statuses.push(status);
        }
        assert_eq!((statuses[0], statuses[8]), (1, 0), "{command}");
    }
}

#[test]
fn a_chain_that_runs_through_brackets_needs_no_deep_stack() {
    let closing = format!("{})", " + uv.x".repeat(50));
    let sum = format!("{}uv.x{}", "(".repeat(50), closing.repeat(50));
    let text = format!(
        r#"Graph(nodes: {{"n": (type: "k")}}, outputs: {{"out": "n"}},
        kernels: {{"k": Kernel(outputs: {{"out": Float}}, body: "out = {sum};")}})"#
    );
    let bake = move || {
        let mut session = texgraph::Session::default();
        let options = texgraph::Options::default().size([1, 1]);
        texgraph_tests::bake(&mut session, texgraph_tests::parse(&text), &options).remove(0)
    };
    let small_stack = std::thread::Builder::new().stack_size(1 << 20);
    let image = small_stack.spawn(bake).unwrap().join().unwrap();
    assert_eq!(image.texel(0, 0).unwrap()[0], 0.5 * 2501.0);
}
