//! `texgraph mesh` and `--mesh`: files, caches, padding and errors. The maps' values are in `cases/mesh`.

use crate::command::Sandbox;
use crate::exported::texels;
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::time::SystemTime;
use texgraph::{Backend, Config, DiskCache, MeshOptions, Options, Session};
use texgraph_tests::parse;

/// Two squares side by side. The wooden one has the left half of tile 1001, and the iron one all of 1002.
const DOOR: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\nv 2 1 0\n\
    vt 0 0\nvt 0.5 0\nvt 0.5 1\nvt 0 1\nvt 1 0\nvt 2 0\nvt 2 1\nvt 1 1\n\
    usemtl wood\nf 1/1 2/2 3/3 4/4\nusemtl iron\nf 2/5 5/6 6/7 3/8\n";
/// A sheet that lies 0.1 above both.
const SHEET: &str = "v -9 -9 0.1\nv 9 -9 0.1\nv 0 9 0.1\nf 1 2 3\n";
const GRAPH: &str = r#"Graph(size: 8, outputs: {"rise": "rise", "ramp": "ramp"}, inputs: {"Gain": Float(default: 1)}, nodes: {
    "height": (type: "source/mesh_map", values: {"map": "height"}),
    "rise": (type: "math/multiply", wires: {"a": "height", "b": "$Gain"}),
    "ramp": (type: "expr", values: {"code": "x"}),
})"#;

fn sandbox() -> Sandbox {
    let sandbox = Sandbox::new();
    sandbox.write("door.obj", DOOR);
    sandbox.write("sheet.obj", SHEET);
    sandbox.write("g.ron", GRAPH);
    sandbox
}

#[test]
fn the_command_writes_nine_maps_and_then_touches_none() {
    let sandbox = sandbox();
    let command = "mesh door.obj --high sheet.obj --reach 0.25 --size 8 --depfile out.d";
    let report = sandbox.json(command);
    let maps = [
        "ao",
        "bent",
        "curvature",
        "height",
        "id",
        "normal",
        "position",
        "thickness",
        "world",
    ];
    assert_eq!(
        sandbox.list("out"),
        maps.map(|map| format!("door_{map}.png"))
    );
    assert_eq!(report["graphs"][0]["reach"], 0.25);
    assert_eq!(report["graphs"][0]["notes"].to_string(), "[]");
    assert!((texels(&sandbox, "out/door_height.png")[0][0] - 0.7).abs() < 1e-3);
    let depfile = String::from_utf8(sandbox.read("out.d")).unwrap();
    assert!(
        depfile.contains("door.obj") && depfile.contains("sheet.obj"),
        "{depfile}"
    );

    let again = sandbox.json(command);
    let files = again["graphs"][0]["outputs"].as_array().unwrap();
    assert!(files.iter().all(|file| file["written"] == false));
}

#[test]
fn a_mesh_is_split_by_material_and_by_tile() {
    let sandbox = sandbox();
    sandbox.json("mesh door.obj --size 8 --output ao --split material -o a");
    assert_eq!(sandbox.list("a"), ["door_iron_ao.png", "door_wood_ao.png"]);
    sandbox.json("bake g.ron --mesh door.obj --output ramp --split tile -o b");
    assert_eq!(sandbox.list("b"), ["g_ramp.1001.png", "g_ramp.1002.png"]);
}

