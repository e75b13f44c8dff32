//! The order in which a sweep's stages compute their bands.
//!
//! For each band from the top, each stage in turn computes it, having first had the bands within its
//! reach computed. So no band is made before it is needed. The drains come last and side by side, so
//! that they can share the threads.

use super::crop::cells_near;
use super::{Flow, ImageId, Kind, Stage, StageId};
use std::ops::Range;

/// The tasks of a sweep.
pub(crate) struct Order {
    pub(crate) tasks: Vec<Task>,
    /// The most planes of bands that exist at once.
    pub(crate) band_planes: usize,
    /// The most planes that one task gathers from bands, each through a window of up to three.
    pub(crate) window_planes: usize,
}

/// One stage's work on some bands.
pub(crate) struct Task {
    pub(crate) stage: StageId,
    pub(crate) bands: Range<usize>,
    /// The bands that it is the last to read, each with its image.
    pub(crate) frees: Vec<(ImageId, usize)>,
}

impl Order {
    pub(super) fn new(flow: &Flow, stages: Range<StageId>) -> Self {
        let mut lister = Lister {
            flow,
            is_listed: vec![vec![false; flow.band_count()]; stages.len()],
            stages: stages.clone(),
            tasks: Vec::new(),
        };
        let mut in_turn: Vec<StageId> = stages.clone().collect();
        in_turn.sort_by_key(|&stage| flow.stages[stage].kind == Kind::Drain);
        for band in 0..flow.band_count() {
            for &stage in &in_turn {
                let region = flow.stages[stage].region.as_ref();
                if region.is_none_or(|region| region.has_band(band)) {
                    lister.list(stage, band);
                }
            }
        }

        let mut tasks = lister.tasks;
        find_frees(flow, &stages, &mut tasks);
        let band_planes = most_band_planes(flow, &stages, &tasks);
        Self {
            tasks,
            band_planes,
            window_planes: most_window_planes(flow, &stages),
        }
    }

    /// An order with no tasks, but with about the planes that they would hold.
    ///
    /// A stage *leads* the last by as many bands as the reaches between them add up to. An image is
    /// held for the difference between its maker's lead and its slowest reader's, and as long again
    /// for the bands at the bottom, which are made first and read last.
    pub(super) fn foreseen(flow: &Flow, stages: Range<StageId>) -> Self {
        let images = flow.made_by(&stages);
        let mut leads = vec![0; stages.len()];
        let mut least_reader_leads = vec![usize::MAX; images.len()];
        let mut band_planes = 0;
        for (position, stage) in flow.stages[stages.clone()].iter().enumerate().rev() {
            let lead = leads[position] + stage.stride - 1;
            for image in stage
                .outputs
                .clone()
                .filter(|&made| flow.is_banded(made, &stages))
            {
                let lag = lead.saturating_sub(least_reader_leads[image - images.start]);
                band_planes += flow.images[image].channels * flow.band_count().min(2 * lag + 1);
            }
            for input in &stage.inputs {
                if let Some(image) = input.image.filter(|&image| image >= images.start) {
                    let reach = input.texels_away().unwrap_or(0).div_ceil(flow.band_rows);
                    let maker = &mut leads[flow.images[image].maker - stages.start];
                    *maker = (lead + reach).max(*maker);
                    let least = &mut least_reader_leads[image - images.start];
                    *least = lead.min(*least);
                }
            }
        }
        Self {
            tasks: Vec::new(),
            band_planes,
            window_planes: most_window_planes(flow, &stages),
        }
    }
}

fn most_window_planes(flow: &Flow, stages: &Range<StageId>) -> usize {
    let window_planes = |stage: &Stage| {
        let gathered = stage.inputs.iter().filter(|input| input.reach.is_some());
        let images = gathered.filter_map(|input| input.image);
        let banded = images.filter(|&image| flow.is_banded(image, stages));
        banded.map(|image| flow.images[image].channels).sum()
    };
    let counts = flow.stages[stages.clone()].iter().map(window_planes);
    counts.max().unwrap_or(0)
}

struct Lister<'a> {
    flow: &'a Flow,
    stages: Range<StageId>,
    /// For each stage of the sweep, whether each band has its task.
    is_listed: Vec<Vec<bool>>,
    tasks: Vec<Task>,
}

impl Lister<'_> {
    /// Lists the task that computes a band, after those that it needs. A stage from before the sweep
    /// has none.
    fn list(&mut self, id: StageId, band: usize) {
        let Some(position) = id.checked_sub(self.stages.start) else {
            return;
        };
        if self.is_listed[position][band] {
            return;
        }
        let flow = self.flow;
        let stage = &flow.stages[id];
        let first = band - band % stage.stride;
        let bands = first..flow.band_count().min(first + stage.stride);
        self.is_listed[position][bands.clone()].fill(true);

        for input in &stage.inputs {
            if let Some(maker) = flow.maker(input)
                && let Some(reach) = input.texels_away()
            {
                for needed in bands_near(flow, bands.clone(), reach) {
                    self.list(maker, needed);
                }
            }
        }
        self.tasks.push(Task {
            stage: id,
            bands,
            frees: Vec::new(),
        });
    }
}

/// Has the last task that reads or writes each band of an image free it.
fn find_frees(flow: &Flow, stages: &Range<StageId>, tasks: &mut [Task]) {
    let images = flow.made_by(stages);
    let mut is_freed = vec![false; images.len() * flow.band_count()];
    for task in tasks.iter_mut().rev() {
        let stage = &flow.stages[task.stage];
        let reads = stage.inputs.iter();
        let reads = reads.filter_map(|input| input.image.zip(input.texels_away()));
        let writes = stage.outputs.clone().map(|image| (image, 0));
        for (image, reach) in reads
            .chain(writes)
            .filter(|&(image, _)| flow.is_banded(image, stages))
        {
            for band in bands_near(flow, task.bands.clone(), reach) {
                let entry = (image - images.start) * flow.band_count() + band;
                if !std::mem::replace(&mut is_freed[entry], true) {
                    task.frees.push((image, band));
                }
            }
        }
    }
}

fn bands_near(
    flow: &Flow,
    bands: Range<usize>,
    reach: usize,
) -> impl Iterator<Item = usize> + use<> {
    cells_near(
        flow.rows_of(bands),
        reach,
        flow.size[1] as usize,
        flow.band_rows,
    )
}

fn most_band_planes(flow: &Flow, stages: &Range<StageId>, tasks: &[Task]) -> usize {
    let mut held = 0;
    let mut most = 0;
    for task in tasks {
        for image in flow.stages[task.stage].outputs.clone() {
            if flow.is_banded(image, stages) {
                held += flow.images[image].channels;
            }
        }
        most = most.max(held);
        for &(image, _) in &task.frees {
            held -= flow.images[image].channels;
        }
    }
    most
}
