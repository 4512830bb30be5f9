//! Computes which bytes can come next at each point: the grammar's FIRST and FOLLOW sets.
//!
//! The parser uses them to put off a closure, and masks to skip tokens that cannot follow a lexeme.
//!
//! Invariant: the sets may be too large, which costs time, but never too small.

use super::{Label, Network, PointId};
use crate::limits::{CompileMeter, TooLarge};
use crate::util::byte_set::ByteSet;

impl Network {
    /// Fills in `Point::ahead`, `Text::follow` and `non_ascii_starts`.
    pub(super) fn look_ahead(&mut self, meter: &CompileMeter) -> Result<(), TooLarge> {
        let non_ascii: ByteSet = (0x80..=0xFF).collect();
        let mut text_starts = Vec::new();
        for string in self.texts.iter().map(|text| &text.string) {
            text_starts.push(string.lexeme.first_bytes(Some(string.start)));
            if !(string.lexeme.first_bytes(None) & non_ascii).is_empty() {
                self.non_ascii_starts |= text_starts[text_starts.len() - 1];
            }
        }
        self.non_ascii_starts.insert(b'"');
        for value in self.json.iter().filter(|value| value.automaton.spelling.is_some()) {
            self.non_ascii_starts |= value.first_bytes();
        }
        for fixed in &self.fixed {
            for text in fixed.literals.iter() {
                self.points[fixed.from.index()].ahead.insert(text[0]);
                if !text.is_ascii() {
                    self.non_ascii_starts.insert(text[0]);
                }
            }
        }

        // Each `(source, point)` says that whatever can come next at `source` can at `point` too.
        // The sets are propagated along these to a fixed point.
        let mut flows: Vec<(PointId, PointId)> = Vec::new();
        for edge in &self.edges {
            let ahead = &mut self.points[edge.from.index()].ahead;
            match edge.label {
                Label::Empty => flows.push((edge.to, edge.from)),
                Label::Call(rule) => flows.extend([
                    (self.rules[rule.index()].0, edge.from),
                    (edge.to, self.rules[rule.index()].1),
                ]),
                Label::Text(id) => *ahead |= text_starts[id.index()],
                Label::Json(id) => *ahead |= self.json[id.index()].first_bytes(),
                Label::Tokens(_) => {}
            }
        }
        flows.sort_unstable();
        let mut changed: std::collections::VecDeque<_> = flows
            .chunk_by(|left, right| left.0 == right.0)
            .map(|from_one| from_one[0].0)
            .rev()
            .collect();
        while let Some(source) = changed.pop_front() {
            let bytes = self.point(source).ahead;
            for &(_, point) in flows[flows.partition_point(|flow| flow.0 < source)..]
                .iter()
                .take_while(|flow| flow.0 == source)
            {
                meter.spend(2)?;
                if !(bytes - self.point(point).ahead).is_empty() {
                    self.points[point.index()].ahead |= bytes;
                    changed.push_back(point);
                }
            }
        }
        for edge in &self.edges {
            if let Label::Text(id) = edge.label {
                self.texts[id.index()].follow |= self.points[edge.to.index()].ahead;
            }
        }
        Ok(())
    }
}
