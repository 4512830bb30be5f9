//! A language respelled with backslash escapes.

use super::alphabet::Alphabet;
use super::budget::{Budget, TooLarge};
use super::dfa::Dfa;
use super::language::Language;
use super::table::Table;
use crate::util::counts::Counts;

impl Language {
    /// Spells each character of `escapes` as a backslash and its letter. Members that hold any
    /// other control character are left out.
    pub(crate) fn escaped(&self, escapes: &[(u8, char)]) -> Result<Self, TooLarge> {
        let dfa = self.dfa.escaped(escapes, Counts::ANY)?;
        Ok(if dfa == *self.dfa {
            self.clone()
        } else if self.length == Counts::ANY {
            Self { dfa: dfa.into(), length: Counts::ANY }
        } else {
            // An escape is two characters that count as one, so the count goes into the states.
            Self { dfa: self.dfa.escaped(escapes, self.length)?.into(), length: Counts::ANY }
        })
    }
}

impl Dfa {
    fn escaped(&self, escapes: &[(u8, char)], length: Counts) -> Result<Self, TooLarge> {
        let Some(start) = self.start() else { return Self::from_literals([]) };
        let budget = Budget::default();
        let codes = escapes.iter().flat_map(|&(letter, meaning)| [letter.into(), meaning.into()]);
        let sets: Vec<_> = codes.map(|code| [(code, code)]).chain([[(0, 0x1F)]]).collect();
        let roles = Alphabet::splitting(&sets, &budget)?;
        let never_bare: Vec<_> = (escapes.iter().map(|escape| escape.1).chain(['\0']))
            .map(|c| roles.class_of_code(c.into()))
            .collect();
        let (alphabet, pairs) = self.table.alphabet.product(&roles);
        let most_counted = if length.is_bounded() { length.max } else { length.min };

        let table = Table::explore(alphabet.clone(), (start, 0, false), &budget, |key, row| {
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
