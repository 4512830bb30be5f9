//! What `Grammar::explain` says of a constraint.

use maskwright::{
    Compiler, Constraint, Explanation, Grammar, NoteKind, OfferKind, SchemaOptions, Slot, TokenId,
    Tool, ToolFamily, ToolRequest, Vocabulary,
};
use serde_json::{Value, json};

fn compile(constraint: Constraint) -> Grammar {
    Compiler::new(Vocabulary::bytes()).compile(&constraint, &SchemaOptions::default()).unwrap()
}

fn explain(schema: &str) -> Explanation {
    compile(Constraint::JsonSchema(schema.into())).explain().unwrap()
}

fn places(explanation: &Explanation, kind: NoteKind) -> Vec<String> {
    let notes = explanation.notes.iter().filter(|note| note.kind == kind);
    notes.map(|note| note.location.to_string().replacen("at ", "", 1)).collect()
}

#[test]
fn a_value_is_described_as_it_is_offered() {
    for (schema, offered) in [
        ("true", "any value"),
        (r#"{"enum": [10, "a\"", null, 2.50, true]}"#, r#"null | true | 2.5 | 10 | "a\"""#),
        (r#"{"type": "integer", "minimum": 1, "maximum": 5}"#, "integer from 1 to 5"),
        (
            r#"{"type": "number", "exclusiveMinimum": 0, "maximum": 1e30}"#,
            "number, above 0, at most 1e30",
        ),
        (r#"{"type": "number", "multipleOf": 0.01}"#, "number, a multiple of 0.01"),
        (r#"{"type": "string", "maxLength": 1}"#, "string, at most 1 character"),
        (r#"{"type": "string", "format": "email"}"#, "string in the format email"),
        (
            r#"{"type": "string", "pattern": "^a+$", "minLength": 2}"#,
            "string matching /^a+$/, at least 2 characters",
        ),
        (
            r#"{"type": "string", "pattern": "a", "allOf": [{"pattern": "b"}]}"#,
            "string matching /a/, matching /b/",
        ),
        (r#"{"type": "string", "not": {"enum": ["a", "b"]}}"#, r#"string other than "a" or "b""#),
        (
            r#"{"type": "string", "pattern": "[ab]{3}", "maxLength": 3}"#,
            "string matching /[ab]{3}/, exactly 3 characters",
        ),
        (
            r#"{"type": "string", "pattern": "a", "not": {"pattern": "b"}}"#,
            "string matching /a/, not matching /b/",
        ),
        (
            r#"{"type": "string", "anyOf": [{"format": "ipv4"}, {"pattern": "a"}, {"pattern": "b"}]}"#,
            "string in the format ipv4 or matching /a/ or matching /b/",
        ),
        (r#"{"type": "array", "maxItems": 0}"#, "empty array"),
        (r#"{"type": "object"}"#, "object\n  any key: any value"),
        (
            r#"{"type": "array", "prefixItems": [{"const": 1}], "items": {"type": "null"}, "minItems": 1}"#,
            "array, at least 1 item\n  item 0 (required): 1\n  each other item: null",
        ),
        (
            r##"{"type": "object", "properties": {"next": {"$ref": "#"}, "id": {"const": 1}}, "required": ["id"]}"##,
            "object\n  \"next\": the same as $\n  \"id\" (required): 1",
        ),
    ] {
        assert_eq!(explain(schema).to_string(), format!("Offered: {offered}\n"), "{schema}");
    }
}

#[test]
fn the_keys_are_those_that_the_masks_allow() {
    let schema =
        r#"{"type": "object", "properties": {"b": {}, "a": false, "c": {"enum": []}, "d": {}}}"#;
    let grammar = compile(Constraint::JsonSchema(schema.into()));
    let offers = &grammar.explain().unwrap().schemas[0].offers;
    assert_eq!(Vec::from_iter(offers.iter().map(|it| it.kind)), [OfferKind::Object]);

    let mut matcher = grammar.matcher();
    assert!(matcher.accept_all(&b"{\"".map(|byte| TokenId(byte.into()))).unwrap());
    let mask = matcher.mask().unwrap();
    let allowed = mask.iter().map(|token| Slot::Key(char::from(token.0 as u8).into()));
    assert!(offers[0].members.iter().map(|it| it.slot.clone()).eq(allowed));
}

#[test]
fn what_no_value_takes_is_dropped() {
    let cases: [(&str, &[&str]); 10] = [
        (
            r#"{"type": "string", "anyOf": [{"type": "null"}, {"enum": ["a", 1]}]}"#,
            &["/anyOf/0", "/anyOf/1/enum/1"],
        ),
        (r#"{"type": ["string", "null"], "enum": ["a"]}"#, &["/type/1"]),
        (r#"{"oneOf": [{"type": "integer"}, {"type": "number"}]}"#, &["/oneOf/0"]),
        (
            r#"{"const": 1, "if": {"const": 1}, "then": {"minimum": 0}, "else": {"minimum": 5}}"#,
            &["/else"],
        ),
        (
            r#"{"allOf": [{"properties": {"a": {}}, "additionalProperties": false}, {"properties": {"a": {}, "b": {}}}]}"#,
            &["/allOf/1/properties/b"],
        ),
        // Only an infinite value could have this key.
        (
            r##"{"properties": {"a": {"$ref": "#/$defs/a"}},
                 "$defs": {"a": {"type": "object", "required": ["a"], "properties": {"a": {"$ref": "#/$defs/a"}}}}}"##,
            &["/properties/a"],
        ),
        // Each member is taken in one of the two places.
        (
            r##"{"prefixItems": [{"$ref": "#/$defs/e", "type": "string"}, {"$ref": "#/$defs/e", "type": "number"}],
                 "$defs": {"e": {"enum": ["a", 1, null]}}}"##,
            &["/$defs/e/enum/2"],
        ),
        (r#"{"anyOf": [{"type": "integer"}, {"type": "number"}]}"#, &[]),
        (r#"{"type": "string", "not": {"enum": ["a", 1]}}"#, &[]),
        (r#"{"properties": {"a": false}}"#, &[]),
    ];
    for (schema, dropped) in cases {
        let explanation = explain(schema);
        assert_eq!(places(&explanation, NoteKind::Dropped), dropped, "{schema}");
        assert!(!explanation.is_truncated);
    }
}

#[test]
fn loose_readings_and_annotations_are_located() {
    let explanation = explain(
        r##"{"name": "f", "schema": {"title": "T", "type": "dict", "required": "a", "$id": "urn:x", "properties": {
            "a": {"type": "integer", "maximum": "9", "minimum": null, "required": true, "maxLength": 1},
            "b": {"type": "string", "format": "color", "nullable": true, "maxlength": 1, "then": {}},
            "c": {"$ref": "#/$defs/c", "$defs": {"c": {"const": "1"}}}}}}"##,
    );
    let loose = [
        "",
        "/type",
        "/required",
        "/properties/a/maximum",
        "/properties/a/minimum",
        "/properties/a/required",
        "/properties/c/$ref",
    ];
    assert_eq!(places(&explanation, NoteKind::Loose), loose.map(|it| format!("/schema{it}")));
    let idle = [
        "title",
        "properties/a/maxLength",
        "properties/b/format",
        "properties/b/nullable",
        "properties/b/maxlength",
        "properties/b/then",
    ];
    assert_eq!(places(&explanation, NoteKind::Annotation), idle.map(|it| format!("/schema/{it}")));

    let old = explain(
        r##"{"$schema": "http://json-schema.org/draft-04/schema#", "const": 1, "definitions": {"a": {}},
             "items": {"$ref": "#/definitions/a", "type": "null"}}"##,
    );
    assert_eq!(places(&old, NoteKind::Annotation), ["/const", "/items/type"]);
    assert_eq!(old.notes.len(), 2);
}

#[test]
fn a_grammar_shows_its_live_rules() {
    let grammar = "root ::= word | loop | \"(\" root \")\"\nword ::= [a-c\\d]+\nloop ::= \"(\" loop \")\"\nspare ::= \"x\"";
    let explanation = compile(Constraint::Gbnf(grammar.into())).explain().unwrap();
    let rules = Vec::from_iter(
        explanation.rules.iter().map(|it| (&*it.name, &*it.body, it.states.is_some())),
    );
    assert_eq!(
        rules,
        [("root", r#"word | loop | "(" root ")""#, false), ("word", "[0-9a-c]+", true)]
    );
    assert_eq!(places(&explanation, NoteKind::Dropped), ["line 3, column 1", "line 4, column 1"]);

    let body = |constraint| compile(constraint).explain().unwrap().rules.remove(0).body;
    assert_eq!(body(Constraint::Regex(r"(\d{2}|ab)?[^x]".into())), r#"([0-9]{2} | "ab")? [^x]"#);
    assert_eq!(
        body(Constraint::Choice(vec!["b".into(), "".into(), "a".into()])),
        r#""" | "a" | "b""#
    );
}

#[test]
fn each_tool_is_explained_at_its_place() {
    // The second allows more than objects, so it is narrowed.
    let tools = [
        Tool::function("f", r#"{"type": "object", "properties": {"a": {"type": "bool"}}}"#),
        Tool::function("g", r#"{"title": "G", "properties": {}}"#),
    ];
    let request = ToolRequest::new(ToolFamily::named("hermes").unwrap(), tools);
    let explanation = compile(Constraint::Tools(request)).explain().unwrap();
    let text = explanation.to_string();
    assert!(text.contains("<arguments of \"f\">: object\n  \"a\": true | false\n"), "{text}");
    assert!(text.contains("<arguments of \"g\">: empty object\n"), "{text}");
    assert_eq!(explanation.schemas.len(), 2);
    assert_eq!(places(&explanation, NoteKind::Loose), ["/tools/0/parameters/properties/a/type"]);
    assert_eq!(places(&explanation, NoteKind::Annotation), ["/tools/1/parameters/title"]);
}

#[test]
fn a_users_text_cannot_command_a_terminal_or_forge_a_line() {
    let evil = "\u{1b}[2J\r\nforged\u{9b}\u{202e}\u{2028}";
    let schema = json!({
        evil: 1, "format": evil, "patternProperties": {"\u{1b}\nforged": {"$ref": "#"}},
        "properties": {evil: {"enum": [evil, 1], "type": "string"}},
    });
    let tool = Tool::function("f", schema.to_string());
    for constraint in [
        Constraint::JsonSchema(schema.to_string()),
        Constraint::Regex("\u{1b}\nforged[\u{1b}\u{202e}]".into()),
        Constraint::Choice(vec![evil.into()]),
        Constraint::Lark(format!("start: {} %json {schema}", Value::from(evil))),
        Constraint::Tools(ToolRequest::new(ToolFamily::named("qwen3-coder").unwrap(), [tool])),
    ] {
        let grammar = compile(constraint);
        for text in [grammar.explain().unwrap().to_string(), grammar.intermediate_forms().unwrap()]
        {
            assert!(!text.contains(['\u{1b}', '\r', '\u{9b}', '\u{202e}', '\u{2028}']), "{text:?}");
            assert!(!text.contains("\nforged"), "{text:?}");
        }
    }
}

#[test]
fn large_constraints_give_bounded_output_on_a_small_stack() {
    let named = |count: usize, value: &dyn Fn(usize) -> Value| {
        Value::from_iter((0..count).map(|n| (format!("k{n}"), value(n))))
    };
    let object = |properties| json!({"type": "object", "properties": properties});
    let next = |n: usize| json!({"$ref": format!("#/$defs/k{}", (n + 1) % 300)});
    let chain = named(300, &|n| object(json!({"a": next(n), "b": next(n)})));
    let rules = (0..3_000).map(|n| format!("r{n} ::= \"(\" r{} \")\" | \"x\"\n", (n + 1) % 3_000));
    let constraints = [
        json!({"$ref": "#/$defs/k0", "$defs": chain}),
        object(named(6_000, &|_| json!({"title": "", "type": "null"}))),
        json!({"enum": Vec::from_iter(0..2_000)}),
        object(json!({"k".repeat(100_000): object(named(500, &|_| json!({"title": ""})))})),
    ];
    let constraints = constraints.map(|schema| Constraint::JsonSchema(schema.to_string()));
    let grammar = Constraint::Gbnf(format!("root ::= r0\n{}", String::from_iter(rules)));
    let check = move || {
        for grammar in constraints.into_iter().chain([grammar]).map(compile) {
            let explanation = grammar.explain().unwrap();
            assert!(explanation.is_truncated && explanation.to_string().len() < 200_000);
            assert!(grammar.intermediate_forms().unwrap().len() < 2 << 20);
        }
    };
    std::thread::Builder::new().stack_size(2 << 20).spawn(check).unwrap().join().unwrap();
}

#[test]
fn every_form_is_printed_and_the_caches_counts_are_left_alone() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let lark = r#"start: /a+/ %json {"items": {"pattern": "b"}}"#;
    let grammar = compiler.lark(lark, &SchemaOptions::default()).unwrap();
    let counts = || (compiler.cache_stats().hits, compiler.cache_stats().misses);
    let (before, forms) = (counts(), grammar.intermediate_forms().unwrap());
    for title in
        ["Tree", "Context-free rules", "Network", "Rules", "Shapes", "Nodes", "Arrays", "dfa-"]
    {
        assert!(forms.lines().any(|line| line.starts_with(title)), "no {title} in {forms}");
    }
    assert_eq!(counts(), before);
}
