//! Naming other files in the one that is being changed.

use super::{Edit, refusal};
use crate::relocate::{folder_of, real_folder, relative};
use std::path::{Component, Path, PathBuf};
use texgraph_compiler::is_reference;
use texgraph_graph_model::{Diagnostic, Name, is_file_type};

impl Edit<'_> {
    /// The path of a picture, a font or an SVG as this file should write it: from its own folder,
    /// with `/`.
    ///
    /// ```
    /// # use texgraph::{Document, Session};
    /// let mut document = Document::empty("walls/brick.ron");
    /// document.edit(&mut Session::default(), |edit| {
    ///     assert_eq!(edit.written_path("photos/moss.png")?, "../photos/moss.png");
    ///     assert_eq!(edit.written_type("walls/mortar.ron")?, "./mortar.ron");
    ///     Ok(())
    /// })?;
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn written_path(&self, file: impl AsRef<Path>) -> Result<Name, Diagnostic> {
        let file = file.as_ref();
        let folder = folder_of(&self.file);
        // Links are followed only if need be, so that a linked folder of pictures keeps its name.
        let path = below(file, folder).unwrap_or_else(|| {
            let mut real = real_folder(file.parent().unwrap_or(file));
            real.extend(file.file_name());
            relative(&real, &real_folder(folder)).unwrap_or(real)
        });
        let Some(text) = path.to_str() else {
            let message = format!("the path `{}` is not Unicode", file.display());
            return Err(refusal(message).with_help("rename the file"));
        };
        let start = if is_reference(text) { "./" } else { "" };
        Ok(format!("{start}{}", text.replace('\\', "/")).into())
    }

    /// The type by which this file's nodes are instances of another graph file.
    pub fn written_type(&self, file: impl AsRef<Path>) -> Result<Name, Diagnostic> {
        let path = self.written_path(file)?;
        if is_file_type(&path) {
            return Ok(path);
        }
        Ok(format!("./{path}").into())
    }
}

/// The way down from a folder to a file, if their spellings alone show one.
fn below(file: &Path, folder: &Path) -> Option<PathBuf> {
    let folder = std::path::absolute(Path::new(".").join(folder)).ok()?;
    let file = std::path::absolute(file).ok()?;
    let rest = file.strip_prefix(folder).ok()?;
    let climbs = rest.components().any(|part| part == Component::ParentDir);
    (!climbs).then(|| rest.into())
}
