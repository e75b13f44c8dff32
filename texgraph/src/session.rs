//! A host's long-lived handle on texgraph.

mod compile;
mod fold;
mod shared;

pub(crate) use shared::SharedResolver;

use crate::destination::Destination;
use crate::files_read::Recorder;
use crate::inputs::Role;
use crate::pictures::KnownPictures;
use crate::temporary::Sweeper;
use crate::{Config, FilesRead};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use texgraph_compiler::Compiler;
use texgraph_flatten::TypeSearch;
use texgraph_graph_model::{
    Code, Diagnostic, ForeignFile, Graph, Importers, IndexMap, MAX_FILE_BYTES, Name, NodeType,
    Source,
};
use texgraph_library::Library;
use texgraph_resolvers::{Chain, Expressions, Pictures, Tokens, Variation};
use texgraph_runtime::{Backend, DiskCache, Runtime};

/// The host's resolvers, files and device, and everything that is worth keeping between bakes.
///
/// Keep one for as long as the user works: after an edit it recomputes only what changed. It is
/// `Send`, and so are the [`Render`](crate::Render)s that it starts, which do not borrow it. The
/// crate's front page has an example.
pub struct Session {
    /// With the tokens as they are now.
    config: Config,
    /// Its last resolver is the table of tokens.
    pub(crate) resolvers: Chain,
    pub(crate) functions: texgraph_expr::Functions,
    types: Types,
    compiler: Compiler,
    pictures: KnownPictures,
    pub(crate) runtime: Arc<Runtime>,
    pub(crate) disk_cache: Option<DiskCache>,
    pub(crate) sweeper: Sweeper,
}

/// Everywhere that node types come from.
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
    /// Starts a session. It is cheap: threads and the device are started when they are first
    /// needed.
    pub fn new(config: Config) -> Self {
        let mut options = config.runtime.clone();
        if let Some(cache) = &config.disk_cache {
            options = options.disk_cache(cache.clone());
        }
        let runtime = Runtime::new(options.fingerprint(env!("TEXGRAPH_FINGERPRINT")));
        Self::on_runtime(config, Arc::new(runtime))
    }

    /// Another session like this one, which shares its threads, its device and its caches of images.
    ///
    /// Compiling needs a session to itself. So give a sibling to a thread that compiles, and render
    /// what it makes with either.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Session, Target};
    /// # let graph = Graph::parse(r#"Graph(size: 8, nodes: {"n": (type: "noise/perlin")}, outputs: {"height": "n"})"#)?;
    /// let session = Session::default();
    /// let mut sibling = session.sibling();
    /// let compiling = std::thread::spawn(move || sibling.compile(graph, &Options::default()));
    /// let rendered = session.render(&compiling.join().unwrap(), &[Target::output("height")])?;
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn sibling(&self) -> Self {
        let sibling = Self::on_runtime(self.config.clone(), self.runtime.clone());
        sibling.types.files.share_sources_of(&self.types.files);
        sibling
    }

    fn on_runtime(config: Config, runtime: Arc<Runtime>) -> Self {
        let own = config.clone();
        let resolvers = own
            .resolvers
            .into_iter()
            .fold(Chain::default(), Chain::with);
        Self {
            resolvers: resolvers
                .with(Expressions::new(own.functions.clone()))
                .with(Variation::default())
                .with(Pictures::default())
                .with(own.tokens),
            types: Types {
                library: Library::default(),
                files: Recorder::new(own.files.clone()),
                folders: own.folders,
                registered: own.types,
                importers: own.importers,
            },
            compiler: Compiler::new(own.functions.clone(), own.natives),
            functions: own.functions,
            pictures: KnownPictures::new(own.files),
            runtime,
            disk_cache: own.disk_cache,
            sweeper: Sweeper::default(),
            config,
        }
    }

    pub(crate) fn destination(&self) -> &Destination {
        &self.config.destination
    }

    /// Like [`save_file`](crate::save_file), in the host's [file system](Config::file_system) if it
    /// has given one.
    pub fn save_file(&self, path: impl AsRef<Path>, bytes: &[u8]) -> Result<bool, Diagnostic> {
        self.destination().save(path.as_ref(), bytes)
    }

    /// Whether the session's [files](Config::files) list any in a folder.
    pub fn has_files_in(&self, folder: impl AsRef<Path>) -> bool {
        let listed = self.config.files.list(folder.as_ref());
        listed.is_ok_and(|files| !files.is_empty())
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
        self.config.tokens = tokens.clone();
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
    /// [`take_files_read`](Self::take_files_read), by whatever path. Each comes with the words for
    /// what it writes.
    ///
    /// A bake protects its own graph's files without this. It is for a batch, and for files that
    /// the host writes.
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

    /// Every type that a file's nodes could use, in alphabetical order. What precedes a `/` is a
    /// category.
    pub fn type_names(&self, file: &Graph) -> Vec<String> {
        self.types.search().names(file)
    }

    /// The ports and docs of a type, as the nodes of a file see it.
    pub fn node_type(&self, file: &Arc<Graph>, name: &str) -> Result<NodeType, Diagnostic> {
        self.types.search().node_type(file, &name.into())
    }

    /// Where work runs, which is never `Auto`. Asking opens the device, if there is to be one.
    ///
    /// With a GPU of its own, `Auto` still gives the CPU what that should finish first. Each result
    /// says where it was computed.
    pub fn backend(&self) -> Backend {
        self.runtime.backend()
    }

    /// The name of the GPU in use, if there is one.
    pub fn adapter_name(&self) -> Option<String> {
        self.runtime.adapter_name()
    }
}
