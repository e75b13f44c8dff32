//! Embeds every file under `nodes/`, so that adding a node is adding one file.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    texgraph_fingerprint::pass_up()?;
    println!("cargo::rerun-if-changed=nodes");
    let variable = |name| PathBuf::from(env::var_os(name).unwrap_or_default());
    let root = variable("CARGO_MANIFEST_DIR").join("nodes");
    let mut names = Vec::new();
    list(&root, "", &mut names)?;
    names.sort();
    let row = |name| {
        format!(
            "({name:?}, include_str!(concat!(env!(\"CARGO_MANIFEST_DIR\"), \"/nodes/{name}.ron\"))),\n"
        )
    };
    fs::write(
        variable("OUT_DIR").join("nodes.rs"),
        format!("&[\n{}]", names.iter().map(row).collect::<String>()),
    )
}

fn list(folder: &Path, prefix: &str, names: &mut Vec<String>) -> io::Result<()> {
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        let name = format!("{prefix}{}", entry.file_name().to_string_lossy());
        if entry.path().is_dir() {
            list(&entry.path(), &format!("{name}/"), names)?;
        } else if let Some(name) = name.strip_suffix(".ron") {
            names.push(name.into());
        }
    }
    Ok(())
}
