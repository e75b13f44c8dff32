//! Which files a bake writes, and what rules that out before any work is done.

use crate::custom_preset::Naming;
use crate::map_sets::map_sets;
use crate::paths::real_path;
use crate::recipe::{Recipe, recipes};
use crate::{Compiled, CustomPreset, purpose};
use std::collections::HashMap;
use std::path::{Path, PathBuf};
use texgraph_graph_model::{Code, Diagnostic, Edges, Name, Severity};
use texgraph_images::{Format, Preset};

/// The longest name of a file: in bytes on Linux, and in UTF-16 units on Windows and macOS.
const LONGEST_NAME: usize = 255;

/// Where and how a graph's outputs are written: as `<folder>/<stem>_<output>.png`, unless told
/// otherwise.
#[derive(Clone, Debug)]
pub struct Export {
    pub(crate) folder: PathBuf,
    pub(crate) stem: String,
    format: Format,
    preset: Option<Preset>,
    /// There is none if there is a `preset`.
    pub(crate) custom_preset: Option<CustomPreset>,
    pub(crate) variant: Option<Name>,
    /// For `{seed}`, so that the names for many seeds can be found from one compilation.
    pub(crate) seed: Option<i64>,
    pub(crate) least_fatal: Severity,
}

/// A file that a bake makes.
pub(crate) struct PlannedFile {
    pub(crate) path: PathBuf,
    /// The frame that it shows. For a sheet, the first.
    pub(crate) frame: Compiled,
    pub(crate) recipe: Recipe,
    /// For a sheet, the recipe in each frame. Otherwise it is empty.
    pub(crate) cells: Vec<Recipe>,
}

impl Export {
    /// PNG files in a folder, with no preset.
    pub fn new(folder: impl Into<PathBuf>, stem: impl Into<String>) -> Self {
        Self {
            folder: folder.into(),
            stem: stem.into(),
            format: Format::Png,
            preset: None,
            custom_preset: None,
            variant: None,
            seed: None,
            least_fatal: Severity::Error,
        }
    }

    /// Chooses the files' format.
    pub fn format(self, format: Format) -> Self {
        Self { format, ..self }
    }

    /// Packs and names the maps for an engine, and adds that engine's own files.
    pub fn preset(self, preset: Preset) -> Self {
        Self {
            preset: Some(preset),
            custom_preset: None,
            ..self
        }
    }

    /// Packs and names the maps as a studio's own preset says, in place of any other preset. Its
    /// templates' extensions choose the formats.
    pub fn custom_preset(self, preset: CustomPreset) -> Self {
        Self {
            preset: None,
            custom_preset: Some(preset),
            ..self
        }
    }

    /// Gives a [`CustomPreset`]'s `{variant}` a value, and does nothing else. Without one, the
    /// placeholder is left out together with one separator.
    ///
    /// A name that would lead to another folder is refused, at its span if it is a [`Name`].
    pub fn variant(self, name: impl Into<Name>) -> Self {
        Self {
            variant: Some(name.into()),
            ..self
        }
    }

    /// Writes nothing if there is even a warning.
    pub fn deny_warnings(self) -> Self {
        Self {
            least_fatal: Severity::Warning,
            ..self
        }
    }

    /// The files that a bake would write.
    pub fn paths(&self, compiled: &Compiled) -> Result<Vec<PathBuf>, Diagnostic> {
        Ok(self
            .files(compiled)?
            .into_iter()
            .map(|file| file.path)
            .collect())
    }

    /// Like [`paths`](Self::paths), but fails for whatever a bake would refuse before it ran: an
    /// error in the graph, no outputs, names that collide, a preset that does not fit, or a file
    /// that would replace one that the graph reads.
    ///
    /// ```
    /// # use texgraph::{Code, Export, Graph, Options, Session};
    /// let graph = Graph::parse(r#"Graph(
    ///     nodes: {"n": (type: "noise/perlin")},
    ///     outputs: {"Mask": "n", "mask": "n"},
    /// )"#)?;
    /// let compiled = Session::default().compile(graph, &Options::default());
    /// let error = Export::new("out", "wall").check(&compiled).unwrap_err();
    /// assert_eq!(error.code(), Code::SAME_PATH);
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn check(&self, compiled: &Compiled) -> Result<Vec<PathBuf>, Diagnostic> {
        Ok(self
            .checked_files(compiled)?
            .into_iter()
            .map(|file| file.path)
            .collect())
    }

