//! Computing a graph at several times its size, and averaging each image down.
//!
//! The graph is compiled for the large size, and knows nothing of the small one. Whatever is asked
//! of it is then wrapped in a formula that averages blocks of texels, before any preset packs it.

use crate::purpose::content_of;
use crate::{Compiled, Options};
use texgraph_compiler::{Average, Formula};
use texgraph_graph_model::{Code, Diagnostic, MAX_SIDE, Name, Operand};
use texgraph_images::{Content, usage_named};

const GREATEST_FACTOR: u32 = 16;

impl Options {
    /// Computes `factor` × `factor` texels for each one of the result, and averages them. The
    /// factor is from 1 to 16, and no side that is computed may pass 16,384.
    ///
    /// The average is of linear values. A colour is weighted by its alpha, and the base colour by
    /// the opacity too. A normal map gets its length back.
    ///
    /// ```
    /// # use texgraph::{Graph, Options, Session, Target};
    /// let graph = Graph::parse(r#"Graph(
    ///     size: 1,
    ///     nodes: {"edge": (type: "expr", values: {"code": "step(0.75, x)"})},
    ///     outputs: {"mask": "edge"},
    /// )"#)?;
    /// let mut session = Session::default();
    /// let compiled = session.compile(graph, &Options::default().supersample(4));
    /// let rendered = session.render(&compiled, &[Target::output("mask")])?;
    /// assert_eq!(rendered.image(0)?.texel(0, 0).unwrap()[0], 0.25);
    /// # Ok::<(), texgraph::Diagnostic>(())
    /// ```
    pub fn supersample(self, factor: u32) -> Self {
        Self {
            supersample: Some(factor),
            ..self
        }
    }

    /// The factor, if it suits a result of this size.
    pub(crate) fn supersample_for(&self, [width, height]: [u32; 2]) -> Result<u32, Diagnostic> {
        let factor = self.supersample.unwrap_or(1);
        if !(1..=GREATEST_FACTOR).contains(&factor) {
            let message = format!("supersampling is from 1 to {GREATEST_FACTOR}, not {factor}");
            return Err(Diagnostic::error(Code::LIMIT, message));
        }
        // A size that is too large by itself has an error of its own.
        let Some(most @ 1..) = MAX_SIDE.checked_div(width.max(height)) else {
            return Ok(1);
        };
        if factor > most {
            let message = format!(
                "supersampling {width}x{height} by {factor} passes the limit of {MAX_SIDE} texels a side"
            );
            let help = format!("at this size the most is {most}");
            return Err(Diagnostic::error(Code::LIMIT, message).with_help(help));
        }
        Ok(factor)
    }
}

impl Compiled {
    /// An operand's image at the [size](Self::size) of the result. `name` is that of its output, if
    /// it is one.
    pub(crate) fn at_own_size(&self, name: &str, operand: &Operand) -> Result<Formula, Diagnostic> {
        let factor = self.0.supersample;
        let role = self.0.selection.role_or_name(name);
        let content = content_of(self, role, operand);
        let Some(content) = content.filter(|_| factor > 1) else {
            return Ok(operand.clone().into());
        };

        let is_normal = usage_named(role) == Some("normal") || role == "clearcoat_normal";
        let average = if is_normal && content.channels() >= 3 {
            Average::Normals
        } else {
            Average::Weighted {
                by_alpha: content == Content::Color,
                opacity: self.opacity_beside(name).cloned(),
            }
        };
        self.formula_compiler()
            .average(&self.0.program, operand, &average, factor)
    }

    /// The opacity of the material whose base colour an output is, if that varies.
    fn opacity_beside(&self, output: &str) -> Option<&Operand> {
        let selection = &self.0.selection;
        let outputs = &self.0.flattened.graph.outputs;
        let is = |usage, role: &str| usage_named(role) == Some(usage);
        if !is("base_color", selection.role_or_name(output)) {
            return None;
        }

        let mut owners = self.graph().materials.values();
        let opacity: &Name = match owners.find(|it| it.maps.values().any(|map| map == output)) {
            Some(material) => {
                material
                    .maps
                    .iter()
                    .find(|(role, _)| is("opacity", role))?
                    .1
            }
            None => {
                let mut loose = outputs
                    .keys()
                    .filter(|name| selection.loose.contains(*name));
                loose.find(|name| is("opacity", selection.role_or_name(name)))?
            }
        };
        outputs.get(opacity).filter(|it| it.node().is_some())
    }
}
