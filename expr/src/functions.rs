//! The registry of the functions that a host adds to the language.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use crate::builtin::Builtin;
use crate::error::{BAD_EXPRESSION, Error, LIMIT, WRONG_KIND};
use crate::syntax::{Term, is_name};
use crate::wgsl::MAX_OPERATIONS;
use crate::{Expr, ScalarFn, Type};

/// How deep decompositions may call one another, since writing them out recurses.
const MAX_DECOMPOSITION_DEPTH: usize = 32;

/// The functions that expressions may call: the standard ones, and those that a host registers.
/// Clones are cheap.
///
/// A host's function takes and gives single numbers, and works lane by lane on vectors. It must be
/// pure. Its [`ScalarFn::call`] computes it on constants, and its decomposition or WGSL body, which
/// should agree, per texel. A name is registered once, so no function changes under those that call
/// it. It hides a standard function that has been added since the first release, such as `hash`.
///
/// ```
/// use texgraph_expr::{Expr, Functions, ScalarFn, Value};
///
/// struct Twice;
///
/// impl ScalarFn<f32> for Twice {
///     fn name(&self) -> &str { "twice" }
///     fn arg_count(&self) -> usize { 1 }
///     fn call(&self, args: &[f32]) -> f32 { args[0] * 2.0 }
/// }
///
/// let mut functions = Functions::default();
/// functions.register_decomposed(Twice, &["a"], Expr::parse("a * 2")?)?;
/// assert_eq!(Expr::parse("twice(4)")?.eval(&functions, |_| None), Ok(Value::Float(8.0)));
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone, Default)]
pub struct Functions {
    registry: Arc<Registry>,
    /// How many of the registry's functions can be called.
    visible_count: usize,
}

impl Functions {
    /// Adds a function that works only on constants. Per texel it is the error `constant-only`.
    ///
    /// Like the other ways to register, it fails if the name is taken or is not an identifier.
    pub fn register(&mut self, function: impl ScalarFn<f32> + 'static) -> Result<(), Error> {
        self.add(Box::new(function), TexelForm::ConstantOnly)
    }

    /// Adds a function that is written out per texel as `body`, an expression over `parameters`.
    ///
    /// The body may call only functions that are registered already, which rules out recursion. It
    /// must give a number, run per texel, and stay within 10,000 operations and 32 levels of
    /// decompositions. Errors' spans are in the body.
    pub fn register_decomposed(
        &mut self,
        function: impl ScalarFn<f32> + 'static,
        parameters: &[&str],
        body: Expr,
    ) -> Result<(), Error> {
        check_parameters(&function, parameters, is_name)?;
        let decomposition = self.decompose(function.name(), parameters, body)?;
        self.add(Box::new(function), TexelForm::Decomposition(decomposition))
    }

    /// Adds a function whose per-texel form is `body`: WGSL statements that read `parameters` as
    /// `f32` and return one.
    ///
    /// The body is the host's own code, and goes into shaders as it is.
    pub fn register_wgsl(
        &mut self,
        function: impl ScalarFn<f32> + 'static,
        parameters: &[&str],
        body: &str,
    ) -> Result<(), Error> {
        check_parameters(&function, parameters, |name| name != "_" && is_name(name))?;
        let cost = estimate_operations(body);
        if cost > MAX_OPERATIONS {
            let name = function.name();
            let message = format!("the WGSL body of `{name}` has more than 10,000 operations");
            return Err(Error::new(LIMIT, message, 0..0));
        }
        let wgsl_name = self.next_id().wgsl_name();
        let parameters: Vec<_> = parameters
            .iter()
            .map(|name| format!("{name}: f32"))
            .collect();
        let parameters = parameters.join(", ");
        let source = format!("fn {wgsl_name}({parameters}) -> f32 {{\n{body}\n}}\n");
        self.add(Box::new(function), TexelForm::Wgsl { source, cost })
    }

