//! One kernel, for one combination of kinds, as a WGSL function that can stand beside any other.

use super::check::{Checked, Flaw, measure};
use super::extent::check_extents;
use super::portable::{self, Refusal};
use super::prelude::Excerpt;
use super::stops::check_stops;
use super::tokens::{MAX_NESTING, Misshapen, Token, check_shape, is_identifier, items, tokenize};
use super::{convert, declare_uniforms, swizzle_of, type_of};
use crate::Key;
use std::collections::{HashMap, HashSet};
use std::ops::Range;
use texgraph_graph_model::{Code, Diagnostic, Kernel, Kind, Name, Port, did_you_mean};

/// Enough for 10,000 operations, each on a line of its own.
const MAX_TOKENS: usize = 200_000;
const MAX_HELPERS: usize = 256;
/// Every pass that stores four of them holds the whole kernel.
const MAX_OUTPUTS: usize = 256;
/// Every node of a type repeats its kernel's warnings.
const MOST_WARNINGS: usize = 20;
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

/// All that makes one use of a kernel need other WGSL than another.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Specialisation {
    /// The kind of its `Any` ports.
    pub(crate) any: Kind,
    /// The first `Any` input that is given a `Color`.
    pub(crate) first_colour: Option<usize>,
    /// The value of each `Bool` and `Choice` input.
    pub(crate) switches: Vec<u32>,
    /// Whether the kernel comes with texgraph. It changes no texel, so it is not in the key.
    pub(crate) shipped: bool,
}

impl Specialisation {
    pub(crate) fn of(any: Kind) -> Self {
        Self {
            any,
            first_colour: None,
            switches: Vec::new(),
            shipped: false,
        }
    }

    pub(crate) fn kind(&self, port: &Port) -> Kind {
        if port.kind == Kind::Any {
            self.any
        } else {
            port.kind
        }
    }

    /// The key of the function that this makes of a kernel. Docs, defaults and the type's name are not in it.
    pub(crate) fn key(&self, kernel: &Kernel) -> Key {
        let mut ports = format!(
            "{:?} {:?}",
            self.first_colour
                .filter(|_| kernel.outputs.iter().any(|port| port.keeps_alpha)),
            self.switches
        );
        for port in kernel.inputs.iter().chain(&kernel.outputs) {
            ports += &format!(
                "{:?}",
                (
                    &port.name,
                    port.kind,
                    self.kind(port),
                    port.gather,
                    port.keeps_alpha,
                    &port.options
                )
            );
        }
        Key::of(&[
            ports.as_bytes(),
            &[kernel.inputs.len() as u8],
            kernel.helpers.as_bytes(),
            kernel.body.as_bytes(),
        ])
    }
}

/// A valid function. It takes each input that is not a switch, then the seed if it reads that.
pub(crate) struct Function {
    pub(crate) key: Key,
    pub(super) name: String,
    /// With its helpers.
    pub(super) text: String,
    pub(super) prelude: Excerpt,
    /// Its result has a member for each, from `o0`.
    pub(crate) outputs: Vec<Kind>,
    pub(crate) reads_seed: bool,
    pub(crate) reads_time: bool,
    /// Whether it has a loop of its own that is not known to be short, as those of shipped kernels are.
    pub(crate) may_loop_long: bool,
    pub(crate) operations: u32,
    pub(crate) cost: u32,
    warnings: Vec<Warning>,
}

/// Kernels in different files may share one function, so this holds a place in their text rather than a span.
struct Warning {
    refusal: Refusal,
    is_in_helpers: bool,
}

