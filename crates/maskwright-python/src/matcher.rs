//! One sequence's place in a grammar.

use std::sync::{Mutex, MutexGuard, TryLockError};

use maskwright::MatchError;
use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;

use crate::arguments::{Count, DraftTree, HostIds, Many, Token, integers};
use crate::array;
use crate::errors::{Error, Result};
use crate::interpreter::{detached, guarded};
use crate::mask::Mask;

/// Follows one sequence through a `Grammar`, and says which tokens may come next.
///
/// An allowed token always leaves a way to finish, so a mask is never empty. A refused token or a
/// `MatchError` changes nothing. Any thread may use a matcher, but only one at a time.
#[pyclass(module = "maskwright", frozen, weakref)]
pub(crate) struct Matcher(Mutex<maskwright::Matcher>);

impl From<maskwright::Matcher> for Matcher {
    fn from(matcher: maskwright::Matcher) -> Self {
        Self(Mutex::new(matcher))
    }
}

impl Matcher {
    /// Never waits: the holder may be this very thread, or one that a fork left behind.
    #[inline]
    pub(crate) fn lock(&self) -> Result<MutexGuard<'_, maskwright::Matcher>> {
        self.0.try_lock().map_err(|error| match error {
            TryLockError::Poisoned(_) => Error::Panic(Box::new("it broke this matcher earlier")),
            TryLockError::WouldBlock => Error::Python(PyRuntimeError::new_err(
                "the matcher is already in use, by another thread or twice in one batch; \
                 give each sequence its own clone",
            )),
        })
    }

    /// Keeps the GIL: a step is over sooner than another thread could wake.
    #[inline]
    fn step<T>(
        &self,
        work: impl FnOnce(&mut maskwright::Matcher) -> Result<T, MatchError>,
    ) -> Result<T> {
        guarded(|| Ok(work(&mut *self.lock()?)?))
    }

    fn without_gil<T: Send>(
        &self,
        py: Python<'_>,
        work: impl FnOnce(&mut maskwright::Matcher) -> Result<T, MatchError> + Send,
    ) -> Result<T> {
        detached(py, || self.step(work))
    }
}

#[pymethods]
impl Matcher {
    /// Overwrites `row` with the tokens that may come next, with no copy.
    ///
    /// `row` is a NumPy array, a torch CPU tensor or any other writable buffer of at least
    /// `Vocabulary.mask_words` 32-bit words; further words become zero. Token `t` is allowed if bit
    /// `t & 31` of word `t >> 5` is set. Given a batch of rows, `index` says which to fill.
    #[pyo3(signature = (row, index=None))]
    fn fill_mask(&self, row: &Bound<'_, PyAny>, index: Option<Count>) -> Result<()> {
        array::borrow(row, |mut array| {
            let row = array.row_mut(array.row_index(index.map(|Count(index)| index))?)?;
            self.step(|matcher| matcher.fill_mask(row))
        })
    }

    /// The tokens that may come next, as a new `Mask`.
    fn mask(&self) -> Result<Mask> {
        self.step(|matcher| Ok(Mask { words: matcher.mask()?.words().to_vec() }))
    }

    /// Moves past a token if it is allowed, and says whether it was.
    fn accept(&self, token: Token) -> Result<bool> {
        self.step(|matcher| matcher.accept(token.0))
    }

    /// Whether a token may come next. This computes no mask, unless the end of a budget is near.
    fn allows(&self, token: Token) -> Result<bool> {
        self.step(|matcher| matcher.allows(token.0))
    }

    /// Whether the text so far is complete and valid, so that a stop token is allowed.
    fn can_stop(&self) -> Result<bool> {
        self.step(|matcher| Ok(matcher.can_stop()))
    }

    /// Whether a stop token has ended the text. From then on only stop tokens are allowed.
    fn is_stopped(&self) -> Result<bool> {
        self.step(|matcher| Ok(matcher.is_stopped()))
    }

    /// How many tokens have been accepted, stop tokens included.
    fn token_count(&self) -> Result<usize> {
        self.step(|matcher| Ok(matcher.token_count()))
    }

    /// Takes back the last `count` tokens, stop tokens included, in constant time.
    fn rollback(&self, count: Count) -> Result<()> {
        self.step(|matcher| matcher.rollback(count.0))
    }

