//! A request, checked and reduced to what a reply may hold.

use std::borrow::Cow;
use std::sync::Arc;

use foldhash::HashSet;
use serde::de::IgnoredAny;

use super::family::{CallForm, Description, Wrapper};
use super::request::{Reasoning, ToolChoice, ToolRequest};
use super::template::{Fit, Template};
use super::tool::Tool;
use crate::cfg::syntax::JsonValue;
use crate::cfg::tags::{JsonPointer, Markers, Writer, escape};
use crate::error::CompileError;
use crate::json::spelling::Spelling;
use crate::util::byte_set::ByteSet;

/// Real requests have up to a few hundred.
const MAX_TOOLS: usize = 20_000;
/// The APIs allow 64 or 128.
const MAX_NAME_BYTES: usize = 1024;
/// Chat templates write a line feed or a space between the parts of arguments, or nothing.
const MAX_BLANKS: u32 = 1;
/// The URI under which a tool's schema is registered, so that a wrapper can `$ref` it.
const ARGUMENTS_URI: &str = "maskwright-tool-arguments";

pub(super) struct Plan<'r> {
    pub(super) family: &'r Description,
    /// The tools that may be called.
    pub(super) tools: Vec<Callable<'r>>,
    pub(super) may_answer: bool,
    pub(super) response_schema: Option<&'r str>,
    /// `None` if there is no second call.
    pub(super) separator: Option<&'r str>,
    pub(super) reasoning: Reasoning,
    pub(super) max_reasoning_tokens: Option<u32>,
    /// The ways in which the section of calls may begin.
    pub(super) section_begins: Vec<&'r str>,
}

pub(super) struct Callable<'r> {
    pub(super) tool: &'r Tool,
    /// The name as the model writes it.
    pub(super) spelling: Cow<'r, str>,
    index: usize,
}

impl Callable<'_> {
    pub(super) fn pointer(&self, field: &str) -> JsonPointer {
        JsonPointer::default().child("tools").item(self.index).child(field)
    }

    /// The values of the tool's schema that are objects, as arguments always are.
    pub(super) fn arguments(
        &self,
        Writer { syntax, options, .. }: &Writer<'_, '_>,
        spelling: Option<&Arc<Spelling>>,
    ) -> Result<JsonValue, CompileError> {
        let (schema, options) = (self.tool.parameters(), options.for_arguments());
        let at = || self.pointer("parameters").location();
        let values = syntax
            .spelled(schema, &options, spelling, at)
            .map_err(|error| self.pointer("parameters").enclose(error))?;
        if values.root().first == ByteSet::of(b"{") {
            return Ok(values);
        }
        // As a resource, the schema stays its own `$ref` root.
        let narrowed = format!(r#"{{"type": "object", "$ref": "{ARGUMENTS_URI}"}}"#);
        (syntax.json(&narrowed, &options.resource(ARGUMENTS_URI, schema), at))
            .map_err(|error| self.pointer("parameters").error(error.kind().clone()))
    }
}

impl<'r> Plan<'r> {
    pub(super) fn new(
        request: &'r ToolRequest,
        markers: &Markers<'_>,
    ) -> Result<Self, CompileError> {
        let (family, root) = (&*request.family.0, JsonPointer::default());
        let may_answer = request.choice.allows_answer();
        let tools = chosen(request)?;
        if tools.is_empty() && !may_answer {
            return Err(root.child("tool_choice").invalid("a call is required, but of no tool"));
        }
        let reasoning = match (request.reasoning, &family.reasoning) {
            (Reasoning::AlreadyOpen, None) => {
                return Err(root
                    .child("reasoning")
                    .invalid("this family has no reasoning section"));
            }
            (_, None) => Reasoning::Off,
            (reasoning, Some(_)) => reasoning,
        };
        let response_schema = request.response_schema.as_deref().filter(|_| may_answer);
        let is_single = !request.parallel_calls || matches!(request.choice, ToolChoice::Named(_));

        // A call that begins as JSON does could not be told from an answer in JSON.
        let mut section_begins: Vec<_> = family.section.begin.iter().map(String::as_str).collect();
        if response_schema.is_some() && family.answer.is_none() {
            section_begins.retain(|section| {
                !family.calls.iter().any(|call| may_begin_json(&[section, &*call.begin].concat()))
            });
            let thought = family.reasoning.as_ref().filter(|_| reasoning == Reasoning::MayOpen);
            if section_begins.is_empty() && !tools.is_empty()
                || thought.is_some_and(|wrapper| {
                    family.no_reasoning.iter().chain([&wrapper.begin]).any(|it| may_begin_json(it))
                })
            {
                let reason = "this family's calls or reasoning begin as an answer in JSON could";
                return Err(root.child("response_schema").unsupported("response_schema", reason));
            }
        }
        let separator = family.separator.as_deref().filter(|_| !is_single);
        let plan = Self {
            family,
            tools,
            may_answer,
            response_schema,
            separator,
            reasoning,
            max_reasoning_tokens: request.max_reasoning_tokens,
            section_begins,
        };
        plan.check_names(markers).map(|()| plan)
    }

