//! Tests of the server as an editor sees it: through the protocol, over a pair of pipes.

mod any_text;
mod completion;
mod diagnostics;
mod editor;
mod life_cycle;
mod navigation;
mod projects;
