//! Runs a check on generated constraints of any kind.

use fastrand::Rng;
use maskwright::{Compiler, Grammar, KeyOrder, MatchError, SchemaOptions, Vocabulary, Whitespace};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::generate::Case;
use maskwright_tests::judge::check_refusal;
use maskwright_tests::vocabularies::{SingleBytes, small_tokens, with_markers};
use maskwright_tests::walk::{Course, Walker};
use proptest::prelude::{Strategy, TestCaseError, any};

use crate::support::{Outcome, blaming, check_all, lacks_bytes, patient_compiler, scaled, seed};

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

/// The steps of a walk, where each may be very slow.
const MAX_SLOW_STEPS: usize = 8;
/// The spare tokens of a budget, likewise.
const MAX_SLOW_SPARE: usize = 4;

/// A generated constraint that compiles.
pub struct Sample<'a> {
    pub constraint: &'a Constraint,
    pub options: &'a SchemaOptions,
    pub compiler: &'a Compiler,
    pub walker: &'a Walker,
    pub grammar: Grammar,
    pub rng: &'a mut Rng,
    /// Whether a mask may be very slow even without a budget.
    pub has_slow_masks: bool,
}

impl Sample<'_> {
    pub fn course(&self) -> Course {
        let course = Course::of(&self.grammar, self.constraint);
        match (self.has_slow_masks, lacks_bytes(self.grammar.vocabulary())) {
            (false, _) => course,
            (true, false) => course.with_roaming(MAX_SLOW_STEPS),
            // Here a mask may search for an ending after every token of the vocabulary.
            (true, true) => course.with_roaming(MAX_SLOW_STEPS).with_unmasked_ending(),
        }
    }

    /// Budgets with each number of `spare` tokens beyond those that are needed.
    pub fn budgets(&self, spare: &[usize]) -> Result<Vec<usize>, MatchError> {
        let needed = self.grammar.matcher().tokens_needed()?;
        let most = if self.has_slow_masks { MAX_SLOW_SPARE } else { usize::MAX };
        let mut budgets = Vec::from_iter(spare.iter().map(|&spare| needed + spare.min(most)));
        budgets.dedup();
        Ok(budgets)
    }
}

/// Runs `check` on `cases` constraints that compile. It must pass on every one, so a step that
/// meets a limit fails the test. A constraint may be refused only for a reason that
/// [`check_refusal`] confirms.
pub fn check_samples(
    cases: u32,
    vocabularies: &[Vocabulary],
    constraints: impl Strategy<Value = Case>,
    check: impl Fn(Sample<'_>) -> Outcome,
) {
    // Constraints share a compiler, so that a fault in what it caches across them shows.
    let setups: Vec<_> = vocabularies
        .iter()
        .map(|vocabulary| {
            let compilers = [Compiler::new(vocabulary.clone()), patient_compiler(vocabulary)];
            (compilers, Walker::new(vocabulary), lacks_bytes(vocabulary))
        })
        .collect();
    check_all(cases, (constraints, any::<u64>().no_shrink()), |(case, seed)| {
        let rng = &mut Rng::with_seed(seed);
        let setup = rng.usize(..setups.len());
        let ([default, patient], walker, lacks_bytes) = &setups[setup];
        let (is_ambiguous, searches) = (case.may_be_ambiguous(), case.may_need_distinct_members());
        let compiler = if is_ambiguous || searches { patient } else { default };
        let has_slow_masks = is_ambiguous || searches && *lacks_bytes;
        let key_order = if rng.bool() { KeyOrder::Any } else { KeyOrder::Declared };
        let whitespace = if rng.bool() { Whitespace::Compact } else { Whitespace::Flexible };
        let closed = rng.bool();
        let options = SchemaOptions::default().key_order(key_order).whitespace(whitespace);
        let options = &options.close_objects(closed);
        let constraint = &without_unwritable_members(&case.constraint, compiler)?;
        let input = || {
            let settings = format!("{key_order:?}, {whitespace:?}, close_objects {closed}");
            format!("{constraint:?}\nwith {settings}, on vocabulary {setup}")
        };
        match constraint.compile(compiler, options) {
            Ok(grammar) => blaming(input, || {
                check(Sample {
                    constraint,
                    options,
                    compiler,
                    walker,
                    grammar,
                    rng,
                    has_slow_masks,
                })
            }),
            Err(error) => {
                let vocabulary = compiler.vocabulary();
                blaming(input, || Ok(check_refusal(&error, &case.parts, options, vocabulary)?))?;
                Err(TestCaseError::reject("rightly refused"))
            }
        }
    });
}

/// A choice is refused whole if the vocabulary cannot write one of its members, so those go.
fn without_unwritable_members(
    constraint: &Constraint,
    compiler: &Compiler,
) -> Result<Constraint, TestCaseError> {
    let Constraint::Choice(members) = constraint else { return Ok(constraint.clone()) };
    let mut writable = Vec::new();
    for member in members {
        match compiler.choice([member]) {
            Ok(_) => writable.push(member.clone()),
            Err(error) => check_refusal(&error, &[], &Default::default(), compiler.vocabulary())
                .map_err(TestCaseError::fail)?,
        }
    }
    match writable.is_empty() {
        true => Err(TestCaseError::reject("no member can be written")),
        false => Ok(Constraint::Choice(writable)),
    }
}
