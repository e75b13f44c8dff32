//! Finds the pictures that graphs read, and decodes them when they are needed.
//!
//! Compiling hashes each file and reads its header. Its texels are decoded only when a pass reads
//! them, and only ever from bytes that have that hash, so nothing can be cached under the key of a
//! file that has since changed.

#[cfg(feature = "drawing")]
mod drawing;
mod drawn;

pub(crate) use drawn::{DRAWN, DrawnPicture};

use crate::files_read::Recorder;
use crate::mesh::MeshJob;
use std::collections::HashMap;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
#[cfg(feature = "drawing")]
use texgraph_compiler::{Drawing, Drawn};
use texgraph_compiler::{Key, MESH_MAP, PictureInfo, Pictures, is_reference};
use texgraph_graph_model::{Code, Diagnostic, Files, did_you_mean};
use texgraph_images::{
    DecodeError, Image, Picture, PictureHeader, decode, read_header, split_layer,
};
use texgraph_runtime::{LazyPicture, Loading, RunError};

/// Enough for an uncompressed picture of the largest size.
const MAX_PICTURE_BYTES: usize = u32::MAX as usize;
/// A compiled graph holds this much of its pictures' files, which then need not be read again. A
/// pipe cannot be.
const MOST_HELD_BYTES: usize = 32 << 20;
/// What is tried in place of the extension of a picture that is missing, for a suggestion.
const EXTENSIONS: [&str; 14] = [
    "png", "PNG", "jpg", "JPG", "jpeg", "tga", "bmp", "exr", "tif", "tiff", "hdr", "webp", "gif",
    "dds",
];

/// A picture that the host supplies.
#[derive(Clone, Debug)]
pub(crate) enum PictureSource {
    File(PathBuf),
    Memory(Picture, Key),
}

impl PictureSource {
    pub(crate) fn in_memory(picture: Picture) -> Self {
        let planes: Vec<&[u8]> = picture.image().planes().map(bytemuck::cast_slice).collect();
        let key = Key::of(&planes);
        Self::Memory(picture, key)
    }
}

/// A picture that was found, and whose header is sound.
#[derive(Clone, Debug)]
pub(crate) enum Found {
    File(Arc<PictureFile>),
    Memory(Picture, Key),
    Drawn(Arc<DrawnPicture>),
}

impl Found {
    pub(crate) fn channels(&self) -> usize {
        match self {
            Self::File(file) => file.contents.header.channels,
            Self::Memory(picture, _) => picture.image().channels(),
            Self::Drawn(drawn) => drawn.info.channels(),
        }
    }

    fn info(&self) -> PictureInfo {
        let (size, key, is_linear) = match self {
            Self::File(file) => (
                file.contents.header.size,
                file.texels_key(),
                file.contents.header.is_linear,
            ),
            Self::Memory(picture, key) => (picture.image().size(), *key, picture.is_linear()),
            Self::Drawn(drawn) => return drawn.info,
        };
        let info = PictureInfo::new(size, self.channels(), key);
        if is_linear { info.linear() } else { info }
    }

    /// Why it may not be the picture that was meant.
    pub(crate) fn warning(&self) -> Option<Diagnostic> {
        let Self::File(file) = self else { return None };
        let message = format!(
            "`{}`: {}",
            file.path.display(),
            file.contents.header.warning.as_ref()?
        );
        Some(
            Diagnostic::warning(Code::BAD_IMAGE, message)
                .with_help("save the layer that you want by itself"),
        )
    }

    /// The texels, which from now on stay in memory.
    pub(crate) fn picture(&self) -> Option<&Picture> {
        match self {
            Self::File(file) => {
                let decoded = file.decoded.get().cloned().or_else(|| file.decode().ok())?;
                Some(file.decoded.get_or_init(|| decoded))
            }
            Self::Memory(picture, _) => Some(picture),
            Self::Drawn(drawn) => drawn.picture(),
        }
    }

    pub(crate) fn lazy(&self) -> Arc<dyn LazyPicture> {
        match self {
            Self::File(file) => match file.decoded.get() {
                Some(picture) => Arc::new(picture.image().clone()),
                None => file.clone(),
            },
            Self::Memory(picture, _) => Arc::new(picture.image().clone()),
            Self::Drawn(drawn) => drawn.clone(),
        }
    }
}

/// What a session has learnt about some bytes, wherever they are stored.
pub(crate) struct Contents {
    /// That of the file, and of the layer's name if one is named.
    key: Key,
    header: PictureHeader,
    /// Set when decoding fails, so that later compilations report it too.
    damage: OnceLock<DecodeError>,
}

/// A picture's file, as it was when a graph was compiled.
pub(crate) struct PictureFile {
    files: Arc<dyn Files>,
    /// With the layer, if it names one.
    path: PathBuf,
    hash: Key,
    length: usize,
    held: Option<Vec<u8>>,
    contents: Arc<Contents>,
    /// Set only when the host asks for the texels.
    decoded: OnceLock<Picture>,
}

