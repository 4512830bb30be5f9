//! How a family of models writes its replies, as data.

use std::sync::{Arc, OnceLock};

use serde::Deserialize;

use super::template::{is_bare, is_delimited};
use crate::cfg::tags::{JsonPointer, Parameters, STYLE_NAMES, named_style};
use crate::error::{CompileError, CompileErrorKind, Location};
use crate::json::spelling::Style;

/// Real descriptions are under a kilobyte.
const MAX_DESCRIPTION_BYTES: usize = 8192;
/// The most alternatives in one list. The grammar grows with their product times the tools.
const MAX_ALTERNATIVES: usize = 16;

macro_rules! families {
    ($($name:literal)*) => { [$(($name, include_str!(concat!("families/", $name, ".json")))),*] };
}

const BUILT_IN: &[(&str, &str)] = &families! {
    "cohere-command3" "cohere-command4" "cohere-xml" "deepseek-v3" "deepseek-v3.1" "deepseek-v3.2"
    "deepseek-v4" "deepseek-v4.1" "exaone" "gemma-4" "glm-4.5" "glm-4.7" "harmony" "hermes"
    "kimi-k2" "kimi-k3" "llama-3" "llama-pythonic" "mimo" "minimax-m2" "minimax-m3" "mistral-v3"
    "mistral-v11" "mistral-v13" "qwen3-coder"
};

/// The format in which a family of models writes reasoning, answers and tool calls.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ToolFamily(pub(super) Arc<Description>);

/// `docs/tools.md` explains the fields to users.
#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Description {
    pub(super) reasoning: Option<Wrapper>,
    /// What a model writes to say that it skips its reasoning.
    pub(super) no_reasoning: Option<String>,
    /// Around an answer. Without one, text runs until a trigger.
    pub(super) answer: Option<Wrapper>,
    /// Closes an answer that has no wrapper, unless calls follow it. It starts with a trigger.
    pub(super) answer_end: Option<String>,
    /// Around text before calls, in a family that wraps its answers.
    pub(super) preamble: Option<Wrapper>,
    #[serde(default)]
    pub(super) triggers: Vec<String>,
    /// Whether a trigger counts only where the answer would begin. Later it is plain text.
    #[serde(default)]
    pub(super) calls_come_first: bool,
    /// How many line feeds may come before reasoning, calls or a JSON answer.
    #[serde(default)]
    pub(super) line_feeds: u8,
    #[serde(default)]
    pub(super) section: Section,
    pub(super) calls: Vec<CallForm>,
    /// Without one, a reply holds a single call.
    pub(super) separator: Option<String>,
    /// Whether a tool's name stands inside a JSON string.
    #[serde(default)]
    pub(super) quoted_names: bool,
    /// Without this or `style`, the arguments are a JSON object.
    parameters: Option<Parameters>,
    /// The name of one of the styles that structural tags have.
    style: Option<String>,
}

#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Wrapper {
    pub(super) begin: String,
    pub(super) end: String,
}

/// Around all the calls of a reply.
#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Section {
    pub(super) begin: Vec<String>,
    pub(super) end: String,
}

impl Default for Section {
    fn default() -> Self {
        Self { begin: vec![String::new()], end: String::new() }
    }
}

/// `begin`, `before_name`, the tool's name, one of `after_name`, the arguments, and one of `end`.
#[derive(Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct CallForm {
    pub(super) begin: String,
    #[serde(default)]
    pub(super) before_name: String,
    pub(super) after_name: Vec<String>,
    pub(super) end: Vec<String>,
}

impl ToolFamily {
    /// One of the built-in families.
    pub fn named(name: &str) -> Result<Self, CompileError> {
        static PARSED: [OnceLock<ToolFamily>; BUILT_IN.len()] = [const { OnceLock::new() }; _];
        let index = Self::names().position(|known| known == name).ok_or_else(|| {
            let known = Vec::from_iter(Self::names()).join(", ");
            JsonPointer::default()
                .invalid(format!("unknown tool family {name:?}; choose from {known}"))
        })?;
        let parse = || Self::from_json(BUILT_IN[index].1).expect("built-in families are valid");
        Ok(PARSED[index].get_or_init(parse).clone())
    }

    /// The names of the built-in families.
    pub fn names() -> impl Iterator<Item = &'static str> {
        BUILT_IN.iter().map(|&(name, _)| name)
    }

    /// Reads the description of a family, in the format that `docs/tools.md` gives.
    pub fn from_json(json: &str) -> Result<Self, CompileError> {
        if json.len() > MAX_DESCRIPTION_BYTES {
            return Err(
                JsonPointer::default().over_limit("bytes in a family", MAX_DESCRIPTION_BYTES)
            );
        }
        let description: Description = serde_json::from_str(json.trim_start_matches('\u{feff}'))
            .map_err(|error| {
                let at =
                    Location::Text { resource: None, line: error.line(), column: error.column() };
                let reason = error.to_string().escape_debug().to_string();
                CompileError::new(at, CompileErrorKind::InvalidGrammar { reason })
            })?;
        description.check()?;
        Ok(Self(Arc::new(description)))
    }

    /// The text that opens a section of reasoning, such as `<think>`, if the family has them.
    pub fn reasoning_marker(&self) -> Option<&str> {
        self.0.reasoning.as_ref().map(|wrapper| wrapper.begin.trim_end())
    }
}

