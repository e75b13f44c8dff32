//! The vertices and faces of one glTF primitive.

use super::accessor::Buffers;
use super::missing;
use super::scene::Instance;
use crate::MeshError;
use crate::read::builder::{Builder, Vertex};
use glam::{DAffine2, DMat3, DVec2, DVec3, Vec2, Vec3};
use gltf::json::accessor::{ComponentType, GenericComponentType};
use gltf::json::mesh::{Mode, Primitive, Semantic};
use gltf::json::validation::Checked::Valid;
use gltf::json::{Accessor, Index, Root, Value, deserialize, serialize};

pub(super) fn add_primitive(
    buffers: &Buffers,
    primitive: &Primitive,
    instance: &Instance,
    builder: &mut Builder,
) -> Result<(), MeshError> {
    let vertices = vertices(buffers, primitive, instance)?;
    let indices: Vec<usize> = match primitive.indices {
        Some(accessor) => buffers
            .read::<1>(accessor)?
            .iter()
            .map(|&[index]| index as usize)
            .collect(),
        None => (0..vertices.len()).collect(),
    };
    let pairs = || (2..indices.len()).map(|last| (last, indices[last - 1], indices[last]));
    let triangles: Vec<[usize; 3]> = match primitive.mode {
        Valid(Mode::Triangles) => indices.as_chunks().0.to_vec(),
        Valid(Mode::TriangleFan) => pairs().map(|(_, b, c)| [indices[0], b, c]).collect(),
        Valid(Mode::TriangleStrip) => pairs()
            .map(|(last, b, c)| {
                if last % 2 == 0 {
                    [indices[last - 2], b, c]
                } else {
                    [b, indices[last - 2], c]
                }
            })
            .collect(),
        _ => Vec::new(),
    };

    let is_mirrored = instance.transform.determinant() < 0.0;
    for mut triangle in triangles {
        if let Some(&index) = triangle.iter().find(|&&index| index >= vertices.len()) {
            return Err(missing("vertex", index));
        }
        if is_mirrored {
            triangle.swap(1, 2);
        }
        builder.add_face(&triangle.map(|index| vertices[index]))?;
    }
    Ok(())
}

fn vertices(
    buffers: &Buffers,
    primitive: &Primitive,
    instance: &Instance,
) -> Result<Vec<Vertex>, MeshError> {
    let attribute = |semantic| primitive.attributes.get(&Valid(semantic)).copied();
    let vectors = |semantic| {
        attribute(semantic).map_or(Ok(Vec::new()), |accessor| buffers.read::<3>(accessor))
    };
    let mut positions = vectors(Semantic::Positions)?;
    let mut normals = vectors(Semantic::Normals)?;
    let uvs = attribute(Semantic::TexCoords(0))
        .map_or(Ok(Vec::new()), |accessor| buffers.read::<2>(accessor))?;
    if [normals.len(), uvs.len()]
        .iter()
        .any(|count| ![0, positions.len()].contains(count))
    {
        return Err(MeshError::invalid("its attributes have different lengths"));
    }

    let targets = primitive.targets.iter().flatten().zip(instance.weights);
    for (target, &weight) in targets.filter(|(_, weight)| **weight != 0.0) {
        morph(&mut positions, buffers, target.positions, weight)?;
        morph(&mut normals, buffers, target.normals, weight)?;
    }

    let transform = instance.transform;
    let for_uvs = dequantisation(buffers.root, primitive).unwrap_or_default();
    let for_normals = DMat3::from_mat4(transform).inverse().transpose();
    let moved_normal = |&normal: &[f64; 3]| -> Vec3 {
        (for_normals * DVec3::from(normal))
            .normalize_or_zero()
            .as_vec3()
    };
    let moved_uv = |&uv: &[f64; 2]| -> Vec2 {
        let DVec2 { x, y } = for_uvs.transform_point2(uv.into());
        // In glTF, v = 0 is the top row.
        DVec2::new(x, 1.0 - y).as_vec2()
    };
    let vertex = |(index, &position): (usize, &[f64; 3])| Vertex {
        position: transform.transform_point3(position.into()).as_vec3(),
        normal: normals.get(index).map(moved_normal),
        uv: uvs.get(index).map(moved_uv),
    };
    Ok(positions.iter().enumerate().map(vertex).collect())
}

fn morph(
    vectors: &mut [[f64; 3]],
    buffers: &Buffers,
    changes: Option<Index<Accessor>>,
    weight: f32,
) -> Result<(), MeshError> {
    let Some(changes) = changes else {
        return Ok(());
    };
    for (vector, change) in vectors.iter_mut().zip(buffers.read::<3>(changes)?) {
        *vector = (DVec3::from(*vector) + DVec3::from(change) * f64::from(weight)).into();
    }
    Ok(())
}

/// UVs that are stored as integers get their scale back from the transform of the material's
/// textures. Beside UVs that are floats, such a transform only tiles a texture, and is not the mesh's.
fn dequantisation(root: &Root, primitive: &Primitive) -> Option<DAffine2> {
    let uvs = root.get(*primitive.attributes.get(&Valid(Semantic::TexCoords(0)))?)?;
    if matches!(
        uvs.component_type,
        Valid(GenericComponentType(ComponentType::F32))
    ) {
        return None;
    }
    let material = serialize::to_value(root.get(primitive.material?)?).ok()?;
    let transform = find(&material, "KHR_texture_transform")?;
    let pair = |name: &str| deserialize::from_value::<[f64; 2]>(transform[name].clone());
    let scale = pair("scale").map_or(DVec2::ONE, DVec2::from);
    let offset = pair("offset").map_or(DVec2::ZERO, DVec2::from);
    Some(DAffine2::from_translation(offset) * DAffine2::from_scale(scale))
}

/// The first member with this name, however deep.
fn find<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    let members = value.as_object()?;
    let within = || members.values().find_map(|member| find(member, name));
    members.get(name).or_else(within)
}
