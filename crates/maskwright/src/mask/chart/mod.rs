//! Runs the chart parser down the vocabulary's trie, and takes a reach wherever one applies.

mod visits;

use self::visits::VisitId;
pub(super) use self::visits::Visits;
use super::findings::{Findings, Route, Spill, cost_bound, ways_out};
use super::json::{JsonWalk, Pricing, SpelledContext};
use super::reach::{Exit, Reaches, Spot, held_past};
use crate::cfg::chart::{Chart, InText, State, TerminalState};
use crate::cfg::network::{JsonId, NetworkCosts, Text};
use crate::json::machine::Phase;
use crate::lexeme::Decoder;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::counts::Counts;
use crate::vocabulary::TrieNode;

pub(super) struct ChartWalk<'w, 'c> {
    pub(super) reaches: &'w Reaches,
    pub(super) chart: &'w mut Chart<'c>,
    pub(super) found: &'w mut Findings,
    pub(super) budget: Option<Budget<'w>>,
}

/// What a walk for a budget needs.
#[derive(Clone, Copy)]
pub(super) struct Budget<'b> {
    pub(super) costs: &'b NetworkCosts,
    /// The most that may be left of the text after a token.
    pub(super) limit: Cost,
}

/// A terminal with a reach of its own, wherever it leads.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Shared {
    Text(InText),
    Json(JsonId, u32),
    Spelled(JsonId, u32),
}

fn shared(at: &TerminalState) -> Option<Shared> {
    match *at {
        TerminalState::Text(text, _) => Some(Shared::Text(text)),
        TerminalState::Json { id, state, .. } => Some(Shared::Json(id, state)),
        TerminalState::Spelled { id, state, .. } => Some(Shared::Spelled(id, state)),
        TerminalState::Fixed { .. } | TerminalState::Tokens(..) | TerminalState::Done(_) => None,
    }
}

impl ChartWalk<'_, '_> {
    pub(super) fn run(&mut self, state: &State, spot: Spot) {
        for index in 0..self.chart.items(state).len() {
            let at = self.chart.items(state)[index].at;
            let set = match (at, self.chart.specials(&at)) {
                (TerminalState::Tokens(id, _), _) => {
                    Some(&self.chart.network.tokens[id.index()].set)
                }
                (_, Some(specials)) => {
                    self.found
                        .suspects
                        .extend(specials.overlapping.iter().map(|&(token, _)| token));
                    Some(&specials.harmless)
                }
                _ => None,
            };
            if let Some(set) = set {
                let costs = self.costs_after(|walk| {
                    let after = walk.chart.after(state, |other| *other == at);
                    walk.meet(after)
                });
                let bound = costs.map_or(Cost::NEVER, |costs| costs[Outlook::Sure]);
                self.found.add(set, None, bound);
            }
        }
        self.chart.markers(state, &mut self.found.added);
        let start = self.meet(*state);
        self.visit(start, Route::Vocabulary, spot);
        if !self.chart.network.token_limited.is_empty() {
            self.suspect_unfinished(state);
        }
    }

    /// Near a limit on tokens, suspects those that may leave the text where it cannot end.
    fn suspect_unfinished(&mut self, state: &State) {
        let vocabulary = &self.reaches.vocabulary;
        let last_bytes = self.chart.tight_texts(state).map(|text| text.string.lexeme.unfinishing());
        let Some(last_bytes) = last_bytes.reduce(|all, bytes| all | bytes) else { return };
        self.found.suspects.extend(vocabulary.partial_char_tokens());
        if !last_bytes.is_empty() {
            let tokens = vocabulary.trie().under(TrieNode::ROOT).iter().map(|entry| entry.token);
            let last = |token| vocabulary.text(token).last().copied().unwrap_or_default();
            self.found.suspects.extend(tokens.filter(|&token| last_bytes.contains(last(token))));
        }
    }

