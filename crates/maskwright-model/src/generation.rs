//! The constrained sampling loop: skip what is forced, then logits, mask, pick, accept.

use std::sync::Arc;
use std::time::{Duration, Instant};

use maskwright::{Grammar, MatchError, TokenId, Vocabulary};

use crate::error::ModelError;
use crate::guide::Guide;
use crate::network::{CHUNK_TOKENS, Memory, Network};
use crate::sampler::{Sampler, Sampling};

/// How a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Finish {
    /// The model wrote what it chose to, and stopped.
    Stopped,
    /// The token budget overrode the model. The text is valid, but values may be shortened or
    /// missing.
    Shortened {
        /// How many tokens had been written when it first did.
        after_tokens: usize,
    },
    /// A reply without a grammar reached the limit.
    CutOff,
}

/// What a reply has taken so far.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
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
/// whole characters, or is empty while a long prompt is read. A special token that the grammar
/// names is spelled by its name, and others are left out. Dropping the iterator abandons the reply.
pub struct Generation {
    network: Arc<Network>,
    memory: Memory,
    vocabulary: Vocabulary,
    /// `None` if the model may write anything.
    guide: Option<Guide>,
    sampler: Sampler,
    max_tokens: usize,
    /// The prompt and the reply.
    tokens: Vec<TokenId>,
    /// How many of them the network has read.
    read: usize,
    /// The first bytes of a character whose rest is in a later token.
    partial: Vec<u8>,
    is_stopped: bool,
    has_failed: bool,
    usage: Usage,
}

impl Generation {
    pub(crate) fn new(
        network: Arc<Network>,
        vocabulary: Vocabulary,
        prompt: Vec<TokenId>,
        grammar: Option<&Grammar>,
        sampling: Sampling,
    ) -> Result<Self, ModelError> {
        Ok(Self {
            memory: network.empty_memory(),
            network,
            vocabulary,
            guide: grammar.map(|grammar| Guide::new(grammar, sampling.max_tokens)).transpose()?,
            sampler: Sampler::new(sampling)?,
            max_tokens: sampling.max_tokens,
            usage: Usage { prompt_tokens: prompt.len(), ..Usage::default() },
            tokens: prompt,
            read: 0,
            partial: Vec::new(),
            is_stopped: false,
            has_failed: false,
        })
    }

    /// How the reply ended, or `None` if it has not or a step failed.
    pub fn finish(&self) -> Option<Finish> {
        match (self.is_stopped, self.shortened_after()) {
            (true, None) => Some(Finish::Stopped),
            (true, Some(after_tokens)) => Some(Finish::Shortened { after_tokens }),
            (false, _) => (self.usage.reply_tokens >= self.max_tokens).then_some(Finish::CutOff),
        }
    }

    /// How many tokens had been written when the budget first overrode the model, if it has.
    pub fn shortened_after(&self) -> Option<usize> {
        self.guide.as_ref()?.shortened_after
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
        let mut tokens = self.guided(Guide::forced_tokens)?.unwrap_or_default();
        self.usage.forced_tokens += tokens.len();
        if tokens.is_empty() {
            let Some(logits) = self.read()? else { return Ok(String::new()) };
            tokens.push(self.pick(logits)?);
        }
        self.is_stopped = (self.guided(|guide| guide.accept(&tokens))?)
            .unwrap_or_else(|| self.vocabulary.stop_tokens().contains(&tokens[0]));

        self.tokens.extend(&tokens);
        self.usage.reply_tokens += tokens.len();
        self.usage.reply_time += start.elapsed() - (self.usage.prompt_time - prompt_time);
        Ok(self.whole_characters(&tokens))
    }

    /// Feeds the network one batch of the tokens since it last ran, so that a long prompt can be
    /// abandoned. Returns the logits once it has read them all.
    fn read(&mut self) -> Result<Option<Vec<f32>>, ModelError> {
        let (start, end) = (Instant::now(), self.tokens.len().min(self.read + CHUNK_TOKENS));
        let logits = self.network.read(&self.tokens[self.read..end], &mut self.memory)?;
        if self.read < self.usage.prompt_tokens {
            self.usage.prompt_time += start.elapsed();
        }
        self.read = end;
        Ok((end == self.tokens.len()).then_some(logits))
    }

    fn pick(&mut self, mut logits: Vec<f32>) -> Result<TokenId, ModelError> {
        self.sampler.penalize(&mut logits, self.tokens());
        self.guided(|guide| guide.mask(&mut logits))?;
        let wanted = self.sampler.pick(&logits)?;
        match self.guided(|guide| guide.overrides(wanted, &mut logits))? {
            Some(true) => self.sampler.pick(&logits),
            _ => Ok(wanted),
        }
    }

    /// Consults the guide, if there is one, and counts the time.
    fn guided<T>(
        &mut self,
        work: impl FnOnce(&mut Guide) -> Result<T, MatchError>,
    ) -> Result<Option<T>, MatchError> {
        let Some(guide) = &mut self.guide else { return Ok(None) };
        let start = Instant::now();
        let result = work(guide);
        self.usage.mask_time += start.elapsed();
        result.map(Some)
    }

    fn whole_characters(&mut self, tokens: &[TokenId]) -> String {
        let written = &tokens[..tokens.len() - usize::from(self.is_stopped)];
        for (position, &token) in (self.usage.reply_tokens - tokens.len()..).zip(written) {
            let named = || self.vocabulary.special_tokens().find(|&(_, named)| named == token);
            let name = || Some(self.guide.as_ref().and_then(|_| named())?.0.as_bytes());
            let bytes = match position {
                0 => self.vocabulary.first_token_bytes(token),
                _ => self.vocabulary.token_bytes(token),
            };
            self.partial.extend(bytes.or_else(name).unwrap_or_default());
        }
        let last = self.partial.utf8_chunks().last().filter(|_| self.finish().is_none());
        let whole = self.partial.len() - last.map_or(0, |chunk| chunk.invalid().len());
        // Bytes that are not UTF-8 need a grammar that names tokens by id, or no grammar.
        String::from_utf8_lossy(self.partial.drain(..whole).as_slice()).into_owned()
    }
}

impl Iterator for Generation {
    type Item = Result<String, ModelError>;

    fn next(&mut self) -> Option<Self::Item> {
        let goes_on = self.finish().is_none() && !self.has_failed;
        goes_on.then(|| self.step().inspect_err(|_| self.has_failed = true))
    }
}
