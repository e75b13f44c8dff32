//! The Cranelift back end: a program as machine code.
//!
//! `translate` turns each instruction into Cranelift's, and `code` owns the result and is the only
//! way to run it. Arithmetic that IEEE 754 defines to the bit becomes instructions of the processor.
//! Every other operation, and a host's function, is a call to the Rust that the interpreter runs.
//! So the two give the same bits.

mod code;
mod translate;

use std::fmt;

pub(crate) use code::Code;

use crate::error::{Error, UNSUPPORTED};
use crate::program::{Recorder, Target};
use crate::routine::Routine;
use crate::{Expr, Functions, Type, Value};

/// An expression as native code, which gives the bits of [`Expr::eval`]. It needs the feature
/// `cranelift`.
///
/// Clones share the code, any thread may call it, and it is freed with the last of them.
///
/// ```
/// use texgraph_expr::{Expr, Functions, Type, Value};
///
/// let saw = Expr::parse("fract(time * pitch) * 2 - 1")?;
/// let variables = [("time", Type::Float), ("pitch", Type::Float)];
/// let saw = saw.compile(&Functions::default(), &variables).unwrap();
/// assert_eq!(saw.call(&[0.25.into(), 3.0.into()])?, Value::Float(0.5));
/// # Ok::<(), texgraph_expr::Error>(())
/// ```
#[derive(Clone)]
pub struct NativeExpr {
    routine: Routine,
}

impl Expr {
    /// Checks the expression, folds its constants and compiles it to a function of `variables`. It
    /// needs the feature `cranelift`.
    ///
    /// Beyond the errors of [`check`](Self::check), more than 10,000 operations is `limit`, and a
    /// system on which Cranelift cannot make or run code is `unsupported`.
    pub fn compile(
        &self,
        functions: &Functions,
        variables: &[(&str, Type)],
    ) -> Result<NativeExpr, Vec<Error>> {
        let recorder = Recorder::new(Target::Rust);
        let program = recorder.record_function(self, functions, variables, |_| None)?;
        let routine = Routine::new(program, functions, variables).compile()?;
        Ok(NativeExpr { routine })
    }
}

impl NativeExpr {
    /// The type of every result.
    pub fn result_type(&self) -> Type {
        self.routine.program.result.ty
    }

    /// The result, given a value for each variable in order. It fails only if those are not of the
    /// variables' number and types.
    #[inline(always)]
    pub fn call(&self, variables: &[Value]) -> Result<Value, Error> {
        self.routine.run([0.0; 3], variables)
    }
}

impl fmt::Debug for NativeExpr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("NativeExpr")
            .field("variables", &self.routine.variables)
            .field("result_type", &self.result_type())
            .finish_non_exhaustive()
    }
}

impl Routine {
    pub(crate) fn compile(mut self) -> Result<Self, Vec<Error>> {
        self.program.check_fit(&self.functions)?;
        let code = Code::new(&self).map_err(|cause| {
            let message = format!("Cranelift cannot compile for this system: {cause}");
            let error = Error::new(UNSUPPORTED, message, self.program.span.clone());
            vec![error.with_help("use the interpreter, which gives the same bits")]
        })?;
        self.code = Some(code);
        Ok(self)
    }
}
