//! Drives the editor with a pointer and a keyboard, as a user would.

mod brick_wall;
mod canvas;
mod files;
mod inspector;
mod losing_work;
mod user;
