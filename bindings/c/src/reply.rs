//! What a call gives back.

use crate::boundary::{Status, free};
use std::ffi::{CString, c_char, c_void};
use texgraph::json::{self, Buffer};

/// A JSON object, and the texels or files that it refers to as a "buffer".
pub(crate) struct Reply {
    json: CString,
    buffers: Vec<Buffer>,
}

impl Reply {
    pub(crate) fn new(reply: json::Reply) -> Self {
        Self {
            // JSON escapes every zero.
            json: CString::new(reply.json.to_string()).unwrap_or_default(),
            buffers: reply.buffers,
        }
    }
}

/// A reply's JSON, which lives as long as the reply. For null it is the empty string.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_reply_json(reply: *const Reply) -> *const c_char {
    // SAFETY: it is null, or a reply that has not been freed.
    let reply = unsafe { reply.as_ref() };
    reply.map_or(c"", |reply| &reply.json).as_ptr()
}

/// How many bytes one of a reply's buffers has, or 0 if there is no such buffer.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_reply_size(reply: *const Reply, buffer: usize) -> usize {
    // SAFETY: it is null, or a reply that has not been freed.
    let buffer = unsafe { reply.as_ref() }.and_then(|reply| reply.buffers.get(buffer));
    buffer.map_or(0, Buffer::size)
}

/// Writes one of a reply's buffers to the caller's memory, which has room for `capacity` bytes.
/// An image is laid out straight into it.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_reply_copy(
    reply: *const Reply,
    buffer: usize,
    destination: *mut c_void,
    capacity: usize,
) -> Status {
    // SAFETY: it is null, or a reply that has not been freed.
    let buffer = unsafe { reply.as_ref() }.and_then(|reply| reply.buffers.get(buffer));
    let Some(buffer) = buffer.filter(|_| !destination.is_null()) else {
        return Status::BadArgument;
    };
    let size = buffer.size();
    if capacity < size {
        return Status::TooSmall;
    }
    let start = destination.cast::<u8>();
    // SAFETY: the caller has room for `size` bytes. They are cleared, since a slice may not hold
    // bytes that were never written.
    let destination = unsafe {
        start.write_bytes(0, size);
        std::slice::from_raw_parts_mut(start, size)
    };
    if buffer.copy_to(destination) {
        Status::Ok
    } else {
        Status::TooSmall
    }
}

/// Frees a reply. Null is ignored.
#[unsafe(no_mangle)]
pub(crate) unsafe extern "C" fn texgraph_reply_free(reply: *mut Reply) {
    // SAFETY: it came from this library.
    unsafe { free(reply) }
}
