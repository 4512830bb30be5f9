//! Rust's option structs, read from keyword arguments.

use maskwright::{KeyOrder, Limits, Reasoning, SchemaOptions, ToolRequest, Whitespace};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyInt, PyMapping, PyString};

use crate::arguments::{Count, Json, Text, write_json};
use crate::errors::Result;
use crate::interpreter::guarded;

/// A method's `**options`.
pub(crate) type Keywords<'py> = Bound<'py, PyDict>;

const KEY_ORDERS: [(&str, KeyOrder); 2] =
    [("declared", KeyOrder::Declared), ("any", KeyOrder::Any)];
const WHITESPACES: [(&str, Whitespace); 4] = [
    ("auto", Whitespace::Auto),
    ("flexible", Whitespace::Flexible),
    ("spaced", Whitespace::Spaced),
    ("compact", Whitespace::Compact),
];
pub(crate) const REASONINGS: [(&str, Reasoning); 3] = [
    ("off", Reasoning::Off),
    ("may_open", Reasoning::MayOpen),
    ("already_open", Reasoning::AlreadyOpen),
];

pub(crate) fn schema_options(keywords: Option<&Keywords<'_>>) -> PyResult<SchemaOptions> {
    fold(keywords, SchemaOptions::default(), |options, name, value| {
        Ok(match name {
            "key_order" => options.key_order(one_of(&KEY_ORDERS, value)?),
            "whitespace" if value.is_exact_instance_of::<PyInt>() => {
                options.whitespace(Whitespace::AtMost(value.extract()?))
            }
            "whitespace" => options.whitespace(one_of(&WHITESPACES, value)?),
            "assert_formats" => options.assert_formats(value.extract()?),
            "close_objects" => options.close_objects(value.extract()?),
            "openapi_nullable" => options.openapi_nullable(value.extract()?),
            "resources" if value.is_none() => options,
            "resources" => with_resources(options, value)?,
            _ => return Err(unexpected(name).into()),
        })
    })
}

fn with_resources(options: SchemaOptions, resources: &Bound<'_, PyAny>) -> PyResult<SchemaOptions> {
    resources.cast::<PyMapping>()?.items()?.iter().try_fold(options, |options, item| {
        let (Text(uri), Json(document)) = item.extract()?;
        Ok(options.resource(&*uri, &*document))
    })
}

pub(crate) fn limits(keywords: Option<&Keywords<'_>>) -> PyResult<Limits> {
    fold(keywords, Limits::default(), |limits, name, value| {
        let set = match name {
            "cache_bytes" => Limits::cache_bytes,
            "input_bytes" => Limits::input_bytes,
            "nesting" => Limits::nesting,
            "automaton_size" => Limits::automaton_size,
            "compile_work" => Limits::compile_work,
            "step_work" => Limits::step_work,
            "sequence_bytes" => Limits::sequence_bytes,
            _ => return Err(unexpected(name).into()),
        };
        Ok(set(limits, value.extract::<Count>()?.0))
    })
}

pub(crate) fn request_options(
    request: ToolRequest,
    keywords: Option<&Keywords<'_>>,
) -> Result<ToolRequest> {
    // Anthropic's `choice` can turn parallel calls off, whichever keyword comes first.
    let mut choice = None;
    let request = fold(keywords, request, |request, name, value| {
        Ok(match name {
            "choice" | "response_schema" if value.is_none() => request,
            "choice" => {
                choice = Some(tool_choice(value)?);
                request
            }
            "parallel_calls" => request.parallel_calls(value.extract()?),
            "response_schema" => request.response_schema(&*value.extract::<Json>()?.0),
            "reasoning" => request.reasoning(one_of(&REASONINGS, value)?),
            "max_reasoning_tokens" if value.is_none() => request,
            "max_reasoning_tokens" => request.max_reasoning_tokens(value.extract()?),
            _ => return Err(unexpected(name).into()),
        })
    })?;
    let Some(Json(choice)) = choice else { return Ok(request) };
    guarded(|| Ok(request.choice_from_json(&choice)?))
}

/// Here a `str` is a mode such as `auto`, and not JSON text.
fn tool_choice(value: &Bound<'_, PyAny>) -> PyResult<Json> {
    match value.is_instance_of::<PyString>() {
        true => write_json(value)?.extract(),
        false => value.extract(),
    }
}

fn fold<T>(
    keywords: Option<&Keywords<'_>>,
    defaults: T,
    mut set: impl FnMut(T, &str, &Bound<'_, PyAny>) -> Result<T>,
) -> PyResult<T> {
    keywords.into_iter().flatten().try_fold(defaults, |options, (name, value)| {
        set(options, name.extract()?, &value).or_else(|error| {
            let error = PyErr::from(error);
            error.add_note(name.py(), format!("while processing '{name}'"))?;
            Err(error)
        })
    })
}

fn one_of<T: Copy>(choices: &[(&str, T)], value: &Bound<'_, PyAny>) -> PyResult<T> {
    let given: &str = value.extract()?;
    choices.iter().find(|(name, _)| *name == given).map(|&(_, choice)| choice).ok_or_else(|| {
        let names = Vec::from_iter(choices.iter().map(|(name, _)| name));
        PyValueError::new_err(format!("expected one of {names:?}, not {given:?}"))
    })
}

fn unexpected(name: &str) -> PyErr {
    PyTypeError::new_err(format!("unexpected keyword argument '{name}'"))
}
