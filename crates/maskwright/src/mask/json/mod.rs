//! Runs the JSON machine down the vocabulary's trie, and takes a reach wherever one applies.

mod gaps;
mod literals;
mod rivals;
mod spelled;

use std::sync::Arc;

pub(super) use self::spelled::SpelledContext;
use super::findings::{Findings, Route, Spill, cost_bound};
use super::reach::{Exit, Reaches, Spot};
use crate::json::automaton::Costs;
use crate::json::machine::{Machine, OpenString, Phase, State};
use crate::lexeme::Decoder;
use crate::number::{MAX_NUMBER_BYTES, NUMBER_BYTES};
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::counts::Counts;
use crate::vocabulary::Entry;

pub(super) struct JsonWalk<'w, 'm> {
    pub(super) reaches: &'w Reaches,
    pub(super) machine: &'w mut Machine<'m>,
    pub(super) found: &'w mut Findings,
    pub(super) pricing: Option<Pricing<'w>>,
    /// Set while the walk is in a spelled value.
    pub(super) around: Option<SpelledContext<'w>>,
}

/// What a walk for a budget needs.
#[derive(Clone, Copy)]
pub(super) struct Pricing<'p> {
    pub(super) costs: &'p Costs,
    /// The most that may be left of the text after a token.
    pub(super) limit: Cost,
    /// What is left of the text after the value.
    pub(super) beyond: ByOutlook<Cost>,
    pub(super) has_hopes: bool,
}

/// How a string stands with those that it must not equal.
struct Contest {
    /// Whether the text so far is one of them. Tokens that close it at once are then yet to be found.
    is_taken: bool,
    /// Whether a budget may be too small for the way round one.
    is_tight: bool,
}

