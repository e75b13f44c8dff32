//! The same mesh maps, from texgraph and from Blender.

use crate::measure::{Folder, best_of, python};
use crate::table::{Goal, Table};
use std::path::Path;
use std::time::Duration;

/// The command that starts a Python which has the `bpy` package.
const PEER: &str = "BLENDER_PYTHON";

pub(crate) fn tables() -> Vec<Table> {
    let mut table = Table::of_ratios();
    let Ok(command) = std::env::var(PEER) else {
        table.skip("Blender over texgraph", &format!("`{PEER}` is not set"));
        return vec![table];
    };
    let folder = Folder::new();
    let peer = |job| python(&command, "mesh_peer.py", job, &[&folder.path("")]);
    peer("make");

    let low = Path::new("low.obj");
    let lines = ["high", "coarse"].map(|high| {
        format!("mesh --no-cache --high {high}.ply --reach 0.25 --size 512 --rays 16 --output normal --output ao")
    });
    let [blender, high, coarse] = best_of(3, |_| {
        [
            Duration::from_secs_f64(peer("bake").parse().unwrap()),
            folder.run(&lines[0], low).0,
            folder.run(&lines[1], low).0,
        ]
    });
    table.ratio("Cycles over `mesh`", [blender, high], Goal::AtLeast(3.0));

    let goal = Goal::AtMost(12.0);
    table.ratio("11 times the triangles: time", [high, coarse], goal);
    if let [Some(high), Some(coarse)] = lines.map(|line| folder.peak_memory(&line, low)) {
        table.ratio_of_bytes("11 times the triangles: memory", [high, coarse], goal);
    }
    vec![table]
}
