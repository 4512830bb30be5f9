//! Masks for many sequences at once.

use std::process;
use std::sync::{Mutex, PoisonError};

use maskwright::BatchError;
use pyo3::exceptions::{PyRuntimeError, PyTypeError};
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arguments::{DraftTree, Many};
use crate::array;
use crate::errors::Result;
use crate::interpreter::detached;
use crate::mask::Mask;
use crate::matcher::Matcher;

/// Fills row `i` of `masks` for `matchers[i]`, without the GIL, and on threads if there are many.
///
/// `masks` is a contiguous array of 32-bit words. A matcher that fails does not hold up the others,
/// and its row allows only stop tokens. The first such error is raised at the end, and its
/// `details["failures"]` has them all, by index.
#[pyfunction]
pub(crate) fn fill_masks(matchers: Many<Py<Matcher>>, masks: &Bound<'_, PyAny>) -> Result<()> {
    let py = masks.py();
    array::borrow(masks, |mut masks| {
        let (row_words, rows) = (masks.columns(), masks.all_mut()?);
        detached(py, || {
            let locks = matchers.0.iter().map(|matcher| matcher.get().lock());
            let mut locks = locks.collect::<Result<Vec<_>>>()?;
            let mut matchers = Vec::from_iter(locks.iter_mut().map(|lock| &mut **lock));
            on_own_threads(matchers.len(), || {
                maskwright::fill_masks(&mut matchers, rows, row_words)
            })
        })
    })
}

/// The masks of one step, for `apply_masks`, kept as shared sets and differences.
///
/// Each row is a `Matcher`, whose mask is computed now; a `Mask`; or `None`, for logits that are to
/// be left alone. The batch stays valid when its matchers move on.
#[pyclass(module = "maskwright")]
#[derive(Default)]
pub(crate) struct MaskBatch(pub(crate) maskwright::MaskBatch);

/// What a row of a batch is made from.
enum Row {
    Matcher(Py<Matcher>),
    Mask(Py<Mask>),
    Unconstrained,
}

impl FromPyObject<'_, '_> for Row {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        if let Ok(matcher) = object.cast_exact::<Matcher>() {
            Ok(Self::Matcher(matcher.to_owned().unbind()))
        } else if let Ok(mask) = object.cast_exact::<Mask>() {
            Ok(Self::Mask(mask.to_owned().unbind()))
        } else if object.is_none() {
            Ok(Self::Unconstrained)
        } else {
            let given = object.get_type().name()?;
            Err(PyTypeError::new_err(format!("expected a Matcher, a Mask or None, not {given}")))
        }
    }
}

#[pymethods]
impl MaskBatch {
    #[new]
    #[pyo3(signature = (rows=None))]
    fn new(py: Python<'_>, rows: Option<Many<Row>>) -> Result<Self> {
        let mut batch = Self::default();
        rows.map_or(Ok(()), |rows| batch.extend(py, rows))?;
        Ok(batch)
    }

    /// Appends rows, without the GIL, and on threads if there are many.
    ///
    /// If a matcher fails, every row is still appended, and the error is as from `fill_masks`.
    fn extend(&mut self, py: Python<'_>, rows: Many<Row>) -> Result<()> {
        let (batch, rows) = (&mut self.0, &rows.0);
        detached(py, || {
            let locks = rows.iter().map(|row| match row {
                Row::Matcher(matcher) => matcher.get().lock().map(Some),
                _ => Ok(None),
            });
            let mut locks = locks.collect::<Result<Vec<_>>>()?;
            let mut matchers = Vec::from_iter(locks.iter_mut().map(Option::as_deref_mut));
            let first_row = batch.len();
            let result = on_own_threads(rows.len(), || batch.extend(&mut matchers));
            for (index, row) in (first_row..batch.len()).zip(rows) {
                if let Row::Mask(mask) = row {
                    batch.set_mask(index, mask.get().view());
                }
            }
            result
        })
    }

    /// Appends a row for each node of a tree of drafts, as `Matcher.fill_draft_masks` fills them,
    /// and returns the same.
    fn extend_with_drafts(
        &mut self,
        py: Python<'_>,
        matcher: &Matcher,
        tree: DraftTree,
    ) -> Result<Vec<bool>> {
        let batch = &mut self.0;
        detached(py, || Ok(batch.push_drafts(&mut *matcher.lock()?, &tree.0)?))
    }

    /// Overwrites row `i` of `masks` with row `i` as bits. An unconstrained row gets all ones.
    fn fill(&self, masks: &Bound<'_, PyAny>) -> Result<()> {
        array::borrow(masks, |mut masks| {
            for index in 0..self.0.len() {
                let words = masks.row_mut(index)?;
                match self.0.row(index) {
                    Some(mask) => mask.fill(words),
                    None => words.fill(u32::MAX),
                }
            }
            Ok(())
        })
    }

    fn __len__(&self) -> usize {
        self.0.len()
    }

    fn __repr__(&self) -> String {
        format!("<MaskBatch of {} rows>", self.0.len())
    }
}

/// Runs `work`, which would otherwise give a batch of so many rows to rayon's global threads.
fn on_own_threads(rows: usize, work: impl FnOnce() -> Result<(), BatchError> + Send) -> Result<()> {
    let is_parallel = rows >= maskwright::Matcher::MIN_PARALLEL_BATCH;
    Ok(if is_parallel { pool()?.install(work) } else { work() }?)
}

/// This process's threads. Rayon's global pool would wait forever for those lost in a fork.
fn pool() -> PyResult<&'static ThreadPool> {
    static POOL: Mutex<Option<(u32, &ThreadPool)>> = Mutex::new(None);
    let mut current = POOL.lock().unwrap_or_else(PoisonError::into_inner);
    if let Some((owner, pool)) = *current
        && owner == process::id()
    {
        return Ok(pool);
    }
    let pool = ThreadPoolBuilder::new().thread_name(|index| format!("maskwright-{index}")).build();
    let pool = pool.map_err(|error| PyRuntimeError::new_err(format!("no threads: {error}")))?;
    Ok(current.insert((process::id(), Box::leak(Box::new(pool)))).1)
}
