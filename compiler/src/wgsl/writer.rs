//! Writes a function around a kernel's text, and leads errors in the result back to that text.
//!
//! The function is written from top to bottom: the items that depend on `Any`, the author's
//! helpers, the signature, a local for each switch and output, the author's body, and a `return`.
//! The author's text is copied token by token, and each copy is recorded. That record is the source
//! map: it is sorted by position in the function, so a search turns naga's span into the author's.

use super::error::{Cause, WgslError};
use super::kernel_text::{KernelText, Part};
use super::prelude::Excerpt;
use super::tokens::is_identifier;
use super::{Specialisation, convert, declare_uniforms, edges, swizzle_of, type_of};
use naga::keywords::wgsl::{BUILTIN_IDENTIFIERS, RESERVED};
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use texgraph_graph_model::{Diagnostic, Edges, Kind, Port, did_you_mean};

/// Writes one function.
pub(super) struct Writer<'a> {
    specialisation: &'a Specialisation,
    /// The new names of helpers, so that kernels cannot clash, and of ports that WGSL reserves.
    renamed: HashMap<&'a str, String>,
    out: Written<'a>,
}

/// A function's text, with its source map.
pub(super) struct Written<'a> {
    function: &'a str,
    source: &'a KernelText<'a>,
    text: String,
    prelude: Excerpt,
    copied: Vec<CopiedToken>,
}

/// One of the author's tokens.
struct CopiedToken {
    /// Where it starts in the function's text.
    start: usize,
    part: Part,
    /// Its bytes in that part.
    original: Range<usize>,
}

/// A function with all that it needs to be valid alone.
pub(super) struct LoneModule {
    pub(super) text: String,
    /// Where the prelude ends, and the function's own text starts.
    pub(super) own_start: usize,
}

impl<'a> Writer<'a> {
    pub(super) fn new(
        function: &'a str,
        source: &'a KernelText<'a>,
        specialisation: &'a Specialisation,
    ) -> Self {
        let port_names = source.ports().map(|port| port.name.as_str());
        let reserved = port_names.filter(|name| RESERVED.contains(name));
        let mut renamed = HashMap::new();
        for name in source.helper_names.iter().copied().chain(reserved) {
            renamed.insert(name, format!("{function}_{name}"));
        }
        let out = Written {
            function,
            source,
            text: String::new(),
            prelude: Excerpt::default(),
            copied: Vec::new(),
        };
        Self {
            specialisation,
            renamed,
            out,
        }
    }

