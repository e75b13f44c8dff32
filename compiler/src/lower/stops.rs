//! Gradients and curves, as the rows of uniforms that the prelude reads.

use crate::Key;
use std::collections::HashMap;
use std::sync::Arc;
use texgraph_graph_model::Value;

/// A gradient or a curve, laid out with two rows for each stop.
///
/// The first row holds the stop's position. The second holds a gradient's colour, or a curve's
/// height and slope.
pub(crate) struct Stops {
    pub(crate) rows: Vec<[f32; 4]>,
    pub(crate) key: Key,
}

impl Stops {
    fn new(rows: Vec<[f32; 4]>) -> Self {
        let numbers = rows.as_flattened().iter();
        let bytes: Vec<u8> = numbers.flat_map(|number| number.to_le_bytes()).collect();
        let key = Key::of(&[&bytes]);
        Self { rows, key }
    }
}

/// Every instance of a sub-graph shares its gradients, so they are laid out once, and found again
/// by their addresses. An entry holds its value, which keeps that address from being used again.
#[derive(Default)]
pub(super) struct Memo(HashMap<*const (), (Value, Arc<Stops>)>);

impl Memo {
    /// The layout of a value, if it is a gradient or a curve.
    pub(super) fn stops(&mut self, value: &Value) -> Option<Arc<Stops>> {
        match value {
            Value::Gradient(stops) => {
                Some(self.remember(stops.as_ptr().cast(), value, || gradient_rows(stops)))
            }
            Value::Curve(points) => {
                Some(self.remember(points.as_ptr().cast(), value, || curve_rows(points)))
            }
            _ => None,
        }
    }

    fn remember(
        &mut self,
        address: *const (),
        value: &Value,
        rows: impl FnOnce() -> Vec<[f32; 4]>,
    ) -> Arc<Stops> {
        let entry = self.0.entry(address);
        let (_, stops) = entry.or_insert_with(|| (value.clone(), Arc::new(Stops::new(rows()))));
        stops.clone()
    }
}

fn gradient_rows(stops: &[(f32, [f32; 4])]) -> Vec<[f32; 4]> {
    let mut rows = Vec::new();
    for &(position, colour) in stops {
        rows.push([position, 0.0, 0.0, 0.0]);
        rows.push(colour);
    }
    rows
}

fn curve_rows(points: &[[f32; 2]]) -> Vec<[f32; 4]> {
    let mut rows = Vec::new();
    for (index, &[x, y]) in points.iter().enumerate() {
        rows.push([x, 0.0, 0.0, 0.0]);
        rows.push([y, slope_at(points, index), 0.0, 0.0]);
    }
    rows
}

/// The height of a `Curve` at `x`, as a kernel reads it to within rounding, for a host that draws
/// one.
pub fn curve_at(points: &[[f32; 2]], x: f32) -> f32 {
    let next = points.partition_point(|point| point[0] <= x);
    let before = points[..next].last();
    let after = points.get(next);
    let (Some(&[start, low]), Some(&[end, high])) = (before, after) else {
        // A curve is level beyond its ends, and one with no points changes nothing.
        return before.or(after).map_or(x, |point| point[1]);
    };

    // A cubic Hermite segment: a smooth step between the heights, bent by the slopes at its ends.
    let leaving = slope_at(points, next - 1);
    let arriving = slope_at(points, next);
    let width = end - start;
    let share = (x - start) / width;
    let bend = width * share * (1.0 - share) * (leaving * (1.0 - share) - arriving * share);
    low + (high - low) * share * share * (3.0 - 2.0 * share) + bend
}

/// A slope that keeps the curve monotone at a point: the harmonic mean of the chords beside it.
fn slope_at(points: &[[f32; 2]], index: usize) -> f32 {
    let before = index
        .checked_sub(1)
        .and_then(|index| chord_after(points, index));
    let after = chord_after(points, index);
    match (before, after) {
        (Some(before), Some(after)) if before * after > 0.0 => {
            2.0 * before * after / (before + after)
        }
        (Some(only), None) | (None, Some(only)) => only,
        _ => 0.0,
    }
}

/// The slope of the line from a point to the next, unless it is the last or the line is upright.
fn chord_after(points: &[[f32; 2]], index: usize) -> Option<f32> {
    let [x0, y0] = *points.get(index)?;
    let [x1, y1] = *points.get(index + 1)?;
    (x1 > x0).then(|| (y1 - y0) / (x1 - x0))
}
