//! Reading masks, and applying them to logits.

use half::{bf16, f16};
use maskwright::TokenId;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyIterator, PyList};

use crate::arguments::integers;
use crate::array::{self, Array, Element};
use crate::errors::Result;
use crate::interpreter::guarded;

/// A set of token ids, which supports `in`, `len` and iteration in order of id.
///
/// `Matcher.mask` makes one. `Mask(row)` copies a row that `Matcher.fill_mask` has filled.
#[pyclass(module = "maskwright", frozen, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Mask {
    /// The 32-bit words: token `t` is allowed if bit `t & 31` of word `t >> 5` is set.
    #[pyo3(get)]
    pub(crate) words: Vec<u32>,
}

impl Mask {
    pub(crate) fn view(&self) -> maskwright::Mask<'_> {
        maskwright::Mask::new(&self.words)
    }
}

#[pymethods]
impl Mask {
    #[new]
    fn new(row: &Bound<'_, PyAny>) -> Result<Self> {
        array::borrow(row, |row| Ok(Self { words: row.row(row.row_index(None)?)?.to_vec() }))
    }

    /// Sets the logit of every token that is not allowed to -inf, in one row on the CPU.
    fn apply(&self, logits: &Bound<'_, PyAny>) -> Result<()> {
        array::borrow(logits, |mut logits| {
            let row = logits.row_index(None)?;
            guarded(|| apply(self.view(), &mut logits, row))
        })
    }

    fn __contains__(&self, token: i64) -> bool {
        u32::try_from(token).is_ok_and(|token| self.view().contains(TokenId(token)))
    }

    fn __len__(&self) -> usize {
        self.view().count()
    }

    fn __iter__<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyIterator>> {
        PyList::new(py, integers(self.view().iter()))?.try_iter()
    }

    fn __repr__(&self) -> String {
        format!("<Mask of {} tokens>", self.__len__())
    }
}

pub(crate) fn apply(mask: maskwright::Mask<'_>, logits: &mut Array<'_>, row: usize) -> Result<()> {
    match logits.element {
        Element::F32 => mask.apply(logits.row_mut::<f32>(row)?),
        Element::F16 => mask.apply(logits.row_mut::<f16>(row)?),
        Element::Bf16 => mask.apply(logits.row_mut::<bf16>(row)?),
        // No model computes these, but they are NumPy's default.
        Element::F64 => (0..)
            .zip(logits.row_mut::<f64>(row)?)
            .filter(|&(token, _)| !mask.contains(TokenId(token)))
            .for_each(|(_, logit)| *logit = f64::NEG_INFINITY),
        _ => return Err(PyTypeError::new_err("expected logits of a floating-point type").into()),
    }
    Ok(())
}
