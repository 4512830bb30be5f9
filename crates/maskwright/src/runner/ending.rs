//! Finds a short *ending*, a sequence of tokens that finishes the text, for the token budget.
//!
//! A *cost* is a number of tokens. From tables, each parser gives two estimates of a state's cost:
//!
//! - [`Estimate::UpperBound`] counts only endings that are certain to be valid. Some token
//!   always lowers it. It is [`Cost::NEVER`] if there is no such ending.
//! - [`Estimate::Optimistic`] also counts endings that need a new key or a distinct item, and
//!   assumes that the cheapest one is still free.
//!
//! They differ only for constraints such as `uniqueItems` or `minProperties`. Under
//! `{"minItems": 3, "uniqueItems": true}`, after `[0,` the tables know that two short items would
//! do, but not that `0` is taken. In such a state [`Runner::play_out`] runs the real parser,
//! choosing each token greedily by the optimistic estimate, until it has an ending.
//!
//! Invariant: unless the text can end, one of [`Runner::best_tokens`] leads to a state with fewer
//! [`Runner::tokens_to_go`]. So a text that fits its budget always has a next token that keeps it
//! within the budget. The ending is short, but need not be the shortest.

use super::{Parser, Program, Runner, State};
use crate::error::MatchError;
use crate::json::machine::Phase;
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByEstimate, Cost, Estimate};
use crate::vocabulary::{TokenId, TrieNode};

/// Breaks ties between equally cheap tokens: closing bytes first, then letters, then digits.
const PREFERRED: [ByteSet; 3] =
    [ByteSet::of(b"\"]}"), ByteSet::of(b"abcdefghijklmnopqrstuvwxyz"), ByteSet::of(b"0123456789")];
const CONTINUATION_BYTES: ByteSet = ByteSet([0, 0, u64::MAX, 0]);
/// The fuel charged for each token that the search tries or takes. A heuristic; the `limits`
/// example shows the time that the charges allow.
const MOVES_PER_STEP: usize = 16;

/// How good a candidate token is, least first:
/// `(is blocked inside a number, cost after it, is blocked)`.
///
/// A token is *blocked* if the optimistic estimate falls with it but no further token lowers it
/// again, as when it starts a key that is already taken. That normally only breaks ties, since
/// always avoiding such tokens could put the ending off for ever. A number has a bounded length, so
/// inside one it is safe to avoid them.
type Rank = (bool, Cost, bool);

/// A search for the token that lowers the cost most.
struct TokenSearch {
    estimate: Estimate,
    /// One less than the current cost. The search stops at an unblocked token that achieves this.
    goal: Cost,
    best: Option<(Rank, TokenId)>,
    /// Whether to find out if a candidate is blocked, which takes a second search.
    looks_ahead: bool,
    /// Whether to try every token that the parser accepts, and not only the likely ones.
    is_exhaustive: bool,
}

impl TokenSearch {
    fn is_done(&self) -> bool {
        self.best.is_some_and(|(rank, _)| rank <= (false, self.goal, false))
    }
}

