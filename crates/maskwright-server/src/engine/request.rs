//! The one request that every API is translated to.

use maskwright::{Constraint, SchemaOptions, ToolRequest};
use maskwright_model::{Message, Sampling};

pub struct Request {
    pub messages: Vec<Message>,
    /// The format of the answer. It is never `Constraint::Tools`.
    pub format: Option<Located<Constraint>>,
    pub options: SchemaOptions,
    pub tools: Option<Tools>,
    /// Its `max_tokens` is set once the prompt's length is known.
    pub sampling: Sampling,
    pub max_tokens: Located<Option<usize>>,
    /// Whether that limit is lowered to what the context has room for, in place of a refusal.
    pub limit_yields: bool,
    /// The most tokens of reasoning. Without one, the model is told not to reason.
    pub thinking_budget: Option<Located<u32>>,
    /// Sequences that end free text.
    pub stops: Located<Vec<String>>,
}

/// A value, and the JSON Pointer to its field in the request's body, even if that field is absent.
pub struct Located<T> {
    pub value: T,
    pub pointer: String,
}

pub struct Tools {
    pub request: ToolRequest,
    /// Maps JSON Pointers into `request` to pointers into the body, for errors. If one pointer is a
    /// prefix of another, the longer comes first.
    pub origins: Vec<(String, String)>,
}

impl Request {
    /// Turns a compile error's pointer into one into the request's body.
    pub(super) fn in_body(&self, pointer: &str) -> String {
        let format = self.format.as_ref().map_or("", |format| &format.pointer);
        let Some(tools) = &self.tools else { return format!("{format}{pointer}") };
        let moved = |(from, to): (&str, &str)| {
            let rest = pointer.strip_prefix(from)?;
            (rest.is_empty() || rest.starts_with('/')).then(|| format!("{to}{rest}"))
        };
        let origins = tools.origins.iter().map(|(from, to)| (from.as_str(), to.as_str()));
        origins.chain([("/response_schema", format)]).find_map(moved).unwrap_or(pointer.into())
    }
}
