//! Times regexes, choices, grammars and tool calls, beside llguidance if it is built in.

mod tools;
mod workloads;

use std::hint::black_box;
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use clap::Parser;
use maskwright::SchemaOptions;
use maskwright_bench::engine::{Engine, timed};
use maskwright_bench::ours::Maskwright;
use maskwright_bench::spread::{Spread, microseconds};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::vocabularies::{o200k, o200k_encode, o200k_tokens};

use crate::workloads::Workload;

/// Times each kind of constraint on the o200k vocabulary, on one thread.
///
/// Each repetition sets up a fresh engine, shows it one trivial regex, and then times a constraint
/// that is new to it: from its text to the first mask, and each step (a mask and a token) of its
/// texts. The first mask and each step count at their best over the repetitions, since they do the
/// same work in each.
///
/// The `peer` feature adds llguidance.
#[derive(Parser)]
#[command(name = "kinds")]
struct Arguments {
    /// Runs only the workloads whose names hold this.
    #[arg(default_value = "")]
    filter: String,
    /// How many fresh engines each workload gets.
    #[arg(long, value_name = "N", default_value_t = 5, value_parser = clap::value_parser!(u8).range(1..))]
    repetitions: u8,
}

/// Microseconds to the first mask, of the mean step and of the 99th percentile.
type Figures = [f64; 3];

fn main() -> Result<()> {
    let Arguments { filter, repetitions } = Arguments::parse();
    println!("one copy of a mask takes {:.2} µs", copy_time());
    println!("{:40}{:>14}{:>14}{:>14}", "µs", "first mask", "step mean", "step p99");
    for workload in workloads::all().iter().filter(|workload| workload.name.contains(&filter)) {
        let steps: usize = workload.texts.iter().map(|text| o200k_encode(text).len()).sum();
        println!("{} ({steps} steps)", workload.name);
        let ours = best::<Maskwright>(workload, false, repetitions).context(workload.name)?;
        print_row(Maskwright::NAME, ours);
        #[cfg(feature = "peer")]
        match best::<maskwright_bench::peer::Llguidance>(workload, true, repetitions) {
            Ok(theirs) => {
                print_row("llguidance", theirs);
                print_row("times faster", std::array::from_fn(|i| theirs[i] / ours[i]));
            }
            Err(error) => println!("  llguidance fails: {:.200}", error.to_string()),
        }
    }
    Ok(())
}

fn best<E: Engine>(workload: &Workload, is_peer: bool, repetitions: u8) -> Result<Figures> {
    let translation = workload.translation.as_ref().filter(|_| is_peer);
    let constraints = translation.unwrap_or(&workload.constraints);
    let mut best = measure::<E>(constraints, &workload.texts)?;
    for _ in 1..repetitions {
        let times = measure::<E>(constraints, &workload.texts)?;
        best.iter_mut().zip(times).for_each(|(best, time)| *best = time.min(*best));
    }
    let steps = Spread::new(&best[1..]);
    Ok([microseconds(best[0]), steps.mean(), steps.p99()])
}

/// Takes a fresh engine through the texts under each constraint. Returns the last one's times: to
/// the first mask, and then of each step.
fn measure<E: Engine>(constraints: &[Constraint], texts: &[String]) -> Result<Vec<Duration>> {
    let texts: Vec<_> = texts.iter().map(|text| (text, o200k_encode(text))).collect();
    let (mut engine, options) = (E::new(o200k_tokens())?, SchemaOptions::default());
    let warm_up = engine.compile(&Constraint::Regex("ok".into()), &options)?;
    engine.feed(warm_up, &o200k_encode("ok"), &mut Vec::new())?;

    let mut times = Vec::new();
    for constraint in constraints {
        let (start, compile) = timed(|| engine.compile(constraint, &options));
        let start = start?;
        times = vec![compile];
        for (text, tokens) in &texts {
            let before = times.len();
            let is_accepted = engine.feed(start.clone(), tokens, &mut times)?;
            ensure!(is_accepted, "refused after {} tokens of {text:?}", times.len() - before);
        }
    }
    Ok(times)
}

/// The floor for a step, timed as steps are.
fn copy_time() -> f64 {
    let mask = vec![u32::MAX; o200k().mask_words()];
    let mut row = mask.clone();
    let copy = |_| timed(|| black_box(&mut row).copy_from_slice(black_box(&mask))).1;
    Spread::new(&Vec::from_iter((0..1000).map(copy))).mean()
}

fn print_row(label: &str, figures: Figures) {
    println!("  {label:38}{}", figures.map(|figure| format!("{figure:14.2}")).concat());
}
