//! The `maskwright` command. Results go to standard output, and all else to standard error.

mod commands;
mod constraint;
mod failure;
mod input;
mod refusal;
mod speller;
mod terminal;
mod tokenizer;
mod walk;

use std::process::ExitCode;

use clap::Parser;

use crate::commands::{check, explain, generate, sample, serve, trace};

/// Constrained decoding: a language model's output, valid by construction.
#[derive(Parser)]
#[command(name = "maskwright", version)]
enum Command {
    /// Run a chat model on the CPU and stream a reply that fits the constraint
    Generate(generate::Args),
    /// Serve a chat model over the OpenAI and Anthropic APIs
    Serve(serve::Args),
    /// Compile a constraint, and say whether a text could be generated under it
    Check(check::Args),
    /// Show what a constraint became: what is offered, dropped, read loosely or not enforced
    Explain(explain::Args),
    /// Print random valid outputs, one per line, with no model
    Sample(sample::Args),
    /// Show, token by token, what was allowed and how long each mask took
    Trace(trace::Args),
}

fn main() -> ExitCode {
    let outcome = match Command::parse() {
        Command::Generate(args) => generate::run(args),
        Command::Serve(args) => serve::run(args),
        Command::Check(args) => check::run(args),
        Command::Explain(args) => explain::run(args),
        Command::Sample(args) => sample::run(args),
        Command::Trace(args) => trace::run(args),
    };
    outcome.unwrap_or_else(failure::Failure::report)
}
