//! Which old texels each new one of a pass reads, and their weights.

use crate::nodes::blur::passes::Resampling;
use std::ops::Range;
use texgraph_graph_model::Edges;

/// The weights of one pass.
pub(super) struct Taps {
    /// The length of the axis before the pass.
    from: usize,
    /// The number of taps per new texel.
    pub(super) count: usize,
    /// Each new texel's first tap, which may lie outside the axis.
    firsts: Vec<isize>,
    /// `count` weights for each new texel, until they start to repeat.
    weights: Vec<f32>,
    edges: Edges,
}

impl Taps {
    pub(super) fn new(pass: Resampling, edges: Edges) -> Self {
        let from = u64::from(pass.from.padded_length());
        let to = u64::from(pass.to.padded_length());
        let new_length = u64::from(pass.to.length);
        let radius = pass.radius as isize;
        // A new texel's centre on the old axis is the exact fraction `centre(texel) / unit`.
        let centre = |texel: u64| (2 * (texel + u64::from(pass.to.padding)) + 1) * from;
        let unit = 2 * to;

        // The weights depend on where in an old texel the centre falls, and that repeats.
        let period = (1..new_length)
            .find(|texel| texel * from % to == 0)
            .unwrap_or(new_length);
        let mut weights = Vec::new();
        for texel in 0..period {
            let offset = (centre(texel) % unit) as f32 / unit as f32 - 0.5;
            let start = weights.len();
            for tap in -radius..=radius {
                let distance = tap as f32 - offset;
                weights.push(libm::expf(pass.falloff * distance * distance));
            }
            normalise(&mut weights[start..]);
        }

        let before = pass.from.padding as isize + radius;
        let firsts = (0..new_length).map(|texel| (centre(texel) / unit) as isize - before);
        Self {
            from: pass.from.length as usize,
            count: 2 * radius as usize + 1,
            firsts: firsts.collect(),
            weights,
            edges,
        }
    }

    /// The length of the axis after the pass.
    pub(super) fn new_length(&self) -> usize {
        self.firsts.len()
    }

    /// The first tap of a new texel. Past either end of the axis, both go on counting.
    pub(super) fn first(&self, texel: isize) -> isize {
        let length = self.new_length() as isize;
        let laps = texel.div_euclid(length);
        self.firsts[texel.rem_euclid(length) as usize] + laps * self.from as isize
    }

    pub(super) fn weights(&self, texel: isize) -> &[f32] {
        let texel = texel.rem_euclid(self.new_length() as isize) as usize;
        &self.weights[texel * self.count % self.weights.len()..][..self.count]
    }

    /// Each new texel's first tap and weights.
    #[inline(always)]
    pub(super) fn each(&self) -> impl Iterator<Item = (isize, &[f32])> {
        let weights = self.weights.chunks_exact(self.count).cycle();
        self.firsts.iter().copied().zip(weights)
    }

    /// The old texels that some new ones are made from, each once.
    pub(super) fn old_texels(&self, new: Range<isize>) -> Range<isize> {
        let start = self.first(new.start);
        let end = self.first(new.end - 1) + self.count as isize;
        match self.edges {
            Edges::Wrap => start..end.min(start + self.from as isize),
            _ => start.max(0)..end.min(self.from as isize),
        }
    }

    /// The old texel that a tap reads, if it finds any.
    #[inline(always)]
    pub(super) fn old_texel(&self, tap: isize) -> Option<usize> {
        let nearest = tap.clamp(0, self.from as isize - 1);
        match self.edges {
            Edges::Wrap => Some(self.wrap(tap)),
            Edges::Clear if nearest != tap => None,
            _ => Some(nearest as usize),
        }
    }

    /// Whether the taps from `first` on leave an axis that does not wrap.
    #[inline(always)]
    pub(super) fn runs_off_an_end(&self, first: isize) -> bool {
        self.edges != Edges::Wrap && (first < 0 || first as usize + self.count > self.from)
    }

    /// A position, brought into the axis. Few lie outside it, so most need no division.
    #[inline(always)]
    pub(super) fn wrap(&self, tap: isize) -> usize {
        if (0..self.from as isize).contains(&tap) {
            tap as usize
        } else {
            tap.rem_euclid(self.from as isize) as usize
        }
    }
}

/// Scales weights so that they add up to 1.
fn normalise(weights: &mut [f32]) {
    let total: f64 = weights.iter().copied().map(f64::from).sum();
    for weight in weights {
        *weight /= total as f32;
    }
}
