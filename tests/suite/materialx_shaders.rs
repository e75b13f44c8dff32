//! MaterialX's shaders and materials, as they reach an engine.

use crate::command::Sandbox;
use crate::exported::{Gltf, assert_close, texels};
use crate::materialx::{document, sandbox};
use serde_json::{Value, json};

/// The node `ramp`, which rises from 0 to 1, and `tint`, which rises from black to orange.
const RAMPS: &str = "
<ramplr name='ramp' type='float'><input name='valuer' type='float' value='1'/></ramplr>
<ramplr name='tint' type='color3'><input name='valuer' type='color3' value='1, 0.5, 0'/></ramplr>";

/// A node whose inputs are given as `name:type=value`, or as `name:type@node` for a connection.
fn node(category: &str, name: &str, type_name: &str, inputs: &str) -> String {
    let mut xml = format!("<{category} name='{name}' type='{type_name}'>");
    for input in inputs.split_whitespace() {
        let (name, rest) = input.split_once(':').unwrap();
        let (type_name, value) = rest.split_once(['=', '@']).unwrap();
        let source = match value.split_once('.') {
            _ if rest.contains('=') => format!("value='{value}'"),
            Some((node, output)) => format!("nodename='{node}' output='{output}'"),
            None => format!("nodename='{value}'"),
        };
        xml += &format!("<input name='{name}' type='{type_name}' {source}/>");
    }
    xml + &format!("</{category}>")
}

fn material(name: &str, shader: &str, inputs: &str) -> String {
    let shader_name = format!("{name}_shader");
    let connection = format!("surfaceshader:surfaceshader@{shader_name}");
    node(shader, &shader_name, "surfaceshader", inputs)
        + &node("surfacematerial", name, "material", &connection)
}

fn with_shader(shader: &str, inputs: &str) -> Sandbox {
    sandbox(&(material("M", shader, inputs) + RAMPS))
}

/// Bakes to glTF, and gives the report.
fn bake(sandbox: &Sandbox) -> Value {
    let report = sandbox.json("bake a.mtlx --preset gltf --size 16");
    assert_eq!(report["diagnostics"], json!([]));
    report["graphs"][0].clone()
}

#[test]
fn every_shader_exports_its_defaults() {
    for (shader, grey, roughness, metallic, light) in [
        ("standard_surface", 0.8, 0.2, 0.0, 0.0),
        ("open_pbr_surface", 0.8, 0.3, 0.0, 0.0),
        ("gltf_pbr", 1.0, 1.0, 1.0, 0.0),
        ("UsdPreviewSurface", 0.18, 0.5, 0.0, 0.0),
        ("disney_principled", 0.16, 0.5, 0.0, 0.0),
        ("surface_unlit", 0.0, 1.0, 0.0, 1.0),
    ] {
        let sandbox = with_shader(shader, "");
        assert_eq!(bake(&sandbox)["notes"], json!([]), "{shader}");
        assert_eq!(sandbox.list("out"), ["a.gltf"], "{shader}");
        let gltf = Gltf::read(&sandbox, "a");
        assert_close(&gltf.base_color(), &[grey, grey, grey, 1.0]);
        assert_close(&gltf.roughness_and_metallic(), &[roughness, metallic]);
        assert_close(&gltf.emissive(), &[light; 3]);
    }
}

#[test]
fn a_constant_reaches_every_engine() {
    let inputs = "base_color:color3@tint specular_roughness:float=0.3 metalness:float=1";
    let sandbox = with_shader("standard_surface", inputs);
    for preset in ["gltf", "godot", "unity", "unreal"] {
        sandbox.json(&format!("bake a.mtlx --size 4 --preset {preset}"));
    }
    assert_close(
        &Gltf::read(&sandbox, "a").roughness_and_metallic(),
        &[0.3, 1.0],
    );
    let resource = String::from_utf8(sandbox.read("out/a.tres")).unwrap();
    assert!(
        resource.contains("roughness = 0.3\nmetallic = 1.0\n"),
        "{resource}"
    );
    assert_close(
        &texels(&sandbox, "out/a_mask.png")[0],
        &[1.0, 1.0, 0.0, 0.7],
    );
    assert_close(&texels(&sandbox, "out/a_orm.png")[0], &[1.0, 0.3, 1.0]);
}

