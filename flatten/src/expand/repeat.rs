//! The rounds of a node: how many it has, and what each hands to the next.
//!
//! A repeated node is unrolled. Each round is expanded as the node would be alone, except that its
//! *carried* inputs read the outputs of the round before. All rounds share the node's site, and
//! so does the blame for what is inside them. So a diagnostic that each of them meets is logged once.

use super::node::Visit;
use super::{Folded, Walk};
use crate::cost;
use crate::ids::InputId;
use crate::template::{Interface, Role};
use texgraph_graph_model::table::Id;
use texgraph_graph_model::{Code, Diagnostic, Operand, Round, Value};

impl Walk<'_> {
    /// How many rounds a node asks for. `None` if it has no `repeat` of its own or is bypassed, and
    /// after an error.
    pub(super) fn count_rounds(&mut self, visit: &mut Visit, role: Role) -> Option<u32> {
        let input = visit.linked.given_repeat()?;
        if !matches!(role, Role::Primitive(_) | Role::SubGraph(_)) {
            return None;
        }
        let no_round = None;
        let mut answers = self.ask_resolver(visit, no_round, &|port| port == input);
        let count = self.feed_port(visit, input, &self.common_ports.repeat, &mut answers)?;

        // The port takes only a whole number from 0, so anything else there is broken.
        let Operand::Constant(Value::Int(count)) = count else {
            visit.errors.push(count);
            return None;
        };
        match self.reserve_rounds(visit, count.unsigned_abs()) {
            Ok(()) => u32::try_from(count).ok(),
            Err(error) => {
                self.report_for_node(visit, &error);
                None
            }
        }
    }

    /// Counts the cost of every round but the first, unless that would pass a limit.
    fn reserve_rounds(&mut self, visit: &Visit, count: u64) -> Result<(), Diagnostic> {
        if count <= 1 {
            return Ok(());
        }
        let round = cost::of_round(self.templates, visit.instance.template, visit.id);
        let others = self.cost.minus(round.once);
        if let Some(limit) = others.plus(round.as_typed.times(count)).exceeded_limit() {
            return Err(too_many_rounds(count, limit));
        }
        self.cost = others.plus(round.once.times(count));
        Ok(())
    }

    /// Gives up the rounds after this one if they are sure to pass a limit.
    ///
    /// Counts that are computed inside a node are known only once a round has run. Each would be
    /// refused in its turn, but not before the rounds had spent all that the limit allows.
    pub(super) fn check_later_rounds(
        &mut self,
        visit: &Visit,
        round: u32,
    ) -> Result<(), Diagnostic> {
        let Some(count @ 2..) = visit.rounds.map(u64::from) else {
            return Ok(());
        };
        let later = count - u64::from(round) - 1;
        let unforeseen = self.cost.minus(visit.cost_before_round);
        if let Some(limit) = self.cost.plus(unforeseen.times(later)).exceeded_limit()
            && self.are_later_rounds_alike(visit)
        {
            let each = cost::of_round(self.templates, visit.instance.template, visit.id);
            self.cost = self.cost.minus(each.once.times(later));
            return Err(too_many_rounds(count, limit));
        }
        Ok(())
    }

    /// Whether no key and no carried constant can tell later rounds from the one that has ended.
    fn are_later_rounds_alike(&mut self, visit: &Visit) -> bool {
        for (input, feed) in visit.linked.feeds.iter() {
            if feed.claim.is_some() && Some(input) != visit.linked.given_repeat() {
                return false;
            }
            let Some(next) = visit.carried_into(input) else {
                continue;
            };
            for operand in [&visit.inputs[input.index()], next] {
                self.folds.fold(&self.flat, operand, self.folder);
                if !matches!(self.folds.get(operand), Folded::Image) {
                    return false;
                }
            }
        }
        true
    }

    /// Tells the planner of a round that has just ended. The flat nodes of the next will follow it.
    pub(super) fn record_round(&mut self, visit: &Visit, round: u32) {
        let Some(rounds @ 1..) = visit.rounds else {
            return;
        };
        // Rounds that add no flat node have nothing to plan, and there may be many millions.
        if visit.first_flat_node == self.flat.next_id() {
            return;
        }
        let inputs = visit.linked.feeds.ids();
        let carried = inputs.filter_map(|input| visit.carried_into(input).cloned());
        self.flat.rounds.push(Round {
            carried: carried.collect(),
            follows: self.last_round,
            is_last: round + 1 == rounds && !visit.instance.is_repeated,
        });
        self.last_round = Some(self.flat.rounds.len() as u32 - 1);
    }
}

impl Visit<'_> {
    /// What the round before hands to an input. It takes the place of any wire, key or value.
    pub(super) fn carried_into(&self, input: InputId) -> Option<&Operand> {
        let output = self.linked.interface.as_ref()?.carried_into(input)?;
        self.outputs.get(output.index())
    }
}

fn too_many_rounds(count: u64, limit: &str) -> Diagnostic {
    let message = format!("with the rest of the graph, {count} rounds would {limit}");
    let help = "use fewer rounds, or fewer nodes in each; the counts of nested repeats multiply";
    let error = Diagnostic::error(Code::LIMIT, message).with_help(help);
    error.on_port("repeat")
}

/// Whether a bypass passes an input on.
pub(super) fn is_passed_on(interface: &Interface) -> impl Fn(InputId) -> bool + use<> {
    let outputs = interface.outputs.iter();
    let mut passed: Vec<_> = outputs.map(|name| interface.passed_input(name)).collect();
    passed.sort_unstable();
    move |input| passed.binary_search(&input).is_ok()
}
