//! Single steps, in texgraph and in a library that is known to be fast at each.

use crate::measure::{Folder, best_of, python};
use crate::table::{Goal, Table, time, verdict};
use serde_json::Value;
use std::path::Path;
use std::time::Duration;
use texgraph_tests::repository;

/// The command that starts a Python which has the peers' packages.
const PEER: &str = "PEERS_PYTHON";
const ROUNDS: usize = 3;

/// Outputs of `steps.ron` that OpenCV has a function for, and what each is.
const OPENCV_STEPS: [(&str, &str); 5] = [
    ("narrow", "blur, σ of 2 texels"),
    ("wide", "blur, σ of 20 texels"),
    ("distance", "exact distance"),
    ("regions", "connected regions"),
    ("dilate", "dilation by 16 texels"),
];

pub(crate) fn tables() -> Vec<Table> {
    match std::env::var(PEER) {
        Ok(command) => vec![steps(&command), bc7(&command)],
        Err(_) => {
            let mut table = Table::of_ratios();
            table.skip(
                "Other libraries over texgraph",
                &format!("`{PEER}` is not set"),
            );
            vec![table]
        }
    }
}

fn steps(command: &str) -> Table {
    let mut table = Table::of_ratios();
    let file = repository("tests/bench/steps.ron");
    let folder = Folder::new();
    let ours = |output: &str| bake_time(&folder, &format!("--output {output}"), &file, "run");
    let theirs = |step: &str| seconds(&peer(command, step, &[&folder.path("out")]));

    // OpenCV reads its sources from these files.
    ours("noise");
    ours("mask");
    for (step, figure) in OPENCV_STEPS {
        let [source, opencv, texgraph] =
            best_of(ROUNDS, |_| [ours("noise"), theirs(step), ours(step)]);
        let figure = format!("{figure}: OpenCV over texgraph");
        table.ratio(&figure, [source + opencv, texgraph], Goal::AtLeast(1.0));
    }
    let times = best_of(ROUNDS, |_| [theirs("relief"), ours("relief")]);
    table.ratio(
        "noise, blur and normal map: Halide over texgraph",
        times,
        Goal::AtLeast(2.0),
    );
    table
}

fn bc7(command: &str) -> Table {
    const MAP: &str = "--output base_color --size 1024 --name map";
    let mut table = Table::new(&[
        "BC7 of `base_color` at 1024²",
        "ISPC",
        "Its PSNR",
        "texgraph",
        "Its PSNR",
        "Ratio",
        "At least 1",
    ]);
    let cores = std::thread::available_parallelism().map_or(1, usize::from);
    for example in ["brick_wall", "marble_tiles", "rusted_painted_metal"] {
        let file = repository(&format!("examples/{example}.ron"));
        let folder = Folder::new();
        bake_time(&folder, MAP, &file, "write");
        let png = folder.path("out/map_base_color.png");
        let dds = png.with_extension("dds");

        let mut figures = Value::Null;
        let [ours, theirs] = best_of(ROUNDS, |_| {
            // A file that is already right would not be written again.
            _ = std::fs::remove_file(&dds);
            let ours = bake_time(&folder, &format!("{MAP} --format dds"), &file, "write");
            figures = peer(command, "bc7", &[&png, &dds]);
            [ours, seconds(&figures)]
        });
        // ISPC had one thread and one level. A mip chain has a third more blocks.
        let theirs = theirs * 4 / 3 / cores as u32;
        let decibels = |key: &str| format!("{:.2} dB", figures[key].as_f64().unwrap());
        table.row(&[
            &example,
            &time(theirs),
            &decibels("their_psnr"),
            &time(ours),
            &decibels("our_psnr"),
            &format!("{:.2}", theirs.div_duration_f64(ours)),
            &verdict(theirs >= ours),
        ]);
    }
    table
}

/// The time that a bake with no cache reports for one of its phases.
fn bake_time(folder: &Folder, options: &str, file: &Path, phase: &str) -> Duration {
    let (_, report) = folder.run(&format!("bake --no-cache {options}"), file);
    let milliseconds = report["graphs"][0]["ms"][phase].as_f64().unwrap();
    Duration::from_secs_f64(milliseconds / 1e3)
}

fn peer(command: &str, job: &str, paths: &[&Path]) -> Value {
    serde_json::from_str(&python(command, "library_peers.py", job, paths)).unwrap()
}

fn seconds(figures: &Value) -> Duration {
    Duration::from_secs_f64(figures["seconds"].as_f64().unwrap())
}
