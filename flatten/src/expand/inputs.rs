//! What each input of a node comes to: its wire, a resolver's answer, its typed value or its
//! default, whichever is the first that it has.

use super::Walk;
use super::node::Visit;
use super::resolve::PortAnswers;
use crate::ids::{InputId, SiteId};
use crate::seam::is_broken;
use crate::template::Interface;
use texgraph_graph_model::table::with_ids;
use texgraph_graph_model::{Code, Diagnostic, Kind, Operand, Port, Value, Work};

impl Walk<'_> {
    /// Fills in the visit's inputs.
    pub(super) fn find_inputs(
        &mut self,
        visit: &mut Visit,
        interface: &Interface,
        answers: &mut PortAnswers,
    ) {
        visit.inputs.reserve_exact(interface.inputs().len());
        for (input, port) in with_ids(interface.inputs()) {
            let typed = visit.linked.feeds[input].typed.as_ref();
            let unwired = answers
                .take(input)
                .or_else(|| typed.cloned().map(Operand::Constant));
            let operand = self
                .feed_port(visit, input, port, unwired)
                .unwrap_or_else(|| default_operand(port, &interface.defaults[input]));
            visit.inputs.push(operand);
        }
    }

    /// The seed from a wire or a resolver. A typed seed may be a list, so it is no operand.
    pub(super) fn find_seed(
        &mut self,
        visit: &mut Visit,
        answers: &mut PortAnswers,
    ) -> Option<Operand> {
        let input = visit.linked.seed_input();
        self.feed_port(visit, input, self.seed_port, answers.take(input))
    }

    /// What a port's wire carries, or else `unwired`, as the port accepts it.
    fn feed_port(
        &mut self,
        visit: &mut Visit,
        input: InputId,
        port: &Port,
        unwired: Option<Operand>,
    ) -> Option<Operand> {
        let feed = &visit.linked.feeds[input];
        if feed.broken {
            // The linker's error is among the node's already, and any of those will do as a cause.
            let cause = visit.errors.iter().take(1).cloned().collect();
            return Some(self.push_work(visit.site, Work::Broken, cause));
        }
        let given = match feed.wire {
            Some(link) => self.read(visit.instance, link),
            None => unwired?,
        };
        match self.accept(visit.site, port, &given) {
            Ok(operand) => Some(operand),
            Err(error) => {
                let broken = self.fail(visit.site, &error.on_port(&port.name), vec![given]);
                visit.errors.push(broken.clone());
                Some(broken)
            }
        }
    }

    /// Converts and clamps a constant, and refuses an image where only a constant will do.
    pub(super) fn accept(
        &mut self,
        site: Option<SiteId>,
        port: &Port,
        operand: &Operand,
    ) -> Result<Operand, Diagnostic> {
        if let Operand::Constant(value) = operand {
            let (value, warning) = port.clamp(port.convert(value.clone())?);
            if let Some(warning) = warning {
                self.report(site, &warning.on_port(&port.name));
            }
            return Ok(Operand::Constant(value));
        }
        // What is broken might have been a constant, and has its own error.
        if port.needs_constant() && !is_broken(&self.flat, operand) {
            return Err(needs_constant(&port.name));
        }
        Ok(operand.clone())
    }

    /// Puts a [`Work::Convert`] node on an image that enters a port which the flat graph will not
    /// have, such as a sub-graph's, unless it is known to be of that port's kind.
    pub(super) fn convert_at_border(
        &mut self,
        site: Option<SiteId>,
        port: &Port,
        operand: &mut Operand,
    ) {
        let Some(kind) = self.image_kind(operand) else {
            return;
        };
        if kind != port.kind && port.kind != Kind::Any {
            let work = Work::Convert(port.name.clone(), port.kind);
            *operand = self.push_work(site, work, vec![operand.clone()]);
        }
    }

    /// An image's declared kind, which may be `Any`. Constants and broken nodes have none.
    fn image_kind(&self, operand: &Operand) -> Option<Kind> {
        match *operand {
            Operand::Uv => Some(Kind::Vec2),
            Operand::Output { node, port } => match &self.flat[node].work {
                Work::Primitive(primitive) => Some(primitive.kernel.outputs[port as usize].kind),
                Work::Convert(_, kind) => Some(*kind),
                _ => None,
            },
            _ => None,
        }
    }
}

pub(super) fn default_operand(port: &Port, default: &Value) -> Operand {
    if port.defaults_to_uv {
        Operand::Uv
    } else {
        Operand::Constant(default.clone())
    }
}

fn needs_constant(port: &str) -> Diagnostic {
    let message = format!("`{port}` needs a constant, but is given an image");
    let help =
        format!("type a value, or compute one with an expression under the key `\"={port}\"`");
    Diagnostic::error(Code::NEEDS_CONSTANT, message).with_help(help)
}
