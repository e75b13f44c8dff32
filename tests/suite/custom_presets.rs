//! A studio's own presets: the texels and the names of their files, and what is said of bad ones.

use crate::command::Sandbox;
use crate::exported::{assert_close, linear, texels};
use texgraph::{
    Backend, Baked, Code, Config, CustomPreset, Diagnostic, DiskCache, Export, Options, Ron,
    Session,
};
use texgraph_tests::{backends, parse, session};

/// At the first texel `x` is 0.125 and `y` 0.25.
const SLAB: &str = r#"Graph(
    size: (4, 2),
    seed: 7,
    nodes: {
        "x": (type: "expr", values: {"code": "x"}),
        "y": (type: "expr", values: {"code": "y"}),
        "tint": (type: "value", values: {"in": Color(0.2, 0.4, 0.6)}),
    },
    outputs: {"Base Color": "tint", "roughness": "x", "AO": "y", "Wear Mask": "y", "height": "x"},
)"#;

fn read(entries: &str) -> Result<CustomPreset, Vec<Diagnostic>> {
    CustomPreset::read("studio", &format!("{{{entries}}}").parse::<Ron>().unwrap())
}

fn export(sandbox: &Sandbox, entries: &str) -> Export {
    Export::new(sandbox.path("out"), "slab").custom_preset(read(entries).unwrap())
}

fn bake(backend: Backend, graph: &str, export: &Export) -> Result<Baked, Diagnostic> {
    let mut session = session(backend);
    let compiled = session.compile(parse(graph), &Options::default());
    session.bake(&compiled, export)
}

/// The paths that some entries give, below the export's folder.
fn paths(graph: &str, options: &Options, entries: &str) -> Result<Vec<String>, Diagnostic> {
    let compiled = Session::default().compile(parse(graph), options);
    let export = Export::new("", "slab").custom_preset(read(entries).unwrap());
    let paths = export.check(&compiled)?.into_iter();
    Ok(paths.map(|path| path.to_str().unwrap().into()).collect())
}

