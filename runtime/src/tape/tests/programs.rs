//! Random programs with tangled control flow, against an interpreter that runs one texel at a time.

use super::*;

/// Four variables, then values that are the same for a column, a row, everything, and an iteration.
const NAMES: [&str; 8] = ["v.x", "v.y", "v.z", "v.w", "texel.x", "texel.y", "3", "n"];

/// `(a * 5 + b) & 1023`, of two of [`NAMES`].
#[derive(Clone, Copy)]
struct Term(usize, usize);

enum Statement {
    /// A long one is enough work to keep a guard around it.
    Set {
        variable: usize,
        term: Term,
        long: bool,
    },
    Call(usize),
    If(Term, i32, Vec<Self>, Vec<Self>),
    Switch(Term, [Vec<Self>; 3]),
    For(Term, Vec<Self>),
    BreakIf(Term, Vec<Self>),
    Jump(Jump),
}

#[derive(Clone, Copy, PartialEq)]
enum Jump {
    Break,
    Continue,
    Return,
}

fn term(random: &mut Random) -> Term {
    let least = [0, 0, 5, 6][random.below(4)];
    Term(
        least + random.below(8 - least),
        least + random.below(8 - least),
    )
}

fn block(random: &mut Random, depth: usize, jumps: &[Jump], callable: usize) -> Vec<Statement> {
    let mut statements = Vec::new();
    for _ in 0..1 + random.below(3) {
        let inner = |random: &mut Random, more: &[Jump]| {
            block(random, depth - 1, &[jumps, more].concat(), callable)
        };
        let in_loop = [Jump::Break, Jump::Continue];
        statements.push(match random.below(if depth == 0 { 2 } else { 8 }) {
            1 if callable > 0 => Statement::Call(callable - 1),
            0..=2 => Statement::Set {
                variable: random.below(4),
                term: term(random),
                long: random.below(2) == 0,
            },
            3 | 4 => Statement::If(
                term(random),
                1 << random.below(10),
                inner(random, &[]),
                inner(random, &[]),
            ),
            5 => Statement::Switch(
                term(random),
                std::array::from_fn(|_| inner(random, &[Jump::Break])),
            ),
            6 => Statement::For(term(random), inner(random, &in_loop)),
            _ => Statement::BreakIf(term(random), inner(random, &in_loop)),
        });
    }
    if random.below(3) == 0 {
        statements.push(Statement::Jump(jumps[random.below(jumps.len())]));
    }
    statements
}

fn wgsl(block: &[Statement]) -> String {
    let term = |Term(a, b): &Term| format!("(({} * 5 + {}) & 1023)", NAMES[*a], NAMES[*b]);
    let statements = block.iter().map(|statement| match statement {
        Statement::Set { variable, term: value, long } => {
            format!("{0} = ({0} + {1}) {2};\n", NAMES[*variable], term(value), if *long { "% 1009" } else { "& 511" })
        }
        Statement::Call(function) => format!("v = f{function}(v.yzwx);\n"),
        Statement::If(value, bit, yes, no) => {
            format!("if ({} & {bit}) != 0 {{\n{}}} else {{\n{}}}\n", term(value), wgsl(yes), wgsl(no))
        }
        Statement::Switch(value, cases) => {
            let [a, b, c] = cases.each_ref().map(|case| wgsl(case));
            format!("switch {} & 7 {{ case 0, 3 {{\n{a}}} case 5, default {{\n{b}}} case 2 {{\n{c}}} }}\n", term(value))
        }
        Statement::For(count, body) => {
            format!("{{ let end = {} & 3; for (var n = 0; n < end; n++) {{\n{}}} }}\n", term(count), wgsl(body))
        }
        Statement::BreakIf(count, body) => format!(
            "{{ let end = {} & 3; var n = 0; loop {{ {{\n{}}} continuing {{ n++; break if n >= end; }} }} }}\n",
            term(count),
            wgsl(body)
        ),
        Statement::Jump(Jump::Break) => "break;\n".into(),
        Statement::Jump(Jump::Continue) => "continue;\n".into(),
        Statement::Jump(Jump::Return) => "return v;\n".into(),
    });
    statements.collect()
}

fn interpret(
    block: &[Statement],
    functions: &[Vec<Statement>],
    values: &mut [i32; 8],
) -> Result<(), Jump> {
    for statement in block {
        let before = *values;
        let term = |Term(a, b): &Term| (before[*a] * 5 + before[*b]) & 1023;
        match statement {
            Statement::Set {
                variable,
                term: value,
                long,
            } => {
                values[*variable] =
                    (values[*variable] + term(value)) % if *long { 1009 } else { 512 };
            }
            Statement::Call(function) => {
                values[..4].rotate_left(1);
                values[7] = 1;
                _ = interpret(&functions[*function], functions, values);
            }
            Statement::If(value, bit, yes, no) => {
                interpret(
                    if term(value) & bit != 0 { yes } else { no },
                    functions,
                    values,
                )?;
            }
            Statement::Switch(value, cases) => {
                match interpret(
                    &cases[[0, 1, 2, 0, 1, 1, 1, 1][term(value) as usize & 7]],
                    functions,
                    values,
                ) {
                    Err(Jump::Break) => {}
                    other => other?,
                }
            }
            Statement::For(count, body) | Statement::BreakIf(count, body) => {
                for n in
                    0..(term(count) & 3).max(matches!(statement, Statement::BreakIf(..)).into())
                {
                    values[7] = n;
                    match interpret(body, functions, values) {
                        Err(Jump::Break) => break,
                        Err(Jump::Return) => return Err(Jump::Return),
                        _ => {}
                    }
                }
            }
            Statement::Jump(jump) => return Err(*jump),
        }
        values[7] = before[7];
    }
    Ok(())
}

#[test]
fn random_programs_agree_with_an_interpreter() {
    for seed in 0..150 {
        let random = &mut Random(seed);
        let functions = [
            block(random, 2, &[Jump::Return], 0),
            block(random, 3, &[Jump::Return], 1),
        ];
        let helpers = functions.iter().enumerate().map(|(name, body)| {
            format!(
                "fn f{name}(start: vec4i) -> vec4i {{ var v = start; let n = 1; {{\n{}}} return v; }}\n",
                wgsl(body)
            )
        });
        snippet(
            &helpers.collect::<String>(),
            "out = vec4f(f1(vec4i(x, y, 1, x * y)));",
        )
        .check(|x, y| {
            let mut values = [x, y, 1, x * y, x, y, 3, 1];
            _ = interpret(&functions[1], &functions, &mut values);
            std::array::from_fn(|variable| values[variable] as f32)
        });
    }
}
