//! Runs the JSON machine down the vocabulary's trie, and takes a reach wherever one applies.

mod rivals;

use std::sync::Arc;

use super::findings::{Findings, Route, Spill, price};
use super::reach::{Exit, Reaches, RunReach, Spot};
use crate::json::automaton::Costs;
use crate::json::machine::{Machine, OpenString, Phase, State};
use crate::lexeme::{BLANKS, Decoder};
use crate::number::{MAX_NUMBER_BYTES, NUMBER_BYTES};
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::counts::Counts;

pub(super) struct JsonWalk<'w, 'm> {
    pub(super) reaches: &'w Reaches,
    pub(super) machine: &'w mut Machine<'m>,
    pub(super) found: &'w mut Findings,
    pub(super) pricing: Option<Pricing<'w>>,
}

/// What a walk for a budget needs.
#[derive(Clone, Copy)]
pub(super) struct Pricing<'p> {
    pub(super) costs: &'p Costs,
    /// What is left of the text after the value.
    pub(super) beyond: ByOutlook<Cost>,
    pub(super) has_hopes: bool,
}

impl JsonWalk<'_, '_> {
    /// Finds the allowed tokens that go on past `spot`, where the machine is in `state`.
    pub(super) fn visit(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        let can_share = route.can_share(&self.reaches.vocabulary, spot);
        match state.phase {
            Phase::String if can_share && self.machine.open_strings(state).next().is_some() => {
                self.visit_string(state, spot)
            }
            Phase::String | Phase::Word { .. } => {
                self.descend(state, route, spot, self.machine.next_bytes(state))
            }
            Phase::Number(_) if can_share && !state.may_repeat_item() => {
                self.visit_number(state, spot)
            }
            Phase::Number(_) if state.is_at_edge() => {
                self.descend(state, route, spot, NUMBER_BYTES)
            }
            Phase::Number(_) => {
                self.descend(state, route, spot, self.machine.next_bytes(state) | BLANKS)
            }
            _ if can_share && spot == Spot::ROOT => self.visit_blanks(state),
            _ => self.visit_between(state, route, spot, self.machine.next_bytes(state) | BLANKS),
        }
    }

    /// Steps into each child that one of `bytes` leads to.
    pub(super) fn descend(&mut self, state: &State, route: Route<'_>, spot: Spot, bytes: ByteSet) {
        let mark = self.machine.mark();
        for (byte, node) in route.trie(&self.reaches.vocabulary).children(spot.node, bytes) {
            let mut next = *state;
            let is_allowed = self.machine.advance(&mut next, &[byte]);
            self.arrive(is_allowed.then_some(&next), route, spot.child(node));
            self.machine.rewind(mark);
        }
    }

    /// Takes the tokens at `spot` and past it, if the machine got there.
    #[inline]
    fn arrive(&mut self, state: Option<&State>, route: Route<'_>, spot: Spot) {
        let trie = route.trie(&self.reaches.vocabulary);
        if self.machine.take_doubt() {
            self.found.suspects.extend(route.tokens(trie.under(spot.node)));
        } else if let Some(state) = state {
            self.found.added.extend(route.tokens(trie.at(spot.node)));
            if !trie.is_leaf(spot.node) {
                self.go_on(state, route, spot);
            }
        }
    }

    /// Hands what follows a whole value back to the grammar around it.
    #[inline]
    fn go_on(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        if state.is_at_edge() && self.machine.can_end(state) {
            let exits = if let Route::Exits(reach, chars) = route {
                Some((reach.clone(), chars))
            } else {
                None
            };
            self.found.spills.push(Spill { exits, spot });
        }
        self.visit(state, route, spot);
    }

    fn visit_blanks(&mut self, state: &State) {
        let reach = self.reaches.of_blanks(self.machine.blanks_left(state));
        let price = self.costs(state).map_or(Cost::NEVER, |costs| costs[Outlook::Sure]);
        self.found.add(&reach.inside, None, price);
        let bytes = self.machine.next_bytes(state);
        for stop in reach.stops.iter().filter(|stop| !(stop.then & bytes).is_empty()) {
            // The next byte is not whitespace, so the length of the run no longer matters.
            self.visit_between(
                state,
                Route::Vocabulary,
                Spot { node: stop.node, depth: stop.path.len() },
                stop.then & bytes,
            );
        }
    }

    pub(super) fn visit_between(
        &mut self,
        state: &State,
        route: Route<'_>,
        spot: Spot,
        mut bytes: ByteSet,
    ) {
        if !(bytes & NUMBER_BYTES).is_empty()
            && route.can_share(&self.reaches.vocabulary, spot)
            && !state.may_repeat_item()
        {
            self.visit_number(state, spot);
            bytes = bytes - NUMBER_BYTES;
        }
        self.descend(state, route, spot, bytes);
    }

