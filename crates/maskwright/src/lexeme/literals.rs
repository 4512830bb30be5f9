//! Fixed strings: declared keys and the members of an `enum`.

use std::ops::Range;

use super::alphabet::Alphabet;

/// Spellings in sorted order, which is a trie without the pointers: those that share a prefix
/// form a range. Each ends with its closing quote, so none is a prefix of another.
#[derive(Debug, Default)]
pub(crate) struct Literals {
    bytes: Box<[u8]>,
    spans: Box<[Range<u32>]>,
}

/// The literals that match the text so far.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct LiteralRange {
    start: u32,
    end: u32,
}

impl LiteralRange {
    #[inline]
    pub(crate) fn indexes(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    /// A range for each member.
    pub(crate) fn singles(self) -> impl Iterator<Item = Self> {
        (self.start..self.end).map(|start| Self { start, end: start + 1 })
    }
}

impl Literals {
    /// Spells and sorts the texts, which are distinct. Each one's tag is returned in that order.
    pub(crate) fn new<'t, T>(
        alphabet: &Alphabet,
        texts: impl Iterator<Item = (&'t str, T)>,
    ) -> (Self, Vec<T>) {
        let mut bytes = Vec::with_capacity(16 * texts.size_hint().0);
        let mut spelled: Vec<_> = texts
            .map(|(text, tag)| {
                let start = bytes.len() as u32;
                alphabet.spell(text, &mut bytes);
                (start..bytes.len() as u32, tag)
            })
            .collect();
        spelled.sort_unstable_by_key(|(span, _)| &bytes[span.start as usize..span.end as usize]);
        let (spans, tags): (Vec<_>, _) = spelled.into_iter().unzip();
        (Self { bytes: bytes.into(), spans: spans.into() }, tags)
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.spans.len()
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.bytes.len() + size_of_val(&*self.spans)
    }

    #[inline]
    pub(crate) fn all(&self) -> LiteralRange {
        LiteralRange { start: 0, end: self.len() as u32 }
    }

    pub(crate) fn get(&self, index: usize) -> &[u8] {
        self.text(&self.spans[index])
    }

    fn text(&self, span: &Range<u32>) -> &[u8] {
        &self.bytes[span.start as usize..span.end as usize]
    }

    #[inline]
    fn byte_at(&self, span: &Range<u32>, depth: u32) -> u8 {
        self.bytes[(span.start + depth) as usize]
    }

    /// The first spelling that does not sort before `text`.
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
        if let [only] = spans {
            return (self.byte_at(only, depth) == byte).then_some(range);
        }
        let before = spans.partition_point(|span| self.byte_at(span, depth) < byte);
        let matching =
            spans[before..].partition_point(|span| self.byte_at(span, depth) == byte) as u32;
        let start = range.start + before as u32;
        (matching > 0).then_some(LiteralRange { start, end: start + matching })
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
}
