//! One kernel, for one specialisation, as a WGSL function that can stand beside any other.
//!
//! # Method
//!
//! The author's text is pasted, not parsed and printed again, so the shader reads as it was
//! written. [`Function::build`] bounds the text from its tokens, has a [`Writer`] put a function
//! around it, and shows that to naga in a module of its own. The writer remembers where each token
//! went, which leads an error back to the author's text.
//!
//! A kernel `scale` with the inputs `in: Any` and `by: Float`, and the body `out = in * by;`,
//! becomes this for a `Vec3`:
//!
//! ```text
//! struct scale_0123456789Outputs { o0: vec3f }
//! fn scale_0123456789(in: vec3f, by: f32) -> scale_0123456789Outputs {
//!     var out: vec3f;
//! out = in * by;
//!     return scale_0123456789Outputs(out);
//! }
//! ```
//!
//! # Invariants
//!
//! - Every name that it declares at the top level starts with the function's name, which holds part
//!   of its key. So functions do not clash in a pass.
//! - It binds nothing, and writes nothing but its result. So its texels do not depend on which
//!   other nodes share its pass.
//! - It holds no span, since equal kernels in different files share it.

use super::Specialisation;
use super::angles;
use super::check::Checked;
use super::extent::check_extents;
use super::kernel_text::{KernelText, Part};
use super::measure::measure;
use super::portable::{self, Refusal};
use super::prelude::Excerpt;
use super::stops::check_stops;
use super::writer::Writer;
use crate::Key;
use texgraph_graph_model::{Code, Diagnostic, Kernel, Kind};

/// Every node of a type repeats its kernel's warnings.
const MAX_WARNINGS: usize = 20;
/// How much of a type's name goes into its function's.
const MAX_LABEL_LETTERS: usize = 24;
/// How much of its key does.
const KEY_DIGITS: usize = 10;

/// A valid function. It takes each input that is not a switch, then the seed if it reads that.
pub(crate) struct Function {
    pub(crate) key: Key,
    pub(super) name: String,
    /// With its helpers.
    pub(super) text: String,
    /// The items of the prelude that it needs.
    pub(super) prelude: Excerpt,
    /// Its result has a member for each, from `o0`.
    pub(crate) outputs: Vec<Kind>,
    pub(crate) reads_seed: bool,
    pub(crate) reads_time: bool,
    /// Whether it reads `uv` or `texel`, even by way of the prelude.
    pub(crate) reads_place: bool,
    /// Whether it has a loop that is not known to be short. Those of shipped kernels are.
    pub(crate) may_loop_long: bool,
    /// The size of its code, with its helpers inlined.
    pub(crate) operations: u32,
    /// Roughly the operations that it runs per texel.
    pub(crate) cost: u32,
    /// What browsers would refuse, each with the part of the kernel that its span is in.
    warnings: Vec<(Part, Refusal)>,
}

impl Function {
    /// Writes and checks a kernel's function, or gives the first error in the kernel.
    pub(crate) fn build(
        type_name: &str,
        kernel: &Kernel,
        specialisation: &Specialisation,
    ) -> Result<Self, Diagnostic> {
        let key = specialisation.key(kernel);
        let name = function_name(type_name, key);

        // Refuse what could escape the function, or exhaust naga.
        let source = KernelText::read(kernel)?;
        check_extents(&source)?;

        // Write the function.
        let reads_seed = source.body_reads_built_in("seed");
        let written = Writer::new(&name, &source, specialisation).write(reads_seed);

        // Have naga check it, and then apply our own rules to naga's module.
        let module = written.module();
        let explain = |error| written.explain(error, &module);
        let checked = Checked::new(&module.text, module.own_start).map_err(explain)?;
        let size = measure(&checked.module, &name).map_err(explain)?;
        check_stops(&checked).map_err(explain)?;

        // Note what browsers would refuse.
        let mut warnings = Vec::new();
        for part in [Part::Helpers, Part::Body] {
            for refusal in portable::check_text(part.text(kernel), source.tokens(part), part) {
                warnings.push((part, refusal));
            }
        }
        for refusal in portable::check_module(&checked, &module.text) {
            let origin = written.origin_of(&refusal.span, &module);
            let (part, span) = origin.unwrap_or((Part::Body, 0..0));
            warnings.push((part, Refusal { span, ..refusal }));
        }
        warnings.truncate(MAX_WARNINGS);

        let outputs = kernel.outputs.iter();
        let outputs = outputs.map(|port| specialisation.kind(port).as_read());
        let mut prelude = written.into_prelude();
        let text = angles::replace_calls(&module, &checked, &mut prelude);
        Ok(Self {
            key,
            name,
            text,
            prelude,
            outputs: outputs.collect(),
            reads_seed,
            reads_time: source.mentions(Part::Helpers, "time")
                || source.body_reads_built_in("time"),
            reads_place: checked.uses_any_global(&["uv", "texel"]),
            may_loop_long: !specialisation.shipped && source.has_loop(),
            operations: size.operations,
            cost: size.cost,
            warnings,
        })
    }

    /// What browsers would refuse in it, with spans in a kernel that it was built from.
    pub(crate) fn warnings(&self, kernel: &Kernel) -> impl Iterator<Item = Diagnostic> {
        self.warnings.iter().map(|(part, refusal)| {
            let message = format!("browsers refuse {}", refusal.what);
            Diagnostic::warning(Code::NOT_PORTABLE, message)
                .with_help(&refusal.help)
                .at(part.span(kernel, refusal.span.clone()))
        })
    }
}

/// The letters of a type's name, for whoever reads the shader, and then the start of the key.
fn function_name(type_name: &str, key: Key) -> String {
    let last_part = type_name.rsplit('/').next().unwrap_or("");
    let letters = last_part.chars().filter(char::is_ascii_alphabetic);
    let mut label: String = letters.take(MAX_LABEL_LETTERS).collect();
    // Names that start with `tg_` are the compiler's own.
    if label.is_empty() || label == "tg" {
        label = "kernel".into();
    }
    format!("{label}_{}", &key.to_string()[..KEY_DIGITS])
}
