//! Runs the JSON machine down the vocabulary's trie, and takes a lexeme mask wherever one applies.

mod collisions;
mod gaps;
mod literals;
mod scratch;
mod spelled;

use std::sync::Arc;

pub(super) use self::scratch::{JsonScratch, ValueEnd};
pub(super) use self::spelled::SpelledContext;
use super::builder::{MaskBuilder, cost_bound};
use super::lexeme::{LexemeMasks, Terminator, TriePos};
use super::view::TrieView;
use crate::json::automaton::Costs;
use crate::json::machine::{Machine, OpenString, Phase, State};
use crate::lexeme::Decoder;
use crate::number::{MAX_NUMBER_BYTES, NUMBER_BYTES};
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::counts::Counts;
use crate::vocabulary::Entry;

pub(super) struct JsonWalk<'w, 'm> {
    pub(super) lexeme_masks: &'w LexemeMasks,
    pub(super) machine: &'w mut Machine<'m>,
    pub(super) builder: &'w mut MaskBuilder,
    pub(super) scratch: &'w mut JsonScratch,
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
struct Collisions {
    /// Whether the text so far is one of them. Tokens that close it at once are then yet to be found.
    is_taken: bool,
    /// Whether a budget may be too small for the way round one.
    is_tight: bool,
}

impl JsonWalk<'_, '_> {
    /// Finds the allowed tokens that go on past `pos`, where the machine is in `state`.
    pub(super) fn visit(&mut self, state: &State, view: TrieView<'_>, pos: TriePos) {
        let has_lexeme_masks = view.has_lexeme_masks(&self.lexeme_masks.vocabulary, pos);
        match state.phase {
            Phase::String if self.machine.open_strings(state).next().is_none() => {
                self.visit_literals(state, view, pos)
            }
            Phase::String if has_lexeme_masks => self.visit_string(state, pos),
            Phase::String | Phase::Word { .. } => {
                self.descend(state, view, pos, self.machine.next_bytes(state))
            }
            Phase::Number(_) if has_lexeme_masks && !state.may_repeat_item() => {
                self.visit_number(state, pos)
            }
            Phase::Number(_) if state.is_at_edge() => self.descend(state, view, pos, NUMBER_BYTES),
            Phase::Number(_) => self.descend(state, view, pos, self.bytes_or_blanks(state)),
            _ if has_lexeme_masks && pos == TriePos::ROOT => self.visit_gap(state),
            _ => self.visit_between(state, view, pos, self.bytes_or_blanks(state)),
        }
    }

    /// Steps into each child that one of `bytes` leads to.
    pub(super) fn descend(
        &mut self,
        state: &State,
        view: TrieView<'_>,
        pos: TriePos,
        bytes: ByteSet,
    ) {
        let mark = self.machine.mark();
        for (byte, node) in view.trie(&self.lexeme_masks.vocabulary).children(pos.node, bytes) {
            let mut next = *state;
            let is_allowed = self.machine.advance(&mut next, &[byte]);
            self.arrive(is_allowed.then_some(&next), view, pos.child(node));
            self.machine.rewind(mark);
        }
    }

    /// Takes the tokens at `pos` and past it, if the machine got there.
    #[inline]
    fn arrive(&mut self, state: Option<&State>, view: TrieView<'_>, pos: TriePos) {
        if self.machine.take_doubt() {
            self.mark_uncertain(view, pos);
        } else if let Some(state) = state {
            let punctuation =
                view.punctuation(self.lexeme_masks, pos, self.machine.automaton().blank_kind());
            if !punctuation
                .is_some_and(|trie| self.walk_punctuation(state, view, trie, trie.root()))
            {
                self.take(state, view, pos);
            }
        }
    }

    /// Takes the tokens at `pos`, and those past it that are allowed.
    #[inline]
    fn take(&mut self, state: &State, view: TrieView<'_>, pos: TriePos) {
        let trie = view.trie(&self.lexeme_masks.vocabulary);
        self.add(state, view, trie.at(pos.node));
        if !trie.is_leaf(pos.node) {
            self.go_on(state, view, pos);
        }
    }

