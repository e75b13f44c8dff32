//! `source/text` and `source/svg`: what they draw, and the files that they read.

use crate::command::Sandbox;
use crate::pictures::grey_bmp;
use std::sync::Arc;
use texgraph::{Backend, Document, Image, Options, Session};
use texgraph_tests::{bake, gap, parse, session};

fn text_at(size: [u32; 2], values: &str) -> Arc<Image> {
    let graph = parse(&format!(
        r#"Graph(nodes: {{"n": (type: "source/text", values: {{{values}}})}}, outputs: {{"out": "n"}})"#
    ));
    let options = Options::default().size(size);
    bake(&mut session(Backend::Cpu), graph, &options).remove(0)
}

/// The left, top, right and bottom of what is drawn at 200², in texels.
fn bounds(values: &str) -> [i32; 4] {
    let image = text_at([200, 200], values);
    let coverage = image.planes().next().unwrap();
    let inked = || (0..).zip(coverage).filter(|(_, value)| **value > 0.5);
    let columns = || inked().map(|(at, _)| at % 200);
    let rows = || inked().map(|(at, _)| at / 200);
    [
        columns().min().unwrap(),
        rows().min().unwrap(),
        columns().max().unwrap() + 1,
        rows().max().unwrap() + 1,
    ]
}

fn width(values: &str) -> i32 {
    let [left, _, right, _] = bounds(values);
    right - left
}

#[test]
fn text_is_the_same_picture_at_every_size() {
    let values = r#""text": "Qué\ngo?", "rotation": 17, "size": 0.3"#;
    let large = text_at([768, 576], values);
    assert!(gap(&large.resized([64, 48]), &text_at([64, 48], values)) < 0.06);
}

