//! `maskwright explain`: what did the constraint become?

use std::process::ExitCode;

use crate::constraint::ConstraintArgs;
use crate::failure::Failure;
use crate::terminal;
use crate::tokenizer::TokenizerArgs;

#[derive(clap::Args)]
pub struct Args {
    /// Print the compiler's intermediate forms instead, for those who work on it
    #[arg(long)]
    internals: bool,
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let constraint = args.constraint.load()?;
    let (_, grammar) = args.tokenizer.compile(&constraint)?;
    let text = match args.internals {
        true => grammar.intermediate_forms(),
        false => grammar.explain().map(|explanation| explanation.to_string()),
    };
    let name = constraint.name().into();
    terminal::show(&text.map_err(|source| Failure::Compile { name, source })?)?;
    Ok(ExitCode::SUCCESS)
}
