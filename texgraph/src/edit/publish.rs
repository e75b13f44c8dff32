//! Saving one of a file's sub-graphs to a library folder, with its comments.
//!
//! A graph is written by splicing it into the text that it was read from. So the published graph is
//! given a text to be spliced into, which is put together from the file's own: the sub-graph's, and
//! that of each sub-graph and kernel that goes along with it.

use super::transplant::extract;
use super::{Edit, refusal};
use crate::file_change::Contents;
use crate::relocate::{real_folder, relocate};
use std::path::{Component, Path, PathBuf};
use texgraph_graph_model::{Diagnostic, Graph, Ron, Source, Span, resolve_path};

impl Edit<'_> {
    /// Saves one of the file's sub-graphs, with all that it needs, as `<folder>/<name>.ron`, and
    /// gives that path.
    ///
    /// If the session searches that folder, the sub-graph leaves the file and its instances use the
    /// published one. A different file of that name is never replaced. Undoing the step does not
    /// remove the new file.
    pub fn publish(
        &mut self,
        subgraph: &str,
        folder: impl AsRef<Path>,
    ) -> Result<PathBuf, Diagnostic> {
        self.publish_as(subgraph, subgraph, folder)
    }

    /// Like [`publish`](Self::publish), under another name. One that a type has already is refused.
    ///
    /// ```
    /// # use texgraph::{Config, Document, MemoryFiles, Session};
    /// let files = MemoryFiles::default();
    /// let mut session = Session::new(Config::default().file_system(files).library("nodes"));
    /// let mut document = Document::with_text("wall.ron", r#"Graph(
    ///     nodes: {"part": (type: "group")},
    ///     subgraphs: {"group": Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"out": "n"})},
    /// )"#)?;
    /// document.edit(&mut session, |edit| edit.publish_as("group", "stone/cracks", "nodes"))?;
    /// assert_eq!(document.graph().nodes["part"].type_name, "stone/cracks");
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn publish_as(
        &mut self,
        subgraph: &str,
        name: &str,
        folder: impl AsRef<Path>,
    ) -> Result<PathBuf, Diagnostic> {
        let folder = folder.as_ref();
        let path = folder.join(file_of_type(name)?);
        let text = self.published_text(subgraph, path.parent().unwrap_or(folder))?;

        let destination = self.session.destination();
        let exists = destination.has(&path);
        if exists && destination.contents(&path) != Contents::of(text.as_bytes()) {
            return Err(refusal(format!("`{}` exists already", path.display()))
                .with_help("remove it, or publish under another name"));
        }
        let would_hide = !exists && self.node_type(name).is_ok();
        if name != subgraph && (self.declares(name) || would_hide) {
            return Err(refusal(format!("there is already a type `{name}`"))
                .with_help("publish under another name"));
        }
        destination.save(&path, text.as_bytes())?;

        let folder = real_folder(folder);
        let mut searched = self.session.library_folders().iter();
        if searched.any(|searched| real_folder(searched) == folder) {
            // If an earlier folder has another type of this name, the file keeps its own.
            _ = self.preserving(|edit, _| {
                edit.remove_subgraph(subgraph);
                edit.retype_instances(subgraph, name);
                Ok(())
            });
        }
        Ok(path)
    }

    /// A sub-graph as a file in the folder `home`.
    fn published_text(&self, subgraph: &str, home: &Path) -> Result<String, Diagnostic> {
        let Some(graph) = self.file.subgraphs.get(subgraph) else {
            return Err(refusal(format!(
                "`{subgraph}` is not a sub-graph of this file"
            )));
        };
        let whole = extract(&self.file, Graph::clone(graph));
        let mut published = relocate(self.session, &whole, Some(home));

        let written = declarations(&self.file.span);
        let own = written.iter().find(|found| found.name == subgraph);
        published.span = own.map_or_else(Span::default, |own| read(own.as_own_file()));

        // What it needs is at first printed afresh. Each part is then swapped for its author's
        // text, from the last to the first so that the offsets hold.
        let mut text = published.to_ron();
        for printed in declarations(&read(text.clone())).iter().rev() {
            if let Some(original) = written.iter().find(|found| found.name == printed.name) {
                text.replace_range(printed.value.range(), original.value.text());
                if let Some(line_start) = printed.line_start() {
                    text.insert_str(line_start, original.comments());
                }
            }
        }
        published.span = read(text);
        Ok(published.to_ron())
    }
}

/// Where a type's file lies, from a library folder.
fn file_of_type(name: &str) -> Result<PathBuf, Diagnostic> {
    let relative = resolve_path(Path::new(""), &format!("{name}.ron"));
    let is_plain = |part| matches!(part, Component::Normal(_));
    if !relative.components().all(is_plain) || relative.extension().is_none() {
        return Err(refusal(format!(
            "`{name}` is no name for a file inside a library folder"
        )));
    }
    Ok(relative)
}

/// The span of the graph in a text, or nowhere if it has none.
fn read(text: String) -> Span {
    let graph = Graph::read(&Source::new("", text));
    graph.map(|graph| graph.span).unwrap_or_default()
}

/// Where a file's text declares a sub-graph or a kernel.
struct Declaration {
    name: String,
    key: Span,
    value: Span,
}

/// Those of the file that a span lies in, in the order of its text.
fn declarations(file: &Span) -> Vec<Declaration> {
    let Some(tree) = file.source().and_then(|source| Ron::read(source).ok()) else {
        return Vec::new();
    };
    let mut found = Vec::new();
    for field in ["subgraphs", "kernels"] {
        let entries = tree.get(field).and_then(Ron::as_entries);
        for (key, value) in entries.unwrap_or_default() {
            found.push(Declaration {
                name: key.as_text().unwrap_or_default().into(),
                key: key.span().clone(),
                value: value.span().clone(),
            });
        }
    }
    found.sort_by_key(|declaration| declaration.key.range().start);
    found
}

impl Declaration {
    fn text_before(&self) -> &str {
        let text = self.key.source().map_or("", |source| source.text());
        &text[..self.key.range().start]
    }

    /// The offset of its line, if it is the first thing there.
    fn line_start(&self) -> Option<usize> {
        let before = self.text_before().trim_end_matches([' ', '\t']);
        before.ends_with('\n').then_some(before.len())
    }

    /// The whole lines of comment right above it.
    fn comments(&self) -> &str {
        let above = &self.text_before()[..self.line_start().unwrap_or(0)];
        let lines = above.split_inclusive('\n').rev();
        let comments = lines.take_while(|line| line.trim_start().starts_with("//"));
        let length: usize = comments.map(str::len).sum();
        &above[above.len() - length..]
    }

    /// Its comments and its value, less their indentation.
    fn as_own_file(&self) -> String {
        let comments = self.comments().split_inclusive('\n');
        let comments: String = comments.map(str::trim_start).collect();
        let value = self.value.text();
        let last_line = value.lines().skip(1).last().unwrap_or("");
        let indent = &last_line[..last_line.len() - last_line.trim_start().len()];
        let value = value.replace(&format!("\n{indent}"), "\n");
        format!("{comments}{value}\n")
    }
}
