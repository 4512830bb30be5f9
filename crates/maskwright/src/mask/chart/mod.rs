//! The walk for grammars: runs the Earley parser over a trie of tokens, and fills a
//! [`MaskBuilder`].
//!
//! A state's mask is the union of its items' masks, so the items can be handled separately. An item
//! in a regular terminal takes that terminal's lexeme mask, and an item in a JSON value takes the
//! JSON walk. In both cases this walk resumes where the terminal ends inside a token. Items in
//! literals are walked a byte at a time.
//!
//! For `name "=" value` in the middle of a name, `foo` comes from the lexeme mask of `name`. The
//! token `o="` is context-dependent, and its suffix `="` is walked from the state after the name.
//!
//! Invariants:
//! - A `visit` method handles the tokens that are longer than `pos`. Its caller handles those that
//!   end at `pos`.
//! - Every step is charged to the fuel, since an ambiguous grammar can make a walk very large.

mod states;

use self::states::WalkStateId;
pub(super) use self::states::WalkStates;
use super::builder::{MaskBuilder, cost_bound};
use super::json::{JsonBudget, JsonScratch, JsonWalk, SpelledContext, ValueEnd};
use super::lexeme::{LexemeMasks, Terminator, TriePos, safe_length};
use super::view::{TrieView, continuations};
use crate::cfg::chart::{Chart, InText, State, TerminalState};
use crate::cfg::network::{JsonId, NetworkCosts, Text};
use crate::json::machine::Phase;
use crate::lexeme::Decoder;
use crate::util::cost::{ByEstimate, Cost, Estimate};
use crate::util::counts::Counts;
use crate::vocabulary::TrieNode;

pub(super) struct ChartWalk<'w, 'c> {
    pub(super) lexeme_masks: &'w LexemeMasks,
    pub(super) chart: &'w mut Chart<'c>,
    pub(super) builder: &'w mut MaskBuilder,
    pub(super) states: &'w mut WalkStates,
    pub(super) json_scratch: &'w mut JsonScratch,
    pub(super) budget: Option<ChartBudget<'w>>,
}

/// What the walk needs to compute bounds under a token budget.
#[derive(Clone, Copy)]
pub(super) struct ChartBudget<'b> {
    pub(super) costs: &'b NetworkCosts,
    /// The most tokens that the ending may take after the next one.
    pub(super) limit: Cost,
}

/// The state of a terminal that has a lexeme mask or a walk of its own. It leaves out the rule, so
/// items that differ only in where they lead share the work.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Terminal {
    Text(InText),
    Json(JsonId, u32),
    Spelled(JsonId, u32),
}

fn masked_terminal(at: &TerminalState) -> Option<Terminal> {
    match *at {
        TerminalState::Text(text, _) => Some(Terminal::Text(text)),
        TerminalState::Json { id, state, .. } => Some(Terminal::Json(id, state)),
        TerminalState::Spelled { id, state, .. } => Some(Terminal::Spelled(id, state)),
        TerminalState::Fixed { .. } | TerminalState::Tokens(..) | TerminalState::Done(_) => None,
    }
}

impl ChartWalk<'_, '_> {
    /// Adds the tokens that match by id, and then walks the trie for those that match as text.
    pub(super) fn run(&mut self, state: &State, pos: TriePos) {
        for index in 0..self.chart.items(state).len() {
            let at = self.chart.items(state)[index].at;
            let set = match (at, self.chart.specials(&at)) {
                (TerminalState::Tokens(id, _), _) => {
                    Some(&self.chart.network.tokens[id.index()].set)
                }
                (_, Some(specials)) => {
                    self.builder
                        .uncertain
                        .extend(specials.overlapping.iter().map(|&(token, _)| token));
                    Some(&specials.harmless)
                }
                _ => None,
            };
            if let Some(set) = set {
                let costs = self.costs_after(|walk| {
                    let after = walk.chart.after(state, |other| *other == at);
                    walk.intern(after)
                });
                let bound = costs.map_or(Cost::NEVER, |costs| costs[Estimate::UpperBound]);
                self.builder.add(set, None, bound);
            }
        }
        self.chart.markers(state, &mut self.builder.added);
        let start = self.intern(*state);
        self.visit(start, TrieView::Vocabulary, pos);
        if !self.chart.network.token_limited.is_empty() {
            self.mark_unfinished_uncertain(state);
        }
    }

    /// The walk does not count tokens. So near a text's limit on them, this marks as uncertain the
    /// tokens that may leave that text unable to end.
    fn mark_unfinished_uncertain(&mut self, state: &State) {
        let vocabulary = &self.lexeme_masks.vocabulary;
        let last_bytes =
            self.chart.tight_texts(state).map(|text| text.string.lexeme.non_final_bytes());
        let Some(last_bytes) = last_bytes.reduce(|all, bytes| all | bytes) else { return };
        self.builder.uncertain.extend(vocabulary.partial_char_tokens());
        if !last_bytes.is_empty() {
            let tokens = vocabulary.trie().under(TrieNode::ROOT).iter().map(|entry| entry.token);
            let last = |token| vocabulary.text(token).last().copied().unwrap_or_default();
            self.builder.uncertain.extend(tokens.filter(|&token| last_bytes.contains(last(token))));
        }
    }