impl Function {
    pub(crate) fn build(
        type_name: &str,
        kernel: &Kernel,
        specialisation: &Specialisation,
    ) -> Result<Self, Diagnostic> {
        let key = specialisation.key(kernel);
        let label: String = type_name
            .rsplit('/')
            .next()
            .unwrap_or("")
            .chars()
            .filter(char::is_ascii_alphabetic)
            .take(24)
            .collect();
        let name = format!(
            "{}_{}",
            if label.is_empty() || label == "tg" {
                "kernel"
            } else {
                &label
            },
            &key.to_string()[..10]
        );
        let (helpers, body) = (read(&kernel.helpers)?, read(&kernel.body)?);
        let is_port = |name: &str| {
            kernel
                .inputs
                .iter()
                .chain(&kernel.outputs)
                .any(|port| port.name == name)
        };
        let mentions = |tokens: &[Token], name: &str| {
            tokens
                .iter()
                .any(|token| token.is_name && token.text == name)
        };

        let mut writer = Writer {
            renamed: renaming(&name, kernel, &helpers)?,
            ..Writer::default()
        };
        check_extents(&helpers, &body).map_err(|excess| {
            let text = if excess.is_in_helpers {
                &kernel.helpers
            } else {
                &kernel.body
            };
            Diagnostic::error(Code::LIMIT, excess.message)
                .at(text.span().within_string(excess.place))
        })?;
        let any = type_of(specialisation.any);
        let straight = if specialisation.any == Kind::Color {
            "unpremultiply(value)"
        } else {
            "value"
        };
        let declarations = [
            (
                "unpremultiply_any",
                format!("fn #(value: {any}) -> {any} {{ return {straight}; }}"),
            ),
            ("Any", format!("alias # = {any};")),
            (
                "ANY_IS_COLOR",
                format!("const # = {};", specialisation.any == Kind::Color),
            ),
            (
                "to_any",
                format!(
                    "fn #(value: vec4f) -> {any} {{ return value{}; }}",
                    swizzle_of(specialisation.any)
                ),
            ),
            (
                "from_any",
                format!(
                    "fn #(value: {any}) -> vec4f {{ return {}; }}",
                    convert("value", specialisation.any, Kind::Color)
                ),
            ),
        ];
        for (item, text) in declarations {
            if (mentions(&body, item) || mentions(&helpers, item))
                && !writer.renamed.contains_key(item)
            {
                if item == "unpremultiply_any" {
                    writer.prelude.include("unpremultiply");
                }
                writer.text += &(text.replace('#', &format!("{name}_{item}")) + "\n");
                writer.renamed.insert(item.into(), format!("{name}_{item}"));
            }
        }
        writer.copy(&kernel.helpers, &helpers, "return");
        let reads_seed = mentions(&body, "seed") && !is_port("seed");
        let result = writer.signature(&name, kernel, specialisation, reads_seed, &body);
        writer.copy(&kernel.body, &body, &result);
        writer.text += &format!("    {result};\n}}\n");

        let mut module = declare_uniforms(1);
        writer.prelude.write(&mut module);
        let offset = module.len();
        module += &writer.text;
        let explain = |flaw| writer.explain(flaw, offset, &name, kernel);
        let checked = Checked::new(&module, offset).map_err(explain)?;
        let size = measure(&checked.module, &name).map_err(explain)?;
        check_stops(&checked).map_err(explain)?;

        let mut warnings = Vec::new();
        for (text, tokens, is_in_helpers) in [
            (&kernel.helpers, &helpers, true),
            (&kernel.body, &body, false),
        ] {
            let refusals = portable::check_text(text, tokens, !is_in_helpers);
            warnings.extend(refusals.into_iter().map(|refusal| Warning {
                refusal,
                is_in_helpers,
            }));
        }
        for refusal in portable::check_module(&checked, &module) {
            let (text, place) = writer
                .in_author_text(&refusal.place, offset)
                .unwrap_or((&kernel.body, 0..0));
            let is_in_helpers = std::ptr::eq(text, &kernel.helpers);
            warnings.push(Warning {
                refusal: Refusal { place, ..refusal },
                is_in_helpers,
            });
        }
        warnings.truncate(MOST_WARNINGS);
        Ok(Self {
            outputs: kernel
                .outputs
                .iter()
                .map(|port| specialisation.kind(port).as_read())
                .collect(),
            reads_time: mentions(&helpers, "time") || (mentions(&body, "time") && !is_port("time")),
            may_loop_long: !specialisation.shipped
                && helpers
                    .iter()
                    .chain(&body)
                    .any(|token| matches!(token.text, "for" | "while" | "loop")),
            text: writer.text,
            prelude: writer.prelude,
            operations: size.operations,
            cost: size.cost,
            key,
            name,
            reads_seed,
            warnings,
        })
    }

