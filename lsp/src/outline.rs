//! A file's inputs, nodes, outputs and own types, as an editor's outline shows them.

use crate::syntax::record_name;
use crate::text::Text;
use lsp_types::{DocumentSymbol, SymbolKind};
use texgraph::Ron;

/// The fields whose entries are listed, and the icon for each.
const SECTIONS: [(&str, SymbolKind); 8] = [
    ("inputs", SymbolKind::Property),
    ("variants", SymbolKind::EnumMember),
    ("nodes", SymbolKind::Variable),
    ("outputs", SymbolKind::Field),
    ("materials", SymbolKind::Object),
    ("subgraphs", SymbolKind::Class),
    ("kernels", SymbolKind::Function),
    ("presets", SymbolKind::Object),
];

/// The symbols in a graph, a kernel or a project, in the file's order.
pub(crate) fn outline(text: &Text, record: &Ron) -> Vec<DocumentSymbol> {
    let mut symbols = Vec::new();
    for (field, kind) in SECTIONS {
        let entries = record.get(field).and_then(Ron::as_entries);
        for (key, value) in entries.unwrap_or_default() {
            symbols.extend(symbol(text, kind, key, value));
        }
    }
    symbols.sort_by_key(|symbol| symbol.range.start);
    symbols
}

fn symbol(text: &Text, kind: SymbolKind, key: &Ron, value: &Ron) -> Option<DocumentSymbol> {
    // VS Code refuses a whole outline for one blank name.
    let name = key.as_name().filter(|name| !name.trim().is_empty())?;
    let detail = value.get("type").unwrap_or(value).as_text();
    let selection = key.span().range();
    let whole = selection.start..selection.end.max(value.span().range().end);
    let is_type = matches!(kind, SymbolKind::Class | SymbolKind::Function);
    #[expect(deprecated, reason = "the protocol's struct has the field")]
    Some(DocumentSymbol {
        name: name.to_string(),
        detail: detail.or(record_name(value)).map(String::from),
        kind,
        tags: None,
        deprecated: None,
        range: text.range(whole),
        selection_range: text.range(selection),
        children: is_type.then(|| outline(text, value)),
    })
}
