//! How a MaterialX document's pictures are found, filtered and decoded.

use crate::command::{Sandbox, report};
use crate::exported::{Gltf, assert_close, linear};
use crate::materialx::{assert_texel, sandbox};
use crate::pictures::grey_bmp;
use serde_json::{Value, json};

/// A document whose output `out` is an `image` with these attributes on its file, and these inputs.
fn image(type_name: &str, file: &str, inputs: &str) -> Sandbox {
    sandbox(&format!(
        "<image name='i' type='{type_name}'><input name='file' type='filename' {file}/>{inputs}</image>
        <output name='out' type='{type_name}' nodename='i'/>"
    ))
}

fn flat_bmp(grey: u8) -> Vec<u8> {
    grey_bmp([1, 1], &[grey])
}

/// Every fourth column is white, and neither of the two nearest the middle of a group of four is.
fn threads_bmp() -> Vec<u8> {
    let greys: Vec<u8> = (0..64 * 64)
        .map(|at| if at % 4 == 0 { 255 } else { 0 })
        .collect();
    grey_bmp([64, 64], &greys)
}

fn sample(sandbox: &Sandbox, flags: &str) -> Value {
    sandbox.json(format!("sample a.mtlx --size 16 --at 3,3 {flags}").trim_end())
}

#[test]
fn a_shrunken_picture_keeps_its_mean_in_linear_light() {
    for (type_name, space) in [("float", "raw"), ("color3", "srgb_texture")] {
        let sandbox = image(
            type_name,
            &format!("value='t.bmp' colorspace='{space}'"),
            "",
        );
        sandbox.write("t.bmp", threads_bmp());
        assert_texel(&sample(&sandbox, ""), "out", &[0.25]);
        assert_texel(&sample(&sandbox, "--unfiltered-pictures"), "out", &[0.0]);
    }
}

#[test]
fn a_picture_that_tiling_shrinks_is_filtered_and_one_at_its_own_size_is_not() {
    for (tiling, brightest) in [(1, 1.0), (8, 0.25)] {
        let sandbox = sandbox(&format!(
            "<tiledimage name='i' type='float'><input name='file' type='filename' value='t.bmp'/>
            <input name='uvtiling' type='vector2' value='{tiling}, {tiling}'/></tiledimage>
            <output name='out' type='float' nodename='i'/>"
        ));
        sandbox.write("t.bmp", threads_bmp());
        let out = &sandbox.json("sample a.mtlx --size 64")["outputs"]["out"];
        let measured = ["mean", "max"].map(|key| out[key][0].as_f64().unwrap());
        assert_close(&measured, &[0.25, brightest]);
    }
}

#[test]
fn a_clamped_picture_does_not_bleed_across_its_edge_when_it_shrinks() {
    let clamp = "<input name='uaddressmode' type='string' value='clamp'/>";
    let sandbox = image("float", "value='t.bmp'", clamp);
    let greys: Vec<u8> = (0..60 * 60)
        .map(|at| if at % 60 < 30 { 0 } else { 255 })
        .collect();
    sandbox.write("t.bmp", grey_bmp([60, 60], &greys));
    assert_texel(
        &sandbox.json("sample a.mtlx --size 8 --at 0,3"),
        "out",
        &[0.0],
    );
    assert_texel(
        &sandbox.json("sample a.mtlx --size 8 --at 7,3"),
        "out",
        &[1.0],
    );
}

#[test]
fn a_small_bake_holds_one_large_picture_at_a_time() {
    let peak_with = |count: usize| {
        let mut body = String::from("<constant name='sum0' type='float'/>");
        for at in 0..count {
            body += &format!(
                "<image name='i{at}' type='float'><input name='file' type='filename' value='{at}.bmp'/></image>
                <add name='sum{}' type='float'><input name='in1' type='float' nodename='sum{at}'/>
                <input name='in2' type='float' nodename='i{at}'/></add>",
                at + 1
            );
        }
        let sandbox = sandbox(&format!(
            "{body}<output name='out' type='float' nodename='sum{count}'/>"
        ));
        for at in 0..count {
            sandbox.write(
                &format!("{at}.bmp"),
                grey_bmp([1024, 1024], &vec![at as u8; 1 << 20]),
            );
        }
        sandbox.json("info a.mtlx --size 64")["peak_memory"]
            .as_f64()
            .unwrap()
    };
    assert!(peak_with(8) < 2.0 * peak_with(1));
}

#[test]
fn colour_spaces_are_known_by_the_names_that_tools_write() {
    let stored = 128.0 / 255.0_f64;
    let srgb = [
        "srgb_texture",
        "srgb_tx",
        "sRGB",
        "Utility - sRGB - Texture",
        "srgb_rec709_scene",
        "sRGB Encoded Rec.709 (sRGB)",
    ];
    let unchanged = [
        "Raw",
        "Non-Color",
        "lin_rec709_scene",
        "scene-linear Rec.709-sRGB",
        "ACEScg",
    ];
    let gamma = ["g22_rec709_tx", "Gamma 2.2 Rec.709 - Texture"];
    for (names, wanted) in [
        (&srgb[..], linear(stored)),
        (&unchanged, stored),
        (&gamma, stored.powf(2.2)),
    ] {
        for name in names {
            let sandbox = image("color3", &format!("value='g.bmp' colorspace='{name}'"), "");
            sandbox.write("g.bmp", flat_bmp(128));
            assert_texel(&sample(&sandbox, ""), "out", &[wanted; 3]);
        }
    }
}

