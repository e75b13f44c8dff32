//! A studio's own preset: which files a material becomes, and what is in each.

mod entry;
mod files;
mod template;

pub(crate) use files::Naming;

use entry::Entry;
use std::sync::Arc;
use texgraph_graph_model::{Code, Diagnostic, Reader, Ron};

/// A map from templates for the files' names to expressions for their texels. Give one to
/// [`Export::custom_preset`](crate::Export::custom_preset). Clones are cheap.
///
/// An expression reads the graph's outputs and usages, and is fused with the graph. The extension
/// chooses the format. The placeholders are `{name}`, which is the export's stem,
/// [`{variant}`](crate::Export::variant), `{size}`, `{width}`, `{height}`, `{seed}`, `{material}`,
/// `{udim}`, `{frame}` and `{sheet}`.
///
/// ```
/// use texgraph::{CustomPreset, Export, Graph, Options, Ron, Session};
///
/// let entries: Ron = r#"{
///     "T_{name}_{variant}_{size}_M.png": (texel: "vec3(1 - roughness, metallic, occlusion)"),
///     "{size}/{name}_H.png": (texel: "height", bits: 16),
/// }"#.parse()?;
/// let preset = CustomPreset::read("studio", &entries).expect("the entries are sound");
///
/// let graph = Graph::parse(r#"Graph(
///     size: 16,
///     nodes: {"n": (type: "noise/perlin")},
///     outputs: {"height": "n", "AO": "n"},
/// )"#)?;
/// let mut session = Session::default();
/// let compiled = session.compile(graph, &Options::default());
/// let export = Export::new("maps", "slab").custom_preset(preset).variant("wet");
/// let baked = session.bake_to_bytes(&compiled, &export)?;
/// assert!(baked.files[0].path.ends_with("maps/T_slab_wet_16_M.png"));
/// assert!(baked.files[1].path.ends_with("maps/16/slab_H.png"));
/// # Ok::<(), texgraph::Diagnostic>(())
/// ```
#[derive(Clone, Debug)]
pub struct CustomPreset {
    name: Arc<str>,
    entries: Arc<[Entry]>,
}

impl CustomPreset {
    /// Reads the map of templates, or gives all that is wrong with it whatever the graph.
    ///
    /// An expression's names and kinds depend on the graph, and are checked by
    /// [`Export::check`](crate::Export::check) and by a bake.
    pub fn read(name: &str, entries: &Ron) -> Result<Self, Vec<Diagnostic>> {
        let mut reader = Reader::default();
        let read = reader.map_with_names(entries, Entry::read);
        if read.is_empty() && reader.diagnostics.is_empty() {
            let error =
                Diagnostic::error(Code::SYNTAX, format!("the preset `{name}` has no files"))
                    .with_help("add one, such as `\"{name}_C.png\": (texel: \"base_color\")`");
            reader.report(entries.span(), error);
        }
        if !reader.diagnostics.is_empty() {
            return Err(reader.diagnostics);
        }
        Ok(Self {
            name: name.into(),
            entries: read.into_values().collect(),
        })
    }

    /// The name that it was read under.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// Whether every template has a placeholder, such as `"seed"`. If so, bakes that differ in that
    /// need no stems of their own.
    pub fn always_names(&self, placeholder: &str) -> bool {
        let has_it = |entry: &Entry| entry.template.has_named(placeholder);
        self.entries.iter().all(has_it)
    }
}
