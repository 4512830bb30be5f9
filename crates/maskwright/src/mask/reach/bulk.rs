//! Decides most of the vocabulary for a permissive string state without trying tokens.
//!
//! After its first letter, a token may use only letters that the lexeme is known to accept for
//! that long: then it is allowed. Or it may use one that the lexeme never accepts again: then it
//! is not. Both sets come from the vocabulary's index of letters, and little is left between.

use std::sync::Arc;

use super::stretch::Classes;
use super::{Exit, Reaches, Spot};
use crate::lexeme::StringLexeme;
use crate::regular::{ClassId, Dfa, StateId};
use crate::util::byte_set::ByteSet;
use crate::vocabulary::TokenBits;
use crate::vocabulary::letters::{NON_ASCII, NON_ASCII_SPACE};

/// Walking the trie is quicker for first letters that begin under this share of the tokens.
const MIN_SHARE_OF_TOKENS: usize = 400;

/// Where in a token a letter stands.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum LetterPosition {
    First,
    Later,
}

/// Names a set of tokens that many lexemes have use for.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Key {
    Letters(LetterPosition, ByteSet),
    Misfits(u128, ClassId),
}

/// What is known of the tokens that go on with one of `next_bytes`.
pub(super) struct Bulk {
    pub(super) next_bytes: ByteSet,
    pub(super) inside: TokenBits,
    /// The least and most characters that end the string after one of `inside`.
    pub(super) distances: (u32, u32),
    /// These must be tried. All the others are refused.
    pub(super) undecided: TokenBits,
}

impl Reaches {
    /// Of the tokens past `spot`, if at most their first letter lies before it.
    pub(super) fn bulk(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        spot: Spot,
        exit: Option<Exit>,
    ) -> Option<Bulk> {
        let (vocabulary, index) = (&self.vocabulary, self.vocabulary.letters());
        let is_common = |tokens| tokens > vocabulary.width() / MIN_SHARE_OF_TOKENS;
        let under = vocabulary.trie().under(spot.node);
        if spot.depth > 1 || !is_common(under.len()) {
            return None;
        }
        let classes = Classes::new(vocabulary, lexeme);
        let groups = match *spot.path(vocabulary) {
            [letter @ ..0x80] => vec![(Some(state), ByteSet::of(&[letter]))],
            [] => classes.by_target(state, ByteSet::ALL),
            _ => return None,
        };
        // Any letter may follow one of these.
        let exit_letters = match exit {
            None => ByteSet::of(b"\\"),
            Some(Exit::Quote { .. }) => ByteSet::of(b"\"\\"),
            Some(Exit::Before { follow, .. }) if follow.iter().all(|byte| byte.is_ascii()) => {
                follow
            }
            Some(Exit::Before { follow, .. }) => {
                follow | ByteSet::of(&[NON_ASCII, NON_ASCII_SPACE])
            }
        };
        let mut bulk = None;
        for (next, first) in groups {
            let Some(next) = next.filter(|_| is_common(index.first_count(first))) else { continue };
            let usable = classes.usable(next);
            let Some(stretches) = classes.stretches(next, usable) else { continue };
            let Bulk { next_bytes, inside, distances, undecided } =
                bulk.get_or_insert_with(|| Bulk {
                    next_bytes: ByteSet::EMPTY,
                    inside: TokenBits::new(vocabulary.mask_words()),
                    distances: (u32::MAX, 0),
                    undecided: TokenBits::new(vocabulary.mask_words()),
                });
            let later = |letters| self.class(LetterPosition::Later, letters);
            let (mut held, mut doubtful) =
                (TokenBits::new(vocabulary.mask_words()), TokenBits::clone(&later(usable)));
            for stretch in stretches {
                let (known, short) =
                    (later(stretch.letters), index.up_to_length(stretch.depth.saturating_add(1)));
                held.combine_two(&known, short, |held, known, short| held | known & short);
                if stretch.is_exact {
                    doubtful.combine(&known, |doubtful, known| doubtful & !known);
                }
                for distance in stretch.states.into_iter().map(|state| lexeme.shortest(state)) {
                    *distances = (distances.0.min(distance), distances.1.max(distance));
                }
            }
            if let Some(class) = classes.main_non_ascii {
                let misfits = &self.misfits(lexeme.dfa(), class);
                let are_possible = if classes.takes_other_non_ascii { u32::MAX } else { 0 };
                held.combine(misfits, |held, misfits| held & !misfits);
                doubtful.combine(misfits, |doubtful, misfits| {
                    doubtful & !misfits | misfits & are_possible
                });
                for &token in vocabulary.partial_char_tokens() {
                    token.set_in(&mut held.0, false);
                    doubtful.insert(token);
                }
            }
            if let Some(Exit::Before { held_past: Some(length), .. }) = exit {
                let (staying, short) =
                    (later(ByteSet::ALL - exit_letters), index.up_to_length(length));
                held.combine_two(&staying, short, |held, staying, short| held & (staying | short));
            }
            let starting = self.class(LetterPosition::First, first);
            doubtful.combine_two(
                &later(ByteSet::ALL - exit_letters),
                &held,
                |doubtful, staying, held| (doubtful | !staying) & !held,
            );
            inside.combine_two(&starting, &held, |inside, starting, held| inside | starting & held);
            undecided.combine_two(&starting, &doubtful, |undecided, starting, doubtful| {
                undecided | starting & doubtful
            });
            *next_bytes |= if spot.depth == 0 { first } else { ByteSet::ALL };
            if first.contains(NON_ASCII) {
                *next_bytes |= (0x80..=0xFF).collect();
                undecided.combine(
                    &self.class(LetterPosition::First, ByteSet::of(&[NON_ASCII_SPACE])),
                    |left, right| left | right,
                );
            }
        }
        bulk
    }

    /// The tokens that hold a whole [`NON_ASCII`] character that is not of the class.
    fn misfits(&self, dfa: &Dfa, class: ClassId) -> Arc<TokenBits> {
        self.classes.get_or_insert(Key::Misfits(dfa.fingerprint(), class), || {
            let mut misfits = TokenBits::new(self.vocabulary.mask_words());
            let others =
                self.vocabulary.letters().non_ascii().filter(|&(c, _)| dfa.class_of(c) != class);
            others.flat_map(|(_, tokens)| tokens).for_each(|&token| misfits.insert(token));
            Arc::new(misfits)
        })
    }

    fn class(&self, position: LetterPosition, letters: ByteSet) -> Arc<TokenBits> {
        let index = self.vocabulary.letters();
        self.classes.get_or_insert(Key::Letters(position, letters), || {
            Arc::new(if position == LetterPosition::First {
                index.starting_with(letters)
            } else {
                index.continuing_with(letters)
            })
        })
    }
}
