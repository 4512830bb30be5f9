//! Divides the characters into the classes that an automaton tells apart, so that its table needs a
//! column only for each class. `[a-z]+@` has three: the letters, `@` and everything else.
//!
//! A *run* is a maximal range of consecutive code points in one class.
//!
//! Invariants:
//! - Runs are sorted, and the first starts at 0. None starts at a surrogate, so no class is empty.
//! - Classes are numbered in the order of their least members.

use std::ops::{Range, RangeInclusive};

use foldhash::{HashMap, HashMapExt};

use super::char_set::{CodeRange, LAST_CODE};
use super::meter::{AutomatonMeter, TooLarge};
use crate::util::id::id;

id! {
    /// Characters that every state of one automaton treats alike.
    ClassId
}

const SURROGATES: Range<u32> = 0xD800..0xE000;

/// A partition of the scalar values.
#[derive(Clone, Debug)]
pub(super) struct CharClasses {
    /// Where each run starts, and its class.
    runs: Vec<(u32, ClassId)>,
    ascii: [u8; 128],
    class_count: usize,
}

impl CharClasses {
    /// One class of all characters.
    pub(super) fn whole() -> Self {
        Self::from_labels([(0, 0)], 1)
    }

    /// The coarsest partition in which each of `sets` is a union of classes.
    pub(super) fn splitting(
        sets: &[impl AsRef<[CodeRange]>],
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let spans = sets.iter().flat_map(|set| set.as_ref()).map(|&range| span(range));
        let mut starts: Vec<u32> = spans.flat_map(|span| [span.start, span.end]).collect();
        starts.push(0);
        starts.retain(|&start| start <= LAST_CODE);
        starts.sort_unstable();
        starts.dedup();

        // Each set gives the runs inside it new labels, one for each label they had.
        let mut labels = vec![0; starts.len()];
        let mut successors = vec![0];
        for set in sets {
            let first_new = successors.len();
            for span in set.as_ref().iter().map(|&range| span(range)) {
                let [first, end] =
                    [span.start, span.end].map(|code| starts.partition_point(|&at| at < code));
                meter.spend(end - first)?;
                for label in &mut labels[first..end] {
                    if successors[*label] < first_new {
                        successors[*label] = successors.len();
                        successors.push(0);
                    }
                    *label = successors[*label];
                }
            }
        }
        Ok(Self::from_labels(starts.into_iter().zip(labels), successors.len()))
    }

    /// Gives each character of `texts` a class of its own.
    pub(super) fn of_chars<'a>(
        texts: impl Iterator<Item = &'a str>,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let mut codes: Vec<u32> = texts.flat_map(str::chars).map(u32::from).collect();
        codes.sort_unstable();
        codes.dedup();
        Self::splitting(&codes.into_iter().map(|code| [(code, code)]).collect::<Vec<_>>(), meter)
    }

    /// The coarsest partition that refines both. Also returns, for each new class, the two old ones
    /// that it lies in.
    pub(super) fn product(&self, other: &Self) -> (Self, Vec<(ClassId, ClassId)>) {
        let mut starts: Vec<u32> = self.runs.iter().chain(&other.runs).map(|run| run.0).collect();
        starts.sort();
        let mut pairs = Vec::new();
        let mut labels = HashMap::new();
        let runs = starts.iter().map(|&start| {
            let pair = (self.class_of_code(start), other.class_of_code(start));
            let label = labels.entry(pair).or_insert_with(|| {
                pairs.push(pair);
                pairs.len() - 1
            });
            (start, *label)
        });
        (Self::from_labels(runs, starts.len()), pairs)
    }

    /// Joins classes: `leaders` gives for each class the least one that it is to be joined with.
    pub(super) fn merged(&self, leaders: &[ClassId]) -> Self {
        let runs = self.runs.iter().map(|&(start, class)| (start, leaders[class.index()].index()));
        Self::from_labels(runs, self.class_count)
    }

    fn from_labels(labelled: impl IntoIterator<Item = (u32, usize)>, label_count: usize) -> Self {
        let mut classes = vec![None; label_count];
        let mut class_count = 0;
        let numbered = labelled.into_iter().map(|(start, label)| {
            let class = classes[label].get_or_insert_with(|| {
                class_count += 1;
                ClassId::new(class_count - 1)
            });
            (start, *class)
        });
        let mut runs: Vec<_> = numbered.collect();
        runs.dedup_by_key(|run| run.1);
        debug_assert!(runs[0].0 == 0 && runs.is_sorted_by_key(|run| run.0));
        debug_assert!(runs.iter().all(|run| !SURROGATES.contains(&run.0)));

        // Classes are numbered by their least members, so those with an ASCII character fit a byte.
        let mut ascii = [0; 128];
        for &(start, class) in runs.iter().take_while(|run| run.0 < 128) {
            ascii[start as usize..].fill(class.index() as u8);
        }
        Self { runs, ascii, class_count }
    }

    pub(super) fn class_count(&self) -> usize {
        self.class_count
    }

    pub(super) fn classes(&self) -> impl Iterator<Item = ClassId> + use<> {
        (0..self.class_count).map(ClassId::new)
    }

    #[inline]
    pub(super) fn class_of_code(&self, code: u32) -> ClassId {
        match self.ascii.get(code as usize) {
            Some(&class) => ClassId::new(class.into()),
            None => self.runs[self.run_at(code)].1,
        }
    }

    fn run_at(&self, code: u32) -> usize {
        self.runs.partition_point(|run| run.0 <= code) - 1
    }

    /// The maximal runs of scalar values within `codes`, in order.
    pub(super) fn runs(
        &self,
        codes: RangeInclusive<u32>,
    ) -> impl Iterator<Item = (RangeInclusive<u32>, ClassId)> {
        let (mut next, last) = (*codes.start(), LAST_CODE.min(*codes.end()));
        let mut run = self.run_at(next);
        std::iter::from_fn(move || {
            let first = skip_surrogates(next);
            if first > last {
                return None;
            }
            let end_of = |run: usize| self.runs.get(run + 1).map_or(u32::MAX, |after| after.0);
            if end_of(run) <= first {
                run += 1;
            }
            next = end_of(run).min(last + 1);
            if first < SURROGATES.start {
                next = next.min(SURROGATES.start);
            }
            Some((first..=next - 1, self.runs[run].1))
        })
    }

    pub(super) fn run_count(&self) -> usize {
        self.runs.len()
    }

    pub(super) fn heap_bytes(&self) -> usize {
        self.runs.capacity() * size_of::<(u32, ClassId)>()
    }
}

fn span((first, last): CodeRange) -> Range<u32> {
    skip_surrogates(first)..skip_surrogates(last + 1)
}

fn skip_surrogates(code: u32) -> u32 {
    if SURROGATES.contains(&code) { SURROGATES.end } else { code }
}
