//! Nodes that are Rust, and work on whole images.
//!
//! Most become one operation that makes their outputs. One that measures becomes two: the native
//! code makes a small image, such as the least and greatest values, and a kernel that gathers it
//! makes the outputs. That kernel can then fuse with what follows.

use super::Lowering;
use super::kernel::{Inference, KernelUse, seed_word};
use crate::op::{Action, Argument, NativeAction, ValueId};
use crate::program::Slot;
use crate::wgsl::port_kind;
use crate::{Key, Reach};
use std::sync::Arc;
use texgraph_graph_model::{
    Code, Diagnostic, FlatNode, Kernel, Kind, MAX_SIDE, Operand, Port, Primitive,
};
use texgraph_native::{Call, CallInput, Measurement, NativeNode, Work};

impl Lowering<'_> {
    pub(super) fn native(&mut self, primitive: &Primitive, node: &FlatNode) -> Vec<Slot> {
        let Inference { any, all_fit } = self.infer(&primitive.kernel, &node.inputs);
        if let Some(any) = any
            && all_fit
            && let Some(values) = self.native_values(primitive, node, any)
        {
            return values.iter().map(|&value| self.slot_of(value)).collect();
        }

        // There are no values, but the nodes downstream can still be checked against the kinds.
        let mut slots = Vec::new();
        for output in &primitive.kernel.outputs {
            let kind = match output.kind {
                Kind::Any => any,
                declared => Some(declared),
            };
            slots.push(Slot::new(kind, None));
        }
        slots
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
        let (call, key) = native.describe_call(ports, node, self.program.size, any)?;

        // Every input that need not be a constant is given as an image.
        let mut images = Vec::new();
        for (port, operand) in ports.inputs.iter().zip(&node.inputs) {
            if !port.needs_constant() {
                images.push((port, self.image(operand, port_kind(port, any))?));
            }
        }

        // A node that would only copy its first image, such as a blur of no radius, is that image.
        if let Some(&(_, first)) = images.first()
            && let [output] = &ports.outputs[..]
            && native.code.changes_nothing(&call)
            && self.kind_of(first) == port_kind(output, any)
        {
            return Some(vec![first]);
        }

        // Weight colours by alpha where a port asks for that.
        let reach = native
            .code
            .reach(&call)
            .map_or(Reach::Anywhere, Reach::Texels);
        let mut arguments = Vec::new();
        let mut is_premultiplied = false;
        for (port, image) in images {
            let mut given = image;
            if let Some(condition) = &port.premultiply
                && self.may_hold(condition, ports, &node.inputs)
            {
                given = self.premultiplied(image)?;
            }
            is_premultiplied |= given != image;
            arguments.push(Argument::Image(given, reach));
        }

        let action = Action::Native(Box::new(NativeAction {
            work: Work {
                name: primitive.name.clone(),
                node: native.code.clone(),
                call,
            },
            key,
            is_measurement: native.measuring.is_some(),
        }));
        let output_ports = 0..ports.outputs.len() as u32;

        // A node that measures leaves its outputs to its kernel.
        if let Some(Measuring {
            measurement,
            finishing,
        }) = &native.measuring
        {
            let measure = self.add(action, arguments, vec![measurement.kind], measurement.size);
            let usage = KernelUse {
                primitive: finishing,
                inputs: &node.inputs,
                measured: Some(measure.output(0)),
                seeds: &node.seeds,
                any,
            };
            let function = self.function_for(&usage)?;
            let finish = self.call_kernel(function, &usage)?;
            return Some(output_ports.map(|port| finish.output(port)).collect());
        }

        // Any other makes them itself, and they get straight alpha again.
        let kinds = ports.outputs.iter().map(|port| port_kind(port, any));
        let op = self.add(action, arguments, kinds.collect(), self.program.size);
        let mut values = Vec::new();
        for port in output_ports {
            let mut value = op.output(port);
            if is_premultiplied {
                value = self.unpremultiplied(value)?;
            }
            values.push(value);
        }
        Some(values)
    }

    /// The code behind a type, which is the host's unless the type is shipped.
    fn native_type(&mut self, primitive: &Primitive) -> Option<Arc<NativeType>> {
        let address = Arc::as_ptr(&primitive.kernel);
        if !self.memos.native_types.contains_key(&address) {
            let code = if primitive.shipped {
                texgraph_native::shipped(&primitive.name)?
            } else {
                self.compiler.natives.get(&primitive.name)?.clone()
            };
            let native = Arc::new(NativeType::new(primitive, code));
            self.memos.native_types.insert(address, native);
        }
        let native = self.memos.native_types[&address].clone();
        self.ok_or_report(native.check(&primitive.kernel))?;
        Some(native)
    }
}

/// A native node's code, and what follows from its ports.
pub(super) struct NativeType {
    code: Arc<dyn NativeNode>,
    /// Stands for its name, its version and its ports.
    key: Key,
    measuring: Option<Measuring>,
}

/// The two halves of a node that measures.
struct Measuring {
    measurement: Measurement,
    /// The node's kernel, with the measurement as its last input.
    finishing: Primitive,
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
            Measuring {
                measurement,
                finishing,
            }
        });
        Self {
            code,
            key,
            measuring,
        }
    }

    /// Checks that an image can hold each thing that it makes.
    fn check(&self, ports: &Kernel) -> Result<(), Diagnostic> {
        if let Some(port) = ports.outputs.iter().find(|port| !port.kind.may_vary()) {
            let message = format!("a native node's output cannot be a {}", port.kind);
            return Err(Diagnostic::error(Code::WRONG_KIND, message).at(port.name.span().clone()));
        }
        if let Some(Measuring { measurement, .. }) = &self.measuring {
            let has_channels = measurement.kind.channels().is_some();
            let has_size = measurement
                .size
                .iter()
                .all(|side| (1..=MAX_SIDE).contains(side));
            if !has_channels || !has_size {
                let message = "this native node's measurement is not a possible image";
                return Err(Diagnostic::error(Code::KERNEL, message));
            }
        }
        Ok(())
    }

    /// What the code is told about a node, and a key for all of that but its images. There is none
    /// if a constant input is broken.
    fn describe_call(
        &self,
        ports: &Kernel,
        node: &FlatNode,
        size: [u32; 2],
        any: Kind,
    ) -> Option<(Call, Key)> {
        let mut inputs = Vec::new();
        let mut constants: Vec<Option<String>> = Vec::new();
        for (port, operand) in ports.inputs.iter().zip(&node.inputs) {
            let constant = match operand {
                Operand::Constant(value) => Some(value.clone()),
                _ if port.needs_constant() => return None,
                _ => None,
            };
            constants.push(constant.as_ref().map(ToString::to_string));
            inputs.push(CallInput {
                name: port.name.clone(),
                kind: port_kind(port, any),
                constant,
                is_image: !port.needs_constant(),
            });
        }
        let outputs = match &self.measuring {
            Some(measuring) => vec![measuring.measurement.name.as_str().into()],
            None => ports.outputs.iter().map(|port| port.name.clone()).collect(),
        };
        // Nodes that ignore their seeds are equal whatever those are.
        let seed = if self.code.reads_seed() {
            seed_word(&node.seeds)
        } else {
            0
        };

        let settings = format!("{size:?} {seed} {} {constants:?}", node.edges);
        let key = Key::of(&[self.key.as_bytes(), settings.as_bytes()]);
        let call = Call::new(size, seed, inputs, outputs).with_edges(node.edges);
        Some((call, key))
    }
}
