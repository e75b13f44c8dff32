//! What the caches save after an edit.

use crate::examples;
use crate::measure::{Folder, best_of, timed};
use crate::table::{Goal, Table};
use texgraph::{Backend, Document, Options, Session, Target};
use texgraph_tests::{repository, session};

pub(crate) fn tables() -> Vec<Table> {
    let mut table = Table::of_ratios();
    between_processes(&mut table);
    of_a_material(&mut table);
    on_the_adapter(&mut table);
    in_one_session(&mut table);
    vec![table]
}

fn between_processes(table: &mut Table) {
    let file = repository("tests/bench/edit.ron");
    let mut rebake_passes = 0;
    let mut is_touched = false;
    let mut edit_passes = 0;
    let [
        uncached,
        first,
        again,
        first_change,
        second_change,
        later_change,
    ] = best_of(5, |_| {
        let folder = Folder::new();
        let bake = |line: &str| {
            let (time, report) = folder.run(line, &file);
            (time, report["graphs"][0]["passes_run"].as_u64().unwrap())
        };
        let modified = || {
            folder
                .path("out/edit_mask.png")
                .metadata()
                .unwrap()
                .modified()
                .unwrap()
        };
        let uncached = bake("bake --no-cache --out other");
        let first = bake("bake");
        let written = modified();
        let again = bake("bake");
        (rebake_passes, is_touched) = (
            rebake_passes.max(again.1),
            is_touched || modified() != written,
        );
        let [change, second, later] =
            [0.3, 0.4, 0.5].map(|contrast| bake(&format!("bake --set Contrast={contrast}")));
        edit_passes = edit_passes.max(change.1).max(second.1).max(later.1);
        [uncached, first, again, change, second, later].map(|(time, _)| time)
    });
    table.ratio(
        "edit: the first bake over `--no-cache`",
        [first, uncached],
        Goal::AtMost(1.25),
    );
    table.ratio(
        "edit: the first bake over an unchanged one",
        [first, again],
        Goal::AtLeast(20.0),
    );
    let work = format!("{rebake_passes} and {}", u8::from(is_touched));
    table.fact(
        "edit, unchanged: passes run and files touched",
        &work,
        "0 and 0",
        rebake_passes == 0 && !is_touched,
    );
    table.ratio(
        "edit: `--no-cache` over the first `Contrast` change",
        [uncached, first_change],
        Goal::AtLeast(3.0),
    );
    table.ratio(
        "edit: the first bake over the second `Contrast` change",
        [first, second_change],
        Goal::AtLeast(5.0),
    );
    table.ratio(
        "edit: the first bake over the third",
        [first, later_change],
        Goal::AtLeast(5.0),
    );
    table.fact(
        "edit: passes run for each of those",
        &edit_passes.to_string(),
        "1",
        edit_passes == 1,
    );
}

/// What predicting an edit costs and saves where many values cross the frontier.
fn of_a_material(table: &mut Table) {
    let file = repository("examples/brick_wall.ron");
    let [uncached, first, change] = best_of(3, |_| {
        let folder = Folder::new();
        [
            "bake --no-cache --out other",
            "bake",
            "bake --set Mortar=#807060",
        ]
        .map(|line| folder.run(line, &file).0)
    });
    table.ratio(
        "brick_wall: the first bake over `--no-cache`",
        [first, uncached],
        Goal::AtMost(1.25),
    );
    table.ratio(
        "brick_wall: `--no-cache` over the first `Mortar` change",
        [uncached, change],
        Goal::AtLeast(3.0),
    );
}

fn on_the_adapter(table: &mut Table) {
    const FIGURE: &str = "brick_wall at 512², unchanged: `--backend gpu` over `cpu`";
    if session(Backend::Gpu).adapter_name().is_none() {
        return table.skip(FIGURE, "no adapter");
    }
    let file = repository("examples/brick_wall.ron");
    let folder = Folder::new();
    let lines = ["gpu", "cpu"].map(|name| format!("bake --size 512 --backend {name} --out {name}"));
    // The first round fills the cache.
    let times = best_of(10, |_| {
        lines.each_ref().map(|line| folder.run(line, &file).0)
    });
    table.ratio(FIGURE, times, Goal::AtMost(1.25));
}

/// Drags a value of the node that gives the largest example's base colour.
fn in_one_session(table: &mut Table) {
    const EXAMPLE: &str = "sci_fi_panels";
    const NODE: &str = "colour";
    let mut editing = Session::default();
    let mut forgetful = session(Backend::Cpu);
    let options = Options::default().longer_side(1024);
    let mut nodes = |file: &_| {
        forgetful
            .compile(editing.open(file).unwrap(), &options)
            .flat_node_count()
    };
    let largest = examples::files_in("examples")
        .into_iter()
        .max_by_key(&mut nodes)
        .unwrap();
    assert!(
        largest.ends_with(format!("{EXAMPLE}.ron")),
        "the largest example is now {}",
        largest.display()
    );

    let mut document = Document::new(&editing, editing.open(largest).unwrap()).unwrap();
    let mut render = |session: &mut Session, step: usize| {
        let work = || {
            document
                .edit(session, |edit| {
                    edit.set_value(NODE, "top", format!("#7d8a{step:02x}").as_str())
                })
                .unwrap();
            let compiled = session.compile(document.graph().clone(), &options);
            session
                .render(&compiled, &[Target::node([NODE])])
                .unwrap()
                .rgba8(0)
                .unwrap()
        };
        timed(work).0
    };
    let times = best_of(10, |step| {
        [
            render(&mut forgetful, 2 * step),
            render(&mut editing, 2 * step + 1),
        ]
    });
    let figure =
        format!("{EXAMPLE} at 1024², in a session: a full render over an edit to the last node");
    table.ratio(&figure, times, Goal::AtLeast(5.0));
}
