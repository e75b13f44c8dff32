//! Pictures coming into a graph.

use crate::command::Sandbox;
use serde_json::{Value, json};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use texgraph::{Compiled, Config, Diagnostic, Files, MemoryFiles, Options, Session, Target};
use texgraph_tests::parse;

/// An uncompressed 24-bit BMP file, whose length does not depend on its texels.
pub(crate) fn grey_bmp([width, height]: [u32; 2], greys: &[u8]) -> Vec<u8> {
    let row = |row: &[u8]| {
        row.iter()
            .flat_map(|&grey| [grey; 3])
            .chain([0; 3])
            .take((row.len() * 3).next_multiple_of(4))
            .collect::<Vec<u8>>()
    };
    let rows: Vec<u8> = greys.chunks(width as usize).rev().flat_map(row).collect();
    let header = [
        54 + rows.len() as u32,
        0,
        54,
        40,
        width,
        height,
        1 | 24 << 16,
        0,
        0,
        0,
        0,
        0,
        0,
    ];
    [b"BM".to_vec(), header.map(u32::to_le_bytes).concat(), rows].concat()
}

fn assert_near(got: &Value, wanted: &[f64]) {
    let is_near = |(got, wanted): (&Value, &f64)| (got.as_f64().unwrap() - wanted).abs() < 1e-4;
    assert!(
        got.as_array()
            .is_some_and(|got| got.len() == wanted.len() && got.iter().zip(wanted).all(is_near)),
        "{got} is not {wanted:?}"
    );
}

/// 128 as data, and decoded from sRGB.
const DATA: f64 = 128.0 / 255.0;
const DECODED: f64 = 0.215_860_5;

#[test]
fn only_a_colour_is_decoded_and_paths_follow_the_file_that_writes_them() {
    let sandbox = Sandbox::new();
    sandbox
        .write("art/grey.bmp", grey_bmp([1, 1], &[128]))
        .write("parts/grey.bmp", grey_bmp([1, 1], &[255]));
    sandbox.write("parts/read.ron", r#"Graph(inputs: {"file": Text(default: "grey.bmp")}, nodes: {"n": (type: "source/bitmap", wires: {"file": "$file"})}, outputs: {"out": "n"})"#);
    sandbox.write(
        "art/g.ron",
        r#"Graph(inputs: {"c": Color, "f": Float, "v": Vec3, "p": Vec2},
        nodes: {"ours": (type: "../parts/read.ron", values: {"file": "grey.bmp"}), "theirs": (type: "../parts/read.ron"), "ao": (type: "source/mesh_map", values: {"map": Ao})},
        outputs: {"c": "$c", "f": "$f", "v": "$v", "p": "$p", "ours": "ours", "theirs": "theirs", "ao": "ao"})"#,
    );
    let inputs = ["c", "f", "v", "p", "meshmap:ao"]
        .map(|name| format!(" --input {name}=art/grey.bmp"))
        .concat();
    let outputs = &sandbox.json(&format!("sample art/g.ron --size 4{inputs}"))["outputs"];
    let colour = [DECODED, DECODED, DECODED, 1.0];
    for (name, wanted) in [
        ("c", &colour[..]),
        ("f", &[DATA]),
        ("v", &[DATA; 3]),
        ("p", &[DATA; 2]),
        ("ours", &colour),
        ("theirs", &[1.0; 4]),
        ("ao", &[DATA]),
    ] {
        assert_near(&outputs[name]["mean"], wanted);
    }
    let flat = sandbox.json(&format!("flatten art/g.ron --size 4{inputs}"))["graph"]
        .as_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        &sandbox
            .write("elsewhere/flat.ron", flat)
            .json("sample elsewhere/flat.ron --input meshmap:ao=art/grey.bmp")["outputs"],
        outputs
    );

    let missing = sandbox.error("sample art/g.ron");
    assert_eq!(
        (&missing["code"], &missing["node"]),
        (&json!("missing-image"), &json!("ao"))
    );
    assert!(
        sandbox.json("info art/g.ron")["pictures"]
            .as_array()
            .unwrap()
            .contains(&json!("meshmap:ao"))
    );
    assert_eq!(
        sandbox
            .error("check art/g.ron --output f --input meshmap:ao=art/grey.bmp --input meshmap:curvatur=art/grey.bmp")
            ["help"],
        "did you mean `meshmap:curvature`?"
    );
}

