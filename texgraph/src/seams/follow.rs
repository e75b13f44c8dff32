//! Following suspects from node to node, to the outputs that their seams show in.
//!
//! A node that reads a seam is copied once for each of the [`RUNS`], with that run's inputs. One that
//! turns out to tile is not followed further, and its readers get its real image. So what is left
//! of a seam under a mask cannot be spread by a blur, and seem to come back.
//!
//! Each seam also has a course: the texels that it has run through. A blur makes a wide strip depend
//! on both borders, but only the course counts, so a patch need not cover the whole strip. Only a
//! kernel that gathers can move a seam, and add to its course.

use super::lines::Lines;
use super::measure::{
    Course, Sides, border_texels, differences, faintest_followed, faintest_shown, meeting_texels,
};
use super::probes::Side::{AfterEnd, BeforeStart, End, Start};
use super::probes::{Bands, Probes};
use super::suspects::Suspect;
use super::wiring::{Wire, Wiring};
use super::{Axis, Cause};
use std::collections::{BTreeMap, HashMap};
use texgraph_graph_model::{Diagnostic, FlatNodeId, Operand};

/// What the suspects' bands hold in each run. The first keeps the seam, and the others have none.
const RUNS: [Bands; 6] = [
    [Start, End],
    [Start, Start],
    [End, End],
    [BeforeStart, BeforeStart],
    [AfterEnd, AfterEnd],
    [AfterEnd, End],
];

/// An image that has a seam.
struct Carrier {
    /// The image in each of the [`RUNS`].
    runs: [Operand; RUNS.len()],
    /// By the position of each suspect that leads here.
    blames: BTreeMap<usize, Blame>,
    course: Course,
    /// Whether it would be seen, if the image were an output.
    is_visible: bool,
}

#[derive(Clone, Copy)]
struct Blame {
    node: FlatNodeId,
    /// Whether all images since the suspect's are places that tile, as `uv` is. The blame then
    /// passes to a node that spoils them.
    may_pass: bool,
}

/// What the runs of one image show.
struct Finding {
    course: Course,
    is_visible: bool,
    /// Whether its two sides are a whole number apart.
    is_whole: bool,
}

/// The suspects that lead to an output with a seam, when all of them are changed together.
pub(super) fn follow(
    probes: &mut Probes,
    wiring: &Wiring,
    suspects: &[Suspect],
    axis: Axis,
) -> Result<Vec<Cause>, Diagnostic> {
    let mut trail = Trail {
        probes,
        wiring,
        axis,
        carriers: HashMap::new(),
    };
    for node in wiring.nodes() {
        let position = suspects.binary_search_by_key(&node, |suspect| suspect.node);
        let suspect = position.ok().map(|position| (position, suspects[position]));
        trail.visit(node, suspect)?;
    }

    let mut causes: BTreeMap<usize, Cause> = BTreeMap::new();
    for (output, wire) in wiring.outputs.iter().enumerate() {
        let carrier = wire.and_then(|wire| trail.carriers.get(&wire));
        let Some(carrier) = carrier.filter(|carrier| carrier.is_visible) else {
            continue;
        };
        for (&position, blame) in &carrier.blames {
            let cause = causes.entry(position).or_insert(Cause {
                suspect: suspects[position],
                blamed: blame.node,
                axis,
                outputs: Vec::new(),
            });
            cause.outputs.push(output);
        }
    }
    Ok(causes.into_values().collect())
}

struct Trail<'a, 'b> {
    probes: &'a mut Probes<'b>,
    wiring: &'a Wiring<'a>,
    axis: Axis,
    carriers: HashMap<Wire, Carrier>,
}