impl Description {
    /// `None` if the arguments are JSON.
    pub(super) fn style(&self) -> Option<Style<'_>> {
        let named = || named_style(self.style.as_ref()?).filter(|style| !style.sites.is_empty());
        self.parameters.as_ref().map(Parameters::style).or_else(named)
    }

    /// Refuses a description in which the parser could not choose between two alternatives.
    fn check(&self) -> Result<(), CompileError> {
        let require = |holds: bool, field: &str, reason: &str| match holds {
            true => Ok(()),
            false => Err(JsonPointer::default().child(field).invalid(reason)),
        };
        let wrappers = [
            ("reasoning", &self.reasoning),
            ("answer", &self.answer),
            ("preamble", &self.preamble),
        ];
        let mut starts = Vec::new();
        for (field, wrapper) in wrappers {
            let Some(Wrapper { begin, end }) = wrapper else { continue };
            require(!begin.is_empty() && !end.is_empty(), field, "needs a begin and an end")?;
            starts.push(begin.clone());
        }
        if let Some(text) = &self.no_reasoning {
            require(self.reasoning.is_some(), "no_reasoning", "needs `reasoning`")?;
            starts.push(text.clone());
        }
        let is_triggered = |text: &str| {
            self.triggers.iter().any(|trigger| !trigger.is_empty() && text.starts_with(trigger))
        };
        if let Some(end) = &self.answer_end {
            let is_found = self.answer.is_none() && !self.calls_come_first && is_triggered(end);
            require(is_found, "answer_end", "must start with a trigger that ends free text")?;
            starts.push(end.clone());
        }
        require(self.preamble.is_none() || self.answer.is_some(), "preamble", "needs `answer`")?;

        let ends_value = |end: &str| !end.bytes().next().is_some_and(is_bare);
        let continues_value = "`end` may not begin as if it continued a number";
        require(self.answer.iter().all(|it| ends_value(&it.end)), "answer", continues_value)?;
        require(self.answer_end.iter().all(|end| ends_value(end)), "answer_end", continues_value)?;

        let is_list = |length| (1..=MAX_ALTERNATIVES).contains(&length);
        let list = &format!("each list needs 1 to {MAX_ALTERNATIVES} alternatives");
        require(is_list(self.section.begin.len()), "section", list)?;
        require(is_list(self.calls.len()), "calls", list)?;
        for call in &self.calls {
            for texts in [std::slice::from_ref(&call.before_name), &call.after_name, &call.end] {
                require(is_list(texts.len()), "calls", list)?;
                let reason = "`{index}` must be followed by text that is not a digit";
                require(texts.iter().all(|text| is_delimited(text)), "calls", reason)?;
                require(are_distinct(texts), "calls", "one alternative begins with another")?;
            }
            for section in &self.section.begin {
                let opener = [section.as_str(), &call.begin].concat();
                let is_found = self.answer.is_some() || is_triggered(&opener);
                require(is_found, "triggers", "each way to begin the calls must start with one")?;
                starts.push(opener);
            }
        }
        let reason = "what begins reasoning, answers and calls must differ, and not be a line feed";
        let is_visible = |start: &String| !start.is_empty() && !start.starts_with('\n');
        require(are_distinct(&starts) && starts.iter().all(is_visible), "calls", reason)?;
        if let Some(separator) = &self.separator {
            let nexts = self.calls.iter().map(|call| [separator.as_str(), &call.begin].concat());
            let end = Some(self.section.end.clone()).filter(|end| !end.is_empty());
            let nexts: Vec<_> = nexts.chain(end).collect();
            let is_clear = are_distinct(&nexts) && nexts.iter().all(|next| !next.is_empty());
            require(is_clear, "separator", "another call must differ from the section's end")?;
        }
        if let Some(name) = &self.style {
            require(self.parameters.is_none(), "style", "cannot stand beside `parameters`")?;
            require(
                named_style(name).is_some(),
                "style",
                &format!("the styles are {STYLE_NAMES}"),
            )?;
            // A style with no brackets around its arguments ends only where the call's end begins.
            if let Some((begin, false)) = self.style().and_then(|style| style.opening()) {
                let is_clear = |end: &String| match begin.is_empty() {
                    true => end.starts_with(')'),
                    // A key that is a tag's name cannot begin with a slash.
                    false if begin.ends_with('<') && end.starts_with(&format!("{begin}/")) => true,
                    false => are_distinct(&[end.trim_start(), &begin]),
                };
                let is_clear = self.calls.iter().flat_map(|call| &call.end).all(is_clear);
                require(is_clear, "calls", "a call's end must differ from another argument")?;
            }
        }
        let Some(style) = &self.parameters else { return Ok(()) };
        let is_whole =
            [&style.begin, &style.after_key, &style.end].iter().all(|text| !text.is_empty());
        require(is_whole, "parameters", "`begin`, `after_key` and `end` may not be empty")?;
        let key_ends = Vec::from_iter(style.after_json_key.iter().chain([&style.after_key]));
        let is_clear = are_distinct(&key_ends)
            && (self.calls.iter().flat_map(|call| &call.end))
                .all(|end| are_distinct(&[end, &style.begin]));
        require(is_clear, "parameters", "one alternative begins with another")?;
        require(ends_value(&style.end), "parameters", continues_value)
    }
}

/// Whether none begins with another.
fn are_distinct(texts: &[impl AsRef<str>]) -> bool {
    let mut texts: Vec<_> = texts.iter().map(AsRef::as_ref).collect();
    texts.sort_unstable();
    texts.windows(2).all(|pair| !pair[1].starts_with(pair[0]))
}