    /// Goes back to before the first token.
    fn reset(&self) -> Result<()> {
        self.step(|matcher| {
            matcher.reset();
            Ok(())
        })
    }

    /// Moves past all of the tokens if all are allowed, and otherwise past none.
    fn accept_all(&self, tokens: Many<Token>) -> Result<bool> {
        self.step(|matcher| matcher.accept_all(&tokens.ids()))
    }

    /// Moves to the end of `tokens`, which are all that the sequence has generated, by rolling back
    /// to the first that differs and accepting from there.
    ///
    /// Returns how many of them are now accepted. That is less than all if one is refused, and the
    /// matcher then stands just before it. An id beyond the vocabulary, or below 0, counts as refused.
    fn move_to(&self, tokens: HostIds) -> Result<usize> {
        self.step(|matcher| matcher.move_to(&tokens.0))
    }

    /// How many of the tokens, from the first, could be accepted. Changes nothing.
    fn acceptable_prefix(&self, tokens: Many<Token>) -> Result<usize> {
        self.step(|matcher| matcher.acceptable_prefix(&tokens.ids()))
    }

    /// Fills a row of `masks` for each node of a tree of drafts, with what may follow that node.
    ///
    /// A node is `(token, parent)`: the index of an earlier node, or `None` after the accepted
    /// text. Returns, by node, whether it and all its ancestors are allowed. The others' rows are
    /// empty. Changes nothing.
    fn fill_draft_masks(&self, tree: DraftTree, masks: &Bound<'_, PyAny>) -> Result<Vec<bool>> {
        let py = masks.py();
        array::borrow(masks, |mut masks| {
            let (row_words, rows) = (masks.columns(), masks.all_mut()?);
            self.without_gil(py, |matcher| matcher.fill_draft_masks(&tree.0, rows, row_words))
        })
    }

    /// The bytes that every valid continuation begins with, up to 4,096 of them.
    fn forced_bytes(&self) -> Result<Vec<u8>> {
        self.step(maskwright::Matcher::forced_bytes)
    }

    /// Tokens that can be accepted, and fed to the model, without sampling.
    ///
    /// They are the forced text as the vocabulary's `encode` splits it. The last ones are held back
    /// if a longer token could run on from them.
    fn forced_tokens(&self, py: Python<'_>) -> Result<Vec<u32>> {
        let tokens = self.step(maskwright::Matcher::forced_tokens);
        // Rust's encoders cannot fail, so `encode` leaves its exception with the interpreter.
        PyErr::take(py).map_or(tokens.map(integers), |error| Err(error.into()))
    }

    /// Whether a token is refused for the budget alone.
    ///
    /// If the model's first choice ever was, the output is valid but is not what the model meant
    /// to write: report it as cut short.
    fn exceeds_budget(&self, token: Token) -> Result<bool> {
        self.step(|matcher| matcher.exceeds_budget(token.0))
    }

    /// A budget, the stop token included, that is enough to finish from here. It is an upper bound:
    /// the shortest ending may take fewer tokens.
    fn tokens_needed(&self, py: Python<'_>) -> Result<usize> {
        self.without_gil(py, maskwright::Matcher::tokens_needed)
    }

    /// The tokens of one short ending, without the stop token: none if the text may stop now.
    fn ending(&self, py: Python<'_>) -> Result<Vec<u32>> {
        self.without_gil(py, maskwright::Matcher::ending).map(integers)
    }

    /// An independent matcher at the same place, in constant time. `copy.copy` does the same.
    fn clone(&self) -> Result<Self> {
        self.step(|matcher| Ok(matcher.clone().into()))
    }

    fn __copy__(&self) -> Result<Self> {
        self.clone()
    }

    fn __deepcopy__(&self, _memo: &Bound<'_, PyAny>) -> Result<Self> {
        self.clone()
    }

    fn __repr__(&self) -> String {
        let tokens = self.token_count();
        tokens
            .map_or_else(|_| "<Matcher>".into(), |count| format!("<Matcher after {count} tokens>"))
    }

    /// Lets the tests see what becomes of a panic, which no input is known to cause.
    #[cfg(debug_assertions)]
    fn _panic(&self) -> Result<()> {
        self.step(|_| panic!("asked to panic"))
    }
}
