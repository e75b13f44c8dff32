//! The back ends against each other, and against code written by hand.

use crate::hand_fused;
use crate::measure::{best_of, timed};
use crate::table::{Goal, Table};
use std::time::Duration;
use texgraph::Fusion;
use texgraph::{Backend, Compiled, Config, Options, Session};
use texgraph_tests::{images, repository, session, targets};

const SIDE: usize = 4096;
const WARM_ROUNDS: usize = 2;
/// The CPU's times are short, and so need more rounds than the adapter's to find a quiet one.
const CPU_ROUNDS: usize = 12;
const ADAPTER_ROUNDS: usize = 4;

pub(crate) fn tables() -> Vec<Table> {
    let mut table = Table::of_ratios();
    let plain = Options::default;
    let cpu = |threads, name, options| renderer(Config::default().threads(threads), name, options);
    let passes = compile(&mut session(Backend::Cpu), "pointwise", plain())
        .plan()
        .steps
        .len();
    table.fact("pointwise: passes", &passes.to_string(), "1", passes == 1);
    if session(Backend::Gpu).adapter_name().is_some() {
        let gpu = |name, options| renderer(Config::default().backend(Backend::Gpu), name, options);
        let [unfused, fused, tape, by_hand] = race(
            ADAPTER_ROUNDS,
            [
                gpu("pointwise", plain().fusion(Fusion::PassPerNode)),
                gpu("pointwise", plain()),
                cpu(0, "pointwise", plain()),
                by_hand(),
            ],
        );
        table.ratio(
            "pointwise on the adapter: `--no-fuse` over fused",
            [unfused, fused],
            Goal::AtLeast(3.0),
        );
        table.ratio(
            "pointwise: the adapter over the CPU",
            [fused, tape],
            Goal::AtLeast(1.5),
        );
        let blurs = race(
            ADAPTER_ROUNDS,
            [gpu("blur", plain()), cpu(0, "blur", plain())],
        );
        table.ratio("blur: the adapter over the CPU", blurs, Goal::AtLeast(3.0));
        table.ratio(
            "pointwise: the adapter over hand-fused Rust",
            [fused, by_hand],
            Goal::AtLeast(2.5),
        );
    } else {
        table.skip(
            "Fusion on the adapter, and the adapter over the CPU",
            "there is no adapter",
        );
    }
    let times = race(CPU_ROUNDS, [cpu(0, "pointwise", plain()), by_hand()]);
    table.ratio(
        "pointwise: the CPU over hand-fused Rust",
        times,
        Goal::AtMost(1.2),
    );
    for name in ["pointwise", "blur"] {
        let times = race(
            CPU_ROUNDS,
            [1, 2].map(|threads| cpu(threads, name, plain())),
        );
        table.ratio(
            &format!("{name}: one thread over two"),
            times,
            Goal::AtLeast(1.7),
        );
    }
    let times = race(
        CPU_ROUNDS,
        [
            cpu(0, "blur", plain().set("Radius", 0.128)),
            cpu(0, "blur", plain()),
        ],
    );
    table.ratio(
        "blur on the CPU: `Radius=0.128` over the default",
        times,
        Goal::AtMost(1.5),
    );
    vec![table]
}

/// Does some work once for a round's number, and gives the time that it took.
type Runner = Box<dyn FnMut(usize) -> Duration>;

/// Each runner's best time. They take turns, so that all meet the same load on the machine.
fn race<const N: usize>(rounds: usize, mut runners: [Runner; N]) -> [Duration; N] {
    let mut round = |number| runners.each_mut().map(|run| run(number));
    best_of(WARM_ROUNDS, &mut round);
    best_of(rounds, |number| round(WARM_ROUNDS + number))
}

fn compile(session: &mut Session, name: &str, options: Options) -> Compiled {
    let graph = session
        .open(repository(&format!("tests/bench/{name}.ron")))
        .unwrap();
    session.compile(graph, &options.size([SIDE as u32; 2]))
}

/// Computes a graph's outputs. Each round has a new seed, so no result is reused, and the cache has room for only one
/// round's images, so the next but one gets their memory.
fn renderer(config: Config, name: &'static str, options: Options) -> Runner {
    let mut session = Session::new(config.memory_cache((SIDE * SIDE * 20) as u64));
    Box::new(move |round| {
        let compiled = compile(&mut session, name, options.clone().seed(round as i64));
        let (time, rendered) = timed(|| session.render(&compiled, &targets(&compiled)).unwrap());
        assert_eq!(rendered.stats().passes_run, compiled.plan().steps.len());
        time
    })
}

fn by_hand() -> Runner {
    let mut session = session(Backend::Cpu);
    let compiled = compile(&mut session, "pointwise", Options::default());
    // Both noises have the graph's seed, which follows the size and the first noise's four numbers in the uniforms.
    let seed = compiled.plan().steps[0].dispatches[0].uniforms[2][0];
    let mut planes = [(); 4].map(|()| vec![0.0; SIDE * SIDE]);
    hand_fused::pointwise(SIDE, seed, &mut planes);
    let expected = images(&session, &compiled).remove(0);
    let mut pairs = expected.planes().flatten().zip(planes.iter().flatten());
    assert!(
        pairs.all(|(a, b)| (a - b).abs() < 1e-4),
        "the hand-fused picture differs from the tape's"
    );
    Box::new(move |_| timed(|| hand_fused::pointwise(SIDE, seed, &mut planes)).0)
}
