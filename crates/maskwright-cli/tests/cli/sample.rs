use std::collections::HashSet;

use serde_json::Value;

use crate::harness::{CONTACT, TAG, TOOLS, assert_valid, assert_valid_call, command, example};
use crate::harness::{examples, grammars, run, run_with_input};

const COUNT: usize = 60;

fn samples(schema: &str) -> Vec<String> {
    let args = ["sample", "--schema", "-", "--seed", "1", "--count", &COUNT.to_string()];
    let lines =
        Vec::from_iter(run_with_input(&args, schema).exits(0).out.lines().map(String::from));
    assert_eq!(lines.len(), COUNT);
    lines.iter().for_each(|line| _ = assert_valid(schema, line));
    lines
}

#[test]
fn every_example_gives_valid_varied_lines_of_moderate_size() {
    for name in examples() {
        let lines = samples(&example(&name));
        assert!(HashSet::<&String>::from_iter(&lines).len() > COUNT / 4, "{name}: {lines:#?}");
        assert!(lines.iter().all(|line| line.len() < 1000), "{name}: {lines:#?}");
    }
}

#[test]
fn awkward_schemas_give_valid_samples() {
    for schema in [
        "true",
        r#"{"type": "string", "pattern": "needle"}"#,
        r#"{"type": "string", "pattern": "^[α-ω\\n\"]{3,9}$"}"#,
        r#"{"type": "string", "minLength": 3000}"#,
        r#"{"type": "number", "exclusiveMinimum": 1e-9, "maximum": 2e-9}"#,
        r#"{"type": "integer", "minimum": 1000000007}"#,
        r#"{"type": "array", "minItems": 500}"#,
        r##"{"type": "array", "items": {"$ref": "#"}}"##,
        r#"{"type": "object", "required": ["\n\\"], "additionalProperties": {"format": "uri"}}"#,
    ] {
        samples(schema);
    }
}

#[test]
fn optional_keys_of_an_open_object_come_and_go() {
    let lines = samples(r#"{"type": "object", "properties": {"id": {}, "nickname": {}}}"#);
    let with_key = lines.iter().filter(|line| line.contains("\"nickname\"")).count();
    assert!((10..COUNT).contains(&with_key), "{lines:#?}");
}

/// Outputs of any kind, as they are.
fn texts(constraint: &[&str]) -> Vec<String> {
    let args = [&["sample", "--seed=1", "--count=12", "--separator", "-- next --"], constraint];
    let out = run(&args.concat()).exits(0).out;
    let texts = Vec::from_iter(out[..out.len() - 1].split("\n-- next --\n").map(String::from));
    assert_eq!(texts.len(), 12);
    texts
}

#[test]
fn every_grammar_gives_varied_texts_that_pass_the_check() {
    for kind in ["gbnf", "lark"] {
        for name in grammars(kind) {
            let constraint = [&*format!("--{kind}"), &format!("grammars/{name}")].map(String::from);
            let constraint = constraint.each_ref().map(String::as_str);
            let texts = texts(&constraint);
            assert!(HashSet::<&String>::from_iter(&texts).len() > 6, "{name}: {texts:#?}");
            for text in texts {
                run_with_input(&[&["check", "-"], &constraint[..]].concat(), text).exits(0);
            }
        }
    }
}

#[test]
fn samples_reach_the_calls_and_tags_in_free_text() {
    let enclosed = |constraint: &[&str], begin, end| {
        let text = texts(constraint).concat();
        let parts = text.split(begin).skip(1).map(|part| part.split(end).next().unwrap());
        let values: Vec<Value> = parts.map(|part| serde_json::from_str(part).unwrap()).collect();
        assert!(values.len() > 5, "{text}");
        values
    };
    enclosed(&["--tools", TOOLS], "<tool_call>", "</tool_call>").iter().for_each(assert_valid_call);
    let citations = enclosed(&["--structural-tag", TAG], "<cite>", "</cite>");
    assert!(citations.iter().all(|citation| citation["year"].as_u64() >= Some(1450)));
}

#[test]
fn outputs_of_several_lines_can_be_told_apart() {
    let printed = |flags: &[&str]| run(&[&["sample", "--choice", "a\nb"], flags].concat()).out;
    assert_eq!(printed(&["-n2"]), "\"a\\nb\"\n\"a\\nb\"\n");
    assert_eq!(printed(&["-n2", "--separator=---"]), "a\nb\n---\na\nb\n");
    assert_eq!(printed(&["-n1"]), "a\nb\n");
}

#[test]
fn a_seed_fixes_the_samples() {
    let seeded = |seed| run(&["sample", "--json-object", "--seed", seed]).exits(0).out;
    assert_eq!(seeded("1"), seeded("1"));
    assert_ne!(seeded("1"), seeded("2"));
}

#[test]
fn a_bad_schema_exits_with_2() {
    run_with_input(&["sample", "--schema", "-"], "false").refuses_call("unsatisfiable");
}

#[test]
fn a_closed_pipe_ends_the_command_quietly() {
    let mut child = command(&["sample", "--schema", CONTACT, "-n", "1000000000"]).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(141), Vec::new()));
}
