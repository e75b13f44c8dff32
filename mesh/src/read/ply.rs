//! PLY, binary or text.

use super::builder::{Builder, Vertex};
use super::check_count;
use crate::MeshError;
use glam::{Vec2, Vec3};
use ply_rs_bw::parser::{ParseError, Parser, Reader};
use ply_rs_bw::ply::{ElementDef, Property, PropertyAccess, PropertyAccessResult};
use std::io::Read;

const END: &[u8] = b"end_header";

pub(super) fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), MeshError> {
    // The parser wants UTF-8, and comments come in any encoding.
    let end = bytes.windows(END.len()).position(|word| word == END);
    let (header, rest) = bytes.split_at(end.unwrap_or(0));
    let header = String::from_utf8_lossy(header);
    let mut file = Reader::new(header.as_bytes().chain(rest));
    let header = Parser::<Face>::new()
        .read_header(&mut file)
        .map_err(damaged)?;
    check_count(header.elements.get("face").map_or(0, |faces| faces.count))?;

    let mut vertices = Vec::new();
    let mut faces = Vec::new();
    for element in header.elements.values() {
        // Each item takes a byte at least, unless it has no properties.
        if element.count > bytes.len() {
            return Err(MeshError::invalid("it is cut short"));
        }
        if element.name == "vertex" {
            let parser = Parser::<Numbers>::new();
            let read = parser.read_payload_for_element(&mut file, element, &header);
            vertices = as_vertices(element, &read.map_err(damaged)?)?;
        } else {
            let read = Parser::<Face>::new().read_payload_for_element(&mut file, element, &header);
            let items = read.map_err(damaged)?;
            if element.name == "face" {
                faces = items;
            }
        }
    }

    builder.reserve(faces.len());
    let mut corners = Vec::new();
    for (number, face) in faces.iter().enumerate() {
        corners.clear();
        let missing = || {
            MeshError::invalid(format!(
                "face {number} names a vertex that is not among its {}",
                vertices.len()
            ))
        };
        for &index in face.0.as_ref().ok_or_else(missing)? {
            corners.push(*vertices.get(index as usize).ok_or_else(missing)?);
        }
        builder.add_face(&corners)?;
    }
    Ok(())
}

fn as_vertices(element: &ElementDef, items: &[Numbers]) -> Result<Vec<Vertex>, MeshError> {
    let has = |slot: usize| {
        element
            .properties
            .keys()
            .any(|name| slot_of(name) == Some(slot))
    };
    if !(0..3).all(has) {
        return Err(MeshError::invalid("its vertices have no `x`, `y` and `z`"));
    }
    let has_normals = (3..6).all(has);
    let has_uvs = (6..8).all(has);
    let vertex = |Numbers(numbers): &Numbers| Vertex {
        position: Vec3::from_slice(numbers),
        normal: has_normals.then(|| Vec3::from_slice(&numbers[3..])),
        uv: has_uvs.then(|| Vec2::from_slice(&numbers[6..])),
    };
    Ok(items.iter().map(vertex).collect())
}

/// Where a property goes in [`Numbers`].
fn slot_of(property: &str) -> Option<usize> {
    Some(match property {
        "x" => 0,
        "y" => 1,
        "z" => 2,
        "nx" => 3,
        "ny" => 4,
        "nz" => 5,
        "s" | "u" | "texture_u" => 6,
        "t" | "v" | "texture_v" => 7,
        _ => return None,
    })
}

/// A vertex's position, normal and UV.
struct Numbers([f32; 8]);

impl PropertyAccess for Numbers {
    fn new() -> Self {
        Self([0.0; 8])
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        let (Some(slot), Some(number)) = (slot_of(name), property.to_f32_lossy()) else {
            return PropertyAccessResult::Ignored;
        };
        self.0[slot] = number;
        PropertyAccessResult::Set
    }
}

/// A face's vertices, unless it has none or one is negative.
struct Face(Option<Vec<u32>>);

impl PropertyAccess for Face {
    fn new() -> Self {
        Self(None)
    }

    fn set_property(&mut self, name: &str, property: Property) -> PropertyAccessResult {
        if !matches!(name, "vertex_indices" | "vertex_index") {
            return PropertyAccessResult::Ignored;
        }
        self.0 = property.to_u32_list();
        PropertyAccessResult::Set
    }
}

fn damaged(error: ParseError) -> MeshError {
    if error.kind() == std::io::ErrorKind::UnexpectedEof {
        return MeshError::invalid("it is cut short");
    }
    let message = error.to_string();
    let words: Vec<&str> = message.split_whitespace().collect();
    MeshError::invalid(format!("it is damaged: {:.200}", words.join(" ")))
}
