//! Runs a check on generated constraints of any kind.

use std::error::Error;
use std::thread;

use fastrand::Rng;
use maskwright::{
    CompileErrorKind, Compiler, Grammar, KeyOrder, MatchError, SchemaOptions, Vocabulary,
    Whitespace,
};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::fault::{Fault, FaultKind};
use maskwright_tests::vocabularies::{SingleBytes, small_tokens, with_markers};
use maskwright_tests::walk::{Course, Walker};

use crate::support::{Share, lacks_bytes, scaled, seed};

pub type Outcome = Result<(), Box<dyn Error>>;

/// Makes a test for each kind of constraint out of a function that takes the kind.
macro_rules! for_each_kind {
    ($check:ident) => {
        for_each_kind!($check: schemas JsonSchema, regexes Regex, choices Choice, gbnf Gbnf,
            lark Lark, tags StructuralTag, tools Tools);
    };
    ($check:ident: $($name:ident $kind:ident),*) => {
        mod $check {
            $(#[test]
            fn $name() {
                super::$check(maskwright_tests::generate::Kind::$kind);
            })*
        }
    };
}
pub(crate) use for_each_kind;

/// Small vocabularies with markers, which differ in how each marker is spelled.
pub fn marked_vocabularies(single_bytes: SingleBytes) -> Vec<Vocabulary> {
    let rng = &mut Rng::with_seed(seed());
    let build = |_| with_markers(small_tokens(rng, single_bytes), rng).build().unwrap();
    (0..scaled(4)).map(build).collect()
}

/// A generated constraint that compiles.
pub struct Sample<'a> {
    pub constraint: &'a Constraint,
    pub options: &'a SchemaOptions,
    pub compiler: &'a Compiler,
    pub walker: &'a Walker,
    pub grammar: Grammar,
    pub rng: &'a mut Rng,
}

impl Sample<'_> {
    pub fn course(&self) -> Course {
        Course::of(&self.grammar, self.constraint)
    }
}

/// Prints what was being checked, if the test fails while this is alive.
pub struct Witness(pub String);

impl Drop for Witness {
    fn drop(&mut self) {
        if thread::panicking() {
            println!("{}", self.0);
        }
    }
}

/// Runs `check` on those that compile. None may be refused as invalid, and few for other reasons.
pub fn check_samples(
    cases: u32,
    vocabularies: &[Vocabulary],
    generate: impl Fn(&mut Rng) -> Constraint,
    check: impl Fn(Sample<'_>) -> Outcome,
) {
    // Constraints share a compiler, so that a fault in what it caches across them shows.
    let setups: Vec<_> = vocabularies
        .iter()
        .map(|vocabulary| (Compiler::new(vocabulary.clone()), Walker::new(vocabulary)))
        .collect();
    let (mut seeds, compiled) = (Rng::with_seed(seed() ^ u64::from(cases)), Share::default());
    let within_limits = Share::default();
    for (case, (compiler, walker)) in (0..scaled(cases)).zip(setups.iter().cycle()) {
        let rng = &mut seeds.fork();
        let constraint = &without_unwritable_members(generate(rng), compiler);
        let key_order = if rng.bool() { KeyOrder::Any } else { KeyOrder::Declared };
        let whitespace = if rng.bool() { Whitespace::Compact } else { Whitespace::Flexible };
        let options = SchemaOptions::default().key_order(key_order).whitespace(whitespace);
        // Each vocabulary takes its turn with both.
        let options = &options.close_objects((case as usize / setups.len()).is_multiple_of(2));
        let _witness = Witness(format!("case {case}, {options:?}: {constraint:?}"));
        let grammar = constraint.compile(compiler, options);
        compiled.record(grammar.is_ok());
        match grammar {
            Ok(grammar) => {
                let outcome = check(Sample { constraint, options, compiler, walker, grammar, rng });
                within_limits.record(outcome.is_ok());
                outcome.unwrap_or_else(|error| assert!(is_over_limit(&*error), "{error}"));
            }
            Err(error) => {
                use CompileErrorKind::*;
                let is_fair = match error.kind() {
                    Unsatisfiable | Unsupported { .. } | LimitExceeded { .. } => true,
                    Unwritable { .. } => lacks_bytes(compiler.vocabulary()),
                    _ => false,
                };
                assert!(is_fair, "{error}");
            }
        }
    }
    compiled.assert_at_least(50, "constraints compile");
    within_limits.assert_at_least(80, "constraints stay within the limit on a step's work");
}

/// A choice is refused whole if the vocabulary cannot write one of its members.
fn without_unwritable_members(mut constraint: Constraint, compiler: &Compiler) -> Constraint {
    if let Constraint::Choice(members) = &mut constraint
        && lacks_bytes(compiler.vocabulary())
    {
        members.retain(|member| compiler.choice([member]).is_ok());
    }
    constraint
}

/// A fair answer to a highly ambiguous grammar and a long text.
fn is_over_limit(error: &(dyn Error + 'static)) -> bool {
    let cause = match error.downcast_ref() {
        Some(Fault { kind: FaultKind::Matcher(cause), .. }) => Some(cause),
        _ => error.downcast_ref(),
    };
    matches!(cause, Some(MatchError::LimitExceeded { .. }))
}
