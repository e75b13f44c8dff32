//! Finding what a node's `type` stands for.

use std::collections::{BTreeSet, HashMap};
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use texgraph_graph_model::{
    Catalog, Code, Diagnostic, Files, Graph, IndexMap, MAX_FILE_BYTES, Name, NodeType, Primitive,
    Source, is_file_type, resolve_path,
};

/// The places where types are looked up. It reads each file once, so make a new one to see changes.
pub struct TypeSearch<'a> {
    pub(crate) catalog: &'a dyn Catalog,
    files: &'a dyn Files,
    folders: &'a [PathBuf],
    registered: Option<&'a IndexMap<Name, NodeType>>,
    read: HashMap<PathBuf, Result<NodeType, Diagnostic>>,
    /// What each name is outside any file, which the first use of it finds out.
    named: HashMap<Name, Result<Found, Diagnostic>>,
    outside_names: Option<BTreeSet<String>>,
}

/// The file that a graph is written in, which decides the types that its nodes see.
#[derive(Clone)]
pub(crate) struct Home {
    pub(crate) file: Arc<Graph>,
    pub(crate) shipped: bool,
}

#[derive(Clone)]
pub(crate) struct Found {
    pub(crate) node_type: NodeType,
    /// `None` for a sub-graph or a kernel of the asking file, and for a kernel with a file to itself.
    pub(crate) home: Option<Home>,
    pub(crate) in_same_file: bool,
}

impl Found {
    fn outside(node_type: NodeType, shipped: bool) -> Self {
        let home = if let NodeType::Graph(file) = &node_type {
            Some(Home {
                file: file.clone(),
                shipped,
            })
        } else {
            None
        };
        Self {
            node_type,
            home,
            in_same_file: false,
        }
    }
}

/// Past this many distinct names, unknown ones get no suggestion, which keeps a huge broken graph linear.
const MOST_SUGGESTIONS: usize = 2000;

