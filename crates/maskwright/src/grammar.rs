//! A compiled constraint.

use std::fmt;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::constraint::Constraint;
use crate::json::options::SchemaOptions;
use crate::lexeme::LexemeCaches;
use crate::limits::Limits;
use crate::mask::Masker;
use crate::runner::Program;
use crate::util::cache::Weigh;
use crate::util::digest::text_bytes;
use crate::vocabulary::Vocabulary;

/// A constraint compiled for one vocabulary. It is immutable; clones share it, across threads too.
#[derive(Clone)]
pub struct Grammar(pub(crate) Arc<Compiled>);

pub(crate) struct Compiled {
    /// Never reused, so that it can be the key of the grammar's cached masks.
    pub(crate) id: u64,
    pub(crate) program: Program,
    pub(crate) masker: Arc<Masker>,
    pub(crate) lexemes: Arc<LexemeCaches>,
    /// `None` for a choice, whose program lists its members, and for a schema that is part of a
    /// larger constraint.
    pub(crate) source: Option<GrammarSource>,
    /// The work of compiling it, apart from parsing its text.
    pub(crate) compile_work: usize,
    pub(crate) limits: Limits,
}

/// What a grammar was compiled from. It is kept only so that the grammar can be explained.
pub(crate) struct GrammarSource {
    pub(crate) constraint: Constraint,
    pub(crate) options: SchemaOptions,
}

impl GrammarSource {
    fn heap_bytes(&self) -> usize {
        /// A resource's share of its map's nodes.
        const BYTES_PER_RESOURCE: usize = 128;
        let lists = match &self.constraint {
            Constraint::Tools(request) => size_of_val(&request.tools[..]),
            _ => 0,
        };
        let resources = self.options.resources.len() * BYTES_PER_RESOURCE;
        text_bytes((&self.constraint, &self.options)) + lists + resources
    }
}

impl Grammar {
    pub(crate) fn next_id() -> u64 {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        NEXT_ID.fetch_add(1, Ordering::Relaxed)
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
    /// That includes a copy of the constraint's text and resources, for [`Self::explain`].
    pub fn size_bytes(&self) -> usize {
        let source = self.0.source.as_ref().map_or(0, GrammarSource::heap_bytes);
        size_of::<Compiled>() + self.0.program.size_bytes() + source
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
