//! What each family writes.

use maskwright::{Reasoning, ToolFamily, ToolRequest};
use serde_json::{Map, Value, json};

use crate::kit::{ALL_MARKERS, Markers, Model, assert_error, calls, f_and_g, request, streamed};

/// `$` stands for the arguments of `f` as JSON.
const REPLIES: [(&str, &str); 33] = [
    (
        "gemma-4",
        "<|channel>thought\nhm\n<channel|>ok<|tool_call>call:f{n:1,s:<|\"|>x<|\"|>}<tool_call|><|tool_call>call:g{}<tool_call|>",
    ),
    (
        "kimi-k3",
        "<|open|>think<|sep|>hm<|close|>think<|sep|><|open|>response<|sep|>ok<|close|>response<|sep|><|open|>tools<|sep|><|open|>call tool=\"f\" index=\"1\"<|sep|><|open|>argument key=\"s\" type=\"string\"<|sep|>x<|close|>argument<|sep|><|open|>argument key=\"n\" type=\"number\"<|sep|>1<|close|>argument<|sep|><|close|>call<|sep|><|open|>call tool=\"g\" index=\"2\"<|sep|><|close|>call<|sep|><|close|>tools<|sep|><|close|>message<|sep|>",
    ),
    ("kimi-k3", "ok<|close|>response<|sep|><|close|>message<|sep|>"),
    (
        "minimax-m2",
        "<think>\nhm\n</think>\n\nok\n<minimax:tool_call>\n<invoke name=\"f\">\n<parameter name=\"s\">x</parameter>\n<parameter name=\"n\">1</parameter>\n</invoke>\n<invoke name=\"g\">\n</invoke>\n</minimax:tool_call>",
    ),
    (
        "minimax-m3",
        "<mm:think>hm</mm:think>ok]<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name=\"f\">]<]minimax[>[<s>x]<]minimax[>[</s>]<]minimax[>[<n>1]<]minimax[>[</n>]<]minimax[>[</invoke>\n]<]minimax[>[<invoke name=\"g\">]<]minimax[>[</invoke>\n]<]minimax[>[</tool_call>",
    ),
    ("minimax-m3", "</mm:think>ok"),
    ("cohere-command3", "<|START_RESPONSE|>ok<|END_RESPONSE|>"),
    (
        "cohere-command4",
        "<|START_THINKING|>hm<|END_THINKING|><|START_ACTION|>[\n    {\"tool_call_id\": \"0\", \"tool_name\": \"f\", \"parameters\": $},\n    {\"tool_call_id\": \"1\", \"tool_name\": \"g\", \"parameters\": {}}\n]<|END_ACTION|>",
    ),
    (
        "cohere-xml",
        "ok<cofl:tool_calls><cofl:tool_call id=\"0\" name=\"f\"><cofl:value name=\"s\" type=\"raw\">x</cofl:value><cofl:value name=\"n\" type=\"json\">1</cofl:value></cofl:tool_call><cofl:tool_call id=\"1\" name=\"g\"></cofl:tool_call></cofl:tool_calls>",
    ),
    (
        "deepseek-v4.1",
        "\n\n<｜DSML｜ calls>\n<｜DSML｜ invoke name=\"f\">\n<｜DSML｜ parameter name=\"s\" string=\"true\">x</｜DSML｜ parameter>\n<｜DSML｜ parameter name=\"n\" string=\"false\">1</｜DSML｜ parameter>\n</｜DSML｜ invoke>\n</｜DSML｜ calls>",
    ),
    (
        "mimo",
        "<think>hm</think>ok<tool_call><function=f><parameter=s>x</parameter><parameter=n>1</parameter></function></tool_call><tool_call><function=g></function></tool_call>",
    ),
    (
        "exaone",
        "<think>\nhm\n</think>\n\n<tool_call>{\"name\": \"f\", \"arguments\": $}</tool_call>",
    ),
    ("llama-pythonic", "[f(s=\"x\", n=1), g()]"),
    ("llama-pythonic", "<|python_tag|>[g()]"),
    ("llama-pythonic", "ok"),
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

pub fn replies() -> [(&'static str, String); REPLIES.len()] {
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

/// The file holds the descriptions of the first release, and never changes.
#[test]
fn descriptions_of_the_first_release_still_open_whole() {
    let stored: Map<String, Value> =
        serde_json::from_str(include_str!("families-v1.json")).unwrap();
    let (model, mut checked) = (Model::new(Markers::Special), 0);
    for (name, text) in replies() {
        let Some(description) = stored.get(name) else { continue };
        let family = ToolFamily::from_json(&description.to_string()).unwrap();
        let [old, new] = [ToolRequest::new(family, f_and_g()), request(name, f_and_g())]
            .map(|request| model.read(&request.reasoning(Reasoning::MayOpen), &text));
        assert_eq!(old, new);
        checked += 1;
    }
    assert_eq!((stored.len(), checked), (14, 18));
}

#[test]
fn a_bracket_begins_python_calls_only_at_the_start() {
    let (model, request) = (Model::new(Markers::Special), request("llama-pythonic", f_and_g()));
    assert_eq!(model.read(&request, "see [g()]").content, "see [g()]");
    model.check(&model.tools(&request).unwrap(), &[], &["[see]", "\n[see]", "[g()] see"]);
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
