//! What comes before and after the XML parser: checking a file's text, and locating its errors.

use super::MAX_DEPTH;
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Source, Span};

/// The parser compares each attribute with all the others of its element.
const MAX_ATTRIBUTES: usize = 256;

/// The delimiters of comments and the like, in which nothing is a tag.
const OPAQUE_SECTIONS: [(&str, &str); 3] = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];

/// A file's text as the parser should see it, with every byte at its old offset.
///
/// The limits are checked here because the parser recurses. What MaterialX allows but XML does not
/// becomes `_`: the colon of a prefix that is never declared, and `<` in a value. The XML declaration
/// becomes spaces, since the parser wants it at the very start and needs nothing from it.
pub(super) fn prepare(source: &Arc<Source>) -> Result<String, Diagnostic> {
    let text = source.text();
    let mut bytes = text.as_bytes().to_vec();
    let mut at = 0;
    let mut depth = 0_usize;
    while let Some(offset) = text.get(at..).and_then(|rest| rest.find('<')) {
        let start = at + offset;
        let rest = &text[start..];
        let span = || Span::new(source, start..start + 1);
        if let Some(length) = opaque_length(rest) {
            at = start + length;
            if rest.starts_with("<?xml ") && text[at..].starts_with("?>") {
                at += "?>".len();
                blank(&mut bytes[start..at]);
            }
            continue;
        }
        if rest.starts_with("<!") {
            let message = "a document may not declare a DOCTYPE or entities";
            return Err(Diagnostic::error(Code::SYNTAX, message)
                .with_help("MaterialX uses neither, so remove this")
                .at(span()));
        }

        let tag = prepare_tag(&mut bytes, start);
        let is_closing = rest.starts_with("</");
        if (depth == MAX_DEPTH && !is_closing) || tag.attributes > MAX_ATTRIBUTES {
            let message = format!(
                "this element is past the limit of {MAX_DEPTH} levels or {MAX_ATTRIBUTES} \
                 attributes"
            );
            return Err(Diagnostic::error(Code::LIMIT, message).at(span()));
        }
        let is_self_closing = bytes[tag.end - 1] == b'/';
        if is_closing {
            depth = depth.saturating_sub(1);
        } else if !is_self_closing {
            depth += 1;
        }
        at = tag.end;
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// Line breaks stay, since the parser's errors count lines.
fn blank(bytes: &mut [u8]) {
    for byte in bytes.iter_mut().filter(|byte| **byte != b'\n') {
        *byte = b' ';
    }
}

/// If the text starts with an opaque section, how far it is to the closing delimiter.
fn opaque_length(text: &str) -> Option<usize> {
    let (open, close) = OPAQUE_SECTIONS
        .into_iter()
        .find(|(open, _)| text.starts_with(open))?;
    let inside = text[open.len()..].find(close);
    Some(inside.map_or(text.len(), |inside| open.len() + inside))
}

struct Tag {
    /// The offset of its `>`, or else of the end of the file.
    end: usize,
    attributes: usize,
}

/// Replaces what XML forbids in the tag whose `<` is at `start`.
fn prepare_tag(bytes: &mut [u8], start: usize) -> Tag {
    let mut open_quote = None;
    let mut attributes = 0;
    let mut end = start + 1;
    while let Some(byte) = bytes.get_mut(end) {
        match (*byte, open_quote) {
            (b'>', None) => break,
            (b'"' | b'\'', None) => {
                open_quote = Some(*byte);
                attributes += 1;
            }
            (b':', None) | (b'<', Some(_)) => *byte = b'_',
            (byte, Some(quote)) if byte == quote => open_quote = None,
            _ => {}
        }
        end += 1;
    }
    Tag { end, attributes }
}

/// The parser's error as a diagnostic with a span.
pub(super) fn parse_error(source: &Arc<Source>, error: &roxmltree::Error) -> Diagnostic {
    use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};

    let position = error.pos();
    let at = match error {
        UnclosedRootNode | UnexpectedEndOfStream => source.text().trim_end().len(),
        _ => byte_offset(source.text(), position),
    };
    let reason = error.to_string().replace(&format!(" at {position}"), "");
    let message = format!("this is not well-formed XML: {reason}");
    Diagnostic::error(Code::SYNTAX, message).at(Span::new(source, at..at + 1))
}

/// The parser counts lines and characters, both from 1.
fn byte_offset(text: &str, position: roxmltree::TextPos) -> usize {
    let lines_before = text.split_inclusive('\n').take(position.row as usize - 1);
    let line_start: usize = lines_before.map(str::len).sum();
    let characters_before = text[line_start..].chars().take(position.col as usize - 1);
    line_start + characters_before.map(char::len_utf8).sum::<usize>()
}
