//! Computes a string's lexeme mask by running tokens through its automaton.
//!
//! It walks the vocabulary's trie, except for the part that `bulk` has covered. From that part it
//! tries only the tokens that `bulk` left undecided.
//!
//! Invariant: `ends` holds the places where the lexeme could have ended along the current path, and
//! no others. They become a token's suffixes when the lexeme refuses one of its later bytes.

use std::cmp::Reverse;

use super::bulk::Bulk;
use super::{ContextDependent, StringMask, Terminator, TriePos};
use crate::lexeme::{BLANKS, Decoded, Decoder, StringLexeme};
use crate::regular::StateId;
use crate::util::byte_set::ByteSet;
use crate::vocabulary::letters::length_of;
use crate::vocabulary::{Entry, TokenId, TokenSet, Vocabulary};

/// If the lexeme can end at a node with more tokens than this under it, the node is recorded in
/// `end_nodes` and its tokens are not copied. A heuristic, exercised by the grammar rows of the
/// `kinds` benchmark.
const MAX_DEPENDENT_TO_COPY: usize = 64;
/// A node with fewer children than this has them all tried, without first looking up which bytes
/// the state accepts. A heuristic, exercised by the p99.9 step of the `corpus` benchmark.
const MIN_CHILDREN_TO_FILTER: usize = 8;

/// The lexeme's state partway through a token.
#[derive(Clone, Copy)]
struct ScanState {
    state: StateId,
    decoder: Decoder,
    /// The whole characters read since the scan began.
    chars: u32,
    /// The fewest further characters that end the lexeme.
    distance: u32,
    /// The length of the token so far, as the vocabulary's index counts it.
    length: u32,
    has_escape: bool,
}

pub(super) struct Scan<'s> {
    vocabulary: &'s Vocabulary,
    lexeme: &'s StringLexeme,
    /// `None` if only the tokens that stay inside are wanted.
    terminator: Option<Terminator>,
    /// Memoizes [`Self::next_bytes`].
    next_bytes: foldhash::HashMap<StateId, ByteSet>,
    /// For each place where the lexeme could have ended: the bytes of the token before it, and the
    /// characters written.
    ends: Vec<(usize, u32)>,
    /// This field and those below become the [`StringMask`].
    inside: Vec<TokenId>,
    extra_chars: (i64, i64),
    farthest: u32,
    escaped: Vec<TokenId>,
    dependent: Vec<(&'s [u8], Entry)>,
    end_nodes: Vec<(TriePos, u32)>,
}

impl<'s> Scan<'s> {
    pub(super) fn new(
        vocabulary: &'s Vocabulary,
        lexeme: &'s StringLexeme,
        terminator: Option<Terminator>,
    ) -> Self {
        let (next_bytes, ends, inside, escaped, dependent, end_nodes) = Default::default();
        let (extra_chars, farthest) = ((i64::MAX, i64::MIN), 0);
        Self {
            vocabulary,
            lexeme,
            terminator,
            next_bytes,
            ends,
            inside,
            extra_chars,
            farthest,
            escaped,
            dependent,
            end_nodes,
        }
    }

    /// The mask for the tokens under `pos`.
    pub(super) fn run(
        mut self,
        state: StateId,
        decoder: Decoder,
        pos: TriePos,
        bulk: Option<Bulk>,
    ) -> StringMask {
        let vocabulary = self.vocabulary;
        let length = length_of(pos.path(vocabulary));
        let start = ScanState { state, decoder, chars: 0, distance: 0, length, has_escape: false };
        if let Some(Bulk { distances: (nearest, farthest), undecided, .. }) = &bulk {
            let extra_chars = |&distance| i64::from(distance) - pos.depth as i64;
            (self.extra_chars, self.farthest) =
                ((extra_chars(nearest), extra_chars(farthest)), *farthest);
            undecided.as_mask().iter().for_each(|token| self.try_token(start, token, pos.depth));
        }
        let decided = bulk.as_ref().map_or(ByteSet::EMPTY, |bulk| bulk.next_bytes);
        self.explore(start, pos, ByteSet::ALL - decided);
        self.escaped.sort_unstable_by_key(|&token| Reverse(vocabulary.letters().length(token)));
        let (least, most) = if self.extra_chars.1 == i64::MIN { (0, 0) } else { self.extra_chars };
        StringMask {
            inside: TokenSet::new(
                bulk.map(|bulk| bulk.inside),
                self.inside,
                vocabulary.mask_words(),
            ),
            extra_chars: least.min(most)..=most,
            farthest: self.farthest,
            escaped: self.escaped.into(),
            dependent: ContextDependent::new(self.dependent, pos.depth),
            end_nodes: self.end_nodes,
            unions: Vec::new(),
        }
    }

