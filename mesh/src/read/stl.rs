//! STL, binary or text. Its faces are flat, and each solid of a text is a part.

use super::builder::{Builder, Vertex};
use super::check_count;
use crate::MeshError;
use std::io::{self, Cursor};

const HEADER_BYTES: usize = 84;
const TRIANGLE_BYTES: u64 = 50;

/// Only its length tells a binary file, since its header may start with `solid` as a text does.
pub(super) fn is_whole_binary(bytes: &[u8]) -> bool {
    let length = |count: u32| HEADER_BYTES as u64 + TRIANGLE_BYTES * u64::from(count);
    declared_count(bytes).map(length) == Some(bytes.len() as u64)
}

fn declared_count(bytes: &[u8]) -> Option<u32> {
    Some(u32::from_le_bytes(
        *bytes.get(..HEADER_BYTES)?.last_chunk()?,
    ))
}

pub(super) fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), MeshError> {
    let start = bytes.trim_ascii_start().get(..b"solid".len());
    let starts_as_text = start.is_some_and(|word| word.eq_ignore_ascii_case(b"solid"));
    if starts_as_text && !is_whole_binary(bytes) && !bytes.contains(&0) {
        return read_text(&String::from_utf8_lossy(bytes), builder);
    }
    let count = declared_count(bytes).unwrap_or_default() as usize;
    check_count(count)?;
    builder.reserve(count.min(bytes.len() / TRIANGLE_BYTES as usize));
    // `stl_io` would take it for text if its header started with `solid`.
    add_solid(
        &[b"\0", bytes.get(1..).unwrap_or_default()].concat(),
        builder,
    )
}

/// `stl_io` reads one solid, in lower case, whose normals are finite. So each is written out as such.
fn read_text(text: &str, builder: &mut Builder) -> Result<(), MeshError> {
    let mut solid = String::new();
    for line in text.split(['\n', '\r']).map(str::trim) {
        let lower = line.to_ascii_lowercase();
        if lower.starts_with("solid") && solid.is_empty() {
            builder.parts.set(line["solid".len()..].trim());
            solid.push_str("solid \n");
        } else if lower.starts_with("endsolid") {
            solid.push_str("endsolid\n");
            add_solid(std::mem::take(&mut solid).as_bytes(), builder)?;
        } else if lower.starts_with("facet") {
            solid.push_str("facet normal 0 0 0\n");
        } else if !solid.is_empty() {
            solid.extend([&lower, "\n"]);
        }
    }
    if !solid.is_empty() {
        return Err(MeshError::invalid("it is cut short"));
    }
    Ok(())
}

fn add_solid(bytes: &[u8], builder: &mut Builder) -> Result<(), MeshError> {
    let mut file = Cursor::new(bytes);
    for triangle in stl_io::create_stl_reader(&mut file).map_err(damaged)? {
        let face = triangle.map_err(damaged)?.vertices.map(|vertex| Vertex {
            position: vertex.0.into(),
            normal: None,
            uv: None,
        });
        builder.add_face(&face)?;
    }
    Ok(())
}

fn damaged(error: io::Error) -> MeshError {
    match error.kind() {
        io::ErrorKind::UnexpectedEof => MeshError::invalid("it is cut short"),
        _ => MeshError::invalid(format!("it is damaged: {:.200}", error.to_string())),
    }
}
