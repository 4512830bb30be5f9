//! What a caller asks of a reply that may call tools.

use maskwright::{CustomInput, ToolChoice};
use pyo3::IntoPyObjectExt;
use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::PyDict;

use crate::arguments::{Json, Many, Text};
use crate::errors::{Result, unbound};
use crate::interpreter::guarded;
use crate::options::{Keywords, REASONINGS, request_options};

/// Something that a model may call.
#[pyclass(module = "maskwright", frozen, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Tool(maskwright::Tool);

#[pymethods]
impl Tool {
    /// A function whose arguments are an object that `schema` accepts.
    #[staticmethod]
    fn function(name: Text, schema: Json) -> Self {
        Self(maskwright::Tool::function(&*name.0, &*schema.0))
    }

    /// A tool that takes one text: any text, or one that fits `regex` or the Lark grammar `lark`.
    ///
    /// The model calls it as a function with the parameter `input`.
    #[staticmethod]
    #[pyo3(signature = (name, *, regex=None, lark=None))]
    fn custom(name: Text, regex: Option<Text>, lark: Option<Text>) -> PyResult<Self> {
        let input = match (regex, lark) {
            (None, None) => CustomInput::Text,
            (Some(Text(regex)), None) => CustomInput::Regex(regex.to_string()),
            (None, Some(Text(lark))) => CustomInput::Lark(lark.to_string()),
            _ => return Err(PyTypeError::new_err("give `regex` or `lark`, not both")),
        };
        Ok(Self(maskwright::Tool::custom(&*name.0, input)))
    }

    /// Reads a definition, as text or a dict, in the shape of OpenAI's, Anthropic's or MCP's API.
    #[staticmethod]
    fn from_json(definition: Json) -> Result<Self> {
        guarded(|| Ok(Self(maskwright::Tool::from_json(&definition.0)?)))
    }

    /// The name that calls use.
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    /// What the definition says of the tool, for the prompt.
    #[getter]
    fn description(&self) -> Option<&str> {
        self.0.description()
    }

    /// The text of the arguments' schema, for the prompt. A custom tool has one too.
    #[getter]
    fn parameters(&self) -> &str {
        self.0.parameters()
    }

    /// `("text", None)`, `("regex", pattern)` or `("lark", grammar)`; `None` for a function.
    #[getter]
    fn custom_input(&self) -> Option<(&str, Option<&str>)> {
        Some(match self.0.custom_input()? {
            CustomInput::Regex(pattern) => ("regex", Some(pattern)),
            CustomInput::Lark(grammar) => ("lark", Some(grammar)),
            _ => ("text", None),
        })
    }

    fn __repr__(&self) -> String {
        format!("<Tool {:?}>", self.name())
    }
}

/// The format in which a family of models writes reasoning, answers and tool calls.
#[pyclass(module = "maskwright", frozen, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ToolFamily(maskwright::ToolFamily);

#[pymethods]
impl ToolFamily {
    /// One of the built-in families.
    #[staticmethod]
    fn named(name: Text) -> Result<Self> {
        guarded(|| Ok(Self(maskwright::ToolFamily::named(&name.0)?)))
    }

    /// The names of the built-in families.
    #[staticmethod]
    fn names() -> Vec<&'static str> {
        maskwright::ToolFamily::names().collect()
    }

    /// Reads the description of a family: JSON text or a dict.
    #[staticmethod]
    fn from_json(description: Json) -> Result<Self> {
        guarded(|| Ok(Self(maskwright::ToolFamily::from_json(&description.0)?)))
    }
}

/// The tools that one reply may call, and what else it may hold.
///
/// `family` is a `ToolFamily` or the name of one. Each tool is a `Tool` or its definition. The
/// keywords are those of `RequestOptions`: `choice`, `parallel_calls`, `response_schema`,
/// `reasoning` and `max_reasoning_tokens`.
/// Give the request to `Compiler.tools` and `Compiler.reply_parser`.
#[pyclass(module = "maskwright", frozen, eq, hash)]
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct ToolRequest(pub(crate) maskwright::ToolRequest);

