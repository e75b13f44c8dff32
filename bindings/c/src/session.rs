//! Sessions, and the calls that are made on them.

use crate::boundary::{Error, Status, answer, array, free, text};
use crate::progress::Progress;
use crate::reply::Reply;
use crate::resolver::Resolver;
use std::ffi::{c_char, c_void};
use std::sync::{Mutex, TryLockError};
use texgraph::Config;
use texgraph::json::{Json, Service};

/// A session and its open documents. Any thread may use it, one call at a time.
pub(crate) struct Session(Mutex<Service>);

/// Bytes that go with a call, such as a picture's. They are read only during that call.
#[repr(C)]
pub(crate) struct Bytes {
    start: *const c_void,
    size: usize,
}

/// Starts a session, given its settings as a JSON object. `resolvers` may be null if there are none.
///
/// It sets `*session`, to null if it fails. Unless `reply` is null, `*reply` is always set: to the
/// failure, or to an empty object.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_session_new(
    settings: *const c_char,
    resolvers: *const Resolver,
    resolver_count: usize,
    session: *mut *mut Session,
    reply: *mut *mut Reply,
) -> Status {
    let start = || {
        if session.is_null() {
            return Err(Error::null("session"));
        }
        // SAFETY: C passes each pointer as the header describes it, or null.
        unsafe {
            session.write(std::ptr::null_mut());
            let mut config = Config::default();
            for resolver in array(resolvers, resolver_count, "resolvers")? {
                config = config.resolver(resolver.to_rust()?);
            }
            let service = Service::new(text(settings, "settings")?, config)?;
            session.write(Box::into_raw(Box::new(Session(Mutex::new(service)))));
        }
        Ok(Json::Object(Default::default()).into())
    };
    // SAFETY: it is null, or a place for a pointer.
    unsafe { answer(reply, start) }
}

/// Ends a session that is in no call, and closes its documents. Its replies stay valid. Null is
/// ignored.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_session_free(session: *mut Session) {
    // SAFETY: it came from `texgraph_session_new`.
    unsafe { free(session) }
}

/// Makes one of the calls in docs/json.md, such as "render", given its arguments as a JSON object.
///
/// `buffers` may be null if there are none, and so may `progress`. Unless `reply` is null, `*reply`
/// is always set: to the call's reply, or to a failure with a "message" and "diagnostics".
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_call(
    session: *mut Session,
    name: *const c_char,
    arguments: *const c_char,
    buffers: *const Bytes,
    buffer_count: usize,
    progress: *const Progress,
    reply: *mut *mut Reply,
) -> Status {
    // SAFETY: C passes each pointer as the header describes it, or null.
    let call = || unsafe {
        let session = session.as_ref().ok_or_else(|| Error::null("session"))?;
        let name = text(name, "name")?;
        let arguments = text(arguments, "arguments")?;
        let mut slices = Vec::new();
        for bytes in array(buffers, buffer_count, "buffers")? {
            slices.push(array(bytes.start.cast::<u8>(), bytes.size, "a buffer")?);
        }
        let progress = progress.as_ref().map(|given| given.0.clone());

        let mut service = session.0.try_lock().map_err(|error| match error {
            TryLockError::WouldBlock => Error::new(Status::Busy, "the session is in another call"),
            TryLockError::Poisoned(_) => Error::new(Status::Panic, "an earlier call met a bug"),
        })?;
        Ok(service.call(name, arguments, &slices, &progress.unwrap_or_default())?)
    };
    // SAFETY: it is null, or a place for a pointer.
    unsafe { answer(reply, call) }
}
