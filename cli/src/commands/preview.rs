//! `texgraph preview`.

use super::{Context, output_targets, stem};
use crate::arguments::OneGraph;
use crate::signals::uninterrupted;
use std::path::{Path, PathBuf};
use texgraph::preview::encode_srgb_png;
use texgraph::{Code, Diagnostic, Image, Target, save_file};

const CELL_SIDE: u32 = 256;
const MOST_CELLS: usize = 1024;

pub(super) fn material(context: &mut Context, graph: &OneGraph, out: Option<&Path>) -> Option<()> {
    context.report.declare(&["path"]);
    context.report.accept(check_name(out))?;
    let compiled = context.compile(graph)?;
    let path = destination(context, out, format!("{}_preview.png", stem(&graph.file)))?;
    let rendered = context.render(&compiled, &output_targets(&compiled))?;
    let picture = context.report.accept(rendered.preview())?;
    save(context, &picture, &path)
}

pub(super) fn nodes(context: &mut Context, graph: &OneGraph, out: Option<&Path>) -> Option<()> {
    context.report.declare(&["path"]);
    context.report.accept(check_name(out))?;
    let (authored, options) = context.open(graph)?;
    // Every node's image is held at once, so they are made no larger than they are shown, unless a size is asked for.
    let side = authored.size[0].max(authored.size[1]).min(2 * CELL_SIDE);
    let compiled = context.session.compile(
        authored,
        &if graph.settings.size.is_none() {
            options.longer_side(side)
        } else {
            options
        },
    );
    context
        .report
        .complain(compiled.diagnostics())
        .then_some(())?;
    let path = destination(context, out, format!("{}_nodes.png", stem(&graph.file)))?;
    let mut cells = Vec::new();
    for id in compiled.graph().nodes.keys() {
        let outputs = compiled
            .node(&[id])
            .map(|node| node.outputs)
            .unwrap_or_default();
        cells.push((id.to_string(), Target::node([id])));
        // Further outputs are shown where something reads them.
        let sources = compiled
            .graph()
            .nodes
            .values()
            .flat_map(|node| node.wires.values())
            .chain(compiled.graph().outputs.values());
        let further = outputs.iter().skip(1).map(|(port, _)| {
            (
                format!("{id}.{port}"),
                Target::node([id]).port(port.as_str()),
            )
        });
        cells.extend(
            further.filter(|(label, _)| sources.clone().any(|source| source == label.as_str())),
        );
        if cells.len() > MOST_CELLS {
            return context.report.accept(Err(Diagnostic::error(
                Code::LIMIT,
                format!("a sheet shows at most {MOST_CELLS} images"),
            )));
        }
    }
    let (labels, targets): (Vec<String>, Vec<Target>) = cells.into_iter().unzip();
    let rendered = context.render(&compiled, &targets)?;
    let sheet = context
        .report
        .accept(rendered.try_sheet(&labels, CELL_SIDE))?;
    save(context, &sheet, &path)
}

fn check_name(out: Option<&Path>) -> Result<(), Diagnostic> {
    match out.filter(|out| {
        out.extension()
            .is_some_and(|end| !end.eq_ignore_ascii_case("png"))
    }) {
        Some(out) => Err(Diagnostic::error(
            Code::IO,
            format!(
                "a preview is a PNG, so it cannot be called `{}`",
                out.display()
            ),
        )
        .with_help("end its name with `.png`")),
        None => Ok(()),
    }
}

/// Where the picture goes, unless that is a file that the graph reads.
fn destination(context: &mut Context, out: Option<&Path>, default_name: String) -> Option<PathBuf> {
    let path = out.map_or_else(|| Path::new("out").join(default_name), PathBuf::from);
    context.check_writes([("the preview", path.as_path())])?;
    Some(path)
}

fn save(context: &mut Context, picture: &Image, path: &Path) -> Option<()> {
    let bytes = encode_srgb_png(picture);
    context
        .report
        .accept(uninterrupted(|| save_file(path, &bytes)))?;
    context.wrote(path);
    context.report.say(&path.to_string_lossy());
    context.report.set("path", path.to_string_lossy().into());
    Some(())
}