impl Trail<'_, '_> {
    /// Finds which of a node's outputs carry a seam. It may be a suspect, which has a position.
    fn visit(
        &mut self,
        node: FlatNodeId,
        suspect: Option<(usize, Suspect)>,
    ) -> Result<(), Diagnostic> {
        let mut inherited = BTreeMap::new();
        for (_, carrier) in self.carrying_inputs(node) {
            inherited.extend(&carrier.blames);
        }
        if inherited.is_empty() && suspect.is_none() {
            return Ok(());
        }

        let course = self.course_so_far(node, suspect.is_some());
        let copies = self.copy_for_each_run(node)?;
        for wire in self.wiring.wires(node) {
            let mut runs = copies.map(|node| Wire { node, ..wire }.operand());
            if let Some((_, Suspect { probe, .. })) = suspect {
                for (run, bands) in RUNS.into_iter().enumerate() {
                    let node = copies[run];
                    let copy = Wire { node, ..wire };
                    runs[run] = self.probes.with_bands(copy, probe, self.axis, bands)?;
                }
            }
            let Some(finding) = self.examine(node, &runs, course.clone())? else {
                continue;
            };

            let is_place = finding.is_whole && self.wiring.is_vec2(wire);
            let mut blames: BTreeMap<usize, Blame> = inherited.clone();
            for blame in blames.values_mut() {
                if blame.may_pass && !finding.is_whole {
                    blame.node = node;
                }
                blame.may_pass &= is_place;
            }
            if let Some((position, _)) = suspect {
                let may_pass = is_place;
                blames.insert(position, Blame { node, may_pass });
            }
            let carrier = Carrier {
                runs,
                blames,
                course: finding.course,
                is_visible: finding.is_visible,
            };
            self.carriers.insert(wire, carrier);
        }
        Ok(())
    }

    /// A node's inputs that have a seam, each with its position.
    fn carrying_inputs(&self, node: FlatNodeId) -> impl Iterator<Item = (usize, &Carrier)> {
        let inputs = self.wiring.flat[node].inputs.iter().enumerate();
        inputs.filter_map(move |(input, operand)| {
            let carrier = self.carriers.get(&Wire::of(operand)?)?;
            (!self.wiring.is_stamp(node, input)).then_some((input, carrier))
        })
    }

    /// The courses of a node's inputs together, with the border if it is a suspect.
    fn course_so_far(&self, node: FlatNodeId, is_suspect: bool) -> Course {
        let size = self.wiring.flat.size;
        let mut course = Course {
            texels: vec![false; size[0] as usize * size[1] as usize],
            may_have_moved: self.wiring.may_move_texels(node),
        };
        if is_suspect {
            for texel in border_texels(size, self.axis) {
                course.texels[texel] = true;
            }
        }
        for (_, carrier) in self.carrying_inputs(node) {
            course.may_have_moved |= carrier.course.may_have_moved;
            for (own, theirs) in course.texels.iter_mut().zip(&carrier.course.texels) {
                *own |= theirs;
            }
        }
        course
    }

    fn copy_for_each_run(
        &mut self,
        node: FlatNodeId,
    ) -> Result<[FlatNodeId; RUNS.len()], Diagnostic> {
        let mut copies = [node; RUNS.len()];
        if self.carrying_inputs(node).next().is_none() {
            return Ok(copies);
        }
        for (run, id) in copies.iter_mut().enumerate() {
            let mut copy = self.wiring.flat[node].clone();
            for (input, carrier) in self.carrying_inputs(node) {
                copy.inputs[input] = carrier.runs[run].clone();
            }
            *id = self.probes.add(&copy)?;
        }
        Ok(copies)
    }

    /// What the seam in one of a node's images is like, if it has one.
    fn examine(
        &self,
        node: FlatNodeId,
        runs: &[Operand; RUNS.len()],
        mut course: Course,
    ) -> Result<Option<Finding>, Diagnostic> {
        if !self.wiring.is_examined(node) {
            return Ok(Some(Finding {
                course,
                is_visible: false,
                is_whole: false,
            }));
        }

        // Most images that tile are found out by the first three runs.
        let [real, start, end, others @ ..] = runs.clone();
        let [real, start, end] = self.probes.render(&[real, start, end])?;
        let faintest = faintest_followed(&real);
        let mut meetings = meeting_texels([&real, &start, &end], &mut course, faintest);
        let lines = Lines::new(&real, self.axis);
        meetings.retain(|meeting| !lines.is_between_equal_cells(meeting.texel));
        if meetings.is_empty() {
            return Ok(None);
        }

        let [before_start, after_end, continued] = self.probes.render(&others)?;
        let sides = Sides {
            before_start: &before_start,
            start: &start,
            end: &end,
            after_end: &after_end,
            change_if_continued: &differences(&real, &continued),
        };
        let stronger_than = |least: f32| -> Vec<usize> {
            let strong = meetings.iter().filter(|meeting| meeting.strength > least);
            strong.map(|meeting| meeting.texel).collect()
        };
        let texels = stronger_than(faintest);
        if !sides.is_cut(&texels, faintest) {
            return Ok(None);
        }
        Ok(Some(Finding {
            course,
            is_visible: sides.is_cut(&stronger_than(faintest_shown(&real)), faintest),
            is_whole: sides.are_whole_numbers_apart(&texels),
        }))
    }
}
