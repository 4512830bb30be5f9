//! Runs Rust code so that neither a panic nor a fork can harm the interpreter.
//!
//! A forked child has only the thread that forked, so a lock that any other held stays locked.
//! Python forks while holding the GIL, which rules out every call but those that released it.
//! A fork therefore waits for those, and until it is over, new calls keep the GIL.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;
use std::thread;
use std::time::Duration;

use pyo3::prelude::*;
use pyo3::types::IntoPyDict;

use crate::errors::{Error, Result};

/// How many calls are running without the GIL.
static DETACHED_CALLS: AtomicUsize = AtomicUsize::new(0);
/// How many threads are about to fork.
static FORKS: AtomicUsize = AtomicUsize::new(0);

/// Turns a panic into an `Exception`. PyO3's own is a `BaseException`, which servers do not catch.
#[inline]
pub(crate) fn guarded<T>(work: impl FnOnce() -> Result<T>) -> Result<T> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::Panic(panic)))
}

/// As [`guarded`], while other Python threads run. `work` must never wait for the GIL.
pub(crate) fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T> + Send,
) -> Result<T> {
    if FORKS.load(SeqCst) > 0 {
        return guarded(work);
    }
    DETACHED_CALLS.fetch_add(1, SeqCst);
    py.detach(|| {
        let result = guarded(work);
        DETACHED_CALLS.fetch_sub(1, SeqCst);
        result
    })
}

pub(crate) fn watch_forks(module: &Bound<'_, PyModule>) -> PyResult<()> {
    // A system that cannot fork has no such function.
    let Some(register) = module.py().import("os")?.getattr_opt("register_at_fork")? else {
        return Ok(());
    };
    let hooks = [
        ("before", wrap_pyfunction!(before_fork, module)?),
        ("after_in_parent", wrap_pyfunction!(after_fork_in_parent, module)?),
        ("after_in_child", wrap_pyfunction!(after_fork_in_child, module)?),
    ];
    register.call((), Some(&hooks.into_py_dict(module.py())?)).map(drop)
}

#[pyfunction]
fn before_fork() {
    FORKS.fetch_add(1, SeqCst);
    while DETACHED_CALLS.load(SeqCst) > 0 {
        thread::sleep(Duration::from_micros(100));
    }
}

#[pyfunction]
fn after_fork_in_parent() {
    // A fork that began before this module was imported was never counted.
    FORKS.update(SeqCst, SeqCst, |forks| forks.saturating_sub(1));
}

#[pyfunction]
fn after_fork_in_child() {
    FORKS.store(0, SeqCst);
}
