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
    /// By byte, whether a marker may begin there. One that was spelled in pieces may not.
    may_mark: Vec<bool>,
    read: usize,
    pub(super) has_ended: bool,
}

impl Input {
    pub(super) fn extend(&mut self, bytes: &[u8], may_mark: bool) {
        self.bytes.drain(..self.read);
        self.may_mark.drain(..std::mem::take(&mut self.read));
        self.bytes.extend(bytes);
        self.may_mark.resize(self.bytes.len(), may_mark);
    }

    pub(super) fn rest(&self) -> &[u8] {
        &self.bytes[self.read..]
    }

    pub(super) fn skip(&mut self, length: usize) {
        self.read += length;
    }

    pub(super) fn skip_line_feeds(&mut self) {
        self.skip(self.rest().iter().take_while(|&&byte| byte == b'\n').count());
    }

    /// Reads `length` bytes, short of any character that is still arriving.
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
