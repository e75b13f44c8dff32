//! The walk's side of the resolver seam: asks about one node's claims, and checks the answers.

use super::Walk;
use super::node::Visit;
use crate::ids::{InputId, KeyId, SiteId};
use crate::template::Interface;
use crate::{Claim, SubGraphScope};
use std::cell::RefCell;
use texgraph_graph_model::table::Table;
use texgraph_graph_model::{Code, Diagnostic, Name, Operand, Seeds, Value, Work};

/// What the resolver made of each of a node's ports. Most nodes have no claims, and so no table.
pub(super) struct PortAnswers(Option<Table<InputId, Option<Operand>>>);

impl PortAnswers {
    pub(super) fn take(&mut self, input: InputId) -> Option<Operand> {
        self.0.as_mut()?[input].take()
    }
}

impl Walk<'_> {
    pub(super) fn ask_resolver(&mut self, visit: &mut Visit, interface: &Interface) -> PortAnswers {
        let linked = visit.linked;
        let template = visit.instance.template;
        let ports = interface.inputs().iter().chain([self.seed_port]);
        let mut claims = Vec::new();
        for (port, feed) in ports.zip(linked.feeds.values()) {
            if let Some(key) = feed.claim {
                let (key, value) = template.entry(visit.id, key);
                claims.push(Claim::new(port, feed.typed.as_ref(), key, value));
            }
        }
        if claims.is_empty() {
            return PortAnswers(None);
        }

        let seeds = visit.instance.seeds.of_node(&linked.typed_seed);
        let reply = self.call_resolver(visit, &claims, &seeds);
        let mut operands: Table<InputId, _> = vec![None; linked.feeds.len()].into();

        // Take one value for each port that was offered.
        for (port, value) in reply.answers.values {
            match offered_port(visit, interface, &port) {
                Some((input, key)) if operands[input].is_none() => {
                    operands[input] = Some(Operand::Constant(place_text(visit, key, value)));
                }
                Some(_) => self.report_for_node(visit, &bad_answer(&port, "more than once")),
                None => {
                    let error = bad_answer(&port, "although it was not asked to");
                    self.report_for_node(visit, &error);
                }
            }
        }

        // An error about a port breaks it, whatever value it was given.
        for diagnostic in &reply.answers.diagnostics {
            self.report_for_node(visit, diagnostic);
            if diagnostic.is_error()
                && let Some(port) = diagnostic.port()
                && let Some((input, _)) = offered_port(visit, interface, port)
            {
                operands[input] = visit.errors.last().cloned();
            }
        }

        // A port that was left out for want of a broken setting must not fall back to its default.
        if !reply.broken_reads.is_empty() {
            let cause = self.push_work(visit.site, Work::Broken, reply.broken_reads);
            for (input, feed) in linked.feeds.iter() {
                if feed.claim.is_some() && operands[input].is_none() {
                    operands[input] = Some(cause.clone());
                }
            }
        }
        PortAnswers(Some(operands))
    }

    fn call_resolver(&mut self, visit: &Visit, claims: &[Claim], seeds: &Seeds) -> Reply {
        let instance = visit.instance;
        let templates = self.templates;
        let type_name_at = |site: SiteId| {
            let site = self.sites[site];
            &templates[site.template].written(site.node).type_name
        };
        let outermost = self.sites[instance.sites.site(visit.id)].outermost;
        let outermost = self.sites[outermost];
        let scope = SubGraphScope {
            template: instance.template,
            node: visit.id,
            flat: &self.flat,
            settings: instance.settings,
            type_name: instance.parent.map(type_name_at),
            expansion: instance.expansion,
            seeds,
            blame: templates[outermost.template].name(outermost.node),
            broken_reads: RefCell::default(),
        };
        Reply {
            answers: self.resolver.resolve(&scope, claims),
            broken_reads: scope.broken_reads.into_inner(),
        }
    }
}

struct Reply {
    answers: crate::Answers,
    /// The broken settings that the resolver asked its scope for.
    broken_reads: Vec<Operand>,
}

/// The port of this name and its claimed key, if the resolver was asked about it.
fn offered_port(visit: &Visit, interface: &Interface, name: &str) -> Option<(InputId, KeyId)> {
    let input = interface.find_input(name)?;
    let key = visit.linked.feeds[input].claim?;
    Some((input, key))
}

/// Gives a text with no span that of its key's value, so that a path which a resolver makes up is
/// relative to the file that holds the key.
fn place_text(visit: &Visit, key: KeyId, value: Value) -> Value {
    let Value::Text(text) = &value else {
        return value;
    };
    let (_, written) = visit.instance.template.entry(visit.id, key);
    Value::Text(Name::new(text.as_str(), text.span().or(written.span())))
}

fn bad_answer(port: &str, how: &str) -> Diagnostic {
    let message = format!("a resolver answered for `{port}` {how}");
    Diagnostic::error(Code::BAD_RESOLVER, message)
        .on_port(port)
        .with_help("this is a bug in the host's resolver")
}
