//! Finding the nodes that keep a graph's outputs from tiling.
//!
//! # Method
//!
//! An output's texels cannot tell a seam from a brick's joint that lies on the border, nor say which
//! node made it. So the graph is asked what it would give if it were changed. Each axis is taken by
//! itself, on a small image.
//!
//! 1. [`suspects`]: only a node that reads its place or a picture, or that does not wrap, can start
//!    a seam. Each is run just inside and just beyond both borders, with its inputs held still. It is a suspect if it would
//!    have gone on smoothly, and the other side begins with something else. At a joint it would have
//!    jumped anyway. A picture has no beyond, so its border is compared with its interior.
//! 2. [`follow`]: in a narrow band along each border, the suspects are made to give the values of
//!    the other border, and the nodes downstream are run again. A node carries the seam if texels
//!    that depend on one band touch texels that depend on the other, wherever they have moved to.
//!    Detail that tiles is the same in every run, and so cancels.
//! 3. All suspects are followed together, since they may undo each other. Where several reach one
//!    output, each is then followed alone.
//! 4. [`report`] puts each cause on a node that the author can change.
//!
//! [`probes`] makes and renders the changed nodes, and [`measure`] and [`lines`] compare their images.

mod follow;
mod lines;
mod measure;
mod probes;
mod report;
mod suspects;
mod wiring;

use crate::bake::check_cancelled;
use crate::{Compiled, Options, Session};
use follow::follow;
use probes::Probes;
use std::fmt;
use std::sync::Arc;
use suspects::{Suspect, find_suspects};
use texgraph_compiler::Growing;
use texgraph_graph_model::{Diagnostic, Edges, FlatNodeId, Graph, Name};
use texgraph_runtime::Progress;
use wiring::Wiring;

/// The image that is searched has about this many texels.
const AREA: f64 = 256.0 * 256.0;
const LEAST_SIDE: u32 = 32;
/// Past this many causes along an axis, no more are followed alone, and so none is named.
const MOST_FOLLOWED_ALONE: usize = 32;

/// A node that keeps some outputs from tiling.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Seam {
    /// The warning `seam`, on that node.
    pub diagnostic: Diagnostic,
    /// The way in which the node's own image does not tile.
    pub axes: Axes,
    /// The outputs that it shows in, in the graph's order.
    pub outputs: Vec<Name>,
}

/// The ways in which an image does not tile. It prints as `x`, `y` or `x and y`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Axes {
    /// Whether its left and right edges do not meet.
    pub x: bool,
    /// Whether its top and bottom edges do not meet.
    pub y: bool,
}

