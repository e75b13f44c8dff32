//! Reads a bake's files as an engine would.

use crate::command::Sandbox;
use serde_json::Value;
use std::io::Cursor;

/// Twice the worst rounding of 8-bit sRGB.
const TOLERANCE: f64 = 0.01;

/// The stored RGBA of each texel of a PNG, from 0 to 1.
pub(crate) fn texels(sandbox: &Sandbox, path: &str) -> Vec<[f64; 4]> {
    let decoder = png::Decoder::new(Cursor::new(sandbox.read(path)));
    let mut reader = decoder.read_info().unwrap();
    let mut bytes = vec![0; reader.output_buffer_size().unwrap()];
    let frame = reader.next_frame(&mut bytes).unwrap();
    let values: Vec<f64> = match frame.bit_depth {
        png::BitDepth::Sixteen => {
            let value = |&pair| f64::from(u16::from_be_bytes(pair)) / 65535.0;
            bytes.as_chunks().0.iter().map(value).collect()
        }
        _ => bytes.iter().map(|&code| f64::from(code) / 255.0).collect(),
    };
    let widen = |texel: &[f64]| match *texel {
        [grey] => [grey, grey, grey, 1.0],
        [grey, alpha] => [grey, grey, grey, alpha],
        [red, green, blue] => [red, green, blue, 1.0],
        _ => texel.try_into().unwrap(),
    };
    values
        .chunks(frame.color_type.samples())
        .map(widen)
        .collect()
}

pub(crate) fn linear(encoded: f64) -> f64 {
    if encoded <= 0.04045 {
        encoded / 12.92
    } else {
        ((encoded + 0.055) / 1.055).powf(2.4)
    }
}

#[track_caller]
pub(crate) fn assert_close(got: &[f64], wanted: &[f64]) {
    let is_close =
        |(got, wanted): (&f64, &f64)| (got - wanted).abs() <= TOLERANCE * wanted.max(1.0);
    assert!(
        got.iter().zip(wanted).all(is_close),
        "{got:?} is not {wanted:?}"
    );
}

/// A `.gltf` in the folder `out`. Its values are means over the surface.
pub(crate) struct Gltf<'a> {
    sandbox: &'a Sandbox,
    scene: Value,
}

impl<'a> Gltf<'a> {
    pub(crate) fn read(sandbox: &'a Sandbox, name: &str) -> Self {
        let scene = serde_json::from_slice(&sandbox.read(&format!("out/{name}.gltf"))).unwrap();
        Self { sandbox, scene }
    }

    pub(crate) fn material(&self) -> &Value {
        &self.scene["materials"][0]
    }

    pub(crate) fn extension(&self, name: &str) -> &Value {
        &self.material()["extensions"][format!("KHR_materials_{name}")]
    }

    pub(crate) fn base_color(&self) -> [f64; 4] {
        let pbr = &self.material()["pbrMetallicRoughness"];
        let map = self.color_map(&pbr["baseColorTexture"]);
        std::array::from_fn(|at| map[at] * pbr["baseColorFactor"][at].as_f64().unwrap_or(1.0))
    }

    pub(crate) fn roughness_and_metallic(&self) -> [f64; 2] {
        let pbr = &self.material()["pbrMetallicRoughness"];
        let [_, roughness, metallic, _] = self.data_map(&pbr["metallicRoughnessTexture"]);
        let factor = |key| pbr[key].as_f64().unwrap_or(1.0);
        [
            roughness * factor("roughnessFactor"),
            metallic * factor("metallicFactor"),
        ]
    }

    pub(crate) fn emissive(&self) -> [f64; 3] {
        let map = self.color_map(&self.material()["emissiveTexture"]);
        let factor = &self.material()["emissiveFactor"];
        let strength = self.extension("emissive_strength")["emissiveStrength"].as_f64();
        std::array::from_fn(|at| {
            map[at] * factor[at].as_f64().unwrap_or(0.0) * strength.unwrap_or(1.0)
        })
    }

    pub(crate) fn data_map(&self, slot: &Value) -> [f64; 4] {
        self.mean(slot, |texel| texel)
    }

    fn color_map(&self, slot: &Value) -> [f64; 4] {
        self.mean(slot, |[r, g, b, alpha]| {
            [linear(r), linear(g), linear(b), alpha]
        })
    }

    /// An empty slot reads as white.
    fn mean(&self, slot: &Value, decode: fn([f64; 4]) -> [f64; 4]) -> [f64; 4] {
        let Some(texture) = slot["index"].as_u64() else {
            return [1.0; 4];
        };
        let image = self.scene["textures"][texture as usize]["source"]
            .as_u64()
            .unwrap();
        let file = self.scene["images"][image as usize]["uri"]
            .as_str()
            .unwrap();
        let texels = texels(self.sandbox, &format!("out/{file}"));
        std::array::from_fn(|at| {
            let sum: f64 = texels.iter().map(|&texel| decode(texel)[at]).sum();
            sum / texels.len() as f64
        })
    }
}
