//! The commands, and the steps that they share.

mod bake;
mod check;
mod compile;
mod describe;
mod housekeeping;
mod import;
mod preview;
mod sample;
mod watch;

use crate::arguments::{Arguments, Command, OneGraph, Seeds, Settings};
use crate::report::Report;
use crate::signals::Signals;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use texgraph::{
    Code, Compiled, Config, Diagnostic, Export, FilesRead, Graph, Options, Rendered, Session,
    Target,
};

pub(crate) fn run(config: Config, arguments: Arguments) -> ExitCode {
    let cache = arguments.machine.disk_cache();
    let signals = Signals::watch(cache.clone());
    let config = arguments.libraries.iter().fold(
        arguments.machine.configure(config, cache.clone()),
        Config::library,
    );
    let report = Report::new(arguments.json, arguments.deny_warnings);
    let mut context = Context {
        session: Session::new(config),
        report,
        depfile: arguments.depfile,
        written: Vec::new(),
    };
    let missing = arguments.libraries.iter().filter(|folder| !folder.is_dir());
    let missing = missing.map(|folder| {
        Diagnostic::error(
            Code::IO,
            format!("there is no library folder `{}`", folder.display()),
        )
    });
    let misnamed = context
        .depfile
        .as_deref()
        .and_then(|depfile| crate::depfile::check_name(depfile, &context.session).err());
    if !context
        .report
        .complain(&missing.chain(misnamed).collect::<Vec<_>>())
    {
        return context.report.finish();
    }
    // A command gives `None` when it stops early, having reported why.
    let _: Option<()> = match &arguments.command {
        Command::Bake(bake) => return bake::run(context, bake, cache, &signals.cancel_first()),
        Command::Check(check) => check::run(&mut context, check),
        Command::Sample { graph, at } => sample::run(&mut context, graph, at),
        Command::Flatten(graph) => compile::flatten(&mut context, graph),
        Command::Compile { graph, out } => compile::run(&mut context, graph, out),
        Command::Preview {
            graph,
            out,
            nodes: false,
        } => preview::material(&mut context, graph, out.as_deref()),
        Command::Preview {
            graph,
            out,
            nodes: true,
        } => preview::nodes(&mut context, graph, out.as_deref()),
        Command::Info(graph) => describe::info(&mut context, graph),
        Command::Nodes { name } => describe::nodes(&mut context, name.as_deref()),
        Command::New { file, from } => context
            .check_writes([("the new graph", file.as_path())])
            .and_then(|()| housekeeping::new(&mut context.report, file, from.as_deref())),
        Command::Import { file, out } => import::run(&mut context, file, out.as_deref()),
        Command::Explain { code } => housekeeping::explain(&mut context.report, code.as_deref()),
        Command::Cache { action } => housekeeping::cache(
            &mut context.report,
            action,
            arguments.machine.cache_folder(),
        ),
        Command::Completions { shell } => housekeeping::completions(&mut context.report, *shell),
    };
    if let (Command::Sample { .. } | Command::Preview { .. }, Some(cache)) =
        (&arguments.command, cache)
    {
        cache.trim();
    }
    context.write_depfile();
    context.report.finish()
}

struct Context {
    session: Session,
    report: Report,
    depfile: Option<PathBuf>,
    /// The files that the command has made, which are the depfile's targets.
    written: Vec<PathBuf>,
}

impl Context {
    fn wrote(&mut self, path: &Path) {
        self.written.push(path.into());
    }

    /// Makes sure that these files and the depfile would replace neither each other nor anything that has been read.
    ///
    /// A command calls it when it has read everything, and before it writes anything.
    fn check_writes<'a>(
        &mut self,
        writes: impl IntoIterator<Item = (&'a str, &'a Path)>,
    ) -> Option<()> {
        let mut writes: Vec<(&str, &Path)> = writes.into_iter().collect();
        writes.extend(
            self.depfile
                .as_deref()
                .map(|depfile| ("the depfile", depfile)),
        );
        self.report
            .accept(Export::check_distinct(writes.iter().map(|&(_, path)| path)))?;
        self.report.accept(self.session.check_writes(writes))
    }

    /// Writes the depfile, if one was asked for and all went well, and gives the files that were read.
    fn write_depfile(&mut self) -> FilesRead {
        if self.depfile.is_some() && !self.report.has_errors() {
            // This is the only check for a command that writes nothing else.
            self.check_writes([]);
        }
        let (files_read, written) = (
            self.session.take_files_read(),
            std::mem::take(&mut self.written),
        );
        if let Some(depfile) = self.depfile.as_ref().filter(|_| !self.report.has_errors()) {
            // Where a command makes no file, its depfile stands as its own target.
            let targets = if written.is_empty() {
                vec![depfile.clone()]
            } else {
                written
            };
            crate::depfile::write(&mut self.report, depfile, &targets, &files_read.found());
        }
        files_read
    }

    fn load_tokens(&mut self, settings: &Settings) -> Option<()> {
        let Some(path) = &settings.tokens else {
            return Some(());
        };
        self.session
            .load_tokens(path)
            .map_err(|errors| self.report.complain(&errors))
            .ok()
    }

    /// The options of a command that makes each graph once.
    fn options(&mut self, settings: &Settings) -> Option<Options> {
        if let Some(Seeds::Range(_)) = settings.seed {
            self.report.complain([&Diagnostic::error(
                Code::OUT_OF_RANGE,
                "only `bake` takes a range of seeds",
            )]);
            return None;
        }
        self.load_tokens(settings).map(|()| settings.options())
    }

    /// Reads a command's graph, and the options to compile it with.
    fn open(&mut self, graph: &OneGraph) -> Option<(Graph, Options)> {
        let options = self.options(&graph.settings)?;
        Some((self.report.accept(self.session.open(&graph.file))?, options))
    }

    /// Compiles a graph that must have no errors.
    fn compile(&mut self, graph: &OneGraph) -> Option<Compiled> {
        let (graph, options) = self.open(graph)?;
        Some(self.session.compile(graph, &options))
            .filter(|compiled| self.report.complain(compiled.diagnostics()))
    }

    fn render(&mut self, compiled: &Compiled, targets: &[Target]) -> Option<Rendered> {
        let progress = texgraph::Progress::default();
        let bar = crate::progress::Bar::show(&mut self.report, 1, &progress);
        let rendered = self
            .session
            .start_render(compiled, targets, progress)
            .finish();
        bar.hide(&mut self.report);
        let rendered = self.report.accept(rendered)?;
        rendered
            .notes()
            .iter()
            .for_each(|note| self.report.note(&format!("note: {note}")));
        self.report
            .complain(rendered.diagnostics())
            .then_some(rendered)
    }
}

/// The files that the graphs of a batch would write.
#[derive(Default)]
struct Batch(Vec<(String, Vec<PathBuf>)>);

impl Batch {
    fn add(&mut self, graph: &Path, paths: Vec<PathBuf>) {
        self.0
            .push((format!("an output of `{}`", graph.display()), paths));
    }

    fn writes(&self) -> impl Iterator<Item = (&str, &Path)> {
        self.0
            .iter()
            .flat_map(|(what, paths)| paths.iter().map(|path| (what.as_str(), path.as_path())))
    }
}

fn output_targets(compiled: &Compiled) -> Vec<Target> {
    compiled
        .outputs()
        .iter()
        .map(|name| Target::output(name.as_str()))
        .collect()
}

fn stem(file: &Path) -> String {
    file.file_stem()
        .unwrap_or_default()
        .to_string_lossy()
        .into_owned()
}
