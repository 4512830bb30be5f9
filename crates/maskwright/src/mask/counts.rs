//! Counts the hits and misses of the mask cache, without an atomic write at every step.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

/// How many lookups a sequence counts by itself before it adds them to the totals. An untuned
/// guess; contention would show in the `batch` group of `cargo bench`.
const LOOKUPS_PER_REPORT: u32 = 64;

/// The totals over all of a compiler's matchers.
#[derive(Default)]
pub(crate) struct MaskCounts {
    pub(crate) hits: AtomicU64,
    pub(crate) misses: AtomicU64,
}

/// One sequence's lookups that are not in the totals yet. Dropping it adds them.
#[derive(Default)]
pub(super) struct PendingCounts {
    totals: Option<Arc<MaskCounts>>,
    lookups: u32,
    misses: u32,
}

impl PendingCounts {
    /// Must come before the first lookup.
    pub(super) fn report_to(&mut self, totals: &Arc<MaskCounts>) {
        self.totals.get_or_insert_with(|| totals.clone());
    }

    /// Returns `is_hit`.
    #[inline]
    pub(super) fn count(&mut self, is_hit: bool) -> bool {
        self.lookups += 1;
        self.misses += u32::from(!is_hit);
        if self.lookups == LOOKUPS_PER_REPORT {
            self.report();
        }
        is_hit
    }

    fn report(&mut self) {
        if let Some(totals) = &self.totals {
            totals.hits.fetch_add((self.lookups - self.misses).into(), Relaxed);
            totals.misses.fetch_add(self.misses.into(), Relaxed);
        }
        (self.lookups, self.misses) = (0, 0);
    }
}

impl Drop for PendingCounts {
    fn drop(&mut self) {
        self.report();
    }
}
