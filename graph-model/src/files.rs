//! How files reach the library.

use std::collections::{BTreeMap, HashSet};
use std::io::{self, Read};
use std::path::{Component, Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

/// The host's files: graphs, kernels and pictures.
pub trait Files: Send + Sync {
    /// A file's bytes. The caller refuses a file longer than `limit`, so reading may stop just past
    /// that.
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>>;

    /// The files in a library folder and the folders below it, relative to it. They fill palettes
    /// and suggestions.
    fn list(&self, _folder: &Path) -> io::Result<Vec<PathBuf>> {
        Ok(Vec::new())
    }

    /// One name for a file, whichever way it is reached.
    fn canonical(&self, path: &Path) -> PathBuf {
        without_parents(path)
    }
}

/// The host's files, where bakes and documents are written too.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::{Files, MemoryFiles, WriteFiles};
///
/// let files = MemoryFiles::default();
/// files.write("notes.txt".as_ref(), b"dry")?;
/// assert_eq!(files.read("notes.txt".as_ref(), 100)?, b"dry");
/// # Ok::<(), std::io::Error>(())
/// ```
pub trait WriteFiles: Files {
    /// Makes or replaces a file, and its folder if need be. A bake writes none until it has encoded
    /// them all.
    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()>;
}

/// Joins a path, as a graph file writes it, to that file's folder. Either kind of slash separates
/// its parts.
pub fn resolve_path(folder: &Path, written: &str) -> PathBuf {
    // `..` is left to the file system, since it may follow a link.
    folder
        .join(written.replace('\\', "/"))
        .components()
        .filter(|part| *part != Component::CurDir)
        .collect()
}

/// Whether a node's type is a path to a file, and not a name to look up.
pub fn is_file_type(type_name: &str) -> bool {
    let starts = ["./", "../", ".\\", "..\\"];
    let is_relative = starts.iter().any(|start| type_name.starts_with(start));
    // On Windows no relative path leads to another drive.
    is_relative || (cfg!(windows) && Path::new(type_name).is_absolute())
}

/// A path with each `.` and `..` worked out from its text alone.
fn without_parents(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => {
                plain.pop();
            }
            part => plain.push(part),
        }
    }
    plain
}

/// The machine's file system.
#[derive(Clone, Copy, Debug, Default)]
pub struct DiskFiles;

impl Files for DiskFiles {
    fn read(&self, path: &Path, limit: usize) -> io::Result<Vec<u8>> {
        let file = std::fs::File::open(path)?;
        // One byte past the limit shows the caller that the file is too long.
        let most = (limit as u64).saturating_add(1);
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(file.metadata()?.len().min(most) as usize)?;
        file.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let mut found = Vec::new();
        let mut pending = vec![PathBuf::new()];
        let mut seen = HashSet::new();
        while let Some(relative) = pending.pop() {
            let whole = folder.join(&relative);
            // A link may lead back to a folder that has been listed.
            if !seen.insert(self.canonical(&whole)) {
                continue;
            }
            // The list only fills palettes and suggestions, so what cannot be read is left out.
            let Ok(entries) = std::fs::read_dir(whole) else {
                continue;
            };
            for entry in entries.flatten() {
                let name = entry.file_name();
                if name.as_encoded_bytes().starts_with(b".") {
                    continue;
                }
                if entry.path().is_dir() {
                    pending.push(relative.join(name));
                } else {
                    found.push(relative.join(name));
                }
            }
        }
        found.sort();
        Ok(found)
    }

    fn canonical(&self, path: &Path) -> PathBuf {
        std::fs::canonicalize(path).unwrap_or_else(|_| without_parents(path))
    }
}

/// Files held in memory. Clones share them, so a host can keep one and change a file later.
///
/// ```
/// # use texgraph_graph_model as texgraph;
/// use texgraph::{Files, MemoryFiles};
///
/// let files = MemoryFiles::default();
/// files.insert("parts/edge.ron", "Graph()");
/// assert_eq!(files.read("parts/../parts/edge.ron".as_ref(), 100).unwrap(), b"Graph()");
/// ```
#[derive(Clone, Debug, Default)]
pub struct MemoryFiles(Arc<RwLock<BTreeMap<PathBuf, Vec<u8>>>>);

impl MemoryFiles {
    /// Adds a file, or replaces it.
    pub fn insert(&self, path: impl AsRef<Path>, bytes: impl Into<Vec<u8>>) {
        self.0
            .write()
            .unwrap_or_else(PoisonError::into_inner)
            .insert(without_parents(path.as_ref()), bytes.into());
    }
}

impl Files for MemoryFiles {
    fn read(&self, path: &Path, _limit: usize) -> io::Result<Vec<u8>> {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        files
            .get(&without_parents(path))
            .cloned()
            .ok_or_else(|| io::ErrorKind::NotFound.into())
    }

    fn list(&self, folder: &Path) -> io::Result<Vec<PathBuf>> {
        let files = self.0.read().unwrap_or_else(PoisonError::into_inner);
        let folder = without_parents(folder);
        Ok(files
            .keys()
            .filter_map(|path| path.strip_prefix(&folder).ok())
            .map(Path::to_owned)
            .collect())
    }
}

impl WriteFiles for MemoryFiles {
    fn write(&self, path: &Path, bytes: &[u8]) -> io::Result<()> {
        self.insert(path, bytes);
        Ok(())
    }
}
