//! Says whether the engine was right to refuse a generated constraint.
//!
//! Each kind of error needs its own evidence, and none of it comes from the engine:
//!
//! | Error | Is right only if |
//! |---|---|
//! | `Unsatisfiable` | Some part has no *witness*, a text that an independent judge accepts |
//! | `Unsupported` | Some part has one of the features that the manual lists as refused |
//! | `Unwritable` | The text that it names has a byte without a token of its own |
//! | `LimitExceeded` | Some schema has ten or more keywords whose cases multiply |
//! | Any other | Never |
//!
//! A grammar's emptiness is decided exactly. For schemas and regexes the witness is searched for, so
//! a wrong refusal can be missed, but a right one is never blamed.

use fastrand::Rng;
use maskwright::{CompileError, CompileErrorKind, SchemaOptions, TokenId, Vocabulary};
use regex::Regex;
use serde_json::Value;

use super::{Judge, recognize};
use crate::generate::{Layout, Part, has_assertion, likely_value, spell};

const GUESSES_PER_SCHEMA: usize = 40;
/// Each of these splits a schema into cases, and the cases of several multiply.
const BRANCHING_KEYWORDS: [&str; 9] = [
    "anyOf",
    "oneOf",
    "if",
    "not",
    "contains",
    "patternProperties",
    "dependencies",
    "dependentRequired",
    "dependentSchemas",
];
/// Characters that every regex engine classes alike.
const REGEX_LETTERS: [char; 9] = ['a', 'b', 'c', 'A', '1', ' ', '\n', '"', '🦊'];

/// Checks that `parts` justify `error`. If not, says why the constraint should have compiled.
pub fn check_refusal(
    error: &CompileError,
    parts: &[Part],
    options: &SchemaOptions,
    vocabulary: &Vocabulary,
) -> Result<(), String> {
    let lacks_witness = |part: &Part| !has_witness(part, options);
    let has_both = |these: &[&str], those: &[&str]| {
        parts.iter().any(|part| part.has_any_keyword(these) && part.has_any_keyword(those))
    };
    let (is_right, otherwise) = match error.kind() {
        CompileErrorKind::Unsatisfiable => (parts.iter().any(lacks_witness), "it has a valid text"),
        CompileErrorKind::Unsupported { keyword: "uniqueItems", .. } => {
            // An array that is listed in `enum` or `const` needs its items too.
            let causes = ["not", "if", "oneOf", "minItems", "contains", "enum", "const"];
            let is_risky = has_both(&["uniqueItems"], &causes);
            (is_risky, "no `uniqueItems` is negated, or needs items")
        }
        CompileErrorKind::Unsupported { keyword: "patternProperties", .. } => {
            let is_risky =
                has_both(&["patternProperties", "propertyNames"], &["not", "if", "oneOf"]);
            (is_risky, "no negation is limited to a pattern's keys")
        }
        CompileErrorKind::Unsupported { keyword: "style", .. } => {
            let has_style =
                |part: &&Part| matches!(part, Part::Arguments { needs_object: true, .. });
            (parts.iter().filter(has_style).any(lacks_witness), "it allows an object")
        }
        CompileErrorKind::Unwritable { text } => {
            (lacks_a_byte_of(vocabulary, text), "each byte of that text has a token")
        }
        CompileErrorKind::LimitExceeded { .. } => {
            let is_large = |part: &Part| part.count_keywords(&BRANCHING_KEYWORDS) >= 10;
            (parts.iter().any(is_large), "it is small")
        }
        _ => (false, "it is well formed"),
    };
    if is_right { Ok(()) } else { Err(format!("refused {error}, but {otherwise}")) }
}

/// Whether the manual lets the engine withhold `text`, though it is valid under `schema`.
pub fn may_be_withheld(schema: &str, text: &str) -> bool {
    // The `idn-` formats are not regular. They and their negations offer only ordinary values.
    let is_odd_name = schema.contains(r#""format":"idn-"#) && text.contains('🦊');
    // Regex engines differ on whether `é` is part of a word, and only a named draft settles that.
    let has_words = [r"\\w", r"\\b", r"\\B"].iter().any(|escape| schema.contains(escape));
    is_odd_name || has_words && text.contains('é') && !schema.contains("$schema")
}

fn has_witness(part: &Part, options: &SchemaOptions) -> bool {
    match part {
        Part::Schema(schema) => has_valid_value(schema, options, |_| true),
        &Part::Arguments { ref schema, needs_object, excluded } => {
            // Some styles cannot write a key such as `é"`.
            let is_plain = |key: &str| key.bytes().all(|byte| byte.is_ascii_alphanumeric());
            has_valid_value(schema, options, |value| {
                (!needs_object || value.is_object() && every_text(value, &is_plain, &|_| true))
                    && excluded.is_none_or(|excluded| {
                        let avoids = |text: &str| !text.contains(excluded);
                        every_text(value, &avoids, &avoids)
                    })
            })
        }
        Part::Regex(regex) => !has_assertion(regex) || has_short_match(regex),
        Part::Grammar(rules) => recognize(rules, &[]).is_live,
    }
}

fn has_valid_value(
    schema: &Value,
    options: &SchemaOptions,
    is_usable: impl Fn(&Value) -> bool,
) -> bool {
    let (source, rng) = (schema.to_string(), &mut Rng::with_seed(0));
    let judge = Judge::new(&source, options).expect("a generated schema is well formed");
    (0..GUESSES_PER_SCHEMA).any(|_| {
        let value = likely_value(schema, rng);
        let text = spell(&value, Layout::Compact, rng);
        is_usable(&value)
            && judge.check(text.as_bytes()).is_ok()
            && !may_be_withheld(&source, &text)
    })
}

/// Whether every key in `value` passes the first test, and every string the second.
fn every_text(value: &Value, key: &dyn Fn(&str) -> bool, string: &dyn Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => string(text),
        Value::Array(items) => items.iter().all(|item| every_text(item, key, string)),
        Value::Object(entries) => {
            entries.iter().all(|(name, value)| key(name) && every_text(value, key, string))
        }
        _ => true,
    }
}

/// Tries every text of up to three letters.
fn has_short_match(regex: &str) -> bool {
    let regex = Regex::new(&format!(r"\A(?:{regex})\z")).expect("a generated regex is well formed");
    let longer = |texts: &Vec<String>| {
        Some(texts.iter().flat_map(|text| REGEX_LETTERS.map(|c| format!("{text}{c}"))).collect())
    };
    let by_length = std::iter::successors(Some(vec![String::new()]), longer);
    by_length.take(4).flatten().any(|text| regex.is_match(&text))
}

fn lacks_a_byte_of(vocabulary: &Vocabulary, text: &str) -> bool {
    let tokens =
        (0..vocabulary.width() as u32).filter_map(|id| vocabulary.token_bytes(TokenId(id)));
    let singles = Vec::from_iter(tokens.filter(|token| token.len() == 1).flatten());
    text.as_bytes().iter().any(|byte| !singles.contains(&byte))
}