impl fmt::Display for Axes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match (self.x, self.y) {
            (true, true) => "x and y",
            (true, false) => "x",
            (false, true) => "y",
            (false, false) => "neither",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Axis {
    X,
    Y,
}

/// A suspect whose seam shows.
struct Cause {
    suspect: Suspect,
    /// The suspect's node or, if that gives places which tile, the node that spoils them.
    blamed: FlatNodeId,
    axis: Axis,
    /// Positions among the outputs that were asked for.
    outputs: Vec<usize>,
}

impl Compiled {
    /// Whether the graph's `edges` wrap, and it is not made for a mesh or for UDIM tiles.
    pub fn is_meant_to_tile(&self) -> bool {
        let is_for_a_model = self.0.mesh.is_some() || self.tile().is_some();
        self.0.flattened.graph.edges == Edges::Wrap && !is_for_a_model
    }
}

impl Session {
    /// Finds each node whose inputs tile and whose result does not, if that shows in an output which
    /// the options ask for.
    ///
    /// It renders the graph several times on the CPU, at about 256 by 256 texels and in the aspect
    /// that the options give. It leaves the session's cached images alone. A graph that is not
    /// [meant to tile](Compiled::is_meant_to_tile) has no seams, nor has an output that cannot be
    /// made.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Progress, Session};
    /// let graph = Graph::parse(r#"Graph(
    ///     nodes: {
    ///         "noise": (type: "noise/perlin"),
    ///         "turned": (type: "space/transform", wires: {"in": "noise"}, values: {"rotation": 30}),
    ///         "soft": (type: "filter/blur", wires: {"in": "turned"}),
    ///     },
    ///     outputs: {"height": "soft"},
    /// )"#)?;
    /// let seams = Session::default().find_seams(graph, &Options::default(), &Progress::default())?;
    /// assert_eq!(seams[0].diagnostic.node(), Some("turned"));
    /// assert!(seams[0].axes.x && seams[0].axes.y);
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn find_seams(
        &mut self,
        graph: impl Into<Arc<Graph>>,
        options: &Options,
        progress: &Progress,
    ) -> Result<Vec<Seam>, Diagnostic> {
        let graph: Arc<Graph> = graph.into();
        let mut small = options.clone().size(small_size(options.size_for(&graph)));
        small.supersample = None;
        small.frames = None;
        small.sheet = None;
        let compiled = self.try_compile(graph, &small, progress)?;
        if !compiled.is_meant_to_tile() {
            return Ok(Vec::new());
        }

        let runtime = self.runtime.clone();
        let (compiler, mut pictures) = self.for_lowering_again(&compiled);
        let growing = Growing::new(compiler, &mut pictures, &compiled.0.flattened.graph);
        let mut probes = Probes::new(growing, &compiled, &runtime, progress)?;
        let causes = find_causes(&mut probes, &compiled)?;
        // Once it is cancelled, nodes come out broken, and so seem to have no seam.
        check_cancelled(progress)?;
        Ok(report::seams(&compiled, &causes))
    }
}

/// A size scaled by a power of two, which keeps its aspect and its patterns of texels exact.
fn small_size(size: [u32; 2]) -> [u32; 2] {
    let [width, height] = size.map(|side| f64::from(side.max(1)));
    let scale = (AREA / (width * height)).sqrt().log2().round().exp2();
    [width, height].map(|side| ((side * scale).round() as u32).max(LEAST_SIDE))
}

fn find_causes(probes: &mut Probes, compiled: &Compiled) -> Result<Vec<Cause>, Diagnostic> {
    let wiring = Wiring::new(compiled);

    // Follow all the suspects of an axis together.
    let mut candidates = Vec::new();
    for axis in [Axis::X, Axis::Y] {
        let suspects = find_suspects(probes, &wiring, axis)?;
        let together = follow(probes, &wiring, &suspects, axis)?;
        let is_alone = together.len() == 1;
        let first_ones = together.into_iter().take(MOST_FOLLOWED_ALONE);
        candidates.extend(first_ones.map(|cause| (cause, is_alone)));
    }
    candidates.sort_by_key(|(cause, _)| cause.suspect.node);

    // Keep those that show by themselves.
    let mut causes: Vec<Cause> = Vec::new();
    for (candidate, is_alone) in candidates {
        if causes
            .iter()
            .any(|cause| explains(cause, &candidate, &wiring))
        {
            continue;
        }
        if is_alone {
            causes.push(candidate);
            continue;
        }
        for mut cause in follow(probes, &wiring, &[candidate.suspect], candidate.axis)? {
            let together = &candidate.outputs;
            cause.outputs.retain(|output| together.contains(output));
            if !cause.outputs.is_empty() {
                causes.push(cause);
            }
        }
    }
    Ok(causes)
}

/// Whether a later suspect reads what an earlier cause has spoilt. Until that is mended, there is no
/// telling whether it would tile. A node that gathers may turn one axis into the other.
fn explains(earlier: &Cause, later: &Cause, wiring: &Wiring) -> bool {
    let shows_there = |output: &usize| earlier.outputs.contains(output);
    (earlier.axis == later.axis || wiring.gathers(later.suspect.node))
        && later.outputs.iter().all(shows_there)
        && wiring.is_upstream(earlier.suspect.node, later.suspect.node)
}
