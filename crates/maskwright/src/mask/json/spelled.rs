//! Values that are not plain JSON: their fixed text, and their raw keys and strings.

use super::{JsonWalk, Pricing};
use crate::json::machine::{OpenString, Spelled, State, Symbol, raw_bytes};
use crate::json::spelling::Reads;
use crate::lexeme::Decoder;
use crate::mask::findings::{Route, cost_bound, ways_out};
use crate::mask::reach::{Exit, Spot, held_past};
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByOutlook, Cost};
use crate::util::counts::Counts;
use crate::vocabulary::{TokenId, TrieNode};

/// The spelled value around the JSON that a walk is in.
#[derive(Clone, Copy)]
pub(in crate::mask) struct Around<'p> {
    at: Spelled,
    /// As it was outside the JSON.
    pricing: Option<Pricing<'p>>,
}

impl JsonWalk<'_, '_> {
    /// Finds the allowed tokens that go on past `spot`, by the op itself or after any moves.
    pub(in crate::mask) fn visit_spelled(&mut self, at: &Spelled, route: Route<'_>, spot: Spot) {
        self.visit_spots(at, route, &[spot]);
    }

    /// The same for several spots at once, so that each move is made only once.
    fn visit_spots(&mut self, at: &Spelled, route: Route<'_>, spots: &[Spot]) {
        let reads = self.machine.op(at).reads;
        if reads == Reads::Blanks {
            let spots = self.take_blanks(at, route, spots);
            return self.visit_moves(at, route, &spots);
        }
        for &spot in spots {
            match reads {
                Reads::Nothing if at.is_over() => self.spill(route, spot),
                Reads::Nothing | Reads::Marker(_) => {}
                Reads::Json => self.visit_json_within(at, route, spot),
                Reads::Key | Reads::Raw
                    if route.can_share(&self.reaches.vocabulary, spot)
                        && self.machine.open_strings(&at.value).next().is_some() =>
                {
                    self.visit_raw(at, spot)
                }
                _ => self.descend_spelled(at, route, spot),
            }
        }
        self.visit_moves(at, route, spots);
    }

    /// Adds the tokens that end within a run of blanks, and returns the spots where it may end.
    fn take_blanks(&mut self, at: &Spelled, route: Route<'_>, from: &[Spot]) -> Vec<Spot> {
        let trie = route.trie(&self.reaches.vocabulary);
        let (mut spots, mut level) = (from.to_vec(), 0..from.len());
        for _ in at.blanks()..self.machine.spelling().max_blanks {
            for index in level.clone() {
                let spot = spots[index];
                for (_, node) in trie.children(spot.node, Reads::BLANKS) {
                    self.found.added.extend(route.tokens(trie.at(node)));
                    spots.extend((!trie.is_leaf(node)).then_some(spot.child(node)));
                }
            }
            level = level.end..spots.len();
        }
        spots
    }

    fn visit_moves(&mut self, at: &Spelled, route: Route<'_>, spots: &[Spot]) {
        let (trie, mark) = (route.trie(&self.reaches.vocabulary), self.machine.mark());
        for step in &self.machine.op(at).moves {
            let ahead = &self.machine.spelling().op(step.to).ahead;
            let goes_on = |spot: &Spot| trie.children(spot.node, ahead.bytes).next().is_some();
            if ahead.may_end || spots.iter().any(goes_on) {
                let next = self.machine.after_move(at, step);
                if self.machine.take_doubt() {
                    spots.iter().for_each(|&spot| self.suspect_all(route, spot));
                } else if let Some(next) = next {
                    self.visit_spots(&next, route, spots);
                }
                self.machine.rewind(mark);
            }
        }
    }

    /// Steps into each child that the op itself may read.
    fn descend_spelled(&mut self, at: &Spelled, route: Route<'_>, spot: Spot) {
        let (trie, mark) = (route.trie(&self.reaches.vocabulary), self.machine.mark());
        for (byte, node) in trie.children(spot.node, self.machine.op_bytes(at)) {
            let mut next = *at;
            let is_allowed = self.machine.read(&mut next, Symbol::Byte(byte));
            if self.machine.take_doubt() {
                self.suspect_all(route, spot.child(node));
            } else if is_allowed {
                self.found.added.extend(route.tokens(trie.at(node)));
                if !trie.is_leaf(node) {
                    self.visit_spelled(&next, route, spot.child(node));
                }
            }
            self.machine.rewind(mark);
        }
    }

    /// Hands a value that is written as JSON to the walk for JSON, until [`Self::leave_json`].
    fn visit_json_within(&mut self, at: &Spelled, route: Route<'_>, spot: Spot) {
        let (around, pricing) = (self.around, self.pricing);
        self.around = Some(Around { at: *at, pricing });
        self.pricing = pricing.map(|pricing| {
            let text = self.machine.text_cost(at);
            Pricing { beyond: ByOutlook::new(|outlook| pricing.beyond[outlook] + text), ..pricing }
        });
        self.visit(&at.value, route, spot);
        (self.around, self.pricing) = (around, pricing);
    }

    /// Goes on with the spelled value, after JSON that is whole in `state`.
    pub(super) fn leave_json(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        let Some(Around { mut at, pricing }) = self.around else { return self.spill(route, spot) };
        at.value = *state;
        let inner = std::mem::replace(&mut self.pricing, pricing);
        self.visit_moves(&at, route, &[spot]);
        self.pricing = inner;
    }

