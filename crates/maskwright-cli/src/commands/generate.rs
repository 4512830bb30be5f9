//! `maskwright generate`: a chat model replies within the constraint.

use std::num::NonZeroUsize;
use std::process::ExitCode;

use maskwright::{Compiler, Reply, ReplyEnd};
use maskwright_model::{ChatModel, Finish, ModelFiles, Sampling, Usage};
use serde_json::Value;

use super::DEFAULT_MODEL;
use crate::constraint::ConstraintArgs;
use crate::failure::Failure;
use crate::{terminal, tokenizer};

#[derive(clap::Args)]
#[command(
    after_help = "Exits with 0 for a complete reply, 1 if the budget shortened it, and 2 for a bad call."
)]
pub struct Args {
    /// What to ask the model, which is also shown the constraint
    prompt: String,
    /// A Hugging Face name or a folder: a Llama, Qwen2 or Qwen3 chat model
    #[arg(long, default_value = DEFAULT_MODEL)]
    model: String,
    /// 0 always takes the likeliest allowed token; higher values vary more
    #[arg(long, default_value_t = 0.0, allow_negative_numbers = true)]
    temperature: f32,
    /// Makes the reply repeatable at a temperature above 0 [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// The budget: a reply that would need more is steered to a valid end, and is an error
    #[arg(long, default_value = "512")]
    max_tokens: NonZeroUsize,
    /// Let a reasoning model think for at most this many tokens first, with tools or JSON
    #[arg(long, value_name = "TOKENS", alias = "reasoning-budget")]
    thinking_budget: Option<u32>,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut constraint = args.constraint.spaced_by_default().load()?;
    // A bad constraint should not cost a download of the weights.
    if constraint.may_name_tokens() {
        constraint.compile(&Compiler::new(tokenizer::load(&args.model)?.for_model()?))?;
    } else {
        constraint.compile_for_bytes()?;
    }
    if args.thinking_budget.is_some() {
        constraint = constraint.into_tool_request()?;
    }
    let model = ChatModel::load(&ModelFiles::open(&args.model)?)?;
    constraint.suggest_family(model.tool_family());
    if let Some((request, budget)) = constraint.tool_request().zip(args.thinking_budget) {
        model.allow_thinking(request, budget)?;
    }
    let compiler = Compiler::new(model.vocabulary().clone());
    let (grammar, parser) = (constraint.compile(&compiler)?, constraint.reply_parser(&compiler)?);
    tokenizer::note_unwritable(&grammar);

    let prompt = constraint.prompt(&model, args.prompt)?;
    let sampling = Sampling {
        temperature: args.temperature,
        seed: args.seed.unwrap_or_else(rand::random),
        ..Sampling::greedy(args.max_tokens.get())
    };
    let mut reply = model.generate(prompt, &grammar, sampling)?;
    if let Some(parser) = parser {
        reply.try_for_each(|text| text.map(drop))?;
        let has_tools = constraint.tool_request().is_some_and(|request| !request.tools.is_empty());
        show_whole(parser.parse(reply.tokens().iter().copied()), has_tools)?;
    } else {
        for text in &mut reply {
            terminal::show(&text?)?;
        }
    }
    terminal::show("\n")?;

    terminal::note(summary(reply.usage()));
    match reply.finish() {
        Some(Finish::Shortened { after_tokens }) => {
            Err(Failure::Shortened { after_tokens, max_tokens: sampling.max_tokens })
        }
        _ => Ok(ExitCode::SUCCESS),
    }
}

/// Reasoning goes to standard error, so that the output is the same with and without it.
fn show_whole(reply: Reply, has_tools: bool) -> Result<(), Failure> {
    if reply.end != ReplyEnd::Complete {
        return Err(Failure::Unreadable);
    }
    if !reply.reasoning.is_empty() {
        let cut = if reply.is_reasoning_cut { ", cut off by --thinking-budget" } else { "" };
        terminal::note(format!("Reasoning{cut}: {}", Value::from(&*reply.reasoning)));
    }
    Ok(terminal::show(&if has_tools { as_json(reply) } else { reply.content })?)
}

/// The arguments are copied, not parsed, so that numbers keep their digits and keys their order.
fn as_json(reply: Reply) -> String {
    let calls = reply.calls.into_iter().map(|call| {
        format!(r#"{{"name": {}, "arguments": {}}}"#, Value::from(call.name), call.arguments)
    });
    let (content, calls) = (Value::from(reply.content), Vec::from_iter(calls).join(", "));
    format!(r#"{{"content": {content}, "calls": [{calls}]}}"#)
}

fn summary(usage: Usage) -> String {
    format!(
        "Read {} tokens in {:.1?} and wrote {} in {:.1?}. Fast-forward saved {} model steps. \
         Masks took {:.1?}, {:.3}% of the writing.",
        usage.prompt_tokens,
        usage.prompt_time,
        usage.reply_tokens,
        usage.reply_time,
        usage.forced_tokens,
        usage.mask_time,
        100.0 * usage.mask_time.div_duration_f64(usage.reply_time),
    )
}
