//! Machine code, its memory, and the calls into and out of it.
#![allow(unsafe_code, reason = "generated code is a foreign interface")]

use std::any::Any;
use std::mem::MaybeUninit;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, PoisonError};

use cranelift_codegen::settings::{self, Configurable};
use cranelift_jit::{JITBuilder, JITModule};
use cranelift_module::{Module, default_libcall_names};

use super::translate::translate;
use crate::functions::HostFunction;
use crate::lower::MAX_LANES;
use crate::routine::Routine;
use crate::{Functions, Type, Value};

/// What [`translate`] makes. It reads the variables, and writes each lane of the result.
type Entry = unsafe extern "C" fn(
    x: f32,
    y: f32,
    z: f32,
    variables: *const Value,
    result: *mut f32,
    panic: *mut Panic,
);

/// The first panic of a host's function. It cannot unwind through generated code, so it waits here
/// until that has returned.
type Panic = Option<Box<dyn Any + Send>>;

/// Why Cranelift gave up.
type Cause = Box<dyn std::error::Error>;

#[derive(Clone)]
pub(crate) struct Code {
    entry: Entry,
    variables: Vec<Type>,
    result: Type,
    /// The code holds the addresses of the host's functions.
    _functions: Functions,
    _memory: Arc<Memory>,
}

impl Code {
    pub(super) fn new(routine: &Routine) -> Result<Self, Cause> {
        let mut memory = Memory(Mutex::new(None));
        let module = memory.module().insert(new_module()?);
        let mut context = module.make_context();
        translate(routine, module.target_config(), &mut context.func);
        let id = module.declare_anonymous_function(&context.func.signature)?;
        module.define_function(id, &mut context)?;
        module.finalize_definitions()?;

        let address = module.get_finalized_function(id);
        // SAFETY: `translate` gives the function this signature, in the system's C convention.
        let entry = unsafe { std::mem::transmute::<*const u8, Entry>(address) };
        Ok(Self {
            entry,
            variables: routine.variables.iter().map(|&(_, ty)| ty).collect(),
            result: routine.program.result.ty,
            _functions: routine.functions.clone(),
            _memory: Arc::new(memory),
        })
    }

    /// `None` unless there is a value of the right type for each variable.
    #[inline(always)]
    pub(crate) fn run(&self, [x, y, z]: [f32; 3], values: &[Value]) -> Option<Value> {
        let fits = |(value, &ty): (&Value, &Type)| value.value_type() == ty;
        if values.len() != self.variables.len() || !values.iter().zip(&self.variables).all(fits) {
            return None;
        }
        let mut result = [MaybeUninit::<f32>::uninit(); MAX_LANES];
        let mut panic = None;
        // SAFETY: The code lives as long as `self`. It reads only the lanes of the variables, which
        // have just been checked, and any result has room.
        unsafe {
            let result = result.as_mut_ptr().cast();
            (self.entry)(x, y, z, values.as_ptr(), result, &raw mut panic);
        }
        if let Some(payload) = panic {
            resume_unwind(payload);
        }
        // SAFETY: The code has written each lane that the result's type has.
        let lane = |lane: usize| unsafe { result[lane].assume_init() };
        // Most results are one number, for which a branch is quicker than a jump table.
        if self.result == Type::Float {
            return Some(Value::Float(lane(0)));
        }
        Some(Value::from_fn(self.result, lane))
    }
}

/// Calls a host's function on behalf of generated code.
///
/// # Safety
///
/// `arguments` must point to `lane_count` numbers.
pub(super) unsafe extern "C" fn call_host(
    host: &HostFunction,
    arguments: *const f32,
    lane_count: usize,
    result: &mut MaybeUninit<[f32; MAX_LANES]>,
    panic: &mut Panic,
) {
    let result = result.write([0.0; MAX_LANES]);
    // SAFETY: That is what the caller promises.
    let arguments = unsafe { std::slice::from_raw_parts(arguments, lane_count) };
    if panic.is_none()
        && let Some(rust) = &host.rust
    {
        *panic = catch_unwind(AssertUnwindSafe(|| rust(arguments, result))).err();
    }
}

fn new_module() -> Result<JITModule, Cause> {
    let mut flags = settings::builder();
    flags.set("opt_level", "speed")?;
    // The code may be placed far from the functions that it calls.
    flags.set("use_colocated_libcalls", "false")?;
    flags.set("is_pic", "false")?;
    // A large expression spills more than a page, and must not step over the stack's guard.
    flags.set("enable_probestack", "true")?;
    flags.set("probestack_strategy", "inline")?;
    let processor = cranelift_native::builder()?.finish(settings::Flags::new(flags))?;
    let builder = JITBuilder::with_isa(processor, default_libcall_names());
    Ok(JITModule::new(builder))
}

/// Frees a module's code, which dropping the module does not. The lock is never taken: it lets
/// threads share what holds a module.
struct Memory(Mutex<Option<JITModule>>);

impl Memory {
    fn module(&mut self) -> &mut Option<JITModule> {
        self.0.get_mut().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        if let Some(module) = self.module().take() {
            // SAFETY: Only a `Code` points to the code, and the last of them is being dropped.
            unsafe { module.free_memory() };
        }
    }
}
