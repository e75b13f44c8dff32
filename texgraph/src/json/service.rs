//! The calls that a host can make.

use super::bake::Bake;
use super::documents::{DocumentId, Documents, GraphSource};
use super::options::JsonOptions;
use super::project::SetProject;
use super::render::{Costs, Preview, Render, plan};
use super::reply::Contents;
use super::request::{Buffers, bad_request, parse, read, read_variant};
use super::settings::{Settings, set_tokens};
use super::{Failure, Json, Reply, describe, edits};
use crate::{
    Code, Compiled, Config, Diagnostic, Document, Edit, Files, Graph, MemoryFiles, NodeType,
    Options, Progress, Session, Severity, search_types,
};
use serde::Deserialize;
use serde_json::json;
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

/// A session and its open documents, which answer calls in JSON. The [module's page](super) has an
/// example.
pub struct Service {
    session: Session,
    documents: Documents,
    memory_files: Option<MemoryFiles>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum Call {
    TypeNames {
        graph: Option<GraphSource>,
    },
    NodeTypes {
        graph: Option<GraphSource>,
        names: Option<Vec<String>>,
        search: Option<String>,
    },
    Compile {
        graph: GraphSource,
        #[serde(default)]
        options: JsonOptions,
        #[serde(default)]
        inside: Vec<String>,
    },
    Plan {
        graph: GraphSource,
        #[serde(default)]
        options: JsonOptions,
    },
    Seams {
        graph: GraphSource,
        #[serde(default)]
        options: JsonOptions,
    },
    Costs(Costs),
    Render(Render),
    Preview(Preview),
    Bake(Bake),
    Open {
        graph: GraphSource,
    },
    Close {
        document: DocumentId,
    },
    Edit {
        document: DocumentId,
        edits: Vec<Json>,
        #[serde(default)]
        amend: bool,
    },
    Undo {
        document: DocumentId,
    },
    Redo {
        document: DocumentId,
    },
    Save {
        document: DocumentId,
        path: Option<PathBuf>,
        #[serde(default)]
        overwrite: bool,
    },
    Copy {
        document: DocumentId,
        subgraph: Option<String>,
        nodes: Vec<String>,
    },
    CheckWire(Wire),
    SetTokens {
        tokens: Json,
    },
    SetProject(SetProject),
    WriteFile {
        path: PathBuf,
        buffer: usize,
    },
    ReadFile {
        path: PathBuf,
    },
    FilesRead {},
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Wire {
    document: DocumentId,
    subgraph: Option<String>,
    source: String,
    node: String,
    port: String,
    #[serde(default)]
    options: JsonOptions,
}

impl Service {
    /// Starts a session. `settings` is a JSON object, which adds to `config`.
    pub fn new(settings: &str, config: Config) -> Result<Self, Failure> {
        let settings: Settings = read(parse(settings, "settings")?, "settings")?;
        let (session, memory_files) = settings.start(config)?;
        Ok(Self {
            session,
            documents: Documents::default(),
            memory_files,
        })
    }

    /// Makes the call of this name. `arguments` is a JSON object, in which each `buffer` is a
    /// position in `buffers`. Any thread may watch or cancel the work through `progress`.
    pub fn call(
        &mut self,
        name: &str,
        arguments: &str,
        buffers: &[&[u8]],
        progress: &Progress,
    ) -> Result<Reply, Failure> {
        let buffers = Buffers(buffers);
        let json = match read_variant(name, parse(arguments, "arguments")?, "call")? {
            Call::TypeNames { graph } => {
                let file = self.graph_or_empty(graph)?;
                json!({"names": self.session.type_names(&file)})
            }
            Call::NodeTypes {
                graph,
                names,
                search,
            } => self.node_types(graph, names, &search.unwrap_or_default())?,
            Call::Compile {
                graph,
                options,
                inside,
            } => describe::compiled(&self.compile(&graph, &options, buffers, progress)?, &inside)?,
            Call::Plan { graph, options } => {
                let graph = self.documents.graph(&self.session, &graph)?;
                let options = options.read(buffers)?;
                let compiled = self.session.try_compile(graph, &options, progress)?;
                return Ok(plan(&mut self.session, &compiled, &options));
            }
            Call::Seams { graph, options } => {
                let graph = self.documents.graph(&self.session, &graph)?;
                self.seams(graph, &options.read(buffers)?, progress)?
            }
            Call::Costs(costs) => {
                let compiled = self.compile(&costs.graph, &costs.options, buffers, progress)?;
                costs.run(&self.session, &compiled, progress)?
            }
            Call::Render(render) => {
                let compiled = self.compile(&render.graph, &render.options, buffers, progress)?;
                return render.run(&self.session, &compiled, progress);
            }
            Call::Preview(preview) => {
                let compiled = self.compile(&preview.graph, &preview.options, buffers, progress)?;
                return preview.run(&self.session, &compiled, progress);
            }
            Call::Bake(bake) => {
                let graph = self.documents.graph(&self.session, &bake.graph)?;
                let options = bake.options.read(buffers)?;
                return bake.run(&mut self.session, &graph, &options, progress);
            }
            Call::Open { graph } => self.open(&graph)?,
            Call::Close { document } => {
                self.documents.close(document)?;
                json!({})
            }
            Call::Edit {
                document,
                edits,
                amend,
            } => self.edit(document, edits, amend)?,
            Call::Undo { document } => {
                self.documents.get(document)?.undo();
                self.documents.state(document)?
            }
            Call::Redo { document } => {
                self.documents.get(document)?.redo();
                self.documents.state(document)?
            }
            Call::Save {
                document,
                path,
                overwrite,
            } => self.save(document, path, overwrite)?,
            Call::Copy {
                document,
                subgraph,
                nodes,
            } => {
                json!({"text": self.documents.get(document)?.copy(subgraph.as_deref(), &nodes)})
            }
            Call::CheckWire(wire) => self.check_wire(&wire, buffers)?,
            Call::SetTokens { tokens } => {
                set_tokens(&mut self.session, &tokens)?;
                json!({})
            }
            Call::SetProject(call) => call.run(&mut self.session)?,
            Call::WriteFile { path, buffer } => {
                self.memory_files()?.insert(path, buffers.get(buffer)?);
                json!({})
            }
            Call::ReadFile { path } => return Ok(self.read_file(&path)?),
            Call::FilesRead {} => {
                let read = self.session.take_files_read();
                let paths = read.found().into_iter().map(|path| path.to_string_lossy());
                json!({"paths": paths.collect::<Json>()})
            }
        };
        Ok(json.into())
    }

    fn compile(
        &mut self,
        source: &GraphSource,
        options: &JsonOptions,
        buffers: Buffers,
        progress: &Progress,
    ) -> Result<Compiled, Diagnostic> {
        let graph = self.documents.graph(&self.session, source)?;
        self.session
            .try_compile(graph, &options.read(buffers)?, progress)
    }

    fn graph_or_empty(&mut self, source: Option<GraphSource>) -> Result<Arc<Graph>, Diagnostic> {
        match source {
            Some(source) => self.documents.graph(&self.session, &source),
            None => Ok(Arc::default()),
        }
    }

    fn node_types(
        &mut self,
        source: Option<GraphSource>,
        names: Option<Vec<String>>,
        query: &str,
    ) -> Result<Json, Diagnostic> {
        let file = self.graph_or_empty(source)?;
        let is_listing = names.is_none();
        let mut types = Vec::new();
        let mut warnings = Vec::new();
        for name in names.unwrap_or_else(|| self.session.type_names(&file)) {
            match self.session.node_type(&file, &name) {
                Ok(node_type) => types.push((name, node_type)),
                // A library folder may hold files that are not nodes, such as a table of tokens.
                Err(error) if is_listing => warnings.push(error.with_severity(Severity::Warning)),
                Err(error) => return Err(error),
            }
        }

        let known = types
            .iter()
            .map(|(name, node_type)| (name.as_str(), node_type));
        let by_name: HashMap<&str, &NodeType> = known.clone().collect();
        let mut nodes = Vec::new();
        for name in search_types(query, known) {
            let outputs = self.session.output_ports(by_name[name]);
            nodes.push(describe::node_type(name, by_name[name], &outputs));
        }
        Ok(json!({"nodes": nodes, "diagnostics": warnings}))
    }

    fn seams(
        &mut self,
        graph: Arc<Graph>,
        options: &Options,
        progress: &Progress,
    ) -> Result<Json, Diagnostic> {
        // A broken graph must not pass for one that tiles.
        let compiled = self.session.try_compile(graph.clone(), options, progress)?;
        if let Some(error) = compiled.diagnostics().iter().find(|one| one.is_error()) {
            return Err(error.clone());
        }
        let seams = self.session.find_seams(graph, options, progress)?;
        let warnings: Vec<_> = seams.iter().map(|seam| &seam.diagnostic).collect();
        let seams: Json = seams.iter().map(describe::seam).collect();
        Ok(json!({"seams": seams, "diagnostics": warnings}))
    }

    fn open(&mut self, source: &GraphSource) -> Result<Json, Diagnostic> {
        let graph = self.documents.graph(&self.session, source)?;
        let mut document = Document::new(&self.session, graph)?;
        if !source.is_file() {
            document.forget_file();
        }
        let id = self.documents.add(document);
        self.documents.state(id)
    }

    fn edit(&mut self, id: DocumentId, edits: Vec<Json>, amend: bool) -> Result<Json, Diagnostic> {
        let document = self.documents.get(id)?;
        let change = |edit: &mut Edit| -> Result<Json, Diagnostic> {
            let results = edits.into_iter().map(|json| edits::apply(edit, json));
            results.collect()
        };
        let results = if amend {
            document.amend(&mut self.session, change)
        } else {
            document.edit(&mut self.session, change)
        }?;
        let mut state = self.documents.state(id)?;
        state["results"] = results;
        Ok(state)
    }

    fn save(
        &mut self,
        id: DocumentId,
        path: Option<PathBuf>,
        overwrite: bool,
    ) -> Result<Json, Diagnostic> {
        let document = self.documents.get(id)?;
        match path {
            Some(path) => document.save_as(&self.session, path)?,
            None if !overwrite && document.file_change().is_some() => {
                let path = document.path().display();
                let message = format!("`{path}` is not as this document last saw it");
                let help = "open it again, or save with `overwrite`";
                return Err(Diagnostic::error(Code::IO, message).with_help(help));
            }
            None => document.save()?,
        }
        self.documents.state(id)
    }

    fn memory_files(&self) -> Result<&MemoryFiles, Diagnostic> {
        let refusal = || bad_request("this call needs the setting `memory_files`");
        self.memory_files.as_ref().ok_or_else(refusal)
    }

    fn read_file(&self, path: &Path) -> Result<Reply, Diagnostic> {
        let Ok(bytes) = self.memory_files()?.read(path, usize::MAX) else {
            let message = format!("there is no file `{}`", path.display());
            return Err(Diagnostic::error(Code::IO, message));
        };
        let mut reply = Reply::default();
        reply.json = json!({"buffer": reply.attach(Contents::Bytes(bytes))});
        Ok(reply)
    }

    fn check_wire(&mut self, wire: &Wire, buffers: Buffers) -> Result<Json, Diagnostic> {
        let verdict = self.documents.get(wire.document)?.check_wire_with(
            &mut self.session,
            &wire.options.read(buffers)?,
            wire.subgraph.as_deref(),
            &wire.source,
            &wire.node,
            &wire.port,
        );
        Ok(json!({"error": verdict.err()}))
    }
}

impl std::fmt::Debug for Service {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Service").finish_non_exhaustive()
    }
}
