//! The record `Project(..)`, and the entries of its `bakes`.
//!
//! Reading goes on past an error, so that one run reports them all.

use super::Project;
use super::mesh::{read_mesh, read_split};
use crate::bake_set::Variant;
use crate::options::{Input, Size};
use crate::pictures::PictureSource;
use crate::{BakeSet, CustomPreset, Export, Format, Options};
use std::collections::HashSet;
use std::ops::RangeInclusive;
use std::path::Path;
use std::sync::Arc;
use texgraph_graph_model::{
    Code, Diagnostic, Files, IndexMap, MAX_FILE_BYTES, Name, Reader, Ron, RonData, Severity,
    Source, resolve_path,
};
use texgraph_resolvers::Tokens;

/// The fields that no graph has.
const OWN_FIELDS: [&str; 4] = ["libraries", "tokens", "presets", "bakes"];
const BAKE_FIELDS: &[&str] = &[
    "graph",
    "name",
    "out",
    "preset",
    "format",
    "sizes",
    "seed",
    "seeds",
    "variants",
    "set",
    "pictures",
    "mesh",
    "outputs",
    "materials",
    "time",
    "supersample",
    "frames",
    "sheet",
];

pub(super) fn has_own_field(tree: &Ron) -> bool {
    let is_record = matches!(tree.data(), RonData::Record(..));
    is_record && OWN_FIELDS.iter().any(|field| tree.get(field).is_some())
}

pub(super) fn read_project(
    source: &Arc<Source>,
    files: &dyn Files,
) -> Result<Project, Vec<Diagnostic>> {
    let tree = Ron::read(source).map_err(|error| vec![error])?;
    tree.check_file("Project").map_err(|error| vec![error])?;

    let mut reader = Reader::default();
    let mut project = Project {
        path: source.path().into(),
        libraries: Vec::new(),
        tokens: Tokens::default(),
        tokens_file: None,
        presets: IndexMap::new(),
        bakes: Vec::new(),
        warnings: Vec::new(),
    };
    let known = [&["version"][..], &OWN_FIELDS].concat();
    let mut bakes = None;
    let mut has_broken_preset = false;
    for (field, value) in reader.fields(&tree, "project", &known) {
        match field {
            "version" => reader.check_version(value),
            "libraries" => read_libraries(&mut reader, value, files, &mut project),
            "tokens" => read_tokens(&mut reader, value, files, &mut project),
            "presets" => {
                project.presets = reader.map_with_names(value, read_preset);
                has_broken_preset =
                    value.as_entries().map(<[_]>::len) != Some(project.presets.len());
            }
            "bakes" => bakes = reader.expect(value, "a list of bakes", Ron::as_items),
            _ => {}
        }
    }
    // They name presets, which may be written after them.
    for entry in bakes.unwrap_or_default() {
        let bake = read_bake(&mut reader, entry, &project);
        project.bakes.extend(bake);
    }
    if has_broken_preset {
        let is_follow_on = |found: &Diagnostic| found.code() == Code::UNKNOWN_PRESET;
        reader.diagnostics.retain(|found| !is_follow_on(found));
    }

    if reader.diagnostics.iter().any(Diagnostic::is_error) {
        reader.diagnostics.sort_by_key(|found| !found.is_error());
        return Err(reader.diagnostics);
    }
    project.warnings = reader.diagnostics;
    Ok(project)
}

/// A folder that is missing is only a warning, since version control does not keep an empty one.
fn read_libraries(reader: &mut Reader, list: &Ron, files: &dyn Files, project: &mut Project) {
    for written in reader.names(list) {
        let mut folder = written.to_path();
        if folder.as_os_str().is_empty() {
            folder.push(".");
        }
        if let Err(error) = check_library_folder(files, &folder) {
            reader.report(written.span(), error.with_severity(Severity::Warning));
        }
        project.libraries.push(folder);
    }
}

/// Refuses a folder that is not on the disk, and in which the host's files have nothing.
pub(crate) fn check_library_folder(files: &dyn Files, folder: &Path) -> Result<(), Diagnostic> {
    if folder.is_dir() || files.list(folder).is_ok_and(|listed| !listed.is_empty()) {
        return Ok(());
    }
    let message = format!("there is no library folder `{}`", folder.display());
    Err(Diagnostic::error(Code::IO, message))
}

