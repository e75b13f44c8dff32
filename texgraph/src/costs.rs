//! Which of the author's nodes cost most, by estimate or by measurement.
//!
//! Both give an amount for each flat node. [`Costs::within`] sums those onto the nodes of whichever
//! canvas a host shows.

use crate::render::{explain, start, unnamed};
use crate::stopwatch::Stopwatch;
use crate::{Compiled, Session};
use std::sync::Arc;
use std::time::Duration;
use texgraph_compiler::{Fusion, NoHistory, TexturePlan};
use texgraph_graph_model::{Diagnostic, IndexMap, Name, Operand};
use texgraph_runtime::{Progress, RunError, Runtime};

/// How often a profile runs each pass. The first run also builds tapes and maps memory.
const PROFILE_RUNS: usize = 2;

/// What each node of a compiled graph costs, from [`Compiled::estimate_costs`] or
/// [`Session::profile`].
///
/// ```
/// # use texgraph::{Graph, Options, Session};
/// let graph = Graph::parse(r#"Graph(
///     nodes: {"cells": (type: "noise/voronoi"), "dim": (type: "math/multiply", wires: {"a": "cells"})},
///     outputs: {"height": "dim"},
/// )"#)?;
/// let compiled = Session::default().compile(graph, &Options::default());
/// let costs = compiled.estimate_costs().nodes();
/// assert_eq!(costs[0].id, "cells");
/// assert!(costs[0].share > 0.9);
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct Costs {
    compiled: Compiled,
    /// Flat nodes, each with seconds if they were measured and otherwise with operations.
    amounts: Vec<(usize, f64)>,
    is_measured: bool,
}

/// The cost of one node, with all that is inside it and all its rounds.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct NodeCost {
    /// The node's id.
    pub id: Name,
    /// Its share of the whole graph's cost, from 0 to 1.
    pub share: f64,
    /// How long it took, if that was measured.
    pub time: Option<Duration>,
}

impl Costs {
    fn new(compiled: &Compiled, mut amounts: Vec<(usize, f64)>) -> Self {
        // A copy of a node that nothing reads must not be charged for the original's work.
        let equals = compiled.0.program.needed_equals(&compiled.0.needed);
        for (node, _) in &mut amounts {
            *node = *equals.get(node).unwrap_or(node);
        }
        Self {
            compiled: compiled.clone(),
            amounts,
            is_measured: false,
        }
    }

    /// The nodes on the author's canvas, the costliest first. Those that do no work are left out.
    pub fn nodes(&self) -> Vec<NodeCost> {
        self.within::<&str>(&[])
    }

    /// The same for the nodes inside the instance that these ids lead to.
    pub fn within<T: AsRef<str>>(&self, instance: &[T]) -> Vec<NodeCost> {
        let mut total = 0.0;
        let mut sums: IndexMap<Name, f64> = IndexMap::default();
        for &(flat_node, amount) in self.amounts.iter().filter(|(_, amount)| *amount > 0.0) {
            let path = self.compiled.path_of(flat_node);
            // What feeds an input from outside the graph is no node of the author's.
            if path.is_empty() {
                continue;
            }
            total += amount;
            let is_inside = path
                .iter()
                .zip(instance)
                .all(|(id, wanted)| id == wanted.as_ref());
            if is_inside && let Some(id) = path.get(instance.len()) {
                *sums.entry(id.clone()).or_default() += amount;
            }
        }

        let mut nodes = Vec::new();
        for (id, amount) in sums {
            nodes.push(NodeCost {
                id,
                share: amount / total,
                time: self.is_measured.then(|| Duration::from_secs_f64(amount)),
            });
        }
        nodes.sort_by(|a, b| b.share.total_cmp(&a.share));
        nodes
    }
}

impl Compiled {
    /// Estimates what the outputs that were asked for cost, by counting each node's arithmetic. It
    /// computes no texel, and is rough: every loop is taken to run eight times.
    pub fn estimate_costs(&self) -> Costs {
        let work = self.0.program.estimate_work(self.output_operands());
        let amounts = work
            .into_iter()
            .map(|(node, operations)| (node.index(), operations));
        Costs::new(self, amounts.collect())
    }

    fn output_operands(&self) -> impl Iterator<Item = &Operand> {
        let operands = &self.0.flattened.graph.outputs;
        self.outputs().iter().map(|name| &operands[name])
    }
}

impl Session {
    /// Measures what the outputs that were asked for cost on the CPU, whatever the session's back
    /// end. It takes several times as long as a render.
    ///
    /// A fused pass cannot say how its time divides. So each node runs as a pass of its own, twice
    /// and with nothing from a cache, and counts its shorter time. That includes reading and writing
    /// its images, which fusion saves: cheap nodes look dearer than they are, and the times add up
    /// to more than a bake's. With no clock, as in bare WebAssembly, no node has a cost.
    pub fn profile(&self, compiled: &Compiled, progress: Progress) -> Result<Costs, Diagnostic> {
        let runtime = self.runtime.on_cpu();
        let wanted = unnamed(compiled.output_operands());
        let program = &compiled.0.program;
        let plan = Arc::new(program.plan(&wanted, Fusion::PassPerNode, &mut NoHistory));

        let mut times = vec![Duration::MAX; plan.steps.len()];
        for _ in 0..PROFILE_RUNS {
            time_steps(&runtime, compiled, &plan, progress.clone(), &mut times)
                .map_err(|error| explain(compiled, error))?;
        }

        let mut amounts = Vec::new();
        for (step, time) in plan.steps.iter().zip(times) {
            if let Some(write) = step.writes.first() {
                amounts.push((write.node, time.as_secs_f64()));
            }
        }
        Ok(Costs {
            is_measured: true,
            ..Costs::new(compiled, amounts)
        })
    }
}

/// Runs a plan, and lowers each step's time to what it took if that was less.
fn time_steps(
    runtime: &Runtime,
    compiled: &Compiled,
    plan: &Arc<TexturePlan>,
    progress: Progress,
    times: &mut [Duration],
) -> Result<(), RunError> {
    let mut job = start(runtime.planning(), compiled, plan.clone(), progress)?;
    for time in times {
        let stopwatch = Stopwatch::start();
        runtime.advance(&mut job)?;
        *time = stopwatch.elapsed().min(*time);
    }
    Ok(())
}