    /// What browsers would refuse in it, placed in a kernel that it was built from.
    pub(crate) fn warnings(&self, kernel: &Kernel) -> impl Iterator<Item = Diagnostic> {
        self.warnings.iter().map(
            |Warning {
                 refusal,
                 is_in_helpers,
             }| {
                let text = if *is_in_helpers {
                    &kernel.helpers
                } else {
                    &kernel.body
                };
                Diagnostic::warning(
                    Code::NOT_PORTABLE,
                    format!("browsers refuse {}", refusal.what),
                )
                .with_help(&refusal.help)
                .at(text.span().within_string(refusal.place.clone()))
            },
        )
    }
}

/// The tokens of a kernel's text, if it is fit to be pasted into a shader and shown to naga.
fn read(text: &Name) -> Result<Vec<Token<'_>>, Diagnostic> {
    let error = |code, message: String, range| {
        Diagnostic::error(code, message).at(text.span().within_string(range))
    };
    let tokens = tokenize(text)
        .map_err(|range| error(Code::KERNEL, "this comment is never closed".into(), range))?;
    if tokens.len() > MAX_TOKENS {
        return Err(error(
            Code::LIMIT,
            "this has more than the limit of 10,000 operations".into(),
            0..0,
        ));
    }
    if let Some(token) = tokens
        .iter()
        .find(|token| token.text == "@" || token.text.starts_with("tg_"))
    {
        let error = error(
            Code::KERNEL,
            format!("a kernel cannot use `{}`", token.text),
            token.range(),
        );
        return Err(error.with_help(
            "bindings, entry points and names that start with `tg_` are the compiler's own",
        ));
    }
    match check_shape(&tokens) {
        Ok(()) => Ok(tokens),
        Err(Misshapen::Unbalanced(range)) => Err(error(
            Code::KERNEL,
            "this bracket has no partner".into(),
            range,
        )),
        Err(Misshapen::TooDeep(range)) => {
            let message = format!(
                "operators, brackets and `else` are chained here past the limit of {MAX_NESTING}"
            );
            Err(error(Code::LIMIT, message, range).with_help("split the statement with `let`"))
        }
    }
}

/// New names for the helpers, so that kernels cannot clash, and for ports whose names WGSL reserves.
fn renaming(
    function: &str,
    kernel: &Kernel,
    helpers: &[Token],
) -> Result<HashMap<String, String>, Diagnostic> {
    if let Some(port) = kernel.outputs.get(MAX_OUTPUTS) {
        let error = Diagnostic::error(
            Code::LIMIT,
            format!("a kernel has at most {MAX_OUTPUTS} outputs"),
        );
        return Err(error.at(port.name.span().clone()));
    }
    let mut renamed = HashMap::new();
    for item in items(helpers) {
        let place = kernel.helpers.span().within_string(item.keyword.range());
        if !matches!(
            item.keyword.text,
            "fn" | "struct" | "const" | "alias" | "const_assert"
        ) {
            let error = Diagnostic::error(
                Code::KERNEL,
                "`helpers` holds only `fn`, `struct`, `const` and `alias` declarations",
            );
            return Err(error.at(place));
        }
        if renamed.len() == MAX_HELPERS {
            return Err(Diagnostic::error(
                Code::LIMIT,
                format!("a kernel has at most {MAX_HELPERS} helpers"),
            )
            .at(place));
        }
        if item.keyword.text != "const_assert" {
            renamed.insert(item.name.into(), format!("{function}_{}", item.name));
        }
    }
    for port in kernel.inputs.iter().chain(&kernel.outputs) {
        let place = port.name.span().clone();
        if !is_identifier(&port.name)
            || KEYWORDS.contains(&port.name.as_str())
            || port.name.starts_with("tg_")
        {
            let error = Diagnostic::error(
                Code::RESERVED_NAME,
                format!("a kernel's port cannot be called `{}`", port.name),
            );
            return Err(error
                .with_help("use letters, digits and `_`, and no keyword of WGSL")
                .at(place));
        }
        if naga::keywords::wgsl::RESERVED.contains(&port.name.as_str()) {
            renamed.insert(port.name.to_string(), format!("{function}_{}", port.name));
        }
    }
    let is_readable = |port: &&Port| {
        if port.gather {
            port.kind.may_vary() || port.kind == Kind::Text
        } else {
            true
        }
    };
    if let Some(port) = kernel.inputs.iter().find(|port| !is_readable(port)) {
        let error = Diagnostic::error(
            Code::KERNEL,
            format!(
                "a {} cannot be gathered, since it is never an image",
                port.kind
            ),
        );
        return Err(error.at(port.name.span().clone()));
    }
    if let Some(port) = kernel
        .outputs
        .iter()
        .find(|port| !port.kind.as_read().may_vary())
    {
        return Err(Diagnostic::error(
            Code::WRONG_KIND,
            format!("a kernel's output cannot be a {}", port.kind),
        )
        .at(port.name.span().clone()));
    }
    Ok(renamed)
}

