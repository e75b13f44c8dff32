//! What is wrong with one file.
//!
//! That is what `texgraph check` says, and more. The compiler looks only at the types that a node
//! uses, but an author writes a sub-graph or a kernel before its first use. So each unused one is
//! given a *probe*: a node that leaves every port at its default.

use crate::file_kind::FileKind;
use crate::workspace::Workspace;
use std::collections::HashSet;
use std::sync::Arc;
use texgraph::{
    BakeSet, Code, Diagnostic, Graph, Kernel, Kind, Name, Node, Options, Progress, Project,
    Session, Source, Span,
};

/// Diagnostics, wherever they point, and the part of the checked file that has brought them about.
pub(crate) struct Findings {
    pub(crate) diagnostics: Vec<Diagnostic>,
    pub(crate) cause: Span,
}

pub(crate) fn check(
    workspace: &mut Workspace,
    kind: FileKind,
    source: &Arc<Source>,
    progress: &Progress,
) -> Vec<Findings> {
    let files = workspace.files.clone();
    let (session, mut diagnostics) = workspace.session_for(source);
    let mut findings = Vec::new();
    diagnostics.extend(match kind {
        FileKind::Graph => check_graph(session, Graph::read(source), progress),
        FileKind::Kernel => check_graph(session, graph_around_kernel(source), progress),
        FileKind::Project => match Project::read(source, &files).map(Arc::new) {
            Ok(project) => {
                session.set_project(Some(project.clone()));
                findings = check_bakes(session, &project, progress);
                project.warnings().to_vec()
            }
            Err(errors) => errors,
        },
    });
    findings.push(Findings {
        diagnostics,
        cause: Span::new(source, 0..0),
    });
    findings
}

fn check_bakes(session: &mut Session, project: &Project, progress: &Progress) -> Vec<Findings> {
    let mut findings = Vec::new();
    for set in project.bakes() {
        let diagnostics = check_bake(session, set, progress);
        findings.push(Findings {
            diagnostics: diagnostics.unwrap_or_else(|error| vec![error]),
            cause: set.span().clone(),
        });
    }
    findings
}

/// Each variant is checked once: at the first size and seed, and for the first part of a split mesh.
fn check_bake(
    session: &mut Session,
    set: &BakeSet,
    progress: &Progress,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    let graph = Arc::new(session.open(set.graph())?);
    let mut members = set.members(session, &graph)?;
    let mut variants = HashSet::new();
    members.retain(|member| variants.insert(member.variant.clone()));
    let mut diagnostics = Vec::new();
    for member in members {
        let compiled = session.try_compile(graph.clone(), &member.options, progress)?;
        diagnostics.extend_from_slice(compiled.diagnostics());
        if !compiled.has_errors() {
            diagnostics.extend(member.export.check(&compiled).err());
        }
    }
    Ok(diagnostics)
}

fn check_graph(
    session: &mut Session,
    graph: Result<Graph, Diagnostic>,
    progress: &Progress,
) -> Vec<Diagnostic> {
    let diagnostics = graph.and_then(|graph| compile(session, graph, progress));
    diagnostics.unwrap_or_else(|error| vec![error])
}

/// A graph whose output needs the kernel in a file, so that its errors are not mere warnings.
fn graph_around_kernel(source: &Arc<Source>) -> Result<Graph, Diagnostic> {
    let kernel = Kernel::read(source)?;
    let file_name = source.path().file_name().unwrap_or_default();
    let name = Name::from(file_name.to_string_lossy());
    let mut graph = Graph::default();
    graph.span = Span::new(source, 0..0);
    if !kernel.outputs.is_empty() {
        graph.outputs.insert("out".into(), probe_id(0));
    }
    graph.kernels.insert(name, Arc::new(kernel));
    Ok(graph)
}

fn compile(
    session: &mut Session,
    mut graph: Graph,
    progress: &Progress,
) -> Result<Vec<Diagnostic>, Diagnostic> {
    for (index, name) in unused_types(&graph).into_iter().enumerate() {
        let probe = graph.nodes.entry(probe_id(index));
        probe.or_insert_with(|| Node::new(name));
    }
    let compiled = session.try_compile(graph, &Options::default(), progress)?;
    let mut diagnostics = compiled.diagnostics().to_vec();
    diagnostics.retain(|diagnostic| {
        !awaits_supplied_picture(diagnostic) && !may_come_of_probing(compiled.graph(), diagnostic)
    });
    Ok(diagnostics)
}

fn probe_id(index: usize) -> Name {
    format!("<probe {index}>").into()
}

/// The file's own sub-graphs and kernels that none of its nodes has as its type.
fn unused_types(file: &Graph) -> Vec<Name> {
    let inner = file
        .subgraphs
        .values()
        .flat_map(|graph| graph.nodes.values());
    let nodes = file.nodes.values().chain(inner);
    let used: HashSet<&Name> = nodes.map(|node| &node.type_name).collect();
    let own = file.subgraphs.keys().chain(file.kernels.keys());
    own.filter(|name| !used.contains(name)).cloned().collect()
}

/// A mesh map is given to a bake, so no edit of the file would mend its absence.
fn awaits_supplied_picture(diagnostic: &Diagnostic) -> bool {
    diagnostic.code() == Code::MISSING_IMAGE && diagnostic.message().contains("was not supplied")
}

/// Whether a node that was given real inputs might not have this diagnostic.
fn may_come_of_probing(file: &Graph, diagnostic: &Diagnostic) -> bool {
    let is_probe = |id: &&Name| id.span().source().is_none();
    let probe = diagnostic.path().first().filter(is_probe);
    let Some(probe) = probe.and_then(|id| file.nodes.get(id)) else {
        return false;
    };
    let subgraph = file.subgraphs.get(&probe.type_name);
    match diagnostic.code() {
        Code::MISSING_IMAGE | Code::BAD_IMAGE | Code::NOT_FINITE => true,
        // An `Any` input that is given nothing is a `Float`.
        Code::WRONG_KIND => {
            subgraph.is_some_and(|graph| graph.inputs.iter().any(|port| port.kind == Kind::Any))
        }
        _ => false,
    }
}
