//! The walk for JSON: runs the JSON machine over a trie of tokens, and fills a [`MaskBuilder`].
//!
//! The plain walk is [`JsonWalk::descend`]: step the machine into each child of a trie node, add
//! the tokens that end there, and recurse. [`JsonWalk::visit`] takes a shortcut where it has one:
//!
//! | The machine is | Shortcut | Where |
//! |---|---|---|
//! | In a free or patterned string | The string's lexeme mask | `visit_string`, `collisions` |
//! | In a declared key or an `enum` | Intersect the sorted literals with the trie | `literals` |
//! | In a number | The number's lexeme mask | `visit_number` |
//! | Between lexemes | A trie without whitespace | `gaps` |
//! | In another spelling, such as XML | The same, through that spelling's graph | `spelled` |
//!
//! Invariants:
//! - A `visit` method handles the tokens that are longer than `pos`, given that the bytes up to
//!   `pos` led to `state`. Its caller handles those that end at `pos`.
//! - Each method rewinds whatever it stores in the machine.
//! - All of a string's context-dependent tokens share one state, in which the string is *assumed*
//!   to have ended with some new text. If an answer depends on that text,
//!   `Machine::take_used_assumption` says so, and the tokens concerned must be marked uncertain.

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
use crate::util::cost::{ByEstimate, Cost, Estimate};
use crate::util::counts::Counts;
use crate::vocabulary::Entry;

pub(super) struct JsonWalk<'w, 'm> {
    pub(super) lexeme_masks: &'w LexemeMasks,
    pub(super) machine: &'w mut Machine<'m>,
    pub(super) builder: &'w mut MaskBuilder,
    pub(super) scratch: &'w mut JsonScratch,
    pub(super) budget: Option<JsonBudget<'w>>,
    /// Set while the walk is in a spelled value.
    pub(super) around: Option<SpelledContext<'w>>,
}

/// What the walk needs to compute bounds under a token budget.
#[derive(Clone, Copy)]
pub(super) struct JsonBudget<'p> {
    pub(super) costs: &'p Costs,
    /// The most tokens that the ending may take after the next one.
    pub(super) limit: Cost,
    /// The cost of the text after this JSON value, if it is embedded in a grammar.
    pub(super) beyond: ByEstimate<Cost>,
    /// Whether some ending needs a key or item that differs from the earlier ones.
    pub(super) needs_distinct: bool,
}

/// How the current string relates to the reserved strings. See `collisions`.
struct Collisions {
    /// Whether the text so far equals one. The tokens that close the string at once were then left
    /// out, and the caller must walk them with the real state.
    is_taken: bool,
    /// Whether the budget may be too small to avoid a collision.
    is_tight: bool,
}

impl JsonWalk<'_, '_> {
    /// Adds the allowed tokens that are longer than `pos`, where the machine is in `state`.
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

    /// The plain walk: steps the machine into each child of `pos` whose byte is in `bytes`.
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

