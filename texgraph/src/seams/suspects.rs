//! The nodes whose own images do not tile, even where their inputs do.

use super::Axis;
use super::lines::{Lines, border_stands_out};
use super::measure::{Sides, border_texels, differences, faintest_followed};
use super::probes::{Probe, Probes, Side};
use super::wiring::{Wire, Wiring, primitive};
use std::collections::HashMap;
use texgraph_compiler::MESH_MAP;
use texgraph_graph_model::{Builtin, Diagnostic, Edges, FlatNodeId, Operand};

/// How many times further from the usual line a picture's border must be than any other line is.
const PICTURE_MARGIN: f32 = 2.0;
/// The same for a formula. It may have only a few cells, whose random values differ most at the
/// border by chance.
const FORMULA_MARGIN: f32 = 4.0;

#[derive(Clone, Copy, Debug)]
pub(super) struct Suspect {
    pub(super) node: FlatNodeId,
    pub(super) probe: Probe,
    pub(super) reason: Reason,
}

/// Why a node does not tile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Reason {
    Formula,
    Picture,
    /// Its reads do not wrap.
    Edges,
}

/// The suspects along an axis, each after those that it reads.
pub(super) fn find_suspects(
    probes: &mut Probes,
    wiring: &Wiring,
    axis: Axis,
) -> Result<Vec<Suspect>, Diagnostic> {
    let pictures: HashMap<FlatNodeId, &str> = wiring.compiled.0.program.pictures().collect();
    let mut search = Search {
        probes,
        wiring,
        axis,
    };
    let mut suspects = Vec::new();
    for node in wiring.nodes().filter(|&node| wiring.is_examined(node)) {
        let picture = pictures.get(&node).copied();
        for wire in wiring.wires(node) {
            if let Some((probe, reason)) = search.examine(wire, picture)? {
                suspects.push(Suspect {
                    node,
                    probe,
                    reason,
                });
                break;
            }
        }
    }
    Ok(suspects)
}

struct Search<'a, 'b> {
    probes: &'a mut Probes<'b>,
    wiring: &'a Wiring<'a>,
    axis: Axis,
}

/// What a formula does at the border.
#[derive(PartialEq)]
enum Border {
    /// Both sides are the same.
    Meets,
    /// They differ, and it has an edge there by itself.
    OwnEdge,
    /// They differ, and it would have gone on.
    Cut,
}

impl Search<'_, '_> {
    /// Why one output of a node is suspect, if it is. The node may read a picture.
    fn examine(
        &mut self,
        wire: Wire,
        picture: Option<&str>,
    ) -> Result<Option<(Probe, Reason)>, Diagnostic> {
        let node = &self.wiring.flat[wire.node];
        let primitive = primitive(node);

        // A node that does not wrap is compared with one that does, which then stands for it.
        let mut wrapping = wire;
        if node.edges != Edges::Wrap && self.wiring.gathers(wire.node) {
            let mut twin = node.clone();
            twin.edges = Edges::Wrap;
            wrapping.node = self.probes.add(&twin)?;
            if let Some(probe) = self.harm_of_edges(wire, wrapping, node.edges)? {
                return Ok(Some((probe, Reason::Edges)));
            }
        }

        let is_formula = match primitive {
            Some(primitive) => matches!(primitive.builtin, None | Some(Builtin::Expr)),
            // A conversion is often its input's own value.
            None => node.inputs == [Operand::Uv],
        };
        let border = if is_formula && self.probes.reads_place(wrapping) {
            self.border_of_formula(wrapping)?
        } else {
            Border::Meets
        };
        if border == Border::Cut {
            return Ok(Some((Probe::Formula, Reason::Formula)));
        }

        // Words are never made to tile, and their own edges are as sharp as a cut.
        if primitive.is_some_and(|one| one.builtin == Some(Builtin::Text)) {
            let [image] = self.probes.render(&[wire.operand()])?;
            let is_cut = Lines::new(&image, self.axis).has_mask_on_one_side();
            return Ok(is_cut.then_some((Probe::Texels { depth: 0 }, Reason::Picture)));
        }

        // A mesh's maps follow its islands, and are never meant to tile.
        if let Some(reference) = picture.filter(|reference| !reference.starts_with(MESH_MAP)) {
            let depths = [0, 1, self.depth_of_blending(reference)];
            let probe = self.stands_out(wire, &depths, PICTURE_MARGIN)?;
            return Ok(probe.map(|probe| (probe, Reason::Picture)));
        }

        // `fract(uv)` makes any formula repeat, with an edge on the border. That is a joint only if
        // there are more like it. But a filter's edges are its input's, and a shipped pattern's
        // further outputs describe its cells, of which there may be only one.
        let describes_cells = wire.port > 0 && primitive.is_some_and(|one| one.shipped);
        if border == Border::OwnEdge && !self.wiring.gathers(wire.node) && !describes_cells {
            let probe = self.stands_out(wire, &[0], FORMULA_MARGIN)?;
            return Ok(probe.map(|probe| (probe, Reason::Formula)));
        }
        Ok(None)
    }

