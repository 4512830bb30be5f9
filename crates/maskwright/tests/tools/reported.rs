//! Calls that engines have been seen to get wrong.

use maskwright::{CustomInput, Tool};
use serde_json::json;

use crate::kit::{ALL_MARKERS, Markers, Model, f_and_g, request};

fn hermes(name: &str, arguments: serde_json::Value) -> String {
    format!("<tool_call>\n{{\"name\": \"{name}\", \"arguments\": {arguments}}}\n</tool_call>")
}

#[test]
fn a_patch_grammar_constrains_the_text_before_escapes() {
    let patch = "start: \"== begin\" LF edit+ \"== end\" LF?\nedit: \"== file \" /(.+)/ LF line+\n\
                 line: (\"+\" | \"-\" | \" \") /(.*)/ LF -> row\n%import common.LF\n";
    let model = Model::new(Markers::Missing);
    let tools = [Tool::custom("patch", CustomInput::Lark(patch.into()))];
    let call = |input: &str| hermes("patch", json!({"input": input}));
    model.check(
        &model.tools(&request("hermes", tools)).unwrap(),
        &[&call("== begin\n== file a b.py\n+print(\"é\")\n+\n-\tx = \"\\n\"\n== end\n")],
        &[&call("== begin\n== file a\nx\n== end"), &call("== begin\n== end")],
    );
}

#[test]
fn null_parameters_mean_no_arguments() {
    let model = Model::new(Markers::Missing);
    let status = r#"{"type": "function", "function": {"name": "status", "parameters": null}}"#;
    let grammar = model.tools(&request("hermes", [Tool::from_json(status).unwrap()])).unwrap();
    model.check(&grammar, &[&hermes("status", json!({}))], &[&hermes("status", json!({"a": 1}))]);
}

#[test]
fn a_kimi_call_stands_only_inside_its_section() {
    let call =
        "functions.g:0<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>";
    for model in ALL_MARKERS.map(Model::new) {
        model.check(
            &model.tools(&request("kimi-k2", f_and_g())).unwrap(),
            &[&format!("On it.<|tool_calls_section_begin|><|tool_call_begin|>{call}")],
            &[&format!("<|tool_calls_section_begin|>{call}")],
        );
    }
}
