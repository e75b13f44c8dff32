//! A whole-image node in Rust: histogram equalisation, which needs a sort and so cannot be a kernel.

use texgraph::native::{Call, Cpu, NativeError, NativeNode};
use texgraph::{Config, Diagnostic, Graph, Options, Session, Target};

struct Equalize;

impl NativeNode for Equalize {
    fn ports(&self) -> &str {
        r#"Kernel(
            doc: "Spreads an image's values evenly from 0 to 1.",
            inputs: {"in": Float(), "amount": Float(default: 1, min: 0, max: 1, constant: true)},
            outputs: {"out": Float()},
        )"#
    }

    fn version(&self) -> u32 {
        1
    }

    fn run(&self, call: &Call, cpu: &mut Cpu) -> Result<(), NativeError> {
        let amount = call.number("amount");
        for (source, target) in cpu.input("in").into_iter().zip(cpu.output("out")) {
            let mut sorted = source.to_vec();
            sorted.sort_by(f32::total_cmp);
            for (result, &value) in target.iter_mut().zip(source) {
                let darker = sorted.partition_point(|&other| other < value);
                let rank = darker as f32 / sorted.len() as f32;
                *result = value + (rank - value) * amount;
            }
        }
        Ok(())
    }
}

const GRAPH: &str = r#"Graph(
    size: (4, 1),
    nodes: {
        "dark": (type: "expr", values: {"code": "x ^ 4"}),
        "even": (type: "studio/equalize", wires: {"in": "dark"}),
    },
    outputs: {"height": "even"},
)"#;

fn equalized() -> Result<Vec<f32>, Diagnostic> {
    let mut session = Session::new(Config::default().native_node("studio/equalize", Equalize));
    let compiled = session.compile(Graph::parse(GRAPH)?, &Options::default());
    let image = session
        .render(&compiled, &[Target::output("height")])?
        .image(0)?;
    Ok(image.planes().flatten().copied().collect())
}

fn main() -> Result<(), Diagnostic> {
    println!("{:?}", equalized()?);
    Ok(())
}

#[test]
fn the_values_come_out_evenly_spread() {
    for (found, rank) in equalized().unwrap().into_iter().zip([0.0, 0.25, 0.5, 0.75]) {
        assert!((found - rank).abs() < 1e-6, "{found} is not {rank}");
    }
}
