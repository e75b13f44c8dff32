//! Colour is written as sRGB and data as it is, so the codes of a picture or a constant come out as they went in.

use crate::command::Sandbox;
use serde_json::Value;

/// Data of 0.5, and the colour `#808080`.
const KEPT: u8 = 128;
/// `#808080` decoded, and not encoded again.
const DARK: u8 = 55;
/// 0.5 encoded as sRGB.
const LIGHT: u8 = 188;

/// What came of baking one graph.
struct Baked {
    sandbox: Sandbox,
    report: Value,
}

impl Baked {
    /// Bakes nodes and outputs that may read the colour `$c`, the pictures `grey.png` and `flat.png`, and the input
    /// `$any`, which the arguments may feed.
    fn new(nodes: &str, outputs: &str, arguments: &str) -> Self {
        let sandbox = Sandbox::new();
        sandbox.write("grey.png", png_of(png::ColorType::Grayscale, &[KEPT]));
        sandbox.write("flat.png", png_of(png::ColorType::Rgb, &[KEPT, KEPT, 255]));
        let inputs = r##"inputs: {"c": Color(default: "#808080"), "any": Any}"##;
        sandbox.write(
            "g.ron",
            format!("Graph(size: (4, 4), {inputs}, nodes: {{{nodes}}}, outputs: {{{outputs}}})"),
        );
        let report = sandbox.json(format!("bake g.ron {arguments}").trim_end());
        Self { sandbox, report }
    }

    /// The first channel of an output's file.
    fn code(&self, output: &str) -> u8 {
        let bytes = self.sandbox.read(&format!("out/g_{output}.png"));
        let mut reader = png::Decoder::new(std::io::Cursor::new(bytes))
            .read_info()
            .unwrap();
        reader.next_row().unwrap().unwrap().data()[0]
    }

    /// Each diagnostic's code and node, and then `note` for each note.
    fn said(&self) -> Vec<String> {
        let diagnostics = self.report["diagnostics"].as_array().unwrap().iter();
        let mut said: Vec<String> = diagnostics
            .map(|each| {
                format!(
                    "{} {}",
                    each["code"].as_str().unwrap(),
                    each["node"].as_str().unwrap_or("-")
                )
            })
            .collect();
        said.extend(
            self.report["graphs"][0]["notes"]
                .as_array()
                .unwrap()
                .iter()
                .map(|_| "note".to_owned()),
        );
        said
    }

    #[track_caller]
    fn expect(&self, output: &str, code: u8, said: &[&str]) {
        let graph = String::from_utf8(self.sandbox.read("g.ron")).unwrap();
        assert_eq!(self.code(output), code, "{graph}");
        assert_eq!(self.said(), said, "{graph}");
    }
}

fn png_of(color: png::ColorType, texel: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, 2, 2);
    encoder.set_color(color);
    encoder
        .write_header()
        .unwrap()
        .write_image_data(&texel.repeat(4))
        .unwrap();
    bytes
}

