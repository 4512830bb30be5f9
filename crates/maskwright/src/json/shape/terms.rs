//! Interned conjunctions of schemas. If two rules both describe the property `a`, its value is the
//! term of both their subschemas.
//!
//! Invariants:
//! - No schema occurs twice in a term. So there are finitely many terms, and expanding a recursive
//!   schema ends.
//! - A term's id is greater than those of the terms that it extends.

use foldhash::HashMap;

use crate::json::schema::rules::Schema;
use crate::util::id::id;

id! {
    /// Schemas that a value must all satisfy, in the order in which they declare keys.
    TermId
}

impl TermId {
    pub(crate) const ANYTHING: Self = Self::new(0);
    pub(crate) const NOTHING: Self = Self::new(1);
}

/// No schema stands twice in a term, so however schemas recur there are finitely many.
pub(super) struct Terms {
    /// By term: an earlier term, and the one schema that this adds to it.
    links: Vec<(TermId, Schema)>,
    ids: HashMap<(TermId, Schema), TermId>,
}

impl Terms {
    pub(super) fn new() -> Self {
        let links = vec![(TermId::ANYTHING, Schema::ANYTHING), (TermId::ANYTHING, Schema::NOTHING)];
        Self { links, ids: HashMap::default() }
    }

    pub(super) fn and(&mut self, term: TermId, schema: Schema) -> TermId {
        if term == TermId::NOTHING || schema == Schema::NOTHING || self.includes(term, !schema) {
            return TermId::NOTHING;
        }
        if schema == Schema::ANYTHING || self.includes(term, schema) {
            return term;
        }
        *self.ids.entry((term, schema)).or_insert_with(|| {
            self.links.push((term, schema));
            TermId::new(self.links.len() - 1)
        })
    }

    pub(super) fn includes(&self, term: TermId, schema: Schema) -> bool {
        self.steps(term).any(|(_, member)| member == schema)
    }

    /// The term and each shorter one that it extends, with the schema that each ends in.
    pub(super) fn steps(&self, mut term: TermId) -> impl Iterator<Item = (TermId, Schema)> {
        std::iter::from_fn(move || {
            let (shorter, schema) = self.links[term.index()];
            (term != TermId::ANYTHING).then(|| (std::mem::replace(&mut term, shorter), schema))
        })
    }
}
