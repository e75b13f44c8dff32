//! glTF and GLB: the meshes of the default scene, moved by their nodes.
//!
//! It reads the `gltf` crate's plain JSON types, since that crate's wrappers trust every index.

mod accessor;
mod primitive;
mod scene;

use super::builder::Builder;
use super::{ReadBeside, check_count};
use crate::MeshError;
use accessor::Buffers;
use gltf::json::Root;
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use primitive::add_primitive;
use scene::{Instance, instances};
use std::borrow::Cow;

type Bytes<'a> = Cow<'a, [u8]>;

const GLB_HEADER_BYTES: usize = 12;
/// The extensions under which the geometry itself is unreadable.
const COMPRESSIONS: [&str; 3] = [
    "KHR_draco_mesh_compression",
    "EXT_meshopt_compression",
    "KHR_meshopt_compression",
];

pub(super) fn is_gltf(bytes: &[u8]) -> bool {
    bytes.starts_with(b"glTF") || bytes.trim_ascii_start().starts_with(b"{")
}

pub(super) fn files_beside(bytes: &[u8]) -> Vec<String> {
    let Some(Ok((root, _))) = is_gltf(bytes).then(|| parse(bytes)) else {
        return Vec::new();
    };
    let uris = root
        .buffers
        .iter()
        .filter_map(|buffer| buffer.uri.as_deref());
    uris.filter_map(path_of).collect()
}

pub(super) fn read(
    bytes: &[u8],
    beside: ReadBeside,
    builder: &mut Builder,
) -> Result<(), MeshError> {
    let (root, blob) = parse(bytes)?;
    let mut required = root.extensions_required.iter();
    if let Some(extension) = required.find(|name| COMPRESSIONS.contains(&name.as_str())) {
        return Err(
            MeshError::invalid(format!("it is compressed with {extension}"))
                .with_help("export it without compression"),
        );
    }
    let instances = instances(&root)?;
    let count = count_triangles(&root, &instances)?;
    let buffers = load_buffers(&root, blob, beside)?;
    let buffers = Buffers::new(&root, &buffers);
    builder.reserve(count.min(bytes.len()));

    for instance in &instances {
        builder.parts.set(instance.name);
        for primitive in instance.primitives {
            builder.materials.set(&material_name(&root, primitive));
            let added = add_primitive(&buffers, primitive, instance, builder);
            added.map_err(|error| error.at(format_args!("in the mesh of `{}`", instance.name)))?;
        }
    }
    Ok(())
}

/// The document, and a GLB's own buffer.
fn parse(bytes: &[u8]) -> Result<(Root, Option<Bytes<'_>>), MeshError> {
    let mut json = Cow::from(bytes);
    let mut blob = None;
    if bytes.starts_with(b"glTF") {
        let length = bytes
            .get(..GLB_HEADER_BYTES)
            .and_then(|header| header.last_chunk());
        let length = length.map(|word| u32::from_le_bytes(*word) as usize);
        let whole = length
            .filter(|&length| length >= GLB_HEADER_BYTES)
            .and_then(|length| bytes.get(..length));
        let glb = gltf::Glb::from_slice(whole.ok_or(MeshError::invalid("it is cut short"))?);
        let glb = glb.map_err(|error| MeshError::invalid(format!("it is damaged: {error}")))?;
        json = glb.json;
        blob = glb.bin;
    }
    match Root::from_slice(&json) {
        Ok(root) => Ok((root, blob)),
        Err(error) if error.is_eof() => Err(MeshError::invalid("it is cut short")),
        Err(error) => Err(MeshError::invalid(format!(
            "it is not glTF 2: {:.200}",
            error.to_string()
        ))),
    }
}

/// The path that a buffer's URI means, unless it holds the data itself.
fn path_of(uri: &str) -> Option<String> {
    let path = percent_encoding::percent_decode_str(uri).decode_utf8_lossy();
    (!uri.starts_with("data:")).then(|| path.into_owned())
}

fn load_buffers<'a>(
    root: &Root,
    mut blob: Option<Bytes<'a>>,
    beside: ReadBeside,
) -> Result<Vec<Bytes<'a>>, MeshError> {
    let mut buffers = Vec::new();
    for buffer in &root.buffers {
        let Some(uri) = &buffer.uri else {
            buffers.push(blob.take().unwrap_or_default());
            continue;
        };
        let bytes = match path_of(uri) {
            Some(path) => beside(&path).map_err(MeshError::invalid)?,
            None => {
                let data = data_url::DataUrl::process(uri).ok();
                let decoded = data.and_then(|data| data.decode_to_vec().ok());
                decoded
                    .ok_or(MeshError::invalid("a buffer's data is damaged"))?
                    .0
            }
        };
        buffers.push(bytes.into());
    }
    Ok(buffers)
}

/// Counts from the accessors alone, so that a small file of many instances is refused at once.
fn count_triangles(root: &Root, instances: &[Instance]) -> Result<usize, MeshError> {
    let mut triangles = 0_usize;
    for primitive in instances.iter().flat_map(|instance| instance.primitives) {
        let positions = primitive
            .attributes
            .get(&Valid(Semantic::Positions))
            .copied();
        let count_of = |index| {
            root.get(index)
                .map_or(0, |accessor: &gltf::json::Accessor| accessor.count.0)
        };
        let indices = primitive.indices.or(positions).map_or(0, count_of);
        let faces = if primitive.mode == Valid(Mode::Triangles) {
            indices / 3
        } else {
            indices
        };
        // Vertices that no face uses take time too.
        let work = faces.max(positions.map_or(0, count_of) / 8).max(1);
        triangles = triangles.saturating_add(work.try_into().unwrap_or(usize::MAX));
        check_count(triangles)?;
    }
    Ok(triangles)
}

/// Materials need not have names, nor different ones.
fn material_name(root: &Root, primitive: &Primitive) -> String {
    let Some(index) = primitive.material else {
        return String::new();
    };
    let name = root
        .get(index)
        .and_then(|material| material.name.as_deref());
    let mut earlier = root.materials.iter().take(index.value());
    match name {
        Some(name) if !earlier.any(|other| other.name.as_deref() == Some(name)) => name.into(),
        _ => format!("{}_{index}", name.unwrap_or("material")),
    }
}

fn missing(what: &str, index: usize) -> MeshError {
    MeshError::invalid(format!(
        "it refers to {what} {index}, which it does not have"
    ))
}
