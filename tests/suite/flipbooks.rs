//! `--frames` and `--sheet`: each frame is the bake of its own time.

use crate::command::Sandbox;
use crate::exported::{Gltf, assert_close, texels};
use serde_json::{Value, json};
use texgraph_tests::backends;

/// `time` reaches one output at each texel, and the others through constants.
const PULSE: &str = r#"Graph(
    size: (3, 2),
    nodes: {
        "wave": (type: "expr", values: {"code": "vec3(x, y, fract(time))"}),
        "level": (type: "value", values: {"=in": "fract(time)"}),
        "glow": (type: "value", values: {"=in": "4 * time"}),
    },
    outputs: {"flow": "wave", "roughness": "level", "emissive": "glow"},
)"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", PULSE);
    sandbox
}

fn column(report: &Value, key: &str) -> Vec<Value> {
    let files = report["graphs"][0]["outputs"].as_array().unwrap().iter();
    files.map(|file| file[key].clone()).collect()
}

#[test]
fn numbered_frames_are_the_bakes_of_their_times() {
    let sandbox = sandbox();
    for format in ["png", "dds"] {
        let flags = format!("--output flow --format {format}");
        let report = sandbox.json(&format!("bake g.ron --frames 4 --time 0.125 {flags}"));
        assert_eq!(column(&report, "frame"), [0, 1, 2, 3]);
        for (frame, time) in [0.125, 0.375, 0.625, 0.875].into_iter().enumerate() {
            sandbox.json(&format!(
                "bake g.ron --no-cache --time {time} -o still {flags}"
            ));
            let still = sandbox.read(&format!("still/g_flow.{format}"));
            assert!(sandbox.read(&format!("out/g_flow_000{frame}.{format}")) == still);
        }
    }
}

#[test]
fn a_sheet_is_in_reading_order_and_its_spare_cells_are_empty() {
    for backend in backends() {
        let sandbox = sandbox();
        sandbox.json(&format!(
            "bake g.ron --frames 5 --sheet 3x2 --backend {}",
            backend.name()
        ));
        let sheet = texels(&sandbox, "out/g_flow.png");
        assert_eq!(sheet.len(), 9 * 4);
        for (at, texel) in sheet.iter().enumerate() {
            let [x, y] = [at % 9, at / 9];
            let frame = y / 2 * 3 + x / 3;
            let place = [((x % 3) as f64 + 0.5) / 3.0, ((y % 2) as f64 + 0.5) / 2.0];
            let wanted = [place[0], place[1], frame as f64 / 5.0];
            assert_close(texel, if frame < 5 { &wanted } else { &[0.0; 3] });
        }
    }
}

#[test]
fn a_constant_that_changes_is_a_map_in_a_sheets_material() {
    let sandbox = sandbox();
    sandbox.json("bake g.ron --sheet 2x2 --preset gltf");
    let material = Gltf::read(&sandbox, "g");
    assert_close(&material.roughness_and_metallic(), &[0.375, 0.0]);
    assert_close(&material.emissive(), &[1.5; 3]);
}

#[test]
fn an_unchanged_animation_is_not_made_again() {
    let sandbox = sandbox();
    for flags in [
        "--frames 4",
        "--sheet 2x2",
        "--sheet 4x1",
        "--frames 3 --sheet 4x1",
    ] {
        let line = format!("bake g.ron --output flow {flags}");
        assert!(
            column(&sandbox.json(&line), "written")
                .iter()
                .all(|it| it == true),
            "{flags}"
        );
        let again = sandbox.json(&line);
        assert!(column(&again, "written").iter().all(|it| it == false));
        assert_eq!(again["graphs"][0]["passes_run"], 0);
    }
}

#[test]
fn a_project_animates_with_a_preset_of_its_own() {
    let sandbox = sandbox();
    sandbox.write(
        "texgraph.ron",
        r#"Project(
            presets: {"fx": {"T_{name}_{sheet}_{width}.png": "1 - roughness", "{frame}/H.tga": "height"}},
            bakes: [
                (graph: "g.ron", preset: "fx", frames: 2, supersample: 2),
                (graph: "g.ron", preset: "fx", sheet: (4, 1), out: "sheets"),
            ],
        )"#,
    );
    sandbox.json("build");
    assert_eq!(
        sandbox.list("out"),
        ["0000", "0001", "T_g_3_0000.png", "T_g_3_0001.png"]
    );
    assert_close(&texels(&sandbox, "out/T_g_3_0001.png")[5], &[0.5]);
    assert_close(&texels(&sandbox, "sheets/T_g_4x1_12.png")[11], &[0.25]);
}

#[test]
fn what_cannot_be_laid_out_is_refused() {
    let sandbox = sandbox();
    for (flags, code) in [
        ("--frames 5 --sheet 2x2", "out-of-range"),
        ("--sheet 0x2", "out-of-range"),
        ("--frames 0", "limit"),
        ("--frames 5000", "limit"),
        ("--sheet 99999999999x99999999999", "limit"),
        ("--sheet 8x8 --size 4096", "limit"),
    ] {
        assert_eq!(
            sandbox.error(&format!("bake g.ron {flags}"))["code"],
            code,
            "{flags}"
        );
    }
    assert!(sandbox.list("out").is_empty());
}

#[test]
fn what_is_wrong_in_a_later_frame_is_found_and_said_once() {
    let sandbox = sandbox();
    sandbox.write("g.ron", PULSE.replace("4 * time", "1 / (time - 0.5)"));
    let error = sandbox.error("bake g.ron --frames 4");
    assert!(
        error["help"].as_str().unwrap().contains("frame 2"),
        "{error}"
    );
    assert!(sandbox.list("out").is_empty());

    sandbox.write(
        "g.ron",
        PULSE.replace("y, fract(time)", "y, x / step(time, 0.3)"),
    );
    for flags in ["--frames 4", "--sheet 2x2"] {
        let report = sandbox.json(&format!("bake g.ron {flags}"));
        let warnings = report["diagnostics"].as_array().unwrap().iter();
        let warnings: Vec<_> = warnings.map(|it| json!([it["code"], it["node"]])).collect();
        assert_eq!(warnings, [json!(["not-finite", "wave"])]);
    }
}
