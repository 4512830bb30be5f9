//! Lists of fixed texts: keys, the members of an `enum`, a grammar's keywords.
//!
//! The texts are sorted, so those that share a prefix form a range, and a range with a depth serves
//! as a trie node. In `["ab", "ac", "b"]`, reading `a` narrows `0..3` to `0..2`.
//!
//! Invariant: every text of a range that is stepped is longer than the depth. JSON strings ensure
//! that by ending in their closing quote. Other callers use [`Literals::split_finished`] first.

use std::ops::Range;

use crate::util::cost::Cost;

/// Texts in sorted order.
#[derive(Debug, Default)]
pub(crate) struct Literals {
    bytes: Box<[u8]>,
    spans: Box<[Range<u32>]>,
}

/// The literals that share some prefix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(crate) struct LiteralRange {
    start: u32,
    end: u32,
}

/// For each byte of some [`Literals`], the fewest tokens that write its text from that byte on.
#[derive(Debug)]
pub(crate) struct LiteralCosts(Box<[Cost]>);

/// The text of a literal that is spelled as in a JSON string, with its closing quote.
pub(crate) fn unspell(literal: &[u8]) -> String {
    serde_json::from_slice(&[b"\"", literal].concat()).expect("the literal is spelled as JSON")
}

impl LiteralRange {
    pub(crate) fn only(index: usize) -> Self {
        Self { start: index as u32, end: index as u32 + 1 }
    }

    #[inline]
    pub(crate) fn indexes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(crate) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

impl Literals {
    /// Sorts what `write` makes of the texts. Each one's tag is returned in that order.
    pub(crate) fn new<'t, T>(
        texts: impl Iterator<Item = (&'t str, T)>,
        write: impl Fn(&str, &mut Vec<u8>),
    ) -> (Self, Vec<T>) {
        let mut bytes = Vec::with_capacity(16 * texts.size_hint().0);
        let mut written: Vec<_> = texts
            .map(|(text, tag)| {
                let start = bytes.len() as u32;
                write(text, &mut bytes);
                (start..bytes.len() as u32, tag)
            })
            .collect();
        written.sort_unstable_by_key(|(span, _)| &bytes[span.start as usize..span.end as usize]);
        let (spans, tags): (Vec<_>, _) = written.into_iter().unzip();
        (Self { bytes: bytes.into(), spans: spans.into() }, tags)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    /// Counts the [`LiteralCosts`] that may come to be kept beside them.
    pub(crate) fn size_bytes(&self) -> usize {
        self.bytes.len() * (1 + size_of::<Cost>()) + size_of_val(&*self.spans)
    }

    #[inline]
    pub(crate) fn all(&self) -> LiteralRange {
        LiteralRange { start: 0, end: self.len() as u32 }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = &[u8]> {
        self.within(self.all())
    }

    pub(crate) fn within(&self, range: LiteralRange) -> impl Iterator<Item = &[u8]> {
        self.spans[range.indexes()].iter().map(|span| self.text(span))
    }

    fn text(&self, span: &Range<u32>) -> &[u8] {
        &self.bytes[span.start as usize..span.end as usize]
    }

    #[inline]
    fn byte_at(&self, span: &Range<u32>, depth: u32) -> u8 {
        debug_assert!(span.start + depth < span.end, "a finished literal cannot be stepped");
        self.bytes[(span.start + depth) as usize]
    }

    /// The first text that does not sort before `text`.
    pub(crate) fn first_from(&self, text: &[u8]) -> Option<&[u8]> {
        self.spans
            .get(self.spans.partition_point(|span| self.text(span) < text))
            .map(|span| self.text(span))
    }

    pub(crate) fn contains(&self, text: &[u8]) -> bool {
        self.first_from(text) == Some(text)
    }

    /// Those of `range`, which share `depth` bytes, that go on with `byte`.
    #[inline]
    pub(crate) fn step(&self, range: LiteralRange, depth: u32, byte: u8) -> Option<LiteralRange> {
        let spans = &self.spans[range.indexes()];
        // Most steps are refused, or leave the range as it is.
        let [first, last] = [spans.first()?, spans.last()?].map(|span| self.byte_at(span, depth));
        if !(first..=last).contains(&byte) || first == last {
            return (first == byte).then_some(range);
        }
        let before = spans.partition_point(|span| self.byte_at(span, depth) < byte);
        let matching =
            spans[before..].partition_point(|span| self.byte_at(span, depth) == byte) as u32;
        let start = range.start + before as u32;
        (matching > 0).then_some(LiteralRange { start, end: start + matching })
    }

    /// Splits `range`, whose members share `depth` bytes, into those that end there and the rest.
    #[inline]
    pub(crate) fn split_finished(
        &self,
        range: LiteralRange,
        depth: u32,
    ) -> (LiteralRange, LiteralRange) {
        let finished = self.spans[range.indexes()]
            .iter()
            .take_while(|span| span.len() == depth as usize)
            .count() as u32;
        (
            LiteralRange { end: range.start + finished, ..range },
            LiteralRange { start: range.start + finished, ..range },
        )
    }

    /// Splits `range` by the byte that follows the `depth` that its members share.
    #[inline]
    pub(crate) fn branches(
        &self,
        mut range: LiteralRange,
        depth: u32,
    ) -> impl Iterator<Item = (u8, LiteralRange)> {
        std::iter::from_fn(move || {
            let (first, others) = self.spans[range.indexes()].split_first()?;
            let byte = self.byte_at(first, depth);
            let end = range.start
                + 1
                + others.partition_point(|span| self.byte_at(span, depth) == byte) as u32;
            Some((byte, LiteralRange { start: std::mem::replace(&mut range.start, end), end }))
        })
    }

    /// `tile` fills in, for each suffix of a text, the fewest tokens that write it.
    pub(crate) fn costs(&self, tile: impl Fn(&[u8], &mut [Cost])) -> LiteralCosts {
        let mut costs = vec![Cost::NEVER; self.bytes.len()];
        for span in &self.spans {
            tile(self.text(span), &mut costs[span.start as usize..span.end as usize]);
        }
        LiteralCosts(costs.into())
    }

    /// The cost of a literal after its first `depth` bytes.
    #[inline]
    pub(crate) fn cost(&self, costs: &LiteralCosts, index: usize, depth: u32) -> Cost {
        costs.0[(self.spans[index].start + depth) as usize]
    }
}
