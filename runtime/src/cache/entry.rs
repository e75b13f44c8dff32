//! The format of a file in the disk cache: a header that vouches for itself, and then the contents.
//!
//! The header holds a signature, the entry's key, the length and digest of the contents, and a digest of those four.
//! So a file that was cut short, altered, or given another entry's name is recognised, and none needs to be synced.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use texgraph_compiler::Key;

const SIGNATURE: &[u8; 8] = b"texgrph1";
pub(super) const HEADER_BYTES: u64 = 64;

fn header(key: Key, length: u64, digest: Key) -> Vec<u8> {
    let fields = [
        &SIGNATURE[..],
        key.as_bytes(),
        &length.to_le_bytes(),
        digest.as_bytes(),
    ]
    .concat();
    [&fields[..], Key::of(&[&fields]).as_bytes()].concat()
}

pub(super) fn write(file: &mut File, key: Key, parts: &[&[u8]]) -> io::Result<()> {
    file.write_all(&header(
        key,
        parts.iter().map(|part| part.len() as u64).sum(),
        Key::of(parts),
    ))?;
    parts.iter().try_for_each(|part| file.write_all(part))
}

/// An entry whose header is sound, and whose contents are being read in the parts that they were written in.
pub(super) struct Entry {
    file: File,
    length: u64,
    digest: Key,
    hasher: blake3::Hasher,
}

impl Entry {
    pub(super) fn open(path: &Path, key: Key) -> Option<Self> {
        let mut file = File::open(path).ok()?;
        let length = file.metadata().ok()?.len().checked_sub(HEADER_BYTES)?;
        let mut found = [0; HEADER_BYTES as usize];
        file.read_exact(&mut found).ok()?;
        let digest = Key::from_bytes(found[32..48].try_into().ok()?);
        (found[..] == header(key, length, digest)).then(|| Self {
            file,
            length,
            digest,
            hasher: blake3::Hasher::new(),
        })
    }

    pub(super) fn length(&self) -> u64 {
        self.length
    }

    pub(super) fn digest(&self) -> Key {
        self.digest
    }

    /// Reads the next part. It is hashed as [`Key::of`] would, but in pieces that are still in the processor's cache.
    pub(super) fn read(&mut self, part: &mut [u8]) -> Option<()> {
        self.hasher.update(&(part.len() as u64).to_le_bytes());
        for piece in part.chunks_mut(1 << 19) {
            self.file.read_exact(piece).ok()?;
            self.hasher.update(piece);
        }
        Some(())
    }

    /// Whether the parts that were read are those that were written.
    pub(super) fn is_intact(&self) -> bool {
        self.hasher
            .finalize()
            .as_bytes()
            .starts_with(self.digest.as_bytes())
    }
}
