//! Persistent sorted sets of byte strings, for keys and items that must not repeat.

use std::cmp::Ordering;

use super::arena::Arena;
use crate::util::digest::digest;
use crate::util::log::Span;

/// The root of a treap. Adding copies one path, so every earlier set stays as it was.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seen(Option<u32>);

#[derive(Clone, Copy, Debug)]
pub(super) struct SeenNode {
    text: Span,
    priority: u32,
    before: Seen,
    after: Seen,
    /// In a root, the sum of the members' digests.
    sum: u128,
}

impl Arena {
    fn root(&self, set: Seen) -> Option<&SeenNode> {
        set.0.map(|index| &self.seen[index as usize])
    }

    /// The same for sets with the same members.
    #[inline]
    pub(super) fn seen_fingerprint(&self, set: Seen) -> Option<u128> {
        self.root(set).map(|root| root.sum)
    }

    pub(super) fn first_seen_from(&self, mut set: Seen, from: &[u8]) -> Option<&[u8]> {
        let mut first = None;
        while let Some(node) = self.root(set) {
            let text = self.bytes.get(node.text);
            (set, first) = match text.cmp(from) {
                Ordering::Less => (node.after, first),
                Ordering::Equal => return Some(text),
                Ordering::Greater => (node.before, Some(text)),
            };
        }
        first
    }

    pub(super) fn has_seen(&self, set: Seen, text: Span) -> bool {
        self.first_seen_from(set, self.bytes.get(text)) == Some(self.bytes.get(text))
    }

    /// The set with one more member.
    pub(super) fn with_seen(&mut self, set: Seen, text: Span) -> Seen {
        let hash = digest(self.bytes.get(text));
        let sum = self.seen_fingerprint(set).unwrap_or(0).wrapping_add(hash);
        let root = self.insert(
            set,
            SeenNode { text, priority: hash as u32, before: Seen(None), after: Seen(None), sum },
        );
        self.store(SeenNode { sum, ..root })
    }

    /// Returns the new root, not yet stored. Random priorities keep the recursion shallow.
    fn insert(&mut self, set: Seen, leaf: SeenNode) -> SeenNode {
        let Some(&node) = self.root(set) else { return leaf };
        let goes_before = self.bytes.get(leaf.text) < self.bytes.get(node.text);
        let child = self.insert(if goes_before { node.before } else { node.after }, leaf);
        match (goes_before, child.priority > node.priority) {
            (true, false) => SeenNode { before: self.store(child), ..node },
            (false, false) => SeenNode { after: self.store(child), ..node },
            (true, true) => {
                SeenNode { after: self.store(SeenNode { before: child.after, ..node }), ..child }
            }
            (false, true) => {
                SeenNode { before: self.store(SeenNode { after: child.before, ..node }), ..child }
            }
        }
    }

    fn store(&mut self, node: SeenNode) -> Seen {
        Seen(Some(self.seen.push(node) as u32))
    }
}
