//! Replays corpus files through Maskwright, and prints passes, failures by cause and timings.

mod audit;
mod cases;
mod ours;
#[cfg(feature = "peer")]
mod peer;
mod replay;
mod report;
mod timings;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;

use crate::audit::Audit;
use crate::cases::Selection;
use crate::ours::Maskwright;
use crate::replay::Run;

/// Replays corpus files on the o200k vocabulary, on one thread.
///
/// A file holds one case a line, and may be gzipped: {"id", "schema", "tests": [{"valid",
/// "text"}]}. A case passes when its schema compiles and exactly its valid texts are accepted.
///
/// Exits with 1 on an accepted invalid text, a panic, a failed step or walk, or too few passes.
#[derive(Parser)]
#[command(name = "corpus")]
struct Arguments {
    /// The corpus files.
    #[arg(required = true)]
    files: Vec<PathBuf>,
    #[command(flatten)]
    selection: Selection,
    #[command(flatten)]
    audit: Audit,
    /// The least share that must pass: of each draft outside `optional/` where ids are paths, and
    /// otherwise of the file.
    #[arg(long, value_name = "PERCENT", default_value_t = 0.0)]
    floor: f64,
    /// Lists the N slowest compiles and steps, and the schemas slowest to walk.
    #[arg(long, value_name = "N", default_value_t = 0)]
    slowest: usize,
    /// Times another engine too, and compares on the schemas that both pass.
    #[cfg(feature = "peer")]
    #[arg(long, value_parser = ["llguidance"])]
    peer: Option<String>,
}

fn main() -> Result<ExitCode> {
    let arguments = Arguments::parse();
    let mut all_well = true;
    for file in &arguments.files {
        all_well &= run_file(file, &arguments)?;
    }
    Ok(if all_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// Returns whether the file meets every demand.
fn run_file(file: &Path, arguments: &Arguments) -> Result<bool> {
    let cases = arguments.selection.load(file)?;
    println!("{}: {} cases", file.display(), cases.len());

    let (mut engine, mut run) = Run::new::<Maskwright>(&cases)?;
    println!("\n{}", engine.memory());
    engine.blame_key_order(&mut run);
    let passes = report::outcomes(&run, arguments.floor);
    timings::summary(&run);
    timings::slowest(&run, arguments.slowest);

    #[cfg(feature = "peer")]
    if arguments.peer.is_some() {
        let (_, theirs) = Run::new::<peer::Llguidance>(&cases)?;
        peer::compare(&run, &theirs);
    }

    Ok(arguments.audit.run(&cases, engine.compiler(), arguments.slowest) && passes)
}
