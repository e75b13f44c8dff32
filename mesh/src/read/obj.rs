//! Wavefront OBJ.
//!
//! The crates that read it drop smoothing groups, which decide the normals of a file that has none.
//! So its few statements are read here.

use super::builder::{Builder, Vertex};
use crate::MeshError;
use glam::{Vec2, Vec3};
use std::collections::HashMap;
use std::str::SplitAsciiWhitespace;

pub(super) fn read(bytes: &[u8], builder: &mut Builder) -> Result<(), MeshError> {
    if bytes.contains(&0) && !bytes.ends_with(&[0]) || bytes.starts_with(&[0xff, 0xfe]) {
        return Err(
            MeshError::invalid("it is not plain text, as an OBJ file is")
                .with_help("save it as UTF-8, or export it again"),
        );
    }
    // Only names can be outside ASCII, and exporters write those in any encoding.
    let text = String::from_utf8_lossy(bytes);
    let separator = if text.contains('\n') { '\n' } else { '\r' };

    let mut reader = Reader::default();
    let mut continued = String::new();
    for (number, line) in (1..).zip(text.split(separator)) {
        let line = line.trim_end();
        if let Some(start) = line.strip_suffix('\\').filter(|_| !line.starts_with('#')) {
            continued.extend([start, " "]);
            continue;
        }
        continued.push_str(line);
        let read = reader.statement(&continued, builder);
        read.map_err(|error| error.at(format_args!("line {number}")))?;
        continued.clear();
    }
    reader.smooth(builder);
    Ok(())
}

#[derive(Default)]
struct Reader {
    positions: Vec<Vec3>,
    uvs: Vec<Vec2>,
    normals: Vec<Vec3>,
    /// Whether an `o` has been met. Some exporters name their objects with `g` alone.
    has_objects: bool,
    smoothing_group: Option<u64>,
    /// For each position in each group, the sum of its faces' normals, weighted by their angles.
    smooth_normals: HashMap<SmoothVertex, Vec3>,
    /// The builder's corners that take one of those.
    smooth_corners: Vec<(usize, SmoothVertex)>,
    face: Vec<Vertex>,
    face_positions: Vec<usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct SmoothVertex {
    position: usize,
    group: u64,
}

impl Reader {
    fn statement(&mut self, line: &str, builder: &mut Builder) -> Result<(), MeshError> {
        let line = line.trim_start();
        let (keyword, rest) = line.split_once([' ', '\t']).unwrap_or((line, ""));
        let mut words = without_comment(rest).split_ascii_whitespace();
        match keyword {
            "v" => self.positions.push(numbers(&mut words, 3)?.into()),
            "vn" => self.normals.push(numbers(&mut words, 3)?.into()),
            "vt" => self.uvs.push(numbers(&mut words, 1)?.into()),
            "f" => self.add_face(words, builder)?,
            "o" => {
                self.has_objects = true;
                builder.parts.set(rest.trim());
            }
            "g" if !self.has_objects => builder.parts.set(rest.trim()),
            "usemtl" => builder.materials.set(rest.trim()),
            "s" => {
                let group = words.next().filter(|word| !["off", "0"].contains(word));
                self.smoothing_group = group.map(|word| word.parse().unwrap_or(1));
            }
            _ => {}
        }
        Ok(())
    }

    fn add_face(
        &mut self,
        words: SplitAsciiWhitespace,
        builder: &mut Builder,
    ) -> Result<(), MeshError> {
        self.face.clear();
        self.face_positions.clear();
        for word in words {
            let mut indices = word.split('/');
            let position = index(indices.next(), self.positions.len(), "vertex")?;
            let uv = index(indices.next(), self.uvs.len(), "UV")?;
            let normal = index(indices.next(), self.normals.len(), "normal")?;
            let position = position
                .ok_or_else(|| MeshError::invalid(format!("`{word:.40}` names no vertex")))?;
            self.face_positions.push(position);
            self.face.push(Vertex {
                position: self.positions[position],
                normal: normal.map(|normal| self.normals[normal]),
                uv: uv.map(|uv| self.uvs[uv]),
            });
        }
        if self.face.len() < 3 {
            return Err(MeshError::invalid("a face has fewer than three corners")
                .with_help("is the file cut short?"));
        }

        let first_corner = builder.corners.len();
        let flat = builder.add_face(&self.face)?;
        if let Some(group) = self.smoothing_group {
            self.add_to_group(group, flat, first_corner);
        }
        Ok(())
    }

    fn add_to_group(&mut self, group: u64, flat: Vec3, first_corner: usize) {
        let count = self.face.len();
        for (corner, vertex) in self
            .face
            .iter()
            .enumerate()
            .filter(|(_, own)| own.normal.is_none())
        {
            let towards = |other: usize| {
                (self.face[other % count].position - vertex.position).try_normalize()
            };
            let angle = match (towards(corner + 1), towards(corner + count - 1)) {
                (Some(next), Some(previous)) => libm::acosf(next.dot(previous).clamp(-1.0, 1.0)),
                _ => 0.0,
            };
            let position = self.face_positions[corner];
            let shared = SmoothVertex { position, group };
            *self.smooth_normals.entry(shared).or_default() += flat * angle;
            self.smooth_corners.push((first_corner + corner, shared));
        }
    }

    fn smooth(&self, builder: &mut Builder) {
        for (corner, shared) in &self.smooth_corners {
            let normal = &mut builder.corners[*corner].normal;
            *normal = self.smooth_normals[shared].normalize_or(*normal);
        }
    }
}

/// The `#` of a number such as `-1.#IND00` starts no comment.
fn without_comment(text: &str) -> &str {
    let mut marks = text.match_indices('#').map(|(at, _)| &text[..at]);
    marks.find(|before| !before.ends_with("1.")).unwrap_or(text)
}

/// The first numbers of a statement, of which `needed` must be there. Colours may follow them.
fn numbers<const N: usize>(
    words: &mut SplitAsciiWhitespace,
    needed: usize,
) -> Result<[f32; N], MeshError> {
    let mut numbers = [0.0; N];
    for (position, number) in numbers.iter_mut().enumerate() {
        match words.next() {
            Some(word) => *number = parse_number(word)?,
            None if position < needed => {
                return Err(
                    MeshError::invalid("a number is missing").with_help("is the file cut short?")
                );
            }
            None => {}
        }
    }
    Ok(numbers)
}

fn parse_number(word: &str) -> Result<f32, MeshError> {
    match word.parse() {
        Ok(number) => Ok(number),
        // Windows writes `-nan(ind)`, and once wrote `-1.#IND00`.
        Err(_) if word.contains("nan") || word.contains('#') => Ok(f32::NAN),
        Err(_) => Err(MeshError::invalid(format!("`{word:.40}` is not a number"))),
    }
}

/// The position in a list that an index means: from 1 at its start, or from -1 at its end so far.
fn index(word: Option<&str>, length: usize, what: &str) -> Result<Option<usize>, MeshError> {
    let Some(word) = word.filter(|word| !word.is_empty()) else {
        return Ok(None);
    };
    let position = match word.parse::<isize>() {
        Ok(index @ 1..) => Some(index as usize - 1),
        Ok(0) => return Ok(None),
        Ok(index) => length.checked_add_signed(index),
        Err(_) => None,
    };
    match position {
        Some(position) if position < length => Ok(Some(position)),
        _ => Err(MeshError::invalid(format!(
            "a face names {what} {word:.40}, but {length} come before it"
        ))),
    }
}
