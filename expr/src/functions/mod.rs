//! The registry of the functions that a host adds to the language.

mod decomposition;
mod function;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use decomposition::Decomposition;
pub use function::{Closure, Function};

use crate::builtin::Builtin;
use crate::error::{BAD_EXPRESSION, Error, LIMIT};
use crate::lower::MAX_LANES;
use crate::program::MAX_OPERATIONS;
use crate::syntax::is_name;
use crate::{Expr, ScalarFn, Type};

/// The functions that expressions may call: the standard ones, and those that a host registers.
/// Clones are cheap.
///
/// A host's function must be pure, and its forms should agree. [`add`](Self::add) takes any
/// [`Function`], and the `register` methods are short for adding dew's [`ScalarFn`]. A name is
/// registered once, so no function changes under those that call it. It hides a standard function
/// that has been added since the first release, such as `hash`.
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
        self.add(Function::from_shared(Arc::new(function)))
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
        let function = Function::from_scalar_fn(function, parameters).decomposition(body.clone());
        let host = self.prepare(function)?;
        let in_shader = body.to_wgsl(self, |free| {
            let position = parameters.iter().position(|&parameter| parameter == free)?;
            Some((Type::Float, format!("a{position}")))
        });
        in_shader.map_err(|mut errors| errors.swap_remove(0))?;
        self.insert_unless_reserved(host)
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
        self.add(Function::from_scalar_fn(function, parameters).wgsl(body))
    }

    /// Adds a function with all its forms.
    ///
    /// It fails if the name is taken, if it or a parameter's is not an identifier, or if a form is
    /// wrong or too large. Errors' spans are in the decomposition.
    pub fn add(&mut self, function: Function) -> Result<(), Error> {
        let host = self.prepare(function)?;
        self.insert_unless_reserved(host)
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

    /// Checks a function's forms, and makes it ready to be the next one.
    pub(crate) fn prepare(&self, function: Function) -> Result<HostFunction, Error> {
        function.check_parameter_names()?;
        let id = self.next_id();
        let decomposition = match &function.decomposition {
            Some(body) => Some(Decomposition::new(self, &function, body)?),
            None => None,
        };
        let result = match &decomposition {
            Some(decomposition) => decomposition.result,
            None => function.result.unwrap_or(Type::Float),
        };
        let wgsl = match &function.wgsl {
            Some(body) => Some(WgslForm::new(id, &function, result, body)?),
            None => None,
        };
        #[cfg(feature = "lua")]
        let lua = match &function.lua {
            Some(body) => {
                let names: Vec<_> = function.parameters().map(|(name, _)| name).collect();
                Some(crate::lua::host_function(&names, body)?)
            }
            None => None,
        };
        Ok(HostFunction {
            id,
            name: function.name,
            parameters: function.parameter_types,
            result,
            rust: function.rust,
            decomposition,
            wgsl,
            #[cfg(feature = "lua")]
            lua,
        })
    }

    fn insert_unless_reserved(&mut self, host: HostFunction) -> Result<(), Error> {
        if Builtin::named(&host.name).is_some_and(Builtin::is_reserved) {
            return Err(name_is_taken(&host.name));
        }
        self.insert(host)
    }

    /// Adds the function that was prepared last. It hides any standard one of its name.
    pub(crate) fn insert(&mut self, host: HostFunction) -> Result<(), Error> {
        let name = &host.name;
        if !is_name(name) {
            return Err(registration_error(format!(
                "`{name}` cannot be the name of a function"
            )));
        }
        // Folding writes constants with the constructors, so they are never hidden.
        let is_constructor = matches!(Builtin::named(name), Some(Builtin::Construct(_)));
        if is_constructor || self.host(name).is_some() {
            return Err(name_is_taken(name));
        }
        let registry = Arc::make_mut(&mut self.registry);
        registry.ids.insert(name.clone(), host.id);
        registry.hosts.push(Arc::new(host));
        self.visible_count += 1;
        Ok(())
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
pub(crate) struct HostId(pub(crate) usize);

impl HostId {
    /// What the function is called in a shader, where its own name might not be allowed.
    pub(crate) fn wgsl_name(self) -> String {
        format!("ex_host_{}", self.0)
    }
}

/// Reads the lanes of each argument in turn, and writes those of the result. There is room for any
/// result.
pub(crate) type RustForm = Arc<dyn Fn(&[f32], &mut [f32; MAX_LANES]) + Send + Sync>;

/// A function that has been checked. It has a Rust form, a decomposition or both.
pub(crate) struct HostFunction {
    pub(crate) id: HostId,
    pub(crate) name: Box<str>,
    pub(crate) parameters: Vec<Type>,
    pub(crate) result: Type,
    pub(crate) rust: Option<RustForm>,
    pub(crate) decomposition: Option<Decomposition>,
    pub(crate) wgsl: Option<WgslForm>,
    /// A whole `function`.
    #[cfg(feature = "lua")]
    pub(crate) lua: Option<String>,
}

impl HostFunction {
    /// Whether it takes and gives single numbers, and so works on each lane of a vector.
    pub(crate) fn is_lane_by_lane(&self) -> bool {
        self.result == Type::Float && self.parameters.iter().all(|&ty| ty == Type::Float)
    }

    /// Cuts the lanes of a call's arguments into those of each.
    pub(crate) fn split<'a, Lane>(
        &'a self,
        mut lanes: &'a [Lane],
    ) -> impl Iterator<Item = (Type, &'a [Lane])> {
        self.parameters.iter().map(move |&ty| {
            let (own, rest) = lanes.split_at(ty.lanes());
            lanes = rest;
            (ty, own)
        })
    }
}

pub(crate) struct WgslForm {
    /// The whole function.
    pub(crate) source: String,
    /// How many operations a call counts for.
    pub(crate) cost: usize,
}

impl WgslForm {
    fn new(id: HostId, function: &Function, result: Type, body: &str) -> Result<Self, Error> {
        let cost = estimate_operations(body);
        if cost > MAX_OPERATIONS {
            let name = &function.name;
            let message = format!("the WGSL body of `{name}` has more than 10,000 operations");
            return Err(Error::new(LIMIT, message, 0..0));
        }
        let parameters: Vec<_> = function
            .parameters()
            .map(|(name, ty)| format!("{name}: {}", ty.wgsl()))
            .collect();
        let parameters = parameters.join(", ");
        let name = id.wgsl_name();
        let result = result.wgsl();
        let source = format!("fn {name}({parameters}) -> {result} {{\n{body}\n}}\n");
        Ok(Self { source, cost })
    }
}

fn name_is_taken(name: &str) -> Error {
    registration_error(format!("there is already a function called `{name}`"))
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
