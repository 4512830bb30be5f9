//! The definition of a context-free language, applied naively: find where each rule can end from
//! each place where it is needed, and repeat that until nothing is added.

use crate::generate::{Expr, Rules, SPECIAL_CHAR};

/// What a grammar makes of a text.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Verdict {
    /// Some valid text begins with it.
    pub is_live: bool,
    /// It is valid.
    pub is_complete: bool,
}

/// A bit for each place between characters, and one more for anywhere past the end of the text,
/// where every character matches.
type Places = u64;

struct Recognizer<'a> {
    rules: &'a Rules,
    text: &'a [char],
    /// Where each rule is known to end, by rule and by where it starts.
    spans: Vec<Vec<Places>>,
    /// By rule, the starts that this pass has visited. Recursion reads what is known so far.
    visited: Vec<Places>,
    has_grown: bool,
}

/// Judges a text of up to 62 characters.
pub fn recognize(rules: &Rules, text: &[char]) -> Verdict {
    let (count, places) = (rules.bodies.len(), text.len() + 2);
    assert!(places <= Places::BITS as usize);
    let (spans, visited) = (vec![vec![0; places]; count], vec![0; count]);
    let mut recognizer = Recognizer { rules, text, spans, visited, has_grown: false };
    loop {
        let from_the_end = recognizer.rule_ends(0, 0) >> text.len();
        if !std::mem::take(&mut recognizer.has_grown) {
            return Verdict { is_live: from_the_end != 0, is_complete: from_the_end & 1 == 1 };
        }
        recognizer.visited.fill(0);
    }
}

impl Recognizer<'_> {
    fn rule_ends(&mut self, rule: usize, start: usize) -> Places {
        if self.visited[rule] >> start & 1 == 0 {
            self.visited[rule] |= 1 << start;
            let ends = self.ends(&self.rules.bodies[rule], 1 << start);
            self.has_grown |= ends & !self.spans[rule][start] != 0;
            self.spans[rule][start] |= ends;
        }
        self.spans[rule][start]
    }

    fn ends(&mut self, expr: &Expr, starts: Places) -> Places {
        match expr {
            _ if starts == 0 => 0,
            Expr::Text(text) => self.skip_ignored(
                text.chars().fold(starts, |at, wanted| self.step(at, |c| c == wanted)),
            ),
            Expr::Class(members) => self.skip_ignored(self.step(starts, |c| members.contains(c))),
            Expr::Special => self.skip_ignored(self.step(starts, |c| c == SPECIAL_CHAR)),
            Expr::Rule(rule) => union(starts, |at| self.rule_ends(*rule, at)),
            Expr::Sequence(items) => items.iter().fold(starts, |at, item| self.ends(item, at)),
            Expr::Choice(branches) => {
                branches.iter().fold(0, |ends, branch| ends | self.ends(branch, starts))
            }
            Expr::Repeat(body, min, max) => {
                let least = (0..*min).fold(starts, |at, _| self.ends(body, at));
                repeat(least, max.map_or(u8::MAX, |max| max - min), |at| self.ends(body, at))
            }
        }
    }

    fn skip_ignored(&self, starts: Places) -> Places {
        let most = if self.rules.ignores_spaces { u8::MAX } else { 0 };
        repeat(starts, most, |at| self.step(at, |c| c == ' '))
    }

    fn step(&self, starts: Places, matches: impl Fn(char) -> bool) -> Places {
        union(starts, |at| match self.text.get(at) {
            Some(&c) => Places::from(matches(c)) << (at + 1),
            None => 1 << (self.text.len() + 1),
        })
    }
}

fn union(places: Places, mut of: impl FnMut(usize) -> Places) -> Places {
    let all = 0..(Places::BITS - places.leading_zeros()) as usize;
    all.filter(|at| places >> at & 1 == 1).fold(0, |union, at| union | of(at))
}

/// Where up to `most` steps lead.
fn repeat(mut reached: Places, most: u8, mut step: impl FnMut(Places) -> Places) -> Places {
    for _ in 0..most {
        let new = step(reached) & !reached;
        if new == 0 {
            break;
        }
        reached |= new;
    }
    reached
}
