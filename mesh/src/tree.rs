//! obvhs's tree over some boxes, in the form that is quickest for them.

use fearless_simd::{Level, dispatch};
// The macro `traverse!` names it.
use glam::UVec2;
use obvhs::aabb::Aabb;
use obvhs::bvh2::{Bvh2, DEFAULT_MAX_STACK_DEPTH};
use obvhs::cwbvh::CwBvh;
use obvhs::cwbvh::bvh2_to_cwbvh::bvh2_to_cwbvh;
use obvhs::ploc::{PlocBuilder, PlocSearchDistance, SortPrecision};
use obvhs::ray::{Ray, RayHit};

/// The wide tree is walked with a stack of this fixed size.
const MAX_WIDE_DEPTH: u32 = 32;

pub(crate) enum Tree {
    /// Eight children to a node, which halves the time of a ray.
    Wide(CwBvh, Level),
    /// For the trees that are too deep for that, as a heap of equal triangles makes.
    Binary(Bvh2),
}

impl Tree {
    /// obvhs's own function for these steps reads the clock, which the web does not have.
    pub(crate) fn new(boxes: &[Aabb]) -> Self {
        const QUICK_ROUNDS: usize = 2;
        const MOST_IN_A_LEAF: u32 = 3;
        let indices = (0..boxes.len() as u32).collect();
        let mut builder = PlocBuilder::with_capacity(boxes.len());
        let binary = builder.build(
            PlocSearchDistance::Low,
            boxes,
            indices,
            SortPrecision::U64,
            QUICK_ROUNDS,
        );
        drop(builder);
        if !boxes.is_empty() && binary.max_depth <= DEFAULT_MAX_STACK_DEPTH {
            let wide = bvh2_to_cwbvh(&binary, MOST_IN_A_LEAF, true, false);
            if depth(&wide, 0) < MAX_WIDE_DEPTH {
                return Self::Wide(wide, Level::new());
            }
        }
        Self::Binary(binary)
    }

    /// The box at each position of its leaves.
    pub(crate) fn order(&self) -> &[u32] {
        match self {
            Self::Wide(tree, _) => &tree.primitive_indices,
            Self::Binary(tree) => &tree.primitive_indices,
        }
    }

    /// The position whose `distance` is the least along a ray, or with `ANY` the first that has one.
    #[inline(always)]
    pub(crate) fn find<const ANY: bool>(
        &self,
        ray: Ray,
        distance: impl Fn(&Ray, usize) -> f32,
    ) -> Option<usize> {
        match self {
            Self::Wide(tree, level) => {
                dispatch!(*level, _ => find_in_wide::<ANY>(tree, ray, &distance))
            }
            Self::Binary(tree) => {
                let mut hit = RayHit::none();
                tree.ray_traverse(ray, &mut hit, distance)
                    .then_some(hit.primitive_id as usize)
            }
        }
    }
}

/// The crate's macro, and not its method, so that it is compiled for the processor's own instructions.
#[inline(always)]
fn find_in_wide<const ANY: bool>(
    tree: &CwBvh,
    mut ray: Ray,
    distance: &impl Fn(&Ray, usize) -> f32,
) -> Option<usize> {
    let mut state = tree.new_traversal(ray.direction);
    let mut found = None;
    let mut node;
    obvhs::traverse!(
        tree,
        node,
        state,
        node.intersect_ray(&ray, state.oct_inv4),
        {
            let position = state.primitive_id as usize;
            let length = distance(&ray, position);
            if length < ray.tmax {
                ray.tmax = length;
                found = Some(position);
                if ANY {
                    return found;
                }
            }
        }
    );
    found
}

fn depth(tree: &CwBvh, node: u32) -> u32 {
    let node = &tree.nodes[node as usize];
    let children = node.child_base_idx..node.child_base_idx + node.imask.count_ones();
    1 + children.map(|child| depth(tree, child)).max().unwrap_or(0)
}
