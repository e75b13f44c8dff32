//! Plain triangles that a material is shown on or exported with.

use std::fmt;

/// A mesh that wears one set of maps, for [`preview_on`](crate::preview_on) and
/// [`ExportFile::with_model`](crate::ExportFile::with_model).
///
/// ```
/// use texgraph_images::{Finish, Model, ModelPart, ModelVertex, preview_on};
///
/// let corner = |x: f32, y: f32| {
///     ModelVertex::new([x, y, 0.0], [0.0, 0.0, 1.0], [1.0, 0.0, 0.0, 1.0], [x, 1.0 - y])
/// };
/// let mut sail = ModelPart::new("sail");
/// sail.push([corner(0.0, 0.0), corner(1.0, 0.0), corner(0.0, 1.0)], Finish::Textured);
/// let picture = preview_on(&Model::new(vec![sail]), [1, 1], &[]);
/// assert_eq!(picture.channels(), 3);
/// ```
#[derive(Clone)]
pub struct Model {
    pub(crate) parts: Vec<ModelPart>,
    hash: blake3::Hash,
}

/// One of a [`Model`]'s named objects.
#[derive(Clone, Debug)]
pub struct ModelPart {
    pub(crate) name: String,
    pub(crate) faces: Vec<Face>,
}

#[derive(Clone, Debug)]
pub(crate) struct Face {
    pub(crate) corners: [ModelVertex; 3],
    pub(crate) finish: Finish,
}

/// A corner of one of a [`Model`]'s triangles.
#[derive(Clone, Copy, Debug)]
pub struct ModelVertex {
    pub(crate) position: [f32; 3],
    pub(crate) normal: [f32; 3],
    pub(crate) tangent: [f32; 4],
    pub(crate) uv: [f32; 2],
}

/// What one of a [`Model`]'s triangles wears.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// The maps.
    Textured,
    /// Plain grey.
    Plain,
    /// A material that is exported by itself. It is plain in a preview, and left out of a file.
    Foreign,
}

impl Finish {
    /// The linear grey of a face without maps.
    pub(crate) const PLAIN_ALBEDO: f32 = 0.3;
    pub(crate) const PLAIN_ROUGHNESS: f32 = 0.8;
}

impl Model {
    /// Its y axis is up, and its front faces along z.
    pub fn new(parts: Vec<ModelPart>) -> Self {
        let mut hasher = blake3::Hasher::new();
        for part in &parts {
            hasher.update(format!("{:?} {} ", part.name, part.faces.len()).as_bytes());
            for face in &part.faces {
                hasher.update(&[face.finish as u8]);
                for corner in &face.corners {
                    hasher.update(&corner.to_bytes());
                }
            }
        }
        Self {
            parts,
            hash: hasher.finalize(),
        }
    }

    pub(crate) fn faces(&self) -> impl Iterator<Item = &Face> {
        self.parts.iter().flat_map(|part| &part.faces)
    }
}

/// It prints as a hash of all that it holds, which a file's recipe relies on.
impl fmt::Debug for Model {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Model({})", self.hash)
    }
}

impl ModelPart {
    /// A part with no triangles yet.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            faces: Vec::new(),
        }
    }

    /// Adds a triangle, which runs anticlockwise as seen from the front.
    pub fn push(&mut self, corners: [ModelVertex; 3], finish: Finish) {
        self.faces.push(Face { corners, finish });
    }
}

impl ModelVertex {
    pub(crate) const BYTES: usize = 48;

    /// All is as in glTF. The normal and the tangent have unit length, and their cross product times
    /// the tangent's fourth number points up the maps. `uv` is from the maps' top left.
    pub fn new(position: [f32; 3], normal: [f32; 3], tangent: [f32; 4], uv: [f32; 2]) -> Self {
        Self {
            position,
            normal,
            tangent,
            uv,
        }
    }

    /// Its position, normal, tangent and UV, end to end and little-endian.
    pub(crate) fn to_bytes(self) -> [u8; Self::BYTES] {
        let fields: [&[f32]; 4] = [&self.position, &self.normal, &self.tangent, &self.uv];
        let mut bytes = [0; Self::BYTES];
        let (words, _) = bytes.as_chunks_mut();
        for (word, number) in words.iter_mut().zip(fields.into_iter().flatten()) {
            // Adding 0 makes -0 the same as 0.
            *word = (number + 0.0).to_le_bytes();
        }
        bytes
    }
}

/// The least and the greatest corner of the box around some points.
pub(crate) fn bounds(points: impl IntoIterator<Item = [f32; 3]>) -> [[f32; 3]; 2] {
    let mut least = [f32::MAX; 3];
    let mut greatest = [f32::MIN; 3];
    for point in points {
        least = std::array::from_fn(|axis| least[axis].min(point[axis]));
        greatest = std::array::from_fn(|axis| greatest[axis].max(point[axis]));
    }
    [least, greatest]
}
