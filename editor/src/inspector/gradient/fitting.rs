//! Finding a few stops that follow a long row of colours.

use super::{Stop, colour_at};
use crate::inspector::colour::{rounded, to_srgb};
use crate::inspector::points;

/// A colour that is missed by no more than so many steps of a byte needs no stop.
const TOLERANCE: u8 = 2;

/// At most `most` stops for colours that lie evenly from 0 to 1.
///
/// It starts from the two ends, and again and again makes a stop of the colour that the gradient so
/// far misses by most. That is measured in sRGB, which is nearer to what the eye sees.
pub(super) fn fit(colours: &[[f32; 4]], most: usize) -> Vec<Stop> {
    let gaps = colours.len().saturating_sub(1).max(1) as f32;
    let stop = |(index, &colour)| (points::rounded(index as f32 / gaps), rounded(colour));
    let candidates: Vec<Stop> = colours.iter().enumerate().map(stop).collect();
    let ends = [candidates.first(), candidates.last()];
    let mut stops: Vec<Stop> = ends.into_iter().flatten().copied().collect();
    while stops.len() < most {
        let miss = |&(position, colour): &Stop| distance(colour, colour_at(&stops, position));
        let worst = candidates.iter().max_by_key(|candidate| miss(candidate));
        let Some(&worst) = worst.filter(|worst| miss(worst) > TOLERANCE) else {
            break;
        };
        stops.insert(stops.partition_point(|stop| stop.0 <= worst.0), worst);
    }
    stops
}

fn distance(one: [f32; 4], other: [f32; 4]) -> u8 {
    let channels = to_srgb(one).into_iter().zip(to_srgb(other));
    let differences = channels.map(|(one, other)| one.abs_diff(other));
    differences.max().unwrap_or(0)
}
