//! Computes the mask of a parser state: the tokens that may come next.
//!
//! The result is what `Runner::allows` says of each token, but trying every token takes
//! milliseconds. `docs/architecture.md` explains the shortcuts with an example. For one mask:
//!
//! 1. Look the state's fingerprint up in its grammar's mask `cache`. On a hit, go to step 5.
//! 2. *Walk*: run the parser (`json` or `chart`) depth first over the vocabulary's trie, skipping
//!    everything under a refused byte. Inside a string or a number, take the cached `lexeme` mask
//!    in place of the walk, and run the parser only on its context-dependent tokens.
//! 3. The walk fills a `builder` with shared token sets, single tokens, and *uncertain* tokens that
//!    a shortcut may have got wrong. Run each uncertain token through the parser.
//! 4. Cache the result as `parts`: the shared sets, the tokens added and the tokens removed.
//! 5. Write the parts to an `output`: a row of bits, or a `batch` that keeps them apart for a GPU.
//!
//! `budget` adapts this to a token budget, and `first` to the output's first token.
//!
//! Invariants:
//! - Without a budget, a mask holds exactly the tokens that `Runner::allows`. The matcher sets the
//!   bits of stop tokens afterwards. The tests compare masks with that loop.
//! - A mask does not depend on what is cached. Any cache may drop any entry at any time.
//! - A cache's key covers every input of its value. If a mask comes to depend on a new part of the
//!   parser's state, add that part to the fingerprint.
//! - Nothing computed after the fuel ran out is cached.
//! - A walk leaves the parser's memory as it found it.

mod batch;
mod budget;
mod builder;
mod cache;
mod chart;
mod counts;
mod first;
mod json;
mod lexeme;
mod output;
mod parts;
mod shared_set;
mod view;

use std::sync::{Arc, Weak};

pub use self::batch::{FactoredMask, MaskBatch};
use self::builder::MaskBuilder;
use self::cache::MaskCache;
use self::chart::{ChartBudget, ChartWalk, WalkStates};
use self::counts::{MaskCounts, PendingCounts};
use self::json::{JsonBudget, JsonScratch, JsonWalk};
use self::lexeme::{LexemeMasks, TriePos};
pub(crate) use self::output::MaskOutput;
pub use self::shared_set::{SharedSet, SharedSetId, SharedSetLease};
use self::view::TrieView;
use crate::error::MatchError;
use crate::lexeme::Alphabet;
use crate::runner::{Parser, Runner, State};
use crate::util::cache::Cache;
use crate::util::cost::{ByEstimate, Cost};
use crate::util::digest::Digester;
use crate::vocabulary::{TokenBits, TokenSet, Vocabulary};

/// If writing a mask's parts takes longer than setting this many bits, the finished bitset is
/// cached in their place. That trades memory for faster hits. A heuristic, exercised by second use
/// of the grammar workloads in `compare`.
const MAX_EFFORT: usize = 2_500;

/// A vocabulary and its caches of masks. All the grammars of one compiler share it.
pub(crate) struct Masker {
    lexeme_masks: LexemeMasks,
    /// By the id of the grammar.
    mask_caches: Cache<u64, Arc<MaskCache>>,
    max_bytes_per_grammar: usize,
    /// Finished bitsets, by a hash of their words, so that equal masks share one. See
    /// [`MAX_EFFORT`].
    flat: Cache<u128, Arc<TokenSet>>,
    counts: Arc<MaskCounts>,
}

/// One sequence's working storage, kept between masks so that they need not allocate.
#[derive(Default)]
pub(crate) struct MaskScratch {
    /// Its grammar's mask cache, which saves a lookup in `Masker::mask_caches`.
    cache: Weak<MaskCache>,
    counts: PendingCounts,
    builder: MaskBuilder,
    json: JsonScratch,
    chart: WalkStates,
}

impl Masker {
    pub(crate) fn new(vocabulary: Vocabulary, alphabet: Alphabet, cache_bytes: usize) -> Self {
        // The shares of the memory are untuned guesses. `docs/limits.md` lists them.
        Self {
            lexeme_masks: LexemeMasks::new(vocabulary, alphabet, cache_bytes / 8 * 5),
            mask_caches: Cache::new(cache_bytes / 4),
            max_bytes_per_grammar: cache_bytes / 16,
            flat: Cache::new(cache_bytes / 8),
            counts: Arc::default(),
        }
    }