fn expression(code: &str, source: &str) -> String {
    format!(r#""e": (type: "expr", wires: {{"c": "{source}"}}, values: {{"code": "{code}"}})"#)
}

#[test]
fn a_colour_stays_one_through_an_expression() {
    for code in [
        "c",
        "c * 1",
        "c + 0",
        "c.rgb",
        "c.bgr",
        "vec4(c.rgb, 1)",
        "vec3(c.r, 0, 0)",
        "mix(c, c, x)",
        "mix(vec3(dot(c.rgb, vec3(0.25, 0.5, 0.25))), c.rgb, 0.5)",
        "let k = saturate(c.rgb); if x > 2 then vec3(0) else k",
        "mat3(1, 0, 0, 0, 1, 0, 0, 0, 1) * c.rgb",
        "mix(vec3(luminance(c)), c.rgb, 0.5)",
        "if x > 2 && y > 2 { vec3(0) } else { c.rgb } // Always the colour.",
    ] {
        Baked::new(&expression(code, "$c"), r#""out": "e""#, "").expect("out", KEPT, &[]);
    }
}

#[test]
fn the_function_color_makes_a_colour_of_data() {
    for code in [
        "color(c.xyz)",
        "color(c.x + 0 * x)",
        "color(c.xyz, 1 - x * 0).rgb",
    ] {
        Baked::new(&expression(code, "$c"), r#""out": "e""#, "").expect("out", KEPT, &[]);
    }
}

#[test]
fn what_an_expression_makes_of_a_colour_can_be_data() {
    for code in ["c.xyz", "c.xyzw", "c.r", "vec3(c.r, x, y)", "fract(c.rgb)"] {
        Baked::new(&expression(code, "$c"), r#""out": "e""#, "").expect("out", DARK, &[]);
    }
    Baked::new(&expression("c.rgb", "$c"), r#""wear_mask": "e""#, "").expect(
        "wear_mask",
        DARK,
        &[],
    );
}

#[test]
fn an_expression_gives_a_color_unless_it_spoils_alpha() {
    let sandbox = Sandbox::new();
    for (code, kind) in [
        ("c", "Color"),
        ("c * c", "Color"),
        ("vec4(1 - c.rgb, x)", "Color"),
        ("1 - c", "Vec4"),
        ("color(1 - c)", "Color"),
        ("vec4(hash(c))", "Vec4"),
    ] {
        let node = expression(code, "$c");
        sandbox.write(
            "g.ron",
            format!(r#"Graph(inputs: {{"c": Color}}, nodes: {{{node}}}, outputs: {{"out": "e"}})"#),
        );
        assert_eq!(
            sandbox.json("info g.ron")["outputs"][0]["kind"],
            kind,
            "{code}"
        );
    }
}

#[test]
fn only_an_alpha_that_was_scaled_in_passing_is_warned_of() {
    let nodes =
        |code| expression(code, "$c") + r#", "soft": (type: "filter/blur", wires: {"in": "e"})"#;
    assert_eq!(
        Baked::new(&nodes("c * 0.8"), r#""base_color": "soft""#, "").said(),
        ["translucent soft"]
    );
    assert_eq!(
        Baked::new(&nodes("vec4(c.rgb, 0.8)"), r#""base_color": "soft""#, "").said(),
        [""; 0]
    );
}

#[test]
fn colour_is_followed_through_nodes_and_sub_graphs() {
    let nodes = expression("c.rgb", "$c")
        + r#", "moved": (type: "space/make_it_tile", wires: {"in": "e"}), "same": (type: "math/add", wires: {"b": "moved"})"#;
    let baked = Baked::new(&nodes, r#""out": "same""#, "");
    baked.expect("out", KEPT, &[]);

    let flat = baked.sandbox.json("flatten g.ron")["graph"]
        .as_str()
        .unwrap()
        .to_owned();
    baked.sandbox.write("flat.ron", flat).json("bake flat.ron");
    assert_eq!(
        baked.sandbox.read("out/flat_out.png"),
        baked.sandbox.read("out/g_out.png")
    );
}

#[test]
fn combined_greys_go_by_the_name_of_their_output() {
    let pack = r#""pack": (type: "color/combine", values: {"r": 0.5, "g": 0.5, "b": 0.5})"#;
    for (output, code, said) in [
        ("orm", KEPT, &[][..]),
        ("colorMask", KEPT, &[]),
        ("Packed_2", KEPT, &[]),
        ("base_color", LIGHT, &[]),
        ("mask_tint", LIGHT, &[]),
        ("thing", LIGHT, &["note"]),
    ] {
        Baked::new(pack, &format!(r#""{output}": "pack""#), "").expect(output, code, said);
    }
    Baked::new(pack, r#""thing": "pack.xyz""#, "").expect("thing", KEPT, &[]);
    Baked::new(
        &format!("{pack}, {}", expression("c", "pack")),
        r#""thing": "e""#,
        "",
    )
    .expect("thing", KEPT, &["note"]);
}

const PICTURE: &str = r#""p": (type: "source/bitmap", values: {"file": "flat.png"})"#;
const SPLIT: &str = r#""s": (type: "color/split", wires: {"in": "p"})"#;

#[test]
fn a_picture_that_is_plainly_data_is_not_decoded() {
    for (nodes, output, source) in [
        (String::new(), "normal", "p"),
        (String::new(), "orm", "p"),
        (
            r#""t": (type: "space/tile", wires: {"in": "p"})"#.into(),
            "normal",
            "t",
        ),
        (
            r#""n": (type: "surface/normal_flip", wires: {"in": "p"})"#.into(),
            "detail_normal",
            "n",
        ),
        (
            r#""m": (type: "surface/material_blend", wires: {"normal": "p", "top_normal": "p"})"#
                .into(),
            "normal",
            "m.normal",
        ),
        (
            expression("normalize(c.rgb * 2 - 1) * 0.5 + 0.5", "p"),
            "normal",
            "e",
        ),
        (expression("c.g", "p"), "roughness", "e"),
        (SPLIT.into(), "roughness", "s.g"),
    ] {
        let baked = Baked::new(
            &format!("{PICTURE}, {nodes}"),
            &format!(r#""{output}": "{source}""#),
            "",
        );
        baked.expect(output, KEPT, &[]);
    }
    Baked::new("", r#""normal": "$any""#, "--input any=flat.png").expect("normal", KEPT, &[]);
}

#[test]
fn a_photograph_stays_decoded_whatever_is_derived_from_it() {
    let luminance = r#""l": (type: "color/luminance", wires: {"in": "p"}), "n": (type: "surface/normal", wires: {"in": "l"})"#;
    let nodes = format!(
        "{PICTURE}, {SPLIT}, {luminance}, {}",
        expression("dot(c.rgb, vec3(0.5, 0.5, 0))", "p")
    );
    Baked::new(
        &nodes,
        r#""base_color": "p", "normal": "n", "roughness": "s.r""#,
        "",
    )
    .expect("base_color", KEPT, &[]);
    Baked::new(
        &nodes,
        r#""roughness": "e", "normal": "n", "opacity": "s.a""#,
        "",
    )
    .expect("roughness", DARK, &[]);
    Baked::new(&nodes, r#""out": "p""#, "").expect("out", KEPT, &[]);

    // The luminance of the decoded (128, 128, 255) is 0.272.
    let nodes = format!("{PICTURE}, {}", expression("luminance(c)", "p"));
    Baked::new(&nodes, r#""roughness": "e""#, "").expect("roughness", 69, &[]);
}

#[test]
fn a_picture_that_could_be_either_keeps_its_texels_and_is_warned_of() {
    Baked::new(PICTURE, r#""base_color": "p", "normal": "p""#, "").expect(
        "normal",
        DARK,
        &["color-space p"],
    );

    let worked = format!(r#"{SPLIT}, "w": (type: "math/add", wires: {{"a": "s.g"}})"#);
    Baked::new(&format!("{PICTURE}, {worked}"), r#""roughness": "w""#, "").expect(
        "roughness",
        DARK,
        &["color-space p"],
    );
    for (space, code) in [("srgb", DARK), ("linear", KEPT)] {
        let picture = PICTURE.replace(r#""file""#, &format!(r#""space": "{space}", "file""#));
        Baked::new(&format!("{picture}, {worked}"), r#""roughness": "w""#, "").expect(
            "roughness",
            code,
            &[],
        );
    }
}

#[test]
fn a_grey_picture_keeps_its_codes_as_colour_and_as_data() {
    for output in ["base_color", "emissive", "roughness", "out"] {
        Baked::new(
            "",
            &format!(r#""{output}": "$any""#),
            "--input any=grey.png",
        )
        .expect(output, KEPT, &[]);
    }
    let both = Baked::new(
        "",
        r#""base_color": "$any", "roughness": "$any""#,
        "--input any=grey.png",
    );
    both.expect("roughness", KEPT, &["color-space -"]);
}
