//! Nodes that are Rust, and work on whole images.

use super::Lowering;
use super::kernel::seed_word;
use crate::Key;
use crate::op::{Action, Argument, NativeAction, ValueId};
use crate::program::Slot;
use std::sync::Arc;
use texgraph_graph_model::{
    Code, Diagnostic, FlatNode, Kernel, Kind, MAX_SIDE, Operand, Port, Primitive,
};
use texgraph_native::{Call, CallInput, Measurement, NativeNode, Work};

/// A native node's code, and what follows from its ports.
pub(super) struct NativeType {
    code: Arc<dyn NativeNode>,
    /// Stands for its name, its version and its ports.
    key: Key,
    /// For a node that measures: the measurement, and the kernel that reads it as its last input.
    measuring: Option<(Measurement, Primitive)>,
}

impl NativeType {
    fn new(primitive: &Primitive, code: Arc<dyn NativeNode>) -> Self {
        let key = Key::of(&[
            primitive.name.as_bytes(),
            &[u8::from(primitive.shipped)],
            &code.version().to_le_bytes(),
            code.ports().as_bytes(),
        ]);
        let measuring = code.measurement().map(|measurement| {
            let mut port = Port::new(measurement.name.as_str(), measurement.kind);
            port.gather = true;
            let mut finishing = primitive.clone();
            Arc::make_mut(&mut finishing.kernel).inputs.push(port);
            (measurement, finishing)
        });
        Self {
            code,
            key,
            measuring,
        }
    }

    /// Why no image could be made for one of its outputs, if that is so.
    fn check(&self, ports: &Kernel) -> Result<(), Diagnostic> {
        if let Some(port) = ports.outputs.iter().find(|port| !port.kind.may_vary()) {
            let message = format!("a native node's output cannot be a {}", port.kind);
            return Err(Diagnostic::error(Code::WRONG_KIND, message).at(port.name.span().clone()));
        }
        let is_possible = |(measurement, _): &(Measurement, Primitive)| {
            measurement.kind.channels().is_some()
                && measurement
                    .size
                    .iter()
                    .all(|side| (1..=MAX_SIDE).contains(side))
        };
        if !self.measuring.iter().all(is_possible) {
            return Err(Diagnostic::error(
                Code::KERNEL,
                "this native node's measurement is not a possible image",
            ));
        }
        Ok(())
    }
}

impl Lowering<'_> {
    pub(super) fn native(&mut self, primitive: &Primitive, node: &FlatNode) -> Vec<Slot> {
        let (any, fits) = self.infer(&primitive.kernel, &node.inputs);
        let values = any
            .filter(|_| fits)
            .and_then(|any| self.native_values(primitive, node, any));
        match values {
            Some(values) => values
                .into_iter()
                .map(|value| self.slot_of(value))
                .collect(),
            None => {
                let kind = |port: &Port| {
                    if port.kind == Kind::Any {
                        any
                    } else {
                        Some(port.kind)
                    }
                };
                primitive
                    .kernel
                    .outputs
                    .iter()
                    .map(|port| Slot::new(kind(port), None))
                    .collect()
            }
        }
    }

    /// The value of each output, where the `Any` ports are of this kind.
    fn native_values(
        &mut self,
        primitive: &Primitive,
        node: &FlatNode,
        any: Kind,
    ) -> Option<Vec<ValueId>> {
        let native = self.native_type(primitive)?;
        let ports = &*primitive.kernel;
        let kind_of = |port: &Port| {
            if port.kind == Kind::Any {
                any
            } else {
                port.kind
            }
        };
        let (call, key) = describe_call(&native, ports, node, self.program.size, &kind_of)?;

        let mut images = Vec::new();
        for (port, operand) in ports
            .inputs
            .iter()
            .zip(&node.inputs)
            .filter(|(port, _)| !port.needs_constant())
        {
            images.push((port, self.image(operand, kind_of(port))?));
        }
        if let ([(_, first), ..], [output]) = (&images[..], &ports.outputs[..])
            && native.code.changes_nothing(&call)
            && self.kind_of(*first) == kind_of(output)
        {
            return Some(vec![*first]);
        }

        let mut arguments = Vec::new();
        let mut is_premultiplied = false;
        for (port, image) in images {
            let premultiplies = port
                .premultiply
                .as_ref()
                .is_some_and(|when| self.holds(when, ports, &node.inputs));
            let given = if premultiplies {
                self.premultiplied(image)?
            } else {
                image
            };
            is_premultiplied |= given != image;
            arguments.push(Argument::Image(given));
        }

        let work = Work {
            name: primitive.name.clone(),
            node: native.code.clone(),
            call,
        };
        let action = Action::Native(Box::new(NativeAction {
            work,
            key,
            is_measurement: native.measuring.is_some(),
        }));
        let outputs = 0..ports.outputs.len() as u32;
        if let Some((measurement, finishing)) = &native.measuring {
            let measured = self.add(action, arguments, vec![measurement.kind], measurement.size);
            let first = self.call_kernel(
                finishing,
                &node.inputs,
                Some(measured),
                &node.seeds,
                any,
                true,
            )?;
            return Some(outputs.map(|port| ValueId { port, ..first }).collect());
        }
        let first = self.add(
            action,
            arguments,
            ports.outputs.iter().map(kind_of).collect(),
            self.program.size,
        );
        let straight = |value| {
            if is_premultiplied {
                self.unpremultiplied(value)
            } else {
                Some(value)
            }
        };
        outputs
            .map(|port| ValueId { port, ..first })
            .map(straight)
            .collect()
    }

    /// The code behind a type, which is the host's unless the type is shipped.
    fn native_type(&mut self, primitive: &Primitive) -> Option<Arc<NativeType>> {
        let address = Arc::as_ptr(&primitive.kernel);
        if !self.native_types.contains_key(&address) {
            let code = if primitive.shipped {
                texgraph_native::shipped(&primitive.name)?
            } else {
                self.compiler.natives.get(&primitive.name)?.clone()
            };
            self.native_types
                .insert(address, Arc::new(NativeType::new(primitive, code)));
        }
        let native = self.native_types[&address].clone();
        native
            .check(&primitive.kernel)
            .map_err(|error| self.complain(error))
            .ok()?;
        Some(native)
    }
}

/// What a node is told, and a key for all of that but its images. There is none if a constant input is broken.
fn describe_call(
    native: &NativeType,
    ports: &Kernel,
    node: &FlatNode,
    size: [u32; 2],
    kind_of: &dyn Fn(&Port) -> Kind,
) -> Option<(Call, Key)> {
    let mut inputs = Vec::new();
    for (port, operand) in ports.inputs.iter().zip(&node.inputs) {
        let constant = match operand {
            Operand::Constant(value) => Some(value.clone()),
            _ if port.needs_constant() => return None,
            _ => None,
        };
        let is_image = !port.needs_constant();
        inputs.push(CallInput {
            name: port.name.clone(),
            kind: kind_of(port),
            constant,
            is_image,
        });
    }
    let outputs = match &native.measuring {
        Some((measurement, _)) => vec![measurement.name.as_str().into()],
        None => ports.outputs.iter().map(|port| port.name.clone()).collect(),
    };
    let seed = if native.code.reads_seed() {
        seed_word(&node.seeds)
    } else {
        0
    };

    let constants: Vec<Option<String>> = inputs
        .iter()
        .map(|input| Some(input.constant.as_ref()?.to_string()))
        .collect();
    let key = Key::of(&[
        native.key.as_bytes(),
        format!("{size:?} {seed} {constants:?}").as_bytes(),
    ]);
    Some((Call::new(size, seed, inputs, outputs), key))
}
