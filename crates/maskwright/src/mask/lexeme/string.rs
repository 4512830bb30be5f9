//! The lexeme mask of a string or any other regular terminal, from one state of its automaton.
//!
//! [`LexemeMasks::of_string`] looks it up, and on a miss computes it:
//!
//! - For a JSON string with a pattern, the context-dependent tokens are a subset of the free
//!   string's (`dependent`). If the pattern can refuse nothing more, as `^a` cannot after its `a`,
//!   the tokens inside are the free string's too.
//! - If no token can tell the state from the start state, they share a mask (`equivalence`).
//! - Otherwise `bulk` decides most tokens with bitsets, and `scan` tries the rest.
//!
//! Invariant: every token that can end the lexeme and be valid is inside, or context-dependent, or
//! under one of the `end_nodes`.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::equivalence::are_equivalent;
use super::scan::Scan;
use super::slices::total_states;
use super::{ContextDependent, LexemeMasks, TriePos};
use crate::json::spelling::MAX_BLANKS;
use crate::lexeme::{BlankKind, BoundedString, Decoder, Encoding, StringLexeme};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;
use crate::util::counts::Counts;
use crate::vocabulary::{TokenId, TokenSet, TrieNode, Vocabulary};

/// How a lexeme ends. This is all that its mask knows of the grammar around it.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::mask) enum Terminator {
    /// With a closing quote. JSON's punctuation follows, unless the string `ends_value`: it is the
    /// whole of a value embedded in a grammar, and anything may follow.
    Quote { ends_value: bool },
    /// With no byte of its own, before one of `follow`. After that, a non-ASCII character can occur
    /// only at or after one of `non_ascii_starts`.
    ///
    /// A token that stays inside is normally allowed, so its other readings do not matter. Near a
    /// maximum length it may not be, so tokens longer than [`safe_length`] are also listed as
    /// context-dependent.
    Before { follow: ByteSet, non_ascii_starts: ByteSet, safe_length: Option<u32> },
}

/// A length up to which every token fits under the string's maximum, or `None` if all tokens do.
///
/// It is part of the cache key, so it is rounded down to one of three values. They are heuristics,
/// exercised by the XML tool workloads of the `compare` benchmark.
pub(in crate::mask) fn safe_length(
    string: &BoundedString,
    chars: u32,
    vocabulary: &Vocabulary,
) -> Option<u32> {
    let fit = (string.length.max - chars).saturating_sub(string.lexeme.farthest() + 1);
    [24, 8, 0].into_iter().find(|&length| length <= fit && fit < vocabulary.longest())
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    /// [`StringLexeme::state_fingerprint`]: a hash of the automaton and its state.
    state: u128,
    decoder: Decoder,
    /// Whether `state` is the one after the half-written character, and not before it.
    is_ahead: bool,
    /// The mask covers the tokens under this node of the vocabulary's trie.
    node: TrieNode,
    terminator: Terminator,
}

/// The tokens under one trie node, divided for one state of a string. Bounds on length are not
/// applied.
pub(in crate::mask) struct StringMask {
    /// The tokens that stay inside the string and leave it a way to end.
    pub(in crate::mask) inside: Arc<TokenSet>,
    /// How many characters a token of `inside` commits the string to, beyond its own length. Under
    /// `[a-z]+-[0-9]`, `ab` commits it to 2 more and `ab-1` to none, so the range is `0..=2`.
    /// Tokens among `escaped` may fall below it. `MaskBuilder::add_inside` applies a maximum length
    /// with it.
    pub(in crate::mask) extra_chars: RangeInclusive<i64>,
    /// The most characters needed to end the string after a token of `inside`, not counting one
    /// that is half written.
    pub(in crate::mask) farthest: u32,
    /// The tokens of `inside` that hold a JSON escape, longest first.
    pub(in crate::mask) escaped: Arc<[TokenId]>,
    /// The tokens in which the string ends.
    pub(in crate::mask) dependent: Arc<ContextDependent>,
    /// Nodes of the vocabulary's trie where the string can end, each with the characters written by
    /// then. Too many tokens continue from these to copy them into `dependent`.
    pub(in crate::mask) end_nodes: Vec<(TriePos, u32)>,
    /// One for each kind of whitespace. They serve the free string, where many steps are spent.
    pub(in crate::mask) unions: Vec<Union>,
}

/// A precomputed union, which lets a free string's mask be written with one copy.
pub(in crate::mask) struct Union {
    /// The tokens that write some characters, close the string, and have only whitespace after
    /// that.
    pub(in crate::mask) closing: Arc<TokenSet>,
    /// Those together with [`StringMask::inside`].
    pub(in crate::mask) both: Arc<TokenSet>,
}

