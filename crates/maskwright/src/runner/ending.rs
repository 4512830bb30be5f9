//! How many tokens it takes to finish a text, and which.
//!
//! The parsers give two costs. The sure one is exact for the endings that it counts. Where a
//! hopeful ending is cheaper but needs a key or item that may be taken, the moves that it
//! suggests are played out. Either way some token lowers the result, so a text that fits its
//! budget after one token always has a next token that keeps it so.

use super::{Parser, Program, Runner, State};
use crate::error::MatchError;
use crate::json::machine::Phase;
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::vocabulary::{TokenId, TrieNode};

/// Among equally good bytes, these come first, in this order: they end things, or read well.
const PREFERRED: [ByteSet; 3] =
    [ByteSet::of(b"\"]}"), ByteSet::of(b"abcdefghijklmnopqrstuvwxyz"), ByteSet::of(b"0123456789")];
const CONTINUATION_BYTES: ByteSet = ByteSet([0, 0, u64::MAX, 0]);
/// What a step of a play-out is charged, and each token weighed for it, in moves.
const MOVES_PER_STEP: usize = 16;

/// A move is *blocked* if no move after it lowers the cost, as hoped. Moves are ranked by whether
/// they are blocked inside a number, by their cost, and by whether they are blocked at all.
///
/// Passing over blocked moves could put off an ending for ever, but a number has to end soon.
type Rank = (bool, Cost, bool);

/// The best of the moves tried so far.
struct Choice {
    outlook: Outlook,
    /// No move needs to do better than this.
    goal: Cost,
    best: Option<(Rank, TokenId)>,
    /// Whether to break ties by the move after.
    looks_ahead: bool,
    /// Whether to try every token that the parser takes.
    is_exhaustive: bool,
}

impl Choice {
    fn is_made(&self) -> bool {
        self.best.is_some_and(|(rank, _)| rank <= (false, self.goal, false))
    }
}

