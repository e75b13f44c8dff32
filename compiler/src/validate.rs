//! Checks a finished plan's shaders, and traces an error to the node that wrote its line.

use crate::wgsl::{WgslError, validate};
use crate::{Step, TexturePlan};
use std::collections::HashSet;
use texgraph_graph_model::{Code, Diagnostic, FlatDiagnostic, FlatNodeId};

impl TexturePlan {
    /// Has naga check every shader. Each kernel has been checked by itself already, so this seldom
    /// finds anything.
    #[doc(hidden)]
    pub fn validate(&self) -> Vec<FlatDiagnostic> {
        let mut checked = HashSet::new();
        let mut diagnostics = Vec::new();
        for step in &self.steps {
            for dispatch in &step.dispatches {
                if !checked.insert(dispatch.shader) {
                    continue;
                }
                // A host may have changed the plan.
                let Some(shader) = self.shaders.get(dispatch.shader) else {
                    let message = format!("the plan has no shader {}", dispatch.shader);
                    diagnostics.push(FlatDiagnostic {
                        node: node_at_line(step, None),
                        diagnostic: Diagnostic::error(Code::KERNEL, message),
                    });
                    continue;
                };
                if let Err(error) = validate(shader) {
                    diagnostics.push(FlatDiagnostic {
                        node: node_at_line(step, line_of(&error, shader)),
                        diagnostic: Diagnostic::error(Code::KERNEL, error.message),
                    });
                }
            }
        }
        diagnostics
    }
}

/// The line that an error starts on, counted from 1.
fn line_of(error: &WgslError, shader: &str) -> Option<u32> {
    let before = shader.get(..error.spans.first()?.start)?;
    Some(before.matches('\n').count() as u32 + 1)
}

/// The node that wrote a line of a step's shader, or failing that the step's first node.
fn node_at_line(step: &Step, line: Option<u32>) -> Option<FlatNodeId> {
    let writer = line.and_then(|line| {
        let mut nodes = step.nodes.iter();
        nodes.find(|node| node.call == line || node.function.contains(&line))
    });
    FlatNodeId::from_index(writer.or(step.nodes.first())?.node)
}
