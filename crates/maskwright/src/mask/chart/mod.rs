//! Runs the chart parser down the vocabulary's trie, and takes a reach wherever one applies.

mod visits;

use self::visits::VisitId;
pub(super) use self::visits::Visits;
use super::findings::{Findings, Route, Spill, price};
use super::json::{JsonWalk, Pricing};
use super::reach::{Exit, Reaches, Spot};
use crate::cfg::chart::{Chart, InText, Place, State};
use crate::cfg::network::{JsonId, NetworkCosts};
use crate::json::machine::Phase;
use crate::lexeme::Decoder;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::counts::Counts;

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
}

fn shared(place: &Place) -> Option<Shared> {
    match *place {
        Place::Text(text, _) => Some(Shared::Text(text)),
        Place::Json { id, state, .. } => Some(Shared::Json(id, state)),
        Place::Fixed { .. } | Place::Tokens(..) | Place::Done(_) => None,
    }
}

impl ChartWalk<'_, '_> {
    pub(super) fn run(&mut self, state: &State, spot: Spot) {
        for index in 0..self.chart.threads(state).len() {
            if let place @ Place::Tokens(id, _) = self.chart.threads(state)[index].at {
                let costs = self.costs_after(|walk| {
                    let after = walk.chart.after(state, |other| *other == place);
                    walk.meet(after)
                });
                let price = costs.map_or(Cost::NEVER, |costs| costs[Outlook::Sure]);
                self.found.add(&self.chart.network.tokens[id.index()].set, None, price);
            }
        }
        let start = self.meet(*state);
        self.visit(start, Route::Vocabulary, spot);
    }

    /// Finds the allowed tokens that go on past `spot`, where the parser is in the state `from`.
    /// The mask is the union of the masks of the threads, so each may be taken on its own.
    fn visit(&mut self, mut from: VisitId, route: Route<'_>, spot: Spot) {
        if route.can_share(&self.reaches.vocabulary, spot) {
            if !self.is_new(from, spot.node) {
                return;
            }
            let (terminals, fixed) = self.split(from);
            if !self.chart.json_scratch.fuel.burn(self.reaches.moves_to_scan(terminals.len(), spot))
            {
                return;
            }
            for index in terminals {
                if !self.pay() {
                    return;
                }
                let after = |walk: &mut Self| walk.after_terminal(from, index);
                match self.found.visits.terminal(index) {
                    Shared::Text(text) => self.visit_text(text, spot, after),
                    Shared::Json(id, inner) => self.visit_json(id, inner, spot, after),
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
        let (string, follow) =
            (&network.texts[text.id.index()].string, network.texts[text.id.index()].follow);
        let exit = Exit::Before {
            follow,
            wide_openers: if follow.is_empty() { follow } else { network.wide_openers },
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
                + price(costs, self.has_hopes())
        });
        self.found.add_inside(&reach, more.max, to_go, vocabulary);

        let exits = Some(Route::Exits(&reach, more)).filter(|exits| exits.is_taken(vocabulary));
        let stops = reach
            .stops
            .iter()
            .filter(|(_, chars)| more.contains(*chars))
            .map(|&(spot, _)| (Route::Vocabulary, spot));
        for (route, spot) in exits.map(|exits| (exits, Spot::ROOT)).into_iter().chain(stops) {
            let after = after(self);
            self.visit(after, route, spot);
        }
    }

    fn visit_json(
        &mut self,
        id: JsonId,
        inner: u32,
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
        let (first_spill, first_bytes) =
            (self.found.spills.len(), self.chart.network.json[id.index()].first_bytes());
        let (mut machine, inner) = self.chart.json(id, inner);
        let mut walk =
            JsonWalk { reaches: self.reaches, machine: &mut machine, found: self.found, pricing };
        if inner.is_at_edge() && matches!(inner.phase, Phase::Value { .. }) {
            walk.visit_between(&inner, Route::Vocabulary, spot, first_bytes);
        } else {
            walk.visit(&inner, Route::Vocabulary, spot);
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
        let after = self.settled(after);
        Some(ByOutlook::new(|outlook| self.chart.cost(&after, costs, outlook)))
    }

    fn has_hopes(&self) -> bool {
        self.budget.is_some_and(|budget| budget.costs.has_hopes)
    }
}