#[pymethods]
impl ToolRequest {
    #[new]
    #[pyo3(signature = (family, tools, **options))]
    fn new(
        family: &Bound<'_, PyAny>,
        tools: Many<Bound<'_, PyAny>>,
        options: Option<&Keywords<'_>>,
    ) -> Result<Self> {
        let tools = tools.0.iter().map(tool_of).collect::<Result<Vec<_>>>()?;
        Ok(Self(request_options(maskwright::ToolRequest::new(family_of(family)?, tools), options)?))
    }

    /// Reads the `tools`, `tool_choice` and `parallel_tool_calls` of an OpenAI, Anthropic or MCP
    /// request body, or else an array of tools. The keywords override what it says.
    #[staticmethod]
    #[pyo3(signature = (family, body, **options))]
    fn from_json(
        family: &Bound<'_, PyAny>,
        body: Json,
        options: Option<&Keywords<'_>>,
    ) -> Result<Self> {
        let family = family_of(family)?;
        let request = guarded(|| Ok(maskwright::ToolRequest::from_json(family, &body.0)?))?;
        Ok(Self(request_options(request, options)?))
    }

    /// How the model writes its calls.
    #[getter]
    fn family(&self) -> ToolFamily {
        ToolFamily(self.0.family.clone())
    }

    /// The tools, in order.
    #[getter]
    fn tools(&self) -> Vec<Tool> {
        self.0.tools.iter().cloned().map(Tool).collect()
    }

    /// Whether the model must call, and which tools it may, as OpenAI's Responses API writes it.
    #[getter]
    fn choice<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let typed = |kind, key, value: &str| {
            let fields = PyDict::new(py);
            fields.set_item("type", kind)?;
            fields.set_item(key, value).map(|()| fields.into_any())
        };
        let function = |name: &String| typed("function", "name", name);
        match &self.0.choice {
            ToolChoice::Auto => "auto".into_bound_py_any(py),
            ToolChoice::Required => "required".into_bound_py_any(py),
            ToolChoice::None => "none".into_bound_py_any(py),
            ToolChoice::Named(name) => function(name),
            ToolChoice::Allowed { names, required } => {
                let tools = names.iter().map(function).collect::<PyResult<Vec<_>>>()?;
                let choice =
                    typed("allowed_tools", "mode", if *required { "required" } else { "auto" })?;
                choice.set_item("tools", tools).map(|()| choice)
            }
            other => Err(unbound(other)),
        }
    }

    /// Whether a reply may hold several calls, if the family can write that.
    #[getter]
    fn parallel_calls(&self) -> bool {
        self.0.parallel_calls
    }

    /// The text of a JSON Schema for the answer, in a reply that calls nothing.
    #[getter]
    fn response_schema(&self) -> Option<&str> {
        self.0.response_schema.as_deref()
    }

    /// Whether free reasoning comes first: `off`, `may_open` or `already_open`.
    #[getter]
    fn reasoning(&self) -> Option<&str> {
        REASONINGS.iter().find(|(_, mode)| *mode == self.0.reasoning).map(|&(name, _)| name)
    }

    /// The thinking budget: after so many tokens of reasoning, only its closing marker is allowed.
    #[getter]
    fn max_reasoning_tokens(&self) -> Option<u32> {
        self.0.max_reasoning_tokens
    }

    fn __repr__(&self) -> String {
        format!("<ToolRequest of {} tools>", self.0.tools.len())
    }
}

fn family_of(object: &Bound<'_, PyAny>) -> Result<maskwright::ToolFamily> {
    match object.cast::<ToolFamily>() {
        Ok(family) => Ok(family.get().0.clone()),
        Err(_) => Ok(ToolFamily::named(object.extract()?)?.0),
    }
}

fn tool_of(object: &Bound<'_, PyAny>) -> Result<maskwright::Tool> {
    match object.cast::<Tool>() {
        Ok(tool) => Ok(tool.get().0.clone()),
        Err(_) => Ok(Tool::from_json(object.extract()?)?.0),
    }
}