    /// Finds the allowed tokens that go on past `spot`, where the parser is in the state `from`.
    /// The mask is the union of the masks of the items, so each may be taken on its own.
    fn visit(&mut self, mut from: VisitId, route: Route<'_>, spot: Spot) {
        if route.can_share(&self.reaches.vocabulary, spot) {
            if !self.is_new(from, spot.node) {
                return;
            }
            let (terminals, fixed) = self.split(from);
            if !self.chart.fuel.burn(self.reaches.moves_to_scan(terminals.len(), spot)) {
                return;
            }
            for index in terminals {
                if !self.pay() {
                    return;
                }
                let after = |walk: &mut Self| walk.after_terminal(from, index);
                match self.found.visits.terminal(index) {
                    Shared::Text(text) => self.visit_text(text, spot, after),
                    value @ (Shared::Json(id, _) | Shared::Spelled(id, _)) => {
                        self.visit_value(from, id, value, spot, after)
                    }
                }
            }
            from = fixed;
        }
        let trie = route.trie(&self.reaches.vocabulary);
        for (byte, node) in trie.children(spot.node, self.next_bytes(from)) {
            if !self.pay() {
                return;
            }
            self.after_byte(from, byte, |walk, next| {
                let before = walk.found.added.len();
                walk.found.added.extend(route.tokens(trie.at(node)));
                if walk.budget.is_some() && walk.found.added.len() > before && walk.fits(next) {
                    walk.found.afford(before);
                }
                if !trie.is_leaf(node) {
                    walk.visit(next, route, spot.child(node));
                }
            });
        }
    }

    /// `after` gives the state that follows the terminal.
    fn visit_text(&mut self, text: InText, spot: Spot, after: impl Fn(&mut Self) -> VisitId) {
        let (network, vocabulary) = (self.chart.network, &self.reaches.vocabulary);
        let &Text { ref string, follow, counts_overlap, .. } = &network.texts[text.id.index()];
        let exit = Exit::Before {
            follow,
            non_ascii_starts: if follow.is_empty() { follow } else { network.non_ascii_starts },
            held_past: held_past(string, text.chars, vocabulary).filter(|_| counts_overlap),
        };
        let reach = self.reaches.of_string(&string.lexeme, text.state, text.decoder, spot, exit);
        let more = Counts {
            min: string.length.min.saturating_sub(text.chars),
            max: string.length.max - text.chars,
        };

        let half_written =
            Cost(if text.decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR });
        let to_go = self.costs_after(&after).map_or(Cost::NEVER, |costs| {
            string.most_bytes_to_go(reach.farthest, text.chars)
                + half_written
                + cost_bound(costs, self.has_hopes())
        });
        self.found.add_inside(&reach, more.max, to_go, vocabulary);

        for (route, spot) in ways_out(&reach, more, vocabulary) {
            let after = after(self);
            self.visit(after, route, spot);
        }
    }

    fn visit_value(
        &mut self,
        from: VisitId,
        id: JsonId,
        value: Shared,
        spot: Spot,
        after: impl Fn(&mut Self) -> VisitId,
    ) {
        let beyond = self.costs_after(&after);
        let pricing = beyond.zip(self.budget).map(|(beyond, budget)| Pricing {
            costs: self.chart.json_costs(id),
            limit: budget.limit,
            beyond,
            has_hopes: self.has_hopes(),
        });
        let state = self.closure(from);
        let (first_spill, reaches, found) =
            (self.found.spills.len(), self.reaches, &mut *self.found);
        match value {
            Shared::Json(_, inner) => {
                let (machine, inner) = &mut self.chart.json(id, inner);
                let mut walk = JsonWalk { reaches, machine, found, pricing, around: None };
                if inner.is_at_edge() && matches!(inner.phase, Phase::Value { .. }) {
                    let bytes = walk.machine.next_bytes(inner);
                    walk.visit_between(inner, Route::Vocabulary, spot, bytes);
                } else {
                    walk.visit(inner, Route::Vocabulary, spot);
                }
            }
            Shared::Spelled(_, inner) => {
                let follow = self.chart.bytes_after_spelled(&state, id);
                let (machine, inner) = &mut self.chart.spelled(id, inner);
                let around = Some(SpelledContext { at: *inner, pricing, follow });
                let mut walk = JsonWalk { reaches, machine, found, pricing, around };
                walk.visit_spelled(inner, Route::Vocabulary, spot);
            }
            Shared::Text(_) => {}
        }
        while self.found.spills.len() > first_spill
            && let Some(Spill { exits, spot: spill }) = self.found.spills.pop()
        {
            // A value that could end before this spot has already been followed.
            if exits.is_some() || spill != spot {
                let route = exits.as_ref().map(|(reach, chars)| Route::Exits(reach, *chars));
                let after = after(self);
                self.visit(after, route.unwrap_or(Route::Vocabulary), spill);
            }
        }
    }

    /// What is left of the text in the state that `after` gives, if the walk is for a budget.
    fn costs_after(&mut self, after: impl Fn(&mut Self) -> VisitId) -> Option<ByOutlook<Cost>> {
        let (costs, after) = (self.budget?.costs, after(self));
        let after = self.closure(after);
        Some(ByOutlook::new(|outlook| self.chart.cost(&after, costs, outlook)))
    }

    fn has_hopes(&self) -> bool {
        self.budget.is_some_and(|budget| budget.costs.has_hopes)
    }
}
