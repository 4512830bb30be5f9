//! What the fuzz targets share.

use fastrand::Rng;
use maskwright::{Compiler, Grammar, SchemaOptions, Vocabulary};
use maskwright_tests::fault::{Fault, FaultKind};
use maskwright_tests::walk::{Course, Walker};

/// Compiles `schema`, if it is one. Each input gets its own caches, so that a crash reproduces.
pub fn compile(vocabulary: &Vocabulary, schema: &str, options: &SchemaOptions) -> Option<Grammar> {
    Compiler::new(vocabulary.clone()).json_schema(schema, options).ok()
}

/// Compiles `schema` and walks it once, checking some masks. Returns the text if the walk
/// finishes, and panics if the engine breaks a promise.
pub fn walk(vocabulary: &Vocabulary, schema: &str) -> Option<Vec<u8>> {
    let grammar = compile(vocabulary, schema, &SchemaOptions::default())?;
    let course = Course::new(&grammar, schema).with_oracle(0.1);
    match Walker::new(vocabulary).walk(&course, &mut Rng::with_seed(0)) {
        Ok(output) => Some(output?.text),
        // A typed error is a fair answer to an explosive schema.
        Err(Fault { kind: FaultKind::Matcher(_), .. }) => None,
        Err(fault) => panic!("{fault}"),
    }
}
