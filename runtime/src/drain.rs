//! Hands outputs over as they are made, so that a job need not hold them to its end.
//!
//! A [`Drain`] becomes a step of the job's own copy of the plan: one that reads some images and
//! writes none. Those images are then no outputs, and are released like any others.

use crate::chain::Chain;
use std::collections::HashMap;
use std::ops::Range;
use std::sync::Arc;
use texgraph_compiler::{Step, TexturePlan};
use texgraph_images::{Image, PackedImage, Packing};

/// Takes some of a plan's outputs from a job, which then lacks them. See
/// [`Planning::draining`](crate::Planning::draining).
#[derive(Clone)]
pub struct Drain {
    /// Their positions among the plan's outputs. No other drain has any of them.
    pub outputs: Range<usize>,
    /// What is given them.
    pub sink: Sink,
    /// The most memory that the sink holds once it has taken them.
    pub kept_bytes: u64,
    /// The most that it takes besides, while it is at work.
    pub working_bytes: u64,
}

/// What a drain gives images to. A job that starts again gives them again.
#[derive(Clone)]
pub enum Sink {
    /// It takes rows from the top, some at a time.
    Rows(Arc<dyn RowSink>),
    /// Likewise, but it needs only these columns and rows. It may be given more, which may hold
    /// anything.
    Rectangle(Arc<dyn RowSink>, [Range<u32>; 2]),
    /// It takes the images whole.
    Images(Arc<dyn ImageSink>),
}

/// Takes images a band of rows at a time, on the runtime's threads.
pub trait RowSink: Send + Sync {
    /// `sources` has these rows of each plane of each image.
    fn take_rows(&self, rows: Range<usize>, sources: &[Vec<&[f32]>]);

    /// How a GPU may pack images of so many channels each, if the sink would take that instead.
    fn packing(&self, _channels: &[usize]) -> Option<Packing> {
        None
    }

    /// Takes what its [`packing`](Self::packing) describes, in place of any rows.
    fn take_packed(&self, _image: &PackedImage) {}
}

/// Takes whole images, on the runtime's threads.
pub trait ImageSink: Send + Sync {
    /// `sources` has one for each of the drain's outputs.
    fn take_images(&self, sources: &[Arc<Image>]);
}

impl Sink {
    /// Gives it whole images, in the form that it takes.
    pub(crate) fn take_whole(&self, sources: &[Arc<Image>]) {
        match self {
            Self::Images(sink) => sink.take_images(sources),
            Self::Rows(sink) | Self::Rectangle(sink, _) => {
                let height = sources.first().map_or(0, |image| image.size()[1]);
                let planes = sources.iter().map(|image| image.planes().collect());
                sink.take_rows(0..height as usize, &planes.collect::<Vec<_>>());
            }
        }
    }
}

/// A job's drains, by the positions of their steps.
#[derive(Default)]
pub(crate) struct Drains(HashMap<usize, Drain>);

impl Drains {
    /// Gives a valid plan a step for each drain.
    ///
    /// One that takes whole images comes as soon as it can. One that takes rows waits for the end of
    /// the chain, since its bands are small.
    pub(crate) fn insert(plan: &mut TexturePlan, drains: &[Drain]) -> Self {
        let last_writes = last_writes(plan);
        let mut due: Vec<(usize, &Drain)> = Vec::new();
        for drain in drains {
            let outputs = plan.outputs[drain.outputs.clone()].iter();
            let writes = outputs.filter_map(|output| last_writes.get(&output.resource));
            let steps = writes.map(|write| match drain.sink {
                Sink::Images(_) => write.step_end,
                _ => write.chain_end,
            });
            due.push((steps.max().unwrap_or(plan.steps.len()), drain));
        }
        due.sort_by_key(|&(steps, _)| steps);

        let mut by_step = HashMap::new();
        for (steps, drain) in due {
            let outputs = plan.outputs[drain.outputs.clone()].iter();
            let step = Step::reading(outputs.map(|output| output.resource).collect());
            let position = steps + by_step.len();
            plan.steps.insert(position, step);
            by_step.insert(position, drain.clone());
        }
        release_drained(plan, drains);
        Self(by_step)
    }

    pub(crate) fn at(&self, step: usize) -> Option<&Drain> {
        self.0.get(&step)
    }

    /// Whether any wants only a rectangle.
    pub(crate) fn crop(&self) -> bool {
        self.iter()
            .any(|drain| matches!(drain.sink, Sink::Rectangle(..)))
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &Drain> {
        self.0.values()
    }
}

/// How many steps have run when the step that writes a resource ends, and when its chain does.
struct Written {
    step_end: usize,
    chain_end: usize,
}

/// The last write of each resource that has any.
fn last_writes(plan: &TexturePlan) -> HashMap<usize, Written> {
    let mut last_writes = HashMap::new();
    let mut chain_end = 0;
    for (position, step) in plan.steps.iter().enumerate() {
        if position == chain_end {
            chain_end += Chain::starting_at(plan, position).steps.len();
        }
        for write in &step.writes {
            let step_end = position + 1;
            last_writes.insert(
                write.resource,
                Written {
                    step_end,
                    chain_end,
                },
            );
        }
    }
    last_writes
}

/// Removes the drained outputs, and has the last reader of each release it.
fn release_drained(plan: &mut TexturePlan, drains: &[Drain]) {
    let mut drained = Vec::new();
    for (position, output) in std::mem::take(&mut plan.outputs).into_iter().enumerate() {
        if drains.iter().any(|drain| drain.outputs.contains(&position)) {
            drained.push(output.resource);
        } else {
            plan.outputs.push(output);
        }
    }
    drained.sort_unstable();
    drained.dedup();
    drained.retain(|&resource| plan.outputs.iter().all(|kept| kept.resource != resource));

    for resource in drained {
        let mut steps = plan.steps.iter_mut();
        if let Some(step) = steps.rfind(|step| step.reads.contains(&resource)) {
            step.releases.push(resource);
        }
    }
}
