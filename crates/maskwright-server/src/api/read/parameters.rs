//! Sampling, the limit on tokens, and stop sequences.

use maskwright_model::Sampling;
use serde_json::json;

use super::json::{Fields, Node};
use crate::api::Result;
use crate::engine::Located;

/// OpenAI allows four. Each is searched for at every token.
const MAX_STOPS: usize = 64;
const MAX_STOP_BYTES: usize = 256;

/// Small models do best with the likeliest token, so that is what a request gets unless it speaks
/// of chance. If it does, the temperature defaults to 1, as it does in the hosted APIs.
pub fn sampling(body: &mut Fields<'_>) -> Result<Sampling> {
    let mut number = |key, range| body.read(key, |node| node.number(range));
    let (temperature, top_p) = (number("temperature", 0.0..=2.0)?, number("top_p", 0.0..=1.0)?);
    let presence_penalty = number("presence_penalty", -2.0..=2.0)?.unwrap_or(0.0);
    let frequency_penalty = number("frequency_penalty", -2.0..=2.0)?.unwrap_or(0.0);
    // To vLLM, both 0 and -1 mean all tokens.
    let top_k = body.read("top_k", |node| at_least(node, -1))?;
    let seed = body.read("seed", Node::integer)?;
    let draws = top_p.is_some() || top_k.is_some() || seed.is_some();
    Ok(Sampling {
        temperature: temperature.unwrap_or(if draws { 1.0 } else { 0.0 }),
        top_k: top_k.unwrap_or(0),
        top_p: top_p.unwrap_or(1.0),
        presence_penalty,
        frequency_penalty,
        seed: seed.map_or_else(rand::random, |seed| seed as u64),
        max_tokens: 0,
    })
}

pub fn max_tokens(body: &mut Fields<'_>, key: &str) -> Result<Located<Option<usize>>> {
    Ok(Located { value: body.read(key, |node| at_least(node, 1))?, pointer: body.pointer_to(key) })
}

/// vLLM's `thinking_token_budget`, for OpenAI's two APIs. To vLLM, -1 means no bound.
pub fn thinking_budget(body: &mut Fields<'_>) -> Result<Option<Located<u32>>> {
    body.read("thinking_token_budget", |node| match node.integer() {
        Ok(-1) => Ok(node.locate(u32::MAX)),
        _ => token_count(node).map(|count| node.locate(count)),
    })
}

pub fn token_count(node: &Node<'_>) -> Result<u32> {
    Ok(at_least(node, 0)?.try_into().unwrap_or(u32::MAX))
}

fn at_least(node: &Node<'_>, least: i128) -> Result<usize> {
    let given = node.integer().ok().filter(|&given| given >= least);
    let given = given.ok_or_else(|| node.expected(&format!("an integer of at least {least}")))?;
    Ok(given.max(0).try_into().unwrap_or(usize::MAX))
}

/// One sequence, or an array of them.
pub fn stops(body: &mut Fields<'_>, key: &str) -> Result<Located<Vec<String>>> {
    let read = |node: &Node<'_>| {
        let stops = if node.is_string() { vec![node.string()?] } else { node.strings()? };
        let fits = |stop: &String| (1..=MAX_STOP_BYTES).contains(&stop.len());
        match stops.len() <= MAX_STOPS && stops.iter().all(fits) {
            true => Ok(stops),
            false => Err(node
                .expected(&format!("up to {MAX_STOPS} sequences of 1 to {MAX_STOP_BYTES} bytes"))),
        }
    };
    Ok(Located { value: body.read(key, read)?.unwrap_or_default(), pointer: body.pointer_to(key) })
}

/// Takes what both of OpenAI's APIs may hold that changes nothing here.
pub fn inert_for_openai(body: &mut Fields<'_>) -> Result<()> {
    body.ignore(&["metadata", "safety_identifier", "service_tier", "store", "user"]);
    body.ignore(&["prompt_cache_key", "prompt_cache_options", "prompt_cache_retention"]);
    body.allow_only(&[
        ("top_logprobs", json!(0)),
        ("min_p", json!(0)),
        ("repetition_penalty", json!(1)),
    ])
}
