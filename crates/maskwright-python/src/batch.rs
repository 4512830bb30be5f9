//! Masks for many sequences at once.

use std::process;
use std::sync::{Mutex, PoisonError};

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::arguments::Many;
use crate::array;
use crate::errors::Result;
use crate::interpreter::detached;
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
            let is_parallel = matchers.len() >= maskwright::Matcher::MIN_PARALLEL_BATCH;
            let mut fill = || maskwright::fill_masks(&mut matchers, rows, row_words);
            Ok(if is_parallel { pool()?.install(fill) } else { fill() }?)
        })
    })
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
