//! Earley's prediction and completion, which together take the closure of a state.
//!
//! Invariants:
//! - A closure processes each `(point, origin)` pair once, so left recursion and cycles of empty
//!   rules terminate.
//! - The calls of a stored set are sorted and never change.

use super::{Call, Chart, EarleyItem, InText, Set, SetId, State, TerminalState};
use crate::cfg::network::{Label, PointId};
use crate::cfg::syntax::RuleId;
use crate::lexeme::Decoder;

impl Chart<'_> {
    /// Adds the items that follow from each terminal that can end here. Items whose terminal can
    /// also continue are kept.
    pub(crate) fn closure(&mut self, state: State) -> State {
        if state.is_closed {
            return state;
        }
        self.scratch.enqueued.clear();
        for index in state.items.range() {
            let EarleyItem { at, origin } = self.store.items[index];
            if let Some(to) = at.target().filter(|_| self.can_end(at)) {
                self.enqueue(to, origin);
            }
        }
        if self.scratch.agenda.is_empty() {
            return State { is_closed: true, ..state };
        }
        let start = self.store.items.len();
        for index in state.items.range() {
            let item = self.store.items[index];
            if !matches!(item.at, TerminalState::Done(_)) {
                self.store.items.push(item);
            }
        }
        let (here, mut can_end) = (SetId::new(self.store.sets.len()), false);
        self.scratch.calls.clear();
        while let Some((point, origin)) = self.scratch.agenda.pop() {
            match self.network.ended(point) {
                _ if !self.fuel.burn(1) => {}
                Some(rule) if rule == self.network.root => can_end = true,
                // The rule matched the empty text. `predict` has already moved its callers past it.
                Some(_) if origin == here => {}
                Some(rule) => {
                    for index in self.calls_of(origin, rule) {
                        let Call { to, origin, .. } = self.store.calls[index];
                        self.enqueue(to, origin);
                    }
                }
                None => self.predict(point, origin, here),
            }
        }
        if !self.scratch.calls.is_empty() {
            self.store_set(here, start);
        }
        State { items: self.store.items.since(start), is_closed: true, can_end }
    }

    /// Whether the terminal can end here.
    fn can_end(&mut self, at: TerminalState) -> bool {
        match at {
            TerminalState::Text(InText { id, state, decoder, chars, .. }, _) => {
                decoder == Decoder::Ready
                    && self.network.texts[id.index()].string.can_close(state, chars)
            }
            TerminalState::Json { id, state, .. } => {
                let (machine, state) = self.json(id, state);
                machine.can_end(&state)
            }
            TerminalState::Spelled { id, state, .. } => {
                let (mut machine, state) = self.spelled(id, state);
                machine.can_end_spelled(&state)
            }
            TerminalState::Done(_) => true,
            TerminalState::Fixed { .. } | TerminalState::Tokens(..) => false,
        }
    }

    #[inline]
    fn enqueue(&mut self, point: PointId, origin: SetId) {
        self.fuel.burn(1);
        if self.scratch.enqueued.insert((point, origin)) {
            self.scratch.agenda.push((point, origin));
        }
    }

    /// Follows every edge out of `point`. A terminal becomes a new item. A call is recorded, and
    /// its rule is started with the origin `here`.
    fn predict(&mut self, point: PointId, origin: SetId, here: SetId) {
        let network = self.network;
        if let Some(id) = network.point(point).fixed {
            let at = TerminalState::Fixed {
                id,
                range: network.fixed[id.index()].literals.all(),
                depth: 0,
            };
            self.store.items.push(EarleyItem { at, origin });
        }
        for edge in network.edges(point) {
            self.fuel.burn(1);
            let at = match edge.label {
                Label::Empty => {
                    self.enqueue(edge.to, origin);
                    continue;
                }
                Label::Call(rule) => {
                    self.scratch.calls.push(Call { rule, to: edge.to, origin });
                    self.enqueue(network.start(rule), here);
                    // Aycock and Horspool's treatment of empty rules: step over the call at once.
                    if network.point(network.start(rule)).is_nullable {
                        self.enqueue(edge.to, origin);
                    }
                    continue;
                }
                Label::Tokens(id) => TerminalState::Tokens(id, edge.to),
                Label::Text(id) => {
                    let state = network.texts[id.index()].string.start;
                    TerminalState::Text(
                        InText { id, state, decoder: Decoder::Ready, chars: 0, tokens: 0 },
                        edge.to,
                    )
                }
                Label::Json(id) => {
                    let (automaton, to) = (&network.json[id.index()].automaton, edge.to);
                    match self.json_arena.start_spelled(automaton, false) {
                        Some(state) => TerminalState::Spelled {
                            id,
                            state: self.store.spelled.push(state) as u32,
                            to,
                        },
                        None => {
                            let state = self.json_arena.start_embedded(automaton.root);
                            TerminalState::Json {
                                id,
                                state: self.store.json.push(state) as u32,
                                to,
                            }
                        }
                    }
                }
            };
            self.store.items.push(EarleyItem { at, origin });
        }
    }

    /// The indexes in the store of the calls that wait for `rule` in `set`.
    pub(super) fn calls_of(&self, set: SetId, rule: RuleId) -> std::ops::Range<usize> {
        let span = self.store.sets[set.index()].calls;
        let within = range_of(self.store.calls.get(span), rule);
        span.range().start + within.start..span.range().start + within.end
    }

    /// Stores the calls that were predicted `here`. The new state's items begin at `first_item`.
    fn store_set(&mut self, here: SetId, first_item: usize) {
        let mut calls = std::mem::take(&mut self.scratch.calls);
        calls.sort_unstable();
        for index in 0..calls.len() {
            calls[index] = self.skip_tail_calls(calls[index], &calls, here);
        }
        calls.sort_unstable();
        calls.dedup();

        let mut depth = 0;
        for &Call { rule, to, origin } in &calls {
            let origin = (origin != here).then(|| self.store.sets[origin.index()]);
            self.scratch.digester.add((rule, to, origin.map_or(1, |set| set.fingerprint)));
            depth = depth.max(origin.map_or(0, |set| set.depth));
        }
        let fingerprint = self.scratch.digester.finish();
        // If a live item's origin already has exactly these calls, use that set in place of a new
        // one. Items that differed only in their origin then merge. Otherwise `word+` over `aaaa…`
        // would keep an item for every position where the last word might have begun.
        let store = &mut *self.store;
        let origins = store.items.get(store.items.since(first_item)).iter().map(|item| item.origin);
        match origins
            .filter(|&origin| origin != here)
            .find(|origin| store.sets[origin.index()].fingerprint == fingerprint)
        {
            Some(twin) => store
                .items
                .since_mut(first_item)
                .iter_mut()
                .filter(|item| item.origin == here)
                .for_each(|item| item.origin = twin),
            None => {
                let calls = store.calls.extend(Default::default(), |stored| stored.extend(&calls));
                store.sets.push(Set { calls, fingerprint, depth: depth + 1 });
            }
        }
        self.scratch.calls = calls;
    }

    /// A call that is the last of its rule can return straight to that rule's only caller. This is
    /// Leo's optimization: without it, each step of a right recursion would unwind all before it.
    fn skip_tail_calls(&self, mut call: Call, new_calls: &[Call], here: SetId) -> Call {
        // The bound ends the loop for rules that call one another in a cycle. Stopping early loses
        // only the shortcut, so 64 is a safety limit.
        for _ in 0..=new_calls.len().min(64) {
            let Some(rule) = self.network.ended(call.to) else { break };
            let set = if call.origin == here {
                new_calls
            } else {
                self.store.calls.get(self.store.sets[call.origin.index()].calls)
            };
            let [caller] = set[range_of(set, rule)] else { break };
            call = Call { rule: call.rule, ..caller };
        }
        call
    }
}

/// Where the calls of `rule` are in a sorted list.
fn range_of(calls: &[Call], rule: RuleId) -> std::ops::Range<usize> {
    calls.partition_point(|call| call.rule < rule)..calls.partition_point(|call| call.rule <= rule)
}
