//! What each input of a node comes to: an output of the round before, its wire, a resolver's
//! answer, its typed value or its default, whichever is the first that it has.

use super::node::Visit;
use super::resolve::PortAnswers;
use super::{Folded, Walk};
use crate::ids::{InputId, SiteId};
use crate::template::Interface;
use texgraph_graph_model::table::with_ids;
use texgraph_graph_model::{Code, Diagnostic, Edges, Kind, Operand, Port, Span, Value, Work};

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
            let operand = self
                .feed_port(visit, input, port, answers)
                .unwrap_or_else(|| visit.placed(default_operand(port, &interface.defaults[input])));
            visit.inputs.push(operand);
        }
    }

    /// The seed from a wire or a resolver. A typed seed may be a list, so it is no operand.
    pub(super) fn find_seed(
        &mut self,
        visit: &mut Visit,
        answers: &mut PortAnswers,
    ) -> Option<Operand> {
        self.feed_port(
            visit,
            visit.linked.seed_input(),
            &self.common_ports.seed,
            answers,
        )
    }

    /// The edges that a node chooses for itself. What is broken there breaks the node.
    pub(super) fn find_edges(
        &mut self,
        visit: &mut Visit,
        answers: &mut PortAnswers,
    ) -> Option<Edges> {
        let input = visit.linked.given_edges()?;
        match self.feed_port(visit, input, &self.common_ports.edges, answers)? {
            Operand::Constant(choice) => Edges::from_choice(&choice),
            broken => {
                visit.errors.push(broken);
                None
            }
        }
    }

    /// What a port is given, as it accepts it. `None` if it is left at its default.
    pub(super) fn feed_port(
        &mut self,
        visit: &mut Visit,
        input: InputId,
        port: &Port,
        answers: &mut PortAnswers,
    ) -> Option<Operand> {
        let feed = &visit.linked.feeds[input];
        if feed.broken {
            // The linker's error is among the node's already, and any of those will do as a cause.
            let cause = visit.errors.iter().take(1).cloned().collect();
            return Some(self.push_work(visit.site, Work::Broken, cause));
        }
        let given = if let Some(carried) = visit.carried_into(input) {
            carried.clone()
        } else if let Some(link) = feed.wire {
            self.read(visit.instance, link)
        } else if let Some(answer) = answers.take(input) {
            answer
        } else if input == visit.linked.seed_input() {
            return None;
        } else {
            visit.placed(Operand::Constant(feed.typed.clone()?))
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

    /// Converts and clamps a constant. Where only a constant will do, it folds a node's output to
    /// one, and refuses an image.
    pub(super) fn accept(
        &mut self,
        site: Option<SiteId>,
        port: &Port,
        operand: &Operand,
    ) -> Result<Operand, Diagnostic> {
        if !port.needs_constant() && !matches!(operand, Operand::Constant(_)) {
            return Ok(operand.clone());
        }
        self.folds.fold(&self.flat, operand, self.folder);
        match self.folds.get(operand) {
            Folded::Constant(value) => {
                let (value, warning) = port.clamp(port.convert(value.clone())?);
                if let Some(warning) = warning {
                    self.report(site, &warning.on_port(&port.name));
                }
                Ok(Operand::Constant(value))
            }
            Folded::Image => Err(needs_constant(&port.name)),
            // It has its own error.
            Folded::Broken { .. } => Ok(self.fail_to_fold(site, operand.clone())),
        }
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

impl Visit<'_> {
    fn placed(&self, operand: Operand) -> Operand {
        let template = self.instance.template;
        match operand {
            Operand::Constant(Value::Text(_)) => {
                placed(operand, &template.name(self.id).span().or(&template.file))
            }
            other => other,
        }
    }
}

/// Gives a place to a text that was set in code, so that as a path it is relative to the graph's file.
pub(super) fn placed(operand: Operand, file: &Span) -> Operand {
    match operand {
        Operand::Constant(Value::Text(text)) => Operand::Constant(Value::Text(text.or_in(file))),
        other => other,
    }
}

fn needs_constant(port: &str) -> Diagnostic {
    let message = format!("`{port}` needs a constant, but is given an image");
    let help = format!(
        "type a value, or compute one with an expression under the key `\"={port}\"`, or with \
         nodes that read neither their place nor an image"
    );
    Diagnostic::error(Code::NEEDS_CONSTANT, message).with_help(help)
}