    /// As [`Self::visit_string`]: each language on its own, and the literals together.
    fn visit_raw(&mut self, at: &Spelled, spot: Spot) {
        let first = self.list_places(&at.value, spot);
        while self.found.places.len() > first
            && let Some(place) = self.found.places.pop()
        {
            let (mark, mut at) = (self.machine.mark(), *at);
            self.machine.keep_cursors(&mut at.value, Some(place));
            self.visit_raw_language(&at, place, spot);
            self.machine.rewind(mark);
        }
        let (mark, mut literal) = (self.machine.mark(), *at);
        if self.machine.keep_cursors(&mut literal.value, None) {
            self.descend_spelled(&literal, Route::Vocabulary, spot);
        }
        self.machine.rewind(mark);
    }

    fn visit_raw_language(&mut self, at: &Spelled, place: OpenString, spot: Spot) {
        let (vocabulary, spelling) = (&self.reaches.vocabulary, self.machine.spelling());
        let string = self.machine.automaton().string(place.string);
        let then = spelling.op(self.machine.op(at).then);
        let (decoder, chars) = at.value.string_progress();
        let more =
            Counts { min: string.length.min.saturating_sub(chars), max: string.length.max - chars };
        let exit = Exit::Before {
            follow: then.ahead.bytes,
            non_ascii_starts: ByteSet::ALL,
            held_past: held_past(string, chars, vocabulary),
        };
        let reach = self.reaches.of_string(&string.lexeme, place.state, decoder, spot, exit);

        let (before, mut to_go) = (self.found.added.len(), Cost::NEVER);
        let mut exits = ways_out(&reach, more, vocabulary).peekable();
        if exits.peek().is_some() || self.pricing.is_some() {
            let after = self.machine.assume_raw_ends(at);
            let is_doubtful = self.machine.take_doubt();
            if let Some((after, pricing)) = after.zip(self.pricing) {
                let costs = ByOutlook::new(|outlook| {
                    self.machine.cost_spelled(&after, pricing.costs, outlook)
                        + pricing.beyond[outlook]
                });
                let half_written =
                    if decoder == Decoder::Ready { 0 } else { Decoder::LONGEST_CHAR };
                let rest = string.most_bytes_to_go(reach.farthest, chars) + Cost(half_written);
                // The assumed key stands for one that may be longer, and has to be written again.
                let is_repeated = spelling.repeats_keys && self.machine.op(at).reads == Reads::Key;
                let again = rest + Cost(at.value.string_bytes() + vocabulary.longest());
                to_go = rest + cost_bound(costs, pricing.has_hopes) + again * is_repeated.into();
            }
            for (route, spot) in exits {
                match &after {
                    _ if is_doubtful => self.suspect_all(route, spot),
                    Some(after) => self.visit_spelled(after, route, spot),
                    None => {}
                }
            }
        }
        if then.reads == Reads::Pad {
            // The assumed string did not end in a line feed, so its pad could be left out.
            let has_line_feed = |token: &&TokenId| {
                vocabulary.text(**token).windows(2).any(|pair| pair[0] == b'\n' && pair[1] != b'\n')
            };
            let exits = self.found.added[before..].iter();
            self.found.suspects.extend(exits.filter(has_line_feed));
        }
        self.found.add_inside(&reach, more.max, to_go, vocabulary);

        // What any string may begin with is allowed with the line feed as its pad.
        let is_free = more.min == 0 && *string.lexeme.dfa() == *spelling.strings.dfa;
        if at.bars_line_feed()
            && !is_free
            && let Some(node) = vocabulary.trie().child(spot.node, b'\n')
        {
            self.suspect_all(Route::Vocabulary, spot.child(node));
        }
        if self.machine.may_collide(&at.value) {
            self.follow_raw_rivals(at, spot.node, then.ahead.bytes, false);
        }
    }

    /// Suspects the tokens that keep to a rival, and those that go on with one of `follow` at its
    /// end, unless nothing `has_been_written` since the walk entered the string.
    fn follow_raw_rivals(
        &mut self,
        at: &Spelled,
        node: TrieNode,
        follow: ByteSet,
        has_been_written: bool,
    ) {
        let (trie, mut bytes) = (self.reaches.vocabulary.trie(), self.rival_bytes(&at.value));
        if bytes.is_empty() {
            return;
        }
        if self.pricing.is_some() || self.machine.string_can_run_out(&at.value) {
            self.found.suspects.extend(trie.at(node).iter().map(|entry| entry.token));
        }
        if has_been_written && bytes.contains(b'"') {
            let exits = trie.children(node, follow).flat_map(|(_, child)| trie.under(child));
            self.found.suspects.extend(exits.map(|entry| entry.token));
        }
        // A character joins the compared text only once it is whole, and may be escaped there.
        let is_unsure = bytes.contains(b'\\') || at.value.string_progress().0 != Decoder::Ready;
        bytes = if is_unsure { ByteSet::ALL } else { raw_bytes(bytes) };
        let mark = self.machine.mark();
        for (byte, child) in trie.children(node, bytes) {
            let mut next = *at;
            if self.machine.read_raw(&mut next, byte) {
                self.follow_raw_rivals(&next, child, follow, true);
            }
            self.machine.rewind(mark);
        }
    }
}
