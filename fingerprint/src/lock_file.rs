//! Reads from a `Cargo.lock` which versions a package is built with.
//!
//! Cargo writes the file in one fixed layout, a field or a dependency to a line, so this needs no
//! TOML parser.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

/// The first lock file in or above these folders that lists a package, and its [`versions`] there.
pub(crate) fn find(folders: &[PathBuf], package: &str) -> Option<(PathBuf, BTreeSet<String>)> {
    for folder in folders.iter().flat_map(|folder| folder.ancestors()) {
        let path = folder.join("Cargo.lock");
        let Ok(text) = fs::read_to_string(&path) else {
            continue;
        };
        let versions = versions(&text, package);
        if !versions.is_empty() {
            return Some((path, versions));
        }
    }
    None
}

/// The name and version of a package and of all that it depends on, directly or not.
fn versions(lock_file: &str, root: &str) -> BTreeSet<String> {
    let packages: Vec<_> = lock_file.split("[[package]]").map(Package::read).collect();
    let mut versions = BTreeSet::new();
    let mut to_visit = vec![root];
    while let Some(reference) = to_visit.pop() {
        for package in packages.iter().filter(|package| package.is(reference)) {
            if versions.insert(package.description()) {
                to_visit.extend(&package.dependencies);
            }
        }
    }
    versions
}

#[derive(Default)]
struct Package<'a> {
    name: &'a str,
    version: &'a str,
    /// The commit, if it comes from Git, where the code can change under one version.
    commit: &'a str,
    dependencies: Vec<&'a str>,
}

impl<'a> Package<'a> {
    fn read(text: &'a str) -> Self {
        let mut package = Self::default();
        // Another table, such as that of unused patches, may follow the last package.
        for line in text.lines().take_while(|line| !line.starts_with('[')) {
            let mut parts = line.split('"');
            let (Some(field), Some(value)) = (parts.next(), parts.next()) else {
                continue;
            };
            match field.trim() {
                "name =" => package.name = value,
                "version =" => package.version = value,
                "source =" => package.commit = value.split('#').nth(1).unwrap_or_default(),
                "" => package.dependencies.push(value),
                _ => {}
            }
        }
        package
    }

    /// Whether a dependency means this package. It gives a version only if the name is not enough.
    fn is(&self, reference: &str) -> bool {
        let mut words = reference.split(' ');
        words.next() == Some(self.name) && words.next().is_none_or(|word| word == self.version)
    }

    fn description(&self) -> String {
        let description = format!("{} {} {}", self.name, self.version, self.commit);
        description.trim_end().to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const LOCK_FILE: &str = r#"version = 4

[[package]]
name = "host"
version = "1.0.0"
dependencies = [
 "png 0.17.0",
 "texgraph",
]

[[package]]
name = "png"
version = "0.17.0"

[[package]]
name = "png"
version = "0.18.0"
source = "registry+https://example.org/index"
checksum = "00"
dependencies = [
 "zlib",
]

[[package]]
name = "texgraph"
version = "0.1.0"
dependencies = [
 "png 0.18.0",
]

[[package]]
name = "zlib"
version = "2.0.0"
source = "git+https://example.org/zlib#abc"

[[patch.unused]]
name = "other"
version = "9.0.0"
"#;

    #[test]
    fn only_what_the_package_depends_on_counts() {
        let expected = ["png 0.18.0", "texgraph 0.1.0", "zlib 2.0.0 abc"].map(String::from);
        for text in [LOCK_FILE.to_owned(), LOCK_FILE.replace('\n', "\r\n")] {
            assert_eq!(versions(&text, "texgraph"), expected.clone().into());
        }
        assert!(versions(LOCK_FILE, "absent").is_empty());
    }
}
