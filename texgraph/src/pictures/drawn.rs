//! A picture that is not read from a file, but drawn or baked when a pass first needs it.

use std::sync::{Arc, OnceLock};
use texgraph_compiler::{Key, PictureInfo};
use texgraph_images::{Content, Format, Image, Picture, layout};
use texgraph_runtime::{LazyPicture, Loading, RunError};

/// Starts the reference to one.
pub(crate) const DRAWN: &str = "drawn:";

type Draw = dyn Fn(&Loading) -> Result<Image, String> + Send + Sync;

pub(crate) struct DrawnPicture {
    /// Stands for the settings and the files that it is drawn from.
    pub(crate) key: Key,
    pub(crate) info: PictureInfo,
    pub(crate) working_bytes: u64,
    pub(crate) draw: Box<Draw>,
    /// Set only when the host asks for the texels.
    pub(crate) kept: OnceLock<Option<Picture>>,
}

impl DrawnPicture {
    pub(super) fn picture(&self) -> Option<&Picture> {
        let as_picture = if self.info.is_linear() {
            Picture::linear
        } else {
            Picture::new
        };
        let draw = || {
            Loading::unwatched(|loading| self.load(loading))
                .ok()
                .map(as_picture)
        };
        self.kept.get_or_init(draw).as_ref()
    }

    /// Its values as they are, in 16 bits.
    pub(crate) fn to_png(&self) -> Option<Vec<u8>> {
        let image = Loading::unwatched(|loading| self.load(loading)).ok()?;
        let content = match image.channels() {
            1 => Content::Float,
            _ => Content::Vec4,
        };
        let files = layout("drawn", &[("values", content)], Format::Png16, None).ok()?;
        Some(files[0].encode(image.size(), &[&image]).ok()?.bytes)
    }
}

impl LazyPicture for DrawnPicture {
    fn key(&self) -> Option<Key> {
        Some(self.key)
    }

    fn working_bytes(&self) -> u64 {
        self.working_bytes
    }

    fn load(&self, loading: &Loading) -> Result<Arc<Image>, RunError> {
        let failure = |cause| RunError::Picture {
            key: self.key,
            message: format!("this cannot be drawn: {cause}"),
        };
        (self.draw)(loading).map(Arc::new).map_err(failure)
    }
}

impl std::fmt::Debug for DrawnPicture {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("DrawnPicture")
            .field("key", &self.key)
            .finish_non_exhaustive()
    }
}
