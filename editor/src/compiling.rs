//! Compiling the document on another thread.
//!
//! An edit only marks a compilation as due. At most one runs, and the edits that come meanwhile are
//! taken up together by the next. A short one is left to finish and is shown although it is already
//! old, so that pictures keep arriving during a drag. A long one is cancelled by the next edit.

use crate::task::Task;
use crate::workspace::Workspace;
use egui::Context;
use std::sync::Arc;
use std::time::{Duration, Instant};
use texgraph::{
    Compiled, Diagnostic, Edges, FilesRead, Graph, Key, Name, Options, Progress, Session, Target,
};

const THUMBNAIL_SIDE: u32 = 128;

/// A compilation that has run for this long is a long one.
const PATIENCE: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(crate) struct Compiler {
    is_due: bool,
    running: Option<(Instant, Task<Outcome>)>,
    /// The last compilation's, for the kernels, pictures and meshes that it has read.
    session: Option<Session>,
    contents: Contents,
}

/// All that one compilation needs.
struct Job {
    session: Session,
    file: Arc<Graph>,
    options: Options,
    preview_side: u32,
}

struct Outcome {
    session: Session,
    /// `None` if it was cancelled.
    compilation: Option<Compilation>,
}

struct Compilation {
    compiled: Compiled,
    small: Compiled,
    dependencies: FilesRead,
    reads_time: bool,
    contents: Contents,
}

/// What a graph makes and which nodes it has. Places, docs and `meta` are no part of it.
#[derive(Default, PartialEq)]
struct Contents {
    outputs: Vec<(Name, Option<Key>)>,
    node_ids: Vec<Name>,
    size: [u32; 2],
    edges: Option<Edges>,
    has_errors: bool,
}

impl Compiler {
    pub(crate) fn mark_due(&mut self) {
        self.is_due = true;
    }
}

impl Workspace {
    /// Whether `compiled` is behind the document.
    pub(crate) fn is_compiling(&self) -> bool {
        self.compiler.is_due || self.compiler.running.is_some()
    }

    /// Whether it has been for long enough to tell the user.
    pub(crate) fn is_compiling_slowly(&self) -> bool {
        let running = self.compiler.running.as_ref();
        running.is_some_and(|(started, _)| started.elapsed() >= PATIENCE)
    }

    /// Whether the document's first compilation is expected at any moment.
    pub(crate) fn is_opening(&self) -> bool {
        let is_of_no_file = self.compiled.graph().span.source().is_none();
        is_of_no_file && self.is_compiling() && !self.is_compiling_slowly()
    }

    /// Takes up a compilation that has ended. Called before a frame is drawn.
    pub(crate) fn receive_compilation(&mut self) {
        let running = self.compiler.running.as_ref();
        if let Some(outcome) = running.and_then(|(_, task)| task.poll()) {
            self.compiler.running = None;
            self.take_up(outcome);
        }
    }

    /// Starts a compilation that is due, or makes way for it. Called after a frame's edits.
    pub(crate) fn start_compilation(&mut self, context: &Context) {
        if self.compiler.is_due && self.compiler.running.is_none() {
            let job = self.take_job();
            let task = Task::start(context, move |progress| Ok(job.run(&progress)));
            self.compiler.running = Some((Instant::now(), task));
        }
        let Some((started, task)) = &self.compiler.running else {
            return;
        };
        match PATIENCE.checked_sub(started.elapsed()) {
            Some(left) => context.request_repaint_after(left),
            None if self.compiler.is_due => task.progress.cancel(),
            None => {}
        }
    }

    /// Brings `compiled` up to date now, however long that takes.
    pub(crate) fn finish_compiling(&mut self) {
        if let Some((_, task)) = self.compiler.running.take() {
            if self.compiler.is_due {
                task.progress.cancel();
            }
            self.take_up(task.wait());
        }
        if self.compiler.is_due {
            let outcome = self.take_job().run(&Progress::default());
            self.take_up(Ok(outcome));
        }
    }

    /// Cancels any that is running, and takes up that of an empty graph.
    pub(crate) fn forget_compilation(&mut self) {
        self.compiler.running = None;
        let mut job = self.take_job();
        job.file = Arc::default();
        job.options = Options::default();
        self.take_up(Ok(job.run(&Progress::default())));
    }

    fn take_job(&mut self) -> Job {
        self.compiler.is_due = false;
        Job {
            session: match self.compiler.session.take() {
                Some(earlier) => self.session.sibling_after(earlier),
                None => self.session.sibling(),
            },
            file: self.file().clone(),
            options: self.options(),
            preview_side: self.preview_side,
        }
    }

    fn take_up(&mut self, outcome: Result<Outcome, Diagnostic>) {
        let Some(outcome) = self.report(outcome) else {
            return;
        };
        self.compiler.session = Some(outcome.session);
        let Some(compilation) = outcome.compilation else {
            return;
        };
        self.compiled = compilation.compiled;
        self.small = compilation.small;
        self.dependencies = compilation.dependencies;
        self.reads_time = compilation.reads_time;
        self.compilations += 1;
        if self.compiler.contents != compilation.contents {
            self.compiler.contents = compilation.contents;
            self.contents_revision += 1;
        }
        self.revise();

        // A graph with errors is not searched for seams.
        let is_sound = !self.compiled.has_errors();
        self.seams
            .retain(|seam| is_sound && self.compiled.node(seam.path()).is_some());
    }
}

impl Job {
    fn run(mut self, progress: &Progress) -> Outcome {
        Outcome {
            compilation: self.compile(progress),
            session: self.session,
        }
    }

    fn compile(&mut self, progress: &Progress) -> Option<Compilation> {
        let mut compile_at = |side| {
            let options = self.options.clone().longer_side(side);
            let file = self.file.clone();
            self.session.try_compile(file, &options, progress).ok()
        };
        let compiled = compile_at(self.preview_side)?;
        let small = if self.preview_side > THUMBNAIL_SIDE {
            compile_at(THUMBNAIL_SIDE)?
        } else {
            compiled.clone()
        };
        Some(Compilation {
            dependencies: self.session.take_files_read(),
            reads_time: compiled.reads_time(),
            contents: Contents::of(&compiled),
            compiled,
            small,
        })
    }
}

impl Contents {
    fn of(compiled: &Compiled) -> Self {
        let file = compiled.graph();
        let with_key = |name: &Name| (name.clone(), compiled.key(&Target::output(name.as_str())));
        let graphs = [file].into_iter().chain(file.subgraphs.values());
        let node_ids = graphs.flat_map(|graph| graph.nodes.keys());
        Self {
            outputs: compiled.outputs().iter().map(with_key).collect(),
            node_ids: node_ids.cloned().collect(),
            size: file.size,
            edges: file.edges,
            has_errors: compiled.has_errors(),
        }
    }
}
