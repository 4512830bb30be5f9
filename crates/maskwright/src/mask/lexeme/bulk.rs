//! Decides most tokens for a permissive string state with bitsets, without trying them.
//!
//! The vocabulary's index gives the tokens that begin with certain letters, and those that continue
//! with only certain letters. Take `[A-Z][a-z]{0,7}` at its start, where a capital leads to a state
//! that accepts any 7 lowercase letters:
//!
//! - Inside: begins with a capital AND continues in lowercase AND has length at most 8.
//! - Refused: continues with a letter that is never accepted again, such as a digit, or is all of
//!   the above but too long.
//! - Undecided: the rest that begin with a capital, such as tokens with a backslash. `scan` tries
//!   those.
//!
//! `slices` finds the letters and the length from the automaton.
//!
//! Invariant: a token is put inside, or refused, only if that is certain. Leaving more undecided
//! costs only time.

use std::sync::Arc;

use super::slices::Classes;
use super::{LexemeMasks, Terminator, TriePos};
use crate::lexeme::StringLexeme;
use crate::regular::{ClassId, Dfa, StateId};
use crate::util::byte_set::ByteSet;
use crate::vocabulary::TokenBits;
use crate::vocabulary::letters::{NON_ASCII, NON_ASCII_SPACE};

/// A group of first letters that begins less than one in this many of all tokens is left to the
/// trie walk. A heuristic, exercised by the p99.9 step of `corpus` and the regex rows of `kinds`.
const MIN_SHARE_OF_TOKENS: usize = 400;

/// Where in a token a letter stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LetterPosition {
    First,
    Later,
}

/// The cache key of a bitset that many lexemes use.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Letters(LetterPosition, ByteSet),
    Outsiders(u128, ClassId),
}

/// The result, for the tokens whose next byte is in `next_bytes`. It says nothing of the others.
pub(super) struct Bulk {
    pub(super) next_bytes: ByteSet,
    pub(super) inside: TokenBits,
    /// Bounds on the characters needed to end the string after a token of `inside`.
    pub(super) distances: (u32, u32),
    /// These must be tried. Tokens in neither set are refused.
    pub(super) undecided: TokenBits,
}

