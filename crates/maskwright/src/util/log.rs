//! An append-only list that can be cut back, and forked in constant time. Both parsers keep their
//! state in these, which is what makes rollback and cloning cheap.
//!
//! New entries go into a private tail. A fork freezes the tail into a chunk that both logs share,
//! and each goes on with an empty tail.
//!
//! Invariants:
//! - Shared chunks never change.
//! - A [`Span`] lies within one chunk or within the tail, so it can be read as one slice.

use std::ops::{Index, Range};
use std::sync::Arc;

/// A fork copies a tail of up to this size instead of freezing it, which keeps the chunks few. Not
/// tuned; it affects only the cost of cloning a matcher, and of reading old entries afterwards.
const MAX_COPIED_BYTES: usize = 512;

/// A range of a [`Log`]'s entries that were added with no fork in between.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    pub(crate) fn only(index: usize) -> Self {
        Self { start: index as u32, end: index as u32 + 1 }
    }

    #[inline]
    pub(crate) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

/// Entries are only added and cut off, so forks can share the older ones.
#[derive(Debug)]
pub(crate) struct Log<T> {
    /// The entries before `start`.
    shared: Option<Arc<Chunk<T>>>,
    start: usize,
    tail: Vec<T>,
}

#[derive(Debug)]
struct Chunk<T> {
    start: usize,
    entries: Vec<T>,
    older: Option<Arc<Chunk<T>>>,
    /// A skew-binary shortcut to a still older chunk, which makes a search logarithmic.
    jump: Option<Arc<Chunk<T>>>,
    height: usize,
}

impl<T> Default for Log<T> {
    fn default() -> Self {
        Self { shared: None, start: 0, tail: Vec::new() }
    }
}

impl<T: Copy> Log<T> {
    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.start + self.tail.len()
    }

    /// Returns the entry's index.
    #[inline]
    pub(crate) fn push(&mut self, entry: T) -> usize {
        self.tail.push(entry);
        self.len() - 1
    }

    /// The end of the log, for appending several entries.
    #[inline]
    pub(crate) fn tail(&mut self) -> &mut Vec<T> {
        &mut self.tail
    }

    /// All that has been added since the length was `start`.
    #[inline]
    pub(crate) fn since(&self, start: usize) -> Span {
        Span { start: start as u32, end: self.len() as u32 }
    }

    /// The entries added since the length was `start`. Only their writer may change them, before
    /// any state points to them.
    #[inline]
    pub(crate) fn since_mut(&mut self, start: usize) -> &mut [T] {
        &mut self.tail[start - self.start..]
    }

    #[inline]
    pub(crate) fn get(&self, span: Span) -> &[T] {
        self.slice(span.range())
    }

    #[inline]
    fn slice(&self, range: Range<usize>) -> &[T] {
        match range.start.checked_sub(self.start) {
            Some(start) => &self.tail[start..range.end - self.start],
            None => self.chunk_at(range.start).map_or(&[], |chunk| {
                &chunk.entries[range.start - chunk.start..range.end - chunk.start]
            }),
        }
    }

    #[cold]
    fn chunk_at(&self, index: usize) -> Option<&Arc<Chunk<T>>> {
        let mut chunk = self.shared.as_ref()?;
        while chunk.start > index {
            chunk =
                chunk.jump.as_ref().filter(|jump| jump.start > index).or(chunk.older.as_ref())?;
        }
        Some(chunk)
    }

    /// Appends a copy of `span`, and returns where the copy starts.
    #[inline]
    pub(crate) fn copy(&mut self, span: Span) -> usize {
        let start = self.len();
        match span.range().start.checked_sub(self.start) {
            Some(from) => self.tail.extend_from_within(from..from + span.len()),
            None => span.range().for_each(|index| self.tail.push(self[index])),
        }
        start
    }

    /// `span` followed by what `write` appends. A span at the end of the log grows in place.
    #[inline]
    pub(crate) fn extend(&mut self, span: Span, write: impl FnOnce(&mut Vec<T>)) -> Span {
        let Range { start, end } = span.range();
        let start = if end == self.len() && start >= self.start { start } else { self.copy(span) };
        write(&mut self.tail);
        self.since(start)
    }

    /// Narrows `span` to the entries that `keep` is true of, and says whether any are left.
    /// They are copied only if some are dropped.
    #[inline]
    pub(crate) fn retain(&mut self, span: &mut Span, mut keep: impl FnMut(&T) -> bool) -> bool {
        if let Some(kept) = self.get(*span).iter().position(|entry| !keep(entry)) {
            let start = self.copy(Span { end: span.start + kept as u32, ..*span });
            for index in span.range().skip(kept + 1) {
                if keep(&self[index]) {
                    self.tail.push(self[index]);
                }
            }
            *span = self.since(start);
        }
        !span.is_empty()
    }

    #[inline]
    pub(crate) fn truncate(&mut self, len: usize) {
        if len < self.start {
            self.shared = len.checked_sub(1).and_then(|last| self.chunk_at(last)).cloned();
            self.start = len;
            self.tail.clear();
        }
        self.tail.truncate(len - self.start);
    }

    /// A log with the same entries.
    pub(crate) fn fork(&mut self) -> Self {
        if size_of_val(&self.tail[..]) > MAX_COPIED_BYTES {
            let older = self.shared.take();
            let height =
                |chunk: &Option<Arc<Chunk<T>>>| chunk.as_ref().map_or(0, |chunk| chunk.height);
            let hop =
                |chunk: &Option<Arc<Chunk<T>>>| chunk.as_ref().and_then(|chunk| chunk.jump.clone());
            let (near, far) = (hop(&older), hop(&hop(&older)));
            let jump = if height(&older) - height(&near) == height(&near) - height(&far) {
                far
            } else {
                older.clone()
            };
            let (start, entries) = (self.start, std::mem::take(&mut self.tail));
            self.start += entries.len();
            self.shared =
                Some(Arc::new(Chunk { start, entries, height: height(&older) + 1, older, jump }));
        }
        Self { shared: self.shared.clone(), start: self.start, tail: self.tail.clone() }
    }
}

