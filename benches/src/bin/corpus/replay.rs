//! Feeds cases to an engine, token by token and against the clock.

use std::panic::{self, AssertUnwindSafe};
use std::time::{Duration, Instant};

use anyhow::Result;
use maskwright::TokenId;
use maskwright_tests::vocabularies::{o200k, o200k_tokens};

use crate::cases::{Case, Instance};
use crate::report::{Cause, Failure};

/// What the runner asks of an engine.
pub trait Engine: Sized {
    const NAME: &str;
    type Matcher: Clone;

    /// Does all the work that depends on the vocabulary alone.
    fn new(tokens: Vec<Option<Vec<u8>>>) -> Result<Self>;
    /// Goes from schema text to the first mask.
    fn compile(&mut self, case: &Case) -> Result<Self::Matcher, Failure>;
    /// Computes a mask, and accepts `token` if it is in there.
    fn step(&mut self, matcher: &mut Self::Matcher, token: TokenId) -> Result<bool>;
    fn can_stop(matcher: &mut Self::Matcher) -> Result<bool>;
    /// How many compiles were answered from a cache of whole grammars.
    fn cache_hits(&self) -> u64 {
        0
    }
}

/// One engine's pass over a file.
pub struct Run<'a> {
    pub engine: &'static str,
    pub set_up: Duration,
    pub records: Vec<Record<'a>>,
}

impl<'a> Run<'a> {
    /// Sets up a fresh engine and shows it each case once.
    pub fn new<E: Engine>(cases: &'a [Case]) -> Result<(E, Self)> {
        let tokens = o200k_tokens();
        let began = Instant::now();
        let mut engine = E::new(tokens)?;
        let set_up = began.elapsed();
        let records = cases.iter().map(|case| Record::new(&mut engine, case)).collect();
        Ok((engine, Self { engine: E::NAME, set_up, records }))
    }
}

/// How one case went.
pub struct Record<'a> {
    pub case: &'a Case,
    pub failure: Option<Failure>,
    /// Whether the schema repeats an earlier one, and so was not cold.
    is_repeat: bool,
    pub compile: Duration,
    /// For each instance, the time of each step that accepted its token.
    pub steps: Vec<Vec<Duration>>,
}

impl<'a> Record<'a> {
    pub fn new(engine: &mut impl Engine, case: &'a Case) -> Self {
        let mut record = Self {
            case,
            failure: None,
            is_repeat: false,
            compile: Duration::ZERO,
            steps: Vec::new(),
        };
        let hits = engine.cache_hits();
        record.failure = catch_panic(|| record.replay(engine)).err();
        record.is_repeat = engine.cache_hits() > hits;
        record
    }

    /// Whether the case counts towards the timings.
    pub fn passed_cold(&self) -> bool {
        self.failure.is_none() && !self.is_repeat
    }

    fn replay<E: Engine>(&mut self, engine: &mut E) -> Result<(), Failure> {
        let instances = &self.case.instances;
        let began = Instant::now();
        let compiled = engine.compile(self.case);
        self.compile = began.elapsed();
        let is_hopeless = !instances.is_empty() && instances.iter().all(|instance| !instance.valid);
        let start = match compiled {
            Err(Failure { cause: Cause::Unsatisfiable, .. }) if is_hopeless => return Ok(()),
            compiled => compiled?,
        };

        let mut failures = Vec::new();
        for instance in instances {
            let mut steps = Vec::with_capacity(instance.tokens.len());
            match feed(engine, start.clone(), instance, &mut steps) {
                Ok(accepted) if accepted == instance.valid => {}
                Ok(true) => failures.push(Cause::AcceptsInvalid.with(&instance.text)),
                Ok(false) => failures.push(Cause::RejectsValid.with(place(instance, steps.len()))),
                Err(error) => failures.push(Cause::StepFailed.with(error)),
            }
            self.steps.push(steps);
        }
        failures.into_iter().min_by_key(|failure| failure.cause).map_or(Ok(()), Err)
    }
}

/// Returns whether the whole instance is accepted, and may then stop.
fn feed<E: Engine>(
    engine: &mut E,
    mut matcher: E::Matcher,
    instance: &Instance,
    steps: &mut Vec<Duration>,
) -> Result<bool> {
    for &token in &instance.tokens {
        let began = Instant::now();
        if !engine.step(&mut matcher, token)? {
            return Ok(false);
        }
        steps.push(began.elapsed());
    }
    E::can_stop(&mut matcher)
}

/// The text just before an instance's token number `step`, and that token.
pub fn place(instance: &Instance, step: usize) -> String {
    const CONTEXT_TOKENS: usize = 16;
    let vocabulary = o200k();
    let text = |tokens: &[TokenId]| {
        let pieces: Vec<_> = tokens.iter().filter_map(|&id| vocabulary.token_bytes(id)).collect();
        String::from_utf8_lossy(&pieces.concat()).into_owned()
    };
    let before = text(&instance.tokens[step.saturating_sub(CONTEXT_TOKENS)..step]);
    match instance.tokens.get(step..=step) {
        Some(token) => format!("`{}` after `{before}`", text(token)),
        None => format!("the end after `{before}`"),
    }
}

/// Makes a panic cost one case, not the run.
pub fn catch_panic<T>(work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Failure> {
    panic::catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|payload| {
        let formatted = payload.downcast_ref::<String>().map(String::as_str);
        Err(Cause::Panic.with(formatted.or(payload.downcast_ref().copied()).unwrap_or_default()))
    })
}
