//! torch's tensors, through DLPack, so that torch is neither linked nor imported.
//!
//! DLPack's table of C functions describes a tensor in tens of nanoseconds. An older torch lacks
//! it, and a subclass may not keep its data where the table says: those go through `__dlpack__`,
//! which takes microseconds.

use std::ffi::{CStr, c_int, c_void};
use std::marker::PhantomData;
use std::mem::MaybeUninit;
use std::sync::OnceLock;

use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::ffi;
use pyo3::prelude::*;
use pyo3::types::PyCapsule;

use super::{Array, Element, Shape};
use crate::errors::Result;

/// `kDLCPU`, and the pinned memory of `kDLCUDAHost` and `kDLROCMHost`.
const HOST_DEVICES: [i32; 3] = [1, 3, 11];
const NOT_PLAIN: &str = "expected a dense tensor on the CPU";

/// `DLTensor`.
#[repr(C)]
#[derive(Clone, Copy)]
struct Tensor {
    data: *mut u8,
    device_type: i32,
    device_id: i32,
    dimensions: i32,
    type_code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    /// In elements.
    strides: *const i64,
    byte_offset: u64,
}

/// `DLPackExchangeAPI` in major version 1, as far as `dltensor_from_py_object_no_sync`.
#[repr(C)]
struct ExchangeTable {
    major_version: u32,
    minor_version: u32,
    unused: [*const c_void; 4],
    describe: Option<Describe>,
}

type Describe = unsafe extern "C" fn(*mut ffi::PyObject, *mut Tensor) -> c_int;

struct Torch {
    tensor_class: Py<PyAny>,
    describe: Option<Describe>,
}

pub(super) fn borrow<T>(
    object: &Bound<'_, PyAny>,
    work: impl FnOnce(Array<'_>) -> Result<T>,
) -> Result<T> {
    let torch = Torch::get(object.py())?;
    let capsule;
    let tensor = match torch {
        Some(Torch { tensor_class, describe: Some(describe) })
            if object.get_type_ptr().cast() == tensor_class.as_ptr() =>
        {
            let mut tensor = MaybeUninit::uninit();
            // SAFETY: the object is alive and of the table's class, and this thread is attached.
            if unsafe { describe(object.as_ptr(), tensor.as_mut_ptr()) } != 0 {
                let error = PyValueError::new_err(NOT_PLAIN);
                error.set_cause(object.py(), PyErr::take(object.py()));
                return Err(error.into());
            }
            // SAFETY: the call succeeded.
            unsafe { tensor.assume_init() }
        }
        Some(torch) if object.is_instance(torch.tensor_class.bind(object.py()))? => {
            capsule = object.call_method0("__dlpack__")?;
            // SAFETY: such a capsule holds a `DLManagedTensor`, which begins with a `DLTensor`.
            unsafe { *contents(&capsule, c"dltensor")?.cast() }
        }
        _ => {
            let given = object.get_type().name()?;
            let message =
                format!("expected a NumPy array, a torch tensor or a buffer, not {given}");
            return Err(PyTypeError::new_err(message).into());
        }
    };
    work(tensor.array()?)
}

impl Torch {
    /// `None` until someone else has imported torch.
    #[inline]
    fn get(py: Python<'_>) -> PyResult<Option<&'static Self>> {
        static TORCH: OnceLock<Torch> = OnceLock::new();
        if let Some(torch) = TORCH.get() {
            return Ok(Some(torch));
        }
        // Python runs outside the lock, since it may switch threads or fork.
        Ok(Self::find(py)?.map(|torch| TORCH.get_or_init(|| torch)))
    }

    #[cold]
    fn find(py: Python<'_>) -> PyResult<Option<Self>> {
        let module = py.import("sys")?.getattr("modules")?.call_method1("get", ("torch",))?;
        let Some(class) = module.getattr_opt("Tensor")? else { return Ok(None) };
        let capsule = class.getattr_opt("__dlpack_c_exchange_api__")?;
        let table = capsule.and_then(|capsule| contents(&capsule, c"dlpack_exchange_api").ok());
        let describe = table.map(<*mut c_void>::cast::<ExchangeTable>).and_then(|table| {
            // SAFETY: a table lives as long as the process, and begins with its version.
            unsafe { if (*table).major_version == 1 { (*table).describe } else { None } }
        });
        Ok(Some(Self { tensor_class: class.unbind(), describe }))
    }
}

fn contents(capsule: &Bound<'_, PyAny>, name: &CStr) -> PyResult<*mut c_void> {
    Ok(capsule.cast::<PyCapsule>()?.pointer_checked(Some(name))?.as_ptr())
}

impl Tensor {
    #[inline]
    fn array(&self) -> PyResult<Array<'_>> {
        if !HOST_DEVICES.contains(&self.device_type) {
            return Err(PyValueError::new_err(NOT_PLAIN));
        }
        let element = match (self.type_code, self.bits, self.lanes) {
            (0 | 1, 32, 1) => Element::Word,
            (2, 16, 1) => Element::F16,
            (2, 32, 1) => Element::F32,
            (2, 64, 1) => Element::F64,
            (4, 16, 1) => Element::Bf16,
            _ => Element::Other,
        };
        let item_bytes = usize::from(self.bits / 8);
        let in_bytes = |stride: i64| (stride as isize).wrapping_mul(item_bytes as isize);
        let shape = Shape::new(
            self.dimensions,
            item_bytes,
            // SAFETY: `shape` has an entry for each dimension, and no Python has run since.
            |axis| unsafe { *self.shape.add(axis) } as usize,
            // SAFETY: so has `strides`, if it is there.
            |axis| (!self.strides.is_null()).then(|| in_bytes(unsafe { *self.strides.add(axis) })),
        )?;
        let data = self.data.wrapping_add(self.byte_offset as usize);
        Ok(Array { data, element, is_writable: true, shape, owner: PhantomData })
    }
}
