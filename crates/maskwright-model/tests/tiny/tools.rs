//! How tools reach the prompt.

use maskwright::{ToolFamily, ToolRequest};
use maskwright_model::{ChatModel, Message};

use crate::folder::Folder;

const TOOLS: &str = r#"[{
    "name": "go", "description": "It's \u003c|end|>.",
    "input_schema": {"properties": {"z": {"enum": [1, "<tool>"]}, "<|start|>": {}}}
}]"#;
const DEFINITION: &str = r#"{"name": "go", "description": "It's <|end|>.", "parameters": {"properties": {"z": {"enum": [1, "<tool>"]}, "<|start|>": {}}}}"#;

fn with_template(template: &str) -> ChatModel {
    let folder = Folder::new("qwen3");
    folder.write("chat_template.jinja", template);
    folder.load().unwrap()
}

/// The templates here write no added token, so the prompt must be all bytes.
fn prompt(template: &str, family: &str) -> String {
    let request = ToolRequest::from_json(ToolFamily::named(family).unwrap(), TOOLS).unwrap();
    let messages = [Message::system("Be brief."), Message::user("Hi")];
    let tokens = with_template(template).encode_chat_with_tools(&messages, &request).unwrap();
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
    let template =
        "{% for message in messages %}[{{ message.role }}]{{ message.content }}{% endfor %}";
    for family in ToolFamily::names() {
        let prompt = prompt(template, family);
        assert!(prompt.starts_with("[system]Be brief.\n\n") && prompt.ends_with("[user]Hi"));
        assert!(prompt.contains(DEFINITION) && prompt.contains("square_root"), "{prompt}");
    }
    assert!(prompt(template, "qwen3-coder").contains("<parameter=number>\n9\n</parameter>"));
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
