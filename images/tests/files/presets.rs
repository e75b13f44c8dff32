use std::collections::{BTreeMap, BTreeSet};

use gltf::material::AlphaMode;
use texgraph_expr::{Expr, Functions, Value};
use texgraph_images::{Bound, Expression, Preset};

use super::*;

type Output = (&'static str, Content, &'static [f32]);

const ODD_STEM: &str = "my \"wall\" #1 100% é石\n";
const MATERIAL: [Output; 8] = [
    ("Albedo", Content::Color, &[0.5, 0.5, 0.5, 1.0]),
    ("normal", Content::Vec3, &[0.6, 0.8, 1.0]),
    ("roughness", Content::Float, &[0.2]),
    ("metallic", Content::Float, &[0.4]),
    ("AO", Content::Float, &[0.6]),
    ("height", Content::Float, &[1.0]),
    ("emissive", Content::Vec3, &[1.0, 0.0, 0.0]),
    ("opacity", Content::Float, &[0.8]),
];

/// Each file's bytes by its name, for a material of one texel.
fn export(stem: &str, outputs: &[Output], preset: Preset, salt: &str) -> BTreeMap<String, Vec<u8>> {
    let kinds: Vec<_> = outputs
        .iter()
        .map(|&(name, content, _)| (name, content))
        .collect();
    let images: Vec<_> = outputs
        .iter()
        .map(|(.., texel)| flat([1, 1], texel))
        .collect();
    let mut files = BTreeMap::new();
    for file in layout(stem, &kinds, Format::Png, Some(preset)).unwrap() {
        let file = file.with_salt(salt);
        let packed = file.expression().map(|code| evaluate(code, outputs));
        let sources: Vec<_> = match &packed {
            Some(packed) => vec![packed],
            None => file.sources().iter().map(|&at| &images[at]).collect(),
        };
        assert_eq!(
            file.keeps_existing(),
            file.file_name().ends_with(".tres") || file.file_name().ends_with(".meta")
        );
        files.insert(
            file.file_name().to_owned(),
            file.encode([1, 1], &sources).unwrap().bytes,
        );
    }
    files
}

fn evaluate(expression: &Expression, outputs: &[Output]) -> Image {
    let value_of = |name: &str| {
        let (_, binding) = expression.bindings.iter().find(|(own, _)| *own == name)?;
        let channels = match &binding.value {
            Bound::Map(position) => outputs[*position].2,
            Bound::Missing(default) => default,
        };
        Value::from_slice(&channels[..binding.content.channels()])
    };
    let code = Expr::parse(expression.code).unwrap();
    flat(
        [1, 1],
        code.eval(&Functions::default(), value_of)
            .unwrap()
            .as_slice(),
    )
}

#[test]
fn each_preset_packs_its_own_way() {
    for (preset, name, packed, green, count) in [
        (Preset::Gltf, "a_orm.png", &[153, 51, 102][..], 204, 6),
        (Preset::Godot, "a_orm.png", &[153, 51, 102], 204, 6),
        (Preset::Unreal, "a_orm.png", &[153, 51, 102], 51, 5),
        (Preset::Unity, "a_mask.png", &[102, 153, 0, 204], 204, 10),
    ] {
        let files = export("a", &MATERIAL, preset, "");
        assert_eq!(files.len(), count, "{:?}", files.keys());
        assert_eq!(read_png(&files[name]).codes, packed);
        assert_eq!(read_png(&files["a_normal.png"]).codes, [153, green, 255]);
        assert_eq!(read_png(&files["a_Albedo.png"]).codes, [188, 188, 188, 204]);
    }
}

#[test]
fn missing_maps_have_defaults() {
    let codes = |outputs, preset, name| read_png(&export("a", outputs, preset, "")[name]).codes;
    assert_eq!(
        codes(&MATERIAL[2..3], Preset::Gltf, "a_orm.png"),
        [255, 51, 0]
    );
    assert_eq!(
        codes(&MATERIAL[3..4], Preset::Gltf, "a_orm.png"),
        [255, 255, 102]
    );
    assert_eq!(
        codes(&MATERIAL[4..5], Preset::Unity, "a_mask.png"),
        [0, 153, 0, 0]
    );
    assert_eq!(
        codes(&MATERIAL[7..], Preset::Unreal, "a_base_color.png"),
        [255, 255, 255, 204]
    );
}

