//! Prints the figures in `docs/limits.md`:
//!
//! ```text
//! cargo run --release -p maskwright --example limits [PART_OF_A_NAME [FILE.tiktoken]]
//! ```
//!
//! Times are the thread's CPU time, and memory is the most that the thread had allocated.

#[path = "../tests/limits/growth.rs"]
mod growth;
#[path = "../tests/limits/hostile.rs"]
mod hostile;
#[path = "../tests/limits/jobs.rs"]
mod jobs;

use std::error::Error;

use cpu_time::ThreadTime;
use maskwright::{Compiler, TokenId, Vocabulary, VocabularyBuilder};

use self::jobs::{Job, on_small_stack};

#[derive(Default)]
struct Figures {
    compile_ms: f64,
    write_ms: f64,
    megabytes: f64,
    error: Option<String>,
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let filter = arguments.next().unwrap_or_default();
    let vocabulary = match arguments.next().map(std::fs::read_to_string).transpose()? {
        Some(ranks) => {
            let stop = TokenId(ranks.lines().count().try_into()?);
            VocabularyBuilder::from_tiktoken(&ranks)?.stop_tokens([stop]).build()?
        }
        None => Vocabulary::bytes(),
    };

    println!("| Job | Outcome | Compile ms | Write ms | Peak MB |\n|---|---|--:|--:|--:|");
    let cases = hostile::COMPILES.iter().chain(hostile::STEPS);
    for (name, expected, job) in cases.filter(|case| case.0.contains(&filter)) {
        let Figures { compile_ms, write_ms, megabytes, error } = measure(&job(), &vocabulary);
        let outcome = match (&error, expected) {
            (None, _) => "works".to_owned(),
            (Some(error), Some(part)) if error.contains(part) => format!("refused: {part}"),
            (Some(error), _) => error.clone(),
        };
        let name = name.replace('|', r"\|");
        println!("| {name} | {outcome} | {compile_ms:.0} | {write_ms:.0} | {megabytes:.0} |");
    }

    println!("\n| Job | Size | Compile ms | Write ms | Peak MB |\n|---|--:|--:|--:|--:|");
    for &(name, size, job) in growth::CASES.iter().filter(|case| case.0.contains(&filter)) {
        let both = [size, 10 * size].map(|size| measure(&job(size), &vocabulary));
        let cell = |of: fn(&Figures) -> f64| format!("{:.1} → {:.1}", of(&both[0]), of(&both[1]));
        let cells = [cell(|f| f.compile_ms), cell(|f| f.write_ms), cell(|f| f.megabytes)];
        let error = both[1].error.as_deref().unwrap_or_default();
        println!("| {name} | {size} → {} | {} |{error}", 10 * size, cells.join(" | "));
    }
    Ok(())
}

/// With a new compiler, so that nothing is cached.
fn measure(job: &Job, vocabulary: &Vocabulary) -> Figures {
    on_small_stack(|| {
        let (compiler, mut figures) = (Compiler::new(vocabulary.clone()), Figures::default());
        let allocated = allocation_counter::measure(|| {
            let start = ThreadTime::now();
            let grammar = job.constraint.compile(&compiler);
            figures.compile_ms = start.elapsed().as_secs_f64() * 1e3;
            let start = ThreadTime::now();
            let written = grammar.map_err(Box::from).and_then(|grammar| job.write(&grammar));
            figures.write_ms = start.elapsed().as_secs_f64() * 1e3;
            figures.error = written.err().map(|error| error.to_string());
        });
        Figures { megabytes: allocated.bytes_max as f64 / 1e6, ..figures }
    })
}
