//! The same MaterialX documents, in texgraph and in MaterialX's own library.

use crate::measure::{Folder, best_of, python};
use crate::table::{Goal, Table};
use std::path::Path;
use std::time::Duration;
use texgraph_tests::repository;

/// The command that starts a Python which has the `MaterialX` package and a display.
const PEER: &str = "MATERIALX_PYTHON";

pub(crate) fn tables() -> Vec<Table> {
    let mut table = Table::of_ratios();
    let Ok(command) = std::env::var(PEER) else {
        table.skip("MaterialX over texgraph", &format!("`{PEER}` is not set"));
        return vec![table];
    };
    let lichen = repository("tests/bench/lichen.mtlx");
    // The first round fills the driver's cache of shaders.
    let times = best_of(4, |_| {
        [
            peer(&command, "bake", &lichen),
            Folder::new().run("bake --no-cache --size 2048", &lichen).0,
        ]
    });
    table.ratio(
        "lichen at 2048²: `TextureBaker` over `bake`",
        times,
        Goal::AtLeast(4.0),
    );

    let folder = Folder::new();
    let file = folder.path("nested.mtlx");
    std::fs::write(&file, nested(4)).unwrap();
    let times = best_of(2, |_| {
        [
            peer(&command, "flatten", &file),
            folder.run("check", &file).0,
        ]
    });
    table.ratio(
        "10,000 nested nodes: `flattenSubgraphs` over `check`",
        times,
        Goal::AtLeast(50.0),
    );
    vec![table]
}

fn peer(command: &str, job: &str, document: &Path) -> Duration {
    let folder = Folder::new();
    let seconds = python(
        command,
        "materialx_peer.py",
        job,
        &[document, &folder.path("")],
    );
    let pictures = folder
        .path("")
        .read_dir()
        .unwrap()
        .flatten()
        .filter(|file| file.path().extension() == Some("png".as_ref()));
    assert_eq!(pictures.count(), if job == "bake" { 2 } else { 0 });
    Duration::from_secs_f64(seconds.parse().unwrap())
}

/// Ten instances a level, around a chain of ten sines.
fn nested(depth: usize) -> String {
    let ten = |category: &str, first: &str| {
        let source = |step: usize| {
            if step == 0 {
                first.into()
            } else {
                format!("nodename='step{}'", step - 1)
            }
        };
        let node = |step| {
            format!(
                "<{category} name='step{step}' type='float'><input name='in' type='float' {}/></{category}>",
                source(step)
            )
        };
        format!(
            "{}<output name='out' type='float' nodename='step9'/>",
            (0..10).map(node).collect::<String>()
        )
    };
    let category = |level: usize| {
        if level == 0 {
            "sin".into()
        } else {
            format!("level{level}")
        }
    };
    let define = |level: usize| {
        format!(
            "<nodedef name='define{level}' node='level{level}'><input name='in' type='float' value='0'/><output name='out' type='float'/></nodedef>
            <nodegraph name='graph{level}' nodedef='define{level}'>{}</nodegraph>",
            ten(&category(level - 1), "interfacename='in'")
        )
    };
    let levels = (1..depth).map(define).collect::<String>();
    let top = ten(&category(depth - 1), "nodename='start'");
    format!(
        "<materialx version='1.39'>{levels}<nodegraph name='top'><noise2d name='start' type='float'/>{top}</nodegraph></materialx>"
    )
}
