//! A lowered expression as straight-line code, and the machine that records it.
//!
//! The recorder folds an operation whose operands are constants, and gives an instruction that it
//! has seen before its old id, so repeated work is shared. At the end it drops every instruction
//! that the result does not need.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use crate::error::{BAD_EXPRESSION, CONSTANT_ONLY, Error, LIMIT};
use crate::functions::{HostFunction, HostId};
use crate::lower::{Machine, Operand, lower};
use crate::operation::{Operation, Precision};
use crate::syntax::Node;
use crate::{Expr, Functions, Type};

/// Bounds the time spent on an expression, counting what folds away or turns out to be unused.
const MAX_STEPS: usize = 500_000;

/// Bounds the code that another compiler is given.
pub(crate) const MAX_OPERATIONS: usize = 10_000;

/// Every instruction is needed, and comes after its operands.
#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) result: Operand<InstructionId>,
    target: Target,
    /// The whole expression's.
    pub(crate) span: Range<usize>,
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
    /// A word in the precision of the program's target.
    Constant(u64),
    Input {
        input: InputId,
        lane: usize,
    },
    Apply(Operation, [InstructionId; 3]),
    Call {
        host: HostId,
        /// The lanes of each argument in turn.
        arguments: Box<[InstructionId]>,
        /// Empty, unless the function has no form for the target. Then it keeps equal calls apart,
        /// so that each gets its own error.
        span: Range<usize>,
    },
    /// One lane of a call's result, which nothing else reads. No other call comes between the two.
    Returned {
        call: InstructionId,
        lane: usize,
    },
}

impl Instruction {
    pub(crate) fn operands(&self) -> &[InstructionId] {
        match self {
            Self::Constant(_) | Self::Input { .. } => &[],
            Self::Apply(operation, operands) => &operands[..operation.operand_kinds().len()],
            Self::Call { arguments, .. } => arguments,
            Self::Returned { call, .. } => std::slice::from_ref(call),
        }
    }

    fn operands_mut(&mut self) -> &mut [InstructionId] {
        match self {
            Self::Constant(_) | Self::Input { .. } => &mut [],
            Self::Apply(operation, operands) => &mut operands[..operation.operand_kinds().len()],
            Self::Call { arguments, .. } => arguments,
            Self::Returned { call, .. } => std::slice::from_mut(call),
        }
    }
}

impl Program {
    /// Counts its operations. It fails if they are too many, or if it calls a function that has no
    /// form for its target.
    pub(crate) fn check_fit(&self, functions: &Functions) -> Result<usize, Vec<Error>> {
        let mut count = 0;
        let mut errors = Vec::new();
        for instruction in &self.instructions {
            match instruction {
                Instruction::Apply(operation, _) => count += operation.cost(),
                Instruction::Call { host, span, .. } => {
                    let host = functions.host_at(*host);
                    if self.target.has_form_of(host) {
                        count += self.target.cost_of(host);
                        continue;
                    }
                    // A call within a decomposition is in no text of the user's.
                    let span = if span.is_empty() { &self.span } else { span };
                    errors.push(self.target.no_form(&host.name, span.clone()));
                }
                _ => {}
            }
        }
        if count > MAX_OPERATIONS {
            errors.push(self.target.too_many_operations(count, self.span.clone()));
        }
        if errors.is_empty() {
            return Ok(count);
        }
        errors.sort_by_key(|error| error.span().start);
        // A call on a vector is an instruction for each lane, and so has made equal errors.
        errors.dedup();
        Err(errors)
    }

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
        Self {
            instructions,
            result: self.result.map(|id| new_ids[id.index()]),
            ..self
        }
    }
}

/// Where a program will run.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Target {
    /// The interpreter or native code, which call a host's functions in Rust.
    Rust,
    /// Any shader.
    Wgsl,
    /// A texgraph kernel, which may also call the kernels' prelude.
    Kernel,
    #[cfg(feature = "lua")]
    Lua,
    /// Nowhere. It writes out every decomposition, to find how large one can become.
    Trial,
}

impl Target {
    fn precision(self) -> Precision {
        match self {
            Self::Rust | Self::Wgsl | Self::Kernel => Precision::Single,
            #[cfg(feature = "lua")]
            Self::Lua => Precision::Double,
            Self::Trial => Precision::Double,
        }
    }

