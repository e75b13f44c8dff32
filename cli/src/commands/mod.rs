//! Running a command line: the set-up that all commands share, and the choice of one.
//!
//! A command is a function of a [`Context`]. It gives `None` when it stops early, having reported
//! why.

mod bake;
mod batch;
mod build;
mod check;
mod compile;
mod context;
mod costs;
mod describe;
mod housekeeping;
mod import;
mod info;
mod lsp;
mod mesh;
mod nodes;
mod preview;
mod request;
mod sample;
mod watch;

use crate::arguments::{Arguments, Command, Seeds};
use crate::depfile;
use crate::report::Report;
use clap::Parser;
use clap::error::ErrorKind;
use context::Context;
use std::collections::HashMap;
use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use texgraph::{Code, Compiled, Config, Diagnostic, DiskCache, Progress, Session, Target};

/// The status of a command line that cannot be parsed.
const USAGE_STATUS: u8 = 2;

/// A parsed command line. It knows nothing of signals: cancelling `progress` is what stops it.
pub(crate) struct Invocation {
    arguments: Arguments,
    config: Config,
    /// Whether or not it is used.
    cache: Option<DiskCache>,
    pub(crate) progress: Progress,
}

impl Invocation {
    /// Where there is nothing to run, as with `--help` or a wrong flag, it prints what there is to
    /// say and gives the exit status.
    pub(crate) fn parse(
        arguments: impl IntoIterator<Item = impl Into<OsString> + Clone>,
        mut config: Config,
        progress: Progress,
    ) -> Result<Self, ExitCode> {
        match Arguments::try_parse_from(arguments) {
            Ok(arguments) => Ok(Self {
                cache: arguments.machine.cache(config.take_disk_cache()),
                config,
                arguments,
                progress,
            }),
            Err(message) => Err(print_usage(&message)),
        }
    }

    /// Whether it bakes or watches, and so is asked to stop rather than ended.
    pub(crate) fn stops_by_itself(&self) -> bool {
        match &self.arguments.command {
            Command::Bake(_) | Command::Build(_) | Command::Mesh(_) => true,
            Command::Preview(preview) => preview.watch,
            _ => false,
        }
    }

    pub(crate) fn cache_in_use(&self) -> Option<DiskCache> {
        self.arguments.machine.used(&self.cache)
    }

    pub(crate) fn run(self) -> ExitCode {
        let arguments = &self.arguments;
        let cache_in_use = self.cache_in_use();
        let mut config = arguments.machine.configure(self.config, self.cache.clone());
        config = arguments.materialx.configure(config);
        // Whatever such a command kept in memory would only add to its peak.
        if renders_once(&arguments.command) {
            config = config.memory_cache(0);
        }
        for folder in &arguments.libraries {
            config = config.library(folder);
        }
        let mut context = Context {
            session: Session::new(config.clone()),
            report: Report::new(arguments.json, arguments.deny_warnings),
            cache: cache_in_use,
            progress: self.progress,
            depfile: arguments.depfile.clone(),
            written: Vec::new(),
            finds_projects: !arguments.no_project,
            projects: HashMap::new(),
        };
        if let Err(error) = check_preset_flag(&mut context, &arguments.command) {
            let help = error.help().map(|help| format!("\n  help: {help}"));
            let text = format!("{}{}\n", error.message(), help.unwrap_or_default());
            return print_usage(&clap::Error::raw(ErrorKind::InvalidValue, text));
        }
        match check_before_start(&mut context, arguments) {
            Some(()) => run_command(context, arguments, config, self.cache),
            None => context.report.finish(),
        }
    }
}

/// Prints help, or what is wrong with the command line, and gives the exit status.
fn print_usage(message: &clap::Error) -> ExitCode {
    // There is nowhere left to say that printing failed.
    let _ = message.print();
    if message.use_stderr() {
        ExitCode::from(USAGE_STATUS)
    } else {
        ExitCode::SUCCESS
    }
}

