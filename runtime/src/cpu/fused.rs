//! Runs a fused pass as a tape.
//!
//! A pass writes over the images that it has spent, where it can. That spares the system mapping
//! and clearing new pages, which takes longer than most passes.

use super::{Cpu, image};
use crate::job::{Images, Work};
use crate::lru::Lru;
use crate::tape::{Pass, Plane, Shader, Tape, TapeError, planes_of};
use crate::{RunError, Stats, Texels, lock};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex};
use texgraph_compiler::{Key, NodeLines, OneTexel, Shape, Step, TexturePlan};
use texgraph_images::Image;
use texgraph_native::PlanePool;

impl Cpu {
    pub(super) fn run_fused(&self, step: &Step, work: &mut Work) -> Result<Vec<Texels>, RunError> {
        let outputs = Outputs::of(step, &work.plan)?;
        let mut levels = Vec::new();
        for &resource in &step.reads {
            levels.push(work.images.in_memory(resource)?.to_vec());
        }
        let reads: Vec<&[Arc<Image>]> = levels.iter().map(Vec::as_slice).collect();
        let tape = self.build_tape(step, &outputs, &reads, &[], work)?;
        // An image can be written over only when nothing else holds it.
        drop(levels);

        // Write to the planes of spent images first, and to others only if those are too few.
        let plane_count = outputs.channels.iter().sum();
        let mut inputs = take_inputs(step, &tape, outputs.size, &mut work.images)?;
        let mut targets = Vec::new();
        let sources = bind_sources(&mut inputs, &mut targets, plane_count);
        targets.extend(
            self.planes
                .take(outputs.size, plane_count - targets.len())?,
        );

        tape.run(&sources, &mut targets, &work.progress.cancelled)
            .map_err(|error| run_error(&step.nodes, error))?;

        for input in inputs {
            if let Input::Spent(unused) = input {
                for plane in unused {
                    self.planes.give_back(plane);
                }
            }
        }
        outputs.images_from(targets)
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

    /// Deals out the planes that the tape has filled.
    fn images_from(&self, planes: Vec<Vec<f32>>) -> Result<Vec<Texels>, RunError> {
        let mut planes = planes.into_iter();
        let mut images = Vec::new();
        for &count in &self.channels {
            let own_planes = planes.by_ref().take(count).collect();
            images.push(image(self.size, own_planes)?.into());
        }
        Ok(images)
    }
}

/// An image that a pass reads.
enum Input {
    /// The mip levels of one that must stay as it is.
    Shared(Vec<Arc<Image>>),
    /// The planes of one that nothing will read again.
    Spent(Vec<Vec<f32>>),
}

/// Whether a step is the last to read an image, binds it once, and reads each texel only for that
/// same texel.
pub(crate) fn is_spent(step: &Step, resource: usize) -> bool {
    let bindings = step.reads.iter().filter(|&&read| read == resource).count();
    bindings == 1 && step.releases.contains(&resource) && !step.gathers.contains(&resource)
}

/// The images that a pass reads. Those that it may write over are taken out of `images`.
fn take_inputs(
    step: &Step,
    tape: &Tape,
    size: [u32; 2],
    images: &mut Images,
) -> Result<Vec<Input>, RunError> {
    let mut inputs = Vec::new();
    let mut next_plane = 0;
    for &resource in &step.reads {
        let mut levels = images.in_memory(resource)?.to_vec();
        let mut planes = next_plane..next_plane + planes_of(&levels).count();
        next_plane = planes.end;

        let may_overwrite = levels.len() == 1
            && levels[0].size() == size
            && is_spent(step, resource)
            && planes.all(|plane| tape.may_overwrite(plane));
        if !may_overwrite {
            inputs.push(Input::Shared(levels));
            continue;
        }
        drop(images.take(resource));
        inputs.push(match Arc::try_unwrap(levels.remove(0)) {
            Ok(image) => Input::Spent(image.into_planes()),
            // The cache or the host holds it too.
            Err(image) => Input::Shared(vec![image]),
        });
    }
    Ok(inputs)
}

/// Says where the tape finds each plane that it reads. Up to `most_targets` spent planes are moved
/// to `targets`, and are read there.
fn bind_sources<'a>(
    inputs: &'a mut [Input],
    targets: &mut Vec<Vec<f32>>,
    most_targets: usize,
) -> Vec<Plane<'a>> {
    let mut sources = Vec::new();
    for input in inputs {
        match input {
            Input::Shared(levels) => sources.extend(planes_of(levels).map(Plane::Apart)),
            Input::Spent(planes) => {
                let reused = planes.len().min(most_targets - targets.len());
                for plane in planes.drain(..reused) {
                    sources.push(Plane::InTarget(targets.len()));
                    targets.push(plane);
                }
                for plane in &*planes {
                    sources.push(Plane::Apart(bytemuck::cast_slice(plane)));
                }
            }
        }
    }
    sources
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
