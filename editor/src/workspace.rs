//! The document, what it compiles to, and where in it the user is.

use crate::theme;
use std::sync::Arc;
use texgraph::{Compiled, Diagnostic, Document, Edit, FilesRead, Graph, Name, Options, Session};

const THUMBNAIL_SIDE: u32 = 128;

/// What every panel reads and changes. The document is the only truth; the rest follows from it.
pub(crate) struct Workspace {
    pub(crate) session: Session,
    pub(crate) document: Document,
    /// At the preview's size. Values and diagnostics come from this one.
    pub(crate) compiled: Compiled,
    /// At the thumbnails' size.
    pub(crate) small: Compiled,
    /// The other files that compiling read.
    pub(crate) dependencies: FilesRead,
    /// Counts compilations, so that what is derived from one knows when it is stale.
    pub(crate) revision: u64,
    pub(crate) preview_side: u32,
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
        let compiled = session.compile(document.graph().clone(), &Options::default());
        let mut workspace = Self {
            dependencies: session.take_files_read(),
            small: compiled.clone(),
            compiled,
            session,
            document,
            revision: 0,
            preview_side: 1024,
            instance: Vec::new(),
            selection: Vec::new(),
            notice: None,
            is_dragging: false,
        };
        workspace.compile();
        workspace
    }

    pub(crate) fn compile(&mut self) {
        self.small = self.compile_at(THUMBNAIL_SIDE.min(self.preview_side));
        self.compiled = self.compile_at(self.preview_side);
        self.dependencies = self.session.take_files_read();
        self.revision += 1;

        // The change may have removed the instance on the canvas, or selected nodes.
        while !self.instance.is_empty() && self.compiled.inside(&self.instance).is_none() {
            self.instance.pop();
            self.selection.clear();
        }
        let graph = self.graph();
        self.selection.retain(|id| graph.nodes.contains_key(id));
    }

    fn compile_at(&mut self, side: u32) -> Compiled {
        let options = Options::default().longer_side(side);
        self.session
            .compile(self.document.graph().clone(), &options)
    }

    /// The graph on the canvas.
    pub(crate) fn graph(&self) -> Shown {
        Shown {
            compiled: self.compiled.clone(),
            instance: self.instance.clone(),
        }
    }

    pub(crate) fn file(&self) -> &Arc<Graph> {
        self.document.graph()
    }

    pub(crate) fn scope(&self) -> Scope {
        let mut scope = Scope::File;
        for (depth, id) in self.instance.iter().enumerate() {
            let outer = if depth == 0 {
                Some(&**self.file())
            } else {
                self.compiled.inside(&self.instance[..depth])
            };
            let Some(name) = outer
                .and_then(|outer| outer.nodes.get(id))
                .map(|node| node.type_name.clone())
            else {
                return Scope::Foreign(id.clone());
            };
            let is_own =
                !matches!(scope, Scope::Foreign(_)) && self.file().subgraphs.contains_key(&name);
            scope = if is_own {
                Scope::Subgraph(name)
            } else {
                Scope::Foreign(name)
            };
        }
        scope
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
        if instance.is_empty() || self.compiled.inside(&instance).is_some() {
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
        let change = |edit: &mut Edit| change(edit.enter(scope.subgraph())?);
        let result = if self.is_dragging {
            self.document.amend(&mut self.session, change)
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

    pub(crate) fn connect(&mut self, source: &str, node: &str, port: &str) {
        if let Err(error) = self.check_wire(source, node, port)
            && self.is_editable()
        {
            self.say_error(format!("No wire: {}", theme::explain(&error)));
        } else {
            self.change(|edit| edit.connect(source, node, port));
        }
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

/// A graph that stays as it is while a panel changes the workspace.
pub(crate) struct Shown {
    compiled: Compiled,
    instance: Vec<Name>,
}

impl std::ops::Deref for Shown {
    type Target = Graph;

    fn deref(&self) -> &Graph {
        let inside = (!self.instance.is_empty()).then(|| self.compiled.inside(&self.instance));
        inside.flatten().unwrap_or(self.compiled.graph())
    }
}
