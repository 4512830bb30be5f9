//! Classes of characters and automata as text.

use std::collections::VecDeque;
use std::fmt::{self, Display, Formatter};

use super::char_set::{self, CodeRange, LAST_CODE};
use super::dfa::Dfa;
use super::language::Language;
use super::meter::AutomatonMeter;
use super::regex::{Class, Side};
use super::table::StateId;
use crate::util::print::{self, is_visible, join};

/// Unicode's letters alone are 700 ranges.
const MAX_RANGES: usize = 12;
/// A larger automaton is described without an example.
const MAX_CELLS_TO_SEARCH: usize = 1 << 16;

/// The characters that it offers.
impl Display for Class {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.ranges(Side::Surely, &AutomatonMeter::default()) {
            Ok(ranges) => write_class(f, &ranges),
            Err(_) => f.write_str("[…]"),
        }
    }
}

/// In brackets, and negated if that is shorter. The ranges must be normalized.
fn write_class(f: &mut Formatter<'_>, ranges: &[CodeRange]) -> fmt::Result {
    let outside = char_set::negate(ranges);
    let is_negated =
        ranges.last().is_some_and(|range| range.1 == LAST_CODE) && outside.len() <= ranges.len();
    let ranges = if is_negated { &outside } else { ranges };
    let write_code = |f: &mut Formatter<'_>, code| match char::from_u32(code) {
        Some(c @ ('\\' | '[' | ']' | '^' | '-')) => write!(f, "\\{c}"),
        Some(c @ ('\n' | '\r' | '\t')) => write!(f, "{}", c.escape_debug()),
        Some(c) if is_visible(c) => write!(f, "{c}"),
        _ if code > 0xFFFF => write!(f, "\\U{code:08x}"),
        _ => write!(f, "\\u{code:04x}"),
    };
    f.write_str(if is_negated { "[^" } else { "[" })?;
    for &(first, last) in ranges.iter().take(MAX_RANGES) {
        write_code(f, first)?;
        if first < last {
            f.write_str(if first + 1 < last { "-" } else { "" })?;
            write_code(f, last)?;
        }
    }
    f.write_str(if ranges.len() > MAX_RANGES { "…]" } else { "]" })
}

impl fmt::Debug for Dfa {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.is_any() {
            true => f.write_str("any"),
            false => write!(f, "dfa-{:08x}", self.fingerprint() as u32),
        }
    }
}

impl Dfa {
    /// A line for each state, such as `1 (accepts): [0-9] -> 1`.
    pub(crate) fn state_lines(&self) -> impl Iterator<Item = impl Display> {
        self.table.states().map(move |state| {
            fmt::from_fn(move |f| {
                let accepts = if self.is_accepting(state) { " (accepts)" } else { "" };
                write!(f, "{}{accepts}: ", state.index())?;
                join(f, self.moves(state), ", ", |f, (target, ranges)| {
                    write_class(f, &ranges)?;
                    write!(f, " -> {}", target.index())
                })
            })
        })
    }

    /// The characters that lead from `state` to each other state.
    fn moves(&self, state: StateId) -> Vec<(StateId, Vec<CodeRange>)> {
        let mut moves = std::collections::BTreeMap::<_, Vec<_>>::new();
        for (codes, class) in self.runs(0..=LAST_CODE) {
            if let Some(target) = self.next(state, class) {
                // A run stops at the surrogates, which no text holds. A class may as well span them.
                let last = if *codes.end() == 0xD7FF { 0xDFFF } else { *codes.end() };
                moves.entry(target).or_default().push((*codes.start(), last));
            }
        }
        moves.values_mut().for_each(char_set::normalize);
        moves.into_iter().collect()
    }

    /// One of the shortest members that are not empty, in letters and digits where there is a choice.
    fn example(&self) -> Option<String> {
        let start = self.start().filter(|_| self.cell_count() <= MAX_CELLS_TO_SEARCH)?;
        let plain = ('a'..='z').chain('0'..='9').chain(' '..='~');
        let others =
            self.runs(0..=LAST_CODE).filter_map(|(codes, _)| char::from_u32(*codes.start()));
        let mut is_taken = vec![false; self.class_count()];
        let letters: Vec<char> = (plain.chain(others))
            .filter(|&c| !std::mem::replace(&mut is_taken[self.class_of(c).index()], true))
            .collect();
        let mut is_seen = vec![false; self.state_count()];
        let mut waiting = VecDeque::from([(start, String::new())]);
        while let Some((state, text)) = waiting.pop_front() {
            for &c in &letters {
                let Some(next) = self.next(state, self.class_of(c)) else { continue };
                if self.is_accepting(next) {
                    return Some(format!("{text}{c}"));
                } else if !std::mem::replace(&mut is_seen[next.index()], true) {
                    waiting.push_back((next, format!("{text}{c}")));
                }
            }
        }
        None
    }
}

impl Language {
    /// For a language whose source is not at hand, such as `of a 3-state automaton, such as "a0"`.
    pub(crate) fn sketch(&self) -> String {
        if let (1, Some(only)) = (self.dfa.state_count(), self.dfa.start())
            && let Some((_, ranges)) = self.dfa.moves(only).pop()
        {
            return format!("of the characters {}", fmt::from_fn(|f| write_class(f, &ranges)));
        }
        let example = self.dfa.example().filter(|text| self.contains(text));
        let example = example.map(|text| format!(", such as {}", print::quoted(&text)));
        format!("of a {}-state automaton{}", self.dfa.state_count(), example.unwrap_or_default())
    }
}
