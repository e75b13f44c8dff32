//! Constants in an export, and the materials that a graph declares.

use crate::command::Sandbox;
use crate::exported::{Gltf, assert_close, texels};

const NODES: &str = r#"size: (8, 8), nodes: {
    "ramp": (type: "expr", values: {"code": "x"}),
    "brown": (type: "value", values: {"in": Color(0.5, 0.25, 0.125)}),
    "third": (type: "value", values: {"in": 0.3}),
}"#;

fn sandbox(fields: &str) -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", format!("Graph({NODES}, {fields})"));
    sandbox
}

const TWO_MATERIALS: &str = r#"
    outputs: {"ramp": "ramp", "brown": "brown", "third": "third"},
    materials: {
        "Bare": (maps: {"base_color": "brown", "roughness": "ramp"}),
        "Varnished": (maps: {"base_color": "brown", "roughness": "third", "clearcoat": "ramp"}),
    }"#;

#[test]
fn a_constant_output_is_a_factor_and_keeps_its_file() {
    let sandbox = sandbox(r#"outputs: {"base_color": "brown", "roughness": "third"}"#);
    sandbox.json("bake g.ron --preset gltf");
    assert_eq!(
        sandbox.list("out"),
        ["g.gltf", "g_base_color.png", "g_orm.png"]
    );
    let gltf = Gltf::read(&sandbox, "g");
    assert_eq!(
        gltf.material()["pbrMetallicRoughness"]["roughnessFactor"],
        0.3
    );
    assert_close(&gltf.base_color(), &[0.5, 0.25, 0.125, 1.0]);
    assert_close(&gltf.roughness_and_metallic(), &[0.3, 0.0]);

    sandbox.json("bake g.ron --preset godot");
    let resource = String::from_utf8(sandbox.read("out/g.tres")).unwrap();
    assert!(resource.contains("\nroughness = 0.3\n"), "{resource}");
    assert!(
        resource.contains("albedo_color = Color(0.73536, 0.53710, 0.38857, 1)"),
        "{resource}"
    );
}

#[test]
fn constant_light_that_has_a_file_is_read_from_it() {
    let sandbox = sandbox(r#"outputs: {"emissive": "brown"}"#);
    sandbox.json("bake g.ron --preset gltf");
    let gltf = Gltf::read(&sandbox, "g");
    assert!(gltf.material()["emissiveTexture"].is_object());
    assert_close(&gltf.emissive(), &[0.5, 0.25, 0.125]);
}

#[test]
fn a_kept_godot_material_with_an_old_constant_is_noted() {
    let sandbox = sandbox(r#"outputs: {"base_color": "brown", "roughness": "third"}"#);
    let notes = || sandbox.json("bake g.ron --preset godot")["graphs"][0]["notes"].to_string();
    assert_eq!(notes(), "[]");
    assert_eq!(notes(), "[]");
    let graph = String::from_utf8(sandbox.read("g.ron")).unwrap();
    sandbox.write("g.ron", graph.replace("0.3", "0.6"));
    assert!(notes().contains("`roughness = 0.6`"));
}

#[test]
fn each_declared_material_has_its_own_files() {
    let sandbox = sandbox(TWO_MATERIALS);
    sandbox.json("bake g.ron --preset gltf");
    let bare = Gltf::read(&sandbox, "g");
    assert_eq!(bare.material()["name"], "Bare");
    assert_close(&bare.roughness_and_metallic(), &[0.5, 0.0]);
    let varnished = Gltf::read(&sandbox, "g_Varnished");
    assert_close(&varnished.roughness_and_metallic(), &[0.3, 0.0]);
    let coat = &varnished.extension("clearcoat")["clearcoatTexture"];
    assert_close(&varnished.data_map(coat), &[0.5]);
}

#[test]
fn a_material_is_picked_by_name_and_keeps_its_file_names() {
    let sandbox = sandbox(TWO_MATERIALS);
    let report = sandbox.json("bake g.ron --preset unreal --material Varnished");
    assert_eq!(
        sandbox.list("out"),
        [
            "g_Varnished_brown.png",
            "g_Varnished_orm.png",
            "g_Varnished_ramp.png"
        ]
    );
    assert_close(
        &texels(&sandbox, "out/g_Varnished_orm.png")[0],
        &[1.0, 0.3, 0.0],
    );
    let notes = report["graphs"][0]["notes"].to_string();
    assert!(
        notes.contains("left out of the material `Varnished`: `clearcoat`"),
        "{notes}"
    );

    let error = sandbox.error("bake g.ron --material Oak");
    assert_eq!(error["help"], "choose from Bare, Varnished");
}

#[test]
fn a_map_must_name_an_output() {
    let sandbox =
        sandbox(r#"outputs: {"ramp": "ramp"}, materials: {"M": (maps: {"roughness": "rump"})}"#);
    let error = sandbox.error("check g.ron");
    assert_eq!(error["code"], "unknown-output");
    assert!(error["help"].to_string().contains("ramp"), "{error}");
}
