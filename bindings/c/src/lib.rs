//! texgraph's C interface, which carries [`texgraph::json`]'s calls and holds no logic of its own.

#![expect(unsafe_code, reason = "C passes raw pointers")]

mod boundary;
mod progress;
mod reply;
mod resolver;
mod session;
