//! Rust's errors as the exceptions of `maskwright._errors`.

use std::any::Any;

use maskwright::{
    BatchError, CompileError, CompileErrorKind, Location, MatchError, VocabularyError,
};
use pyo3::prelude::*;
use pyo3::types::PyDict;

/// Becomes an exception only on the way out, so it can be made without the GIL.
pub(crate) enum Error {
    Compile(CompileError),
    Match(MatchError),
    Batch(BatchError),
    Vocabulary(VocabularyError),
    Panic(Box<dyn Any + Send>),
    Python(PyErr),
}

pub(crate) type Result<T, E = Error> = std::result::Result<T, E>;

macro_rules! wrap {
    ($($variant:ident($source:ty)),*) => {$(
        impl From<$source> for Error {
            fn from(error: $source) -> Self {
                Self::$variant(error)
            }
        }
    )*};
}

wrap!(
    Compile(CompileError),
    Match(MatchError),
    Batch(BatchError),
    Vocabulary(VocabularyError),
    Python(PyErr)
);

impl From<Error> for PyErr {
    #[cold]
    fn from(error: Error) -> Self {
        Python::attach(|py| match error {
            Error::Compile(error) => raise(compile_error(py, &error)),
            Error::Match(error) => raise(match_error(py, &error)),
            Error::Batch(error) => raise(batch_error(py, &error)),
            Error::Vocabulary(error) => raise(vocabulary_error(py, &error)),
            Error::Panic(payload) => raise(internal_error(py, &*payload)),
            Error::Python(error) => error,
        })
    }
}

/// For an integer that no `TokenId` can hold.
#[cold]
pub(crate) fn token_out_of_range(token: &Bound<'_, PyAny>) -> PyErr {
    let exception = || {
        let details = PyDict::new(token.py());
        details.set_item("token", token)?;
        let message = format!("token {token} is out of range: it is negative, or far too large");
        class(token.py(), "MatchError")?.call1((message, "token_out_of_range", details))
    };
    raise(exception())
}

/// For a constraint with a lone surrogate, which no `&str` can hold.
#[cold]
pub(crate) fn malformed_text(py: Python<'_>, cause: &PyErr) -> PyErr {
    let message = format!("the text is not valid Unicode: {}", cause.value(py));
    raise(class(py, "CompileError").and_then(|class| class.call1((message, "malformed_text"))))
}

/// For a variant of one of the core's enums that has no Python form here.
#[cold]
pub(crate) fn unbound(variant: impl std::fmt::Debug) -> PyErr {
    Error::Panic(Box::new(format!("{variant:?} has no form in Python"))).into()
}

fn raise(exception: PyResult<Bound<'_, PyAny>>) -> PyErr {
    exception.map_or_else(|failure| failure, PyErr::from_value)
}

fn class<'py>(py: Python<'py>, name: &str) -> PyResult<Bound<'py, PyAny>> {
    py.import("maskwright._errors")?.getattr(name)
}

/// The `kind` and `details` of an error: its variant's name in Python, and its fields.
macro_rules! describe {
    ($py:expr, $error:expr, $($variant:ident { $($field:ident),* } => $kind:literal,)*) => {{
        let details = PyDict::new($py);
        let kind = match $error {
            $($variant { $($field,)* .. } => {
                $(details.set_item(stringify!($field), $field)?;)*
                $kind
            })*
            _ => "other",
        };
        (kind, details)
    }};
}

