//! Prints how long compiles and steps took.

use std::cmp::Reverse;
use std::time::Duration;

use maskwright_bench::spread::{Spread, microseconds, print_heading};

use crate::replay::{Record, Run, place};
use crate::report::printable;

type Measure = fn(&[&Record<'_>]) -> Spread;

const MEASURES: [(&str, Measure); 2] = [
    ("compile", |records| Spread::new(records.iter().map(|record| &record.compile))),
    ("step", |records| Spread::new(records.iter().flat_map(|record| &record.steps).flatten())),
];

fn print_set_up(run: &Run<'_>) {
    println!("{} sets up the vocabulary in {:.1?}", run.engine, run.set_up);
}

/// Prints the timings of the cases that pass on first sight.
pub fn summary(run: &Run<'_>) {
    let passed: Vec<_> = run.records.iter().filter(|record| record.passed_cold()).collect();
    println!();
    print_set_up(run);
    for (name, measure) in MEASURES {
        print_heading(name);
        measure(&passed).print(run.engine);
    }
}

/// Prints two runs' timings on the schemas that both pass, and the second's over the first's.
pub fn compare(runs: [&Run<'_>; 2], ratio_name: &str) {
    let pairs = runs[0].records.iter().zip(&runs[1].records);
    let (first, second): (Vec<_>, Vec<_>) =
        pairs.filter(|(first, second)| first.passed_cold() && second.passed_cold()).unzip();
    println!("\nOn the {} different schemas that both pass:", first.len());
    runs.into_iter().for_each(print_set_up);
    for (name, measure) in MEASURES {
        let (first, second) = (measure(&first), measure(&second));
        print_heading(name);
        first.print(runs[0].engine);
        second.print(runs[1].engine);
        second.print_ratios(ratio_name, &first);
    }
}

/// Lists the `count` slowest compiles and steps, those of failed cases included.
pub fn slowest(run: &Run<'_>, count: usize) {
    let compiles = run.records.iter().map(|record| (record.compile, record.case));
    list_slowest("compiles", count, compiles, |case| case.id.clone());

    let mut steps = Vec::new();
    for Record { case, steps: times, .. } in &run.records {
        for (instance, times) in case.instances.iter().zip(times) {
            steps.extend(
                times.iter().enumerate().map(|(step, &time)| (time, (case, instance, step))),
            );
        }
    }
    list_slowest("steps", count, steps, |(case, instance, step)| {
        format!("{}: {}", case.id, place(instance, step))
    });
}

pub fn list_slowest<T>(
    what: &str,
    count: usize,
    timed: impl IntoIterator<Item = (Duration, T)>,
    describe: impl Fn(T) -> String,
) {
    if count == 0 {
        return;
    }
    let mut timed = Vec::from_iter(timed);
    timed.sort_by_key(|&(time, _)| Reverse(time));
    println!("\nslowest {what}, µs");
    for (time, thing) in timed.into_iter().take(count) {
        println!("{:12.1}  {}", microseconds(time), printable(&describe(thing)));
    }
}
