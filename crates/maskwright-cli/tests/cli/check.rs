use crate::harness::{ADA, CONTACT, Outcome, TempFile, example, run, run_with_input};

fn check(schema: &str, flags: &[&str], text: impl AsRef<[u8]>) -> Outcome {
    let schema = TempFile::json(schema);
    run_with_input(&[&["check", "--schema", schema.path(), "-"], flags].concat(), text)
}

#[test]
fn a_schema_alone_is_compiled() {
    run(&["check", "--schema", CONTACT]).exits(0).prints("compiles");
    run_with_input(&["check", "--schema", "-"], "true").exits(0).prints("standard input");
}

#[test]
fn a_text_comes_from_a_file_or_standard_input() {
    let text = TempFile::json(ADA);
    run(&["check", "--schema", CONTACT, text.path()]).exits(0).prints("yes");
    run_with_input(&["check", "--schema", CONTACT, "-"], ADA).exits(0).prints("yes");
}

#[test]
fn a_refusal_says_where_and_what_could_have_come() {
    let contact = example("contact.json");
    for (schema, text, verdict) in [
        (
            &*contact,
            "{\n \"name\": \"Zoë\", \"ag\"",
            "line 2, column 20: found `\"`, expected `e\"`",
        ),
        (&contact, r#"{"name": "A", "age": 121"#, "column 24: found `1`, expected `,` or `0`"),
        (&contact, "", "line 1, column 1: found the end of the text, expected `{`"),
        (r#"{"type": "boolean"}"#, "1", "expected `false` or `true`"),
        (r#"{"type": "null"}"#, "null,", "found `,`, expected the end of the text"),
        (r#"{"type": "integer"}"#, "x", "expected `-` or `0` to `9`"),
        (r#"{"const": "é"}"#, "\"è\"", "column 2: found `è`, expected `é\"`"),
    ] {
        check(schema, &[], text).exits(1).prints(verdict);
    }
    check("true", &[], b"\n\"\xff\"").exits(1).prints("line 2: the text is not UTF-8");
}

#[test]
fn how_an_editor_saved_a_file_changes_no_verdict() {
    let windows = |text: &str| format!("\u{feff}{text}\n").replace('\n', "\r\n");
    let schema = "{\n\"items\": {\"type\": \"integer\"}\n}";
    let airy = format!("[{}1]", "\n".repeat(30));
    for (text, flags, code) in
        [(&*airy, &[][..], 0), ("[1]", &["--whitespace=compact"], 0), ("[1,\n true]", &[], 1)]
    {
        let clean = check(schema, flags, text).exits(code);
        assert_eq!(check(&windows(schema), flags, windows(text)).exits(code).out, clean.out);
        let utf16 = Vec::from_iter(windows(text).encode_utf16().flat_map(u16::to_le_bytes));
        assert_eq!(check(schema, flags, utf16).exits(code).out, clean.out);
    }
}

#[test]
fn a_fault_that_no_validator_minds_comes_with_its_remedy() {
    let pair = r#"{"properties": {"a": {}, "b": {"type": "integer"}}, "required": ["a", "b"]}"#;
    let unlisted = r#"{"a":1,"b":2,"c":3}"#;
    check(pair, &[], unlisted).exits(1).prints("does not list; `--open-objects` allows it");
    check(pair, &["--open-objects", "--close-objects"], unlisted).exits(1);
    check(pair, &[], r#"{"c":3,"b":2,"a":1}"#).exits(1).prints("`--open-objects --key-order any`");
    assert!(!check(pair, &[], r#"{"a":1,"b":"2","c":3}"#).exits(1).out.contains("--open-objects"));
}

#[test]
fn each_option_changes_the_verdict() {
    let pair = r#"{"properties": {"a": {}, "b": {}}, "required": ["a", "b"]}"#;
    for (schema, text, flag, without, with) in [
        (pair, r#"{"b":1,"a":2}"#, "--key-order=any", 1, 0),
        (pair, r#"{"a":1,"b":2,"c":3}"#, "--open-objects", 1, 0),
        ("true", "[1,\n2]", "--whitespace=spaced", 0, 1),
        ("true", "[1, 2]", "--whitespace=compact", 0, 1),
        (r#"{"format": "date"}"#, r#""soon""#, "--no-assert-formats", 1, 0),
        (r#"{"type": "string", "nullable": true}"#, "null", "--openapi-nullable", 1, 0),
    ] {
        check(schema, &[], text).exits(without);
        check(schema, &[flag], text).exits(with);
    }
}

#[test]
fn key_order_is_named_when_it_is_the_only_fault() {
    let pair = r#"{"properties": {"a": {}, "b": {}}, "required": ["a", "b"]}"#;
    check(pair, &[], r#"{"b":1,"a":2}"#).exits(1).prints("--key-order any");
    assert!(!check(pair, &[], r#"{"b":1}"#).exits(1).out.contains("--key-order"));
}

#[test]
fn resources_answer_references() {
    let schema = r#"{"$ref": "https://example.com/contact?v=1"}"#;
    check(schema, &[], ADA).refuses_call("cannot resolve");
    let resource = format!("https://example.com/contact?v=1={CONTACT}");
    check(schema, &["--resource", &resource], ADA).exits(0);
    check(schema, &["--resource", &resource], "{}").exits(1);
    check(schema, &["--resource", CONTACT], ADA).refuses_call("expected URI=FILE");
}

#[test]
fn json_mode_needs_no_schema() {
    run_with_input(&["check", "--json", "-"], "[1]").exits(0);
    run_with_input(&["check", "--json-object", "-"], "[1]").exits(1);
    run_with_input(&["check", "--json-object", "-"], ADA).exits(0);
}

#[test]
fn bad_schemas_and_calls_exit_with_2() {
    check("{\n\"type\": }", &[], "1").refuses_call("line 2");
    check(r#"{"properties": {"a": {"type": 7}}}"#, &[], "1").refuses_call("/properties/a/type");
    check("false", &[], "1").refuses_call("unsatisfiable");
    run(&["check"]).refuses_call("--schema");
    run(&["check", "--json", "--schema", CONTACT]).refuses_call("cannot be used with");
    run(&["check", "--schema", "missing.json"]).refuses_call("cannot read missing.json");
    run(&["check", "--schema", CONTACT, "grammars"]).refuses_call("cannot read grammars");
    run_with_input(&["check", "--schema", "-"], b"\"\xe9\"").refuses_call("not UTF-8 at line 1");
    run_with_input(&["check", "--schema", "-", "-"], "true").refuses_call("only once");
}

#[test]
fn escape_sequences_do_not_reach_the_terminal() {
    let shown = r"\u{1b}[2J";
    let refused = check("true", &[], "[\x1b[2J]").exits(1).prints(shown);
    let unread = run(&["check", "--schema", "\x1b[2J"]).exits(2).reports(shown);
    assert!(!refused.out.contains('\x1b') && !unread.err.contains('\x1b'));
}
