//! The fingerprint of a build: one hash of all the code that can change a texel or a file.
//!
//! A key says what a graph asks for, and the fingerprint says which code answered. The disk cache
//! names every entry by both, so no build is served another's results, and nobody has a version
//! number to raise.
//!
//! # Method
//!
//! Each library crate's build script calls [`pass_up`]. It hashes the files under the crate's `src`
//! together with the fingerprints of the crates that it depends on. Cargo carries the result to the
//! build scripts of the crate's dependents, which it does for any package with a `links` name. At
//! the top, `texgraph` calls [`embed`], which adds the versions of all other dependencies.
//!
//! So there is no list of files or of crates, each crate reads only its own package, and an edit
//! rebuilds only what depends on it. A `links` name ends with the crate's major and minor version,
//! because Cargo allows one package of each name in a program.
//!
//! The same sources and lock file give the same fingerprint on every machine: it depends on no
//! absolute path, directory order, line ending, target or feature.

mod lock_file;

use std::path::{Path, PathBuf};
use std::{env, fs, io};

/// Gives the fingerprint of the crate that is being built to the crates that depend on it.
pub fn pass_up() -> io::Result<()> {
    println!("cargo::metadata=fingerprint={}", hash_crate()?.to_hex());
    Ok(())
}

/// Makes the whole build's fingerprint available to the crate as `env!("TEXGRAPH_FINGERPRINT")`.
pub fn embed() -> io::Result<()> {
    let mut hash = hash_crate()?;
    let package = variable("CARGO_PKG_NAME")?;
    // Cargo does not say which lock file it uses. The host's lies above the build folder unless
    // that has been moved, and then the one that came with these sources is the best guess.
    let folders = [variable("OUT_DIR")?, variable("CARGO_MANIFEST_DIR")?];
    if let Some((path, versions)) = lock_file::find(&folders.map(PathBuf::from), &package) {
        println!("cargo::rerun-if-changed={}", path.display());
        for version in versions {
            hash.add(version.as_bytes());
        }
    }
    println!("cargo::rustc-env=TEXGRAPH_FINGERPRINT={}", hash.to_hex());
    Ok(())
}

fn hash_crate() -> io::Result<Hash> {
    let mut hash = Hash::new();
    hash.add(variable("CARGO_PKG_VERSION")?.as_bytes());
    println!("cargo::rerun-if-changed=src");
    hash_folder(Path::new("src"), &mut hash)?;
    for fingerprint in fingerprints_of_dependencies() {
        hash.add(fingerprint.as_bytes());
    }
    Ok(hash)
}

fn hash_folder(folder: &Path, hash: &mut Hash) -> io::Result<()> {
    let mut names = Vec::new();
    for entry in fs::read_dir(folder)? {
        names.push(entry?.file_name().to_string_lossy().into_owned());
    }
    names.retain(|name| !is_left_by_a_tool(name));
    names.sort();

    for name in names {
        let path = folder.join(&name);
        if path.is_dir() {
            hash_folder(&path, hash)?;
            continue;
        }
        let mut contents = fs::read(path)?;
        // Git may have changed the line endings.
        contents.retain(|&byte| byte != b'\r');
        hash.add(name.as_bytes());
        hash.add(&contents);
    }
    Ok(())
}

/// Whether a file is hidden, or is an editor's backup.
fn is_left_by_a_tool(name: &str) -> bool {
    name.starts_with(['.', '#']) || name.ends_with('~')
}

/// What the crate's direct dependencies gave to [`pass_up`], in a fixed order.
fn fingerprints_of_dependencies() -> Vec<String> {
    let mut fingerprints = Vec::new();
    for (name, value) in env::vars_os() {
        let name = name.to_string_lossy();
        if name.starts_with("DEP_TEXGRAPH_") && name.ends_with("_FINGERPRINT") {
            fingerprints.push(value.to_string_lossy().into_owned());
        }
    }
    fingerprints.sort();
    fingerprints
}

/// One of the variables that Cargo sets for a build script.
fn variable(name: &str) -> io::Result<String> {
    let value = env::var_os(name).ok_or_else(|| io::Error::other(format!("{name} is not set")))?;
    Ok(value.to_string_lossy().into_owned())
}

/// 128-bit FNV-1a. It is enough to notice edits, and every crate's build waits for this one, so it
/// has no dependency.
struct Hash(u128);

impl Hash {
    const OFFSET_BASIS: u128 = 0x6c62272e07bb014262b821756295c58d;
    const PRIME: u128 = (1 << 88) + 0x13b;

    fn new() -> Self {
        Self(Self::OFFSET_BASIS)
    }

    /// Adds a part with its length, so that moving bytes to the next part changes the hash.
    fn add(&mut self, part: &[u8]) {
        let length = (part.len() as u64).to_le_bytes();
        for &byte in length.iter().chain(part) {
            self.0 = (self.0 ^ u128::from(byte)).wrapping_mul(Self::PRIME);
        }
    }

    fn to_hex(&self) -> String {
        format!("{:032x}", self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hash_of(files: &[(&str, &str)]) -> String {
        let folder = tempfile::tempdir().unwrap();
        for (name, text) in files {
            let path = folder.path().join(name);
            fs::create_dir_all(path.parent().unwrap()).unwrap();
            fs::write(path, text).unwrap();
        }
        let mut hash = Hash::new();
        hash_folder(folder.path(), &mut hash).unwrap();
        hash.to_hex()
    }

    #[test]
    fn every_source_counts_whatever_its_language_or_depth() {
        let lib = ("lib.rs", "mod a;\n");
        let before = hash_of(&[lib, ("a/b/noise.wgsl", "1.0")]);
        assert_ne!(before, hash_of(&[lib, ("a/b/noise.wgsl", "2.0")]));
        assert_ne!(before, hash_of(&[lib, ("a/b/other.wgsl", "1.0")]));
        assert_ne!(before, hash_of(&[lib]));
    }

    #[test]
    fn what_differs_between_machines_does_not_count() {
        let here = [("a.rs", "one\ntwo\n"), ("b.rs", "")];
        let there = [
            ("b.rs", ""),
            ("a.rs", "one\r\ntwo\r\n"),
            ("a.rs~", "old"),
            (".DS_Store", "x"),
        ];
        assert_eq!(hash_of(&here), hash_of(&there));
    }
}
