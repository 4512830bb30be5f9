//! Finds a string's reach by trying tokens.

use std::cmp::Reverse;

use super::bulk::Bulk;
use super::{Exit, Exits, Spot, StringReach};
use crate::lexeme::{BLANKS, Decoded, Decoder, StringLexeme};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::vocabulary::letters::length_of;
use crate::vocabulary::{Entry, TokenId, TokenSet, Vocabulary};

/// More tokens than this that leave at one node are walked where they are, not copied.
const MAX_EXITS_TO_MERGE: usize = 64;
/// Fewer children than this are quicker to try than to rule out by their bytes.
const MIN_CHILDREN_TO_FILTER: usize = 8;

/// A point in a lexeme, relative to where a scan began.
#[derive(Clone, Copy)]
struct Point {
    state: StateId,
    decoder: Decoder,
    chars: u32,
    /// The fewest further characters that end the lexeme.
    distance: u32,
    /// The length of the token so far, as the vocabulary counts it.
    length: u32,
    has_escape: bool,
}

pub(super) struct Scan<'s> {
    vocabulary: &'s Vocabulary,
    lexeme: &'s StringLexeme,
    /// `None` if only the tokens that stay inside are wanted.
    exit: Option<Exit>,
    /// By state, the bytes that are worth a step between two characters.
    next_bytes: foldhash::HashMap<StateId, ByteSet>,
    /// The bytes and characters after which the lexeme could have ended on the way here.
    ends: Vec<(usize, u32)>,
    inside: Vec<TokenId>,
    overhang: (i64, i64),
    farthest: u32,
    escaped: Vec<TokenId>,
    exits: Vec<(&'s [u8], Entry)>,
    stops: Vec<(Spot, u32)>,
}

impl<'s> Scan<'s> {
    pub(super) fn new(
        vocabulary: &'s Vocabulary,
        lexeme: &'s StringLexeme,
        exit: Option<Exit>,
    ) -> Self {
        let (next_bytes, ends, inside, escaped, exits, stops) = Default::default();
        let (overhang, farthest) = ((i64::MAX, i64::MIN), 0);
        Self {
            vocabulary,
            lexeme,
            exit,
            next_bytes,
            ends,
            inside,
            overhang,
            farthest,
            escaped,
            exits,
            stops,
        }
    }

    /// Of the tokens past `spot`. Only those that `bulk` has not decided are tried.
    pub(super) fn run(
        mut self,
        state: StateId,
        decoder: Decoder,
        spot: Spot,
        bulk: Option<Bulk>,
    ) -> StringReach {
        let vocabulary = self.vocabulary;
        let length = length_of(spot.path(vocabulary));
        let start = Point { state, decoder, chars: 0, distance: 0, length, has_escape: false };
        if let Some(Bulk { distances: (nearest, farthest), undecided, .. }) = &bulk {
            let overhang = |&distance| i64::from(distance) - spot.depth as i64;
            (self.overhang, self.farthest) = ((overhang(nearest), overhang(farthest)), *farthest);
            undecided.as_mask().iter().for_each(|token| self.try_token(start, token, spot.depth));
        }
        let decided = bulk.as_ref().map_or(ByteSet::EMPTY, |bulk| bulk.next_bytes);
        self.explore(start, spot, ByteSet::ALL - decided);
        self.escaped.sort_unstable_by_key(|&token| Reverse(vocabulary.letters().length(token)));
        let (least, most) = if self.overhang.1 == i64::MIN { (0, 0) } else { self.overhang };
        StringReach {
            inside: TokenSet::new(
                bulk.map(|bulk| bulk.inside),
                self.inside,
                vocabulary.mask_words(),
            ),
            overhang: least.min(most)..=most,
            farthest: self.farthest,
            escaped: self.escaped.into(),
            exits: Exits::new(self.exits, spot.depth),
            stops: self.stops,
            unions: Vec::new(),
        }
    }

    /// At least the bytes that the lexeme takes in `state`, or that may follow its end there.
    fn next_bytes(&mut self, state: StateId) -> ByteSet {
        *self.next_bytes.entry(state).or_insert_with(|| {
            let others = match self.exit {
                Some(Exit::Before { follow, .. }) if self.lexeme.dfa().is_accepting(state) => {
                    follow
                }
                _ => ByteSet::EMPTY,
            };
            self.lexeme.first_bytes(Some(state)) | others | const { ByteSet::of(b"\"\\") }
        })
    }

