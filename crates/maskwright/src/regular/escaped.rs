//! An automaton respelled with backslash escapes.

use super::alphabet::Alphabet;
use super::budget::{Budget, TooLarge};
use super::dfa::Dfa;
use super::table::Table;
use crate::util::counts::Counts;

impl Dfa {
    /// Spells each character of `escapes` as a backslash and its letter. Members that hold any
    /// other control character, or are not of this `length` before escaping, are left out.
    pub(crate) fn escaped(
        &self,
        escapes: &[(u8, char)],
        length: Counts,
        budget: &Budget,
    ) -> Result<Self, TooLarge> {
        let Some(start) = self.start() else { return Self::listing([], budget) };
        let codes = escapes.iter().flat_map(|&(letter, meaning)| [letter.into(), meaning.into()]);
        let sets: Vec<_> = codes.map(|code| [(code, code)]).chain([[(0, 0x1F)]]).collect();
        let roles = Alphabet::splitting(&sets, budget)?;
        let never_bare: Vec<_> = (escapes.iter().map(|escape| escape.1).chain(['\0']))
            .map(|c| roles.class_of_code(c.into()))
            .collect();
        let (alphabet, pairs) = self.table.alphabet.product(&roles);
        let most_counted = if length.is_bounded() { length.max } else { length.min };

        let table = Table::explore(alphabet.clone(), (start, 0, false), budget, |key, row| {
            let (state, count, is_escaping) = key;
            let read = |class| {
                let next = self.next(state, class).filter(|_| count < length.max)?;
                Some((next, most_counted.min(count + 1), false))
            };
            let cell = |byte: u8| alphabet.class_of_code(byte.into()).index();
            if is_escaping {
                for &(letter, meaning) in escapes {
                    row[cell(letter)] = read(self.class_of(meaning));
                }
                return Ok(false);
            }
            for (target, (class, role)) in row.iter_mut().zip(&pairs) {
                *target = read(*class).filter(|_| !never_bare.contains(role));
            }
            row[cell(b'\\')] = Some((state, count, true));
            Ok(self.is_accepting(state) && count >= length.min)
        })?;
        Ok(Self::new(&table))
    }
}