impl<'a> TypeSearch<'a> {
    /// Looks among the shipped nodes, and in `files` for types that are paths.
    pub fn new(catalog: &'a dyn Catalog, files: &'a dyn Files) -> Self {
        let (read, named) = Default::default();
        Self {
            catalog,
            files,
            folders: &[],
            registered: None,
            read,
            named,
            outside_names: None,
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

    /// What `name` stands for in a file.
    pub fn node_type(&mut self, file: &Arc<Graph>, name: &Name) -> Result<NodeType, Diagnostic> {
        let home = Home {
            file: file.clone(),
            shipped: false,
        };
        self.find(&home, name, &mut Vec::new())
            .map(|found| found.node_type)
    }

    /// Every name that a file's nodes could use, in alphabetical order.
    pub fn names(&mut self, file: &Graph) -> Vec<String> {
        let outside = self.outside_names.get_or_insert_with(|| {
            let listed = self
                .folders
                .iter()
                .flat_map(|folder| self.files.list(folder).unwrap_or_default());
            let listed = listed
                .filter_map(|path| Some(path.to_str()?.strip_suffix(".ron")?.replace('\\', "/")));
            let registered = self
                .registered
                .into_iter()
                .flat_map(IndexMap::keys)
                .map(Name::as_str);
            registered
                .chain(self.catalog.names())
                .map(String::from)
                .chain(listed)
                .collect()
        });
        let own = file
            .subgraphs
            .keys()
            .chain(file.kernels.keys())
            .take(MOST_SUGGESTIONS)
            .map(Name::to_string);
        own.chain(outside.iter().cloned())
            .collect::<BTreeSet<_>>()
            .into_iter()
            .collect()
    }

    /// Makes the author's file stand for itself, so that a path back to it is a recursion even before it is saved.
    pub(crate) fn adopt(&mut self, graph: &Arc<Graph>) {
        if let Some(source) = graph.span.source() {
            self.read.insert(
                self.files.canonical(source.path()),
                Ok(NodeType::Graph(graph.clone())),
            );
        }
    }

    pub(crate) fn find(
        &mut self,
        home: &Home,
        name: &Name,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Found, Diagnostic> {
        let kernel = |kernel: &Arc<_>| {
            NodeType::Primitive(Arc::new(Primitive::new(name.clone(), Arc::clone(kernel))))
        };
        let own = home.file.subgraphs.get(name).cloned().map(NodeType::Graph);
        if let Some(node_type) = own.or_else(|| home.file.kernels.get(name).map(kernel)) {
            return Ok(Found {
                node_type,
                home: None,
                in_same_file: true,
            });
        }
        let unknown = |message: String| Diagnostic::error(Code::UNKNOWN_TYPE, message);
        if home.shipped {
            let found = self
                .catalog
                .node_type(name)
                .map(|node_type| Found::outside(node_type, true));
            return found.ok_or_else(|| unknown(format!("there is no shipped node `{name}`")));
        }
        if is_file_type(name) {
            let folder = home
                .file
                .span
                .source()
                .map_or(Path::new(""), |source| source.folder());
            let path = resolve_path(folder, name);
            let missing = || {
                Err(unknown(format!("there is no file `{}`", path.display()))
                    .with_help("a path is relative to the file that it is written in, and ends with `.ron`"))
            };
            return self
                .read(name, &path)
                .unwrap_or_else(missing)
                .map(|node_type| Found::outside(node_type, false));
        }
        if let Some(found) = self.named.get(name) {
            return found.clone();
        }
        let found = self.find_outside(name, warnings).unwrap_or_else(|| {
            let error = unknown(format!("there is no node type `{name}`"));
            let help = match name.ends_with(".ron") {
                true => Some(format!(
                    "a type that is a file starts with `./`, as in `./{name}`"
                )),
                false if self.named.len() > MOST_SUGGESTIONS => None,
                false => texgraph_graph_model::did_you_mean(name, self.names(&home.file)),
            };
            Err(error.with_help(help.unwrap_or(
                "`texgraph nodes` lists the types, and `--lib` adds a folder of them".into(),
            )))
        });
        self.named.insert(name.clone(), found.clone());
        found
    }

    fn find_outside(
        &mut self,
        name: &Name,
        warnings: &mut Vec<Diagnostic>,
    ) -> Option<Result<Found, Diagnostic>> {
        let mut places = self.places(name).into_iter();
        let first = places.next()?;
        if let Some(hidden) = places.next() {
            warnings.push(shadowed(name, &first.to_string(), &hidden));
        }
        match first {
            Place::File(path) => Some(
                self.read(name, &path)?
                    .map(|node_type| Found::outside(node_type, false)),
            ),
            Place::Registered(node_type) => Some(Ok(Found::outside(node_type, false))),
            Place::Shipped(node_type) => Some(Ok(Found::outside(node_type, true))),
        }
    }

    /// A warning for each sub-graph or kernel of a file that hides another type.
    pub(crate) fn shadows(&self, file: &Graph) -> Vec<Diagnostic> {
        let own = file.subgraphs.keys().chain(file.kernels.keys());
        own.filter_map(|name| {
            Some(shadowed(
                name,
                "this file's own",
                self.places(name).first()?,
            ))
        })
        .collect()
    }

    /// Everywhere outside a file that has a type of this name, in the order of the search.
    fn places(&self, name: &str) -> Vec<Place> {
        let relative = resolve_path(Path::new(""), &format!("{name}.ron"));
        let stays_inside = relative
            .components()
            .all(|part| matches!(part, Component::Normal(_)));
        let absent = [
            ErrorKind::NotFound,
            ErrorKind::NotADirectory,
            ErrorKind::InvalidInput,
            ErrorKind::InvalidFilename,
        ];
        let mut paths: Vec<PathBuf> = (self.folders.iter().filter(|_| stays_inside))
            .map(|folder| folder.join(&relative))
            .filter(|path| {
                !self
                    .files
                    .read(path, 0)
                    .is_err_and(|error| absent.contains(&error.kind()))
            })
            .collect();
        paths.dedup_by_key(|path| self.files.canonical(path));
        let registered = self
            .registered
            .and_then(|types| types.get(name))
            .cloned()
            .map(Place::Registered);
        paths
            .into_iter()
            .map(Place::File)
            .chain(registered)
            .chain(self.catalog.node_type(name).map(Place::Shipped))
            .collect()
    }

    /// `None` if there is no such file.
    fn read(&mut self, name: &str, path: &Path) -> Option<Result<NodeType, Diagnostic>> {
        let canonical = self.files.canonical(path);
        if let Some(read) = self.read.get(&canonical) {
            return Some(read.clone());
        }
        let read = match self.files.read(path, MAX_FILE_BYTES) {
            Ok(bytes) => {
                Source::decode(path, bytes).and_then(|source| NodeType::read(name, &source))
            }
            Err(error) if error.kind() == ErrorKind::NotFound => return None,
            Err(error) => Err(Diagnostic::error(
                Code::UNKNOWN_TYPE,
                format!("cannot read `{}`: {error}", path.display()),
            )),
        };
        Some(self.read.entry(canonical).or_insert(read).clone())
    }
}

enum Place {
    File(PathBuf),
    Registered(NodeType),
    Shipped(NodeType),
}

impl std::fmt::Display for Place {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::File(path) => write!(f, "`{}`", path.display()),
            Self::Registered(_) => f.write_str("the host's node"),
            Self::Shipped(_) => f.write_str("the shipped node"),
        }
    }
}

fn shadowed(name: &Name, used: &str, hidden: &Place) -> Diagnostic {
    Diagnostic::warning(
        Code::SHADOWED,
        format!("for the type `{name}`, {used} hides {hidden}"),
    )
    .with_help("rename it, unless that is what you want")
    .at(name.span().clone())
}
