//! The reach of a regular language from one state, whatever its bounds on length.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::{Reaches, Skeleton, Spot};
use crate::lexeme::{BLANKS, Decoded, Decoder, Encoding, StringLexeme};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;
use crate::vocabulary::letters::length_of;
use crate::vocabulary::{Entry, TokenId, TokenSet, Trie, TrieNode, Vocabulary};

/// More tokens than this that leave at one node are walked where they are, not copied.
const MAX_EXITS_TO_MERGE: usize = 64;

/// How a lexeme ends.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(in crate::mask) enum Exit {
    /// With a quote. Unless it `ends_value`, what follows that is JSON's punctuation.
    Quote { ends_value: bool },
    /// Before one of `follow`. No wide character can then come before one of `wide_openers`.
    Before { follow: ByteSet, wide_openers: ByteSet },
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
    pub(in crate::mask) escaped: Vec<TokenId>,
    /// The other tokens that the lexeme can end in, by what comes after the end.
    pub(in crate::mask) exits: Trie,
    /// Of `exits`, once a JSON walk has needed it.
    skeleton: OnceLock<Skeleton>,
    /// Where it ends for more of them, in the vocabulary's own trie, and after how many characters.
    pub(in crate::mask) stops: Vec<(Spot, u32)>,
    /// `exits` by what precedes the quote, if anything does. Only strings with rivals need these.
    pub(in crate::mask) endings: OnceLock<Vec<(Box<[u8]>, TokenId)>>,
}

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

struct Scan<'s> {
    vocabulary: &'s Vocabulary,
    lexeme: &'s StringLexeme,
    exit: Exit,
    /// The bytes and characters after which the lexeme could have ended on the way here.
    ends: Vec<(usize, u32)>,
    inside: Vec<TokenId>,
    overhang: (i64, i64),
    farthest: u32,
    escaped: Vec<TokenId>,
    exits: Vec<(&'s [u8], Entry)>,
    stops: Vec<(Spot, u32)>,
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
            let length = length_of(spot.path(&self.vocabulary));
            let start = Point { state, decoder, chars: 0, distance: 0, length, has_escape: false };
            Arc::new(self.scan_string(lexeme, start, spot, exit))
        })
    }

    fn scan_string(
        &self,
        lexeme: &StringLexeme,
        start: Point,
        spot: Spot,
        exit: Exit,
    ) -> StringReach {
        let vocabulary = &self.vocabulary;
        let mut scan = Scan {
            vocabulary,
            lexeme,
            exit,
            ends: Vec::new(),
            inside: Vec::new(),
            overhang: (i64::MAX, i64::MIN),
            farthest: 0,
            escaped: Vec::new(),
            exits: Vec::new(),
            stops: Vec::new(),
        };
        let bulk = (start.decoder == Decoder::Ready)
            .then(|| self.bulk(lexeme, start.state, spot, exit))
            .flatten();
        if let Some(bulk) = &bulk {
            let (nearest, farthest) = bulk.distances;
            scan.overhang =
                (i64::from(nearest) - spot.depth as i64, i64::from(farthest) - spot.depth as i64);
            scan.farthest = farthest;
            bulk.undecided
                .as_mask()
                .iter()
                .for_each(|token| scan.try_token(start, token, spot.depth));
        }
        scan.explore(
            start,
            spot,
            ByteSet::ALL - bulk.as_ref().map_or(ByteSet::EMPTY, |bulk| bulk.next_bytes),
        );
        scan.escaped.sort_unstable_by_key(|&token| Reverse(vocabulary.letters().length(token)));
        let (least, most) = if scan.overhang.1 == i64::MIN { (0, 0) } else { scan.overhang };
        StringReach {
            inside: TokenSet::new(
                bulk.map(|bulk| bulk.inside),
                scan.inside,
                vocabulary.mask_words(),
            ),
            overhang: least.min(most)..=most,
            farthest: scan.farthest,
            escaped: scan.escaped,
            exits: Trie::new(scan.exits),
            skeleton: OnceLock::new(),
            stops: scan.stops,
            endings: OnceLock::new(),
        }
    }
}

impl Scan<'_> {
    /// Also notes whether the lexeme can end here, `depth` bytes into a token that has `byte` next.
    #[inline(always)]
    fn step(&mut self, from: Point, byte: u8, depth: usize) -> Option<Point> {
        let is_accepting =
            || from.decoder == Decoder::Ready && self.lexeme.dfa().is_accepting(from.state);
        match self.exit {
            Exit::Quote { .. } if byte == b'"' && is_accepting() => {
                self.ends.push((depth + 1, from.chars))
            }
            Exit::Before { follow, .. }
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
        let has_escape =
            from.has_escape || byte == b'\\' && self.lexeme.encoding() == Encoding::Json;
        Some(Point {
            state,
            decoder,
            chars,
            distance,
            length: from.length + length_of(&[byte]),
            has_escape,
        })
    }

    fn explore(&mut self, from: Point, spot: Spot, bytes: ByteSet) {
        let (trie, ends) = (self.vocabulary.trie(), self.ends.len());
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
                Exit::Quote { ends_value } => {
                    ends_value
                        || text[depth..]
                            .iter()
                            .find(|&&byte| !BLANKS.contains(byte))
                            .is_none_or(|byte| b",:]}".contains(byte))
                }
                Exit::Before { wide_openers, .. } => {
                    text[refused].is_ascii()
                        || text[depth..=refused].iter().any(|&byte| wide_openers.contains(byte))
                }
            };
            self.exits
                .extend(is_possible.then_some((&text[depth..], Entry { token, skipped: chars })));
        }
    }
}

impl StringReach {
    #[inline]
    pub(in crate::mask) fn skeleton(&self, vocabulary: &Vocabulary) -> &Skeleton {
        let words = vocabulary.mask_words();
        self.skeleton.get_or_init(|| Skeleton::new(&self.exits, Spot::ROOT, true, words))
    }
}

impl Weigh for StringReach {
    fn size_bytes(&self) -> usize {
        // What the skeleton and the endings may come to take.
        let lazy = self.exits.under(TrieNode::ROOT).len() * 96;
        let lists = size_of_val(&self.escaped[..]) + size_of_val(&self.stops[..]);
        self.inside.size_bytes() + lists + self.exits.size_bytes() + lazy
    }
}
