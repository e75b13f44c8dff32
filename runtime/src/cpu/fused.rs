//! Runs a chain of fused passes as tapes.

use super::slots::Slots;
use super::{Cpu, image};
use crate::chain::Chain;
use crate::job::Work;
use crate::lru::Lru;
use crate::tape::{
    Area, Extent, Pass, Plane, Read, Shader, Slot, Tape, TapeError, Workers, planes_of,
};
use crate::{RunError, Texels, lock};
use rayon::prelude::*;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use texgraph_compiler::{Key, NodeLines, OneTexel, Shape, Step, TexturePlan};
use texgraph_native::PlanePool;

/// A fused pass that is ready to run.
pub(super) struct BuiltPass {
    pub(super) tape: Tape,
    pub(super) size: [u32; 2],
    /// Those of each image that it writes.
    pub(super) channels: Vec<usize>,
    /// The resources of which it reads any texel for another texel.
    fetched: Vec<usize>,
}

impl Cpu {
    /// Runs a chain over whole images. Gives the image of each write of each pass in turn, unless it
    /// is transient.
    pub(crate) fn run_chain(
        &self,
        chain: Chain<'_>,
        work: &mut Work,
    ) -> Result<Vec<Option<Texels>>, RunError> {
        let mut inputs = BTreeMap::new();
        for resource in chain.inputs() {
            inputs.insert(resource, work.images.in_memory(resource)?.to_vec());
        }
        let extent_of = |resource| Extent::Whole(&inputs[&resource]);
        let compiled = AtomicUsize::new(0);
        let passes = self.build_passes(chain, extent_of, &work.plan, &compiled)?;
        work.stats.shaders_compiled += compiled.into_inner();
        let size = passes[0].size;
        let fetched: HashSet<_> = passes.iter().flat_map(|pass| &pass.fetched).collect();

        // Take the planes of the images that may be written over.
        let mut slots = Slots::default();
        let mut planes = Vec::new();
        let mut shared = Vec::new();
        for (resource, mut levels) in inputs {
            let is_plain = levels.len() == 1 && levels[0].size() == size;
            if is_plain && !fetched.contains(&resource) && chain.spends(resource) {
                drop(work.images.take(resource));
                match Arc::try_unwrap(levels.remove(0)) {
                    Ok(image) => {
                        slots.add_spent(resource, image.channels());
                        planes.extend(image.into_planes());
                        continue;
                    }
                    // The cache or the host holds it too.
                    Err(image) => levels.push(image),
                }
            }
            shared.push((resource, levels));
        }
        let mut sources = HashMap::new();
        for (resource, levels) in &shared {
            sources.insert(*resource, planes_of(levels).map(Plane::Apart).collect());
        }

        let links = slots.link(chain, &passes, &sources);
        planes.extend(self.planes.take(size, slots.whole_count - planes.len())?);
        let area = Area::rows(0..size[1] as usize);
        let targets = planes.iter_mut().map(Vec::as_mut_slice).collect();
        Workers::new(rayon::current_num_threads())
            .run(&links, area, targets, &work.progress.cancelled)
            .map_err(|(link, error)| run_error(&chain.steps[link].nodes, error))?;
        self.collect_results(size, &slots.results, planes)
    }

    /// Deals out the planes that a chain has filled, and gives back the others.
    fn collect_results(
        &self,
        size: [u32; 2],
        results: &[Option<Vec<Slot>>],
        mut planes: Vec<Vec<f32>>,
    ) -> Result<Vec<Option<Texels>>, RunError> {
        let mut images = Vec::new();
        for result in results {
            let Some(slots) = result else {
                images.push(None);
                continue;
            };
            let mut own_planes = Vec::new();
            for slot in slots {
                if let &Slot::Whole(position) = slot {
                    own_planes.push(std::mem::take(&mut planes[position]));
                }
            }
            images.push(Some(image(size, own_planes)?.into()));
        }
        for plane in planes {
            if !plane.is_empty() {
                self.planes.give_back(plane);
            }
        }
        Ok(images)
    }

