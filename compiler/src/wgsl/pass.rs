//! The shader and the uniforms of one fused pass.
//!
//! # Method
//!
//! One walk over the pass's calls writes the body of `main`, a line for each call. An argument is
//! a local if an earlier call made it, and is otherwise loaded from an image or from the uniforms.
//! Only then is it known what the pass binds, so the rest of the shader is put in front afterwards:
//!
//! ```text
//! the uniforms, the images read and the images written
//! the items of the prelude that the functions need
//! each function, once
//! fn main(..) {
//!     sets `texel`, `resolution`, `uv` and `time`
//!     let tg_texel0 = textureLoad(tg_read0, texel, 0).x;
//!     let tg_node0 = levels_..(tg_texel0, bitcast<f32>(tg_uniforms[1].x));
//!     let tg_node1 = invert_..(tg_node0.o0);
//!     textureStore(tg_write0, texel, vec4f(tg_node1.o0));
//! }
//! ```
//!
//! # Invariants
//!
//! - The shader names no node and holds no constant, size or seed. Passes of one shape share it,
//!   and a slider builds no new one.
//! - Binding 0 is the uniforms. The reads follow in the order of their first use, then the writes.
//! - The first row of uniforms holds the width, the height, the time and the row to start at.

use super::prelude::Excerpt;
use super::{Function, convert, declare_uniforms, swizzle_of, type_of};
use crate::op::{Argument, OpId, ValueId};
use crate::plan::node_number;
use crate::{Key, NodeLines, Reach};
use std::collections::HashMap;
use std::ops::Range;
use texgraph_graph_model::{FlatNodeId, Kind};

const WORKGROUP_SIDE: u32 = 8;
/// Windows resets a driver after two seconds, which leaves a band two microseconds for each texel.
const BAND_TEXELS: u32 = 1 << 20;
/// Of the shipped kernels, only those that place stamps cost more than this.
const HEAVY_COST: u32 = 50_000;
/// The words in a row of uniforms.
const ROW_LANES: usize = 4;
/// The word of the first row of uniforms that says where a band starts.
const BAND_START_LANE: usize = 3;
/// The variables of the prelude that `main` sets.
const GLOBALS: [&str; 4] = ["uv", "texel", "resolution", "time"];

/// Writes the pass that makes these calls and stores the values in `writes`.
pub(crate) fn write_pass(
    calls: &[Call],
    writes: &[ValueId],
    size: [u32; 2],
    time: f32,
    kind_of: &dyn Fn(ValueId) -> Kind,
) -> Pass {
    // Write the functions and the body of `main`. The lines of each are counted from 0 for now.
    let mut functions = Functions::default();
    let mut body = Body::new(Uniforms::new(size, time), kind_of);
    let mut nodes = Vec::new();
    for (position, call) in calls.iter().enumerate() {
        nodes.push(NodeLines {
            node: node_number(call.node),
            flat_node: call.node.map(FlatNodeId::index),
            function: functions.add(call.function),
            call: body.call(position, call),
        });
    }
    for (position, &value) in writes.iter().enumerate() {
        body.store(position, value);
    }

    // Put the shader together.
    let uniforms = body.uniforms.into_padded_rows();
    let mut shader = declare_uniforms(uniforms.len());
    declare_images(body.reads.len(), writes, kind_of, &mut shader);
    for name in GLOBALS {
        functions.prelude.include(name);
    }
    functions.prelude.write(&mut shader);
    let first_function_line = count_lines(&shader) + 1;
    shader += &functions.text;
    shader += &open_main();
    let first_body_line = count_lines(&shader) + 1;
    shader += &body.text;
    shader += "}\n";

    // Count the nodes' lines from the top of the shader.
    for node in &mut nodes {
        node.function.start += first_function_line;
        node.function.end += first_function_line;
        node.call += first_body_line;
    }

    let with_reach = |value: &ValueId| Some((*value, *body.reaches.get(value)?));
    let (gathers, reaches) = body.reads.iter().filter_map(with_reach).unzip();
    Pass {
        shader,
        reads: body.reads,
        gathers,
        reaches,
        nodes,
        bands: bands(calls, size, &uniforms),
    }
}

/// One node's part in a pass.
pub(crate) struct Call<'a> {
    pub(crate) op: OpId,
    /// The outputs that it is here for. Any others are read from where they are stored.
    pub(crate) ports: &'a [u32],
    pub(crate) node: Option<FlatNodeId>,
    pub(crate) function: &'a Function,
    pub(crate) arguments: &'a [Argument],
}

pub(crate) struct Pass {
    pub(crate) shader: String,
    /// The stored values that it reads, in the order of their bindings.
    pub(crate) reads: Vec<ValueId>,
    /// Those of `reads` that it may read away from the texel in hand.
    pub(crate) gathers: Vec<ValueId>,
    /// How far away, for each of those.
    pub(crate) reaches: Vec<Reach>,
    pub(crate) nodes: Vec<NodeLines>,
    pub(crate) bands: Vec<Band>,
}

