//! Copies of nodes that give, in a band along each border, what the node gives at some other place.

use super::Axis;
use super::wiring::Wire;
use crate::Compiled;
use crate::render::{explain, start, unnamed};
use std::sync::Arc;
use texgraph_compiler::{Fusion, Growing};
use texgraph_graph_model::{
    Code, Diagnostic, FlatNode, FlatNodeId, Kernel, Operand, Primitive, Seeds, Source, Value, Work,
};
use texgraph_images::Image;
use texgraph_runtime::{Progress, RunError, Runtime};

/// The width of a band, in texels. It must be enough to see a mask rise from the border.
pub(super) const BAND: u32 = 3;
/// How far from a border a formula is probed, in uv: 16 of the steps that an `f32` takes above 1.
const NEAR: f32 = 1.0 / (1 << 19) as f32;
/// Each node is rendered by itself, and finds its inputs here.
const CACHE_BYTES: u64 = 128 << 20;

const BANDS: &str = r#"Kernel(
    inputs: {"along": Vec2(), "width": Float(), "first": Float(), "last": Float()},
    outputs: {"place": Vec2()},
    body: "
        let position = dot(vec2f(texel), along);
        let is_first = position < width;
        let is_last = position >= dot(resolution, along) - width;
        let moved = select(uv, vec2f(select(last, first, is_first)), along > vec2f(0.0));
        place = select(uv, moved, is_first || is_last);
    ",
)"#;

const READ: &str = r#"Kernel(
    inputs: {"in": Any(gather: true), "place": Vec2()},
    outputs: {"out": Any()},
    body: "out = to_any(load(in, vec2i(place * resolution)));",
)"#;

/// A place along an axis, next to one of its two borders.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Side {
    BeforeStart,
    Start,
    End,
    AfterEnd,
}

/// The sides whose values the first band and the last band are given.
pub(super) type Bands = [Side; 2];

/// How a node's values at a side are had.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Probe {
    /// Its kernel is run there.
    Formula,
    /// They are its texels at this many from the border, and are the same beyond it.
    Texels { depth: u32 },
    /// Its image darkens towards both borders alike. So one side is taken to be the border, and the
    /// other to be the texels that lie a band away from it.
    Fade,
}

/// A graph's program with the copies that have been asked for, and the means to render them.
pub(super) struct Probes<'a> {
    growing: Growing<'a>,
    compiled: &'a Compiled,
    runtime: Runtime,
    progress: &'a Progress,
    bands: Work,
    read: Work,
}

impl<'a> Probes<'a> {
    pub(super) fn new(
        growing: Growing<'a>,
        compiled: &'a Compiled,
        runtime: &Runtime,
        progress: &'a Progress,
    ) -> Result<Self, Diagnostic> {
        Ok(Self {
            growing,
            runtime: runtime.with_own_cache(CACHE_BYTES),
            compiled,
            progress,
            bands: own_kernel("bands", BANDS)?,
            read: own_kernel("read", READ)?,
        })
    }

    pub(super) fn reads_place(&self, wire: Wire) -> bool {
        self.growing.reads_place(&wire.operand())
    }

    /// Adds a node that is not in the graph.
    pub(super) fn add(&mut self, node: &FlatNode) -> Result<FlatNodeId, Diagnostic> {
        self.growing.add(node).ok_or_else(|| self.cannot_probe())
    }

    /// An image that is a node's own, but for its bands.
    pub(super) fn with_bands(
        &mut self,
        wire: Wire,
        probe: Probe,
        axis: Axis,
        bands: Bands,
    ) -> Result<Operand, Diagnostic> {
        let (along, length) = match axis {
            Axis::X => ([1.0, 0.0], self.compiled.size()[0]),
            Axis::Y => ([0.0, 1.0], self.compiled.size()[1]),
        };
        let centre = |texel: u32| (texel as f32 + 0.5) / length as f32;
        let (width, [start, end], outwards) = match probe {
            Probe::Formula => (BAND, [NEAR, 1.0 - NEAR], 2.0 * NEAR),
            Probe::Texels { depth } => (BAND + depth, [depth, length - 1 - depth].map(centre), 0.0),
            Probe::Fade => (BAND, [0, BAND].map(centre), 0.0),
        };
        let [first, last] = bands.map(|side| match side {
            Side::BeforeStart => start - outwards,
            Side::Start => start,
            Side::End => end,
            Side::AfterEnd => end + outwards,
        });
        let numbers = [width as f32, first, last].map(Value::Float);
        let inputs = [Value::Vec2(along)].into_iter().chain(numbers);
        let place = self.call(self.bands.clone(), inputs.map(Operand::Constant).collect())?;

        match probe {
            Probe::Formula => {
                let displaced = self.growing.displace(&wire.operand(), &place);
                displaced.ok_or_else(|| self.cannot_probe())
            }
            _ => self.call(self.read.clone(), vec![wire.operand(), place]),
        }
    }

    fn call(&mut self, work: Work, inputs: Vec<Operand>) -> Result<Operand, Diagnostic> {
        let node = self.add(&FlatNode::new(work, inputs, Seeds::new(0)))?;
        Ok(Operand::Output { node, port: 0 })
    }

    pub(super) fn render<const N: usize>(
        &self,
        operands: &[Operand; N],
    ) -> Result<[Arc<Image>; N], Diagnostic> {
        let images = self.run(operands);
        let images = images.map_err(|error| explain(self.compiled, error))?;
        images.try_into().map_err(|_| self.cannot_probe())
    }

    fn run(&self, operands: &[Operand]) -> Result<Vec<Arc<Image>>, RunError> {
        let mut planning = self.runtime.planning();
        let program = self.growing.program();
        let plan = program.plan(&unnamed(operands), Fusion::Fused, &mut planning);
        let progress = self.progress.clone();
        let mut job = start(planning, self.compiled, Arc::new(plan), progress)?;
        while !self.runtime.advance(&mut job)? {}
        let outputs = job.outputs();
        let images = outputs.iter().map(|texels| self.runtime.read(texels));
        images.collect()
    }

    /// Why a copy of a node that can be made could not be.
    fn cannot_probe(&self) -> Diagnostic {
        if self.progress.is_cancelled() {
            return explain(self.compiled, RunError::Cancelled);
        }
        Diagnostic::error(Code::LIMIT, "this graph is too large to search for seams")
    }
}

fn own_kernel(name: &str, text: &str) -> Result<Work, Diagnostic> {
    let kernel = Kernel::read(&Source::new(format!("<seams>/{name}.ron"), text))?;
    let primitive = Primitive::new(name.into(), Arc::new(kernel));
    Ok(Work::Primitive(Arc::new(primitive)))
}
