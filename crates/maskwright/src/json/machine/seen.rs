//! Persistent sorted sets of byte strings, for keys and items that must not repeat.
//!
//! Each is a treap whose nodes lie in a log. Adding a member copies only the path to it, so earlier
//! sets stay valid and rollback is free.
//!
//! Invariant: nodes are in search order by `text`, and in heap order by `priority`.

use std::cmp::Ordering;

use crate::util::digest::digest;
use crate::util::log::{Log, Span};

/// A set, as the index of its root node.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Seen(Option<u32>);

#[derive(Clone, Copy, Debug)]
pub(super) struct SeenNode {
    text: Span,
    priority: u32,
    before: Seen,
    after: Seen,
    /// The sum of the members' digests. It is kept up to date only in a root.
    sum: u128,
}

impl Seen {
    fn root(self, nodes: &Log<SeenNode>) -> Option<&SeenNode> {
        self.0.map(|index| &nodes[index as usize])
    }

    /// Equal for sets with the same members, in whatever order they were added. `None` if empty.
    #[inline]
    pub(super) fn fingerprint(self, nodes: &Log<SeenNode>) -> Option<u128> {
        self.root(nodes).map(|root| root.sum)
    }

    /// The least member that is not less than `from`.
    pub(super) fn first_from<'b>(
        mut self,
        from: &[u8],
        nodes: &Log<SeenNode>,
        bytes: &'b Log<u8>,
    ) -> Option<&'b [u8]> {
        let mut first = None;
        while let Some(node) = self.root(nodes) {
            let text = bytes.get(node.text);
            (self, first) = match text.cmp(from) {
                Ordering::Less => (node.after, first),
                Ordering::Equal => return Some(text),
                Ordering::Greater => (node.before, Some(text)),
            };
        }
        first
    }

    /// The set with `text` added. It must not be a member yet, or its digest would count twice.
    pub(super) fn with(self, text: Span, nodes: &mut Log<SeenNode>, bytes: &Log<u8>) -> Self {
        debug_assert_ne!(self.first_from(bytes.get(text), nodes, bytes), Some(bytes.get(text)));
        let hash = digest(bytes.get(text));
        let sum = self.fingerprint(nodes).unwrap_or(0).wrapping_add(hash);
        let leaf =
            SeenNode { text, priority: hash as u32, before: Self(None), after: Self(None), sum };
        let root = self.insert(leaf, nodes, bytes);
        Self(Some(nodes.push(SeenNode { sum, ..root }) as u32))
    }

    /// Returns the new root, not yet stored. Random priorities keep the recursion shallow.
    fn insert(self, leaf: SeenNode, nodes: &mut Log<SeenNode>, bytes: &Log<u8>) -> SeenNode {
        let Some(&node) = self.root(nodes) else { return leaf };
        let goes_before = bytes.get(leaf.text) < bytes.get(node.text);
        let child = if goes_before { node.before } else { node.after }.insert(leaf, nodes, bytes);
        let mut store = |node| Self(Some(nodes.push(node) as u32));
        // A child of higher priority is rotated above its parent.
        match (goes_before, child.priority > node.priority) {
            (true, false) => SeenNode { before: store(child), ..node },
            (false, false) => SeenNode { after: store(child), ..node },
            (true, true) => {
                SeenNode { after: store(SeenNode { before: child.after, ..node }), ..child }
            }
            (false, true) => {
                SeenNode { before: store(SeenNode { after: child.before, ..node }), ..child }
            }
        }
    }
}
