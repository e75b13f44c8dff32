//! Turns a resolver's answer into what feeds its port.
//!
//! A picture or an expression becomes a flat node of a shipped type, at the site of the node that
//! asked for it. So whatever is wrong with it is blamed on that node.

use super::Walk;
use super::node::Visit;
use super::resolve::bad_answer;
use crate::Answer;
use crate::ids::{InputId, KeyId};
use crate::template::Link;
use std::sync::Arc;
use texgraph_graph_model::{
    Code, Diagnostic, FlatNode, Kind, Name, NodeType, Operand, Port, Primitive, Value, Work,
};

impl Walk<'_> {
    /// What an answer to the claim of a key comes to. One that cannot be used breaks the node.
    pub(super) fn operand_of(
        &mut self,
        visit: &mut Visit,
        (input, port): (InputId, &Port),
        key: KeyId,
        answer: Answer,
    ) -> Operand {
        // A text that a resolver makes up is taken to be written in the key's value.
        let template = visit.instance.template;
        let (_, written) = template.entry(visit.id, key);
        let place = |text: Name| text.or_in(written.span()).or_in(&template.file);
        let next_node = self.flat.next_id();
        let operand = match answer {
            Answer::Value(Value::Text(text)) => Ok(Operand::Constant(Value::Text(place(text)))),
            Answer::Value(value) => Ok(Operand::Constant(value)),
            Answer::Picture(path) => self.push_picture(visit, port.kind, place(path)),
            Answer::PictureAs(path, kind) => self.push_picture(visit, kind, place(path)),
            Answer::Expression(code) => self.push_expression(visit, input, place(code)),
            Answer::Source(source) => match named_link(visit, input, &source) {
                Some(link) => Ok(self.read(visit.instance, link)),
                None => {
                    let how = format!("with `{source}`, which is not among its `sources`");
                    Err(bad_answer(&port.name, &how))
                }
            },
        };
        if self.flat.next_id() != next_node {
            self.answered_ports.insert(next_node, port.name.clone());
        }
        operand.unwrap_or_else(|error| {
            let error = error.on_port(&port.name).at(written.span().clone());
            let broken = self.fail(visit.site, &error, Vec::new());
            visit.errors.push(broken.clone());
            broken
        })
    }

    fn push_picture(
        &mut self,
        visit: &Visit,
        kind: Kind,
        path: Name,
    ) -> Result<Operand, Diagnostic> {
        let bitmap = self.shipped("source/bitmap")?;
        let wanted = match kind {
            Kind::Any | Kind::Color => "out",
            Kind::Vec2 => "xy",
            Kind::Vec3 => "xyz",
            Kind::Vec4 => "xyzw",
            _ => "grey",
        };
        let mut outputs = bitmap.kernel.outputs.iter();
        let output = outputs.position(|port| port.name == wanted).unwrap_or(0);

        let mut inputs = vec![Operand::Constant(Value::Text(path))];
        let others = bitmap.kernel.inputs.iter().skip(1);
        inputs.extend(others.map(|port| Operand::Constant(port.default_value())));
        Ok(self.push_shipped(visit, bitmap, inputs, output))
    }

    fn push_expression(
        &mut self,
        visit: &Visit,
        input: InputId,
        code: Name,
    ) -> Result<Operand, Diagnostic> {
        // The compiler reports code that does not parse, and names that mean nothing.
        let mut names = Vec::new();
        let mut inputs = vec![Operand::Constant(Value::Text(code.clone()))];
        for name in self.catalog.free_names(&code).unwrap_or_default() {
            let setting = visit.instance.template.input_ids.get(name.as_str());
            let link = named_link(visit, input, &name).or(setting.copied().map(Link::Input));
            if let Some(link) = link {
                names.push(name);
                inputs.push(self.read(visit.instance, link));
            }
        }

        if !self.expression_types.contains_key(&names) {
            let mut own = Primitive::clone(&*self.shipped("expr")?);
            let ports = names.iter().map(|name| Port::new(name.as_str(), Kind::Any));
            Arc::make_mut(&mut own.kernel).inputs.extend(ports);
            self.expression_types.insert(names.clone(), Arc::new(own));
        }
        let expression = self.expression_types[&names].clone();
        Ok(self.push_shipped(visit, expression, inputs, 0))
    }

    fn shipped(&self, name: &str) -> Result<Arc<Primitive>, Diagnostic> {
        match self.catalog.node_type(name) {
            Some(NodeType::Primitive(primitive)) => Ok(primitive),
            _ => {
                let message = format!("this answer needs the type `{name}`, which is missing");
                Err(Diagnostic::error(Code::UNKNOWN_TYPE, message))
            }
        }
    }

    /// Adds a flat node that reads no seed, and gives one of its outputs.
    fn push_shipped(
        &mut self,
        visit: &Visit,
        primitive: Arc<Primitive>,
        inputs: Vec<Operand>,
        output: usize,
    ) -> Operand {
        let mut node = FlatNode::new(Work::Primitive(primitive), inputs, self.root_seeds.clone());
        node.edges = visit.instance.edges;
        Operand::Output {
            node: self.push(visit.site, node),
            port: output as u32,
        }
    }
}

/// What a source leads to, if the claim for an input names it.
fn named_link(visit: &Visit, input: InputId, source: &str) -> Option<Link> {
    let mut references = visit.linked.references.iter();
    let reference = references.find(|own| own.input == input && own.source == source)?;
    Some(reference.link)
}
