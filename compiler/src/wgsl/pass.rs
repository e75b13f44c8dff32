//! The shader and the uniforms of one fused pass.

use super::prelude::Excerpt;
use super::{Function, convert, declare_uniforms, swizzle_of, type_of};
use crate::NodeLines;
use crate::op::{Argument, ValueId};
use std::collections::HashMap;
use std::fmt::Write;
use texgraph_graph_model::Kind;

const WORKGROUP_SIDE: u32 = 8;
/// Windows resets a driver after two seconds, which leaves a band two microseconds for each texel.
const BAND_TEXELS: u32 = 1 << 20;
/// Of the shipped kernels, only those that place stamps cost more than this.
const HEAVY_COST: u32 = 50_000;

/// One node's part in a pass.
pub(crate) struct Call<'a> {
    pub(crate) op: u32,
    /// The outputs that it is here for. Any others are read from where they are stored.
    pub(crate) ports: &'a [u32],
    pub(crate) node: usize,
    pub(crate) function: &'a Function,
    pub(crate) arguments: &'a [Argument],
}

pub(crate) struct Pass {
    /// Names no node and holds no number, so passes of one shape share it.
    pub(crate) shader: String,
    pub(crate) reads: Vec<ValueId>,
    /// Those of `reads` that it may read away from the texel in hand.
    pub(crate) gathers: Vec<ValueId>,
    pub(crate) nodes: Vec<NodeLines>,
    pub(crate) bands: Vec<Band>,
}

/// The rows that one dispatch of a pass fills.
pub(crate) struct Band {
    /// The first row holds the size, the time and the row to start at.
    pub(crate) uniforms: Vec<[u32; 4]>,
    pub(crate) workgroups: [u32; 3],
}

