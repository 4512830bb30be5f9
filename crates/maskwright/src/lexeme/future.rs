//! Names a state by what can happen in the next few characters.

use super::string::StringLexeme;
use crate::regular::{ClassId, StateId};
use crate::util::digest::Digester;

/// An automaton with fewer states than this for each character of reach has few that look alike.
const MIN_STATES_PER_CHAR: usize = 4;
/// A state that reaches more than this many is taken to be like no other.
const MAX_STATES_TO_COMPARE: usize = 2_048;

impl StringLexeme {
    /// Equal for two states, of any lexemes, only if no text of up to `max_token_len` characters tells them
    /// apart. Most states of a long counted repeat are alike in that way, and so share their masks.
    ///
    /// `max_token_len` must be the same in every call.
    pub(crate) fn future(&self, state: StateId, max_token_len: u32) -> u128 {
        *self.futures[state.index()].get_or_init(|| {
            let mut digester = Digester::default();
            digester.add((self.dfa().fingerprint(), self.encoding()));
            let is_large = self.dfa().state_count() >= MIN_STATES_PER_CHAR * max_token_len as usize;
            if !is_large || self.describe_future(state, max_token_len, &mut digester).is_none() {
                digester.add(state);
            }
            digester.finish()
        })
    }

    /// Adds the rows of the states within reach, which are renumbered in the order that they are met.
    fn describe_future(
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
