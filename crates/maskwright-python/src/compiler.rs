//! Compiles constraints, without the GIL.

use maskwright::{CompileError, SchemaOptions};
use pyo3::prelude::*;

use crate::arguments::{Json, Many, Text};
use crate::constraint::{Cancellation, Constraint};
use crate::errors::Result;
use crate::grammar::Grammar;
use crate::interpreter::{detached, guarded};
use crate::options::{self, Keywords, schema_options};
use crate::reply::{ReplyParser, record};
use crate::tools::ToolRequest;
use crate::vocabulary::Vocabulary;

/// Turns constraints into grammars for one vocabulary. Keep one per model, and share it.
///
/// Its caches hold compiled grammars, and the masks of strings and numbers, which make even a new
/// schema fast. The keywords are those of `Limits`, such as `cache_bytes`. A compile releases the
/// GIL. It enforces the whole constraint, or raises `CompileError`.
#[pyclass(module = "maskwright", frozen, weakref)]
pub(crate) struct Compiler {
    compiler: maskwright::Compiler,
    /// The vocabulary that grammars are compiled for.
    #[pyo3(get)]
    vocabulary: Py<Vocabulary>,
}

impl Compiler {
    fn compile_with(
        &self,
        py: Python<'_>,
        options: Option<&Keywords<'_>>,
        compile: impl FnOnce(&maskwright::Compiler, &SchemaOptions) -> Compiled + Send,
    ) -> Result<Grammar> {
        let options = schema_options(options)?;
        let grammar = detached(py, || Ok(compile(&self.compiler, &options)?))?;
        if let texts @ [_, ..] = grammar.unwritable_texts() {
            let message = format!(
                "the vocabulary has no tokens that write {texts:?}, so the branches of the \
                 constraint that need them are left out"
            );
            py.import("warnings")?.call_method1("warn", (message,))?;
        }
        Ok(Grammar { grammar, vocabulary: self.vocabulary.clone_ref(py) })
    }
}

type Compiled = Result<maskwright::Grammar, CompileError>;

#[pymethods]
impl Compiler {
    #[new]
    #[pyo3(signature = (vocabulary, **limits))]
    fn new(vocabulary: Py<Vocabulary>, limits: Option<&Keywords<'_>>) -> Result<Self> {
        let (tokens, limits) = (vocabulary.get().vocabulary.clone(), options::limits(limits)?);
        guarded(|| {
            Ok(Self { compiler: maskwright::Compiler::with_limits(tokens, limits), vocabulary })
        })
    }

    /// Compiles a `Constraint` of any kind.
    ///
    /// Another thread can stop it through `cancellation`. The other keywords are those of
    /// `SchemaOptions`, for the JSON Schemas in it.
    #[pyo3(signature = (constraint, *, cancellation=None, **options))]
    fn compile(
        &self,
        py: Python<'_>,
        constraint: &Constraint,
        cancellation: Option<&Cancellation>,
        options: Option<&Keywords<'_>>,
    ) -> Result<Grammar> {
        self.compile_with(py, options, |compiler, options| match cancellation {
            Some(flag) => compiler.compile_cancellable(&constraint.0, options, &flag.0),
            None => compiler.compile(&constraint.0, options),
        })
    }

    /// Compiles a JSON Schema: JSON text, a dict, or a Pydantic model or type.
    ///
    /// The keywords are those of `SchemaOptions`: `key_order`, `whitespace`, `assert_formats`,
    /// `close_objects`, `openapi_nullable` and `resources`.
    #[pyo3(signature = (schema, **options))]
    fn json_schema(
        &self,
        py: Python<'_>,
        schema: Json,
        options: Option<&Keywords<'_>>,
    ) -> Result<Grammar> {
        self.compile_with(py, options, |compiler, options| compiler.json_schema(&schema.0, options))
    }

    /// JSON mode: any value. The keywords are those of `SchemaOptions`.
    #[pyo3(signature = (**options))]
    fn json_value(&self, py: Python<'_>, options: Option<&Keywords<'_>>) -> Result<Grammar> {
        self.compile_with(py, options, maskwright::Compiler::json_value)
    }

    /// JSON mode: any object. The keywords are those of `SchemaOptions`.
    #[pyo3(signature = (**options))]
    fn json_object(&self, py: Python<'_>, options: Option<&Keywords<'_>>) -> Result<Grammar> {
        self.compile_with(py, options, maskwright::Compiler::json_object)
    }

    /// Compiles a regex written for Python, JavaScript or Rust. The whole text must match it.
    fn regex(&self, py: Python<'_>, pattern: Text) -> Result<Grammar> {
        self.compile_with(py, None, |compiler, _| compiler.regex(&pattern.0))
    }

    /// Allows exactly one of `members`, each taken as plain text.
    fn choice(&self, py: Python<'_>, members: Many<Text>) -> Result<Grammar> {
        self.compile_with(py, None, |compiler, _| compiler.choice(&members.0))
    }

    /// Compiles a grammar in llama.cpp's GBNF or XGrammar's EBNF. It starts at the rule `root`.
    fn gbnf(&self, py: Python<'_>, grammar: Text) -> Result<Grammar> {
        self.compile_with(py, None, |compiler, _| compiler.gbnf(&grammar.0))
    }

    /// Compiles a grammar in llguidance's dialect of Lark. It starts at the rule `start`.
    ///
    /// The keywords are those of `SchemaOptions`, for its `%json` schemas.
    #[pyo3(signature = (grammar, **options))]
    fn lark(
        &self,
        py: Python<'_>,
        grammar: Text,
        options: Option<&Keywords<'_>>,
    ) -> Result<Grammar> {
        self.compile_with(py, options, |compiler, options| compiler.lark(&grammar.0, options))
    }

    /// Compiles a structural tag in XGrammar's format: JSON text or a dict.
    ///
    /// The keywords are those of `SchemaOptions`, for its schemas.
    #[pyo3(signature = (tag, **options))]
    fn structural_tag(
        &self,
        py: Python<'_>,
        tag: Json,
        options: Option<&Keywords<'_>>,
    ) -> Result<Grammar> {
        self.compile_with(py, options, |compiler, options| compiler.structural_tag(&tag.0, options))
    }

    /// Compiles the replies that a request allows: reasoning, an answer and tool calls.
    ///
    /// The keywords are those of `SchemaOptions`, for its schemas.
    #[pyo3(signature = (request, **options))]
    fn tools(
        &self,
        py: Python<'_>,
        request: &ToolRequest,
        options: Option<&Keywords<'_>>,
    ) -> Result<Grammar> {
        self.compile_with(py, options, |compiler, options| compiler.tools(&request.0, options))
    }

    /// A parser for what `tools` allows with the same arguments.
    #[pyo3(signature = (request, **options))]
    fn reply_parser(
        &self,
        py: Python<'_>,
        request: &ToolRequest,
        options: Option<&Keywords<'_>>,
    ) -> Result<ReplyParser> {
        let options = schema_options(options)?;
        detached(py, || Ok(ReplyParser(self.compiler.reply_parser(&request.0, &options)?)))
    }

    /// Counts since the compiler was made, and sizes now.
    fn cache_stats<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyAny>> {
        let it = self.compiler.cache_stats();
        let fields = (
            it.hits,
            it.misses,
            it.grammars,
            it.bytes,
            it.mask_hits,
            it.mask_misses,
            it.lexeme_mask_hits,
            it.lexeme_mask_misses,
        );
        record(py, "CacheStats", fields)
    }

    fn __repr__(&self) -> String {
        format!("<Compiler for {} tokens>", self.compiler.vocabulary().width())
    }
}
