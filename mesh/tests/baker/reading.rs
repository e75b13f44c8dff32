use crate::{obj, read};
use glam::Vec3;
use std::sync::Arc;
use texgraph_mesh::{Baker, ErrorKind, Map, Mesh, Meshes, Request, Watcher};

/// The one triangle that every file here holds.
const CORNERS: [[f32; 3]; 3] = [[0.0, 0.0, 0.0], [2.0, 0.0, 0.0], [0.0, 1.0, 0.0]];

const PLY_HEADER: &str = "element vertex 3\nproperty float x\nproperty float y\nproperty float z\n\
    property uchar red\nelement face 1\nproperty list uchar int vertex_indices\nend_header\n";

fn floats(numbers: &[f32]) -> Vec<u8> {
    numbers
        .iter()
        .flat_map(|number| number.to_le_bytes())
        .collect()
}

/// Its corners are stored halved, as 16-bit integers with a gap after each, and its node doubles them.
fn gltf_json(buffer: &str) -> String {
    format!(
        r#"{{"asset": {{"version": "2.0"}}, "scenes": [{{"nodes": [0]}}],
        "nodes": [{{"children": [1], "scale": [2, 1, 1]}}, {{"mesh": 0, "name": "sail"}}],
        "meshes": [{{"primitives": [{{"attributes": {{"POSITION": 0}}}}]}}],
        "accessors": [{{"bufferView": 0, "componentType": 5123, "count": 3, "type": "VEC3"}}],
        "bufferViews": [{{"buffer": 0, "byteLength": 24, "byteStride": 8}}],
        "buffers": [{{{buffer}"byteLength": 24}}]}}"#
    )
}

const GLTF_BUFFER: [u8; 24] = [
    0, 0, 0, 0, 0, 0, 9, 9, 1, 0, 0, 0, 0, 0, 9, 9, 0, 0, 1, 0, 0, 0, 9, 9,
];

fn glb() -> Vec<u8> {
    let mut json = gltf_json("").into_bytes();
    json.resize(json.len().next_multiple_of(4), b' ');
    let length = |bytes: usize| (bytes as u32).to_le_bytes();
    let whole = length(28 + json.len() + GLTF_BUFFER.len());
    [
        b"glTF",
        &length(2)[..],
        &whole,
        &length(json.len()),
        b"JSON",
        &json,
        &length(24),
        b"BIN\0",
        &GLTF_BUFFER,
    ]
    .concat()
}

fn files() -> Vec<(&'static str, Vec<u8>)> {
    let mut binary_ply = format!("ply\nformat binary_little_endian 1.0\n{PLY_HEADER}").into_bytes();
    for corner in CORNERS {
        binary_ply.extend(floats(&corner));
        binary_ply.push(255);
    }
    binary_ply.extend([3, 0, 0, 0, 0, 1, 0, 0, 0, 2, 0, 0, 0]);

    let mut binary_stl = format!("{:80}", "solid as some exporters write\n").into_bytes();
    binary_stl.extend([1, 0, 0, 0]);
    binary_stl.extend(floats(&[&[0.0; 3], CORNERS.as_flattened()].concat()));
    binary_stl.extend([0, 0]);

    let text_stl = "solid\r\nfacet normal 0 0 1\r\nouter loop\r\nvertex 0 0 0\r\nvertex 2e0 0 0\r\nvertex 0 1 0\r\nendloop\r\nendfacet\r\nendsolid\r\n";
    let text_ply = format!(
        "ply\nformat ascii 1.0\ncomment made by hand\n{PLY_HEADER}0 0 0 1\n2 0 0 1\n0 1 0 1\n3 0 1 2\n"
    );
    let embedded = gltf_json(
        r#""uri": "data:application/octet-stream;base64,AAAAAAAACQkBAAAAAAAJCQAAAQAAAAkJ", "#,
    );
    let obj = "\u{feff}# colours follow\rv 0 0 0 1 0 0\rv\t2 0 \\\r0\rv 0 1 0\rvt 0\rvt 1 0 0\rvt 0 1\rl 1 2\rf 1/1 2/2 3/3 # one\r";
    let old_obj =
        "v 0 0 0\nv 2 0 0\nv 0 1 0\nvn -1.#IND00 -1.#IND00 1.#QNAN0\nf 1//1 2//1 3//1#one";
    let old_stl = text_stl
        .replace("0 0 1\r", "-1.#IND00 0 0\r")
        .to_uppercase();
    let latin_ply = [
        b"ply\nformat ascii 1.0\ncomment caf\xe9",
        &text_ply.as_bytes()[28..],
    ]
    .concat();
    vec![
        ("a.OBJ", obj.into()),
        ("a.obj", old_obj.into()),
        ("a.stl", old_stl.into()),
        ("a.ply", latin_ply),
        ("a.ply", binary_ply),
        ("a.ply", text_ply.replace('\n', "\r\n").into()),
        ("a.stl", binary_stl),
        ("a.stl", text_stl.into()),
        ("a.gltf", embedded.into()),
        ("misnamed.obj", glb()),
    ]
}

