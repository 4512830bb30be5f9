//! llguidance as an [`Engine`], at its best: JSON slices, one factory, no logging, a lexer shared
//! among a constraint's texts, and masks read where they lie instead of copied out.

use std::sync::Arc;

use anyhow::{Result, bail};
use llguidance::api::TopLevelGrammar;
use llguidance::earley::SlicedBiasComputer;
use llguidance::toktrie::{InferenceCapabilities, TokEnv, TokRxInfo, TokTrie, TokenizerEnv};
use llguidance::{Matcher, ParserFactory};
use maskwright::{SchemaOptions, TokenId};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::vocabularies::{O200K_STOP, o200k_encode};

use crate::engine::Engine;

/// Takes JSON Schemas, regexes and Lark, and ignores [`SchemaOptions`].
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

    fn compile(&mut self, constraint: &Constraint, _: &SchemaOptions) -> Result<Matcher> {
        let grammar = match constraint {
            Constraint::JsonSchema(schema) => {
                TopLevelGrammar::from_json_schema(serde_json::from_str(schema)?)
            }
            Constraint::Regex(pattern) => TopLevelGrammar::from_regex(pattern),
            Constraint::Lark(grammar) => TopLevelGrammar::from_lark(grammar.clone()),
            _ => bail!("llguidance needs this constraint in Lark"),
        };
        let mut matcher = Matcher::new(Ok(self.0.create_parser(grammar)?));
        matcher.compute_mask()?;
        Ok(matcher)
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
