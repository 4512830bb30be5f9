//! Line anchors and word boundaries, written as look-arounds at one character.

use super::ast::Direction::{self, Ahead, Behind};
use super::ast::Regex;
use super::class::Class;
use crate::util::counts::Counts;

/// Whether the character before, and the one after, must be in a class or must not; `None` leaves
/// it open. Where the text ends there is no character, so it is not in the class.
pub(super) type Neighbours = [Option<bool>; 2];

const YES: Option<bool> = Some(true);
const NO: Option<bool> = Some(false);

/// Each spelling, and the ways in which word characters may lie around it.
pub(super) const WORD_BOUNDARIES: [(&str, &[Neighbours]); 6] = [
    (r"\b{start}", &[[NO, YES]]),
    (r"\b{end}", &[[YES, NO]]),
    (r"\b{start-half}", &[[NO, None]]),
    (r"\b{end-half}", &[[None, NO]]),
    (r"\b", &[[YES, NO], [NO, YES]]),
    (r"\B", &[[YES, YES], [NO, NO]]),
];

pub(super) fn word_boundary(word: &Class, ways: &[Neighbours]) -> Regex {
    Regex::choice(ways.iter().map(|&way| between(word, way)).collect())
}

/// `^` (looking `Behind`) or `$` (looking `Ahead`) under the `m` flag.
pub(super) fn line_anchor(direction: Direction, line_end: Class) -> Regex {
    let edge = if direction == Behind { Regex::Start } else { Regex::End };
    Regex::Choice(vec![edge, Regex::Class(line_end).look_around(direction, false)])
}

/// Under Rust's `R` flag, no line begins or ends between `\r` and `\n`.
pub(super) fn outside_crlf() -> Regex {
    let (before, after) = (Class::of_char('\r'), Class::of_char('\n'));
    Regex::Choice(vec![between(&before, [NO, None]), between(&after, [None, NO])])
}

/// `$`, which to Python alone also holds before a line feed that ends the text.
pub(super) fn end_or_final_line_feed() -> Regex {
    let line_feed = Regex::Class(Class::between(Vec::new(), vec![(0x0A, 0x0A)]));
    let rest = vec![line_feed.repeat(Counts::at_most(1), false), Regex::End];
    Regex::Sequence(rest).look_around(Ahead, false)
}

fn between(class: &Class, neighbours: Neighbours) -> Regex {
    let look = |(direction, is_in): (_, Option<bool>)| {
        is_in.map(|is_in| Regex::Class(class.clone()).look_around(direction, !is_in))
    };
    Regex::sequence([Behind, Ahead].into_iter().zip(neighbours).filter_map(look).collect())
}
