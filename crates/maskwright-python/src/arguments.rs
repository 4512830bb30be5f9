//! What Python may pass for a token, a count, a text or a schema.

use maskwright::{DraftNode, TokenId};
use pyo3::buffer::PyBuffer;
use pyo3::exceptions::{PyOverflowError, PyTypeError, PyUnicodeEncodeError, PyValueError};
use pyo3::prelude::*;
use pyo3::pybacked::PyBackedStr;
use pyo3::types::{PyList, PyString};

use crate::errors;

/// Any integer, a NumPy or torch scalar included.
pub(crate) struct Token(pub(crate) TokenId);

impl FromPyObject<'_, '_> for Token {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let id = unsigned(object, || errors::token_out_of_range(&object))?;
        Ok(Self(TokenId(id)))
    }
}

/// A size or an index.
pub(crate) struct Count(pub(crate) usize);

impl FromPyObject<'_, '_> for Count {
    type Error = PyErr;

    #[inline]
    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let misfit = || PyValueError::new_err(format!("{} is negative, or too large", *object));
        unsigned(object, misfit).map(Self)
    }
}

#[inline]
fn unsigned<'a, 'py, T: FromPyObject<'a, 'py, Error = PyErr>>(
    object: Borrowed<'a, 'py, PyAny>,
    misfit: impl FnOnce() -> PyErr,
) -> PyResult<T> {
    object.extract().map_err(|error: PyErr| {
        if error.is_instance_of::<PyOverflowError>(object.py()) { misfit() } else { error }
    })
}

/// The items of any iterable but a `str`, which would silently give its characters.
pub(crate) struct Many<T>(pub(crate) Vec<T>);

impl<'py, T: FromPyObjectOwned<'py>> FromPyObject<'_, 'py> for Many<T> {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, 'py, PyAny>) -> PyResult<Self> {
        if object.is_instance_of::<PyString>() {
            return Err(PyTypeError::new_err("expected a list, not one str"));
        }
        // Arrays and tensors are slow to iterate, above all on a GPU.
        let items = match !object.is_instance_of::<PyList>() && object.hasattr("tolist")? {
            true => object.call_method0("tolist")?.try_iter()?,
            false => object.try_iter()?,
        };
        items.map(|item| item?.extract().map_err(Into::into)).collect::<PyResult<_>>().map(Self)
    }
}

impl Many<Token> {
    pub(crate) fn ids(self) -> Vec<TokenId> {
        self.0.into_iter().map(|Token(id)| id).collect()
    }
}

/// A host's ids for one sequence. Those that no token can have, such as a padding of -100, become an
/// id that is beyond every vocabulary.
pub(crate) struct HostIds(pub(crate) Vec<TokenId>);

impl FromPyObject<'_, '_> for HostIds {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        // A host passes the whole sequence at each step, so its usual array is copied in one go.
        let ids = match PyBuffer::<i64>::get(&object) {
            Ok(array) if array.dimensions() == 1 => array.to_vec(object.py())?,
            _ => object.extract::<Many<i64>>()?.0,
        };
        Ok(Self(ids.into_iter().map(|id| TokenId(id.try_into().unwrap_or(u32::MAX))).collect()))
    }
}

/// A list of `(token, parent)`.
pub(crate) struct DraftTree(pub(crate) Vec<DraftNode>);

impl FromPyObject<'_, '_> for DraftTree {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Many(nodes): Many<(Token, Option<Count>)> = object.extract()?;
        let node = |(Token(token), parent): (_, Option<_>)| DraftNode {
            token,
            parent: parent.map(|Count(index)| index),
        };
        Ok(Self(nodes.into_iter().map(node).collect()))
    }
}

/// Tokens on their way back to Python.
pub(crate) fn integers(tokens: impl IntoIterator<Item = TokenId>) -> Vec<u32> {
    tokens.into_iter().map(|TokenId(id)| id).collect()
}

/// The text of a constraint.
pub(crate) struct Text(pub(crate) PyBackedStr);

impl FromPyObject<'_, '_> for Text {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        object.extract().map(Self).map_err(|error: PyErr| {
            match error.is_instance_of::<PyUnicodeEncodeError>(object.py()) {
                true => errors::malformed_text(object.py(), &error),
                false => error,
            }
        })
    }
}

impl AsRef<str> for Text {
    fn as_ref(&self) -> &str {
        &self.0
    }
}

/// JSON text, or whatever `maskwright._json` can write as such: a dict, or a Pydantic model.
pub(crate) struct Json(pub(crate) PyBackedStr);

impl FromPyObject<'_, '_> for Json {
    type Error = PyErr;

    fn extract(object: Borrowed<'_, '_, PyAny>) -> PyResult<Self> {
        let Text(text) = match object.is_instance_of::<PyString>() {
            true => object.extract()?,
            false => write_json(&object)?.extract()?,
        };
        Ok(Self(text))
    }
}

pub(crate) fn write_json<'py>(value: &Bound<'py, PyAny>) -> PyResult<Bound<'py, PyAny>> {
    value.py().import("maskwright._json")?.call_method1("write", (value,))
}
