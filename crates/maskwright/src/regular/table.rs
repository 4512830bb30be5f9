//! A dense transition table, and the breadth-first search that fills one.
//!
//! Invariant: every state has one cell for each class.

use std::hash::Hash;

use foldhash::{HashMap, HashMapExt};

use super::char_classes::{CharClasses, ClassId};
use super::meter::{AutomatonMeter, TooLarge};
use crate::util::id::id;

id! {
    /// A state of one automaton.
    StateId
}

/// Stands in a cell that has no transition.
const NOWHERE: StateId = StateId::new(u32::MAX as usize);

/// The work for a state besides its row, so that tables with few classes are charged enough. An
/// estimate; check it with the `limits` example.
const STEPS_PER_STATE: usize = 16;

/// A deterministic automaton that starts in state 0. It may have useless or equivalent states.
#[derive(Debug)]
pub(super) struct Table {
    pub(super) char_classes: CharClasses,
    targets: Vec<StateId>,
    accepting: Vec<bool>,
}

impl Table {
    pub(super) fn with_capacity(char_classes: CharClasses, states: usize) -> Self {
        let targets = Vec::with_capacity(states * char_classes.class_count());
        Self { char_classes, targets, accepting: Vec::with_capacity(states) }
    }

    /// Makes a state of every key that can be reached from `start`. For each, `expand` fills in a
    /// blank row of successors, one per class, and says whether the key accepts.
    pub(super) fn explore<K: Copy + Eq + Hash>(
        char_classes: CharClasses,
        start: K,
        meter: &AutomatonMeter,
        mut expand: impl FnMut(K, &mut [Option<K>]) -> Result<bool, TooLarge>,
    ) -> Result<Self, TooLarge> {
        // Only an initial capacity.
        const USUAL_STATES: usize = 28;
        let mut row = vec![None; char_classes.class_count()];
        let mut table = Self::with_capacity(char_classes, USUAL_STATES);
        let mut keys = vec![start];
        let mut states = HashMap::with_capacity(USUAL_STATES);
        states.insert(start, StateId::new(0));
        while let Some(&key) = keys.get(table.state_count()) {
            meter.spend(row.len() + STEPS_PER_STATE)?;
            let accepts = expand(key, &mut row)?;
            let targets = row.iter_mut().map(|cell| {
                let key = cell.take()?;
                Some(*states.entry(key).or_insert_with(|| {
                    keys.push(key);
                    StateId::new(keys.len() - 1)
                }))
            });
            table.push_state(accepts, targets);
        }
        Ok(table)
    }

    pub(super) fn push_state(&mut self, accepts: bool, row: impl Iterator<Item = Option<StateId>>) {
        self.accepting.push(accepts);
        self.targets.extend(row.map(|target| target.unwrap_or(NOWHERE)));
        debug_assert_eq!(self.targets.len(), self.state_count() * self.char_classes.class_count());
    }

    pub(super) fn state_count(&self) -> usize {
        self.accepting.len()
    }

    pub(super) fn states(&self) -> impl Iterator<Item = StateId> + use<> {
        (0..self.state_count()).map(StateId::new)
    }

    #[inline]
    pub(super) fn is_accepting(&self, state: StateId) -> bool {
        self.accepting[state.index()]
    }

    #[inline]
    pub(super) fn next(&self, state: StateId, class: ClassId) -> Option<StateId> {
        let target = self.targets[state.index() * self.char_classes.class_count() + class.index()];
        (target != NOWHERE).then_some(target)
    }

    /// The transitions that leave `state`.
    pub(super) fn edges(&self, state: StateId) -> impl Iterator<Item = (ClassId, StateId)> {
        let width = self.char_classes.class_count();
        let row = self.targets[state.index() * width..][..width].iter().copied();
        self.char_classes.classes().zip(row).filter(|&(_, target)| target != NOWHERE)
    }

    pub(super) fn heap_bytes(&self) -> usize {
        let cells = self.targets.capacity() * size_of::<StateId>();
        cells + self.accepting.capacity() + self.char_classes.heap_bytes()
    }
}
