//! One face for the two parsers, so that all that works in tokens is written once.

mod ending;
mod first;
mod forced;

use std::sync::Arc;

use crate::cfg::chart::{self, Chart};
use crate::cfg::network::Network;
use crate::error::MatchError;
use crate::json::automaton::Automaton;
use crate::json::machine::{self, Machine};
use crate::lexeme::Coverage;
use crate::util::byte_set::ByteSet;
use crate::util::fuel::Fuel;
use crate::vocabulary::{TokenId, Vocabulary};

pub(crate) enum Program {
    Json(Arc<Automaton>),
    Network(Box<Network>),
}

/// A place in a text. Only the half that belongs to the program's parser means anything.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    pub(crate) json: machine::State,
    pub(crate) chart: chart::State,
    /// Whether no token has been read, and the vocabulary's first token has bytes of its own.
    pub(crate) is_first: bool,
}

/// The storage that states point into.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    json: machine::Arena,
    chart: chart::Store,
}

pub(crate) type Mark = chart::Mark;

/// Buffers that hold nothing between calls.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    json: machine::Scratch,
    chart: chart::Scratch,
}

/// A program at work for the length of one call.
pub(crate) struct Runner<'r> {
    program: &'r Program,
    vocabulary: &'r Vocabulary,
    memory: &'r mut Memory,
    scratch: &'r mut Scratch,
    /// What is left of the step's `max_moves`. Both parsers draw on it.
    fuel: Fuel,
    /// The moves that the parsers and their searches may make in all.
    max_moves: usize,
    /// How many tokens have been weighed for endings. Unlike moves, no cache changes this count.
    pub(crate) weighed: usize,
}

pub(crate) enum Parser<'p> {
    Json(Machine<'p>),
    Chart(Chart<'p>),
}

impl Program {
    pub(crate) fn size_bytes(&self) -> usize {
        match self {
            Self::Json(automaton) => automaton.size_bytes(),
            Self::Network(network) => network.size_bytes(),
        }
    }

    #[inline]
    pub(crate) fn coverage(&self) -> &Coverage {
        match self {
            Self::Json(automaton) => &automaton.coverage,
            Self::Network(network) => &network.coverage,
        }
    }

    /// Whether the parser may take bytes that no tokens can go on from. See [`Coverage`].
    #[inline]
    pub(crate) fn has_dead_ends(&self) -> bool {
        self.coverage().by_compounds.is_some()
    }

    /// Whether the grammar has a place for the token as such.
    #[inline]
    pub(crate) fn names(&self, token: TokenId) -> bool {
        matches!(self, Self::Network(network) if network.names(token))
    }
}

impl Memory {
    pub(crate) fn fork(&mut self) -> Self {
        Self { json: self.json.fork(), chart: self.chart.fork() }
    }

    #[inline]
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.chart.rewind(mark.0);
        self.json.rewind(mark.1);
    }
}

impl<'r> Runner<'r> {
    #[inline]
    pub(crate) fn new(
        program: &'r Program,
        vocabulary: &'r Vocabulary,
        memory: &'r mut Memory,
        scratch: &'r mut Scratch,
        max_moves: usize,
    ) -> Self {
        Self { program, vocabulary, memory, scratch, fuel: Fuel(max_moves), max_moves, weighed: 0 }
    }

    /// Fails if a search gave up, in which case no answer since [`Self::new`] can be trusted.
    #[inline]
    pub(crate) fn check_limits(&self) -> Result<(), MatchError> {
        if self.fuel.0 > 0 {
            Ok(())
        } else {
            Err(MatchError::LimitExceeded { limit: self.max_moves })
        }
    }

    /// Fails if more than `limit` bytes are stored. Steps that are each within their moves can
    /// still add up to that.
    #[inline]
    pub(crate) fn check_size(&self, limit: usize) -> Result<(), MatchError> {
        if self.memory.json.size_bytes() + self.memory.chart.size_bytes() <= limit {
            Ok(())
        } else {
            Err(MatchError::SequenceTooLarge { limit })
        }
    }

