//! Completion, hover, go to definition and the outline, in the protocol's terms.

use crate::cursor::Cursor;
use crate::diagnostics::{Locator, is_built_in};
use crate::file_kind::FileKind;
use crate::names::{Place, Spelling, Symbol};
use crate::outline::outline;
use crate::syntax;
use crate::text::Text;
use crate::workspace::Workspace;
use lsp_types::{
    CompletionItem, CompletionParams, CompletionTriggerKind, DocumentSymbol, DocumentSymbolParams,
    Hover, Location, MarkupContent, MarkupKind, Range, TextDocumentIdentifier,
    TextDocumentPositionParams, TextEdit,
};
use std::path::Path;
use std::sync::Arc;
use texgraph::{Ron, Source, Span};

pub(crate) struct Requests {
    workspace: Workspace,
    pub(crate) markup: MarkupKind,
}

impl Requests {
    pub(crate) fn new(workspace: Workspace) -> Self {
        Self {
            workspace,
            markup: MarkupKind::PlainText,
        }
    }

    /// Everything that may be written at a position. The editor narrows it to what has been typed.
    pub(crate) fn complete(&mut self, params: CompletionParams) -> Vec<CompletionItem> {
        let trigger = params.context.map(|context| context.trigger_kind);
        let is_unasked = trigger == Some(CompletionTriggerKind::TriggerCharacter);
        let at = &params.text_document_position_params;
        self.completions(at, is_unasked).unwrap_or_default()
    }

    pub(crate) fn hover(&mut self, params: TextDocumentPositionParams) -> Option<Hover> {
        let (symbol, range) = self.symbol_at(&params)?;
        let contents = self.markup(symbol.hover_text());
        Some(Hover::new(contents.into(), Some(range)))
    }

    pub(crate) fn definition(&mut self, params: TextDocumentPositionParams) -> Option<Location> {
        let (symbol, _) = self.symbol_at(&params)?;
        let mut locator = Locator::new(&self.workspace.files.buffers);
        let span = &symbol.definition;
        locator
            .locate(span)
            .or_else(|| locator.locate(&in_copy(span, self.workspace.copies_folder.as_ref()?)?))
    }

    pub(crate) fn outline(&mut self, params: DocumentSymbolParams) -> Option<Vec<DocumentSymbol>> {
        let text = self.text(&params.text_document)?;
        let tree = syntax::read(&text.source, None);
        FileKind::of(&text.source, &tree)?;
        Some(outline(&text, &tree))
    }

    fn completions(
        &mut self,
        at: &TextDocumentPositionParams,
        is_unasked: bool,
    ) -> Option<Vec<CompletionItem>> {
        let text = self.text(&at.text_document)?;
        let offset = text.offset(at.position);
        let tree = syntax::read(&text.source, Some(offset));
        let place = self.place(&text, &tree, offset)?;

        // An edit must hold the cursor, which may be just outside a string, and lie on one line.
        let range = text.range(place.range.clone());
        let holds_cursor = (place.range.start..=place.range.end).contains(&offset);
        if !holds_cursor || range.start.line != range.end.line {
            return None;
        }
        // In an expression, the characters that start a name elsewhere are operators.
        if is_unasked && place.is_expression() {
            return None;
        }
        let after = &text.source.text()[place.range.end..];
        let is_quoted = place.is_quoted;
        let mut items = Vec::new();
        for (index, symbol) in place.offers().into_iter().enumerate() {
            let written = written(&symbol, is_quoted, after);
            items.push(self.item(symbol, index, TextEdit::new(range, written)));
        }
        Some(items)
    }

    fn item(&self, symbol: Symbol, index: usize, edit: TextEdit) -> CompletionItem {
        let has_doc = !symbol.doc.is_empty();
        CompletionItem {
            label: symbol.name,
            kind: Some(symbol.kind),
            detail: Some(symbol.detail).filter(|detail| !detail.is_empty()),
            documentation: has_doc.then(|| self.markup(symbol.doc).into()),
            sort_text: Some(format!("{index:06}")),
            text_edit: Some(edit.into()),
            ..CompletionItem::default()
        }
    }

    fn symbol_at(&mut self, at: &TextDocumentPositionParams) -> Option<(Symbol, Range)> {
        let text = self.text(&at.text_document)?;
        let tree = syntax::read(&text.source, None);
        let place = self.place(&text, &tree, text.offset(at.position))?;
        Some((place.symbol()?, text.range(place.range.clone())))
    }

    fn place(&mut self, text: &Text, tree: &Ron, offset: usize) -> Option<Place<'_>> {
        let kind = FileKind::of(&text.source, tree);
        let cursor = Cursor::find(tree, offset)?;
        // With no brackets yet, a file may still become one of ours.
        if kind.is_none() && tree.as_name().is_none() {
            return None;
        }
        self.workspace.files.forget_reads();
        let (session, _) = self.workspace.session_for(&text.source);
        Place::new(session, kind, tree, &cursor, offset)
    }

    fn text(&self, document: &TextDocumentIdentifier) -> Option<Arc<Text>> {
        Some(self.workspace.files.buffers.get(&document.uri)?.text)
    }

    fn markup(&self, value: String) -> MarkupContent {
        MarkupContent::new(self.markup.clone(), value)
    }
}

/// The text that puts a name where the text `after` follows.
fn written(symbol: &Symbol, is_quoted: bool, after: &str) -> String {
    let name = &symbol.name;
    let has_colon = after.trim_start().starts_with(':');
    match symbol.spelling {
        Spelling::Field if !is_quoted && !has_colon => format!("{name}: "),
        Spelling::Field | Spelling::Bare => name.clone(),
        Spelling::Quoted => {
            let quoted = Ron::from(name.as_str()).to_string();
            let is_plain = quoted.len() == name.len() + "\"\"".len();
            match (is_quoted, is_plain) {
                (false, _) => quoted,
                (true, true) => name.clone(),
                (true, false) => name.escape_debug().to_string(),
            }
        }
    }
}

/// A span of built-in text, such as a shipped node's, in a copy that an editor can open.
fn in_copy(span: &Span, folder: &Path) -> Option<Span> {
    let source = span.source().filter(|source| is_built_in(source.path()))?;
    let name = source.path().to_string_lossy().replace(['<', '>'], "");
    let path = folder.join(name).with_extension("ron");
    texgraph::save_file(&path, source.text().as_bytes()).ok()?;
    Some(Span::new(&Source::new(path, source.text()), span.range()))
}
