//! What a set of characters matches when case is ignored.

use std::sync::LazyLock;

use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};

use super::class::Class;
use crate::regular::char_set::{self, CodeRange, LAST_CODE};
use crate::regular::meter::{AutomatonMeter, TooLarge};

/// The work of folding one character. An estimate; check it with the `limits` example.
const STEPS_PER_FOLDED_CHAR: usize = 2;

/// Letters that only some engines take for an ASCII letter: the Kelvin sign, the long s, and to
/// Python the Turkish dotted and dotless i.
const DISPUTED: [&[CodeRange]; 3] = [
    &[(0x4B, 0x4B), (0x6B, 0x6B), (0x212A, 0x212A)],
    &[(0x53, 0x53), (0x73, 0x73), (0x17F, 0x17F)],
    &[(0x49, 0x49), (0x69, 0x69), (0x130, 0x131)],
];

/// The roughly 3,000 characters that have another case. Folding visits every character that it is
/// given, so it is given only these.
static CASED: LazyLock<Vec<CodeRange>> =
    LazyLock::new(|| char_set::known(r"\p{Changes_When_Casemapped}"));

/// Normalized `ranges` under Unicode's simple case folding.
pub(crate) fn caseless(ranges: &[CodeRange], meter: &AutomatonMeter) -> Result<Class, TooLarge> {
    let mut surely = ascii_caseless(ranges);
    let beyond_ascii = |ranges: &[CodeRange]| char_set::intersect(ranges, &[(0x80, LAST_CODE)]);
    if ranges.last().is_some_and(|range| range.1 >= 0x80) {
        let cased = char_set::intersect(&beyond_ascii(ranges), &CASED);
        let count: u32 = cased.iter().map(|(first, last)| last - first + 1).sum();
        meter.spend(STEPS_PER_FOLDED_CHAR * count as usize)?;
        let mut class = ClassUnicode::new(cased.iter().filter_map(|&(first, last)| {
            Some(ClassUnicodeRange::new(char::from_u32(first)?, char::from_u32(last)?))
        }));
        class.case_fold_simple();
        surely = char_set::union(&surely, &beyond_ascii(&char_set::of_class(&class)));
    }
    let mut possibly = surely.clone();
    for letters in DISPUTED {
        if !char_set::intersect(ranges, letters).is_empty() {
            possibly = char_set::union(&possibly, letters);
        }
    }
    Ok(Class::between(surely, possibly))
}

pub(super) fn ascii_caseless(ranges: &[CodeRange]) -> Vec<CodeRange> {
    let mut letters = char_set::intersect(ranges, &[(0x41, 0x5A), (0x61, 0x7A)]);
    letters.iter_mut().for_each(|range| *range = (range.0 ^ 0x20, range.1 ^ 0x20));
    char_set::union(ranges, &letters)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_other_character_has_a_second_case() {
        let mut uncased = ClassUnicode::new(char_set::negate(&CASED).into_iter().map(|range| {
            let [first, last] = [range.0, range.1].map(|code| char::from_u32(code).unwrap());
            ClassUnicodeRange::new(first, last)
        }));
        let before = uncased.clone();
        uncased.case_fold_simple();
        assert_eq!(uncased, before);
    }
}
