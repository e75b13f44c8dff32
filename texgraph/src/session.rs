//! A host's long-lived handle on texgraph.

use crate::compiled::Parts;
use crate::files_read::Recorder;
use crate::inputs::Role;
use crate::options::Input;
use crate::pictures::{Found, KnownPictures, PictureShelf};
use crate::purpose::purpose_of;
use crate::temporary::Sweeper;
use crate::{Compiled, Config, FilesRead, Options};
use std::collections::{HashMap, HashSet};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;
use texgraph_compiler::{Compiler, INPUT, MESH_MAP, is_reference};
use texgraph_flatten::{FlattenOptions, TypeSearch, flatten};
use texgraph_graph_model::{
    Catalog, Code, Diagnostic, FlatDiagnostic, ForeignFile, Graph, Importers, IndexMap, Kind,
    MAX_FILE_BYTES, Name, Node, NodeType, Ron, Source,
};
use texgraph_library::Library;
use texgraph_resolvers::{Chain, Expressions, Tokens, Variation};
use texgraph_runtime::{Backend, DiskCache, Runtime};

/// Each takes a search for the name that was meant.
const MOST_UNKNOWN_OUTPUTS: usize = 100;

/// The host's resolvers, files and device, and everything that is worth keeping between bakes.
///
/// Keep one for as long as the user works: after an edit it recomputes only what changed. It is `Send`, and so are the
/// [`Render`](crate::Render)s that it starts, which do not borrow it. The crate's front page has an example.
pub struct Session {
    /// The tokens are its last.
    pub(crate) resolvers: Chain,
    pub(crate) functions: texgraph_expr::Functions,
    types: Types,
    compiler: Compiler,
    pictures: KnownPictures,
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) disk_cache: Option<DiskCache>,
    pub(crate) sweeper: Sweeper,
}

struct Types {
    library: Library,
    files: Recorder,
    folders: Vec<PathBuf>,
    registered: IndexMap<Name, NodeType>,
    importers: Importers,
}

impl Types {
    fn search(&self) -> TypeSearch<'_> {
        TypeSearch::new(&self.library, &self.files)
            .folders(&self.folders)
            .registered(&self.registered)
            .importers(self.importers.clone())
    }
}

impl Default for Session {
    fn default() -> Self {
        Self::new(Config::default())
    }
}

impl Session {
    /// Starts a session. It is cheap: threads and the device are started when they are first needed.
    pub fn new(config: Config) -> Self {
        let chain = config
            .resolvers
            .with(Expressions::new(config.functions.clone()))
            .with(Variation::default());
        let files = Recorder::new(config.files.clone());
        Self {
            resolvers: chain.with(config.tokens),
            types: Types {
                library: Library::default(),
                files,
                folders: config.folders,
                registered: config.types,
                importers: config.importers,
            },
            compiler: Compiler::new(config.functions.clone(), config.natives),
            functions: config.functions,
            pictures: KnownPictures::new(config.files),
            runtime: Arc::new(Runtime::new(
                config.runtime.fingerprint(env!("TEXGRAPH_FINGERPRINT")),
            )),
            disk_cache: config.disk_cache,
            sweeper: Sweeper::default(),
        }
    }

    /// Reads a graph file, or converts one that [is imported](Self::is_imported).
    ///
    /// It fails only if there is no graph to speak of; other errors come with compiling it.
    pub fn open(&self, path: impl AsRef<Path>) -> Result<Graph, Diagnostic> {
        let path = path.as_ref();
        let bytes = self.read(path, Role::Graph)?;
        let includes = self.types.files.included_by(path);
        let file = ForeignFile::new(path, &bytes, &includes);
        match self.types.importers.import(&file) {
            Some(imported) => imported,
            None => Graph::read(&Source::decode(path, bytes)?),
        }
    }

    /// Whether a path has the extension of an [importer](Config::importer). Any other is read as
    /// RON.
    pub fn is_imported(&self, path: impl AsRef<Path>) -> bool {
        self.types.importers.accepts(path.as_ref())
    }

    /// The extensions of the importers, in lower case and with no dot, as for a file dialog.
    pub fn imported_extensions(&self) -> Vec<&str> {
        self.types.importers.extensions().collect()
    }

    /// Replaces the table for `@` keys with the one in a file.
    pub fn load_tokens(&mut self, path: impl AsRef<Path>) -> Result<(), Vec<Diagnostic>> {
        let source = self
            .read(path.as_ref(), Role::Tokens)
            .and_then(|bytes| Source::decode(path.as_ref(), bytes))
            .map_err(|error| vec![error])?;
        self.set_tokens(Tokens::read(&source)?);
        self.types.files.set_tokens_file(Some(path.as_ref()));
        Ok(())
    }

