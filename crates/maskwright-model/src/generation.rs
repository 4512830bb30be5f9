//! The constrained sampling loop: skip what is forced, then logits, mask, pick, accept.

use std::time::{Duration, Instant};

use maskwright::{Grammar, Matcher, MatcherOptions, TokenId, Vocabulary};

use crate::error::ModelError;
use crate::network::{Memory, Network};
use crate::sampler::{Sampler, Sampling};

/// How a reply ended. Either way its text is valid.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// The model wrote what it chose to, and stopped.
    Stopped,
    /// The token budget overrode the model, so values may be shortened or missing.
    Shortened {
        /// How many tokens had been written when it first did.
        after_tokens: usize,
    },
}

/// What a reply has taken so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The prompt's length.
    pub prompt_tokens: usize,
    /// Tokens written, the stop token included.
    pub reply_tokens: usize,
    /// Those of them that the grammar forced, each of which saved a step of the model.
    pub forced_tokens: usize,
    /// Time spent reading the prompt.
    pub prompt_time: Duration,
    /// Time spent writing the reply.
    pub reply_time: Duration,
    /// The part of `reply_time` spent on the constraint: masks, forced tokens and the budget.
    pub mask_time: Duration,
}

/// A reply being written. Each item is the text of one picked token or a run of forced ones, in
/// whole characters. A special token is spelled by its name, but the stop token is left out.
/// Dropping the iterator abandons the reply.
pub struct Generation<'m> {
    network: &'m Network,
    memory: Memory,
    vocabulary: Vocabulary,
    /// Knows only the grammar, so its masks show what the model would write, given room.
    unlimited: Matcher,
    budgeted: Matcher,
    sampler: Sampler,
    /// The prompt and the reply.
    tokens: Vec<TokenId>,
    /// How many of them the network has read.
    read: usize,
    /// The first bytes of a character whose rest is in a later token.
    partial: Vec<u8>,
    finish: Finish,
    has_failed: bool,
    usage: Usage,
}

impl<'m> Generation<'m> {
    pub(crate) fn new(
        network: &'m Network,
        prompt: Vec<TokenId>,
        grammar: &Grammar,
        sampling: Sampling,
    ) -> Result<Self, ModelError> {
        let budget = MatcherOptions::default().max_tokens(sampling.max_tokens);
        Ok(Self {
            network,
            memory: network.empty_memory(),
            vocabulary: grammar.vocabulary().clone(),
            unlimited: grammar.matcher(),
            budgeted: grammar.matcher_with(&budget)?,
            sampler: Sampler::new(sampling)?,
            usage: Usage { prompt_tokens: prompt.len(), ..Usage::default() },
            tokens: prompt,
            read: 0,
            partial: Vec::new(),
            finish: Finish::Stopped,
            has_failed: false,
        })
    }

    /// How the reply ended, or `None` if it has not or a step failed.
    pub fn finish(&self) -> Option<Finish> {
        self.budgeted.is_stopped().then_some(self.finish)
    }

    /// The reply so far, the stop token included.
    pub fn tokens(&self) -> &[TokenId] {
        &self.tokens[self.usage.prompt_tokens..]
    }

    /// Tokens and time so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    fn step(&mut self) -> Result<String, ModelError> {
        let (start, prompt_time) = (Instant::now(), self.usage.prompt_time);
        let mut tokens = self.timed(Self::forced_tokens)?;
        self.usage.forced_tokens += tokens.len();
        if tokens.is_empty() {
            let logits = self.read()?;
            tokens.push(self.pick(logits)?);
        }
        let accepted = self.timed(|this| {
            Ok(this.budgeted.accept_all(&tokens)? && this.unlimited.accept_all(&tokens)?)
        })?;
        assert!(accepted, "forced tokens and those in the mask are always accepted");

        self.tokens.extend(&tokens);
        self.usage.reply_tokens += tokens.len();
        self.usage.reply_time += start.elapsed() - (self.usage.prompt_time - prompt_time);
        Ok(self.whole_characters(&tokens))
    }

    /// The forced text, or a stop token if nothing else may follow.
    fn forced_tokens(&mut self) -> Result<Vec<TokenId>, ModelError> {
        if !self.unlimited.can_stop() {
            return Ok(self.budgeted.forced_tokens()?);
        }
        let mask = self.unlimited.mask()?;
        let must_stop = mask.iter().all(|token| self.vocabulary.stop_tokens().contains(&token));
        Ok(mask.iter().take(must_stop.into()).collect())
    }

    /// Feeds the network all the tokens since it last ran, in one batch.
    fn read(&mut self) -> Result<Vec<f32>, ModelError> {
        let start = Instant::now();
        let logits = self.network.read(&self.tokens[self.read..], &mut self.memory)?;
        if self.read == 0 {
            self.usage.prompt_time = start.elapsed();
        }
        self.read = self.tokens.len();
        Ok(logits)
    }

    fn pick(&mut self, mut logits: Vec<f32>) -> Result<TokenId, ModelError> {
        self.timed(|this| Ok(this.unlimited.mask().map(|mask| mask.apply(&mut logits))?))?;
        let wanted = self.sampler.pick(&logits)?;
        if !self.timed(|this| Ok(this.budgeted.exceeds_budget(wanted)?))? {
            return Ok(wanted);
        }
        if self.finish == Finish::Stopped {
            self.finish = Finish::Shortened { after_tokens: self.usage.reply_tokens };
        }
        self.timed(|this| Ok(this.budgeted.mask().map(|mask| mask.apply(&mut logits))?))?;
        self.sampler.pick(&logits)
    }

    fn timed<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T, ModelError>,
    ) -> Result<T, ModelError> {
        let start = Instant::now();
        let result = work(self);
        self.usage.mask_time += start.elapsed();
        result
    }

    fn whole_characters(&mut self, tokens: &[TokenId]) -> String {
        let is_stopped = self.budgeted.is_stopped();
        for &token in &tokens[..tokens.len() - usize::from(is_stopped)] {
            let named = || self.vocabulary.special_tokens().find(|&(_, named)| named == token);
            let bytes = self.vocabulary.token_bytes(token).or_else(|| Some(named()?.0.as_bytes()));
            self.partial.extend(bytes.unwrap_or_default());
        }
        let last = self.partial.utf8_chunks().last().filter(|_| !is_stopped);
        let whole = self.partial.len() - last.map_or(0, |chunk| chunk.invalid().len());
        // Only a grammar that names tokens by id can allow bytes that are not UTF-8.
        String::from_utf8_lossy(self.partial.drain(..whole).as_slice()).into_owned()
    }
}

impl Iterator for Generation<'_> {
    type Item = Result<String, ModelError>;

    fn next(&mut self) -> Option<Self::Item> {
        let goes_on = !self.budgeted.is_stopped() && !self.has_failed;
        goes_on.then(|| self.step().inspect_err(|_| self.has_failed = true))
    }
}