    /// Adds the allowed tokens that are longer than `pos`, where the parser is in the state `from`.
    fn visit(&mut self, mut from: WalkStateId, view: TrieView<'_>, pos: TriePos) {
        if view.has_lexeme_masks(&self.lexeme_masks.vocabulary, pos) {
            if !self.is_new(from, pos.node) {
                return;
            }
            let (terminals, fixed) = self.split(from);
            if !self.chart.fuel.burn(self.lexeme_masks.moves_to_scan(terminals.len(), pos)) {
                return;
            }
            for index in terminals {
                if !self.charge() {
                    return;
                }
                let after = |walk: &mut Self| walk.after_terminal(from, index);
                match self.states.terminal(index) {
                    Terminal::Text(text) => self.visit_text(text, pos, after),
                    value @ (Terminal::Json(id, _) | Terminal::Spelled(id, _)) => {
                        self.visit_value(from, id, value, pos, after)
                    }
                }
            }
            from = fixed;
        }
        let trie = view.trie(&self.lexeme_masks.vocabulary);
        for (byte, node) in trie.children(pos.node, self.next_bytes(from)) {
            if !self.charge() {
                return;
            }
            self.after_byte(from, byte, |walk, next| {
                let before = walk.builder.added.len();
                walk.builder.added.extend(view.tokens(trie.at(node)));
                if walk.budget.is_some() && walk.builder.added.len() > before && walk.fits(next) {
                    walk.builder.mark_within_budget(before);
                }
                if !trie.is_leaf(node) {
                    walk.visit(next, view, pos.child(node));
                }
            });
        }
    }

    /// Handles a regular terminal. `after` gives the state that follows it, which is computed only
    /// if needed.
    fn visit_text(&mut self, text: InText, pos: TriePos, after: impl Fn(&mut Self) -> WalkStateId) {
        let (network, vocabulary) = (self.chart.network, &self.lexeme_masks.vocabulary);
        let &Text { ref string, follow, counts_overlap, .. } = &network.texts[text.id.index()];
        let terminator = Terminator::Before {
            follow,
            non_ascii_starts: if follow.is_empty() { follow } else { network.non_ascii_starts },
            safe_length: safe_length(string, text.chars, vocabulary).filter(|_| counts_overlap),
        };
        let mask =
            self.lexeme_masks.of_string(&string.lexeme, text.state, text.decoder, pos, terminator);
        let more = Counts {
            min: string.length.min.saturating_sub(text.chars),
            max: string.length.max - text.chars,
        };

        let half_written =
            Cost(if text.decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR });
        let to_go = self.costs_after(&after).map_or(Cost::NEVER, |costs| {
            string.most_bytes_to_go(mask.farthest, text.chars)
                + half_written
                + cost_bound(costs, self.needs_distinct())
        });
        self.builder.add_inside(&mask, more.max, to_go, vocabulary);

        for (view, pos) in continuations(&mask, more, vocabulary) {
            let after = after(self);
            self.visit(after, view, pos);
        }
    }

    /// Handles a JSON or spelled value with the JSON walk, and resumes wherever that says the value
    /// can end.
    fn visit_value(
        &mut self,
        from: WalkStateId,
        id: JsonId,
        value: Terminal,
        pos: TriePos,
        after: impl Fn(&mut Self) -> WalkStateId,
    ) {
        let beyond = self.costs_after(&after);
        let budget = beyond.zip(self.budget).map(|(beyond, budget)| JsonBudget {
            costs: self.chart.json_costs(id),
            limit: budget.limit,
            beyond,
            needs_distinct: self.needs_distinct(),
        });
        let state = self.closure(from);
        let (first_end, lexeme_masks) = (self.json_scratch.value_ends.len(), self.lexeme_masks);
        let (builder, scratch) = (&mut *self.builder, &mut *self.json_scratch);
        match value {
            Terminal::Json(_, inner) => {
                let (machine, inner) = &mut self.chart.json(id, inner);
                let mut walk =
                    JsonWalk { lexeme_masks, machine, builder, scratch, budget, around: None };
                if inner.is_at_edge() && matches!(inner.phase, Phase::Value { .. }) {
                    let bytes = walk.machine.next_bytes(inner);
                    walk.visit_between(inner, TrieView::Vocabulary, pos, bytes);
                } else {
                    walk.visit(inner, TrieView::Vocabulary, pos);
                }
            }
            Terminal::Spelled(_, inner) => {
                let follow = self.chart.bytes_after_spelled(&state, id);
                let (machine, inner) = &mut self.chart.spelled(id, inner);
                let around = Some(SpelledContext { at: *inner, budget, follow });
                let mut walk = JsonWalk { lexeme_masks, machine, builder, scratch, budget, around };
                walk.visit_spelled(inner, TrieView::Vocabulary, pos);
            }
            Terminal::Text(_) => {}
        }
        while self.json_scratch.value_ends.len() > first_end
            && let Some(ValueEnd { dependent, pos: end }) = self.json_scratch.value_ends.pop()
        {
            // If the value can end at `pos` itself, the state's closure already has what follows.
            if dependent.is_some() || end != pos {
                let view =
                    dependent.as_ref().map(|(mask, chars)| TrieView::Dependent(mask, *chars));
                let after = after(self);
                self.visit(after, view.unwrap_or(TrieView::Vocabulary), end);
            }
        }
    }

    /// Under a budget, both estimates of the cost of the state that `after` gives.
    fn costs_after(
        &mut self,
        after: impl Fn(&mut Self) -> WalkStateId,
    ) -> Option<ByEstimate<Cost>> {
        let (costs, after) = (self.budget?.costs, after(self));
        let after = self.closure(after);
        Some(ByEstimate::new(|estimate| self.chart.cost(&after, costs, estimate)))
    }

    fn needs_distinct(&self) -> bool {
        self.budget.is_some_and(|budget| budget.costs.needs_distinct)
    }
}
