//! One file of a preset, as it is written down.

use super::template::Template;
use indexmap::IndexSet;
use texgraph_expr::Expr;
use texgraph_graph_model::{Code, Diagnostic, Name, Reader, Ron};
use texgraph_images::{Format, usage_named, usage_names};

const FIELDS: &[&str] = &["texel", "bits", "format", "space", "usage", "optional"];

/// The `usage` of a file whose channels are filtered and compressed as plain numbers.
const NO_USAGE: &str = "data";

#[derive(Clone, Debug)]
pub(super) struct Entry {
    pub(super) template: Template,
    pub(super) texel: Name,
    pub(super) format: Format,
    /// `None` leaves it to the expression.
    pub(super) is_srgb: Option<bool>,
    pub(super) usage: EntryUsage,
    /// Whether the file is left out if the graph has nothing that it reads.
    pub(super) is_optional: bool,
}

/// What a file's blocks and mips are to suit.
#[derive(Clone, Copy, Debug)]
pub(super) enum EntryUsage {
    Inferred,
    Stated(Option<&'static str>),
}

impl Entry {
    /// Reads a record, or a string that stands for its `texel`.
    pub(super) fn read(reader: &mut Reader, key: &Name, record: &Ron) -> Option<Self> {
        let fields = match record.as_text() {
            Some(_) => vec![("texel", record)],
            None => {
                let what = "a record, such as `(texel: \"base_color\")`";
                reader.expect(record, what, Ron::as_entries)?;
                reader.fields(record, "preset's file", FIELDS)
            }
        };
        let field = |name: &str| Some(fields.iter().find(|(own, _)| *own == name)?.1);

        // Each field is read whatever is wrong with the others, so that all errors are reported.
        let template = accept(reader, key, Template::parse(key));
        let texel = read_texel(reader, record, field("texel"));
        let format = template.as_ref().and_then(|template| {
            let format = choose_format(template, field("format"), field("bits"));
            accept(reader, key, format)
        });
        let is_srgb = field("space").and_then(|space| read_space(reader, space, format));
        let usage = field("usage").and_then(|usage| read_usage(reader, usage));
        let is_optional = field("optional").is_some_and(|flag| reader.flag(flag));
        Some(Self {
            template: template?,
            texel: texel?,
            format: format?,
            is_srgb,
            usage: usage.unwrap_or(EntryUsage::Inferred),
            is_optional,
        })
    }
}

/// Reports an error, at `place` unless it has a span.
fn accept<T>(reader: &mut Reader, place: &Name, result: Result<T, Diagnostic>) -> Option<T> {
    result
        .map_err(|error| reader.report(place.span(), error))
        .ok()
}

fn read_texel(reader: &mut Reader, record: &Ron, texel: Option<&Ron>) -> Option<Name> {
    let Some(texel) = texel else {
        let error = Diagnostic::error(Code::SYNTAX, "this file has no `texel`")
            .with_help("say what it holds, as in `(texel: \"base_color\")`");
        reader.report(record.span(), error);
        return None;
    };
    let code = reader.text(texel)?;
    // A bake has no place for a warning about a preset, and the only one is mended with brackets.
    let (expression, errors) = Expr::parse_recovering(&code);
    let Some(error) = errors.first().or(expression.warnings().first()) else {
        return Some(code);
    };
    let span = code.span().within_string(error.span());
    reader.report(&span, texgraph_compiler::diagnostic_of(error));
    None
}

/// The extension gives the kind of file, and the fields `format` and `bits` choose within that.
fn choose_format(
    template: &Template,
    stated: Option<&Ron>,
    bits: Option<&Ron>,
) -> Result<Format, Diagnostic> {
    let extension = &template.extension;
    let Some(mut format) = Format::from_extension(extension) else {
        let message = format!("no format has the extension `{extension}`");
        let known: IndexSet<_> = Format::ALL.iter().map(|it| it.extension()).collect();
        return Err(Diagnostic::error(Code::UNSUPPORTED, message).with_suggestion(extension, known));
    };
    if let Some(stated) = stated {
        format = stated_format(stated, format).map_err(|error| error.at(stated.span().clone()))?;
    }
    let Some(bits) = bits else { return Ok(format) };
    let count = bits.as_integer().and_then(|count| count.try_into().ok());
    count
        .and_then(|count| format.with_bits(count))
        .ok_or_else(|| {
            let message = format!("a `.{extension}` file cannot have {bits} bits a channel");
            Diagnostic::error(Code::UNSUPPORTED, message)
                .with_help("`.png` and `.tiff` have 8 or 16, `.exr` 32, and the others 8")
                .at(bits.span().clone())
        })
}

/// The format that a field names, which must have the extension of the `usual` one.
fn stated_format(stated: &Ron, usual: Format) -> Result<Format, Diagnostic> {
    let name = stated
        .as_name()
        .unwrap_or_else(|| stated.to_string().into());
    let Ok(format) = name.parse::<Format>() else {
        let error = Diagnostic::error(Code::UNKNOWN_NAME, format!("there is no format `{name}`"));
        return Err(error.with_suggestion(&name, Format::ALL.iter().map(|it| it.name())));
    };
    let [wanted, given] = [format, usual].map(Format::extension);
    if wanted != given {
        let message = format!("`{format}` is not written to a `.{given}` file");
        let error = Diagnostic::error(Code::UNSUPPORTED, message);
        return Err(error.with_help(format!("end the template with `.{wanted}`")));
    }
    Ok(format)
}

/// Whether it is sRGB.
fn read_space(reader: &mut Reader, space: &Ron, format: Option<Format>) -> Option<bool> {
    let is_srgb = reader.expect(space, "`Srgb` or `Linear`", |space| {
        match space.as_name()?.to_ascii_lowercase().as_str() {
            "srgb" => Some(true),
            "linear" => Some(false),
            _ => None,
        }
    })?;
    if is_srgb && format == Some(Format::Exr) {
        let error = Diagnostic::error(Code::UNSUPPORTED, "an `.exr` file is always linear")
            .with_help("remove `space`, or write a `.png`");
        reader.report(space.span(), error);
    }
    Some(is_srgb)
}

fn read_usage(reader: &mut Reader, usage: &Ron) -> Option<EntryUsage> {
    let name = reader.expect(usage, "a usage, such as `Normal`", Ron::as_name)?;
    let usage = usage_named(&name);
    if usage.is_none() && !name.eq_ignore_ascii_case(NO_USAGE) {
        let error = Diagnostic::error(Code::UNKNOWN_NAME, format!("there is no usage `{name}`"));
        let known = usage_names().chain([NO_USAGE]);
        reader.report(name.span(), error.with_suggestion(&name, known));
    }
    Some(EntryUsage::Stated(usage))
}