    /// Adds tokens that all leave the machine in `state`, and so have one price.
    #[inline]
    fn add(&mut self, state: &State, view: TrieView<'_>, entries: &[Entry]) {
        let before = self.builder.added.len();
        self.builder.added.extend(view.tokens(entries));
        if let Some(Pricing { costs, limit, beyond, .. }) = self.pricing
            && self.builder.added.len() > before
            && self.machine.cost(state, costs, Outlook::Sure) + beyond[Outlook::Sure] <= limit
        {
            self.builder.mark_affordable(before);
        }
    }

    fn mark_uncertain(&mut self, view: TrieView<'_>, pos: TriePos) {
        let entries = view.trie(&self.lexeme_masks.vocabulary).under(pos.node);
        self.builder.uncertain.extend(view.tokens(entries));
    }

    /// Hands what follows a whole value back to the grammar around it.
    #[inline]
    fn go_on(&mut self, state: &State, view: TrieView<'_>, pos: TriePos) {
        if state.is_at_edge() && self.machine.ends_value(state) {
            self.leave_json(state, view, pos);
            if state.phase == Phase::After {
                return;
            }
        }
        self.visit(state, view, pos);
    }

    fn note_value_end(&mut self, view: TrieView<'_>, pos: TriePos) {
        let dependent = match view {
            TrieView::Dependent(mask, chars) => Some((mask.clone(), chars)),
            TrieView::Vocabulary => None,
        };
        self.scratch.value_ends.push(ValueEnd { dependent, pos });
    }

    fn visit_number(&mut self, state: &State, pos: TriePos) {
        let Some(prefix) = self.machine.number_prefix(state) else { return };
        let (lexeme_masks, first) = (self.lexeme_masks, self.scratch.numbers.len());
        let walk_punctuation = state.is_at_edge().then(|| self.bytes_after_json());
        for numbers in self.machine.awaited_numbers(state) {
            let digester = &mut self.scratch.digester;
            let mask = lexeme_masks.of_number(numbers, prefix, pos, walk_punctuation, digester);
            if !self.scratch.numbers[first..].iter().any(|known| Arc::ptr_eq(known, &mask)) {
                self.scratch.numbers.push(mask);
            }
        }
        // With one alternative, all that a number can add to the cost is its own bytes.
        let costs = self.costs(state).filter(|_| state.has_one_alternative());
        let bound =
            costs.map_or(Cost::NEVER, |costs| costs[Outlook::Sure] + Cost(MAX_NUMBER_BYTES));
        let mark = self.machine.mark();
        while self.scratch.numbers.len() > first
            && let Some(mask) = self.scratch.numbers.pop()
        {
            self.builder.add(&mask.inside, None, bound);
            if mask.has_numerals {
                self.builder.add(&lexeme_masks.numerals.set, None, bound);
            }
            for &end in &mask.end_nodes {
                let mut after = *state;
                if self
                    .machine
                    .advance(&mut after, &end.path(&lexeme_masks.vocabulary)[pos.depth..])
                    && self.machine.end_number(&mut after)
                {
                    self.go_on(&after, TrieView::Vocabulary, end);
                }
                self.machine.rewind(mark);
            }
        }
    }

    /// Pushes the string's places in languages onto [`JsonScratch::open_strings`], each once, and returns
    /// where they begin. It pushes none if the step has no moves left for them.
    #[inline]
    fn push_open_strings(&mut self, state: &State, pos: TriePos) -> usize {
        let first = self.scratch.open_strings.len();
        for open in self.machine.open_strings(state) {
            if !self.scratch.open_strings[first..].contains(&open) {
                self.scratch.open_strings.push(open);
            }
        }
        if !self
            .machine
            .burn(self.lexeme_masks.moves_to_scan(self.scratch.open_strings.len() - first, pos))
        {
            self.scratch.open_strings.truncate(first);
        }
        first
    }

