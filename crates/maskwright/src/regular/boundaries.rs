//! Anchors and word boundaries, as assertions about the characters on either side.

use std::sync::LazyLock;

use regex_syntax::hir::Look;

use super::budget::{Budget, TooLarge};
use super::char_set::{self, ASCII_WORD, CodeRange};
use super::pattern::{Assertion, Direction, Node, Pattern};

const LINE_FEED: &[CodeRange] = &[(0x0A, 0x0A)];
const RETURN: &[CodeRange] = &[(0x0D, 0x0D)];

static UNICODE_WORD: LazyLock<Vec<CodeRange>> =
    LazyLock::new(|| char_set::of_escape(r"\w").expect("`\\w` is a class"));

/// Whether the character before, and the one after, must be in a set or must not; `None` leaves
/// that side open. Where the text ends there is no character, so it is not in the set.
type Sides = [Option<bool>; 2];

const YES: Option<bool> = Some(true);
const NO: Option<bool> = Some(false);

impl Pattern {
    pub(crate) fn boundary(&mut self, look: Look, budget: &Budget) -> Result<Node, TooLarge> {
        use Look::*;
        let word = match look {
            WordUnicode | WordUnicodeNegate | WordStartUnicode | WordEndUnicode
            | WordStartHalfUnicode | WordEndHalfUnicode => &UNICODE_WORD[..],
            _ => ASCII_WORD,
        };
        budget.spend(word.len())?;
        let options = match look {
            Start => return Ok(Node::Start),
            End => return Ok(Node::End),
            StartLF => vec![Node::Start, self.sides(LINE_FEED, [YES, None])],
            EndLF => vec![Node::End, self.sides(LINE_FEED, [None, YES])],
            // Either character ends a line, but there is no boundary between the two.
            StartCRLF => {
                let alone = [self.sides(RETURN, [YES, None]), self.sides(LINE_FEED, [None, NO])];
                vec![Node::Start, self.sides(LINE_FEED, [YES, None]), Node::sequence(alone)]
            }
            EndCRLF => {
                let alone = [self.sides(RETURN, [NO, None]), self.sides(LINE_FEED, [None, YES])];
                vec![Node::End, self.sides(RETURN, [None, YES]), Node::sequence(alone)]
            }
            WordAscii | WordUnicode => {
                vec![self.sides(word, [YES, NO]), self.sides(word, [NO, YES])]
            }
            WordAsciiNegate | WordUnicodeNegate => {
                vec![self.sides(word, [YES, YES]), self.sides(word, [NO, NO])]
            }
            WordStartAscii | WordStartUnicode => vec![self.sides(word, [NO, YES])],
            WordEndAscii | WordEndUnicode => vec![self.sides(word, [YES, NO])],
            WordStartHalfAscii | WordStartHalfUnicode => vec![self.sides(word, [NO, None])],
            WordEndHalfAscii | WordEndHalfUnicode => vec![self.sides(word, [None, NO])],
        };
        Ok(Node::Choice(options))
    }

    fn sides(&mut self, ranges: &[CodeRange], sides: Sides) -> Node {
        let set = self.char_set(ranges);
        let known = self.neighbours.iter().find(|entry| entry.0 == set).map(|entry| entry.1);
        let looks = known.unwrap_or_else(|| {
            let looks = [Direction::Behind, Direction::Ahead]
                .map(|direction| self.look(direction, Node::Char(set)));
            self.neighbours.push((set, looks));
            looks
        });
        let assert = |(look, side): (_, Option<bool>)| {
            Some(Node::Assert(Assertion { look, negated: !side? }))
        };
        Node::sequence(looks.into_iter().zip(sides).filter_map(assert))
    }
}
