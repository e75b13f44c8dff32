//! The nodes and compounds that come with texgraph.
//!
//! Each is a file under `nodes/`, in the same format as a user's kernels and graphs. The few that
//! are Rust inside the compiler have their ports and docs there too. The native nodes come from
//! `texgraph-native`.
//!
//! ```
//! use texgraph_graph_model::Catalog;
//!
//! let blur = texgraph_library::Library::default().node_type("filter/blur").unwrap();
//! assert_eq!(blur.inputs()[1].name, "radius");
//! ```

use std::collections::{BTreeMap, HashSet};
use std::sync::{Arc, OnceLock};
use texgraph_expr::Expr;
use texgraph_graph_model::{Builtin, Catalog, Code, Diagnostic, NodeType, Source, Value};

/// Each type's name and text, in the order of the names.
const FILES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/nodes.rs"));

/// The shipped node types. Each is read when it is first asked for.
pub struct Library {
    types: BTreeMap<&'static str, OnceLock<Option<NodeType>>>,
}

impl Default for Library {
    fn default() -> Self {
        let in_files = FILES.iter().map(|(name, _)| *name);
        let names = in_files.chain(texgraph_native::shipped_names());
        Self {
            types: names.map(|name| (name, OnceLock::new())).collect(),
        }
    }
}

impl Catalog for Library {
    fn node_type(&self, name: &str) -> Option<NodeType> {
        self.types
            .get(name)?
            .get_or_init(|| read_file(name).or_else(|| read_native(name)))
            .clone()
    }

    fn names(&self) -> Vec<&str> {
        self.types.keys().copied().collect()
    }

    fn free_names(&self, code: &str) -> Option<Vec<String>> {
        let expression = Expr::parse(code).ok()?;
        let mut seen = HashSet::new();
        let mut names = Vec::new();
        for (name, _) in expression.free_names() {
            if seen.insert(name) {
                names.push(name.to_owned());
            }
        }
        Some(names)
    }

    /// The nodes that place stamps pick from the first `stamps` of `in`, `in2`, `in3` and `in4`.
    fn check_wire(&self, input: &str, fixed: &dyn Fn(&str) -> Option<Value>) -> Option<Diagnostic> {
        let position: u8 = input.strip_prefix("in")?.parse().ok()?;
        let stamps = fixed("stamps")?.as_number()?;
        if f32::from(position) <= stamps {
            return None;
        }
        let message = format!("`{input}` is wired, but is never picked since `stamps` is {stamps}");
        let help = format!("set `stamps` to {position}");
        Some(Diagnostic::warning(Code::UNUSED_WIRE, message).with_help(help))
    }
}

fn read_native(name: &str) -> Option<NodeType> {
    let node = texgraph_native::shipped(name)?;
    let mut primitive = texgraph_native::read_ports(&name.into(), &*node);
    primitive.shipped = true;
    Some(NodeType::Primitive(Arc::new(primitive)))
}

fn read_file(name: &str) -> Option<NodeType> {
    let &(_, text) = FILES.iter().find(|(own, _)| *own == name)?;
    let source = Source::new(format!("<shipped>/{name}.ron"), text);
    let mut node_type = NodeType::read(name, &source).ok()?;
    if let NodeType::Primitive(primitive) = &mut node_type {
        let primitive = Arc::make_mut(primitive);
        primitive.shipped = true;
        primitive.builtin = builtin(name);
    }
    Some(node_type)
}

/// The Rust code behind a type whose file holds only its ports and docs.
fn builtin(name: &str) -> Option<Builtin> {
    match name {
        "value" => Some(Builtin::Value),
        "expr" => Some(Builtin::Expr),
        "source/bitmap" => Some(Builtin::Bitmap),
        "source/mesh_map" => Some(Builtin::MeshMap),
        "source/svg" => Some(Builtin::Svg),
        "source/text" => Some(Builtin::Text),
        _ => None,
    }
}
