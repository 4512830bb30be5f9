//! Maskwright as an [`Engine`].

use anyhow::{Result, ensure};
use maskwright::{
    CompileError, CompileErrorKind, Compiler, KeyOrder, Mask, Matcher, TokenId, Vocabulary,
};
use maskwright_tests::vocabularies::O200K_STOP;

use crate::cases::Case;
use crate::replay::{Engine, Record, Run};
use crate::report::{Cause, Failure};

pub struct Maskwright {
    compiler: Compiler,
    row: Vec<u32>,
}

impl Engine for Maskwright {
    const NAME: &str = "maskwright";
    type Matcher = Matcher;

    fn new(tokens: Vec<Option<Vec<u8>>>) -> Result<Self> {
        let vocabulary = Vocabulary::new(tokens, [O200K_STOP])?;
        let row = vec![0; vocabulary.mask_words()];
        Ok(Self { compiler: Compiler::new(vocabulary), row })
    }

    fn compile(&mut self, case: &Case) -> Result<Matcher, Failure> {
        let grammar = self.compiler.json_schema(&case.schema, &case.options).map_err(refusal)?;
        let mut matcher = grammar.matcher();
        matcher.fill_mask(&mut self.row).map_err(|error| Cause::StepFailed.with(error))?;
        Ok(matcher)
    }

    fn step(&mut self, matcher: &mut Matcher, token: TokenId) -> Result<bool> {
        matcher.fill_mask(&mut self.row)?;
        let allowed = Mask::new(&self.row).contains(token);
        ensure!(!allowed || matcher.accept(token)?, "token {} was allowed, then refused", token.0);
        Ok(allowed)
    }

    fn can_stop(matcher: &mut Matcher) -> Result<bool> {
        Ok(matcher.can_stop())
    }

    fn cache_hits(&self) -> u64 {
        self.compiler.cache_stats().hits
    }
}

impl Maskwright {
    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }

    pub fn memory(&self) -> String {
        let stats = self.compiler.cache_stats();
        let [vocabulary, caches] =
            [self.compiler.vocabulary().size_bytes(), stats.bytes].map(|bytes| bytes as f64 / 1e6);
        format!(
            "vocabulary {vocabulary:.1} MB, caches {caches:.1} MB, {} repeated schemas not timed",
            stats.hits
        )
    }

    /// Sets apart the cases that fail in declared order, yet pass in any.
    pub fn blame_key_order(&mut self, run: &mut Run<'_>) {
        for Record { case, failure, .. } in &mut run.records {
            let Some(Failure { cause: cause @ Cause::RejectsValid, .. }) = failure else {
                continue;
            };
            let options = case.options.clone().key_order(KeyOrder::Any);
            if Record::new(self, &Case { options, ..case.clone() }).failure.is_none() {
                *cause = Cause::KeyOrder;
            }
        }
    }
}

fn refusal(error: CompileError) -> Failure {
    let cause = match error.kind() {
        CompileErrorKind::Unsatisfiable => Cause::Unsatisfiable,
        CompileErrorKind::Unsupported { .. } => Cause::Unsupported,
        CompileErrorKind::LimitExceeded { .. } => Cause::OverLimit,
        _ => Cause::Refused,
    };
    cause.with(error)
}