    /// `None` if the family writes its arguments as JSON.
    pub(super) fn spelling(
        &self,
        writer: &Writer<'_, '_>,
    ) -> Result<Option<Arc<Spelling>>, CompileError> {
        let style = self.family.style().filter(|_| !self.tools.is_empty());
        style
            .map(|style| writer.spelling(&style, &[], MAX_BLANKS, &JsonPointer::default()))
            .transpose()
    }

    /// Each way to open the first call: how the section begins, and the index of the call's form.
    pub(super) fn openers(&self) -> impl Iterator<Item = (&'r str, usize)> {
        let sections = self.section_begins.iter().filter(|_| !self.tools.is_empty());
        sections.flat_map(|&section| (0..self.family.calls.len()).map(move |form| (section, form)))
    }

    /// What stands before and after an answer.
    pub(super) fn answer_frame(&self) -> (Option<&'r str>, &'r str) {
        match &self.family.answer {
            Some(Wrapper { begin, end }) => (Some(begin), end),
            None => (None, self.family.answer_end.as_deref().unwrap_or_default()),
        }
    }

    /// The wrapper of text before calls, if there may be any.
    pub(super) fn preamble(&self) -> Option<&'r Wrapper> {
        let is_allowed =
            self.may_answer && self.response_schema.is_none() && !self.tools.is_empty();
        self.family.preamble.as_ref().filter(|_| is_allowed)
    }

    /// What may come right after a tool's name.
    pub(super) fn name_ends(&self, call: &CallForm, markers: &Markers<'_>) -> Vec<Template> {
        let opening = self.family.style().and_then(|style| style.opening());
        let (opening, is_bracket) = opening.unwrap_or(("{".into(), true));
        let texts: Vec<&str> = match &call.after_name[..] {
            [only] if only.is_empty() && is_bracket => vec![&opening],
            [only] if only.is_empty() => {
                call.end.iter().chain([&opening]).map(String::as_str).collect()
            }
            texts => texts.iter().map(String::as_str).collect(),
        };
        texts.into_iter().map(|text| Template::with_placeholders(text, markers)).collect()
    }

    /// Refuses two names that a parser could not tell apart. `get` and `get_all` are fine, but not
    /// `f` and `f[ARGS]` in a family that writes `[ARGS]` after the name.
    fn check_names(&self, markers: &Markers<'_>) -> Result<(), CompileError> {
        let ends: Vec<_> =
            self.family.calls.iter().flat_map(|call| self.name_ends(call, markers)).collect();
        let mut sorted: Vec<_> = self.tools.iter().collect();
        sorted.sort_unstable_by_key(|tool| &tool.spelling);
        for (index, shorter) in sorted.iter().enumerate() {
            for longer in &sorted[index + 1..] {
                let Some(rest) = longer.spelling.strip_prefix(&*shorter.spelling) else { break };
                if ends.iter().any(|end| end.fit(rest.as_bytes(), |_| true) != Fit::No) {
                    let other = shorter.tool.name();
                    let reason = format!("in this family, the name reads as a call to {other:?}");
                    return Err(longer.pointer("name").invalid(reason));
                }
            }
        }
        Ok(())
    }
}

/// Checks the names of all the tools, and returns those that may be called.
fn chosen(request: &ToolRequest) -> Result<Vec<Callable<'_>>, CompileError> {
    let root = JsonPointer::default();
    if request.tools.len() > MAX_TOOLS {
        return Err(root.child("tools").over_limit("tools", MAX_TOOLS));
    }
    let mut known = HashSet::default();
    for (index, name) in request.tools.iter().map(Tool::name).enumerate() {
        let pointer = || root.child("tools").item(index).child("name");
        if name.is_empty() {
            return Err(pointer().invalid("a tool needs a name"));
        } else if name.len() > MAX_NAME_BYTES {
            return Err(pointer().over_limit("bytes in a tool's name", MAX_NAME_BYTES));
        } else if !known.insert(name) {
            return Err(pointer().invalid(format!("two tools are named {name:?}")));
        }
    }
    let mut named = request.choice.names().into_iter().flatten();
    if let Some(unknown) = named.find(|name| !known.contains(name)) {
        return Err(root.child("tool_choice").invalid(format!("no tool is named {unknown:?}")));
    }
    let callable = |index: usize| {
        let (tool, is_quoted) = (&request.tools[index], request.family.0.quoted_names);
        let spelling = if is_quoted { escape(tool.name()).into() } else { tool.name().into() };
        Callable { tool, spelling, index }
    };
    Ok(request.callable_indexes().map(callable).collect())
}

fn may_begin_json(text: &str) -> bool {
    let first = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>().next();
    first.is_none_or(|value| value.err().is_none_or(|error| error.is_eof()))
}
