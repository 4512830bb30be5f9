//! Tools for a chat template that has no place for them: all is said in the text of messages.

use maskwright::{Compiler, SchemaOptions, Tool, ToolChoice, ToolFamily, ToolRequest, Vocabulary};
use minijinja::Value;

use crate::error::ModelError;
use crate::instruction::schema_instruction;
use crate::message::{Message, called_function, with_instruction};
use crate::{json, tools};

const LISTING: &str = "If one of these functions fits the request, reply with a call to it:";

/// Small models follow a plausible example, and not one made of placeholders.
struct Example {
    request: &'static str,
    /// Each tool's name, its one argument, and its result.
    calls: &'static [(&'static str, &'static str, &'static str)],
    answer: &'static str,
}

const SINGLE: Example = Example {
    request: "Take the square root of 25.",
    calls: &[("square_root", "25", "5")],
    answer: "The square root of 25 is 5.",
};

/// After one example alone, they copy its argument instead of taking one from the request.
const ANOTHER: Example =
    Example { request: "Round 2.7.", calls: &[("round", "2.7", "3")], answer: "2.7 rounds to 3." };

/// They make two calls only after seeing it done, and after seeing nothing else they always do.
const PARALLEL: Example = Example {
    request: "Take the square root of 16, and round 2.7.",
    calls: &[("square_root", "16", "4"), ("round", "2.7", "3")],
    answer: "The square root of 16 is 4, and 2.7 rounds to 3.",
};

/// The system message lists the tools, and examples may show their use. Earlier calls become the text
/// that the `hermes` family writes, and each run of results becomes a message from the user.
pub(crate) fn conversation(
    messages: &[Message],
    request: Option<&ToolRequest>,
) -> Result<Vec<Message>, ModelError> {
    let is_result = |message: &Message| matches!(message, Message::ToolResult { .. });
    let turns = messages.chunk_by(|a, b| is_result(a) && is_result(b));
    let turns = turns.map(turn).collect::<Result<Vec<_>, _>>()?;
    let offered = Vec::from_iter(request.into_iter().flat_map(ToolRequest::callable_tools));
    let Some(request) = request.filter(|_| !offered.is_empty()) else { return Ok(turns) };
    let may_answer = request.choice.allows_answer();
    // A forced function only has its arguments filled in, so it is asked for as a format is.
    if let [tool] = offered[..]
        && !may_answer
        && tool.custom_input().is_none()
    {
        let format = schema_instruction(tool.parameters());
        let paragraphs =
            tool.description().filter(|it| !it.is_empty()).into_iter().chain([&*format]);
        return Ok(with_instruction(&turns, &Vec::from_iter(paragraphs).join("\n\n")));
    }
    let listing = offered.iter().map(|tool| one_line(&tools::function(tool)?));
    let mut turns = with_instruction(&turns, &format!("{LISTING}\n{}", lines(listing)?));
    // The constraint supplies the form of a call. Examples teach only whether to call, and to call
    // several tools. Where neither is in question, all they can do is leak into the arguments.
    if may_answer || request.parallel_calls && offered.len() > 1 {
        turns.splice(1..1, examples(request, messages.iter().any(is_result))?);
    }
    Ok(turns)
}

/// One message, or a run of results.
fn turn(messages: &[Message]) -> Result<Message, ModelError> {
    let result = |message: &Message| match message {
        Message::ToolResult { name, text, .. } => Some(Ok(returned(name, text))),
        _ => None,
    };
    Ok(match &messages[0] {
        Message::Assistant { text, calls } => {
            let text = Some(text.clone()).filter(|text| !text.is_empty()).map(Ok);
            let calls = calls.iter().map(|call| hermes_call(&call.name, &call.arguments));
            Message::assistant(lines(text.into_iter().chain(calls))?)
        }
        Message::ToolResult { .. } => Message::User(lines(messages.iter().filter_map(result))?),
        message => message.clone(),
    })
}

/// Once there are results, the examples go on to their answers, or the model would call again.
fn examples(request: &ToolRequest, with_answers: bool) -> Result<Vec<Message>, ModelError> {
    let family = &request.family;
    let is_hermes = ToolFamily::named("hermes").is_ok_and(|hermes| hermes == *family);
    let second = if is_hermes && request.parallel_calls { PARALLEL } else { ANOTHER };
    let mut turns = Vec::new();
    for Example { request, calls, answer } in [SINGLE, second] {
        let written = calls.iter().map(|(name, number, _)| match is_hermes {
            true => hermes_call(name, &format!(r#"{{"number": {number}}}"#)),
            false => shortest_call(family, name, number),
        });
        turns.extend([Message::user(request), Message::assistant(lines(written)?)]);
        if with_answers {
            let results = calls.iter().map(|(name, _, result)| Ok(returned(name, result)));
            turns.extend([Message::User(lines(results)?), Message::assistant(answer)]);
        }
    }
    Ok(turns)
}

/// The shortest call that the family's constraint allows, so that no family is described twice.
fn shortest_call(family: &ToolFamily, name: &str, number: &str) -> Result<String, ModelError> {
    let schema =
        format!(r#"{{"properties": {{"number": {{"const": {number}}}}}, "required": ["number"]}}"#);
    let request = ToolRequest::new(family.clone(), [Tool::function(name, schema)])
        .choice(ToolChoice::Required);
    let grammar = Compiler::new(Vocabulary::bytes()).tools(&request, &SchemaOptions::default());
    let ending = grammar.map_err(ModelError::prompt)?.matcher().ending()?;
    Ok(String::from_utf8_lossy(&Vec::from_iter(ending.iter().map(|byte| byte.0 as u8))).into())
}

fn hermes_call(name: &str, arguments: &str) -> Result<String, ModelError> {
    Ok(format!("<tool_call>\n{}\n</tool_call>", one_line(&called_function(name, arguments)?)?))
}

fn returned(name: &str, result: &str) -> String {
    format!("{name} returned: {result}")
}

fn one_line(value: &Value) -> Result<String, ModelError> {
    json::write(value, None).map_err(ModelError::prompt)
}

fn lines(lines: impl Iterator<Item = Result<String, ModelError>>) -> Result<String, ModelError> {
    Ok(lines.collect::<Result<Vec<_>, _>>()?.join("\n"))
}
