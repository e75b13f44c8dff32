//! Looks over an SVG's elements before resvg does: for what it would leave out, and for what would
//! overflow its stack or never end.

use std::collections::HashMap;

use roxmltree::{Attribute, Document, Node, NodeId};

use super::DrawError;

const DEEPEST: u32 = 128;
const MOST_ELEMENTS: u64 = 1_000_000;

/// Refuses a document that is too deep or too large once its references are followed.
///
/// A few lines can stand for billions of shapes, if each group uses the one before it twice.
pub(super) fn check_extent(xml: &Document<'_>) -> Result<(), DrawError> {
    let elements = xml.descendants();
    let named = elements.filter_map(|element| Some((element.attribute("id")?, element)));
    let mut walk = Walk {
        named: named.collect(),
        known: HashMap::new(),
    };
    walk.extent(xml.root_element(), 0).map(|_| ())
}

/// The size of an element with all that it holds and refers to.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: u32,
    elements: u64,
}

struct Walk<'a> {
    named: HashMap<&'a str, Node<'a, 'a>>,
    known: HashMap<NodeId, Extent>,
}

impl<'a> Walk<'a> {
    fn extent(&mut self, element: Node<'a, 'a>, above: u32) -> Result<Extent, DrawError> {
        let known = self.known.get(&element.id()).copied();
        if above + known.unwrap_or_default().depth > DEEPEST {
            let message = format!("its elements nest deeper than the limit of {DEEPEST}");
            return Err(DrawError::limit(message));
        }
        if let Some(extent) = known {
            return Ok(extent);
        }
        // A reference that leads back here counts for nothing, since resvg breaks such loops.
        self.known.insert(element.id(), Extent::default());

        let links = element.attributes().flat_map(links_in);
        let targets = links.filter_map(|link| self.named.get(link.strip_prefix('#')?).copied());
        let children = element.children().filter(Node::is_element);
        let parts: Vec<_> = children.chain(targets).collect();
        let mut extent = Extent {
            depth: 1,
            elements: 1,
        };
        for part in parts {
            let inner = self.extent(part, above + 1)?;
            extent.depth = extent.depth.max(1 + inner.depth);
            extent.elements += inner.elements;
        }
        if extent.elements > MOST_ELEMENTS {
            let message = "with each use counted, it is past the limit of 1,000,000 elements";
            return Err(DrawError::limit(message));
        }
        self.known.insert(element.id(), extent);
        Ok(extent)
    }
}

/// What will not be drawn, with the reason, other than pictures that cannot be read.
pub(super) fn list_left_out(xml: &Document<'_>) -> Vec<String> {
    const STYLE_SHEET: &str = "a style sheet in another file (copy it into a `style` element)";
    let mut left_out = Vec::new();
    for node in xml.descendants() {
        let name = node.tag_name().name();
        let parent = node.parent().map(|parent| parent.tag_name().name());
        let words = || -> String {
            let texts = node.descendants().filter(Node::is_text);
            texts.filter_map(|text| text.text()).collect()
        };
        match name {
            "text" | "flowRoot" if !words().trim().is_empty() => {
                left_out.push("its text (convert that to paths, or use `source/text`)".into());
            }
            // In a `switch`, something else stands in for it.
            "foreignObject" if parent != Some("switch") => {
                left_out.push("a `foreignObject` (HTML is not drawn)".into());
            }
            "style" if words().contains("@import") => left_out.push(STYLE_SHEET.into()),
            "use" | "pattern" | "linearGradient" | "radialGradient" | "filter" => {
                let links = node.attributes().filter(|own| own.name() == "href");
                left_out.extend(links.filter_map(|link| in_another_file(link.value())));
            }
            _ => {}
        }
        let paints = node.attributes().filter(|own| own.name() != "href");
        left_out.extend(paints.flat_map(links_in).filter_map(in_another_file));
        if node.pi().is_some_and(|pi| pi.target == "xml-stylesheet") {
            left_out.push(STYLE_SHEET.into());
        }
    }
    left_out
}

fn in_another_file(link: &str) -> Option<String> {
    let is_elsewhere = link.trim().find('#').is_some_and(|at| at > 0);
    is_elsewhere.then(|| format!("`{link}` (only pictures are read from other files)"))
}

/// What an attribute refers to: the whole of an `href`, or each `url(..)` of any other.
fn links_in<'a>(attribute: Attribute<'a, 'a>) -> Vec<&'a str> {
    if attribute.name() == "href" {
        return vec![attribute.value().trim()];
    }
    let after_each = attribute.value().split("url(").skip(1);
    let links = after_each.filter_map(|rest| rest.split(')').next());
    links
        .map(|link| link.trim_matches([' ', '"', '\'']))
        .collect()
}
