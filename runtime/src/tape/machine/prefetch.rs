//! Brings the texels of a later batch into cache while this one computes.
//!
//! A strip's rows lie too far apart for the processor to foresee them. Asking for all of a row at
//! once would stall just as reading it does, so the requests are spread between the instructions.

const LINE_BYTES: usize = 64;

#[derive(Default)]
pub(super) struct Prefetcher {
    /// The next and the end address of each run that is still to be fetched.
    runs: Vec<(*const u8, *const u8)>,
    lines_per_step: usize,
}

impl Prefetcher {
    /// Replaces what is to be fetched, and spreads it over this many steps.
    pub(super) fn aim<'a>(&mut self, runs: impl Iterator<Item = &'a [u32]>, steps: usize) {
        self.runs.clear();
        let mut lines = 0;
        for run in runs {
            lines += size_of_val(run) / LINE_BYTES;
            self.runs
                .push((run.as_ptr().cast(), run.as_ptr_range().end.cast()));
        }
        self.lines_per_step = lines.div_ceil(steps);
    }

    #[inline(always)]
    pub(super) fn step(&mut self) {
        let Some((next, end)) = self.runs.last_mut() else {
            return;
        };
        for _ in 0..self.lines_per_step {
            prefetch(*next);
            *next = next.wrapping_add(LINE_BYTES);
            if next >= end {
                self.runs.pop();
                return;
            }
        }
    }
}

#[cfg(target_arch = "x86_64")]
#[allow(unsafe_code, reason = "the instruction has no safe form")]
#[inline(always)]
fn prefetch(address: *const u8) {
    use std::arch::x86_64::{_MM_HINT_T1, _mm_prefetch};
    // SAFETY: Every x86-64 processor has SSE, and a prefetch is only a hint, whatever its address.
    unsafe { _mm_prefetch::<_MM_HINT_T1>(address.cast()) }
}

#[cfg(not(target_arch = "x86_64"))]
fn prefetch(_: *const u8) {}