    /// A superset of the bytes that the lexeme accepts in `state`, or that may follow if it ends
    /// there.
    fn next_bytes(&mut self, state: StateId) -> ByteSet {
        *self.next_bytes.entry(state).or_insert_with(|| {
            let others = match self.terminator {
                Some(Terminator::Before { follow, .. })
                    if self.lexeme.dfa().is_accepting(state) =>
                {
                    follow
                }
                _ => ByteSet::EMPTY,
            };
            self.lexeme.first_bytes(Some(state)) | others | const { ByteSet::of(b"\"\\") }
        })
    }

    /// Reads `byte`, which is at index `depth` of a token. If the lexeme can end at this byte, that
    /// is pushed onto `ends`, whether or not the byte is accepted.
    #[inline(always)]
    fn step(&mut self, from: ScanState, byte: u8, depth: usize) -> Option<ScanState> {
        let is_accepting =
            || from.decoder == Decoder::Ready && self.lexeme.dfa().is_accepting(from.state);
        match self.terminator {
            Some(Terminator::Quote { .. }) if byte == b'"' && is_accepting() => {
                self.ends.push((depth + 1, from.chars))
            }
            Some(Terminator::Before { follow, .. })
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
        Some(ScanState {
            state,
            decoder,
            chars,
            distance,
            length: from.length + length_of(&[byte]),
            has_escape,
        })
    }

    /// Walks the children of `pos` whose byte is in `bytes`, and everything under them.
    fn explore(&mut self, from: ScanState, pos: TriePos, mut bytes: ByteSet) {
        let (trie, ends) = (self.vocabulary.trie(), self.ends.len());
        if ends == 0
            && from.decoder == Decoder::Ready
            && trie.child_count(pos.node) >= MIN_CHILDREN_TO_FILTER
        {
            bytes = bytes & self.next_bytes(from.state);
        }
        for (byte, child) in trie.children(pos.node, bytes) {
            if let Some(next) = self.step(from, byte, pos.depth) {
                trie.at(child).iter().for_each(|entry| self.stays(entry.token, next));
                if !trie.is_leaf(child) {
                    self.explore(next, pos.child(child), ByteSet::ALL);
                }
            } else if !self.ends.is_empty() {
                let is_crowded = trie.under(pos.node).len() > MAX_DEPENDENT_TO_COPY
                    && trie.under(child).len() > 1;
                if is_crowded
                    && let Some((_, chars)) = self.ends.pop_if(|(depth, _)| *depth == pos.depth)
                {
                    self.end_nodes
                        .extend((!self.end_nodes.contains(&(pos, chars))).then_some((pos, chars)));
                }
                if !self.ends.is_empty() {
                    trie.under(child).iter().for_each(|entry| self.leaves(entry.token, pos.depth));
                }
            }
            self.ends.truncate(ends);
        }
    }

    /// Classifies one token, reading it from index `depth`.
    fn try_token(&mut self, start: ScanState, token: TokenId, depth: usize) {
        let mut bytes = self.vocabulary.text(token).iter().enumerate().skip(depth);
        match bytes.try_fold(start, |at, (depth, &byte)| self.step(at, byte, depth).ok_or(depth)) {
            Ok(end) => self.stays(token, end),
            Err(depth) => self.leaves(token, depth),
        }
        self.ends.clear();
    }

    /// Records a token that stays inside the lexeme.
    #[inline(always)]
    fn stays(&mut self, token: TokenId, end: ScanState) {
        let extra_chars = i64::from(end.chars + end.distance) - i64::from(end.length);
        self.inside.push(token);
        if let Some(Terminator::Before { safe_length: Some(length), .. }) = self.terminator
            && end.length > length
        {
            let text = self.vocabulary.text(token);
            let entry =
                |&(depth, chars): &_| (&text[depth..], Entry { token, prefix_chars: chars });
            self.dependent.extend(self.ends.iter().map(entry));
        }
        self.farthest = self.farthest.max(end.distance - u32::from(end.decoder != Decoder::Ready));
        self.extra_chars.1 = self.extra_chars.1.max(extra_chars);
        if end.has_escape {
            self.escaped.push(token)
        } else {
            self.extra_chars.0 = self.extra_chars.0.min(extra_chars)
        }
    }

    /// Records a token whose byte at index `refused` the lexeme refuses. It is context-dependent
    /// for each of `ends`, unless the terminator shows that its suffix cannot follow.
    fn leaves(&mut self, token: TokenId, refused: usize) {
        let text = self.vocabulary.text(token);
        for &(depth, chars) in &self.ends {
            let is_possible = match self.terminator {
                None => false,
                Some(Terminator::Quote { ends_value }) => {
                    ends_value
                        || text[depth..]
                            .iter()
                            .find(|&&byte| !BLANKS.contains(byte))
                            .is_none_or(|byte| b",:]}".contains(byte))
                }
                Some(Terminator::Before { safe_length: Some(_), .. }) => true,
                Some(Terminator::Before { non_ascii_starts, .. }) => {
                    text[refused].is_ascii()
                        || text[depth..=refused].iter().any(|&byte| non_ascii_starts.contains(byte))
                }
            };
            self.dependent.extend(
                is_possible.then_some((&text[depth..], Entry { token, prefix_chars: chars })),
            );
        }
    }
}
