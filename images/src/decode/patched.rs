//! Shows a decoder a file with one field of its header changed, without copying the file.

use std::io::{self, Cursor, Read, Seek, SeekFrom};

/// A file in which the bytes from `at` read as `patch`.
pub(super) struct Patched<'a> {
    file: Cursor<&'a [u8]>,
    at: u64,
    patch: Vec<u8>,
}

impl<'a> Patched<'a> {
    pub(super) fn new(file: &'a [u8], at: usize, patch: &[u8]) -> Self {
        Self {
            file: Cursor::new(file),
            at: at as u64,
            patch: patch.to_vec(),
        }
    }
}

impl Read for Patched<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let start = self.file.position();
        let length = self.file.read(buffer)?;
        for (position, &byte) in (self.at..).zip(&self.patch) {
            if (start..start + length as u64).contains(&position) {
                buffer[(position - start) as usize] = byte;
            }
        }
        Ok(length)
    }
}

impl Seek for Patched<'_> {
    fn seek(&mut self, to: SeekFrom) -> io::Result<u64> {
        self.file.seek(to)
    }
}
