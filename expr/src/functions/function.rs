//! [`Function`], in which a host gathers the forms of one of its functions.

use std::fmt;
use std::sync::Arc;

use super::{RustForm, registration_error};
use crate::syntax::is_name;
use crate::{Error, Expr, RustValue, ScalarFn, Type, Value};

/// A host's function with its forms, for [`Functions::add`](crate::Functions::add).
///
/// Each back end uses the form that is written for it, or else the decomposition. With neither, a
/// call is the error `constant-only` unless its arguments are constants.
///
/// One that takes and gives single numbers works lane by lane on vectors. Any other takes exactly
/// the types of its parameters.
///
/// ```
/// use texgraph_expr::{Expr, Function, Functions, Value};
///
/// let turn = Function::new("turn", ["p"], |[x, y]: [f32; 2]| [-y, x]);
/// let mut functions = Functions::default();
/// functions.add(turn.wgsl("return vec2f(-p.y, p.x);"))?;
///
/// let turned = Expr::parse("turn(vec2(1, 2))")?.eval(&functions, |_| None);
/// assert_eq!(turned, Ok(Value::Vec2([-2.0, 1.0])));
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone)]
#[must_use]
pub struct Function {
    pub(super) name: Box<str>,
    /// `None` if it will only ever have its Rust form, which needs none.
    parameter_names: Option<Vec<Box<str>>>,
    pub(super) parameter_types: Vec<Type>,
    /// `None` if it is whatever the decomposition gives.
    pub(super) result: Option<Type>,
    pub(super) rust: Option<RustForm>,
    pub(super) decomposition: Option<Expr>,
    pub(super) wgsl: Option<Box<str>>,
    #[cfg(feature = "lua")]
    pub(super) lua: Option<Box<str>>,
}

impl Function {
    /// A function that is computed by a closure, whose types are its own.
    pub fn new<C: Closure<Arguments, COUNT>, Arguments, const COUNT: usize>(
        name: &str,
        parameters: [&str; COUNT],
        closure: C,
    ) -> Self {
        let rust: RustForm = Arc::new(move |arguments, result| {
            let value = closure.call(arguments);
            let numbers = value.as_slice();
            result[..numbers.len()].copy_from_slice(numbers);
        });
        Self {
            result: Some(C::RESULT),
            rust: Some(rust),
            ..Self::without_forms(name, C::PARAMETERS.to_vec()).with_names(parameters)
        }
    }

    /// A function of single numbers that is computed by dew's trait.
    pub fn from_scalar_fn(function: impl ScalarFn<f32> + 'static, parameters: &[&str]) -> Self {
        Self::from_shared(Arc::new(function)).with_names(parameters.iter().copied())
    }

    /// A function that is its [decomposition](Self::decomposition), on every back end.
    pub fn from_expr(name: &str, parameters: &[(&str, Type)], body: Expr) -> Self {
        let types = parameters.iter().map(|&(_, ty)| ty).collect();
        let names = parameters.iter().map(|&(name, _)| name);
        Self::without_forms(name, types)
            .with_names(names)
            .decomposition(body)
    }

    /// Gives it an expression over its parameters, which any back end can write out.
    ///
    /// The body may call only functions that are registered already, which rules out recursion. It
    /// must stay within 10,000 operations and 32 levels of decompositions.
    pub fn decomposition(mut self, body: Expr) -> Self {
        self.decomposition = Some(body);
        self
    }

    /// Gives it WGSL statements that read its parameters and return its result. They are the host's
    /// own code, and go into shaders as they are.
    pub fn wgsl(mut self, body: &str) -> Self {
        self.wgsl = Some(body.into());
        self
    }

    /// Gives it Lua statements that read its parameters and return its result, with vectors and
    /// matrices as arrays. They are the host's own code, and go into the source as they are. It
    /// needs the feature `lua`.
    #[cfg(feature = "lua")]
    pub fn lua(mut self, body: &str) -> Self {
        self.lua = Some(body.into());
        self
    }

