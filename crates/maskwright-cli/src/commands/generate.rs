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
    let model = ChatModel::load(&ModelFiles::open(&args.model)?)?;
    constraint.suggest_family(model.tool_family());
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
        terminal::show(&as_json(parser.parse(reply.tokens().iter().copied()))?)?;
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

/// The arguments are copied, not parsed, so that numbers keep their digits and keys their order.
fn as_json(reply: Reply) -> Result<String, Failure> {
    if reply.end != ReplyEnd::Complete {
        return Err(Failure::Unreadable);
    }
    let calls = reply.calls.into_iter().map(|call| {
        format!(r#"{{"name": {}, "arguments": {}}}"#, Value::from(call.name), call.arguments)
    });
    let (content, calls) = (Value::from(reply.content), Vec::from_iter(calls).join(", "));
    Ok(format!(r#"{{"content": {content}, "calls": [{calls}]}}"#))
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
