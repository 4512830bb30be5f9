//! The buffer protocol: NumPy, `array`, `memoryview`, `mmap` and `ctypes`.
//!
//! PyO3's `PyBuffer` allocates, and attaches again to release. This does neither.

use std::ffi::CStr;
use std::marker::PhantomData;

use pyo3::exceptions::PyValueError;
use pyo3::ffi;
use pyo3::prelude::*;

use super::{Array, Element, Shape};
use crate::errors::Result;

const NATIVE_ORDER: u8 = if cfg!(target_endian = "little") { b'<' } else { b'>' };

#[inline]
pub(super) fn is_exported_by(object: &Bound<'_, PyAny>) -> bool {
    // SAFETY: the object is alive, and this thread is attached.
    unsafe { ffi::PyObject_CheckBuffer(object.as_ptr()) != 0 }
}

#[inline]
pub(super) fn borrow<T>(
    object: &Bound<'_, PyAny>,
    work: impl FnOnce(Array<'_>) -> Result<T>,
) -> Result<T> {
    // A view may point into itself, so it stays here until it is released.
    let mut view = ffi::Py_buffer::new();
    let view = &raw mut view;
    // SAFETY: the object is alive, this thread is attached, and `view` is there to be filled.
    if unsafe { ffi::PyObject_GetBuffer(object.as_ptr(), view, ffi::PyBUF_RECORDS_RO) } != 0 {
        return Err(PyErr::fetch(object.py()).into());
    }
    work(Export(view).array()?)
}

/// A filled view. Its exporter keeps the memory in place until this is dropped.
struct Export(*mut ffi::Py_buffer);

impl Export {
    #[inline]
    fn array(&self) -> PyResult<Array<'_>> {
        // SAFETY: the view is filled, and outlives `self`.
        let view = unsafe { &*self.0 };
        if view.ndim > 0 && view.shape.is_null() || !view.suboffsets.is_null() {
            return Err(PyValueError::new_err("the buffer is not a plain array"));
        }
        // SAFETY: a format is a C string.
        let format = (!view.format.is_null()).then(|| unsafe { CStr::from_ptr(view.format) });
        let shape = Shape::new(
            view.ndim,
            view.itemsize as usize,
            // SAFETY: `shape` has an entry for each dimension.
            |axis| unsafe { *view.shape.add(axis) } as usize,
            // SAFETY: so has `strides`, which `ctypes` leaves out.
            |axis| (!view.strides.is_null()).then(|| unsafe { *view.strides.add(axis) }),
        )?;
        Ok(Array {
            data: view.buf.cast(),
            element: element(format.map_or(b"B", CStr::to_bytes), view.itemsize),
            is_writable: view.readonly == 0,
            shape,
            owner: PhantomData,
        })
    }
}

impl Drop for Export {
    #[inline]
    fn drop(&mut self) {
        // SAFETY: the view is filled, and is released once, on the attached thread that asked.
        unsafe { ffi::PyBuffer_Release(self.0) }
    }
}

#[inline]
fn element(format: &[u8], item_bytes: isize) -> Element {
    let ([code] | [b'@' | b'=' | NATIVE_ORDER, code]) = format else { return Element::Other };
    match (code, item_bytes) {
        (b'i' | b'I' | b'l' | b'L', 4) => Element::Word,
        (b'e', 2) => Element::F16,
        (b'f', 4) => Element::F32,
        (b'd', 8) => Element::F64,
        (b'B', 1) => Element::Byte,
        _ => Element::Other,
    }
}
