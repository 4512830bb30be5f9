//! The checks that replaying cannot make: random walks and the oracle. They run after the timed
//! pass, on every core.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::time::Instant;

use fastrand::Rng;
use maskwright::{Compiler, Grammar};
use maskwright_tests::fault::{Fault, FaultKind};
use maskwright_tests::judge::Judge;
use maskwright_tests::oracle;
use maskwright_tests::walk::{Course, Walker};
use rayon::prelude::*;

use crate::cases::{Case, Instance};
use crate::replay::{catch_panic, place};
use crate::report::{self, Cause, Failure, Share};
use crate::timings;

/// Walks that do not finish check little, so this percentage of them must.
const FINISHED_FLOOR: f64 = 99.0;
/// How many tokens a budgeted walk has beyond the least, in turn.
const SPARE_TOKENS: [usize; 5] = [0, 1, 4, 16, 64];

#[derive(clap::Args)]
pub struct Audit {
    /// Takes N random walks on each schema that compiles, and validates what they write.
    #[arg(long, value_name = "N", default_value_t = 0)]
    walks: usize,
    /// Walks under token budgets: the least that is accepted, and larger ones. The least may be at
    /// most one more than the bytes of any valid text.
    #[arg(long, requires = "walks")]
    budget: bool,
    /// Seeds each schema's walks.
    #[arg(long, default_value_t = 0)]
    seed: u64,
    /// Checks every mask, of instances and of walks, against trying each token. Slow.
    #[arg(long)]
    oracle: bool,
}

#[derive(Default)]
struct Tally {
    walks: AtomicUsize,
    finished: AtomicUsize,
    masks: AtomicUsize,
}

impl Audit {
    /// Prints what it finds. Returns whether all is well.
    pub fn run(&self, cases: &[Case], compiler: &Compiler, slowest: usize) -> bool {
        if self.walks == 0 && !self.oracle {
            return true;
        }
        let walker = Walker::new(compiler.vocabulary());
        let tally = Tally::default();
        let check = |case: &Case| {
            // The timed pass has reported the schemas that do not compile.
            let Ok(grammar) = compiler.json_schema(&case.schema, &case.options) else {
                return Ok(());
            };
            for instance in case.instances.iter().filter(|_| self.oracle) {
                check_masks(&grammar, instance, &tally)?;
            }
            self.walk(case, &grammar, &walker, &tally)
        };
        let timed_check = |case| {
            let began = Instant::now();
            (case, catch_panic(|| check(case)).err(), began.elapsed())
        };
        let outcomes: Vec<(&Case, _, _)> = cases.par_iter().map(timed_check).collect();

        let failures =
            outcomes.iter().filter_map(|(case, why, _)| Some((&*case.id, why.as_ref()?)));
        let mut all_well = report::list_failures(failures);
        let times = outcomes.iter().map(|&(case, _, time)| (time, case));
        timings::list_slowest("schemas to audit", slowest, times, |case| case.id.clone());
        if self.oracle {
            println!("\nthe oracle agrees on {} masks of instances", tally.masks.into_inner());
        }
        if self.walks > 0 {
            let share =
                Share { part: tally.finished.into_inner(), whole: tally.walks.into_inner() };
            println!("\nwalks that finish with a valid output: {share}");
            all_well &= share.reaches(FINISHED_FLOOR);
        }
        all_well
    }

    fn walk(
        &self,
        case: &Case,
        grammar: &Grammar,
        walker: &Walker,
        tally: &Tally,
    ) -> Result<(), Failure> {
        if self.walks == 0 {
            return Ok(());
        }
        let judge =
            Judge::new(&case.schema, &case.options).map_err(|error| Cause::Unjudged.with(error))?;
        let mut course = Course::new(grammar, &case.schema).with_oracle(self.oracle.into());
        let least = self.budget.then(|| least_budget(case, grammar)).transpose()?;
        let mut rng = Rng::with_seed(self.seed);
        let mut unfinished = 0;
        for spare in SPARE_TOKENS.iter().cycle().take(self.walks) {
            tally.walks.fetch_add(1, Relaxed);
            if let Some(least) = least {
                course = course.with_budget(least + spare);
            }
            match walker.judged_walk(&course, &judge, &mut rng) {
                Ok(output) => {
                    least.map_or(Ok(()), |least| check_least(least, &output.text))?;
                    tally.finished.fetch_add(1, Relaxed);
                }
                Err(Fault { kind: FaultKind::NoEnding(_), .. }) => unfinished += 1,
                Err(fault) => return Err(blame(fault)),
            }
        }
        if unfinished == 0 { Ok(()) } else { Err(Cause::Unfinished.with(unfinished)) }
    }
}

/// The least budget that is accepted, once it is checked against the instances that are.
fn least_budget(case: &Case, grammar: &Grammar) -> Result<usize, Failure> {
    let least = grammar.matcher().tokens_needed().map_err(|error| Cause::StepFailed.with(error))?;
    for instance in &case.instances {
        let mut matcher = grammar.matcher();
        if matcher.accept_all(&instance.tokens) == Ok(true) && matcher.can_stop() {
            check_least(least, instance.text.as_bytes())?;
        }
    }
    Ok(least)
}

fn check_least(least: usize, valid_text: &[u8]) -> Result<(), Failure> {
    if least <= valid_text.len() + 1 {
        return Ok(());
    }
    let text = String::from_utf8_lossy(valid_text);
    Err(Cause::BrokenBudget.with(format!("asks for {least} tokens, yet `{text}` is valid")))
}

fn check_masks(grammar: &Grammar, instance: &Instance, tally: &Tally) -> Result<(), Failure> {
    let mut matcher = grammar.matcher();
    for step in 0..=instance.tokens.len() {
        oracle::check_mask(&mut matcher, grammar.vocabulary()).map_err(|kind| {
            cause(&kind).with(format!("{kind}, before {}", place(instance, step)))
        })?;
        tally.masks.fetch_add(1, Relaxed);
        if instance.tokens.get(step).is_none_or(|&token| matcher.accept(token) != Ok(true)) {
            break;
        }
    }
    Ok(())
}

fn blame(fault: Fault) -> Failure {
    cause(&fault.kind).with(fault)
}

fn cause(kind: &FaultKind) -> Cause {
    match kind {
        FaultKind::EmptyMask | FaultKind::WrongEnding => Cause::DeadEnd,
        FaultKind::WrongMask { .. } => Cause::WrongMask,
        FaultKind::OverBudget => Cause::BrokenBudget,
        FaultKind::InvalidOutput(_) => Cause::InvalidOutput,
        FaultKind::NoEnding(_) => Cause::Unfinished,
        FaultKind::Matcher(_) => Cause::StepFailed,
    }
}
