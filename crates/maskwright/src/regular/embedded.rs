//! Finished automata inside a pattern, presented as further states of its NFA.

use std::sync::Arc;

use super::char_classes::{CharClasses, ClassId};
use super::char_set::LAST_CODE;
use super::dfa::Dfa;
use super::nfa::{Action, NfaState};
use super::table::StateId;

/// One use of an automaton. Each of its states becomes two NFA states: an entry, which may also
/// skip to `exit` if the state accepts, and one that reads a character.
pub(super) struct Embedded {
    /// The state of the NFA that stands for it.
    pub(super) marker: NfaState,
    /// The number of its first NFA state.
    pub(super) first: usize,
    pub(super) dfa: Arc<Dfa>,
    /// The automaton's class for each of the pattern's.
    pub(super) classes: Arc<[ClassId]>,
    pub(super) exit: NfaState,
}

/// The automaton's class for each of the pattern's classes, which must refine them.
pub(super) fn classes_in(dfa: &Dfa, char_classes: &CharClasses) -> Arc<[ClassId]> {
    let mut classes = vec![ClassId::new(0); char_classes.class_count()];
    for (codes, class) in char_classes.runs(0..=LAST_CODE) {
        classes[class.index()] = dfa.table.char_classes.class_of_code(*codes.start());
    }
    classes.into()
}

impl Embedded {
    pub(super) fn end(&self) -> usize {
        self.first + 2 * self.dfa.state_count()
    }

    pub(super) fn enter(&self) -> Action<'_> {
        self.dfa.start().map_or(Action::Fork(&[]), |start| Action::Skip(self.way_into(start)))
    }

    pub(super) fn action(&self, state: NfaState) -> Action<'_> {
        let reading = NfaState::must(state.as_usize() + 1);
        match self.own_state(state) {
            own if state != self.way_into(own) => Action::Read,
            own if self.dfa.is_accepting(own) => Action::ForkInTwo([reading, self.exit]),
            _ => Action::Skip(reading),
        }
    }

    pub(super) fn read(&self, state: NfaState, class: ClassId) -> Option<NfaState> {
        self.dfa
            .next(self.own_state(state), self.classes[class.index()])
            .map(|next| self.way_into(next))
    }

    fn own_state(&self, state: NfaState) -> StateId {
        StateId::new((state.as_usize() - self.first) / 2)
    }

    fn way_into(&self, state: StateId) -> NfaState {
        NfaState::must(self.first + 2 * state.index())
    }
}
