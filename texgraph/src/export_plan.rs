//! A plan for a host that runs it without the compiler.

use crate::{Compiled, Options, Session};
use texgraph_compiler::{TexturePlan, Uniform};
use texgraph_graph_model::{Kind, Name, Value};

/// Where in an input's range each of its four channels is tried. The ends meet any port's narrower
/// range, and the last two rows tell the channels apart.
const TRIALS: [[f32; 4]; 4] = [
    [0.0; 4],
    [1.0; 4],
    [0.137, 0.291, 0.419, 0.563],
    [0.853, 0.727, 0.641, 0.947],
];
/// Stands for the end of a range that has none.
const FAR: f32 = 1e6;

impl Session {
    /// The [`plan`](Compiled::plan), with the ids behind each flat node and the uniforms behind
    /// each input. `options` are those that the graph was compiled with.
    ///
    /// The uniforms are found by trial: the graph is compiled again for both ends of each input's
    /// range and two values between. A key that matters only for some other value goes unnoticed.
    ///
    /// ```
    /// use texgraph::{Graph, Options, Session};
    ///
    /// let graph = Graph::parse(r#"Graph(
    ///     inputs: {"Gain": Float(default: 0.5, min: 0, max: 1)},
    ///     nodes: {"ramp": (type: "expr", wires: {"k": "$Gain"}, values: {"code": "x * k"})},
    ///     outputs: {"height": "ramp"},
    /// )"#)?;
    /// let mut session = Session::default();
    /// let compiled = session.compile(graph, &Options::default());
    /// let plan = session.export_plan(&compiled, &Options::default());
    ///
    /// let gain = plan.parameters[0].uniforms.as_ref().unwrap()[0];
    /// let uniforms = &plan.steps[gain.step].dispatches[gain.dispatch].uniforms;
    /// assert_eq!(f32::from_bits(uniforms[gain.row][gain.lane]), 0.5);
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn export_plan(&mut self, compiled: &Compiled, options: &Options) -> TexturePlan {
        let mut plan = compiled.plan();
        for lines in plan.steps.iter().flat_map(|step| &step.nodes) {
            let path = compiled.path_of(lines.node);
            let ids = path.iter().map(Name::to_string).collect();
            plan.origins.insert(lines.node, ids);
        }
        for position in 0..plan.parameters.len() {
            let name = &plan.parameters[position].name;
            plan.parameters[position].uniforms = self.uniforms_of(name, compiled, options, &plan);
        }
        if self.change_together(compiled, options, &plan) != Some(true) {
            for parameter in &mut plan.parameters {
                parameter.uniforms = None;
            }
        }
        plan
    }

    /// Whether the inputs that have uniforms can all be changed at once. Each was tried alone, which
    /// passes both factors of `A * B` while they are 0 or 1.
    fn change_together(
        &mut self,
        compiled: &Compiled,
        options: &Options,
        plan: &TexturePlan,
    ) -> Option<bool> {
        let mut options = options.clone();
        let mut writes = Vec::new();
        for (parameter, &shares) in plan.parameters.iter().zip(TRIALS[2..].iter().cycle()) {
            if let Some(uniforms) = &parameter.uniforms {
                let value = value_within(compiled, &parameter.name, shares)?;
                options = options.set(&parameter.name, &value);
                writes.push((value, uniforms.as_slice()));
            }
        }
        let trial = self.compile(compiled.graph().clone(), &options);
        Some(plan.becomes(&trial.plan(), &writes))
    }

    fn uniforms_of(
        &mut self,
        input: &str,
        compiled: &Compiled,
        options: &Options,
        plan: &TexturePlan,
    ) -> Option<Vec<Uniform>> {
        let mut trials = vec![(compiled.input(input)?.value?, plan.clone())];
        for shares in TRIALS {
            let value = value_within(compiled, input, shares)?;
            let options = options.clone().set(input, &value);
            let trial = self.compile(compiled.graph().clone(), &options);
            trials.push((trial.input(input)?.value?, trial.plan()));
            // Most inputs that fail do so at once, which saves the other compilations.
            TexturePlan::uniforms_holding(&trials)?;
        }
        TexturePlan::uniforms_holding(&trials)
    }
}

/// A value for an input, with each channel this share of the way through its range. Only numbers,
/// vectors and colours have one.
fn value_within(compiled: &Compiled, input: &str, shares: [f32; 4]) -> Option<Value> {
    let port = compiled.graph().input(input)?;
    let kind = compiled.input(input)?.value?.kind();
    let [low, high] = match kind {
        Kind::Color => [0.0, 1.0],
        _ => [-FAR, FAR],
    };
    let numbers: [f32; 4] = std::array::from_fn(|channel| {
        let min = channel_of(port.min.as_ref(), channel).unwrap_or(low);
        let max = channel_of(port.max.as_ref(), channel).unwrap_or(high);
        min * (1.0 - shares[channel]) + max * shares[channel]
    });
    match kind {
        Kind::Int => Some(Value::Int(numbers[0].round() as i64)),
        Kind::Color => Some(Value::Color(numbers)),
        _ => Value::from_numbers(&numbers[..kind.channels()?]),
    }
}

/// One channel of the end of a range. A single number bounds every channel.
fn channel_of(bound: Option<&Value>, channel: usize) -> Option<f32> {
    let bound = bound?;
    bound
        .as_number()
        .or_else(|| bound.channels().get(channel).copied())
}
