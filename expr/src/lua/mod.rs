//! The Lua back end: an expression as a chunk that returns a function.
//!
//! The function has one assignment for each instruction. Lua allows it 200 locals, so a variable is
//! used again once its value has been read for the last time, and those beyond a limit are entries
//! of a table.
//!
//! The chunk holds no text from the expression: its parameters and its variables are numbered.

mod operations;

use std::collections::{BTreeMap, BTreeSet};

use crate::error::{Error, LIMIT};
use crate::functions::HostId;
use crate::operation::ScalarKind;
use crate::program::{Instruction, InstructionId, Program, Recorder, Target};
use crate::{Expr, Functions, Type};

/// Together these leave room within Lua's 200 locals, and within its 250 registers for the
/// arguments of a call.
const MAX_PARAMETERS: usize = 64;
const MAX_LOCALS: usize = 100;

const KEYWORDS: [&str; 22] = [
    "and", "break", "do", "else", "elseif", "end", "false", "for", "function", "goto", "if", "in",
    "local", "nil", "not", "or", "repeat", "return", "then", "true", "until", "while",
];

/// An expression as Lua source, which runs in 5.1, 5.4 and LuaJIT and reads no global but `math`.
/// It needs the feature `lua`.
///
/// ```
/// use texgraph_expr::{Expr, Functions, Type};
///
/// let expr = Expr::parse("uv.y * (1 + 2)")?;
/// let lua = expr.to_lua(&Functions::default(), &[("uv", Type::Vec2)]).unwrap();
/// assert!(lua.source().starts_with("return function(p1)"));
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lua {
    result_type: Type,
    source: String,
}

impl Lua {
    /// The type of what the function returns.
    pub fn result_type(&self) -> Type {
        self.result_type
    }

    /// A chunk that returns a function of the variables, in order. A vector is an array of numbers,
    /// and so is a matrix, column by column.
    pub fn source(&self) -> &str {
        &self.source
    }
}

impl Expr {
    /// Checks the expression, folds its constants and writes it as a Lua function of `variables`,
    /// which computes in `f64`. It needs the feature `lua`.
    ///
    /// Beyond the errors of [`check`](Self::check), more than 10,000 operations or 64 variables is
    /// `limit`, and a host's function with no Lua form is `constant-only` unless its arguments are
    /// constants.
    pub fn to_lua(
        &self,
        functions: &Functions,
        variables: &[(&str, Type)],
    ) -> Result<Lua, Vec<Error>> {
        check_parameter_count(variables.len()).map_err(|error| vec![error])?;
        let recorder = Recorder::new(Target::Lua);
        let program = recorder.record_function(self, functions, variables, |_| None)?;
        program.check_fit(functions)?;

        let mut printer = Printer::new(&program, functions, variables);
        for (index, instruction) in program.instructions.iter().enumerate() {
            printer.instruction(index, instruction);
        }
        Ok(Lua {
            result_type: program.result.ty,
            source: printer.finish(),
        })
    }
}

/// A host's function as a Lua expression.
pub(crate) fn host_function(parameters: &[&str], body: &str) -> Result<String, Error> {
    check_parameter_count(parameters.len())?;
    Ok(format!("function({})\n{body}\nend", parameters.join(", ")))
}

/// Whether Lua can spell a name that an expression can.
pub(crate) fn allows_name(name: &str) -> bool {
    name.is_ascii() && !KEYWORDS.contains(&name)
}

fn check_parameter_count(count: usize) -> Result<(), Error> {
    if count <= MAX_PARAMETERS {
        return Ok(());
    }
    let message =
        format!("this Lua function has {count} parameters, and the limit is {MAX_PARAMETERS}");
    Err(Error::new(LIMIT, message, 0..0).with_help("gather numbers into vectors"))
}

/// A variable of the function: a local, or else an entry of the table `spill`.
#[derive(Clone, Copy)]
struct Slot(usize);

impl Slot {
    fn name(self) -> String {
        match self.0.checked_sub(MAX_LOCALS) {
            None => format!("v{}", self.0 + 1),
            Some(entry) => format!("spill[{}]", entry + 1),
        }
    }
}

struct Printer<'a> {
    program: &'a Program,
    functions: &'a Functions,
    variables: &'a [(&'a str, Type)],
    /// For each instruction, the last one that reads it. The result is read after them all.
    last_readers: Vec<usize>,
    /// Where the value of each instruction so far is. A constant is written where it is read.
    slots: Vec<Option<Slot>>,
    free_slots: BTreeSet<usize>,
    slot_count: usize,
    /// The type of the last call's result.
    returned: Type,
    hosts: BTreeMap<HostId, &'a str>,
    statements: String,
}

