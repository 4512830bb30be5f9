//! A concurrent map that stays within a number of bytes.
//!
//! It evicts by the CLOCK algorithm: keys wait in a queue, and one that has been read since it was
//! last at the front goes to the back again.
//!
//! Invariants:
//! - After each insertion, the entries' sizes sum to at most the capacity.
//! - The queue holds each key of the map once.

use std::collections::VecDeque;
use std::hash::Hash;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::{Mutex, PoisonError};

use dashmap::DashMap;

/// Memory that a cached value owns.
pub(crate) trait Weigh {
    fn size_bytes(&self) -> usize;
}

impl<T: Weigh> Weigh for std::sync::Arc<T> {
    fn size_bytes(&self) -> usize {
        size_of::<T>() + T::size_bytes(self)
    }
}

/// Values are shared pointers, so evicting one never disturbs whoever still holds it.
pub(crate) struct Cache<K, V> {
    entries: DashMap<K, Entry<V>, foldhash::fast::RandomState>,
    /// Keys, oldest first. Reads do not take this lock.
    clock: Mutex<VecDeque<K>>,
    bytes: AtomicUsize,
    capacity: usize,
}

struct Entry<V> {
    value: V,
    bytes: usize,
    read_lately: AtomicBool,
}

impl<K: Copy + Eq + Hash, V: Clone + Weigh> Cache<K, V> {
    /// An estimate of an entry's memory besides its value's, doubled for the spare capacity of the
    /// map and the queue. `tests/limits/caches.rs` compares the totals with a counting allocator.
    const ENTRY_OVERHEAD: usize = 2 * (2 * size_of::<K>() + size_of::<Entry<V>>()) + 32;

    pub(crate) fn new(capacity: usize) -> Self {
        Self {
            entries: DashMap::with_hasher_and_shard_amount(Default::default(), 64),
            clock: Mutex::default(),
            bytes: AtomicUsize::new(0),
            capacity,
        }
    }

    #[inline]
    pub(crate) fn get(&self, key: &K) -> Option<V> {
        let entry = self.entries.get(key)?;
        if !entry.read_lately.load(Relaxed) {
            entry.read_lately.store(true, Relaxed);
        }
        Some(entry.value.clone())
    }

    /// Holds no lock while `make` runs, so two threads may both run it.
    pub(crate) fn get_or_try_insert<E>(
        &self,
        key: K,
        make: impl FnOnce() -> Result<V, E>,
    ) -> Result<V, E> {
        if let Some(value) = self.get(&key) {
            return Ok(value);
        }
        let value = make()?;
        self.insert(key, value.clone());
        Ok(value)
    }

    pub(crate) fn get_or_insert(&self, key: K, make: impl FnOnce() -> V) -> V {
        let Ok(value) = self.get_or_try_insert::<std::convert::Infallible>(key, || Ok(make()));
        value
    }

    pub(crate) fn insert(&self, key: K, value: V) {
        let bytes = value.size_bytes() + Self::ENTRY_OVERHEAD;
        if bytes > self.capacity {
            return;
        }
        let mut clock = self.clock.lock().unwrap_or_else(PoisonError::into_inner);
        let mut total = self.size_bytes() + bytes;
        match self.entries.insert(key, Entry { value, bytes, read_lately: false.into() }) {
            Some(replaced) => total -= replaced.bytes,
            None => clock.push_back(key),
        }
        // Entries that were read lately are spared, but only for one round of the queue, so that
        // concurrent readers cannot keep this loop going.
        let mut reprieves = clock.len();
        while total > self.capacity
            && let Some(oldest) = clock.pop_front()
        {
            let is_idle =
                |_: &K, entry: &Entry<V>| !entry.read_lately.swap(false, Relaxed) || reprieves == 0;
            match self.entries.remove_if(&oldest, is_idle) {
                Some((_, evicted)) => total -= evicted.bytes,
                None => {
                    clock.push_back(oldest);
                    reprieves -= 1;
                }
            }
        }
        debug_assert!(total <= self.capacity);
        self.bytes.store(total, Relaxed);
    }

    pub(crate) fn len(&self) -> usize {
        self.entries.len()
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.bytes.load(Relaxed)
    }
}
