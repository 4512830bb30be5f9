//! Where a structural tag lets the model write its special tokens.

use serde_json::json;

use crate::kit::{Markers, Model, f_and_g, request};

#[test]
fn a_regex_that_spells_a_marker_means_its_token() {
    let regex = |pattern: &str| json!({"type": "regex", "pattern": pattern}).to_string();
    for model in [Markers::Special, Markers::Added].map(Model::new) {
        let attributes = model.tag(&regex(r"[^<]*<\|sep\|>(a|<\|open\|>)+")).unwrap();
        model.check(&attributes, &["k=1<|sep|>a<|open|>"], &["k=1<¦|sep|>a", "<|sep|>"]);
    }
    let model = Model::new(Markers::Special);
    model.check(&model.tag(&regex(".*")).unwrap(), &["<¦|sep|>"], &["<|sep|>"]);
    model.check(&model.tag(&regex(r"<\|[a-z]+\|>")).unwrap(), &["<¦|sep|>"], &["<|sep|>"]);
}

#[test]
fn free_text_holds_the_special_tokens_that_it_does_not_exclude() {
    let model = Model::new(Markers::Special);
    let text = json!({"type": "any_text", "excludes": ["<|start|>", "|ch"]});
    let built_in = json!({"type": "tag", "begin": "to=", "content": text, "end": ["<|end|>", ""]});
    model.check(
        &model.tag(&built_in.to_string()).unwrap(),
        &["to=python <|constrain|>code<|message|>1<|end|>", "to=<|message|><|message|>"],
        &["to=a<|start|>", "to=a<|channel|>", "to=a<|end|>b", "to=a<|call|>b"],
    );

    let arguments = json!({"type": "json_schema", "json_schema": {"type": "string"}});
    let call = json!({"begin": "{\"name\": ", "content": arguments, "end": "}"});
    let llama = json!({"type": "triggered_tags", "triggers": ["{\"name\": "], "tags": [call]});
    model.check(
        &model.tag(&llama.to_string()).unwrap(),
        &["<|python_tag|>{\"name\": \"f\"}"],
        &["{\"name\": \"<|python_tag|>\"}", "<|python_tag|>{\"name\": 1}"],
    );
}

#[test]
fn special_tokens_cannot_slip_a_terminator_into_free_text() {
    let model = Model::new(Markers::Special);
    let text = json!({"type": "any_text"});
    let thought = json!({"type": "tag", "begin": "", "content": text, "end": "<|close|>a<|sep|>"});
    model.check(
        &model.tag(&thought.to_string()).unwrap(),
        &["x<|open|><|close|>a<|sep|>", "<|close|>b<|sep|><|close|><|close|>a<|sep|>"],
        &["<|close|>a<|sep|><|close|>a<|sep|>"],
    );
}

#[test]
fn the_free_text_of_a_family_holds_no_special_token() {
    let model = Model::new(Markers::Special);
    model.check(&model.tools(&request("hermes", f_and_g())).unwrap(), &["a"], &["a<|message|>"]);
}