#[test]
fn a_project_splits_a_mesh_as_the_flags_do() {
    let sandbox = sandbox();
    let mesh = r#"(low: "door.obj", high: "sheet.obj", split: ["tile", "material"])"#;
    let bakes = [
        r#"(graph: "g.ron", name: "lost", mesh: (low: "dor.obj", split: "material"))"#,
        &format!(r#"(graph: "g.ron", outputs: ["rise"], seeds: [3], mesh: {mesh})"#),
    ];
    sandbox.write(
        "texgraph.ron",
        format!("Project(bakes: [{}])", bakes.join(",")),
    );
    assert_eq!(sandbox.error("build")["code"], "io");
    let names = ["g_iron_3_rise.1002.png", "g_wood_3_rise.1001.png"];
    assert_eq!(sandbox.list("out"), names);

    let flags = "--mesh door.obj --high sheet.obj --split material --split tile";
    let report = sandbox.json(&format!(
        "bake g.ron --output rise --seed 3..3 {flags} -o b"
    ));
    assert_eq!(report["graphs"][1]["mesh_material"], "iron");
    assert_eq!(report["graphs"][1]["tile"], 1002);
    for name in names {
        assert_eq!(
            sandbox.read(&format!("out/{name}")),
            sandbox.read(&format!("b/{name}"))
        );
    }
}

#[test]
fn outputs_are_padded_as_far_as_the_maps() {
    let sandbox = sandbox();
    let ramp_at = |flags: &str| {
        let report = sandbox.json(&format!(
            "sample g.ron --mesh door.obj --output ramp --at 5,0 --at 6,0{flags}"
        ));
        [0, 1].map(|at| report["outputs"]["ramp"]["at"][at][0].as_f64().unwrap() * 16.0)
    };
    // The island ends with column 3, whose centre is at 7/16.
    assert_eq!(ramp_at(""), [7.0, 7.0]);
    assert_eq!(ramp_at(" --padding 2"), [7.0, 13.0]);
    assert_eq!(ramp_at(" --padding 0"), [11.0, 13.0]);
}

#[test]
fn a_graph_for_a_mesh_need_not_tile() {
    let warnings = |flags: &str| {
        let report = sandbox().json(&format!("check g.ron --output ramp --seams{flags}"));
        let diagnostics = report["diagnostics"].as_array().unwrap().iter();
        diagnostics.filter(|found| found["code"] == "seam").count()
    };
    assert_eq!([warnings(""), warnings(" --mesh door.obj")], [1, 0]);
}

#[test]
fn a_project_names_its_meshes_from_its_own_folder() {
    let sandbox = sandbox();
    let bake =
        r#"(graph: "../g.ron", mesh: (low: "../door.obj", high: "../sheet.obj", reach: 0.5))"#;
    sandbox.write("game/texgraph.ron", format!("Project(bakes: [{bake}])"));
    sandbox.json("build game");
    assert!((texels(&sandbox, "game/out/g_rise.png")[0][0] - 0.6).abs() < 3e-3);
}

#[test]
fn a_mesh_that_cannot_be_used_is_one_error_and_nothing_is_written() {
    let sandbox = sandbox();
    sandbox.write("cut.obj", &DOOR[..DOOR.len() - 13]);
    let cases = [
        ("mesh sheet.obj", "no-uvs", "`sheet.obj`"),
        (
            "mesh door.obj --high cut.obj",
            "bad-mesh",
            "`cut.obj`: line 18",
        ),
        ("mesh door.obj --rays 0", "out-of-range", "rays"),
        (
            "mesh door.obj --high sheet.obj --reach -1",
            "out-of-range",
            "reach",
        ),
        ("bake g.ron --mesh dor.obj --output ramp", "io", "`dor.obj`"),
        ("bake g.ron --mesh dor.obj", "io", "`dor.obj`"),
        ("mesh dor.obj --split tile", "io", "`dor.obj`"),
        (
            "mesh door.obj --size 8 --depfile door.obj",
            "same-path",
            "the mesh",
        ),
    ];
    for (command, code, words) in cases {
        let error = sandbox.error(command);
        assert_eq!(error["code"], code, "{command}");
        assert!(error["node"].is_null(), "{command}");
        assert!(error["message"].to_string().contains(words), "{error}");
    }
    let mut files = sandbox.list(".");
    files.retain(|name| name != "cache");
    assert_eq!(files, ["cut.obj", "door.obj", "g.ron", "sheet.obj"]);
}

#[test]
fn rays_that_miss_are_noted_even_when_nothing_is_baked_again() {
    let sandbox = sandbox();
    for _ in 0..2 {
        let report = sandbox.json("bake g.ron --mesh door.obj --high sheet.obj --reach 0.01");
        let notes = report["graphs"][0]["notes"].to_string();
        assert!(notes.contains("100% of the rays miss"), "{notes}");
    }
}

#[test]
fn a_map_is_baked_again_only_for_what_changes_it() {
    let folder = tempfile::tempdir().unwrap();
    let low = folder.path().join("door.obj");
    std::fs::write(&low, DOOR).unwrap();
    let graph = r#"Graph(size: 8, outputs: {"ao": "ao", "world": "world"}, nodes: {
        "ao": (type: "source/mesh_map", values: {"map": "ao"}),
        "world": (type: "source/mesh_map", values: {"map": "world"}),
    })"#;
    let cache = DiskCache::new(folder.path().join("cache"), 1 << 30);

    // Each run is a new session. A map that is baked adds an entry, or writes its entry anew.
    let written_by = |graph: &str, mesh: MeshOptions| {
        let before = entries(cache.folder());
        let mut session = Session::new(
            Config::default()
                .backend(Backend::Cpu)
                .disk_cache(cache.clone()),
        );
        let compiled = session.compile(parse(graph), &Options::default().mesh(mesh));
        assert_eq!(compiled.mesh_maps_needed().len(), 2);
        for reference in compiled.mesh_maps_needed() {
            assert!(compiled.picture(reference).is_some());
        }
        entries(cache.folder()).difference(&before).count()
    };
    let mesh = MeshOptions::new(&low);
    // The third entry says what was found out about the mesh.
    assert_eq!(written_by(graph, mesh.clone()), 3);
    assert_eq!(
        written_by(&graph.replace("size: 8", "size: 8, seed: 3"), mesh.clone()),
        0
    );
    assert_eq!(written_by(graph, mesh.rays(9)), 1);
}

/// The files under a folder, each with the time that it was made.
fn entries(folder: &Path) -> HashSet<(PathBuf, Option<SystemTime>)> {
    let mut found = HashSet::new();
    for entry in std::fs::read_dir(folder).into_iter().flatten().flatten() {
        let metadata = entry.metadata().unwrap();
        if metadata.is_dir() {
            found.extend(entries(&entry.path()));
        } else if entry.file_name().len() > 24 {
            found.insert((entry.path(), metadata.created().ok()));
        }
    }
    found
}