    #[inline]
    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.lexeme_masks.vocabulary
    }

    /// The hits and misses of the mask caches, and those of the lexeme masks.
    pub(crate) fn counts(&self) -> [(u64, u64); 2] {
        [&self.counts, &self.lexeme_masks.counts].map(MaskCounts::hits_and_misses)
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.lexeme_masks.size_bytes() + self.mask_caches.size_bytes() + self.flat.size_bytes()
    }

    /// Writes the tokens that the grammar lets follow `state`.
    pub(crate) fn fill(
        &self,
        grammar: u64,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        output: &mut (impl MaskOutput + ?Sized),
    ) -> Result<(), MatchError> {
        let vocabulary = self.vocabulary();
        if runner.has_dead_ends() {
            output.write_bits(vocabulary, |row| self.fill_token_by_token(None, runner, state, row))
        } else if state.is_first {
            output.write_bits(vocabulary, |row| {
                self.fill_first(grammar, None, runner, state, scratch, row)
            })
        } else {
            self.fill_from(TriePos::ROOT, grammar, runner, state, scratch, output)
        }
    }

    /// As [`Self::fill`], but starts at `pos` in the trie, and reads only the bytes after it. The
    /// result is valid only for the tokens under `pos`, which is the root except for `first`.
    #[inline]
    fn fill_from(
        &self,
        pos: TriePos,
        grammar: u64,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        output: &mut (impl MaskOutput + ?Sized),
    ) -> Result<(), MatchError> {
        let cache = scratch.cache.upgrade().unwrap_or_else(|| {
            let cache = self.mask_caches.get_or_insert(grammar, Arc::default);
            scratch.cache = Arc::downgrade(&cache);
            scratch.counts.report_to(&self.counts);
            cache
        });
        let (fingerprint, vocabulary) = (runner.fingerprint(state), self.vocabulary());
        if scratch.counts.count(cache.write(fingerprint, vocabulary, output)) {
            return Ok(());
        }
        self.walk(pos, runner, state, scratch, None);
        let builder = &mut scratch.builder;
        builder.resolve(|_| true, |token| runner.allows(state, token));
        runner.check_limits()?;
        if builder.effort(vocabulary.mask_words()) > MAX_EFFORT {
            let whole = output.write_bits(vocabulary, |row| {
                builder.mask_parts().write(vocabulary, row);
                let copy = || Arc::new(TokenSet::Dense(TokenBits((*row).into())));
                self.flat.get_or_insert(Digester::default().add(&*row).finish(), copy)
            });
            builder.replace(whole);
        }
        let is_written = output.write_parts(builder.mask_parts(), vocabulary);
        debug_assert!(is_written, "the walk's results keep their sets from being evicted");
        if cache.add(fingerprint, builder.mask_parts(), self.max_bytes_per_grammar) {
            // `mask_caches` weighs a value only when it is put in.
            self.mask_caches.insert(grammar, cache);
        }
        Ok(())
    }

    /// As [`Self::fill`], but keeps only tokens after which the text can be finished in `limit`
    /// more. It may leave out some that would fit. See `budget`.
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
        self.fill_within_from(TriePos::ROOT, limit, runner, state, scratch, row)
    }

    /// The slow loop, for programs with dead ends. A walk trusts that a prefix which the parser
    /// accepts can be finished, and for those programs each token needs a search to show it.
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

    /// Fills the scratch's builder for the tokens under `pos`. Under a budget, `limit` is the most
    /// tokens that the ending may take after the next one.
    fn walk(
        &self,
        pos: TriePos,
        runner: &mut Runner<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        limit: Option<Cost>,
    ) {
        let MaskScratch { builder, json, chart: states, .. } = scratch;
        builder.clear();
        let (lexeme_masks, mark) = (&self.lexeme_masks, runner.mark());
        match runner.parser() {
            Parser::Json(mut machine) => {
                let budget = machine.automaton().known_costs().zip(limit);
                let budget = budget.map(|(costs, limit)| JsonBudget {
                    costs,
                    limit,
                    beyond: ByEstimate::new(|_| Cost::ZERO),
                    needs_distinct: costs.needs_distinct,
                });
                JsonWalk {
                    lexeme_masks,
                    machine: &mut machine,
                    builder,
                    scratch: json,
                    budget,
                    around: None,
                }
                .visit(&state.json, TrieView::Vocabulary, pos);
            }
            Parser::Chart(mut chart) => {
                let budget = chart.network.known_costs().zip(limit);
                let budget = budget.map(|(costs, limit)| ChartBudget { costs, limit });
                states.clear();
                ChartWalk {
                    lexeme_masks,
                    chart: &mut chart,
                    builder,
                    states,
                    json_scratch: json,
                    budget,
                }
                .run(&state.chart, pos);
            }
        }
        debug_assert!(json.is_empty());
        runner.rewind(mark);
    }
}
