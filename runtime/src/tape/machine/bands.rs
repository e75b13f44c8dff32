//! Shares the rows of a pass between workers.
//!
//! Each worker starts on a run of bands of its own, since two that touch one fresh huge page would
//! both clear it. One that runs out takes from the far end of the longest run that is left.

use crate::chain::ROWS_PER_BAND_ROW;
use std::collections::VecDeque;
use std::ops::Range;
use std::sync::Mutex;

/// About how many texels a worker takes at a time.
const BAND_TEXELS: usize = 256 << 10;
/// A small image has thinner bands, so that the workers still finish together.
const MIN_BANDS_PER_THREAD: usize = 4;
/// The same where bands pass through scratch space, which should stay in the processor's cache.
const SCRATCH_TEXELS: usize = 64 << 10;
/// What a strip has computed for its columns and cells serves too few rows in a thinner band.
const LEAST_STRIP_ROWS: usize = 16;

/// The rows of each band, to compute so many rows of an image of this size.
pub(super) fn band_rows(
    [width, height]: [usize; 2],
    rows: usize,
    threads: usize,
    has_scratch: bool,
) -> usize {
    let wanted = if has_scratch {
        let wanted = (SCRATCH_TEXELS / width).max(LEAST_STRIP_ROWS);
        wanted.min(height / (ROWS_PER_BAND_ROW * threads))
    } else {
        (BAND_TEXELS / width).min(height / (MIN_BANDS_PER_THREAD * threads))
    };
    wanted.min(rows.div_ceil(threads)).max(1)
}

/// The bands that no worker has taken yet.
pub(super) struct Bands<'a> {
    shares: Mutex<Vec<VecDeque<Band<'a>>>>,
    workers: usize,
}

pub(super) struct Band<'a> {
    pub rows: Range<usize>,
    /// Those rows of each whole plane.
    pub targets: Vec<&'a mut [f32]>,
}

impl<'a> Bands<'a> {
    pub(super) fn new(
        targets: Vec<&'a mut [f32]>,
        width: usize,
        rows: Range<usize>,
        band_rows: usize,
        threads: usize,
    ) -> Self {
        let count = rows.len().div_ceil(band_rows);
        let workers = threads.min(count);

        let mut parts: Vec<_> = targets
            .into_iter()
            .map(|plane| plane.chunks_mut(band_rows * width))
            .collect();
        let mut shares: Vec<_> = (0..workers).map(|_| VecDeque::new()).collect();
        for band in 0..count {
            let first_row = rows.start + band * band_rows;
            shares[band * workers / count].push_back(Band {
                rows: first_row..rows.end.min(first_row + band_rows),
                targets: parts.iter_mut().filter_map(Iterator::next).collect(),
            });
        }
        Self {
            shares: Mutex::new(shares),
            workers,
        }
    }

    pub(super) fn workers(&self) -> usize {
        self.workers
    }

    /// The next band for a worker, until there are none.
    pub(super) fn take(&self, worker: usize) -> Option<Band<'a>> {
        let mut shares = self.shares.lock().ok()?;
        if let Some(band) = shares[worker].pop_front() {
            return Some(band);
        }
        let longest = shares.iter_mut().max_by_key(|share| share.len())?;
        longest.pop_back()
    }
}
