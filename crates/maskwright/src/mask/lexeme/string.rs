//! The lexeme mask of a regular language from one state, whatever its bounds on length.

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

/// How a lexeme ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::mask) enum Terminator {
    /// With a quote. Unless it `ends_value`, what follows that is JSON's punctuation.
    Quote { ends_value: bool },
    /// Before one of `follow`. No wide character can then come before one of `non_ascii_starts`.
    ///
    /// A token that the lexeme can hold is allowed, however else it might be read, unless it
    /// overruns the maximum length. So those longer than [`safe_length`] are among the context-dependent tokens too.
    Before { follow: ByteSet, non_ascii_starts: ByteSet, safe_length: Option<u32> },
}

/// A length up to which every token fits in what is left of a string, or `None` if all do. Each
/// length has a lexeme mask of its own, so there are few. Most tokens are within the greater ones.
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
    /// The fingerprint of a state's future.
    state: u128,
    decoder: Decoder,
    /// Whether `state` is the one after the half-written character.
    is_ahead: bool,
    node: TrieNode,
    terminator: Terminator,
}

pub(in crate::mask) struct StringMask {
    /// The tokens that the lexeme can hold.
    pub(in crate::mask) inside: Arc<TokenSet>,
    /// The characters that one of them writes, plus those then needed to end the lexeme, less
    /// its length as the vocabulary counts it. Tokens among `escaped` may fall below the range.
    pub(in crate::mask) extra_chars: RangeInclusive<i64>,
    /// The most characters that are needed after one of them, a half-written one aside.
    pub(in crate::mask) farthest: u32,
    /// Those that hold an escape, longest first.
    pub(in crate::mask) escaped: Arc<[TokenId]>,
    /// The other tokens that the lexeme can end in.
    pub(in crate::mask) dependent: Arc<ContextDependent>,
    /// Where it ends for more of them, in the vocabulary's own trie, and after how many characters.
    pub(in crate::mask) end_nodes: Vec<(TriePos, u32)>,
    /// Most steps are in a free string, which has one of these for each kind of whitespace, so that
    /// their masks are little but a copy.
    pub(in crate::mask) unions: Vec<Union>,
}

/// [`StringMask::inside`] with the tokens that write something and then close the string.
pub(in crate::mask) struct Union {
    pub(in crate::mask) closing: Arc<TokenSet>,
    pub(in crate::mask) both: Arc<TokenSet>,
}

impl LexemeMasks {
    /// Of the tokens that go on past `pos`. To leave, one must first write something.
    pub(in crate::mask) fn of_string(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        pos: TriePos,
        terminator: Terminator,
    ) -> Arc<StringMask> {
        let future = |state| lexeme.future(state, self.vocabulary.longest());
        let mut key =
            Key { state: future(state), decoder, is_ahead: false, node: pos.node, terminator };
        // Half-written characters that all lead to one state need not be told apart.
        if let Some(anonymous) = decoder.anonymous()
            && let Some(Some(next)) = lexeme.common_next(state, decoder.candidates())
        {
            key = Key { state: future(next), decoder: anonymous, is_ahead: true, ..key };
        }
        self.strings.get_or_insert(key, || {
            if let (Terminator::Before { .. }, Decoder::Ready) = (terminator, decoder)
                && let Some(start) = lexeme.dfa().start().filter(|&start| start != state)
                && future(start) != key.state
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

    /// Whatever a JSON string under a pattern takes, a free one takes too, and ends in the same place.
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
        // What others hold too is split between all its holders.
        self.inside.size_bytes() / Arc::strong_count(&self.inside)
            + self.dependent.size_bytes() / Arc::strong_count(&self.dependent)
            + size_of_val(&self.escaped[..]) / Arc::strong_count(&self.escaped)
            + size_of_val(&self.end_nodes[..])
            + self.unions.iter().map(|union| union.both.size_bytes()).sum::<usize>()
    }
}