#[test]
fn a_constant_is_packed_beside_a_map() {
    let sandbox = with_shader("gltf_pbr", "roughness:float@ramp metallic:float=0.25");
    bake(&sandbox);
    assert_close(
        &Gltf::read(&sandbox, "a").roughness_and_metallic(),
        &[0.5, 0.25],
    );
}

#[test]
fn weights_multiply_their_colours_and_emission_keeps_its_strength() {
    for (shader, inputs, base_color, emissive) in [
        (
            "standard_surface",
            "base:float=0.5 base_color:color3@tint emission:float=8 emission_color:color3@tint",
            [0.25, 0.125, 0.0],
            [4.0, 2.0, 0.0],
        ),
        (
            "standard_surface",
            "coat:float=0.5 coat_color:color3=1,0.5,0 emission_color:color3@tint",
            [0.8, 0.6, 0.4],
            [0.0; 3],
        ),
        (
            "open_pbr_surface",
            "base_weight:float@ramp emission_luminance:float=1000 emission_color:color3=1,0.5,0",
            [0.4; 3],
            [1000.0, 500.0, 0.0],
        ),
        (
            "gltf_pbr",
            "emissive:color3@tint emissive_strength:float=3",
            [1.0; 3],
            [1.5, 0.75, 0.0],
        ),
        (
            "surface_unlit",
            "emission:float=0.5 emission_color:color3@tint",
            [0.0; 3],
            [0.25, 0.125, 0.0],
        ),
    ] {
        let sandbox = with_shader(shader, inputs);
        bake(&sandbox);
        let gltf = Gltf::read(&sandbox, "a");
        assert_close(&gltf.base_color(), &base_color);
        assert_close(&gltf.emissive(), &emissive);
    }
}

#[test]
fn opacity_obeys_the_shaders_mode() {
    for (shader, inputs, mode, opacity) in [
        ("gltf_pbr", "alpha:float@ramp", "OPAQUE", 1.0),
        (
            "gltf_pbr",
            "alpha:float@ramp alpha_mode:integer=1 alpha_cutoff:float=0.75",
            "MASK",
            0.25,
        ),
        (
            "gltf_pbr",
            "alpha:float@ramp alpha_mode:integer=2",
            "BLEND",
            0.5,
        ),
        (
            "UsdPreviewSurface",
            "opacity:float@ramp opacityThreshold:float=0.25",
            "MASK",
            0.75,
        ),
        ("UsdPreviewSurface", "opacity:float=0.4", "BLEND", 0.4),
        ("standard_surface", "opacity:color3=0,1,0", "BLEND", 0.674),
    ] {
        let sandbox = with_shader(shader, inputs);
        bake(&sandbox);
        let gltf = Gltf::read(&sandbox, "a");
        assert_eq!(gltf.material()["alphaMode"], mode, "{inputs}");
        assert_close(&gltf.base_color()[3..], &[opacity]);
    }
}

const LAYERS: &str = "transmission:float=0.5 coat:float@ramp sheen:float=0.5 specular_IOR:float=1.33 \
                      specular_anisotropy:float=0.5 thin_film_thickness:float=400 subsurface:float=0.2";

