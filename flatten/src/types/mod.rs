//! Finding what a node's `type` stands for.
//!
//! A type that starts with `./` or `../` is a file. Any other is a name, and the first of these
//! that has it wins:
//!
//! 1. the sub-graphs and kernels of the file that the node is written in;
//! 2. the `.ron` files of each library folder;
//! 3. the host's types;
//! 4. the shipped nodes;
//! 5. the files of each library folder that an importer reads.
//!
//! Imported files come last, so that adding an importer never changes a graph that worked without
//! it. The nodes of a shipped graph see only their own file and the shipped nodes.

mod star_outputs;

use star_outputs::Spelled;
use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fmt;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{
    Catalog, Code, Diagnostic, Files, ForeignFile, Graph, Importers, IndexMap, MAX_FILE_BYTES,
    Name, NodeType, Primitive, Source, did_you_mean, is_file_type, resolve_path,
};

/// Past this many distinct names, unknown ones get no suggestion, which keeps a huge broken graph
/// linear.
const MOST_SUGGESTIONS: usize = 2000;

/// Looks types up. It reads each file once, so make a new one to see changes.
pub struct TypeSearch<'a> {
    pub(crate) catalog: &'a dyn Catalog,
    files: &'a dyn Files,
    pub(crate) resolver_files: &'a dyn Files,
    folders: &'a [PathBuf],
    registered: Option<&'a IndexMap<Name, NodeType>>,
    importers: Importers,
    /// The files that have been read, by their canonical paths.
    by_path: HashMap<PathBuf, Result<NodeType, Diagnostic>>,
    /// The names that have been looked up outside the asking file.
    by_name: HashMap<Name, Result<Found, Diagnostic>>,
    /// The warning for each of those that hides another type, until a node has taken it.
    shadow_warnings: HashMap<Name, Diagnostic>,
    spelled: Spelled,
    /// The types in the library folders, with the first file of each. Listing them is slow, so it
    /// waits until it is needed.
    listing: Option<BTreeMap<String, PathBuf>>,
}

/// The file that a graph is written in, which decides the types that its nodes see.
#[derive(Clone)]
pub(crate) struct Home {
    pub(crate) file: Arc<Graph>,
    pub(crate) shipped: bool,
}

/// A type, and where it came from.
#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) node_type: NodeType,
    /// `None` for a sub-graph of the asking file, and for any kernel.
    pub(crate) home: Option<Home>,
    pub(crate) in_same_file: bool,
}

impl<'a> TypeSearch<'a> {
    /// Looks among the shipped nodes, and in `files` for types that are paths.
    pub fn new(catalog: &'a dyn Catalog, files: &'a dyn Files) -> Self {
        Self {
            catalog,
            files,
            resolver_files: files,
            folders: &[],
            registered: None,
            importers: Importers::default(),
            by_path: HashMap::new(),
            by_name: HashMap::new(),
            shadow_warnings: HashMap::new(),
            spelled: Spelled::default(),
            listing: None,
        }
    }

    /// Gives resolvers other files to read than those that types are looked for in.
    pub fn resolver_files(self, resolver_files: &'a dyn Files) -> Self {
        Self {
            resolver_files,
            ..self
        }
    }

    /// Looks in these library folders, in order, before the shipped nodes.
    pub fn folders(self, folders: &'a [PathBuf]) -> Self {
        Self { folders, ..self }
    }

    /// Looks among a host's own types after the library folders and before the shipped nodes.
    pub fn registered(self, types: &'a IndexMap<Name, NodeType>) -> Self {
        Self {
            registered: Some(types),
            ..self
        }
    }

    /// Takes the files of these formats as types too.
    pub fn importers(self, importers: Importers) -> Self {
        Self { importers, ..self }
    }

