//! Computes masks inside a spelled value (`json::spelling`): its fixed text, its runs of blanks,
//! and its raw keys and strings. JSON inside it is handed to the JSON walk, which hands back.
//!
//! Invariants:
//! - The allowed tokens are the union over the current op and every op that moves lead to, so each
//!   is walked on its own.
//! - A cached lexeme mask knows nothing of pads or of keys already written. Every token for which
//!   that could matter goes into `uncertain`, to be run through the parser.
//! - Each method leaves the machine's arena as it found it, or its caller rewinds it.

use super::{JsonBudget, JsonWalk};
use crate::json::machine::{OpenString, Spelled, State, Symbol, raw_bytes};
use crate::json::spelling::{Op, Reads};
use crate::lexeme::Decoder;
use crate::mask::builder::cost_bound;
use crate::mask::lexeme::{Terminator, TriePos, safe_length};
use crate::mask::view::{TrieView, continuations};
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByEstimate, Cost};
use crate::util::counts::Counts;
use crate::vocabulary::{TokenId, TrieNode};

/// The spelled value that a walk is in.
#[derive(Clone, Copy)]
pub(in crate::mask) struct SpelledContext<'p> {
    /// Where the walk entered the value, or entered the JSON within it.
    pub(in crate::mask) at: Spelled,
    /// The budget that applied there.
    pub(in crate::mask) budget: Option<JsonBudget<'p>>,
    /// A superset of the bytes that the grammar allows after the whole value.
    pub(in crate::mask) follow: ByteSet,
}

impl JsonWalk<'_, '_> {
    /// Adds the allowed tokens that are longer than `pos`, as read by the current op or after any
    /// moves.
    pub(in crate::mask) fn visit_spelled(
        &mut self,
        at: &Spelled,
        view: TrieView<'_>,
        pos: TriePos,
    ) {
        let has_lexeme_masks = || view.has_lexeme_masks(&self.lexeme_masks.vocabulary, pos);
        match self.machine.op(at).reads {
            Reads::Nothing if at.is_over() => return self.note_value_end(view, pos),
            Reads::Nothing | Reads::Marker(_) => {}
            Reads::Byte(_) => return self.visit_fixed_text(*at, view, pos),
            Reads::Json => self.visit_json_within(at, view, pos),
            Reads::Blanks if pos == TriePos::ROOT && has_lexeme_masks() => {
                self.visit_style_blanks(at)
            }
            Reads::Key | Reads::Raw
                if has_lexeme_masks() && self.machine.open_strings(&at.value).next().is_some() =>
            {
                self.visit_raw(at, pos)
            }
            _ => self.descend_spelled(at, view, pos),
        }
        self.visit_moves(at, view, pos);
    }

    /// Follows fixed text down the trie. Its ops have no moves, and do not touch the machine.
    fn visit_fixed_text(&mut self, mut at: Spelled, view: TrieView<'_>, mut pos: TriePos) {
        let trie = view.trie(&self.lexeme_masks.vocabulary);
        while let Reads::Byte(byte) = self.machine.op(&at).reads {
            let Some(node) = trie.child(pos.node, byte) else { return };
            self.builder.added.extend(view.tokens(trie.at(node)));
            if trie.is_leaf(node) {
                return;
            }
            self.machine.read(&mut at, Symbol::Byte(byte));
            pos = pos.child(node);
        }
        self.visit_spelled(&at, view, pos);
    }

    /// The tokens that begin with a blank. There are hundreds, so they come from the cache.
    fn visit_style_blanks(&mut self, at: &Spelled) {
        let (vocabulary, spelling) = (&self.lexeme_masks.vocabulary, self.machine.spelling());
        let follow = self.bytes_from(spelling.op(self.machine.op(at).then));
        let mask = self.lexeme_masks.of_style_blanks(spelling.max_blanks - at.blanks(), follow);
        let bound = self.spelled_bound(at);
        self.builder.add(&mask.inside, None, bound);
        for (view, pos) in continuations(&mask, Counts::ANY, vocabulary) {
            self.visit_moves(at, view, pos);
        }
    }

    fn visit_moves(&mut self, at: &Spelled, view: TrieView<'_>, pos: TriePos) {
        let (trie, mark) = (view.trie(&self.lexeme_masks.vocabulary), self.machine.mark());
        for step in &self.machine.op(at).moves {
            let bytes = self.bytes_from(self.machine.spelling().op(step.to));
            if trie.children(pos.node, bytes).next().is_none() {
                continue;
            }
            let next = self.machine.after_move(at, step);
            if self.machine.take_used_assumption() {
                self.mark_uncertain(view, pos);
            } else if let Some(next) = next {
                self.visit_spelled(&next, view, pos);
            }
            self.machine.rewind(mark);
        }
    }

