//! Limits and nesting too large to write out by hand are as exact as small ones.

use maskwright::{CompileErrorKind, Compiler, SchemaOptions, Vocabulary, Whitespace};
use maskwright_tests::feed_bytes;
use maskwright_tests::vocabularies::o200k;
use serde_json::{Map, Value, json};

use crate::support::{accepts, accepts_o200k, byte_grammar, compile};

#[test]
fn lengths_in_the_thousands() {
    for limit in [255, 256, 3000, 70_000] {
        let schema = json!({"type": "string", "minLength": limit - 1, "maxLength": limit});
        let grammar = compile(&o200k(), &schema.to_string());
        for (length, fits) in
            [(limit - 2, false), (limit - 1, true), (limit, true), (limit + 1, false)]
        {
            let text: String = "thé quick fox ".chars().cycle().take(length).collect();
            assert_eq!(accepts_o200k(&grammar, &json!(text).to_string()), fits, "{length}/{limit}");
        }
    }
}

#[test]
fn counts_inside_counts() {
    let word = json!({"type": "string", "maxLength": 50});
    let schema = json!({"type": "array", "maxItems": 60, "items": {"maxItems": 70, "items": word}});
    let grammar = byte_grammar(&schema.to_string());
    let text = |rows, words, letters| {
        let mut table = vec![vec![]; rows];
        table[rows - 1] = vec!["x".repeat(letters); words];
        json!(table).to_string()
    };
    assert!(accepts(&grammar, text(60, 70, 50)));
    for (rows, words, letters) in [(61, 70, 50), (60, 71, 50), (60, 70, 51)] {
        assert!(!accepts(&grammar, text(rows, words, letters)));
    }
}

#[test]
fn hundreds_of_optional_properties() {
    let properties: Map<_, _> = (0..300).map(|n| (format!("k{n}"), json!({"const": n}))).collect();
    let schema = json!({"properties": properties, "additionalProperties": false});
    let grammar = compile(&o200k(), &schema.to_string());
    let everything: Map<_, _> = (0..300).map(|n| (format!("k{n}"), json!(n))).collect();
    assert!(accepts_o200k(&grammar, &Value::from(everything).to_string()));
    assert!(accepts_o200k(&grammar, r#"{"k299": 299, "k64": 64, "k0": 0}"#));
    for text in [r#"{"k299": 298}"#, r#"{"k300": 300}"#, r#"{"k200": 200, "k200": 200}"#] {
        assert!(!accepts_o200k(&grammar, text), "{text}");
    }
}

#[test]
fn literals_longer_than_any_token() {
    let literal = format!("head\n{}\"{}\"\ttail", " ".repeat(400), "ha ".repeat(200));
    let grammar = compile(&o200k(), &json!({"enum": [literal, "head"]}).to_string());
    assert!(accepts_o200k(&grammar, &json!(literal).to_string()));
    assert!(!accepts_o200k(&grammar, &json!(literal.replacen(' ', "", 1)).to_string()));
    assert!(!accepts_o200k(&grammar, &json!(literal[..300]).to_string()));
}

#[test]
fn recursion_has_no_depth_limit() {
    let grammar = byte_grammar(r##"{"type": ["array", "null"], "items": {"$ref": "#"}}"##);
    let nest = |core| format!("{}{core}{}", "[".repeat(50_000), "]".repeat(50_000));
    assert!(accepts(&grammar, nest("null")));
    assert!(!accepts(&grammar, nest("true")));
}

#[test]
fn runs_of_whitespace_and_digits_end() {
    let grammar = byte_grammar("{}");
    let runs = [("", " "), ("[", "\n"), ("[1", "\t"), ("{\"a\":", " "), ("1", " ")];
    for (start, filler) in runs.into_iter().chain([("1", "1"), ("0.", "0"), ("1e", "0")]) {
        let mut matcher = grammar.matcher();
        assert!(feed_bytes(&mut matcher, start));
        assert!(!feed_bytes(&mut matcher, filler.repeat(1000)), "{filler:?} after {start:?}");
    }
}

#[test]
fn pretty_printing_fits_at_any_depth() {
    let opening: String = (1..=40).map(|depth| format!("[\r\n{}", "    ".repeat(depth))).collect();
    let closing: String =
        (0..40).rev().map(|depth| format!("\r\n{}]", "    ".repeat(depth))).collect();
    let options = SchemaOptions::default().whitespace(Whitespace::Flexible);
    let grammar = Compiler::new(Vocabulary::bytes()).json_value(&options).unwrap();
    assert!(accepts(&grammar, opening + "0" + &closing));
}

#[test]
fn explosive_schemas_work_or_name_their_limit() {
    let either =
        |n| json!({"oneOf": [{"required": [format!("a{n}")]}, {"required": [format!("b{n}")]}]});
    let unions = json!({"type": "object", "allOf": Vec::from_iter((0..40).map(either))});
    let all_a: Map<_, _> = (0..40).map(|n| (format!("a{n}"), json!(0))).collect();
    let pattern = json!({"type": "string", "pattern": "^[ab]*a[ab]{40}$"});
    let examples = [
        (unions, Value::from(all_a), json!({"a0": 0})),
        (pattern, json!("ba".repeat(21) + &"b".repeat(40)), json!("b".repeat(41))),
    ];
    let options = SchemaOptions::default().key_order(maskwright::KeyOrder::Any);
    for (schema, valid, invalid) in examples {
        match Compiler::new(Vocabulary::bytes()).json_schema(&schema.to_string(), &options) {
            Ok(grammar) => {
                assert!(accepts(&grammar, valid.to_string()));
                assert!(!accepts(&grammar, invalid.to_string()));
            }
            Err(error) => {
                assert!(matches!(error.kind(), CompileErrorKind::LimitExceeded { .. }), "{error}");
            }
        }
    }
}