#[derive(Default)]
struct Writer<'a> {
    text: String,
    renamed: HashMap<String, String>,
    prelude: Excerpt,
    /// For each token of the author's: where it now starts, the text that it is from, and its place there.
    copied: Vec<(usize, &'a Name, Range<usize>)>,
}

impl<'a> Writer<'a> {
    /// Copies an author's text with its names changed and each bare `return` replaced.
    fn copy(&mut self, text: &'a Name, tokens: &[Token], bare_return: &str) {
        let mut at = 0;
        for (position, token) in tokens.iter().enumerate() {
            self.text += &text[at..token.start];
            self.copied.push((self.text.len(), text, token.range()));
            match self.renamed.get(token.text).filter(|_| token.is_name) {
                Some(renamed) => self.text += renamed,
                None if token.text == "return"
                    && tokens
                        .get(position + 1)
                        .is_some_and(|next| next.text == ";") =>
                {
                    self.text += bare_return
                }
                None => {
                    self.text += token.text;
                    if token.is_name {
                        self.prelude.include(token.text);
                    }
                }
            }
            at = token.range().end;
        }
        self.text += text[at..].trim_end();
        self.text += if text.is_empty() { "" } else { "\n" };
    }

    /// Opens the function and declares its ports. Gives the statement that returns its outputs.
    fn signature(
        &mut self,
        function: &str,
        kernel: &Kernel,
        specialisation: &Specialisation,
        reads_seed: bool,
        body: &[Token],
    ) -> String {
        let mentioned: HashSet<&str> = body.iter().map(|token| token.text).collect();
        let name_of = |port: &Port| {
            self.renamed
                .get(port.name.as_str())
                .cloned()
                .unwrap_or_else(|| port.name.to_string())
        };
        let (mut parameters, mut locals, mut switches) =
            (Vec::new(), String::new(), specialisation.switches.iter());
        let is_output = |port: &Port| kernel.outputs.iter().any(|output| output.name == port.name);
        let parameter = |position: usize| {
            let port = &kernel.inputs[position];
            if is_output(port) {
                format!("tg_input{position}")
            } else {
                name_of(port)
            }
        };
        for (position, port) in kernel.inputs.iter().enumerate() {
            let name = parameter(position);
            match port.kind {
                _ if port.gather => parameters.push(format!("{name}: texture_2d<f32>")),
                Kind::Text => {}
                Kind::Bool => {
                    locals += &format!("    const {name} = {};\n", switches.next() == Some(&1))
                }
                Kind::Choice => {
                    locals += &format!("    const {name} = {}i;\n", switches.next().unwrap_or(&0));
                    let options = port.options.iter().map(|option| {
                        format!("{}_{}", port.name, option.to_lowercase().replace(' ', "_"))
                    });
                    for (index, option) in options.enumerate().filter(|(_, option)| {
                        is_identifier(option) && mentioned.contains(option.as_str())
                    }) {
                        locals += &format!("    const {option} = {index}i;\n");
                    }
                }
                _ => parameters.push(format!("{name}: {}", type_of(specialisation.kind(port)))),
            }
            if matches!(port.kind, Kind::Gradient | Kind::Curve) {
                self.prelude.include("Stops");
            }
        }
        parameters.extend(reads_seed.then(|| "seed: u32".into()));

        let (mut members, mut results) = (Vec::new(), Vec::new());
        for (index, port) in kernel.outputs.iter().enumerate() {
            let (name, kind) = (name_of(port), specialisation.kind(port));
            let namesake = kernel
                .inputs
                .iter()
                .position(|input| input.name == port.name);
            let start = namesake.map_or(String::new(), |position| {
                format!(" = {}", parameter(position))
            });
            locals += &format!("    var {name}: {}{start};\n", type_of(kind));
            members.push(format!("o{index}: {}", type_of(kind.as_read())));
            let alpha_from = specialisation
                .first_colour
                .filter(|_| port.keeps_alpha && kind == Kind::Color);
            results.push(
                match alpha_from.filter(|&position| !kernel.inputs[position].gather) {
                    Some(position) => format!("vec4f({name}.rgb, {}.a)", parameter(position)),
                    None if kind != kind.as_read() => format!("f32({name})"),
                    None => name,
                },
            );
        }
        if members.is_empty() {
            (members, results) = (vec!["unused: f32".into()], vec!["0.0".into()]);
        }
        let (members, parameters) = (members.join(", "), parameters.join(", "));
        self.text += &format!(
            "struct {function}Outputs {{ {members} }}\nfn {function}({parameters}) -> {function}Outputs {{\n{locals}"
        );
        format!("return {function}Outputs({})", results.join(", "))
    }

