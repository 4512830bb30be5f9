//! The one request that every API is translated to.

use maskwright::{SchemaOptions, ToolRequest};
use maskwright_model::{Format, Message, Sampling};

pub struct Request {
    pub messages: Vec<Message>,
    pub format: Option<Located<Format>>,
    pub options: SchemaOptions,
    pub tools: Option<Tools>,
    /// Its `max_tokens` is set once the prompt's length is known.
    pub sampling: Sampling,
    pub max_tokens: Located<Option<usize>>,
    /// Whether that limit is lowered to what the context has room for, in place of a refusal.
    pub limit_yields: bool,
    /// Sequences that end free text.
    pub stops: Located<Vec<String>>,
}

/// A value, and the JSON Pointer to where the body has it, or would.
pub struct Located<T> {
    pub value: T,
    pub pointer: String,
}

pub struct Tools {
    pub request: ToolRequest,
    /// Pointers into `request`, each with the one into the body that it stands for. Of two that
    /// overlap, the longer comes first.
    pub origins: Vec<(String, String)>,
}

impl Request {
    /// Where the body has what a compile error points at.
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
