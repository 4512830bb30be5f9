//! A slice of the checks against vLLM, SGLang and XGrammar, as `tests/hosts/run` recorded it.
//!
//! A line has a host's tag and a call that the model's chat template rendered, or else a random
//! reply in one of our families and the calls that a host's parser read from it.

use maskwright::{SchemaOptions, ToolChoice, ToolFamily, ToolRequest};
use serde_json::Value;

use crate::kit::{Markers, Model, calls};

#[test]
fn what_the_hosts_build_and_read_still_holds() {
    let (mut tags, mut replies) = (0, 0);
    for line in include_str!("recorded.jsonl").lines() {
        let case: Value = serde_json::from_str(line).unwrap();
        let (name, text) = (&case["name"], case["text"].as_str().unwrap());
        let markers = case["markers"].as_array().unwrap().iter().filter_map(Value::as_str);
        let model = Model::with_names(Markers::Special, markers.collect());
        if let Some(family) = case["family"].as_str() {
            let family = ToolFamily::named(family).unwrap();
            let request = ToolRequest::from_json(family, &case["tools"].to_string()).unwrap();
            let reply = model.read(&request.choice(ToolChoice::Required), text);
            assert_eq!(as_floats(&calls(&reply)), as_floats(&case["calls"]), "{name}");
            replies += 1;
        } else {
            let (tag, options) = (case["tag"].to_string(), SchemaOptions::default());
            let grammar = model.compiler.structural_tag(&tag, &options).unwrap();
            assert!(model.accepts(&grammar, text), "{name}");
            assert!(!model.accepts(&grammar, &text.replace("append", "delete")), "{name}");
            tags += 1;
        }
    }
    assert!(tags >= 15 && replies >= 20, "{tags} tags and {replies} replies");
}

/// Parsers differ on whether `1e1` is written back as `10` or `10.0`.
fn as_floats(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.iter().map(as_floats).collect(),
        Value::Object(members) => members.iter().map(|(key, it)| (key, as_floats(it))).collect(),
        other => other.clone(),
    }
}
