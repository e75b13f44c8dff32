//! Turns a program into one block of Cranelift's instructions.

use std::cell::RefCell;
use std::ops::BitXor;

use cranelift_codegen::ir::condcodes::FloatCC;
use cranelift_codegen::ir::types::{F32, I8, I32};
use cranelift_codegen::ir::{
    self, AbiParam, InstBuilder, MemFlagsData, Signature, StackSlot, StackSlotData, StackSlotKind,
};
use cranelift_codegen::isa::TargetFrontendConfig;
use cranelift_frontend::{FunctionBuilder, FunctionBuilderContext};

use super::code::call_host;
use crate::functions::HostFunction;
use crate::lower::MAX_LANES;
use crate::operation::{LAST_CELL, Operation, ScalarKind};
use crate::program::{InputId, Instruction, InstructionId};
use crate::routine::Routine;
use crate::{Type, Value};

const LANE_BYTES: usize = size_of::<f32>();

/// Fills in a function with the signature of `code::Entry`.
pub(super) fn translate(
    routine: &Routine,
    target: TargetFrontendConfig,
    function: &mut ir::Function,
) {
    let pointer = target.pointer_type();
    let parameters = [F32, F32, F32, pointer, pointer, pointer];
    function.signature = signature(target, &parameters, &[]);

    let mut context = FunctionBuilderContext::new();
    let mut builder = FunctionBuilder::new(function, &mut context);
    let block = builder.create_block();
    let [x, y, z, variables, result, panic] =
        parameters.map(|ty| builder.append_block_param(block, ty));
    builder.switch_to_block(block);
    builder.seal_block(block);

    let mut translator = Translator {
        routine,
        target,
        builder,
        point: [x, y, z],
        variables,
        panic,
        call_slot: None,
        values: Vec::new(),
    };
    for instruction in &routine.program.instructions {
        let value = translator.instruction(instruction);
        translator.values.push(value);
    }
    for (lane, &id) in routine.program.result.lanes().iter().enumerate() {
        translator.store_lane(id, result, lane);
    }
    translator.builder.ins().return_(&[]);
    translator.builder.finalize(target);
}

struct Translator<'a> {
    routine: &'a Routine,
    target: TargetFrontendConfig,
    builder: FunctionBuilder<'a>,
    point: [ir::Value; 3],
    variables: ir::Value,
    panic: ir::Value,
    /// Holds the result of each call of a host's function, and after that its arguments.
    call_slot: Option<StackSlot>,
    /// What each instruction so far has made. A constant's is its bits, and a call's is the address
    /// of its result.
    values: Vec<ir::Value>,
}

