//! A call of a host's function, which is computed, written out or left to the back end.

use super::{MAX_LANES, Machine, Operand, lower};
use crate::Functions;
use crate::functions::{Decomposition, HostFunction, RustForm};
use crate::operation::Precision;
use crate::syntax::Node;

/// `arguments` holds the lanes of each argument in turn.
pub(super) fn call<M: Machine>(
    machine: &M,
    functions: &Functions,
    host: &HostFunction,
    arguments: &[M::Lane],
    node: &Node,
) -> Operand<M::Lane> {
    let known = |&lane: &M::Lane| machine.known(lane).map(|number| number as f32);
    let constants: Option<Vec<f32>> = arguments.iter().map(known).collect();

    // The Rust form works in `f32`, so a decomposition keeps more digits of an `f64`.
    let has_finer_form = machine.precision() == Precision::Double && host.decomposition.is_some();
    if let Some(constants) = &constants
        && let Some(rust) = &host.rust
        && !has_finer_form
    {
        return compute(machine, host, rust, constants);
    }
    if let Some(decomposition) = &host.decomposition
        && (constants.is_some() || !machine.has_form_of(host))
    {
        return write_out(
            machine,
            &functions.before(host.id),
            decomposition,
            arguments,
        );
    }
    machine.call_later(host, arguments, node)
}

fn compute<M: Machine>(
    machine: &M,
    host: &HostFunction,
    rust: &RustForm,
    arguments: &[f32],
) -> Operand<M::Lane> {
    let mut result = [0.0; MAX_LANES];
    rust(arguments, &mut result);
    Operand::from_fn(host.result, |lane| machine.number(result[lane].into()))
}

fn write_out<M: Machine>(
    machine: &M,
    functions: &Functions,
    decomposition: &Decomposition,
    arguments: &[M::Lane],
) -> Operand<M::Lane> {
    let mut inputs = Vec::new();
    for place in &decomposition.argument_places {
        inputs
            .push(place.map(|place| {
                Operand::from_fn(place.ty, |lane| arguments[place.first_lane + lane])
            }));
    }
    let result = lower(machine, &decomposition.body.nodes, functions, &inputs);
    // A machine that has stopped gives a single number, whatever the type.
    Operand::from_fn(decomposition.result, |lane| result.lanes[lane])
}
