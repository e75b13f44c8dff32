//! A graph that has been flattened and checked.

use crate::Target;
use crate::color_uses::ColorUses;
use crate::flipbook::Flipbook;
use crate::inputs::Inputs;
use crate::mesh::MeshJob;
use crate::pictures::{DRAWN, Found, PictureSource};
use crate::recipe::broken;
use crate::selection::{Selection, unknown_output};
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Duration;
use texgraph_compiler::{
    Compiler, Formula, Fusion, History, Key, NoHistory, Program, TexturePlan, is_reference,
};
use texgraph_flatten::Flattened;
use texgraph_graph_model::{Diagnostic, Graph, Kind, Name, NodeType, Operand, Port, Value, Work};
use texgraph_images::Picture;

/// A graph compiled for one size, seed and set of inputs: its diagnostics, what each port came to,
/// and all that is needed to render it. Clones are cheap.
#[derive(Clone)]
pub struct Compiled(pub(crate) Arc<Parts>);

// It holds the host's files and native nodes, but only ever reads through them, so a panic leaves
// it whole.
impl std::panic::UnwindSafe for Compiled {}
impl std::panic::RefUnwindSafe for Compiled {}

pub(crate) struct Parts {
    pub(crate) graph: Arc<Graph>,
    pub(crate) flattened: Flattened,
    pub(crate) program: Program,
    pub(crate) formula_compiler: Arc<Mutex<Compiler>>,
    pub(crate) pictures: HashMap<String, Found>,
    pub(crate) supplied: HashMap<String, PictureSource>,
    pub(crate) mesh: Option<Arc<MeshJob>>,
    pub(crate) selection: Selection,
    /// For each flat node, whether the selected outputs need it.
    pub(crate) needed: Vec<bool>,
    pub(crate) color_uses: OnceLock<ColorUses>,
    pub(crate) diagnostics: Vec<Diagnostic>,
    /// The files that it was made from.
    pub(crate) inputs: Inputs,
    pub(crate) fusion: Fusion,
    /// How many times larger than the result the flat graph is.
    pub(crate) supersample: u32,
    pub(crate) flipbook: Flipbook,
    pub(crate) flatten_time: Duration,
    pub(crate) compile_time: Duration,
}

impl Parts {
    pub(crate) fn size(&self) -> [u32; 2] {
        let computed = self.flattened.graph.size;
        computed.map(|side| side / self.supersample)
    }
}

/// One node in one instance, as a host would draw it.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NodeView {
    /// Its type, unless that is unknown. An `expr` node's has a port for each name that the node
    /// feeds.
    pub node_type: Option<NodeType>,
    /// Its inputs, other than `seed` and `repeat`. Of several rounds, they are the first's.
    pub inputs: Vec<(Port, PortView)>,
    /// Its outputs.
    pub outputs: Vec<(Name, PortView)>,
}

impl NodeView {
    /// What a type declares, for a host to draw a node by until it has been compiled. No port has a
    /// value.
    ///
    /// ```
    /// # use texgraph::{Graph, NodeView, Session};
    /// let blur = Session::default().node_type(&Graph::default().into(), "filter/blur")?;
    /// assert_eq!(NodeView::declared(blur).outputs[0].0, "out");
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn declared(node_type: NodeType) -> Self {
        let view = |kind: Option<Kind>| PortView {
            kind: kind.filter(|&kind| kind != Kind::Any),
            value: None,
        };
        let mut inputs = Vec::new();
        for port in node_type.inputs() {
            inputs.push((port.clone(), view(Some(port.kind))));
        }
        let mut outputs = Vec::new();
        for (position, name) in node_type.output_names().into_iter().enumerate() {
            let kind = match &node_type {
                NodeType::Primitive(primitive) => Some(primitive.kernel.outputs[position].kind),
                NodeType::Graph(_) => None,
            };
            outputs.push((name.clone(), view(kind)));
        }
        Self {
            node_type: Some(node_type),
            inputs,
            outputs,
        }
    }
}

/// What a port came to.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct PortView {
    /// The kind that feeds an input or that an output is, unless an error hides it.
    pub kind: Option<Kind>,
    /// Its value, if it is a constant.
    pub value: Option<Value>,
}

impl Compiled {
    pub(crate) fn new(parts: Parts) -> Self {
        Self(Arc::new(parts))
    }

    /// The graph that was compiled.
    pub fn graph(&self) -> &Arc<Graph> {
        &self.0.graph
    }

    /// Every independent diagnostic, errors first. [`Diagnostic::node_within`] gives the node to
    /// badge on any canvas.
    pub fn diagnostics(&self) -> &[Diagnostic] {
        &self.0.diagnostics
    }

    /// Whether any diagnostic is an error.
    pub fn has_errors(&self) -> bool {
        self.diagnostics().iter().any(Diagnostic::is_error)
    }

