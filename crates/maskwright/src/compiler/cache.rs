//! The cache of compiled grammars.
//!
//! Invariants: a key covers all that its compile reads; only successful compiles are kept; and no
//! lock of the cache is held during a compile.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use dashmap::DashMap;

use crate::error::{CompileError, CompileErrorKind};
use crate::grammar::Grammar;
use crate::util::cache::{Cache, Weigh};

/// A BLAKE3 hash of a constraint and its options.
pub(super) type Key = [u8; 32];

type Compiled = Result<Grammar, CompileError>;

pub(super) struct GrammarCache {
    grammars: Cache<Key, Grammar>,
    /// A schema's key is taken from its parsed form, so that spacing does not change it. This maps
    /// a hash of the exact text to that key, which lets a repeated request skip the parsing.
    keys_by_text: Cache<Key, Key>,
    /// Lets threads that want the same grammar wait for one compile.
    in_progress: DashMap<Key, Arc<OnceLock<Compiled>>, foldhash::fast::RandomState>,
    requests: AtomicU64,
    misses: AtomicU64,
}

impl GrammarCache {
    pub(super) fn new(bytes: usize) -> Self {
        let for_texts = bytes / 32;
        Self {
            grammars: Cache::new(bytes - for_texts),
            keys_by_text: Cache::new(for_texts),
            in_progress: DashMap::default(),
            requests: AtomicU64::new(0),
            misses: AtomicU64::new(0),
        }
    }

    pub(super) fn get_by_text(&self, text_hash: Key) -> Option<Grammar> {
        let grammar = self.grammars.get(&self.keys_by_text.get(&text_hash)?)?;
        self.requests.fetch_add(1, Relaxed);
        Some(grammar)
    }

    pub(super) fn remember_text(&self, text_hash: Key, key: Key) {
        self.keys_by_text.insert(text_hash, key);
    }

    /// The cached grammar, or the result of another thread that is compiling it, or of `compile`.
    pub(super) fn get_or_wait(&self, key: Key, compile: impl Fn() -> Compiled) -> Compiled {
        self.requests.fetch_add(1, Relaxed);
        loop {
            if let Some(grammar) = self.grammars.get(&key) {
                return Ok(grammar);
            }
            let (slot, mut is_own) = (self.in_progress.entry(key).or_default().clone(), false);
            let result = slot.get_or_init(|| {
                is_own = true;
                self.insert(key, &compile)
            });
            self.in_progress.remove_if(&key, |_, current| Arc::ptr_eq(current, &slot));
            // If the thread that this one waited for was cancelled, this one takes over.
            if is_own || !result.as_ref().is_err_and(|it| *it.kind() == CompileErrorKind::Cancelled)
            {
                return result.clone();
            }
        }
    }

    /// The cached grammar, or the result of `compile`. It waits for no other thread.
    pub(super) fn get_or_compile(&self, key: Key, compile: impl FnOnce() -> Compiled) -> Compiled {
        self.requests.fetch_add(1, Relaxed);
        self.insert(key, compile)
    }

    fn insert(&self, key: Key, compile: impl FnOnce() -> Compiled) -> Compiled {
        self.grammars.get_or_try_insert(key, || {
            self.misses.fetch_add(1, Relaxed);
            compile()
        })
    }

    pub(super) fn hits_and_misses(&self) -> (u64, u64) {
        let misses = self.misses.load(Relaxed);
        (self.requests.load(Relaxed).saturating_sub(misses), misses)
    }

    pub(super) fn len(&self) -> usize {
        self.grammars.len()
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.grammars.size_bytes() + self.keys_by_text.size_bytes()
    }
}

impl Weigh for Key {
    fn size_bytes(&self) -> usize {
        0
    }
}