    /// What `name` stands for in a file.
    pub fn node_type(&mut self, file: &Arc<Graph>, name: &Name) -> Result<NodeType, Diagnostic> {
        let home = Home {
            file: file.clone(),
            shipped: false,
        };
        let mut warnings = Vec::new();
        Ok(self.find(&home, name, &mut warnings)?.node_type)
    }

    /// Every name that a file's nodes could use, in alphabetical order.
    pub fn names(&mut self, file: &Graph) -> Vec<String> {
        let mut names: BTreeSet<String> = self.listing().keys().cloned().collect();
        names.extend(own_names(file).take(MOST_SUGGESTIONS).map(Name::to_string));
        if let Some(registered) = self.registered {
            names.extend(registered.keys().map(Name::to_string));
        }
        names.extend(self.catalog.names().into_iter().map(String::from));
        names.into_iter().collect()
    }

    /// Makes the author's file stand for itself, so that a path back to it is a recursion even
    /// before it is saved.
    pub(crate) fn adopt(&mut self, graph: &Arc<Graph>) {
        if let Some(source) = graph.span.source() {
            let canonical = self.files.canonical(source.path());
            let node_type = NodeType::Graph(graph.clone());
            self.by_path.insert(canonical, Ok(node_type));
        }
    }

    /// What `name` stands for in `home`. The first use of a name that hides another type adds a
    /// warning.
    pub(crate) fn find(
        &mut self,
        home: &Home,
        name: &Name,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Found, Diagnostic> {
        let found = self.look_up(home, name);
        if !home.shipped && !found.as_ref().is_ok_and(|found| found.in_same_file) {
            warnings.extend(self.shadow_warnings.remove(name));
        }
        Ok(self.spell_out_type(found?, home))
    }

    /// The type as it is written.
    fn look_up(&mut self, home: &Home, name: &Name) -> Result<Found, Diagnostic> {
        if let Some(found) = Found::in_own_file(&home.file, name) {
            return Ok(found);
        }
        if home.shipped {
            return match self.catalog.node_type(name) {
                Some(node_type) => Ok(Found::shipped(node_type)),
                None => Err(unknown(format!("there is no shipped node `{name}`"))),
            };
        }
        if is_file_type(name) {
            return self.find_by_path(&home.file, name);
        }
        if let Some(found) = self.by_name.get(name) {
            return found.clone();
        }
        let found = match self.find_by_name(name) {
            Some(found) => found,
            None => Err(self.unknown_name(&home.file, name)),
        };
        self.by_name.insert(name.clone(), found.clone());
        found
    }

    /// A warning for each sub-graph or kernel of a file that hides another type.
    pub(crate) fn shadows(&self, file: &Graph) -> Vec<Diagnostic> {
        let mut warnings = Vec::new();
        for name in own_names(file) {
            if let Some(hidden) = self.candidates(name).first() {
                warnings.push(shadowed(name, "this file's own", hidden));
            }
        }
        warnings
    }

    fn find_by_path(&mut self, file: &Graph, name: &Name) -> Result<Found, Diagnostic> {
        let source = file.span.source();
        let folder = source.map_or(Path::new(""), |source| source.folder());
        let path = resolve_path(folder, name);
        match self.read(name, &path) {
            Some(read) => read.map(Found::external),
            None => {
                let help = "a path is relative to the file that it is written in, \
                            and ends with its extension, such as `.ron`";
                Err(unknown(format!("there is no file `{}`", path.display())).with_help(help))
            }
        }
    }

    /// `None` if nothing has this name.
    fn find_by_name(&mut self, name: &Name) -> Option<Result<Found, Diagnostic>> {
        let mut candidates = self.candidates(name);
        if candidates.is_empty() {
            candidates = self.imported_candidates(name);
        }
        if let [used, hidden, ..] = &candidates[..] {
            let warning = shadowed(name, &used.to_string(), hidden);
            self.shadow_warnings.insert(name.clone(), warning);
        }
        Some(match candidates.into_iter().next()? {
            Candidate::File(path) => self.read(name, &path)?.map(Found::external),
            Candidate::Registered(node_type) => Ok(Found::external(node_type)),
            Candidate::Shipped(node_type) => Ok(Found::shipped(node_type)),
        })
    }

    fn unknown_name(&mut self, file: &Graph, name: &Name) -> Diagnostic {
        let error = unknown(format!("there is no node type `{name}`"));
        if name.ends_with(".ron") || self.importers.accepts(Path::new(name.as_str())) {
            let help = format!("a type that is a file starts with `./`, as in `./{name}`");
            return error.with_help(help);
        }
        if self.by_name.len() <= MOST_SUGGESTIONS
            && let Some(suggestion) = self.suggestion(file, name)
        {
            return error.with_help(suggestion);
        }
        error.with_help("check its spelling, or add the library folder that holds it")
    }

    /// Help that names the type which is spelt nearly so, or else a shipped one that has the name as
    /// an alias.
    fn suggestion(&mut self, file: &Graph, name: &str) -> Option<String> {
        if let Some(help) = did_you_mean(name, self.names(file)) {
            return Some(help);
        }
        let letters = |text: &str| text.to_lowercase().replace([' ', '_', '-'], "");
        let wanted = letters(name.rsplit('/').next()?);
        let has_alias = |shipped: &&str| {
            let node_type = self.catalog.node_type(shipped);
            node_type.is_some_and(|one| one.aliases().iter().any(|alias| letters(alias) == wanted))
        };
        let shipped = self.catalog.names().into_iter().find(has_alias)?;
        Some(format!("did you mean `{shipped}`?"))
    }

    /// The `.ron` files, the host's type and the shipped node of this name, in that order.
    fn candidates(&self, name: &str) -> Vec<Candidate> {
        let mut candidates = self.library_files(name, &["ron"]);
        if let Some(node_type) = self.registered.and_then(|types| types.get(name)) {
            candidates.push(Candidate::Registered(node_type.clone()));
        }
        if let Some(node_type) = self.catalog.node_type(name) {
            candidates.push(Candidate::Shipped(node_type));
        }
        candidates
    }

    /// The files of this name that an importer reads.
    fn imported_candidates(&mut self, name: &str) -> Vec<Candidate> {
        let extensions: Vec<&str> = self.importers.extensions().collect();
        let mut candidates = self.library_files(name, &extensions);
        // Only a listing finds an extension that is not in lower case.
        if candidates.is_empty()
            && let Some(path) = self.listing().get(&name.replace('\\', "/"))
        {
            candidates.push(Candidate::File(path.clone()));
        }
        candidates
    }

    /// The library folders' files that have this name and one of these extensions.
    fn library_files(&self, name: &str, extensions: &[&str]) -> Vec<Candidate> {
        let mut paths = Vec::new();
        for folder in self.folders {
            for extension in extensions {
                let relative = resolve_path(Path::new(""), &format!("{name}.{extension}"));
                let path = folder.join(&relative);
                if stays_inside(&relative) && self.exists(&path) {
                    paths.push(path);
                }
            }
        }
        paths.dedup_by_key(|path| self.files.canonical(path));
        paths.into_iter().map(Candidate::File).collect()
    }

    /// A file that is there but cannot be read counts, so that reading it reports why.
    fn exists(&self, path: &Path) -> bool {
        const ABSENT: [ErrorKind; 4] = [
            ErrorKind::NotFound,
            ErrorKind::NotADirectory,
            ErrorKind::InvalidInput,
            ErrorKind::InvalidFilename,
        ];
        match self.files.read(path, 0) {
            Ok(_) => true,
            Err(error) => !ABSENT.contains(&error.kind()),
        }
    }

    fn listing(&mut self) -> &BTreeMap<String, PathBuf> {
        self.listing.get_or_insert_with(|| {
            let mut listing = BTreeMap::new();
            for folder in self.folders {
                for relative in self.files.list(folder).unwrap_or_default() {
                    if let Some(name) = type_name_of(&relative, &self.importers) {
                        listing.entry(name).or_insert(folder.join(relative));
                    }
                }
            }
            listing
        })
    }

    /// The type in a file, or `None` if there is no such file.
    fn read(&mut self, name: &str, path: &Path) -> Option<Result<NodeType, Diagnostic>> {
        let canonical = self.files.canonical(path);
        if let Some(read) = self.by_path.get(&canonical) {
            return Some(read.clone());
        }
        let read = match self.files.read(path, MAX_FILE_BYTES) {
            Ok(bytes) => self.decode(name, path, bytes),
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => {
                let message = format!("cannot read `{}`: {error}", path.display());
                Err(unknown(message))
            }
        };
        self.by_path.insert(canonical, read.clone());
        Some(read)
    }

    fn decode(&self, name: &str, path: &Path, bytes: Vec<u8>) -> Result<NodeType, Diagnostic> {
        let file = ForeignFile::new(path, &bytes, self.files);
        match self.importers.import(&file) {
            Some(imported) => Ok(NodeType::Graph(Arc::new(imported?))),
            None => NodeType::read(name, &Source::decode(path, bytes)?),
        }
    }
}

impl Found {
    fn in_own_file(file: &Graph, name: &Name) -> Option<Self> {
        let node_type = match file.subgraphs.get(name) {
            Some(graph) => NodeType::Graph(graph.clone()),
            None => {
                let kernel = file.kernels.get(name)?.clone();
                NodeType::Primitive(Arc::new(Primitive::new(name.clone(), kernel)))
            }
        };
        Some(Self {
            node_type,
            home: None,
            in_same_file: true,
        })
    }

