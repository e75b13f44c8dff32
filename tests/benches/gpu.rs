//! Times a GPU against the CPU, and prints what the estimate behind `auto` assumes about it.
//!
//! Its one argument is the side of the images, which is 4096 unless given.

use std::time::{Duration, Instant};
use texgraph::{Backend, Compiled, Config, Export, Options, Session};
use texgraph_tests::{repository, session, targets};

const GOAL_SIDE: u32 = 4096;
const GOAL: Duration = Duration::from_millis(16);
const EXAMPLES: [&str; 3] = ["brick_wall", "marble_tiles", "sci_fi_panels"];
const ROUNDS: usize = 5;

fn main() {
    let mut sides = std::env::args().filter_map(|word| word.parse().ok());
    let side = sides.next().unwrap_or(GOAL_SIDE);
    let gpu = session(Backend::Gpu);
    let (opening, adapter) = timed(|| gpu.adapter_name());
    let Some(adapter) = adapter else {
        println!("Skipped: there is no adapter.");
        return;
    };
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    println!(
        "{adapter}, opened in {}, beside {threads} threads.",
        ms(opening)
    );

    let brick_wall = print_renders(&gpu, side)[0];
    print_bakes(side);
    if side == GOAL_SIDE {
        let verdict = if brick_wall <= GOAL { "met" } else { "missed" };
        let (goal, time) = (ms(GOAL), ms(brick_wall));
        println!("\nThe goal of {goal} for the brick wall is {verdict}: {time}.");
    }
}

/// Gives each example's time on the GPU, once its shaders are built.
fn print_renders(gpu: &Session, side: u32) -> Vec<Duration> {
    println!("\nRenders at {side}², best of {ROUNDS}, with no result reused:\n");
    println!(
        "| Example | Pipelines | Building | GPU | With textures | Reading `f32` | CPU \
         | GPU's operations a second | CPU's |"
    );
    println!("|---|---|---|---|---|---|---|---|---|");
    let cpu = session(Backend::Cpu);
    let mut times = Vec::new();
    for example in EXAMPLES {
        let compiled = compile(example, side);
        let targets = targets(&compiled);
        let render = |session: &Session| session.render(&compiled, &targets).unwrap();
        let (first, rendered) = timed(|| render(gpu));
        let pipelines = rendered.stats().shaders_compiled;
        let read = |target| drop(rendered.image(target).unwrap());
        let reading = best(|| (0..targets.len()).for_each(read));
        drop(rendered);

        let on_gpu = best(|| drop(render(gpu)));
        let on_cpu = best(|| drop(render(&cpu)));
        // A render ends by waiting for the device, and so for the textures of the round before.
        let with_textures = best(|| {
            let rendered = render(gpu);
            (0..targets.len()).for_each(|target| drop(rendered.texture(target).unwrap()));
        });

        let plan = compiled.plan();
        let cost: f64 = plan.steps.iter().map(|step| f64::from(step.cost)).sum();
        let rate = |time: Duration| cost * f64::from(side).powi(2) / time.as_secs_f64();
        let building = first.saturating_sub(on_gpu);
        let cells = [building, on_gpu, with_textures, reading, on_cpu].map(ms);
        println!(
            "| {example} | {pipelines} | {} | {:.1e} | {:.1e} |",
            cells.join(" | "),
            rate(on_gpu),
            rate(on_cpu)
        );
        times.push(on_gpu);
    }
    times
}

fn print_bakes(side: u32) {
    println!("\nBakes of the brick wall to PNG, each in a new session with no disk cache:\n");
    println!("| Side | `cpu` | `gpu` | `auto` | `auto` chose |");
    println!("|---|---|---|---|---|");
    let folder = tempfile::tempdir().unwrap();
    let export = Export::new(folder.path(), "wall");
    for side in [side / 8, side / 2, side] {
        let compiled = compile(EXAMPLES[0], side.max(1));
        let bake = |backend| {
            let session = Session::new(Config::default().backend(backend));
            let (time, baked) = timed(|| session.bake(&compiled, &export).unwrap());
            (ms(time), baked.backend.name())
        };
        let [(cpu, _), (gpu, _), (auto, chosen)] =
            [Backend::Cpu, Backend::Gpu, Backend::Auto].map(bake);
        println!("| {side} | {cpu} | {gpu} | {auto} | {chosen} |");
    }
}

fn compile(example: &str, side: u32) -> Compiled {
    let mut session = Session::default();
    let graph = session.open(repository(&format!("examples/{example}.ron")));
    session.compile(graph.unwrap(), &Options::default().size([side; 2]))
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let started = Instant::now();
    let result = work();
    (started.elapsed(), result)
}

/// The least time of some rounds, after one that is not timed.
fn best(work: impl Fn()) -> Duration {
    work();
    (0..ROUNDS).map(|_| timed(&work).0).min().unwrap()
}

fn ms(time: Duration) -> String {
    format!("{:.1} ms", time.as_secs_f64() * 1000.0)
}
