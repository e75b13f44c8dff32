//! Each operation in Lua, and the helpers that some of them call.

use std::collections::HashSet;

use crate::operation::Operation;

/// Paragraphs that each declare one local, and use only those before them.
const HELPERS: &str = include_str!("helpers.lua");

/// An operation's Lua, from that of its operands. A hash's bits are a float from 0 up to 2^32.
pub(super) fn spell(operation: Operation, [a, b, c]: &[String; 3]) -> String {
    match operation {
        Operation::Add => format!("{a} + {b}"),
        Operation::Subtract => format!("{a} - {b}"),
        Operation::Multiply => format!("{a} * {b}"),
        Operation::Divide => format!("{a} / {b}"),
        Operation::Negate => format!("-{a}"),
        Operation::Abs => format!("abs({a})"),
        Operation::Floor => format!("floor({a})"),
        Operation::Fract => format!("{a} - floor({a})"),
        Operation::Ceil => format!("ceil({a})"),
        Operation::Trunc => format!("trunc({a})"),
        Operation::Min => format!("({b} < {a} or {a} ~= {a}) and {b} or {a}"),
        Operation::Max => format!("({b} > {a} or {a} ~= {a}) and {b} or {a}"),
        Operation::Sqrt => format!("sqrt({a})"),
        Operation::Sin => format!("sin({a})"),
        Operation::Cos => format!("cos({a})"),
        Operation::Tan => format!("tan({a})"),
        Operation::Asin => format!("asin({a})"),
        Operation::Acos => format!("acos({a})"),
        Operation::Atan => format!("atan({a})"),
        Operation::Atan2 => format!("atan2({a}, {b})"),
        Operation::Sinh => format!("sinh({a})"),
        Operation::Cosh => format!("cosh({a})"),
        Operation::Tanh => format!("tanh({a})"),
        Operation::Exp => format!("exp({a})"),
        Operation::Exp2 => format!("2.0 ^ {a}"),
        Operation::Log => format!("log({a})"),
        Operation::Log2 => format!("logarithm({a}, 2.0)"),
        Operation::Log10 => format!("logarithm({a}, 10.0)"),
        Operation::Power | Operation::FractionalPower => format!("{a} ^ {b}"),
        Operation::Less => format!("{a} < {b}"),
        Operation::LessOrEqual => format!("{a} <= {b}"),
        Operation::Equal => format!("{a} == {b}"),
        Operation::NotEqual => format!("{a} ~= {b}"),
        Operation::And => format!("{a} and {b}"),
        Operation::Or => format!("{a} or {b}"),
        Operation::Not => format!("not {a}"),
        // Every number is true.
        Operation::Select => format!("{a} and {b} or {c}"),
        Operation::Cell => format!("cell({a})"),
        Operation::AddBits => format!("({a} + {b}) % 2^32"),
        Operation::MultiplyBits => format!("multiply({a}, {b})"),
        Operation::ShiftBits => format!("shift({a}, {b})"),
        // A mask is always of the lowest bits.
        Operation::MaskBits => format!("{a} % ({b} + 1.0)"),
        Operation::BitsAsNumber => format!("{a} < 2^31 and {a} or {a} - 2^32"),
        Operation::Hash => format!("hash({a})"),
        // Only a kernel's program has this.
        Operation::Perlin => "nil".to_owned(),
    }
}

/// The helpers that some code needs, without their comments.
pub(super) fn helpers_for(code: &str) -> String {
    let mut used: HashSet<&str> = words(code).collect();
    let lines: Vec<_> = HELPERS.lines().collect();
    let mut needed = Vec::new();
    // Going backwards meets each helper after all that use it.
    for paragraph in lines.split(|line| line.is_empty()).rev() {
        let is_code = |line: &&str| !line.trim_start().starts_with("--");
        let helper: Vec<_> = paragraph.iter().copied().filter(is_code).collect();
        let mut all_words = helper.iter().flat_map(|line| words(line));
        let name = all_words.find(|word| !matches!(*word, "local" | "function"));
        if name.is_some_and(|name| used.contains(name)) {
            used.extend(all_words);
            needed.push(helper.join("\n") + "\n");
        }
    }
    needed.into_iter().rev().collect()
}

/// A field such as `math.sin` is one word.
fn words(code: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |letter: char| letter.is_ascii_alphanumeric() || matches!(letter, '_' | '.');
    let words = code.split(move |letter| !is_in_word(letter));
    words.filter(|word| !word.is_empty())
}