#[track_caller]
fn assert_is_the_triangle(mesh: &Mesh) {
    let [triangle] = mesh.triangles() else {
        panic!("{mesh:?}");
    };
    let corners = mesh.corners_of(triangle);
    assert_eq!(corners.map(|corner| corner.position.to_array()), CORNERS);
    assert_eq!(corners.map(|corner| corner.normal), [Vec3::Z; 3]);
}

#[test]
fn every_format_gives_the_same_triangle() {
    for (name, bytes) in files() {
        assert_is_the_triangle(
            &read(&bytes, name).unwrap_or_else(|error| panic!("{name}: {error}")),
        );
    }
}

#[test]
fn a_gltf_reads_the_buffer_beside_it() {
    let json = gltf_json(r#""uri": "my%20sail.bin", "#);
    assert_eq!(Mesh::files_beside(json.as_bytes()), ["my sail.bin"]);
    let mesh = with_buffer(&json);
    assert_is_the_triangle(&mesh);
    assert_eq!(mesh.parts(), ["sail"]);
}

#[test]
fn every_solid_of_an_stl_is_a_part() {
    let solid = |name: &str| {
        format!(
            "solid {name}\nfacet normal 0 0 1\nouter loop\nvertex 0 0 0\nvertex 2 0 0\nvertex 0 1 0\nendloop\nendfacet\nendsolid {name}\n"
        )
    };
    let text = solid("Lid") + &solid("Body");
    assert_eq!(
        read(text.as_bytes(), "a.stl").unwrap().parts(),
        ["Lid", "Body"]
    );
    assert!(read(&text.as_bytes()[..text.len() - 20], "a.stl").is_err());
}

fn with_buffer(json: &str) -> Mesh {
    Mesh::read(json.as_bytes(), "a.gltf", &mut |_| Ok(GLTF_BUFFER.into())).unwrap()
}

#[test]
fn a_gltf_takes_its_default_morph_weights() {
    // The target moves each vertex by its own position.
    let json = gltf_json(r#""uri": "a.bin", "#).replace(
        r#""POSITION": 0}}]"#,
        r#""POSITION": 0}, "targets": [{"POSITION": 0}]}], "weights": [0.5]"#,
    );
    assert_eq!(with_buffer(&json).bounds()[1], Vec3::new(3.0, 1.5, 0.0));
}

#[test]
fn quantised_uvs_get_their_scale_back() {
    let uvs = r#"{"bufferView": 0, "componentType": 5123, "count": 3, "type": "VEC2"}"#;
    let transform = r#"{"KHR_texture_transform": {"scale": [0.5, 0.25], "offset": [0.25, 0.5]}}"#;
    let materials = format!(
        r#""materials": [{{"normalTexture": {{"index": 0, "extensions": {transform}}}}}],"#
    );
    let json = gltf_json(r#""uri": "a.bin", "#)
        .replace(
            r#""POSITION": 0}"#,
            r#""POSITION": 0, "TEXCOORD_0": 1}, "material": 0"#,
        )
        .replace(r#""VEC3"}],"#, &format!(r#""VEC3"}}, {uvs}], {materials}"#));
    let mesh = with_buffer(&json);
    let uvs: Vec<[f32; 2]> = mesh
        .corners()
        .iter()
        .map(|corner| corner.uv.into())
        .collect();
    assert_eq!(uvs, [[0.25, 0.5], [0.75, 0.5], [0.25, 0.25]]);
}

#[test]
fn only_the_faces_of_one_smoothing_group_share_normals() {
    let roof = |groups: [&str; 2]| {
        let [left, right] = groups;
        let mesh = obj(&format!(
            "v 0 0 1\nv 0 1 1\nv -1 0 0\nv 1 0 0\ns {left}\nf 1 2 3\ns {right}\nf 2 1 4"
        ));
        mesh.corners()[0].normal
    };
    assert!(roof(["1", "1"]).abs_diff_eq(Vec3::Z, 1e-6));
    for groups in [["1", "2"], ["off", "off"], ["0", "0"]] {
        assert!(roof(groups).abs_diff_eq(Vec3::new(-1.0, 0.0, 1.0).normalize(), 1e-6));
    }
}

#[test]
fn what_is_wrong_with_a_file_is_named() {
    let huge = format!(
        "ply\nformat ascii 1.0\n{}",
        PLY_HEADER.replace("face 1", "face 4000000000")
    );
    let looping = gltf_json("").replace(r#""children": [1]"#, r#""children": [0]"#);
    let repeated = gltf_json("").replace(
        r#""mesh": 0"#,
        r#""mesh": 0, "extensions": {"EXT_mesh_gpu_instancing": {}}"#,
    );
    let cases = [
        ("a.gltf", &*repeated, "EXT_mesh_gpu_instancing"),
        (
            "a.obj",
            "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 4",
            "line 4: a face names vertex 4, but 3",
        ),
        (
            "a.obj",
            "v 0 0 0\nv 1 0 0\nv 0 -nan(ind) 0\nf 1 2 3",
            "the position [0, NaN, 0]",
        ),
        (
            "a.obj",
            "v 0 0 0\nv 1,5 0 0",
            "line 2: `1,5` is not a number",
        ),
        ("a.obj", "v 0 0 0\nv 1 0 0\nl 1 2", "no faces"),
        (
            "a.obj",
            "version https://git-lfs.github.com/spec/v1",
            "Git LFS",
        ),
        ("a.obj", "", "empty"),
        ("a.fbx", "Kaydara FBX Binary", "an FBX file"),
        ("a.ply", &huge, "the limit of 20000000 triangles"),
        ("a.gltf", &looping, "twice"),
        ("a.gltf", &gltf_json(""), "accessor 0"),
    ];
    for (name, text, words) in cases {
        let error = read(text.as_bytes(), name).unwrap_err();
        assert!(error.message.contains(words), "{error}");
    }
    assert_eq!(
        read(huge.as_bytes(), "a.ply").unwrap_err().kind,
        ErrorKind::Limit
    );
}

#[test]
fn a_binary_file_that_is_cut_short_is_refused() {
    for (name, bytes) in files().into_iter().filter(|(_, bytes)| bytes.contains(&0)) {
        for length in 0..bytes.len() {
            assert!(read(&bytes[..length], name).is_err(), "{name} at {length}");
        }
    }
}

#[test]
fn a_damaged_file_is_refused_or_bakes_to_finite_texels() {
    let mut state = 19_u32;
    let mut below = |count: usize| {
        state = texgraph_maths::hash(state.wrapping_add(1));
        state as usize % count
    };
    let floor = obj(&crate::strip(0.0, 1.0, 0.0));
    for (name, whole) in files() {
        for _ in 0..400 {
            let mut bytes = whole.clone();
            for _ in 0..=below(3) {
                let choices = [
                    b"0123456789-e./ \n"[below(16)],
                    below(256) as u8,
                    0xff,
                    0x7f,
                ];
                bytes[below(whole.len())] = choices[below(4)];
            }
            let Ok(mesh) = read(&bytes, name).map(Arc::new) else {
                continue;
            };
            let mut meshes = Meshes::new(floor.clone());
            if mesh.set(None, None).is_ok() {
                meshes.low = mesh.clone();
            }
            meshes.high = Some(mesh);
            let map = Map::ALL[below(Map::ALL.len())];
            if let Ok(planes) =
                Baker::new(meshes)
                    .unwrap()
                    .bake(map, &Request::new([3, 3]), &Watcher::NONE)
            {
                assert!(
                    planes.concat().iter().all(|value| value.is_finite()),
                    "{name}, {map:?}"
                );
            }
        }
    }
}
