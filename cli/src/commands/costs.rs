//! The costliest nodes, as `info` estimates them and as `bake --profile` measures them.

use crate::report::{Report, count, milliseconds};
use texgraph::NodeCost;

/// How many nodes a person is shown. JSON has them all.
const MOST_SHOWN: usize = 8;

pub(super) fn say_costs(report: &Report, heading: &str, costs: &[NodeCost]) {
    if costs.is_empty() {
        return;
    }
    report.say(heading);
    let (shown, others) = costs.split_at(costs.len().min(MOST_SHOWN));
    for cost in shown {
        say_line(report, &cost.id, std::slice::from_ref(cost));
    }
    if !others.is_empty() {
        say_line(
            report,
            &format!("({})", count(others.len(), "other")),
            others,
        );
    }
}

fn say_line(report: &Report, label: &str, costs: &[NodeCost]) {
    let percent = 100.0 * costs.iter().map(|cost| cost.share).sum::<f64>();
    let mut line = format!("  {label:16} {percent:3.0}%");
    if let Some(time) = costs.iter().map(|cost| cost.time).sum() {
        line += &format!(" {:8.1} ms", milliseconds(time));
    }
    report.say(&line);
}
