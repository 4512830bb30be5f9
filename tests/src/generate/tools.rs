//! Tools, and requests to call them.

use fastrand::Rng;
use maskwright::{CustomInput, Reasoning, Tool, ToolChoice, ToolFamily, ToolRequest};
use serde_json::{Map, Value, json};

use super::pools::{NAMES, pick};
use super::regexes::any_regex;
use super::schemas::any_schema;

/// Some begin with others, and some look like syntax.
pub(super) const TOOL_NAMES: [&str; 6] = ["f", "f_2", "get.weather", "a+(b)", "é-x", "<think>"];

/// Among them are those whose raw values could be read in two ways.
const VALUES: &[&str] = &[
    r#"{"type": "string"}"#,
    r#"{"type": "string", "minLength": 1, "maxLength": 5}"#,
    r#"{"type": "string", "pattern": "^[a-z0-9\\n]+$"}"#,
    r#"{"type": ["string", "null"]}"#,
    r#"{"type": ["string", "integer"], "minimum": 5}"#,
    r#"{"type": ["string", "array"], "maxItems": 1}"#,
    r#"{"enum": ["null", "1", "a b", true, 2, [1]]}"#,
    r#"{"type": "integer", "minimum": 1, "maximum": 20}"#,
    r#"{"type": "number"}"#,
    r#"{"type": "boolean"}"#,
    r#"{"type": "array", "items": {"type": "string"}, "uniqueItems": true, "minItems": 2}"#,
    r#"{"type": "object", "required": ["a"]}"#,
    r#"{"type": "object", "additionalProperties": {"enum": ["a", 1]}, "minProperties": 2}"#,
    r#"{"type": "array", "items": {"enum": [true, null, 1, "a"]}, "uniqueItems": true}"#,
    "{}",
];

/// Mostly a flat object, as real tools have, and otherwise any schema at all.
pub(super) fn any_parameters(rng: &mut Rng) -> Value {
    if rng.u8(..4) == 0 {
        return any_schema(rng);
    }
    let count = rng.usize(..4);
    let keys = rng.choose_multiple(NAMES.iter().copied(), count);
    let value = |rng: &mut Rng| serde_json::from_str(pick(rng, VALUES)).expect("it is JSON");
    let properties: Map<_, _> = keys.iter().map(|&key| (key.into(), value(rng))).collect();
    let required: Vec<_> = keys.iter().filter(|_| rng.bool()).collect();
    json!({
        "type": "object", "properties": properties, "required": required,
        "additionalProperties": rng.bool(),
    })
}

/// A request of up to three tools, with any of the settings.
pub fn any_request(rng: &mut Rng, family: &str) -> ToolRequest {
    let count = rng.usize(1..=3);
    let names = rng.choose_multiple(TOOL_NAMES, count);
    let tool = |&name: &&str| match rng.u8(..12) {
        0 => Tool::custom(name, CustomInput::Text),
        1 => Tool::custom(name, CustomInput::Regex(any_regex(rng))),
        _ => Tool::function(name, any_parameters(rng).to_string()),
    };
    let can_reason = !["llama-3", "llama-pythonic", "mistral-v3"].contains(&family);
    let family = ToolFamily::named(family).expect("the family is built in");
    let request = ToolRequest::new(family, names.iter().map(tool));
    let choice = match rng.u8(..10) {
        0 => ToolChoice::None,
        1 => ToolChoice::Named(names[0].into()),
        2 => ToolChoice::Allowed { names: vec![names[0].into()], required: rng.bool() },
        3..6 => ToolChoice::Auto,
        _ => ToolChoice::Required,
    };
    let reasoning = match rng.u8(..6) {
        0 => Reasoning::MayOpen,
        1 if can_reason => Reasoning::AlreadyOpen,
        _ => Reasoning::Off,
    };
    let mut request = request.choice(choice).reasoning(reasoning).parallel_calls(rng.bool());
    request.max_reasoning_tokens = rng.bool().then(|| rng.u32(..12));
    if rng.u8(..6) == 0 { request.response_schema(pick(rng, VALUES)) } else { request }
}
