//! Every kind of constraint as one value, and the flag that stops its compile.

use maskwright::Constraint as Kind;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;

use crate::arguments::{Json, Many, Text};
use crate::tools::ToolRequest;

/// What a model's output must look like, for `Compiler.compile`.
///
/// Each constructor takes what the `Compiler` method of the same name does. Nothing is checked
/// until it is compiled. It can be a key of a dict.
#[pyclass(module = "maskwright", frozen, eq, hash)]
#[derive(PartialEq, Hash)]
pub(crate) struct Constraint(pub(crate) Kind);

#[pymethods]
impl Constraint {
    /// A JSON Schema: JSON text, a dict, or a Pydantic model or type.
    #[staticmethod]
    fn json_schema(schema: Json) -> Self {
        Self(Kind::JsonSchema(schema.0.to_string()))
    }

    /// Any JSON value.
    #[staticmethod]
    fn json_value() -> Self {
        Self(Kind::JsonValue)
    }

    /// Any JSON object.
    #[staticmethod]
    fn json_object() -> Self {
        Self(Kind::JsonObject)
    }

    /// A regex that the whole text must match.
    #[staticmethod]
    fn regex(pattern: Text) -> Self {
        Self(Kind::Regex(pattern.0.to_string()))
    }

    /// Exactly one of `members`, each taken as plain text.
    #[staticmethod]
    fn choice(members: Many<Text>) -> Self {
        Self(Kind::Choice(members.0.iter().map(|text| text.0.to_string()).collect()))
    }

    /// A grammar in either dialect: GBNF if its first statement is `name ::= ...`, or else Lark.
    #[staticmethod]
    fn grammar(grammar: Text) -> Self {
        Self(Kind::grammar(&*grammar.0))
    }

    /// A grammar in llama.cpp's GBNF or XGrammar's EBNF.
    #[staticmethod]
    fn gbnf(grammar: Text) -> Self {
        Self(Kind::Gbnf(grammar.0.to_string()))
    }

    /// A grammar in Lark.
    #[staticmethod]
    fn lark(grammar: Text) -> Self {
        Self(Kind::Lark(grammar.0.to_string()))
    }

    /// A structural tag in XGrammar's format: JSON text or a dict.
    #[staticmethod]
    fn structural_tag(tag: Json) -> Self {
        Self(Kind::StructuralTag(tag.0.to_string()))
    }

    /// A reply that may call tools.
    #[staticmethod]
    fn tools(request: &ToolRequest) -> Self {
        Self(Kind::Tools(request.0.clone()))
    }

    /// The name of its constructor. For `grammar`, that is `gbnf` or `lark`.
    #[getter]
    fn kind(&self) -> &'static str {
        match self.0 {
            Kind::JsonSchema(_) => "json_schema",
            Kind::JsonValue => "json_value",
            Kind::JsonObject => "json_object",
            Kind::Regex(_) => "regex",
            Kind::Choice(_) => "choice",
            Kind::Gbnf(_) => "gbnf",
            Kind::Lark(_) => "lark",
            Kind::StructuralTag(_) => "structural_tag",
            Kind::Tools(_) => "tools",
            _ => unreachable!("each constructor makes one of these"),
        }
    }

    /// Its text, the members of a choice, or the `ToolRequest`. It is `None` for JSON mode.
    #[getter]
    fn source<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        match &self.0 {
            Kind::JsonSchema(text)
            | Kind::Regex(text)
            | Kind::Gbnf(text)
            | Kind::Lark(text)
            | Kind::StructuralTag(text) => text.into_bound_py_any(py),
            Kind::Choice(members) => members.into_bound_py_any(py),
            Kind::Tools(request) => ToolRequest(request.clone()).into_bound_py_any(py),
            _ => Ok(py.None().into_bound(py)),
        }
    }

    fn __repr__(&self) -> String {
        format!("<Constraint {}>", self.kind())
    }
}

/// Stops the calls of `Compiler.compile` that it is given to, from another thread.
#[pyclass(module = "maskwright", frozen)]
pub(crate) struct Cancellation(pub(crate) maskwright::Cancellation);

#[pymethods]
impl Cancellation {
    #[new]
    fn new() -> Self {
        Self(maskwright::Cancellation::new())
    }

    /// Makes those calls raise a `CompileError` of the kind `cancelled`. This cannot be undone.
    fn cancel(&self) {
        self.0.cancel();
    }

    /// Whether `cancel` has been called.
    fn is_cancelled(&self) -> bool {
        self.0.is_cancelled()
    }
}
