//! Counts the hits and misses of the caches of masks.
//!
//! The mask cache is read at every step, so each sequence counts its lookups privately and reports
//! them in batches. Lexeme masks are looked up only to compute a mask, and are counted directly.

use std::hash::Hash;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::util::cache::{Cache, Weigh};

/// How many lookups a sequence counts by itself before it adds them to the totals. Untuned. An untuned
/// guess; contention would show in the `batch` group of `cargo bench`.
const LOOKUPS_PER_REPORT: u32 = 64;

/// The totals over all of a compiler's matchers.
#[derive(Default)]
pub(crate) struct MaskCounts {
    hits: AtomicU64,
    misses: AtomicU64,
}

impl MaskCounts {
    pub(crate) fn hits_and_misses(&self) -> (u64, u64) {
        (self.hits.load(Relaxed), self.misses.load(Relaxed))
    }

    /// [`Cache::get_or_insert`], counted.
    pub(super) fn get_or_insert<K: Copy + Eq + Hash, V: Clone + Weigh>(
        &self,
        cache: &Cache<K, V>,
        key: K,
        make: impl FnOnce() -> V,
    ) -> V {
        let mut count = &self.hits;
        let value = cache.get_or_insert(key, || {
            count = &self.misses;
            make()
        });
        count.fetch_add(1, Relaxed);
        value
    }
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
