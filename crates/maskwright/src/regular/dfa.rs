//! The minimal deterministic automaton of a set of strings.
//!
//! Invariants:
//! - Every state is reachable and can reach acceptance, so the empty language has no states.
//! - States are numbered breadth-first from 0, the start, so equal languages have identical
//!   automata.

use std::hash::{Hash, Hasher};
use std::iter;
use std::ops::RangeInclusive;
use std::sync::{Arc, LazyLock, OnceLock};

use super::char_classes::{CharClasses, ClassId};
use super::char_set::LAST_CODE;
use super::minimize::minimize;
use super::table::{StateId, Table};

/// Automata are compared and hashed by [`Dfa::fingerprint`].
pub(crate) struct Dfa {
    pub(super) table: Table,
    fingerprint: OnceLock<u128>,
}

impl PartialEq for Dfa {
    fn eq(&self, other: &Self) -> bool {
        self.fingerprint() == other.fingerprint()
    }
}

impl Eq for Dfa {}

impl Hash for Dfa {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.fingerprint().hash(state);
    }
}

impl Dfa {
    pub(super) fn new(table: &Table) -> Self {
        Self { table: minimize(table), fingerprint: OnceLock::new() }
    }

    /// Every string.
    pub(crate) fn any() -> Arc<Self> {
        static ANY: LazyLock<Arc<Dfa>> = LazyLock::new(|| {
            let mut table = Table::with_capacity(CharClasses::whole(), 1);
            table.push_state(true, iter::once(Some(StateId::new(0))));
            Arc::new(Dfa::new(&table))
        });
        Arc::clone(&ANY)
    }

    pub(crate) fn start(&self) -> Option<StateId> {
        self.table.states().next()
    }

    pub(crate) fn state_count(&self) -> usize {
        self.table.state_count()
    }

    pub(crate) fn class_count(&self) -> usize {
        self.table.char_classes.class_count()
    }

    /// The steps of work that it takes to go through the whole automaton.
    pub(crate) fn cell_count(&self) -> usize {
        self.state_count() * (self.class_count() + 8) + self.run_count()
    }

    pub(super) fn run_count(&self) -> usize {
        self.table.char_classes.run_count()
    }

    #[inline]
    pub(crate) fn class_of(&self, c: char) -> ClassId {
        self.table.char_classes.class_of_code(c.into())
    }

    /// The maximal runs of scalar values that meet `codes`, in order and clipped to it.
    pub(crate) fn runs(
        &self,
        codes: RangeInclusive<u32>,
    ) -> impl Iterator<Item = (RangeInclusive<u32>, ClassId)> {
        self.table.char_classes.runs(codes)
    }

    #[inline]
    pub(crate) fn next(&self, state: StateId, class: ClassId) -> Option<StateId> {
        self.table.next(state, class)
    }

    #[inline]
    pub(crate) fn is_accepting(&self, state: StateId) -> bool {
        self.table.is_accepting(state)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.state_count() == 0
    }

    pub(crate) fn is_any(&self) -> bool {
        self.state_count() == 1 && self.class_count() == 1 && self.matches("a")
    }

    pub(crate) fn matches(&self, text: &str) -> bool {
        let step = |state, c| self.next(state, self.class_of(c));
        let end = self.start().and_then(|start| text.chars().try_fold(start, step));
        end.is_some_and(|end| self.is_accepting(end))
    }

    /// A collision-resistant hash of the language.
    pub(crate) fn fingerprint(&self) -> u128 {
        *self.fingerprint.get_or_init(|| {
            // The encoding is unambiguous: the runs end at `LAST_CODE`, and each row ends with a
            // number that no class has.
            let mut content = Vec::new();
            let mut write = |word: u32| content.extend(word.to_le_bytes());
            for (codes, class) in self.runs(0..=LAST_CODE) {
                write(*codes.end());
                write(class.index() as u32);
            }
            for state in self.table.states() {
                for (class, target) in self.table.edges(state) {
                    write(class.index() as u32);
                    write(target.index() as u32);
                }
                write(u32::MAX - u32::from(self.is_accepting(state)));
            }
            let hash = blake3::hash(&content);
            u128::from_le_bytes(std::array::from_fn(|index| hash.as_bytes()[index]))
        })
    }

    pub(crate) fn size_bytes(&self) -> usize {
        size_of::<Self>() + self.table.heap_bytes()
    }
}
