//! Puts texgraph's diagnostics in the files where an editor should show them.
//!
//! Each goes where it points. If that is not the file that was checked, it also goes on the node
//! of that file which leads to it, since the author may never open the other.

use crate::buffers::{Buffer, Buffers};
use crate::check::Findings;
use crate::text::Text;
use crate::uri;
use lsp_types::{DiagnosticRelatedInformation, DiagnosticSeverity, Location, Range, Uri};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph::{Diagnostic, IndexMap, Source, Span};

/// Whether a path stands for text that is part of the program, as `<shipped>/math/add.ron` does.
pub(crate) fn is_built_in(path: &Path) -> bool {
    path.as_os_str().as_encoded_bytes().starts_with(b"<")
}

/// Finds spans in the editor's terms. It holds on to the text that it first meets for each file.
pub(crate) struct Locator<'a> {
    buffers: &'a Buffers,
    files: HashMap<PathBuf, Option<(Uri, Arc<Text>)>>,
}

impl<'a> Locator<'a> {
    pub(crate) fn new(buffers: &'a Buffers) -> Self {
        Self {
            buffers,
            files: HashMap::new(),
        }
    }

    /// Where a span is, unless that is in no file.
    pub(crate) fn locate(&mut self, span: &Span) -> Option<Location> {
        let source = span.source()?;
        let file = self.files.entry(source.path().into());
        let file = file.or_insert_with(|| open(self.buffers, source));
        let (uri, text) = file.as_ref()?;
        Some(Location::new(uri.clone(), text.range(span.range())))
    }
}

/// A file's URI, as the editor spells it if it has the file open, and its text.
fn open(buffers: &Buffers, source: &Arc<Source>) -> Option<(Uri, Arc<Text>)> {
    let path = source.path();
    let mut open = buffers.all().into_iter();
    let same_spelling = open.find(|buffer| buffer.text.source.path() == path);
    if let Some(buffer) = same_spelling.or_else(|| buffers.at(path)) {
        return Some((buffer.uri, buffer.text));
    }
    if is_built_in(path) || path.as_os_str().is_empty() {
        return None;
    }
    let uri = uri::from_path(&buffers.real_path(path));
    Some((uri, Arc::new(Text::new(source.clone()))))
}

/// What tells two diagnostics of one file apart.
type Identity = (Range, String);

/// The diagnostics of all the files that have been checked, by the file to show each in.
pub(crate) struct ByFile<'a> {
    locator: Locator<'a>,
    files: HashMap<Uri, IndexMap<Identity, lsp_types::Diagnostic>>,
}

impl<'a> ByFile<'a> {
    pub(crate) fn new(buffers: &'a Buffers) -> Self {
        Self {
            locator: Locator::new(buffers),
            files: HashMap::new(),
        }
    }

    /// Adds what the check of one buffer has found.
    pub(crate) fn add(&mut self, checked: &Buffer, findings: &[Findings]) {
        self.files.entry(checked.uri.clone()).or_default();
        for Findings { diagnostics, cause } in findings {
            let cause = Location::new(checked.uri.clone(), checked.text.range(cause.range()));
            for diagnostic in diagnostics {
                self.add_one(&cause, diagnostic);
            }
        }
    }

    /// Each file that has been checked or has diagnostics, with those.
    pub(crate) fn lists(&self) -> HashMap<Uri, Vec<lsp_types::Diagnostic>> {
        let mut lists = HashMap::new();
        for (uri, diagnostics) in &self.files {
            lists.insert(uri.clone(), diagnostics.values().cloned().collect());
        }
        lists
    }

    /// `checked` is the place in the checked file for a diagnostic that leads to none of its nodes.
    fn add_one(&mut self, checked: &Location, diagnostic: &Diagnostic) {
        let mut message = diagnostic.message().to_owned();
        if let Some(help) = diagnostic.help() {
            message += &format!("\nhelp: {help}");
        }
        let mut instances = Vec::new();
        for id in diagnostic.path() {
            if let Some(location) = self.locator.locate(id.span()) {
                instances.push(related(location, format!("in the node `{id}`")));
            }
        }

        let place = self.locator.locate(diagnostic.span());
        if let Some(place) = &place {
            // The last node is the one that the diagnostic is on already.
            let around = &instances[..instances.len().saturating_sub(1)];
            let is_elsewhere = place.uri != checked.uri;
            let around = if is_elsewhere { &instances } else { around };
            self.insert(place.clone(), diagnostic, message.clone(), around.to_vec());
            if !is_elsewhere {
                return;
            }
        }

        let mut nodes = instances.into_iter().map(|instance| instance.location);
        let node = nodes.rfind(|location| location.uri == checked.uri);
        if let Some(source) = diagnostic.span().source() {
            let file = source.path().file_name().unwrap_or_default();
            message = format!("in `{}`: {message}", file.display());
        }
        let cause = place.map(|place| related(place, diagnostic.message().into()));
        let cause = Vec::from_iter(cause);
        self.insert(node.unwrap_or(checked.clone()), diagnostic, message, cause);
    }

    /// Of the same diagnostic from several instances or files one is kept, and an error wins.
    fn insert(
        &mut self,
        place: Location,
        diagnostic: &Diagnostic,
        message: String,
        related: Vec<DiagnosticRelatedInformation>,
    ) {
        let file = self.files.entry(place.uri).or_default();
        let kept = file.entry((place.range, message.clone()));
        let kept = kept.or_insert_with(|| lsp_types::Diagnostic {
            range: place.range,
            severity: Some(DiagnosticSeverity::Warning),
            code: Some(diagnostic.code().to_string().into()),
            code_description: None,
            source: Some("texgraph".into()),
            message: message.into(),
            tags: None,
            related_information: (!related.is_empty()).then_some(related),
            data: None,
        });
        if diagnostic.is_error() {
            kept.severity = Some(DiagnosticSeverity::Error);
        }
    }
}

fn related(location: Location, message: String) -> DiagnosticRelatedInformation {
    DiagnosticRelatedInformation { location, message }
}