#[test]
fn a_source_colour_space_replaces_that_of_the_file() {
    let stored = 128.0 / 255.0;
    for (source, own, wanted) in [
        ("sRGB", "raw", linear(stored)),
        ("raw", "srgb_texture", stored),
        ("auto", "srgb_texture", linear(stored)),
    ] {
        let sandbox = sandbox(&format!(
            "<UsdUVTexture name='t' type='multioutput'>
            <input name='file' type='filename' value='g.bmp' colorspace='{own}'/>
            <input name='sourceColorSpace' type='string' value='{source}'/></UsdUVTexture>
            <output name='out' type='color3' nodename='t' output='rgb'/>"
        ));
        sandbox.write("g.bmp", flat_bmp(128));
        assert_texel(&sample(&sandbox, ""), "out", &[wanted]);
    }
}

#[test]
fn a_picture_is_looked_for_beside_the_document_and_then_along_the_path() {
    let sandbox = image("float", "value='maps/g.bmp'", "");
    let with_variable = |flags: &str| {
        let line = format!("sample a.mtlx --size 1 --at 0,0 --json {flags}");
        let mut command = sandbox.command(&line.split_whitespace().collect::<Vec<_>>());
        report(
            &command
                .env("MATERIALX_SEARCH_PATH", "far")
                .output()
                .unwrap(),
        )
        .1
    };
    sandbox.write("far/maps/g.bmp", flat_bmp(51));
    assert_eq!(
        sample(&sandbox, "")["diagnostics"][0]["code"],
        "missing-image"
    );
    assert_texel(&with_variable(""), "out", &[0.2]);
    sandbox.write("near/maps/g.bmp", flat_bmp(102));
    assert_texel(&with_variable("--search-path near"), "out", &[0.4]);
    sandbox.write("maps/g.bmp", flat_bmp(153));
    assert_texel(&with_variable("--search-path near"), "out", &[0.6]);
    assert_eq!(
        sandbox.error("check a.mtlx --search-path absent")["code"],
        "io"
    );
}

#[test]
fn a_layer_picks_channels_of_an_exr() {
    use exr::prelude::{AnyChannel, AnyChannels, FlatSamples, Image, WritableImage};

    let channel = |(name, value)| AnyChannel::new(name, FlatSamples::F32(vec![value]));
    let channels = [
        ("R", 0.125),
        ("G", 0.0),
        ("B", 0.0),
        ("wear.R", 0.25),
        ("wear.G", 0.5),
        ("wear.B", 0.75),
    ];
    let channels = AnyChannels::sort(channels.into_iter().map(channel).collect());
    let passes = Image::from_channels((1, 1), channels);
    let with_layer = |layer: &str| {
        let input = format!("<input name='layer' type='string' value='{layer}'/>");
        let sandbox = image("color3", "value='p.exr'", &input);
        passes.write().to_file(sandbox.path("p.exr")).unwrap();
        sandbox
    };
    assert_texel(&sample(&with_layer(""), ""), "out", &[0.125, 0.0, 0.0]);
    assert_texel(&sample(&with_layer("wear"), ""), "out", &[0.25, 0.5, 0.75]);
    let error = with_layer("dirt").error("check a.mtlx");
    assert!(
        error["message"]
            .to_string()
            .contains("no layer `dirt`, only `wear`"),
        "{error}"
    );
}

#[test]
fn a_file_without_layers_is_read_whole() {
    for (layer, warnings) in [("0", 0), ("wear", 1)] {
        let input = format!("<input name='layer' type='string' value='{layer}'/>");
        let sandbox = image("float", "value='g.bmp'", &input);
        sandbox.write("g.bmp", flat_bmp(51));
        let report = sample(&sandbox, "");
        assert_texel(&report, "out", &[0.2]);
        assert_eq!(report["diagnostics"].as_array().unwrap().len(), warnings);
    }
}

#[test]
fn a_set_of_tiles_gives_one_material_a_tile() {
    let sandbox = sandbox(
        "<image name='c' type='color3'><input name='file' type='filename' value='c.<UDIM>.bmp'/></image>
        <image name='r' type='float'><input name='file' type='filename' value='r_<UVTILE>.bmp'/>
        <input name='default' type='float' value='0.9'/></image>
        <gltf_pbr name='s' type='surfaceshader'><input name='base_color' type='color3' nodename='c'/>
        <input name='roughness' type='float' nodename='r'/></gltf_pbr>",
    );
    sandbox.write("c.1002.bmp", flat_bmp(51));
    sandbox.write("c.1013.bmp", flat_bmp(102));
    sandbox.write("r_u3_v2.bmp", flat_bmp(153));

    let report = sandbox.json("bake a.mtlx --size 4 --preset gltf");
    assert_eq!(report["graphs"][1]["tile"], 1013);
    let warning = report["diagnostics"][0]["message"].to_string();
    assert!(warning.contains("has no file for 1002"), "{warning}");
    for (tile, grey, roughness) in [(1002, 0.2, 0.9), (1013, 0.4, 0.6)] {
        let gltf = Gltf::read(&sandbox, &format!("a.{tile}"));
        assert_close(&gltf.base_color(), &[grey]);
        assert_close(&gltf.roughness_and_metallic(), &[roughness]);
    }

    sandbox.json("bake a.mtlx --size 4 --set udim=1013 --output base_color -o one");
    assert_eq!(sandbox.list("one"), ["a_base_color.1013.png"]);
    assert_eq!(
        sandbox.json("info a.mtlx")["materials"][0]["tiles"],
        json!([1002, 1013])
    );
}
