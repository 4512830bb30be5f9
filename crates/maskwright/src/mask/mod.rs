//! From a parser's state to the tokens that may follow it.
//!
//! Most allowed tokens stay inside the lexeme that is being read, and come from its shared
//! `reach`. A walk (`json` or `chart`) runs the parser over the few that leave. What it `finds`
//! is kept as a `recipe`, under the state's fingerprint in its grammar's `book`.

mod book;
mod chart;
mod findings;
mod first;
mod json;
mod reach;
mod recipe;

use std::sync::{Arc, Weak};

use self::book::Book;
use self::chart::{Budget, ChartWalk};
use self::findings::{Findings, Route};
use self::json::{JsonWalk, Pricing};
use self::reach::{Reaches, Spot};
use crate::error::MatchError;
use crate::lexeme::Alphabet;
use crate::runner::{Parser, Runner, State};
use crate::util::cache::Cache;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::util::digest::Digester;
use crate::vocabulary::{TokenBits, TokenSet, Vocabulary};

/// A recipe that takes longer to write than setting so many tokens is replaced by its result.
const MAX_EFFORT: usize = 2_500;
/// Once the endings played out for one mask have weighed this many, its other tokens go by a bound.
const MAX_TOKENS_TO_WEIGH: usize = 20_000;

/// A vocabulary, with all that has been learned about masking it.
pub(crate) struct Masker {
    reaches: Reaches,
    /// By grammar.
    books: Cache<u64, Arc<Book>>,
    max_book_bytes: usize,
    /// Whole masks, by a digest of their words, that stand in for recipes which are slow to write.
    flat: Cache<u128, Arc<TokenSet>>,
}

/// What one sequence keeps between masks.
#[derive(Default)]
pub(crate) struct MaskScratch {
    book: Weak<Book>,
    found: Findings,
}

impl Masker {
    pub(crate) fn new(vocabulary: Vocabulary, alphabet: Alphabet, cache_bytes: usize) -> Self {
        Self {
            reaches: Reaches::new(vocabulary, alphabet, cache_bytes / 8 * 5),
            books: Cache::new(cache_bytes / 4),
            max_book_bytes: cache_bytes / 16,
            flat: Cache::new(cache_bytes / 8),
        }
    }

    #[inline]
    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.reaches.vocabulary
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.reaches.size_bytes() + self.books.size_bytes() + self.flat.size_bytes()
    }

    /// Overwrites `row`, which is one mask long, with the tokens that the grammar lets follow `state`.
    pub(crate) fn fill(
        &self,
        grammar: u64,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        if runner.has_dead_ends() {
            return self.fill_token_by_token(None, runner, state, row);
        } else if state.is_first {
            return self.fill_first(grammar, None, runner, state, scratch, row);
        }
        self.fill_from(Spot::ROOT, grammar, runner, state, scratch, row)
    }

    /// Right only for the tokens that go on past `spot`, of which it reads the bytes after it.
    #[inline]
    fn fill_from(
        &self,
        spot: Spot,
        grammar: u64,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        let book = scratch.book.upgrade().unwrap_or_else(|| {
            let book = self.books.get_or_insert(grammar, Arc::default);
            scratch.book = Arc::downgrade(&book);
            book
        });
        let fingerprint = runner.fingerprint(state);
        if book.write(fingerprint, self.vocabulary(), row) {
            return Ok(());
        }
        let found = &mut scratch.found;
        self.walk(spot, runner, state, found, None);
        found.decide(|_| true, |token| runner.allows(state, token));
        runner.check_limits()?;
        let is_written = found.recipe().write(self.vocabulary(), row);
        debug_assert!(is_written, "the findings hold every set that the recipe names");
        if found.effort(row.len()) > MAX_EFFORT {
            let copy = || Arc::new(TokenSet::Dense(TokenBits((*row).into())));
            found.replace(self.flat.get_or_insert(Digester::default().add(&*row).finish(), copy));
        }
        if book.add(fingerprint, found.recipe(), self.max_book_bytes) {
            // The cache weighs a value when it is put in.
            self.books.insert(grammar, book);
        }
        Ok(())
    }

    /// As [`Self::fill`], but of the tokens after which the text can be finished in `limit` more.
    /// Some of those may be left out, but never all.
    pub(crate) fn fill_within(
        &self,
        grammar: u64,
        limit: Cost,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        if runner.has_dead_ends() {
            return self.fill_token_by_token(Some(limit), runner, state, row);
        } else if state.is_first {
            return self.fill_first(grammar, Some(limit), runner, state, scratch, row);
        }
        self.fill_within_from(Spot::ROOT, limit, runner, state, scratch, row)
    }

    fn fill_within_from(
        &self,
        spot: Spot,
        limit: Cost,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        let found = &mut scratch.found;
        // Prices are partly hopeful, so they leave out what is already known to lie beyond hope.
        let by_price = Cost(limit.0.saturating_sub(runner.detour(state).0));
        self.walk(spot, runner, state, found, Some(by_price));
        let mut is_whole = found.suspect_beyond(by_price, self.vocabulary());
        let fits = |token| {
            let (may_play, markup) = (runner.weighed < MAX_TOKENS_TO_WEIGH, runner.markup());
            // Where endings may have to be played out, a bound can often spare that.
            let is_within_bound = (markup > 1 || !may_play)
                && runner.costs_after(state, token).is_some_and(|costs| {
                    costs[Outlook::Sure] <= limit || costs[Outlook::Hopeful] * markup <= by_price
                });
            let fits =
                is_within_bound || may_play && runner.fits(state, token, limit, limit + Cost::ONE);
            is_whole &= fits;
            fits
        };
        found.decide(|price| price <= by_price, fits);
        found.recipe().write(self.vocabulary(), row);
        if !is_whole {
            for token in runner.best_moves(state) {
                token.set_in(row, runner.fits(state, token, limit, Cost::NEVER));
            }
        }
        runner.check_limits()
    }

    /// Walks and shared sets take the parser's word that the text can be finished, so a program
    /// with dead ends cannot use them.
    #[cold]
    fn fill_token_by_token(
        &self,
        limit: Option<Cost>,
        runner: &mut Runner<'_>,
        state: &State,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        row.fill(0);
        for token in self.vocabulary().tokens() {
            token.set_in(row, runner.allows_within(state, token, limit));
        }
        runner.check_limits()
    }

    /// A walk for a budget has a `limit`: the most that may be left of the text after a token.
    fn walk(
        &self,
        spot: Spot,
        runner: &mut Runner<'_>,
        state: &State,
        found: &mut Findings,
        limit: Option<Cost>,
    ) {
        found.clear();
        let (reaches, mark) = (&self.reaches, runner.mark());
        match runner.parser() {
            Parser::Json(mut machine) => {
                let budget = machine.automaton().known_costs().zip(limit);
                let pricing = budget.map(|(costs, limit)| Pricing {
                    costs,
                    limit,
                    beyond: ByOutlook::new(|_| Cost::ZERO),
                    has_hopes: costs.has_hopes,
                });
                JsonWalk { reaches, machine: &mut machine, found, pricing, around: None }.visit(
                    &state.json,
                    Route::Vocabulary,
                    spot,
                );
            }
            Parser::Chart(mut chart) => {
                let budget = chart.network.known_costs().zip(limit);
                let budget = budget.map(|(costs, limit)| Budget { costs, limit });
                ChartWalk { reaches, chart: &mut chart, found, budget }.run(&state.chart, spot);
            }
        }
        runner.rewind(mark);
    }
}
