//! Finds the uniforms that hold one of a graph's inputs, by comparing plans.
//!
//! # Method
//!
//! An input reaches a kernel through wires, ranges and resolvers' keys, and only a resolver knows
//! what it does with a value. So the caller plans the graph for several values of the input. Those
//! plans must do the same work, and each word in which their uniforms differ must be the same
//! channel of the input's value in all of them. Anything else means that the input decides more
//! than its uniforms.

use crate::{Dispatch, Step, TexturePlan, Uniform};
use std::iter::zip;
use texgraph_graph_model::Value;

impl TexturePlan {
    /// The uniforms that hold an input, given the plan for each of several values of it. There are
    /// none if the plans differ in any other way.
    #[doc(hidden)]
    pub fn uniforms_holding(trials: &[(Value, TexturePlan)]) -> Option<Vec<Uniform>> {
        let (_, first) = trials.first()?;
        if !trials.iter().all(|(_, plan)| same_work(first, plan)) {
            return None;
        }
        let mut uniforms = Vec::new();
        for place in every_word(first) {
            let word = word_at(first, place);
            if trials.iter().all(|(_, plan)| word_at(plan, place) == word) {
                continue;
            }
            let is_held = |uniform: &Uniform| {
                let mut trials = trials.iter();
                trials.all(|(value, plan)| encode(value, *uniform) == Some(word_at(plan, *uniform)))
            };
            uniforms.push(readings(place).find(is_held)?);
        }
        Some(uniforms)
    }

    /// Whether writing these values, each to its uniforms, makes this plan run as another does.
    #[doc(hidden)]
    pub fn becomes(&self, other: &Self, writes: &[(Value, &[Uniform])]) -> bool {
        let mut changed = self.clone();
        for (value, uniforms) in writes {
            for &uniform in *uniforms {
                let Some(word) = encode(value, uniform) else {
                    return false;
                };
                let dispatch = &mut changed.steps[uniform.step].dispatches[uniform.dispatch];
                dispatch.uniforms[uniform.row][uniform.lane] = word;
            }
        }
        let same_word = |place| word_at(&changed, place) == word_at(other, place);
        same_work(self, other) && every_word(self).into_iter().all(same_word)
    }
}

/// Whether a runner would do the same for two plans, but for the contents of the uniforms.
fn same_work(a: &TexturePlan, b: &TexturePlan) -> bool {
    let same_dispatch = |a: &Dispatch, b: &Dispatch| {
        a.shader == b.shader
            && a.bindings == b.bindings
            && a.workgroups == b.workgroups
            && a.uniforms.len() == b.uniforms.len()
    };
    let same_step = |a: &Step, b: &Step| {
        a.algorithm == b.algorithm && all_match(&a.dispatches, &b.dispatches, same_dispatch)
    };
    a.shaders == b.shaders
        && a.resources == b.resources
        && a.pictures == b.pictures
        && all_match(&a.steps, &b.steps, same_step)
        && all_match(&a.outputs, &b.outputs, |a, b| a.resource == b.resource)
}

fn all_match<T>(a: &[T], b: &[T], matches: impl Fn(&T, &T) -> bool) -> bool {
    a.len() == b.len() && zip(a, b).all(|(a, b)| matches(a, b))
}

/// The place of each word of a plan's uniforms.
fn every_word(plan: &TexturePlan) -> Vec<Uniform> {
    let mut places = Vec::new();
    for (step, Step { dispatches, .. }) in plan.steps.iter().enumerate() {
        for (dispatch, Dispatch { uniforms, .. }) in dispatches.iter().enumerate() {
            places.extend((0..uniforms.len() * 4).map(|word| Uniform {
                step,
                dispatch,
                row: word / 4,
                lane: word % 4,
                channel: 0,
                integer: false,
            }));
        }
    }
    places
}

/// Each way in which the word at a place could hold a value.
fn readings(place: Uniform) -> impl Iterator<Item = Uniform> {
    let as_integer = Uniform {
        integer: true,
        ..place
    };
    let as_floats = (0..4).map(move |channel| Uniform { channel, ..place });
    as_floats.chain([as_integer])
}

fn word_at(plan: &TexturePlan, place: Uniform) -> u32 {
    plan.steps[place.step].dispatches[place.dispatch].uniforms[place.row][place.lane]
}

/// The word that a uniform would hold for a value.
fn encode(value: &Value, uniform: Uniform) -> Option<u32> {
    match (value, uniform.integer) {
        (&Value::Int(number), true) => i32::try_from(number).ok().map(i32::cast_unsigned),
        (_, true) => None,
        (_, false) => Some(value.as_read().channels().get(uniform.channel)?.to_bits()),
    }
}
