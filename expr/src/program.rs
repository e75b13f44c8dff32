//! A lowered expression as straight-line code, and the machine that records it.
//!
//! The recorder folds an operation whose operands are constants, and gives an instruction that it
//! has seen before its old id, so repeated work is shared. At the end it drops every instruction
//! that the result does not need.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use crate::error::{Error, LIMIT};
use crate::functions::{HostFunction, HostId, TexelForm};
use crate::lower::{Machine, Operand, lower};
use crate::operation::Operation;
use crate::syntax::Node;
use crate::{Expr, Functions, Type};

/// Bounds the time spent on an expression, counting what folds away or turns out to be unused.
const MAX_STEPS: usize = 500_000;

/// Every instruction is needed, and comes after its operands.
#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) result: Operand<InstructionId>,
}

/// The position of an instruction in its list, which also stands for the scalar that it makes.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) struct InstructionId(u32);

impl InstructionId {
    pub(crate) fn index(self) -> usize {
        self.0 as usize
    }
}

/// The position of an input among those that the program's user supplies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct InputId(pub(crate) usize);

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Instruction {
    Constant(u32),
    Input {
        input: InputId,
        lane: usize,
    },
    Apply(Operation, [InstructionId; 3]),
    Call {
        host: HostId,
        arguments: Box<[InstructionId]>,
        /// Empty, unless the function works only on constants. Then it keeps equal calls apart, so
        /// that each gets its own error.
        span: Range<usize>,
    },
}

impl Instruction {
    fn operands(&self) -> &[InstructionId] {
        match self {
            Self::Constant(_) | Self::Input { .. } => &[],
            Self::Apply(operation, operands) => &operands[..operation.operand_kinds().len()],
            Self::Call { arguments, .. } => arguments,
        }
    }

    fn operands_mut(&mut self) -> &mut [InstructionId] {
        match self {
            Self::Constant(_) | Self::Input { .. } => &mut [],
            Self::Apply(operation, operands) => &mut operands[..operation.operand_kinds().len()],
            Self::Call { arguments, .. } => arguments,
        }
    }
}

impl Program {
    fn without_unused(self) -> Self {
        // Operands come earlier, so one pass backwards finds all that the result needs.
        let mut is_needed = vec![false; self.instructions.len()];
        for id in self.result.lanes() {
            is_needed[id.index()] = true;
        }
        for (index, instruction) in self.instructions.iter().enumerate().rev() {
            if is_needed[index] {
                for operand in instruction.operands() {
                    is_needed[operand.index()] = true;
                }
            }
        }

        // One pass forwards closes the gaps.
        let mut new_ids = vec![InstructionId::default(); self.instructions.len()];
        let mut instructions = Vec::new();
        for (index, mut instruction) in self.instructions.into_iter().enumerate() {
            if !is_needed[index] {
                continue;
            }
            for operand in instruction.operands_mut() {
                *operand = new_ids[operand.index()];
            }
            new_ids[index] = InstructionId(instructions.len() as u32);
            instructions.push(instruction);
        }
        let old_ids = self.result.lanes();
        let result = Operand::from_fn(self.result.ty, |lane| new_ids[old_ids[lane].index()]);
        Self {
            instructions,
            result,
        }
    }
}

/// Where a program will run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// A [`Field`](crate::Field), which calls a host's functions in Rust.
    Rust,
    /// Any shader.
    Wgsl,
    /// A texgraph kernel, which may also call the kernels' prelude.
    Kernel,
}

/// Lowering shares its machine between many scalars, so the recorder changes through cells.
pub(crate) struct Recorder {
    target: Target,
    instructions: RefCell<Vec<Instruction>>,
    ids: RefCell<HashMap<Instruction, InstructionId>>,
    steps: Cell<usize>,
}

impl Recorder {
    pub(crate) fn new(target: Target) -> Self {
        Self {
            target,
            instructions: RefCell::default(),
            ids: RefCell::default(),
            steps: Cell::new(0),
        }
    }

    pub(crate) fn input(&self, input: InputId, ty: Type) -> Operand<InstructionId> {
        Operand::from_fn(ty, |lane| self.intern(Instruction::Input { input, lane }))
    }

    /// Checks and lowers an expression. `operands` gives what each free name stands for.
    pub(crate) fn record(
        &self,
        expr: &Expr,
        functions: &Functions,
        operands: impl FnMut(&str) -> Option<Operand<InstructionId>>,
    ) -> Result<Program, Vec<Error>> {
        let inputs = expr.bind(functions, operands)?;
        let result = lower(self, &expr.nodes, functions, &inputs);
        if self.steps.get() > MAX_STEPS {
            let message =
                "this expression has too many operations once its functions are written out";
            return Err(vec![Error::new(LIMIT, message, expr.span())]);
        }
        let program = Program {
            instructions: self.instructions.take(),
            result,
        };
        Ok(program.without_unused())
    }