impl Translator<'_> {
    fn instruction(&mut self, instruction: &Instruction) -> ir::Value {
        match instruction {
            Instruction::Constant(word) => self.builder.ins().iconst(I32, *word as i64),
            Instruction::Input { input, lane } => self.input(*input, *lane),
            Instruction::Apply(operation, ids) => {
                let mut operands = [self.point[0]; 3];
                for (position, &kind) in operation.operand_kinds().iter().enumerate() {
                    operands[position] = self.read(ids[position], kind);
                }
                self.apply(*operation, operands)
            }
            Instruction::Call {
                host, arguments, ..
            } => self.call_host(self.routine.functions.host_at(*host), arguments),
            Instruction::Returned { call, lane } => {
                self.load(self.values[call.index()], lane * LANE_BYTES)
            }
        }
    }

    /// A constant's type depends on what reads it.
    fn read(&mut self, id: InstructionId, kind: ScalarKind) -> ir::Value {
        match (&self.routine.program.instructions[id.index()], kind) {
            (&Instruction::Constant(word), ScalarKind::Float) => {
                self.builder.ins().f32const(f32::from_bits(word as u32))
            }
            (&Instruction::Constant(word), ScalarKind::Bool) => {
                self.builder.ins().iconst(I8, word as i64)
            }
            _ => self.values[id.index()],
        }
    }

    fn input(&mut self, input: InputId, lane: usize) -> ir::Value {
        let Some(&(_, ty)) = self.routine.variables.get(input.0) else {
            return self.point[lane];
        };
        let first_lane = input.0 * size_of::<Value>() + offset_of_numbers(ty);
        self.load(self.variables, first_lane + lane * LANE_BYTES)
    }

    fn apply(&mut self, operation: Operation, [a, b, c]: [ir::Value; 3]) -> ir::Value {
        /// Calls the interpreter's row for an operation on one or two numbers.
        macro_rules! in_rust {
            ($operation:ident, $($operand:ident),+) => {{
                extern "C" fn compute($($operand: f32),+) -> f32 {
                    let mut words = [0; 3];
                    for (word, number) in words.iter_mut().zip([$($operand),+]) {
                        *word = number.to_bits();
                    }
                    f32::from_bits(Operation::$operation.compute(words))
                }
                self.call(compute as *const (), &[$($operand),+], &[F32])[0]
            }};
        }

        let instruction = self.builder.ins();
        match operation {
            Operation::Add => instruction.fadd(a, b),
            Operation::Subtract => instruction.fsub(a, b),
            Operation::Multiply => instruction.fmul(a, b),
            Operation::Divide => instruction.fdiv(a, b),
            Operation::Negate => instruction.fneg(a),
            Operation::Abs => instruction.fabs(a),
            Operation::Floor => instruction.floor(a),
            Operation::Fract => {
                let floor = instruction.floor(a);
                self.builder.ins().fsub(a, floor)
            }
            Operation::Ceil => instruction.ceil(a),
            Operation::Trunc => instruction.trunc(a),
            Operation::Min => {
                let takes_second = instruction.fcmp(FloatCC::LessThan, b, a);
                self.extreme(takes_second, a, b)
            }
            Operation::Max => {
                let takes_second = instruction.fcmp(FloatCC::LessThan, a, b);
                self.extreme(takes_second, a, b)
            }
            Operation::Sqrt => instruction.sqrt(a),
            Operation::Sin => in_rust!(Sin, a),
            Operation::Cos => in_rust!(Cos, a),
            Operation::Tan => in_rust!(Tan, a),
            Operation::Asin => in_rust!(Asin, a),
            Operation::Acos => in_rust!(Acos, a),
            Operation::Atan => in_rust!(Atan, a),
            Operation::Atan2 => in_rust!(Atan2, a, b),
            Operation::Sinh => in_rust!(Sinh, a),
            Operation::Cosh => in_rust!(Cosh, a),
            Operation::Tanh => in_rust!(Tanh, a),
            Operation::Exp => in_rust!(Exp, a),
            Operation::Exp2 => in_rust!(Exp2, a),
            Operation::Log => in_rust!(Log, a),
            Operation::Log2 => in_rust!(Log2, a),
            Operation::Log10 => in_rust!(Log10, a),
            Operation::Power => in_rust!(Power, a, b),
            Operation::FractionalPower => in_rust!(FractionalPower, a, b),
            Operation::Perlin => in_rust!(Perlin, a, b),
            Operation::Less => instruction.fcmp(FloatCC::LessThan, a, b),
            Operation::LessOrEqual => instruction.fcmp(FloatCC::LessThanOrEqual, a, b),
            Operation::Equal => instruction.fcmp(FloatCC::Equal, a, b),
            Operation::NotEqual => instruction.fcmp(FloatCC::NotEqual, a, b),
            Operation::And => instruction.band(a, b),
            Operation::Or => instruction.bor(a, b),
            Operation::Not => {
                let one = instruction.iconst(I8, 1);
                self.builder.ins().bxor(a, one)
            }
            Operation::Select => instruction.select(a, b, c),
            Operation::Cell => {
                let integer = instruction.fcvt_to_sint_sat(I32, a);
                let last = self.builder.ins().iconst(I32, i64::from(LAST_CELL));
                self.builder.ins().smin(integer, last)
            }
            Operation::AddBits => instruction.iadd(a, b),
            Operation::MultiplyBits => instruction.imul(a, b),
            Operation::ShiftBits => instruction.ushr(a, b),
            Operation::MaskBits => instruction.band(a, b),
            Operation::BitsAsNumber => instruction.fcvt_from_sint(F32, a),
            Operation::Hash => self.hash(a),
        }
    }

    /// Cranelift's own minimum and maximum give NaN if either operand is one, and ours the other.
    fn extreme(&mut self, takes_second: ir::Value, a: ir::Value, b: ir::Value) -> ir::Value {
        let chosen = self.builder.ins().select(takes_second, b, a);
        let is_nan = self.builder.ins().fcmp(FloatCC::Unordered, a, a);
        self.builder.ins().select(is_nan, b, chosen)
    }

    fn hash(&mut self, word: ir::Value) -> ir::Value {
        let builder = RefCell::new(&mut self.builder);
        let word = Bits {
            builder: &builder,
            value: word,
        };
        texgraph_maths::hash(word).value
    }

    /// Gives the address of the result.
    fn call_host(&mut self, host: &HostFunction, arguments: &[InstructionId]) -> ir::Value {
        let pointer = self.target.pointer_type();
        let slot = self.call_slot(MAX_LANES + arguments.len());
        let result = self.builder.ins().stack_addr(pointer, slot, 0);
        let after_result = (MAX_LANES * LANE_BYTES) as i32;
        let first_argument = self.builder.ins().stack_addr(pointer, slot, after_result);
        for (lane, &id) in arguments.iter().enumerate() {
            self.store_lane(id, first_argument, lane);
        }
        let host = self.address(std::ptr::from_ref(host).cast());
        let count = self.builder.ins().iconst(pointer, arguments.len() as i64);
        let operands = [host, first_argument, count, result, self.panic];
        self.call(call_host as *const (), &operands, &[]);
        result
    }

    /// The slot that all calls share, grown to hold this many lanes.
    fn call_slot(&mut self, lanes: usize) -> StackSlot {
        let slot = *self.call_slot.get_or_insert_with(|| {
            let alignment_shift = align_of::<f32>().ilog2() as u8;
            let empty = StackSlotData::new(StackSlotKind::ExplicitSlot, 0, alignment_shift);
            self.builder.create_sized_stack_slot(empty)
        });
        let size = &mut self.builder.func.sized_stack_slots[slot].size;
        *size = (*size).max((lanes * LANE_BYTES) as u32);
        slot
    }

    /// Calls an `extern "C"` function.
    fn call(
        &mut self,
        function: *const (),
        operands: &[ir::Value],
        results: &[ir::Type],
    ) -> &[ir::Value] {
        let type_of = |&operand| self.builder.func.dfg.value_type(operand);
        let parameters: Vec<_> = operands.iter().map(type_of).collect();
        let signature = signature(self.target, &parameters, results);
        let signature = self.builder.import_signature(signature);
        let callee = self.address(function);
        let call = self
            .builder
            .ins()
            .call_indirect(signature, callee, operands);
        self.builder.inst_results(call)
    }

    fn address(&mut self, address: *const ()) -> ir::Value {
        let pointer = self.target.pointer_type();
        let address = address.expose_provenance() as i64;
        self.builder.ins().iconst(pointer, address)
    }

    fn load(&mut self, base: ir::Value, offset: usize) -> ir::Value {
        let flags = MemFlagsData::trusted();
        self.builder.ins().load(F32, flags, base, offset as i32)
    }

    fn store_lane(&mut self, id: InstructionId, base: ir::Value, lane: usize) {
        let number = self.read(id, ScalarKind::Float);
        let flags = MemFlagsData::trusted();
        let offset = (lane * LANE_BYTES) as i32;
        self.builder.ins().store(flags, number, base, offset);
    }
}

