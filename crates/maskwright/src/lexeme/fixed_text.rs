//! Whether, and how, the vocabulary can write a fixed text such as a key or a grammar's keyword.
//!
//! Invariant: a text that is found unwritable, or writable only through compound tokens, is noted
//! in the lexicon's coverage.

use super::decoder::Encoding;
use super::lexicon::Lexicon;
use crate::error::{CompileError, CompileErrorKind};

impl Lexicon {
    /// Whether tokens can write a fixed text.
    pub(crate) fn can_write(&self, text: &str) -> bool {
        self.covers(text, text.as_bytes())
    }

    /// Whether each of the text's characters that `must_be_raw` can be written by itself, with no
    /// escape and no compound token. If not, the text is noted as left out.
    pub(crate) fn can_write_each(&self, text: &str, must_be_raw: impl Fn(char) -> bool) -> bool {
        let has = |c: char| self.alphabet().has(c.encode_utf8(&mut [0; 4]).as_bytes());
        let is_writable = text.chars().filter(|&c| must_be_raw(c)).all(has);
        if !is_writable {
            self.coverage.borrow_mut().leave_out(text);
        }
        is_writable
    }

    /// Appends a string's spelling, without its opening quote but with its closing one.
    ///
    /// If compound tokens can write the string unescaped, that spelling is used. But a string that
    /// `is_compared` byte for byte with freely written ones must have the canonical spelling that
    /// they are stored in.
    pub(crate) fn spell(&self, text: &str, is_compared: bool, into: &mut Vec<u8>) {
        let (alphabet, start) = (self.alphabet(), into.len());
        if !is_compared && !alphabet.compounds().is_empty() {
            alphabet.spell_plainly(text, into);
            if alphabet.can_tokenize(&into[start..]) {
                return;
            }
            into.truncate(start);
        }
        alphabet.spell(text, into);
    }

    /// Whether tokens can write what [`Self::spell`] gives.
    pub(crate) fn can_spell(&self, text: &str, is_compared: bool) -> bool {
        if self.alphabet().has_every_char(Encoding::Json) && self.alphabet().compounds().is_empty()
        {
            return true;
        }
        let mut spelled = Vec::new();
        self.spell(text, is_compared, &mut spelled);
        self.has_marks("\"") && self.covers(text, &spelled)
    }

    /// Whether tokens can write `bytes`, which spell `text`.
    fn covers(&self, text: &str, bytes: &[u8]) -> bool {
        if self.alphabet().has(bytes) {
            return true;
        }
        let (is_writable, mut coverage) =
            (self.alphabet().can_tokenize(bytes), self.coverage.borrow_mut());
        match is_writable {
            true => _ = coverage.by_compounds.get_or_insert_with(|| text.into()),
            false => coverage.leave_out(text),
        }
        is_writable
    }

    /// Turns "unsatisfiable" into "unwritable" if texts were left out for want of tokens.
    pub(crate) fn blame_vocabulary(&self, error: CompileError) -> CompileError {
        match (error.kind(), self.coverage.borrow().unwritable.first()) {
            (CompileErrorKind::Unsatisfiable, Some(text)) => CompileError::new(
                error.location().clone(),
                CompileErrorKind::Unwritable { text: text.clone() },
            ),
            _ => error,
        }
    }
}
