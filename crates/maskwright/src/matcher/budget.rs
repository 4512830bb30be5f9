//! Keeps a sequence within a number of tokens.
//!
//! At each step, `Runner::ceiling` first checks whether the budget is too far off to refuse any
//! token. If so, the usual mask applies. If not, `mask/budget.rs` computes a mask of the tokens
//! after which an ending still fits, using the search in `runner/ending.rs`. That mask is kept
//! until the matcher moves, and `accept` and `allows` consult it, so all three agree.
//!
//! Invariant: the tokens accepted, plus a known ending, plus one stop token, never exceed the
//! budget. `set_budget` checks this at the start, and each mask preserves it.

use super::Matcher;
use crate::bitmask::Mask;
use crate::error::{CompileErrorKind, Limit, MatchError};
use crate::grammar::Grammar;
use crate::runner::Program;
use crate::util::cost::Cost;
use crate::vocabulary::TokenId;

impl Grammar {
    /// Checks that some sequence of tokens matches the grammar. The parser's tables prove that,
    /// except in two cases, which need a search: the text needs a character that exists only inside
    /// longer tokens, or it may have to begin with a space that the decoder always strips.
    pub(crate) fn check_start(&self) -> Result<(), CompileErrorKind> {
        let program = &self.0.program;
        let may_lose_space = matches!(program, Program::Network(_))
            && self.vocabulary().first_tokens().is_some_and(|first| first.blank().is_none());
        let Some(text) =
            program.coverage().by_compounds.as_deref().or(may_lose_space.then_some(" "))
        else {
            return Ok(());
        };
        match self.matcher().tokens_to_go() {
            Ok(Cost::NEVER) => Err(CompileErrorKind::Unwritable { text: text.into() }),
            Ok(_) => Ok(()),
            Err(_) => Err(self.0.limits.exceeded(Limit::StepWork).into()),
        }
    }
}

impl Matcher {
    /// Whether a token is refused for the budget alone.
    ///
    /// If the model's first choice ever was, the output is valid but is not what the model meant
    /// to write: report it as cut short.
    pub fn exceeds_budget(&mut self, token: TokenId) -> Result<bool, MatchError> {
        Ok(!self.would_accept(token, true)? && self.would_accept(token, false)?)
    }

    /// A budget, the stop token included, that is enough to finish from here. It is an upper bound:
    /// the shortest ending may take fewer tokens.
    pub fn tokens_needed(&mut self) -> Result<usize, MatchError> {
        Ok(self.tokens_to_go()?.0 as usize + usize::from(!self.is_stopped()))
    }

    fn tokens_to_go(&mut self) -> Result<Cost, MatchError> {
        self.run(|runner, _, state, _| {
            runner.prepare_costs()?;
            let to_go = runner.tokens_to_go(state);
            runner.check_limits().map(|()| to_go)
        })
    }

    /// The tokens of one short ending, without the stop token: none if the text may stop now.
    pub fn ending(&mut self) -> Result<Vec<TokenId>, MatchError> {
        self.run(|runner, _, &state, _| {
            runner.prepare_costs()?;
            let ending = runner.ending(state);
            runner.check_limits().and(ending.ok_or(MatchError::NoEnding))
        })
    }

    pub(super) fn set_budget(&mut self, max_tokens: usize) -> Result<(), MatchError> {
        let needed = self.tokens_needed()?;
        if max_tokens < needed {
            return Err(MatchError::BudgetTooSmall { max_tokens, needed });
        }
        self.max_tokens = u32::try_from(max_tokens).ok();
        Ok(())
    }

    /// The tokens that the grammar and the budget both allow, apart from stop tokens. `None` if
    /// there is no budget, or it is too far off to refuse any token.
    #[inline]
    pub(super) fn affordable(&mut self) -> Result<Option<Mask<'_>>, MatchError> {
        let Some(max_tokens) = self.max_tokens else { return Ok(None) };
        // The tokens left for the ending, once the next token and the stop token are set aside.
        // `None` if there is room only to stop.
        let limit = max_tokens.saturating_sub(self.position.tokens).checked_sub(2).map(Cost);
        if self.buffers.affordable.is_empty() {
            if limit
                .is_some_and(|limit| self.run(|runner, _, state, _| runner.ceiling(state)) <= limit)
            {
                return Ok(None);
            }
            self.find_affordable(limit)?;
        }
        Ok(Some(Mask::new(&self.buffers.affordable)))
    }

    /// Computes the budget's mask for the current position into `buffers.affordable`.
    fn find_affordable(&mut self, limit: Option<Cost>) -> Result<(), MatchError> {
        let mut row = std::mem::take(&mut self.buffers.affordable);
        row.resize(self.grammar.vocabulary().mask_words(), 0);
        if let Some(limit) = limit {
            // `prepare_costs` may store return costs. Moving the mark keeps them across rewinds.
            self.position.mark = self.run(|runner, grammar, state, scratch| {
                runner.prepare_costs()?;
                grammar
                    .0
                    .masker
                    .fill_within(grammar.0.id, limit, runner, state, scratch, &mut row)
                    .map(|()| runner.mark())
            })?;
        }
        if !self.can_stop() && row.iter().all(|&word| word == 0) {
            return Err(MatchError::NoEnding);
        }
        self.buffers.affordable = row;
        Ok(())
    }
}
