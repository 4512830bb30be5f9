//! Each node of a structural tag.

use maskwright::{CompileErrorKind, Compiler, SchemaOptions, TokenId, VocabularyBuilder};
use serde_json::{Value, json};

use crate::kit::{Markers, Model, assert_error};

#[track_caller]
fn check(format: Value, accepted: &[&str], refused: &[&str]) {
    for markers in [Markers::Special, Markers::Added] {
        let model = Model::new(markers);
        model.check(&model.tag(&format.to_string()).unwrap(), accepted, refused);
    }
}

fn text(value: &str) -> Value {
    json!({"type": "const_string", "value": value})
}

fn digit() -> Value {
    json!({"type": "regex", "pattern": "[0-9]"})
}

fn token(token: impl Into<Value>) -> Value {
    json!({"type": "token", "token": token.into()})
}

fn tag(begin: impl Into<Value>, content: Value, end: impl Into<Value>) -> Value {
    json!({"type": "tag", "begin": begin.into(), "content": content, "end": end.into()})
}

fn with(mut node: Value, key: &str, value: impl Into<Value>) -> Value {
    node[key] = value.into();
    node
}

#[test]
fn leaves() {
    check(text("a.b"), &["a.b"], &["", "axb", "a.bb"]);
    check(digit(), &["7"], &["", "77"]);
    let ebnf = json!({"type": "grammar", "grammar": r#"root ::= "(" root* ")""#});
    check(ebnf, &["(()())"], &["(()"]);
    let lark = json!({"type": "grammar", "syntax": "lark", "grammar": r#"start: "a"+"#});
    check(lark, &["aa"], &[""]);
}

#[test]
fn combinations() {
    let pair = |kind| json!({"type": kind, "elements": [text("a"), digit()]});
    check(pair("sequence"), &["a1"], &["a", "1"]);
    check(pair("or"), &["a", "1"], &["a1"]);
    let of_a = |kind| json!({"type": kind, "content": text("a")});
    check(of_a("optional"), &["", "a"], &["aa"]);
    check(of_a("plus"), &["a", "aaa"], &[""]);
    check(of_a("star"), &["", "aaa"], &["b"]);
    let twice = with(of_a("repeat"), "min", 2);
    check(with(twice.clone(), "max", 3), &["aa", "aaa"], &["a", "aaaa"]);
    check(with(twice, "max", -1), &["aaaaaaa"], &["a"]);
}

#[test]
fn schemas_keep_their_key_order_and_exact_numbers() {
    let model = Model::new(Markers::Missing);
    let node = |options: &str| {
        let schema =
            r#"{"properties": {"z": {"const": 9007199254740993}, "a": {}}, "required": ["z"]}"#;
        model
            .tag(&format!(r#"{{"type": "json_schema", "json_schema": {schema}, {options}}}"#))
            .unwrap()
    };
    let (declared, reversed) = (r#"{"z": 9007199254740993}"#, r#"{"a":1,"z":9007199254740993}"#);
    let defaults =
        r#""style": "json", "any_order": false, "max_whitespace_cnt": null, "excludes": []"#;
    model.check(&node(defaults), &[declared], &[reversed, r#"{"z": 9007199254740992}"#]);
    model.check(&node(r#""any_order": true, "max_whitespace_cnt": 0"#), &[reversed], &[declared]);
    let [two, three] = ["  ", "   "].map(|blanks| declared.replace(' ', blanks));
    model.check(&node(r#""max_whitespace_cnt": 2"#), &[declared, &two], &[&three]);
}

#[test]
fn a_marker_must_be_its_token_unless_the_vocabulary_lacks_it() {
    check(text("a<think>b"), &["a<think>b"], &["a<¦think>b"]);
    let model = Model::new(Markers::Missing);
    model.check(&model.tag(&text("<think>").to_string()).unwrap(), &["<¦think>"], &[]);

    let model = Model::new(Markers::Special);
    let string = json!({"type": "json_schema", "json_schema": {"type": "string"}});
    model.check(&model.tag(&string.to_string()).unwrap(), &["\"<¦think>\""], &["\"<think>\""]);
}

#[test]
fn the_longest_marker_wins_and_whitespace_is_none() {
    let mut builder = VocabularyBuilder::from_tokens(["<", "a", ">", "b", " ", "  "].map(Some));
    for (name, id) in [("  ", 5), ("<a>", 6), ("<a>b", 7), ("<a>ab", 8)] {
        builder = builder.special_token(name, TokenId(id));
    }
    let builder = builder.text_token(TokenId(5)).stop_tokens([TokenId(9)]);
    let compiler = Compiler::new(builder.build().unwrap());
    let tag = json!({"format": text("<a>b<a>a  ")}).to_string();
    let mut matcher = compiler.structural_tag(&tag, &SchemaOptions::default()).unwrap().matcher();
    for (allowed, taken) in [(&[7][..], 7), (&[6], 6), (&[1], 1), (&[4, 5], 4)] {
        assert_eq!(Vec::from_iter(matcher.mask().unwrap().iter().map(|token| token.0)), allowed);
        assert!(matcher.accept(TokenId(taken)).unwrap());
    }
}

#[test]
fn free_text() {
    let any = || json!({"type": "any_text"});
    check(with(any(), "excludes", json!(["aab", "é"])), &["", "aa b"], &["aaab", "xéx"]);
    check(with(any(), "max_chars", 2), &["éé"], &["abc"]);
    check(
        tag("<think>", any(), "</think>"),
        &["<think>a</b</think>"],
        &["<think></¦think></think>"],
    );
    check(tag("[", any(), "]]"), &["[a]b]]"], &["[a]]]", "[]]a]]"]);
    check(tag("[", any(), json!(["ab", "bc"])), &["[aab", "[bbc"], &["[abc", "[bcab"]);
    let inner = json!({"type": "sequence", "elements": [any(), text("x"), any()]});
    check(tag("[", inner, "]]"), &["[]x]]"], &["[x]]]", "[]]x]]"]);
}

#[test]
fn triggered_tags() {
    let tags = [tag("<f=a>", digit(), "</f>"), tag("<f=ab>", text("x"), json!(["</f>", ";"]))];
    let node = json!({"type": "triggered_tags", "triggers": ["<f=", "<g"], "tags": tags});
    let (one, two) = ("<f=a>1</f>", "<f=ab>x; <f=a>2</f>.");
    check(node.clone(), &["", "<f<<f=a>1</f>", two], &["<f=b>", "<f=a>x</f>", "<g", "<f="]);
    check(with(node.clone(), "excludes", json!(["no"])), &["n o"], &["<f=a>1</f>no"]);
    let first = with(node.clone(), "at_least_one", true);
    check(first.clone(), &[one, two], &["", " <f=a>1</f>"]);
    check(with(first, "stop_after_first", true), &[one], &["", two]);
    check(with(node.clone(), "stop_after_first", true), &["hi", "hi <f=a>1</f>"], &[two]);
    check(tag("(", node, "))"), &["(a<f=a>1</f>b))"], &["(a)))", "())a))"]);
}

#[test]
fn the_legacy_envelope() {
    let model = Model::new(Markers::Added);
    let structure =
        |begin, schema| json!({"begin": begin, "schema": schema, "end": "</tool_call>"});
    let structures = [
        structure("<tool_call>a", json!({"type": "null"})),
        structure("<tool_call>b", json!(r#"{"type": "integer"}"#)),
    ];
    let tag = json!({"structures": structures, "triggers": ["<tool_call>"]}).to_string();
    model.check(
        &model.compiler.structural_tag(&tag, &SchemaOptions::default()).unwrap(),
        &["x<tool_call>anull</tool_call>y<tool_call>b1</tool_call>"],
        &["<tool_call>a1</tool_call>", "<¦tool_call>b1</tool_call>"],
    );
}

#[test]
fn tags_with_a_separator() {
    let tags = [json!({"begin": "(", "content": digit(), "end": ")"})];
    let node = json!({"type": "tags_with_separator", "tags": tags, "separator": ","});
    check(node.clone(), &["", "(1)", "(1),(2),(3)"], &["(1),", "(1)(2)", " "]);
    check(with(node.clone(), "at_least_one", true), &["(1),(2)"], &[""]);
    check(with(node, "stop_after_first", true), &["", "(1)"], &["(1),(2)"]);
}

/// Tries every short text against a scan for the first trigger.
#[test]
fn overlapping_triggers_fire_at_their_first_occurrence() {
    let model = Model::new(Markers::Missing);
    for triggers in [["aba", "bb"], ["aa", "ab"], ["ab", "ba"]] {
        let rules = triggers.map(|trigger| json!([trigger, text("!")]));
        let grammar = model.tag(&json!({"type": "dispatch", "rules": rules}).to_string()).unwrap();
        let is_valid = |mut text: &str| loop {
            let found = triggers.iter().filter_map(|it| Some((text.find(it)?, it.len()))).min();
            let Some((at, length)) = found else { return true };
            let Some(rest) = text[at + length..].strip_prefix('!') else { return false };
            text = rest;
        };
        let mut texts = vec![String::new()];
        for _ in 0..6 {
            texts =
                texts.iter().flat_map(|text| ["a", "b", "!"].map(|c| text.clone() + c)).collect();
            for text in &texts {
                assert_eq!(model.accepts(&grammar, text), is_valid(text), "{triggers:?} {text}");
            }
        }
    }
}

#[test]
fn dispatch() {
    let node = json!({"type": "dispatch", "rules": [["#", digit()]], "excludes": ["x"]});
    check(node.clone(), &["a#1b#2"], &["#a", "x"]);
    check(with(node, "loop", false), &["a", "a#1"], &["a#1b"]);
}

#[test]
fn tokens() {
    check(token("<think>"), &["<think>"], &["<¦think>"]);
    check(token("a"), &["a"], &["b"]);
    check(token(98), &["b"], &["a"]);
    let excluding = |kind| json!({"type": kind, "exclude_tokens": ["a", 98]});
    check(excluding("exclude_token"), &["c", "<think>"], &["", "a", "b", "cc"]);
    check(with(excluding("any_tokens"), "max_tokens", 2), &["", "c<think>"], &["ca", "ccc"]);
    let thought = tag(token("<think>"), json!({"type": "any_tokens"}), token("</think>"));
    check(thought, &["<think>a</¦think></think>"], &["<think></think></think>"]);
}

#[test]
fn token_triggers() {
    let tags = [tag(token("<think>"), digit(), ";")];
    let node = json!({"type": "token_triggered_tags", "trigger_tokens": ["<think>"], "tags": tags});
    check(node.clone(), &["", "<¦think><think>1;a<think>2;"], &["<think>a"]);
    check(with(node.clone(), "at_least_one", true), &["<think>1;a"], &["a<think>1;"]);
    check(with(node, "stop_after_first", true), &["a<think>1;"], &["<think>1;a"]);
    let node =
        json!({"type": "token_dispatch", "rules": [["#", digit()]], "exclude_tokens": ["x"]});
    check(node.clone(), &["a#1b#2"], &["#a", "x"]);
    check(with(node, "loop", false), &["a", "a#1"], &["a#1b"]);
}

#[test]
fn errors_point_into_the_tag() {
    let model = Model::new(Markers::Special);
    let schema = |schema| json!({"type": "json_schema", "json_schema": schema});
    let triggered = |triggers| json!({"type": "triggered_tags", "triggers": triggers, "tags": [tag("ab", digit(), "")]});
    let cases = [
        (json!({"type": "nope"}), "/type", "unknown format"),
        (json!({"type": "regex"}), "", "`pattern` is missing"),
        (with(digit(), "pattern", "("), "/pattern", ""),
        (with(digit(), "a/b", 1), "/a~1b", "unknown field"),
        (json!({"type": "grammar", "grammar": "\nroot ::= x"}), "/grammar", "line 2"),
        (tag("a", schema(json!({"minimum": "x"})), "b"), "/content/json_schema/minimum", "number"),
        (with(schema(json!(true)), "style", "yaml"), "/style", "the styles are"),
        (with(schema(json!({"type": "string"})), "style", "gemma"), "/json_schema", "objects"),
        (json!({"type": "any_text", "max_tokens": -5}), "/max_tokens", "non-negative"),
        (json!({"type": "any_text", "excludes": ["x".repeat(2000)]}), "", "limit"),
        (json!({"type": "repeat", "min": 2, "max": 1, "content": digit()}), "/max", "`min`"),
        (token("<nope>"), "/token", "no token named \"<nope>\""),
        (token(99_999), "/token", "no token 99999"),
        (triggered(json!(["b"])), "/tags/0/begin", "exactly one trigger"),
        (triggered(json!(["a", "ab"])), "/tags/0/begin", "exactly one trigger"),
        (triggered(json!([""])), "/triggers/0", "not empty"),
    ];
    for (format, pointer, words) in cases {
        assert_error(model.tag(&format.to_string()), &format!("/format{pointer}"), words);
    }
    let malformed = model.tag("{").unwrap_err();
    assert!(matches!(malformed.kind(), CompileErrorKind::MalformedJson { .. }));
}

#[test]
fn the_automata_of_free_text_are_limited() {
    let end: String = ('一'..).take(300).collect();
    let texts = json!({"type": "or", "elements": vec![json!({"type": "any_text"}); 1000]});
    let error = Model::new(Markers::Missing).tag(&tag("", texts, end).to_string()).unwrap_err();
    assert!(matches!(error.kind(), CompileErrorKind::LimitExceeded { .. }), "{error}");
}

#[test]
fn nesting_is_limited() {
    let model = Model::new(Markers::Missing);
    let nested = |depth| {
        let open = r#"{"type": "tags_with_separator", "separator": ",", "tags": [{"begin": "(", "end": ")", "content": "#;
        model.tag(&[open.repeat(depth), digit().to_string(), "}]}".repeat(depth)].concat())
    };
    model.check(&nested(47).unwrap(), &["(()),()"], &["(()"]);
    assert!(matches!(nested(5000).unwrap_err().kind(), CompileErrorKind::LimitExceeded { .. }));
}
