//! Gradients and curves, as the rows of uniforms that the prelude reads.

use crate::Key;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::Value;

/// Two rows for each stop of a gradient or point of a curve.
pub(crate) struct Stops {
    pub(crate) rows: Vec<[f32; 4]>,
    pub(crate) key: Key,
}

/// Every instance of a sub-graph shares its gradients, so they are laid out once, and found again by their addresses.
#[derive(Default)]
pub(super) struct Memo(HashMap<*const (), (Value, Arc<Stops>)>);

impl Memo {
    pub(super) fn stops(&mut self, value: &Value) -> Option<Arc<Stops>> {
        let (address, rows): (*const (), &dyn Fn() -> Vec<[f32; 4]>) = match value {
            Value::Gradient(stops) => (stops.as_ptr().cast(), &|| gradient_rows(stops)),
            Value::Curve(points) => (points.as_ptr().cast(), &|| curve_rows(points)),
            _ => return None,
        };
        let lay_out = || {
            let rows = rows();
            let bytes: Vec<u8> = rows
                .as_flattened()
                .iter()
                .flat_map(|number| number.to_le_bytes())
                .collect();
            // Holding the value keeps its address from being used again.
            (
                value.clone(),
                Arc::new(Stops {
                    rows,
                    key: Key::of(&[&bytes]),
                }),
            )
        };
        Some(self.0.entry(address).or_insert_with(lay_out).1.clone())
    }
}

fn gradient_rows(stops: &[(f32, [f32; 4])]) -> Vec<[f32; 4]> {
    stops
        .iter()
        .flat_map(|&(at, colour)| [[at, 0.0, 0.0, 0.0], colour])
        .collect()
}

/// The height of a `Curve` at `x`, as a kernel reads it to within rounding, for a host that draws one.
pub fn curve_at(points: &[[f32; 2]], x: f32) -> f32 {
    let next = points.partition_point(|point| point[0] <= x);
    match (points.get(next.wrapping_sub(1)), points.get(next)) {
        (Some(&[start, low]), Some(&[end, high])) => {
            let (rows, width) = (curve_rows(points), end - start);
            let (leaving, arriving, share) = (
                rows[2 * next - 1][1],
                rows[2 * next + 1][1],
                (x - start) / width,
            );
            let bend = width * share * (1.0 - share) * (leaving * (1.0 - share) - arriving * share);
            low + (high - low) * share * share * (3.0 - 2.0 * share) + bend
        }
        (before, after) => before.or(after).map_or(x, |point| point[1]),
    }
}

/// Each point with a slope that keeps the cubic through them monotone: the harmonic mean of the chords beside it.
fn curve_rows(points: &[[f32; 2]]) -> Vec<[f32; 4]> {
    let chord = |index: usize| {
        let ([x0, y0], [x1, y1]) = (*points.get(index)?, *points.get(index + 1)?);
        (x1 > x0).then(|| (y1 - y0) / (x1 - x0))
    };
    let slope = |index: usize| match (index.checked_sub(1).and_then(chord), chord(index)) {
        (Some(before), Some(after)) if before * after > 0.0 => {
            2.0 * before * after / (before + after)
        }
        (Some(only), None) | (None, Some(only)) => only,
        _ => 0.0,
    };
    points
        .iter()
        .enumerate()
        .flat_map(|(index, &[x, y])| [[x, 0.0, 0.0, 0.0], [y, slope(index), 0.0, 0.0]])
        .collect()
}
