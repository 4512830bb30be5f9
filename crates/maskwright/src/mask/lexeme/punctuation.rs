//! A trie of tokens with the whitespace between JSON's lexemes taken out.
//!
//! Most tokens that cross from one lexeme to another differ only in whitespace, as `},`, ` },` and
//! `},\n\n` do. Here they end at the same node, so the machine takes one step for them all.
//!
//! It covers punctuation, `null`, `true` and `false`. Where a string or a number begins, a node
//! lists the positions in the original trie from which the walk continues.
//!
//! Invariant: `most_blanks` bounds the whitespace that was dropped at a node, so that the walk can
//! tell when a limit on whitespace makes the node unusable.

use std::ops::Range;
use std::sync::Arc;

use super::TriePos;
use crate::json::automaton::WORDS;
use crate::lexeme::BlankKind;
use crate::number::NUMBER_BYTES;
use crate::util::byte_set::ByteSet;
use crate::util::counts::Counts;
use crate::vocabulary::{Entry, TokenSet, Trie};

const PUNCTUATION: ByteSet = ByteSet::of(b"{}[],:");
/// A set with fewer tokens than this is copied into a mask's parts, and not shared by pointer. A
/// heuristic, exercised by the mean step of the `corpus` benchmark.
pub(in crate::mask) const MIN_TOKENS_TO_POINT_TO: usize = 32;

/// The root is node 0. The ranges in a node index these lists.
pub(in crate::mask) struct PunctuationTrie {
    nodes: Vec<PunctuationNode>,
    entries: Vec<Entry>,
    positions: Vec<TriePos>,
}

/// Stands for all the nodes of the original trie that the same bytes lead to, ignoring whitespace
/// between lexemes.
#[derive(Default)]
pub(in crate::mask) struct PunctuationNode {
    /// The last of those bytes. A node for an opening quote has no children.
    pub(in crate::mask) byte: u8,
    /// The longest run of whitespace right after `byte`, in any token at or under this node.
    pub(in crate::mask) most_blanks: u32,
    /// If many `entries` have a nonzero [`Entry::prefix_chars`]: those as one set, their number,
    /// and the range of that count. They come last in `entries`.
    shared: Option<(Arc<TokenSet>, usize, Counts)>,
    /// The tokens that end here.
    entries: Range<usize>,
    /// The original nodes just after `byte`.
    positions: Range<usize>,
    /// The original nodes, after any whitespace, from which some token continues with a number.
    numbers: Range<usize>,
    children: Range<usize>,
}

/// What may come after a node, as far as JSON's syntax alone says.
#[derive(Clone, Copy)]
enum Context {
    Gap,
    /// The rest of `null`, `true` or `false`.
    Word(&'static [u8]),
    String,
}

impl Context {
    fn next_bytes(self) -> ByteSet {
        match self {
            Self::Gap => PUNCTUATION | const { ByteSet::of(b"\"ntf") },
            Self::Word(rest) => ByteSet::of(&rest[..1]),
            Self::String => ByteSet::EMPTY,
        }
    }

    fn after(self, byte: u8) -> Self {
        let word = match self {
            Self::Word(rest) => Some(rest),
            _ => WORDS.into_iter().find(|word| word[0] == byte),
        };
        match word {
            Some([_, rest @ ..]) if !rest.is_empty() => Self::Word(rest),
            _ if byte == b'"' => Self::String,
            _ => Self::Gap,
        }
    }
}

impl PunctuationTrie {
    /// Builds it for the tokens at `root` and under it, for masks that are `words` long. Tokens
    /// with whitespace of another `kind` are left out. So are those that end at the root node,
    /// unless `has_blank_tokens`.
    pub(super) fn new(
        trie: &Trie,
        root: TriePos,
        kind: BlankKind,
        has_blank_tokens: bool,
        words: usize,
    ) -> Self {
        let nodes = vec![PunctuationNode { positions: 0..1, ..PunctuationNode::default() }];
        let mut punctuation = Self { nodes, entries: Vec::new(), positions: vec![root] };
        let mut contexts = vec![Context::Gap];
        for index in 0.. {
            let Some(&context) = contexts.get(index) else { break };
            let children = punctuation.collect_tokens(
                trie,
                kind,
                index,
                context,
                index > 0 || has_blank_tokens,
            );
            punctuation.share(index, words);
            let first_child = punctuation.nodes.len();
            for group in children.chunk_by(|left, right| left.0 == right.0) {
                let (byte, start) = (group[0].0, punctuation.positions.len());
                punctuation.positions.extend(group.iter().map(|&(_, pos)| pos));
                let positions = start..punctuation.positions.len();
                punctuation.nodes.push(PunctuationNode {
                    byte,
                    positions,
                    ..PunctuationNode::default()
                });
                contexts.push(context.after(byte));
            }
            punctuation.nodes[index].children = first_child..punctuation.nodes.len();
        }
        punctuation
    }

