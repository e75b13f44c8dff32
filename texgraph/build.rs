//! Computes the fingerprint by which the cache tells this build's results from another's.

fn main() -> std::io::Result<()> {
    texgraph_fingerprint::embed()
}