    /// Refuses paths of which two are the same file, even if only on a system that ignores case.
    pub fn check_distinct<'a>(paths: impl IntoIterator<Item = &'a Path>) -> Result<(), Diagnostic> {
        let lower_case = |path: &Path| path.to_string_lossy().to_lowercase();
        let name_of = |path: &Path| lower_case(path.file_name().unwrap_or_default().as_ref());
        let paths: Vec<&Path> = paths.into_iter().collect();
        let mut uses: HashMap<String, usize> = HashMap::new();
        for path in &paths {
            *uses.entry(name_of(path)).or_default() += 1;
        }
        // Only paths that end alike need the file system's word on their folders.
        let mut seen = HashMap::new();
        for path in paths.into_iter().filter(|path| uses[&name_of(path)] > 1) {
            if let Some(earlier) = seen.insert(lower_case(&real_path(path)), path) {
                return Err(collision(earlier, path));
            }
        }
        Ok(())
    }

    pub(crate) fn checked_files(
        &self,
        compiled: &Compiled,
    ) -> Result<Vec<PlannedFile>, Diagnostic> {
        let files = self.possible_files(compiled)?;
        let writes = files.iter();
        let writes = writes.map(|file| (describe(&file.recipe), file.path.as_path()));
        compiled.0.inputs.check_writes(writes)?;
        Ok(files)
    }

    /// The files, unless they cannot be made. Some may be in the place of one that the graph reads.
    pub(crate) fn possible_files(
        &self,
        compiled: &Compiled,
    ) -> Result<Vec<PlannedFile>, Diagnostic> {
        let is_fatal = |diagnostic: &&Diagnostic| diagnostic.severity() >= self.least_fatal;
        if let Some(fatal) = compiled.diagnostics().iter().find(is_fatal) {
            return Err(fatal.clone().with_severity(Severity::Error));
        }
        if compiled.outputs().is_empty() {
            let error = Diagnostic::error(
                Code::UNKNOWN_OUTPUT,
                "the graph has no outputs, so there is nothing to bake",
            );
            return Err(error.with_help("add one, such as `outputs: {\"height\": \"a_node\"}`"));
        }
        let files = self.files(compiled)?;
        for PlannedFile { recipe, .. } in &files {
            for name in recipe.file.file_name().split('/') {
                check_length(name)?;
            }
        }
        Ok(files)
    }

    /// What the user should know about these files, whatever their texels.
    pub(crate) fn notes<'a>(
        &self,
        compiled: &Compiled,
        recipes: impl Iterator<Item = &'a Recipe>,
    ) -> Vec<String> {
        let mut notes = texgraph_images::notes(
            recipes.map(|recipe| &recipe.file),
            compiled.file_size(),
            self.preset,
        );
        notes.extend(compiled.note_if_still());
        notes.extend_from_slice(compiled.mesh_notes());
        if let Some(preset) = &self.custom_preset {
            notes.extend(preset.notes(compiled));
            if self.format != Format::default() {
                let name = preset.name();
                notes.push(format!(
                    "the format `{}` is not used, since the preset `{name}` chooses its own",
                    self.format
                ));
            }
            return notes;
        }
        let sets = map_sets(compiled, &self.stem, self.preset);
        if self.preset.is_some() || compiled.0.selection.named.is_empty() {
            notes.extend(sets.iter().filter_map(|set| set.left_out(self.preset)));
        }
        let by_name = sets.iter().filter(|set| set.material.is_none());
        let mut names = by_name.flat_map(|set| &set.maps).map(|map| map.name);
        if let Some(preset) = self.preset
            && let Some(name) = names.find(|name| !compiled.0.selection.has_usage(name))
        {
            let known =
                "base_color, normal, roughness, metallic, occlusion, height, emissive and opacity";
            notes.push(format!(
                "`{name}` is written alone, since the `{preset}` preset knows only {known}"
            ));
        }
        if self.format != Format::Exr {
            notes.extend(purpose::guesses(compiled));
        }
        notes
    }

    fn files(&self, compiled: &Compiled) -> Result<Vec<PlannedFile>, Diagnostic> {
        // Unity's GUIDs must differ between folders that hold files of the same names.
        let salt = match self.preset {
            Some(Preset::Unity) => crate::unity::folder_identity(&self.folder),
            _ => String::new(),
        };
        let is_sheet = compiled.0.flipbook.sheet.is_some();
        let mesh = compiled.0.mesh.as_ref();
        let tiles = matches!(compiled.graph().edges, None | Some(Edges::Wrap));
        let wraps = tiles && !is_sheet && mesh.is_none();
        let mut files = Vec::new();
        for frame in compiled.frames() {
            for mut recipe in self.recipes(frame)? {
                recipe.file = recipe.file.with_salt(&salt).with_wrapping(wraps);
                if let Some(mesh) = mesh.filter(|_| self.preset == Some(Preset::Gltf)) {
                    recipe.file = recipe.file.with_model(mesh.model());
                }
                files.push(PlannedFile {
                    path: self.folder.join(recipe.file.file_name()),
                    frame: frame.clone(),
                    recipe,
                    cells: Vec::new(),
                });
            }
        }
        if is_sheet {
            files = join_into_sheets(files, compiled.frames().count())?;
        }
        Self::check_distinct(files.iter().map(|file| file.path.as_path()))?;
        Ok(files)
    }

    /// The files of one frame.
    fn recipes(&self, frame: &Compiled) -> Result<Vec<Recipe>, Diagnostic> {
        let naming = Naming {
            stem: &self.stem,
            variant: self.variant.as_ref(),
            seed: self.seed,
        };
        match &self.custom_preset {
            Some(preset) => preset.recipes(frame, naming),
            None => recipes(frame, &self.stem, self.format, self.preset),
        }
    }
}

