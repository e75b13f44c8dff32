//! What a plan's JSON tells a host that runs it without the compiler.

use crate::command::Sandbox;
use serde_json::{Value, json};
use texgraph::plan::TexturePlan;

fn plan(graph: &str, flags: &str) -> Value {
    let sandbox = Sandbox::new();
    sandbox
        .write("g.ron", graph)
        .json(format!("compile g.ron -o . {flags}").trim_end());
    serde_json::from_slice(&sandbox.read("g.plan.json")).unwrap()
}

/// The words that a parameter's uniforms name, each after its channel.
fn words(plan: &Value, name: &str) -> Option<Vec<(usize, u32)>> {
    let plan: TexturePlan = serde_json::from_value(plan.clone()).unwrap();
    let mut parameters = plan.parameters.iter();
    let parameter = parameters.find(|parameter| parameter.name == name).unwrap();
    let mut words = Vec::new();
    for uniform in parameter.uniforms.as_ref()? {
        let rows = &plan.steps[uniform.step].dispatches[uniform.dispatch].uniforms;
        words.push((uniform.channel, rows[uniform.row][uniform.lane]));
    }
    Some(words)
}

#[test]
fn it_has_a_version_the_kinds_of_outputs_and_null_for_no_node() {
    let graph = r#"Graph(inputs: {"Tint": Color}, nodes: {"n": (type: "noise/perlin")},
        outputs: {"flat": "$Tint", "noise": "n"})"#;
    let plan = plan(graph, "");
    assert_eq!(plan["version"], 1);
    assert_eq!(plan["outputs"][0]["kind"], "Color");
    assert_eq!(plan["outputs"][1]["kind"], "Float");

    let writes = &plan["steps"][0]["writes"];
    assert_eq!(writes[0]["flat_node"], Value::Null);
    assert_eq!(writes[0]["node"], usize::MAX);
    assert_eq!(
        plan["origins"][writes[1]["flat_node"].to_string()],
        json!(["n"])
    );
}

#[test]
fn an_input_has_uniforms_only_if_they_are_all_that_it_decides() {
    let graph = r#"Graph(size: 64,
        inputs: {
            "Shift": Vec2(default: (0.25, 0.5)), "Count": Int(default: 3, min: -4, max: 9), "Unused": Float,
            "Doubled": Float(default: 0.5), "Wide": Float(default: 0.5, min: 0, max: 2),
            "Radius": Float(default: 0.1, min: 0.05, max: 0.2), "Flip": Bool,
        },
        nodes: {
            "a": (type: "k", wires: {"shift": "$Shift", "count": "$Count", "unit": "$Wide"}, values: {"=gain": "Doubled * 2"}),
            "b": (type: "filter/blur", wires: {"in": "a", "radius": "$Radius"}),
        },
        outputs: {"out": "b"},
        kernels: {"k": Kernel(
            inputs: {"shift": Vec2, "count": Int, "gain": Float, "unit": Float(min: 0, max: 1)}, outputs: {"out": Float},
            body: "out = dot(uv, shift) * f32(count) * gain * unit;",
        )})"#;
    let plan = plan(graph, "--set Count=-2");
    let shift = vec![(0, 0.25_f32.to_bits()), (1, 0.5_f32.to_bits())];
    assert_eq!(words(&plan, "Shift"), Some(shift));
    assert_eq!(words(&plan, "Count"), Some(vec![(0, -2_i32 as u32)]));
    assert_eq!(words(&plan, "Unused"), Some(vec![]));
    for name in ["Doubled", "Wide", "Radius", "Flip"] {
        assert_eq!(words(&plan, name), None, "{name}");
    }
}

#[test]
fn inputs_that_a_key_multiplies_have_no_uniforms() {
    let graph = r#"Graph(inputs: {"A": Float(min: 0, max: 1), "B": Float(min: 0, max: 1)},
        nodes: {"n": (type: "expr", values: {"code": "x * k", "=k": "A * B"})}, outputs: {"out": "n"})"#;
    for flags in ["--set A=0 --set B=0", "--set A=1 --set B=1"] {
        let plan = plan(graph, flags);
        assert_eq!([words(&plan, "A"), words(&plan, "B")], [None, None]);
    }
}
