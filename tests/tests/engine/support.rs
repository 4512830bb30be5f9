//! What the test modules share.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::fmt::Display;
use std::{env, fs};

use fastrand::Rng;
use hf_hub::HFClientSync;
use maskwright::{
    CompileErrorKind, Compiler, Grammar, KeyOrder, Matcher, SchemaOptions, TokenId, Vocabulary,
    VocabularyBuilder, Whitespace,
};
use maskwright_tests::feed_bytes;
use maskwright_tests::generate::{Layout, schemas, spell};
use maskwright_tests::judge::Judge;
use maskwright_tests::vocabularies::{SingleBytes, o200k_encode, small_vocabulary};
use maskwright_tests::walk::{Course, Walker};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult, TestError, TestRunner};
use serde_json::Value;

pub fn seed() -> u64 {
    setting("MASKWRIGHT_SEED").unwrap_or(0)
}

pub fn scaled(count: u32) -> u32 {
    count * setting("MASKWRIGHT_SCALE").unwrap_or(1) as u32
}

fn setting(name: &str) -> Option<u64> {
    env::var(name).ok().map(|value| value.parse().expect("the setting is a whole number"))
}

/// Compiles with the default options, for a vocabulary of single bytes.
pub fn byte_grammar(schema: &str) -> Grammar {
    compile(&Vocabulary::bytes(), schema)
}

pub fn compile(vocabulary: &Vocabulary, schema: &str) -> Grammar {
    Compiler::new(vocabulary.clone()).json_schema(schema, &SchemaOptions::default()).unwrap()
}

/// Whether a grammar over single bytes takes all of `text`, and may then stop.
pub fn accepts(grammar: &Grammar, text: impl AsRef<[u8]>) -> bool {
    let mut matcher = grammar.matcher();
    feed_bytes(&mut matcher, text) && matcher.can_stop()
}

/// The same over o200k, and by way of its masks.
pub fn accepts_o200k(grammar: &Grammar, text: &str) -> bool {
    let mut matcher = grammar.matcher();
    let step = |token| {
        let allowed = matcher.mask().unwrap().contains(token);
        assert_eq!(matcher.accept(token), Ok(allowed), "{token:?} in {text}");
        allowed
    };
    o200k_encode(text).into_iter().all(step) && matcher.can_stop()
}

pub fn small_vocabularies(single_bytes: SingleBytes) -> Vec<Vocabulary> {
    let mut rng = Rng::with_seed(seed());
    (0..scaled(8)).map(|_| small_vocabulary(&mut rng, single_bytes)).collect()
}

/// SmolLM2's tokens, which lack some bytes.
pub fn smollm2() -> VocabularyBuilder {
    let repository = HFClientSync::new().unwrap().model("HuggingFaceTB", "SmolLM2-135M-Instruct");
    let path = repository.download_file().filename("tokenizer.json").send().unwrap();
    let tokens =
        VocabularyBuilder::from_tokenizer_json(&fs::read_to_string(path).unwrap()).unwrap();
    let stop = tokens.token_id("<|im_end|>").unwrap();
    tokens.stop_tokens([stop])
}

/// Whether some byte has no token to itself.
pub fn lacks_bytes(vocabulary: &Vocabulary) -> bool {
    let texts = (0..vocabulary.width() as u32).filter_map(|id| vocabulary.token_bytes(TokenId(id)));
    BTreeSet::from_iter(texts.filter(|text| text.len() == 1)).len() < 256
}

pub fn allowed(matcher: &mut Matcher) -> Vec<TokenId> {
    matcher.mask().unwrap().iter().collect()
}

/// Counts how often something holds, so that a test can show that it was not vacuous.
#[derive(Default)]
pub struct Share {
    part: Cell<u32>,
    whole: Cell<u32>,
}

impl Share {
    pub fn record(&self, holds: bool) {
        self.part.update(|part| part + u32::from(holds));
        self.whole.update(|whole| whole + 1);
    }

    #[track_caller]
    pub fn assert_at_least(&self, percent: u32, what: &str) {
        let (part, whole) = (self.part.get(), self.whole.get());
        println!("{part} of {whole} {what}");
        assert!(whole > 0 && 100 * part >= percent * whole, "only {part} of {whole} {what}");
    }
}

