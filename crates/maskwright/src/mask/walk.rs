//! Runs the machine down the vocabulary's trie, and takes a lexeme's reach wherever one applies.

use std::sync::Arc;

use super::Masker;
use super::recipe::{Part, Recipe, TokenSet};
use super::run::RunReach;
use super::string::StringReach;
use crate::Mask;
use crate::json::machine::{Machine, OpenString, Phase, State};
use crate::lexeme::BLANKS;
use crate::number::NUMBER_BYTES;
use crate::util::byte_set::ByteSet;
use crate::util::counts::Counts;
use crate::util::digest::Digester;
use crate::vocabulary::{Entry, TokenId, Trie, TrieNode};

/// Fewer tokens than this are quicker to walk than to look up.
const MIN_TOKENS_TO_SHARE: usize = 12;

#[derive(Default)]
pub(super) struct Findings {
    parts: Vec<Part<Arc<TokenSet>>>,
    added: Vec<TokenId>,
    removed: Vec<TokenId>,
    /// Tokens that a shortcut may have got wrong. Each is then run through the machine.
    pub(super) suspects: Vec<TokenId>,
    /// A stack of lists, one for each string that the walk is inside.
    places: Vec<OpenString>,
    pub(super) text: Vec<u8>,
    digester: Digester,
}

impl Findings {
    pub(super) fn to_recipe(&self) -> Recipe {
        let weak = |part: &Part<Arc<TokenSet>>| Part {
            set: Arc::downgrade(&part.set),
            max_length: part.max_length,
        };
        Recipe {
            parts: self.parts.iter().map(weak).collect(),
            added: self.added[..].into(),
            removed: self.removed[..].into(),
        }
    }
}

/// A node of the vocabulary's trie, and how many bytes lead to it.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub(super) node: TrieNode,
    pub(super) depth: usize,
}

/// The trie being walked.
#[derive(Clone, Copy)]
enum Route<'r> {
    Vocabulary,
    /// What follows a closing quote, in tokens that have such a number of characters before it.
    Exits(&'r Trie, Counts),
}

pub(super) struct Walk<'w, 'm> {
    pub(super) masker: &'w Masker,
    pub(super) machine: &'w mut Machine<'m>,
    pub(super) found: &'w mut Findings,
}

impl<'w, 'm> Walk<'w, 'm> {
    pub(super) fn run(
        masker: &'w Masker,
        machine: &'w mut Machine<'m>,
        state: &State,
        found: &'w mut Findings,
    ) {
        found.parts.clear();
        found.added.clear();
        found.removed.clear();
        let mark = machine.mark();
        Walk { masker, machine, found }.visit(
            state,
            Route::Vocabulary,
            Spot { node: TrieNode::ROOT, depth: 0 },
        );
        machine.rewind(mark);
        for token in found.suspects.drain(..) {
            let is_allowed = machine.allows(*state, masker.vocabulary.text(token));
            (if is_allowed { &mut found.added } else { &mut found.removed }).push(token);
        }
        found.parts.sort_by_key(|part| matches!(*part.set, TokenSet::Sparse(_)));
    }

