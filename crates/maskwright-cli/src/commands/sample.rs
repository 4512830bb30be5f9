//! `maskwright sample`: random valid outputs, with no model.

use std::io::{self, Write};
use std::process::ExitCode;

use crate::constraint::ConstraintArgs;
use crate::failure::Failure;
use crate::walk::Samples;

#[derive(clap::Args)]
pub struct Args {
    /// How many outputs to print
    #[arg(short = 'n', long, default_value_t = 5)]
    count: u64,
    /// Makes the outputs repeatable [default: random]
    #[arg(long)]
    seed: Option<u64>,
    #[command(flatten)]
    constraint: ConstraintArgs,
}

pub fn run(args: Args) -> Result<ExitCode, Failure> {
    let mut samples = Samples::new(&args.constraint.load()?, args.seed)?;
    for _ in 0..args.count {
        writeln!(io::stdout(), "{}", samples.draw()?)?;
    }
    Ok(ExitCode::SUCCESS)
}
