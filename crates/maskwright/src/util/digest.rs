//! 128-bit hashes that are used in place of the data, as cache keys and for equality.
//!
//! Invariant: [`digest`] has a secret seed for each process, so its results must never be stored or
//! sent elsewhere.

use std::hash::{BuildHasher, RandomState};
use std::sync::LazyLock;

/// Secret and per process, so that inputs cannot be chosen to collide.
static SEED: LazyLock<u64> = LazyLock::new(|| RandomState::new().hash_one(0u8));

#[inline]
pub(crate) fn digest(bytes: &[u8]) -> u128 {
    xxhash_rust::xxh3::xxh3_128_with_seed(bytes, *SEED)
}

/// Gathers values to be digested together. Its buffer is kept between uses.
#[derive(Debug, Default)]
pub(crate) struct Digester(Vec<u8>);

impl Digester {
    #[inline]
    pub(crate) fn finish(&mut self) -> u128 {
        let result = digest(&self.0);
        self.0.clear();
        result
    }

    /// A cryptographic hash, for the keys of constraints and automata. Clients choose those freely,
    /// and could gain by a collision with another's.
    pub(crate) fn finish_blake3(&mut self) -> [u8; 32] {
        blake3::hash(&std::mem::take(&mut self.0)).into()
    }

    #[inline]
    pub(crate) fn add(&mut self, value: impl std::hash::Hash) -> &mut Self {
        value.hash(self);
        self
    }
}

impl From<Vec<u8>> for Digester {
    fn from(bytes: Vec<u8>) -> Self {
        Self(bytes)
    }
}

/// The length of all the strings in a value.
pub(crate) fn text_bytes(value: impl std::hash::Hash) -> usize {
    struct Counter(usize);

    impl std::hash::Hasher for Counter {
        fn write(&mut self, bytes: &[u8]) {
            self.0 += bytes.len();
        }

        // Terminators, flags, lengths and discriminants.
        fn write_u8(&mut self, _: u8) {}
        fn write_usize(&mut self, _: usize) {}

        fn finish(&self) -> u64 {
            self.0 as u64
        }
    }

    let mut counter = Counter(0);
    value.hash(&mut counter);
    counter.0
}

impl std::hash::Hasher for Digester {
    #[inline]
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        digest(&self.0) as u64
    }
}