impl LexemeMasks {
    /// The mask for the tokens under `pos`, whose bytes after it are read from `state` and
    /// `decoder`. With [`Terminator::Before`], ending at `pos` itself is left to the caller.
    pub(in crate::mask) fn of_string(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        pos: TriePos,
        terminator: Terminator,
    ) -> Arc<StringMask> {
        let state_fingerprint = |state| lexeme.state_fingerprint(state, self.vocabulary.longest());
        let mut key = Key {
            state: state_fingerprint(state),
            decoder,
            is_ahead: false,
            node: pos.node,
            terminator,
        };
        // If every way to finish a half-written character leads to one state, its first bytes do
        // not matter. Leaving them out of the key lets such states share a mask.
        if let Some(without_bits) = decoder.without_bits()
            && let Some(Some(next)) = lexeme.common_next(state, decoder.candidates())
        {
            key = Key {
                state: state_fingerprint(next),
                decoder: without_bits,
                is_ahead: true,
                ..key
            };
        }
        self.counts.get_or_insert(&self.strings, key, || {
            if let (Terminator::Before { .. }, Decoder::Ready) = (terminator, decoder)
                && let Some(start) = lexeme.dfa().start().filter(|&start| start != state)
                && state_fingerprint(start) != key.state
                && are_equivalent(lexeme, [state, start], self.vocabulary.trie(), pos.node)
            {
                return self.of_string(lexeme, start, decoder, pos, terminator);
            }
            let is_json = lexeme.encoding() == Encoding::Json;
            Arc::new(match terminator {
                Terminator::Quote { .. } if is_json && !lexeme.dfa().is_any() => {
                    self.within_free_string(lexeme, state, decoder, pos, terminator)
                }
                Terminator::Quote { .. } if decoder == Decoder::Ready && pos == TriePos::ROOT => {
                    let mask = self.scan(lexeme, state, decoder, pos, Some(terminator));
                    let unions = BlankKind::ALL.iter().filter_map(|&kind| self.union(&mask, kind));
                    StringMask { unions: unions.collect(), ..mask }
                }
                _ => self.scan(lexeme, state, decoder, pos, Some(terminator)),
            })
        })
    }

    /// The tokens within a style's run of at most `room` more blanks, and those that leave it with
    /// one of `follow`.
    pub(in crate::mask) fn of_style_blanks(&self, room: u32, follow: ByteSet) -> Arc<StringMask> {
        // States are numbered breadth-first, so each one's number is the count of blanks read.
        let state = StateId::new((MAX_BLANKS - room) as usize);
        let terminator =
            Terminator::Before { follow, non_ascii_starts: ByteSet::ALL, safe_length: None };
        self.of_string(&self.style_blanks, state, Decoder::Ready, TriePos::ROOT, terminator)
    }

    fn union(&self, mask: &StringMask, kind: BlankKind) -> Option<Union> {
        let TokenSet::Dense(inside) = &*mask.inside else { return None };
        let punctuation = mask.dependent.punctuation(&self.vocabulary, kind);
        let closing = punctuation.tokens(punctuation.root(), Some(Counts::ANY)).1?.clone();
        let both = TokenSet::new(Some(inside.clone()), closing.iter().collect(), inside.0.len());
        Some(Union { closing, both })
    }

    /// The mask of a JSON string with a pattern. Whatever it accepts, the free string accepts too,
    /// with the closing quote in the same place.
    fn within_free_string(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        pos: TriePos,
        terminator: Terminator,
    ) -> StringMask {
        let free = self.of_string(&self.free, StateId::new(0), decoder, pos, terminator);
        let name = (decoder, pos.node, terminator);
        let dependent = self.dependent_among((name, &free.dependent), lexeme, state, decoder);
        let Some(states) = total_states(lexeme, state) else {
            return StringMask { dependent, ..self.scan(lexeme, state, decoder, pos, None) };
        };
        let distances = || states.iter().map(|&state| lexeme.shortest(state));
        let [nearest, farthest] =
            [distances().min(), distances().max()].map(Option::unwrap_or_default);
        StringMask {
            inside: free.inside.clone(),
            extra_chars: free.extra_chars.start() + i64::from(nearest)
                ..=free.extra_chars.end() + i64::from(farthest),
            farthest,
            escaped: free.escaped.clone(),
            dependent,
            end_nodes: Vec::new(),
            unions: Vec::new(),
        }
    }

    /// Computes a mask from the automaton. With no `terminator`, it finds only the tokens inside.
    fn scan(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        pos: TriePos,
        terminator: Option<Terminator>,
    ) -> StringMask {
        let bulk = (decoder == Decoder::Ready).then(|| self.bulk(lexeme, state, pos, terminator));
        Scan::new(&self.vocabulary, lexeme, terminator).run(state, decoder, pos, bulk.flatten())
    }
}

impl Weigh for StringMask {
    fn size_bytes(&self) -> usize {
        // A shared part is divided among those that hold it.
        self.inside.size_bytes() / Arc::strong_count(&self.inside)
            + self.dependent.size_bytes() / Arc::strong_count(&self.dependent)
            + size_of_val(&self.escaped[..]) / Arc::strong_count(&self.escaped)
            + size_of_val(&self.end_nodes[..])
            + self.unions.iter().map(|union| union.both.size_bytes()).sum::<usize>()
    }
}
