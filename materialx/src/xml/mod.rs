//! A document's elements, with those of its includes, each knowing where it is written.

mod element;
mod syntax;

use crate::search::Search;
use std::collections::HashSet;
use std::path::PathBuf;
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, MAX_FILE_BYTES, Name, Source, Span};

pub(crate) use element::Element;

/// How deep elements, includes and node graphs may nest.
pub(crate) const MAX_DEPTH: usize = 64;

/// The newest version of MaterialX that is read.
const NEWEST_VERSION: [u32; 2] = [1, 39];

/// The elements of a file, with each `xi:include` replaced by what that file's root holds.
#[derive(Default)]
pub(crate) struct Document {
    records: Vec<Record>,
    /// The files that are being read, outermost first.
    open_files: Vec<PathBuf>,
    /// A file is included only once.
    seen_files: HashSet<PathBuf>,
    total_bytes: usize,
}

/// Identifies an element of a [`Document`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct ElementId(usize);

impl ElementId {
    /// The `<materialx>` of the outermost file.
    pub(crate) const ROOT: Self = Self(0);
}

struct Record {
    tag: Name,
    attributes: Vec<(Box<str>, Name)>,
    /// For an included element this is its own file's root, whose settings it inherits.
    parent: Option<ElementId>,
    children: Vec<ElementId>,
}

impl Document {
    pub(crate) fn read(source: &Arc<Source>, search: Search) -> Result<Self, Diagnostic> {
        let mut document = Self::default();
        document.add_file(source, search)?;
        Ok(document)
    }

    pub(crate) fn root(&self) -> Element<'_> {
        Element::new(self, ElementId::ROOT)
    }

    /// Adds the elements of a file and of its includes, and gives the file's root.
    fn add_file(&mut self, source: &Arc<Source>, search: Search) -> Result<ElementId, Diagnostic> {
        let path = search.files.canonical(source.path());
        self.seen_files.insert(path.clone());
        self.open_files.push(path);
        self.total_bytes += source.text().len();

        let text = syntax::prepare(source)?;
        let parsed = roxmltree::Document::parse(&text)
            .map_err(|error| syntax::parse_error(source, &error))?;
        let root = self.add_element(source, parsed.root_element(), None);
        check_root(Element::new(self, root))?;
        self.expand_includes(root, search)?;

        self.open_files.pop();
        Ok(root)
    }

    fn expand_includes(&mut self, root: ElementId, search: Search) -> Result<(), Diagnostic> {
        let mut children = Vec::new();
        for id in std::mem::take(&mut self.records[root.0].children) {
            let child = Element::new(self, id);
            match child.attribute("href").cloned() {
                Some(href) if child.tag().ends_with(":include") => {
                    let included = self.include(&href, search);
                    children.extend(included.map_err(|error| error.at(href.span().clone()))?);
                }
                _ => children.push(id),
            }
        }
        self.records[root.0].children = children;
        Ok(())
    }

    /// The elements that an include stands for.
    fn include(&mut self, href: &Name, search: Search) -> Result<Vec<ElementId>, Diagnostic> {
        // The standard library is built in, so it is read only where the document leads to a copy.
        if is_standard_library(href) && !search.exists(&href.to_path()) {
            return Ok(Vec::new());
        }
        let path = search.find(href).unwrap_or(href.clone()).to_path();
        let canonical = search.files.canonical(&path);
        if self.open_files.contains(&canonical) {
            let error = Diagnostic::error(Code::RECURSION, format!("`{href}` includes itself"));
            return Err(error.with_help("remove one include of the loop"));
        }
        if self.seen_files.contains(&canonical) {
            return Ok(Vec::new());
        }

        let bytes = search.files.read(&path, MAX_FILE_BYTES).map_err(|error| {
            let message = format!("cannot include `{}`: {error}", path.display());
            let help = "the path is relative to this file, or to a folder of the search path";
            Diagnostic::error(Code::IO, message).with_help(help)
        })?;
        if self.open_files.len() >= MAX_DEPTH || self.total_bytes + bytes.len() > MAX_FILE_BYTES {
            let message =
                format!("includes are past the limit of {MAX_DEPTH} levels or 64 MiB in all");
            return Err(Diagnostic::error(Code::LIMIT, message));
        }
        let root = self.add_file(&Source::decode(path, bytes)?, search)?;
        Ok(self.records[root.0].children.clone())
    }

    /// Adds an element and those inside it, whose depth [`syntax::prepare`] has limited.
    ///
    /// The parser saw a copy with some bytes replaced, so names are taken from `source` itself.
    fn add_element(
        &mut self,
        source: &Arc<Source>,
        node: roxmltree::Node,
        parent: Option<ElementId>,
    ) -> ElementId {
        let id = ElementId(self.records.len());
        let tag_start = node.range().start + "<".len();
        let tag = Span::new(source, tag_start..tag_start + node.tag_name().name().len());
        self.records.push(Record {
            tag: Name::new(tag.text(), tag.clone()),
            attributes: node
                .attributes()
                .map(|parsed| attribute(source, parsed))
                .collect(),
            parent,
            children: Vec::new(),
        });
        for child in node.children().filter(roxmltree::Node::is_element) {
            let child = self.add_element(source, child, Some(id));
            self.records[id.0].children.push(child);
        }
        id
    }
}

