//! The document, what it compiles to, and where in it the user is.

use crate::compiling::Compiler;
use crate::gpu::Gpu;
use crate::theme;
use std::sync::Arc;
use texgraph::{
    Compiled, Diagnostic, Document, Edit, FilesRead, Graph, MeshOptions, Name, NodeType, NodeView,
    Options, Session, Target,
};

/// What every panel reads and changes. The document is the only truth; the rest follows from it.
pub(crate) struct Workspace {
    pub(crate) session: Session,
    /// The window's device, unless the host has given none.
    pub(crate) gpu: Option<Gpu>,
    pub(crate) document: Document,
    /// The document's graph, with every output such as `"*"` spelled out.
    spelled_out: Arc<Graph>,
    /// What it is compiled for. Whoever changes one of these four calls [`Self::compile`].
    pub(crate) variant: Option<Name>,
    pub(crate) time: f32,
    pub(crate) mesh: Option<MeshOptions>,
    pub(crate) preview_side: u32,
    pub(crate) compiler: Compiler,
    /// At the preview's size. It may be behind the document, so ask [`Self::node`] about nodes.
    pub(crate) compiled: Compiled,
    /// The same at the thumbnails' size.
    pub(crate) small: Compiled,
    pub(crate) reads_time: bool,
    /// What the last search for seams found. It stays while the next is on its way.
    pub(crate) seams: Vec<Diagnostic>,
    /// The other files that compiling read.
    pub(crate) dependencies: FilesRead,
    /// Counts changes of the document and of `compiled`, so that what is derived from either knows
    /// when it is stale.
    pub(crate) revision: u64,
    /// Counts changes of `compiled`.
    pub(crate) compilations: u64,
    /// Counts those that changed an output's image or a node's id.
    pub(crate) contents_revision: u64,
    /// The ids that lead to the instance that is on the canvas.
    pub(crate) instance: Vec<Name>,
    pub(crate) selection: Vec<Name>,
    pub(crate) notice: Option<Notice>,
    /// Whether the last step of the history belongs to a drag that is still going on.
    pub(crate) is_dragging: bool,
}

/// The last thing that the user was told.
pub(crate) struct Notice {
    pub(crate) text: String,
    pub(crate) is_error: bool,
}

/// Where the graph on the canvas is written.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Scope {
    File,
    Subgraph(Name),
    /// In another file or the shipped library, so that it cannot be changed from here.
    Foreign(Name),
}

impl Scope {
    pub(crate) fn subgraph(&self) -> Option<&str> {
        match self {
            Self::File => None,
            Self::Subgraph(name) | Self::Foreign(name) => Some(name),
        }
    }
}

impl Workspace {
    pub(crate) fn new(mut session: Session, document: Document) -> Self {
        let nothing = session.compile(Graph::default(), &Options::default());
        let mut workspace = Self {
            dependencies: session.take_files_read(),
            session,
            gpu: None,
            spelled_out: document.graph().clone(),
            document,
            variant: None,
            time: 0.0,
            mesh: None,
            preview_side: 1024,
            compiler: Compiler::default(),
            small: nothing.clone(),
            compiled: nothing,
            reads_time: false,
            seams: Vec::new(),
            revision: 0,
            compilations: 0,
            contents_revision: 0,
            instance: Vec::new(),
            selection: Vec::new(),
            notice: None,
            is_dragging: false,
        };
        workspace.compile();
        workspace
    }

    /// One for another document in the same window.
    pub(crate) fn for_another(&self, document: Document) -> Self {
        let mut another = Self::new(self.session.sibling(), document);
        another.preview_side = self.preview_side;
        another
    }

    /// Starts afresh with another document, so that nothing of the last one's is shown for it.
    pub(crate) fn replace_document(&mut self, document: Document) {
        self.document = document;
        self.variant = None;
        self.time = 0.0;
        self.mesh = None;
        self.notice = None;
        self.instance.clear();
        self.selection.clear();
        self.forget_compilation();
        self.compile();
    }

    /// Takes up a change to the document, the session or what it is compiled for. `compiled` follows
    /// in a later frame.
    pub(crate) fn compile(&mut self) {
        self.spelled_out = spell_out(&self.session, self.file());
        let variants = &self.spelled_out.variants;
        self.variant.take_if(|name| !variants.contains_key(name));
        self.compiler.mark_due();
        self.revise();
    }