#[test]
fn a_file_holds_its_expression_in_the_space_that_it_should() {
    const DATA: fn(f64) -> f64 = |value| value;
    const SRGB: fn(f64) -> f64 = linear;
    let cases = [
        (
            r#""vec3(1 - roughness, metallic, occlusion)""#,
            DATA,
            [0.875, 0.0, 0.25, 1.0],
        ),
        (r#""vec4(normal, opacity)""#, DATA, [0.5, 0.5, 1.0, 1.0]),
        (
            r#""vec2(wear_mask, ao + x)""#,
            DATA,
            [0.25, 0.375, 0.0, 1.0],
        ),
        (r#""base_color""#, SRGB, [0.2, 0.4, 0.6, 1.0]),
        (r#""emissive""#, SRGB, [0.0, 0.0, 0.0, 1.0]),
        (
            r#""vec4(albedo.rgb * occlusion, height)""#,
            SRGB,
            [0.05, 0.1, 0.15, 0.125],
        ),
        (
            r#""vec3(base_color.r, roughness, 0)""#,
            DATA,
            [0.2, 0.125, 0.0, 1.0],
        ),
        (r#""base_color", space: Linear"#, DATA, [0.2, 0.4, 0.6, 1.0]),
        (
            r#""height", space: Srgb, bits: 16"#,
            SRGB,
            [0.125, 0.125, 0.125, 1.0],
        ),
    ];
    let mut entries = String::new();
    for (number, (fields, ..)) in cases.iter().enumerate() {
        entries += &format!(r#""{number}.png": (texel: {fields}),"#);
    }
    for backend in backends() {
        let sandbox = Sandbox::new();
        bake(backend, SLAB, &export(&sandbox, &entries)).unwrap();
        for (number, (_, decode, wanted)) in cases.iter().enumerate() {
            let [red, green, blue, alpha] = texels(&sandbox, &format!("out/{number}.png"))[0];
            assert_close(&[decode(red), decode(green), decode(blue), alpha], wanted);
        }
    }
}

#[test]
fn a_usage_has_one_kind_whatever_the_graph_gives_it() {
    let graph = r#"Graph(
        size: (4, 2),
        nodes: {
            "grey": (type: "expr", values: {"code": "x"}),
            "pair": (type: "expr", values: {"code": "vec2(y, x)"}),
            "three": (type: "expr", values: {"code": "vec3(x, y, 1)"}),
        },
        outputs: {"base_color": "grey", "roughness": "pair", "metallic": "three"},
    )"#;
    let sandbox = Sandbox::new();
    let entries = r#""a.png": "vec4(base_color.b, roughness, metallic, base_color.a)""#;
    bake(Backend::Cpu, graph, &export(&sandbox, entries)).unwrap();
    assert_close(
        &texels(&sandbox, "out/a.png")[0],
        &[0.125, 0.25, 0.125, 1.0],
    );
}

#[test]
fn the_extension_and_the_entry_choose_the_encoding() {
    // In a DDS file the DXGI format follows the two headers, and in KTX2 Vulkan's follows the magic.
    let dxgi = |format: u8| (128, vec![format, 0, 0, 0]);
    let vulkan = |format: u8| (12, vec![format, 0, 0, 0]);
    let cases = [
        ("png", r#""height", bits: 16"#, (24, vec![16, 0])),
        ("tga", r#""normal""#, (12, vec![4, 0, 2, 0, 24])),
        ("tif", r#""height""#, (0, b"II*".to_vec())),
        ("TIFF", r#""height", bits: 16"#, (0, b"II*".to_vec())),
        ("exr", r#""height""#, (0, b"v/1".to_vec())),
        ("dds", r#""1 - roughness""#, dxgi(80)),
        (
            "dds",
            r#""vec3(normal.x, 1 - normal.y, normal.z)""#,
            dxgi(83),
        ),
        ("dds", r#""normal.xzy""#, dxgi(98)),
        ("dds", r#""normal", usage: Data"#, dxgi(98)),
        ("dds", r#""base_color", usage: Data"#, dxgi(99)),
        ("dds", r#""vec3(height, ao, 1)", usage: Normal"#, dxgi(83)),
        ("dds", r#""base_color""#, dxgi(99)),
        ("dds", r#""base_color", format: Bc1"#, dxgi(72)),
        ("ktx2", r#""normal", format: "astc""#, vulkan(157)),
    ];
    for (extension, fields, (offset, wanted)) in cases {
        let sandbox = Sandbox::new();
        let entries = format!(r#""a.{extension}": (texel: {fields})"#);
        bake(Backend::Cpu, SLAB, &export(&sandbox, &entries)).unwrap();
        let bytes = sandbox.read(&format!("out/a.{extension}"));
        assert_eq!(bytes[offset..][..wanted.len()], wanted, "{entries}");
    }
}

#[test]
fn a_nan_that_the_expression_makes_is_blamed_on_it() {
    let sandbox = Sandbox::new();
    let export = export(&sandbox, r#""a.png": "height / metallic""#);
    let warnings = bake(Backend::Cpu, SLAB, &export).unwrap().warnings;
    assert_eq!(warnings[0].code(), Code::NOT_FINITE);
    assert_eq!(warnings[0].span().text(), r#""height / metallic""#);
}

#[test]
fn an_expression_that_changes_alpha_in_passing_is_warned_of() {
    for (code, is_warned_of) in [
        ("base_color * occlusion", true),
        ("base_color * 0.4", true),
        ("1 - base_color", true),
        ("base_color.rgb * occlusion", false),
        ("vec4(base_color.rgb, 0.5 * roughness)", false),
    ] {
        let sandbox = Sandbox::new();
        let export = export(&sandbox, &format!(r#""a.png": "{code}""#));
        let warnings = bake(Backend::Cpu, SLAB, &export).unwrap().warnings;
        assert_eq!(warnings.len(), usize::from(is_warned_of), "{code}");
        for warning in warnings {
            assert_eq!(warning.code(), Code::TRANSLUCENT);
            assert_eq!(warning.span().text(), format!(r#""{code}""#));
        }
    }
}

#[test]
fn packing_is_fused_and_a_second_bake_does_nothing() {
    let sandbox = Sandbox::new();
    let entries =
        r#""{size}/M.png": "vec3(1 - roughness, metallic, occlusion)", "H.png": "height""#;
    let bake = || {
        let cache = DiskCache::new(sandbox.path("cache"), 1 << 20);
        let mut session = Session::new(Config::default().disk_cache(cache));
        let compiled = session.compile(parse(SLAB), &Options::default());
        let baked = session.bake(&compiled, &export(&sandbox, entries)).unwrap();
        let written = baked.files.iter().filter(|file| file.written).count();
        (baked.stats.passes_run, written)
    };
    assert_eq!(bake(), (1, 2));
    assert_eq!(bake(), (0, 0));
    std::fs::remove_file(sandbox.path("out/4/M.png")).unwrap();
    assert_eq!(bake(), (0, 1));
}

#[test]
fn placeholders_are_filled_and_an_empty_one_takes_a_separator() {
    let cases = [
        ("T_{name}_{variant}_{size}_C.png", "T_slab_4_C.png"),
        ("{width}x{height}\\\\{name}-{seed}.PNG", "4x2/slab-7.PNG"),
        ("{variant}/{material}_{name}.{udim}.exr", "slab.exr"),
        ("./aux.png", "aux_.png"),
    ];
    for (template, wanted) in cases {
        let entries = format!(r#""{template}": "height""#);
        assert_eq!(
            paths(SLAB, &Options::default(), &entries).unwrap(),
            [wanted]
        );
    }
}

#[test]
fn each_material_has_files_of_its_own_roles() {
    let graph = r#"Graph(
        size: (4, 2),
        inputs: {"udim": Int(default: 1001)},
        nodes: {"x": (type: "expr", values: {"code": "x"}), "y": (type: "expr", values: {"code": "y"})},
        outputs: {"grain": "x", "roughness": "y"},
        materials: {
            "Oak": (maps: {"roughness": "grain"}),
            "Ash": (maps: {"roughness": "roughness", "occlusion": "grain"}, tiles: [1001, 1002]),
        },
    )"#;
    let sandbox = Sandbox::new();
    let entries = r#""{name}_M.png": "vec2(roughness, occlusion)""#;
    bake(Backend::Cpu, graph, &export(&sandbox, entries)).unwrap();
    assert_close(&texels(&sandbox, "out/slab_M.png")[0], &[0.125, 1.0]);
    assert_close(
        &texels(&sandbox, "out/slab_Ash_M.1001.png")[0],
        &[0.25, 0.125],
    );

    let options = Options::default();
    let named = paths(
        graph,
        &options,
        r#""{material}/{name}_{udim}.png": "height""#,
    );
    assert_eq!(named.unwrap(), ["Oak/slab.png", "Ash/slab_1001.png"]);
    let unnamed = paths(
        graph,
        &options,
        r#""H{udim}.png": "height", "H1001.png": "1""#,
    );
    assert_eq!(unnamed.unwrap_err().code(), Code::SAME_PATH);
}

#[test]
fn only_files_that_read_something_wanted_are_written() {
    let entries = r#""C.png": "base_color", "M.png": "vec2(roughness, ao)",
        "E.png": (texel: "emissive", optional: true)"#;
    let paths = |options| paths(SLAB, &options, entries).unwrap();
    assert_eq!(paths(Options::default()), ["C.png", "M.png"]);
    assert_eq!(paths(Options::default().output("AO")), ["M.png"]);
}

#[test]
fn no_default_stands_in_for_a_broken_output() {
    let graph = SLAB.replace(r#""code": "y""#, r#""code": "y +""#);
    let options = Options::default().output("roughness");
    let error = paths(&graph, &options, r#""M.png": "vec2(roughness, ao)""#).unwrap_err();
    assert_eq!(error.node(), Some("y"));
}

#[test]
fn each_error_points_at_its_cause() {
    // The entries, the code, the text that is pointed at, and a part of the help.
    let cases = [
        (
            r#""{nmae}.png": "height""#,
            "unknown-name",
            "{nmae}",
            "`name`",
        ),
        (r#""a{name.png": "height""#, "syntax", "{name", "`{name}`"),
        (r#""{name}": "height""#, "syntax", r#""{name}""#, ".png"),
        (r#""a.pgn": "height""#, "unsupported", r#""a.pgn""#, "`png`"),
        (
            r#""../a.png": "height""#,
            "bad-path",
            r#""../a.png""#,
            "below",
        ),
        (
            r#""C:/a.png": "height""#,
            "bad-path",
            r#""C:/a.png""#,
            "below",
        ),
        (r#""{name}?.png": "height""#, "bad-path", "?", "`_`"),
        (
            r#""{variant}.png": "height""#,
            "bad-path",
            r#""{variant}.png""#,
            "{name}",
        ),
        (
            r#""a.png": (texel: "height", bits: 12)"#,
            "unsupported",
            "12",
            "16",
        ),
        (
            r#""a.png": (texel: "height", bit: 16)"#,
            "unknown-field",
            "bit",
            "`bits`",
        ),
        (r#""a.png": (bits: 16)"#, "syntax", "(bits: 16)", "texel"),
        (
            r#""a.exr": (texel: "height", space: Srgb)"#,
            "unsupported",
            "Srgb",
            ".png",
        ),
        (
            r#""a.png": (texel: "height", usage: Norml)"#,
            "unknown-name",
            "Norml",
            "`normal`",
        ),
        (r#""a.png": "1 + * 2""#, "bad-expression", "*", ""),
        (
            r#""a.png": "1 - roughnes""#,
            "unknown-name",
            "roughnes",
            "`roughness`",
        ),
        (r#""a.png": "normal + uv""#, "wrong-kind", "+", ""),
        (
            r#""a.png": "1", "a.png": "0""#,
            "duplicate",
            r#""a.png""#,
            "rename",
        ),
        (
            r#""{name}.png": "1", "Slab.png": "0""#,
            "same-path",
            r#""Slab.png""#,
            "case",
        ),
    ];
    for (entries, code, place, help) in cases {
        let error = match read(entries) {
            Ok(_) => paths(SLAB, &Options::default(), entries).unwrap_err(),
            Err(errors) => errors[0].clone(),
        };
        assert_eq!(error.code().as_str(), code, "{entries}: {error}");
        assert!(error.span().text().contains(place), "{entries}: {error}");
        assert!(
            error.span().text().len() < entries.len(),
            "{entries}: {error}"
        );
        assert!(
            error.help().unwrap_or_default().contains(help),
            "{entries}: {error:?}"
        );
    }
}

#[test]
fn a_variant_cannot_lead_out_of_the_folder() {
    for (template, variant) in [
        ("{variant}/a", ".."),
        ("{variant}", "../a"),
        (".{variant}/a", "."),
    ] {
        let sandbox = Sandbox::new();
        let export = export(&sandbox, &format!(r#""{template}.png": "height""#)).variant(variant);
        let error = bake(Backend::Cpu, SLAB, &export).unwrap_err();
        assert_eq!(error.code(), Code::BAD_PATH);
        assert!(sandbox.list("").is_empty());
    }
}
