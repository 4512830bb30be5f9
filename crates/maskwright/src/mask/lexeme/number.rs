//! The lexeme mask of a JSON number.
//!
//! A number has no closing byte, and few tokens hold digits. So its context-dependent tokens are
//! not copied into a trie: the mask lists the nodes of the vocabulary's trie at which the number
//! can end, and the walk resumes from those.
//!
//! Invariant: two prefixes share a mask only if `NumberLexeme::describe` says that the same bytes
//! may follow both.

use std::sync::Arc;

use super::{LexemeMasks, TriePos};
use crate::lexeme::NumberLexeme;
use crate::number::{NUMBER_BYTES, NumberPrefix};
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;
use crate::util::digest::Digester;
use crate::vocabulary::{TokenBits, TokenId, TokenSet, Trie, TrieNode, Vocabulary};

const AFTER_NUMBER: ByteSet = ByteSet::of(b" \t\n\r,]}");
const DIGITS: ByteSet = ByteSet::of(b"0123456789");
/// The numerals are a bitset if there is more than one for this many words of a mask, and otherwise
/// a list. A heuristic, exercised by the `mask` group of `cargo bench`.
const MAX_WORDS_PER_NUMERAL: usize = 32;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Key {
    prefix: u128,
    node: TrieNode,
}

pub(in crate::mask) struct NumberMask {
    /// Whether all of [`LexemeMasks::numerals`] stay inside the number. That is the usual case, so
    /// masks share one set for them.
    pub(in crate::mask) has_numerals: bool,
    /// The other tokens that do.
    pub(in crate::mask) inside: Arc<TokenSet>,
    /// The nodes where the number can end and some token continues.
    pub(in crate::mask) end_nodes: Vec<TriePos>,
}

/// The tokens that are only digits and do not begin with `0`.
pub(in crate::mask) struct Numerals {
    pub(in crate::mask) set: Arc<TokenSet>,
    count: usize,
}

impl Numerals {
    pub(super) fn new(vocabulary: &Vocabulary) -> Self {
        let (trie, words) = (vocabulary.trie(), vocabulary.mask_words());
        let firsts = trie.children(TrieNode::ROOT, DIGITS - ByteSet::of(b"0"));
        let tokens = firsts.flat_map(|(_, node)| trie.under(node)).map(|entry| entry.token);
        let tokens: Vec<_> = tokens.filter(|&token| is_numeral(vocabulary.text(token))).collect();
        let count = tokens.len();
        let bulk = (count > words / MAX_WORDS_PER_NUMERAL).then(|| TokenBits::new(words));
        Self { set: TokenSet::new(bulk, tokens, words), count }
    }
}

fn is_numeral(text: &[u8]) -> bool {
    text[0] != b'0' && text.iter().all(u8::is_ascii_digit)
}

impl LexemeMasks {
    /// The mask for the tokens under `pos`, after `prefix`. `ends_value` says that the number is
    /// the whole of a value embedded in a grammar, so that any byte may follow it.
    pub(in crate::mask) fn of_number(
        &self,
        numbers: &NumberLexeme,
        prefix: NumberPrefix,
        pos: TriePos,
        follow: Option<ByteSet>,
        digester: &mut Digester,
    ) -> Arc<NumberMask> {
        numbers.describe(prefix, digester.add(follow));
        let key = Key { prefix: digester.finish(), node: pos.node };
        self.counts.get_or_insert(&self.numbers, key, || {
            let mut scan = Scan {
                trie: self.vocabulary.trie(),
                numbers,
                then: follow.unwrap_or(AFTER_NUMBER),
                inside: Vec::new(),
                end_nodes: Vec::new(),
            };
            scan.explore(&[pos.node], pos.depth, prefix);
            let Scan { mut inside, end_nodes, .. } = scan;
            let is_numeral = |&token: &TokenId| self.numerals.set.contains(token);
            let has_numerals = inside.len() >= self.numerals.count
                && inside.iter().copied().filter(is_numeral).count() == self.numerals.count;
            inside.retain(|token| !(has_numerals && is_numeral(token)));
            let inside = TokenSet::new(None, inside, self.vocabulary.mask_words());
            Arc::new(NumberMask { has_numerals, inside, end_nodes })
        })
    }
}

struct Scan<'s> {
    trie: &'s Trie,
    numbers: &'s NumberLexeme,
    /// The bytes that may follow the number.
    then: ByteSet,
    inside: Vec<TokenId>,
    end_nodes: Vec<TriePos>,
}

impl Scan<'_> {
    /// Walks several nodes at once. The same bytes may follow the text at each, so one `prefix`
    /// stands for them all. Once no bound can tell digits apart, all ten children are one step.
    fn explore(&mut self, nodes: &[TrieNode], depth: usize, prefix: NumberPrefix) {
        let (trie, then) = (self.trie, self.then);
        let mut end_nodes =
            nodes.iter().filter(|&&node| trie.children(node, then).next().is_some()).peekable();
        if end_nodes.peek().is_some() && self.numbers.set().accepts(prefix) {
            self.end_nodes.extend(end_nodes.map(|&node| TriePos { node, depth }));
        }
        let mut bytes: ByteSet = (nodes.iter().flat_map(|&node| trie.children(node, NUMBER_BYTES)))
            .map(|(byte, _)| byte)
            .collect();
        let are_digits_alike = !bytes.is_empty() && self.numbers.set().takes_digits_alike(prefix);
        while let Some(byte) = bytes.pop() {
            let alike = if are_digits_alike && DIGITS.contains(byte) {
                DIGITS
            } else {
                ByteSet::of(&[byte])
            };
            bytes = bytes - alike;
            let Some(longer) = self.numbers.step(prefix, byte) else { continue };
            let mut inner = Vec::new();
            for (_, child) in nodes.iter().flat_map(|&node| trie.children(node, alike)) {
                self.inside.extend(trie.at(child).iter().map(|entry| entry.token));
                inner.extend((!trie.is_leaf(child)).then_some(child));
            }
            self.explore(&inner, depth + 1, longer);
        }
    }
}

impl Weigh for NumberMask {
    fn size_bytes(&self) -> usize {
        self.inside.size_bytes() + size_of_val(&self.end_nodes[..])
    }
}