    pub(crate) fn from_shared(function: Arc<dyn ScalarFn<f32>>) -> Self {
        let types = vec![Type::Float; function.arg_count()];
        let without_forms = Self::without_forms(function.name(), types);
        let rust: RustForm =
            Arc::new(move |arguments, result| result[0] = function.call(arguments));
        Self {
            result: Some(Type::Float),
            rust: Some(rust),
            ..without_forms
        }
    }

    fn without_forms(name: &str, parameter_types: Vec<Type>) -> Self {
        Self {
            name: name.into(),
            parameter_names: None,
            parameter_types,
            result: None,
            rust: None,
            decomposition: None,
            wgsl: None,
            #[cfg(feature = "lua")]
            lua: None,
        }
    }

    fn with_names<'a>(mut self, names: impl IntoIterator<Item = &'a str>) -> Self {
        self.parameter_names = Some(names.into_iter().map(Box::from).collect());
        self
    }

    pub(super) fn parameters(&self) -> impl Iterator<Item = (&str, Type)> {
        let names = self.parameter_names.iter().flatten().map(|name| &**name);
        names.zip(self.parameter_types.iter().copied())
    }

    pub(super) fn check_parameter_names(&self) -> Result<(), Error> {
        let Some(parameters) = &self.parameter_names else {
            return Ok(());
        };
        let name = &self.name;
        let wanted = self.parameter_types.len();
        let given = parameters.len();
        if given != wanted {
            return Err(registration_error(format!(
                "`{name}` needs a parameter name for each argument, so {wanted}, but is given {given}"
            )));
        }
        if let Some(invalid) = parameters.iter().find(|name| !self.suits_each_form(name)) {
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

    fn suits_each_form(&self, parameter: &str) -> bool {
        if self.wgsl.is_some() && parameter == "_" {
            return false;
        }
        #[cfg(feature = "lua")]
        if self.lua.is_some() && !crate::lua::allows_name(parameter) {
            return false;
        }
        is_name(parameter)
    }
}

impl fmt::Debug for Function {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Function")
            .field("name", &self.name)
            .field("parameters", &self.parameter_types)
            .finish_non_exhaustive()
    }
}

/// A closure or a function that takes up to eight [`RustValue`]s, and gives one.
pub trait Closure<Arguments, const COUNT: usize>: Send + Sync + 'static {
    #[doc(hidden)]
    const PARAMETERS: [Type; COUNT];
    #[doc(hidden)]
    const RESULT: Type;

    /// Calls it with the lanes of each argument in turn.
    #[doc(hidden)]
    fn call(&self, lanes: &[f32]) -> Value;
}

macro_rules! closures {
    ($($count:literal: $($argument:ident)*;)*) => {$(
        impl<Rust, Output, $($argument),*> Closure<($($argument,)*), $count> for Rust
        where
            Rust: Fn($($argument),*) -> Output + Send + Sync + 'static,
            Output: RustValue,
            $($argument: RustValue,)*
        {
            const PARAMETERS: [Type; $count] = [$($argument::TYPE),*];
            const RESULT: Type = Output::TYPE;

            #[allow(unused_mut, unused_variables, reason = "a closure may take no arguments")]
            fn call(&self, mut lanes: &[f32]) -> Value {
                self($(take::<$argument>(&mut lanes)),*).into()
            }
        }
    )*};
}

closures! {
    0: ;
    1: A;
    2: A B;
    3: A B C;
    4: A B C D;
    5: A B C D E;
    6: A B C D E F;
    7: A B C D E F G;
    8: A B C D E F G H;
}

/// Takes one argument off the front of some lanes.
fn take<T: RustValue>(lanes: &mut &[f32]) -> T {
    let (own, rest) = lanes.split_at(T::TYPE.lanes());
    *lanes = rest;
    T::from_numbers(own)
}
