//! The baker through its public API, on meshes whose maps have closed forms.

mod maps;
mod reading;

use std::fmt::Write;
use std::sync::Arc;
use texgraph_mesh::{Baker, Map, Mesh, MeshError, Meshes, Request, Watcher};

fn read(bytes: &[u8], name: &str) -> Result<Mesh, MeshError> {
    Mesh::read(bytes, name, &mut |path| {
        Err(format!("there is no `{path}`"))
    })
}

fn obj(text: &str) -> Arc<Mesh> {
    Arc::new(read(text.as_bytes(), "mesh.obj").unwrap())
}

/// The statements for a face with these corners, whose UVs are their x and y.
fn face(corners: &[[f32; 3]]) -> String {
    let mut text = String::new();
    for [x, y, z] in corners {
        _ = writeln!(text, "v {x} {y} {z}\nvt {x} {y}");
    }
    let indices = (1..=corners.len())
        .rev()
        .map(|back| format!(" -{back}/-{back}"));
    format!("{text}f{}\n", indices.collect::<String>())
}

/// A level rectangle from one x to another, with y from 0 to 1.
fn strip(left: f32, right: f32, z: f32) -> String {
    face(&[
        [left, 0.0, z],
        [right, 0.0, z],
        [right, 1.0, z],
        [left, 1.0, z],
    ])
}

fn bake(meshes: &Meshes, map: Map, request: &Request) -> Vec<Vec<f32>> {
    Baker::new(meshes.clone())
        .unwrap()
        .bake(map, request, &Watcher::NONE)
        .unwrap()
}