impl Runner<'_> {
    /// Works out the tables that the rest of this file needs. They are kept with the program.
    pub(crate) fn prepare_costs(&mut self) -> Result<(), MatchError> {
        let (vocabulary, limit) = (self.vocabulary, self.max_moves);
        let tile = |text: &[u8], costs: &mut [Cost]| vocabulary.tile(text, costs);
        let is_known = match self.parser() {
            Parser::Json(machine) => machine.automaton().costs(&tile, limit).is_some(),
            Parser::Chart(mut chart) => chart
                .network
                .costs(&tile, limit)
                .map(|costs| chart.compute_return_costs(costs))
                .is_some(),
        };
        if is_known { Ok(()) } else { Err(MatchError::LimitExceeded { limit }) }
    }

    fn cost(&mut self, state: &State, outlook: Outlook) -> Cost {
        let cost = match self.parser() {
            Parser::Json(mut machine) => machine
                .automaton()
                .known_costs()
                .map(|costs| machine.cost(&state.json, costs, outlook)),
            Parser::Chart(mut chart) => {
                chart.network.known_costs().map(|costs| chart.cost(&state.chart, costs, outlook))
            }
        };
        cost.unwrap_or(Cost::NEVER)
    }

    /// At least [`Self::tokens_to_go`] after any one token. It takes next to no time.
    #[inline]
    pub(crate) fn ceiling(&mut self, state: &State) -> Cost {
        if self.has_dead_ends() {
            return Cost::NEVER;
        }
        let brackets = self.vocabulary.most_brackets();
        let ceiling = match self.parser() {
            Parser::Json(machine) => machine
                .automaton()
                .known_costs()
                .map(|costs| machine.cost_ceiling(&state.json, costs, brackets)),
            Parser::Chart(mut chart) => chart
                .network
                .known_costs()
                .map(|costs| chart.cost_ceiling(&state.chart, costs, brackets)),
        };
        ceiling.unwrap_or(Cost::NEVER)
    }

    /// Whether the token is allowed, and the text can be finished in `limit` more. It gives up on
    /// an ending that is hoped to take `cutoff` tokens.
    pub(crate) fn fits(
        &mut self,
        state: &State,
        token: TokenId,
        limit: Cost,
        cutoff: Cost,
    ) -> bool {
        self.speculate(|runner| {
            let mut state = *state;
            runner.advance(&mut state, token) && runner.play_out(state, limit, cutoff) <= limit
        })
    }

    /// Whether the token is allowed, within the `limit` if there is one.
    pub(crate) fn allows_within(
        &mut self,
        state: &State,
        token: TokenId,
        limit: Option<Cost>,
    ) -> bool {
        match limit {
            None => self.allows(state, token),
            Some(limit) => self.fits(state, token, limit, Cost::NEVER),
        }
    }

    /// What is left after a token, if it is allowed, by the tables alone.
    pub(crate) fn costs_after(&mut self, state: &State, token: TokenId) -> Option<ByOutlook<Cost>> {
        self.speculate(|runner| {
            let mut state = *state;
            (runner.advance(&mut state, token))
                .then(|| ByOutlook::new(|outlook| runner.cost(&state, outlook)))
        })
    }

    /// Takes a hopeful cost to a bound on the real one.
    pub(crate) fn markup(&self) -> u32 {
        let markup = match self.program {
            Program::Json(automaton) => automaton.known_costs().map(|costs| costs.markup()),
            Program::Network(network) => network.known_costs().map(|costs| costs.markup),
        };
        markup.unwrap_or(u32::MAX)
    }

    /// So many tokens finish the text.
    pub(crate) fn tokens_to_go(&mut self, state: &State) -> Cost {
        if state.is_first && !self.can_end(state) {
            return self.first_move(state).map_or(Cost::NEVER, |(cost, _)| cost);
        }
        self.speculate(|runner| runner.play_out(state.past_first(), Cost::ZERO, Cost::NEVER))
    }

    /// Whether some tokens finish the text. If so, one of them leaves a state of which it is true.
    #[cold]
    pub(super) fn has_ending(&mut self, state: &State) -> bool {
        let any = Cost(Cost::NEVER.0 - 1);
        self.speculate(|runner| runner.play_out(*state, any, Cost::NEVER)) <= any
    }

    /// How many more tokens the text needs than hoped.
    pub(crate) fn detour(&mut self, state: &State) -> Cost {
        let needed = self.tokens_to_go(&state.past_first());
        Cost(needed.0.saturating_sub(self.cost(state, Outlook::Hopeful).0))
    }

    /// May stop looking once it has found an ending of at most `enough` tokens.
    fn play_out(&mut self, mut state: State, enough: Cost, cutoff: Cost) -> Cost {
        let (mut best, mut played) = (Cost::NEVER, Cost::ZERO);
        loop {
            best = best.min(played + self.cost(&state, Outlook::Sure));
            if best <= enough || played + self.cost(&state, Outlook::Hopeful) >= best.min(cutoff) {
                return best;
            }
            match self.best_move(&state, Outlook::Hopeful) {
                Some(token)
                    if self.fuel.burn(MOVES_PER_STEP) && self.advance(&mut state, token) =>
                {
                    played = played + Cost::ONE
                }
                _ => return best,
            }
        }
    }

    /// Tokens of which one, unless the text can end, leaves fewer [`Self::tokens_to_go`].
    pub(crate) fn best_moves(&mut self, state: &State) -> impl Iterator<Item = TokenId> + use<> {
        [Outlook::Sure, Outlook::Hopeful]
            .map(|outlook| self.best_move(state, outlook))
            .into_iter()
            .flatten()
    }

    /// The tokens of a short ending.
    pub(crate) fn ending(&mut self, mut state: State) -> Option<Vec<TokenId>> {
        self.speculate(|runner| {
            let mut tokens = Vec::new();
            // An ending that is plainly too long to play out is refused without a try.
            let steps = runner.cost(&state, Outlook::Hopeful).0 as usize;
            if steps.saturating_mul(MOVES_PER_STEP) > runner.max_moves {
                runner.fuel.burn(usize::MAX);
            }
            while !runner.can_end(&state) {
                let is_sure =
                    runner.cost(&state, Outlook::Sure) <= runner.cost(&state, Outlook::Hopeful);
                let token = runner
                    .best_move(&state, if is_sure { Outlook::Sure } else { Outlook::Hopeful })?;
                (runner.fuel.burn(MOVES_PER_STEP) && runner.advance(&mut state, token))
                    .then(|| tokens.push(token))?;
            }
            Some(tokens)
        })
    }

    fn best_move(&mut self, state: &State, outlook: Outlook) -> Option<TokenId> {
        if state.is_first {
            return self.first_move(state).map(|(_, token)| token);
        }
        self.best_move_from(TrieNode::ROOT, state, outlook)
    }

    /// Among the tokens under `root`, as if they wrote only the bytes after it.
    pub(super) fn best_move_from(
        &mut self,
        root: TrieNode,
        state: &State,
        outlook: Outlook,
    ) -> Option<TokenId> {
        self.choose(root, state, outlook, outlook == Outlook::Hopeful).map(|(_, token)| token)
    }

    /// Tries single bytes and characters, the tokens that go on along fixed texts, and those that
    /// the grammar names. These are all that the costs count on, apart from compound tokens.
    fn choose(
        &mut self,
        root: TrieNode,
        state: &State,
        outlook: Outlook,
        looks_ahead: bool,
    ) -> Option<(Rank, TokenId)> {
        let cost = Some(self.cost(state, outlook)).filter(|&cost| cost != Cost::NEVER)?;
        let mut choice = Choice {
            outlook,
            goal: Cost(cost.0.checked_sub(1)?),
            best: None,
            looks_ahead,
            is_exhaustive: false,
        };
        for token in self.whole_tokens(state) {
            self.speculate(|runner| {
                let mut next = *state;
                runner.advance(&mut next, token).then(|| runner.consider(&next, token, &mut choice))
            });
        }
        // Whitespace would only put off a move that has to be made.
        let mut bytes = self.next_bytes(state, ByteSet::EMPTY);
        for group in PREFERRED.into_iter().chain([
            (b' '..=b'~').filter(|&byte| byte != b'\\' && byte != b' ').collect(),
            ByteSet::of(b" "),
            ByteSet::ALL,
        ]) {
            self.try_children(state, root, bytes & group, false, &mut choice);
            bytes = bytes - group;
        }
        if self.has_dead_ends() && choice.best.is_none_or(|((_, after, _), _)| after >= cost) {
            choice.is_exhaustive = true;
            self.try_children(state, root, ByteSet::ALL, false, &mut choice);
        }
        choice.best
    }

    /// `is_whole` says that `node` is in or after a character whose first byte is no token.
    fn try_children(
        &mut self,
        state: &State,
        node: TrieNode,
        bytes: ByteSet,
        is_whole: bool,
        choice: &mut Choice,
    ) {
        let trie = self.vocabulary.trie();
        for (byte, child) in trie.children(node, bytes) {
            if choice.is_made() {
                return;
            }
            self.speculate(|runner| {
                let Some(next) = runner.after_bytes(*state, &[byte]) else { return };
                let mut onward = match runner.parser() {
                    _ if choice.is_exhaustive => ByteSet::ALL,
                    Parser::Json(machine) => machine.fixed_bytes(&next.json),
                    Parser::Chart(mut chart) => chart.fixed_bytes(&next.chart),
                };
                // A character that these bytes have begun may have a token to itself.
                let is_whole = match byte {
                    ..0x80 => false,
                    0x80..0xC0 => is_whole,
                    _ => trie.prefixes(&[byte]).next().is_none(),
                };
                if is_whole {
                    onward |= CONTINUATION_BYTES;
                }
                // Longer tokens go first, so that of two that are as good the longer is taken.
                runner.try_children(&next, child, onward, is_whole, choice);
                if let Some(entry) = trie.at(child).first() {
                    runner.consider(&next, entry.token, choice);
                }
            });
        }
    }

    fn consider(&mut self, next: &State, token: TokenId, choice: &mut Choice) {
        self.fuel.burn(MOVES_PER_STEP);
        self.weighed += 1;
        let cost = self.cost(next, choice.outlook);
        let is_better = |rank| choice.best.map_or(cost != Cost::NEVER, |(best, _)| rank < best);
        if is_better((false, cost, false)) {
            let is_doubtful = choice.looks_ahead && cost < self.cost(next, Outlook::Sure);
            let is_blocked = is_doubtful
                && self
                    .choose(TrieNode::ROOT, next, choice.outlook, false)
                    .is_none_or(|((_, after, _), _)| after >= cost);
            let is_in_number = matches!(self.program, Program::Json(_))
                && matches!(next.json.phase, Phase::Number(_));
            let rank = (is_blocked && is_in_number, cost, is_blocked);
            if is_better(rank) {
                choice.best = Some((rank, token));
            }
        }
    }
}
