//! The walk's side of the resolver seam: asks about one node's claims, and checks the answers.

use super::Walk;
use super::node::Visit;
use crate::ids::{InputId, KeyId, NodeId, SiteId, TemplateId};
use crate::seam::{Settings, WalkSettings};
use crate::{Claim, SubGraphScope};
use std::cell::RefCell;
use std::collections::HashMap;
use std::panic::AssertUnwindSafe;
use texgraph_graph_model::table::{Id, Table};
use texgraph_graph_model::{Code, Diagnostic, Operand, Seeds, Work};

/// What the resolver made of each of a node's ports. Most nodes have no claims, and so no table.
pub(super) struct PortAnswers(Option<Table<InputId, Option<Operand>>>);

impl PortAnswers {
    pub(super) fn take(&mut self, input: InputId) -> Option<Operand> {
        self.0.as_mut()?[input].take()
    }
}

/// For each key that has been asked about, the inputs of its graph that the resolver says it reads.
/// `None` stands for any.
pub(super) type SettingsRead = HashMap<(TemplateId, NodeId, KeyId), Option<Vec<InputId>>>;

/// Whether none of an instance's settings could be folded.
pub(super) fn is_settled(settings: &[Operand]) -> bool {
    settings.iter().all(|setting| setting.node().is_none())
}

impl Walk<'_> {
    /// Asks about the claims for those ports that `is_offered`, if there are any.
    pub(super) fn ask_resolver(
        &mut self,
        visit: &mut Visit,
        iteration: Option<u32>,
        is_offered: &dyn Fn(InputId) -> bool,
    ) -> PortAnswers {
        let linked = visit.linked;
        let template = visit.instance.template;
        let offered_key = |input| linked.feeds[input].claim.filter(|_| is_offered(input));
        let offered_port = |name: &str| {
            let input = linked.interface.as_ref()?.find_input(name)?;
            Some((input, offered_key(input)?))
        };

        let ports = linked.inputs().iter().chain(self.common_ports.all());
        let mut claims = Vec::new();
        for (port, (input, feed)) in ports.zip(linked.feeds.iter()) {
            if let Some(key) = offered_key(input) {
                let (name, value) = template.entry(visit.id, key);
                let claim = Claim::new(port, feed.typed.as_ref(), name, value);
                self.fold_settings_read(visit, key, &claim);
                claims.push(claim);
            }
        }
        if claims.is_empty() {
            return PortAnswers(None);
        }

        let seeds = visit.instance.seeds.of_node(&linked.typed_seed);
        let reply = self.call_resolver(visit, iteration, &claims, &seeds);
        let mut operands: Table<InputId, _> = vec![None; linked.feeds.len()].into();

        // Take one value for each port that was offered.
        for (port, answer) in reply.answers.values {
            match offered_port(&port) {
                Some((input, key)) if operands[input].is_none() => {
                    let port = claims.iter().map(Claim::port).find(|own| own.name == port);
                    operands[input] =
                        port.map(|port| self.operand_of(visit, (input, port), key, answer));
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
                && let Some((input, _)) = offered_port(port)
            {
                operands[input] = visit.errors.last().cloned();
            }
        }

        // A port that was left out for want of a broken setting must not fall back to its default.
        if !reply.broken_reads.is_empty() {
            let mut causes = Vec::new();
            for setting in reply.broken_reads {
                causes.push(self.fail_to_fold(visit.site, setting));
            }
            let cause = self.push_work(visit.site, Work::Broken, causes);
            for input in linked.feeds.ids() {
                if offered_key(input).is_some() && operands[input].is_none() {
                    operands[input] = Some(cause.clone());
                }
            }
        }
        PortAnswers(Some(operands))
    }

    /// Folds the settings that a claim reads. Folding the others could mean evaluating every node
    /// upstream, for nothing.
    fn fold_settings_read(&mut self, visit: &Visit, key: KeyId, claim: &Claim) {
        let instance = visit.instance;
        if instance.has_folded_settings.get() {
            return;
        }
        let ask_resolver = || {
            let names = self.resolver.reads(claim)?;
            let inputs = names
                .iter()
                .filter_map(|name| instance.template.input_ids.get(name));
            Some(inputs.copied().collect())
        };
        let place = (instance.sites.template, visit.id, key);
        match self.settings_read.entry(place).or_insert_with(ask_resolver) {
            Some(inputs) => {
                for input in inputs {
                    let setting = &instance.settings[input.index()];
                    self.folds.fold(&self.flat, setting, self.folder);
                }
            }
            None => {
                for setting in instance.settings {
                    self.folds.fold(&self.flat, setting, self.folder);
                }
                instance.has_folded_settings.set(true);
            }
        }
    }

    fn call_resolver(
        &mut self,
        visit: &Visit,
        iteration: Option<u32>,
        claims: &[Claim],
        seeds: &Seeds,
    ) -> Reply {
        let instance = visit.instance;
        let template = instance.template;
        let templates = self.templates;
        let type_name_at = |site: SiteId| {
            let site = self.sites[site];
            &templates[site.template].written(site.node).type_name
        };
        let outermost = self.sites[instance.sites.site(visit.id)].outermost;
        let outermost = self.sites[outermost];
        let scope = SubGraphScope {
            graph: &template.graph,
            file: &template.file,
            files: AssertUnwindSafe(self.files),
            settings: Settings::Walk(WalkSettings {
                template,
                folds: &self.folds,
                operands: instance.settings,
                broken_reads: RefCell::default(),
            }),
            time: self.flat.time,
            size: self.flat.size,
            iteration,
            type_name: instance.parent.map(type_name_at),
            expansion: instance.expansion,
            node_id: template.name(visit.id),
            meta: template.written(visit.id).meta.as_ref(),
            seeds,
            blame: templates[outermost.template].name(outermost.node),
        };
        let answers = self.resolver.resolve(&scope, claims);
        let broken_reads = match scope.settings {
            Settings::Walk(settings) => settings.broken_reads.into_inner(),
            Settings::Mock(_) => Vec::new(),
        };
        Reply {
            answers,
            broken_reads,
        }
    }
}

struct Reply {
    answers: crate::Answers,
    /// The broken settings that the resolver asked its scope for.
    broken_reads: Vec<Operand>,
}

pub(super) fn bad_answer(port: &str, how: &str) -> Diagnostic {
    let message = format!("a resolver answered for `{port}` {how}");
    Diagnostic::error(Code::BAD_RESOLVER, message)
        .on_port(port)
        .with_help("this is a bug in the host's resolver")
}