    /// Counts a change, which may have removed the instance on the canvas, or selected nodes.
    pub(crate) fn revise(&mut self) {
        self.revision += 1;
        while !self.is_instance(&self.instance) {
            self.instance.pop();
            self.selection.clear();
        }
        let graph = self.graph();
        self.selection.retain(|id| graph.nodes.contains_key(id));
    }

    /// What the document is compiled for, at its own size.
    pub(crate) fn options(&self) -> Options {
        match &self.mesh {
            Some(mesh) => self.options_without_mesh().mesh(mesh.clone()),
            None => self.options_without_mesh(),
        }
    }

    pub(crate) fn options_without_mesh(&self) -> Options {
        let options = Options::default().time(self.time);
        match &self.variant {
            Some(variant) => options.variant(variant.as_str()),
            None => options,
        }
    }

    /// All that is wrong with the graph, errors first.
    pub(crate) fn diagnostics(&self) -> impl Iterator<Item = &Diagnostic> {
        self.compiled.diagnostics().iter().chain(&self.seams)
    }

    /// The graph on the canvas, as it is now.
    pub(crate) fn graph(&self) -> Shown {
        match self.locate(&self.instance) {
            Some((_, graph)) => graph,
            None => Shown::Own(self.spelled_out.clone()),
        }
    }

    pub(crate) fn file(&self) -> &Arc<Graph> {
        self.document.graph()
    }

    pub(crate) fn scope(&self) -> Scope {
        self.locate(&self.instance)
            .map_or(Scope::File, |(scope, _)| scope)
    }

    /// Follows ids through the document's sub-graphs, and through `compiled` once they leave it.
    fn locate(&self, instance: &[Name]) -> Option<(Scope, Shown)> {
        let mut scope = Scope::File;
        let mut graph = Shown::Own(self.spelled_out.clone());
        for (depth, id) in instance.iter().enumerate() {
            let name = graph.nodes.get(id)?.type_name.clone();
            let own = self.spelled_out.subgraphs.get(&name);
            if let Some(own) = own.filter(|_| !matches!(scope, Scope::Foreign(_))) {
                scope = Scope::Subgraph(name);
                graph = Shown::Own(own.clone());
            } else {
                let path = &instance[..=depth];
                self.compiled.inside(path)?;
                scope = Scope::Foreign(name);
                graph = Shown::Foreign(self.compiled.clone(), path.to_vec());
            }
        }
        Some((scope, graph))
    }

    /// Whether some ids lead to a graph that the canvas can show. No ids lead to the file's.
    pub(crate) fn is_instance(&self, path: &[Name]) -> bool {
        let may_be_inlined = self.is_compiling() || self.compiled.inside(path).is_some();
        path.is_empty() || may_be_inlined && self.locate(path).is_some()
    }

    /// A node's type and ports. Until it has been compiled they are as its type declares them.
    pub(crate) fn node(&self, path: &[Name]) -> Option<NodeView> {
        let Some(type_name) = self.uncompiled_type(path) else {
            return self.compiled.node(path);
        };
        let node_type = self.session.node_type(self.file(), &type_name);
        node_type.ok().map(NodeView::declared)
    }

    /// Whether a type is one of the file's own sub-graphs or kernels.
    pub(crate) fn declares(&self, type_name: &str) -> bool {
        let file = self.file();
        file.subgraphs.contains_key(type_name) || file.kernels.contains_key(type_name)
    }

    /// Whether a node is known to make no image.
    pub(crate) fn is_broken(&self, path: &[Name]) -> bool {
        self.uncompiled_type(path).is_none() && self.compiled.key(&Target::node(path)).is_none()
    }

    /// The type of a node that `compiled` lacks, or has with another type.
    fn uncompiled_type(&self, path: &[Name]) -> Option<Name> {
        let (id, around) = path.split_last().filter(|_| self.is_compiling())?;
        let (_, graph) = self.locate(around)?;
        let type_name = &graph.nodes.get(id)?.type_name;
        let compiled = self.compiled.inside(around);
        let before = compiled.and_then(|graph| graph.nodes.get(id));
        let is_new = before.is_none_or(|before| before.type_name != *type_name);
        is_new.then(|| type_name.clone())
    }

    pub(crate) fn is_editable(&self) -> bool {
        !matches!(self.scope(), Scope::Foreign(_))
    }

    /// The ids that lead to a node of the canvas.
    pub(crate) fn path_to(&self, id: &Name) -> Vec<Name> {
        self.instance.iter().chain([id]).cloned().collect()
    }

