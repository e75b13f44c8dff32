//! `texgraph preview`: one picture of the lit material, or a sheet of every node's image.

use super::{Context, output_targets, stem, watch};
use crate::arguments::{OneGraph, Preview};
use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use texgraph::preview::encode_srgb_png;
use texgraph::{Code, Compiled, Diagnostic, Image, Target};

const CELL_SIDE: u32 = 256;
const MOST_CELLS: usize = 1024;

pub(super) fn run(context: Context, arguments: &Preview) -> ExitCode {
    let draw = if arguments.nodes { nodes } else { material };
    watch::run_rounds(context, arguments.watch, |context| {
        draw(context, &arguments.graph, arguments.out.as_deref())
    })
}

fn material(context: &mut Context, arguments: &OneGraph, out: Option<&Path>) -> Option<()> {
    context.report.declare(&["path"]);
    let path = context
        .report
        .accept(destination(arguments, out, "preview"))?;
    let compiled = context.compile(arguments)?;
    context.check_writes([("the preview", path.as_path())])?;
    let rendered = context.render(&compiled, &output_targets(&compiled))?;
    let picture = context.report.accept(rendered.preview())?;
    save(context, &picture, &path)
}

fn nodes(context: &mut Context, arguments: &OneGraph, out: Option<&Path>) -> Option<()> {
    context.report.declare(&["path"]);
    let path = context
        .report
        .accept(destination(arguments, out, "nodes"))?;
    let (graph, mut options) = context.open(arguments)?;
    // Every node's image is held at once, so they are made little larger than they are shown.
    if arguments.settings.size.is_none() {
        let own_side = graph.size[0].max(graph.size[1]);
        options = options.longer_side(own_side.min(2 * CELL_SIDE));
    }
    let compiled = context.session.compile(graph, &options);
    context.report.add_all(compiled.diagnostics())?;
    context.check_writes([("the preview", path.as_path())])?;

    let (labels, targets) = context.report.accept(cells(&compiled))?;
    let rendered = context.render(&compiled, &targets)?;
    let sheet = context
        .report
        .accept(rendered.try_sheet(&labels, CELL_SIDE))?;
    save(context, &sheet, &path)
}

/// The labels and images of a sheet: each node's first output, and any other that something reads.
fn cells(compiled: &Compiled) -> Result<(Vec<String>, Vec<Target>), Diagnostic> {
    let graph = compiled.graph();
    let wires = graph.nodes.values().flat_map(|node| node.wires.values());
    let sources = wires.chain(graph.outputs.values());
    let sources: HashSet<&str> = sources.map(|source| source.as_str()).collect();

    let mut labels = Vec::new();
    let mut targets = Vec::new();
    for id in graph.nodes.keys() {
        labels.push(id.to_string());
        targets.push(Target::node([id]));
        let outputs = compiled
            .node(&[id])
            .map(|node| node.outputs)
            .unwrap_or_default();
        for (port, _) in outputs.iter().skip(1) {
            let label = format!("{id}.{port}");
            if sources.contains(label.as_str()) {
                labels.push(label);
                targets.push(Target::node([id]).port(port.as_str()));
            }
        }
        if targets.len() > MOST_CELLS {
            let message = format!("a sheet shows at most {MOST_CELLS} images");
            return Err(Diagnostic::error(Code::LIMIT, message));
        }
    }
    Ok((labels, targets))
}

/// Where the picture goes: to `out`, or else to `out/<stem>_<suffix>.png`.
fn destination(
    arguments: &OneGraph,
    out: Option<&Path>,
    suffix: &str,
) -> Result<PathBuf, Diagnostic> {
    let Some(out) = out else {
        let name = format!("{}_{suffix}.png", stem(&arguments.file));
        return Ok(Path::new("out").join(name));
    };
    if let Some(extension) = out.extension()
        && !extension.eq_ignore_ascii_case("png")
    {
        let name = out.display();
        let message = format!("a preview is a PNG, so it cannot be called `{name}`");
        return Err(Diagnostic::error(Code::IO, message).with_help("end its name with `.png`"));
    }
    Ok(out.into())
}

fn save(context: &mut Context, picture: &Image, path: &Path) -> Option<()> {
    context.save(path, &encode_srgb_png(picture))?;
    context.report.set("path", path.to_string_lossy().into());
    Some(())
}