    fn has_form_of(self, host: &HostFunction) -> bool {
        match self {
            Self::Rust => host.rust.is_some(),
            Self::Wgsl | Self::Kernel => host.wgsl.is_some(),
            #[cfg(feature = "lua")]
            Self::Lua => host.lua.is_some(),
            Self::Trial => host.decomposition.is_none(),
        }
    }

    fn is_shader(self) -> bool {
        matches!(self, Self::Wgsl | Self::Kernel)
    }

    /// A shader's compiler inlines a call, and the others do not.
    fn cost_of(self, host: &HostFunction) -> usize {
        match &host.wgsl {
            Some(form) if self.is_shader() => form.cost,
            _ => 1,
        }
    }

    /// Only the targets that are source code can lack a form.
    fn no_form(self, function: &str, span: Range<usize>) -> Error {
        let (place, language) = if self.is_shader() {
            ("per texel", "WGSL")
        } else {
            ("in Lua", "Lua")
        };
        let message = format!("`{function}` works only on constants, and cannot run {place}");
        let help = format!(
            "compute it beforehand, or register it with a decomposition or a {language} body"
        );
        Error::new(CONSTANT_ONLY, message, span).with_help(help)
    }

    fn too_many_operations(self, count: usize, span: Range<usize>) -> Error {
        let when = if self.is_shader() { " per texel" } else { "" };
        let message =
            format!("this expression does {count} operations{when}, and the limit is 10,000");
        Error::new(LIMIT, message, span).with_help("split it into several expressions")
    }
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
            target: self.target,
            span: expr.span(),
        };
        Ok(program.without_unused())
    }

    /// Like [`record`](Self::record), with `variables` as the first inputs.
    pub(crate) fn record_function(
        &self,
        expr: &Expr,
        functions: &Functions,
        variables: &[(&str, Type)],
        mut others: impl FnMut(&str) -> Option<Operand<InstructionId>>,
    ) -> Result<Program, Vec<Error>> {
        let mut inputs = HashMap::new();
        for (position, &(name, ty)) in variables.iter().enumerate() {
            if inputs.insert(name, (InputId(position), ty)).is_some() {
                let message = format!("there are two variables called `{name}`");
                return Err(vec![Error::new(BAD_EXPRESSION, message, 0..0)]);
            }
        }
        self.record(expr, functions, |name| match inputs.get(name) {
            Some(&(input, ty)) => Some(self.input(input, ty)),
            None => others(name),
        })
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

    fn is_number(&self, id: InstructionId, number: f64) -> bool {
        self.known_word(id) == Some(self.precision().word_for(number))
    }

    fn known_condition(&self, id: InstructionId) -> Option<bool> {
        self.known_word(id).map(|word| word != 0)
    }

    fn known_word(&self, id: InstructionId) -> Option<u64> {
        match self.instructions.borrow()[id.index()] {
            Instruction::Constant(word) => Some(word),
            _ => None,
        }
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

    fn precision(&self) -> Precision {
        self.target.precision()
    }

    fn number(&self, number: f64) -> InstructionId {
        self.intern(Instruction::Constant(self.precision().word_for(number)))
    }

    fn bits(&self, bits: u32) -> InstructionId {
        self.intern(Instruction::Constant(bits.into()))
    }

    fn known(&self, id: InstructionId) -> Option<f64> {
        Some(self.precision().number_in(self.known_word(id)?))
    }

    fn apply(&self, operation: Operation, operands: [InstructionId; 3]) -> InstructionId {
        let words = operands.map(|id| self.known_word(id));
        let used_words = &words[..operation.operand_kinds().len()];
        if used_words.iter().all(Option::is_some) {
            let words = words.map(Option::unwrap_or_default);
            let word = self.precision().compute(operation, words);
            return self.intern(Instruction::Constant(word));
        }
        if let Some(id) = self.simplify(operation, operands) {
            return id;
        }
        self.intern(Instruction::Apply(operation, operands))
    }

    fn has_form_of(&self, host: &HostFunction) -> bool {
        self.target.has_form_of(host)
    }

    fn call_later(
        &self,
        host: &HostFunction,
        arguments: &[InstructionId],
        node: &Node,
    ) -> Operand<InstructionId> {
        let span = if self.has_form_of(host) {
            0..0
        } else {
            node.span.clone()
        };
        let call = self.intern(Instruction::Call {
            host: host.id,
            arguments: arguments.into(),
            span,
        });
        Operand::from_fn(host.result, |lane| {
            self.intern(Instruction::Returned { call, lane })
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
