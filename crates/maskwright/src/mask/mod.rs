//! From a parser's state to the tokens that may follow it.
//!
//! Most allowed tokens stay inside the lexeme that is being read, and come from its shared
//! `reach`. A walk (`json` or `chart`) runs the parser over the few that leave. What it `finds`
//! is kept as a `recipe`, under the state's fingerprint in its grammar's `book`.

mod book;
mod chart;
mod findings;
mod json;
mod reach;
mod recipe;

use std::sync::{Arc, Weak};

use self::book::Book;
use self::chart::ChartWalk;
use self::findings::{Findings, Route};
use self::json::{JsonWalk, Pricing};
use self::reach::{Reaches, Spot};
use crate::error::MatchError;
use crate::lexeme::Alphabet;
use crate::runner::{Parser, Runner, State};
use crate::util::cache::Cache;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::vocabulary::Vocabulary;

/// Once the endings played out for one mask have weighed this many, its other tokens go by a bound.
const MAX_TOKENS_TO_WEIGH: usize = 20_000;

/// A vocabulary, with all that has been learned about masking it.
pub(crate) struct Masker {
    reaches: Reaches,
    /// By grammar.
    books: Cache<u64, Arc<Book>>,
    max_book_bytes: usize,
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
            books: Cache::new(cache_bytes / 8 * 3),
            max_book_bytes: cache_bytes / 16,
        }
    }

    #[inline]
    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.reaches.vocabulary
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.reaches.size_bytes() + self.books.size_bytes()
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
        let book = scratch.book.upgrade().unwrap_or_else(|| {
            let book = self.books.get_or_insert(grammar, Arc::default);
            scratch.book = Arc::downgrade(&book);
            book
        });
        let fingerprint = runner.fingerprint(state);
        if book.write(fingerprint, self.vocabulary(), row) {
            return Ok(());
        }
        self.walk(runner, state, &mut scratch.found, false);
        let recipe = scratch.found.recipe(|_| true, |token| runner.allows(state, token));
        runner.check_limits()?;
        let is_written = recipe.write(self.vocabulary(), row);
        debug_assert!(is_written, "the findings hold every set that the recipe names");
        if book.add(fingerprint, recipe, self.max_book_bytes) {
            // The cache weighs a value when it is put in.
            self.books.insert(grammar, book);
        }
        Ok(())
    }

    /// The same, but of the tokens after which the text can be finished in `limit` more. Some
    /// of those may be left out, but never all.
    pub(crate) fn fill_within(
        &self,
        limit: Cost,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        let found = &mut scratch.found;
        self.walk(runner, state, found, true);
        // Prices are partly hopeful, so they leave out what is already known to lie beyond hope.
        let by_price = Cost(limit.0.saturating_sub(runner.detour(state).0));
        found.suspect_beyond(by_price, self.vocabulary());
        let best_moves: Vec<_> = runner.best_moves(state).collect();
        found.suspects.extend(&best_moves);
        let fits = |token| {
            if best_moves.contains(&token) {
                runner.fits(state, token, limit, Cost::NEVER)
            } else if runner.weighed < MAX_TOKENS_TO_WEIGH {
                runner.fits(state, token, limit, limit + Cost::ONE)
            } else {
                runner.costs_after(state, token).is_some_and(|costs| {
                    costs[Outlook::Sure] <= limit
                        || costs[Outlook::Hopeful] * runner.markup() <= by_price
                })
            }
        };
        found.recipe(|price| price <= by_price, fits).write(self.vocabulary(), row);
        runner.check_limits()
    }

    fn walk(&self, runner: &mut Runner<'_>, state: &State, found: &mut Findings, is_priced: bool) {
        found.clear();
        let (reaches, mark) = (&self.reaches, runner.mark());
        match runner.parser() {
            Parser::Json(mut machine) => {
                let costs = machine.automaton().known_costs().filter(|_| is_priced);
                let pricing = costs.map(|costs| Pricing {
                    costs,
                    beyond: ByOutlook::new(|_| Cost::ZERO),
                    has_hopes: costs.has_hopes,
                });
                JsonWalk { reaches, machine: &mut machine, found, pricing }.visit(
                    &state.json,
                    Route::Vocabulary,
                    Spot::ROOT,
                );
            }
            Parser::Chart(mut chart) => {
                let costs = chart.network.known_costs().filter(|_| is_priced);
                ChartWalk { reaches, chart: &mut chart, found, costs }.run(&state.chart);
            }
        }
        runner.rewind(mark);
    }
}
