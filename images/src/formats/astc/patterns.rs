//! The ways in which ASTC can split a block's texels in two.

use crate::formats::ramp::TEXELS;

/// How many patterns are offered for one guess.
const OFFERED: usize = 3;

#[derive(Clone, Copy)]
pub(super) struct Pattern {
    /// What a block stores to name it.
    pub(super) seed: u16,
    /// A bit for each texel of the second part.
    pub(super) second: u16,
}

impl Pattern {
    /// The format's own function of the seed. Each part has a sawtooth wave across the block, and a
    /// texel belongs to the higher.
    pub(super) fn new(seed: u16) -> Self {
        let random = hash(u32::from(seed) + 1024);
        let mut shifts = [if seed & 2 == 0 { 5 } else { 4 }, 5];
        if seed & 1 == 0 {
            shifts.reverse();
        }
        let slope = |number: usize| (random >> (4 * number) & 15).pow(2) >> shifts[number % 2];

        let mut second = 0;
        for texel in 0..TEXELS as u32 {
            // A small block takes every other texel of a large one's pattern.
            let x = 2 * (texel % 4);
            let y = 2 * (texel / 4);
            let first_wave = (slope(0) * x + slope(1) * y + (random >> 14)) % 64;
            let second_wave = (slope(2) * x + slope(3) * y + (random >> 10)) % 64;
            second |= u16::from(second_wave > first_wave) << texel;
        }
        Self { seed, second }
    }

    /// The texels that it puts in another part than `texels` does, whichever part is which.
    fn distance(self, texels: u16) -> u32 {
        let different = (self.second ^ texels).count_ones();
        different.min(TEXELS as u32 - different)
    }
}

/// Each pattern that has two parts, once.
pub(super) struct Patterns(Vec<Pattern>);

impl Patterns {
    pub(super) fn new() -> Self {
        let mut patterns: Vec<Pattern> = Vec::new();
        for pattern in (0..1024).map(Pattern::new) {
            let is_known = |known: &Pattern| known.distance(pattern.second) == 0;
            if pattern.distance(0) > 0 && !patterns.iter().any(is_known) {
                patterns.push(pattern);
            }
        }
        Self(patterns)
    }

    /// The few that come nearest to setting these texels apart.
    pub(super) fn most_like(&self, texels: u16) -> [Pattern; OFFERED] {
        let mut nearest = [(u32::MAX, self.0[0]); OFFERED];
        for &pattern in &self.0 {
            let distance = pattern.distance(texels);
            if distance < nearest[OFFERED - 1].0 {
                nearest[OFFERED - 1] = (distance, pattern);
                nearest.sort_by_key(|&(distance, _)| distance);
            }
        }
        nearest.map(|(_, pattern)| pattern)
    }
}

fn hash(mut bits: u32) -> u32 {
    bits ^= bits >> 15;
    bits = bits.wrapping_mul(0xeede_0891);
    bits ^= bits >> 5;
    bits = bits.wrapping_add(bits << 16);
    bits ^= bits >> 7;
    bits ^= bits >> 3;
    bits ^= bits << 6;
    bits ^ bits >> 17
}