    /// The mask is the union of the masks of the string's cursors, so each language can be
    /// taken on its own, and the literals together.
    fn visit_string(&mut self, state: &State, pos: TriePos) {
        let first = self.push_open_strings(state, pos);
        // One cursor alone does not know whether another's arrays will compare their items, which
        // makes an ending less sure. So its tokens are priced one by one.
        let pricing = self.pricing;
        if self.machine.automaton().can_run_out && !state.has_one_alternative() {
            self.pricing = pricing.map(|pricing| Pricing { limit: Cost::ZERO, ..pricing });
        }
        let (mut is_taken, mut is_tight) = (false, false);
        while self.scratch.open_strings.len() > first
            && let Some(open) = self.scratch.open_strings.pop()
        {
            let collisions = self.visit_open_string(state, open, pos);
            (is_taken, is_tight) = (is_taken | collisions.is_taken, is_tight | collisions.is_tight);
        }
        if is_taken {
            self.descend(state, TrieView::Vocabulary, pos, const { ByteSet::of(b"\"") });
        }
        // Of a key that may be any string, the listed names add only their reserved strings' uncertain tokens.
        let (mark, mut literal) = (self.machine.mark(), *state);
        let has_literals = if is_tight {
            self.machine.keep_cursors(&mut literal, None)
        } else {
            self.machine.keep_needed_literals(&mut literal)
        };
        if has_literals {
            self.visit_literals(&literal, TrieView::Vocabulary, pos);
        }
        self.pricing = pricing;
        self.machine.rewind(mark);
    }

    fn visit_open_string(&mut self, state: &State, open: OpenString, pos: TriePos) -> Collisions {
        let (string, vocabulary) =
            (self.machine.automaton().string(open.string), &self.lexeme_masks.vocabulary);
        let (decoder, chars) = state.string_progress();
        let terminator = Terminator::Quote { ends_value: state.is_at_edge() };
        let mask =
            self.lexeme_masks.of_string(&string.lexeme, open.state, decoder, pos, terminator);

        let (mark, mut state) = (self.machine.mark(), *state);
        self.machine.keep_cursors(&mut state, Some(open));
        let may_collide = self.machine.may_collide(&state);
        let is_taken = may_collide && self.mark_colliding_endings(&state, string, &mask);
        let more = Counts {
            min: string.length.min.saturating_sub(chars).max(is_taken.into()),
            max: string.length.max - chars,
        };
        let (dependent, mut to_go) = (TrieView::Dependent(&mask, more), Cost::NEVER);
        if dependent.has_tokens(vocabulary) || self.pricing.is_some() {
            let mut after = state;
            let after = self.machine.assume_string_ends(&mut after).then_some(&after);
            if let Some((costs, pricing)) =
                after.and_then(|after| self.costs(after)).zip(self.pricing)
            {
                let half_written =
                    if decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR };
                to_go = string.most_bytes_to_go(mask.farthest, chars)
                    + Cost(half_written + 1)
                    + cost_bound(costs, pricing.has_hopes);
            }
            self.arrive(after, dependent, TriePos::ROOT);
        }
        self.builder.add_inside(&mask, more.max, to_go, vocabulary);
        let is_tight = self.pricing.is_some_and(|Pricing { costs, limit, has_hopes, .. }| {
            has_hopes
                || !string.is_any()
                || to_go + self.machine.max_collision_cost(&state, costs) > limit
        });
        let can_run_out = self.machine.string_can_run_out(&state) && !string.is_always_boundless();
        if may_collide && (is_tight || can_run_out) {
            self.mark_reserved_prefixes(&state, pos.node);
        }
        self.machine.rewind(mark);
        Collisions { is_taken, is_tight }
    }

    /// What is left of the whole text, if the walk is for a budget.
    fn costs(&mut self, state: &State) -> Option<ByOutlook<Cost>> {
        let Pricing { costs, beyond, .. } = self.pricing?;
        Some(ByOutlook::new(|outlook| self.machine.cost(state, costs, outlook) + beyond[outlook]))
    }
}
