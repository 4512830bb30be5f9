//! The bytes of a reply that have arrived and are not yet read.

use crate::tools::template::{Fit, Template};

/// Why reading cannot go on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Halt {
    NeedsMore,
    Malformed,
}

#[derive(Clone, Debug, Default)]
pub(super) struct Input {
    bytes: Vec<u8>,
    /// By byte, whether a marker may begin there. It may not in an ordinary token, so that a marker
    /// that the model spelled out in pieces stays text.
    may_mark: Vec<bool>,
    /// By byte, how many tokens came before its own.
    tokens_before: Vec<u32>,
    tokens: u32,
    /// How many tokens hold a byte that has been read.
    tokens_begun: u32,
    /// Whether some of the reply came as text, so that its tokens cannot be counted.
    has_text: bool,
    read: usize,
    pub(super) has_ended: bool,
}

impl Input {
    /// Adds one token.
    pub(super) fn extend(&mut self, bytes: &[u8], may_mark: bool) {
        self.tokens_before.drain(..self.read);
        self.bytes.drain(..self.read);
        self.may_mark.drain(..std::mem::take(&mut self.read));
        self.bytes.extend(bytes);
        self.may_mark.resize(self.bytes.len(), may_mark);
        self.tokens_before.resize(self.bytes.len(), self.tokens);
        self.tokens = self.tokens.saturating_add((!bytes.is_empty()).into());
    }

    pub(super) fn extend_text(&mut self, text: &str) {
        self.has_text = true;
        self.extend(text.as_bytes(), true);
    }

    /// How many tokens have been read to their end.
    pub(super) fn tokens_read(&self) -> u32 {
        self.tokens_before.get(self.read).copied().unwrap_or(self.tokens)
    }

    /// How many have been read at least in part, unless that is unknown.
    pub(super) fn tokens_begun(&self) -> Option<u32> {
        (!self.has_text).then_some(self.tokens_begun)
    }

    pub(super) fn starts_with(&self, any: &[Template]) -> bool {
        any.iter().any(|template| matches!(self.fit(template, 0), Fit::Whole(_)))
    }

    pub(super) fn rest(&self) -> &[u8] {
        &self.bytes[self.read..]
    }

    pub(super) fn skip(&mut self, length: usize) {
        self.read += length;
        if length > 0 {
            self.tokens_begun = self.tokens_before[self.read - 1].saturating_add(1);
        }
    }

    pub(super) fn skip_line_feeds(&mut self) {
        self.skip(self.rest().iter().take_while(|&&byte| byte == b'\n').count());
    }

    /// Reads `length` bytes, but holds back a last character whose other bytes have not arrived.
    pub(super) fn take(&mut self, mut length: usize) -> String {
        let rest = self.rest();
        if length == rest.len() && !self.has_ended {
            length -= rest.utf8_chunks().last().map_or(0, |chunk| chunk.invalid().len());
        }
        let text = String::from_utf8_lossy(&rest[..length]).into_owned();
        self.skip(length);
        text
    }

    pub(super) fn fit(&self, template: &Template, offset: usize) -> Fit {
        let start = self.read + offset;
        template.fit(&self.bytes[start..], |at| self.may_mark[start + at])
    }

    /// Reads the longest of the options that stands next.
    pub(super) fn expect<'t, T>(
        &mut self,
        options: impl IntoIterator<Item = (&'t Template, T)>,
    ) -> Result<T, Halt> {
        let (mut longest, mut may_grow) = (None, false);
        for (template, meaning) in options {
            match self.fit(template, 0) {
                Fit::Whole(length) if longest.as_ref().is_none_or(|(most, _)| length > *most) => {
                    longest = Some((length, meaning));
                }
                fit => may_grow |= fit == Fit::Partial,
            }
        }
        match longest {
            Some((length, meaning))
                if !may_grow || self.has_ended && length == self.rest().len() =>
            {
                self.skip(length);
                Ok(meaning)
            }
            _ if may_grow => Err(Halt::NeedsMore),
            _ => Err(Halt::Malformed),
        }
    }

    /// Reads the text before the first of `ends`, or as much as is known to be before it.
    /// Also returns whether one stands next.
    pub(super) fn take_until(&mut self, ends: &[Template]) -> (String, bool) {
        let stop = (0..self.rest().len()).find_map(|offset| {
            let has =
                |wanted: fn(Fit) -> bool| ends.iter().any(|end| wanted(self.fit(end, offset)));
            let is_whole = has(|fit| matches!(fit, Fit::Whole(_)));
            (is_whole || !self.has_ended && has(|fit| fit == Fit::Partial))
                .then_some((offset, is_whole))
        });
        let (length, is_found) = stop.unwrap_or((self.rest().len(), false));
        (self.take(length), is_found)
    }
}
