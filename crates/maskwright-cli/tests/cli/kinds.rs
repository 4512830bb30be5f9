//! The constraints other than JSON Schema, through `check`.

use crate::harness::{MODEL, Outcome, TAG, TOOLS, TempFile, run, run_with_input};

const TIMER: &str =
    "<tool_call>\n{\"name\": \"set_timer\", \"arguments\": {\"minutes\": 5}}\n</tool_call>";

fn check(constraint: &[&str], text: &str) -> Outcome {
    run_with_input(&[&["check", "-"], constraint].concat(), text)
}

fn check_gbnf(grammar: &str, flags: &[&str], text: &str) -> Outcome {
    check(&[&["--gbnf", TempFile::new(".gbnf", grammar).path()], flags].concat(), text)
}

#[test]
fn each_kind_accepts_and_explains() {
    let cite = r#"As <cite>{"title": "Emma", "year": 1815}</cite> has it."#;
    for (constraint, good, bad, verdict) in [
        (&["--regex", "-?[0-9]+"][..], "-12", "1x", "expected `0` to `9` or the end of the text"),
        (&["--choice", "a.b", "--choice", "-1"], "a.b", "", "expected `-1` or `a.b`"),
        (&["--gbnf", "grammars/arithmetic.gbnf"], "2 * (x + 1)", "2 * )", "column 5: found `)`"),
        (&["--lark", "grammars/sql.lark"], "SELECT a\nFROM b;", "SELECT a\nFRM", "expected `OM`"),
        (&["--structural-tag", TAG], cite, "<cite>[", "found `[`, expected `{`"),
        (&["--tools", TOOLS], TIMER, &TIMER.replace("set", "let"), "line 2, column 11"),
    ] {
        check(constraint, good).exits(0);
        check(constraint, bad).exits(1).prints(verdict);
    }
}

#[test]
fn line_ends_count_where_the_grammar_wants_them() {
    let lines = |end| format!("root ::= ([a-z]+ \"{end}\")+");
    for text in ["a\nb\n", "a\r\nb\r\n", "a\nb\n\n"] {
        check_gbnf(&lines(r"\n"), &[], text).exits(0);
    }
    check_gbnf(&lines(r"\n"), &[], "a\nb").exits(1).prints(r"expected `\n` or `a` to `z`");
    check_gbnf(&lines(r"\r\n"), &[], "a\r\nb\r\n").exits(0);
    check_gbnf(&lines(r"\r\n"), &[], "a\nb\n").exits(1).prints("line 1, column 2");
    check_gbnf(&lines(r"\r\n"), &[], "a\r\nb\r\n7\r\n").exits(1).prints("line 3, column 1");
}

#[test]
fn each_tool_option_changes_the_verdict() {
    let family =
        r#"{"triggers": ["@"], "calls": [{"begin": "@", "after_name": [" "], "end": [";"]}]}"#;
    let family = TempFile::json(family);
    let twice = format!("{TIMER}\n{TIMER}");
    for (flags, text) in [
        (&["--tool-choice=required"][..], "Hello"),
        (&["--tool-choice=none"], TIMER),
        (&["--tool-choice=get_weather"], TIMER),
        (&["--no-parallel-calls"], &twice),
        (&["--family=qwen3-coder"], TIMER),
        (&["--family", family.path()], "@set_timer {};"),
        (&["--whitespace=compact"], TIMER),
    ] {
        check(&["--tools", TOOLS], text).exits(0);
        check(&[&["--tools", TOOLS], flags].concat(), text).exits(1);
    }
}

#[test]
fn a_requests_own_tool_choice_holds_unless_overridden() {
    let request =
        TempFile::json(r#"{"tools": [{"name": "ping"}], "tool_choice": {"type": "any"}}"#);
    check(&["--tools", request.path()], "Hello").exits(1);
    check(&["--tools", request.path(), "--tool-choice=auto"], "Hello").exits(0);
}

#[test]
fn a_grammar_that_names_tokens_needs_a_tokenizer() {
    // Token 1000 is an ordinary one, of several bytes.
    let grammar = r#"root ::= <filename> "a" <[1000]>"#;
    check_gbnf(grammar, &[], "").refuses_call("give --tokenizer");
    let with_tokens = ["--tokenizer", MODEL];
    check_gbnf(grammar, &with_tokens, "a").exits(1).prints("expected `<filename>a`");
    let sample = run_with_input(&["sample", "-n1", "--gbnf=-", "--tokenizer", MODEL], grammar);
    check_gbnf(grammar, &with_tokens, &sample.exits(0).prints("<filename>a").out).exits(0);
}

#[test]
fn bad_constraints_and_calls_exit_with_2() {
    check(&["--regex", "a("], "").refuses_call("the regex: at line 1, column 2");
    check_gbnf("root ::= a\n\na ::= b", &[], "").refuses_call("line 3, column 7");
    check(&["--lark", TOOLS], "").refuses_call("tools.json: at line 1");
    check(&["--structural-tag", TOOLS], "").refuses_call("tools.json: at the root");
    check(&["--tools", TAG], "").refuses_call("`tools` is missing");
    run_with_input(&["check", "--tools", "-"], "[]").refuses_call("defines no tools");
    check(&["--tools", TOOLS, "--family=x"], "").refuses_call("choose from");
    check(&["--tools", TOOLS, "--tool-choice=fly"], "").refuses_call("fly");
    run(&["check", "--json", "--family=hermes"]).refuses_call("only to --tools");
    run(&["check", "--choice=a", "--regex=a"]).refuses_call("cannot be used with");
}
