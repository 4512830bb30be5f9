//! Replies that stream, break off or were never constrained.

use maskwright::{ReplyEnd, ReplyEvent, ToolChoice};
use serde_json::json;

use crate::kit::{Markers, Model, calls, f_and_g, request, streamed};

#[test]
fn events_come_as_soon_as_they_are_certain() {
    let mut parser = Model::new(Markers::Special).parser(&request("qwen3-coder", f_and_g()));
    let arguments = |json: &str| ReplyEvent::Arguments { index: 0, json: json.into() };
    assert_eq!(parser.push_text("Hi\n<tool"), [ReplyEvent::Content("Hi".into())]);
    assert_eq!(parser.push_text("_call>\n<function=f"), []);
    assert_eq!(parser.push_text(">\n"), [ReplyEvent::CallStarted { index: 0, name: "f".into() }]);
    assert_eq!(parser.push_text("<parameter=s>\n"), [arguments("{\"s\": \"")]);
    assert_eq!(parser.push_text("a\"\n</"), [arguments("a\\\"")]);
    assert_eq!(parser.push_text("parameter>\n"), [arguments("\"")]);
    let last = parser.push_text("</function>\n</tool_call>");
    assert_eq!(last, [arguments("}"), ReplyEvent::CallEnded { index: 0 }]);
}

#[test]
fn a_cut_off_reply_has_no_call_to_act_on() {
    let model = Model::new(Markers::Missing);
    for (family, text) in [
        ("hermes", "<tool_call>\n{\"name\": \"f\", \"arguments\": {\"s\": \"é\"}}\n</tool_call>"),
        ("glm-4.7", "<tool_call>f<arg_key>s</arg_key><arg_value>é</arg_value></tool_call>"),
    ] {
        let parser = model.parser(&request(family, f_and_g()).choice(ToolChoice::Required));
        let tokens = model.encode(text);
        for length in 0..tokens.len() {
            let reply = streamed(parser.clone(), &tokens[..length]);
            assert_eq!((reply.end, reply.calls.len()), (ReplyEnd::CutOff, 0), "{length}");
        }
        let nearly = parser.clone().parse_text(&text[..text.len() - 1]);
        assert_eq!(nearly.unfinished_call.unwrap().name, "f");
        let second =
            parser.parse_text(&[text, &text[..3]].join(if family == "hermes" { "\n" } else { "" }));
        assert_eq!((second.end, second.calls.len()), (ReplyEnd::CutOff, 1));
    }
}

#[test]
fn a_json_answer_is_complete_only_once_it_is_json() {
    let parser = Model::new(Markers::Special).parser(&request("hermes", []).response_schema("{}"));
    let ends = ["", "tru", "[true", "true", "[true]", "[tru]"]
        .map(|text| parser.clone().parse_text(text).end);
    use ReplyEnd::{Complete, CutOff, Malformed};
    assert_eq!(ends, [CutOff, CutOff, CutOff, Complete, Complete, Malformed]);
}

#[test]
fn a_marker_is_known_by_its_token() {
    let model = Model::new(Markers::Special);
    let parser = model.parser(&request("glm-4.7", f_and_g()));
    let text = "<¦tool_call>g\n<tool_call>f<arg_key>s</arg_key><arg_value></¦tool_call></arg_value></tool_call>";
    let reply = parser.parse(model.encode(text));
    assert_eq!(reply.content, "<tool_call>g");
    assert_eq!(calls(&reply), json!([["f", {"s": "</tool_call>"}]]));
}

#[test]
fn a_marker_inside_a_json_string_is_text() {
    let model = Model::new(Markers::Added);
    let text = "<tool_call>\n{\"name\": \"f\", \"arguments\": {\"s\": \"\\\"}}</tool_call>\\\\\"}}\n</tool_call>";
    let reply = model.read(&request("hermes", f_and_g()), text);
    assert_eq!(calls(&reply), json!([["f", {"s": "\"}}</tool_call>\\"}]]));
}

#[test]
fn text_keeps_all_but_the_line_feeds_around_markers() {
    let model = Model::new(Markers::Added);
    assert_eq!(
        model.read(&request("hermes", f_and_g()), "\n a\n\nb <tool\n").content,
        " a\n\nb <tool\n"
    );
}

#[test]
fn what_the_constraint_would_refuse_is_malformed() {
    let parser = Model::new(Markers::Special).parser(&request("mistral-v13", f_and_g()));
    for (call, whole_calls) in
        [("h[ARGS]{}", 0), ("g[ARGS]{a}", 0), ("g[ARGS][]", 0), ("g[ARGS]{}x", 1)]
    {
        let reply = parser.clone().parse_text(&format!("hi[TOOL_CALLS]{call}"));
        assert_eq!(
            (reply.end, &*reply.content, reply.calls.len()),
            (ReplyEnd::Malformed, "hi", whole_calls)
        );
    }
}
