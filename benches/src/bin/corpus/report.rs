//! Counts passes, and groups failures by cause.

use std::collections::BTreeMap;
use std::fmt::{self, Display};

use crate::replay::{Record, Run};

/// Why a case failed, gravest first.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Cause {
    AcceptsInvalid,
    InvalidOutput,
    DeadEnd,
    WrongMask,
    BrokenBudget,
    Panic,
    StepFailed,
    RejectsValid,
    KeyOrder,
    Unsatisfiable,
    Unsupported,
    OverLimit,
    Refused,
    Unjudged,
    Unfinished,
}

impl Cause {
    pub fn with(self, detail: impl Display) -> Failure {
        Failure { cause: self, detail: detail.to_string() }
    }

    /// Whether a single such failure fails the run, whatever the floor.
    fn is_fatal(self) -> bool {
        self <= Self::StepFailed
    }
}

impl Display for Cause {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::AcceptsInvalid => "accepts an invalid instance",
            Self::InvalidOutput => "writes an invalid output",
            Self::DeadEnd => "reaches a dead end",
            Self::WrongMask => "computes a wrong mask",
            Self::BrokenBudget => "breaks a promise about budgets",
            Self::Panic => "panics",
            Self::StepFailed => "fails in a step",
            Self::RejectsValid => "rejects a valid instance",
            Self::KeyOrder => "passes only with any key order",
            Self::Unsatisfiable => "refused as unsatisfiable",
            Self::Unsupported => "refused as unsupported",
            Self::OverLimit => "refused as over a limit",
            Self::Refused => "refused",
            Self::Unjudged => "not walked, since the validator refuses the schema",
            Self::Unfinished => "leaves walks unfinished",
        })
    }
}

pub struct Failure {
    pub cause: Cause,
    pub detail: String,
}

/// So many out of so many.
#[derive(Clone, Copy)]
pub struct Share {
    pub part: usize,
    pub whole: usize,
}

impl Share {
    fn passing<'a>(records: impl IntoIterator<Item = &'a Record<'a>>) -> Self {
        records.into_iter().fold(Self { part: 0, whole: 0 }, |share, record| Self {
            part: share.part + usize::from(record.failure.is_none()),
            whole: share.whole + 1,
        })
    }

    /// Returns whether the share reaches `floor` percent, and says so if it does not.
    pub fn reaches(self, floor: f64) -> bool {
        let reaches = 100.0 * self.part as f64 >= floor * self.whole as f64;
        if !reaches {
            println!("  which is under the floor of {floor}%");
        }
        reaches
    }
}

impl Display for Share {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let percent = 100.0 * self.part as f64 / self.whole.max(1) as f64;
        write!(f, "{} of {} ({percent:.2}%)", self.part, self.whole)
    }
}

/// Prints a run's failures and passes. Returns whether they are good enough.
pub fn outcomes(run: &Run<'_>, floor: f64) -> bool {
    let mut all_well = list_failures(failures(run));
    let total = Share::passing(&run.records);
    println!("\n{} passes {total}", run.engine);

    let mut drafts = BTreeMap::<_, Vec<_>>::new();
    for record in run.records.iter().filter(|record| !record.case.id.contains("/optional/")) {
        if let Some((draft, _)) = record.case.id.split_once('/') {
            drafts.entry(draft).or_default().push(record);
        }
    }
    if drafts.is_empty() {
        all_well &= total.reaches(floor);
    }
    for (draft, records) in drafts {
        let share = Share::passing(records);
        println!("  {} outside optional/: {share}", printable(draft));
        all_well &= share.reaches(floor);
    }
    all_well
}

/// Prints a run's passes, and only counts its failures.
pub fn outcomes_in_brief(run: &Run<'_>) {
    println!("\n{} passes {}", run.engine, Share::passing(&run.records));
    for (cause, cases) in by_cause(failures(run)) {
        println!("  {cause}: {}", cases.len());
    }
}

/// Each failed case's id, with its failure.
fn failures<'a>(run: &'a Run<'_>) -> impl Iterator<Item = (&'a str, &'a Failure)> {
    run.records.iter().filter_map(|record| Some((&*record.case.id, record.failure.as_ref()?)))
}

fn by_cause<'a>(
    failures: impl Iterator<Item = (&'a str, &'a Failure)>,
) -> BTreeMap<Cause, Vec<(&'a str, &'a str)>> {
    let mut groups = BTreeMap::<_, Vec<_>>::new();
    for (id, failure) in failures {
        groups.entry(failure.cause).or_default().push((id, &*failure.detail));
    }
    groups
}

/// Prints failures by cause. Returns whether none is fatal.
pub fn list_failures<'a>(failures: impl Iterator<Item = (&'a str, &'a Failure)>) -> bool {
    let groups = by_cause(failures);
    for (cause, cases) in &groups {
        println!("\n{cause}: {}", cases.len());
        for (id, detail) in cases {
            println!("  {}: {}", printable(id), printable(detail));
        }
    }
    !groups.keys().any(|cause| cause.is_fatal())
}

/// A corpus's text as one line that is safe on a terminal, with the middle of a long one left out.
pub fn printable(text: &str) -> String {
    const KEPT_AT_EACH_END: usize = 300;
    let escape = |c: char| if c.is_control() { c.escape_debug().to_string() } else { c.into() };
    let mut pieces: Vec<String> = text.chars().map(escape).collect();
    if pieces.len() > 2 * KEPT_AT_EACH_END {
        pieces.splice(KEPT_AT_EACH_END..pieces.len() - KEPT_AT_EACH_END, [" … ".into()]);
    }
    pieces.concat()
}