#[test]
fn text_lies_where_its_ports_say() {
    // The capitals of Noto Sans are 0.714 of an em high, and its lines 1.362 apart.
    let lines = |more| bounds(&format!(r#""text": "H\r\nH", {more}"#));
    let [left, top, right, bottom] = lines("");
    assert_eq!([left + right, top + bottom], [200, 200]);
    assert_eq!(bottom - top, 104);
    assert_eq!(lines(r#""anchor": "top""#)[1], 100);
    assert_eq!(lines(r#""anchor": "baseline""#)[1], 64);
    assert_eq!(lines(r#""anchor": "bottom""#)[3], 85);
    assert_eq!(lines(r#""anchor": "top", "line_spacing": 0.5"#)[3], 170);
    assert_eq!(lines(r#""align": "left""#)[0], 105);
    assert_eq!(lines(r#""align": "right", "position": 0.75"#)[2], 145);
}

#[test]
fn text_is_kerned_spaced_and_shaped() {
    let kerned = width(r#""text": "AVAV""#);
    assert!(kerned + 2 <= width(r#""text": "AVAV", "kerning": false"#));
    let spaced = width(r#""text": "AVAV", "letter_spacing": 0.2"#);
    assert_eq!(spaced, kerned + 30);
    assert!(width(r#""text": "l", "weight": 700"#) > width(r#""text": "l""#));

    let drawn = |text: &str| text_at([64, 64], &format!(r#""text": "{text}""#));
    assert_eq!(drawn("e\u{301}"), drawn("é"));
    // U+202E sets what follows from right to left.
    assert_eq!(drawn("H\u{202e}IE"), drawn("HEI"));
}

const SIGN: &str = r#"Graph(
    inputs: {"Label": Text(default: "BAY 12"), "Font": Text(default: "font.ttf")},
    variants: {"exit": {"Label": "EXIT"}},
    nodes: {
        "outer": (type: "stencil", wires: {"words": "$Label", "font": "$Font"}),
        "typed": (type: "stencil", values: {"words": "a/b"}),
        "logo": (type: "source/svg", values: {"file": "logo.svg"}),
    },
    outputs: {"outer": "outer", "typed": "typed", "logo": "logo"},
    subgraphs: {"stencil": Graph(
        inputs: {"words": Text(default: "none"), "font": Text()},
        nodes: {"n": (type: "source/text", wires: {"text": "$words", "font": "$font"})},
        outputs: {"out": "n"},
    )},
)"#;

fn svg(body: &str) -> String {
    format!(r#"<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 4 4">{body}</svg>"#)
}

/// A PNG of one grey.
fn png(grey: u8) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut writer = png::Encoder::new(&mut bytes, 1, 1).write_header().unwrap();
    writer.write_image_data(&[grey]).unwrap();
    writer.finish().unwrap();
    bytes
}

fn sign() -> Sandbox {
    let sandbox = Sandbox::new();
    let logo = svg(r#"<image href="a%20b.png" width="4" height="4"/>"#);
    sandbox
        .write("art/sign.ron", SIGN)
        .write("art/font.ttf", notosans::ITALIC_TTF)
        .write("art/logo.svg", logo)
        .write("art/a b.png", png(255));
    sandbox
}

#[test]
fn fonts_and_svgs_and_what_they_link_to_are_tracked() {
    let sandbox = sign();
    let bake = || {
        sandbox.json("bake art/sign.ron --size 32 --depfile sign.d");
        ["outer", "typed", "logo"].map(|name| sandbox.read(&format!("out/sign_{name}.png")))
    };
    let before = bake();
    let depfile = String::from_utf8(sandbox.read("sign.d")).unwrap();
    for file in ["font.ttf", "logo.svg", "b.png"] {
        assert!(depfile.contains(file), "{depfile}");
    }
    let info = sandbox.json("info art/sign.ron");
    assert_eq!(info["pictures"].as_array().unwrap().len(), 2);

    sandbox.write("art/font.ttf", notosans::BOLD_TTF);
    sandbox.write("art/a b.png", png(9));
    let after = bake();
    let changed = [0, 1, 2].map(|output| before[output] != after[output]);
    assert_eq!(changed, [true, false, true]);

    let error = sandbox.error("bake art/sign.ron --size 8 --depfile art/font.ttf");
    assert_eq!(error["code"], "same-path");
}

#[test]
fn a_save_elsewhere_moves_paths_and_leaves_words() {
    let sandbox = sign();
    let session = Session::default();
    let graph = session.open(sandbox.path("art/sign.ron")).unwrap();
    let mut document = Document::new(&session, graph).unwrap();
    document
        .save_as(&session, sandbox.path("sign.ron"))
        .unwrap();
    let moved = SIGN.replace("font.ttf", "art/font.ttf");
    assert_eq!(document.text(), moved.replace("logo.svg", "art/logo.svg"));

    let flat = sandbox.json("flatten art/sign.ron");
    sandbox.write("far/flat.ron", flat["graph"].as_str().unwrap());
    let sample = |file| sandbox.json(&format!("sample {file} --size 16"))["outputs"].take();
    assert_eq!(sample("far/flat.ron"), sample("art/sign.ron"));
}

#[test]
fn an_exported_plan_comes_with_what_is_drawn() {
    let sandbox = sign();
    sandbox.json("compile art/sign.ron --size 32 --output typed -o plan");
    let plan = sandbox.read("plan/sign.plan.json");
    let plan: serde_json::Value = serde_json::from_slice(&plan).unwrap();
    let reference = plan["pictures"][0]["reference"].as_str().unwrap();
    let file = sandbox.read(&format!("plan/{}.png", reference.replace(':', "_")));
    let picture = texgraph::decode_picture(&file, "drawn.png").unwrap();
    assert!(gap(picture.image(), &text_at([32, 32], r#""text": "a/b""#)) < 1e-4);
}

/// The one diagnostic of the sign once one of its files is replaced, as its code and its message.
fn complaint(file: &str, bytes: impl AsRef<[u8]>) -> String {
    let sandbox = sign();
    sandbox.write(&format!("art/{file}"), bytes);
    let (_, report) = crate::command::report(&sandbox.run("bake art/sign.ron --size 8 --json"));
    let [diagnostic] = &report["diagnostics"].as_array().unwrap()[..] else {
        panic!("{report}");
    };
    format!("{} {}", diagnostic["code"], diagnostic["message"])
}

#[test]
fn a_bad_font_is_named() {
    for (bytes, says) in [
        (&b""[..], "not a TrueType"),
        (b"wOF2....", "WOFF"),
        (&notosans::REGULAR_TTF[..50_000], "cut short"),
    ] {
        let complaint = complaint("font.ttf", bytes);
        assert!(complaint.contains("bad-image") && complaint.contains(says));
    }
}

#[test]
fn a_bad_svg_is_named_and_so_is_what_is_left_out() {
    let link = |level: usize| format!(r##"<use href="#g{level}"/>"##);
    let doubling = |level| format!(r#"<g id="g{}">{}</g>"#, level + 1, link(level).repeat(2));
    let clipping = |level| format!(r#"<mask id="m{}" mask="url(#m{level})"/>"#, level + 1);
    for (body, says) in [
        ("<g>".to_owned(), "not valid SVG"),
        (
            "<g>".repeat(50_000) + &"</g>".repeat(50_000),
            "limit of 128",
        ),
        ((0..5000).map(clipping).collect(), "limit of 128"),
        ((0..40).map(doubling).collect(), "1,000,000 elements"),
        ("<text>Hi</text>".into(), "without its text"),
        (r#"<image href="gone.png"/>"#.into(), "`gone.png`"),
        (r#"<image href="logo.svg"/>"#.into(), "not a PNG"),
        (
            r#"<image href="https://example.invalid/a.png"/>"#.into(),
            "network",
        ),
        (r#"<use href="parts.svg#bolt"/>"#.into(), "`parts.svg#bolt`"),
    ] {
        let complaint = complaint("logo.svg", svg(&body));
        assert!(complaint.contains(says), "{complaint}");
    }
    assert!(complaint("logo.svg", "<html/>").contains("not `svg`"));
    assert!(complaint("logo.svg", grey_bmp([1, 1], &[255])).contains("not text"));
}

#[test]
#[cfg(target_os = "linux")]
fn a_pattern_too_large_for_memory_is_refused() {
    let tile = r#"<pattern id="p" width="9000" height="9000"><circle r="1"/></pattern>"#;
    let body = format!(r#"{tile}<rect width="4" height="4" fill="url(#p)"/>"#);
    let sandbox = sign();
    sandbox.write("art/logo.svg", svg(&body));
    assert_eq!(
        sandbox.error("bake art/sign.ron --size 64")["code"],
        "limit"
    );
}

#[test]
fn an_svg_reads_alike_however_it_was_saved() {
    let sandbox = sign();
    let sample = |bytes: &[u8]| {
        sandbox.write("art/logo.svg", bytes);
        sandbox.json("sample art/sign.ron --size 8 --output logo")["outputs"].take()
    };
    let clean = svg("\n<circle r=\"3\" fill=\"teal\"/>\n");
    let marked = format!("\u{feff}<?xml version=\"1.0\" encoding=\"UTF-16\"?>\n{clean}");
    let marked = marked.replace('\n', "\r\n");
    let wide: Vec<u8> = marked.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(sample(marked.as_bytes()), sample(clean.as_bytes()));
    assert_eq!(sample(&wide), sample(clean.as_bytes()));
}
