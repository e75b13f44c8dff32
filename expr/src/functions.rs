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

/// The functions that expressions may call: the standard ones, and those that a host registers. Clones are cheap.
///
/// A host's function takes and gives single numbers, and works lane by lane on vectors. It must be pure. Its
/// [`ScalarFn::call`] computes it on constants, and its decomposition or WGSL body, which should agree, per texel.
/// A name is registered once, so no function changes under those that call it.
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
}

#[derive(Clone, Default)]
struct Registry {
    hosts: Vec<Arc<Host>>,
    indices: BTreeMap<Box<str>, usize>,
}

pub(crate) struct Host {
    pub(crate) index: usize,
    pub(crate) name: Box<str>,
    pub(crate) argument_count: usize,
    pub(crate) form: Form,
    function: Box<dyn ScalarFn<f32>>,
}

/// What stands for a host's function per texel.
pub(crate) enum Form {
    ConstantOnly,
    /// `parameters` says which argument each of the body's free names is.
    Decomposition {
        body: Expr,
        parameters: Vec<Option<usize>>,
        depth: usize,
    },
    Wgsl {
        source: String,
        cost: usize,
    },
}

impl Host {
    pub(crate) fn compute(&self, words: impl IntoIterator<Item = u32>) -> u32 {
        self.function
            .call(&words.into_iter().map(f32::from_bits).collect::<Vec<_>>())
            .to_bits()
    }
}

impl Functions {
    /// Adds a function that works only on constants. Per texel it is the error `constant-only`.
    ///
    /// Like the other ways to register, it fails if the name is taken or is not an identifier.
    pub fn register(&mut self, function: impl ScalarFn<f32> + 'static) -> Result<(), Error> {
        self.add(Box::new(function), Form::ConstantOnly)
    }

    /// Adds a function that is written out per texel as `body`, an expression over `parameters`.
    ///
    /// The body may call only functions that are registered already, which rules out recursion. It must give a number,
    /// run per texel, and stay within 10,000 operations and 32 levels of decompositions. Errors' spans are in the body.
    pub fn register_decomposed(
        &mut self,
        function: impl ScalarFn<f32> + 'static,
        parameters: &[&str],
        body: Expr,
    ) -> Result<(), Error> {
        check_parameters(&function, parameters, is_name)?;
        let name = function.name();
        let mut depth = 1;
        for node in &body.nodes {
            let Term::Call { name: called, .. } = &node.term else {
                continue;
            };
            if **called == *name {
                let message = format!("the decomposition of `{name}` calls `{name}` itself");
                return Err(Error::new(BAD_EXPRESSION, message, node.span.clone()));
            }
            if let Some(Form::Decomposition { depth: inner, .. }) =
                self.host(called).map(|host| &host.form)
            {
                depth = depth.max(inner + 1);
            }
        }
        if depth > MAX_DECOMPOSITION_DEPTH {
            let message = format!(
                "`{name}` goes through more than {MAX_DECOMPOSITION_DEPTH} levels of decompositions"
            );
            return Err(Error::new(LIMIT, message, body.span()));
        }
        let position = |name: &str| parameters.iter().position(|&parameter| parameter == name);
        let trial = body.to_wgsl(self, |name| {
            position(name).map(|at| (Type::Float, format!("a{at}")))
        });
        let kind = trial
            .map_err(|mut errors| errors.swap_remove(0))?
            .result_type();
        if kind != Type::Float {
            let message =
                format!("the decomposition of `{name}` must give a number, but gives a {kind}");
            return Err(Error::new(WRONG_KIND, message, body.span()));
        }
        let parameters = body.free_names().map(|(name, _)| position(name)).collect();
        self.add(
            Box::new(function),
            Form::Decomposition {
                body,
                parameters,
                depth,
            },
        )
    }

    /// Adds a function whose per-texel form is `body`: WGSL statements that read `parameters` as `f32` and return one.
    ///
    /// The body is the host's own code, and goes into shaders as it is.
    pub fn register_wgsl(
        &mut self,
        function: impl ScalarFn<f32> + 'static,
        parameters: &[&str],
        body: &str,
    ) -> Result<(), Error> {
        check_parameters(&function, parameters, |name| name != "_" && is_name(name))?;
        // Nearly every operation has one of these marks, which is close enough for a limit.
        let cost = body
            .bytes()
            .filter(|byte| b"+-*/%<>&|^!~([".contains(byte))
            .count()
            .max(1);
        if cost > MAX_OPERATIONS {
            let message = format!(
                "the WGSL body of `{}` has more than 10,000 operations",
                function.name()
            );
            return Err(Error::new(LIMIT, message, 0..0));
        }
        let parameters = parameters
            .iter()
            .map(|name| format!("{name}: f32"))
            .collect::<Vec<_>>()
            .join(", ");
        let source = format!(
            "fn ex_host_{}({parameters}) -> f32 {{\n{body}\n}}\n",
            self.registry.hosts.len()
        );
        self.add(Box::new(function), Form::Wgsl { source, cost })
    }

    /// The name of every function, standard ones first.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        Builtin::all()
            .map(|(name, _)| -> &str { name })
            .chain(self.registry.indices.keys().map(|name| &**name))
    }

    pub(crate) fn host(&self, name: &str) -> Option<&Host> {
        self.registry
            .indices
            .get(name)
            .map(|&index| self.host_at(index))
    }

    pub(crate) fn host_at(&self, index: usize) -> &Host {
        &self.registry.hosts[index]
    }

    fn add(&mut self, function: Box<dyn ScalarFn<f32>>, form: Form) -> Result<(), Error> {
        let name: Box<str> = function.name().into();
        if !is_name(&name) {
            return Err(Error::new(
                BAD_EXPRESSION,
                format!("`{name}` cannot be the name of a function"),
                0..0,
            ));
        }
        if Builtin::named(&name).is_some() || self.host(&name).is_some() {
            return Err(Error::new(
                BAD_EXPRESSION,
                format!("there is already a function called `{name}`"),
                0..0,
            ));
        }
        let registry = Arc::make_mut(&mut self.registry);
        let index = registry.hosts.len();
        registry.indices.insert(name.clone(), index);
        registry.hosts.push(Arc::new(Host {
            index,
            name,
            argument_count: function.arg_count(),
            form,
            function,
        }));
        Ok(())
    }
}

fn check_parameters(
    function: &dyn ScalarFn<f32>,
    parameters: &[&str],
    valid: fn(&str) -> bool,
) -> Result<(), Error> {
    let (name, count) = (function.name(), function.arg_count());
    let message = if parameters.len() != count {
        format!(
            "`{name}` needs a parameter name for each argument, so {count}, but is given {}",
            parameters.len()
        )
    } else if let Some(parameter) = parameters.iter().find(|parameter| !valid(parameter)) {
        format!("`{parameter}` cannot be the name of a parameter of `{name}`")
    } else if let Some(at) = (0..count).find(|&at| parameters[..at].contains(&parameters[at])) {
        format!("`{name}` has two parameters called `{}`", parameters[at])
    } else {
        return Ok(());
    };
    Err(Error::new(BAD_EXPRESSION, message, 0..0))
}

impl fmt::Debug for Functions {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Functions")
            .field("registered", &self.registry.indices.keys())
            .finish()
    }
}
