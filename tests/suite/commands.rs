//! The commands other than `bake`, and the options that they share.

use crate::command::Sandbox;
use serde_json::json;

const SETTINGS: &str = r#"Graph(size: (8, 4),
    inputs: {"Tint": Color, "Offset": Vec2(min: -1, max: 1), "Mode": Choice(options: ["hard", "soft_light"]), "On": Bool, "Ramp": Gradient},
    nodes: {"a\nb": (type: "color/gradient_map", wires: {"gradient": "$Ramp"})},
    outputs: {"tint": "$Tint", "offset": "$Offset", "mode": "$Mode", "on": "$On", "ramp": "a\nb"})"#;

#[test]
fn settings_are_typed_loosely_and_never_guessed() {
    let sandbox = Sandbox::new();
    let report = sandbox.write("g.ron", SETTINGS).json(r##"sample g.ron --size 4 --set Tint=#f00 --set Offset=-0.5,0 --set Mode=SoftLight --set On=true --set Ramp=(0,"#fff"),(1,"#000")"##);
    let means: Vec<_> = report["outputs"]
        .as_object()
        .unwrap()
        .values()
        .map(|output| output["mean"].clone())
        .collect();
    assert_eq!(
        json!([report["size"], means]),
        json!([
            [4, 2],
            [
                [1.0, 0.0, 0.0, 1.0],
                [-0.5, 0.0],
                [1.0],
                [1.0],
                [1.0, 1.0, 1.0, 1.0]
            ]
        ])
    );
    for (flags, code, says) in [
        ("--set tint=1", "unknown-port", "`Tint`"),
        ("--input Ofset=g.ron", "unknown-port", "`Offset`"),
        ("--output ofset", "unknown-output", "`offset`"),
        ("--set Offset=left", "wrong-kind", "Vec2"),
        ("--set Mode=sofa_light", "wrong-kind", "`soft_light`"),
        ("--input Tint=absent.png", "missing-image", "absent.png"),
        ("--at 8,0", "out-of-range", "8x4"),
        ("--size 99999999999", "limit", "16384"),
        ("--time NaN", "not-finite", "time"),
        ("--lib nowhere", "io", "nowhere"),
        ("--tokens nothing.ron", "io", "nothing.ron"),
    ] {
        let error = sandbox.error(&format!("sample g.ron {flags}"));
        assert!(
            error["code"] == code && error.to_string().contains(says),
            "{flags}: {error}"
        );
    }
    assert_eq!(
        sandbox.error("check g.ron --set Offset=3 --deny-warnings")["code"],
        "out-of-range"
    );
}

#[test]
fn compile_writes_shaders_that_name_their_nodes_and_stay_valid() {
    let sandbox = Sandbox::new();
    let report = sandbox
        .write("g.ron", SETTINGS)
        .json("compile g.ron -o plan --output ramp");
    let shader = String::from_utf8(sandbox.read(report["shaders"][0].as_str().unwrap())).unwrap();
    assert!(shader.contains(r#"// Node "a\nb""#));
    texgraph::wgpu::naga::front::wgsl::parse_str(&shader).unwrap();
    let plan: texgraph::plan::TexturePlan =
        serde_json::from_slice(&sandbox.read(report["plan"].as_str().unwrap())).unwrap();
    assert_eq!(
        (plan.outputs[0].name.as_str(), plan.parameters.len()),
        ("ramp", 5)
    );
}

#[test]
fn info_and_nodes_describe_ports() {
    let sandbox = Sandbox::new();
    let info = sandbox
        .write("lib/mine/g.ron", SETTINGS)
        .json("info lib/mine/g.ron --set Offset=0.5");
    assert_eq!(
        json!([
            info["inputs"][1]["max"],
            info["inputs"][1]["value"],
            info["outputs"][0]
        ]),
        json!([1.0, [0.5, 0.5], {"name": "tint", "kind": "Color"}])
    );
    assert!(info["peak_memory"].as_u64() >= Some(8 * 4 * 12 * 4));
    let nodes = sandbox.json("nodes --lib lib");
    assert!(
        nodes["nodes"]
            .as_array()
            .unwrap()
            .iter()
            .any(|node| node["type"] == "mine/g" && node["compound"] == true)
    );
    assert_eq!(
        sandbox.json("nodes filter/blur")["nodes"][0]["inputs"][1]["unit"],
        "Length"
    );
    assert_eq!(
        sandbox.error("nodes blur")["help"],
        "did you mean `filter/blur`?"
    );
}

#[test]
fn new_gives_a_material_that_previews_and_never_replaces_a_file() {
    let sandbox = Sandbox::new();
    for line in [
        "new a.ron",
        "new b.ron --from brick_wall",
        "check a.ron b.ron --deny-warnings",
        "preview a.ron --size 32",
        "preview a.ron --nodes --size 32",
    ] {
        sandbox.json(line);
    }
    assert_eq!(sandbox.list("out"), ["a_nodes.png", "a_preview.png"]);
    let before = sandbox.read("b.ron");
    assert!(sandbox.error("new b.ron")["code"] == "io" && sandbox.read("b.ron") == before);
    assert!(
        String::from_utf8(sandbox.run("completions bash").stdout)
            .unwrap()
            .contains("--no-fuse")
    );
}

#[test]
fn info_plans_a_graph_whose_mesh_maps_are_not_supplied() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "g.ron",
        r#"Graph(nodes: {"m": (type: "source/mesh_map", values: {"map": Curvature})}, outputs: {"out": "m"})"#,
    );
    let info = sandbox.json("info g.ron");
    assert_eq!(
        json!([
            info["pictures"],
            info["outputs"][0]["kind"],
            info["passes"],
            info["diagnostics"][0]["severity"]
        ]),
        json!([["meshmap:curvature"], "Float", 1, "warning"])
    );
    assert_eq!(
        sandbox.error("info g.ron --input meshmap:curvature=absent.png")["code"],
        "missing-image"
    );
}

#[test]
fn a_depfile_names_what_the_command_wrote_or_else_itself() {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", SETTINGS).write("a=b.ron", SETTINGS);
    for (line, rule) in [
        ("preview g.ron -o g.png", "g.png: g.ron\n"),
        ("flatten g.ron", "g.d: g.ron\n"),
    ] {
        sandbox.json(&format!("{line} --depfile g.d"));
        assert_eq!(sandbox.read("g.d"), format!("{rule}\ng.ron:\n").as_bytes());
    }
    assert!(
        String::from_utf8(sandbox.run("check a=b.ron --depfile g.d").stderr)
            .unwrap()
            .contains("Make may misread")
    );
}

#[test]
fn a_misplaced_argument_costs_no_graph() {
    let sandbox = Sandbox::new();
    sandbox.write("a.ron", SETTINGS).write("b.ron", SETTINGS);
    for line in [
        "check --depfile a.ron b.ron",
        "bake --depfile a.ron b.ron",
        "preview b.ron -o a.ron",
        "bake b.ron -o a.ron",
    ] {
        assert!(
            sandbox.error(line)["code"] == "io" && sandbox.read("a.ron") == SETTINGS.as_bytes(),
            "{line}"
        );
    }
}

#[test]
fn a_part_of_a_material_leaves_the_rest_of_its_export_whole() {
    let sandbox = Sandbox::new();
    sandbox.json("new wall.ron --from brick_wall");
    for (preset, files) in [
        ("gltf", json!(["orm"])),
        ("unity", json!(["mask", "mask.meta"])),
    ] {
        sandbox.json(&format!("bake wall.ron --size 16 --preset {preset}"));
        let report = sandbox.json(&format!(
            "bake wall.ron --size 16 --preset {preset} --output roughness --no-cache"
        ));
        let outputs = report["graphs"][0]["outputs"].as_array().unwrap();
        assert_eq!(
            outputs
                .iter()
                .map(|file| file["name"].clone())
                .collect::<serde_json::Value>(),
            files
        );
        assert!(
            outputs.iter().all(|file| file["written"] == false),
            "{report}"
        );
    }
}

#[test]
fn nodes_gives_any_only_for_an_output_that_follows_an_input() {
    let sandbox = Sandbox::new();
    let kinds = |name: &str| -> Vec<String> {
        let report = sandbox.json(&format!("nodes {name}"));
        let outputs = report["nodes"][0]["outputs"].as_array().unwrap();
        outputs
            .iter()
            .map(|output| output["kind"].as_str().unwrap().to_owned())
            .collect()
    };
    assert_eq!(kinds("place/splatter"), ["Any", "Float", "Vec2", "Vec2"]);
    assert_eq!(kinds("filter/sharpen"), ["Any"]);
    for name in ["mesh/dirt", "mesh/dust", "mesh/edge_wear"] {
        assert_eq!(kinds(name), ["Float"]);
    }
}
