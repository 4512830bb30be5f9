//! llguidance as an [`Engine`], at its best: JSON slices, one factory, no logging, a lexer shared
//! among a schema's instances, and masks read where they lie instead of copied out.

use std::sync::Arc;

use anyhow::Result;
use llguidance::api::TopLevelGrammar;
use llguidance::earley::SlicedBiasComputer;
use llguidance::toktrie::{InferenceCapabilities, TokEnv, TokRxInfo, TokTrie, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use maskwright::TokenId;
use maskwright_tests::vocabularies::{O200K_STOP, o200k_encode};

use crate::cases::Case;
use crate::replay::{Engine, Run};
use crate::report::{self, Cause, Failure};
use crate::timings::{self, Spread};

pub struct Llguidance(ParserFactory);

impl Engine for Llguidance {
    const NAME: &str = "llguidance";
    type Matcher = Matcher;

    fn new(tokens: Vec<Option<Vec<u8>>>) -> Result<Self> {
        let mut tokens: Vec<_> = tokens.into_iter().map(Option::unwrap_or_default).collect();
        tokens[O200K_STOP.0 as usize] =
            [&[TokTrie::SPECIAL_TOKEN_MARKER], &b"<|endoftext|>"[..]].concat();
        let trie = TokTrie::from(&TokRxInfo::new(tokens.len() as u32, O200K_STOP.0), &tokens);
        let tokenizer: TokEnv = Arc::new(O200k(trie));
        let slices = SlicedBiasComputer::json_slices();
        let mut factory =
            ParserFactory::new(&tokenizer, InferenceCapabilities::default(), &slices)?;
        factory.quiet();
        Ok(Self(factory))
    }

    fn compile(&mut self, case: &Case) -> Result<Matcher, Failure> {
        let first_mask = || -> Result<Matcher> {
            let grammar = TopLevelGrammar::from_json_schema(serde_json::from_str(&case.schema)?);
            let mut matcher = Matcher::new(Ok(self.0.create_parser(grammar)?));
            matcher.compute_mask()?;
            Ok(matcher)
        };
        first_mask().map_err(|error| {
            let is_unsatisfiable = error.to_string().to_lowercase().contains("unsatisfiable");
            if is_unsatisfiable { Cause::Unsatisfiable } else { Cause::Refused }.with(error)
        })
    }

    fn step(&mut self, matcher: &mut Matcher, TokenId(token): TokenId) -> Result<bool> {
        let allowed = matcher.compute_mask_or_eos()?.is_allowed(token);
        if allowed {
            matcher.consume_token(token)?;
        }
        Ok(allowed)
    }

    fn can_stop(matcher: &mut Matcher) -> Result<bool> {
        matcher.is_accepting()
    }
}

struct O200k(TokTrie);

impl TokenizerEnv for O200k {
    fn tok_trie(&self) -> &TokTrie {
        &self.0
    }

    fn tokenize_bytes(&self, bytes: &[u8]) -> Vec<u32> {
        self.0.tokenize_with_greedy_fallback(bytes, |text| {
            o200k_encode(text).into_iter().map(|token| token.0).collect()
        })
    }
}

/// Prints the peer's passes, and both engines' timings on the schemas that both pass.
pub fn compare(ours: &Run<'_>, theirs: &Run<'_>) {
    println!("\n{} passes {}", theirs.engine, report::Share::passing(&theirs.records));
    for (cause, cases) in report::by_cause(report::failures(theirs)) {
        println!("  {cause}: {}", cases.len());
    }

    let pairs = ours.records.iter().zip(&theirs.records);
    let (our_records, their_records): (Vec<_>, Vec<_>) =
        pairs.filter(|(ours, theirs)| ours.passed_cold() && theirs.passed_cold()).unzip();
    println!("\nOn the {} different schemas that both pass:", our_records.len());
    for run in [ours, theirs] {
        timings::print_set_up(run);
    }
    let both = [&our_records[..], &their_records[..]];
    let measures =
        [("compile", both.map(Spread::of_compiles)), ("step", both.map(Spread::of_steps))];
    for (name, [our_spread, their_spread]) in measures {
        timings::print_heading(name);
        our_spread.print(ours.engine);
        their_spread.print(theirs.engine);
        let ratios = std::array::from_fn(|i| their_spread.figures[i] / our_spread.figures[i]);
        println!("{}", timings::row("times faster", ratios));
    }
}
