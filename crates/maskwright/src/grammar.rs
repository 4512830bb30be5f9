//! A compiled constraint.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::limits::Limits;
use crate::mask::Masker;
use crate::runner::Program;
use crate::util::cache::Weigh;
use crate::vocabulary::Vocabulary;

/// A constraint compiled for one vocabulary. It is immutable; clones share it, across threads too.
#[derive(Clone)]
pub struct Grammar(pub(crate) Arc<Compiled>);

pub(crate) struct Compiled {
    /// Never reused, so that remembered masks cannot be taken for another grammar's.
    pub(crate) id: u64,
    pub(crate) program: Program,
    pub(crate) masker: Arc<Masker>,
    /// What compiling it cost once its text was parsed.
    pub(crate) compile_work: usize,
    pub(crate) limits: Limits,
}

impl Grammar {
    pub(crate) fn new(
        program: Program,
        masker: Arc<Masker>,
        compile_work: usize,
        limits: Limits,
    ) -> Self {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        Self(Arc::new(Compiled {
            id: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            program,
            masker,
            compile_work,
            limits,
        }))
    }

    /// The vocabulary that the masks are over.
    #[inline]
    pub fn vocabulary(&self) -> &Vocabulary {
        self.0.masker.vocabulary()
    }

    /// The first few texts that the constraint offers and that the vocabulary has no tokens for.
    /// The branches that need them are left out. A vocabulary that has every byte writes any text.
    pub fn unwritable_texts(&self) -> &[String] {
        &self.0.program.coverage().unwritable
    }

    /// The memory that the grammar keeps alive, apart from its vocabulary and compiler's caches.
    pub fn size_bytes(&self) -> usize {
        size_of::<Compiled>() + self.0.program.size_bytes()
    }
}

impl Weigh for Grammar {
    fn size_bytes(&self) -> usize {
        self.size_bytes()
    }
}

impl fmt::Debug for Grammar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grammar").field("size_bytes", &self.size_bytes()).finish_non_exhaustive()
    }
}
