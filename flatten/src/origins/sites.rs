//! The tree of sites: every node of every instance, and what its ports came to.

use crate::ids::{NodeId, OperandId, SiteId, TemplateId};
use crate::template::{NodeTemplate, Templates};
use texgraph_graph_model::table::{Id, Table};
use texgraph_graph_model::{FlatNodeId, Operand};

#[derive(Default)]
pub(crate) struct Sites {
    sites: Table<SiteId, Site>,
    /// For each site: its inputs, and then its outputs.
    operands: Table<OperandId, Operand>,
    /// The site of each flat node. Those that stand for the author's inputs and outputs have none.
    of_flat_nodes: Vec<Option<SiteId>>,
}

/// One node in one instance.
#[derive(Clone, Copy)]
pub(crate) struct Site {
    pub(crate) template: TemplateId,
    pub(crate) node: NodeId,
    /// The sub-graph node that it is inside.
    pub(crate) parent: Option<SiteId>,
    /// The outermost node around it, which may be itself. That is the one to blame.
    pub(crate) outermost: SiteId,
    /// The instance inside it, if it is an inlined sub-graph. Of several rounds, it is the last.
    pub(crate) inside: Option<InstanceSites>,
    /// The count that its `repeat` came to, if it was given one.
    pub(crate) rounds: Option<u32>,
    first_operand: OperandId,
}

/// The sites of one instance, which lie together in the order of its template's nodes.
#[derive(Clone, Copy)]
pub(crate) struct InstanceSites {
    pub(crate) template: TemplateId,
    first: SiteId,
}

impl InstanceSites {
    pub(crate) fn site(self, node: NodeId) -> SiteId {
        SiteId::new(self.first.index() + node.index())
    }
}

impl Sites {
    /// Adds a site for each node of a new instance. Their operands are placeholders until
    /// [`Self::set_inputs`] and [`Self::set_outputs`].
    pub(crate) fn add_instance(
        &mut self,
        templates: &Templates,
        template: TemplateId,
        parent: Option<SiteId>,
    ) -> InstanceSites {
        let instance = InstanceSites {
            template,
            first: self.sites.next_id(),
        };
        for (node, linked) in templates[template].nodes.iter() {
            let outermost = match parent {
                Some(parent) => self.sites[parent].outermost,
                None => instance.site(node),
            };
            let ports = linked.input_count() + linked.output_count();
            self.sites.push(Site {
                template,
                node,
                parent,
                outermost,
                inside: None,
                rounds: None,
                first_operand: self.operands.push_copies(Operand::Uv, ports),
            });
        }
        if let Some(parent) = parent {
            self.sites[parent].inside = Some(instance);
        }
        instance
    }

    pub(crate) fn set_inputs(&mut self, site: SiteId, inputs: impl Iterator<Item = Operand>) {
        self.set_operands(self.sites[site].first_operand, inputs);
    }

    pub(crate) fn set_outputs(
        &mut self,
        site: SiteId,
        linked: &NodeTemplate,
        outputs: Vec<Operand>,
    ) {
        self.set_operands(self.first_output(site, linked), outputs.into_iter());
    }

    fn set_operands(&mut self, first: OperandId, operands: impl Iterator<Item = Operand>) {
        for (slot, operand) in self.operands.tail_mut(first).iter_mut().zip(operands) {
            *slot = operand;
        }
    }

    fn first_output(&self, site: SiteId, linked: &NodeTemplate) -> OperandId {
        OperandId::new(self.sites[site].first_operand.index() + linked.input_count())
    }

    /// What feeds each input of a site, whose node is `linked`.
    pub(crate) fn inputs(&self, site: SiteId, linked: &NodeTemplate) -> &[Operand] {
        let first = self.sites[site].first_operand;
        self.operands.slice(first, linked.input_count())
    }

    /// What each output of a site is, whose node is `linked`.
    pub(crate) fn outputs(&self, site: SiteId, linked: &NodeTemplate) -> &[Operand] {
        let first = self.first_output(site, linked);
        self.operands.slice(first, linked.output_count())
    }

    /// Each instance of a sub-graph with the site that it is inside, in the order that they were
    /// added.
    pub(crate) fn inner_instances(&self) -> impl Iterator<Item = (InstanceSites, SiteId)> {
        let firsts = self.sites.iter().filter(|(_, site)| site.node.index() == 0);
        firsts.filter_map(|(first, site)| {
            let template = site.template;
            Some((InstanceSites { template, first }, site.parent?))
        })
    }

    /// A table with this value for every site.
    pub(crate) fn side_table<T: Clone>(&self, value: T) -> Table<SiteId, T> {
        self.sites.side_table(value)
    }

    /// Records the site of the flat node that was added last.
    pub(crate) fn add_flat_node(&mut self, site: Option<SiteId>) {
        self.of_flat_nodes.push(site);
    }

    pub(crate) fn of_flat_node(&self, node: FlatNodeId) -> Option<SiteId> {
        *self.of_flat_nodes.get(node.index())?
    }
}

impl std::ops::Index<SiteId> for Sites {
    type Output = Site;

    fn index(&self, site: SiteId) -> &Site {
        &self.sites[site]
    }
}

impl std::ops::IndexMut<SiteId> for Sites {
    fn index_mut(&mut self, site: SiteId) -> &mut Site {
        &mut self.sites[site]
    }
}