    fn intern(&self, instruction: Instruction) -> InstructionId {
        self.count_step();
        let mut ids = self.ids.borrow_mut();
        *ids.entry(instruction).or_insert_with_key(|instruction| {
            let mut instructions = self.instructions.borrow_mut();
            let id = InstructionId(instructions.len() as u32);
            instructions.push(instruction.clone());
            id
        })
    }

    fn count_step(&self) {
        self.steps.set(self.steps.get() + 1);
    }

    /// An instruction that already makes the operation's result, to the bit.
    fn simplify(
        &self,
        operation: Operation,
        operands: [InstructionId; 3],
    ) -> Option<InstructionId> {
        let [a, b, c] = operands;
        match operation {
            Operation::Select if b == c => Some(b),
            Operation::Select => Some(if self.known_condition(a)? { b } else { c }),
            Operation::Multiply if self.is_number(a, 1.0) => Some(b),
            Operation::Multiply | Operation::Divide if self.is_number(b, 1.0) => Some(a),
            Operation::Subtract if self.is_number(b, 0.0) => Some(a),
            Operation::And => match self.known_condition(a) {
                Some(holds) => Some(if holds { b } else { a }),
                None => Some(if self.known_condition(b)? { a } else { b }),
            },
            Operation::Or => match self.known_condition(a) {
                Some(holds) => Some(if holds { a } else { b }),
                None => Some(if self.known_condition(b)? { b } else { a }),
            },
            Operation::NotEqual if self.is_number(b, 0.0) => self.condition_behind(a),
            _ => None,
        }
    }

    fn is_number(&self, id: InstructionId, number: f32) -> bool {
        self.known(id) == Some(number.to_bits())
    }

    fn known_condition(&self, id: InstructionId) -> Option<bool> {
        self.known(id).map(|word| word != 0)
    }

    /// The condition that an instruction turns into 1 or 0, if that is what it does.
    fn condition_behind(&self, id: InstructionId) -> Option<InstructionId> {
        let instructions = self.instructions.borrow();
        let Instruction::Apply(Operation::Select, operands) = instructions[id.index()] else {
            return None;
        };
        let [condition, then, otherwise] = operands;
        (self.is_number(then, 1.0) && self.is_number(otherwise, 0.0)).then_some(condition)
    }
}

impl Machine for Recorder {
    type Lane = InstructionId;

    fn constant(&self, word: u32) -> InstructionId {
        self.intern(Instruction::Constant(word))
    }

    fn known(&self, id: InstructionId) -> Option<u32> {
        match self.instructions.borrow()[id.index()] {
            Instruction::Constant(word) => Some(word),
            _ => None,
        }
    }

    fn apply(&self, operation: Operation, operands: [InstructionId; 3]) -> InstructionId {
        let words = operands.map(|id| self.known(id));
        let used_words = &words[..operation.operand_kinds().len()];
        if used_words.iter().all(Option::is_some) {
            return self.constant(operation.compute(words.map(Option::unwrap_or_default)));
        }
        if let Some(id) = self.simplify(operation, operands) {
            return id;
        }
        self.intern(Instruction::Apply(operation, operands))
    }

    fn call(
        &self,
        functions: &Functions,
        host: &HostFunction,
        arguments: &[InstructionId],
        node: &Node,
    ) -> InstructionId {
        let words: Option<Vec<u32>> = arguments.iter().map(|&id| self.known(id)).collect();
        if let Some(words) = words {
            return self.constant(host.compute(words));
        }

        if let TexelForm::Decomposition(decomposition) = &host.form
            && self.target != Target::Rust
        {
            let mut inputs = Vec::new();
            for position in &decomposition.argument_positions {
                inputs.push(position.map(|position| Operand::single(arguments[position])));
            }
            let functions = functions.before(host.id);
            return lower(self, &decomposition.body.nodes, &functions, &inputs).lanes()[0];
        }

        let span = match host.form {
            TexelForm::ConstantOnly => node.span.clone(),
            _ => 0..0,
        };
        self.intern(Instruction::Call {
            host: host.id,
            arguments: arguments.into(),
            span,
        })
    }

    fn has_perlin(&self) -> bool {
        self.target == Target::Kernel
    }

    fn proceed(&self) -> bool {
        self.count_step();
        self.steps.get() <= MAX_STEPS
    }
}
