//! The machine that notes operations down. It folds constants and shares repeated work as it goes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ops::Range;

use crate::error::{Error, LIMIT};
use crate::functions::{Form, Host};
use crate::lower::{Lane, Machine, Operand, lower};
use crate::operation::Operation;
use crate::syntax::Node;
use crate::{Expr, Functions, Type};

/// Bounds the time spent on an expression, counting what folds away or turns out to be unused.
const MAX_STEPS: usize = 500_000;

/// Operands always come earlier in the list.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Instruction {
    Constant(u32),
    Input {
        input: usize,
        lane: usize,
    },
    Apply(Operation, [Lane; 3]),
    /// The span is part of its identity so that each call that is at fault can be blamed.
    Call {
        host: usize,
        arguments: Box<[Lane]>,
        span: Range<usize>,
    },
}

impl Instruction {
    fn operands(&self) -> &[Lane] {
        match self {
            Self::Constant(_) | Self::Input { .. } => &[],
            Self::Apply(operation, operands) => &operands[..operation.operands().len()],
            Self::Call { arguments, .. } => arguments,
        }
    }

    fn operands_mut(&mut self) -> &mut [Lane] {
        match self {
            Self::Constant(_) | Self::Input { .. } => &mut [],
            Self::Apply(operation, operands) => &mut operands[..operation.operands().len()],
            Self::Call { arguments, .. } => arguments,
        }
    }
}

/// Straight-line code in which every instruction is needed.
#[derive(Clone)]
pub(crate) struct Program {
    pub(crate) instructions: Vec<Instruction>,
    pub(crate) result: Operand,
}

/// Where a program will run, which decides what becomes of a host's functions.
#[derive(PartialEq)]
pub(crate) enum Target {
    Rust,
    Wgsl,
}

pub(crate) struct Recorder {
    target: Target,
    instructions: RefCell<Vec<Instruction>>,
    lanes: RefCell<HashMap<Instruction, Lane>>,
    steps: Cell<usize>,
}

impl Recorder {
    pub(crate) fn new(target: Target) -> Self {
        Self {
            target,
            instructions: RefCell::default(),
            lanes: RefCell::default(),
            steps: Cell::new(0),
        }
    }

    pub(crate) fn input(&self, input: usize, kind: Type) -> Operand {
        Operand::from_fn(kind, |lane| self.intern(Instruction::Input { input, lane }))
    }

    /// Checks and lowers an expression, and keeps what its result needs.
    pub(crate) fn record(
        &self,
        expr: &Expr,
        functions: &Functions,
        operands: impl FnMut(&str) -> Option<Operand>,
    ) -> Result<Program, Vec<Error>> {
        let inputs = expr.bind(functions, operands)?;
        let mut result = lower(self, &expr.nodes, functions, &inputs);
        if self.steps.get() > MAX_STEPS {
            let message =
                "this expression has too many operations once its functions are written out";
            return Err(vec![Error::new(LIMIT, message, expr.span())]);
        }
        let all = self.instructions.take();
        let mut needed = vec![false; all.len()];
        result
            .used_lanes()
            .iter()
            .for_each(|&lane| needed[lane as usize] = true);
        for (index, instruction) in all.iter().enumerate().rev() {
            if needed[index] {
                instruction
                    .operands()
                    .iter()
                    .for_each(|&lane| needed[lane as usize] = true);
            }
        }
        let mut moved = vec![0; all.len()];
        let mut instructions = Vec::new();
        for (index, mut instruction) in all
            .into_iter()
            .enumerate()
            .filter(|(index, _)| needed[*index])
        {
            instruction
                .operands_mut()
                .iter_mut()
                .for_each(|lane| *lane = moved[*lane as usize]);
            moved[index] = instructions.len() as Lane;
            instructions.push(instruction);
        }
        result = Operand::from_fn(result.kind, |index| moved[result.lanes[index] as usize]);
        Ok(Program {
            instructions,
            result,
        })
    }

    fn intern(&self, instruction: Instruction) -> Lane {
        self.steps.set(self.steps.get() + 1);
        *self
            .lanes
            .borrow_mut()
            .entry(instruction)
            .or_insert_with_key(|instruction| {
                let mut instructions = self.instructions.borrow_mut();
                instructions.push(instruction.clone());
                instructions.len() as Lane - 1
            })
    }

    /// A lane that already holds the operation's result, to the bit.
    fn shortcut(&self, operation: Operation, [a, b, c]: [Lane; 3]) -> Option<Lane> {
        let is = |lane, number: f32| self.known(lane) == Some(number.to_bits());
        match operation {
            Operation::Select if b == c => Some(b),
            Operation::Select => self
                .known(a)
                .map(|condition| if condition != 0 { b } else { c }),
            Operation::Multiply if is(a, 1.0) => Some(b),
            Operation::Multiply | Operation::Divide if is(b, 1.0) => Some(a),
            Operation::Subtract if is(b, 0.0) => Some(a),
            Operation::And | Operation::Or => {
                [(a, b), (b, a)].into_iter().find_map(|(one, other)| {
                    self.known(one).map(|word| {
                        if (word != 0) == (operation == Operation::And) {
                            other
                        } else {
                            one
                        }
                    })
                })
            }
            // A condition that was turned into a number is being tested again.
            Operation::NotEqual if is(b, 0.0) => match self.instructions.borrow()[a as usize] {
                Instruction::Apply(Operation::Select, [condition, one, zero])
                    if is(one, 1.0) && is(zero, 0.0) =>
                {
                    Some(condition)
                }
                _ => None,
            },
            _ => None,
        }
    }
}

impl Machine for Recorder {
    fn constant(&self, word: u32) -> Lane {
        self.intern(Instruction::Constant(word))
    }

    fn known(&self, lane: Lane) -> Option<u32> {
        match self.instructions.borrow()[lane as usize] {
            Instruction::Constant(word) => Some(word),
            _ => None,
        }
    }

    fn apply(&self, operation: Operation, operands: [Lane; 3]) -> Lane {
        let words = operands.map(|lane| self.known(lane));
        if words[..operation.operands().len()]
            .iter()
            .all(Option::is_some)
        {
            return self.constant(operation.compute(words.map(Option::unwrap_or_default)));
        }
        self.shortcut(operation, operands)
            .unwrap_or_else(|| self.intern(Instruction::Apply(operation, operands)))
    }

    fn call(&self, functions: &Functions, host: &Host, arguments: &[Lane], node: &Node) -> Lane {
        if let Some(words) = arguments
            .iter()
            .map(|&lane| self.known(lane))
            .collect::<Option<Vec<_>>>()
        {
            return self.constant(host.compute(words));
        }
        let span = match &host.form {
            Form::Decomposition {
                body, parameters, ..
            } if self.target == Target::Wgsl => {
                let input = |parameter: &Option<usize>| {
                    parameter.map(|at| Operand::from_fn(Type::Float, |_| arguments[at]))
                };
                let inputs: Vec<_> = parameters.iter().map(input).collect();
                return lower(self, &body.nodes, functions, &inputs).lanes[0];
            }
            Form::ConstantOnly => node.span.clone(),
            _ => 0..0,
        };
        self.intern(Instruction::Call {
            host: host.index,
            arguments: arguments.into(),
            span,
        })
    }

    fn proceed(&self) -> bool {
        self.steps.set(self.steps.get() + 1);
        self.steps.get() <= MAX_STEPS
    }
}
