//! Maskwright as an [`Engine`].

use anyhow::{Result, ensure};
use maskwright::{Compiler, Mask, Matcher, MatcherOptions, SchemaOptions, TokenId, Vocabulary};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::vocabularies::O200K_STOP;

use crate::engine::Engine;

/// Copies each mask into a row, as a server would have it do.
pub struct Maskwright {
    compiler: Compiler,
    options: MatcherOptions,
    row: Vec<u32>,
}

impl Maskwright {
    /// Gives every sequence a budget.
    pub fn with_budget(self, max_tokens: usize) -> Self {
        Self { options: self.options.max_tokens(max_tokens), ..self }
    }

    /// The compiler, with all that it has cached.
    pub fn compiler(&self) -> &Compiler {
        &self.compiler
    }
}

impl Engine for Maskwright {
    const NAME: &str = "maskwright";
    type Matcher = Matcher;

    fn new(tokens: Vec<Option<Vec<u8>>>) -> Result<Self> {
        let vocabulary = Vocabulary::new(tokens, [O200K_STOP])?;
        let row = vec![0; vocabulary.mask_words()];
        Ok(Self { compiler: Compiler::new(vocabulary), options: MatcherOptions::default(), row })
    }

    fn compile(&mut self, constraint: &Constraint, options: &SchemaOptions) -> Result<Matcher> {
        let grammar = constraint.compile(&self.compiler, options)?;
        let mut matcher = grammar.matcher_with(&self.options)?;
        matcher.fill_mask(&mut self.row)?;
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