    pub(super) fn write(mut self, takes_seed: bool) -> Written<'a> {
        self.declare_any_items();
        self.apply_edges();
        self.copy(Part::Helpers, "return");
        self.open_function(takes_seed);
        self.declare_switches();
        self.declare_outputs();
        let return_outputs = self.return_outputs();
        self.copy(Part::Body, &return_outputs);
        self.out.text += &format!("    {return_outputs};\n}}\n");
        self.out
    }

    /// Declares the items that the kernel uses and that depend on its `Any` kind. They cannot be in
    /// the prelude, which kernels of all kinds share.
    fn declare_any_items(&mut self) {
        let kind = self.specialisation.any;
        let any = type_of(kind);
        let is_colour = kind == Kind::Color;
        if let Some(name) = self.claim("unpremultiply_any") {
            self.out.prelude.include("unpremultiply");
            let result = if is_colour {
                "unpremultiply(value)"
            } else {
                "value"
            };
            self.out.text += &format!("fn {name}(value: {any}) -> {any} {{ return {result}; }}\n");
        }
        if let Some(name) = self.claim("Any") {
            self.out.text += &format!("alias {name} = {any};\n");
        }
        if let Some(name) = self.claim("ANY_IS_COLOR") {
            self.out.text += &format!("const {name} = {is_colour};\n");
        }
        if let Some(name) = self.claim("to_any") {
            let result = format!("value{}", swizzle_of(kind));
            self.out.text += &format!("fn {name}(value: vec4f) -> {any} {{ return {result}; }}\n");
        }
        if let Some(name) = self.claim("from_any") {
            let result = convert("value", kind, Kind::Color);
            self.out.text += &format!("fn {name}(value: {any}) -> vec4f {{ return {result}; }}\n");
        }
    }

    /// Leads the kernel's reads to the versions for its edges, and tells it what those are.
    fn apply_edges(&mut self) {
        let own = self.specialisation.edges;
        for (item, edges) in [("EDGES_WRAP", Edges::Wrap), ("EDGES_CLEAR", Edges::Clear)] {
            if let Some(name) = self.claim(item) {
                self.out.text += &format!("const {name} = {};\n", own == edges);
            }
        }
        if own == Edges::Wrap {
            return;
        }
        for read in edges::reads() {
            if self.uses(read) {
                let version = edges::version_of(read, own);
                self.out.prelude.include(&version);
                self.renamed.insert(read, version);
            }
        }
    }

    /// Whether the kernel uses one of our items, and has none of its own of that name.
    fn uses(&self, item: &str) -> bool {
        let source = self.out.source;
        let is_used = source.mentions(Part::Body, item) || source.mentions(Part::Helpers, item);
        is_used && !self.renamed.contains_key(item)
    }

    /// The name to declare one of our items under, if the kernel [uses](Self::uses) it.
    fn claim(&mut self, item: &'static str) -> Option<String> {
        if !self.uses(item) {
            return None;
        }
        let name = format!("{}_{item}", self.out.function);
        self.renamed.insert(item, name.clone());
        Some(name)
    }

    /// Copies an author's text with its names changed, and each bare `return` replaced.
    fn copy(&mut self, part: Part, bare_return: &str) {
        let out = &mut self.out;
        let text = part.text(out.source.kernel);
        let tokens = out.source.tokens(part);
        let mut copied_to = 0;
        for (position, token) in tokens.iter().enumerate() {
            // White space and comments are kept as they are.
            out.text += &text[copied_to..token.start];
            copied_to = token.range().end;
            out.copied.push(CopiedToken {
                start: out.text.len(),
                part,
                original: token.range(),
            });

            let next = tokens.get(position + 1).map(|next| next.text);
            if token.is_name
                && let Some(renamed) = self.renamed.get(token.text)
            {
                out.text += renamed;
            } else if token.text == "return" && next == Some(";") {
                out.text += bare_return;
            } else {
                out.text += token.text;
                if token.is_name {
                    out.prelude.include(token.text);
                }
            }
        }
        out.text += text[copied_to..].trim_end();
        // The text may end in a comment.
        if !text.is_empty() {
            out.text.push('\n');
        }
    }

    /// Declares the type of the result, and writes the signature.
    fn open_function(&mut self, takes_seed: bool) {
        let kernel = self.out.source.kernel;

        let mut members = Vec::new();
        for (position, port) in kernel.outputs.iter().enumerate() {
            let kind = self.specialisation.kind(port).as_read();
            members.push(format!("o{position}: {}", type_of(kind)));
        }
        // WGSL has no empty structures.
        if members.is_empty() {
            members.push("unused: f32".into());
        }

        let mut parameters = Vec::new();
        for (position, port) in kernel.inputs.iter().enumerate() {
            let name = self.input_name(position);
            if port.gather {
                parameters.push(format!("{name}: texture_2d<f32>"));
            } else if !matches!(port.kind, Kind::Text | Kind::Bool | Kind::Choice) {
                let kind = self.specialisation.kind(port);
                parameters.push(format!("{name}: {}", type_of(kind)));
            }
            if matches!(port.kind, Kind::Gradient | Kind::Curve) {
                self.out.prelude.include("Stops");
            }
        }
        if takes_seed {
            parameters.push("seed: u32".into());
        }

        let function = self.out.function;
        let members = members.join(", ");
        let parameters = parameters.join(", ");
        self.out.text += &format!("struct {function}Outputs {{ {members} }}\n");
        self.out.text += &format!("fn {function}({parameters}) -> {function}Outputs {{\n");
    }

    /// Declares each `Bool` and `Choice` as a constant, so that the branches not taken vanish.
    fn declare_switches(&mut self) {
        let source = self.out.source;
        let body = source.tokens(Part::Body);
        let words: HashSet<&str> = body.iter().map(|token| token.text).collect();
        let mut values = self.specialisation.switches.iter().copied();
        for (position, port) in source.kernel.inputs.iter().enumerate() {
            if !matches!(port.kind, Kind::Bool | Kind::Choice) {
                continue;
            }
            let name = self.input_name(position);
            let value = values.next().unwrap_or(0);
            if port.kind == Kind::Bool {
                self.out.text += &format!("    const {name} = {};\n", value == 1);
            } else {
                self.out.text += &format!("    const {name} = {value}i;\n");
                self.declare_options(port, &words);
            }
        }
    }

    /// Declares those options of a `Choice` that the body uses: `mode_soft_light`, for example.
    fn declare_options(&mut self, port: &Port, body_words: &HashSet<&str>) {
        for (index, option) in port.options.iter().enumerate() {
            let name = format!("{}_{}", port.name, option.to_lowercase().replace(' ', "_"));
            if is_identifier(&name) && body_words.contains(name.as_str()) {
                self.out.text += &format!("    const {name} = {index}i;\n");
            }
        }
    }

    /// Declares each output as a variable. One that shares an input's name starts as that input.
    fn declare_outputs(&mut self) {
        let kernel = self.out.source.kernel;
        for port in &kernel.outputs {
            let namesake = kernel
                .inputs
                .iter()
                .position(|input| input.name == port.name);
            let initial = match namesake {
                Some(position) => format!(" = {}", self.input_name(position)),
                None => String::new(),
            };
            let name = self.port_name(port);
            let wgsl_type = type_of(self.specialisation.kind(port));
            self.out.text += &format!("    var {name}: {wgsl_type}{initial};\n");
        }
    }

    /// The statement that returns the outputs, without its semicolon.
    fn return_outputs(&self) -> String {
        let outputs = self.out.source.kernel.outputs.iter();
        let mut results: Vec<String> = outputs.map(|port| self.result(port)).collect();
        if results.is_empty() {
            results.push("0.0".into());
        }
        format!(
            "return {}Outputs({})",
            self.out.function,
            results.join(", ")
        )
    }

    /// What is returned for one output.
    fn result(&self, port: &Port) -> String {
        let name = self.port_name(port);
        let kind = self.specialisation.kind(port);
        if port.keeps_alpha
            && kind == Kind::Color
            && let Some(colour) = self.specialisation.first_colour
            && !self.out.source.kernel.inputs[colour].gather
        {
            format!("vec4f({name}.rgb, {}.a)", self.input_name(colour))
        } else if kind != kind.as_read() {
            // An image holds only floats.
            format!("f32({name})")
        } else {
            name
        }
    }

    fn port_name(&self, port: &Port) -> String {
        match self.renamed.get(port.name.as_str()) {
            Some(renamed) => renamed.clone(),
            None => port.name.to_string(),
        }
    }

    /// An input that shares an output's name gives that name up to the output's variable.
    fn input_name(&self, position: usize) -> String {
        let kernel = self.out.source.kernel;
        let port = &kernel.inputs[position];
        if kernel.outputs.iter().any(|output| output.name == port.name) {
            format!("tg_input{position}")
        } else {
            self.port_name(port)
        }
    }
}

