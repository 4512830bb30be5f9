//! `maskwright explain`. The core's tests check what it says, and `docs` checks its layout.

use crate::harness::{TAG, TOOLS, examples, grammars, run, run_with_input};

#[test]
fn every_example_is_explained_and_has_no_dead_part() {
    let schemas = examples().into_iter().map(|name| ("--schema", format!("grammars/{name}")));
    let files = [grammars(".gbnf"), grammars(".lark")].concat();
    let grammars = files.into_iter().map(|name| ("--grammar", format!("grammars/{name}")));
    let others = [("--tools", TOOLS.to_owned()), ("--structural-tag", TAG.to_owned())];
    for (flag, file) in schemas.chain(grammars).chain(others) {
        let out = run(&["explain", flag, &file]).exits(0).out;
        assert!(out.starts_with("Offered") || out.starts_with("Rules"), "{file}: {out}");
        assert!(!out.contains("Dropped") && !out.contains("too large"), "{file}: {out}");
        run(&["explain", flag, &file, "--internals"]).exits(0).prints(":\n  ");
    }
}

#[test]
fn options_apply_and_a_bad_constraint_is_an_error() {
    let schema = r#"{"type": "object", "properties": {"a": {}}}"#;
    run_with_input(&["explain", "--schema=-", "--open-objects"], schema).prints("any other key");
    run(&["explain", "--regex=a("]).refuses_call("the regex: at line 1, column 2");
}
