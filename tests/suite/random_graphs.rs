//! Random nested graphs, as text and as a model that a naive interpreter runs without ever flattening.

use texgraph_tests::Random;

/// Every graph has the inputs `A` (clamped to ±2), `N` (an `Int`) and `image`, and the outputs `out` and `other`.
pub(crate) struct Model {
    /// The last is the author's. Each may use those before it.
    graphs: Vec<ModelGraph>,
}

struct ModelGraph {
    defaults: [f32; 3],
    nodes: Vec<ModelNode>,
    outputs: [Source; 2],
}

struct ModelNode {
    kind: Kind,
    feeds: Vec<Feed>,
    seed: i64,
    bypass: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Ramp,
    Noise,
    Value,
    Add,
    Multiply,
    Instance(usize),
}

#[derive(Clone, Copy)]
enum Source {
    Input(usize),
    Node(usize, usize),
}

/// Any of the three may be there at once.
struct Feed {
    wire: Option<Source>,
    /// The factor and the term of `A * factor + N - term`.
    expression: Option<[f32; 2]>,
    typed: Option<f32>,
}

const INPUTS: [&str; 3] = ["A", "N", "image"];
const OUTPUTS: [&str; 2] = ["out", "other"];

impl Kind {
    fn ports(self) -> &'static [&'static str] {
        match self {
            Self::Ramp | Self::Noise => &[],
            Self::Value => &["in"],
            Self::Add | Self::Multiply => &["a", "b"],
            Self::Instance(_) => &INPUTS,
        }
    }
}

impl Model {
    pub(crate) fn new(random: &mut Random) -> Self {
        let number = |random: &mut Random| (random.below(17) as f32 - 8.0) / 8.0;
        let graph = |random: &mut Random, earlier: usize| {
            let mut nodes: Vec<ModelNode> = Vec::new();
            let source = |random: &mut Random, nodes: &[ModelNode]| match random
                .below(nodes.len() + 1)
                .checked_sub(1)
            {
                Some(node) => Source::Node(
                    node,
                    if matches!(nodes[node].kind, Kind::Instance(_)) {
                        random.below(2)
                    } else {
                        0
                    },
                ),
                None => Source::Input(random.below(3)),
            };
            for _ in 0..2 + random.below(6) {
                let kind = match random.below(if earlier == 0 { 5 } else { 8 }) {
                    plain @ 0..5 => [
                        Kind::Ramp,
                        Kind::Noise,
                        Kind::Value,
                        Kind::Add,
                        Kind::Multiply,
                    ][plain],
                    _ => Kind::Instance(random.below(earlier)),
                };
                let mut feed = |port: &&str| {
                    // Expressions read `A` and `N`, so those take only constants.
                    let wire = if ["A", "N"].contains(port) {
                        Source::Input(random.below(2))
                    } else {
                        source(random, &nodes)
                    };
                    let typed = if *port == "N" {
                        random.below(3) as f32
                    } else {
                        number(random) * 3.0
                    };
                    Feed {
                        wire: (random.below(2) == 0).then_some(wire),
                        expression: (random.below(3) == 0)
                            .then(|| [number(random), number(random)]),
                        typed: (random.below(2) == 0).then_some(typed),
                    }
                };
                let feeds: Vec<Feed> = kind.ports().iter().map(&mut feed).collect();
                nodes.push(ModelNode {
                    bypass: !feeds.is_empty() && random.below(10) == 0,
                    seed: random.below(3) as i64,
                    kind,
                    feeds,
                });
            }
            let outputs = [Source::Node(nodes.len() - 1, 0), source(random, &nodes)];
            ModelGraph {
                defaults: [number(random), random.below(3) as f32, number(random)],
                nodes,
                outputs,
            }
        };
        Self {
            graphs: (0..2 + random.below(3))
                .map(|earlier| graph(random, earlier))
                .collect(),
        }
    }

    pub(crate) fn text(&self) -> String {
        let (top, others) = self.graphs.split_last().unwrap();
        let subgraphs: String = others
            .iter()
            .enumerate()
            .map(|(number, graph)| format!("\"g{number}\": Graph({}),\n", graph.fields()))
            .collect();
        format!(
            "// A random graph.\nGraph({}    subgraphs: {{\n{subgraphs}}},\n)\n",
            top.fields()
        )
    }

