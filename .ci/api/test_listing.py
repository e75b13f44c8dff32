"""Changes a small pair of crates in each way that breaks programs, and in each that does not."""

import json
import subprocess
import tempfile
import unittest
from pathlib import Path

from crates import Crates
from listing import broken_promises, listing

# `outer` is promised, and re-exports from `inner`. A line of dashes parts them.
RELEASE = """
mod private {
    #[derive(Clone)]
    pub struct Image<'a> { pub width: u32, name: &'a str }
    impl<'a> Image<'a> {
        pub fn new(name: &'a str) -> Self { loop {} }
        pub const fn area(&self) -> u32 { 0 }
        pub fn map<T: Copy>(&self, with: impl Fn(u32) -> T) -> Option<T> { loop {} }
        #[doc(hidden)] pub fn secret(&self) {}
    }
}
pub use private::Image;
pub struct Point { pub x: f32 }
#[non_exhaustive] pub struct Stats { pub passes: u32 }
pub enum Side { Left, Right(u8) }
#[non_exhaustive] pub enum Format { Png, Exr }
pub trait Files { fn read(&self); fn list(&self) {} }
pub struct Internal;
----
pub use inner::{Files, Format, Image, Point, Side, Stats};
pub fn load(files: &dyn Files) -> Image<'_> { loop {} }
"""

# Each is some words that the error must have, and then pairs of old and new text.
BREAKING = [
    ("outer::Stats", "Side, Stats}", "Side}"),
    ("::area", "pub const fn area", "const fn area"),
    ("::area", "pub const fn area", "#[doc(hidden)] pub const fn area"),
    ("const-fn", "pub const fn area", "pub fn area"),
    ("::area", "area(&self) -> u32", "area(&self) -> u64"),
    ("::area", "area(&self)", "area(&mut self)"),
    ("::map", "T: Copy", "T: Copy + Send"),
    ("outer::load", "files: &dyn Files", "files: &dyn Files, limit: usize"),
    ("::width", "pub width: u32", "pub width: usize"),
    ("Format::Exr", "Png, Exr", "Png"),
    ("Side::Right::0", "Right(u8)", "Right(u16)"),
    ("clone::Clone", "#[derive(Clone)]", ""),
    ("marker::Send", "name: &'a str }", "name: &'a str, shared: *const u8 }"),
    ("marker::Sync", "name: &'a str }", "name: &'a str, count: core::cell::Cell<u8> }"),
    ("required outer::Files::write", "fn read(&self);", "fn read(&self); fn write(&self);"),
    ("required outer::Files::list", "fn list(&self) {}", "fn list(&self);"),
    ("trait outer::Files", "trait Files", "trait Files: Send"),
    ("exhaustive outer::Point", "pub x: f32", "pub x: f32, pub y: f32"),
    ("exhaustive outer::Point", "pub x: f32", "pub x: f32, y: f32"),
    ("exhaustive outer::Point", "pub struct Point", "#[non_exhaustive] pub struct Point"),
    ("exhaustive outer::Side", "Right(u8)", "Right(u8), Top"),
    ("exhaustive outer::Side::Right", "Right(u8)", "Right(u8, u8)"),
]

HARMLESS = [
    ("additions", "pub passes: u32", "pub passes: u32, pub bytes: u64", "Png, Exr", "Png, Exr, Dds"),
    ("a new item", "pub fn load", "pub trait Fresh { fn must(&self); } pub fn load"),
    ("a provided method", "fn read(&self);", "fn read(&self) {} fn write(&self) {}"),
    ("hidden and internal items", "pub fn secret", "fn secret", "pub struct Internal;", ""),
    ("an elided lifetime", "pub const fn area", "} impl Image<'_> { pub const fn area"),
    ("another module", "private", "elsewhere"),
    (
        "another crate",
        "pub struct Point { pub x: f32 }",
        "",
        "Point, ",
        "",
        "----",
        "----pub struct Point { pub x: f32 }",
    ),
    ("a glob", "{Files, Format, Image, Point, Side, Stats}", "*"),
    (
        "parameters",
        "files:",
        "host:",
        "'a",
        "'text",
        "<T: Copy>",
        "<U>",
        "T) -> Option<T>",
        "U) -> Option<U> where U: Copy",
    ),
    ("`Self` spelt out", "-> Self", "-> Image<'a>"),
    ("a re-export", "Image", "Bitmap", "Files", "Disk", "----", "----pub use inner::{Bitmap as Image, Disk as Files};"),
    ("an alias", "Image", "Bitmap", "----", "----#[deprecated] pub type Image<'a> = Bitmap<'a>;"),
    ("an inner alias", "struct Point", "struct At", "----", "pub type Point = At;----"),
    ("an alias in a signature", "-> Option<T>", "-> crate::List<T>", "----", "pub type List<T> = Option<T>;----"),
]


def document(text: str) -> Crates:
    inner, outer = text.split("----")
    rustdoc = str(Path(__file__).resolve().with_name("rustdoc"))
    common = "- --edition 2024 --crate-type lib --cap-lints allow --crate-name"
    as_json = "-Z unstable-options --output-format json --out-dir ."
    with tempfile.TemporaryDirectory() as folder:
        for program, arguments, source in [
            ("rustc", f"{common} inner --emit metadata", inner),
            (rustdoc, f"{common} inner {as_json}", inner),
            (rustdoc, f"{common} outer {as_json} --extern inner=libinner.rmeta", outer),
        ]:
            # Rustdoc's time goes on trying every trait that it knows of, and `core` has fewer.
            subprocess.run(
                [program, *arguments.split()], input=f"#![no_std] {source}", text=True, cwd=folder, check=True
            )
        return Crates({name: json.loads(Path(folder, f"{name}.json").read_bytes()) for name in ("inner", "outer")})


class Changes(unittest.TestCase):
    def setUp(self) -> None:
        self.release = listing(document(RELEASE), ["outer"], set())

    def errors_after(self, changes: list[str]) -> str:
        text = RELEASE
        for old, new in zip(changes[::2], changes[1::2], strict=True):
            self.assertIn(old, text)
            text = text.replace(old, new)
        return "\n".join(broken_promises(document(text), ["outer"], self.release, set()))

    def test_breaking_changes_are_named(self) -> None:
        for words, *changes in BREAKING:
            with self.subTest(changes):
                self.assertIn(words, self.errors_after(changes))

    def test_harmless_changes_pass(self) -> None:
        for name, *changes in HARMLESS:
            with self.subTest(name):
                self.assertEqual(self.errors_after(changes), "")


if __name__ == "__main__":
    unittest.main()