/// Writes the pass that makes these calls and stores the values in `writes`.
pub(crate) fn write_pass(
    calls: &[Call],
    writes: &[ValueId],
    size: [u32; 2],
    time: f32,
    kind_of: &dyn Fn(ValueId) -> Kind,
) -> Pass {
    let mut main = Main {
        uniforms: vec![[size[0], size[1], time.to_bits(), 0]],
        free_lanes: 0,
        ..Main::default()
    };
    let (mut prelude, mut functions, mut lines_of) =
        (Excerpt::default(), String::new(), HashMap::new());
    ["uv", "texel", "resolution", "time"]
        .into_iter()
        .for_each(|name| prelude.include(name));
    let (mut nodes, mut function_lines) = (Vec::new(), 0);
    for (position, call) in calls.iter().enumerate() {
        let function = lines_of.entry(call.function.key).or_insert_with(|| {
            prelude.merge(&call.function.prelude);
            functions.extend([&call.function.text, "\n"]);
            let start = function_lines;
            function_lines += count_lines(&call.function.text) + 1;
            start..function_lines - 1
        });
        let arguments: Vec<String> = call
            .arguments
            .iter()
            .map(|argument| main.argument(argument, kind_of))
            .collect();
        nodes.push(NodeLines {
            node: call.node,
            function: function.clone(),
            call: main.lines,
        });
        main.line(format!(
            "let tg_node{position} = {}({});",
            call.function.name,
            arguments.join(", ")
        ));
        for &port in call.ports {
            main.values.insert(
                ValueId { op: call.op, port },
                format!("tg_node{position}.o{port}"),
            );
        }
    }

    let mut shader = declare_uniforms(main.uniforms.len().next_power_of_two());
    main.uniforms
        .resize(main.uniforms.len().next_power_of_two(), [0; 4]);
    for position in 0..main.reads.len() {
        _ = writeln!(
            shader,
            "@group(0) @binding({}) var tg_read{position}: texture_2d<f32>;",
            1 + position
        );
    }
    for (position, &value) in writes.iter().enumerate() {
        let format = ["r32float", "rg32float", "rgba32float", "rgba32float"]
            [kind_of(value).channels().unwrap_or(1) - 1];
        let binding = 1 + main.reads.len() + position;
        _ = writeln!(
            shader,
            "@group(0) @binding({binding}) var tg_write{position}: texture_storage_2d<{format}, write>;"
        );
        let texel = convert(&main.values[&value], kind_of(value), Kind::Vec4);
        main.line(format!("textureStore(tg_write{position}, texel, {texel});"));
    }
    shader.push('\n');
    prelude.write(&mut shader);
    let first_function = count_lines(&shader) + 1;
    shader += &functions;
    _ = writeln!(
        shader,
        "@compute @workgroup_size({WORKGROUP_SIDE}, {WORKGROUP_SIDE})
fn main(@builtin(global_invocation_id) tg_id: vec3u) {{
    let tg_place = vec2u(tg_id.x, tg_id.y + tg_uniforms[0].w);
    if any(tg_place >= tg_uniforms[0].xy) {{ return; }}
    texel = vec2i(tg_place);
    resolution = vec2f(tg_uniforms[0].xy);
    uv = (vec2f(texel) + 0.5) / resolution;
    time = bitcast<f32>(tg_uniforms[0].z);"
    );
    let first_call = count_lines(&shader) + 1;
    shader.extend([&main.text, "}\n"]);
    for node in &mut nodes {
        node.function = node.function.start + first_function..node.function.end + first_function;
        node.call += first_call;
    }
    let [across, down] = size.map(|side| side.div_ceil(WORKGROUP_SIDE));
    let may_take_long = calls
        .iter()
        .any(|call| call.function.may_loop_long || call.function.cost > HEAVY_COST);
    let rows = if may_take_long {
        BAND_TEXELS / WORKGROUP_SIDE.pow(2) / across.max(1)
    } else {
        down
    }
    .max(1);
    let band = |first| {
        let mut uniforms = main.uniforms.clone();
        uniforms[0][3] = first * WORKGROUP_SIDE;
        Band {
            uniforms,
            workgroups: [across, rows.min(down - first), 1],
        }
    };
    let bands = (0..down.max(1)).step_by(rows as usize).map(band).collect();
    let gathers = main
        .reads
        .iter()
        .copied()
        .filter(|value| main.gathered.contains(value))
        .collect();
    Pass {
        shader,
        reads: main.reads,
        gathers,
        nodes,
        bands,
    }
}

fn count_lines(text: &str) -> u32 {
    text.bytes().filter(|&byte| byte == b'\n').count() as u32
}

#[derive(Default)]
struct Main {
    text: String,
    lines: u32,
    uniforms: Vec<[u32; 4]>,
    /// How many words at the end of the last row of uniforms are not yet taken.
    free_lanes: usize,
    reads: Vec<ValueId>,
    gathered: Vec<ValueId>,
    /// The WGSL for each value that is known at this texel.
    values: HashMap<ValueId, String>,
}

impl Main {
    fn line(&mut self, line: String) {
        self.text.extend(["    ", &line, "\n"]);
        self.lines += 1;
    }

    fn argument(&mut self, argument: &Argument, kind_of: &dyn Fn(ValueId) -> Kind) -> String {
        match *argument {
            Argument::Numbers(words, kind) => {
                format!(
                    "bitcast<{}>({})",
                    type_of(kind),
                    self.uniform(&words[..kind.channels().unwrap_or(1)])
                )
            }
            Argument::Seed(seed) => self.uniform(&[seed]),
            Argument::Stops(ref stops) => {
                let (place, rows) = (self.uniforms.len() as u32, &stops.rows);
                self.uniforms
                    .extend(rows.iter().map(|row| row.map(f32::to_bits)));
                self.free_lanes = 0;
                format!(
                    "Stops({}, {})",
                    self.uniform(&[place]),
                    self.uniform(&[rows.len() as u32 / 2])
                )
            }
            Argument::Uv => "uv".into(),
            Argument::Texel(value, kind) => {
                convert(&self.value(value, kind_of), kind_of(value), kind)
            }
            Argument::Lane(value, lane, kind) => convert(
                &format!("{}[{lane}]", self.value(value, kind_of)),
                Kind::Float,
                kind,
            ),
            Argument::Image(value) => {
                self.gathered.push(value);
                format!("tg_read{}", self.read(value))
            }
        }
    }

    fn uniform(&mut self, words: &[u32]) -> String {
        if self.free_lanes < words.len() {
            self.uniforms.push([0; 4]);
            self.free_lanes = 4;
        }
        let (row, lanes) = (
            self.uniforms.len() - 1,
            4 - self.free_lanes..4 - self.free_lanes + words.len(),
        );
        self.uniforms[row][lanes.clone()].copy_from_slice(words);
        self.free_lanes -= words.len();
        format!("tg_uniforms[{row}].{}", &"xyzw"[lanes])
    }

    fn read(&mut self, value: ValueId) -> usize {
        self.reads
            .iter()
            .position(|&read| read == value)
            .unwrap_or_else(|| {
                self.reads.push(value);
                self.reads.len() - 1
            })
    }

    fn value(&mut self, value: ValueId, kind_of: &dyn Fn(ValueId) -> Kind) -> String {
        if !self.values.contains_key(&value) {
            let read = self.read(value);
            self.line(format!(
                "let tg_texel{read} = textureLoad(tg_read{read}, texel, 0){};",
                swizzle_of(kind_of(value))
            ));
            self.values.insert(value, format!("tg_texel{read}"));
        }
        self.values[&value].clone()
    }
}
