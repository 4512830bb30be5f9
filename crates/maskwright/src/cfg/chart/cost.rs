//! How many tokens it takes to finish the text from a state of the Earley parser.
//!
//! An item's cost has three parts: the rest of its terminal, the rest of its rule (from a table in
//! [`NetworkCosts`]), and the rest of the text after that rule returns. The third is stored beside
//! each call, so that no step has to walk the stack of callers. See `runner/ending.rs` for how the
//! budget uses costs.
//!
//! Invariant: the store's `returns` covers a prefix of its `calls`, made of whole sets, and every
//! value in it is final.

use super::{Chart, EarleyItem, SetId, State, TerminalState};
use crate::cfg::network::{JsonId, NetworkCosts, PointId};
use crate::json::automaton::Costs;
use crate::util::cost::{ByEstimate, Cost, Estimate};

impl<'c> Chart<'c> {
    /// The cost of the cheapest item of a closed state.
    pub(crate) fn cost(&mut self, state: &State, costs: &NetworkCosts, estimate: Estimate) -> Cost {
        debug_assert!(state.is_closed);
        if state.can_end {
            return Cost::ZERO;
        }
        self.compute_return_costs(costs);
        if !self.fuel.burn(state.items.len()) {
            return Cost::NEVER;
        }
        Cost::least(state.items.range().map(|index| {
            let EarleyItem { at, origin } = self.store.items[index];
            let (terminal, to) = match at {
                TerminalState::Done(to) => (Cost::ZERO, to),
                TerminalState::Tokens(_, to) => (Cost::ONE, to),
                TerminalState::Text(text, to) => (
                    self.network.texts[text.id.index()].string.bytes_to_go(
                        text.state,
                        text.decoder,
                        text.chars,
                    ),
                    to,
                ),
                TerminalState::Json { id, state, to } => {
                    let schema = self.json_costs(id);
                    let (mut machine, state) = self.json(id, state);
                    (machine.cost(&state, schema, estimate), to)
                }
                TerminalState::Spelled { id, state, to } => {
                    let schema = self.json_costs(id);
                    let (mut machine, state) = self.spelled(id, state);
                    (machine.cost_spelled(&state, schema, estimate), to)
                }
                TerminalState::Fixed { id, range, depth } => {
                    let fixed = &self.network.fixed[id.index()];
                    return Cost::least(range.indexes().map(|index| {
                        fixed.literals.cost(&costs.fixed[id.index()], index, depth)
                            + self.cost_from(fixed.targets[index], origin, costs, estimate)
                    }));
                }
            };
            terminal + self.cost_from(to, origin, costs, estimate)
        }))
    }

    pub(crate) fn json_costs(&self, id: JsonId) -> &'c Costs {
        self.network.json[id.index()]
            .automaton
            .known_costs()
            .expect("a network's costs include its schemas'")
    }

    /// The cost of the rest of the text, from `point` in a rule that began at `origin`.
    fn cost_from(
        &mut self,
        point: PointId,
        origin: SetId,
        costs: &NetworkCosts,
        estimate: Estimate,
    ) -> Cost {
        let rule = self.network.point(point).rule;
        let calls = self.calls_of(origin, rule);
        if !self.fuel.burn(1 + calls.len() / 4) {
            return Cost::NEVER;
        }
        let returns = calls.map(|call| self.store.returns[call][estimate]);
        costs.to_end[estimate][point.index()]
            + if rule == self.network.root { Cost::ZERO } else { Cost::least(returns) }
    }

    /// Extends `returns` to cover every stored call. With left recursion the calls of one set
    /// depend on one another, so each set is iterated to a fixed point.
    pub(crate) fn compute_return_costs(&mut self, costs: &NetworkCosts) {
        let has_costs =
            |set: &usize| self.store.sets[*set].calls.range().end <= self.store.returns.len();
        let first = (0..self.store.sets.len()).rfind(has_costs).map_or(0, |set| set + 1);
        for set in first..self.store.sets.len() {
            let calls = self.store.sets[set].calls.range();
            self.store
                .returns
                .tail()
                .extend(calls.clone().map(|_| ByEstimate::new(|_| Cost::NEVER)));
            let mut has_converged = false;
            while !std::mem::replace(&mut has_converged, true) {
                for index in calls.clone() {
                    let call = self.store.calls[index];
                    let cost = ByEstimate::new(|estimate| {
                        self.cost_from(call.to, call.origin, costs, estimate)
                    });
                    has_converged &=
                        std::mem::replace(&mut self.store.returns.since_mut(index)[0], cost)
                            == cost;
                }
                if self.fuel.0 == 0 {
                    // Out of fuel. `returns` outlives this step, so drop the unfinished values.
                    return self.store.returns.truncate(calls.start);
                }
            }
        }
    }

    /// An upper bound on the cost after any one token, given that a token opens at most `brackets`
    /// JSON containers. In a recursive grammar, each of its bytes may also nest one level deeper.
    pub(crate) fn cost_ceiling(
        &mut self,
        state: &State,
        costs: &NetworkCosts,
        brackets: u32,
    ) -> Cost {
        let (mut depth, mut json) = (0, costs.worst_json * (brackets + 2) * costs.bound_factor);
        for index in state.items.range() {
            let EarleyItem { at, origin } = self.store.items[index];
            depth = depth.max(self.store.sets[origin.index()].depth);
            if let TerminalState::Json { id, state, .. } = at {
                let schema = self.json_costs(id);
                let (machine, state) = self.json(id, state);
                json = json.max(machine.cost_ceiling(&state, schema, brackets));
            } else if let TerminalState::Spelled { id, state, .. } = at {
                let schema = self.json_costs(id);
                let (machine, state) = self.spelled(id, state);
                json = json.max(machine.cost_ceiling_spelled(&state, schema, brackets));
            }
        }
        let levels = if costs.is_recursive { depth + self.max_token_len + 1 } else { 1 };
        costs.worst_level * levels * costs.bound_factor + json
    }
}
