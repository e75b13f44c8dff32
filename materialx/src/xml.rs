//! A document's elements, with those of its includes, each knowing where it is written.

use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Files, MAX_FILE_BYTES, Name, Source, Span};

/// How deep elements, includes and node graphs may nest.
pub(crate) const MAX_DEPTH: usize = 64;
/// The parser compares each attribute with all the others of its element.
const MAX_ATTRIBUTES: usize = 256;

#[derive(Default)]
pub(crate) struct Document {
    records: Vec<Record>,
    /// The files that are being read, outermost first.
    open: Vec<PathBuf>,
    seen: HashSet<PathBuf>,
    bytes: usize,
}

struct Record {
    tag: Name,
    attributes: Vec<(Box<str>, Name)>,
    /// For an included element this is its own file's root, whose settings it inherits.
    parent: Option<usize>,
    children: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(crate) struct Element<'a> {
    document: &'a Document,
    pub(crate) index: usize,
}

impl Document {
    pub(crate) fn read(source: &Arc<Source>, files: &dyn Files) -> Result<Self, Diagnostic> {
        let mut document = Self::default();
        document.add_file(source, files).map(|_| document)
    }

    pub(crate) fn root(&self) -> Element<'_> {
        Element {
            document: self,
            index: 0,
        }
    }

    fn add_file(&mut self, source: &Arc<Source>, files: &dyn Files) -> Result<usize, Diagnostic> {
        let path = files.canonical(source.path());
        self.seen.insert(path.clone());
        self.open.push(path);
        self.bytes += source.text().len();
        let text = tidy(source)?;
        let parsed =
            roxmltree::Document::parse(&text).map_err(|error| malformed(source, &error))?;
        let root = self.add_element(source, parsed.root_element(), None);
        let tag = &self.records[root].tag;
        if tag != "materialx" {
            let message = format!("expected a `<materialx>` document, but found `<{tag}>`");
            return Err(Diagnostic::error(Code::SYNTAX, message).at(tag.span().clone()));
        }
        check_version(Element {
            document: self,
            index: root,
        })?;
        for index in std::mem::take(&mut self.records[root].children) {
            let child = Element {
                document: self,
                index,
            };
            let children = match child
                .attribute("href")
                .filter(|_| child.tag().ends_with(":include"))
                .cloned()
            {
                Some(href) => self
                    .include(&href, files)
                    .map_err(|error| error.at(href.span().clone()))?,
                None => vec![index],
            };
            self.records[root].children.extend(children);
        }
        self.open.pop();
        Ok(root)
    }

    fn include(&mut self, href: &Name, files: &dyn Files) -> Result<Vec<usize>, Diagnostic> {
        let path = href.to_path();
        let canonical = files.canonical(&path);
        if self.open.contains(&canonical) {
            let error = Diagnostic::error(Code::RECURSION, format!("`{href}` includes itself"));
            return Err(error.with_help("remove one include of the loop"));
        }
        if self.seen.contains(&canonical) {
            return Ok(Vec::new());
        }
        let bytes = files.read(&path, MAX_FILE_BYTES).map_err(|error| {
            Diagnostic::error(
                Code::IO,
                format!("cannot include `{}`: {error}", path.display()),
            )
            .with_help("the path is relative to this file; the standard library needs no include")
        })?;
        if self.open.len() >= MAX_DEPTH || self.bytes + bytes.len() > MAX_FILE_BYTES {
            let message =
                format!("includes are past the limit of {MAX_DEPTH} levels or 64 MiB in all");
            return Err(Diagnostic::error(Code::LIMIT, message));
        }
        let root = self.add_file(&Source::decode(path, bytes)?, files)?;
        Ok(self.records[root].children.clone())
    }

    /// Recurses no deeper than [`tidy`] allowed. Names come from the file itself, which `tidy` has not touched.
    fn add_element(
        &mut self,
        source: &Arc<Source>,
        node: roxmltree::Node,
        parent: Option<usize>,
    ) -> usize {
        let (text, start) = (source.text(), node.range().start + 1);
        let tag = Span::new(source, start..start + node.tag_name().name().len());
        let attribute = |attribute: roxmltree::Attribute| {
            let span = Span::new(source, attribute.range_value());
            let value = if span.text().contains('&') {
                attribute.value()
            } else {
                span.text()
            };
            (
                text.get(attribute.range_qname()).unwrap_or_default().into(),
                Name::new(value, span.clone()),
            )
        };
        let (index, attributes) = (
            self.records.len(),
            node.attributes().map(attribute).collect(),
        );
        self.records.push(Record {
            tag: Name::new(tag.text(), tag.clone()),
            attributes,
            parent,
            children: Vec::new(),
        });
        let children = node.children().filter(roxmltree::Node::is_element);
        self.records[index].children = children
            .map(|child| self.add_element(source, child, Some(index)))
            .collect();
        index
    }
}

fn check_version(root: Element) -> Result<(), Diagnostic> {
    let Some(version) = root.attribute("version") else {
        return Ok(());
    };
    let parts: Vec<u32> = version
        .split('.')
        .take(2)
        .map_while(|part| part.parse().ok())
        .collect();
    if parts[..] > [1, 39][..] {
        let message =
            format!("this document is MaterialX {version}, and this build reads up to 1.39");
        return Err(Diagnostic::error(Code::NEWER_VERSION, message).at(version.span().clone()));
    }
    Ok(())
}

