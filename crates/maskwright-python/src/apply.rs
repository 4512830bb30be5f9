//! Applies masks to logits in main memory.

use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::arguments::{Count, Many};
use crate::array;
use crate::batch::MaskBatch;
use crate::errors::Result;
use crate::interpreter::{detached, guarded};
use crate::mask::apply;

/// The part of `maskwright.apply_masks` that serves the CPU. It has checked that the rows exist.
#[pyfunction]
pub(crate) fn apply_masks_on_cpu(
    logits: &Bound<'_, PyAny>,
    masks: &Bound<'_, PyAny>,
    rows: Many<Count>,
) -> Result<()> {
    let py = logits.py();
    if let Ok(batch) = masks.cast::<MaskBatch>() {
        let batch = &batch.try_borrow().map_err(PyErr::from)?.0;
        return array::borrow(logits, |mut logits| {
            let mut words = vec![0; logits.columns().div_ceil(32)];
            for_each_row(py, rows, move |row| {
                let Some(mask) = batch.row(row) else { return Ok(()) };
                mask.fill(&mut words);
                apply(maskwright::Mask::new(&words), &mut logits, row)
            })
        });
    }
    array::borrow(masks, |masks| {
        array::borrow(logits, |mut logits| {
            if logits.overlaps(&masks) {
                return Err(PyValueError::new_err("the logits and masks share memory").into());
            }
            for_each_row(py, rows, move |row| {
                apply(maskwright::Mask::new(masks.row(row)?), &mut logits, row)
            })
        })
    })
}

/// Releases the GIL if there is more than one row.
fn for_each_row(
    py: Python<'_>,
    rows: Many<Count>,
    mut work: impl FnMut(usize) -> Result<()> + Send,
) -> Result<()> {
    let is_batch = rows.0.len() > 1;
    let all = move || rows.0.into_iter().try_for_each(|Count(row)| work(row));
    if is_batch { detached(py, all) } else { guarded(all) }
}
