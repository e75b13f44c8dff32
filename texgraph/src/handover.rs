//! Lets a bake have each file's images as soon as they are done, so that they can be released.
//!
//! A plan keeps its outputs to the end. Where there are many, such as the maps of several materials,
//! those that wait take more memory than the work does. So the plan is changed: an image that is
//! done early is no output of it, and is released like any other once its files have been encoded.

use crate::recipe::Recipe;
use std::collections::HashMap;
use texgraph_compiler::{Contents, PlanOutput, TexturePlan};
use texgraph_runtime::{Runtime, peak_memory_of_bake};

/// Encoding between passes ends their chains, so it must save one part in this many of the memory.
const MEMORY_PER_SAVING: u64 = 8;

/// A target whose images are taken while the job runs.
pub(crate) struct Handover {
    pub(crate) target: usize,
    /// How many steps must have run.
    pub(crate) steps_run: usize,
    /// Those that then hold its sources.
    pub(crate) resources: Vec<usize>,
}

/// Changes a plan so that it releases its outputs early, if that saves memory, and says when each
/// must be taken. Its outputs are the sources of each of these numbered targets in turn.
pub(crate) fn release_early(
    plan: &mut TexturePlan,
    targets: &[(usize, &Recipe)],
    runtime: &Runtime,
) -> Vec<Handover> {
    let bytes_of = |resource: usize| plan.resources[resource].shape.bytes();
    let output_bytes: u64 = plan
        .outputs
        .iter()
        .map(|output| bytes_of(output.resource))
        .sum();
    // The cache would hold on to them anyway.
    if output_bytes <= runtime.memory_cache_bytes() {
        return Vec::new();
    }

    let all = find_handovers(plan, targets);
    let releases = find_releases(plan, &all);
    let mut changed = plan.clone();
    for (&resource, &step) in &releases {
        changed.steps[step].releases.push(resource);
    }

    // Sort the targets into those that are taken early and those that stay outputs.
    let mut early = Vec::new();
    let mut outputs = std::mem::take(&mut changed.outputs).into_iter();
    let mut file_bytes = 0;
    let mut encoder_bytes = 0;
    for (handover, (_, recipe)) in all.into_iter().zip(targets) {
        let resources = handover.resources.iter();
        let own: Vec<PlanOutput> = outputs.by_ref().take(resources.len()).collect();
        if !resources
            .clone()
            .any(|resource| releases.contains_key(resource))
        {
            changed.outputs.extend(own);
            continue;
        }
        // An encoder holds its file twice over, and no file is much larger than its images.
        let working = recipe.file.working_bytes(plan.size);
        file_bytes += (working / 2).min(resources.copied().map(bytes_of).sum());
        encoder_bytes = encoder_bytes.max(working);
        early.push(handover);
    }

    let peak = peak_memory_of_bake(plan);
    let needed = peak_memory_of_bake(&changed) + file_bytes + encoder_bytes;
    if needed > peak - peak / MEMORY_PER_SAVING || !runtime.has_room_for(needed) {
        return Vec::new();
    }
    *plan = changed;
    early
}

/// When each target could be taken. One that reads what no step writes waits for the end.
fn find_handovers(plan: &TexturePlan, targets: &[(usize, &Recipe)]) -> Vec<Handover> {
    let mut written_by = HashMap::new();
    for (position, step) in plan.steps.iter().enumerate() {
        written_by.extend(step.writes.iter().map(|write| (write.resource, position)));
    }
    let steps_before = |resource: &usize| match written_by.get(resource) {
        Some(step) => step + 1,
        None => plan.steps.len(),
    };

    let mut outputs = plan.outputs.iter().map(|output| output.resource);
    let mut handovers = Vec::new();
    for &(target, recipe) in targets {
        let resources: Vec<usize> = outputs.by_ref().take(recipe.sources.len()).collect();
        handovers.push(Handover {
            target,
            steps_run: resources.iter().map(steps_before).max().unwrap_or(0),
            resources,
        });
    }
    handovers
}

/// For each output that can go early, the first step that comes after its readers and handovers.
fn find_releases(plan: &TexturePlan, handovers: &[Handover]) -> HashMap<usize, usize> {
    let mut releases: HashMap<usize, usize> = HashMap::new();
    for handover in handovers {
        for &resource in &handover.resources {
            let step = releases.entry(resource).or_default();
            *step = handover.steps_run.max(*step);
        }
    }
    for (position, step) in plan.steps.iter().enumerate() {
        for resource in &step.reads {
            if let Some(release) = releases.get_mut(resource) {
                *release = (position + 1).max(*release);
            }
        }
    }
    releases.retain(|&resource, step| {
        *step < plan.steps.len() && plan.resources[resource].contents == Contents::Computed
    });
    releases
}
