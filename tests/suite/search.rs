//! A search finds the node type that people mean.

use crate::command::Sandbox;
use crate::library_subject::types;
use texgraph::{Kind, OpenWire, Session, search_types, search_types_for};

/// What is typed, and what should come first.
const MEANT: &[(&str, &str)] = &[
    ("blur", "filter/blur"),
    ("BLURS", "filter/blur"),
    ("blurr", "filter/blur"),
    ("blur slope", "filter/slope_blur"),
    ("brick", "pattern/bricks"),
    ("brick wall", "pattern/bricks"),
    ("Brick Texture", "pattern/bricks"),
    ("perlim", "noise/perlin"),
    ("per", "noise/perlin"),
    ("noise/perlin", "noise/perlin"),
    ("vornoi", "noise/voronoi"),
    ("worley", "noise/voronoi"),
    ("Clouds 2", "noise/clouds"),
    ("BnW Spots 3", "noise/spots"),
    ("fibers", "noise/fibres"),
    ("colour ramp", "color/gradient_map"),
    ("ColorRamp", "color/gradient_map"),
    ("Transformation 2D", "space/transform"),
    ("floodfill", "region/flood_fill"),
    ("high pass", "filter/highpass"),
    ("flood fill to gradient", "region/fill_to_gradient"),
    ("ao", "surface/ambient_occlusion"),
    ("normal map", "surface/normal"),
    ("height to normal", "surface/normal"),
    ("normal to height", "surface/normal_to_height"),
    ("lerp", "math/mix"),
    ("overlay", "color/blend"),
    ("pixel processor", "expr"),
    ("chessboard", "pattern/checker"),
    ("hexagon", "pattern/hexagons"),
    ("noise", "noise/perlin"),
    ("blend", "color/blend"),
    ("levels", "color/levels"),
    ("normal", "surface/normal"),
    ("color", "value"),
    ("mix", "math/mix"),
    ("transform", "space/transform"),
    ("mul", "math/multiply"),
    ("sub", "math/subtract"),
    ("invert", "color/invert"),
    ("tile sampler", "place/tile_sampler"),
    ("warp", "filter/warp"),
    ("gradient", "source/linear_gradient"),
    ("curve", "color/curve"),
    ("edge", "filter/edge_detect"),
    ("scratch", "pattern/scratches"),
    ("dirt", "noise/dirt"),
    ("shape", "pattern/shape"),
    ("rotate", "space/transform"),
    ("offset", "space/transform"),
    ("hue", "color/hsv"),
    ("contrast", "color/levels"),
    ("grey", "color/luminance"),
    ("image", "source/bitmap"),
    ("uniform", "value"),
    ("scatter", "place/splatter"),
    ("hist", "color/histogram_scan"),
    ("flood", "region/flood_fill"),
    ("bump", "surface/normal"),
    ("b", "color/blend"),
    ("n", "surface/normal"),
    ("t", "space/transform"),
    ("tr", "space/transform"),
    ("p", "noise/perlin"),
    ("l", "color/levels"),
];

#[test]
fn what_people_mean_comes_first() {
    let subjects = types(&Session::default());
    let search = |query: &str| {
        let known = subjects.iter().map(|one| (&*one.name, &one.node_type));
        search_types(query, known)
    };
    let mut wrong = Vec::new();
    let own_names = subjects.iter().map(|one| (&*one.name, &*one.name));
    for (query, meant) in MEANT.iter().copied().chain(own_names) {
        let found = search(query);
        if found.first() != Some(&meant) {
            wrong.push(format!("{query}: {:?}", &found[..found.len().min(3)]));
        }
    }
    assert!(wrong.is_empty(), "{wrong:#?}");

    // Several types may share an alias, or have it for a name.
    for subject in &subjects {
        for alias in subject.node_type.aliases() {
            assert!(search(alias).contains(&&*subject.name), "{alias}");
        }
    }
    assert!(
        search("noise")[..8]
            .iter()
            .all(|name| name.starts_with("noise/"))
    );
    assert_eq!(search(" ").len(), subjects.len());
    for nonsense in ["qqzzx", "???", "ß∂ƒ漢字", &"z".repeat(100_000)] {
        assert_eq!(search(nonsense), [""; 0]);
    }
}

#[test]
fn types_that_fit_a_wire_come_first_unless_another_is_named() {
    let subjects = types(&Session::default());
    let search = |wire, query| {
        let known = subjects.iter().map(|one| (&*one.name, &one.node_type));
        search_types_for(wire, query, known)
    };
    let from_normals = OpenWire::From(Kind::Vec3);
    assert_eq!(search(from_normals, "nor")[0], "surface/normal_combine");
    assert_eq!(search(from_normals, "perlin")[0], "noise/perlin");
    assert_eq!(
        search(OpenWire::From(Kind::Float), "p")[0],
        "color/palettize"
    );
    assert_eq!(search(OpenWire::From(Kind::Float), "")[0], "color/blend");
    assert_eq!(search(OpenWire::From(Kind::Curve), "")[0], "color/curve");
    assert!(!search(OpenWire::To(Kind::Float), "")[..20].contains(&"color/gradient_map"));
}

#[test]
fn the_command_line_searches_library_folders_and_shows_aliases() {
    let sandbox = Sandbox::new();
    sandbox.write(
        "lib/moss.ron",
        r#"Graph(doc: "Green.", aliases: ["Bryophyte Mat"])"#,
    );
    let found = sandbox.json("nodes --lib lib --search bryophytes mat");
    assert_eq!(found["nodes"][0]["type"], "moss");
    assert_eq!(found["nodes"][0]["aliases"][0], "Bryophyte Mat");
    assert_eq!(
        sandbox.json("nodes --search qqzzx")["nodes"],
        serde_json::json!([])
    );

    let shown = String::from_utf8(sandbox.run("nodes moss --lib lib").stdout).unwrap();
    assert!(shown.contains("Also called: Bryophyte Mat"), "{shown}");
    assert_eq!(
        sandbox.error("nodes pixel_processor")["help"],
        "did you mean `expr`?"
    );
}