    /// Builds each pass of a chain. `extent_of` says how much there will be of an image from before
    /// the chain, and `compiled` counts the shaders that had to be parsed.
    pub(super) fn build_passes<'a>(
        &self,
        chain: Chain<'_>,
        extent_of: impl Fn(usize) -> Extent<'a>,
        plan: &TexturePlan,
        compiled: &AtomicUsize,
    ) -> Result<Vec<BuiltPass>, RunError> {
        let mut reads = Vec::new();
        let mut made = HashSet::new();
        for step in chain.steps {
            let read = |&resource: &usize| {
                let shape = plan.resources[resource].shape;
                if made.contains(&resource) {
                    return Read::partial(shape, Extent::Texel);
                }
                match extent_of(resource) {
                    Extent::Whole(levels) => Read::whole(levels),
                    extent => Read::partial(shape, extent),
                }
            };
            reads.push(step.reads.iter().map(read).collect::<Vec<_>>());
            made.extend(step.writes.iter().map(|write| write.resource));
        }

        let passes = chain.steps.par_iter().zip(reads);
        let passes = passes.map(|(step, reads)| self.build_pass(step, &reads, plan, compiled));
        // The first error is the one to report, whichever thread finds one first.
        passes.collect::<Vec<_>>().into_iter().collect()
    }

    /// Runs a pass for its first texel alone, on the calling thread.
    pub(crate) fn run_one_texel(&self, texel: &OneTexel) -> Result<Vec<Vec<f32>>, RunError> {
        let pass = Pass {
            size: [1, 1],
            uniforms: &texel.uniforms,
            reads: &[],
            channels: &texel.channels,
            level: self.level,
        };
        let mut planes = vec![vec![0.0]; texel.channels.iter().sum()];
        self.shaders
            .get(&texel.shader, &AtomicUsize::new(0))
            .and_then(|shader| shader.tape(&pass))
            .and_then(|tape| tape.run_rows(0..1, 1, &[], &mut planes, &AtomicBool::new(false)))
            .map_err(|error| run_error(&[], error))?;

        let mut channels = planes.into_iter().flatten();
        let image = |&count| channels.by_ref().take(count).collect();
        Ok(texel.channels.iter().map(image).collect())
    }

    fn build_pass(
        &self,
        step: &Step,
        reads: &[Read],
        plan: &TexturePlan,
        compiled: &AtomicUsize,
    ) -> Result<BuiltPass, RunError> {
        let Outputs { size, channels } = Outputs::of(step, plan)?;
        // Any further dispatches are other bands of the same work.
        let Some(dispatch) = step.dispatches.first() else {
            return Err(RunError::malformed("a fused pass must have a dispatch"));
        };
        let pass = Pass {
            size,
            uniforms: &dispatch.uniforms,
            reads,
            channels: &channels,
            level: self.level,
        };
        let tape = self
            .shaders
            .get(&plan.shaders[dispatch.shader], compiled)
            .and_then(|shader| shader.tape(&pass))
            .map_err(|error| run_error(&step.nodes, error))?;

        let mut fetched = Vec::new();
        let mut next_plane = 0;
        for (&resource, read) in step.reads.iter().zip(reads) {
            let mut planes = next_plane..next_plane + read.plane_count();
            next_plane = planes.end;
            if planes.any(|plane| tape.fetches_from(plane)) {
                fetched.push(resource);
            }
        }
        Ok(BuiltPass {
            tape,
            size,
            channels,
            fetched,
        })
    }
}

/// The shaders parsed lately, by their text.
pub(super) struct Shaders(Mutex<Lru<Arc<Shader>>>);

impl Shaders {
    /// The bytes of WGSL whose parsed form is kept.
    const TEXT_KEPT: u64 = 8 << 20;

    pub(super) fn new() -> Self {
        Self(Mutex::new(Lru::new(Self::TEXT_KEPT)))
    }

    fn get(&self, wgsl: &str, compiled: &AtomicUsize) -> Result<Arc<Shader>, TapeError> {
        let key = Key::of(&[wgsl.as_bytes()]);
        if let Some(shader) = lock(&self.0).get(key) {
            return Ok(shader);
        }
        let shader = Arc::new(Shader::parse(wgsl)?);
        // Another thread may have parsed the same text meanwhile, and then it counts once.
        let mut kept = lock(&self.0);
        if kept.get(key).is_none() {
            compiled.fetch_add(1, Relaxed);
            kept.insert(key, shader.clone(), wgsl.len() as u64);
        }
        Ok(shader)
    }
}

/// The shapes of the images that a pass writes, which are all of one size.
struct Outputs {
    size: [u32; 2],
    channels: Vec<usize>,
}

impl Outputs {
    fn of(step: &Step, plan: &TexturePlan) -> Result<Self, RunError> {
        let writes = step.writes.iter();
        let shapes = writes.map(|write| plan.resources[write.resource].shape);
        let Some(Shape::Image { size, .. }) = shapes.clone().next() else {
            return Err(RunError::malformed("a fused pass must write an image"));
        };
        let channels_of = |shape| match shape {
            Shape::Image {
                size: own_size,
                channels,
                levels: 1,
            } if own_size == size => Ok(channels as usize),
            _ => Err(RunError::malformed(format_args!(
                "a fused pass cannot write {shape:?}"
            ))),
        };
        let channels = shapes.map(channels_of).collect::<Result<_, _>>()?;
        Ok(Self { size, channels })
    }
}

/// Turns a tape's error, which names lines of WGSL, into one that names a node.
pub(super) fn run_error(nodes: &[NodeLines], error: TapeError) -> RunError {
    match error {
        TapeError::Unsupported { line, message } => RunError::Kernel {
            node: node_at(nodes, line.as_slice()),
            message,
        },
        TapeError::EndlessLoop { lines } => match node_at(nodes, &lines) {
            Some(node) => RunError::EndlessLoop { node },
            None => RunError::Kernel {
                node: None,
                message: "a loop in this pass does not end".into(),
            },
        },
        TapeError::PastReach { lines } => RunError::PastReach {
            node: node_at(nodes, &lines),
        },
        TapeError::NoThread(reason) => RunError::NoThread(reason),
        TapeError::Cancelled => RunError::Cancelled,
    }
}

/// The node that wrote one of these lines. Nodes of one type share a function, so a line that
/// calls it is tried first.
fn node_at(nodes: &[NodeLines], lines: &[u32]) -> Option<usize> {
    let calls = |node: &&NodeLines| lines.contains(&node.call);
    let defines = |node: &&NodeLines| lines.iter().any(|line| node.function.contains(line));
    let caller = nodes.iter().find(calls);
    let found = caller.or_else(|| nodes.iter().find(defines))?;
    Some(found.node)
}
