//! `maskwright._native`: the Rust API as Python classes.
//!
//! This crate converts arguments, results and errors, and decides when to release the GIL. It knows
//! nothing of constraints. The `///` comments on classes and methods are their Python docstrings.

mod apply;
mod arguments;
#[allow(unsafe_code)]
mod array;
mod batch;
mod compiler;
mod constraint;
mod errors;
mod explanation;
mod grammar;
mod interpreter;
mod mask;
mod matcher;
mod options;
mod reply;
mod tools;
mod vocabulary;

/// The native part of `maskwright`, which exports all that is public here.
// `interpreter` counts on the GIL to keep compiles from starting during a fork.
#[pyo3::pymodule(gil_used = true)]
mod _native {
    use pyo3::prelude::*;

    #[pymodule_export]
    use crate::{
        apply::apply_masks_on_cpu,
        batch::{MaskBatch, fill_masks},
        compiler::Compiler,
        constraint::{Cancellation, Constraint},
        grammar::Grammar,
        mask::Mask,
        matcher::Matcher,
        reply::ReplyParser,
        tools::{Tool, ToolFamily, ToolRequest},
        vocabulary::{Vocabulary, VocabularyBuilder},
    };

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        module.add("__version__", env!("CARGO_PKG_VERSION"))?;
        crate::interpreter::watch_forks(module)
    }
}