    /// The width and height of its images.
    pub fn size(&self) -> [u32; 2] {
        self.0.size()
    }

    /// The names of the outputs that were asked for, in the graph's order.
    pub fn outputs(&self) -> &[Name] {
        &self.0.selection.outputs
    }

    /// The UDIM tiles of the materials that were asked for, in ascending order. Most graphs have
    /// none.
    ///
    /// A compilation is for one tile. To bake them all, see
    /// [`Session::with_further_tiles`](crate::Session::with_further_tiles).
    pub fn tiles(&self) -> &[u32] {
        &self.0.selection.tiles
    }

    /// The one of its [`tiles`](Self::tiles) that it was compiled for.
    pub fn tile(&self) -> Option<u32> {
        self.0.selection.tile
    }

    /// The kind of a target's image, if it can be made.
    pub fn kind(&self, target: &Target) -> Option<Kind> {
        let recipe = target.recipe(self).ok()?;
        let can_be_made = |source: &Formula| source.key(&self.0.program).is_some();
        recipe
            .sources
            .iter()
            .all(can_be_made)
            .then_some(recipe.kind)
    }

    /// A key that changes exactly when a target's image may, so that a host need not fetch what it
    /// already shows.
    pub fn key(&self, target: &Target) -> Option<Key> {
        target.recipe(self).ok()?.key(self)
    }

    /// What an input of the author's graph came to.
    pub fn input(&self, name: &str) -> Option<PortView> {
        let settings = &self.0.flattened.graph.settings;
        let (_, operand) = settings.iter().find(|(input, _)| input == name)?;
        Some(self.view(operand))
    }

    /// The node that these ids lead to, from the author's canvas through instances of sub-graphs.
    pub fn node<T: AsRef<str>>(&self, path: &[T]) -> Option<NodeView> {
        let node = self.0.flattened.origins.node(path)?;
        let mut view = NodeView {
            node_type: node.node_type().cloned(),
            inputs: Vec::new(),
            outputs: Vec::new(),
        };
        if let Some(node_type) = node.node_type() {
            for (port, operand) in node_type.inputs().iter().zip(node.inputs()) {
                view.inputs.push((port.clone(), self.view(operand)));
            }
            for (name, operand) in node_type.output_names().into_iter().zip(node.outputs()) {
                view.outputs.push((name.clone(), self.view(operand)));
            }
        }
        Some(view)
    }

    fn view(&self, operand: &Operand) -> PortView {
        let value = if let Operand::Constant(value) = operand {
            Some(value.clone())
        } else {
            None
        };
        PortView {
            kind: self.0.program.kind(operand),
            value,
        }
    }

    /// The graph inside the instance that these ids lead to, from whichever file it comes.
    pub fn inside<T: AsRef<str>>(&self, instance: &[T]) -> Option<&Graph> {
        self.0.flattened.origins.graph(instance)
    }

    /// The number of computing nodes after inlining, needed or not.
    pub fn flat_node_count(&self) -> usize {
        self.0
            .flattened
            .graph
            .nodes
            .iter()
            .filter(|node| matches!(node.work, Work::Primitive(_)))
            .count()
    }

    /// The ids that lead to one of a plan's flat nodes.
    pub fn path_of(&self, flat_node: usize) -> Vec<Name> {
        self.0.flattened.origins.path(flat_node)
    }

    /// How long flattening took.
    pub fn flatten_time(&self) -> Duration {
        self.0.flatten_time
    }

    /// How long checking kinds and kernels took.
    pub fn compile_time(&self) -> Duration {
        self.0.compile_time
    }

    /// The graph with its sub-graphs inlined and its inputs and keys replaced by values. It bakes
    /// to the same images.
    ///
    /// Pictures' paths are made absolute, since it may be saved anywhere. It is meaningless if
    /// there are errors.
    pub fn to_flat_graph(&self) -> Graph {
        let absolute = |path: &Path| {
            std::path::absolute(path)
                .unwrap_or_else(|_| path.into())
                .to_string_lossy()
                .into_owned()
        };
        let relocate = |name: &Name| match self.0.supplied.get(name.as_str()) {
            Some(PictureSource::File(path)) => absolute(path),
            _ if is_reference(name) => name.to_string(),
            _ => absolute(&name.to_path()),
        };
        let flattened = &self.0.flattened;
        let used = self.0.selection.used(&flattened.graph);
        let used: Vec<Name> = used.into_iter().cloned().collect();
        let mut graph = flattened.to_graph(&used, |node| self.0.needed[node], relocate);
        graph.size = self.size();
        graph.usages = self.graph().usages.clone();
        graph.usages.retain(|output, _| used.contains(output));
        self.copy_materials(&mut graph);
        graph
    }

