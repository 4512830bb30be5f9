//! Replays corpus files through Maskwright, and prints passes, failures by cause and timings.

mod audit;
mod cases;
mod forward;
mod replay;
mod report;
mod timings;

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use anyhow::Result;
use clap::Parser;
use maskwright::Compiler;
use maskwright_bench::engine::Engine;
use maskwright_bench::ours::Maskwright;

use crate::audit::Audit;
use crate::cases::Selection;
use crate::replay::Run;

/// More tokens than any instance has.
const FAR_OFF_BUDGET: usize = 100_000;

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
    /// Replays again with a token budget that is far off, and compares the times.
    #[arg(long)]
    far_budget: bool,
    /// Counts the model steps that forced tokens save on the valid instances.
    #[arg(long)]
    fast_forward: bool,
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

    let (mut engine, mut run) = Run::new(&cases, Maskwright::new)?;
    print_memory(engine.compiler());
    run.blame_key_order(&mut engine);
    let mut all_well = report::outcomes(&run, arguments.floor);
    timings::summary(&run);
    timings::slowest(&run, arguments.slowest);

    #[cfg(feature = "peer")]
    if arguments.peer.is_some() {
        let (_, theirs) = Run::new(&cases, maskwright_bench::peer::Llguidance::new)?;
        report::outcomes_in_brief(&theirs);
        timings::compare([&run, &theirs], "times faster");
    }
    if arguments.far_budget {
        let set_up = |tokens| Ok(Maskwright::new(tokens)?.with_budget(FAR_OFF_BUDGET));
        let budgeted = Run { engine: "with a budget", ..Run::new(&cases, set_up)?.1 };
        report::outcomes_in_brief(&budgeted);
        timings::compare([&run, &budgeted], "times as long");
    }
    if arguments.fast_forward {
        forward::report(&cases)?;
    }
    all_well &= arguments.audit.run(&cases, engine.compiler(), arguments.slowest);
    Ok(all_well)
}

fn print_memory(compiler: &Compiler) {
    let stats = compiler.cache_stats();
    let [vocabulary, caches] =
        [compiler.vocabulary().size_bytes(), stats.bytes].map(|bytes| bytes as f64 / 1e6);
    println!(
        "\nvocabulary {vocabulary:.1} MB, caches {caches:.1} MB, {} repeated schemas not timed",
        stats.hits
    );
}
