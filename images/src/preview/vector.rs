//! Three numbers, as a direction, a point or a colour.

use std::ops::{Add, Mul, Sub};

use crate::Image;

#[derive(Clone, Copy, Debug)]
pub(super) struct Vector {
    pub(super) x: f32,
    pub(super) y: f32,
    pub(super) z: f32,
}

pub(super) const fn vector(x: f32, y: f32, z: f32) -> Vector {
    Vector { x, y, z }
}

pub(super) const fn grey(value: f32) -> Vector {
    vector(value, value, value)
}

impl Vector {
    pub(super) fn dot(self, other: Self) -> f32 {
        self.x * other.x + self.y * other.y + self.z * other.z
    }

    pub(super) fn cross(self, other: Self) -> Self {
        vector(
            self.y * other.z - self.z * other.y,
            self.z * other.x - self.x * other.z,
            self.x * other.y - self.y * other.x,
        )
    }

    pub(super) fn length(self) -> f32 {
        self.dot(self).sqrt()
    }

    pub(super) fn unit(self) -> Self {
        self * (1.0 / self.length().max(1e-12))
    }

    pub(super) fn mix(self, other: Self, amount: f32) -> Self {
        self + (other - self) * amount
    }

    pub(super) fn map(self, change: impl Fn(f32) -> f32) -> Self {
        vector(change(self.x), change(self.y), change(self.z))
    }
}

impl From<[f32; 3]> for Vector {
    fn from([x, y, z]: [f32; 3]) -> Self {
        vector(x, y, z)
    }
}

impl Add for Vector {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        vector(self.x + other.x, self.y + other.y, self.z + other.z)
    }
}

impl Sub for Vector {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        vector(self.x - other.x, self.y - other.y, self.z - other.z)
    }
}

impl Mul for Vector {
    type Output = Self;

    fn mul(self, other: Self) -> Self {
        vector(self.x * other.x, self.y * other.y, self.z * other.z)
    }
}

impl Mul<f32> for Vector {
    type Output = Self;

    fn mul(self, scale: f32) -> Self {
        self.map(|part| part * scale)
    }
}

/// A picture of these colours, which are in rows from the top left.
pub(super) fn to_image(size: [u32; 2], pixels: &[Vector]) -> Image {
    let red = pixels.iter().map(|color| color.x).collect();
    let green = pixels.iter().map(|color| color.y).collect();
    let blue = pixels.iter().map(|color| color.z).collect();
    Image::new(size, vec![red, green, blue])
}

/// Eases from 0 to 1 as `value` goes from `start` to `end`.
pub(super) fn smoothstep(start: f32, end: f32, value: f32) -> f32 {
    let along = ((value - start) / (end - start)).clamp(0.0, 1.0);
    along * along * (3.0 - 2.0 * along)
}
