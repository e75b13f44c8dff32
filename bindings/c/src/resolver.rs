//! Resolvers that are C functions.

use crate::boundary::{Error, Status, text};
use std::ffi::{CString, c_char, c_void};
use texgraph::json;

/// Where a resolver puts its answer. It lives until the resolver returns.
pub(crate) struct Answer(Result<String, String>);

/// Gives a meaning to the keys that are a prefix and a port's name, such as "cm:radius".
#[repr(C)]
pub(crate) struct Resolver {
    /// A JSON object such as `{"prefix": "cm:"}`. It is copied.
    description: *const c_char,
    /// Is given each claim as JSON. If it sets no answer, the port keeps its own value. It runs
    /// during a call, perhaps on another thread, and must not throw or `longjmp`.
    resolve: Option<
        unsafe extern "C" fn(context: *mut c_void, claim: *const c_char, answer: *mut Answer),
    >,
    /// Is passed to `resolve`, and must outlive the session.
    context: *mut c_void,
}

struct Context(*mut c_void);

// SAFETY: the header says that a resolver may run on another thread. A session runs one at a time.
unsafe impl Send for Context {}

impl Context {
    /// A closure that named the field would capture only that, which is not `Send`.
    fn pointer(&self) -> *mut c_void {
        self.0
    }
}

impl Resolver {
    /// # Safety
    ///
    /// Its fields are as the header describes them, or null.
    pub(crate) unsafe fn to_rust(&self) -> Result<json::Resolver, Error> {
        // SAFETY: the caller promises that it is a string.
        let description = unsafe { text(self.description, "description") }?;
        let resolve = self.resolve.ok_or_else(|| Error::null("resolve"))?;
        let context = Context(self.context);
        let ask = move |claim: &str| {
            let claim = CString::new(claim).map_err(|error| error.to_string())?;
            let mut answer = Answer(Ok("null".into()));
            // SAFETY: the claim and the answer outlive the call, and the context the session.
            unsafe { resolve(context.pointer(), claim.as_ptr(), &raw mut answer) };
            answer.0
        };
        Ok(json::Resolver::described(description, ask)?)
    }
}

/// Answers a claim with JSON, such as `{"value": 0.5}`. It is copied.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_answer_set(
    answer: *mut Answer,
    json: *const c_char,
) -> Status {
    // SAFETY: it is null, or what the resolver was given.
    let Some(answer) = (unsafe { answer.as_mut() }) else {
        return Status::BadArgument;
    };
    // SAFETY: it is null, or a string.
    let Ok(json) = (unsafe { text(json, "json") }) else {
        answer.0 = Err("its answer is null, or not UTF-8".into());
        return Status::BadArgument;
    };
    answer.0 = Ok(json.into());
    Status::Ok
}
