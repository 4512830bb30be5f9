//! Rewrites an automaton to read its strings with backslash escapes, so that a line feed becomes
//! the two characters `\n`.

use super::char_classes::CharClasses;
use super::dfa::Dfa;
use super::meter::{AutomatonMeter, TooLarge};
use super::table::Table;
use crate::util::counts::Counts;

impl Dfa {
    /// Spells each character of `escapes` as a backslash and its letter. Members that hold any
    /// other control character, or are not of this `length` before escaping, are left out.
    pub(crate) fn escaped(
        &self,
        escapes: &[(u8, char)],
        length: Counts,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let Some(start) = self.start() else { return Self::listing([], meter) };
        let codes = escapes.iter().flat_map(|&(letter, meaning)| [letter.into(), meaning.into()]);
        let sets: Vec<_> = codes.map(|code| [(code, code)]).chain([[(0, 0x1F)]]).collect();
        let roles = CharClasses::splitting(&sets, meter)?;
        let never_bare: Vec<_> = (escapes.iter().map(|escape| escape.1).chain(['\0']))
            .map(|c| roles.class_of_code(c.into()))
            .collect();
        let (char_classes, pairs) = self.table.char_classes.product(&roles);
        let most_counted = if length.is_bounded() { length.max } else { length.min };

        let table = Table::explore(char_classes.clone(), (start, 0, false), meter, |key, row| {
            let (state, count, is_escaping) = key;
            let read = |class| {
                let next = self.next(state, class).filter(|_| count < length.max)?;
                Some((next, most_counted.min(count + 1), false))
            };
            let cell = |byte: u8| char_classes.class_of_code(byte.into()).index();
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
