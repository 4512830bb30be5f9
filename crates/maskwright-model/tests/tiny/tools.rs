//! How tools reach the prompt.

use maskwright::{Tool, ToolChoice, ToolFamily, ToolRequest};
use maskwright_model::{Call, ChatModel, Message};

use crate::folder::Folder;

const TOOLS: &str = r#"[{
    "name": "go", "description": "It's \u003c|end|>.",
    "input_schema": {"properties": {"z": {"enum": [1, "<tool>"]}, "<|start|>": {}}}
}]"#;
const DEFINITION: &str = r#"{"name": "go", "description": "It's <|end|>.", "parameters": {"properties": {"z": {"enum": [1, "<tool>"]}, "<|start|>": {}}}}"#;
const NO_PLACE: &str =
    "{% for message in messages %}[{{ message.role }}]{{ message.content }}{% endfor %}";

fn with_template(template: &str) -> ChatModel {
    let folder = Folder::new("qwen3");
    folder.write("chat_template.jinja", template);
    folder.load().unwrap()
}

fn prompt(template: &str, family: &str) -> String {
    prompt_for(&[Message::system("Be brief."), Message::user("Hi")], template, family)
}

/// The templates here write no added token, so the prompt must be all bytes.
fn prompt_for(messages: &[Message], template: &str, family: &str) -> String {
    let request = ToolRequest::from_json(ToolFamily::named(family).unwrap(), TOOLS).unwrap();
    let tokens = with_template(template).encode_chat_with_tools(messages, &request).unwrap();
    String::from_utf8(tokens.iter().map(|token| token.0.try_into().unwrap()).collect()).unwrap()
}

#[test]
fn a_template_gets_the_tools_as_text_with_their_keys_in_order() {
    let template = "{% if tools %}{{ tools[0] | tojson }}{% endif %}{{ messages | length }}";
    let expected = format!(r#"{{"type": "function", "function": {DEFINITION}}}2"#);
    assert_eq!(prompt(template, "hermes"), expected);
    let indented = "{% if tools is not none %}{{ tools[0] | tojson(indent=4) }}{% endif %}.";
    assert!(prompt(indented, "hermes").starts_with("{\n    \"type\": \"function\",\n"));
}

#[test]
fn otherwise_the_system_message_lists_them_and_an_example_shows_the_familys_form() {
    for family in ToolFamily::names() {
        let prompt = prompt(NO_PLACE, family);
        assert!(prompt.starts_with("[system]Be brief.\n\n") && prompt.ends_with("[user]Hi"));
        assert!(prompt.contains(DEFINITION) && prompt.contains("square_root"), "{prompt}");
    }
    assert!(prompt(NO_PLACE, "qwen3-coder").contains("<parameter=number>\n25\n</parameter>"));
}

#[test]
fn a_forced_tool_is_asked_for_as_a_format_is_with_no_example_to_copy_from() {
    let prompt = |names: &[&str], choice| {
        let tools = names.iter().map(|&name| Tool::function(name, "{}"));
        let request = ToolRequest::new(ToolFamily::named("hermes").unwrap(), tools).choice(choice);
        let model = with_template(NO_PLACE);
        let tokens = model.encode_chat_with_tools(&[Message::user("Hi")], &request).unwrap();
        String::from_iter(tokens.iter().map(|token| char::from(token.0 as u8)))
    };
    let alone = prompt(&["go"], ToolChoice::Required);
    assert_eq!(alone, "[system]Reply with JSON that follows this schema:\n{}[user]Hi");
    assert_eq!(prompt(&["stay", "go"], ToolChoice::Named("go".into())), alone);
    assert!(prompt(&["stay", "go"], ToolChoice::Required).contains("[assistant]"));
    assert!(prompt(&["go"], ToolChoice::Auto).contains("[assistant]"));
}

#[test]
fn earlier_calls_and_results_reach_either_kind_of_template_as_text() {
    let arguments = r#"{"z":"\u003c|end|>","a":1}"#;
    let call = |id: &str| Call { id: id.into(), name: "go".into(), arguments: arguments.into() };
    let result =
        |id: &str| Message::ToolResult { id: id.into(), name: "go".into(), text: "<tool>".into() };
    let calls = Message::Assistant { text: "So.".into(), calls: vec![call("1"), call("2")] };
    let messages = [Message::user("Hi"), calls, result("1"), result("2")];
    let function = r#"{"name": "go", "arguments": {"z": "<|end|>", "a": 1}}"#;

    let with_place =
        "{{ tools is none }}{% for message in messages[1:3] %}{{ message | tojson }}{% endfor %}";
    let prompt = prompt_for(&messages, with_place, "hermes");
    assert!(prompt.contains(&format!(r#""id": "2", "type": "function", "function": {function}"#)));
    assert!(prompt.contains(r#""role": "tool", "content": "<tool>", "tool_call_id": "1""#));

    let call = format!("\n<tool_call>\n{function}\n</tool_call>");
    let turns = format!("[assistant]So.{call}{call}[user]go returned: <tool>\ngo returned: <tool>");
    assert!(prompt_for(&messages, NO_PLACE, "hermes").ends_with(&turns));
}

#[test]
fn a_template_may_give_its_family_away() {
    for (template, family) in [
        ("<tool_call>\n{\"name\": ", Some("hermes")),
        ("<tool_call>\n<function=f>\n<parameter=p>", Some("qwen3-coder")),
        ("<|start_header_id|>ipython<|end_header_id|>", Some("llama-3")),
        ("<|start_header_id|>user<|end_header_id|>", None),
    ] {
        let expected = family.map(|name| ToolFamily::named(name).unwrap());
        assert_eq!(with_template(template).tool_family(), expected);
    }
}
