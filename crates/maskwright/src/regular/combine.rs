//! Automata made from other automata, or from lists of strings.

use super::char_classes::CharClasses;
use super::dfa::Dfa;
use super::meter::{AutomatonMeter, TooLarge};
use super::table::{StateId, Table};
use crate::util::counts::Counts;

impl Dfa {
    /// Exactly `texts`.
    pub(crate) fn listing<'a>(
        texts: impl IntoIterator<Item = &'a str>,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let mut texts: Vec<&str> = texts.into_iter().collect();
        texts.sort_unstable();
        texts.dedup();
        let char_classes = CharClasses::of_chars(texts.iter().copied(), meter)?;
        meter.spend(texts.iter().map(|text| text.len()).sum())?;

        // A state is a range of texts and the length in bytes of the prefix they share.
        let root = (0, texts.len(), 0);
        let table =
            Table::explore(char_classes.clone(), root, meter, |(first, end, shared), row| {
                let mut accepts = false;
                for (index, text) in (first..end).zip(&texts[first..end]) {
                    match text[shared..].chars().next() {
                        Some(c) => {
                            let cell = &mut row[char_classes.class_of_code(c.into()).index()];
                            let first = cell.map_or(index, |(first, ..)| first);
                            *cell = Some((first, index + 1, shared + c.len_utf8()));
                        }
                        None => accepts = true,
                    }
                }
                Ok(accepts)
            })?;
        Ok(Self::new(&table))
    }

    /// The strings in both.
    pub(crate) fn intersect(&self, other: &Self, meter: &AutomatonMeter) -> Result<Self, TooLarge> {
        let Some(start) = self.start().zip(other.start()) else { return Self::listing([], meter) };
        meter.spend(self.run_count() + other.run_count())?;
        let (char_classes, pairs) = self.table.char_classes.product(&other.table.char_classes);
        let table = Table::explore(char_classes, start, meter, |(ours, theirs), row| {
            for (cell, pair) in row.iter_mut().zip(&pairs) {
                *cell = self.next(ours, pair.0).zip(other.next(theirs, pair.1));
            }
            Ok(self.is_accepting(ours) && other.is_accepting(theirs))
        })?;
        Ok(Self::new(&table))
    }

    /// The strings in either.
    pub(crate) fn union(&self, other: &Self, meter: &AutomatonMeter) -> Result<Self, TooLarge> {
        meter.spend(self.cell_count() + other.cell_count())?;
        Ok(self.complement().intersect(&other.complement(), meter)?.complement())
    }

    /// All other strings.
    pub(crate) fn complement(&self) -> Self {
        let char_classes = &self.table.char_classes;
        let outside = StateId::new(self.state_count());
        let mut table = Table::with_capacity(char_classes.clone(), self.state_count() + 1);
        for state in self.table.states() {
            let row = char_classes.classes().map(|class| self.next(state, class).or(Some(outside)));
            table.push_state(!self.is_accepting(state), row);
        }
        table.push_state(true, char_classes.classes().map(|_| Some(outside)));
        Self::new(&table)
    }

    /// The members whose length is within `length`. The count is multiplied into the states.
    pub(crate) fn with_length(
        &self,
        length: Counts,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let Some(start) = self.start() else { return Self::listing([], meter) };
        let char_classes = self.table.char_classes.clone();
        let last_counted = if length.is_bounded() { length.max } else { length.min };
        let table = Table::explore(char_classes, (start, 0), meter, |(state, count), row| {
            for (class, target) in self.table.edges(state).filter(|_| count < length.max) {
                row[class.index()] = Some((target, last_counted.min(count + 1)));
            }
            Ok(length.contains(count) && self.is_accepting(state))
        })?;
        Ok(Self::new(&table))
    }
}