    /// Handles the tokens at `pos` and under it, after a step that led to `state` or was refused.
    #[inline]
    fn arrive(&mut self, state: Option<&State>, view: TrieView<'_>, pos: TriePos) {
        if self.machine.take_used_assumption() {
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

    /// Adds the tokens that end at `pos`, and the allowed ones under it.
    #[inline]
    fn take(&mut self, state: &State, view: TrieView<'_>, pos: TriePos) {
        let trie = view.trie(&self.lexeme_masks.vocabulary);
        self.add(state, view, trie.at(pos.node));
        if !trie.is_leaf(pos.node) {
            self.go_on(state, view, pos);
        }
    }

    /// Adds tokens that all lead to `state`. Under a budget, one bound therefore serves them all.
    #[inline]
    fn add(&mut self, state: &State, view: TrieView<'_>, entries: &[Entry]) {
        let before = self.builder.added.len();
        self.builder.added.extend(view.tokens(entries));
        if let Some(JsonBudget { costs, limit, beyond, .. }) = self.budget
            && self.builder.added.len() > before
            && self.machine.cost(state, costs, Estimate::UpperBound) + beyond[Estimate::UpperBound]
                <= limit
        {
            self.builder.mark_within_budget(before);
        }
    }

    /// Marks every token at `pos` or under it as uncertain.
    fn mark_uncertain(&mut self, view: TrieView<'_>, pos: TriePos) {
        let entries = view.trie(&self.lexeme_masks.vocabulary).under(pos.node);
        self.builder.uncertain.extend(view.tokens(entries));
    }

    /// As [`Self::visit`]. If an embedded value can end here, it also hands `pos` to whatever
    /// encloses the value.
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

    /// Records a position for the Earley parser's walk to resume from.
    fn note_value_end(&mut self, view: TrieView<'_>, pos: TriePos) {
        let dependent = match view {
            TrieView::Dependent(mask, chars) => Some((mask.clone(), chars)),
            TrieView::Vocabulary => None,
        };
        self.scratch.value_ends.push(ValueEnd { dependent, pos });
    }

    /// Adds the tokens inside a number from its lexeme masks, one for each set of numbers that the
    /// schema's alternatives allow. The walk continues from each node where the number can end.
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
        // With one alternative, more digits cannot change what follows the number, so they add at
        // most a number's length to the cost. With several, there is no bound.
        let costs = self.costs(state).filter(|_| state.has_one_alternative());
        let bound =
            costs.map_or(Cost::NEVER, |costs| costs[Estimate::UpperBound] + Cost(MAX_NUMBER_BYTES));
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

    /// Pushes each distinct automaton state of the current string onto the scratch's stack, and
    /// returns the index of the first. It pushes none if the fuel runs out.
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

    /// Inside a string that is not only literals. Under `anyOf`, it may be matching several
    /// patterns and literals at once, each with a *cursor* in the machine. The mask is the union of
    /// theirs, so each pattern is handled by itself, and then all the literals together.
    fn visit_string(&mut self, state: &State, pos: TriePos) {
        let first = self.push_open_strings(state, pos);
        // A cursor that is taken alone cannot see that another alternative needs distinct items, so
        // its upper bound may be too low. A zero limit has such tokens checked one by one.
        let budget = self.budget;
        if self.machine.automaton().can_run_out && !state.has_one_alternative() {
            self.budget = budget.map(|budget| JsonBudget { limit: Cost::ZERO, ..budget });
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
        // If a key may be any string, its lexeme mask already covers the declared names, and
        // `collisions` has corrected it for them. Under a tight budget they are still walked, since
        // they may be cheaper than that mask's bound.
        let (mark, mut literal) = (self.machine.mark(), *state);
        let has_literals = if is_tight {
            self.machine.keep_cursors(&mut literal, None)
        } else {
            self.machine.keep_needed_literals(&mut literal)
        };
        if has_literals {
            self.visit_literals(&literal, TrieView::Vocabulary, pos);
        }
        self.budget = budget;
        self.machine.rewind(mark);
    }

    /// Handles one pattern of the current string, or the free string if it has none.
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
        let is_taken = may_collide && self.mark_collisions(&state, string, &mask);
        let more = Counts {
            min: string.length.min.saturating_sub(chars).max(is_taken.into()),
            max: string.length.max - chars,
        };
        // Close the string once, and walk the suffixes of all its context-dependent tokens from
        // that state. `to_go` becomes the budget's bound for the tokens that stay inside.
        let (dependent, mut to_go) = (TrieView::Dependent(&mask, more), Cost::NEVER);
        if dependent.has_tokens(vocabulary) || self.budget.is_some() {
            let mut after = state;
            let after = self.machine.assume_string_ends(&mut after).then_some(&after);
            if let Some((costs, budget)) =
                after.and_then(|after| self.costs(after)).zip(self.budget)
            {
                let half_written =
                    if decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR };
                to_go = string.most_bytes_to_go(mask.farthest, chars)
                    + Cost(half_written + 1)
                    + cost_bound(costs, budget.needs_distinct);
            }
            self.arrive(after, dependent, TriePos::ROOT);
        }
        self.builder.add_inside(&mask, more.max, to_go, vocabulary);
        let is_tight =
            self.budget.is_some_and(|JsonBudget { costs, limit, needs_distinct, .. }| {
                needs_distinct
                    || !string.is_any()
                    || to_go + self.machine.max_collision_cost(&state, costs) > limit
            });
        let can_run_out = self.machine.string_can_run_out(&state) && !string.is_always_infinite();
        if may_collide && (is_tight || can_run_out) {
            self.mark_reserved_prefixes(&state, pos.node);
        }
        self.machine.rewind(mark);
        Collisions { is_taken, is_tight }
    }

    /// Under a budget, both estimates of the cost of the whole remaining text.
    fn costs(&mut self, state: &State) -> Option<ByEstimate<Cost>> {
        let JsonBudget { costs, beyond, .. } = self.budget?;
        Some(ByEstimate::new(|estimate| {
            self.machine.cost(state, costs, estimate) + beyond[estimate]
        }))
    }
}
