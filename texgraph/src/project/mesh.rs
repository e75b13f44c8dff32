//! The field `mesh` of a project's bake.

use crate::{MeshOptions, Split};
use texgraph_graph_model::{Code, Diagnostic, Reader, Ron};

const FIELDS: &[&str] = &[
    "low",
    "high",
    "cage",
    "reach",
    "match_names",
    "rays",
    "padding",
    "material",
    "tile",
    "split",
];

/// The low mesh's path, or a record of that and the rest. Its `split` is for [`read_split`].
pub(super) fn read_mesh(reader: &mut Reader, value: &Ron) -> Option<MeshOptions> {
    if let Some(low) = value.as_name() {
        return Some(MeshOptions::new(low.to_path()));
    }
    if !value.is_record("Mesh") {
        reader.report_unexpected(
            value,
            "a path, or a mesh such as `(low: \"crate.glb\", high: \"crate.ply\")`",
        );
        return None;
    }
    let fields = reader.fields(value, "mesh", FIELDS);
    let Some(&(_, low)) = fields.iter().find(|(field, _)| *field == "low") else {
        reader.report(
            value.span(),
            Diagnostic::error(Code::SYNTAX, "this mesh has no `low`"),
        );
        return None;
    };

    let count = |reader: &mut Reader, value| {
        reader.expect(value, "a whole number", |value| {
            u32::try_from(value.as_integer()?).ok()
        })
    };
    let mut mesh = MeshOptions::new(reader.text(low)?.to_path());
    for (field, value) in fields {
        mesh = match field {
            "high" => mesh.high(reader.text(value)?.to_path()),
            "cage" => mesh.cage(reader.text(value)?.to_path()),
            "reach" => mesh.reach(reader.expect(value, "a number", Ron::as_number)? as f32),
            "match_names" if reader.flag(value) => mesh.match_names(),
            "rays" => mesh.rays(count(reader, value)?),
            "padding" => mesh.padding(count(reader, value)?),
            "material" => mesh.material(reader.text(value)?.as_str()),
            "tile" => mesh.tile(count(reader, value)?),
            _ => mesh,
        };
    }
    Some(mesh)
}

/// One item of a mesh's `split`.
pub(super) fn read_split(reader: &mut Reader, value: &Ron) -> Option<Split> {
    let what = "`\"material\"` or `\"tile\"`";
    reader.expect(value, what, |value| {
        match value.as_name()?.to_lowercase().as_str() {
            "material" => Some(Split::Material),
            "tile" => Some(Split::Tile),
            _ => None,
        }
    })
}
