//! Embeds every file under `nodes/`, so that adding a node is adding one file.

use std::path::{Path, PathBuf};
use std::{env, fs, io};

fn main() -> io::Result<()> {
    texgraph_fingerprint::pass_up()?;
    println!("cargo::rerun-if-changed=nodes");
    let mut names = Vec::new();
    let root = folder_from_cargo("CARGO_MANIFEST_DIR").join("nodes");
    list(&root, "", &mut names)?;
    names.sort();

    // The result is one Rust expression: a slice of each type's name and text.
    let mut table = String::from("&[\n");
    for name in names {
        let path = format!(r#"concat!(env!("CARGO_MANIFEST_DIR"), "/nodes/{name}.ron")"#);
        table += &format!("({name:?}, include_str!({path})),\n");
    }
    table += "]";
    fs::write(folder_from_cargo("OUT_DIR").join("nodes.rs"), table)
}

fn folder_from_cargo(variable: &str) -> PathBuf {
    env::var_os(variable).unwrap_or_default().into()
}

/// Adds the type's name of each `.ron` file in a folder and below it, which is its path after
/// `prefix` without the extension.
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
