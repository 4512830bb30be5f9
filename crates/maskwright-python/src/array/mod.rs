//! The caller's arrays and tensors as slices, with no copy. All of the crate's `unsafe` is here.
//!
//! A pointer is fetched afresh for each call, and cannot outlive it. As with any NumPy or torch
//! operation, the caller must keep other threads off the array until the call returns.

mod buffer;
mod tensor;

use std::marker::PhantomData;
use std::ops::Range;
use std::{ptr, slice};

use half::{bf16, f16};
use pyo3::exceptions::{PyIndexError, PyTypeError, PyValueError};
use pyo3::prelude::*;

use crate::errors::Result;

/// What an array holds.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Element {
    Byte,
    /// 32 bits, signed or not.
    Word,
    F16,
    Bf16,
    F32,
    F64,
    Other,
}

/// The Rust type of an [`Element`].
///
/// # Safety
///
/// It must have that element's size, and every pattern of bits must be a value.
pub(crate) unsafe trait Item {
    const ELEMENT: Element;
    const NAME: &str;
}

macro_rules! items {
    ($($item:ty: $element:ident $name:literal),*) => {$(
        // SAFETY: each is a plain number of the size that its element says.
        unsafe impl Item for $item {
            const ELEMENT: Element = Element::$element;
            const NAME: &str = $name;
        }
    )*};
}

items! {
    u8: Byte "bytes", u32: Word "int32 or uint32", f16: F16 "float16", bf16: Bf16 "bfloat16",
    f32: F32 "float32", f64: F64 "float64"
}

/// Rows of adjacent elements in main memory. An array of one dimension is one row.
pub(crate) struct Array<'a> {
    data: *mut u8,
    pub(crate) element: Element,
    is_writable: bool,
    shape: Shape,
    owner: PhantomData<&'a ()>,
}

// SAFETY: the memory is plain numbers, and its owner is held by `borrow`, on any thread.
unsafe impl Send for Array<'_> {}

/// Lends out the memory of a torch tensor, or of anything with the buffer protocol.
#[inline]
pub(crate) fn borrow<T>(
    object: &Bound<'_, PyAny>,
    work: impl FnOnce(Array<'_>) -> Result<T>,
) -> Result<T> {
    if buffer::is_exported_by(object) {
        buffer::borrow(object, work)
    } else {
        tensor::borrow(object, work)
    }
}

impl Array<'_> {
    pub(crate) fn rows(&self) -> usize {
        self.shape.rows
    }

    pub(crate) fn columns(&self) -> usize {
        self.shape.columns
    }

    /// The index of the row that is meant: the one given, or else the only one.
    #[inline]
    pub(crate) fn row_index(&self, index: Option<usize>) -> PyResult<usize> {
        index.or((self.rows() == 1).then_some(0)).ok_or_else(|| {
            PyValueError::new_err(format!("expected one row, but the array has {}", self.rows()))
        })
    }

    pub(crate) fn row<T: Item>(&self, index: usize) -> PyResult<&[T]> {
        let start = self.start_of::<T>(index)?;
        // SAFETY: `start_of` checked the type, the index and the alignment.
        Ok(unsafe { slice::from_raw_parts(start, self.columns()) })
    }

    #[inline]
    pub(crate) fn row_mut<T: Item>(&mut self, index: usize) -> PyResult<&mut [T]> {
        let start = self.start_of::<T>(index)?;
        self.check_writable()?;
        // SAFETY: as in `row`. The memory is writable, and `&mut self` lends out one row at a time.
        Ok(unsafe { slice::from_raw_parts_mut(start, self.columns()) })
    }

    /// Every row, one after another.
    pub(crate) fn all_mut<T: Item>(&mut self) -> PyResult<&mut [T]> {
        let Shape { rows, columns, row_stride, row_bytes } = self.shape;
        if rows == 0 {
            return Ok(&mut []);
        }
        let start = self.start_of::<T>(0)?;
        self.check_writable()?;
        if rows > 1 && row_stride != row_bytes as isize {
            return Err(PyValueError::new_err("the array's rows are not contiguous"));
        }
        // SAFETY: as in `row_mut`, and there is no gap between rows.
        Ok(unsafe { slice::from_raw_parts_mut(start, rows * columns) })
    }

    /// Whether the two may have memory in common, in which case neither may be written.
    pub(crate) fn overlaps(&self, other: &Array<'_>) -> bool {
        let (ours, theirs) = (self.addresses(), other.addresses());
        ours.start.max(theirs.start) < ours.end.min(theirs.end)
    }

    fn addresses(&self) -> Range<usize> {
        let Some(last_row) = self.rows().checked_sub(1) else { return 0..0 };
        let (first, last) = (self.data.addr(), self.address_of(last_row).addr());
        first.min(last)..first.max(last) + self.shape.row_bytes
    }

    #[inline]
    fn address_of(&self, row: usize) -> *mut u8 {
        self.data.wrapping_offset(self.shape.row_stride.wrapping_mul(row as isize))
    }

    #[inline]
    fn start_of<T: Item>(&self, row: usize) -> PyResult<*mut T> {
        let start = self.address_of(row).cast::<T>();
        if self.element != T::ELEMENT {
            Err(PyTypeError::new_err(format!("expected an array of {}", T::NAME)))
        } else if row >= self.rows() {
            Err(PyIndexError::new_err(format!("no row {row} in an array of {}", self.rows())))
        } else if self.columns() == 0 {
            Ok(ptr::dangling_mut())
        } else if self.data.is_null() || !start.is_aligned() {
            Err(PyValueError::new_err("the array's memory is misaligned, or missing"))
        } else {
            Ok(start)
        }
    }

    #[inline]
    fn check_writable(&self) -> PyResult<()> {
        if !self.is_writable {
            Err(PyValueError::new_err("the array is read-only"))
        } else if self.rows() > 1 && self.shape.row_stride.unsigned_abs() < self.shape.row_bytes {
            Err(PyValueError::new_err("the array's rows share memory"))
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Copy)]
struct Shape {
    rows: usize,
    columns: usize,
    row_bytes: usize,
    /// In bytes.
    row_stride: isize,
}

impl Shape {
    /// `length` and `stride` describe a dimension. Strides are in bytes, and `None` if packed.
    #[inline]
    fn new(
        dimensions: i32,
        item_bytes: usize,
        length: impl Fn(usize) -> usize,
        stride: impl Fn(usize) -> Option<isize>,
    ) -> PyResult<Self> {
        let (rows, last) = match dimensions {
            1 => (1, 0),
            2 => (length(0), 1),
            _ => {
                let message = format!("expected 1 or 2 dimensions, not {dimensions}");
                return Err(PyValueError::new_err(message));
            }
        };
        let columns = length(last);
        let is_strided = stride(last).is_some_and(|stride| stride != item_bytes as isize);
        if is_strided && rows > 0 && columns > 1 {
            return Err(PyValueError::new_err("the array is strided: a row must be contiguous"));
        }
        let row_bytes = columns * item_bytes;
        Ok(Self { rows, columns, row_bytes, row_stride: stride(0).unwrap_or(row_bytes as isize) })
    }
}
