//! Prints how long compiles and steps took.

use std::cmp::Reverse;
use std::fmt::Display;
use std::time::Duration;

use crate::replay::{Record, Run, place};
use crate::report::printable;

/// Some times, summed up in microseconds.
pub struct Spread {
    /// In the order of [`print_heading`].
    pub figures: [f64; 6],
    count: usize,
}

impl Spread {
    pub fn of_compiles(records: &[&Record<'_>]) -> Self {
        Self::new(records.iter().map(|record| &record.compile))
    }

    pub fn of_steps(records: &[&Record<'_>]) -> Self {
        Self::new(records.iter().flat_map(|record| record.steps.iter().flatten()))
    }

    fn new<'a>(times: impl Iterator<Item = &'a Duration>) -> Self {
        let mut times: Vec<f64> = times.map(|&time| microseconds(time)).collect();
        times.sort_unstable_by(f64::total_cmp);
        let count = times.len();
        let mean = times.iter().sum::<f64>() / count as f64;
        let [p50, p90, p99, p999, max] = [500, 900, 990, 999, 1000].map(|per_mille| {
            let rank = (count * per_mille).div_ceil(1000);
            rank.checked_sub(1).map_or(f64::NAN, |index| times[index])
        });
        Self { figures: [mean, p50, p90, p99, p999, max], count }
    }

    pub fn print(&self, engine: &str) {
        println!("{}  (n = {})", row(engine, self.figures), self.count);
    }
}

pub fn print_heading(measure: &str) {
    let columns = ["mean", "p50", "p90", "p99", "p99.9", "max"].map(|name| format!("{name:>11}"));
    println!("{:16}{}", format!("{measure}, µs"), columns.concat());
}

pub fn row(label: impl Display, figures: [f64; 6]) -> String {
    format!("  {label:14}{}", figures.map(|figure| format!("{figure:11.2}")).concat())
}

pub fn print_set_up(run: &Run<'_>) {
    println!("{} sets up the vocabulary in {:.1?}", run.engine, run.set_up);
}

/// Prints the timings of the cases that pass on first sight.
pub fn summary(run: &Run<'_>) {
    let passed: Vec<_> = run.records.iter().filter(|record| record.passed_cold()).collect();
    println!();
    print_set_up(run);
    print_heading("compile");
    Spread::of_compiles(&passed).print(run.engine);
    print_heading("step");
    Spread::of_steps(&passed).print(run.engine);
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

fn microseconds(time: Duration) -> f64 {
    time.as_secs_f64() * 1e6
}