/// Checks the limits before the parser recurses, and blanks what MaterialX allows but XML does not: prefixes that are
/// never declared, and `<` in a value. Every byte keeps its place.
fn tidy(source: &Arc<Source>) -> Result<String, Diagnostic> {
    let text = source.text();
    let (mut bytes, mut at, mut depth) = (text.as_bytes().to_vec(), 0, 0_usize);
    while let Some(start) = text
        .get(at..)
        .and_then(|rest| rest.find('<'))
        .map(|offset| at + offset)
    {
        let (rest, place) = (&text[start..], || Span::new(source, start..start + 1));
        let opaque = [("<!--", "-->"), ("<![CDATA[", "]]>"), ("<?", "?>")];
        if let Some((open, close)) = opaque.into_iter().find(|(open, _)| rest.starts_with(open)) {
            at = rest[open.len()..]
                .find(close)
                .map_or(text.len(), |end| start + open.len() + end);
            continue;
        }
        if rest.starts_with("<!") {
            let error = Diagnostic::error(
                Code::SYNTAX,
                "a document may not declare a DOCTYPE or entities",
            );
            return Err(error
                .with_help("MaterialX uses neither, so remove this")
                .at(place()));
        }
        let (mut quote, mut attributes) = (None, 0);
        at = start + 1;
        while let Some(byte) = bytes
            .get_mut(at)
            .filter(|byte| quote.is_some() || **byte != b'>')
        {
            match (*byte, quote) {
                (b'"' | b'\'', None) => (quote, attributes) = (Some(*byte), attributes + 1),
                (b':', None) | (b'<', Some(_)) => *byte = b'_',
                (byte, Some(open)) if byte == open => quote = None,
                _ => {}
            }
            at += 1;
        }
        let closes = rest.starts_with("</");
        if (depth == MAX_DEPTH && !closes) || attributes > MAX_ATTRIBUTES {
            let message = format!(
                "this element is past the limit of {MAX_DEPTH} levels or {MAX_ATTRIBUTES} attributes"
            );
            return Err(Diagnostic::error(Code::LIMIT, message).at(place()));
        }
        depth = if closes {
            depth.saturating_sub(1)
        } else {
            depth + usize::from(bytes[at - 1] != b'/')
        };
    }
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

fn malformed(source: &Arc<Source>, error: &roxmltree::Error) -> Diagnostic {
    use roxmltree::Error::{UnclosedRootNode, UnexpectedEndOfStream};
    let (text, position) = (source.text(), error.pos());
    let line: usize = text
        .split_inclusive('\n')
        .take(position.row as usize - 1)
        .map(str::len)
        .sum();
    let column: usize = text[line..]
        .chars()
        .take(position.col as usize - 1)
        .map(char::len_utf8)
        .sum();
    let at = if matches!(error, UnclosedRootNode | UnexpectedEndOfStream) {
        text.trim_end().len()
    } else {
        line + column
    };
    let reason = error.to_string().replace(&format!(" at {position}"), "");
    Diagnostic::error(
        Code::SYNTAX,
        format!("this is not well-formed XML: {reason}"),
    )
    .at(Span::new(source, at..at + 1))
}

impl<'a> Element<'a> {
    fn record(self) -> &'a Record {
        &self.document.records[self.index]
    }

    /// Its tag, which for a node is the category.
    pub(crate) fn tag(self) -> &'a Name {
        &self.record().tag
    }

    /// An attribute, unless it is missing or empty.
    pub(crate) fn attribute(self, name: &str) -> Option<&'a Name> {
        self.written(name).filter(|value| !value.is_empty())
    }

    fn written(self, name: &str) -> Option<&'a Name> {
        self.record()
            .attributes
            .iter()
            .find(|(key, _)| **key == *name)
            .map(|(_, value)| value)
    }

    /// An attribute's text, which is empty if it is missing.
    pub(crate) fn text(self, name: &str) -> &'a str {
        self.attribute(name).map_or("", Name::as_str)
    }

    pub(crate) fn name(self) -> &'a str {
        self.text("name")
    }

    /// Where its name is written, or else its tag.
    pub(crate) fn span(self) -> Span {
        self.attribute("name").unwrap_or(self.tag()).span().clone()
    }

    /// An attribute of its own or of the nearest element around it, unless that one is empty.
    pub(crate) fn inherited(self, name: &str) -> Option<&'a Name> {
        self.ancestry()
            .find_map(|element| element.written(name))
            .filter(|value| !value.is_empty())
    }

    /// Itself, and then the elements around it.
    pub(crate) fn ancestry(self) -> impl Iterator<Item = Self> {
        std::iter::successors(Some(self), |element| {
            element
                .record()
                .parent
                .map(|index| Self { index, ..*element })
        })
    }

    pub(crate) fn children(self) -> impl Iterator<Item = Self> {
        self.record()
            .children
            .iter()
            .map(move |&index| Self { index, ..self })
    }

    /// Every element of the document and its includes.
    pub(crate) fn everything(self) -> impl Iterator<Item = Self> {
        (0..self.document.records.len()).map(move |index| Self { index, ..self })
    }

    pub(crate) fn children_called(self, tag: &'static str) -> impl Iterator<Item = Self> {
        self.children().filter(move |child| child.tag() == tag)
    }

    /// Its inputs, some of which were `parameter` before 1.38.
    pub(crate) fn inputs(self) -> impl Iterator<Item = Self> {
        self.children()
            .filter(|child| matches!(child.tag().as_str(), "input" | "parameter"))
    }

    /// Whether it has a value of its own, and no connection.
    pub(crate) fn is_typed(self) -> bool {
        self.attribute("value").is_some() && !self.is_connected()
    }

    /// Whether it takes its value from another element.
    pub(crate) fn is_connected(self) -> bool {
        ["nodename", "nodegraph", "output", "interfacename"]
            .iter()
            .any(|name| self.attribute(name).is_some())
    }
}
