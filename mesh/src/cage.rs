//! Whether a cage goes with a low mesh.

use crate::{Mesh, MeshError};
use std::collections::HashMap;

/// Vertices that are nearer than this, in diagonals, may be rounded to one.
const WELDING: f32 = 1e-4;

/// Corners are paired by their order. A cage may split a vertex but never joins two, so corners that
/// meet in the cage and not in the low mesh show that the order differs.
pub(crate) fn check_cage(low: &Mesh, cage: &Mesh, diagonal: f32) -> Result<(), MeshError> {
    if cage.corners.len() != low.corners.len() {
        let message = format!(
            "its faces have {} corners, and the cage's have {}",
            low.corners.len(),
            cage.corners.len()
        );
        let help =
            "a cage is a copy of the low mesh with its vertices moved, exported in the same way";
        return Err(MeshError::invalid(message).with_help(help));
    }

    let mut origins = HashMap::new();
    for (outer, own) in cage.corners.iter().zip(&low.corners) {
        let place = outer.position.to_array().map(f32::to_bits);
        let origin = *origins.entry(place).or_insert(own.position);
        if origin.distance(own.position) > WELDING * diagonal {
            let message = format!(
                "the cage's faces are in another order, or are cut into other triangles, near {:.3}",
                own.position
            );
            let help = "triangulate the low mesh first, then copy it and move the copy's vertices without merging any";
            return Err(MeshError::invalid(message).with_help(help));
        }
    }
    Ok(())
}
