//! Checks what is written with readers that others wrote, and what is read against files that
//! others wrote.

mod bc1_and_astc;
mod blocks;
mod presets;
mod previews;
mod reading;
mod tga_and_tiff;
mod writing;

use std::io::Cursor;

use texgraph_images::{Content, Encoded, Format, Image, layout};

fn image(size: [u32; 2], channels: usize, value: impl Fn(u32, u32, usize) -> f32) -> Image {
    let plane = |channel| {
        (0..size[0] * size[1])
            .map(|at| value(at % size[0], at / size[0], channel))
            .collect()
    };
    Image::from_planes(size, (0..channels).map(plane).collect()).unwrap()
}

fn flat(size: [u32; 2], texel: &[f32]) -> Image {
    image(size, texel.len(), |_, _, channel| texel[channel])
}

/// A number in 0..1 that depends only on its arguments.
fn random(x: u32, y: u32, seed: usize) -> f32 {
    let mut bits =
        (u64::from(x) << 40 | u64::from(y) << 20 | seed as u64).wrapping_add(0x9e37_79b9_7f4a_7c15);
    for _ in 0..3 {
        bits = (bits ^ bits >> 31).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    }
    (bits >> 40) as f32 / 16_777_216.0
}

fn encode(name: &str, content: Content, format: Format, image: &Image) -> Encoded {
    layout("test", &[(name, content)], format, None).unwrap()[0]
        .encode(image.size(), &[image])
        .unwrap()
}

fn to_srgb(linear: f64) -> f64 {
    if linear <= 0.0031308 {
        12.92 * linear
    } else {
        1.055 * linear.powf(1.0 / 2.4) - 0.055
    }
}

/// A PNG as the `png` crate reads it, with both checksums verified.
struct Png {
    info: png::Info<'static>,
    codes: Vec<u16>,
}

fn read_png(bytes: &[u8]) -> Png {
    let mut decoder = png::Decoder::new(Cursor::new(bytes));
    decoder.ignore_checksums(false);
    let mut reader = decoder.read_info().unwrap();
    let mut samples = vec![0; reader.output_buffer_size().unwrap()];
    let width = reader.next_frame(&mut samples).unwrap().bit_depth as usize / 8;
    reader.finish().unwrap();
    let code = |bytes: &[u8]| {
        bytes
            .iter()
            .fold(0, |code, &byte| code << 8 | u16::from(byte))
    };
    Png {
        info: reader.info().clone(),
        codes: samples.chunks(width).map(code).collect(),
    }
}
