//! Living under `ulimit -v` or `ulimit -d`, which count memory that is only reserved as if it were used.

/// The lower of the two caps, in bytes, if there is any.
fn cap() -> Option<usize> {
    let read = |resource| {
        let mut limit = libc::rlimit { rlim_cur: libc::RLIM_INFINITY, rlim_max: libc::RLIM_INFINITY };
        // SAFETY: the pointer is to a live `rlimit`, which a failed call leaves as it is.
        unsafe { libc::getrlimit(resource, &raw mut limit) };
        usize::try_from(limit.rlim_cur).ok().filter(|_| limit.rlim_cur != libc::RLIM_INFINITY)
    };
    [libc::RLIMIT_AS, libc::RLIMIT_DATA].into_iter().filter_map(read).min()
}

/// Cuts a number of threads, where 0 means one for each core, so that their stacks take at most an eighth of the cap.
pub(crate) fn affordable_threads(wanted: usize, stack_bytes: usize) -> usize {
    let Some(cap) = cap() else { return wanted };
    let wanted = if wanted == 0 { std::thread::available_parallelism().map_or(1, usize::from) } else { wanted };
    wanted.min((cap / 8).div_ceil(stack_bytes))
}

/// Under a cap, keeps the C library from reserving 64 MB for each further thread that allocates.
pub fn fit_allocator_to_cap() {
    #[cfg(target_env = "gnu")]
    if let Some(cap) = cap() {
        let arenas = i32::try_from(cap >> 30).unwrap_or(i32::MAX).max(1);
        // SAFETY: it only sets a number, under the allocator's own lock.
        unsafe { libc::mallopt(libc::M_ARENA_MAX, arenas) };
    }
}