    pub(crate) fn only_selected(&self) -> Option<Name> {
        self.selection
            .first()
            .filter(|_| self.selection.len() == 1)
            .cloned()
    }

    /// Shows the inside of an instance, if there is one at that path.
    pub(crate) fn enter(&mut self, instance: Vec<Name>) {
        if self.is_instance(&instance) {
            let left = self
                .instance
                .get(instance.len())
                .filter(|_| self.instance.starts_with(&instance));
            self.selection = left.cloned().into_iter().collect();
            self.instance = instance;
        }
    }

    /// Changes the graph on the canvas as one step, or tells the user why not.
    pub(crate) fn change<T>(
        &mut self,
        change: impl FnOnce(&mut Edit) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        self.is_dragging = false;
        let result = self.adjust(change);
        self.is_dragging = false;
        result
    }

    /// Like [`change`](Self::change), but all that happens while a button stays down is one step.
    pub(crate) fn adjust<T>(
        &mut self,
        change: impl FnOnce(&mut Edit) -> Result<T, Diagnostic>,
    ) -> Option<T> {
        let scope = self.scope();
        let before = self.file().clone();
        if let Scope::Foreign(name) = &scope {
            self.say_error(format!(
                "`{name}` is not part of this file, so it cannot be changed here"
            ));
            return None;
        }
        let change = |edit: &mut Edit| {
            let value = change(edit.enter(scope.subgraph())?)?;
            crate::canvas::follow_wires(&before, edit)?;
            Ok(value)
        };
        let result = if self.is_dragging {
            self.document.amend_graph(&mut self.session, change)
        } else {
            self.document.edit(&mut self.session, change)
        };
        if !Arc::ptr_eq(&before, self.file()) {
            self.is_dragging = true;
            self.notice = None;
            self.compile();
        }
        self.report(result)
    }

    /// Ends the step that [`adjust`](Self::adjust) has been adding to. Until then the document's text
    /// has only the step's first change.
    pub(crate) fn end_drag(&mut self) {
        self.is_dragging = false;
        let before = self.file().clone();
        let written = self.document.update_text();
        self.report(written);
        if !Arc::ptr_eq(&before, self.file()) {
            self.compile();
        }
    }

    /// Why a wire would be refused, if it would.
    pub(crate) fn check_wire(
        &mut self,
        source: &str,
        node: &str,
        port: &str,
    ) -> Result<(), Diagnostic> {
        let scope = self.scope();
        self.document
            .check_wire(&mut self.session, scope.subgraph(), source, node, port)
    }

    /// A result's value, or else `None` with its error in the status line.
    pub(crate) fn report<T>(&mut self, result: Result<T, Diagnostic>) -> Option<T> {
        if let Err(error) = &result {
            self.say_error(locate(error));
        }
        result.ok()
    }

    pub(crate) fn say_error(&mut self, text: String) {
        self.notice = Some(Notice {
            text,
            is_error: true,
        });
    }

    pub(crate) fn say(&mut self, text: String) {
        self.notice = Some(Notice {
            text,
            is_error: false,
        });
    }
}

/// A diagnostic as one line, with its place if it is about a file's text.
fn locate(diagnostic: &Diagnostic) -> String {
    match diagnostic
        .span()
        .source()
        .filter(|_| diagnostic.code() == texgraph::Code::SYNTAX)
    {
        Some(_) => format!("{}: {}", diagnostic.span(), theme::explain(diagnostic)),
        None => theme::explain(diagnostic),
    }
}

/// A file with the outputs that `"*"` stands for, in its own graph and in its sub-graphs.
fn spell_out(session: &Session, file: &Arc<Graph>) -> Arc<Graph> {
    let mut spelled_out = session.spell_out_outputs(file);
    for (name, subgraph) in &file.subgraphs {
        if subgraph.has_star_outputs()
            && let Ok(NodeType::Graph(subgraph)) = session.node_type(file, name)
        {
            let subgraphs = &mut Arc::make_mut(&mut spelled_out).subgraphs;
            subgraphs.insert(name.clone(), subgraph);
        }
    }
    spelled_out
}

/// A graph that stays as it is while a panel changes the workspace.
pub(crate) enum Shown {
    Own(Arc<Graph>),
    /// The inside of an instance of another file's graph.
    Foreign(Compiled, Vec<Name>),
}

impl std::ops::Deref for Shown {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        match self {
            Self::Own(graph) => graph,
            Self::Foreign(compiled, path) => compiled.inside(path).unwrap_or(compiled.graph()),
        }
    }
}
