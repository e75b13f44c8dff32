//! The format's own words, each with its doc. A test holds the fields to those that texgraph reads.

use super::{Spelling, Symbol};
use lsp_types::CompletionItemKind;

/// A word and its doc.
pub(super) type Term = (&'static str, &'static str);

pub(super) fn symbols(terms: &[Term], spelling: Spelling) -> Vec<Symbol> {
    let kind = match spelling {
        Spelling::Field => CompletionItemKind::Field,
        Spelling::Bare | Spelling::Quoted => CompletionItemKind::Keyword,
    };
    let symbol = |&(name, doc): &Term| {
        let mut symbol = Symbol::new(name, kind, spelling);
        symbol.doc = doc.into();
        symbol
    };
    terms.iter().map(symbol).collect()
}

/// The terms before the one with this name.
fn before(terms: &'static [Term], name: &str) -> &'static [Term] {
    let mut runs = terms.split(|(own, _)| *own == name);
    runs.next().unwrap_or(terms)
}

pub(super) const GRAPH: Term = ("Graph", "Nodes wired together, with inputs and outputs.");
pub(super) const KERNEL: Term = ("Kernel", "A node type whose work is a piece of WGSL.");
pub(super) const FILES: &[Term] = &[
    GRAPH,
    KERNEL,
    ("Project", "The textures that `texgraph build` makes."),
];

const DOC: Term = ("doc", "A description.");
const META: Term = ("meta", "A tool's own data, which is kept as it is.");
const VERSION: Term = ("version", "The version of the format, which is 1.");
const ALIASES: Term = ("aliases", "Other names that a search finds this type by.");

/// Those that mean something only at the top of a file come last.
pub(super) const GRAPH_FIELDS: &[Term] = &[
    ("inputs", "The inputs, as in `{\"Wear\": Float(max: 1)}`."),
    ("nodes", "The nodes, by id."),
    ("outputs", "Each output's source, in order."),
    ("edges", "What nodes read beyond an image's border."),
    DOC,
    ALIASES,
    META,
    ("size", "The width and height. `(1024, 1024)` by default."),
    ("seed", "Chooses all the random numbers. 0 by default."),
    ("variants", "Named sets of values for the inputs."),
    (
        "usages",
        "What outputs are for, where their names do not say.",
    ),
    (
        "default_outputs",
        "The outputs to make unless others are asked for.",
    ),
    ("materials", "Groups of outputs that are exported together."),
    (
        "subgraphs",
        "Graphs that this file's nodes can use as types.",
    ),
    (
        "kernels",
        "Kernels that this file's nodes can use as types.",
    ),
    VERSION,
];

pub(super) fn subgraph_fields() -> &'static [Term] {
    before(GRAPH_FIELDS, "size")
}

pub(super) const NODE_FIELDS: &[Term] = &[
    ("type", "The name of a type, or a file's path from `./`."),
    (
        "wires",
        "Each wired input's source: `\"node\"`, `\"node.port\"` or `\"$input\"`.",
    ),
    ("values", "Typed values, and keys such as `\"=radius\"`."),
    ("bypass", "If `true`, the node passes its inputs on."),
    ("at", "Its place in a node editor."),
    DOC,
    META,
];

pub(super) const KERNEL_FIELDS: &[Term] = &[
    ("inputs", "The inputs, as in `{\"in\": Any()}`."),
    ("outputs", "The outputs, as in `{\"out\": Float()}`."),
    ("body", "WGSL statements that assign the outputs."),
    ("helpers", "WGSL functions, structures and constants."),
    DOC,
    ALIASES,
    META,
    VERSION,
];

pub(super) const MATERIAL_FIELDS: &[Term] = &[
    ("maps", "The output that plays each role."),
    ("others", "Outputs that are baked with it and play no role."),
    ("tiles", "UDIM tiles, such as `[1001, 1002]`."),
];

/// Those that only a kernel's ports have come last.
pub(super) const PORT_FIELDS: &[Term] = &[
    ("default", "Its value when nothing feeds it."),
    ("min", "Constants below this are clamped."),
    ("max", "Constants above this are clamped."),
    ("slider", "The range that an editor should offer."),
    ("options", "The names of a `Choice`."),
    ("constant", "If `true`, an image is refused."),
    ("unit", "What it measures."),
    ("group", "A heading for editors."),
    (
        "shown_if",
        "An expression of the other inputs. Where it is 0, editors hide this one.",
    ),
    DOC,
    META,
    ("gather", "If `true`, the kernel reads it at other texels."),
    (
        "reach",
        "An expression: the furthest that it is read from `uv`.",
    ),
    ("pyramid", "An expression: whether it gets mip levels."),
    (
        "premultiply",
        "An expression: whether a colour arrives multiplied by its alpha.",
    ),
    (
        "srgb",
        "An expression: whether it arrives decoded from sRGB.",
    ),
    ("used", "An expression: whether it is computed at all."),
    (
        "keeps_alpha",
        "If `true`, a colour takes its alpha from the first `Any` input.",
    ),
];

pub(super) fn graph_port_fields() -> &'static [Term] {
    before(PORT_FIELDS, "gather")
}

