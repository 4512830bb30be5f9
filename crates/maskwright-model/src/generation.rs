//! The constrained sampling loop: logits, mask, pick, accept.

use std::mem;
use std::time::{Duration, Instant};

use maskwright::{Matcher, TokenId, Vocabulary};

use crate::error::ModelError;
use crate::network::{Memory, Network};
use crate::sampler::{Sampler, Sampling};

/// Why a reply ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Finish {
    /// The model chose a stop token, so the text is complete and valid.
    Stopped,
    /// The token limit came first, so the text may be incomplete.
    CutOff,
}

/// What a reply has taken so far.
#[derive(Clone, Copy, Debug, Default)]
pub struct Usage {
    /// The prompt's length.
    pub prompt_tokens: usize,
    /// Tokens written, the stop token included.
    pub reply_tokens: usize,
    /// Time spent reading the prompt.
    pub prompt_time: Duration,
    /// Time spent writing the reply.
    pub reply_time: Duration,
    /// The part of `reply_time` spent computing masks, applying them and accepting tokens.
    pub mask_time: Duration,
}

/// A reply being written. Each item is the text of one more token, in whole characters: empty for
/// a stop token, or while a character is incomplete. Dropping it abandons the reply.
pub struct Generation<'m> {
    network: &'m Network,
    vocabulary: &'m Vocabulary,
    memory: Memory,
    matcher: Matcher,
    sampler: Sampler,
    max_tokens: usize,
    /// The tokens that the network has yet to read: the prompt, then each one picked.
    /// Empty once a step has failed.
    unread: Vec<TokenId>,
    /// The first bytes of a character whose rest is in a later token.
    partial: Vec<u8>,
    usage: Usage,
}

impl<'m> Generation<'m> {
    pub(crate) fn new(
        network: &'m Network,
        vocabulary: &'m Vocabulary,
        prompt: Vec<TokenId>,
        matcher: Matcher,
        sampling: Sampling,
    ) -> Result<Self, ModelError> {
        Ok(Self {
            network,
            vocabulary,
            memory: network.empty_memory(),
            matcher,
            sampler: Sampler::new(sampling)?,
            max_tokens: sampling.max_tokens,
            usage: Usage { prompt_tokens: prompt.len(), ..Usage::default() },
            unread: prompt,
            partial: Vec::new(),
        })
    }

    /// Why the reply ended, or `None` if it has not or a step failed.
    pub fn finish(&self) -> Option<Finish> {
        if self.matcher.is_stopped() {
            Some(Finish::Stopped)
        } else {
            (self.usage.reply_tokens >= self.max_tokens).then_some(Finish::CutOff)
        }
    }

    /// Tokens and time so far.
    pub fn usage(&self) -> Usage {
        self.usage
    }

    fn step(&mut self) -> Result<TokenId, ModelError> {
        let mut start = Instant::now();
        let mut logits = self.network.read(&mem::take(&mut self.unread), &mut self.memory)?;
        if self.usage.reply_tokens == 0 {
            self.usage.prompt_time = start.elapsed();
            start = Instant::now();
        }

        let mask_time = &mut self.usage.mask_time;
        timed(mask_time, || self.matcher.mask().map(|mask| mask.apply(&mut logits)))?;
        let token = self.sampler.pick(&logits)?;
        let accepted = timed(mask_time, || self.matcher.accept(token))?;
        assert!(accepted, "a token from the mask is always accepted");

        self.unread.push(token);
        self.usage.reply_tokens += 1;
        self.usage.reply_time += start.elapsed();
        Ok(token)
    }

    fn whole_characters(&mut self, token: TokenId) -> String {
        self.partial.extend(self.vocabulary.token_bytes(token).unwrap_or_default());
        // The matcher allows only well-formed UTF-8, so whatever follows this is unfinished.
        let text = self.partial.utf8_chunks().next().map_or("", |chunk| chunk.valid()).to_owned();
        self.partial.drain(..text.len());
        text
    }
}

impl Iterator for Generation<'_> {
    type Item = Result<String, ModelError>;

    fn next(&mut self) -> Option<Self::Item> {
        let goes_on = self.finish().is_none() && !self.unread.is_empty();
        goes_on.then(|| self.step().map(|token| self.whole_characters(token)))
    }
}

fn timed<T>(total: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *total += start.elapsed();
    result
}
