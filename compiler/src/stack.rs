//! Bounds the stack that naga takes for a text, since it recurses as deeply as the text nests.
//!
//! An ordinary shader is then parsed on the caller's thread, however long it is, and only a deeply
//! nested one gets a thread with a larger stack.
//!
//! The sizes here were measured with no optimisation on x86-64, by counting the pages that each
//! kind of nesting touches, and rounded up. With optimisation naga takes half or less.

/// The most that is asked of the caller's stack.
pub const CALLERS_STACK: usize = 1 << 20;
/// A thread of our own has this much besides twice the need, for work that the bound leaves out.
const SPARE: usize = 8 << 20;

/// The bytes that a shader with no nesting takes.
pub const FLAT: usize = 80 << 10;
/// What naga takes for a block, an `else if`, or the block that it puts around a `for` or `while`.
const BLOCK: usize = 38 << 10;
/// What it takes for a pair of brackets, which is most when they call a built-in function.
const BRACKET: usize = 25 << 10;
/// What it takes for each operator in a chain, which it reads as a tree that leans to the left.
const OPERATOR: usize = 7 << 10;
/// What it takes to follow a name to a declaration that comes later.
const FORWARD_REFERENCE: usize = 1 << 10;

/// The stack for a thread that is to do work of this need, unless the caller's will do.
pub fn thread_stack(need: usize) -> Option<usize> {
    // WebAssembly can start no thread, so its module must be linked with a large stack.
    let has_threads = !cfg!(target_family = "wasm");
    (has_threads && need > CALLERS_STACK).then(|| need.saturating_mul(2).saturating_add(SPARE))
}

/// The most stack that naga takes to parse and validate a text, which need not be valid.
pub fn need_to_parse(wgsl: &str) -> usize {
    let mut nest = Nest::default();
    let mut mentioned = naga::FastHashSet::default();
    let mut forward_references = 0;
    let mut previous = "";
    for token in tokens(wgsl) {
        if previous == "}" && token != "else" {
            nest.current.end_part();
        }
        match token {
            "{" => nest.open(BLOCK),
            "(" => nest.open(BRACKET),
            "[" => {
                nest.current.lengthen_chain(OPERATOR);
                nest.open(BRACKET);
            }
            "}" | ")" | "]" => nest.close(),
            ";" => nest.current.end_part(),
            "," if nest.current.may_be_in_template => {}
            "," => nest.current.end_part(),
            "for" | "while" => nest.current.lengthen_chain(BLOCK),
            "if" if previous == "else" => nest.current.lengthen_chain(BLOCK),
            "<" | ">" | "=" | "!" | "+" | "-" | "*" | "/" | "%" | "&" | "|" | "^" | "~" | "." => {
                nest.current.may_be_in_template |= token == "<";
                nest.current.lengthen_chain(OPERATOR);
            }
            // There are few global variables, so each is taken to be named before it is declared.
            "var" if nest.around.is_empty() => forward_references += 1,
            word => {
                let is_new = mentioned.insert(word);
                let follows_keyword =
                    matches!(previous, "fn" | "const" | "override" | "alias" | "struct");
                if follows_keyword && !is_new && nest.around.is_empty() {
                    forward_references += 1;
                }
            }
        }
        previous = token;
    }
    // Declarations are put in order before any is looked into, so the two needs do not add up.
    let ordering = FORWARD_REFERENCE.saturating_mul(forward_references);
    FLAT.saturating_add(nest.need().max(ordering))
}

/// The brackets that are open at some point of a text.
#[derive(Default)]
struct Nest {
    current: Group,
    around: Vec<Group>,
}

/// What lies between a pair of brackets, or the whole text.
///
/// It is a list of *parts*, such as statements or arguments, and needs what the deepest of them
/// does. A part needs at most its whole chain of operators, and then its deepest inner group.
#[derive(Default)]
struct Group {
    /// What the brackets themselves take.
    brackets: usize,
    deepest_part: usize,
    chain: usize,
    deepest_inner: usize,
    /// Whether this part has had a `<`. The comma in `array<f32, 2>` does not end a part.
    may_be_in_template: bool,
}

impl Group {
    fn lengthen_chain(&mut self, bytes: usize) {
        self.chain = self.chain.saturating_add(bytes);
    }

    fn end_part(&mut self) {
        let part = self.chain.saturating_add(self.deepest_inner);
        *self = Self {
            brackets: self.brackets,
            deepest_part: self.deepest_part.max(part),
            ..Self::default()
        };
    }

    fn need(mut self) -> usize {
        self.end_part();
        self.brackets.saturating_add(self.deepest_part)
    }
}

impl Nest {
    fn open(&mut self, brackets: usize) {
        self.around.push(std::mem::take(&mut self.current));
        self.current.brackets = brackets;
    }

    fn close(&mut self) {
        if let Some(outer) = self.around.pop() {
            let inner = std::mem::replace(&mut self.current, outer);
            self.current.deepest_inner = self.current.deepest_inner.max(inner.need());
        }
    }

    fn need(mut self) -> usize {
        while !self.around.is_empty() {
            self.close();
        }
        self.current.need()
    }
}

/// The words, numbers and single marks of a text, without its comments and white space.
fn tokens(mut text: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        text = skip_blanks(text);
        let first = text.chars().next()?;
        let is_number = first.is_ascii_digit();
        let in_word = |c: char| c.is_alphanumeric() || c == '_' || (is_number && c == '.');
        let word_length = text.find(|c| !in_word(c)).unwrap_or(text.len());
        let (token, rest) = text.split_at(word_length.max(first.len_utf8()));
        text = rest;
        Some(token)
    })
}

fn skip_blanks(mut text: &str) -> &str {
    // WGSL counts the marks of writing direction as white space too.
    let is_space = |c: char| c.is_whitespace() || matches!(c, '\u{200e}' | '\u{200f}');
    let ends_line = |c| matches!(c, '\n'..='\r' | '\u{85}' | '\u{2028}' | '\u{2029}');
    loop {
        text = text.trim_start_matches(is_space);
        if text.starts_with("//") {
            text = text.trim_start_matches(|c| !ends_line(c));
        } else if text.starts_with("/*") {
            text = skip_block_comment(text);
        } else {
            return text;
        }
    }
}

fn skip_block_comment(text: &str) -> &str {
    let mut position = 0;
    let mut open = 0;
    while let Some(pair) = text.as_bytes().get(position..position + 2) {
        match pair {
            b"/*" => open += 1,
            b"*/" => open -= 1,
            _ => {
                position += 1;
                continue;
            }
        }
        position += 2;
        if open == 0 {
            return &text[position..];
        }
    }
    ""
}
