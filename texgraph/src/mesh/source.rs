//! The files of a bake's meshes, which are hashed at every compilation and parsed only when needed.

use super::MeshOptions;
use super::survey::Survey;
use crate::Session;
use crate::files_read::Recorder;
use crate::inputs::Role;
use std::collections::HashMap;
use std::io::ErrorKind as IoErrorKind;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock};
use texgraph_compiler::Key;
use texgraph_graph_model::{Code, Diagnostic, resolve_path};
use texgraph_mesh::{Baker, ErrorKind, Mesh, MeshError, Meshes, Set};

/// A larger file holds more triangles than are allowed.
const MAX_FILE_BYTES: usize = (2 << 30) - 1;

/// The meshes that a session used last, with all that has been worked out about them.
#[derive(Default)]
pub(crate) struct KnownMeshes(Option<Arc<Source>>);

pub(super) struct Source {
    low_path: PathBuf,
    pub(super) low: Arc<Mesh>,
    pub(super) low_key: Key,
    /// Stands for all the files, and for how the low mesh finds the high one.
    pub(super) key: Key,
    high: Option<MeshFile>,
    cage: Option<MeshFile>,
    reach: Option<f32>,
    matches_names: bool,
    /// It is not made while the caches have all that is asked for.
    baker: OnceLock<Result<Baker, Diagnostic>>,
    pub(super) surveys: Mutex<HashMap<Set, Survey>>,
}

impl Session {
    pub(super) fn mesh_source(&mut self, options: &MeshOptions) -> Result<Arc<Source>, Diagnostic> {
        let read = |path: &PathBuf| MeshFile::read(self.recorder(), path);
        let low = read(&options.low)?;
        let high = options.high.as_ref().map(read).transpose()?;
        let cage = options.cage.as_ref().map(read).transpose()?;

        let keys = [&high, &cage].map(|file| file.as_ref().map(|file| file.key));
        let rest = format!("{keys:?} {:?} {}", options.reach, options.matches_names);
        let key = Key::of(&[low.key.as_bytes(), rest.as_bytes()]);
        let known = self.meshes.0.as_ref();
        if let Some(known) = known.filter(|known| known.key == key && known.low_path == low.path) {
            return Ok(known.clone());
        }

        let source = Source {
            low: low.parse()?,
            low_key: low.key,
            low_path: low.path,
            key,
            high,
            cage,
            reach: options.reach,
            matches_names: options.matches_names,
            baker: OnceLock::new(),
            surveys: Mutex::default(),
        };
        Ok(self.meshes.0.insert(Arc::new(source)).clone())
    }
}

impl Source {
    pub(super) fn baker(&self) -> Result<&Baker, Diagnostic> {
        let new_baker = || {
            let mut meshes = Meshes::new(self.low.clone());
            meshes.high = self.high.as_ref().map(MeshFile::parse).transpose()?;
            meshes.cage = self.cage.as_ref().map(MeshFile::parse).transpose()?;
            meshes.reach = self.reach;
            meshes.matches_names = self.matches_names;
            Baker::new(meshes).map_err(|error| self.explain(&error))
        };
        self.baker
            .get_or_init(new_baker)
            .as_ref()
            .map_err(Diagnostic::clone)
    }

    /// An error about the low mesh.
    pub(super) fn explain(&self, error: &MeshError) -> Diagnostic {
        cannot_use(&self.low_path, error)
    }
}

/// A mesh's bytes, and those of the files that it refers to.
struct MeshFile {
    path: PathBuf,
    bytes: Vec<u8>,
    beside: HashMap<String, Vec<u8>>,
    key: Key,
}

impl MeshFile {
    fn read(files: &Recorder, path: &Path) -> Result<Self, Diagnostic> {
        let (bytes, mut key) = read_bytes(files, path, "mesh")?;
        let mut beside = HashMap::new();
        for name in Mesh::files_beside(&bytes) {
            if beside.contains_key(&name) {
                continue;
            }
            let buffer = resolve_path(path.parent().unwrap_or(Path::new("")), &name);
            let help = || {
                format!(
                    "`{}` needs it; copy the two together, or export a GLB",
                    path.display()
                )
            };
            let (bytes, own_key) =
                read_bytes(files, &buffer, "file").map_err(|error| error.with_help(help()))?;
            key = Key::of(&[key.as_bytes(), own_key.as_bytes()]);
            beside.insert(name, bytes);
        }

        // The extension may decide how the bytes are read.
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        Ok(Self {
            key: Key::of(&[key.as_bytes(), extension.as_encoded_bytes()]),
            path: path.into(),
            bytes,
            beside,
        })
    }

    fn parse(&self) -> Result<Arc<Mesh>, Diagnostic> {
        let mut beside = |name: &str| {
            self.beside
                .get(name)
                .cloned()
                .ok_or(format!("`{name}` is missing"))
        };
        let mesh = Mesh::read(&self.bytes, &self.path.to_string_lossy(), &mut beside);
        mesh.map(Arc::new)
            .map_err(|error| cannot_use(&self.path, &error))
    }
}

fn read_bytes(files: &Recorder, path: &Path, what: &str) -> Result<(Vec<u8>, Key), Diagnostic> {
    let shown = path.display();
    let (code, message) = match files.read_as(Role::Mesh, None, path, MAX_FILE_BYTES) {
        Ok((bytes, key)) if bytes.len() <= MAX_FILE_BYTES => return Ok((bytes, key)),
        Ok(_) => (Code::LIMIT, format!("`{shown}` is past the limit of 2 GiB")),
        Err(error) if error.kind() == IoErrorKind::NotFound => {
            (Code::IO, format!("there is no {what} `{shown}`"))
        }
        Err(error) => (Code::IO, format!("cannot read `{shown}`: {error}")),
    };
    Err(Diagnostic::error(code, message))
}

fn cannot_use(path: &Path, error: &MeshError) -> Diagnostic {
    let code = match error.kind {
        ErrorKind::NoUvs => Code::NO_UVS,
        ErrorKind::Limit => Code::LIMIT,
        _ => Code::BAD_MESH,
    };
    let diagnostic = Diagnostic::error(code, format!("cannot use `{}`: {error}", path.display()));
    match &error.help {
        Some(help) => diagnostic.with_help(help),
        None => diagnostic,
    }
}
