//! Which of the author's inputs each flat node's constants come from.
//!
//! # Method
//!
//! Instances are traced in the order that they were made, so each comes after the node that it is
//! inside. A wire carries all that reaches the node at its source. A claimed port is influenced by
//! the settings whose names are words of its key's value. Only the ports that came to constants
//! count for a flat node, since the compiler follows images more exactly than sites can.
//!
//! The rule for keys is a guess, since only a resolver knows what they mean. The answer only
//! steers what is cached, so a wrong guess costs time and changes no texel.

use super::{InstanceSites, Origins};
use crate::ids::{InputId, KeyId, NodeId, SiteId, TemplateId};
use crate::template::{Feed, Link, Template};
use std::collections::HashMap;
use texgraph_graph_model::table::{Id, Table};
use texgraph_graph_model::{FlatGraph, InputSet, Operand};

impl Origins {
    /// For each flat node, the inputs of the author's graph whose values reach its constants. What
    /// reaches it through an image is left out.
    #[doc(hidden)]
    pub fn influences(&self, flat: &FlatGraph) -> Vec<InputSet> {
        let Some(top) = self.top.filter(|_| !flat.settings.is_empty()) else {
            return Vec::new();
        };
        let mut tracer = Tracer {
            origins: self,
            of_ports: self.sites.side_table(InputSet::NONE),
            of_constants: self.sites.side_table(InputSet::NONE),
            settings: HashMap::new(),
            mentions: HashMap::new(),
        };
        let inputs: Vec<InputSet> = (0..flat.settings.len()).map(InputSet::only).collect();
        tracer.trace(top, &inputs);
        for (instance, parent) in self.sites.inner_instances() {
            let settings = tracer.settings.get(&parent).cloned().unwrap_or_default();
            tracer.trace(instance, &settings);
        }

        let of_node = |node| match self.sites.of_flat_node(node) {
            Some(site) => tracer.of_constants[site],
            None => InputSet::NONE,
        };
        let mut influences: Vec<InputSet> = flat.iter().map(|(node, _)| of_node(node)).collect();
        // An input that is given a picture is a flat node itself.
        for ((_, setting), input) in flat.settings.iter().zip(inputs) {
            if let Some(node) = setting.node() {
                influences[node.index()] |= input;
            }
        }
        influences
    }
}

struct Tracer<'a> {
    origins: &'a Origins,
    /// What influences any port of each site.
    of_ports: Table<SiteId, InputSet>,
    /// What influences those of its ports that are constants.
    of_constants: Table<SiteId, InputSet>,
    /// What influences each port of the sites that are sub-graphs.
    settings: HashMap<SiteId, Vec<InputSet>>,
    /// The inputs that each claimed key names, which are the same in every instance.
    mentions: HashMap<(TemplateId, NodeId, KeyId), Vec<InputId>>,
}

impl Tracer<'_> {
    /// Traces the nodes of an instance, given what influences each of its settings.
    fn trace(&mut self, instance: InstanceSites, settings: &[InputSet]) {
        let template = &self.origins.templates[instance.template];
        for &node in &template.order {
            let site = instance.site(node);
            let linked = &template.nodes[node];
            let mut ports = Vec::new();
            let operands = self.origins.sites.inputs(site, linked);
            for (port, feed) in linked.feeds.iter() {
                let influence = self.of_feed(instance, settings, node, feed);
                self.of_ports[site] |= influence;
                // The ports after the type's own, such as the seed, take only constants.
                if let None | Some(Operand::Constant(_)) = operands.get(port.index()) {
                    self.of_constants[site] |= influence;
                }
                ports.push(influence);
            }
            if linked.inner.is_some() {
                self.settings.insert(site, ports);
            }
        }
    }

    fn of_feed(
        &mut self,
        instance: InstanceSites,
        settings: &[InputSet],
        node: NodeId,
        feed: &Feed,
    ) -> InputSet {
        let template = &self.origins.templates[instance.template];
        let of_setting = |input: InputId| settings.get(input.index()).copied().unwrap_or_default();
        match (feed.wire, feed.claim) {
            (Some(Link::Input(input)), _) => of_setting(input),
            (Some(Link::Node { node, .. }), _) => self.of_ports[instance.site(node)],
            (None, Some(key)) => {
                let entry = self.mentions.entry((instance.template, node, key));
                let named = entry.or_insert_with(|| inputs_named(template, node, key));
                let mut influence = InputSet::NONE;
                for &input in named.iter() {
                    influence |= of_setting(input);
                }
                influence
            }
            (None, None) => InputSet::NONE,
        }
    }
}

/// The inputs of a graph whose names are words of what is written under a key.
fn inputs_named(template: &Template, node: NodeId, key: KeyId) -> Vec<InputId> {
    let (_, value) = template.entry(node, key);
    let text = match value.as_text() {
        Some(text) => text.to_owned(),
        None => value.to_string(),
    };
    text.split(|letter: char| !letter.is_alphanumeric() && letter != '_')
        .filter_map(|word| template.input_ids.get(word).copied())
        .collect()
}
