//! Bakes a graph file for Unreal: `cargo run -p texgraph --example bake_a_file -- examples/brick_wall.ron`.

use std::path::Path;
use texgraph::{Diagnostic, Export, Options, Preset, Session};

fn bake(file: &Path, folder: &Path) -> Result<(), Diagnostic> {
    let mut session = Session::default();
    let graph = session.open(file)?;
    let compiled = session.compile(graph, &Options::default().longer_side(512));
    for diagnostic in compiled.diagnostics() {
        eprintln!("{diagnostic}");
    }
    let baked = session.bake(
        &compiled,
        &Export::new(folder, "material").preset(Preset::Unreal),
    )?;
    for file in baked.files {
        println!("{}", file.path.display());
    }
    Ok(())
}

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let file = std::env::args_os().nth(1).ok_or("name a graph file")?;
    Ok(bake(file.as_ref(), "out".as_ref())?)
}

#[test]
fn it_packs_roughness() {
    let folder = tempfile::tempdir().unwrap();
    let graph = r#"Graph(nodes: {"n": (type: "noise/perlin")}, outputs: {"roughness": "n"})"#;
    std::fs::write(folder.path().join("g.ron"), graph).unwrap();
    bake(&folder.path().join("g.ron"), folder.path()).unwrap();
    assert!(folder.path().join("material_orm.png").is_file());
}