#[test]
fn hosts_get_the_same_maps_as_files_do() {
    let files = layout(
        "a",
        &[("flow", Content::Vec2), ("emissive", Content::Float)],
        Format::Dds,
        Some(Preset::Unreal),
    );
    let files = files.unwrap();
    assert_eq!(
        files[0].pack([2, 1], &[&flat([2, 1], &[0.5, 0.25])]),
        flat([2, 1], &[0.5, 0.25, 0.0])
    );
    assert_eq!(
        files[1].to_rgba8([1, 2], &[&flat([1, 2], &[0.5])]),
        [188, 188, 188, 255].repeat(2)
    );
}

#[test]
fn what_a_preset_cannot_express_is_refused() {
    let error = |outputs: &[_], format, preset| {
        layout("a", outputs, format, Some(preset))
            .unwrap_err()
            .to_string()
    };
    let twins = [("albedo", Content::Color), ("BaseColor", Content::Color)];
    assert!(error(&twins, Format::Png, Preset::Godot).contains("`albedo` and `BaseColor`"));
    assert_eq!(layout("a", &twins, Format::Png, None).unwrap().len(), 2);
    assert!(error(&twins[..1], Format::Exr, Preset::Gltf).contains("png, png16"));
    assert!(error(&[("normal", Content::Float)], Format::Png, Preset::Unreal).contains("Vec3"));
    assert!(
        "blender"
            .parse::<Preset>()
            .unwrap_err()
            .to_string()
            .contains("gltf, godot, unreal, unity")
    );
    assert!(
        Format::ALL
            .iter()
            .all(|format| format.name().parse::<Format>().unwrap() == *format)
    );
}

#[test]
fn gltf_names_the_files_that_were_written() {
    let files = export(ODD_STEM, &MATERIAL, Preset::Gltf, "");
    let scene = gltf::Gltf::from_slice(&files["my _wall_ #1 100% é石_.gltf"]).unwrap();
    let material = scene
        .meshes()
        .next()
        .unwrap()
        .primitives()
        .next()
        .unwrap()
        .material();
    let pbr = material.pbr_metallic_roughness();
    for (texture, name) in [
        (pbr.base_color_texture().unwrap().texture(), "Albedo"),
        (pbr.metallic_roughness_texture().unwrap().texture(), "orm"),
        (material.occlusion_texture().unwrap().texture(), "orm"),
        (material.normal_texture().unwrap().texture(), "normal"),
        (material.emissive_texture().unwrap().texture(), "emissive"),
    ] {
        let gltf::image::Source::Uri { uri, .. } = texture.source().source() else {
            panic!("{name} is embedded")
        };
        assert_eq!(
            uri,
            format!("my%20_wall_%20%231%20100%25%20%C3%A9%E7%9F%B3__{name}.png")
        );
        assert!(files.contains_key(&format!("my _wall_ #1 100% é石__{name}.png")));
    }
    assert_eq!(
        (
            pbr.metallic_factor(),
            pbr.roughness_factor(),
            material.emissive_factor()
        ),
        (1.0, 1.0, [1.0; 3])
    );
}

