//! Cuts a plane into rectangles that threads can write at once.

/// A rectangle of a plane.
pub(crate) struct Tile<'a> {
    pub(crate) left: usize,
    pub(crate) top: usize,
    pub(crate) rows: Vec<&'a mut [f32]>,
}

/// Cuts a plane of this width into tiles of at most `columns` by `rows`, in reading order.
pub(crate) fn tiles(plane: &mut [f32], width: usize, [columns, rows]: [usize; 2]) -> Vec<Tile<'_>> {
    let mut tiles = Vec::new();
    for (index, strip) in plane.chunks_mut(width * rows).enumerate() {
        let first = tiles.len();
        let lefts = (0..width).step_by(columns);
        tiles.extend(lefts.map(|left| Tile {
            left,
            top: index * rows,
            rows: Vec::with_capacity(rows),
        }));
        for row in strip.chunks_mut(width) {
            for (tile, part) in tiles[first..].iter_mut().zip(row.chunks_mut(columns)) {
                tile.rows.push(part);
            }
        }
    }
    tiles
}