/// A generated schema, ready to be checked.
pub struct Trial<'a> {
    pub schema: &'a Value,
    pub compiler: &'a Compiler,
    pub walker: &'a Walker,
    pub text: &'a str,
    pub options: &'a SchemaOptions,
    /// `None` if the schema was refused as unsatisfiable.
    pub grammar: Option<Grammar>,
    pub judge: Judge,
    pub rng: Rng,
}

impl Trial<'_> {
    /// Takes judged walks, checking a share of their masks against the oracle.
    pub fn walk(mut self, walks: usize, oracle_share: f64, finished: &Share) -> TestCaseResult {
        let Some(grammar) = &self.grammar else { return Ok(()) };
        let course = Course::new(grammar, self.text).with_oracle(oracle_share);
        for _ in 0..walks {
            finished
                .record(self.walker.judged_walk(&course, &self.judge, &mut self.rng)?.is_some());
        }
        Ok(())
    }
}

/// Runs `check` on generated schemas, in both key orders, with each kind of whitespace, and with
/// objects open and closed. A failure is shrunk to a small schema.
///
/// A few schemas may be refused as unsupported or too large, but none as invalid.
pub fn check_schemas(
    cases: u32,
    vocabularies: &[Vocabulary],
    check: impl Fn(Trial<'_>) -> TestCaseResult,
) {
    let mut runner = TestRunner::new(ProptestConfig {
        cases: scaled(cases),
        rng_seed: RngSeed::Fixed(seed() ^ u64::from(cases)),
        failure_persistence: None,
        max_shrink_iters: 20_000,
        ..ProptestConfig::default()
    });
    let key_orders = prop_oneof![Just(KeyOrder::Any), Just(KeyOrder::Declared)];
    let whitespaces = prop_oneof![
        2 => Just(Whitespace::Compact),
        3 => Just(Whitespace::Flexible),
        3 => Just(Whitespace::Spaced),
        1 => (1..4u32).prop_map(Whitespace::AtMost),
    ];
    let inputs = (schemas(), key_orders, whitespaces, any::<bool>(), any::<u64>().no_shrink());

    // Schemas share a compiler, so that a fault in what it caches across them shows.
    let setups: Vec<_> = vocabularies
        .iter()
        .map(|vocabulary| (Compiler::new(vocabulary.clone()), Walker::new(vocabulary)))
        .collect();

    let (supported, satisfiable) = (Share::default(), Share::default());
    let outcome = runner.run(&inputs, |(schema, key_order, whitespace, closed, seed)| {
        let mut rng = Rng::with_seed(seed);
        let (compiler, walker) = &setups[rng.usize(..setups.len())];
        let text = spell(&schema, Layout::Compact, &mut rng.fork());
        let options = SchemaOptions::default()
            .key_order(key_order)
            .whitespace(whitespace)
            .close_objects(closed);
        let explain = |why: &dyn Display| {
            TestCaseError::fail(format!(
                "{why}\nschema: {text}\nwith {key_order:?}, {whitespace:?}, close_objects {closed}"
            ))
        };
        let grammar = match compiler.json_schema(&text, &options) {
            Ok(grammar) => Some(grammar),
            Err(error) => match error.kind() {
                CompileErrorKind::Unsatisfiable => None,
                CompileErrorKind::Unwritable { .. } if lacks_bytes(compiler.vocabulary()) => None,
                CompileErrorKind::Unsupported { .. } | CompileErrorKind::LimitExceeded { .. } => {
                    supported.record(false);
                    return Ok(());
                }
                _ => return Err(explain(&error)),
            },
        };
        supported.record(true);
        satisfiable.record(grammar.is_some());
        let judge = Judge::new(&text, &options).map_err(|error| explain(&error))?;
        check(Trial {
            schema: &schema,
            text: &text,
            compiler,
            walker,
            options: &options,
            grammar,
            judge,
            rng,
        })
        .map_err(|error| explain(&error))
    });
    match outcome {
        // The reason holds the schema as JSON, which reads better than its debug form.
        Err(TestError::Fail(reason, _)) => panic!("{reason}"),
        outcome => outcome.unwrap(),
    }
    supported.assert_at_least(96, "schemas are supported");
    satisfiable.assert_at_least(65, "schemas are satisfiable");
}
