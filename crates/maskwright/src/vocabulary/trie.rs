//! A trie of tokens by their bytes. Besides the vocabulary's own, masks build small ones of the
//! suffixes of context-dependent tokens.
//!
//! Invariants:
//! - A node's children are adjacent and sorted by byte.
//! - Entries are sorted by their bytes, so those under a node are one slice, which starts with
//!   those that end at the node.
//! - Several tokens may have the same bytes, and so end at the same node.

use std::ops::Range;

use super::TokenId;
use crate::util::byte_set::ByteSet;
use crate::util::id::id;

id! {
    /// A node of a trie: a prefix of some of its entries.
    TrieNode
}

impl TrieNode {
    pub(crate) const ROOT: Self = Self::new(0);
}

/// Stored as flat arrays, and indexed by [`TrieNode`].
#[derive(Debug)]
pub(crate) struct Trie {
    nodes: Vec<Links>,
    /// By node, the byte that leads to it.
    labels: Vec<u8>,
    entries: Vec<Entry>,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Entry {
    pub(crate) token: TokenId,
    /// In a trie of suffixes: how many characters the token writes inside the lexeme before its
    /// suffix. Zero in the vocabulary's trie.
    pub(crate) prefix_chars: u32,
}

#[derive(Clone, Debug, Default)]
struct Links {
    children: Range<u32>,
    /// All the entries under the node. Those that end at it come first, up to `own_end`.
    entries: Range<u32>,
    own_end: u32,
}

/// A sort key: bytes with the first eight copied inline, so that most comparisons follow no
/// pointer.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Text<'t> {
    head: u64,
    bytes: &'t [u8],
}

impl<'t> Text<'t> {
    fn new(bytes: &'t [u8]) -> Self {
        let head = std::array::from_fn(|index| bytes.get(index).copied().unwrap_or(0));
        Self { head: u64::from_be_bytes(head), bytes }
    }

    fn at(self, index: usize) -> u8 {
        self.head.to_be_bytes().get(index).copied().unwrap_or_else(|| self.bytes[index])
    }
}

fn widen(range: &Range<u32>) -> Range<usize> {
    range.start as usize..range.end as usize
}

impl Trie {
    pub(crate) fn new(entries: Vec<(&[u8], Entry)>) -> Self {
        let mut entries =
            Vec::from_iter(entries.into_iter().map(|(bytes, entry)| (Text::new(bytes), entry)));
        entries.sort_unstable_by_key(|&(text, entry)| (text, entry.token));
        let root = Links { entries: 0..entries.len() as u32, ..Links::default() };
        let (mut nodes, mut labels) = (vec![root], vec![0]);
        let mut waiting = vec![(0, 0)];
        while let Some((node, depth)) = waiting.pop() {
            let Range { start, end } = nodes[node].entries;
            let below = &entries[start as usize..end as usize];
            let own = below.iter().take_while(|(text, _)| text.bytes.len() == depth).count();
            let (first_child, mut at) = (nodes.len(), start + own as u32);
            nodes[node].own_end = at;
            for group in below[own..].chunk_by(|left, right| left.0.at(depth) == right.0.at(depth))
            {
                labels.push(group[0].0.at(depth));
                nodes.push(Links { entries: at..at + group.len() as u32, ..Links::default() });
                at += group.len() as u32;
            }
            nodes[node].children = first_child as u32..nodes.len() as u32;
            waiting.extend((first_child..nodes.len()).rev().map(|child| (child, depth + 1)));
        }
        nodes.shrink_to_fit();
        labels.shrink_to_fit();
        Self { nodes, labels, entries: entries.iter().map(|&(_, entry)| entry).collect() }
    }

    /// The entries that end at the node.
    #[inline]
    pub(crate) fn at(&self, node: TrieNode) -> &[Entry] {
        let links = &self.nodes[node.index()];
        &self.entries[links.entries.start as usize..links.own_end as usize]
    }

    /// The entries that end at the node or pass through it.
    #[inline]
    pub(crate) fn under(&self, node: TrieNode) -> &[Entry] {
        &self.entries[widen(&self.nodes[node.index()].entries)]
    }

    #[inline]
    pub(crate) fn is_leaf(&self, node: TrieNode) -> bool {
        self.nodes[node.index()].children.is_empty()
    }

    #[inline]
    pub(crate) fn child_count(&self, node: TrieNode) -> usize {
        self.nodes[node.index()].children.len()
    }

    #[inline]
    pub(crate) fn all_children(&self, node: TrieNode) -> impl Iterator<Item = (u8, TrieNode)> {
        let children = widen(&self.nodes[node.index()].children);
        self.labels[children.clone()].iter().copied().zip(children.map(TrieNode::new))
    }

    /// The children whose byte is in `bytes`, in order.
    #[inline]
    pub(crate) fn children(
        &self,
        node: TrieNode,
        mut bytes: ByteSet,
    ) -> impl Iterator<Item = (u8, TrieNode)> {
        let children = widen(&self.nodes[node.index()].children);
        let (first, labels) = (children.start, &self.labels[children]);
        // Search for each byte if there are far fewer of them than children, and otherwise scan the
        // children. The thresholds are heuristics, exercised by the mean step of the `corpus`
        // benchmark.
        let by_search = labels.len() > 16 && labels.len() > 8 * bytes.len();
        let mut positions = 0..labels.len();
        std::iter::from_fn(move || {
            let position = if by_search {
                std::iter::from_fn(|| bytes.pop()).find_map(|byte| labels.binary_search(&byte).ok())
            } else {
                positions.find(|&position| bytes.contains(labels[position]))
            }?;
            Some((labels[position], TrieNode::new(first + position)))
        })
    }

    #[inline]
    pub(crate) fn child(&self, node: TrieNode, byte: u8) -> Option<TrieNode> {
        let children = widen(&self.nodes[node.index()].children);
        self.labels[children.clone()]
            .binary_search(&byte)
            .ok()
            .map(|position| TrieNode::new(children.start + position))
    }

    /// The tokens that are a prefix of `text`, with their lengths, shortest first. Of tokens with
    /// the same bytes, only the first is given.
    pub(crate) fn prefixes(&self, text: &[u8]) -> impl Iterator<Item = (usize, TokenId)> {
        let nodes = text.iter().scan(TrieNode::ROOT, |node, &byte| {
            self.child(*node, byte).inspect(|&child| *node = child)
        });
        (1..).zip(nodes).filter_map(|(length, node)| Some((length, self.at(node).first()?.token)))
    }

    pub(crate) fn size_bytes(&self) -> usize {
        size_of_val(&self.nodes[..]) + self.labels.len() + size_of_val(&self.entries[..])
    }
}