#[test]
fn a_large_picture_is_averaged_in_linear_light_and_a_damaged_one_is_blamed_on_its_node() {
    let sandbox = Sandbox::new();
    let checks = (0..64 * 64)
        .map(|at| if (at + at / 64) % 2 == 0 { 255 } else { 0 })
        .collect::<Vec<u8>>();
    sandbox.write(
        "g.ron",
        r#"Graph(nodes: {"photo": (type: "source/bitmap", values: {"file": "a.bmp"})}, outputs: {"out": "photo"})"#,
    );
    let output = &sandbox
        .write("a.bmp", grey_bmp([64, 64], &checks))
        .json("sample g.ron --size 5x7")["outputs"]["out"];
    for statistic in ["min", "max"].iter() {
        assert_near(&output[statistic], &[0.5, 0.5, 0.5, 1.0]);
    }
    let error = sandbox
        .write("a.bmp", &grey_bmp([64, 64], &checks)[..900])
        .error("bake g.ron");
    assert_eq!(
        (&error["code"], &error["node"]),
        (&json!("bad-image"), &json!("photo"))
    );
}

/// Two outputs, each straight from a picture, and an input to edit.
const TWO_PICTURES: &str = r#"Graph(size: (4, 4), inputs: {"k": Float(default: 1)}, outputs: {"a": "scaled", "b": "b.grey"}, nodes: {
    "a": (type: "source/bitmap", values: {"file": "a.bmp"}), "b": (type: "source/bitmap", values: {"file": "b.bmp"}),
    "scaled": (type: "math/multiply", wires: {"a": "a.grey", "b": "$k"})})"#;

/// A BMP whose header is sound, and whose run-length data stops at once.
fn damaged_bmp() -> Vec<u8> {
    let header: [u32; 14] = [0, 0, 58, 40, 4, 4, 1 | 8 << 16, 1, 0, 0, 0, 1, 0, 0];
    [b"BM".to_vec(), header.map(u32::to_le_bytes).concat()].concat()
}

#[test]
fn damage_that_only_decoding_finds_is_blamed_on_its_node() {
    let sandbox = Sandbox::new();
    sandbox
        .write("g.ron", TWO_PICTURES)
        .write("a.bmp", grey_bmp([1, 1], &[51]))
        .write("b.bmp", damaged_bmp());
    // That these succeed shows that they decode nothing.
    for command in ["check", "info", "compile"] {
        sandbox.json(&format!("{command} g.ron"));
    }
    for command in ["bake", "sample", "preview"] {
        let error = sandbox.error(&format!("{command} g.ron"));
        assert_eq!(
            (&error["code"], &error["node"]),
            (&json!("bad-image"), &json!("b")),
            "{command}"
        );
    }
    assert!(
        !sandbox
            .list("out")
            .iter()
            .any(|name| name.ends_with(".png"))
    );
    sandbox.json("bake g.ron --output a");
}

/// Files in memory, with a count of how often `b.bmp` has been read.
#[derive(Clone, Default)]
struct CountedFiles {
    files: MemoryFiles,
    reads: Arc<AtomicUsize>,
}

impl Files for CountedFiles {
    fn read(&self, path: &Path, limit: usize) -> std::io::Result<Vec<u8>> {
        self.reads
            .fetch_add(usize::from(path.ends_with("b.bmp")), Relaxed);
        self.files.read(path, limit)
    }
}

fn session_with(b: Vec<u8>) -> (Session, CountedFiles) {
    let counted = CountedFiles::default();
    counted.files.insert("a.bmp", grey_bmp([1, 1], &[51]));
    counted.files.insert("b.bmp", b);
    (
        Session::new(Config::default().files(counted.clone())),
        counted,
    )
}

/// A file too long for a compiled graph to hold, so that each decoding has to read it.
fn long_bmp(grey: u8) -> Vec<u8> {
    let mut file = grey_bmp([1, 1], &[grey]);
    file.resize(65 << 20, 0);
    file
}

