//! A kernel's text and ports, once they are fit to be pasted into a shader and shown to naga.
//!
//! Pasted text must stay inside its function, and naga must not run out of stack or memory on it.
//! Both are checked here from tokens alone. Whether it is valid WGSL is left to naga.

use super::tokens::{
    MAX_NESTING, NestingError, Token, check_nesting, is_identifier, items, tokenize,
};
use std::ops::Range;
use texgraph_graph_model::{Code, Diagnostic, Kernel, Kind, Name, Port, Span};

/// Enough for 10,000 operations, each on a line of its own.
const MAX_TOKENS: usize = 200_000;
const MAX_HELPERS: usize = 256;
/// Every pass that stores four of them holds the whole kernel.
const MAX_OUTPUTS: usize = 256;
/// Words that a port cannot be renamed from, since the body needs them for what they are.
const KEYWORDS: &[&str] = &[
    "alias",
    "break",
    "case",
    "const",
    "const_assert",
    "continue",
    "continuing",
    "default",
    "discard",
    "else",
    "false",
    "fn",
    "for",
    "if",
    "let",
    "loop",
    "return",
    "struct",
    "switch",
    "true",
    "var",
    "while",
];

/// A kernel that has passed these checks, with its tokens.
pub(super) struct KernelText<'a> {
    pub(super) kernel: &'a Kernel,
    helpers: Vec<Token<'a>>,
    body: Vec<Token<'a>>,
    /// What the helpers declare.
    pub(super) helper_names: Vec<&'a str>,
}

/// One of a kernel's two texts.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Part {
    Helpers,
    Body,
}

impl Part {
    pub(super) fn text(self, kernel: &Kernel) -> &Name {
        match self {
            Self::Helpers => &kernel.helpers,
            Self::Body => &kernel.body,
        }
    }

    /// Where some bytes of this text are in the kernel's file.
    pub(super) fn span(self, kernel: &Kernel, range: Range<usize>) -> Span {
        self.text(kernel).span().within_string(range)
    }
}

impl<'a> KernelText<'a> {
    pub(super) fn read(kernel: &'a Kernel) -> Result<Self, Diagnostic> {
        let helpers = checked_tokens(&kernel.helpers)?;
        let body = checked_tokens(&kernel.body)?;
        if let Some(port) = kernel.outputs.get(MAX_OUTPUTS) {
            let message = format!("a kernel has at most {MAX_OUTPUTS} outputs");
            return Err(port_error(Code::LIMIT, message, port));
        }
        let helper_names = helper_names(kernel, &helpers)?;
        check_ports(kernel)?;
        Ok(Self {
            kernel,
            helpers,
            body,
            helper_names,
        })
    }

    pub(super) fn tokens(&self, part: Part) -> &[Token<'a>] {
        match part {
            Part::Helpers => &self.helpers,
            Part::Body => &self.body,
        }
    }

    /// The inputs, and then the outputs.
    pub(super) fn ports(&self) -> impl Iterator<Item = &'a Port> + use<'a> {
        self.kernel.inputs.iter().chain(&self.kernel.outputs)
    }

    /// Whether a part has this word where it may refer to a declaration.
    pub(super) fn mentions(&self, part: Part, name: &str) -> bool {
        let mut tokens = self.tokens(part).iter();
        tokens.any(|token| token.is_name && token.text == name)
    }

    /// Whether the body mentions a name such as `seed`, and no port hides it.
    pub(super) fn body_reads_built_in(&self, name: &str) -> bool {
        self.mentions(Part::Body, name) && !self.ports().any(|port| port.name == name)
    }

    /// Whether either part has any of these words.
    pub(super) fn has_any_word(&self, words: &[&str]) -> bool {
        let mut tokens = self.helpers.iter().chain(&self.body);
        tokens.any(|token| words.contains(&token.text))
    }

    pub(super) fn has_loop(&self) -> bool {
        self.has_any_word(&["for", "while", "loop"])
    }
}