    /// Also notes whether the lexeme can end here, `depth` bytes into a token that has `byte` next.
    #[inline(always)]
    fn step(&mut self, from: Point, byte: u8, depth: usize) -> Option<Point> {
        let is_accepting =
            || from.decoder == Decoder::Ready && self.lexeme.dfa().is_accepting(from.state);
        match self.exit {
            Some(Exit::Quote { .. }) if byte == b'"' && is_accepting() => {
                self.ends.push((depth + 1, from.chars))
            }
            Some(Exit::Before { follow, .. })
                if from.chars > 0 && follow.contains(byte) && is_accepting() =>
            {
                self.ends.push((depth, from.chars))
            }
            _ => {}
        }
        let decoded = from.decoder.step(self.lexeme.encoding(), byte)?;
        let (state, distance) = self.lexeme.step(from.state, decoded)?;
        let (decoder, chars) = if let Decoded::Partial(decoder) = decoded {
            (decoder, from.chars)
        } else {
            (Decoder::Ready, from.chars + 1)
        };
        let has_escape = from.has_escape || byte == b'\\' && self.lexeme.encoding().is_quoted();
        Some(Point {
            state,
            decoder,
            chars,
            distance,
            length: from.length + length_of(&[byte]),
            has_escape,
        })
    }

    fn explore(&mut self, from: Point, spot: Spot, mut bytes: ByteSet) {
        let (trie, ends) = (self.vocabulary.trie(), self.ends.len());
        if ends == 0
            && from.decoder == Decoder::Ready
            && trie.child_count(spot.node) >= MIN_CHILDREN_TO_FILTER
        {
            bytes = bytes & self.next_bytes(from.state);
        }
        for (byte, child) in trie.children(spot.node, bytes) {
            if let Some(next) = self.step(from, byte, spot.depth) {
                trie.at(child).iter().for_each(|entry| self.stays(entry.token, next));
                if !trie.is_leaf(child) {
                    self.explore(next, spot.child(child), ByteSet::ALL);
                }
            } else if !self.ends.is_empty() {
                let is_crowded =
                    trie.under(spot.node).len() > MAX_EXITS_TO_MERGE && trie.under(child).len() > 1;
                if is_crowded
                    && let Some((_, chars)) = self.ends.pop_if(|(depth, _)| *depth == spot.depth)
                {
                    self.stops
                        .extend((!self.stops.contains(&(spot, chars))).then_some((spot, chars)));
                }
                if !self.ends.is_empty() {
                    trie.under(child).iter().for_each(|entry| self.leaves(entry.token, spot.depth));
                }
            }
            self.ends.truncate(ends);
        }
    }

    fn try_token(&mut self, start: Point, token: TokenId, depth: usize) {
        let mut bytes = self.vocabulary.text(token).iter().enumerate().skip(depth);
        match bytes.try_fold(start, |at, (depth, &byte)| self.step(at, byte, depth).ok_or(depth)) {
            Ok(end) => self.stays(token, end),
            Err(depth) => self.leaves(token, depth),
        }
        self.ends.clear();
    }

    #[inline(always)]
    fn stays(&mut self, token: TokenId, end: Point) {
        let overhang = i64::from(end.chars + end.distance) - i64::from(end.length);
        self.inside.push(token);
        if let Some(Exit::Before { held_past: Some(length), .. }) = self.exit
            && end.length > length
        {
            let text = self.vocabulary.text(token);
            let exit = |&(depth, chars): &_| (&text[depth..], Entry { token, prefix_chars: chars });
            self.exits.extend(self.ends.iter().map(exit));
        }
        self.farthest = self.farthest.max(end.distance - u32::from(end.decoder != Decoder::Ready));
        self.overhang.1 = self.overhang.1.max(overhang);
        if end.has_escape {
            self.escaped.push(token)
        } else {
            self.overhang.0 = self.overhang.0.min(overhang)
        }
    }

    /// Keeps each way for the lexeme to end in a token that it cannot hold, whose byte at `refused`
    /// is the first that it refuses.
    fn leaves(&mut self, token: TokenId, refused: usize) {
        let text = self.vocabulary.text(token);
        for &(depth, chars) in &self.ends {
            let is_possible = match self.exit {
                None => false,
                Some(Exit::Quote { ends_value }) => {
                    ends_value
                        || text[depth..]
                            .iter()
                            .find(|&&byte| !BLANKS.contains(byte))
                            .is_none_or(|byte| b",:]}".contains(byte))
                }
                Some(Exit::Before { held_past: Some(_), .. }) => true,
                Some(Exit::Before { non_ascii_starts, .. }) => {
                    text[refused].is_ascii()
                        || text[depth..=refused].iter().any(|&byte| non_ascii_starts.contains(byte))
                }
            };
            self.exits.extend(
                is_possible.then_some((&text[depth..], Entry { token, prefix_chars: chars })),
            );
        }
    }
}