/// Makes one file of each that every frame has. The first frame's come first.
fn join_into_sheets(
    mut files: Vec<PlannedFile>,
    frames: usize,
) -> Result<Vec<PlannedFile>, Diagnostic> {
    let differing = |path: &Path| {
        let message = format!(
            "`{}` cannot be a sheet, since its frames are not of one kind",
            path.display()
        );
        Diagnostic::error(Code::WRONG_KIND, message)
            .with_help("give its outputs the same kinds at every `time`")
    };
    let later = files.split_off(files.len().div_ceil(frames));
    for sheet in &mut files {
        sheet.cells.push(sheet.recipe.clone());
    }
    let count = files.len();
    for (position, cell) in later.into_iter().enumerate() {
        let sheet = &mut files[position % count];
        if !sheet
            .recipe
            .matches(&sheet.frame, &cell.recipe, &cell.frame)
        {
            return Err(differing(&cell.path));
        }
        sheet.cells.push(cell.recipe);
    }
    match files.iter().find(|sheet| sheet.cells.len() != frames) {
        Some(sheet) => Err(differing(&sheet.path)),
        None => Ok(files),
    }
}

fn describe(recipe: &Recipe) -> String {
    if recipe.file.is_image() {
        format!("the output `{}`", recipe.file.name())
    } else {
        "the engine's own file".into()
    }
}

fn collision(first: &Path, second: &Path) -> Diagnostic {
    let is_same = real_path(first) == real_path(second);
    let first = first.display();
    let second = second.display();
    let message = if is_same {
        format!("two outputs would both be written to the path `{first}`")
    } else {
        format!("`{first}` and `{second}` are the same path on Windows and macOS")
    };
    Diagnostic::error(Code::SAME_PATH, message)
        .with_help("rename an output or a graph, or bake them to different folders")
}

/// A name that is too long would otherwise fail only when some of the other files had been
/// replaced.
fn check_length(name: &str) -> Result<(), Diagnostic> {
    let length = if cfg!(any(windows, target_os = "macos")) {
        name.encode_utf16().count()
    } else {
        name.len()
    };
    if length <= LONGEST_NAME {
        return Ok(());
    }
    let message = format!(
        "the name `{name}` is too long for a file: \
         its length is {length}, and the limit {LONGEST_NAME}"
    );
    Err(Diagnostic::error(Code::IO, message)
        .with_help("shorten the name of the output or of the graph"))
}
