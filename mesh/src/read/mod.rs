//! From a file's bytes to a [`Mesh`]. Each format's reader hands its faces to a [`Builder`], which
//! checks and triangulates them.

mod builder;
mod gltf;
mod obj;
mod ply;
mod stl;

use crate::{ErrorKind, Mesh, MeshError};
use builder::Builder;

/// The most triangles in one mesh, with every instance counted. So many take about 6 GiB to bake.
pub const MAX_TRIANGLES: usize = 20_000_000;

/// Gives the bytes of a file that a mesh refers to, by its path from the mesh's folder, or says why
/// it cannot.
pub type ReadBeside<'a> = &'a mut dyn FnMut(&str) -> Result<Vec<u8>, String>;

/// Files that people take for meshes that we read, by how they start.
const OTHER_FORMATS: [(&[u8], &str); 7] = [
    (b"Kaydara FBX", "an FBX file"),
    (b"; FBX", "an FBX file"),
    (b"BLENDER", "a Blender file"),
    (b"PXR-USDC", "a USD file"),
    (b"#usda", "a USD file"),
    (b"PK\x03\x04", "a ZIP archive"),
    (b"<", "an XML document or a web page"),
];

impl Mesh {
    /// Reads OBJ, glTF, GLB, PLY or STL. The first bytes say which, and where they cannot, the
    /// extension of `name` does.
    pub fn read(bytes: &[u8], name: &str, beside: ReadBeside) -> Result<Self, MeshError> {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        let has_extension = |wanted: &str| name.to_lowercase().ends_with(wanted);
        let mut builder = Builder::default();
        if gltf::is_gltf(bytes) {
            gltf::read(bytes, beside, &mut builder)?;
        } else if bytes.starts_with(b"ply") {
            ply::read(bytes, &mut builder)?;
        } else if let Some(error) = refusal(bytes).filter(|_| !stl::is_whole_binary(bytes)) {
            return Err(error);
        } else if has_extension(".stl") {
            stl::read(bytes, &mut builder)?;
        } else if has_extension(".obj") {
            obj::read(bytes, &mut builder)?;
        } else {
            return Err(not_read("not a mesh that is known"));
        }
        builder.finish()
    }

    /// The paths, from the mesh's folder, of the other files that [`read`](Self::read) will ask for.
    pub fn files_beside(bytes: &[u8]) -> Vec<String> {
        let bytes = bytes.strip_prefix(b"\xef\xbb\xbf").unwrap_or(bytes);
        gltf::files_beside(bytes)
    }
}

/// Why a file that is plainly something else is not read.
fn refusal(bytes: &[u8]) -> Option<MeshError> {
    if bytes.is_empty() {
        return Some(MeshError::invalid("it is empty"));
    }
    if bytes.starts_with(b"version https://git-lfs") {
        return Some(MeshError::invalid("it is a Git LFS pointer").with_help("run `git lfs pull`"));
    }
    let mut formats = OTHER_FORMATS.iter();
    let (_, what) = formats.find(|(start, _)| bytes.starts_with(start))?;
    Some(not_read(what))
}

fn not_read(what: &str) -> MeshError {
    MeshError::invalid(format!("it is {what}")).with_help("export it as GLB, glTF, OBJ, PLY or STL")
}

/// Refuses a count of triangles that is past the limit, before they are read.
fn check_count(triangles: usize) -> Result<(), MeshError> {
    if triangles > MAX_TRIANGLES {
        let message = format!("it has more than the limit of {MAX_TRIANGLES} triangles");
        return Err(MeshError::new(ErrorKind::Limit, message).with_help("decimate it first"));
    }
    Ok(())
}
