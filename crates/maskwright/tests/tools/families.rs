//! What each family writes.

use maskwright::{Reasoning, ToolFamily, ToolRequest};
use serde_json::json;

use crate::kit::{ALL_MARKERS, Markers, Model, assert_error, calls, f_and_g, request, streamed};

/// `$` stands for the arguments of `f` as JSON.
const REPLIES: [(&str, &str); 18] = [
    (
        "hermes",
        "<think>\nhm\n</think>\n\nok\n<tool_call>\n{\"name\": \"f\", \"arguments\": $}\n</tool_call>\n<tool_call>\n{\"name\": \"g\", \"arguments\": {}}\n</tool_call>",
    ),
    (
        "qwen3-coder",
        "ok\n\n<tool_call>\n<function=f>\n<parameter=s>\nx\n</parameter>\n<parameter=n>\n1\n</parameter>\n</function>\n</tool_call>\n<tool_call>\n<function=g>\n</function>\n</tool_call>",
    ),
    ("llama-3", r#"{"name": "f", "parameters": $}"#),
    ("llama-3", r#"ok<|python_tag|>{"name": "f", "parameters": $}"#),
    (
        "mistral-v3",
        r#"[TOOL_CALLS][{"name": "f", "arguments": $, "id": "a1B2c3D4e"}, {"name": "g", "arguments": {}}]"#,
    ),
    ("mistral-v3", r#"[TOOL_CALLS] [{"name": "f", "arguments": $}]"#),
    ("mistral-v11", "[TOOL_CALLS]f[CALL_ID]a1B2c3D4e[ARGS]$[TOOL_CALLS]g[ARGS]{}"),
    ("mistral-v13", "[THINK]hm[/THINK]ok[TOOL_CALLS]f[ARGS]$[TOOL_CALLS]g[ARGS]{}"),
    (
        "deepseek-v3",
        "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>f\n```json\n$\n```<｜tool▁call▁end｜>\n<｜tool▁call▁begin｜>function<｜tool▁sep｜>g\n```json\n{}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    ),
    (
        "deepseek-v3.1",
        "ok<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>f<｜tool▁sep｜>$<｜tool▁call▁end｜><｜tool▁call▁begin｜>g<｜tool▁sep｜>{}<｜tool▁call▁end｜><｜tool▁calls▁end｜>",
    ),
    (
        "deepseek-v3.2",
        "ok\n\n<｜DSML｜function_calls>\n<｜DSML｜invoke name=\"f\">\n<｜DSML｜parameter name=\"s\" string=\"true\">x</｜DSML｜parameter>\n<｜DSML｜parameter name=\"n\" string=\"false\">1</｜DSML｜parameter>\n</｜DSML｜invoke>\n<｜DSML｜invoke name=\"g\">\n</｜DSML｜invoke>\n</｜DSML｜function_calls>",
    ),
    (
        "deepseek-v4",
        "\n\n<｜DSML｜tool_calls>\n<｜DSML｜invoke name=\"f\">\n<｜DSML｜parameter name=\"s\" string=\"true\">x</｜DSML｜parameter>\n<｜DSML｜parameter name=\"n\" string=\"false\">1</｜DSML｜parameter>\n</｜DSML｜invoke>\n<｜DSML｜invoke name=\"g\">\n\n</｜DSML｜invoke>\n</｜DSML｜tool_calls>",
    ),
    (
        "harmony",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>commentary to=functions.f <|constrain|>json<|message|>$<|call|>",
    ),
    (
        "harmony",
        "<|channel|>commentary<|message|>ok<|end|><|start|>assistant to=functions.f<|channel|>commentary json<|message|>$<|call|>",
    ),
    (
        "harmony",
        "<|channel|>analysis<|message|>hm<|end|><|start|>assistant<|channel|>final<|message|>ok<|return|>",
    ),
    (
        "kimi-k2",
        "ok<|tool_calls_section_begin|><|tool_call_begin|>functions.f:9<|tool_call_argument_begin|>$<|tool_call_end|><|tool_call_begin|>functions.g:10<|tool_call_argument_begin|>{}<|tool_call_end|><|tool_calls_section_end|>",
    ),
    (
        "glm-4.5",
        "\n<think>hm</think>\nok\n<tool_call>f\n<arg_key>s</arg_key>\n<arg_value>x</arg_value>\n<arg_key>n</arg_key>\n<arg_value>1</arg_value>\n</tool_call>\n<tool_call>g\n</tool_call>",
    ),
    (
        "glm-4.7",
        "<tool_call>f<arg_key>s</arg_key><arg_value>x</arg_value><arg_key>n</arg_key><arg_value>1</arg_value></tool_call><tool_call>g</tool_call>",
    ),
];

fn replies() -> [(&'static str, String); REPLIES.len()] {
    REPLIES.map(|(family, text)| (family, text.replace('$', r#"{"s": "x", "n": 1}"#)))
}

#[test]
fn each_family_accepts_its_replies_and_reads_them_back() {
    assert!(ToolFamily::names().all(|name| REPLIES.iter().any(|reply| reply.0 == name)));
    for model in ALL_MARKERS.map(Model::new) {
        for (family, text) in replies() {
            let request = request(family, f_and_g()).reasoning(Reasoning::MayOpen);
            let reply = model.read(&request, &text);
            let has_word = |word| text.split(|c: char| !c.is_alphabetic()).any(|it| it == word);
            let word = |word| if has_word(word) { word } else { "" };
            assert_eq!((&*reply.reasoning, &*reply.content), (word("hm"), word("ok")), "{text}");
            let expected = [("f", json!({"s": "x", "n": 1})), ("g", json!({}))];
            let expected = Vec::from_iter(expected.into_iter().filter(|call| has_word(call.0)));
            assert_eq!(calls(&reply), json!(expected), "{text}");
        }
    }
}

#[test]
fn a_damaged_reply_reads_the_same_whole_and_streamed() {
    let model = Model::new(Markers::Missing);
    for (family, text) in replies() {
        let parser = model.parser(&request(family, f_and_g()).reasoning(Reasoning::MayOpen));
        for (at, removed) in text.char_indices() {
            for inserted in ["", "é", "\"", "\n"] {
                let text = [&text[..at], inserted, &text[at + removed.len_utf8()..]].concat();
                let whole = parser.clone().parse_text(&text);
                assert_eq!(streamed(parser.clone(), &model.encode(&text)), whole, "{text:?}");
            }
        }
    }
}

const OWN: &str = r#"{
    "triggers": ["CALL "],
    "calls": [{"begin": "CALL ", "after_name": [" #{index}("], "end": [")"]}],
    "separator": "; ",
    "parameters": {"begin": " ", "after_key": "=", "end": ";;"}
}"#;

#[test]
fn a_user_can_describe_a_family() {
    let model = Model::new(Markers::Missing);
    let request = ToolRequest::new(ToolFamily::from_json(OWN).unwrap(), f_and_g());
    let reply = model.read(&request, "CALLCALL f #0( s=a;b;; n=2;;); CALL g #1()");
    assert_eq!(reply.content, "CALL");
    assert_eq!(calls(&reply), json!([["f", {"s": "a;b", "n": 2}], ["g", {}]]));
    model.check(&model.tools(&request).unwrap(), &[], &["CALL f #0( s=a;;;)"]);
}

#[test]
fn a_description_that_could_not_be_read_back_is_refused() {
    let changed = |from, to| ToolFamily::from_json(&OWN.replace(from, to));
    assert_error(changed(r#"["CALL "]"#, r#"["X"]"#), "/triggers", "must start with one");
    assert_error(changed("{index}(", "{index}"), "/calls", "`{index}`");
    assert_error(changed(r#"[")"]"#, r#"[")", "))"]"#), "/calls", "begins with another");
    assert_error(changed(r#"[")"]"#, r#"[" )"]"#), "/parameters", "begins with another");
    assert_error(changed(";;", ""), "/parameters", "empty");
    assert!(changed("separator", "glue").unwrap_err().to_string().contains("line 4"));
    assert_error(ToolFamily::named("nope"), "", "hermes");
}