    /// Replaces the table for `@` keys.
    pub fn set_tokens(&mut self, tokens: Tokens) {
        self.types.files.set_tokens_file(None);
        self.resolvers.pop();
        self.resolvers = std::mem::take(&mut self.resolvers).with(tokens);
    }

    fn read(&self, path: &Path, role: Role) -> Result<Vec<u8>, Diagnostic> {
        let message = match self.types.files.read_as(role, None, path, MAX_FILE_BYTES) {
            Ok((bytes, _)) => return Ok(bytes),
            Err(error) if error.kind() == std::io::ErrorKind::NotFound => {
                format!("there is no file `{}`", path.display())
            }
            Err(error) => format!("cannot read `{}`: {error}", path.display()),
        };
        Err(Diagnostic::error(Code::IO, message))
    }

    /// The files that have been read or looked for since this was last asked.
    pub fn take_files_read(&self) -> FilesRead {
        self.types.files.take()
    }

    /// Refuses writes of which one would replace a file that has been read since
    /// [`take_files_read`](Self::take_files_read), by whatever path. Each comes with the words for what it writes.
    ///
    /// A bake protects its own graph's files without this. It is for a batch, and for files that the host writes.
    ///
    /// ```
    /// # let folder = tempfile::tempdir().unwrap();
    /// # let path = folder.path().join("wall.ron");
    /// # texgraph::save_file(&path, b"Graph()")?;
    /// let session = texgraph::Session::default();
    /// session.open(&path)?;
    /// let refusal = session.check_writes([("the log", path.as_path())]).unwrap_err();
    /// assert!(refusal.message().contains("over the graph"));
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn check_writes<'a>(
        &self,
        writes: impl IntoIterator<Item = (&'a str, &'a Path)>,
    ) -> Result<(), Diagnostic> {
        self.types.files.inputs().check_writes(writes)
    }

    /// The library folders, in the order that they are searched.
    pub fn library_folders(&self) -> &[PathBuf] {
        &self.types.folders
    }

    /// Every type that a file's nodes could use, in alphabetical order. What precedes a `/` is a category.
    pub fn type_names(&self, file: &Graph) -> Vec<String> {
        self.types.search().names(file)
    }

    /// The ports and docs of a type, as the nodes of a file see it.
    pub fn node_type(&self, file: &Arc<Graph>, name: &str) -> Result<NodeType, Diagnostic> {
        self.types.search().node_type(file, &name.into())
    }

    /// Flattens and checks a graph. A broken one still gives every image that can be made, and says what is wrong.
    pub fn compile(&mut self, graph: impl Into<Arc<Graph>>, options: &Options) -> Compiled {
        let (graph, started) = (graph.into(), Instant::now());
        self.types.files.begin_compilation(&graph, options);
        let mut diagnostics = Vec::new();
        let mut pictures = PictureShelf::new(&self.types.files, &mut self.pictures);
        let walk = self
            .types
            .flatten_options(&graph, options, &mut pictures, &mut diagnostics);
        let flattened = flatten(&graph, &mut self.types.search(), &mut self.resolvers, &walk);
        let flatten_time = started.elapsed();
        let program = self
            .compiler
            .compile(&flattened.graph, &mut pictures, &purpose_of);
        let supplied = pictures.supplied;
        let pictures: HashMap<_, _> = pictures
            .found
            .into_iter()
            .filter_map(|(name, found)| Some((name, found.ok()?)))
            .collect();

        let asked = if options.outputs.is_empty() {
            graph.default_outputs.clone()
        } else {
            options
                .outputs
                .iter()
                .map(|name| name.as_str().into())
                .collect()
        };
        let unknown = asked
            .iter()
            .filter(|name| !graph.outputs.contains_key(*name));
        diagnostics.extend(
            unknown
                .take(MOST_UNKNOWN_OUTPUTS)
                .map(|name| unknown_output(&graph, name)),
        );
        let asked: HashSet<&str> = asked.iter().map(Name::as_str).collect();
        let outputs: Vec<Name> = flattened
            .graph
            .outputs
            .keys()
            .filter(|name| asked.is_empty() || asked.contains(name.as_str()))
            .cloned()
            .collect();
        let needed = program.needed(
            &flattened.graph,
            outputs.iter().map(|name| &flattened.graph.outputs[name]),
        );
        let mut faults = program.diagnostics().to_vec();
        for (node, reference) in program.pictures() {
            let warning = pictures.get(reference).and_then(Found::warning);
            faults.extend(warning.map(|diagnostic| FlatDiagnostic {
                node: Some(node),
                diagnostic,
            }));
        }
        diagnostics.extend(flattened.origins.report(&faults, |node| {
            needed.get(node).is_none_or(|&needed| needed)
        }));
        for name in &outputs {
            if let Some(kind) = program
                .kind(&flattened.graph.outputs[name])
                .filter(|kind| !kind.as_read().may_vary())
            {
                let error = Diagnostic::error(
                    Code::WRONG_KIND,
                    format!("the output `{name}` is a {kind}, which is not an image"),
                );
                diagnostics.push(error.at(graph.outputs[name].span().clone()));
            }
        }
        let times = [flatten_time, started.elapsed() - flatten_time];
        Compiled::new(Parts {
            graph,
            flattened,
            program,
            pictures,
            supplied,
            outputs,
            needed,
            diagnostics,
            inputs: self.types.files.end_compilation(),
            fusion: options.fusion,
            times,
        })
    }

    /// Where work runs, which is never `Auto`. Asking opens the device, if there is to be one.
    pub fn backend(&self) -> Backend {
        self.runtime.backend()
    }

    /// The name of the GPU in use, if there is one.
    pub fn adapter_name(&self) -> Option<String> {
        self.runtime.adapter_name()
    }
}