/// Whether a path names one of the files in MaterialX's own `libraries` folder.
fn is_standard_library(path: &str) -> bool {
    const FOLDERS: [&str; 7] = [
        "stdlib", "pbrlib", "nprlib", "cmlib", "bxdf", "lights", "targets",
    ];
    const SHADERS: [&str; 5] = [
        "standard_surface",
        "open_pbr_surface",
        "gltf_pbr",
        "usd_preview_surface",
        "disney_principled",
    ];
    let parts: Vec<&str> = path.trim_end_matches(".mtlx").split(['/', '\\']).collect();
    let name = parts[parts.len() - 1].trim_start_matches("mx_");
    let is_in_folder = parts.contains(&"bxdf")
        || parts
            .windows(2)
            .any(|pair| pair[0] == "libraries" && FOLDERS.contains(&pair[1]));
    let library = name.strip_suffix("_defs").or(name.strip_suffix("_ng"));
    is_in_folder || SHADERS.contains(&name) || library.is_some_and(|name| FOLDERS.contains(&name))
}

/// An attribute's name and value.
fn attribute(source: &Arc<Source>, parsed: roxmltree::Attribute) -> (Box<str>, Name) {
    let name = source.text().get(parsed.range_qname()).unwrap_or_default();
    let span = Span::new(source, parsed.range_value());
    let has_escapes = span.text().contains('&');
    let value = if has_escapes {
        parsed.value()
    } else {
        span.text()
    };
    (name.into(), Name::new(value, span.clone()))
}

/// Checks that a file is MaterialX, of a version that is read.
fn check_root(root: Element) -> Result<(), Diagnostic> {
    let tag = root.tag();
    if tag != "materialx" {
        let message = format!("expected a `<materialx>` document, but found `<{tag}>`");
        return Err(Diagnostic::error(Code::SYNTAX, message).at(tag.span().clone()));
    }
    let Some(version) = root.attribute("version") else {
        return Ok(());
    };
    let major_and_minor = version.split('.').take(2);
    let numbers: Vec<u32> = major_and_minor
        .map_while(|part| part.parse().ok())
        .collect();
    if numbers[..] > NEWEST_VERSION[..] {
        let [major, minor] = NEWEST_VERSION;
        let message = format!(
            "this document is MaterialX {version}, and this build reads up to {major}.{minor}"
        );
        return Err(Diagnostic::error(Code::NEWER_VERSION, message).at(version.span().clone()));
    }
    Ok(())
}
