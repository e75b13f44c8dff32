//! What every entry point does: check pointers, catch panics, and give a status.

use crate::reply::Reply;
use std::ffi::{CStr, c_char};
use std::panic::{AssertUnwindSafe, catch_unwind};
use texgraph::json::{self, BAD_REQUEST, Failure};
use texgraph::{Code, Diagnostic};

/// How a function ended.
#[repr(C)]
#[derive(Clone, Copy)]
pub(crate) enum Status {
    /// It did what was asked.
    Ok = 0,
    /// The graph or a file has errors, or an edit was refused.
    Failed = 1,
    /// An argument is null, malformed or out of range.
    BadArgument = 2,
    /// The caller's buffer is too small. Nothing was written to it.
    TooSmall = 3,
    /// The work was cancelled.
    Cancelled = 4,
    /// The session is in another call, perhaps the one that asked this resolver.
    Busy = 5,
    /// texgraph has a bug. The session can only be freed.
    Panic = 6,
}

pub(crate) struct Error {
    status: Status,
    failure: Failure,
}

impl Error {
    pub(crate) fn new(status: Status, message: impl Into<String>) -> Self {
        let code = match status {
            Status::Panic => Code::new("panic"),
            _ => BAD_REQUEST,
        };
        let failure = Diagnostic::error(code, message).into();
        Self { status, failure }
    }

    pub(crate) fn null(name: &str) -> Self {
        Self::new(Status::BadArgument, format!("`{name}` is null"))
    }
}

impl From<Failure> for Error {
    fn from(failure: Failure) -> Self {
        let status = match failure.diagnostics().first().map(Diagnostic::code) {
            Some(BAD_REQUEST) => Status::BadArgument,
            Some(Code::CANCELLED) => Status::Cancelled,
            _ => Status::Failed,
        };
        Self { status, failure }
    }
}

/// Runs the body of an entry point that gives a reply, and stores that or the failure in `out`.
///
/// # Safety
///
/// `out` is null, or can be written.
pub(crate) unsafe fn answer(
    out: *mut *mut Reply,
    body: impl FnOnce() -> Result<json::Reply, Error>,
) -> Status {
    let result = catch_unwind(AssertUnwindSafe(body)).unwrap_or_else(|panic| {
        let formatted = panic.downcast_ref::<String>().map(String::as_str);
        let cause = formatted.or(panic.downcast_ref().copied()).unwrap_or("?");
        Err(Error::new(
            Status::Panic,
            format!("a bug in texgraph: {cause}"),
        ))
    });
    let (status, reply) = match result {
        Ok(reply) => (Status::Ok, reply),
        Err(error) => (error.status, error.failure.to_json().into()),
    };
    if !out.is_null() {
        // SAFETY: it is not null, and the caller promises the rest.
        unsafe { out.write(Box::into_raw(Box::new(Reply::new(reply)))) };
    }
    status
}

/// # Safety
///
/// `pointer` is null, or a string that ends in a zero and lives for `'a`.
pub(crate) unsafe fn text<'a>(pointer: *const c_char, name: &str) -> Result<&'a str, Error> {
    if pointer.is_null() {
        return Err(Error::null(name));
    }
    // SAFETY: it is not null, and the caller promises the rest.
    let text = unsafe { CStr::from_ptr(pointer) }.to_str();
    text.map_err(|_| Error::new(Status::BadArgument, format!("`{name}` is not UTF-8")))
}

/// # Safety
///
/// `start` is null, or the first of `count` items that live for `'a`.
pub(crate) unsafe fn array<'a, T>(
    start: *const T,
    count: usize,
    name: &str,
) -> Result<&'a [T], Error> {
    if count == 0 {
        return Ok(&[]);
    }
    if start.is_null() {
        return Err(Error::null(name));
    }
    if std::alloc::Layout::array::<T>(count).is_err() {
        return Err(Error::new(
            Status::BadArgument,
            format!("`{name}` cannot be so long"),
        ));
    }
    // SAFETY: it is not null, its size fits an `isize`, and the caller promises the rest.
    Ok(unsafe { std::slice::from_raw_parts(start, count) })
}

/// # Safety
///
/// `pointer` is null, or came from `Box::into_raw` and is not used again.
pub(crate) unsafe fn free<T>(pointer: *mut T) {
    if !pointer.is_null() {
        // SAFETY: the caller promises that this is the box's only owner.
        let owned = unsafe { Box::from_raw(pointer) };
        // There is nobody to tell of a panic in a destructor.
        let _ = catch_unwind(AssertUnwindSafe(|| drop(owned)));
    }
}