pub(super) const PROJECT_FIELDS: &[Term] = &[
    ("bakes", "What `texgraph build` makes."),
    ("libraries", "Folders whose files are node types."),
    ("tokens", "The table for `@` keys, or its file."),
    ("presets", "Own ways to pack and name maps, by name."),
    VERSION,
];

pub(super) const BAKE_FIELDS: &[Term] = &[
    ("graph", "The graph's file."),
    ("out", "The folder to write to. `out` by default."),
    ("name", "Replaces the stem of the files' names."),
    ("preset", "How the maps are packed and named."),
    ("format", "The files' format."),
    ("sizes", "Each is a longer side, or a width and a height."),
    ("variants", "The graph's own, or named sets of values."),
    ("seed", "Replaces the graph's seed."),
    ("seeds", "Several seeds, or a range such as `\"1..8\"`."),
    ("set", "Values for the graph's inputs."),
    ("pictures", "Files that feed inputs or mesh maps."),
    ("mesh", "The mesh whose maps the graph reads."),
    ("outputs", "Makes only these outputs."),
    ("materials", "Makes only these materials."),
    ("time", "The value of `time`."),
    ("supersample", "Averages this many texels a side into each."),
    ("frames", "The number of frames of a flipbook."),
    ("sheet", "The columns and rows of one sheet of frames."),
];

pub(super) const MESH_FIELDS: &[Term] = &[
    ("low", "The mesh whose UVs the maps follow."),
    ("high", "The detailed mesh that is measured in its place."),
    ("cage", "The mesh on which rays start."),
    ("reach", "How far from the low mesh the high one may be."),
    ("match_names", "If `true`, parts are matched by name."),
    ("rays", "How many rays a texel casts."),
    ("padding", "How many texels the islands are padded by."),
    ("material", "Bakes only this material's faces."),
    ("tile", "Bakes this UDIM tile."),
    (
        "split",
        "Bakes each `\"material\"` or `\"tile\"` apart, or both.",
    ),
];

pub(super) const PRESET_FILE_FIELDS: &[Term] = &[
    ("texel", "An expression of the outputs and usages."),
    ("bits", "The bits of a channel, such as 16."),
    ("format", "One of the formats that have its extension."),
    ("space", "How its values are encoded."),
    ("usage", "What its blocks and mips are to suit."),
    (
        "optional",
        "If `true`, it is left out where it would read nothing.",
    ),
];

pub(super) const SPACES: &[Term] = &[("Srgb", "As colour."), ("Linear", "As data.")];

pub(super) const KINDS: &[Term] = &[
    ("Float", "A number, or a grey image."),
    ("Vec2", "Two numbers."),
    ("Vec3", "Three numbers."),
    ("Vec4", "Four numbers."),
    ("Color", "A colour, such as `\"#9c4a32\"`."),
    ("Any", "Whichever number, vector or colour it is given."),
    ("Int", "A whole number."),
    ("Bool", "`true` or `false`."),
    ("Choice", "One of its `options`."),
    ("Text", "A string, such as a path."),
    ("Gradient", "Colours at positions."),
    ("Curve", "Points that a curve runs through."),
];

pub(super) const BOOLS: &[Term] = &[("true", ""), ("false", "")];
pub(super) const UV: &[Term] = &[("Uv", "The texel's own place.")];
pub(super) const UNITS: &[Term] = &[
    ("Length", "A fraction of the image's width."),
    ("Angle", "Degrees."),
];
pub(super) const EDGES: &[Term] = &[
    ("Wrap", "The other side of the image, so that it tiles."),
    ("Clamp", "The nearest texel of the border."),
    ("Clear", "Zero in every channel."),
];

/// The names of outputs that mean something: the usages, and then `*`.
pub(super) const OUTPUTS: &[Term] = &[
    ("base_color", "The surface's colour, written as sRGB."),
    ("normal", "A `Vec3` encoded from 0 to 1, with green up."),
    ("roughness", "From 0, a mirror, to 1."),
    ("metallic", "1 for a metal, and otherwise 0."),
    ("occlusion", "The share of ambient light that arrives."),
    ("height", "Written with 16 bits in a PNG."),
    ("emissive", "The light that it gives, written as sRGB."),
    ("opacity", "With a preset, the base colour's alpha."),
    ("*", "Every output of one node, from `\"node.*\"`."),
];

pub(super) fn usages() -> &'static [Term] {
    before(OUTPUTS, "*")
}

/// What the shipped resolvers' keys put before a port's name.
pub(super) const KEYS: &[Term] = &[
    ("=", "`=` gives it an expression of the graph's inputs."),
    ("~", "`~` draws it from a range, such as `(0.1, 0.3)`."),
    ("@", "`@` gives it the token of some name."),
    ("pic:", "`pic:` feeds it the picture at a path."),
];

pub(super) const IN_ANY_EXPRESSION: &[Term] = &[
    ("resolution", "The image's width and height, in texels."),
    ("time", "The time that the graph is baked for."),
    ("pi", "Half a turn, in radians."),
    ("tau", "A whole turn, in radians."),
];
pub(super) const ON_A_PORT: &[Term] = &[("iteration", "The round of a `repeat`, from 0.")];
pub(super) const PER_TEXEL: &[Term] = &[
    ("uv", "The texel's place. (0, 0) is the top left."),
    ("x", "`uv.x`"),
    ("y", "`uv.y`"),
];