impl Written<'_> {
    pub(super) fn module(&self) -> LoneModule {
        let mut text = declare_uniforms(1);
        self.prelude.write(&mut text);
        let own_start = text.len();
        text += &self.text;
        LoneModule { text, own_start }
    }

    pub(super) fn into_prelude(self) -> Excerpt {
        self.prelude
    }

    /// The author's text that became a span of the module, if the span starts at one of their
    /// tokens.
    pub(super) fn origin_of(
        &self,
        span: &Range<usize>,
        module: &LoneModule,
    ) -> Option<(Part, Range<usize>)> {
        let start = span.start.checked_sub(module.own_start)?;
        let end = span.end.saturating_sub(module.own_start);
        let first = self
            .copied
            .binary_search_by_key(&start, |token| token.start)
            .ok()?;
        let after_last = self.copied.partition_point(|token| token.start < end);
        let last = after_last.saturating_sub(1).max(first);

        let part = self.copied[first].part;
        let original_start = self.copied[first].original.start;
        let length = part.text(self.source.kernel).len();
        let original_end = self.copied[last].original.end.clamp(original_start, length);
        Some((part, original_start..original_end))
    }

    /// An error in the module, as a diagnostic about the author's text and in the author's names.
    pub(super) fn explain(&self, error: WgslError, module: &LoneModule) -> Diagnostic {
        let kernel = self.source.kernel;
        let message = match &error.cause {
            // The `return` that follows the body is ours.
            Cause::UnexpectedReturn { expected } => {
                format!("{expected}, found the end of the body")
            }
            _ => error.message.clone(),
        };
        let message = message
            .replace(&format!("{}_", self.function), "")
            .replace(self.function, "the kernel");
        let mut diagnostic = Diagnostic::error(error.code, message);
        if let Some(help) = error.help {
            diagnostic = diagnostic.with_help(help);
        }

        if let Some((part, range)) = self.origin_of_error(&error, module) {
            let help = match error.cause {
                Cause::UnknownName => self.suggest_name(part, &range),
                Cause::Redefinition => {
                    Some("ports are already declared: assign an output with `out = ..;`".into())
                }
                Cause::UnexpectedReturn { .. } | Cause::Other => None,
            };
            if let Some(help) = help {
                diagnostic = diagnostic.with_help(help);
            }
            diagnostic = diagnostic.at(part.span(kernel, range));
        }
        // This takes effect only if it has no span yet.
        diagnostic.at(Part::Body.span(kernel, 0..0))
    }

    fn origin_of_error(
        &self,
        error: &WgslError,
        module: &LoneModule,
    ) -> Option<(Part, Range<usize>)> {
        for span in &error.spans {
            if let Some(origin) = self.origin_of(span, module) {
                return Some(origin);
            }
        }
        // An error such as a missing `;` shows only in our line after the body.
        let last = self.copied.last()?;
        let last_start = module.own_start + last.start;
        let is_at_end = error.spans.iter().any(|span| span.start >= last_start);
        is_at_end.then(|| (last.part, last.original.clone()))
    }

    /// Help with an unknown name, from the names of the prelude, the kernel and WGSL.
    fn suggest_name(&self, part: Part, unknown: &Range<usize>) -> Option<String> {
        let kernel = self.source.kernel;
        let mut known: Vec<&str> = Excerpt::names();
        known.extend(self.source.ports().map(|port| port.name.as_str()));
        for token in &self.copied {
            let word = &token.part.text(kernel)[token.original.clone()];
            if token.original != *unknown && is_identifier(word) {
                known.push(word);
            }
        }
        known.extend(BUILTIN_IDENTIFIERS);
        did_you_mean(part.text(kernel).get(unknown.clone()).unwrap_or(""), known)
    }
}