    /// Gives a flat graph the materials that were asked for, on the one tile that it shows.
    fn copy_materials(&self, flat: &mut Graph) {
        let selection = &self.0.selection;
        for name in &selection.materials {
            let mut material = self.graph().materials[name].clone();
            material.retain_outputs(|output| flat.outputs.contains_key(output));
            material.tiles.retain(|&tile| Some(tile) == selection.tile);
            flat.materials.insert(name.clone(), material);
        }
        if !selection.optional.is_empty() {
            let outputs = flat.outputs.keys();
            let defaults = outputs.filter(|name| !selection.optional.contains(*name));
            flat.default_outputs = defaults.cloned().collect();
        }
    }

    /// The plan for the outputs that were asked for and can be made, with nothing taken from a
    /// cache.
    pub fn plan(&self) -> TexturePlan {
        let mut images = Vec::new();
        for name in self.outputs() {
            let operand = &self.0.flattened.graph.outputs[name];
            if let Ok(image) = self.at_own_size(name, operand) {
                images.push((name.to_string(), image));
            }
        }
        self.plan_for(&images, &mut NoHistory)
    }

    /// What naga says about a plan's fused shaders. Each kernel has been checked alone, so this is
    /// seldom anything.
    pub fn validate(&self, plan: &TexturePlan) -> Vec<Diagnostic> {
        let flattened = &self.0.flattened;
        let mut errors = plan.validate();
        for error in &mut errors {
            // A host may have changed the plan, or taken it from another graph.
            error.node = error
                .node
                .filter(|node| node.index() < flattened.graph.nodes.len());
        }
        let locate = |error| flattened.origins.locate(error);
        errors.into_iter().map(locate).collect()
    }

    pub(crate) fn formula_compiler(&self) -> MutexGuard<'_, Compiler> {
        let compiler = self.0.formula_compiler.lock();
        compiler.unwrap_or_else(PoisonError::into_inner)
    }

    /// An output's image, unless there is no such output or it cannot be made.
    pub(crate) fn output(&self, name: &str) -> Result<Formula, Diagnostic> {
        let Some(operand) = self.0.flattened.graph.outputs.get(name) else {
            return Err(unknown_output(self.graph(), &name.into()));
        };
        match self.0.program.key(operand) {
            Some(_) => self.at_own_size(name, operand),
            None => Err(self.why_broken([operand])),
        }
    }

    /// The error for images that depend on a broken node. It has the place and the words of the first
    /// error that they need.
    pub(crate) fn why_broken<'a>(
        &self,
        operands: impl IntoIterator<Item = &'a Operand>,
    ) -> Diagnostic {
        let Parts {
            program, flattened, ..
        } = &*self.0;
        let needed = program.needed(&flattened.graph, operands);
        let is_needed = |node: usize| needed.get(node).is_none_or(|&needed| needed);
        let found = flattened.origins.report(program.diagnostics(), is_needed);
        let Some(cause) = found.first().filter(|cause| cause.is_error()) else {
            return broken();
        };
        let message = format!("{}: {}", broken().message(), cause.message());
        let mut error = Diagnostic::error(broken().code(), message)
            .with_path(cause.path().to_vec())
            .at(cause.span().clone());
        if let Some(port) = cause.port() {
            error = error.on_port(port);
        }
        match cause.help() {
            Some(help) => error.with_help(help),
            None => error,
        }
    }

    /// A picture that a plan lists.
    ///
    /// The first call decodes it, and it then stays in memory as long as this does. There is none
    /// if its file turns out to be damaged, which the session's next compilation reports, or if a
    /// large file has changed since this one.
    pub fn picture(&self, reference: &str) -> Option<&Picture> {
        self.0.pictures.get(reference)?.picture()
    }

    /// A picture that a plan lists and that has no file, since a `source/text` or a `source/svg`
    /// draws it, as a PNG of 16 bits. Any other gives `None`.
    pub fn drawn_png(&self, reference: &str) -> Option<Vec<u8>> {
        match self.0.pictures.get(reference)? {
            Found::Drawn(drawn) => drawn.to_png(),
            _ => None,
        }
    }

    /// The paths and references of the pictures, fonts and SVGs that the outputs need, whether or
    /// not they were found.
    pub fn pictures_needed(&self) -> Vec<&str> {
        let mut seen = HashSet::new();
        let mut references = Vec::new();
        for (node, reference) in self.0.program.pictures() {
            let is_drawn = reference.starts_with(DRAWN);
            if self.0.needed[node.index()] && !is_drawn && seen.insert(reference) {
                references.push(reference);
            }
        }
        references
    }

    pub(crate) fn plan_for(
        &self,
        operands: &[(String, impl Clone + Into<Formula>)],
        history: &mut dyn History,
    ) -> TexturePlan {
        self.0.program.plan(operands, self.0.fusion, history)
    }
}