fn first_value(session: &Session, compiled: &Compiled, output: &str) -> Result<f32, Diagnostic> {
    Ok(session
        .render(compiled, &[Target::output(output)])?
        .image(0)?
        .texel(0, 0)
        .unwrap()[0])
}

#[test]
fn a_damaged_picture_stops_only_what_needs_it_and_is_remembered() {
    let (mut session, _) = session_with(damaged_bmp());
    let compiled = session.compile(parse(TWO_PICTURES), &Options::default());
    let rendered = session
        .render(&compiled, &[Target::output("b"), Target::output("a")])
        .unwrap();
    assert_eq!(rendered.image(0).unwrap_err().node(), Some("b"));
    assert_eq!(rendered.image(1).unwrap().texel(0, 0).unwrap()[0], 0.2);
    assert_eq!(rendered.diagnostics().len(), 1);
    assert!(compiled.picture("b.bmp").is_none());
    assert_eq!(compiled.picture("a.bmp").unwrap().image().size(), [1, 1]);

    let again = session.compile(parse(TWO_PICTURES), &Options::default());
    assert_eq!(
        (
            again.diagnostics()[0].code().as_str(),
            again.diagnostics()[0].node()
        ),
        ("bad-image", Some("b"))
    );
}

#[test]
fn a_file_that_changes_after_compiling_is_never_taken_for_the_old_one() {
    let (mut session, counted) = session_with(long_bmp(51));
    let compiled = session.compile(parse(TWO_PICTURES), &Options::default());
    counted.files.insert("a.bmp", grey_bmp([1, 1], &[255]));
    counted.files.insert("b.bmp", long_bmp(255));
    assert_eq!(first_value(&session, &compiled, "a"), Ok(0.2));
    assert!(
        first_value(&session, &compiled, "b")
            .unwrap_err()
            .message()
            .contains("changed")
    );
    counted.files.insert("b.bmp", long_bmp(51));
    assert_eq!(first_value(&session, &compiled, "b"), Ok(0.2));
}

#[test]
fn an_edit_does_not_decode_again() {
    let (mut session, counted) = session_with(long_bmp(51));
    // Another size shares no result with the last, so only the picture itself can be reused.
    for (side, reads) in [(4, 2), (5, 3), (6, 4)] {
        let compiled = session.compile(parse(TWO_PICTURES), &Options::default().size([side; 2]));
        assert_eq!(first_value(&session, &compiled, "b"), Ok(0.2));
        assert_eq!(
            counted.reads.load(Relaxed),
            reads,
            "once to hash for each edit, and once to decode"
        );
    }
}

#[test]
fn large_pictures_are_not_all_held_at_once() {
    const PICTURE_BYTES: u64 = 4096 * 4096 * 3 * 4;
    let files = MemoryFiles::default();
    let mut nodes = r#""n0": (type: "value"),"#.to_owned();
    for n in 1..=10 {
        // Only the header is read, and the last byte makes each file another picture.
        let mut file = damaged_bmp();
        file[18..26].copy_from_slice(&[4096_u32.to_le_bytes(); 2].concat());
        file.push(n);
        files.insert(format!("{n}.bmp"), file);
        nodes += &format!(r#""p{n}": (type: "source/bitmap", values: {{"file": "{n}.bmp"}}),"#);
        nodes += &format!(
            r#""n{n}": (type: "math/add", wires: {{"a": "n{}", "b": "p{n}.grey"}}),"#,
            n - 1
        );
    }
    let graph = Arc::new(parse(&format!(
        r#"Graph(nodes: {{{nodes}}}, outputs: {{"out": "n10"}})"#
    )));
    let mut session = Session::new(Config::default().files(files));
    for side in [256, 4096] {
        let plan = session
            .compile(graph.clone(), &Options::default().size([side; 2]))
            .plan();
        assert_eq!(plan.pictures.len(), 10);
        assert!(
            (PICTURE_BYTES..4 * PICTURE_BYTES).contains(&texgraph::plan::peak_memory(&plan)),
            "at {side}"
        );
    }
}