    /// How to follow what a node's edges do to its border, if that is worse than it would be.
    fn harm_of_edges(
        &self,
        own: Wire,
        wrapping: Wire,
        edges: Edges,
    ) -> Result<Option<Probe>, Diagnostic> {
        let [own, wrapping] = self.probes.render(&[own.operand(), wrapping.operand()])?;
        let [own, wrapping] = [&own, &wrapping].map(|image| Lines::new(image, self.axis));
        Ok(if own.jumps_more_than(&wrapping) {
            Some(Probe::Texels { depth: 0 })
        } else if edges == Edges::Clear && own.fades_from(&wrapping) {
            Some(Probe::Fade)
        } else {
            None
        })
    }

    fn border_of_formula(&mut self, wire: Wire) -> Result<Border, Diagnostic> {
        let axis = self.axis;
        let mut at = |side| {
            self.probes
                .with_bands(wire, Probe::Formula, axis, [side; 2])
        };
        let inside = [at(Side::Start)?, at(Side::End)?];
        let beyond = [at(Side::BeforeStart)?, at(Side::AfterEnd)?];

        let [start, end] = self.probes.render(&inside)?;
        let tolerance = faintest_followed(&start);
        let differences = differences(&start, &end);
        let border = border_texels(start.size(), axis);
        if border.iter().all(|&texel| differences[texel] <= tolerance) {
            return Ok(Border::Meets);
        }
        let [before_start, after_end] = self.probes.render(&beyond)?;
        let sides = Sides {
            before_start: &before_start,
            start: &start,
            end: &end,
            after_end: &after_end,
            change_if_continued: &[],
        };
        let is_grain = || Lines::new(&start, axis).differs_only_as_grain(&Lines::new(&end, axis));
        if sides.is_cut(&border, tolerance) && !is_grain() {
            return Ok(Border::Cut);
        }
        Ok(Border::OwnEdge)
    }

    /// Reads texels at the first of these depths at which the border is unlike the interior.
    fn stands_out(
        &self,
        wire: Wire,
        depths: &[u32],
        margin: f32,
    ) -> Result<Option<Probe>, Diagnostic> {
        let [image] = self.probes.render(&[wire.operand()])?;
        let lines = Lines::new(&image, self.axis);
        let mut depths = depths.iter().copied();
        let depth = depths.find(|&depth| border_stands_out(&lines, depth as usize, margin));
        Ok(depth.map(|depth| Probe::Texels { depth }))
    }

    /// Resizing a picture wraps, and so blends its two sides for half of one of its own texels. This
    /// is how many of the image's texels lie between the border and what is past that.
    fn depth_of_blending(&self, reference: &str) -> u32 {
        let compiled = self.wiring.compiled;
        let length = compiled.size()[self.axis as usize];
        let picture = compiled.picture(reference);
        let own = picture.map_or(length, |picture| picture.image().size()[self.axis as usize]);
        (length / (2 * own.max(1))).clamp(2, length / 8)
    }
}