/// The rows that one dispatch of a pass fills.
pub(crate) struct Band {
    pub(crate) uniforms: Vec<[u32; 4]>,
    pub(crate) workgroups: [u32; 3],
}

fn declare_images(
    reads: usize,
    writes: &[ValueId],
    kind_of: &dyn Fn(ValueId) -> Kind,
    shader: &mut String,
) {
    let mut binding = 0;
    let mut declare = |variable: String| {
        binding += 1;
        *shader += &format!("@group(0) @binding({binding}) var {variable};\n");
    };
    for position in 0..reads {
        declare(format!("tg_read{position}: texture_2d<f32>"));
    }
    for (position, &value) in writes.iter().enumerate() {
        // WebGPU has no storage format of three channels.
        let format = match kind_of(value) {
            Kind::Vec3 | Kind::Vec4 | Kind::Color => "rgba32float",
            Kind::Vec2 => "rg32float",
            _ => "r32float",
        };
        declare(format!(
            "tg_write{position}: texture_storage_2d<{format}, write>"
        ));
    }
    shader.push('\n');
}

/// The start of `main`, which finds the texel in hand and sets the [`GLOBALS`].
fn open_main() -> String {
    format!(
        "@compute @workgroup_size({WORKGROUP_SIDE}, {WORKGROUP_SIDE})
fn main(@builtin(global_invocation_id) tg_id: vec3u) {{
    let tg_place = vec2u(tg_id.x, tg_id.y + tg_uniforms[0].w);
    if any(tg_place >= tg_uniforms[0].xy) {{ return; }}
    texel = vec2i(tg_place);
    resolution = vec2f(tg_uniforms[0].xy);
    uv = (vec2f(texel) + 0.5) / resolution;
    time = bitcast<f32>(tg_uniforms[0].z);
"
    )
}

/// One band for the whole image or, if the pass may take long, bands of about [`BAND_TEXELS`].
fn bands(calls: &[Call], size: [u32; 2], uniforms: &[[u32; 4]]) -> Vec<Band> {
    let is_slow = |call: &Call| call.function.may_loop_long || call.function.cost > HEAVY_COST;

    // These are all counted in workgroups.
    let [width, height] = size.map(|side| side.div_ceil(WORKGROUP_SIDE));
    let band_height = if calls.iter().any(is_slow) {
        BAND_TEXELS / WORKGROUP_SIDE.pow(2) / width.max(1)
    } else {
        height
    };
    let band_height = band_height.max(1);

    let mut bands = Vec::new();
    for top in (0..height.max(1)).step_by(band_height as usize) {
        let mut uniforms = uniforms.to_vec();
        uniforms[0][BAND_START_LANE] = top * WORKGROUP_SIDE;
        bands.push(Band {
            uniforms,
            workgroups: [width, band_height.min(height - top), 1],
        });
    }
    bands
}

fn count_lines(text: &str) -> u32 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u32
}

/// The functions of a pass, each once.
#[derive(Default)]
struct Functions {
    text: String,
    line_count: u32,
    prelude: Excerpt,
    /// The lines of each function in `text`, by its key.
    lines: HashMap<Key, Range<u32>>,
}

impl Functions {
    /// Adds a function unless it is there, and gives its lines.
    fn add(&mut self, function: &Function) -> Range<u32> {
        if let Some(lines) = self.lines.get(&function.key) {
            return lines.clone();
        }
        let lines = self.line_count..self.line_count + count_lines(&function.text);
        self.prelude.merge(&function.prelude);
        self.text += &function.text;
        self.text.push('\n');
        self.line_count = lines.end + 1;
        self.lines.insert(function.key, lines.clone());
        lines
    }
}

/// The statements of `main`, and what they read.
struct Body<'a> {
    kind_of: &'a dyn Fn(ValueId) -> Kind,
    text: String,
    line_count: u32,
    uniforms: Uniforms,
    reads: Vec<ValueId>,
    /// The furthest that each gathered value is read.
    reaches: HashMap<ValueId, Reach>,
    /// The WGSL for each value that is known at this texel.
    locals: HashMap<ValueId, String>,
}

impl<'a> Body<'a> {
    fn new(uniforms: Uniforms, kind_of: &'a dyn Fn(ValueId) -> Kind) -> Self {
        Self {
            kind_of,
            text: String::new(),
            line_count: 0,
            uniforms,
            reads: Vec::new(),
            reaches: HashMap::new(),
            locals: HashMap::new(),
        }
    }