impl Runner<'_> {
    /// Computes the cost tables, which are then kept with the program. Call it before any other
    /// method in this file: without the tables, every cost is [`Cost::NEVER`].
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

    fn cost(&mut self, state: &State, estimate: Estimate) -> Cost {
        let cost = match self.parser() {
            Parser::Json(mut machine) => machine
                .automaton()
                .known_costs()
                .map(|costs| machine.cost(&state.json, costs, estimate)),
            Parser::Chart(mut chart) => {
                chart.network.known_costs().map(|costs| chart.cost(&state.chart, costs, estimate))
            }
        };
        cost.unwrap_or(Cost::NEVER)
    }

    /// An upper bound on [`Self::tokens_to_go`] after any one token. It is loose but needs no
    /// search, and shows when a budget is too far off to matter.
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

    /// Whether the token is allowed and an ending of at most `limit` tokens is found after it. The
    /// search gives up once its optimistic estimate reaches `cutoff`.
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

    /// Whether the token is allowed and, if there is a `limit`, [fits](Self::fits) it.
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

    /// Both estimates after a token, with no search. `None` if the token is not allowed.
    pub(crate) fn costs_after(
        &mut self,
        state: &State,
        token: TokenId,
    ) -> Option<ByEstimate<Cost>> {
        self.speculate(|runner| {
            let mut state = *state;
            (runner.advance(&mut state, token))
                .then(|| ByEstimate::new(|estimate| runner.cost(&state, estimate)))
        })
    }

    /// What to multiply an optimistic estimate by to bound the real cost. It is 1 if no ending
    /// needs a distinct key or item.
    pub(crate) fn bound_factor(&self) -> u32 {
        let bound_factor = match self.program {
            Program::Json(automaton) => automaton.known_costs().map(|costs| costs.bound_factor()),
            Program::Network(network) => network.known_costs().map(|costs| costs.bound_factor),
        };
        bound_factor.unwrap_or(u32::MAX)
    }

    /// The length of an ending that is known to exist, or [`Cost::NEVER`] if none is found.
    pub(crate) fn tokens_to_go(&mut self, state: &State) -> Cost {
        if state.is_first && !self.can_end(state) {
            return self.best_first_token(state).map_or(Cost::NEVER, |(cost, _)| cost);
        }
        self.speculate(|runner| runner.play_out(state.past_first(), Cost::ZERO, Cost::NEVER))
    }

    /// Whether any ending is found. If so, the same holds after that ending's first token.
    #[cold]
    pub(super) fn has_ending(&mut self, state: &State) -> bool {
        let any = Cost(Cost::NEVER.0 - 1);
        self.speculate(|runner| runner.play_out(*state, any, Cost::NEVER)) <= any
    }

    /// How many more tokens the real ending takes than the optimistic estimate says.
    pub(crate) fn collision_cost(&mut self, state: &State) -> Cost {
        let needed = self.tokens_to_go(&state.past_first());
        Cost(needed.0.saturating_sub(self.cost(state, Estimate::Optimistic).0))
    }

    /// Returns the length of the shortest ending found by following the optimistic estimate
    /// greedily.
    ///
    /// At each step, the tokens played so far plus the upper bound are a real ending. It stops when
    /// the best of those is at most `enough`, or when even the optimistic estimate cannot beat both
    /// that best and `cutoff`.
    fn play_out(&mut self, mut state: State, enough: Cost, cutoff: Cost) -> Cost {
        let (mut best, mut played) = (Cost::NEVER, Cost::ZERO);
        loop {
            best = best.min(played + self.cost(&state, Estimate::UpperBound));
            if best <= enough
                || played + self.cost(&state, Estimate::Optimistic) >= best.min(cutoff)
            {
                return best;
            }
            match self.best_token(&state, Estimate::Optimistic) {
                Some(token)
                    if self.fuel.burn(MOVES_PER_STEP) && self.advance(&mut state, token) =>
                {
                    played = played + Cost::ONE
                }
                _ => return best,
            }
        }
    }

    /// The best next token by each estimate. Unless the text can end, one of them lowers
    /// [`Self::tokens_to_go`].
    pub(crate) fn best_tokens(&mut self, state: &State) -> impl Iterator<Item = TokenId> + use<> {
        [Estimate::UpperBound, Estimate::Optimistic]
            .map(|estimate| self.best_token(state, estimate))
            .into_iter()
            .flatten()
    }

    /// The tokens of a short ending.
    pub(crate) fn ending(&mut self, mut state: State) -> Option<Vec<TokenId>> {
        self.speculate(|runner| {
            let mut tokens = Vec::new();
            // Fail at once if the ending is too long for the fuel.
            let steps = runner.cost(&state, Estimate::Optimistic).0 as usize;
            if steps.saturating_mul(MOVES_PER_STEP) > runner.max_moves {
                runner.fuel.burn(usize::MAX);
            }
            while !runner.can_end(&state) {
                let is_exact = runner.cost(&state, Estimate::UpperBound)
                    <= runner.cost(&state, Estimate::Optimistic);
                let token = runner.best_token(
                    &state,
                    if is_exact { Estimate::UpperBound } else { Estimate::Optimistic },
                )?;
                (runner.fuel.burn(MOVES_PER_STEP) && runner.advance(&mut state, token))
                    .then(|| tokens.push(token))?;
            }
            Some(tokens)
        })
    }

    fn best_token(&mut self, state: &State, estimate: Estimate) -> Option<TokenId> {
        if state.is_first {
            return self.best_first_token(state).map(|(_, token)| token);
        }
        self.best_token_from(TrieNode::ROOT, state, estimate)
    }

    /// The best of the tokens under `root`, reading only their bytes after it.
    pub(super) fn best_token_from(
        &mut self,
        root: TrieNode,
        state: &State,
        estimate: Estimate,
    ) -> Option<TokenId> {
        self.search_tokens(root, state, estimate, estimate == Estimate::Optimistic)
            .map(|(_, token)| token)
    }

    /// Tries the kinds of token that the cost tables count on: single bytes and characters, tokens
    /// that continue a literal, and tokens that the grammar matches by id. For a program with dead
    /// ends, it tries all the others if none of those makes progress.
    fn search_tokens(
        &mut self,
        root: TrieNode,
        state: &State,
        estimate: Estimate,
        looks_ahead: bool,
    ) -> Option<(Rank, TokenId)> {
        let cost = Some(self.cost(state, estimate)).filter(|&cost| cost != Cost::NEVER)?;
        let mut search = TokenSearch {
            estimate,
            goal: Cost(cost.0.checked_sub(1)?),
            best: None,
            looks_ahead,
            is_exhaustive: false,
        };
        for token in self.whole_tokens(state) {
            self.speculate(|runner| {
                let mut next = *state;
                runner.advance(&mut next, token).then(|| runner.consider(&next, token, &mut search))
            });
        }
        // Leave out JSON's optional whitespace, which never shortens an ending.
        let mut bytes = self.next_bytes(state, ByteSet::EMPTY);
        for group in PREFERRED.into_iter().chain([
            (b' '..=b'~').filter(|&byte| byte != b'\\' && byte != b' ').collect(),
            ByteSet::of(b" "),
            ByteSet::ALL,
        ]) {
            self.try_children(state, root, bytes & group, false, &mut search);
            bytes = bytes - group;
        }
        if self.has_dead_ends() && search.best.is_none_or(|((_, after, _), _)| after >= cost) {
            search.is_exhaustive = true;
            self.try_children(state, root, ByteSet::ALL, false, &mut search);
        }
        search.best
    }

    /// Tries the tokens under the children of `node` that `bytes` lead to. `is_whole` is set in a
    /// multi-byte character whose first byte is not a token, and which must therefore be written
    /// whole.
    fn try_children(
        &mut self,
        state: &State,
        node: TrieNode,
        bytes: ByteSet,
        is_whole: bool,
        search: &mut TokenSearch,
    ) {
        let trie = self.vocabulary.trie();
        for (byte, child) in trie.children(node, bytes) {
            if search.is_done() {
                return;
            }
            self.speculate(|runner| {
                let Some(next) = runner.after_bytes(*state, &[byte]) else { return };
                let mut onward = match runner.parser() {
                    _ if search.is_exhaustive => ByteSet::ALL,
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
                // Try longer tokens first, so that they win ties.
                runner.try_children(&next, child, onward, is_whole, search);
                if let Some(entry) = trie.at(child).first() {
                    runner.consider(&next, entry.token, search);
                }
            });
        }
    }

    /// Records `token`, which leads to `next`, if it is the best so far.
    fn consider(&mut self, next: &State, token: TokenId, search: &mut TokenSearch) {
        self.fuel.burn(MOVES_PER_STEP);
        self.tokens_tried += 1;
        let cost = self.cost(next, search.estimate);
        let is_better = |rank| search.best.map_or(cost != Cost::NEVER, |(best, _)| rank < best);
        if is_better((false, cost, false)) {
            let is_doubtful = search.looks_ahead && cost < self.cost(next, Estimate::UpperBound);
            let is_blocked = is_doubtful
                && self
                    .search_tokens(TrieNode::ROOT, next, search.estimate, false)
                    .is_none_or(|((_, after, _), _)| after >= cost);
            let is_in_number = matches!(self.program, Program::Json(_))
                && matches!(next.json.phase, Phase::Number(_));
            let rank = (is_blocked && is_in_number, cost, is_blocked);
            if is_better(rank) {
                search.best = Some((rank, token));
            }
        }
    }
}