impl<'a> Printer<'a> {
    fn new(
        program: &'a Program,
        functions: &'a Functions,
        variables: &'a [(&'a str, Type)],
    ) -> Self {
        let mut last_readers = vec![0; program.instructions.len()];
        for (index, instruction) in program.instructions.iter().enumerate() {
            for operand in instruction.operands() {
                last_readers[operand.index()] = index;
            }
        }
        for id in program.result.lanes() {
            last_readers[id.index()] = program.instructions.len();
        }
        Self {
            program,
            functions,
            variables,
            last_readers,
            slots: Vec::new(),
            free_slots: BTreeSet::new(),
            slot_count: 0,
            returned: Type::Float,
            hosts: BTreeMap::new(),
            statements: String::new(),
        }
    }

    fn instruction(&mut self, index: usize, instruction: &Instruction) {
        let value = match instruction {
            Instruction::Constant(_) => return self.slots.push(None),
            Instruction::Input { input, lane } => {
                let (_, ty) = self.variables[input.0];
                lane_of(&parameter(input.0), ty, *lane)
            }
            Instruction::Apply(operation, operands) => {
                let kinds = operation.operand_kinds();
                let mut texts = [const { String::new() }; 3];
                for (position, &kind) in kinds.iter().enumerate() {
                    texts[position] = self.read(operands[position], kind);
                }
                operations::spell(*operation, &texts)
            }
            Instruction::Call {
                host, arguments, ..
            } => self.call(*host, arguments),
            Instruction::Returned { call, lane } => {
                lane_of(&self.read(*call, ScalarKind::Float), self.returned, *lane)
            }
        };

        for operand in instruction.operands() {
            if self.last_readers[operand.index()] == index
                && let Some(Slot(slot)) = self.slots[operand.index()]
            {
                self.free_slots.insert(slot);
            }
        }
        let slot = self.take_slot();
        self.statements += &format!("  {} = {value}\n", slot.name());
        self.slots.push(Some(slot));
    }

    fn call(&mut self, id: HostId, arguments: &[InstructionId]) -> String {
        let host = self.functions.host_at(id);
        self.hosts.insert(id, host.lua.as_deref().unwrap_or("nil"));
        self.returned = host.result;
        let arguments: Vec<_> = host
            .split(arguments)
            .map(|(ty, lanes)| self.read_value(ty, lanes))
            .collect();
        format!("{}({})", host_name(id), arguments.join(", "))
    }

    /// The lowest that is free, since locals are faster than the table.
    fn take_slot(&mut self) -> Slot {
        Slot(self.free_slots.pop_first().unwrap_or_else(|| {
            self.slot_count += 1;
            self.slot_count - 1
        }))
    }

    fn read(&self, id: InstructionId, kind: ScalarKind) -> String {
        match (&self.program.instructions[id.index()], kind) {
            (&Instruction::Constant(word), ScalarKind::Float) => number(f64::from_bits(word)),
            (&Instruction::Constant(word), ScalarKind::Bits) => number(word as f64),
            (&Instruction::Constant(word), ScalarKind::Bool) => (word != 0).to_string(),
            _ => self.slots[id.index()].map(Slot::name).unwrap_or_default(),
        }
    }

    fn read_value(&self, ty: Type, lanes: &[InstructionId]) -> String {
        let read = |&id| self.read(id, ScalarKind::Float);
        let numbers = lanes.iter().map(read).collect::<Vec<_>>().join(", ");
        match ty {
            Type::Float => numbers,
            _ => format!("{{{numbers}}}"),
        }
    }

    fn finish(self) -> String {
        let parameters: Vec<_> = (0..self.variables.len()).map(parameter).collect();
        let mut function = format!("return function({})\n", parameters.join(", "));
        let locals = (0..self.slot_count.min(MAX_LOCALS)).map(|slot| Slot(slot).name());
        if self.slot_count > 0 {
            function += &format!("  local {}\n", locals.collect::<Vec<_>>().join(", "));
        }
        if self.slot_count > MAX_LOCALS {
            function += "  local spill = {}\n";
        }
        function += &self.statements;
        let result = self.read_value(self.program.result.ty, self.program.result.lanes());
        function += &format!("  return {result}\nend\n");

        // A host's functions come first, where none of our helpers hides a global from them. They
        // share a table because a function may read only 60 outer locals.
        let mut source = String::new();
        if !self.hosts.is_empty() {
            source += "local host = {\n";
            for (id, definition) in &self.hosts {
                source += &format!("[{}] = {definition},\n", id.0);
            }
            source += "}\n";
        }
        source + &operations::helpers_for(&function) + &function
    }
}

fn parameter(position: usize) -> String {
    format!("p{}", position + 1)
}

fn host_name(id: HostId) -> String {
    format!("host[{}]", id.0)
}

/// Reads a lane of what a caller or a host's function has given. That may be an integer, whose
/// arithmetic wraps in Lua 5.4, and the product makes it a float.
fn lane_of(variable: &str, ty: Type, lane: usize) -> String {
    match ty {
        Type::Float => format!("{variable} * 1.0"),
        _ => format!("{variable}[{}] * 1.0", lane + 1),
    }
}

/// A float that can stand beside any operator. Without brackets, `a - -1` could become a comment.
fn number(number: f64) -> String {
    match number {
        f64::INFINITY => "huge".to_owned(),
        f64::NEG_INFINITY => "(-huge)".to_owned(),
        _ if number.is_nan() => "(huge - huge)".to_owned(),
        _ if number.is_sign_positive() => format!("{number:?}"),
        // Lua 5.1 takes a literal -0 and 0 in one function for the same constant.
        0.0 => "(-1.0 / huge)".to_owned(),
        _ => format!("({number:?})"),
    }
}
