//! A host's long-lived handle on texgraph.

mod compile;
mod fold;
mod shared;

pub(crate) use shared::SharedResolver;

use crate::destination::Destination;
use crate::files_read::Recorder;
use crate::inputs::Role;
use crate::mesh::KnownMeshes;
use crate::pictures::KnownPictures;
use crate::project::check_library_folder;
use crate::temporary::Sweeper;
use crate::{Config, FilesRead, Project};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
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
    project: Option<Arc<Project>>,
    /// Its last resolver is the table of tokens.
    pub(crate) resolvers: Chain,
    pub(crate) functions: texgraph_expr::Functions,
    types: Types,
    compiler: Compiler,
    /// Shared with what it compiles, for which presets' expressions are compiled later.
    formula_compiler: Arc<Mutex<Compiler>>,
    pictures: KnownPictures,
    pub(crate) meshes: KnownMeshes,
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
        let runtime = new_runtime(&config);
        Self::on_runtime(config, runtime)
    }

    /// Like [`Config::device`], for a host whose window opens after its session has started.
    ///
    /// It keeps all its settings, and forgets the images that it had in memory. Siblings and renders
    /// that exist already stay where they were.
    #[cfg(feature = "gpu")]
    pub fn move_to_device(&mut self, device: crate::wgpu::Device, queue: crate::wgpu::Queue) {
        self.config = self.config.clone().device(device, queue);
        self.runtime = new_runtime(&self.config);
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
        let mut sibling = Self::on_runtime(self.config.clone(), self.runtime.clone());
        sibling.set_project(self.project.clone());
        sibling.types.files.share_sources_of(&self.types.files);
        sibling
    }

    /// A [`sibling`](Self::sibling) that takes over the kernels, pictures and meshes that an earlier
    /// one has checked and read.
    ///
    /// A thread that compiles each edit so follows this session's project and tokens, and does not
    /// start cold. Nothing is taken from a session that is no sibling.
    ///
    /// ```
    /// let mut session = texgraph::Session::default();
    /// let for_first_edit = session.sibling();
    /// session.set_tokens(Default::default());
    /// let for_second_edit = session.sibling_after(for_first_edit);
    /// ```
    pub fn sibling_after(&self, earlier: Self) -> Self {
        let mut sibling = self.sibling();
        if Arc::ptr_eq(&self.runtime, &earlier.runtime) {
            sibling.types.library = earlier.types.library;
            sibling.compiler = earlier.compiler;
            sibling.formula_compiler = earlier.formula_compiler;
            sibling.pictures = earlier.pictures;
            sibling.meshes = earlier.meshes;
        }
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
            formula_compiler: Arc::new(Mutex::new(Compiler::new(
                own.functions.clone(),
                Default::default(),
            ))),
            functions: own.functions,
            pictures: KnownPictures::new(own.files),
            meshes: KnownMeshes::default(),
            runtime,
            disk_cache: own.disk_cache,
            sweeper: Sweeper::default(),
            config,
            project: None,
        }
    }

    pub(crate) fn destination(&self) -> &Destination {
        &self.config.destination
    }

    pub(crate) fn recorder(&self) -> &Recorder {
        &self.types.files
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

    /// Refuses a [library folder](Config::library) that is neither on the disk nor among the
    /// session's files. Compiling takes such a folder as empty.
    pub fn check_library_folder(&self, folder: impl AsRef<Path>) -> Result<(), Diagnostic> {
        check_library_folder(&*self.config.files, folder.as_ref())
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

    /// The functions that expressions may call.
    pub fn functions(&self) -> &texgraph_expr::Functions {
        &self.functions
    }

    /// The table for `@` keys: the session's own tokens, laid over its project's.
    pub fn tokens(&self) -> Tokens {
        let own = self.config.tokens.clone();
        match &self.project {
            Some(project) => own.over(&project.tokens),
            None => own,
        }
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
        self.config.tokens = tokens;
        self.install_tokens();
    }

    /// Makes the last resolver the session's [`tokens`](Self::tokens).
    fn install_tokens(&mut self) {
        let tokens = self.tokens();
        self.resolvers.pop();
        self.resolvers = std::mem::take(&mut self.resolvers).with(tokens);
    }

    /// Takes a project's libraries and tokens, in place of those of any project before. The
    /// session's own folders are searched first, and its own tokens win. [`Project`] has an example.
    pub fn set_project(&mut self, project: Option<Arc<Project>>) {
        let files = &self.config.files;
        let mut folders = self.config.folders.clone();
        for folder in project.iter().flat_map(|project| project.libraries()) {
            // A folder that was searched twice would seem to hide its own types.
            let real = files.canonical(folder);
            if folders.iter().all(|known| files.canonical(known) != real) {
                folders.push(folder.clone());
            }
        }
        self.types.folders = folders;
        self.types.files.set_project(project.as_deref());
        self.project = project;
        self.install_tokens();
    }

    /// The project that was last [set](Self::set_project).
    pub fn project(&self) -> Option<&Arc<Project>> {
        self.project.as_ref()
    }

    pub(crate) fn read(&self, path: &Path, role: Role) -> Result<Vec<u8>, Diagnostic> {
        match self.types.files.read_as(role, None, path, MAX_FILE_BYTES) {
            Ok((bytes, _)) => Ok(bytes),
            Err(error) => Err(cannot_read(path, &error)),
        }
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

    /// Adds a [library folder](Config::library), which is searched after the session's others and
    /// before its project's.
    ///
    /// ```
    /// let mut session = texgraph::Session::default();
    /// session.add_library_folder("studio/nodes");
    /// assert_eq!(session.library_folders().len(), 1);
    /// session.remove_library_folder("studio/nodes");
    /// assert!(session.library_folders().is_empty());
    /// ```
    pub fn add_library_folder(&mut self, folder: impl Into<PathBuf>) {
        let folder = folder.into();
        let files = &self.config.files;
        let is_it = |known: &PathBuf| files.canonical(known) == files.canonical(&folder);
        if !self.config.folders.iter().any(is_it) {
            self.config.folders.push(folder);
            self.set_project(self.project.clone());
        }
    }

    /// Removes one of the session's own library folders, spelled as it was given. A project's stay.
    pub fn remove_library_folder(&mut self, folder: impl AsRef<Path>) {
        self.config.folders.retain(|known| known != folder.as_ref());
        self.set_project(self.project.clone());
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

    /// The graph, with an output for each that one such as `"*": "blend.*"` stands for.
    pub fn spell_out_outputs(&self, file: &Arc<Graph>) -> Arc<Graph> {
        self.types.search().spell_out_outputs(file)
    }

    /// Where work runs, which is never `Auto`. Asking opens the device, if there is to be one.
    ///
    /// With a GPU of its own, `Auto` still gives the CPU what that should finish first. Each result
    /// says where it was computed.
    pub fn backend(&self) -> Backend {
        self.runtime.backend()
    }

    /// What was given to [`Config::backend`], if anything was. Asking opens no device.
    pub fn chosen_backend(&self) -> Option<Backend> {
        self.config.chosen_backend
    }

    /// The name of the GPU in use, if there is one.
    pub fn adapter_name(&self) -> Option<String> {
        self.runtime.adapter_name()
    }
}

fn new_runtime(config: &Config) -> Arc<Runtime> {
    let mut options = config.runtime.clone();
    if let Some(cache) = &config.disk_cache {
        options = options.disk_cache(cache.clone());
    }
    Arc::new(Runtime::new(
        options.fingerprint(env!("TEXGRAPH_FINGERPRINT")),
    ))
}

pub(crate) fn cannot_read(path: &Path, error: &std::io::Error) -> Diagnostic {
    let message = match error.kind() {
        std::io::ErrorKind::NotFound => format!("there is no file `{}`", path.display()),
        _ => format!("cannot read `{}`: {error}", path.display()),
    };
    Diagnostic::error(Code::IO, message)
}
