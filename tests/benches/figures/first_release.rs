//! The first release's examples, in this build and in that release's binary.

use crate::measure::{Folder, best_of};
use crate::table::{Table, mebibytes, time, verdict};
use std::path::Path;
use std::time::Duration;

/// The path of that release's `texgraph`.
const BINARY: &str = "TEXGRAPH_FIRST_RELEASE";
const UNCACHED: &str = "bake --size 2048 --no-cache";
/// Each bake has a new folder, and so an empty cache.
const CACHED: &str = "bake --size 2048";
const ROUNDS: usize = 4;

pub(crate) fn tables() -> Vec<Table> {
    let binary = std::env::var_os(BINARY).map(|path| std::path::absolute(path).unwrap());
    let mut table = Table::new(&[
        "Example",
        "With `--no-cache`",
        "At least 1.5",
        "With an empty cache",
        "Peak memory",
        "Under 200 MiB",
    ]);
    for file in crate::examples::files_in("tests/frozen/v1/examples") {
        let uncached = binary
            .as_deref()
            .map(|binary| race(binary, UNCACHED, &file));
        let cached = binary.as_deref().map(|binary| race(binary, CACHED, &file));
        let peak = Folder::new().peak_memory(UNCACHED, &file);
        table.row(&[
            &file.file_stem().unwrap().display(),
            &uncached.map_or(format!("skipped: `{BINARY}` is not set"), describe),
            &uncached.map_or("", |[old, new]| verdict(old >= new.mul_f64(1.5))),
            &cached.map_or(String::new(), describe),
            &peak.map_or("unknown".into(), mebibytes),
            &peak.map_or("", |peak| verdict(peak < 200 << 20)),
        ]);
    }
    vec![table]
}

/// The first release's time, and then this build's.
fn race(binary: &Path, line: &str, file: &Path) -> [Duration; 2] {
    best_of(ROUNDS, |_| {
        let old = Folder::with_program(binary).run(line, file).0;
        let new = Folder::new().run(line, file).0;
        [old, new]
    })
}

fn describe([old, new]: [Duration; 2]) -> String {
    format!(
        "{} / {} = {:.2}",
        time(old),
        time(new),
        old.div_duration_f64(new)
    )
}
