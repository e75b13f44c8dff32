//! Checks that no crate under `texgraph` is left out of the fingerprint.

use std::collections::HashSet;
use std::fs;
use std::path::Path;

#[test]
fn every_crate_under_texgraph_passes_its_fingerprint_up() {
    let workspace = Path::new(env!("CARGO_MANIFEST_DIR")).join("..");
    let read = |folder: &str, file: &str| {
        fs::read_to_string(workspace.join(folder).join(file)).unwrap_or_default()
    };
    let major = env!("CARGO_PKG_VERSION_MAJOR");
    let minor = env!("CARGO_PKG_VERSION_MINOR");

    let mut folders = vec!["texgraph".to_owned()];
    let mut checked = HashSet::new();
    while let Some(dependent) = folders.pop() {
        for line in read(&dependent, "Cargo.toml").lines() {
            let Some(name) = line.strip_prefix("texgraph-") else {
                continue;
            };
            let folder = name.split(['.', ' ']).next().unwrap();
            if folder == "fingerprint" || !checked.insert(folder.to_owned()) {
                continue;
            }
            let links = format!("links = \"texgraph-{folder}-{major}-{minor}\"");
            assert!(
                read(folder, "Cargo.toml").contains(&links),
                "{folder}/Cargo.toml needs `{links}`"
            );
            assert!(
                read(folder, "build.rs").contains("texgraph_fingerprint::pass_up()"),
                "{folder}/build.rs must call `pass_up`"
            );
            folders.push(folder.to_owned());
        }
    }
    assert!(checked.contains("runtime"));
}
