//! The nearest site to each column of a row, in time that is linear in its width.
//!
//! A *site* is a column with a *height*: its distance to the mask within that column. The squared
//! distance by way of a site is a parabola, and the lowest of them all is their lower envelope.
//! Of two sites that are as near, the earlier wins, as it does in the distance's WGSL.

/// One thread's working space.
#[derive(Default)]
pub struct Envelope {
    /// The parabolas of the lower envelope, from left to right.
    hull: Vec<Parabola>,
}

/// The site that is nearest to a column.
#[derive(Clone, Copy)]
pub struct Nearest {
    /// Its column.
    pub site: usize,
    /// In texels.
    pub squared_distance: i64,
}

impl Envelope {
    /// Visits each column, with its nearest site of those whose height is within `range`.
    #[inline(always)]
    pub fn walk(
        &mut self,
        heights: &[f32],
        range: f32,
        wraps: bool,
        mut visit: impl FnMut(usize, Option<Nearest>),
    ) {
        // No site beyond the lowest one can beat it, so one turn from there to its next copy covers
        // all wrapping. Sites and columns are counted from that origin.
        let width = heights.len();
        let origin = if wraps { lowest_site(heights) } else { 0 };
        let turn = heights[origin..].iter();
        let turn = turn.chain(&heights[..origin + usize::from(wraps)]);

        // Build the envelope.
        self.hull.clear();
        for (site, &height) in (0..).zip(turn) {
            if height < range || height == 0.0 {
                let new = Parabola::new(site, height);
                while let [.., left, last] = self.hull[..]
                    && last.is_hidden_between(left, new)
                {
                    self.hull.pop();
                }
                self.hull.push(new);
            }
        }

        // Walk along it, and move on to the next parabola wherever that is lower.
        let mut hull = &self.hull[..];
        for (step, column) in (0..).zip((origin..width).chain(0..origin)) {
            while let [first, second, ..] = *hull
                && second.at(step) < first.at(step)
            {
                hull = &hull[1..];
            }
            let nearest = hull.first().map(|lowest| Nearest {
                site: (origin + lowest.site as usize) % width,
                squared_distance: lowest.at(step),
            });
            visit(column, nearest);
        }
    }
}

/// The first site of the least height.
fn lowest_site(heights: &[f32]) -> usize {
    // Heights are never negative, so their bits are ordered as they are, and compare faster.
    let bits = || heights.iter().map(|height| height.to_bits());
    let lowest = bits().min().unwrap_or(0);
    bits().position(|bits| bits == lowest).unwrap_or(0)
}

/// The squared distance to the mask by way of one site, at each column. It is in whole numbers, so
/// that it is exact.
#[derive(Clone, Copy)]
struct Parabola {
    site: i64,
    /// Its value at column 0.
    intercept: i64,
}

impl Parabola {
    fn new(site: i64, height: f32) -> Self {
        let intercept = site * site + (height as i64).pow(2);
        Self { site, intercept }
    }

    fn at(self, column: i64) -> i64 {
        self.intercept + column * (column - 2 * self.site)
    }

    /// Whether it is nowhere below both its neighbours: the right one passes under it no later than
    /// it passes under the left one. Both crossings are fractions, here multiplied out.
    fn is_hidden_between(self, left: Self, right: Self) -> bool {
        let ends = i128::from(right.intercept - self.intercept) * i128::from(self.site - left.site);
        let starts =
            i128::from(self.intercept - left.intercept) * i128::from(right.site - self.site);
        ends <= starts
    }
}