/// The table itself, or the path of a file that holds it.
fn read_tokens(reader: &mut Reader, value: &Ron, files: &dyn Files, project: &mut Project) {
    let Some(written) = value.as_name() else {
        for (name, token) in reader.map(value, Reader::any) {
            project.tokens = std::mem::take(&mut project.tokens).with(name, token);
        }
        return;
    };
    let path = written.to_path();
    let source = match files.read(&path, MAX_FILE_BYTES) {
        Ok(bytes) => Source::decode(&path, bytes),
        Err(error) => Err(crate::session::cannot_read(&path, &error).at(value.span().clone())),
    };
    let tokens = source.map_err(|error| vec![error]);
    match tokens.and_then(|source| Tokens::read(&source)) {
        Ok(tokens) => project.tokens = tokens,
        Err(errors) => reader.diagnostics.extend(errors),
    }
    project.tokens_file = Some(path);
}

fn read_preset(reader: &mut Reader, name: &Name, entries: &Ron) -> Option<CustomPreset> {
    let read = CustomPreset::read(name, entries);
    read.map_err(|errors| reader.diagnostics.extend(errors))
        .ok()
}

fn read_bake(reader: &mut Reader, entry: &Ron, project: &Project) -> Option<BakeSet> {
    if !entry.is_record("Bake") {
        reader.report_unexpected(entry, "a bake, such as `(graph: \"slab.ron\")`");
        return None;
    }
    let earlier = reader.diagnostics.len();
    let fields = reader.fields(entry, "bake", BAKE_FIELDS);
    let fields: IndexMap<&str, &Ron> = fields.into_iter().collect();
    // A misspelt field is the likelier cause, and has been reported.
    if !fields.contains_key("graph") && reader.diagnostics.len() == earlier {
        let error = Diagnostic::error(Code::SYNTAX, "this bake has no `graph`");
        reader.report(entry.span(), error);
    }
    let graph = fields.get("graph").and_then(|value| reader.text(value));
    let graph = graph.unwrap_or_default();

    let options = read_options(reader, &fields);
    let export = read_export(reader, &fields, &graph.to_path(), project);
    let mut set = BakeSet::new(graph.to_path(), options, export);
    set.span = graph.span().clone();
    if let Some(value) = fields.get("mesh").and_then(|mesh| mesh.get("split")) {
        set = read_each(reader, value, read_split)
            .into_iter()
            .fold(set, BakeSet::split);
    }
    if let Some(value) = fields.get("variants") {
        set.variants = read_variants(reader, value);
    }
    if let Some(value) = fields.get("sizes") {
        set.sizes = read_each(reader, value, read_size);
    }
    if let Some(value) = fields.get("seeds") {
        set = read_each(reader, value, read_seeds)
            .into_iter()
            .fold(set, BakeSet::seeds);
    }
    Some(set)
}

fn read_options(reader: &mut Reader, fields: &IndexMap<&str, &Ron>) -> Options {
    let mut options = Options::default();
    let strings = |names: Vec<Name>| names.iter().map(Name::to_string).collect();
    for (&field, value) in fields {
        match field {
            "set" => {
                for (input, value) in reader.map(value, Reader::any) {
                    options.inputs.insert(input, Input::Value(value));
                }
            }
            "pictures" => {
                for (input, path) in reader.map(value, Reader::text) {
                    let picture = Input::Picture(PictureSource::File(path.to_path()));
                    options.inputs.insert(input, picture);
                }
            }
            "mesh" => options.mesh = read_mesh(reader, value),
            "outputs" => options.outputs = strings(reader.names(value)),
            "materials" => options.materials = strings(reader.names(value)),
            "seed" => options.seed = reader.expect(value, "a whole number", Ron::as_integer),
            "time" => {
                let time = reader.expect(value, "a number", Ron::as_number);
                options.time = time.unwrap_or_default() as f32;
            }
            "supersample" => options.supersample = reader.expect(value, "a count", as_count),
            "frames" => options.frames = reader.expect(value, "a count", as_count),
            "sheet" => {
                let what = "columns and rows, such as `(8, 4)`";
                options.sheet = reader.expect(value, what, as_columns_and_rows);
            }
            _ => {}
        }
    }
    options
}

