//! Generated tools, no two with the same schema, and replies that call them in Hermes's format.

use fastrand::Rng;
use maskwright::{Tool, ToolFamily, ToolRequest};
use maskwright_tests::constraint::Constraint;

const VERBS: [&str; 10] =
    ["get", "list", "create", "update", "delete", "search", "export", "share", "archive", "copy"];
const NOUNS: [&str; 11] = [
    "ticket", "invoice", "event", "contact", "file", "order", "message", "report", "task", "note",
    "label",
];
const SERVICES: [&str; 10] =
    ["crm", "mail", "drive", "shop", "wiki", "billing", "support", "chat", "calendar", "tracker"];

/// A parameter's name, its schema, and a value for it.
const PARAMETERS: [[&str; 3]; 10] = [
    ["query", r#"{"type": "string"}"#, r#""unpaid invoices from the last quarter""#],
    ["title", r#"{"type": "string", "maxLength": 80}"#, r#""Printer jams on the third floor""#],
    ["limit", r#"{"type": "integer", "minimum": 1, "maximum": 100}"#, "25"],
    ["amount", r#"{"type": "number"}"#, "149.95"],
    ["notify", r#"{"type": "boolean"}"#, "true"],
    ["priority", r#"{"enum": ["low", "normal", "high", "urgent"]}"#, r#""high""#],
    ["due", r#"{"type": "string", "format": "date"}"#, r#""2030-03-04""#],
    ["code", r#"{"type": "string", "pattern": "^[A-Z]{2}-[0-9]{4}$"}"#, r#""NO-5003""#],
    ["tags", r#"{"type": "array", "items": {"type": "string"}}"#, r#"["hardware", "office"]"#],
    [
        "owner",
        r#"{"type": "object", "properties": {"team": {"type": "string"}}, "required": ["team"]}"#,
        r#"{"team": "facilities"}"#,
    ],
];

struct Generated {
    name: String,
    schema: String,
    arguments: String,
}

fn generate(number: usize) -> Generated {
    let (verb, noun) = (VERBS[number % VERBS.len()], NOUNS[number % NOUNS.len()]);
    let name = format!("{}_{verb}_{noun}", SERVICES[number / (VERBS.len() * NOUNS.len())]);
    let (mut rng, id) = (Rng::with_seed(number as u64), format!("{noun}_id"));
    let id_schema = format!(r#"{{"type": "integer", "description": "The target of {name}"}}"#);
    let mut parameters = vec![[&*id, &id_schema, "48213"]];
    let count = rng.usize(3..7);
    parameters.extend(rng.choose_multiple(PARAMETERS, count));
    let object = |column: usize| {
        let entries = parameters.iter().map(|row| format!(r#""{}": {}"#, row[0], row[column]));
        format!("{{{}}}", Vec::from_iter(entries).join(", "))
    };
    let schema = format!(
        r#"{{"type": "object", "properties": {}, "required": ["{id}", "{}"], "additionalProperties": false}}"#,
        object(1),
        parameters[1][0],
    );
    Generated { name, schema, arguments: object(2) }
}

/// Free text, and then any calls to the first `count` tools.
pub fn request(count: usize) -> Constraint {
    let tools = (0..count).map(generate).map(|tool| Tool::function(tool.name, tool.schema));
    Constraint::Tools(ToolRequest::new(ToolFamily::named("hermes").expect("it is built in"), tools))
}

/// The same for llguidance, whose documentation advises a lazy lexeme for text up to a trigger.
pub fn lark(count: usize) -> Constraint {
    let call =
        |Generated { name, schema, .. }| format!(r#""{name}\", \"arguments\": " %json {schema}"#);
    Constraint::Lark(format!(
        r#"start: TEXT | opening call ("\n<tool_call>" call)*
TEXT: /(.|\n)*/
opening[lazy]: TEXT "<tool_call>"
call: "\n{{\"name\": \"" tool "}}\n</tool_call>"
tool: {}"#,
        Vec::from_iter((0..count).map(generate).map(call)).join("\n  | ")
    ))
}

/// A sentence, and four calls from all over the first `count` tools.
pub fn reply(count: usize) -> String {
    let call = |Generated { name, arguments, .. }| {
        format!("\n<tool_call>\n{{\"name\": \"{name}\", \"arguments\": {arguments}}}\n</tool_call>")
    };
    let calls = (0..4).map(|index| generate(index * count / 4)).map(call);
    "I will look up the records first, and then make the changes that you asked for.".to_owned()
        + &String::from_iter(calls)
}