    fn visit_number(&mut self, state: &State, spot: Spot) {
        let Some(prefix) = self.machine.number_prefix(state) else { return };
        let mut reaches: Vec<Arc<RunReach>> = Vec::new();
        for numbers in self.machine.awaited_numbers(state) {
            let reach = self.reaches.of_number(
                numbers,
                prefix,
                spot.node,
                state.is_at_edge(),
                &mut self.found.digester,
            );
            if !reaches.iter().any(|known| Arc::ptr_eq(known, &reach)) {
                reaches.push(reach);
            }
        }
        // With one alternative, all that a number can add to the cost is its own bytes.
        let costs = self.costs(state).filter(|_| state.has_one_alternative());
        let price =
            costs.map_or(Cost::NEVER, |costs| costs[Outlook::Sure] + Cost(MAX_NUMBER_BYTES));
        let mark = self.machine.mark();
        for reach in reaches {
            self.found.add(&reach.inside, None, price);
            for stop in &reach.stops {
                let mut after = *state;
                if self.machine.advance(&mut after, &stop.path)
                    && self.machine.end_number(&mut after)
                {
                    self.go_on(
                        &after,
                        Route::Vocabulary,
                        Spot { node: stop.node, depth: spot.depth + stop.path.len() },
                    );
                }
                self.machine.rewind(mark);
            }
        }
    }

    /// The mask is the union of the masks of the string's cursors, so each language can be
    /// taken on its own, and the literals together.
    fn visit_string(&mut self, state: &State, spot: Spot) {
        let first = self.found.places.len();
        for place in self.machine.open_strings(state) {
            if !self.found.places[first..].contains(&place) {
                self.found.places.push(place);
            }
        }
        if !self.machine.burn(self.reaches.moves_to_scan(self.found.places.len() - first, spot)) {
            return self.found.places.truncate(first);
        }
        let mut is_taken = false;
        while self.found.places.len() > first
            && let Some(place) = self.found.places.pop()
        {
            is_taken |= self.visit_language(*state, place, spot);
        }
        let quote = if is_taken { const { ByteSet::of(b"\"") } } else { ByteSet::EMPTY };
        self.descend(state, Route::Vocabulary, spot, quote);
        let mut literal = *state;
        if self.machine.keep_cursors(&mut literal, None) {
            self.descend(
                &literal,
                Route::Vocabulary,
                spot,
                self.machine.next_bytes(&literal) - quote,
            );
        }
    }

    /// Returns whether the text so far equals a string that it will be compared with. Tokens
    /// that close it at once are then left to the caller.
    fn visit_language(&mut self, mut state: State, place: OpenString, spot: Spot) -> bool {
        let (string, vocabulary) =
            (self.machine.automaton().string(place.string), &self.reaches.vocabulary);
        let (decoder, chars) = state.string_progress();
        let exit = Exit::Quote { ends_value: state.is_at_edge() };
        let reach = self.reaches.of_string(&string.lexeme, place.state, decoder, spot, exit);

        let mark = self.machine.mark();
        self.machine.keep_cursors(&mut state, Some(place));
        let is_taken = self.suspect_rivals(&state, string, &reach, spot);
        let more = Counts {
            min: string.length.min.saturating_sub(chars).max(is_taken.into()),
            max: string.length.max - chars,
        };
        let (exits, mut to_go) = (Route::Exits(&reach, more), Cost::NEVER);
        if exits.is_taken(vocabulary) || self.pricing.is_some() {
            let after = self.machine.assume_string_ends(&mut state).then_some(&state);
            if let Some((costs, pricing)) =
                after.and_then(|after| self.costs(after)).zip(self.pricing)
            {
                let half_written =
                    if decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR };
                to_go = string.most_bytes_to_go(reach.farthest, chars)
                    + Cost(half_written + 1)
                    + price(costs, pricing.has_hopes);
            }
            self.arrive(after, exits, Spot::ROOT);
        }
        self.found.add_inside(&reach, more.max, to_go, vocabulary);
        self.machine.rewind(mark);
        is_taken
    }

    /// What is left of the whole text, if the walk is for a budget.
    fn costs(&mut self, state: &State) -> Option<ByOutlook<Cost>> {
        let Pricing { costs, beyond, .. } = self.pricing?;
        Some(ByOutlook::new(|outlook| self.machine.cost(state, costs, outlook) + beyond[outlook]))
    }
}