impl<T: Copy + Ord> Log<T> {
    /// Sorts what has been added since the length was `start`, and drops duplicates.
    #[inline]
    pub(crate) fn dedup_since(&mut self, start: usize) {
        let added = self.since_mut(start);
        if added.len() > 1 {
            added.sort_unstable();
            let mut kept = 1;
            for index in 1..added.len() {
                added[kept] = added[index];
                kept += usize::from(added[kept] != added[kept - 1]);
            }
            self.truncate(start + kept);
        }
    }
}

impl<T: Copy> Index<usize> for Log<T> {
    type Output = T;

    #[inline]
    fn index(&self, index: usize) -> &T {
        &self.slice(index..index + 1)[0]
    }
}

/// Unlinks one chunk at a time, since a long chain would otherwise overflow the stack.
impl<T> Drop for Chunk<T> {
    fn drop(&mut self) {
        self.jump = None;
        while let Some(mut chunk) = self.older.take().and_then(Arc::into_inner) {
            chunk.jump = None;
            self.older = chunk.older.take();
        }
    }
}

/// Declares a struct of logs that are marked, rewound and forked together.
macro_rules! logs {
    ($(#[$doc:meta])* $name:ident, $mark:ident { $($(#[$field_doc:meta])* $access:vis $field:ident: $entry:ty,)* }) => {
        $(#[$doc])*
        #[derive(Debug, Default)]
        pub(crate) struct $name {
            $($(#[$field_doc])* $access $field: $crate::util::log::Log<$entry>,)*
        }

        /// The lengths of the logs at some moment.
        #[derive(Clone, Copy, Debug, Default)]
        pub(crate) struct $mark {
            $($field: u32,)*
        }

        impl $name {
            #[inline]
            pub(crate) fn mark(&self) -> $mark {
                $mark { $($field: self.$field.len() as u32,)* }
            }

            /// Discards what was stored since `mark`, and with it every state made since.
            #[inline]
            pub(crate) fn rewind(&mut self, mark: $mark) {
                $(self.$field.truncate(mark.$field as usize);)*
            }

            /// Of the entries, shared ones included.
            #[inline]
            pub(crate) fn size_bytes(&self) -> usize {
                0 $(+ self.$field.len() * size_of::<$entry>())*
            }

            pub(crate) fn fork(&mut self) -> Self {
                Self { $($field: self.$field.fork(),)* }
            }
        }
    };
}

pub(crate) use logs;

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::Log;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

        #[test]
        fn forks_read_like_copies(moves in vec((0..4u8, 0..300usize), 0..80)) {
            let mut pairs = vec![(Log::default(), Vec::new())];
            for (step, (kind, amount)) in moves.into_iter().enumerate() {
                let which = amount % pairs.len();
                let (log, model) = &mut pairs[which];
                match kind {
                    0 => {
                        model.truncate(model.len().saturating_sub(amount));
                        log.truncate(model.len());
                    }
                    1 => {
                        let fork = (log.fork(), model.clone());
                        pairs.push(fork);
                    }
                    _ => (0..amount).for_each(|entry| {
                        model.push((step, entry));
                        log.push((step, entry));
                    }),
                }
            }
            for (log, model) in pairs {
                prop_assert_eq!((0..log.len()).map(|index| log[index]).collect::<Vec<_>>(), model);
            }
        }
    }

    #[test]
    fn a_long_chain_of_forks_is_read_and_dropped() {
        let mut log = Log::default();
        for entry in 0..200_000u64 {
            log.push([entry; 65]);
            log = log.fork();
        }
        assert!((0..200_000).all(|entry| log[entry][0] == entry as u64));
    }
}
