//! Embeds the example materials, for `texgraph new`.

use std::path::PathBuf;
use std::{env, fs, io};

fn main() -> io::Result<()> {
    let variable = |name| PathBuf::from(env::var_os(name).unwrap_or_default());
    // `materials` is a link, which a package follows. A checkout on Windows may hold it as a plain
    // file.
    let linked = variable("CARGO_MANIFEST_DIR").join("materials");
    let folder = if linked.is_dir() {
        linked
    } else {
        variable("CARGO_MANIFEST_DIR").join("../examples")
    };
    println!(
        "cargo::rerun-if-changed={}",
        fs::canonicalize(&folder)?.display()
    );
    let mut rows = Vec::new();
    for entry in fs::read_dir(folder)? {
        let path = entry?.path();
        if let Some(name) = path
            .file_name()
            .and_then(|name| name.to_str()?.strip_suffix(".ron"))
        {
            rows.push(format!("({name:?}, include_str!({path:?})),\n"));
        }
    }
    rows.sort();
    fs::write(
        variable("OUT_DIR").join("materials.rs"),
        format!("&[\n{}]", rows.concat()),
    )
}