    /// The author's text, and the place in it, that became a place in the generated text, which starts at `offset`.
    fn in_author_text(
        &self,
        place: &Range<usize>,
        offset: usize,
    ) -> Option<(&'a Name, Range<usize>)> {
        let first = self
            .copied
            .binary_search_by_key(&place.start.checked_sub(offset)?, |token| token.0)
            .ok()?;
        let last = self
            .copied
            .partition_point(|token| token.0 + offset < place.end)
            .max(first + 1)
            - 1;
        let (text, start) = (self.copied[first].1, self.copied[first].2.start);
        Some((
            text,
            start..self.copied[last].2.end.clamp(start, text.len()),
        ))
    }

    /// Moves a flaw in the generated text, which starts at `offset`, to the author's own.
    fn explain(&self, flaw: Flaw, offset: usize, function: &str, kernel: &Kernel) -> Diagnostic {
        // With no place of its own, an error such as a missing `;` shows only in the line that follows the body.
        let last_token = self
            .copied
            .last()
            .map(|(_, text, range)| (*text, range.clone()));
        let at_end = last_token.filter(|_| {
            flaw.places
                .iter()
                .any(|place| place.start >= offset + self.copied.last().map_or(0, |token| token.0))
        });
        let place = flaw
            .places
            .iter()
            .find_map(|place| self.in_author_text(place, offset))
            .or(at_end.clone());
        let message = flaw
            .message
            .replace(&format!("{function}_"), "")
            .replace(function, "the kernel");
        let mut error = Diagnostic::error(
            flaw.code,
            message.replace("found \"return\"", "found the end of the body"),
        );
        if let Some(help) = flaw.help {
            error = error.with_help(help);
        }
        if let Some((text, range)) = place {
            if message.starts_with("no definition in scope") {
                let ports = kernel
                    .inputs
                    .iter()
                    .chain(&kernel.outputs)
                    .map(|port| port.name.as_str());
                let mut known: Vec<&str> = ports
                    .chain(
                        self.copied
                            .iter()
                            .filter(|token| token.2 != range)
                            .filter_map(|token| token.1.get(token.2.clone())),
                    )
                    .collect();
                known.retain(|name| is_identifier(name));
                known.splice(0..0, Excerpt::names().map(|name| -> &str { name }));
                known.extend(naga::keywords::wgsl::BUILTIN_IDENTIFIERS);
                error = did_you_mean(text.get(range.clone()).unwrap_or(""), known)
                    .into_iter()
                    .fold(error, Diagnostic::with_help);
            } else if message.starts_with("redefinition") {
                error = error
                    .with_help("ports are already declared: assign an output with `out = ..;`");
            }
            error = error.at(text.span().within_string(range));
        }
        error.at(kernel.body.span().within_string(0..0))
    }
}
