//! `maskwright generate`: a chat model fills in the schema.

use std::io::{self, Write};
use std::num::NonZeroUsize;
use std::process::ExitCode;

use maskwright::Compiler;
use maskwright_model::{ChatModel, Finish, Message, ModelFiles, Sampling, Usage};

use super::DEFAULT_MODEL;
use crate::constraint::ConstraintArgs;
use crate::failure::Failure;
use crate::terminal;

#[derive(clap::Args)]
#[command(after_help = "Exits with 0 for a complete reply, 1 if cut off, and 2 for a bad call.")]
pub struct Args {
    /// What to ask the model, which is also shown the schema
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
    /// The most tokens to write; a reply that needs more is an error
    #[arg(long, default_value = "512")]
    max_tokens: NonZeroUsize,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let constraint = args.constraint.load()?;
    // A bad schema should not cost a download.
    constraint.compile_for_bytes()?;
    let model = ChatModel::load(&ModelFiles::open(&args.model)?)?;
    let grammar = constraint.compile(&Compiler::new(model.vocabulary().clone()))?;

    let messages = [Message::system(constraint.instruction()), Message::user(args.prompt)];
    let prompt = model.encode_chat(&messages)?;
    let sampling = Sampling {
        temperature: args.temperature,
        seed: args.seed.unwrap_or_else(rand::random),
        max_tokens: args.max_tokens.get(),
    };
    let mut reply = model.generate(prompt, grammar.matcher(), sampling)?;
    let mut out = io::stdout().lock();
    for text in &mut reply {
        out.write_all(text?.as_bytes())?;
        out.flush()?;
    }
    writeln!(out)?;

    terminal::note(summary(reply.usage()));
    match reply.finish() {
        Some(Finish::Stopped) => Ok(ExitCode::SUCCESS),
        _ => Err(Failure::CutOff { max_tokens: sampling.max_tokens }),
    }
}

fn summary(usage: Usage) -> String {
    format!(
        "Read {} tokens in {:.1?} and wrote {} in {:.1?}. Masks took {:.1?}, {:.3}% of the writing.",
        usage.prompt_tokens,
        usage.prompt_time,
        usage.reply_tokens,
        usage.reply_time,
        usage.mask_time,
        100.0 * usage.mask_time.div_duration_f64(usage.reply_time),
    )
}
