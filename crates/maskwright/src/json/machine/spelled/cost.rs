//! How many tokens finish a spelled value, for the token budget.
//!
//! The machine's costs cover the values, and the fixed text around those that have not begun. What
//! is added here is the fixed text still owed by those that have, such as their closing tags.

use super::Spelled;
use crate::json::automaton::Costs;
use crate::json::machine::Machine;
use crate::json::machine::state::Phase;
use crate::json::spelling::{OpId, Reads};
use crate::util::cost::{Cost, Estimate};
use crate::util::log::Span;

impl Machine<'_> {
    /// As [`Self::cost`].
    pub(crate) fn cost_spelled(&mut self, at: &Spelled, costs: &Costs, estimate: Estimate) -> Cost {
        self.cost(&at.value, costs, estimate) + self.text_cost(at)
    }

    /// The tokens of the fixed text that closes the current value and each container around it.
    pub(crate) fn text_cost(&self, at: &Spelled) -> Cost {
        let spelling = self.spelling();
        let from = |op: OpId, key: Span| {
            let key = if spelling.op(op).owes_key { key.len() as u32 - 1 } else { 0 };
            spelling.known_costs()[op.index()] + Cost(key)
        };
        let repeated = if self.op(at).reads == Reads::KeyAgain { at.read } else { 0 };
        let (mut cost, mut frame) = (from(at.op, at.key).less(Cost(repeated)), &at.value.frame);
        while let Some(parent) = frame.parent {
            let outer = &self.arena.frames[parent.index()].0;
            if frame.is_edge {
                cost = cost + from(frame.resume, outer.items.key);
            }
            frame = outer;
        }
        cost
    }

    /// As [`Self::cost_ceiling`].
    pub(crate) fn cost_ceiling_spelled(&self, at: &Spelled, costs: &Costs, brackets: u32) -> Cost {
        let in_key = at.value.phase == Phase::String && at.value.string.is_key;
        let key = if in_key { at.value.string.bytes } else { 0 } + self.max_token_len;
        let key = if self.spelling().repeats_keys { key } else { 0 };
        self.cost_ceiling(&at.value, costs, brackets) + self.text_cost(at) + Cost(key)
    }
}
