//! Whole bakes of the shipped materials.

use crate::measure::{Folder, best_of, errors, timed};
use crate::table::{Goal, Table, mebibytes, time, verdict};
use std::path::PathBuf;
use texgraph_tests::{repository, write_layers};

/// The graphs in a folder of the repository.
pub(crate) fn files_in(folder: &str) -> Vec<PathBuf> {
    let mut files: Vec<_> = repository(folder)
        .read_dir()
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    files.retain(|file| file.extension().is_some_and(|extension| extension == "ron"));
    files.sort();
    files
}

pub(crate) fn tables() -> Vec<Table> {
    const BAKE: &str = "bake --no-cache --size 2048";
    let mut table = Table::new(&[
        "Example",
        "Nodes",
        "Passes",
        "Files",
        "Time",
        "Peak memory",
        "`info`'s peak",
        "`info` within 25%",
    ]);
    for file in files_in("examples") {
        let (_, info) = Folder::new().run("info --size 2048", &file);
        let [bake] = best_of(3, |_| [Folder::new().run(BAKE, &file).0]);
        let peak = Folder::new().peak_memory(BAKE, &file);
        let told = info["peak_memory"].as_u64().unwrap();
        table.row(&[
            &file.file_stem().unwrap().display(),
            &info["flat_nodes"],
            &info["passes"],
            &info["outputs"].as_array().unwrap().len(),
            &time(bake),
            &peak.map_or("unknown".into(), mebibytes),
            &mebibytes(told),
            &peak.map_or("", |peak| verdict(peak.abs_diff(told) <= peak / 4)),
        ]);
    }
    let mut ratios = growth();
    layers(&mut ratios);
    within_a_budget(&mut ratios);
    vec![table, ratios]
}

/// The largest size that a graph may have.
pub(crate) fn largest() -> Vec<Table> {
    const FIGURE: &str = "brick_wall at 16384² with `--memory 8000`: peak memory";
    const BAKE: &str = "bake --no-cache --size 16384 --memory 8000";
    let mut table = Table::of_ratios();
    let file = repository("examples/brick_wall.ron");
    let folder = Folder::new();
    match timed(|| folder.peak_memory(BAKE, &file)) {
        _ if !folder.path("out/brick_wall_height.png").exists() => {
            table.fact(FIGURE, "the bake failed", "< 8 GiB", false);
        }
        (duration, Some(peak)) => {
            let measured = format!("{}, in {:.0} s", mebibytes(peak), duration.as_secs_f64());
            table.fact(FIGURE, &measured, "< 8 GiB", peak < 8 << 30);
        }
        (_, None) => table.skip(FIGURE, "this system does not tell"),
    }
    vec![table]
}

fn within_a_budget(table: &mut Table) {
    const FIGURE: &str = "brick_wall at 8192² with `--memory 2048`";
    const LARGE: &str = "bake --no-cache --size 8192 --memory 2048";
    let file = repository("examples/brick_wall.ron");
    let lines = [LARGE, "bake --no-cache --size 2048"];
    let times = best_of(2, |_| lines.map(|line| Folder::new().run(line, &file).0));
    table.ratio(&format!("{FIGURE}: over 2048²"), times, Goal::AtMost(24.0));
    if let Some(peak) = Folder::new().peak_memory(LARGE, &file) {
        let figure = format!("{FIGURE}: peak memory");
        table.fact(
            &figure,
            &mebibytes(peak),
            "< 2.2 GiB",
            peak < (22 << 30) / 10,
        );
    }
}

fn layers(table: &mut Table) {
    const FIGURE: &str = "five maps at 1024²: the memory of forty layers over four";
    let folder = Folder::new();
    let peaks = [40, 4].map(|count| {
        let file = write_layers(&folder.path(""), count);
        folder.run("check", &file);
        folder.peak_memory("bake --no-cache", &file)
    });
    match peaks {
        [Some(many), Some(few)] => table.ratio_of_bytes(FIGURE, [many, few], Goal::AtMost(2.0)),
        _ => table.skip(FIGURE, "this system does not tell"),
    }
}

fn growth() -> Table {
    const FIGURE: &str = "marble_tiles: 8192² over 2048²";
    let mut table = Table::of_ratios();
    let file = repository("examples/marble_tiles.ron");
    let mut fits = true;
    let times = best_of(2, |_| {
        let (large, report) = Folder::new().attempt("bake --no-cache --size 8192", &file);
        assert!(matches!(errors(&report)[..], [] | ["limit"]), "{report}");
        fits &= errors(&report).is_empty();
        [
            large,
            Folder::new().run("bake --no-cache --size 2048", &file).0,
        ]
    });
    if fits {
        table.ratio(FIGURE, times, Goal::AtMost(20.0))
    } else {
        table.skip(FIGURE, "too little memory")
    }
    table
}
