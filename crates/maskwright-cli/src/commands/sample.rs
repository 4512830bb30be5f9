//! `maskwright sample`: random valid outputs, with no model.

use std::process::ExitCode;

use crate::constraint::ConstraintArgs;
use crate::failure::Failure;
use crate::speller::Speller;
use crate::terminal;
use crate::tokenizer::TokenizerArgs;
use crate::walk::Samples;

#[derive(clap::Args)]
pub struct Args {
    /// How many outputs to print
    #[arg(short = 'n', long, default_value_t = 5)]
    count: u64,
    /// Makes the outputs repeatable [default: random]
    #[arg(long)]
    seed: Option<u64>,
    /// Print outputs as they are, with this line between them. Without it, one that has line
    /// breaks is printed as a JSON string, unless it is the only one
    #[arg(long, value_name = "LINE", allow_hyphen_values = true)]
    separator: Option<String>,
    #[command(flatten)]
    tokenizer: TokenizerArgs,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let constraint = args.constraint.load()?;
    let (compiler, _) = args.tokenizer.compile(&constraint)?;
    let speller = Speller::new(compiler.vocabulary());
    let mut samples = Samples::new(&constraint, &compiler, args.seed)?;
    for index in 0..args.count {
        let mut text = samples.draw(&speller)?;
        match &args.separator {
            Some(separator) if index > 0 => text = format!("{separator}\n{text}"),
            None if args.count > 1 && text.contains(['\n', '\r']) => {
                text = serde_json::Value::from(text).to_string();
            }
            _ => {}
        }
        terminal::show(&(text + "\n"))?;
    }
    Ok(ExitCode::SUCCESS)
}