impl JsonWalk<'_, '_> {
    /// Finds the allowed tokens that go on past `spot`, where the machine is in `state`.
    pub(super) fn visit(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        let can_share = route.can_share(&self.reaches.vocabulary, spot);
        match state.phase {
            Phase::String if self.machine.open_strings(state).next().is_none() => {
                self.visit_literals(state, route, spot)
            }
            Phase::String if can_share => self.visit_string(state, spot),
            Phase::String | Phase::Word { .. } => {
                self.descend(state, route, spot, self.machine.next_bytes(state))
            }
            Phase::Number(_) if can_share && !state.may_repeat_item() => {
                self.visit_number(state, spot)
            }
            Phase::Number(_) if state.is_at_edge() => {
                self.descend(state, route, spot, NUMBER_BYTES)
            }
            Phase::Number(_) => self.descend(state, route, spot, self.bytes_or_blanks(state)),
            _ if can_share && spot == Spot::ROOT => self.visit_gap(state),
            _ => self.visit_between(state, route, spot, self.bytes_or_blanks(state)),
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
        if self.machine.take_doubt() {
            self.suspect_all(route, spot);
        } else if let Some(state) = state {
            let skeleton =
                route.skeleton(self.reaches, spot, self.machine.automaton().blank_kind());
            if !skeleton.is_some_and(|bones| self.follow(state, route, bones, bones.root())) {
                self.take(state, route, spot);
            }
        }
    }

    /// Takes the tokens at `spot`, and those past it that are allowed.
    #[inline]
    fn take(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        let trie = route.trie(&self.reaches.vocabulary);
        self.add(state, route, trie.at(spot.node));
        if !trie.is_leaf(spot.node) {
            self.go_on(state, route, spot);
        }
    }

    /// Adds tokens that all leave the machine in `state`, and so have one price.
    #[inline]
    fn add(&mut self, state: &State, route: Route<'_>, entries: &[Entry]) {
        let before = self.found.added.len();
        self.found.added.extend(route.tokens(entries));
        if let Some(Pricing { costs, limit, beyond, .. }) = self.pricing
            && self.found.added.len() > before
            && self.machine.cost(state, costs, Outlook::Sure) + beyond[Outlook::Sure] <= limit
        {
            self.found.afford(before);
        }
    }

    fn suspect_all(&mut self, route: Route<'_>, spot: Spot) {
        let entries = route.trie(&self.reaches.vocabulary).under(spot.node);
        self.found.suspects.extend(route.tokens(entries));
    }

    /// Hands what follows a whole value back to the grammar around it.
    #[inline]
    fn go_on(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        if state.is_at_edge() && self.machine.ends_value(state) {
            self.leave_json(state, route, spot);
            if state.phase == Phase::After {
                return;
            }
        }
        self.visit(state, route, spot);
    }

    fn spill(&mut self, route: Route<'_>, spot: Spot) {
        let exits = match route {
            Route::Exits(reach, chars) => Some((reach.clone(), chars)),
            Route::Vocabulary => None,
        };
        self.found.spills.push(Spill { exits, spot });
    }

    fn visit_number(&mut self, state: &State, spot: Spot) {
        let Some(prefix) = self.machine.number_prefix(state) else { return };
        let (reaches, first) = (self.reaches, self.found.numbers.len());
        let follow = state.is_at_edge().then(|| self.bytes_after_json());
        for numbers in self.machine.awaited_numbers(state) {
            let digester = &mut self.found.digester;
            let reach = reaches.of_number(numbers, prefix, spot, follow, digester);
            if !self.found.numbers[first..].iter().any(|known| Arc::ptr_eq(known, &reach)) {
                self.found.numbers.push(reach);
            }
        }
        // With one alternative, all that a number can add to the cost is its own bytes.
        let costs = self.costs(state).filter(|_| state.has_one_alternative());
        let bound =
            costs.map_or(Cost::NEVER, |costs| costs[Outlook::Sure] + Cost(MAX_NUMBER_BYTES));
        let mark = self.machine.mark();
        while self.found.numbers.len() > first
            && let Some(reach) = self.found.numbers.pop()
        {
            self.found.add(&reach.inside, None, bound);
            if reach.has_numerals {
                self.found.add(&reaches.numerals.set, None, bound);
            }
            for &stop in &reach.stops {
                let mut after = *state;
                if self.machine.advance(&mut after, &stop.path(&reaches.vocabulary)[spot.depth..])
                    && self.machine.end_number(&mut after)
                {
                    self.go_on(&after, Route::Vocabulary, stop);
                }
                self.machine.rewind(mark);
            }
        }
    }

    /// Pushes the string's places in languages onto [`Findings::places`], each once, and returns
    /// where they begin. It pushes none if the step has no moves left for them.
    #[inline]
    fn list_places(&mut self, state: &State, spot: Spot) -> usize {
        let first = self.found.places.len();
        for place in self.machine.open_strings(state) {
            if !self.found.places[first..].contains(&place) {
                self.found.places.push(place);
            }
        }
        if !self.machine.burn(self.reaches.moves_to_scan(self.found.places.len() - first, spot)) {
            self.found.places.truncate(first);
        }
        first
    }

    /// The mask is the union of the masks of the string's cursors, so each language can be
    /// taken on its own, and the literals together.
    fn visit_string(&mut self, state: &State, spot: Spot) {
        let first = self.list_places(state, spot);
        // One cursor alone does not know whether another's arrays will compare their items, which
        // makes an ending less sure. So its tokens are priced one by one.
        let pricing = self.pricing;
        if self.machine.automaton().can_run_out && !state.has_one_alternative() {
            self.pricing = pricing.map(|pricing| Pricing { limit: Cost::ZERO, ..pricing });
        }
        let (mut is_taken, mut is_tight) = (false, false);
        while self.found.places.len() > first
            && let Some(place) = self.found.places.pop()
        {
            let contest = self.visit_language(state, place, spot);
            (is_taken, is_tight) = (is_taken | contest.is_taken, is_tight | contest.is_tight);
        }
        if is_taken {
            self.descend(state, Route::Vocabulary, spot, const { ByteSet::of(b"\"") });
        }
        // Of a key that may be any string, the listed names add only their rivals' suspects.
        let (mark, mut literal) = (self.machine.mark(), *state);
        let has_literals = if is_tight {
            self.machine.keep_cursors(&mut literal, None)
        } else {
            self.machine.keep_needed_literals(&mut literal)
        };
        if has_literals {
            self.visit_literals(&literal, Route::Vocabulary, spot);
        }
        self.pricing = pricing;
        self.machine.rewind(mark);
    }

    fn visit_language(&mut self, state: &State, place: OpenString, spot: Spot) -> Contest {
        let (string, vocabulary) =
            (self.machine.automaton().string(place.string), &self.reaches.vocabulary);
        let (decoder, chars) = state.string_progress();
        let exit = Exit::Quote { ends_value: state.is_at_edge() };
        let reach = self.reaches.of_string(&string.lexeme, place.state, decoder, spot, exit);

        let (mark, mut state) = (self.machine.mark(), *state);
        self.machine.keep_cursors(&mut state, Some(place));
        let may_collide = self.machine.may_collide(&state);
        let is_taken = may_collide && self.suspect_endings(&state, string, &reach);
        let more = Counts {
            min: string.length.min.saturating_sub(chars).max(is_taken.into()),
            max: string.length.max - chars,
        };
        let (exits, mut to_go) = (Route::Exits(&reach, more), Cost::NEVER);
        if exits.is_taken(vocabulary) || self.pricing.is_some() {
            let mut after = state;
            let after = self.machine.assume_string_ends(&mut after).then_some(&after);
            if let Some((costs, pricing)) =
                after.and_then(|after| self.costs(after)).zip(self.pricing)
            {
                let half_written =
                    if decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR };
                to_go = string.most_bytes_to_go(reach.farthest, chars)
                    + Cost(half_written + 1)
                    + cost_bound(costs, pricing.has_hopes);
            }
            self.arrive(after, exits, Spot::ROOT);
        }
        self.found.add_inside(&reach, more.max, to_go, vocabulary);
        let is_tight = self.pricing.is_some_and(|Pricing { costs, limit, has_hopes, .. }| {
            has_hopes
                || !string.is_any()
                || to_go + self.machine.max_collision_cost(&state, costs) > limit
        });
        let can_run_out = self.machine.string_can_run_out(&state) && !string.is_always_boundless();
        if may_collide && (is_tight || can_run_out) {
            self.follow_rivals(&state, spot.node);
        }
        self.machine.rewind(mark);
        Contest { is_taken, is_tight }
    }

    /// What is left of the whole text, if the walk is for a budget.
    fn costs(&mut self, state: &State) -> Option<ByOutlook<Cost>> {
        let Pricing { costs, beyond, .. } = self.pricing?;
        Some(ByOutlook::new(|outlook| self.machine.cost(state, costs, outlook) + beyond[outlook]))
    }
}
