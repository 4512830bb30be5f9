//! The storage that states point into. Nothing stored is ever changed.

use std::ops::Range;

use super::items::Digest;
use super::search::Branch;
use super::seen::SeenNode;
use super::state::{Alt, Cursor, Frame, Phase, Shape, State};
use crate::json::automaton::{Fuel, NodeId, Progress};
use crate::number::NumberPrefix;
use crate::util::digest::Digester;
use crate::util::id::id;

id!(AltId);
id!(FrameId);
id!(NumberId);
id!(SumId);

/// A stretch of one of the arena's lists.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Span {
    start: u32,
    end: u32,
}

impl Span {
    /// All that has been added to `list` since its length was `start`.
    #[inline]
    pub(super) fn since<T>(start: usize, list: &[T]) -> Self {
        Self { start: start as u32, end: list.len() as u32 }
    }

    pub(super) fn only(index: usize) -> Self {
        Self { start: index as u32, end: index as u32 + 1 }
    }

    #[inline]
    pub(super) fn range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }

    #[inline]
    pub(super) fn len(self) -> usize {
        (self.end - self.start) as usize
    }

    #[inline]
    pub(super) fn is_empty(self) -> bool {
        self.start == self.end
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Arena {
    pub(super) alts: Vec<Alt>,
    pub(super) cursors: Vec<Cursor>,
    /// The progress of objects.
    pub(super) words: Vec<u64>,
    pub(super) bytes: Vec<u8>,
    /// Containers as they stood when another opened inside them.
    pub(super) frames: Vec<Frame>,
    /// Of as many of `frames` as have needed one.
    pub(super) frame_prints: Vec<u128>,
    pub(super) sums: Vec<Digest>,
    pub(super) seen: Vec<SeenNode>,
    numbers: Vec<NumberPrefix>,
}

/// The lengths of the arena's lists at some moment.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Mark([u32; 8]);

impl Arena {
    /// Empties the arena, and returns the state before any text.
    pub(crate) fn restart(&mut self, root: NodeId) -> State {
        self.rewind(Mark::default());
        self.alts.push(Alt { shape: Shape::Root, serves: NodeId::NOTHING, awaits: root });
        State {
            phase: Phase::Value { first: false },
            blanks: 0,
            frame: Frame { alts: Span::only(0), ..Frame::default() },
            string: Default::default(),
            novelty: Default::default(),
        }
    }

    #[inline]
    pub(super) fn mark(&self) -> Mark {
        let Self { alts, cursors, words, bytes, frames, sums, seen, numbers, .. } = self;
        Mark(
            [
                alts.len(),
                cursors.len(),
                words.len(),
                bytes.len(),
                frames.len(),
                sums.len(),
                seen.len(),
                numbers.len(),
            ]
            .map(|len| len as u32),
        )
    }

    #[inline]
    pub(super) fn rewind(&mut self, mark: Mark) {
        let [alts, cursors, words, bytes, frames, sums, seen, numbers] =
            mark.0.map(|len| len as usize);
        self.alts.truncate(alts);
        self.cursors.truncate(cursors);
        self.words.truncate(words);
        self.bytes.truncate(bytes);
        self.frames.truncate(frames);
        self.frame_prints.truncate(frames);
        self.sums.truncate(sums);
        self.seen.truncate(seen);
        self.numbers.truncate(numbers);
    }

    #[inline]
    pub(super) fn alts(&self, span: Span) -> &[Alt] {
        &self.alts[span.range()]
    }

    #[inline]
    pub(super) fn cursors(&self, span: Span) -> &[Cursor] {
        &self.cursors[span.range()]
    }

    #[inline]
    pub(super) fn progress(&self, span: Span) -> Progress<'_> {
        Progress(&self.words[span.range()])
    }

    #[inline]
    pub(super) fn bytes(&self, span: Span) -> &[u8] {
        &self.bytes[span.range()]
    }

    #[inline]
    pub(super) fn number(&self, id: NumberId) -> NumberPrefix {
        self.numbers[id.index()]
    }

    pub(super) fn push_number(&mut self, prefix: NumberPrefix) -> NumberId {
        self.numbers.push(prefix);
        NumberId::new(self.numbers.len() - 1)
    }

    pub(super) fn push_sum(&mut self, sum: Digest) -> SumId {
        self.sums.push(sum);
        SumId::new(self.sums.len() - 1)
    }

    /// `text` followed by what `write` appends. Text at the end of the list grows in place.
    #[inline]
    pub(super) fn extend_text(&mut self, text: Span, write: impl FnOnce(&mut Vec<u8>)) -> Span {
        let mut start = text.range().start;
        if text.range().end != self.bytes.len() {
            start = self.bytes.len();
            self.bytes.extend_from_within(text.range());
        }
        write(&mut self.bytes);
        Span::since(start, &self.bytes)
    }

    /// Narrows `alts` to those that `keep` is true of, and says whether any are left.
    #[inline]
    pub(super) fn retain_alts(&mut self, alts: &mut Span, keep: impl FnMut(&Alt) -> bool) -> bool {
        retain(&mut self.alts, alts, keep)
    }
}

/// Copies the members only if some are dropped.
#[inline]
pub(super) fn retain<T: Copy>(
    list: &mut Vec<T>,
    span: &mut Span,
    mut keep: impl FnMut(&T) -> bool,
) -> bool {
    let Range { start, end } = span.range();
    let Some(dropped) = (start..end).find(|&index| !keep(&list[index])) else { return start < end };
    let copy = list.len();
    list.extend_from_within(start..dropped);
    for index in dropped + 1..end {
        if keep(&list[index]) {
            list.push(list[index]);
        }
    }
    *span = Span::since(copy, list);
    !span.is_empty()
}

/// Buffers that hold nothing between steps, kept so that a step need not allocate.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    pub(super) fuel: Fuel,
    /// Set when an answer hung on the text of a string that was only assumed to be new.
    pub(super) leaned_on_assumption: bool,
    pub(super) nodes: Vec<(NodeId, AltId)>,
    pub(super) digester: Digester,
    pub(super) branches: Vec<Branch>,
    pub(super) dead_ends: foldhash::HashSet<u128>,
}