#[test]
fn the_gltf_mesh_faces_forward_with_green_up() {
    let scene = gltf::Gltf::from_slice(&export("a", &[], Preset::Gltf, "")["a.gltf"]).unwrap();
    let gltf::buffer::Source::Uri(uri) = scene.buffers().next().unwrap().source() else {
        panic!("no buffer")
    };
    let digits: Vec<char> = ('A'..='Z')
        .chain('a'..='z')
        .chain('0'..='9')
        .chain(['+', '/'])
        .collect();
    let sextet = |digit| {
        format!(
            "{:06b}",
            digits.iter().position(|&own| own == digit).unwrap()
        )
    };
    let bits: String = uri.split_once(',').unwrap().1.chars().map(sextet).collect();
    let buffer: Vec<_> = (0..bits.len() / 8)
        .map(|at| u8::from_str_radix(&bits[at * 8..][..8], 2).unwrap())
        .collect();

    let primitive = scene.meshes().next().unwrap().primitives().next().unwrap();
    assert_eq!(
        primitive
            .material()
            .pbr_metallic_roughness()
            .metallic_factor(),
        0.0
    );
    let reader = primitive.reader(|_| Some(&buffer));
    let positions: Vec<_> = reader.read_positions().unwrap().collect();
    for &[a, b, c] in positions.as_chunks().0 {
        assert_eq!(
            (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]),
            1.0
        );
    }
    let places: Vec<_> = reader.read_tex_coords(0).unwrap().into_f32().collect();
    assert_eq!(
        places,
        positions
            .iter()
            .map(|[x, y, _]| [0.5 + x, 0.5 - y])
            .collect::<Vec<_>>()
    );
    // The bitangent is the normal crossed with the tangent, which is +y: towards the top of the
    // image.
    assert_eq!(
        reader.read_normals().unwrap().collect::<Vec<_>>(),
        [[0.0, 0.0, 1.0]; 6]
    );
    assert_eq!(
        reader.read_tangents().unwrap().collect::<Vec<_>>(),
        [[1.0, 0.0, 0.0, 1.0]; 6]
    );
}

#[test]
fn alpha_chooses_how_the_material_blends() {
    let mode = |alpha| {
        let files = export(
            "a",
            &[("base_color", Content::Color, alpha)],
            Preset::Gltf,
            "",
        );
        gltf::Gltf::from_slice(&files["a.gltf"])
            .unwrap()
            .materials()
            .next()
            .unwrap()
            .alpha_mode()
    };
    assert_eq!(
        [mode(&[1.0; 4]), mode(&[0.5; 4]), mode(&[0.0; 4])],
        [AlphaMode::Opaque, AlphaMode::Blend, AlphaMode::Mask]
    );
}

#[test]
fn the_godot_resource_names_the_files_that_were_written() {
    let files = export(ODD_STEM, &MATERIAL, Preset::Godot, "");
    let text = str::from_utf8(&files["my _wall_ #1 100% é石_.tres"]).unwrap();
    assert!(
        text.starts_with("[gd_resource type=\"ORMMaterial3D\" format=3]\n")
            && text.contains("\ntransparency = 1\n")
    );
    let textures: Vec<Vec<_>> = text
        .lines()
        .filter(|line| line.starts_with("[ext"))
        .map(|line| line.split('"').collect())
        .collect();
    assert_eq!(textures.len(), 5);
    for parts in textures {
        assert!(
            parts.len() == 7 && files.contains_key(parts[3]),
            "{parts:?}"
        );
        assert!(text.contains(&format!("\n{0}_texture = ExtResource(\"{0}\")\n", parts[5])));
    }
}

#[test]
fn godots_parallax_is_as_deep_as_the_normals_say() {
    let angle = |x: u32| (x as f32 + 0.5) / 256.0 * std::f32::consts::TAU;
    let heights = crate::image([256, 256], 1, |x, _, _| 0.5 + 0.5 * angle(x).sin());
    let normals = crate::image([256, 256], 3, |x, _, axis| {
        let slope = 0.02 * std::f32::consts::PI * angle(x).cos();
        0.5 + 0.5 * [-slope, 0.0, 1.0][axis] / slope.hypot(1.0)
    });
    let outputs = [("normal", Content::Vec3), ("height", Content::Float)];
    let file = layout("a", &outputs, Format::Png, Some(Preset::Godot))
        .unwrap()
        .pop()
        .unwrap();
    let sources: Vec<_> = file
        .sources()
        .iter()
        .map(|&output| [&normals, &heights][output])
        .collect();
    let text = String::from_utf8(file.encode([256, 256], &sources).unwrap().bytes).unwrap();
    assert!(text.contains("\nheightmap_scale = 2.00\n"), "{text}");
}

