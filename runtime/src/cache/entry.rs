//! The format of a file in the disk cache: a header with its own checksum, and then the contents.
//!
//! The header holds a signature, the entry's key, the length and digest of the contents, and a
//! digest of those four. So a file that was cut short, altered, or given another entry's name is
//! recognised, and none needs to be synced.

use std::fs::File;
use std::io::{self, Read, Write};
use std::ops::Range;
use std::path::Path;
use texgraph_compiler::Key;

const SIGNATURE: &[u8; 8] = b"texgrph1";
pub(super) const HEADER_BYTES: u64 = 64;
/// Where the header has the digest of the contents.
const DIGEST_FIELD: Range<usize> = 32..48;
/// Contents are read in pieces that are still in the processor's cache when they are hashed.
const PIECE_BYTES: usize = 512 << 10;

/// An entry whose header is sound, and whose contents are being read in the parts that they were
/// written in.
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
        let digest = Key::from_bytes(found[DIGEST_FIELD].try_into().ok()?);
        if found[..] != header(key, length, digest) {
            return None;
        }
        Some(Self {
            file,
            length,
            digest,
            hasher: blake3::Hasher::new(),
        })
    }

    /// The number of bytes after the header.
    pub(super) fn length(&self) -> u64 {
        self.length
    }

    pub(super) fn digest(&self) -> Key {
        self.digest
    }

    /// Reads the next part, and hashes it as [`Key::of`] would.
    pub(super) fn read(&mut self, part: &mut [u8]) -> Option<()> {
        self.hasher.update(&(part.len() as u64).to_le_bytes());
        for piece in part.chunks_mut(PIECE_BYTES) {
            self.file.read_exact(piece).ok()?;
            self.hasher.update(piece);
        }
        Some(())
    }

    /// Whether the parts that were read are those that were written.
    pub(super) fn is_intact(&self) -> bool {
        let hash = self.hasher.finalize();
        hash.as_bytes().starts_with(self.digest.as_bytes())
    }
}

pub(super) fn write(file: &mut File, key: Key, parts: &[&[u8]]) -> io::Result<()> {
    file.write_all(&header(key, total_length(parts), Key::of(parts)))?;
    for part in parts {
        file.write_all(part)?;
    }
    Ok(())
}

pub(super) fn total_length(parts: &[&[u8]]) -> u64 {
    parts.iter().map(|part| part.len() as u64).sum()
}

fn header(key: Key, length: u64, digest: Key) -> Vec<u8> {
    let mut header = SIGNATURE.to_vec();
    header.extend_from_slice(key.as_bytes());
    header.extend_from_slice(&length.to_le_bytes());
    header.extend_from_slice(digest.as_bytes());
    let checksum = Key::of(&[&header]);
    header.extend_from_slice(checksum.as_bytes());
    header
}
