//! Measures every figure in `docs/performance.md`.
//!
//! `cargo bench -p texgraph-tests` prints the tables. After `--`, words choose sections by name, and `--write` puts
//! the tables into the page.

mod back_ends;
mod editing;
mod examples;
mod first_release;
mod front_end;
mod hand_fused;
mod materialx;
mod measure;
mod meshes;
mod peers;
mod table;

use std::process::ExitCode;
use table::Table;
use texgraph::Backend;

type Section = (&'static str, fn() -> Vec<Table>);

const SECTIONS: [Section; 9] = [
    ("examples", examples::tables),
    ("largest", examples::largest),
    ("first-release", first_release::tables),
    ("peers", peers::tables),
    ("back-ends", back_ends::tables),
    ("editing", editing::tables),
    ("front-end", front_end::tables),
    ("materialx", materialx::tables),
    ("meshes", meshes::tables),
];

/// It takes minutes, so it runs only when it is named.
const SLOW_SECTION: &str = "largest";

fn main() -> ExitCode {
    if let Some(status) = measure::act_as_probe() {
        return status;
    }
    let (flags, filters): (Vec<_>, Vec<_>) = std::env::args()
        .skip(1)
        .partition(|word| word.starts_with("--"));
    let is_wanted = |name: &str| {
        if filters.is_empty() {
            return name != SLOW_SECTION;
        }
        filters.iter().any(|filter| name.contains(filter))
    };
    if !SECTIONS.iter().any(|(name, _)| is_wanted(name)) {
        eprintln!(
            "the sections are {}",
            SECTIONS.map(|(name, _)| name).join(", ")
        );
        return ExitCode::FAILURE;
    }
    let publish = |name: &str, text: String| {
        println!("## {name}\n\n{text}");
        if flags.iter().any(|flag| flag == "--write") {
            replace_in_page(name, &text);
        }
    };
    publish("machine", machine());
    for (name, tables) in SECTIONS.into_iter().filter(|(name, _)| is_wanted(name)) {
        publish(
            name,
            tables()
                .iter()
                .map(Table::to_string)
                .collect::<Vec<_>>()
                .join("\n"),
        );
    }
    ExitCode::SUCCESS
}

fn machine() -> String {
    let processor = measure::system_field("/proc/cpuinfo", "model name");
    format!(
        "Machine: {}, {} cores, {} on {}. Adapter: {}.{}\n",
        processor.as_deref().unwrap_or("an unnamed processor"),
        std::thread::available_parallelism().map_or(1, usize::from),
        std::env::consts::OS,
        std::env::consts::ARCH,
        texgraph_tests::session(Backend::Gpu)
            .adapter_name()
            .as_deref()
            .unwrap_or("none"),
        if cfg!(debug_assertions) {
            " This was a development build."
        } else {
            ""
        },
    )
}

fn replace_in_page(name: &str, text: &str) {
    let path = texgraph_tests::repository("docs/performance.md");
    let page = std::fs::read_to_string(&path).unwrap();
    let start = format!("<!-- {name} -->");
    let end = format!("<!-- /{name} -->");
    let parts = page
        .split_once(&start)
        .and_then(|(before, rest)| Some((before, rest.split_once(&end)?.1)));
    let (before, after) =
        parts.unwrap_or_else(|| panic!("{} lacks `{start}` or `{end}`", path.display()));
    std::fs::write(path, format!("{before}{start}\n\n{text}\n{end}{after}")).unwrap();
}
