//! The reach of a string lexeme from one state, whatever its length bounds.

use std::cmp::Reverse;
use std::ops::RangeInclusive;
use std::sync::{Arc, OnceLock};

use super::Masker;
use super::recipe::TokenSet;
use crate::Mask;
use crate::lexeme::{BLANKS, Decoded, Decoder, StringLexeme};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;
use crate::vocabulary::{Entry, TokenId, Trie, TrieNode, Vocabulary};

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    lexeme: u128,
    state: StateId,
    decoder: Decoder,
    /// Whether `state` is the one after the half-written character.
    is_ahead: bool,
    node: TrieNode,
}

pub(super) struct StringReach {
    /// The tokens that do not close the string.
    pub(super) inside: Arc<TokenSet>,
    /// The characters that one of them writes, plus those then needed to end the string, less
    /// its length as the vocabulary counts it. Tokens among `escaped` may fall below the range.
    pub(super) overhang: RangeInclusive<i64>,
    /// Those that hold a backslash, longest first.
    pub(super) escaped: Vec<TokenId>,
    /// The tokens that close the string, by what follows the quote.
    pub(super) exits: Trie,
    /// The same tokens by what precedes the quote, if anything does. Only keys need these.
    pub(super) endings: OnceLock<Vec<(Box<[u8]>, TokenId)>>,
}

/// A point in a string, relative to where a scan began.
#[derive(Clone, Copy)]
struct Point {
    state: StateId,
    decoder: Decoder,
    chars: u32,
    /// The fewest further characters that end the string.
    distance: u32,
    has_escape: bool,
}

enum Move {
    To(Point),
    Exit,
    Refused,
}

struct Scan<'s> {
    vocabulary: &'s Vocabulary,
    lexeme: &'s StringLexeme,
    inside: Vec<TokenId>,
    overhang: (i64, i64),
    escaped: Vec<TokenId>,
    exits: Vec<(&'s [u8], Entry)>,
}

impl Masker {
    /// Of the tokens under `node`, which is `depth` bytes into them.
    pub(super) fn string_reach(
        &self,
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
        node: TrieNode,
        depth: usize,
    ) -> Arc<StringReach> {
        let mut key =
            Key { lexeme: lexeme.dfa().fingerprint(), state, decoder, is_ahead: false, node };
        // Half-written characters that all lead to one state need not be told apart.
        if let Some(anonymous) = decoder.anonymous()
            && let Some(Some(next)) = lexeme.common_next(state, decoder.candidates())
        {
            key = Key { state: next, decoder: anonymous, is_ahead: true, ..key };
        }
        self.strings.get_or_insert(key, || {
            let start = Point { state, decoder, chars: 0, distance: 0, has_escape: false };
            Arc::new(self.scan_string(lexeme, start, node, depth))
        })
    }

    fn scan_string(
        &self,
        lexeme: &StringLexeme,
        start: Point,
        node: TrieNode,
        depth: usize,
    ) -> StringReach {
        let vocabulary = &self.vocabulary;
        let mut scan = Scan {
            vocabulary,
            lexeme,
            inside: Vec::new(),
            overhang: (i64::MAX, i64::MIN),
            escaped: Vec::new(),
            exits: Vec::new(),
        };
        let is_at_start = node == TrieNode::ROOT && start.decoder == Decoder::Ready;
        let bulk = is_at_start.then(|| self.bulk(lexeme, start.state)).flatten();
        if let Some(bulk) = &bulk {
            scan.overhang = (bulk.overhang.0.into(), bulk.overhang.1.into());
            Mask::new(&bulk.undecided.0).iter().for_each(|token| scan.try_token(start, token));
        }
        scan.explore(
            start,
            node,
            depth,
            ByteSet::ALL - bulk.as_ref().map_or(ByteSet::EMPTY, |bulk| bulk.first_bytes),
        );
        scan.escaped.sort_unstable_by_key(|&token| Reverse(vocabulary.letters().length(token)));
        let (least, most) = if scan.overhang.1 == i64::MIN { (0, 0) } else { scan.overhang };
        StringReach {
            inside: TokenSet::new(bulk.map(|bulk| bulk.inside), scan.inside, vocabulary),
            overhang: least.min(most)..=most,
            escaped: scan.escaped,
            exits: Trie::new(scan.exits),
            endings: OnceLock::new(),
        }
    }
}

impl Scan<'_> {
    #[inline]
    fn step(&self, from: Point, byte: u8) -> Move {
        let (decoded, decoder, chars) = match from.decoder.step(byte) {
            Some(Decoded::ClosingQuote) if self.lexeme.dfa().is_accepting(from.state) => {
                return Move::Exit;
            }
            Some(Decoded::ClosingQuote) | None => return Move::Refused,
            Some(decoded @ Decoded::Char(_)) => (decoded, Decoder::Ready, from.chars + 1),
            Some(decoded @ Decoded::Partial(decoder)) => (decoded, decoder, from.chars),
        };
        let has_escape = from.has_escape || byte == b'\\';
        let next = self.lexeme.step(from.state, decoded);
        next.map_or(Move::Refused, |(state, distance)| {
            Move::To(Point { state, decoder, chars, distance, has_escape })
        })
    }

    fn explore(&mut self, from: Point, node: TrieNode, depth: usize, bytes: ByteSet) {
        let trie = self.vocabulary.trie();
        for (byte, child) in trie.children(node, bytes) {
            match self.step(from, byte) {
                Move::To(next) => {
                    trie.at(child).iter().for_each(|entry| self.stays(entry.token, next));
                    self.explore(next, child, depth + 1, ByteSet::ALL);
                }
                Move::Exit => {
                    trie.under(child).iter().for_each(|entry| self.leaves(entry.token, from, depth))
                }
                Move::Refused => {}
            }
        }
    }

    fn try_token(&mut self, mut at: Point, token: TokenId) {
        for (depth, &byte) in self.vocabulary.text(token).iter().enumerate() {
            match self.step(at, byte) {
                Move::To(next) => at = next,
                Move::Exit => return self.leaves(token, at, depth),
                Move::Refused => return,
            }
        }
        self.stays(token, at);
    }

    #[inline]
    fn stays(&mut self, token: TokenId, end: Point) {
        let overhang = i64::from(end.chars + end.distance)
            - i64::from(self.vocabulary.letters().length(token));
        self.inside.push(token);
        self.overhang.1 = self.overhang.1.max(overhang);
        if end.has_escape {
            self.escaped.push(token)
        } else {
            self.overhang.0 = self.overhang.0.min(overhang)
        }
    }

    fn leaves(&mut self, token: TokenId, before_quote: Point, quote: usize) {
        let rest = &self.vocabulary.text(token)[quote + 1..];
        if rest
            .iter()
            .find(|&&byte| !BLANKS.contains(byte))
            .is_none_or(|byte| b",:]}".contains(byte))
        {
            self.exits.push((rest, Entry { token, skipped: before_quote.chars }));
        }
    }
}

impl Weigh for StringReach {
    fn size_bytes(&self) -> usize {
        let endings = self.exits.under(TrieNode::ROOT).len() * 48;
        self.inside.size_bytes()
            + size_of_val(&self.escaped[..])
            + self.exits.size_bytes()
            + endings
    }
}
