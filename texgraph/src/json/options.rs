//! The options of one compilation, with the pictures that come as bytes.

use super::request::{Buffers, bad_request};
use super::{Json, value};
use crate::{Diagnostic, Image, MeshOptions, Options, Picture, decode_picture};
use serde::Deserialize;
use serde_json::Map;
use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;
use texgraph_graph_model::MAX_SIDE;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct JsonOptions {
    size: Option<Size>,
    seed: Option<i64>,
    time: f32,
    variant: Option<String>,
    inputs: Map<String, Json>,
    /// Inputs as a person would type them.
    typed: BTreeMap<String, String>,
    pictures: BTreeMap<String, PictureSource>,
    mesh: Option<JsonMesh>,
    outputs: Vec<String>,
    materials: Vec<String>,
    tile: Option<u32>,
    supersample: Option<u32>,
    frames: Option<u32>,
    sheet: Option<[u32; 2]>,
}

#[derive(Deserialize)]
#[serde(
    untagged,
    expecting = "expected the longer side, or a width and a height"
)]
enum Size {
    LongerSide(u32),
    Exact([u32; 2]),
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct JsonMesh {
    low: PathBuf,
    high: Option<PathBuf>,
    cage: Option<PathBuf>,
    reach: Option<f32>,
    #[serde(default)]
    match_names: bool,
    rays: Option<u32>,
    padding: Option<u32>,
    material: Option<String>,
    tile: Option<u32>,
}

impl JsonMesh {
    fn read(&self) -> MeshOptions {
        MeshOptions {
            low: self.low.clone(),
            high: self.high.clone(),
            cage: self.cage.clone(),
            reach: self.reach,
            matches_names: self.match_names,
            rays: self.rays,
            padding: self.padding,
            material: self.material.clone(),
            tile: self.tile,
        }
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
enum PictureSource {
    File(PathBuf),
    /// A buffer that holds a file.
    Encoded(usize),
    Texels(Texels),
}

/// A buffer of rows of texels, top row first, each texel with all its channels.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Texels {
    buffer: usize,
    size: [u32; 2],
    channels: usize,
    #[serde(rename = "type")]
    sample: Sample,
    /// Whether colours are linear. As in files, floats are by default and integers are sRGB.
    linear: Option<bool>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Sample {
    U8,
    U16,
    F32,
}

impl JsonOptions {
    pub(super) fn read(&self, buffers: Buffers) -> Result<Options, Diagnostic> {
        let mut options = Options::default().time(self.time);
        options = match self.size {
            Some(Size::LongerSide(side)) => options.longer_side(side),
            Some(Size::Exact(size)) => options.size(size),
            None => options,
        };
        if let Some(seed) = self.seed {
            options = options.seed(seed);
        }
        if let Some(variant) = &self.variant {
            options = options.variant(variant);
        }
        if let Some(mesh) = &self.mesh {
            options = options.mesh(mesh.read());
        }
        if let Some(tile) = self.tile {
            options = options.tile(tile);
        }
        options.supersample = self.supersample;
        options.frames = self.frames;
        options.sheet = self.sheet;
        for (name, json) in &self.inputs {
            options = options.set(name, value::read(json)?);
        }
        for (name, text) in &self.typed {
            options = options.set_text(name, text);
        }
        for (name, source) in &self.pictures {
            options = source
                .supply(options, name, buffers)
                .map_err(|error| error.on_port(name))?;
        }
        options = self.outputs.iter().fold(options, Options::output);
        Ok(self.materials.iter().fold(options, Options::material))
    }
}

impl PictureSource {
    fn supply(
        &self,
        options: Options,
        name: &str,
        buffers: Buffers,
    ) -> Result<Options, Diagnostic> {
        let picture = match self {
            Self::File(path) => return Ok(options.picture_file(name, path)),
            Self::Encoded(buffer) => decode_picture(buffers.get(*buffer)?, name)?,
            Self::Texels(texels) => texels.read(buffers.get(texels.buffer)?)?,
        };
        Ok(options.picture(name, picture))
    }
}

impl Texels {
    fn read(&self, bytes: &[u8]) -> Result<Picture, Diagnostic> {
        let planes = match self.sample {
            Sample::U8 => self.planes(bytes, |[byte]| f32::from(byte) / 255.0),
            Sample::U16 => self.planes(bytes, |pair| f32::from(u16::from_ne_bytes(pair)) / 65535.0),
            Sample::F32 => self.planes(bytes, f32::from_ne_bytes),
        }?;
        let image = Image::from_planes(self.size, planes);
        let image = Arc::new(image.ok_or_else(|| bad_request("a picture has no texels"))?);
        Ok(if self.linear.unwrap_or(self.sample == Sample::F32) {
            Picture::linear(image)
        } else {
            Picture::new(image)
        })
    }

    fn planes<const N: usize>(
        &self,
        bytes: &[u8],
        convert: impl Fn([u8; N]) -> f32,
    ) -> Result<Vec<Vec<f32>>, Diagnostic> {
        let [width, height] = self.size;
        let channels = self.channels;
        if !(1..=4).contains(&channels) || width.max(height) > MAX_SIDE {
            return Err(bad_request(format!(
                "a picture has 1 to 4 channels and sides of at most {MAX_SIDE}, \
                 but this is {width}x{height} with {channels}"
            )));
        }
        let expected = u64::from(width) * u64::from(height) * (channels * N) as u64;
        if bytes.len() as u64 != expected {
            return Err(bad_request(format!(
                "{width}x{height} texels of {channels} channels take {expected} bytes, not {}",
                bytes.len()
            )));
        }
        let (samples, _) = bytes.as_chunks::<N>();
        let plane = |channel: usize| {
            let texels = samples.chunks_exact(channels);
            texels.map(|texel| convert(texel[channel])).collect()
        };
        Ok((0..channels).map(plane).collect())
    }
}