impl LexemeMasks {
    /// Decides tokens under `pos`. `None` if a walk is better, or if `pos` is past the first
    /// letter, since the index tells only a token's first letter from its later ones.
    pub(super) fn bulk(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        pos: TriePos,
        terminator: Option<Terminator>,
    ) -> Option<Bulk> {
        let (vocabulary, index) = (&self.vocabulary, self.vocabulary.letters());
        let is_common = |tokens| tokens > vocabulary.width() / MIN_SHARE_OF_TOKENS;
        let under = vocabulary.trie().under(pos.node);
        if pos.depth > 1 || !is_common(under.len()) {
            return None;
        }
        let classes = Classes::new(vocabulary, lexeme);
        // The first letters, grouped by the state that they lead to.
        let groups = match *pos.path(vocabulary) {
            [letter @ ..0x80] => vec![(Some(state), ByteSet::of(&[letter]))],
            [] => classes.by_target(state, ByteSet::ALL),
            _ => return None,
        };
        // These may begin an escape or end the lexeme, so the letters after them prove nothing.
        let unindexed = match terminator {
            None => ByteSet::of(b"\\"),
            Some(Terminator::Quote { .. }) => ByteSet::of(b"\"\\"),
            Some(Terminator::Before { follow, .. })
                if follow.iter().all(|byte| byte.is_ascii()) =>
            {
                follow
            }
            Some(Terminator::Before { follow, .. }) => {
                follow | ByteSet::of(&[NON_ASCII, NON_ASCII_SPACE])
            }
        };
        let mut bulk = None;
        for (next, first) in groups {
            let Some(next) = next.filter(|_| is_common(index.first_count(first))) else { continue };
            let usable = classes.usable(next);
            let Some(slices) = classes.slices(next, usable) else { continue };
            let Bulk { next_bytes, inside, distances, undecided } =
                bulk.get_or_insert_with(|| Bulk {
                    next_bytes: ByteSet::EMPTY,
                    inside: TokenBits::new(vocabulary.mask_words()),
                    distances: (u32::MAX, 0),
                    undecided: TokenBits::new(vocabulary.mask_words()),
                });
            let later = |letters| self.tokens_with_letters(LetterPosition::Later, letters);
            // Both sets judge a token by its letters after the first. `doubtful` starts as the
            // tokens whose letters could all still be accepted somewhere.
            let (mut accepted, mut doubtful) =
                (TokenBits::new(vocabulary.mask_words()), TokenBits::clone(&later(usable)));
            for slice in slices {
                let (known, short) =
                    (later(slice.letters), index.up_to_length(slice.depth.saturating_add(1)));
                accepted
                    .combine_two(&known, short, |accepted, known, short| accepted | known & short);
                if slice.is_exact {
                    doubtful.combine(&known, |doubtful, known| doubtful & !known);
                }
                for distance in slice.states.into_iter().map(|state| lexeme.shortest(state)) {
                    *distances = (distances.0.min(distance), distances.1.max(distance));
                }
            }
            if let Some(class) = classes.main_non_ascii {
                // `NON_ASCII` stood for one class only. Correct for the tokens with other
                // characters.
                let outsiders = &self.outsiders(lexeme.dfa(), class);
                let are_possible = if classes.takes_other_non_ascii { u32::MAX } else { 0 };
                accepted.combine(outsiders, |accepted, outsiders| accepted & !outsiders);
                doubtful.combine(outsiders, |doubtful, outsiders| {
                    doubtful & !outsiders | outsiders & are_possible
                });
                for &token in vocabulary.partial_char_tokens() {
                    token.set_in(&mut accepted.0, false);
                    doubtful.insert(token);
                }
            }
            if let Some(Terminator::Before { safe_length: Some(length), .. }) = terminator {
                // A long token that might end the lexeme must be tried, to find its suffixes.
                let (staying, short) =
                    (later(ByteSet::ALL - unindexed), index.up_to_length(length));
                accepted.combine_two(&staying, short, |accepted, staying, short| {
                    accepted & (staying | short)
                });
            }
            let starting = self.tokens_with_letters(LetterPosition::First, first);
            doubtful.combine_two(
                &later(ByteSet::ALL - unindexed),
                &accepted,
                |doubtful, staying, accepted| (doubtful | !staying) & !accepted,
            );
            inside.combine_two(&starting, &accepted, |inside, starting, accepted| {
                inside | starting & accepted
            });
            undecided.combine_two(&starting, &doubtful, |undecided, starting, doubtful| {
                undecided | starting & doubtful
            });
            *next_bytes |= if pos.depth == 0 { first } else { ByteSet::ALL };
            if first.contains(NON_ASCII) {
                *next_bytes |= (0x80..=0xFF).collect();
                undecided.combine(
                    &self.tokens_with_letters(
                        LetterPosition::First,
                        ByteSet::of(&[NON_ASCII_SPACE]),
                    ),
                    |left, right| left | right,
                );
            }
        }
        bulk
    }

    /// The tokens that hold a whole [`NON_ASCII`] character that is not in `class`.
    fn outsiders(&self, dfa: &Dfa, class: ClassId) -> Arc<TokenBits> {
        self.letter_sets.get_or_insert(Key::Outsiders(dfa.fingerprint(), class), || {
            let mut outsiders = TokenBits::new(self.vocabulary.mask_words());
            let others =
                self.vocabulary.letters().non_ascii().filter(|&(c, _)| dfa.class_of(c) != class);
            others.flat_map(|(_, tokens)| tokens).for_each(|&token| outsiders.insert(token));
            Arc::new(outsiders)
        })
    }

    /// The tokens that begin with one of `letters`, or that continue with only those.
    fn tokens_with_letters(&self, position: LetterPosition, letters: ByteSet) -> Arc<TokenBits> {
        let index = self.vocabulary.letters();
        self.letter_sets.get_or_insert(Key::Letters(position, letters), || {
            Arc::new(if position == LetterPosition::First {
                index.starting_with(letters)
            } else {
                index.continuing_with(letters)
            })
        })
    }
}
