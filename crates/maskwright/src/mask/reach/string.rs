//! The reach of a regular language from one state, whatever its bounds on length.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::equivalence::are_equivalent;
use super::scan::Scan;
use super::stretch::total_states;
use super::{Exits, Reaches, Spot};
use crate::json::spelling::MAX_BLANKS;
use crate::lexeme::{BlankKind, BoundedString, Decoder, Encoding, StringLexeme};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;
use crate::util::counts::Counts;
use crate::vocabulary::{TokenId, TokenSet, TrieNode, Vocabulary};

/// How a lexeme ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::mask) enum Exit {
    /// With a quote. Unless it `ends_value`, what follows that is JSON's punctuation.
    Quote { ends_value: bool },
    /// Before one of `follow`. No wide character can then come before one of `non_ascii_starts`.
    ///
    /// A token that the lexeme can hold is allowed, however else it might be read, unless it
    /// overruns the maximum length. So those longer than [`held_past`] are among the exits too.
    Before { follow: ByteSet, non_ascii_starts: ByteSet, held_past: Option<u32> },
}

/// A length up to which every token fits in what is left of a string, or `None` if all do. Each
/// length has a reach of its own, so there are few. Most tokens are within the greater ones.
pub(in crate::mask) fn held_past(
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
    exit: Exit,
}

pub(in crate::mask) struct StringReach {
    /// The tokens that the lexeme can hold.
    pub(in crate::mask) inside: Arc<TokenSet>,
    /// The characters that one of them writes, plus those then needed to end the lexeme, less
    /// its length as the vocabulary counts it. Tokens among `escaped` may fall below the range.
    pub(in crate::mask) overhang: RangeInclusive<i64>,
    /// The most characters that are needed after one of them, a half-written one aside.
    pub(in crate::mask) farthest: u32,
    /// Those that hold an escape, longest first.
    pub(in crate::mask) escaped: Arc<[TokenId]>,
    /// The other tokens that the lexeme can end in.
    pub(in crate::mask) exits: Arc<Exits>,
    /// Where it ends for more of them, in the vocabulary's own trie, and after how many characters.
    pub(in crate::mask) stops: Vec<(Spot, u32)>,
    /// Most steps are in a free string, which has one of these for each kind of whitespace, so that
    /// their masks are little but a copy.
    pub(in crate::mask) unions: Vec<Union>,
}

/// [`StringReach::inside`] with the tokens that write something and then close the string.
pub(in crate::mask) struct Union {
    pub(in crate::mask) closing: Arc<TokenSet>,
    pub(in crate::mask) both: Arc<TokenSet>,
}

impl Reaches {
    /// Of the tokens that go on past `spot`. To leave, one must first write something.
    pub(in crate::mask) fn of_string(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        spot: Spot,
        exit: Exit,
    ) -> Arc<StringReach> {
        let future = |state| lexeme.future(state, self.vocabulary.longest());
        let mut key = Key { state: future(state), decoder, is_ahead: false, node: spot.node, exit };
        // Half-written characters that all lead to one state need not be told apart.
        if let Some(anonymous) = decoder.anonymous()
            && let Some(Some(next)) = lexeme.common_next(state, decoder.candidates())
        {
            key = Key { state: future(next), decoder: anonymous, is_ahead: true, ..key };
        }
        self.strings.get_or_insert(key, || {
            if let (Exit::Before { .. }, Decoder::Ready) = (exit, decoder)
                && let Some(start) = lexeme.dfa().start().filter(|&start| start != state)
                && future(start) != key.state
                && are_equivalent(lexeme, [state, start], self.vocabulary.trie(), spot.node)
            {
                return self.of_string(lexeme, start, decoder, spot, exit);
            }
            let is_json = lexeme.encoding() == Encoding::Json;
            Arc::new(match exit {
                Exit::Quote { .. } if is_json && !lexeme.dfa().is_any() => {
                    self.within_free_string(lexeme, state, decoder, spot, exit)
                }
                Exit::Quote { .. } if decoder == Decoder::Ready && spot == Spot::ROOT => {
                    let reach = self.scan(lexeme, state, decoder, spot, Some(exit));
                    let unions = BlankKind::ALL.iter().filter_map(|&kind| self.union(&reach, kind));
                    StringReach { unions: unions.collect(), ..reach }
                }
                _ => self.scan(lexeme, state, decoder, spot, Some(exit)),
            })
        })
    }

    /// The tokens within a style's run of at most `room` more blanks, and those that leave it with
    /// one of `follow`.
    pub(in crate::mask) fn of_style_blanks(&self, room: u32, follow: ByteSet) -> Arc<StringReach> {
        // States are numbered breadth-first, so each one's number is the count of blanks read.
        let state = StateId::new((MAX_BLANKS - room) as usize);
        let exit = Exit::Before { follow, non_ascii_starts: ByteSet::ALL, held_past: None };
        self.of_string(&self.style_blanks, state, Decoder::Ready, Spot::ROOT, exit)
    }

    fn union(&self, reach: &StringReach, kind: BlankKind) -> Option<Union> {
        let TokenSet::Dense(inside) = &*reach.inside else { return None };
        let skeleton = reach.exits.skeleton(&self.vocabulary, kind);
        let closing = skeleton.tokens(skeleton.root(), Some(Counts::ANY)).1?.clone();
        let both = TokenSet::new(Some(inside.clone()), closing.iter().collect(), inside.0.len());
        Some(Union { closing, both })
    }

    /// Whatever a JSON string under a pattern takes, a free one takes too, and ends in the same place.
    fn within_free_string(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        spot: Spot,
        exit: Exit,
    ) -> StringReach {
        let free = self.of_string(&self.free, StateId::new(0), decoder, spot, exit);
        let name = (decoder, spot.node, exit);
        let exits = self.exits_among((name, &free.exits), lexeme, state, decoder);
        let Some(states) = total_states(lexeme, state) else {
            return StringReach { exits, ..self.scan(lexeme, state, decoder, spot, None) };
        };
        let distances = || states.iter().map(|&state| lexeme.shortest(state));
        let [nearest, farthest] =
            [distances().min(), distances().max()].map(Option::unwrap_or_default);
        StringReach {
            inside: free.inside.clone(),
            overhang: free.overhang.start() + i64::from(nearest)
                ..=free.overhang.end() + i64::from(farthest),
            farthest,
            escaped: free.escaped.clone(),
            exits,
            stops: Vec::new(),
            unions: Vec::new(),
        }
    }

    fn scan(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        spot: Spot,
        exit: Option<Exit>,
    ) -> StringReach {
        let bulk = (decoder == Decoder::Ready).then(|| self.bulk(lexeme, state, spot, exit));
        Scan::new(&self.vocabulary, lexeme, exit).run(state, decoder, spot, bulk.flatten())
    }
}

impl Weigh for StringReach {
    fn size_bytes(&self) -> usize {
        // What others hold too is split between all its holders.
        self.inside.size_bytes() / Arc::strong_count(&self.inside)
            + self.exits.size_bytes() / Arc::strong_count(&self.exits)
            + size_of_val(&self.escaped[..]) / Arc::strong_count(&self.escaped)
            + size_of_val(&self.stops[..])
            + self.unions.iter().map(|union| union.both.size_bytes()).sum::<usize>()
    }
}
