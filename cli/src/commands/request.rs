//! What `bake`, `build` and `check` are asked to make, and the files that it comes to.

use super::{Context, folder_of, stem};
use crate::arguments::{Destination, Seeds, Settings};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph::{BakeSet, Code, Compiled, Diagnostic, Export, Graph, Project, SetMember, Span};

/// The bakes of one graph, and the project that they are made in.
#[derive(Clone)]
pub(super) struct Request {
    pub(super) set: BakeSet,
    pub(super) project: Option<Arc<Project>>,
    /// It is read from the set's file, unless it is here.
    graph: Option<Arc<Graph>>,
    /// Whether its project or its preset has errors, which have been reported.
    is_broken: bool,
}

impl Request {
    /// A graph that the command line names, in the project above it.
    pub(super) fn of_flags(
        context: &mut Context,
        file: &Path,
        destination: &Destination,
        settings: &Settings,
    ) -> Self {
        let found = context.find_project(folder_of(file));
        let export = found.as_ref().and_then(|project| {
            let export = destination.export(&stem(file), project.as_deref());
            context.report.accept(export)
        });
        let is_broken = export.is_none();

        let export = export.unwrap_or_else(|| Export::new("", stem(file)));
        let options = destination.animate(settings.options());
        let mut set = BakeSet::new(file, options, export);
        set = settings.mesh_flags.splits().fold(set, BakeSet::split);
        for variant in &settings.variant {
            set = set.variant(variant.as_str());
        }
        if let Some(Seeds::Range(range)) = &settings.seed {
            set = set.seeds(range.clone());
        }
        Self {
            set,
            project: found.flatten(),
            graph: None,
            is_broken,
        }
    }

    /// A graph that the command has made, which belongs to no project.
    pub(super) fn of_graph(set: BakeSet, graph: Arc<Graph>) -> Self {
        Self {
            set,
            project: None,
            graph: Some(graph),
            is_broken: false,
        }
    }

    pub(super) fn open(&self, context: &mut Context) -> Result<Arc<Graph>, Diagnostic> {
        match &self.graph {
            Some(graph) => Ok(graph.clone()),
            None => context.session.open(self.set.graph()).map(Arc::new),
        }
    }

    /// A project's bakes are made in it, even where their graphs lie in another.
    pub(super) fn of_project(project: &Arc<Project>) -> Vec<Self> {
        let request = |set: &BakeSet| Self {
            set: set.clone(),
            project: Some(project.clone()),
            graph: None,
            is_broken: false,
        };
        project.bakes().iter().map(request).collect()
    }

    /// Has the session work in its project, and gives its graph if that can be compiled.
    pub(super) fn enter(
        &self,
        context: &mut Context,
        opened: Result<Arc<Graph>, Diagnostic>,
    ) -> Option<Arc<Graph>> {
        context.session.set_project(self.project.clone());
        self.accept(context, opened).filter(|_| !self.is_broken)
    }

    /// Compiles the tiles after `first`, and adds the files that these seeds would write. It gives
    /// every tile, or nothing if one file cannot be written.
    pub(super) fn plan(
        &self,
        context: &mut Context,
        first: Compiled,
        seeds: &[SetMember],
        writes: &mut Writes,
    ) -> Option<Vec<Compiled>> {
        let options = &seeds[0].options;
        let tiles = context
            .session
            .with_further_tiles(first, options, &context.progress);
        let tiles = context.report.accept(tiles)?;
        for compiled in &tiles {
            self.report(context, compiled.diagnostics())?;
        }

        let mut paths = Vec::new();
        for member in seeds {
            context.check_not_cancelled()?;
            for compiled in &tiles {
                let checked = member.export.check(compiled);
                // A build treats its own input as it does another bake's, and stops altogether.
                if checked
                    .as_ref()
                    .is_err_and(|error| error.code() == Code::SAME_PATH)
                    && self.is_listed_in_project()
                {
                    writes.is_refused |= member.export.paths(compiled).is_ok();
                }
                paths.extend(self.accept(context, checked)?);
            }
        }
        writes.graphs.push(GraphWrites {
            description: format!("an output of `{}`", self.set.graph().display()),
            span: self.set.span().clone(),
            paths,
        });
        Some(tiles)
    }

    /// Reports diagnostics. One with no span points at the project's entry that it comes from.
    pub(super) fn report<'a>(
        &self,
        context: &mut Context,
        diagnostics: impl IntoIterator<Item = &'a Diagnostic>,
    ) -> Option<()> {
        let locate = |found: &Diagnostic| found.clone().at(self.set.span().clone());
        let located: Vec<Diagnostic> = diagnostics.into_iter().map(locate).collect();
        context.report.add_all(&located)
    }

    /// A result's value, or else `None` with its error [reported](Self::report).
    pub(super) fn accept<T>(
        &self,
        context: &mut Context,
        result: Result<T, Diagnostic>,
    ) -> Option<T> {
        self.report(context, result.as_ref().err());
        result.ok()
    }

    fn is_listed_in_project(&self) -> bool {
        self.set.span().source().is_some()
    }

    /// What a person is told that a member is called, but for its seed.
    pub(super) fn name_of(&self, member: &SetMember) -> String {
        let mut name = self.set.graph().display().to_string();
        if let Some(material) = &member.mesh_material {
            name += &format!(", {material}");
        }
        if let Some(tile) = member.mesh_tile {
            name += &format!(", tile {tile}");
        }
        if let Some(variant) = &member.variant {
            name += &format!(", {variant}");
        }
        // On the command line, the user has just typed the one size.
        if self.is_listed_in_project() {
            let [width, height] = member.size;
            name += &format!(", {width}x{height}");
        }
        name
    }
}

pub(super) fn differ_only_in_seed(first: &SetMember, second: &SetMember) -> bool {
    first.mesh_material == second.mesh_material
        && first.mesh_tile == second.mesh_tile
        && first.variant == second.variant
        && first.size == second.size
}

/// The files that a batch would write.
#[derive(Default)]
pub(super) struct Writes {
    graphs: Vec<GraphWrites>,
    /// Whether an error has been reported that forbids them all.
    is_refused: bool,
}

struct GraphWrites {
    /// What an error calls any of the files.
    description: String,
    /// The entry of a project that asks for them.
    span: Span,
    paths: Vec<PathBuf>,
}

impl Writes {
    /// Makes sure that none would replace another, or a file that has been read.
    pub(super) fn check(&self, context: &mut Context) -> Option<()> {
        let Err(error) = self.check_first(self.graphs.len(), context) else {
            return (!self.is_refused).then_some(());
        };
        // The graph to blame is the first that cannot be added to those before it.
        let positions: Vec<usize> = (0..self.graphs.len()).collect();
        let blamed = positions.partition_point(|last| self.check_first(last + 1, context).is_ok());
        let error = match (
            self.graphs.get(blamed),
            self.check_first(blamed + 1, context),
        ) {
            (Some(graph), Err(error)) if graph.span.source().is_some() => {
                let help = "give it another `name` or `out`; a preset of your own tells variants \
                            and sizes apart by `{variant}` and `{size}`";
                error.at(graph.span.clone()).with_help(help)
            }
            _ => error,
        };
        context.report.fail(error)
    }

    fn check_first(&self, count: usize, context: &Context) -> Result<(), Diagnostic> {
        context.find_bad_write(self.graphs.iter().take(count).flat_map(|graph| {
            let paths = graph.paths.iter();
            paths.map(|path| (graph.description.as_str(), path.as_path()))
        }))
    }
}