    /// Writes the call at this position in the pass, and gives its line.
    fn call(&mut self, position: usize, call: &Call) -> u32 {
        let mut arguments = Vec::new();
        for argument in call.arguments {
            arguments.push(self.argument(argument));
        }
        for &port in call.ports {
            let local = format!("tg_node{position}.o{port}");
            self.locals.insert(call.op.output(port), local);
        }

        let is_displaced = matches!(call.arguments.last(), Some(Argument::Place(_)));
        if is_displaced && let Some(place) = arguments.pop() {
            self.line(&format!("uv = {place};"));
            self.line("texel = vec2i(floor(uv * resolution));");
        }
        let line = self.line_count;
        let function = &call.function.name;
        let arguments = arguments.join(", ");
        self.line(&format!("let tg_node{position} = {function}({arguments});"));
        if is_displaced {
            self.line("texel = vec2i(tg_place);");
            self.line("uv = (vec2f(texel) + 0.5) / resolution;");
        }
        line
    }

    /// Stores a value that a call has made, as the write at this position.
    fn store(&mut self, position: usize, value: ValueId) {
        let texel = convert(&self.locals[&value], (self.kind_of)(value), Kind::Vec4);
        self.line(&format!(
            "textureStore(tg_write{position}, texel, {texel});"
        ));
    }

    /// The WGSL for an argument. It may write a line first, to load it.
    fn argument(&mut self, argument: &Argument) -> String {
        match *argument {
            Argument::Numbers(words, kind) => {
                let uniform = self
                    .uniforms
                    .add_words(&words[..kind.channels().unwrap_or(1)]);
                format!("bitcast<{}>({uniform})", type_of(kind))
            }
            Argument::Seed(seed) => self.uniforms.add_words(&[seed]),
            Argument::Stops(ref stops) => {
                // Even where they start and how many they are is a uniform, so that one more stop
                // seldom makes a new shader.
                let first_row = self.uniforms.add_rows(&stops.rows);
                let first = self.uniforms.add_words(&[first_row]);
                let count = self.uniforms.add_words(&[stops.rows.len() as u32 / 2]);
                format!("Stops({first}, {count})")
            }
            Argument::Uv => "uv".into(),
            Argument::Place(value) => self.local(value),
            Argument::Texel(value, kind) => {
                convert(&self.local(value), (self.kind_of)(value), kind)
            }
            Argument::Lane(value, lane, kind) => {
                let channel = format!("{}[{lane}]", self.local(value));
                convert(&channel, Kind::Float, kind)
            }
            Argument::Image(value, reach) => {
                let furthest = self.reaches.entry(value).or_insert(reach);
                *furthest = reach.or(*furthest);
                format!("tg_read{}", self.bind(value))
            }
        }
    }

    /// The WGSL for a value at this texel. One from outside the pass is loaded at its first use.
    fn local(&mut self, value: ValueId) -> String {
        if let Some(local) = self.locals.get(&value) {
            return local.clone();
        }
        let read = self.bind(value);
        let local = format!("tg_texel{read}");
        let swizzle = swizzle_of((self.kind_of)(value));
        self.line(&format!(
            "let {local} = textureLoad(tg_read{read}, texel, 0){swizzle};"
        ));
        self.locals.insert(value, local.clone());
        local
    }

    /// The position of a stored value among the reads, to which it is added if it is new.
    fn bind(&mut self, value: ValueId) -> usize {
        if let Some(position) = self.reads.iter().position(|&read| read == value) {
            return position;
        }
        self.reads.push(value);
        self.reads.len() - 1
    }

    fn line(&mut self, line: &str) {
        self.text.extend(["    ", line, "\n"]);
        self.line_count += 1;
    }
}

/// The uniform buffer. Small values share rows, and none is split between two.
struct Uniforms {
    rows: Vec<[u32; 4]>,
    /// How many words at the end of the last row are not yet taken.
    free_lanes: usize,
}

impl Uniforms {
    fn new(size: [u32; 2], time: f32) -> Self {
        let [width, height] = size;
        Self {
            rows: vec![[width, height, time.to_bits(), 0]],
            free_lanes: 0,
        }
    }

    /// Adds up to four words, and gives the WGSL that reads them.
    fn add_words(&mut self, words: &[u32]) -> String {
        if self.free_lanes < words.len() {
            self.rows.push([0; ROW_LANES]);
            self.free_lanes = ROW_LANES;
        }
        let row = self.rows.len() - 1;
        let first_lane = ROW_LANES - self.free_lanes;
        let lanes = first_lane..first_lane + words.len();
        self.rows[row][lanes.clone()].copy_from_slice(words);
        self.free_lanes -= words.len();
        format!("tg_uniforms[{row}].{}", &"xyzw"[lanes])
    }

    /// Adds whole rows, and gives the position of the first.
    fn add_rows(&mut self, rows: &[[f32; 4]]) -> u32 {
        let first = self.rows.len() as u32;
        self.rows
            .extend(rows.iter().map(|row| row.map(f32::to_bits)));
        self.free_lanes = 0;
        first
    }

    /// The number of rows is in the shader's text, so it is rounded up to change seldom.
    fn into_padded_rows(mut self) -> Vec<[u32; 4]> {
        let count = self.rows.len().next_power_of_two();
        self.rows.resize(count, [0; ROW_LANES]);
        self.rows
    }
}
