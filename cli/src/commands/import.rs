//! `texgraph import`: a MaterialX document as a graph file.

use super::{Context, folder_of};
use crate::signals::uninterrupted;
use std::path::Path;
use texgraph::{Code, Diagnostic, Document, Options};

pub(super) fn run(context: &mut Context, file: &Path, out: Option<&Path>) -> Option<()> {
    context.report.declare(&["graph", "path"]);
    let graph = context.report.accept(context.session.open(file))?;
    context.enter_project(folder_of(file))?;
    let compiled = context.session.compile(graph, &Options::default());
    let document = Document::new(&context.session, compiled.graph().clone());
    let mut document = context.report.accept(document)?;
    if !context.session.is_imported(file) {
        let extensions = context.session.imported_extensions().join("` or `.");
        let message = format!("`{}` is not a `.{extensions}` file", file.display());
        return context.report.fail(Diagnostic::error(Code::IO, message));
    }
    context.report.add_all(compiled.diagnostics())?;
    context.check_not_cancelled()?;

    let text = match out {
        Some(out) => {
            context.check_writes([("the imported graph", out)])?;
            let saved = uninterrupted(|| document.save_as(&context.session, out));
            context.report.accept(saved)?;
            context.written.push(out.into());
            context.report.say(&format!("wrote {}", out.display()));
            context.report.set("path", out.to_string_lossy().into());
            document.text().into()
        }
        None => {
            let text = document.portable_text(&context.session);
            context.report.say(text.trim_end());
            text
        }
    };
    context.report.set("graph", text.into());
    Some(())
}
