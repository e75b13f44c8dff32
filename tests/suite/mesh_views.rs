//! The material on its mesh: in `preview --mesh`, and in the file of `--preset gltf`.

use crate::command::Sandbox;
use crate::exported::texels;
use serde_json::Value;

/// A square that faces along z, with the maps upright on it.
const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\n\
    vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n";
/// The same, with the maps mirrored from left to right, and then from top to bottom.
const MIRRORED: [&str; 2] = ["f 1/2 2/1 3/4 4/3", "f 1/4 2/3 3/2 4/1"];
/// Two squares side by side. The wooden leaf has tile 1001, and the iron frame 1002.
const DOOR: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nv 2 0 0\nv 2 1 0\n\
    vt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nvt 2 0\nvt 2 1\n\
    o leaf\nusemtl wood\nf 1/1 2/2 3/3 4/4\no frame\nusemtl iron\nf 2/2 5/5 6/6 3/3\n";

/// The preview of small maps has views of this side, with this gap around them.
const SIDE: usize = 441;
const GAP: usize = 12;
const FRONT: usize = 0;
const BACK: usize = 2;

fn mirrored(face: &str) -> String {
    SQUARE.replace("f 1/1 2/2 3/3 4/4", face)
}

/// A folder with `m.obj`, and `g.ron`, whose outputs are these expressions.
fn sandbox(mesh: &str, outputs: &[(&str, &str)]) -> Sandbox {
    let mut nodes = String::new();
    let mut wires = String::new();
    for (name, code) in outputs {
        nodes += &format!(r#""{name}": (type: "expr", values: {{"code": "{code}"}}),"#);
        wires += &format!(r#""{name}": "{name}","#);
    }
    let sandbox = Sandbox::new();
    sandbox.write("m.obj", mesh);
    let graph = format!("Graph(size: 16, nodes: {{{nodes}}}, outputs: {{{wires}}})");
    sandbox.write("g.ron", graph);
    sandbox
}

struct Preview(Vec<[f64; 4]>);

impl Preview {
    fn new(mesh: &str, outputs: &[(&str, &str)]) -> Self {
        let sandbox = sandbox(mesh, outputs);
        sandbox.json("preview g.ron --mesh m.obj -o p.png");
        Self(texels(&sandbox, "p.png"))
    }

    /// The pixel at these shares of a view's side, from its top left.
    fn at(&self, view: usize, across: f64, down: f64) -> [f64; 4] {
        let place = |cell: usize, share| GAP + cell * (SIDE + GAP) + (share * SIDE as f64) as usize;
        self.0[place(view / 2, down) * (2 * SIDE + 3 * GAP) + place(view % 2, across)]
    }

    /// Which of red and green are bright there.
    fn lights(&self, view: usize, across: f64, down: f64) -> [bool; 2] {
        let [red, green, blue, _] = self.at(view, across, down);
        [red, green].map(|channel| channel > blue + 0.2)
    }
}

#[test]
fn the_maps_are_upright_from_the_front_and_mirrored_from_the_back() {
    // Red on the right, and green in the lower half.
    let colors = "vec3(step(0.5, x), step(0.5, y), 0)";
    let preview = Preview::new(SQUARE, &[("base_color", colors)]);
    assert_eq!(preview.lights(FRONT, 0.3, 0.3), [false, false]);
    assert_eq!(preview.lights(FRONT, 0.7, 0.3), [true, false]);
    assert_eq!(preview.lights(FRONT, 0.3, 0.7), [false, true]);
    assert_eq!(preview.lights(BACK, 0.3, 0.3), [true, false]);
}

#[test]
fn the_far_side_of_the_maps_does_not_bleed_in() {
    let preview = Preview::new(SQUARE, &[("base_color", "vec3(step(0.5, x), 0, 0)")]);
    let row = (0..SIDE).map(|column| preview.lights(FRONT, column as f64 / SIDE as f64, 0.5)[0]);
    let is_red: Vec<bool> = row.collect();
    assert!(!is_red[..SIDE * 2 / 5].contains(&true));
    assert!(is_red[SIDE * 2 / 3]);
}

#[test]
fn a_normal_map_follows_mirrored_uvs() {
    let brightness = |mesh: &str, normal| {
        let outputs = [("base_color", "vec3(0.5, 0.5, 0.5)"), ("normal", normal)];
        Preview::new(mesh, &outputs).at(FRONT, 0.5, 0.5)[1]
    };
    // These lean up and to the left on their meshes, which is towards the key light.
    let towards = brightness(SQUARE, "vec3(0.3, 0.75, 0.88)");
    let across = brightness(&mirrored(MIRRORED[0]), "vec3(0.7, 0.75, 0.88)");
    let upside_down = brightness(&mirrored(MIRRORED[1]), "vec3(0.3, 0.25, 0.88)");
    assert!((towards - across).abs() < 0.01, "{towards} {across}");
    assert!(
        (towards - upside_down).abs() < 0.01,
        "{towards} {upside_down}"
    );
    assert!(towards > brightness(SQUARE, "vec3(0.3, 0.25, 0.88)") + 0.05);
}

#[test]
fn a_nearer_face_hides_a_further_one_but_for_its_holes() {
    // A larger square of another material and tile, and so plain, lies close behind.
    let behind = "v -0.1 -0.1 -0.05\nv 1.1 -0.1 -0.05\nv 1.1 1.1 -0.05\nv -0.1 1.1 -0.05\n\
        vt 1 0\nvt 2 0\nvt 2 1\nvt 1 1\nusemtl other\nf 5/5 6/6 7/7 8/8\n";
    let outputs = [("base_color", "vec3(1, 0, 0)"), ("opacity", "step(0.5, x)")];
    let preview = Preview::new(&format!("{SQUARE}{behind}"), &outputs);
    assert_eq!(preview.lights(FRONT, 0.65, 0.5), [true, false]);
    assert_eq!(preview.lights(BACK, 0.35, 0.5), [false, false]);

    let [red, green, ..] = preview.at(FRONT, 0.35, 0.5);
    let [backdrop, ..] = preview.at(FRONT, 0.03, 0.5);
    assert!((red - green).abs() < 0.05, "{red} {green}");
    assert!(red > backdrop + 0.15, "{red} {backdrop}");
}

struct Scene(Value);

impl Scene {
    fn bake(sandbox: &Sandbox, flags: &str, file: &str) -> Self {
        sandbox.json(&format!("bake g.ron --mesh m.obj --preset gltf{flags}"));
        Self(serde_json::from_slice(&sandbox.read(file)).unwrap())
    }

    /// Each node's name, and the material of its first primitive.
    fn parts(&self) -> Vec<(&str, u64)> {
        let nodes = self.0["nodes"].as_array().unwrap();
        let mut parts = Vec::new();
        for node in nodes {
            let mesh = &self.0["meshes"][number(&node["mesh"])];
            let material = mesh["primitives"][0]["material"].as_u64().unwrap();
            parts.push((node["name"].as_str().unwrap(), material));
        }
        parts
    }

    /// An attribute of each vertex of a mesh's first primitive.
    fn read<const N: usize>(&self, mesh: usize, attribute: &str) -> Vec<[f32; N]> {
        let attributes = &self.0["meshes"][mesh]["primitives"][0]["attributes"];
        let accessor = &self.0["accessors"][number(&attributes[attribute])];
        let view = &self.0["bufferViews"][number(&accessor["bufferView"])];
        let start = number(&view["byteOffset"]) + number(&accessor["byteOffset"]);
        let bytes = self.buffer();
        let vertex = |at: usize| {
            let (words, _) = bytes[start + at * number(&view["byteStride"])..].as_chunks();
            std::array::from_fn(|lane| f32::from_le_bytes(words[lane]))
        };
        (0..number(&accessor["count"])).map(vertex).collect()
    }

    fn buffer(&self) -> Vec<u8> {
        const DIGITS: &str = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let uri = self.0["buffers"][0]["uri"].as_str().unwrap();
        let (_, text) = uri.split_once(',').unwrap();
        let add = |bits: u32, &digit: &u8| bits * 64 + DIGITS.find(digit as char).unwrap() as u32;
        let group = |digits: &[u8]| digits.iter().fold(0, add).to_be_bytes()[1..].to_vec();
        text.as_bytes().chunks(4).flat_map(group).collect()
    }
}

fn number(value: &Value) -> usize {
    value.as_u64().unwrap_or_default() as usize
}

const RAMP: [(&str, &str); 1] = [("base_color", "vec3(x, y, 0)")];

/// One folder and its cache serve every mesh, so a key that left the mesh out would fail this too.
#[test]
fn the_file_has_welded_vertices_whose_bitangent_points_up_the_image() {
    let sandbox = sandbox(SQUARE, &RAMP);
    // The normal is z, so the bitangent is y times the tangent's x and w.
    let cases = [
        (SQUARE.to_owned(), [1.0, 0.0, 0.0, 1.0], [0.0, 1.0]),
        (mirrored(MIRRORED[0]), [-1.0, 0.0, 0.0, -1.0], [1.0, 1.0]),
        (mirrored(MIRRORED[1]), [1.0, 0.0, 0.0, -1.0], [0.0, 0.0]),
    ];
    for (mesh, tangent, uv_at_origin) in cases {
        sandbox.write("m.obj", mesh);
        let scene = Scene::bake(&sandbox, "", "out/g.gltf");
        assert_eq!(scene.read::<4>(0, "TANGENT"), [tangent; 4]);
        assert_eq!(scene.read::<3>(0, "NORMAL"), [[0.0, 0.0, 1.0]; 4]);
        let positions = scene.read::<3>(0, "POSITION");
        let origin = positions.iter().position(|&at| at == [0.0; 3]).unwrap();
        assert_eq!(scene.read::<2>(0, "TEXCOORD_0")[origin], uv_at_origin);
        assert_eq!(scene.0["samplers"][0]["wrapS"], 33071);
    }
}

#[test]
fn the_file_reads_back_as_the_same_mesh() {
    let dome = include_str!("../cases/mesh/_meshes/dome_mirrored.obj");
    let sandbox = sandbox(dome, &RAMP);
    Scene::bake(&sandbox, "", "out/g.gltf");
    for mesh in ["m.obj", "out/g.gltf"] {
        sandbox.json(&format!(
            "mesh {mesh} --size 16 --output world --output position -o maps"
        ));
    }
    for map in ["world", "position"] {
        let [given, written] =
            ["m", "g"].map(|stem| texels(&sandbox, &format!("maps/{stem}_{map}.png")));
        for (given, written) in given.as_flattened().iter().zip(written.as_flattened()) {
            assert!((given - written).abs() < 1.5 / 255.0, "{map}");
        }
    }
}

#[test]
fn a_copy_a_tile_away_wears_the_maps_of_its_original() {
    let sandbox = sandbox(&DOOR.replace("iron", "wood"), &RAMP);
    let whole = Scene::bake(&sandbox, "", "out/g.gltf");
    assert_eq!(whole.parts(), [("leaf", 0), ("frame", 0)]);
    let uvs = |part| whole.read::<2>(part, "TEXCOORD_0");
    assert_eq!(uvs(1), uvs(0));

    let tile = Scene::bake(&sandbox, " --split tile", "out/g.1001.gltf");
    assert_eq!(tile.parts(), [("leaf", 0), ("frame", 1)]);
}

#[test]
fn another_tile_is_plain_and_another_material_is_left_out() {
    let sandbox = sandbox(DOOR, &RAMP);
    let whole = Scene::bake(&sandbox, "", "out/g.gltf");
    assert_eq!(whole.parts(), [("leaf", 0), ("frame", 1)]);
    assert_eq!(whole.0["materials"][1]["name"], "untextured");

    let iron = Scene::bake(&sandbox, " --split material", "out/g_iron.gltf");
    assert_eq!(iron.parts(), [("frame", 0)]);
    let positions = iron.read::<3>(0, "POSITION");
    let from_tile_corner: Vec<_> = positions
        .iter()
        .map(|[x, y, _]| [x - 1.0, 1.0 - y])
        .collect();
    assert_eq!(iron.read::<2>(0, "TEXCOORD_0"), from_tile_corner);
}
