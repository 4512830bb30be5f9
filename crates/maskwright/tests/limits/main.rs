//! No constraint takes a server down: limits hold, costs grow in proportion, caches stay bounded.

mod caches;
mod growth;
mod hostile;
mod jobs;
mod knobs;
mod requests;

use maskwright::{Compiler, Vocabulary};

use self::jobs::{Job, on_small_stack};

/// The job's error, if any, and the most bytes that it had allocated.
fn run(job: &Job) -> (Option<String>, u64) {
    on_small_stack(|| {
        let mut error = None;
        let allocated = allocation_counter::measure(|| {
            let grammar = job.constraint.compile(&Compiler::new(Vocabulary::bytes()));
            let written = grammar.map_err(Box::from).and_then(|grammar| job.write(&grammar));
            error = written.err().map(|error| error.to_string());
        });
        (error, allocated.bytes_max)
    })
}

fn check(cases: &[hostile::Case]) {
    for (name, expected, job) in cases {
        let (error, peak) = run(&job());
        match (error, expected) {
            (None, None) => {}
            (Some(error), Some(part)) if error.contains(part) => {}
            (error, _) => panic!("{name}: expected {expected:?}, got {error:?}"),
        }
        assert!(peak < 1_000_000_000, "{name}: {peak} bytes");
    }
}

#[test]
fn hostile_constraints_compile_or_name_their_limit() {
    check(hostile::COMPILES);
}

#[test]
fn hostile_texts_are_written_or_name_their_limit() {
    check(hostile::STEPS);
}

#[test]
fn ten_times_the_job_works_in_proportionate_memory() {
    for &(name, size, job) in growth::CASES {
        let [(_, small), (error, large)] = [size, 10 * size].map(|size| run(&job(size)));
        assert_eq!(error, None, "{name}");
        // Buffers double, so ten times the contents may take twenty times the room.
        assert!(large <= 20 * small, "{name}: {small} bytes, then {large}");
    }
}
