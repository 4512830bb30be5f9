//! Skipping the model's steps where the grammar leaves it no choice.

use super::Matcher;
use crate::error::MatchError;
use crate::vocabulary::TokenId;

/// How many accepted tokens the tokenizer is shown before the forced text, so that it splits that
/// text as it would in place. An untuned guess; `corpus --fast-forward` counts the steps saved.
const CONTEXT_TOKENS: usize = 4;

impl Matcher {
    /// The bytes that every valid continuation begins with, up to 4,096 of them.
    pub fn forced_bytes(&mut self) -> Result<Vec<u8>, MatchError> {
        self.run(|runner, _, state, _| {
            let forced = runner.forced_bytes(state);
            runner.check_limits().map(|()| forced)
        })
    }

    /// Tokens that can be accepted, and fed to the model, without sampling.
    ///
    /// They are the forced text as the vocabulary's [encoder](crate::VocabularyBuilder::encoder)
    /// splits it, with any special tokens that the grammar forces. The last ones are held back if
    /// a longer token could run on from them, so the model sees no split that it was not trained on.
    pub fn forced_tokens(&mut self) -> Result<Vec<TokenId>, MatchError> {
        let vocabulary = self.grammar.vocabulary().clone();
        let encoder = vocabulary.encoder().ok_or(MatchError::NoEncoder)?;
        if self.run(|runner, _, state, _| runner.has_choice(state)) {
            return Ok(Vec::new());
        }
        let (count, steps) = (self.token_count(), &self.past().steps);
        let recent = (count.saturating_sub(CONTEXT_TOKENS)..count)
            .rev()
            .map_while(|index| vocabulary.token_bytes(steps[index].0));
        let context =
            recent.collect::<Vec<_>>().into_iter().rev().flatten().copied().collect::<Vec<_>>();
        let mut tokens = self.run(|runner, _, state, _| {
            let forced = runner.forced_tokens(state, &context, |context, text| {
                encoder.continuation(&vocabulary, context, text)
            });
            runner.check_limits().map(|()| forced)
        })?;
        tokens.truncate(self.acceptable_prefix(&tokens)?);
        Ok(tokens)
    }
}
