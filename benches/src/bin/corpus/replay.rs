//! Feeds cases to an engine, token by token and against the clock.

use std::panic::{self, AssertUnwindSafe};
use std::time::Duration;

use anyhow::Result;
use maskwright::{CompileError, CompileErrorKind, KeyOrder, MatchError, TokenId};
use maskwright_bench::engine::{Engine, timed};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::vocabularies::{o200k, o200k_tokens};

use crate::cases::{Case, Instance};
use crate::report::{Cause, Failure};

/// One engine's pass over a file.
pub struct Run<'a> {
    pub engine: &'static str,
    pub set_up: Duration,
    pub records: Vec<Record<'a>>,
}

impl<'a> Run<'a> {
    /// Sets up a fresh engine and shows it each case once.
    pub fn new<E: Engine>(
        cases: &'a [Case],
        set_up: impl FnOnce(Vec<Option<Vec<u8>>>) -> Result<E>,
    ) -> Result<(E, Self)> {
        let tokens = o200k_tokens();
        let (engine, set_up) = timed(|| set_up(tokens));
        let mut engine = engine?;
        let records = cases.iter().map(|case| Record::new(&mut engine, case)).collect();
        Ok((engine, Self { engine: E::NAME, set_up, records }))
    }

    /// Sets apart the cases that fail in declared order, yet pass in any.
    pub fn blame_key_order(&mut self, engine: &mut impl Engine) {
        for Record { case, failure, .. } in &mut self.records {
            let Some(Failure { cause: cause @ Cause::RejectsValid, .. }) = failure else {
                continue;
            };
            let options = case.options.clone().key_order(KeyOrder::Any);
            if Record::new(engine, &Case { options, ..case.clone() }).failure.is_none() {
                *cause = Cause::KeyOrder;
            }
        }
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
        let constraint = Constraint::JsonSchema(self.case.schema.clone());
        let (compiled, time) = timed(|| engine.compile(&constraint, &self.case.options));
        self.compile = time;
        let is_hopeless = !instances.is_empty() && instances.iter().all(|instance| !instance.valid);
        let start = match compiled.map_err(refusal) {
            Err(Failure { cause: Cause::Unsatisfiable, .. }) if is_hopeless => return Ok(()),
            compiled => compiled?,
        };

        let mut failures = Vec::new();
        for instance in instances {
            let mut steps = Vec::new();
            match engine.feed(start.clone(), &instance.tokens, &mut steps) {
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

fn refusal(error: anyhow::Error) -> Failure {
    let cause = match error.downcast_ref().map(CompileError::kind) {
        Some(CompileErrorKind::Unsatisfiable) => Cause::Unsatisfiable,
        Some(CompileErrorKind::Unsupported { .. }) => Cause::Unsupported,
        Some(CompileErrorKind::LimitExceeded { .. }) => Cause::OverLimit,
        None if error.is::<MatchError>() => Cause::StepFailed,
        // A peer's errors are prose.
        None if error.to_string().to_lowercase().contains("unsatisfiable") => Cause::Unsatisfiable,
        _ => Cause::Refused,
    };
    cause.with(error)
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