fn compile_error<'py>(py: Python<'py>, error: &CompileError) -> PyResult<Bound<'py, PyAny>> {
    use CompileErrorKind::*;
    let (kind, details) = describe!(py, error.kind(),
        MalformedJson { reason } => "malformed_json",
        InvalidSchema { expected } => "invalid_schema",
        DanglingReference { reference } => "dangling_reference",
        CircularReference {} => "circular_reference",
        InvalidPattern { offset, reason } => "invalid_pattern",
        InvalidGrammar { reason } => "invalid_grammar",
        Unsupported { keyword, reason } => "unsupported",
        Unsatisfiable {} => "unsatisfiable",
        Unwritable { text } => "unwritable",
        UnknownToken { name } => "unknown_token",
        TokenOutOfRange { token, width } => "token_out_of_range",
        LimitExceeded { limit } => "limit_exceeded",
        Cancelled {} => "cancelled",
    );
    if let LimitExceeded { what, .. } = error.kind() {
        details.set_item("what", what.to_string())?;
        details.set_item("setting", what.setting())?;
    }
    let location = location(py, error.location())?;
    class(py, "CompileError")?.call1((error.to_string(), kind, details, location))
}

pub(crate) fn location<'py>(py: Python<'py>, location: &Location) -> PyResult<Bound<'py, PyAny>> {
    use Location::*;
    let (_, fields) = describe!(py, location,
        Pointer { resource, pointer } => "pointer",
        Text { resource, line, column } => "text",
    );
    class(py, "Location")?.call((), Some(&fields))
}

fn match_error<'py>(py: Python<'py>, error: &MatchError) -> PyResult<Bound<'py, PyAny>> {
    use MatchError::*;
    let (kind, details) = describe!(py, error,
        TokenOutOfRange { token, width } => "token_out_of_range",
        BufferTooShort { given, needed } => "buffer_too_short",
        UnusableStopTokens { reason } => "unusable_stop_tokens",
        BudgetTooSmall { max_tokens, needed } => "budget_too_small",
        NoEnding {} => "no_ending",
        RollbackTooFar { count, accepted } => "rollback_too_far",
        DraftParentNotEarlier { node } => "draft_parent_not_earlier",
        NoEncoder {} => "no_encoder",
        LimitExceeded { limit } => "limit_exceeded",
        SequenceTooLarge { limit } => "sequence_too_large",
    );
    class(py, "MatchError")?.call1((error.to_string(), kind, details))
}

/// The first failure's exception, which also lists them all.
fn batch_error<'py>(py: Python<'py>, error: &BatchError) -> PyResult<Bound<'py, PyAny>> {
    let failures = PyDict::new(py);
    for (index, failure) in error.failures() {
        failures.set_item(index, match_error(py, failure)?)?;
    }
    let exception = match_error(py, &error.failures()[0].1)?;
    exception.setattr("args", (error.to_string(),))?;
    exception.getattr("details")?.set_item("failures", failures)?;
    Ok(exception)
}

fn vocabulary_error<'py>(py: Python<'py>, error: &VocabularyError) -> PyResult<Bound<'py, PyAny>> {
    use VocabularyError::*;
    let (kind, details) = describe!(py, error,
        MalformedTokenizerJson { line, column, reason } => "malformed_tokenizer_json",
        MalformedTiktoken { line, expected } => "malformed_tiktoken",
        MalformedTekken { reason } => "malformed_tekken",
        MalformedGguf { offset, expected } => "malformed_gguf",
        TruncatedGguf { needed } => "truncated_gguf",
        GgufWithoutTokenizer {} => "gguf_without_tokenizer",
        UnknownBytes { cause } => "unknown_bytes",
        DuplicateId { token } => "duplicate_id",
        IdTooLarge { token, limit } => "id_too_large",
        TokenTooLong { token, length, limit } => "token_too_long",
        FirstTokenGainsBytes { token } => "first_token_gains_bytes",
        NoText {} => "no_text",
        NoStopToken {} => "no_stop_token",
        StopTokenOutOfRange { token, width } => "stop_token_out_of_range",
    );
    class(py, "VocabularyError")?.call1((error.to_string(), kind, details))
}

fn internal_error<'py>(py: Python<'py>, payload: &dyn Any) -> PyResult<Bound<'py, PyAny>> {
    let formatted = payload.downcast_ref::<String>().map(String::as_str);
    let reason = formatted.or(payload.downcast_ref().copied()).unwrap_or("no reason was given");
    class(py, "InternalError")?.call1((format!("a bug in Maskwright: {reason}"),))
}
