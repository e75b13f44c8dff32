//! Keeping the expressions in ports' declarations, such as `shown_if`, right as those ports change.

use super::refusal;
use crate::shown_if::{Condition, Mention, is_readable_name, option_in_condition};
use texgraph_graph_model::{Diagnostic, Name, Port};

/// Rewrites the expressions that read an input. Call it while that still has its old name.
pub(super) fn follow_input(
    inputs: &mut [Port],
    name: &str,
    new_name: &str,
) -> Result<(), Diagnostic> {
    let declared = inputs.to_vec();
    let rename = |mention: &Mention| {
        (mention.option.is_none() && mention.input == name).then(|| new_name.to_owned())
    };
    for port in inputs {
        let mut is_changed = rewrite(&mut port.shown_if, &declared, rename);
        // A kernel's other expressions know no options.
        for text in [
            &mut port.reach,
            &mut port.pyramid,
            &mut port.premultiply,
            &mut port.srgb,
            &mut port.used,
        ] {
            is_changed |= rewrite(text, &[], rename);
        }
        if is_changed && !is_readable_name(new_name) {
            let message = format!(
                "`{}` reads `{name}` in an expression, which could not read `{new_name}`",
                port.name
            );
            return Err(refusal(message).with_help("use only letters, digits and `_`"));
        }
    }
    Ok(())
}

/// Rewrites the conditions that name a `Choice`'s options, for when it has become `changed`.
/// `moved` gives each option's new position, unless it has gone.
pub(super) fn follow_options(
    inputs: &mut [Port],
    changed: &Port,
    moved: impl Fn(usize) -> Option<usize>,
) -> Result<(), Diagnostic> {
    let declared = inputs.to_vec();
    let option_of = |mention: &Mention| mention.option.filter(|_| mention.input == changed.name);
    for port in inputs {
        if let Some(condition) = condition_of(port, &declared) {
            let mut named = condition.mentions().filter_map(option_of);
            if named.any(|position| moved(position).is_none()) {
                let message = format!("the `shown_if` of `{}` names that option", port.name);
                return Err(refusal(message).with_help("change when that input is shown first"));
            }
        }
        rewrite(&mut port.shown_if, &declared, |mention| {
            Some(option_in_condition(changed, moved(option_of(mention)?)?))
        });
    }
    Ok(())
}

/// Lets each input that depends on a name which is not among them be shown always. `before` has the
/// inputs that their conditions were written for.
pub(super) fn forget_missing_inputs(inputs: &mut [Port], before: &[Port]) {
    let is_among = |ports: &[Port], name: &str| ports.iter().any(|port| port.name == name);
    for position in 0..inputs.len() {
        let is_missing = |name: &str| is_among(before, name) && !is_among(inputs, name);
        let condition = condition_of(&inputs[position], before);
        if condition.is_some_and(|condition| condition.names().any(is_missing)) {
            inputs[position].shown_if = None;
        }
    }
}

fn condition_of<'a>(port: &'a Port, inputs: &[Port]) -> Option<Condition<'a>> {
    Condition::parse(port.shown_if.as_ref()?, inputs).ok()
}

/// Says whether it changed the text. One that does not parse stays as it is.
fn rewrite(
    text: &mut Option<Name>,
    inputs: &[Port],
    replace: impl Fn(&Mention) -> Option<String>,
) -> bool {
    let Some(old) = text else {
        return false;
    };
    let Ok(condition) = Condition::parse(old, inputs) else {
        return false;
    };
    let new = condition.rewritten(replace);
    let is_changed = new != old.as_str();
    if is_changed {
        *old = new.into();
    }
    is_changed
}