impl PictureFile {
    fn texels_key(&self) -> Key {
        Key::of(&[b"picture", self.contents.key.as_bytes()])
    }

    fn decode(&self) -> Result<Picture, RunError> {
        if let Some(damage) = self.contents.damage.get() {
            return Err(self.failure(cannot_use(&self.path, damage).message()));
        }
        let bytes = match &self.held {
            Some(bytes) => bytes,
            None => &self.read_again()?,
        };
        let error = match decode(bytes, &self.path.to_string_lossy()) {
            Ok(picture) => return Ok(picture),
            Err(error) => error,
        };
        // A lack of memory says nothing about the file, so it is not remembered.
        if let Some(bytes) = error.memory_refused() {
            return Err(RunError::memory_refused(bytes));
        }
        let damage = self.contents.damage.get_or_init(|| error);
        Err(self.failure(cannot_use(&self.path, damage).message()))
    }

    fn read_again(&self) -> Result<Vec<u8>, RunError> {
        match self.files.read(file_of(&self.path), self.length) {
            Ok(bytes) if Key::of(&[&bytes]) == self.hash => Ok(bytes),
            Ok(_) => Err(self.failure(&format!(
                "`{}` changed after the graph was compiled",
                self.path.display()
            ))),
            Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                Err(RunError::memory_refused(self.length as u64))
            }
            Err(error) => Err(self.failure(cannot_read(&self.path, &error).message())),
        }
    }

    fn failure(&self, message: &str) -> RunError {
        RunError::Picture {
            key: self.texels_key(),
            message: message.into(),
        }
    }
}

impl LazyPicture for PictureFile {
    fn key(&self) -> Option<Key> {
        Some(self.texels_key())
    }

    fn working_bytes(&self) -> u64 {
        let reading = if self.held.is_some() {
            0
        } else {
            self.length as u64
        };
        self.contents.header.working_bytes + reading
    }

    fn load(&self, _: &Loading) -> Result<Arc<Image>, RunError> {
        Ok(self.decode()?.image().clone())
    }
}

impl std::fmt::Debug for PictureFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("PictureFile")
            .field("path", &self.path)
            .finish_non_exhaustive()
    }
}

/// What a session keeps from one compilation to the next.
pub(crate) struct KnownPictures {
    /// The host's files. Reading one again is not news to whoever watches what was read.
    files: Arc<dyn Files>,
    /// By their keys.
    contents: HashMap<Key, Arc<Contents>>,
}

impl KnownPictures {
    const MOST: usize = 4096;

    pub(crate) fn new(files: Arc<dyn Files>) -> Self {
        Self {
            files,
            contents: HashMap::new(),
        }
    }

    fn contents(
        &mut self,
        bytes: &[u8],
        hash: Key,
        path: &Path,
    ) -> Result<Arc<Contents>, DecodeError> {
        let name = path.to_string_lossy();
        let key = match split_layer(&name) {
            (_, Some(layer)) => Key::of(&[hash.as_bytes(), layer.as_bytes()]),
            (_, None) => hash,
        };
        if let Some(known) = self.contents.get(&key) {
            return match known.damage.get() {
                Some(damage) => Err(damage.clone()),
                None => Ok(known.clone()),
            };
        }
        let header = read_header(bytes, &name)?;
        if self.contents.len() >= Self::MOST {
            self.contents.clear();
        }
        let contents = Arc::new(Contents {
            key,
            header,
            damage: OnceLock::new(),
        });
        self.contents.insert(key, contents.clone());
        Ok(contents)
    }
}

/// Finds the pictures of one compilation, each once.
pub(crate) struct PictureFinder<'a> {
    files: &'a Recorder,
    known: &'a mut KnownPictures,
    held_bytes: usize,
    /// What the host gave for references that are not paths.
    pub(crate) supplied: HashMap<String, PictureSource>,
    /// What bakes the mesh maps that are not supplied, or why nothing can.
    pub(crate) mesh: Option<Result<Arc<MeshJob>, Diagnostic>>,
    found: HashMap<String, Result<Found, Diagnostic>>,
    /// By their settings and their file.
    #[cfg(feature = "drawing")]
    drawings: HashMap<(String, Option<PathBuf>), Result<Drawn, Diagnostic>>,
}

impl<'a> PictureFinder<'a> {
    pub(crate) fn new(files: &'a Recorder, known: &'a mut KnownPictures) -> Self {
        Self {
            files,
            known,
            held_bytes: 0,
            supplied: HashMap::new(),
            mesh: None,
            found: HashMap::new(),
            #[cfg(feature = "drawing")]
            drawings: HashMap::new(),
        }
    }

    /// The pictures that have been asked for and can be used, by reference.
    pub(crate) fn found(&self) -> HashMap<String, Found> {
        let mut usable = HashMap::new();
        for (reference, found) in &self.found {
            if let Ok(found) = found {
                usable.insert(reference.clone(), found.clone());
            }
        }
        usable
    }