/// The tokens of one text, if it is bounded, closes what it opens, and uses nothing of ours.
fn checked_tokens(text: &Name) -> Result<Vec<Token<'_>>, Diagnostic> {
    let error = |code, message: &str, range| {
        Diagnostic::error(code, message).at(text.span().within_string(range))
    };

    let tokens = match tokenize(text) {
        Ok(tokens) => tokens,
        Err(comment) => return Err(error(Code::KERNEL, "this comment is never closed", comment)),
    };
    if tokens.len() > MAX_TOKENS {
        let message = "this has more than the limit of 10,000 operations";
        return Err(error(Code::LIMIT, message, 0..0));
    }

    for token in &tokens {
        if token.text == "@" || token.text.starts_with("tg_") {
            let message = format!("a kernel cannot use `{}`", token.text);
            let help = "bindings, entry points and names that start with `tg_` \
                        are the compiler's own";
            return Err(error(Code::KERNEL, &message, token.range()).with_help(help));
        }
    }

    match check_nesting(&tokens) {
        Ok(()) => Ok(tokens),
        Err(NestingError::Unbalanced(bracket)) => {
            Err(error(Code::KERNEL, "this bracket has no partner", bracket))
        }
        Err(NestingError::TooDeep(range)) => {
            let message = format!(
                "operators, brackets and `else` are chained here past the limit of {MAX_NESTING}"
            );
            Err(error(Code::LIMIT, &message, range).with_help("split the statement with `let`"))
        }
    }
}

/// The names that the helpers declare, each once, if they are all of a sort that a kernel may.
fn helper_names<'a>(kernel: &Kernel, helpers: &[Token<'a>]) -> Result<Vec<&'a str>, Diagnostic> {
    let mut names = Vec::new();
    for item in items(helpers) {
        let error = |code, message: &str| {
            Diagnostic::error(code, message).at(Part::Helpers.span(kernel, item.keyword.range()))
        };
        let declares_name = match item.keyword.text {
            "fn" | "struct" | "const" | "alias" => true,
            "const_assert" => false,
            _ => {
                let message =
                    "`helpers` holds only `fn`, `struct`, `const` and `alias` declarations";
                return Err(error(Code::KERNEL, message));
            }
        };
        if names.len() == MAX_HELPERS {
            let message = format!("a kernel has at most {MAX_HELPERS} helpers");
            return Err(error(Code::LIMIT, &message));
        }
        if declares_name && !names.contains(&item.name) {
            names.push(item.name);
        }
    }
    Ok(names)
}

/// Checks that every port can be a parameter or a variable of the function.
fn check_ports(kernel: &Kernel) -> Result<(), Diagnostic> {
    for port in kernel.inputs.iter().chain(&kernel.outputs) {
        let name = port.name.as_str();
        if !is_identifier(name) || KEYWORDS.contains(&name) || name.starts_with("tg_") {
            let message = format!("a kernel's port cannot be called `{name}`");
            let help = "use letters, digits and `_`, and no keyword of WGSL";
            return Err(port_error(Code::RESERVED_NAME, message, port).with_help(help));
        }
    }
    for port in &kernel.inputs {
        // A gathered `Text` is the path of a picture.
        let may_be_image = port.kind.may_vary() || port.kind == Kind::Text;
        if port.gather && !may_be_image {
            let message = format!(
                "a {} cannot be gathered, since it is never an image",
                port.kind
            );
            return Err(port_error(Code::KERNEL, message, port));
        }
    }
    for port in &kernel.outputs {
        if !port.kind.as_read().may_vary() {
            let message = format!("a kernel's output cannot be a {}", port.kind);
            return Err(port_error(Code::WRONG_KIND, message, port));
        }
    }
    Ok(())
}

fn port_error(code: Code, message: String, port: &Port) -> Diagnostic {
    Diagnostic::error(code, message).at(port.name.span().clone())
}