impl Types {
    /// What the flattener is to be told. Pictures that the options supply are put on the shelf.
    fn flatten_options(
        &self,
        graph: &Graph,
        options: &Options,
        pictures: &mut PictureShelf,
        faults: &mut Vec<Diagnostic>,
    ) -> FlattenOptions {
        let start = FlattenOptions::default()
            .size(options.size_for(graph))
            .time(options.time)
            .seed(options.seed.unwrap_or(graph.seed));
        options.inputs.iter().fold(start, |walk, (name, input)| {
            match (input, graph.input(name)) {
                (Input::Value(value), _) => walk.set(name.as_str(), value.clone()),
                (Input::Text(text), port) => walk.set(
                    name.as_str(),
                    Ron::from_typed(text, port.map_or(Kind::Any, |port| port.kind)),
                ),
                (Input::Picture(source), None) if is_reference(name) => {
                    faults.extend(
                        self.check_mesh_map(name)
                            .filter(|_| name.starts_with(MESH_MAP)),
                    );
                    pictures.supplied.insert(name.clone(), source.clone());
                    walk
                }
                // The flattener says that there is no such input.
                (Input::Picture(_), None) => walk.set(name.as_str(), 0.into()),
                (Input::Picture(source), Some(port)) => {
                    let reference = format!("{INPUT}{name}");
                    pictures.supplied.insert(reference.clone(), source.clone());
                    let Ok(picture) = pictures
                        .get(&reference)
                        .map_err(|error| faults.push(error.on_port(name)))
                    else {
                        return walk;
                    };
                    let (space, output) = match port.kind {
                        Kind::Any if picture.channels() == 1 => ("auto", "grey"),
                        Kind::Any => ("auto", "out"),
                        Kind::Color => ("srgb", "out"),
                        Kind::Vec2 => ("linear", "xy"),
                        Kind::Vec3 => ("linear", "xyz"),
                        Kind::Vec4 => ("linear", "xyzw"),
                        _ => ("linear", "grey"),
                    };
                    let node = Node::new("source/bitmap")
                        .with_value("file", reference.as_str())
                        .with_value("space", space);
                    walk.feed(name.as_str(), node, output)
                }
            }
        })
    }

    fn check_mesh_map(&self, reference: &str) -> Option<Diagnostic> {
        let node_type = self.library.node_type("source/mesh_map")?;
        let known: Vec<String> = node_type.inputs()[0]
            .options
            .iter()
            .map(|map| format!("{MESH_MAP}{map}"))
            .collect();
        let error = || {
            Diagnostic::error(
                Code::UNKNOWN_PORT,
                format!("there is no mesh map `{reference}`"),
            )
            .with_suggestion(reference, &known)
        };
        known.iter().all(|map| map != reference).then(error)
    }
}

pub(crate) fn unknown_output(graph: &Graph, name: &Name) -> Diagnostic {
    let error = Diagnostic::error(
        Code::UNKNOWN_OUTPUT,
        format!("the graph has no output `{name}`"),
    );
    error
        .with_suggestion(name, graph.outputs.keys())
        .at(name.span().clone())
}