    /// The picture that a path or a reference such as `meshmap:ao` stands for.
    pub(crate) fn get(&mut self, reference: &str) -> Result<Found, Diagnostic> {
        if let Some(found) = self.found.get(reference) {
            return found.clone();
        }
        let found = match self.supplied.get(reference).cloned() {
            Some(PictureSource::Memory(picture, key)) => Ok(Found::Memory(picture, key)),
            Some(PictureSource::File(path)) => self.find(
                &path,
                "a path that is supplied is relative to the working folder",
            ),
            None if is_reference(reference) => self.baked(reference),
            None => self.find(
                Path::new(reference),
                "a path in a file is relative to that file",
            ),
        };
        self.found.entry(reference.into()).or_insert(found).clone()
    }

    /// The map of the mesh that a reference names.
    fn baked(&self, reference: &str) -> Result<Found, Diagnostic> {
        if let Some((mesh, name)) = self.mesh.clone().zip(reference.strip_prefix(MESH_MAP))
            && let Some(picture) = mesh?.picture(name)
        {
            return Ok(Found::Drawn(Arc::new(picture)));
        }
        let message = format!("this needs `{reference}`, which was not supplied");
        let error = Diagnostic::error(Code::MISSING_IMAGE, message);
        Err(error.with_help(format!("supply a picture under the name `{reference}`")))
    }

    fn find(&mut self, path: &Path, advice: &str) -> Result<Found, Diagnostic> {
        let file = file_of(path);
        let (bytes, hash) = self
            .files
            .read_keyed(file, MAX_PICTURE_BYTES)
            .map_err(|error| match error.kind() {
                ErrorKind::NotFound => Diagnostic::error(
                    Code::MISSING_IMAGE,
                    format!("there is no picture `{}`", file.display()),
                )
                .with_help(self.near(file).unwrap_or(advice.into())),
                _ => cannot_read(path, &error),
            })?;
        let contents = self
            .known
            .contents(&bytes, hash, path)
            .map_err(|error| cannot_use(path, &error))?;
        let length = bytes.len();
        let is_held = self.held_bytes + length <= MOST_HELD_BYTES;
        if is_held {
            self.held_bytes += length;
        }
        Ok(Found::File(Arc::new(PictureFile {
            files: self.known.files.clone(),
            path: path.into(),
            hash,
            length,
            held: is_held.then_some(bytes),
            contents,
            decoded: OnceLock::new(),
        })))
    }

    /// A file that differs only in case or extension, as when a graph moves from Windows to a build
    /// farm.
    fn near(&self, path: &Path) -> Option<String> {
        let (name, stem) = (path.file_name()?.to_str()?, path.file_stem()?.to_str()?);
        let stems = [stem.to_owned(), stem.to_lowercase()];
        let spellings = stems
            .iter()
            .flat_map(|stem| EXTENSIONS.map(|end| format!("{stem}.{end}")));
        did_you_mean(
            name,
            spellings.filter(|name| self.files.read(&path.with_file_name(name), 0).is_ok()),
        )
    }
}

impl Pictures for PictureFinder<'_> {
    fn describe(&mut self, reference: &str) -> Result<PictureInfo, Diagnostic> {
        Ok(self.get(reference)?.info())
    }

    #[cfg(feature = "drawing")]
    fn draw(&mut self, drawing: Drawing<'_>) -> Result<Drawn, Diagnostic> {
        self.drawn(drawing)
    }
}

/// A picture's path, without the layer that it may name.
pub(crate) fn file_of(path: &Path) -> &Path {
    match path.to_str() {
        Some(name) => Path::new(split_layer(name).0),
        None => path,
    }
}

fn cannot_read(path: &Path, error: &io::Error) -> Diagnostic {
    let code = if error.kind() == ErrorKind::OutOfMemory {
        Code::LIMIT
    } else {
        Code::MISSING_IMAGE
    };
    Diagnostic::error(code, format!("cannot read `{}`: {error}", path.display()))
}

fn cannot_use(path: &Path, error: &DecodeError) -> Diagnostic {
    let code = if error.is_too_large() || error.memory_refused().is_some() {
        Code::LIMIT
    } else {
        Code::BAD_IMAGE
    };
    let diagnostic = Diagnostic::error(code, format!("cannot use `{}`: {error}", path.display()));
    match error.help() {
        Some(help) => diagnostic.with_help(help),
        None => diagnostic,
    }
}

/// Decodes the bytes of a picture file, for [`Options::picture`](crate::Options::picture).
///
/// The format is told from the bytes. `name` is for messages, and may choose a layer as a path does.
///
/// ```
/// let error = texgraph::decode_picture(b"not a picture", "mask.png").unwrap_err();
/// assert_eq!(error.code(), texgraph::Code::BAD_IMAGE);
/// ```
pub fn decode_picture(bytes: &[u8], name: &str) -> Result<Picture, Diagnostic> {
    let decoded = texgraph_images::decode(bytes, name);
    decoded.map_err(|error| Diagnostic::error(Code::BAD_IMAGE, error.to_string()))
}