    /// The name of every function, standard ones first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        let standard = Builtin::all().map(|(name, _)| -> &str { name });
        let standard = standard.filter(|name| self.host(name).is_none());
        let registered = self.registry.ids.keys().map(|name| &**name);
        standard.chain(registered)
    }

    /// What a call of `name` calls. `builtin` is the standard function of that name.
    pub(crate) fn callee(&self, name: &str, builtin: Option<Builtin>) -> Option<Callee<'_>> {
        match self.host(name) {
            Some(host) => Some(Callee::Host(host)),
            None => builtin.map(Callee::Builtin),
        }
    }

    /// The functions as they were when one was registered, which is how its decomposition sees
    /// them.
    pub(crate) fn before(&self, id: HostId) -> Self {
        Self {
            registry: self.registry.clone(),
            visible_count: id.0,
        }
    }

    fn host(&self, name: &str) -> Option<&HostFunction> {
        let id = *self.registry.ids.get(name)?;
        (id.0 < self.visible_count).then(|| self.host_at(id))
    }

    pub(crate) fn host_at(&self, id: HostId) -> &HostFunction {
        &self.registry.hosts[id.0]
    }

    fn next_id(&self) -> HostId {
        HostId(self.registry.hosts.len())
    }

    fn add(&mut self, function: Box<dyn ScalarFn<f32>>, form: TexelForm) -> Result<(), Error> {
        let name: Box<str> = function.name().into();
        if !is_name(&name) {
            return Err(registration_error(format!(
                "`{name}` cannot be the name of a function"
            )));
        }
        if Builtin::named(&name).is_some_and(Builtin::is_reserved) || self.host(&name).is_some() {
            return Err(registration_error(format!(
                "there is already a function called `{name}`"
            )));
        }
        let id = self.next_id();
        let registry = Arc::make_mut(&mut self.registry);
        registry.ids.insert(name.clone(), id);
        registry.hosts.push(Arc::new(HostFunction {
            id,
            name,
            argument_count: function.arg_count(),
            form,
            function,
        }));
        self.visible_count += 1;
        Ok(())
    }

    /// Checks that `body` can stand for the function `name` per texel.
    fn decompose(
        &self,
        name: &str,
        parameters: &[&str],
        body: Expr,
    ) -> Result<Decomposition, Error> {
        let depth = self.decomposition_depth(name, &body)?;

        // Writing it as WGSL once finds its other errors, and its type.
        let position_of = |free: &str| parameters.iter().position(|&parameter| parameter == free);
        let trial = body.to_wgsl(self, |free| {
            Some((Type::Float, format!("a{}", position_of(free)?)))
        });
        let ty = match trial {
            Ok(wgsl) => wgsl.result_type(),
            Err(mut errors) => return Err(errors.swap_remove(0)),
        };
        if ty != Type::Float {
            let message =
                format!("the decomposition of `{name}` must give a number, but gives a {ty}");
            return Err(Error::new(WRONG_KIND, message, body.span()));
        }

        let argument_positions = body
            .free_names()
            .map(|(free, _)| position_of(free))
            .collect();
        Ok(Decomposition {
            body,
            argument_positions,
            depth,
        })
    }

    fn decomposition_depth(&self, name: &str, body: &Expr) -> Result<usize, Error> {
        let mut depth = 1;
        for node in &body.nodes {
            let Term::Call { name: called, .. } = &node.term else {
                continue;
            };
            if **called == *name {
                let message = format!("the decomposition of `{name}` calls `{name}` itself");
                return Err(Error::new(BAD_EXPRESSION, message, node.span.clone()));
            }
            if let Some(host) = self.host(called)
                && let TexelForm::Decomposition(inner) = &host.form
            {
                depth = depth.max(inner.depth + 1);
            }
        }
        if depth > MAX_DECOMPOSITION_DEPTH {
            let message = format!(
                "`{name}` goes through more than {MAX_DECOMPOSITION_DEPTH} levels of decompositions"
            );
            return Err(Error::new(LIMIT, message, body.span()));
        }
        Ok(depth)
    }
}

impl fmt::Debug for Functions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Functions")
            .field("registered", &self.registry.ids.keys())
            .finish()
    }
}

#[derive(Clone, Copy)]
pub(crate) enum Callee<'a> {
    Builtin(Builtin),
    Host(&'a HostFunction),
}

#[derive(Clone, Default)]
struct Registry {
    hosts: Vec<Arc<HostFunction>>,
    ids: BTreeMap<Box<str>, HostId>,
}

/// The position of a host's function in the order of registration.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct HostId(usize);

impl HostId {
    /// What the function is called in a shader, where its own name might not be allowed.
    pub(crate) fn wgsl_name(self) -> String {
        format!("ex_host_{}", self.0)
    }
}

pub(crate) struct HostFunction {
    pub(crate) id: HostId,
    pub(crate) name: Box<str>,
    pub(crate) argument_count: usize,
    pub(crate) form: TexelForm,
    function: Box<dyn ScalarFn<f32>>,
}

impl HostFunction {
    /// The bits of its result, from those of its arguments.
    pub(crate) fn compute(&self, words: impl IntoIterator<Item = u32>) -> u32 {
        let arguments: Vec<f32> = words.into_iter().map(f32::from_bits).collect();
        self.function.call(&arguments).to_bits()
    }
}

/// What stands for a host's function per texel.
pub(crate) enum TexelForm {
    ConstantOnly,
    Decomposition(Decomposition),
    Wgsl {
        /// The whole function.
        source: String,
        /// How many operations a call counts for.
        cost: usize,
    },
}

pub(crate) struct Decomposition {
    pub(crate) body: Expr,
    /// Which argument each occurrence of a free name in the body is. `None` is `pi` or `tau`.
    pub(crate) argument_positions: Vec<Option<usize>>,
    /// The longest chain of decompositions that starts with this one.
    depth: usize,
}

fn check_parameters(
    function: &dyn ScalarFn<f32>,
    parameters: &[&str],
    is_valid: fn(&str) -> bool,
) -> Result<(), Error> {
    let name = function.name();
    let wanted = function.arg_count();
    let given = parameters.len();
    if given != wanted {
        return Err(registration_error(format!(
            "`{name}` needs a parameter name for each argument, so {wanted}, but is given {given}"
        )));
    }
    if let Some(invalid) = parameters.iter().find(|parameter| !is_valid(parameter)) {
        let message = format!("`{invalid}` cannot be the name of a parameter of `{name}`");
        return Err(registration_error(message));
    }
    for (position, parameter) in parameters.iter().enumerate() {
        if parameters[..position].contains(parameter) {
            let message = format!("`{name}` has two parameters called `{parameter}`");
            return Err(registration_error(message));
        }
    }
    Ok(())
}

/// An error that is in no expression's text, and so has an empty span.
fn registration_error(message: String) -> Error {
    Error::new(BAD_EXPRESSION, message, 0..0)
}

/// Nearly every operation in WGSL has one of these marks, which is close enough for a limit.
fn estimate_operations(wgsl: &str) -> usize {
    let marks = wgsl.bytes().filter(|byte| b"+-*/%<>&|^!~([".contains(byte));
    marks.count().max(1)
}
