//! A compiled constraint.

use maskwright::MatcherOptions;
use pyo3::prelude::*;

use crate::arguments::{Count, Many, Token};
use crate::errors::Result;
use crate::explanation::explanation;
use crate::interpreter::{detached, guarded};
use crate::matcher::Matcher;
use crate::vocabulary::Vocabulary;

/// A constraint compiled for one vocabulary. It is immutable, so threads may share it.
#[pyclass(module = "maskwright", frozen, weakref)]
pub(crate) struct Grammar {
    pub(crate) grammar: maskwright::Grammar,
    /// The vocabulary that the masks are over.
    #[pyo3(get)]
    pub(crate) vocabulary: Py<Vocabulary>,
}

#[pymethods]
impl Grammar {
    /// Starts a sequence.
    ///
    /// With `max_tokens`, it ends, valid, within that many tokens, the stop token included. That
    /// can shorten a value: see `Matcher.exceeds_budget`. `stop_tokens` replace the vocabulary's.
    #[pyo3(signature = (max_tokens=None, *, stop_tokens=None))]
    fn matcher(
        &self,
        py: Python<'_>,
        max_tokens: Option<Count>,
        stop_tokens: Option<Many<Token>>,
    ) -> Result<Matcher> {
        let mut options = MatcherOptions::default();
        options.max_tokens = max_tokens.map(|Count(count)| count);
        options.stop_tokens = stop_tokens.map(Many::ids);
        let start = || Ok(self.grammar.matcher_with(&options)?.into());
        // A grammar's first budget prices the whole of it, which is as much work as a compile.
        if options.max_tokens.is_some() { detached(py, start) } else { guarded(start) }
    }

    /// What the constraint became: the keys, values and rules that are offered, the branches that
    /// were dropped, what was read loosely, and what is only an annotation.
    ///
    /// Print the `Explanation`, or read its fields. It is worked out on each call, without the GIL.
    fn explain<'py>(&self, py: Python<'py>) -> Result<Bound<'py, PyAny>> {
        Ok(explanation(py, &detached(py, || Ok(self.grammar.explain()?))?)?)
    }

    /// The first few texts that the constraint offers and that the vocabulary has no tokens for.
    /// The branches that need them are left out.
    #[getter]
    fn unwritable_texts(&self) -> Vec<String> {
        self.grammar.unwritable_texts().to_vec()
    }

    /// The memory that the grammar keeps alive, apart from its vocabulary and compiler's caches.
    #[getter]
    fn size_bytes(&self) -> usize {
        self.grammar.size_bytes()
    }

    fn __repr__(&self) -> String {
        format!("<Grammar of {} bytes>", self.size_bytes())
    }
}
