//! Tool definitions, choices and the other parts of a request.

use maskwright::{CustomInput, Reasoning, Tool, ToolChoice, ToolFamily, ToolRequest};
use serde_json::json;

use crate::kit::{ALL_MARKERS, Markers, Model, assert_error, calls, f_and_g, request};

const F: &str = r#"[TOOL_CALLS]f[ARGS]{"s": ""}"#;
const G: &str = "[TOOL_CALLS]g[ARGS]{}";

fn mistral() -> ToolRequest {
    request("mistral-v13", f_and_g())
}

#[test]
fn tools_are_read_in_every_shape() {
    let schema = r#"{"properties": {"z": {"maximum": 1.50}, "a": {}}}"#;
    for shape in [
        r#"{"type": "function", "function": {"name": "f", "parameters": SCHEMA, "strict": true}}"#,
        r#"{"type": "function", "name": "f", "parameters": SCHEMA, "strict": null}"#,
        r#"{"name": "f", "input_schema": SCHEMA}"#,
        r#"{"type": "custom", "name": "f", "input_schema": SCHEMA}"#,
        r#"{"name": "f", "inputSchema": SCHEMA, "outputSchema": false}"#,
    ] {
        assert_eq!(
            Tool::from_json(&shape.replace("SCHEMA", schema)),
            Ok(Tool::function("f", schema))
        );
    }
    let (regex, lark) = (CustomInput::Regex("a".into()), CustomInput::Lark("a".into()));
    let grammar = json!({"type": "grammar", "grammar": {"syntax": "regex", "definition": "a"}});
    let flat = json!({"type": "grammar", "syntax": "lark", "definition": "a"});
    for (shape, input) in [
        (json!({"type": "custom", "name": "f"}), CustomInput::Text),
        (json!({"type": "custom", "custom": {"name": "f", "format": grammar}}), regex),
        (json!({"type": "custom", "name": "f", "format": flat}), lark),
    ] {
        assert_eq!(Tool::from_json(&shape.to_string()), Ok(Tool::custom("f", input)));
    }
    let described = Tool::from_json(r#"{"name": "f", "description": "d"}"#).unwrap();
    assert_eq!(described.description(), Some("d"));
    assert_error(Tool::from_json(r#"{"type": "web_search"}"#), "/type", "not supported");
    assert_error(Tool::from_json(r#"{"function": {"name": 1}}"#), "/function/name", "a string");
}

#[test]
fn choices_are_read_in_every_shape() {
    let named = || ToolChoice::Named("f".into());
    let allowed = |required| ToolChoice::Allowed { names: vec!["f".into()], required };
    let chat = json!({"type": "function", "function": {"name": "f"}});
    let flat = json!({"type": "custom", "name": "f"});
    for (shape, choice) in [
        (json!("none"), ToolChoice::None),
        (json!("required"), ToolChoice::Required),
        (json!({"type": "any"}), ToolChoice::Required),
        (json!({"mode": "required"}), ToolChoice::Required),
        (json!({}), ToolChoice::Auto),
        (json!({"type": "tool", "name": "f"}), named()),
        (
            json!({"type": "allowed_tools", "allowed_tools": {"mode": "auto", "tools": [chat]}}),
            allowed(false),
        ),
        (json!({"type": "allowed_tools", "mode": "required", "tools": [flat]}), allowed(true)),
        (chat, named()),
        (flat, named()),
    ] {
        assert_eq!(mistral().choice_from_json(&shape.to_string()), Ok(mistral().choice(choice)));
    }
    assert_error(mistral().choice_from_json(r#"{"type": "mcp"}"#), "/type", "expected");

    let read = |json: &str| ToolRequest::from_json(mistral().family, json);
    let g = request("mistral-v13", f_and_g().into_iter().skip(1));
    assert_eq!(read(r#"[{"name": "g"}]"#), Ok(g.clone()));
    for single in [
        r#""parallel_tool_calls": false"#,
        r#""tool_choice": {"type": "auto", "disable_parallel_tool_use": true}"#,
    ] {
        let body = format!(r#"{{"model": "m", "tools": [{{"name": "g"}}], {single}}}"#);
        assert_eq!(read(&body), Ok(g.clone().parallel_calls(false)));
    }
    assert_error(read(r#"{"tools": [{}]}"#), "/tools/0", "`name` is missing");
}

#[test]
fn the_choice_decides_what_may_be_written() {
    let model = Model::new(Markers::Special);
    let (both, prefaced) = (&*[F, G].concat(), &*["hi", G].concat());
    let check = |request, accepted: &[&str]| {
        let mut refused = vec!["", "hi", F, G, both, prefaced, "[TOOL_CALLS]g[ARGS]{\"a\": 1}"];
        refused.retain(|text| !accepted.contains(text));
        model.check(&model.tools(&request).unwrap(), accepted, &refused);
    };
    let allowed = |required| ToolChoice::Allowed { names: vec!["g".into()], required };
    check(mistral(), &["", "hi", F, G, both, prefaced]);
    check(mistral().parallel_calls(false), &["", "hi", F, G, prefaced]);
    check(mistral().choice(ToolChoice::Required), &[F, G, both]);
    check(mistral().choice(ToolChoice::Named("f".into())), &[F]);
    check(mistral().choice(allowed(false)), &["", "hi", G, prefaced]);
    check(mistral().choice(allowed(true)), &[G]);
    check(mistral().choice(ToolChoice::None), &["", "hi"]);
    check(request("mistral-v13", []), &["", "hi"]);
    check(mistral().response_schema(r#"{"type": "array"}"#), &["[1]", F, G, both]);
}

#[test]
fn reasoning_is_free_until_it_closes() {
    let model = Model::new(Markers::Added);
    let required = |reasoning| mistral().choice(ToolChoice::Required).reasoning(reasoning);
    let (whole, rest) = (&*format!("[THINK]{F}[/THINK]{G}"), &*format!("a[/THINK]{G}"));
    model.check(&model.tools(&required(Reasoning::Off)).unwrap(), &[G], &[whole, rest]);
    model.check(&model.tools(&required(Reasoning::MayOpen)).unwrap(), &[G, whole], &[rest]);
    model.check(&model.tools(&required(Reasoning::AlreadyOpen)).unwrap(), &[rest], &[G]);
    let reply = model.read(&required(Reasoning::MayOpen), whole);
    assert_eq!((&*reply.reasoning, calls(&reply)), (F, json!([["g", {}]])));
}

#[test]
fn an_answer_that_looks_like_a_call_is_an_answer() {
    let model = Model::new(Markers::Special);
    let request = request("llama-3", f_and_g()).response_schema("{}");
    let text = r#"{"name": "f", "parameters": 1}"#;
    assert_eq!(model.read(&request, text).content, text);
    let call = model.read(&request, r#"<|python_tag|>{"name": "g", "parameters": {}}"#);
    assert_eq!(calls(&call), json!([["g", {}]]));

    let bare =
        r#"{"triggers": ["["], "calls": [{"begin": "[", "after_name": [","], "end": ["]"]}]}"#;
    let request = ToolRequest::new(ToolFamily::from_json(bare).unwrap(), f_and_g());
    assert_error(model.tools(&request.response_schema("{}")), "/response_schema", "begin as");
}

#[test]
fn arguments_are_an_object_and_each_schema_is_its_own_root() {
    let model = Model::new(Markers::Special);
    let tree = r##"{"properties": {"a": {"$ref": "#"}}, "maximum": 5}"##;
    model.check(
        &model.tools(&request("mistral-v13", [Tool::function("f", tree)])).unwrap(),
        &[r#"[TOOL_CALLS]f[ARGS]{"a": {"a": 5}}"#],
        &[r#"[TOOL_CALLS]f[ARGS]{"a": 6}"#, "[TOOL_CALLS]f[ARGS]5"],
    );
}

#[test]
fn one_more_tool_compiles_one_more_schema() {
    let model = Model::new(Markers::Special);
    let tool = |n| {
        Tool::function(format!("t{n}"), json!({"type": "object", "maxProperties": n}).to_string())
    };
    model.tools(&request("hermes", (0..300).map(tool))).unwrap();
    let before = model.compiler.cache_stats().misses;
    let more = request("hermes", (0..301).map(tool));
    let reply =
        model.read(&more, "<tool_call>\n{\"name\": \"t30\", \"arguments\": {}}\n</tool_call>");
    assert_eq!((model.compiler.cache_stats().misses - before, &*reply.calls[0].name), (2, "t30"));
}

#[test]
fn a_custom_tool_takes_one_string() {
    let regex = Tool::custom("r", CustomInput::Regex(r#"["\\\na]{1,3}"#.into()));
    let lark = Tool::custom("l", CustomInput::Lark(r#"start: "\"" start* "\n""#.into()));
    let tools = [regex, lark, Tool::custom("t", CustomInput::Text)];
    let cases = [("r", "\"\\\n", "aaaa"), ("l", "\"\"\n\n", "\"\"\n")];
    for model in ALL_MARKERS.map(Model::new) {
        for family in ["mistral-v13", "glm-4.7"] {
            let request = request(family, tools.clone());
            let call = |name: &str, input: &str| match family {
                "glm-4.7" => format!(
                    "<tool_call>{name}<arg_key>input</arg_key><arg_value>{input}</arg_value></tool_call>"
                ),
                _ => format!("[TOOL_CALLS]{name}[ARGS]{}", json!({"input": input})),
            };
            for (name, input, wrong) in cases {
                assert_eq!(
                    model.read(&request, &call(name, input)).calls[0].input().unwrap(),
                    input
                );
                model.check(&model.tools(&request).unwrap(), &[], &[&call(name, wrong)]);
            }
            assert_eq!(model.read(&request, &call("t", "null")).calls[0].input().unwrap(), "null");
        }
    }
}

#[test]
fn bad_requests_say_where() {
    let model = Model::new(Markers::Special);
    let with = |family, tool| model.tools(&request(family, f_and_g().into_iter().chain([tool])));
    let function = |name, schema| with("mistral-v13", Tool::function(name, schema));
    assert_error(function("f", "{}"), "/tools/2/name", "two tools");
    assert_error(function("", "{}"), "/tools/2/name", "needs a name");
    assert_error(function("f[ARGS]{}", "{}"), "/tools/2/name", "reads as a call");
    assert_error(function("h", r#"{"required": 1}"#), "/tools/2/parameters/required", "array");
    assert_error(function("h", r#"{"type": "string"}"#), "/tools/2/parameters", "unsatisfiable");
    let lark = |text: &str| Tool::custom("h", CustomInput::Lark(text.into()));
    assert_error(with("hermes", lark("start: %json {}")), "/tools/2/format", "`%json`");
    assert_error(
        with("glm-4.7", lark(r#"start: "(" start ")" | /.*/"#)),
        "/tools/2/format",
        "terminator",
    );
    let unknown = mistral().choice(ToolChoice::Named("h".into()));
    assert_error(model.tools(&unknown), "/tool_choice", "no tool is named");
    let empty = request("hermes", []).choice(ToolChoice::Required);
    assert_error(model.tools(&empty), "/tool_choice", "no tool");
    assert_error(model.tools(&mistral().response_schema("[]")), "/response_schema", "expected");
    let llama = ToolRequest::new(ToolFamily::named("llama-3").unwrap(), f_and_g());
    assert_error(
        model.tools(&llama.reasoning(Reasoning::AlreadyOpen)),
        "/reasoning",
        "no reasoning",
    );
}
