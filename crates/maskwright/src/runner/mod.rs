//! One interface over the two parsers, the JSON machine and the Earley parser.
//!
//! The parsers read bytes. This layer reads tokens, so that what is built on it is written once:
//! the token budget's search (`ending`), forced tokens (`forced`) and the output's first token
//! (`first`). [`Runner::allows`] is the definition that every mask must agree with.
//!
//! Invariants:
//! - A [`State`] is a small `Copy` value that points into a [`Memory`], which is append-only. It is
//!   valid until that memory is rewound to a mark from before the state was made.
//! - A method that takes `&State` changes no state that its caller holds.
//! - All work is charged to one supply of fuel. When that runs out the parsers refuse everything,
//!   so call [`Runner::check_limits`] before you return or cache any result.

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

/// A compiled constraint: a bare JSON Schema, or a grammar.
pub(crate) enum Program {
    Json(Arc<Automaton>),
    Network(Box<Network>),
}

/// The parser's state after some text. Only the field for the program's kind of parser is used.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    pub(crate) json: machine::State,
    pub(crate) chart: chart::State,
    /// Whether the next token is the output's first, in a vocabulary where that changes its bytes.
    pub(crate) is_first: bool,
}

/// The storage that states point into.
#[derive(Debug, Default)]
pub(crate) struct Memory {
    json: machine::Arena,
    chart: chart::Store,
}

/// The extent of a [`Memory`] at some time, to rewind to.
pub(crate) type Mark = chart::Mark;

/// Buffers whose contents mean nothing between calls.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    json: machine::Scratch,
    chart: chart::Scratch,
}

/// A program with the storage of one sequence, borrowed for one call of a `Matcher`.
pub(crate) struct Runner<'r> {
    program: &'r Program,
    vocabulary: &'r Vocabulary,
    memory: &'r mut Memory,
    scratch: &'r mut Scratch,
    /// What is left of the step's `max_moves`. Both parsers draw on it.
    fuel: Fuel,
    /// The fuel that the call began with. A *move* is about one step of a parser or a search.
    max_moves: usize,
    /// How many candidate tokens the search for endings has tried. Unlike fuel, this does not
    /// depend on what is cached, so a mask may depend on it.
    pub(crate) tokens_tried: usize,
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

    /// Whether the parser may accept a prefix that no sequence of tokens can finish. That happens
    /// when the constraint needs a character which the vocabulary has only inside longer tokens.
    /// See [`Coverage`].
    #[inline]
    pub(crate) fn has_dead_ends(&self) -> bool {
        self.coverage().by_compounds.is_some()
    }

    /// Whether the grammar refers to this token explicitly.
    #[inline]
    pub(crate) fn names(&self, token: TokenId) -> bool {
        matches!(self, Self::Network(network) if network.names(token))
    }
}

impl Memory {
    /// A copy that shares everything stored so far. It takes constant time.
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
        Self {
            program,
            vocabulary,
            memory,
            scratch,
            fuel: Fuel(max_moves),
            max_moves,
            tokens_tried: 0,
        }
    }

    /// Fails if the fuel has run out, in which case no result since [`Self::new`] can be trusted.
    #[inline]
    pub(crate) fn check_limits(&self) -> Result<(), MatchError> {
        if self.fuel.0 > 0 {
            Ok(())
        } else {
            Err(MatchError::LimitExceeded { limit: self.max_moves })
        }
    }

    /// Fails if the memory holds more than `limit` bytes. Fuel bounds only one step, and many steps
    /// add up.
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

    /// Reads a token, and returns whether some tokens can then finish the text. On `false`, discard
    /// `state`.
    #[inline]
    pub(crate) fn advance_live(&mut self, state: &mut State, token: TokenId) -> bool {
        self.advance(state, token) && (!self.has_dead_ends() || self.has_ending(state))
    }

    /// As [`Self::advance_live`], but without the search that a program with dead ends needs.
    #[inline]
    fn advance(&mut self, state: &mut State, token: TokenId) -> bool {
        if state.is_first {
            return self.advance_first(state, token);
        }
        self.read(state, token, self.vocabulary.token_bytes(token))
    }

    /// As [`Self::advance`], with the token's bytes given. They are `None` for a special token.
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

    /// Whether the token may come next. This is [`Self::advance_live`] with its effects undone.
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

    /// The state's key in the mask cache. Two states have the same one only if they allow the same
    /// tokens.
    #[inline]
    pub(crate) fn fingerprint(&mut self, state: &State) -> u128 {
        let of_parser = match self.parser() {
            Parser::Json(mut machine) => machine.fingerprint(&state.json),
            Parser::Chart(mut chart) => chart.fingerprint(&state.chart),
        };
        of_parser ^ u128::from(state.is_first)
    }

    /// A superset of the bytes that may come next. `blanks` is added where JSON is being read.
    fn next_bytes(&mut self, state: &State, blanks: ByteSet) -> ByteSet {
        match self.parser() {
            Parser::Json(machine) => machine.next_bytes(&state.json) | blanks,
            Parser::Chart(mut chart) => chart.next_bytes(&state.chart, blanks),
        }
    }

    /// Examples of the tokens that may come next by id and not by text: up to two from each set.
    fn whole_tokens(&mut self, state: &State) -> Vec<TokenId> {
        match self.parser() {
            Parser::Json(_) => Vec::new(),
            Parser::Chart(mut chart) => chart.whole_tokens(&state.chart),
        }
    }
}
