//! Runs the chart parser down the vocabulary's trie, and takes a reach wherever one applies.

mod exits;

pub(super) use self::exits::ExitWalk;
use super::findings::{Findings, Route, Spill, price};
use super::json::{JsonWalk, Pricing};
use super::reach::{Exit, Reaches, Spot};
use crate::cfg::chart::{Chart, InText, Place, State};
use crate::cfg::network::{JsonId, NetworkCosts};
use crate::json::machine::Phase;
use crate::lexeme::{BLANKS, Decoder};
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::counts::Counts;

pub(super) struct ChartWalk<'w, 'c> {
    pub(super) reaches: &'w Reaches,
    pub(super) chart: &'w mut Chart<'c>,
    pub(super) found: &'w mut Findings,
    /// Given if the walk is for a budget.
    pub(super) costs: Option<&'w NetworkCosts>,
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
    pub(super) fn run(&mut self, state: &State) {
        for index in 0..self.chart.threads(state).len() {
            if let place @ Place::Tokens(id, _) = self.chart.threads(state)[index].at {
                let price = self
                    .costs_after(state, |other| *other == place)
                    .map_or(Cost::NEVER, |costs| costs[Outlook::Sure]);
                self.found.add(&self.chart.network.tokens[id.index()].set, None, price);
            }
        }
        self.visit(state, Route::Vocabulary, Spot::ROOT);
    }

    /// Finds the allowed tokens that go on past `spot`, where the parser is in `state`. The mask is
    /// the union of the masks of the threads, so each may be taken on its own.
    fn visit(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        if let Route::Exits(reach, _) = route {
            return self.found.exit_walk.run(
                self.chart,
                *state,
                route,
                &reach.exits.trie,
                spot.node,
                &mut self.found.added,
            );
        }
        let mut state = self.chart.settled(*state);
        if route.can_share(&self.reaches.vocabulary, spot) {
            let mut terminals: Vec<_> =
                self.chart.threads(&state).iter().filter_map(|thread| shared(&thread.at)).collect();
            terminals.sort_unstable();
            terminals.dedup();
            if !self.chart.json_scratch.fuel.burn(self.reaches.moves_to_scan(terminals.len(), spot))
            {
                return;
            }
            let mark = self.chart.mark();
            for terminal in terminals {
                match terminal {
                    Shared::Text(text) => self.visit_text(&state, text, spot),
                    Shared::Json(id, inner) => self.visit_json(&state, id, inner, spot),
                }
                self.chart.rewind(mark);
            }
            state = self.chart.only(state, |place| matches!(place, Place::Fixed { .. }));
        }
        let (trie, mark) = (route.trie(&self.reaches.vocabulary), self.chart.mark());
        for (byte, node) in trie.children(spot.node, self.chart.next_bytes(&state, BLANKS)) {
            let mut next = state;
            if self.chart.advance(&mut next, &[byte]) {
                self.found.added.extend(route.tokens(trie.at(node)));
                if !trie.is_leaf(node) {
                    self.visit(&next, route, spot.child(node));
                }
            }
            self.chart.rewind(mark);
        }
    }

    fn visit_text(&mut self, state: &State, text: InText, spot: Spot) {
        let (network, vocabulary) = (self.chart.network, &self.reaches.vocabulary);
        let (string, follow) =
            (&network.texts[text.id.index()].string, network.texts[text.id.index()].follow);
        let exit = Exit::Before {
            follow,
            wide_openers: if follow.is_empty() { follow } else { network.wide_openers },
        };
        let reach = self.reaches.of_string(&string.lexeme, text.state, text.decoder, spot, exit);
        let is_ending = |place: &Place| shared(place) == Some(Shared::Text(text));
        let more = Counts {
            min: string.length.min.saturating_sub(text.chars),
            max: string.length.max - text.chars,
        };

        let half_written =
            Cost(if text.decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR });
        let to_go = self.costs_after(state, is_ending).map_or(Cost::NEVER, |costs| {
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
        let mut after = None;
        for (route, spot) in exits.map(|exits| (exits, Spot::ROOT)).into_iter().chain(stops) {
            let after = *after.get_or_insert_with(|| self.chart.after(state, is_ending));
            self.visit(&after, route, spot);
        }
    }

    fn visit_json(&mut self, state: &State, id: JsonId, inner: u32, spot: Spot) {
        let is_ending = |place: &Place| shared(place) == Some(Shared::Json(id, inner));
        let beyond = self.costs_after(state, is_ending);
        let pricing = beyond.map(|beyond| Pricing {
            costs: self.chart.json_costs(id),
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
        let mut after = None;
        while self.found.spills.len() > first_spill
            && let Some(Spill { exits, spot: spill }) = self.found.spills.pop()
        {
            // A value that could end before this spot has already been followed.
            if exits.is_some() || spill != spot {
                let after = *after.get_or_insert_with(|| self.chart.after(state, is_ending));
                self.visit(
                    &after,
                    exits
                        .as_ref()
                        .map_or(Route::Vocabulary, |(reach, chars)| Route::Exits(reach, *chars)),
                    spill,
                );
            }
        }
    }

    /// What is left of the text after some threads' terminals, if the walk is for a budget.
    fn costs_after(
        &mut self,
        state: &State,
        is_ending: impl Fn(&Place) -> bool,
    ) -> Option<ByOutlook<Cost>> {
        let costs = self.costs?;
        let after = self.chart.after(state, is_ending);
        Some(ByOutlook::new(|outlook| self.chart.cost(&after, costs, outlook)))
    }

    fn has_hopes(&self) -> bool {
        self.costs.is_some_and(|costs| costs.has_hopes)
    }
}
