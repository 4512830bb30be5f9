//! What the fuzz targets share.

use std::sync::LazyLock;

use fastrand::Rng;
use maskwright::{Compiler, Grammar, MatchError, SchemaOptions, Vocabulary};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::fault::{Fault, FaultKind};
use maskwright_tests::vocabularies::{SingleBytes, byte_tokens, small_tokens, with_markers};
use maskwright_tests::walk::{Course, Output, Walker};

/// Single bytes, and special tokens for grammars to name.
pub static MARKED_BYTES: LazyLock<Vocabulary> =
    LazyLock::new(|| with_markers(byte_tokens(), &mut Rng::with_seed(0)).build().unwrap());

/// Tokens that cross every kind of boundary, and special and added ones.
pub static SMALL: LazyLock<Vocabulary> = LazyLock::new(|| {
    let rng = &mut Rng::with_seed(0);
    with_markers(small_tokens(rng, SingleBytes::All), rng).build().unwrap()
});

/// Compiles a constraint, if it is one. Each input gets its own caches, so that a crash reproduces.
pub fn compile(
    vocabulary: &Vocabulary,
    constraint: &Constraint,
    options: &SchemaOptions,
) -> Option<Grammar> {
    constraint.compile(&Compiler::new(vocabulary.clone()), options).ok()
}

/// Compiles a constraint and walks it once. Returns what it wrote if the walk finishes, and panics
/// if the engine breaks a promise.
pub fn walk(vocabulary: &Vocabulary, constraint: &Constraint) -> Option<Output> {
    let grammar = compile(vocabulary, constraint, &SchemaOptions::default())?;
    walk_course(vocabulary, Course::of(&grammar, constraint))
}

/// As [`walk`], for a grammar that is compiled already. Some masks are checked against the oracle.
pub fn walk_course(vocabulary: &Vocabulary, course: Course) -> Option<Output> {
    match Walker::new(vocabulary).walk(&course.with_oracle(0.1), &mut Rng::with_seed(0)) {
        Ok(output) => Some(output),
        // A limit is a fair answer to an explosive constraint.
        Err(Fault { kind: FaultKind::Matcher(error) | FaultKind::NoEnding(error), .. })
            if error != MatchError::NoEnding =>
        {
            None
        }
        Err(fault) => panic!("{fault}"),
    }
}
