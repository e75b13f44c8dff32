//! Where a glTF's nodes put its meshes.

use super::missing;
use crate::MeshError;
use glam::{DMat4, DQuat, DVec3};
use gltf::json::mesh::Primitive;
use gltf::json::{Index, Node, Root};

const GPU_INSTANCING: &str = "EXT_mesh_gpu_instancing";

/// A mesh, where one node puts it.
pub(super) struct Instance<'a> {
    pub(super) name: &'a str,
    pub(super) primitives: &'a [Primitive],
    pub(super) transform: DMat4,
    /// How much of each morph target it takes.
    pub(super) weights: &'a [f32],
}

pub(super) fn instances(root: &Root) -> Result<Vec<Instance<'_>>, MeshError> {
    let mut instances = Vec::new();
    let Some(scene) = root.scenes.get(root.scene.map_or(0, |scene| scene.value())) else {
        // A file with no scene is a library of meshes.
        for mesh in &root.meshes {
            instances.push(Instance {
                name: mesh.name.as_deref().unwrap_or_default(),
                primitives: &mesh.primitives,
                transform: DMat4::IDENTITY,
                weights: mesh.weights.as_deref().unwrap_or_default(),
            });
        }
        return Ok(instances);
    };

    let mut is_met = vec![false; root.nodes.len()];
    let roots = scene.nodes.iter().rev();
    let mut pending: Vec<(Index<Node>, DMat4)> =
        roots.map(|&node| (node, DMat4::IDENTITY)).collect();
    while let Some((index, parent)) = pending.pop() {
        let node = root
            .get(index)
            .ok_or_else(|| missing("node", index.value()))?;
        if std::mem::replace(&mut is_met[index.value()], true) {
            return Err(MeshError::invalid(format!(
                "node {index} is in its scene twice"
            )));
        }
        let transform = parent * own_transform(node);
        let children = node.children.iter().flatten().rev();
        pending.extend(children.map(|&child| (child, transform)));

        let Some(index) = node.mesh else { continue };
        let mesh = root
            .get(index)
            .ok_or_else(|| missing("mesh", index.value()))?;
        refuse_gpu_instancing(node)?;
        let weights = node.weights.as_ref().or(mesh.weights.as_ref());
        instances.push(Instance {
            name: node
                .name
                .as_deref()
                .or(mesh.name.as_deref())
                .unwrap_or_default(),
            primitives: &mesh.primitives,
            // Only its joints move a skinned mesh, which is read in its bind pose.
            transform: if node.skin.is_some() {
                DMat4::IDENTITY
            } else {
                transform
            },
            weights: weights.map_or(&[], Vec::as_slice),
        });
    }
    Ok(instances)
}

fn refuse_gpu_instancing(node: &Node) -> Result<(), MeshError> {
    let extensions = node.extensions.as_ref();
    if extensions.is_some_and(|all| all.others.contains_key(GPU_INSTANCING)) {
        let error = MeshError::invalid(format!("it repeats a mesh with {GPU_INSTANCING}"));
        return Err(error.with_help("export it without GPU instances"));
    }
    Ok(())
}

fn own_transform(node: &Node) -> DMat4 {
    if let Some(matrix) = node.matrix {
        return DMat4::from_cols_array(&matrix.map(f64::from));
    }
    let vector = |numbers: [f32; 3]| DVec3::from(numbers.map(f64::from));
    let rotation = node
        .rotation
        .map(|turn| DQuat::from_array(turn.0.map(f64::from)).normalize());
    DMat4::from_scale_rotation_translation(
        node.scale.map_or(DVec3::ONE, vector),
        rotation.unwrap_or_default(),
        node.translation.map_or(DVec3::ZERO, vector),
    )
}
