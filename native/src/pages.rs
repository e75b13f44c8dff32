//! Allocates planes and working space.

use crate::NativeError;

/// Allocates without aborting. The pages are mapped as they are first written, and so by all
/// threads at once.
pub fn zeroed<T: bytemuck::Zeroable>(length: usize) -> Result<Vec<T>, NativeError> {
    let needed = (length as u64).saturating_mul(size_of::<T>() as u64);
    let values = bytemuck::allocation::try_zeroed_vec(length);
    #[cfg(target_os = "linux")]
    let values = values.inspect(|values| ask_for_huge_pages(values));
    values.map_err(|()| NativeError::OutOfMemory(needed))
}

/// Faulting a plane in 4 KiB at a time takes longer than most passes, and many systems use huge
/// pages only on request.
#[cfg(target_os = "linux")]
#[allow(
    unsafe_code,
    reason = "the standard library cannot give the kernel this advice"
)]
fn ask_for_huge_pages<T>(values: &[T]) {
    const HUGE_PAGE: usize = 2 << 20;
    /// A multiple of every ordinary page size.
    const ALIGNMENT: usize = 64 << 10;
    let start = values.as_ptr().cast::<u8>();
    let bytes = size_of_val(values);
    if bytes >= 2 * HUGE_PAGE {
        let skipped = start.addr().next_multiple_of(ALIGNMENT) - start.addr();
        let length = (bytes - skipped) / ALIGNMENT * ALIGNMENT;
        // SAFETY: The range lies inside the allocation, and this advice changes no contents. A
        // refusal does no harm.
        unsafe {
            libc::madvise(
                start.wrapping_add(skipped).cast_mut().cast(),
                length,
                libc::MADV_HUGEPAGE,
            )
        };
    }
}