#[test]
fn further_layers_go_to_the_extensions_of_gltf() {
    let sandbox = with_shader("standard_surface", LAYERS);
    let report = bake(&sandbox);
    assert_eq!(
        report["notes"],
        json!(["left out of the material `M`: `subsurface`"])
    );

    let gltf = Gltf::read(&sandbox, "a");
    assert_eq!(gltf.extension("transmission")["transmissionFactor"], 0.5);
    assert_eq!(gltf.extension("ior")["ior"], 1.33);
    assert_eq!(
        gltf.extension("sheen")["sheenColorFactor"],
        json!([0.5, 0.5, 0.5])
    );
    assert_eq!(
        gltf.extension("iridescence")["iridescenceThicknessMaximum"],
        400.0
    );
    assert_close(
        &gltf.data_map(&gltf.extension("clearcoat")["clearcoatTexture"]),
        &[0.5],
    );

    // Both models give the same two widths to the highlight.
    let narrow = gltf.roughness_and_metallic()[0].powi(2);
    let strength = gltf.extension("anisotropy")["anisotropyStrength"]
        .as_f64()
        .unwrap();
    let wide = narrow + (1.0 - narrow) * strength.powi(2);
    let aspect = 0.5_f64.sqrt();
    assert_close(&[narrow / 0.04, wide / 0.04], &[aspect, 1.0 / aspect]);
}

#[test]
fn one_note_lists_what_another_engine_lacks() {
    let report =
        with_shader("standard_surface", LAYERS).json("bake a.mtlx --size 4 --preset godot");
    let notes = report["graphs"][0]["notes"].as_array().unwrap();
    assert_eq!(notes.len(), 1, "{notes:?}");
    for role in [
        "subsurface",
        "transmission",
        "clearcoat",
        "sheen_color",
        "anisotropy",
    ] {
        assert!(
            notes[0].to_string().contains(&format!("`{role}`")),
            "{notes:?}"
        );
    }
}

#[test]
fn a_translation_node_feeds_another_shader() {
    let inputs = "base:float=0.5 base_color:color3@tint specular_roughness:float=0.7";
    let translation = node("standard_surface_to_gltf_pbr", "t", "multioutput", inputs);
    let inputs = "base_color:color3@t.base_color_out roughness:float@t.roughness_out \
                  metallic:float@t.metallic_out";
    let sandbox = sandbox(&(translation + &material("M", "gltf_pbr", inputs) + RAMPS));
    bake(&sandbox);
    let gltf = Gltf::read(&sandbox, "a");
    assert_close(&gltf.base_color(), &[0.25, 0.125, 0.0]);
    assert_close(&gltf.roughness_and_metallic(), &[0.7, 0.0]);
}

#[test]
fn a_shader_inside_a_definition_keeps_its_constants() {
    let definition = "
    <nodedef name='ND_paint' node='paint'>
      <input name='gloss' type='float' value='0'/><output name='out' type='surfaceshader'/>
    </nodedef>
    <nodegraph name='NG_paint' nodedef='ND_paint'>
      <standard_surface name='s' type='surfaceshader'>
        <input name='coat' type='float' interfacename='gloss'/><input name='metalness' type='float' value='1'/>
      </standard_surface>
      <output name='out' type='surfaceshader' nodename='s'/>
    </nodegraph>";
    let sandbox = sandbox(&(material("M", "paint", "gloss:float=0.75") + definition));
    bake(&sandbox);
    let gltf = Gltf::read(&sandbox, "a");
    assert_close(&gltf.roughness_and_metallic(), &[0.2, 1.0]);
    assert_eq!(gltf.extension("clearcoat")["clearcoatFactor"], 0.75);
}

#[test]
fn a_graph_of_bsdfs_is_refused() {
    let diffuse = node("oren_nayar_diffuse_bsdf", "d", "BSDF", "");
    let sandbox = sandbox(&(diffuse + &material("M", "surface", "bsdf:BSDF@d")));
    let output = sandbox.run("bake a.mtlx --preset gltf");
    assert_eq!(output.status.code(), Some(1));
    assert!(String::from_utf8_lossy(&output.stderr).contains("from BSDFs"));
    assert_eq!(sandbox.list("out"), [""; 0]);
}