    /// A type from another file, or from the host.
    fn external(node_type: NodeType) -> Self {
        let home = match &node_type {
            NodeType::Graph(file) => Some(Home {
                file: file.clone(),
                shipped: false,
            }),
            NodeType::Primitive(_) => None,
        };
        Self {
            node_type,
            home,
            in_same_file: false,
        }
    }

    fn shipped(node_type: NodeType) -> Self {
        let mut found = Self::external(node_type);
        if let Some(home) = &mut found.home {
            home.shipped = true;
        }
        found
    }
}

/// Something outside the asking file that has the name which is being looked up.
enum Candidate {
    File(PathBuf),
    Registered(NodeType),
    Shipped(NodeType),
}

impl fmt::Display for Candidate {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::File(path) => write!(f, "`{}`", path.display()),
            Self::Registered(_) => f.write_str("the host's node"),
            Self::Shipped(_) => f.write_str("the shipped node"),
        }
    }
}

/// The names of a file's sub-graphs and kernels.
fn own_names(file: &Graph) -> impl Iterator<Item = &Name> {
    file.subgraphs.keys().chain(file.kernels.keys())
}

/// Whether a path leads only downwards from the folder that it is joined to.
fn stays_inside(relative: &Path) -> bool {
    let is_plain = |part| matches!(part, Component::Normal(_));
    relative.components().all(is_plain)
}

/// The type that a file in a library folder is, if it is one.
fn type_name_of(relative: &Path, importers: &Importers) -> Option<String> {
    let (name, extension) = relative.to_str()?.rsplit_once('.')?;
    let is_type = extension == "ron" || importers.accepts(relative);
    is_type.then(|| name.replace('\\', "/"))
}

fn unknown(message: String) -> Diagnostic {
    Diagnostic::error(Code::UNKNOWN_TYPE, message)
}

fn shadowed(name: &Name, used: &str, hidden: &Candidate) -> Diagnostic {
    let message = format!("for the type `{name}`, {used} hides {hidden}");
    Diagnostic::warning(Code::SHADOWED, message)
        .with_help("rename it, unless that is what you want")
        .at(name.span().clone())
}