/// Where no graph is in a project, only the built-in presets exist, so any other name is a wrong
/// flag and not a fault of the input.
fn check_preset_flag(context: &mut Context, command: &Command) -> Result<(), Diagnostic> {
    let (files, destination) = match command {
        Command::Bake(bake) => (&bake.files, &bake.destination),
        Command::Check(check) => (&check.files, &check.destination),
        _ => return Ok(()),
    };
    let Err(error) = destination.export("", None) else {
        return Ok(());
    };
    for file in files {
        let is_alone = matches!(context.session.find_project(folder_of(file)), Ok(None));
        if context.finds_projects && !is_alone {
            return Ok(());
        }
    }
    Err(error)
}

/// Checks the flags that every command takes, and that the command is still wanted.
fn check_before_start(context: &mut Context, arguments: &Arguments) -> Option<()> {
    let mut errors = Vec::new();
    for folder in &arguments.libraries {
        errors.extend(context.session.check_library_folder(folder).err());
    }
    for folder in arguments.materialx.folders() {
        if !folder.as_os_str().is_empty()
            && !folder.is_dir()
            && !context.session.has_files_in(&folder)
        {
            let message = format!("there is no folder `{}` to search", folder.display());
            errors.push(Diagnostic::error(Code::IO, message));
        }
    }
    if let Some(path) = &arguments.depfile
        && let Err(error) = depfile::check_name(path, &context.session)
    {
        errors.push(error);
    }
    context.report.add_all(&errors)?;
    context.check_not_cancelled()
}

fn run_command(
    mut context: Context,
    arguments: &Arguments,
    config: Config,
    cache: Option<DiskCache>,
) -> ExitCode {
    match &arguments.command {
        // A watch has many rounds, so these write their own depfiles and finish their own reports.
        Command::Bake(bake) => return bake::run(context, bake),
        Command::Build(build) => return build::run(context, build),
        Command::Preview(preview) => return preview::run(context, preview),
        // Standard output belongs to the protocol, so there is no report.
        Command::Lsp(lsp) => return lsp::run(&context, lsp, config),
        Command::Mesh(mesh) => return mesh::run(context, mesh),
        Command::Check(check) => check::run(&mut context, check),
        Command::Sample { graph, at } => sample::run(&mut context, graph, at),
        Command::Flatten(graph) => compile::flatten(&mut context, graph),
        Command::Compile { graph, out } => compile::run(&mut context, graph, out),
        Command::Info(graph) => info::run(&mut context, graph),
        Command::Nodes { name, search } => match name {
            Some(name) => nodes::describe(&mut context, name),
            None => nodes::list(&mut context, &search.join(" ")),
        },
        Command::New { file, from } => housekeeping::new(&mut context, file, from.as_deref()),
        Command::Import { file, out } => import::run(&mut context, file, out.as_deref()),
        Command::Explain { code } => housekeeping::explain(&mut context.report, code.as_deref()),
        Command::Cache { action } => housekeeping::cache(&mut context.report, action, cache),
        Command::Completions { shell } => housekeeping::completions(&mut context.report, *shell),
    };
    if let Command::Sample { .. } = arguments.command {
        context.trim_cache();
    }
    context.write_depfile();
    context.report.finish()
}

fn output_targets(compiled: &Compiled) -> Vec<Target> {
    let names = compiled.outputs().iter();
    names.map(|name| Target::output(name.as_str())).collect()
}

fn stem(file: &Path) -> String {
    let stem = file.file_stem().unwrap_or_default();
    stem.to_string_lossy().into_owned()
}

fn folder_of(file: &Path) -> &Path {
    file.parent().unwrap_or(Path::new(""))
}

fn renders_once(command: &Command) -> bool {
    match command {
        Command::Bake(bake) => {
            let has_range = matches!(bake.settings.seed, Some(Seeds::Range(_)));
            let has_variants = bake.settings.variant.len() > 1;
            bake.files.len() == 1 && !has_range && !has_variants && !bake.watch
        }
        Command::Preview(preview) => !preview.nodes && !preview.watch,
        Command::Sample { .. } => true,
        Command::Mesh(mesh) => !mesh.watch,
        // It gives the peak of one bake.
        Command::Info(_) => true,
        _ => false,
    }
}