#[test]
fn an_input_that_the_shader_lacks_is_a_warning() {
    let report = with_shader("standard_surface", "metalnes:float=1").json("check a.mtlx");
    assert_eq!(report["diagnostics"][0]["code"], "unknown-port");
    assert!(
        report["diagnostics"][0]["help"]
            .to_string()
            .contains("metalness")
    );
}

#[test]
fn several_materials_each_export_and_one_can_be_picked() {
    let body = material("Paint", "gltf_pbr", "base_color:color3@tint")
        + &material(
            "Steel",
            "gltf_pbr",
            "roughness:float@ramp base_color:color3=0.6,0.6,0.6",
        );
    let sandbox = sandbox(&(body + RAMPS));
    bake(&sandbox);
    assert_close(&Gltf::read(&sandbox, "a").base_color(), &[0.5, 0.25, 0.0]);
    let steel = Gltf::read(&sandbox, "a_Steel");
    assert_eq!(steel.material()["name"], "Steel");
    assert_close(&steel.base_color(), &[0.6; 3]);
    assert_close(&steel.roughness_and_metallic(), &[0.5, 1.0]);

    sandbox.json("bake a.mtlx --size 16 --preset gltf --material Steel -o one");
    for file in sandbox.list("one") {
        assert!(file.starts_with("a_Steel"), "{file}");
    }
    assert_eq!(
        sandbox.read("one/a_Steel.gltf"),
        sandbox.read("out/a_Steel.gltf")
    );

    // An imported graph holds the same materials.
    sandbox.json("import a.mtlx -o a.ron");
    sandbox.json("bake a.ron --size 16 --preset gltf -o again");
    assert_eq!(sandbox.list("again"), sandbox.list("out"));
    for file in sandbox.list("out") {
        assert_eq!(
            sandbox.read(&format!("again/{file}")),
            sandbox.read(&format!("out/{file}"))
        );
    }
}

#[test]
fn a_displacement_keeps_its_shape_with_a_scale_and_an_offset() {
    let wave = node("ramplr", "wave", "float", "valuel:float=-1 valuer:float=3");
    let lift = node(
        "displacement",
        "d",
        "displacementshader",
        "displacement:float@wave scale:float=2",
    );
    let surface = node("standard_surface", "s", "surfaceshader", "");
    let shaders = "surfaceshader:surfaceshader@s displacementshader:displacementshader@d";
    let sandbox =
        sandbox(&(wave + &lift + &surface + &node("surfacematerial", "M", "material", shaders)));

    // The second bake comes from the cache.
    for _ in 0..2 {
        let report = bake(&sandbox);
        let files = report["outputs"].as_array().unwrap();
        let height = files.iter().find(|file| file["name"] == "height").unwrap();
        let scale = height["scale"].as_f64().unwrap();
        let offset = height["offset"].as_f64().unwrap();
        for (column, texel) in texels(&sandbox, "out/a_height.png")[..16]
            .iter()
            .enumerate()
        {
            let u = (column as f64 + 0.5) / 16.0;
            assert!((texel[0] * scale + offset - 2.0 * (4.0 * u - 1.0)).abs() < 1e-3);
        }
        assert!(
            report["notes"]
                .to_string()
                .contains("scale 7.5 and offset -1.75")
        );
    }
}

#[test]
fn a_file_as_tools_save_it_reads_as_the_clean_one() {
    let include = "<xi:include href='../../libraries/stdlib/stdlib_defs.mtlx'/>";
    let shader = node("gltf_pbr", "s", "surfaceshader", "roughness:float=0.3");
    let material = node("surfacematerial", "M", "material", "surfaceshader:string@s");
    let body = shader + &material + include;
    let sandbox = Sandbox::new();
    sandbox.write(
        "a.mtlx",
        format!("\r\n\n  <?xml version=\"1.0\"?>\n{}", document(&body)),
    );
    bake(&sandbox);
    assert_close(
        &Gltf::read(&sandbox, "a").roughness_and_metallic(),
        &[0.3, 1.0],
    );
}