#[test]
fn each_unity_texture_has_its_settings_and_a_guid_of_its_own() {
    let mut guids = BTreeSet::new();
    for (stem, salt) in [(ODD_STEM, "out"), (ODD_STEM, "elsewhere"), ("b", "out")] {
        let files = export(stem, &MATERIAL, Preset::Unity, salt);
        assert_eq!(files, export(stem, &MATERIAL, Preset::Unity, salt));
        for (name, png) in files.iter().filter(|(name, _)| name.ends_with(".png")) {
            let text = str::from_utf8(&files[&format!("{name}.meta")]).unwrap();
            let field = |key: &str| {
                text.lines()
                    .find_map(|line| line.trim().strip_prefix(key))
                    .unwrap()
            };
            assert_eq!(
                field("sRGBTexture: ") == "1",
                read_png(png).info.srgb.is_some()
            );
            assert_eq!(field("textureType: ") == "1", name.ends_with("normal.png"));
            assert_eq!(field("guid: ").len(), 32);
            guids.insert(u128::from_str_radix(field("guid: "), 16).unwrap());
        }
    }
    assert_eq!(guids.len(), 15);
}

#[test]
fn a_material_gives_back_the_light_that_its_map_cannot_hold() {
    let lights: [Output; 4] = [
        ("emissive", Content::Color, &[4.0, 2.0, 1.0, 1.0]),
        ("emissive", Content::Vec3, &[0.5, 1.25, 0.0]),
        ("emissive", Content::Float, &[300.0]),
        ("emissive", Content::Vec3, &[0.5, 0.25, 1.0]),
    ];
    for light in lights {
        let outputs = [MATERIAL[0], MATERIAL[1], MATERIAL[5], light];
        let gltf = export("a", &outputs, Preset::Gltf, "");
        let scene: serde_json::Value = serde_json::from_slice(&gltf["a.gltf"]).unwrap();
        let extension = "KHR_materials_emissive_strength";
        let in_gltf = scene["materials"][0]["extensions"][extension]["emissiveStrength"].as_f64();
        assert_eq!(scene["extensionsUsed"][0] == extension, in_gltf.is_some());

        let godot = export("a", &outputs, Preset::Godot, "");
        let mut lines = str::from_utf8(&godot["a.tres"]).unwrap().lines();
        let in_godot = lines.find_map(|line| {
            line.strip_prefix("emission_energy_multiplier = ")?
                .parse()
                .ok()
        });

        for (files, strength) in [(gltf, in_gltf), (godot, in_godot)] {
            assert_eq!(strength.is_some(), light.2.iter().any(|&value| value > 1.0));
            for (&code, &value) in read_png(&files["a_emissive.png"]).codes.iter().zip(light.2) {
                assert_eq!(
                    f64::from(code),
                    (255.0 * to_srgb(f64::from(value) / strength.unwrap_or(1.0))).round()
                );
            }
        }
    }
}

#[test]
fn an_exr_holds_its_own_light() {
    let files = layout(
        "a",
        &[("emissive", Content::Float)],
        Format::Exr,
        Some(Preset::Godot),
    )
    .unwrap();
    let light = flat([1, 1], &[4.0]);
    let bytes = files[0].encode([1, 1], &[&light]).unwrap().bytes;
    assert_eq!(
        **texgraph_images::decode(&bytes, "a.exr").unwrap().image(),
        light
    );
    assert!(
        !String::from_utf8(files[1].encode([1, 1], &[]).unwrap().bytes)
            .unwrap()
            .contains("energy")
    );
}

#[test]
fn unity_is_asked_to_keep_the_coverage_of_a_cutout_alone() {
    let keeps = |opacity| {
        let files = export(
            "a",
            &[MATERIAL[0], ("opacity", Content::Float, opacity)],
            Preset::Unity,
            "",
        );
        str::from_utf8(&files["a_Albedo.png.meta"])
            .unwrap()
            .contains("\n    mipMapsPreserveCoverage: 1\n")
    };
    assert_eq!(
        [keeps(&[0.0]), keeps(&[0.5]), keeps(&[1.0])],
        [true, false, false]
    );
}