    /// A superset of the bytes that may come next at an op, within the value or after it.
    fn bytes_from(&self, op: &Op) -> ByteSet {
        match &self.around {
            Some(around) if op.ahead.may_end => op.ahead.bytes | around.follow,
            _ => op.ahead.bytes,
        }
    }

    /// A superset of the bytes that may follow the outermost JSON value that the walk is in.
    pub(super) fn bytes_after_json(&self) -> ByteSet {
        self.around.as_ref().map_or(ByteSet::ALL, |around| {
            self.bytes_from(self.machine.spelling().op(self.machine.op(&around.at).then))
        })
    }

    /// An upper bound on the tokens that finish the whole text, if the walk is for a budget.
    fn spelled_bound(&mut self, at: &Spelled) -> Cost {
        let Some(budget) = self.budget else { return Cost::NEVER };
        let costs = ByEstimate::new(|estimate| {
            self.machine.cost_spelled(at, budget.costs, estimate) + budget.beyond[estimate]
        });
        cost_bound(costs, budget.needs_distinct)
    }

    /// Steps into each child that the op itself may read.
    fn descend_spelled(&mut self, at: &Spelled, view: TrieView<'_>, pos: TriePos) {
        let (trie, mark) = (view.trie(&self.lexeme_masks.vocabulary), self.machine.mark());
        for (byte, node) in trie.children(pos.node, self.machine.op_bytes(at)) {
            let mut next = *at;
            let is_allowed = self.machine.read(&mut next, Symbol::Byte(byte));
            if self.machine.take_used_assumption() {
                self.mark_uncertain(view, pos.child(node));
            } else if is_allowed {
                self.builder.added.extend(view.tokens(trie.at(node)));
                if !trie.is_leaf(node) {
                    self.visit_spelled(&next, view, pos.child(node));
                }
            }
            self.machine.rewind(mark);
        }
    }

    /// Hands a value that is written as JSON to the walk for JSON, until [`Self::leave_json`].
    fn visit_json_within(&mut self, at: &Spelled, view: TrieView<'_>, pos: TriePos) {
        let (around, budget) = (self.around, self.budget);
        self.around = around.map(|around| SpelledContext { at: *at, budget, ..around });
        self.budget = budget.map(|budget| {
            let text = self.machine.text_cost(at);
            JsonBudget {
                beyond: ByEstimate::new(|estimate| budget.beyond[estimate] + text),
                ..budget
            }
        });
        self.visit(&at.value, view, pos);
        (self.around, self.budget) = (around, budget);
    }

    /// Goes on with the spelled value, after JSON that is whole in `state`.
    pub(super) fn leave_json(&mut self, state: &State, view: TrieView<'_>, pos: TriePos) {
        let Some(SpelledContext { mut at, budget, .. }) = self.around else {
            return self.note_value_end(view, pos);
        };
        at.value = *state;
        let inner = std::mem::replace(&mut self.budget, budget);
        self.visit_moves(&at, view, pos);
        self.budget = inner;
    }

    /// As [`Self::visit_string`]: each language on its own, and the literals together.
    fn visit_raw(&mut self, at: &Spelled, pos: TriePos) {
        let first = self.push_open_strings(&at.value, pos);
        while self.scratch.open_strings.len() > first
            && let Some(open) = self.scratch.open_strings.pop()
        {
            let (mark, mut at) = (self.machine.mark(), *at);
            self.machine.keep_cursors(&mut at.value, Some(open));
            self.visit_raw_language(&at, open, pos);
            self.machine.rewind(mark);
        }
        let (mark, mut literal) = (self.machine.mark(), *at);
        if self.machine.keep_cursors(&mut literal.value, None) {
            self.descend_spelled(&literal, TrieView::Vocabulary, pos);
        }
        self.machine.rewind(mark);
    }

