//! Runs a chain of fused passes as tapes.

use super::slots::Slots;
use super::{Cpu, image};
use crate::chain::Chain;
use crate::job::Work;
use crate::lru::Lru;
use crate::tape::{Pass, Shader, Slot, Tape, TapeError, planes_of, run_links};
use crate::{RunError, Stats, Texels, lock};
use std::collections::{BTreeMap, HashMap};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use texgraph_compiler::{Key, NodeLines, OneTexel, Shape, Step, TexturePlan};
use texgraph_images::Image;
use texgraph_native::PlanePool;

/// An image from before a chain, which it reads.
struct Input {
    levels: Vec<Arc<Image>>,
    /// Whether a tape reads any of its texels for another texel.
    is_fetched: bool,
}

impl Cpu {
    /// Gives the image of each write of each pass in turn, unless it is transient.
    pub(crate) fn run_chain(
        &self,
        chain: Chain<'_>,
        work: &mut Work,
    ) -> Result<Vec<Option<Texels>>, RunError> {
        let outputs = chain.steps.iter().map(|step| Outputs::of(step, &work.plan));
        let outputs: Vec<Outputs> = outputs.collect::<Result<_, _>>()?;
        let size = outputs[0].size;
        let (tapes, inputs) = self.build_tapes(chain, &outputs, work)?;

        // Take the planes of the images that may be written over.
        let mut slots = Slots::default();
        let mut planes = Vec::new();
        let mut shared = HashMap::new();
        for (
            resource,
            Input {
                mut levels,
                is_fetched,
            },
        ) in inputs
        {
            let is_plain = levels.len() == 1 && levels[0].size() == size;
            if is_plain && !is_fetched && chain.spends(resource) {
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
            shared.insert(resource, levels);
        }

        let channels: Vec<&[usize]> = outputs.iter().map(|own| &own.channels[..]).collect();
        let links = slots.link(chain, &tapes, &channels, &shared);
        planes.extend(self.planes.take(size, slots.whole_count - planes.len())?);
        let rows = 0..size[1] as usize;
        let threads = rayon::current_num_threads();
        run_links(&links, rows, threads, &mut planes, &work.progress.cancelled)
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

    /// The tape of each pass, and the images from before the chain by their resources.
    fn build_tapes(
        &self,
        chain: Chain<'_>,
        outputs: &[Outputs],
        work: &mut Work,
    ) -> Result<(Vec<Tape>, BTreeMap<usize, Input>), RunError> {
        let mut tapes = Vec::new();
        let mut inputs = BTreeMap::new();
        // The channels of each image that the chain has made and not yet released.
        let mut made = HashMap::new();
        for (step, outputs) in chain.steps.iter().zip(outputs) {
            let mut levels = Vec::new();
            let mut banded = Vec::new();
            for (position, resource) in step.reads.iter().enumerate() {
                if let Some(&channels) = made.get(resource) {
                    levels.push(stand_in(channels)?);
                    banded.push(position);
                } else {
                    levels.push(work.images.in_memory(*resource)?.to_vec());
                }
            }
            let reads: Vec<&[Arc<Image>]> = levels.iter().map(Vec::as_slice).collect();
            let tape = self.build_tape(step, outputs, &reads, &banded, work)?;

            let mut next_plane = 0;
            for (&resource, levels) in step.reads.iter().zip(levels) {
                let mut planes = next_plane..next_plane + planes_of(&levels).count();
                next_plane = planes.end;
                if !made.contains_key(&resource) {
                    let is_fetched = false;
                    let input = inputs
                        .entry(resource)
                        .or_insert(Input { levels, is_fetched });
                    input.is_fetched |= planes.any(|plane| tape.fetches_from(plane));
                }
            }
            tapes.push(tape);
            made.retain(|resource, _| !step.releases.contains(resource));
            for (write, &channels) in step.writes.iter().zip(&outputs.channels) {
                made.insert(write.resource, channels);
            }
        }
        Ok((tapes, inputs))
    }

    /// Runs a pass for its first texel alone, on the calling thread.
    pub(crate) fn run_one_texel(&self, texel: &OneTexel) -> Result<Vec<Vec<f32>>, RunError> {
        let pass = Pass {
            size: [1, 1],
            uniforms: &texel.uniforms,
            reads: &[],
            banded: &[],
            channels: &texel.channels,
            level: self.level,
        };
        let mut planes = vec![vec![0.0]; texel.channels.iter().sum()];
        self.shaders
            .get(&texel.shader, &mut Stats::default())
            .and_then(|shader| shader.tape(&pass))
            .and_then(|tape| tape.run_rows(0..1, 1, &[], &mut planes, &AtomicBool::new(false)))
            .map_err(|error| run_error(&[], error))?;

        let mut channels = planes.into_iter().flatten();
        let image = |&count| channels.by_ref().take(count).collect();
        Ok(texel.channels.iter().map(image).collect())
    }

    /// See [`Pass`] for `reads` and `banded`.
    pub(super) fn build_tape(
        &self,
        step: &Step,
        outputs: &Outputs,
        reads: &[&[Arc<Image>]],
        banded: &[usize],
        work: &mut Work,
    ) -> Result<Tape, RunError> {
        // Any further dispatches are other bands of the same work.
        let Some(dispatch) = step.dispatches.first() else {
            return Err(RunError::malformed("a fused pass must have a dispatch"));
        };
        let shader = self
            .shaders
            .get(&work.plan.shaders[dispatch.shader], &mut work.stats)
            .map_err(|error| run_error(&step.nodes, error))?;
        let pass = Pass {
            size: outputs.size,
            uniforms: &dispatch.uniforms,
            reads,
            banded,
            channels: &outputs.channels,
            level: self.level,
        };
        shader
            .tape(&pass)
            .map_err(|error| run_error(&step.nodes, error))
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

    fn get(&self, wgsl: &str, stats: &mut Stats) -> Result<Arc<Shader>, TapeError> {
        let key = Key::of(&[wgsl.as_bytes()]);
        if let Some(shader) = lock(&self.0).get(key) {
            return Ok(shader);
        }
        let shader = Arc::new(Shader::parse(wgsl)?);
        stats.shaders_compiled += 1;
        lock(&self.0).insert(key, shader.clone(), wgsl.len() as u64);
        Ok(shader)
    }
}

/// The shapes of the images that a pass writes, which are all of one size.
pub(super) struct Outputs {
    pub(super) size: [u32; 2],
    pub(super) channels: Vec<usize>,
}

impl Outputs {
    pub(super) fn of(step: &Step, plan: &TexturePlan) -> Result<Self, RunError> {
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

/// What a tape is built with in the place of an image that comes a band at a time.
pub(super) fn stand_in(channels: usize) -> Result<Vec<Arc<Image>>, RunError> {
    Ok(vec![image([1, 1], vec![vec![0.0]; channels])?])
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
