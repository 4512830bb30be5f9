//! What real schema generators emit compiles, and the outputs load back into their models.

use std::collections::{BTreeMap, BTreeSet};
use std::env;
use std::io::Write;
use std::net::Ipv4Addr;
use std::process::{Command, Stdio};

use fastrand::Rng;
use maskwright::{Compiler, SchemaOptions, Vocabulary};
use maskwright_tests::vocabularies::o200k;
use maskwright_tests::walk::{Course, Walker};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::support::{accepts, compile, scaled, seed};

/// The texts of random walks over o200k.
fn outputs(schema: &str) -> Vec<String> {
    let course = Course::new(&compile(&o200k(), schema), schema);
    let (walker, mut rng) = (Walker::new(&o200k()), Rng::with_seed(seed()));
    let walk = |_| walker.walk(&course, &mut rng).unwrap();
    (0..scaled(60)).map(walk).map(|output| String::from_utf8(output.text).unwrap()).collect()
}

/// Runs a script in `tests/generators/`. Asked for `schemas`, it prints each model's schema text
/// by name. Asked to `load`, it reads texts by name, and prints those that their model refuses.
fn check_script(program: &str, script: &str) {
    let run = |action: &str, input: &str| {
        let mut child = Command::new(program)
            .args([&format!("{}/generators/{script}", env!("CARGO_MANIFEST_DIR")), action])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        child.stdin.take().unwrap().write_all(input.as_bytes()).unwrap();
        let output = child.wait_with_output().unwrap();
        assert!(output.status.success(), "{script} {action} failed");
        String::from_utf8(output.stdout).unwrap()
    };
    let schemas: BTreeMap<String, String> = serde_json::from_str(&run("schemas", "")).unwrap();
    assert!(!schemas.is_empty());
    let texts: BTreeMap<_, _> = schemas.iter().map(|(name, text)| (name, outputs(text))).collect();
    let refusals = run("load", &serde_json::to_string(&texts).unwrap());
    assert!(refusals.is_empty(), "{refusals}");
}

#[test]
#[ignore = "needs Python, after `pip install -r tests/generators/requirements.txt`"]
fn pydantic() {
    check_script("python3", "pydantic_models.py");
}

#[test]
#[ignore = "needs Node.js, after `npm ci --prefix tests/generators`"]
fn zod() {
    check_script("node", "zod_models.mjs");
}

/// Wider integers are left out: schemars gives their range only as an unknown `format`.
#[derive(Deserialize, Serialize, JsonSchema)]
struct Drawing {
    shapes: Vec<Shape>,
    layers: BTreeSet<u8>,
    origin: (i16, f64),
    labels: BTreeMap<String, Label>,
    initial: Option<char>,
    printer: Option<Ipv4Addr>,
    fill: Fill,
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(tag = "kind", rename_all = "snake_case")]
enum Shape {
    Dot,
    Circle { radius: f64 },
    Group { first: Box<Shape>, second: Option<Box<Shape>> },
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(untagged)]
enum Label {
    Text(String),
    Flags([bool; 2]),
}

#[derive(Deserialize, Serialize, JsonSchema)]
#[serde(deny_unknown_fields)]
enum Fill {
    None,
    Grey(u8),
    Stripes { width: u16 },
}

#[test]
fn schemars() {
    let schema = serde_json::to_string(&schemars::schema_for!(Drawing)).unwrap();
    for text in outputs(&schema) {
        if let Err(error) = serde_json::from_str::<Drawing>(&text) {
            panic!("{error} in {text}");
        }
    }
}

#[test]
fn openapi_nullable_is_an_annotation_unless_asked_for() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let schemas = [
        (r#"{"type": "string", "maxLength": 1, "nullable": true}"#, true),
        (r#"{"type": "string", "maxLength": 1, "nullable": false}"#, false),
        // OpenAPI 3.0.3 widens only the `type`: other keywords may still rule null out.
        (r#"{"type": "string", "enum": ["a"], "nullable": true}"#, false),
        (r#"{"type": "string", "enum": ["a", null], "nullable": true}"#, true),
        (r#"{"allOf": [{"type": "string", "maxLength": 1}], "nullable": true}"#, false),
    ];
    for (schema, is_nullable) in schemas {
        for is_honoured in [false, true] {
            let options = SchemaOptions::default().openapi_nullable(is_honoured);
            let grammar = compiler.json_schema(schema, &options).unwrap();
            let found = ["null", r#""a""#, r#""ab""#].map(|text| accepts(&grammar, text));
            assert_eq!(found, [is_nullable && is_honoured, true, false], "{schema}");
        }
    }
}
