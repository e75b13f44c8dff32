//! What engines make of a bake, and the notes that say so.

use crate::command::Sandbox;

fn flat(output: &str, value: &str) -> String {
    format!(
        r#"Graph(size: (8, 8), nodes: {{"n": (type: "value", values: {{"in": {value}}})}}, outputs: {{"{output}": "n"}})"#
    )
}

/// The notes of a bake, which must be the same when it is run again and computes nothing.
fn notes(sandbox: &Sandbox, flags: &str) -> String {
    let [first, again] =
        [(); 2].map(|()| sandbox.json(&format!("bake g.ron {flags}"))["graphs"][0].clone());
    assert_eq!(
        (&first["notes"], again["passes_run"].as_u64()),
        (&again["notes"], Some(0)),
        "{flags}"
    );
    first["notes"].to_string()
}

#[test]
fn what_an_engine_cannot_use_is_noted_on_every_bake() {
    for (output, value, flags, says) in [
        (
            "base_color",
            "0.5",
            "--preset unreal --format ktx2",
            "Unreal cannot",
        ),
        (
            "base_color",
            "0.5",
            "--preset unreal --format dds",
            "Unreal cannot",
        ),
        (
            "base_color",
            "0.5",
            "--format ktx2 --size 30x32",
            "multiples of 4",
        ),
        ("height", "0.5", "--format dds --size 8x2", "multiples of 4"),
        ("height", "0.5", "--preset unity --size 6", "uncompressed"),
        ("roughness", "0.5", "--preset godot", "no `base_color`"),
        ("opacity", "0.5", "--preset gltf", "no `base_color`"),
        ("emissive", "Color(4, 2, 1)", "--format png", "reaches 4"),
        ("emissive", "3", "--preset unity", "reaches 3"),
        (
            "emissive",
            "3",
            "--preset unreal --format png16",
            "reaches 3",
        ),
        ("emissive", "3", "--preset unreal --format exr", "[]"),
        ("emissive", "1.0001", "--preset unreal", "[]"),
        (
            "base_color",
            "0.5",
            "--preset godot --format ktx2 --size 12",
            "[]",
        ),
        ("base_color", "0.5", "--size 30", "[]"),
    ] {
        let notes = notes(Sandbox::new().write("g.ron", flat(output, value)), flags);
        assert!(notes.contains(says), "{output} {flags}: {notes}");
    }
}

#[test]
fn a_material_that_states_another_strength_is_noted() {
    let sandbox = Sandbox::new();
    let needs = |light, preset| {
        let notes = notes(
            sandbox.write("g.ron", flat("emissive", light)),
            &format!("--preset {preset}"),
        );
        notes
            .split("strength of ")
            .nth(1)
            .map(|rest| rest[..1].to_owned())
    };
    assert_eq!(
        ["4", "8", "0.5", "4"].map(|light| needs(light, "godot")),
        [None, Some("8".into()), Some("1".into()), None]
    );
    assert_eq!(
        ["4", "8", "0.5"].map(|light| needs(light, "gltf")),
        [None, None, None]
    );
}

#[test]
fn a_guid_belongs_to_a_place_in_a_project() {
    let sandbox = Sandbox::new();
    sandbox.write("g.ron", flat("height", "0.5"));
    for (project, id) in [("mine", 1), ("far/yours", 1), ("sequel", 2)] {
        let settings = format!("PlayerSettings:\n  productGUID: {id:032}\n");
        sandbox.write(
            &format!("{project}/ProjectSettings/ProjectSettings.asset"),
            settings,
        );
    }
    sandbox
        .write("clone/.git/HEAD", "")
        .write("far/worktree/.git", "");
    let guid = |from: &str, folder: &str| {
        let graph = sandbox.path("g.ron");
        let mut bake = sandbox.command(&[
            "bake",
            graph.to_str().unwrap(),
            "--preset",
            "unity",
            "-o",
            folder,
        ]);
        assert!(
            bake.current_dir(sandbox.path(from))
                .output()
                .unwrap()
                .status
                .success()
        );
        let meta = sandbox.path(from).join(folder).join("g_height.png.meta");
        let text = std::fs::read_to_string(&meta).unwrap();
        std::fs::remove_file(meta).unwrap();
        text.lines()
            .find(|line| line.starts_with("guid: "))
            .unwrap()
            .to_owned()
    };
    let absolute = sandbox.path("out");
    let places = [
        vec![
            guid("", "out"),
            guid("", "./out/"),
            guid("far", "../out"),
            guid("", absolute.to_str().unwrap()),
        ],
        vec![guid("far", "out"), guid("", "new/../far/out")],
        vec![
            guid("mine", "Assets/oak"),
            guid("mine/Assets", "oak"),
            guid("", "far/yours/Assets/oak"),
        ],
        vec![guid("mine", "Assets/slate")],
        vec![guid("sequel", "Assets/oak")],
        vec![guid("clone", "maps"), guid("far", "worktree/maps")],
    ];
    for (number, guids) in places.iter().enumerate() {
        assert!(
            guids.iter().all(|guid| *guid == guids[0]),
            "{number}: {guids:?}"
        );
        assert!(
            places[..number].iter().all(|other| other[0] != guids[0]),
            "{number}"
        );
    }
}

#[test]
fn what_does_not_tile_is_clamped_by_its_mips_and_its_engine() {
    let sandbox = Sandbox::new();
    for (edges, clamps) in [("Wrap", false), ("Clamp", true), ("Clear", true)] {
        let graph = r#"Graph(size: (16, 4), edges: EDGES,
            nodes: {"left": (type: "expr", values: {"code": "step(x, 0.06)"})},
            outputs: {"roughness": "left"})"#;
        sandbox.write("g.ron", graph.replace("EDGES", edges));
        for flag in ["preset=gltf", "preset=godot", "preset=unity", "format=dds"] {
            sandbox.json(&format!("bake g.ron -o {edges} --{flag}"));
        }
        for (file, words) in [
            ("g.gltf", r#""wrapS": 33071"#),
            ("g.tres", "texture_repeat = false"),
            ("g_mask.png.meta", "wrapU: 1"),
        ] {
            let text = String::from_utf8(sandbox.read(&format!("{edges}/{file}"))).unwrap();
            assert_eq!(text.contains(words), clamps, "{edges}: {file}");
        }

        // After the header and the first level's four blocks, the second level has two. The first
        // level's last block is black.
        let dds = sandbox.read(&format!("{edges}/g_roughness.dds"));
        let right_block = &dds[148 + 5 * 8..][..8];
        let is_black = right_block == &dds[148 + 3 * 8..][..8];
        assert_eq!(is_black, clamps, "{edges}: {right_block:?}");
    }
}