    /// Both outputs at a place. `noise` gives the white noise there for a run of seeds.
    pub(crate) fn evaluate(&self, x: f32, noise: &mut dyn FnMut(&[i64]) -> f32) -> [f32; 2] {
        let top = self.graphs.len() - 1;
        self.instance(top, self.graphs[top].defaults, &[], x, noise)
    }

    fn instance(
        &self,
        graph: usize,
        inputs: [f32; 3],
        seeds: &[i64],
        x: f32,
        noise: &mut dyn FnMut(&[i64]) -> f32,
    ) -> [f32; 2] {
        let mut values: Vec<[f32; 2]> = Vec::new();
        let read = |values: &[[f32; 2]], source| match source {
            Source::Input(input) => inputs[input],
            Source::Node(node, output) => values[node][output],
        };
        for node in &self.graphs[graph].nodes {
            let port = |port: usize, default: f32| {
                let Feed {
                    wire,
                    expression,
                    typed,
                } = &node.feeds[port];
                let answer = expression.map(|[factor, term]| inputs[0] * factor + inputs[1] - term);
                wire.map(|source| read(&values, source))
                    .or(answer)
                    .or(*typed)
                    .unwrap_or(default)
            };
            let run: Vec<i64> = seeds.iter().copied().chain([node.seed]).collect();
            values.push(match node.kind {
                Kind::Instance(inner) => {
                    let [a, n, image] = self.graphs[inner].defaults;
                    let settings = [
                        port(0, a).clamp(-2.0, 2.0),
                        port(1, n).round(),
                        port(2, image),
                    ];
                    if node.bypass {
                        [settings[0]; 2]
                    } else {
                        self.instance(inner, settings, &run, x, noise)
                    }
                }
                _ if node.bypass => [port(0, 0.0); 2],
                Kind::Ramp => [x; 2],
                Kind::Noise => [noise(&run); 2],
                Kind::Value => [port(0, 0.0); 2],
                Kind::Add => [port(0, 0.0) + port(1, 0.0); 2],
                Kind::Multiply => [port(0, 0.0) * port(1, 0.0); 2],
            });
        }
        self.graphs[graph]
            .outputs
            .map(|source| read(&values, source))
    }
}

impl ModelGraph {
    fn source(&self, source: Source) -> String {
        match source {
            Source::Input(input) => format!("\"${}\"", INPUTS[input]),
            Source::Node(node, 0) => format!("\"n{node}\""),
            Source::Node(node, output) => format!("\"n{node}.{}\"", OUTPUTS[output]),
        }
    }

    fn fields(&self) -> String {
        let mut nodes = String::new();
        // Listed against their order, so that the flattener must sort them.
        for (number, node) in self.nodes.iter().enumerate().rev() {
            let mut wires = String::new();
            let mut values = format!("\"seed\": {}", node.seed);
            for (port, feed) in node.kind.ports().iter().zip(&node.feeds) {
                wires.extend(
                    feed.wire
                        .map(|source| format!("\"{port}\": {}, ", self.source(source))),
                );
                values.extend(
                    feed.expression.map(|[factor, term]| {
                        format!(", \"={port}\": \"A * {factor} + N - {term}\"")
                    }),
                );
                values.extend(feed.typed.map(|typed| format!(", \"{port}\": {typed}")));
            }
            let type_name = match node.kind {
                Kind::Ramp => {
                    values += ", \"code\": \"x\"";
                    "expr".into()
                }
                Kind::Noise => "noise/white".into(),
                Kind::Value => "value".into(),
                Kind::Add => "math/add".into(),
                Kind::Multiply => "math/multiply".into(),
                Kind::Instance(inner) => format!("g{inner}"),
            };
            let bypass = node.bypass;
            nodes += &format!(
                "        \"n{number}\": (type: \"{type_name}\", wires: {{{wires}}}, values: {{{values}}}, bypass: {bypass}), // Note {number}.\n"
            );
        }
        let ([a, n, image], [out, other]) = (
            self.defaults,
            self.outputs.map(|source| self.source(source)),
        );
        format!(
            "
    inputs: {{\"A\": Float(default: {a}, min: -2, max: 2), \"N\": Int(default: {n}), \"image\": Float(default: {image})}},
    nodes: {{\n{nodes}    }},
    outputs: {{\"out\": {out}, \"other\": {other}}},\n"
        )
    }
}
