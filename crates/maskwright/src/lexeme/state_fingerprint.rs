//! The key under which the masks of a lexeme's state are cached.
//!
//! Usually it is a hash of the automaton, the encoding and the state's id. Different automata never
//! share a key.
//!
//! In a large automaton, the id is replaced by the transitions within `max_token_len` characters,
//! since no token reaches further. For `(ab){1,5000}`, states far from both ends then share masks.
//!
//! Invariant: two states, of any lexemes, have the same fingerprint only if no text of up to
//! `max_token_len` characters tells them apart.

use super::string::StringLexeme;
use crate::regular::{ClassId, StateId};
use crate::util::digest::Digester;

/// In an automaton with fewer states than this times `max_token_len`, each state is simply its own
/// key, since few could be alike. Not tuned; it affects step times on patterns in the `corpus`
/// benchmark.
const MIN_STATES_PER_CHAR: usize = 4;
/// A state with more than this many nearby is its own key too. An untuned guess, to bound the work;
/// the `limits` example has large automata.
const MAX_STATES_TO_COMPARE: usize = 2_048;

impl StringLexeme {
    /// It is computed once for each state, so `max_token_len` must be the same in every call.
    pub(crate) fn state_fingerprint(&self, state: StateId, max_token_len: u32) -> u128 {
        *self.state_fingerprints[state.index()].get_or_init(|| {
            let mut digester = Digester::default();
            digester.add((self.dfa().fingerprint(), self.encoding()));
            let is_large = self.dfa().state_count() >= MIN_STATES_PER_CHAR * max_token_len as usize;
            if !is_large || self.describe_nearby(state, max_token_len, &mut digester).is_none() {
                digester.add(state);
            }
            digester.finish()
        })
    }

    /// Hashes the transitions of the states near `start`, which are renumbered in breadth-first
    /// order. `None` if there are too many.
    fn describe_nearby(
        &self,
        start: StateId,
        max_token_len: u32,
        into: &mut Digester,
    ) -> Option<()> {
        let (mut states, mut numbers) =
            (vec![(start, 0)], foldhash::HashMap::from_iter([(start, 0)]));
        for index in 0..MAX_STATES_TO_COMPARE {
            let Some(&(state, depth)) = states.get(index) else { return Some(()) };
            into.add(self.shortest(state));
            for class in
                (0..self.dfa().class_count()).map(ClassId::new).filter(|_| depth <= max_token_len)
            {
                into.add(self.next(state, class).map_or(u32::MAX, |next| {
                    *numbers.entry(next).or_insert_with(|| {
                        states.push((next, depth + 1));
                        states.len() as u32 - 1
                    })
                }));
            }
        }
        None
    }
}