    fn trie<'r>(&self, route: Route<'r>) -> &'r Trie
    where
        'w: 'r,
    {
        match route {
            Route::Vocabulary => self.masker.vocabulary.trie(),
            Route::Exits(trie, _) => trie,
        }
    }

    fn can_share(&self, route: Route<'_>, spot: Spot) -> bool {
        matches!(route, Route::Vocabulary)
            && self.trie(route).under(spot.node).len() >= MIN_TOKENS_TO_SHARE
    }

    /// Finds the allowed tokens that go on past `spot`, where the machine is in `state`.
    fn visit(&mut self, state: &State, route: Route<'_>, spot: Spot) {
        match state.phase {
            Phase::String
                if self.can_share(route, spot)
                    && self.machine.open_strings(state).next().is_some() =>
            {
                self.visit_string(state, spot);
            }
            Phase::String | Phase::Word { .. } => {
                self.descend(state, route, spot, self.machine.next_bytes(state))
            }
            Phase::Number(_) if self.can_share(route, spot) && !state.may_repeat_item() => {
                self.visit_number(state, spot)
            }
            Phase::Number(_) => {
                self.descend(state, route, spot, self.machine.next_bytes(state) | BLANKS)
            }
            _ if spot.depth == 0 && matches!(route, Route::Vocabulary) => self.visit_blanks(state),
            _ => self.visit_between(state, route, spot, self.machine.next_bytes(state) | BLANKS),
        }
    }

    /// Steps into each child that one of `bytes` leads to.
    fn descend(&mut self, state: &State, route: Route<'_>, spot: Spot, bytes: ByteSet) {
        let mark = self.machine.mark();
        for (byte, node) in self.trie(route).children(spot.node, bytes) {
            let mut next = *state;
            let is_allowed = self.machine.advance(&mut next, &[byte]);
            self.arrive(is_allowed.then_some(&next), route, Spot { node, depth: spot.depth + 1 });
            self.machine.rewind(mark);
        }
    }

    /// Takes the tokens at `spot` and past it, if the machine got there.
    #[inline]
    fn arrive(&mut self, state: Option<&State>, route: Route<'_>, spot: Spot) {
        let trie = self.trie(route);
        let fits = |entry: &&Entry| !matches!(route, Route::Exits(_, chars) if !chars.contains(entry.skipped));
        if self.machine.take_doubt() {
            self.found
                .suspects
                .extend(trie.under(spot.node).iter().filter(fits).map(|entry| entry.token));
        } else if let Some(state) = state {
            self.found
                .added
                .extend(trie.at(spot.node).iter().filter(fits).map(|entry| entry.token));
            if !trie.is_leaf(spot.node) {
                self.visit(state, route, spot);
            }
        }
    }

    fn visit_blanks(&mut self, state: &State) {
        let reach = self.masker.blank_reach(self.machine.blanks_left(state));
        self.add(&reach.inside, None);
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

    fn visit_between(&mut self, state: &State, route: Route<'_>, spot: Spot, mut bytes: ByteSet) {
        if !(bytes & NUMBER_BYTES).is_empty()
            && self.can_share(route, spot)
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
            let reach =
                self.masker.number_reach(numbers, prefix, spot.node, &mut self.found.digester);
            if !reaches.iter().any(|known| Arc::ptr_eq(known, &reach)) {
                reaches.push(reach);
            }
        }
        let mark = self.machine.mark();
        for reach in reaches {
            self.add(&reach.inside, None);
            for stop in &reach.stops {
                let mut after = *state;
                if self.machine.advance(&mut after, &stop.path)
                    && self.machine.end_number(&mut after)
                {
                    self.visit(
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
        let string = self.machine.automaton().string(place.string);
        let (decoder, chars) = state.string_progress();
        let reach =
            self.masker.string_reach(&string.lexeme, place.state, decoder, spot.node, spot.depth);
        let mut more =
            Counts { min: string.length.min.saturating_sub(chars), max: string.length.max - chars };
        self.add_inside(&reach, more.max);

        let mark = self.machine.mark();
        self.machine.keep_cursors(&mut state, Some(place));
        let is_taken = self.suspect_rivals(&state, string, &reach, spot);
        more.min = more.min.max(is_taken.into());
        if reach.exits.under(TrieNode::ROOT).iter().any(|entry| more.contains(entry.skipped)) {
            let is_allowed = self.machine.assume_string_ends(&mut state);
            self.arrive(
                is_allowed.then_some(&state),
                Route::Exits(&reach.exits, more),
                Spot { node: TrieNode::ROOT, depth: 0 },
            );
        }
        self.machine.rewind(mark);
        is_taken
    }

    /// Adds the tokens that stay inside a string and leave it a way to end within `room` characters.
    fn add_inside(&mut self, reach: &StringReach, room: u32) {
        let (vocabulary, letters) = (&self.masker.vocabulary, self.masker.vocabulary.letters());
        // Tokens up to the first length fit, and those past the second do not.
        let (fit, may_fit) =
            (i64::from(room) - reach.overhang.end(), i64::from(room) - reach.overhang.start());
        if fit >= vocabulary.longest().into() {
            return self.add(&reach.inside, None);
        }
        let length = |token: TokenId| i64::from(letters.length(token));
        match &*reach.inside {
            TokenSet::Sparse(tokens) => {
                self.found.added.extend(tokens.iter().filter(|&&token| length(token) <= fit));
                self.found.suspects.extend(
                    tokens.iter().filter(|&&token| (fit + 1..=may_fit).contains(&length(token))),
                );
            }
            TokenSet::Dense(bits) => {
                let [fit, may_fit] = [fit, may_fit].map(|length| u32::try_from(length).ok());
                if fit.is_some() {
                    self.add(&reach.inside, fit);
                }
                if let Some(may_fit) = may_fit.filter(|&length| Some(length) != fit) {
                    let mut between = bits.clone();
                    between.combine(letters.up_to_length(may_fit), |left, right| left & right);
                    fit.into_iter().for_each(|fit| {
                        between.combine(letters.up_to_length(fit), |left, right| left & !right)
                    });
                    self.found.suspects.extend(Mask::new(&between.0).iter());
                }
            }
        }
        self.found
            .suspects
            .extend(reach.escaped.iter().take_while(|&&token| length(token) > may_fit));
    }

    fn add(&mut self, set: &Arc<TokenSet>, max_length: Option<u32>) {
        match &**set {
            TokenSet::Sparse(tokens) if tokens.len() < 4 * MIN_TOKENS_TO_SHARE => {
                self.found.added.extend(tokens)
            }
            _ if self
                .found
                .parts
                .iter()
                .any(|part| Arc::ptr_eq(&part.set, set) && part.max_length == max_length) => {}
            _ => self.found.parts.push(Part { set: set.clone(), max_length }),
        }
    }
}
