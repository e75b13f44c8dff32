//! Adds this crate's sources to the build's fingerprint.

fn main() -> std::io::Result<()> {
    texgraph_fingerprint::pass_up()
}
