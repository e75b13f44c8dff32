//! Makes [`Formula`]s, and checks their functions as any kernel is checked.

use super::{Compiler, MAX_FUNCTIONS};
use crate::formula::{Access, FormulaCall};
use crate::{Formula, Meaning, Program};
use texgraph_graph_model::{Diagnostic, Edges, Kind, Name, Operand, Port};

/// What one of an expression's free names stands for.
pub struct Variable {
    /// The name.
    pub name: Name,
    /// Its image.
    pub formula: Formula,
    /// The kind that the expression sees. Grey is spread over a colour, channels that it has no
    /// room for are dropped, and missing ones are as in opaque black.
    pub kind: Kind,
    /// Whether the expression takes it for colour or data.
    pub meaning: Meaning,
}

/// How a block of texels becomes one.
pub enum Average {
    /// A mean of each channel. In the first three, what is transparent counts for nothing.
    Weighted {
        /// Whether the fourth channel is a coverage.
        by_alpha: bool,
        /// An image that is a further coverage.
        opacity: Option<Operand>,
    },
    /// The mean direction of vectors that are encoded 0..1.
    Normals,
}

impl Average {
    /// The body of a kernel that gathers from `in`, and from `opacity` if there is one.
    fn body(&self, factor: u32) -> String {
        let mut weight = String::from("1.0");
        if let Self::Weighted { by_alpha, opacity } = self {
            if *by_alpha {
                weight += " * alpha_weight(value.a)";
            }
            if opacity.is_some() {
                weight += " * alpha_weight(load(opacity, at).x)";
            }
        }
        let result = match self {
            Self::Weighted { .. } => "mean",
            Self::Normals => {
                // The sliver makes opposite normals come to a flat one.
                "0.5 + 0.5 * normalize(mean - 0.5 + vec3f(0.0, 0.0, 1e-7))"
            }
        };
        format!(
            "var sum = vec4f();
            var weights = 0.0;
            for (var row = 0; row < {factor}; row++) {{
                for (var column = 0; column < {factor}; column++) {{
                    let at = texel * {factor} + vec2i(column, row);
                    let value = load(in, at);
                    let weight = {weight};
                    sum += vec4f(value.rgb * weight, value.a);
                    weights += weight;
                }}
            }}
            let mean = sum.rgb / weights;
            out = to_any(vec4f({result}, sum.a / f32({factor} * {factor})));"
        )
    }
}

impl Compiler {
    /// An operand's image made `factor` times smaller along each side.
    pub fn average(
        &mut self,
        program: &Program,
        operand: &Operand,
        average: &Average,
        factor: u32,
    ) -> Result<Formula, Diagnostic> {
        let kind = program.kind(operand).map_or(Kind::Float, Kind::as_read);
        let size = program.size.map(|side| side / factor);
        let meaning = program.meaning(operand);
        // A constant is its own average, and needs no large image.
        if let Operand::Constant(_) = operand {
            return Ok(Formula::from(FormulaCall {
                function: self.copy_function(kind)?,
                inputs: vec![(operand.clone().into(), Access::Texel(kind))],
                size,
                meaning,
            }));
        }

        let mut gathered = vec![("in", operand)];
        if let Average::Weighted {
            opacity: Some(opacity),
            ..
        } = average
        {
            gathered.push(("opacity", opacity));
        }
        let mut ports = Vec::new();
        let mut inputs = Vec::new();
        for (name, operand) in gathered {
            let mut port = Port::new(name, Kind::Vec4);
            port.gather = true;
            ports.push(port);
            inputs.push((operand.clone().into(), Access::Gathered));
        }
        Ok(Formula::from(FormulaCall {
            function: self.own_function(
                "average",
                ports,
                kind,
                &average.body(factor),
                Edges::Wrap,
            )?,
            inputs,
            size,
            meaning,
        }))
    }

    /// An expression at each texel of an image of this size, or else its first error.
    pub fn formula(
        &mut self,
        program: &Program,
        code: &Name,
        variables: Vec<Variable>,
        size: [u32; 2],
    ) -> Result<Formula, Diagnostic> {
        if self.checked.len() > MAX_FUNCTIONS {
            self.checked.clear();
        }
        let (function, meaning) = self.translate_with(code, &variables)?;

        let mut inputs = Vec::new();
        for Variable { formula, kind, .. } in variables {
            let formula = self.readable_as(program, formula, kind, size)?;
            inputs.push((formula, Access::Texel(kind)));
        }
        Ok(Formula::from(FormulaCall {
            function,
            inputs,
            size,
            meaning,
        }))
    }

    /// A pass can read any kind as a colour and a colour as any kind, so other conversions go by
    /// way of one.
    fn readable_as(
        &mut self,
        program: &Program,
        formula: Formula,
        wanted: Kind,
        size: [u32; 2],
    ) -> Result<Formula, Diagnostic> {
        if wanted == Kind::Color || formula.kind(program) == Some(wanted) {
            return Ok(formula);
        }
        Ok(Formula::from(FormulaCall {
            function: self.copy_function(Kind::Color)?,
            inputs: vec![(formula, Access::Texel(Kind::Color))],
            size,
            meaning: Meaning::default(),
        }))
    }
}
