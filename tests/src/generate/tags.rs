//! Structural tags, of every type of node.

use std::cell::RefCell;

use fastrand::Rng;
use proptest::strategy::BoxedStrategy;
use serde_json::{Value, json};

use super::case::{Case, Part, draw};
use super::grammars::{Rules, small_grammars};
use super::pools::pick;
use super::regexes::any_regex;
use super::tools::any_parameters;
use crate::constraint::Constraint;
use crate::vocabularies::{ADDED, NAMED_STOP, SPECIAL};

/// Fixed texts that overlap, and that name tokens.
pub(super) const DELIMITERS: &[&str] =
    &["a", "ab", "aba", "]]", "é", "\n", "<f=", "</f>", "<think>", "</think>", SPECIAL, ADDED];
const TOKENS: &[&str] = &[SPECIAL, ADDED];
const STYLES: &[&str] = &[
    "json",
    "json",
    "qwen_xml",
    "qwen_xml",
    "glm_xml",
    "minimax_xml",
    "deepseek_xml",
    "kimi_k3_xml",
    "minimax_m3_xml",
    "cohere_xml",
    "gemma",
    "python",
];

pub(super) fn any_tag(rng: &mut Rng) -> Case {
    let parts = RefCell::default();
    let mut format = node(rng, 2, &parts);
    if rng.u8(..8) == 0 {
        format = json!({"type": "sequence", "elements": [format, token(NAMED_STOP)]});
    }
    let tag = json!({"type": "structural_tag", "format": format}).to_string();
    Case { constraint: Constraint::StructuralTag(tag), parts: parts.take() }
}

fn node(rng: &mut Rng, depth: usize, parts: &RefCell<Vec<Part>>) -> Value {
    thread_local!(static GRAMMARS: BoxedStrategy<Rules> = small_grammars());
    let inner = |rng: &mut Rng| node(rng, depth - 1, parts);
    let tag = |rng: &mut Rng, begin: Value| {
        let end = match rng.u8(..4) {
            0 => token(pick(rng, TOKENS)),
            1 => json!([pick(rng, DELIMITERS), pick(rng, DELIMITERS)]),
            _ => pick(rng, DELIMITERS).into(),
        };
        json!({"type": "tag", "begin": begin, "content": inner(rng), "end": end})
    };
    let (text, name, flags) = (pick(rng, DELIMITERS), pick(rng, TOKENS), [rng.bool(), rng.bool()]);
    match if depth == 0 { rng.u8(..10) } else { rng.u8(6..22) } {
        0 | 1 => json!({"type": "const_string", "value": text}),
        2 => {
            let regex = any_regex(rng);
            parts.borrow_mut().push(Part::Regex(regex.clone()));
            json!({"type": "regex", "pattern": regex})
        }
        3 => {
            let rules = GRAMMARS.with(|grammars| draw(grammars, rng));
            parts.borrow_mut().push(Part::Grammar(rules.clone()));
            json!({"type": "grammar", "grammar": rules.gbnf()})
        }
        4 => token(name),
        5 if flags[0] => json!({"type": "exclude_token", "exclude_tokens": [name]}),
        5 => json!({"type": "any_tokens", "exclude_tokens": [name], "max_tokens": 3}),
        6 if flags[0] => json!({"type": "any_text", "max_chars": rng.choice([1, 3, 8, 65, 70])}),
        7 if flags[0] => json!({"type": "any_text", "max_tokens": rng.u8(..9)}),
        6 | 7 => json!({"type": "any_text", "excludes": [text]}),
        8 | 9 => {
            let (schema, style) = (any_parameters(rng), pick(rng, STYLES));
            let (needs_object, excluded) = (style != "json", (flags == [true; 2]).then_some(text));
            let part = Part::Arguments { schema: schema.clone(), needs_object, excluded };
            parts.borrow_mut().push(part);
            let excludes = Vec::from_iter(excluded);
            json!({"type": "json_schema", "json_schema": schema, "style": style, "excludes": excludes})
        }
        10 | 11 => json!({"type": "sequence", "elements": [inner(rng), inner(rng)]}),
        12 => json!({"type": "or", "elements": [inner(rng), inner(rng)]}),
        13 => json!({"type": pick(rng, &["optional", "plus", "star"]), "content": inner(rng)}),
        14 => json!({"type": "repeat", "min": rng.u8(..3), "max": 3, "content": inner(rng)}),
        15 => tag(rng, text.into()),
        16 | 17 => json!({
            "type": "triggered_tags", "triggers": [text],
            "tags": [tag(rng, format!("{text}a").into()), tag(rng, format!("{text}b>").into())],
            "at_least_one": flags[0], "stop_after_first": flags[1],
        }),
        18 => json!({
            "type": "tags_with_separator", "separator": pick(rng, DELIMITERS),
            "tags": [tag(rng, text.into())], "at_least_one": flags[0], "stop_after_first": flags[1],
        }),
        19 => json!({"type": "dispatch", "rules": [[text, inner(rng)]], "loop": flags[0]}),
        20 => json!({"type": "token_dispatch", "rules": [[name, inner(rng)]], "loop": flags[0]}),
        _ => json!({
            "type": "token_triggered_tags", "trigger_tokens": [name],
            "tags": [tag(rng, token(name))], "at_least_one": flags[0],
        }),
    }
}

fn token(name: &str) -> Value {
    json!({"type": "token", "token": name})
}