    #[inline]
    pub(crate) fn parser(&mut self) -> Parser<'_> {
        let (json_arena, json_scratch, fuel, max_token_len) = (
            &mut self.memory.json,
            &mut self.scratch.json,
            &mut self.fuel,
            self.vocabulary.longest(),
        );
        match self.program {
            Program::Json(automaton) => {
                Parser::Json(Machine::new(automaton, json_arena, json_scratch, fuel, max_token_len))
            }
            Program::Network(network) => {
                let (store, scratch) = (&mut self.memory.chart, &mut self.scratch.chart);
                Parser::Chart(Chart {
                    network,
                    store,
                    scratch,
                    json_arena,
                    json_scratch,
                    fuel,
                    max_token_len,
                })
            }
        }
    }

    /// The state before any text.
    pub(crate) fn start(&mut self) -> State {
        let blank =
            State { is_first: self.vocabulary.first_tokens().is_some(), ..State::default() };
        match self.parser() {
            Parser::Json(mut machine) => State { json: machine.start(), ..blank },
            Parser::Chart(mut chart) => State { chart: chart.start(), ..blank },
        }
    }

    #[inline]
    pub(crate) fn mark(&self) -> Mark {
        (self.memory.chart.mark(), self.memory.json.mark())
    }

    /// Discards what was stored since `mark`, and with it every state made since.
    #[inline]
    pub(crate) fn rewind(&mut self, mark: Mark) {
        self.memory.rewind(mark);
    }

    /// Runs `work`, and then discards whatever it stored.
    #[inline]
    fn speculate<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mark = self.mark();
        let result = work(self);
        self.rewind(mark);
        result
    }

    #[inline]
    pub(crate) fn has_dead_ends(&self) -> bool {
        self.program.has_dead_ends()
    }

    /// Reads a token, and says whether the text can still be finished. If not, `state` is spoilt.
    #[inline]
    pub(crate) fn advance_live(&mut self, state: &mut State, token: TokenId) -> bool {
        self.advance(state, token) && (!self.has_dead_ends() || self.has_ending(state))
    }

    /// The same by the parser alone, which does not know of a program's dead ends.
    #[inline]
    fn advance(&mut self, state: &mut State, token: TokenId) -> bool {
        if state.is_first {
            return self.advance_first(state, token);
        }
        self.read(state, token, self.vocabulary.token_bytes(token))
    }

    /// As [`Self::advance`], given what the token writes.
    #[inline]
    fn read(&mut self, state: &mut State, token: TokenId, text: Option<&[u8]>) -> bool {
        match self.parser() {
            Parser::Json(mut machine) => {
                text.is_some_and(|text| machine.advance(&mut state.json, text))
            }
            Parser::Chart(mut chart) => chart.advance_token(&mut state.chart, token, text),
        }
    }

    /// The state after some bytes, if the text can still be finished.
    fn after_bytes(&mut self, state: State, bytes: &[u8]) -> Option<State> {
        let mut state = state.past_first();
        match self.parser() {
            Parser::Json(mut machine) => machine.advance(&mut state.json, bytes).then_some(state),
            Parser::Chart(mut chart) => chart
                .advance(&mut state.chart, bytes)
                .then(|| State { chart: chart.closure(state.chart), ..state }),
        }
    }

    /// What [`Self::advance_live`] would say.
    pub(crate) fn allows(&mut self, state: &State, token: TokenId) -> bool {
        self.speculate(|runner| runner.advance_live(&mut { *state }, token))
    }

    /// Whether the text is complete and valid.
    #[inline]
    pub(crate) fn can_end(&mut self, state: &State) -> bool {
        match self.parser() {
            Parser::Json(machine) => machine.can_end(&state.json),
            Parser::Chart(_) => state.chart.can_end,
        }
    }

    /// Equal for two states only if they allow the same tokens.
    #[inline]
    pub(crate) fn fingerprint(&mut self, state: &State) -> u128 {
        let of_parser = match self.parser() {
            Parser::Json(mut machine) => machine.fingerprint(&state.json),
            Parser::Chart(mut chart) => chart.fingerprint(&state.chart),
        };
        of_parser ^ u128::from(state.is_first)
    }

    /// At least the bytes that may come next, with `blanks` for JSON's whitespace.
    fn next_bytes(&mut self, state: &State, blanks: ByteSet) -> ByteSet {
        match self.parser() {
            Parser::Json(machine) => machine.next_bytes(&state.json) | blanks,
            Parser::Chart(mut chart) => chart.next_bytes(&state.chart, blanks),
        }
    }

    /// Up to two tokens of each set that the grammar takes whole tokens from here.
    fn whole_tokens(&mut self, state: &State) -> Vec<TokenId> {
        match self.parser() {
            Parser::Json(_) => Vec::new(),
            Parser::Chart(mut chart) => chart.whole_tokens(&state.chart),
        }
    }
}
