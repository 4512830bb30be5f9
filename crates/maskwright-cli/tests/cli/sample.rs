use std::collections::HashSet;

use crate::harness::{CONTACT, assert_valid, command, example, examples, run, run_with_input};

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
