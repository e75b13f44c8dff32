//! Runs a fused pass as a tape.

use super::{Cpu, image};
use crate::job::Images;
use crate::lru::Lru;
use crate::tape::{Pass, Plane, Shader, Tape, TapeError, planes_of};
use crate::{Progress, RunError, Stats, Texels, lock};
use std::sync::{Arc, Mutex};
use texgraph_compiler::{Key, Shape, Step, TexturePlan};
use texgraph_images::Image;

/// The bytes of WGSL whose parsed form is kept.
const TEXT_KEPT: u64 = 8 << 20;

/// The shaders parsed lately, by their text.
pub(super) struct Shaders(Mutex<Lru<Arc<Shader>>>);

impl Shaders {
    pub(super) fn new() -> Self {
        Self(Mutex::new(Lru::new(TEXT_KEPT)))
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

impl Cpu {
    pub(super) fn run_fused(
        &self,
        plan: &TexturePlan,
        step: &Step,
        images: &mut Images,
        progress: &Progress,
        stats: &mut Stats,
    ) -> Result<Vec<Texels>, RunError> {
        let shapes: Vec<_> = step
            .writes
            .iter()
            .map(|write| plan.resources[write.resource].shape)
            .collect();
        // Any further dispatches are other bands of the same work.
        let ([dispatch, ..], &[Shape::Image { size, .. }, ..]) =
            (&step.dispatches[..], &shapes[..])
        else {
            return Err(RunError::malformed(
                "a fused pass must have a dispatch and write an image",
            ));
        };
        let channels = shapes.iter().map(|&shape| match shape {
            Shape::Image {
                size: own,
                channels,
                levels: 1,
            } if own == size => Ok(channels as usize),
            _ => Err(RunError::malformed(format_args!(
                "a fused pass cannot write {shape:?}"
            ))),
        });
        let channels = channels.collect::<Result<Vec<_>, _>>()?;
        let shader = self
            .shaders
            .get(&plan.shaders[dispatch.shader], stats)
            .map_err(|error| blame(step, error))?;
        let reads = step
            .reads
            .iter()
            .map(|&resource| images.in_memory(resource))
            .collect::<Result<Vec<_>, _>>()?;
        let pass = Pass {
            size,
            uniforms: &dispatch.uniforms,
            reads: &reads,
            channels: &channels,
            level: self.level,
        };
        let tape = shader.tape(&pass).map_err(|error| blame(step, error))?;

        let mut reads = take_reads(step, &tape, size, images)?;
        let (mut sources, mut targets, wanted) =
            (Vec::new(), Vec::new(), channels.iter().sum::<usize>());
        for read in &mut reads {
            match read {
                Read::Shared(levels) => sources.extend(planes_of(levels).map(Plane::Apart)),
                Read::Spent(planes) => {
                    for plane in planes.drain(..planes.len().min(wanted - targets.len())) {
                        sources.push(Plane::InTarget(targets.len()));
                        targets.push(plane);
                    }
                    sources.extend(
                        planes
                            .iter()
                            .map(|plane| Plane::Apart(bytemuck::cast_slice(plane))),
                    );
                }
            }
        }
        targets.extend(self.planes(size, wanted - targets.len())?);
        tape.run(&sources, &mut targets, &progress.cancelled)
            .map_err(|error| blame(step, error))?;
        for read in reads {
            if let Read::Spent(planes) = read {
                self.recycle_planes(planes);
            }
        }
        let mut targets = targets.into_iter();
        channels
            .iter()
            .map(|&count| Ok(image(size, targets.by_ref().take(count).collect())?.into()))
            .collect()
    }
}

/// An image that a pass reads.
enum Read {
    Shared(Vec<Arc<Image>>),
    /// The planes of one that nothing will read again. Writing over them spares the system mapping and clearing new
    /// pages, which takes longer than most passes.
    Spent(Vec<Vec<f32>>),
}

fn take_reads(
    step: &Step,
    tape: &Tape,
    size: [u32; 2],
    images: &mut Images,
) -> Result<Vec<Read>, RunError> {
    let (mut reads, mut planes) = (Vec::new(), 0..0);
    for &resource in &step.reads {
        let levels = images.in_memory(resource)?.to_vec();
        planes = planes.end..planes.end + planes_of(&levels).count();
        reads.push(match &levels[..] {
            [image]
                if image.size() == size
                    && is_spent(step, resource)
                    && planes.clone().all(|plane| tape.may_overwrite(plane)) =>
            {
                let image = image.clone();
                drop((levels, images.0[resource].take()));
                // The cache or the host may hold it too.
                Arc::try_unwrap(image).map_or_else(
                    |image| Read::Shared(vec![image]),
                    |image| Read::Spent(image.into_planes()),
                )
            }
            _ => Read::Shared(levels),
        });
    }
    Ok(reads)
}

/// Whether a step is the last to read an image, binds it once, and reads each texel only for that same texel.
pub(crate) fn is_spent(step: &Step, resource: usize) -> bool {
    let bindings = step.reads.iter().filter(|&&read| read == resource).count();
    bindings == 1 && step.releases.contains(&resource) && !step.gathers.contains(&resource)
}

fn blame(step: &Step, error: TapeError) -> RunError {
    match error {
        TapeError::Unsupported { line, message } => RunError::Kernel {
            node: node_at(step, line.as_slice()),
            message,
        },
        TapeError::EndlessLoop { lines } => match node_at(step, &lines) {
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

/// The node that wrote one of these lines. Nodes of one type share a function, so a call is the better witness.
fn node_at(step: &Step, lines: &[u32]) -> Option<usize> {
    let caller = step.nodes.iter().find(|node| lines.contains(&node.call));
    let author = || {
        step.nodes
            .iter()
            .find(|node| lines.iter().any(|line| node.function.contains(line)))
    };
    caller.or_else(author).map(|node| node.node)
}
