//! Says whether a reply is one that its request allows.

use maskwright::{Reply, ReplyEnd, SchemaOptions, ToolChoice, ToolRequest};

use super::Judge;

/// Checks which tools are called, how often, and with what. The error says what is wrong.
pub fn check_reply(
    request: &ToolRequest,
    options: &SchemaOptions,
    reply: &Reply,
) -> Result<(), String> {
    let check = |schema: &str, text: &str| {
        Judge::new(schema, options).map_err(|error| error.to_string())?.check(text.as_bytes())
    };
    let most = if request.parallel_calls { usize::MAX } else { 1 };
    let (counts, names) = match &request.choice {
        ToolChoice::Auto => (0..=most, None),
        ToolChoice::Required => (1..=most, None),
        ToolChoice::Named(name) => (1..=1, Some(std::slice::from_ref(name))),
        ToolChoice::Allowed { names, required } => {
            (usize::from(*required)..=most, Some(&names[..]))
        }
        ToolChoice::None => (0..=0, None),
        other => return Err(format!("the judge does not know the choice {other:?}")),
    };
    if reply.end != ReplyEnd::Complete || reply.unfinished_call.is_some() {
        return Err("it is not whole".into());
    }
    if !counts.contains(&reply.calls.len()) {
        return Err("it has too few calls, or too many".into());
    }
    for call in &reply.calls {
        let is_allowed = names.is_none_or(|names| names.contains(&call.name));
        let tool = request.tools.iter().find(|tool| is_allowed && tool.name() == call.name);
        check(tool.ok_or("it calls a tool that it may not")?.parameters(), &call.arguments)?;
        check(r#"{"type": "object"}"#, &call.arguments)?;
    }
    match &request.response_schema {
        Some(schema) if reply.calls.is_empty() => check(schema, &reply.content),
        _ => Ok(()),
    }
}