fn signature(
    target: TargetFrontendConfig,
    parameters: &[ir::Type],
    results: &[ir::Type],
) -> Signature {
    Signature {
        params: parameters.iter().copied().map(AbiParam::new).collect(),
        returns: results.iter().copied().map(AbiParam::new).collect(),
        call_conv: target.default_call_conv,
    }
}

/// Where the numbers start within any [`Value`] of a type, so that code can read them in place.
fn offset_of_numbers(ty: Type) -> usize {
    let value = Value::from_fn(ty, |_| 0.0);
    value.as_slice().as_ptr().addr() - (&raw const value).addr()
}

/// A word whose arithmetic adds instructions, so that the one hash in Rust also makes this one.
#[derive(Clone, Copy)]
struct Bits<'a, 'b, 'c> {
    builder: &'a RefCell<&'b mut FunctionBuilder<'c>>,
    value: ir::Value,
}

impl Bits<'_, '_, '_> {
    fn constant(self, word: u32) -> ir::Value {
        self.builder.borrow_mut().ins().iconst(I32, i64::from(word))
    }
}

impl BitXor for Bits<'_, '_, '_> {
    type Output = Self;

    fn bitxor(self, other: Self) -> Self {
        let value = self
            .builder
            .borrow_mut()
            .ins()
            .bxor(self.value, other.value);
        Self { value, ..self }
    }
}

impl texgraph_maths::Word for Bits<'_, '_, '_> {
    fn shift_right(self, bits: u32) -> Self {
        let bits = self.constant(bits);
        let value = self.builder.borrow_mut().ins().ushr(self.value, bits);
        Self { value, ..self }
    }

    fn wrapping_mul(self, factor: u32) -> Self {
        let factor = self.constant(factor);
        let value = self.builder.borrow_mut().ins().imul(self.value, factor);
        Self { value, ..self }
    }
}