    /// Fills in node `index` by following whitespace from its positions. Returns the next bytes
    /// that are not whitespace, sorted, with the positions that they lead to.
    fn collect_tokens(
        &mut self,
        trie: &Trie,
        kind: BlankKind,
        index: usize,
        context: Context,
        has_tokens: bool,
    ) -> Vec<(u8, TriePos)> {
        let Self { nodes, entries, positions } = self;
        let (merged, mut children) = (&mut nodes[index], Vec::new());
        let (first_entry, first_number) = (entries.len(), positions.len());
        let mut waiting: Vec<_> =
            positions[merged.positions.clone()].iter().map(|&pos| (pos, 0)).collect();
        while let Some((pos, blanks)) = waiting.pop() {
            let before = entries.len() + positions.len() + children.len();
            entries.extend(if has_tokens { trie.at(pos.node) } else { &[] });
            let next = |bytes| trie.children(pos.node, bytes);
            children.extend(next(context.next_bytes()).map(|(byte, node)| (byte, pos.child(node))));
            if let Context::Gap = context {
                positions.extend(next(NUMBER_BYTES).next().map(|_| pos));
                waiting.extend(next(kind.bytes()).map(|(_, node)| (pos.child(node), blanks + 1)));
            }
            if entries.len() + positions.len() + children.len() > before {
                merged.most_blanks = merged.most_blanks.max(blanks);
            }
        }
        (merged.entries, merged.numbers) =
            (first_entry..entries.len(), first_number..positions.len());
        children.sort_by_key(|&(byte, _)| byte);
        children
    }

    /// Makes a node's shared set. Tokens that close the string at once stay out of it, because they
    /// alone are ruled out when the text so far is a reserved string.
    fn share(&mut self, index: usize, words: usize) {
        let merged = &mut self.nodes[index];
        let entries = &mut self.entries[merged.entries.clone()];
        let count = entries.iter().filter(|entry| entry.prefix_chars > 0).count();
        if count >= MIN_TOKENS_TO_POINT_TO {
            entries.sort_unstable_by_key(|entry| entry.prefix_chars);
            let many = &entries[entries.len() - count..];
            let set = TokenSet::new(None, many.iter().map(|entry| entry.token).collect(), words);
            merged.shared = Some((
                set,
                count,
                Counts { min: many[0].prefix_chars, max: many[count - 1].prefix_chars },
            ));
        }
    }

    #[inline]
    pub(in crate::mask) fn root(&self) -> &PunctuationNode {
        &self.nodes[0]
    }

    #[inline]
    pub(in crate::mask) fn children(&self, merged: &PunctuationNode) -> &[PunctuationNode] {
        &self.nodes[merged.children.clone()]
    }

    #[inline]
    pub(in crate::mask) fn positions(&self, merged: &PunctuationNode) -> &[TriePos] {
        &self.positions[merged.positions.clone()]
    }

    #[inline]
    pub(in crate::mask) fn numbers(&self, merged: &PunctuationNode) -> &[TriePos] {
        &self.positions[merged.numbers.clone()]
    }

    /// The tokens that end at a node, as entries and perhaps a shared set. The set is used only if
    /// `allowed` covers the [`Entry::prefix_chars`] of all its tokens.
    #[inline]
    pub(in crate::mask) fn tokens<'s>(
        &'s self,
        merged: &'s PunctuationNode,
        allowed: Option<Counts>,
    ) -> (&'s [Entry], Option<&'s Arc<TokenSet>>) {
        let entries = &self.entries[merged.entries.clone()];
        match merged.shared.as_ref().zip(allowed) {
            Some(((set, count, prefix_chars), allowed))
                if prefix_chars.intersect(allowed) == *prefix_chars =>
            {
                (&entries[..entries.len() - count], Some(set))
            }
            _ => (entries, None),
        }
    }
}