    fn visit_raw_language(&mut self, at: &Spelled, open: OpenString, pos: TriePos) {
        let (vocabulary, spelling) = (&self.lexeme_masks.vocabulary, self.machine.spelling());
        let string = self.machine.automaton().string(open.string);
        let then = spelling.op(self.machine.op(at).then);
        let (decoder, chars) = at.value.string_progress();
        let more =
            Counts { min: string.length.min.saturating_sub(chars), max: string.length.max - chars };
        let terminator = Terminator::Before {
            follow: then.ahead.bytes,
            non_ascii_starts: ByteSet::ALL,
            safe_length: safe_length(string, chars, vocabulary),
        };
        let mask =
            self.lexeme_masks.of_string(&string.lexeme, open.state, decoder, pos, terminator);

        let (before, mut to_go) = (self.builder.added.len(), Cost::NEVER);
        let mut dependent = continuations(&mask, more, vocabulary).peekable();
        if dependent.peek().is_some() || self.budget.is_some() {
            let after = self.machine.assume_raw_ends(at);
            let is_doubtful = self.machine.take_used_assumption();
            if let Some(after) = after.filter(|_| self.budget.is_some()) {
                let half_written =
                    if decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR };
                let rest = string.most_bytes_to_go(mask.farthest, chars) + Cost(half_written);
                // Where the closing tag repeats the key, the whole key is paid for twice.
                let is_repeated = spelling.repeats_keys && self.machine.op(at).reads == Reads::Key;
                let again = rest + Cost(at.value.string_bytes() + vocabulary.longest());
                to_go = rest + self.spelled_bound(&after) + again * is_repeated.into();
            }
            for (view, pos) in dependent {
                match &after {
                    _ if is_doubtful => self.mark_uncertain(view, pos),
                    Some(after) => self.visit_spelled(after, view, pos),
                    None => {}
                }
            }
        }
        if then.reads == Reads::Pad {
            // The context-dependent tokens were walked as if the string did not end in a line feed.
            // If it does, the pad is compulsory, so tokens with a line feed before the string's end
            // need a check.
            let has_line_feed = |token: &&TokenId| {
                vocabulary.text(**token).windows(2).any(|pair| pair[0] == b'\n' && pair[1] != b'\n')
            };
            let dependent = self.builder.added[before..].iter();
            self.builder.uncertain.extend(dependent.filter(has_line_feed));
        }
        self.builder.add_inside(&mask, more.max, to_go, vocabulary);

        // Without its opening pad, a string may not begin with a line feed. If any string will do,
        // such tokens are allowed anyway, with that line feed as the pad.
        let is_free = more.min == 0 && *string.lexeme.dfa() == *spelling.strings.dfa;
        if at.bars_line_feed()
            && !is_free
            && let Some(node) = vocabulary.trie().child(pos.node, b'\n')
        {
            self.mark_uncertain(TrieView::Vocabulary, pos.child(node));
        }
        if self.machine.may_collide(&at.value) {
            self.mark_raw_reserved_prefixes(at, pos.node, then.ahead.bytes, false);
        }
    }

    /// Walks the trie along the reserved strings, such as keys already written, that this one may
    /// still turn out to equal. Marks as uncertain the tokens that finish one of them and continue
    /// with one of `follow`. `has_been_written` is false at the first node, where the caller's
    /// moves handle ending the string.
    fn mark_raw_reserved_prefixes(
        &mut self,
        at: &Spelled,
        node: TrieNode,
        follow: ByteSet,
        has_been_written: bool,
    ) {
        let (trie, mut bytes) =
            (self.lexeme_masks.vocabulary.trie(), self.reserved_bytes(&at.value));
        if bytes.is_empty() {
            return;
        }
        if self.budget.is_some() || self.machine.string_can_run_out(&at.value) {
            self.builder.uncertain.extend(trie.at(node).iter().map(|entry| entry.token));
        }
        if has_been_written && bytes.contains(b'"') {
            let dependent = trie.children(node, follow).flat_map(|(_, child)| trie.under(child));
            self.builder.uncertain.extend(dependent.map(|entry| entry.token));
        }
        // Reserved strings are stored as JSON and compared by whole characters. At an escape, or
        // inside a character, their next byte says nothing about the raw one.
        let is_unsure = bytes.contains(b'\\') || at.value.string_progress().0 != Decoder::Ready;
        bytes = if is_unsure { ByteSet::ALL } else { raw_bytes(bytes) };
        let mark = self.machine.mark();
        for (byte, child) in trie.children(node, bytes) {
            let mut next = *at;
            if self.machine.read_raw(&mut next, byte) {
                self.mark_raw_reserved_prefixes(&next, child, follow, true);
            }
            self.machine.rewind(mark);
        }
    }
}
