//! Embeds the example materials and their pictures, for the start screen.

use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let package = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let materials = follow(&package.join("materials"))?;
    let pictures = follow(&package.join("pictures"))?;
    println!("cargo::rerun-if-changed={}", materials.display());

    let mut graphs = Vec::new();
    for entry in fs::read_dir(materials)? {
        graphs.push(entry?.path());
    }
    graphs.retain(|graph| graph.extension().is_some_and(|found| found == "ron"));
    graphs.sort();

    let mut list = String::from("&[\n");
    for graph in graphs {
        let name = graph.file_stem().unwrap_or_default();
        let picture = pictures.join(name).with_extension("jpg");
        if picture.is_file() {
            writeln!(
                list,
                "Example {{ name: {name:?}, text: include_str!({graph:?}), \
                 picture: include_bytes!({picture:?}) }},"
            )?;
        }
    }
    let out = PathBuf::from(env::var("OUT_DIR")?);
    Ok(fs::write(out.join("examples.rs"), list + "]")?)
}

/// The folder behind a link. A package holds the folder itself, and a checkout on Windows may hold
/// a plain file with the link's target.
fn follow(link: &Path) -> std::io::Result<PathBuf> {
    if link.is_dir() {
        return fs::canonicalize(link);
    }
    fs::canonicalize(link.with_file_name(fs::read_to_string(link)?))
}