fn as_count(value: &Ron) -> Option<u32> {
    value.as_integer()?.try_into().ok()
}

/// A pair, or a string as the command line takes it.
fn as_columns_and_rows(value: &Ron) -> Option<[u32; 2]> {
    if let Some([columns, rows]) = value.as_items() {
        return Some([as_count(columns)?, as_count(rows)?]);
    }
    let (columns, rows) = value.as_text()?.split_once('x')?;
    Some([columns.parse().ok()?, rows.parse().ok()?])
}

fn read_export(
    reader: &mut Reader,
    fields: &IndexMap<&str, &Ron>,
    graph: &Path,
    project: &Project,
) -> Export {
    let mut text = |field: &str| fields.get(field).and_then(|value| reader.text(value));
    let out = text("out").unwrap_or("out".into());
    let stem = match text("name") {
        Some(name) => name.to_string(),
        None => graph
            .file_stem()
            .unwrap_or_default()
            .to_string_lossy()
            .into(),
    };
    let home = project.path.parent().unwrap_or(Path::new(""));
    let mut export = Export::new(resolve_path(home, &out), stem);

    let mut name = |field: &str| reader.expect(fields.get(field)?, "a name", Ron::as_name);
    let format = name("format");
    let preset = name("preset");
    if let Some(name) = format {
        match name.to_lowercase().parse::<Format>() {
            Ok(format) => export = export.format(format),
            Err(_) => reader.report(name.span(), unknown_format(&name)),
        }
    }
    if let Some(name) = preset {
        match export.clone().preset_named(&name, Some(project)) {
            Ok(with_preset) => export = with_preset,
            Err(error) => reader.report(name.span(), error),
        }
    }
    export
}

fn unknown_format(name: &str) -> Diagnostic {
    let known = Format::ALL.iter().map(|format| format.name());
    Diagnostic::error(Code::UNSUPPORTED, format!("there is no format `{name}`"))
        .with_suggestion(name, known)
}

/// A map of values, or a list of the names of the graph's own.
fn read_variants(reader: &mut Reader, value: &Ron) -> IndexMap<Name, Variant> {
    if let RonData::Map(_) = value.data() {
        return reader.map(value, |reader, values| {
            Some(Variant::Values(reader.map(values, Reader::any)))
        });
    }
    let what = "a variant's name, or a map such as `{\"wet\": {\"Rough\": 0.1}}`";
    let names = read_each(reader, value, |reader, name| {
        reader.expect(name, what, Ron::as_name)
    });
    names.into_iter().map(|name| (name, Variant::Own)).collect()
}

/// The items of a list, of which none may stand twice. Anything else is taken as a list of one.
fn read_each<T>(
    reader: &mut Reader,
    value: &Ron,
    read: impl Fn(&mut Reader, &Ron) -> Option<T>,
) -> Vec<T> {
    let written = match value.data() {
        RonData::List(items) => items,
        _ => std::slice::from_ref(value),
    };
    let mut seen = HashSet::new();
    let mut items = Vec::new();
    for item in written {
        if seen.insert(item.to_string()) {
            items.extend(read(reader, item));
        } else {
            reader.report_duplicate(item);
        }
    }
    items
}

/// The longer side, or a width and a height.
fn read_size(reader: &mut Reader, value: &Ron) -> Option<Size> {
    let sides = reader.size(value)?;
    Some(match value.as_items() {
        Some(_) => Size::Exact(sides),
        None => Size::LongerSide(sides[0]),
    })
}

/// One seed, or a range of them as the command line writes it.
fn read_seeds(reader: &mut Reader, value: &Ron) -> Option<RangeInclusive<i64>> {
    let what = "a whole number, or a rising range such as `\"1..8\"`";
    reader.expect(value, what, |value| {
        if let Some(seed) = value.as_integer() {
            return Some(seed..=seed);
        }
        let (first, last) = value.as_text()?.split_once("..")?;
        let range = first.parse().ok()?..=last.trim_start_matches('=').parse().ok()?;
        (!range.is_empty()).then_some(range)
    })
}
