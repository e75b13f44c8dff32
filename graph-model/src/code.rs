//! The stable codes of diagnostics, and what each one means.

use std::fmt;

/// A stable name for a kind of diagnostic, such as `unknown-port`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Code(&'static str);

impl Code {
    /// A code by name. A resolver may invent its own.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// The code as it is printed.
    pub fn as_str(self) -> &'static str {
        self.0
    }
}

impl fmt::Display for Code {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.0)
    }
}

/// Defines each code as a constant, whose documentation is also its explanation.
macro_rules! codes {
    ($($constant:ident = $name:literal: $text:literal;)*) => {
        impl Code {
            $(#[doc = $text] pub const $constant: Self = Self($name);)*

            /// Every code that texgraph itself reports.
            pub const ALL: &[Self] = &[$(Self::$constant),*];

            /// What the code means and what to do about it, for those in [`Code::ALL`].
            pub fn explanation(self) -> Option<&'static str> {
                match self.0 {
                    $($name => Some($text),)*
                    _ => None,
                }
            }
        }
    };
}

codes! {
    SYNTAX = "syntax":
        "The file is not RON, or a part of it has the wrong shape, such as a list where a map \
        belongs. Look for a missing comma, bracket or quote at or just before the place shown.";
    UNKNOWN_FIELD = "unknown-field":
        "A graph, node, port, kernel or project has a field that the format does not know. Correct its \
        spelling, or move a tool's own data into `meta`.";
    DUPLICATE = "duplicate":
        "A key stands twice in one map, or a field twice in one record. Only the first counts, so \
        rename or remove the other.";
    NEWER_VERSION = "newer-version":
        "The file was saved in a version of the format that this build does not know. Update \
        texgraph.";
    UNKNOWN_TYPE = "unknown-type":
        "A node's type is not among the file's sub-graphs and kernels, in a library folder or \
        shipped, or it names a file that cannot be read. Correct the name, or add the library \
        folder that holds it.";
    UNKNOWN_PORT = "unknown-port":
        "A wire, a value or a setting names an input that does not exist, and no resolver claims \
        the key. Compare the name with the inputs of the node's type, or of the graph.";
    UNKNOWN_SOURCE = "unknown-source":
        "A wire or an output reads from a node, an output or a `$input` that does not exist. A \
        source is `node`, `node.port` or `$input`, in the same graph.";
    UNKNOWN_OUTPUT = "unknown-output":
        "An output was asked for that the graph does not have, or the graph has none. Compare the \
        name with the graph's `outputs`.";
    UNKNOWN_VARIANT = "unknown-variant":
        "A variant was asked for that the graph does not have. Compare the name with the graph's \
        `variants`.";
    UNKNOWN_PRESET = "unknown-preset":
        "A preset was asked for that is not built in, and not among the `presets` of the project \
        file above the graph. Correct the name, or move the graph into that project's folder.";
    UNKNOWN_NAME = "unknown-name":
        "An expression uses a name that is not bound, or an `@` key names a token that the table \
        lacks. On a port an expression sees its own graph's inputs, `time` and `resolution`; in an \
        `expr` node it sees the node's wires and values, `uv`, `x`, `y`, `time` and \
        `resolution`.";
    UNKNOWN_FUNCTION = "unknown-function":
        "An expression calls a function that is neither built in nor registered by the host. \
        Correct its spelling.";
    BAD_EXPRESSION = "bad-expression":
        "An expression cannot be parsed, or calls a function with the wrong number of arguments. \
        The place shown is where it stopped making sense.";
    CONSTANT_ONLY = "constant-only":
        "A host's function has no decomposition and no WGSL body, so it cannot run per texel. Call \
        it in an `=` expression on a port instead.";
    AMBIGUOUS = "ambiguous":
        "`-a^2` is read as `(-a)^2`, which is not what it means in mathematics. Write `(-a)^2` or \
        `-(a^2)` to say which you mean.";
    WRONG_KIND = "wrong-kind":
        "A value or a wire is of a kind that does not convert to the one needed, such as a `Color` \
        on a `Float` port. Insert the node that the help names, so that the choice is yours.";
    NEEDS_CONSTANT = "needs-constant":
        "Something that must be one value for the whole image was given an image: a constant port, \
        or an input that an `=` expression reads. A node gives an image if it reads its place or an \
        image. Type a value, or do the arithmetic per texel in an `expr` node.";
    OUT_OF_RANGE = "out-of-range":
        "A constant lies outside its port's range and was clamped, or a texel was asked for that \
        lies outside the image. Change the value, or widen the range.";
    NOT_FINITE = "not-finite":
        "A constant or a texel is infinite or not a number, usually after a division by zero or \
        the root or logarithm of a negative number. Such texels are written as 0.";
    CONFLICTING_KEYS = "conflicting-keys":
        "Two resolver keys, such as `=radius` and `~radius`, claim one port. Remove one of them.";
    BAD_RESOLVER = "bad-resolver":
        "A resolver answered for a port that it was not offered, or twice for one port. The bug \
        lies in the host's resolver and not in the graph.";
    RESERVED_NAME = "reserved-name":
        "A name cannot be used: every node already has an input `seed`, a node's id holds no `.` \
        and does not start with `$`, and a kernel's port must be a name that WGSL can use. Choose \
        another.";
    RECURSION = "recursion":
        "A sub-graph contains itself, directly or through others, so inlining it would never end. \
        Remove one link of the chain shown.";
    CYCLE = "cycle":
        "Wires lead from a node back to itself. A sub-graph node counts as one node for this. \
        Remove one wire of the loop.";
    SHADOWED = "shadowed":
        "A sub-graph, a kernel or a library file has the name of a type that is looked up later, \
        and hides it. Rename it, unless that is what you want.";
    KERNEL = "kernel":
        "A kernel's WGSL is not valid, uses something that kernels may not, or has a loop that \
        never ends. The place shown is in the kernel's own text.";
    NOT_PORTABLE = "not-portable":
        "A kernel bakes here, but its WGSL is not what the standard allows, so a browser would \
        refuse the plan's shader. The hint says how to spell it; a common cause is `&&` and `||` \
        with no brackets.";
    MISSING_IMAGE = "missing-image":
        "A picture or a font cannot be found. A path is relative to the file that it is written in, \
        and a mesh map is baked from a mesh, or supplied as the input `meshmap:NAME`.";
    BAD_IMAGE = "bad-image":
        "A picture or a font is damaged, cut short, ambiguous or of a kind that is not read. Export \
        it again.";
    BAD_MESH = "bad-mesh":
        "A mesh is damaged, cut short or of a kind that is not read, or it lacks the material or the \
        tile that was asked for. OBJ, glTF, GLB, PLY and STL are read.";
    NO_UVS = "no-uvs":
        "A low mesh has no UVs, so there is nowhere to put its maps. Unwrap it, and export it with its \
        UVs. A high mesh needs none.";
    MISSING_GLYPH = "missing-glyph":
        "A text has a character that its font cannot draw, so the font's empty box stands in for \
        it. Give `font` the path of a font that has the character.";
    COLOR_SPACE = "color-space":
        "A picture whose `space` is `auto` is used in a way that does not say whether it is sRGB \
        colour or data. Set `space` to `srgb` or `linear`.";
    UNUSED_WIRE = "unused-wire":
        "A wire has no effect: a `*` matches no port, a stamp is never picked, or a bypass passes \
        on another input. The message says which. Change the node, or remove the wire.";
    IMPLICIT_MASK = "implicit-mask":
        "The wire `*` fed a node's `mask` from the mask that its source was made with, which is \
        seldom meant. Give `mask` a wire or a value of its own.";
    TRANSLUCENT = "translucent":
        "Arithmetic on four channels left `base_color` partly transparent, usually because an \
        `expr` such as `c * 0.8` scaled alpha too. Write `vec4(c.rgb * 0.8, c.a)`, or use \
        `math/multiply`.";
    CUT_ALPHA = "cut-alpha":
        "A colour that is partly transparent was written as BC1, which has one bit of alpha. Texels \
        from 0.5 up became opaque, and the others transparent black. Use `dds`, which keeps alpha, \
        or make the alpha 0 or 1 yourself.";
    SEAM = "seam":
        "An output does not tile, and this node is where that begins. The message ends with the \
        axis: `along x` if the left and right edges do not meet, `along y` for the top and bottom. \
        Only `check --seams` and the editor look for it. If the graph is not meant to tile, set \
        its `edges` to `Clamp` or `Clear`.";
    UNSUPPORTED = "unsupported":
        "An imported document uses something that a flat bake cannot mean, such as a BSDF or a \
        view direction, a preset cannot use the chosen format, or a part of an SVG is not drawn. \
        Outputs that do not need it can still be baked.";
    LIMIT = "limit":
        "The input is past one of the fixed limits on sizes, counts and nesting, which the message \
        names. Make it smaller, or split it.";
    IO = "io":
        "A file cannot be read or written. The message gives the path and the system's reason.";
    SAME_PATH = "same-path":
        "Two outputs would be written to one file, or one over a file that was read. Rename an \
        output or a graph file, or write to another folder.";
    BAD_PATH = "bad-path":
        "A preset's template, or a name that is put into it, gives a path that leaves the folder \
        or that some platform forbids. Keep to plain names, with `/` between folders.";
    BACKEND = "backend":
        "The bake could not run where it was asked to: there is no adapter, the device was lost, \
        or there is too little memory. Try the CPU back end, or a smaller size.";
    CANCELLED = "cancelled":
        "The work was stopped on request. No file was left half written.";
    REFUSED_EDIT = "refused-edit":
        "An edit was not made, because it would change the picture or leave the graph ambiguous. \
        The message names what is in the way.";
}
