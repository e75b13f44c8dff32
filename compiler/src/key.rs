//! Structural keys: names for values that depend on what they are and on nothing else.
//!
//! A key is the first 128 bits of a BLAKE3 hash of a list of byte strings. Each string goes in
//! after its length, so that different lists never hash the same bytes. Keys are built from other
//! keys, and [`crate::op`] says what goes into that of an operation.
//!
//! Nothing compares the values behind two equal keys: the hash is trusted not to collide. Keys name
//! files in the disk cache, so what is hashed must not depend on the process or the machine. That
//! rules out addresses, the order of a `HashMap` and the native byte order.

use serde::{Deserialize, Deserializer, Serialize, Serializer};
use std::fmt;

/// 128 bits that identify a value. Equal keys mean equal texels.
///
/// It prints and serialises as 32 hexadecimal digits. Another build may give the same value another
/// key.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Key([u8; 16]);

impl Key {
    /// The key of a list of byte strings.
    #[doc(hidden)]
    pub fn of(parts: &[&[u8]]) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in parts {
            hasher.update(&(part.len() as u64).to_le_bytes());
            hasher.update(part);
        }
        let mut bytes = [0; 16];
        bytes.copy_from_slice(&hasher.finalize().as_bytes()[..16]);
        Self(bytes)
    }

    /// A key that [`Key::as_bytes`] gave.
    pub fn from_bytes(bytes: [u8; 16]) -> Self {
        Self(bytes)
    }

    /// The key's bytes.
    pub fn as_bytes(&self) -> &[u8; 16] {
        &self.0
    }
}

impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:032x}", u128::from_be_bytes(self.0))
    }
}

impl fmt::Debug for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl Serialize for Key {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Key {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let digits = String::deserialize(deserializer)?;
        let number = u128::from_str_radix(&digits, 16).map_err(serde::de::Error::custom)?;
        Ok(Self(number.to_be_bytes()))
    }
}

#[test]
fn parts_do_not_run_together() {
    assert_ne!(Key::of(&[b"ab", b"c"]), Key::of(&[b"a", b"bc"]));
}
