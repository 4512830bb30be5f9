//! What the test modules share.

use std::cell::Cell;
use std::collections::BTreeSet;
use std::error::Error;
use std::fmt::Display;
use std::panic::{self, AssertUnwindSafe};
use std::{env, fs, thread};

use fastrand::Rng;
use hf_hub::HFClientSync;
use maskwright::CompileErrorKind::{LimitExceeded, Unsupported};
use maskwright::{
    Compiler, Grammar, KeyOrder, Limits, MatchError, Matcher, SchemaOptions, TokenId, Vocabulary,
    VocabularyBuilder, Whitespace,
};
use maskwright_tests::fault::{Fault, FaultKind};
use maskwright_tests::feed_bytes;
use maskwright_tests::generate::{Layout, Part, schemas, spell};
use maskwright_tests::judge::{Judge, check_refusal};
use maskwright_tests::vocabularies::{SingleBytes, o200k_encode, small_vocabulary};
use maskwright_tests::walk::{Course, Walker};
use proptest::prelude::*;
use proptest::test_runner::{RngSeed, TestCaseResult, TestError, TestRunner};
use serde_json::Value;

pub type Outcome = Result<(), Box<dyn Error>>;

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

/// A compiler with a hundred times the default `step_work`, for the two kinds of constraint whose
/// steps are known to be slow. They have to be right all the same. `slow_steps.rs` has examples.
///
/// - An ambiguous grammar.
/// - A schema that needs distinct keys or items, where an ending is searched for after each token:
///   under a budget, or with a vocabulary that lacks bytes.
pub fn patient_compiler(vocabulary: &Vocabulary) -> Compiler {
    let limits = Limits::default();
    Compiler::with_limits(vocabulary.clone(), limits.step_work(100 * limits.step_work))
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

/// Prints what was being checked, if the test panics while this is alive.
pub struct PrintOnPanic(pub String);

impl Drop for PrintOnPanic {
    fn drop(&mut self) {
        if thread::panicking() {
            println!("{}", self.0);
        }
    }
}

/// Runs `check` until it has passed on `cases` inputs, and shrinks the first one that fails. A check
/// may reject an input, and another is then drawn. Its error should say what the input was.
pub fn check_all<S: Strategy>(cases: u32, inputs: S, check: impl Fn(S::Value) -> TestCaseResult) {
    let mut runner = TestRunner::new(ProptestConfig {
        cases: scaled(cases),
        rng_seed: RngSeed::Fixed(seed() ^ u64::from(cases) << 32),
        failure_persistence: None,
        max_global_rejects: 2 * scaled(cases) + 20,
        max_shrink_iters: 20_000,
        max_shrink_time: 60_000,
        ..ProptestConfig::default()
    });
    match runner.run(&inputs, check) {
        // The reason shows the input as a user would write it, which reads better than `Debug`.
        Err(TestError::Fail(reason, _)) => panic!("{reason}"),
        outcome => outcome.unwrap(),
    }
}

/// Runs `check`, and adds `input` to the message if it fails or panics.
pub fn blaming(input: impl Fn() -> String, check: impl FnOnce() -> Outcome) -> TestCaseResult {
    let why = match panic::catch_unwind(AssertUnwindSafe(check)) {
        Ok(Ok(())) => return Ok(()),
        Ok(Err(error)) => error.to_string(),
        Err(panic) => panic.downcast().map_or_else(|_| "it panicked".into(), |message| *message),
    };
    Err(TestCaseError::fail(format!("{why}\n{}", input())))
}

/// A generated schema, ready to be checked.
pub struct Trial<'a> {
    pub schema: &'a Value,
    pub compiler: &'a Compiler,
    pub walker: &'a Walker,
    pub text: &'a str,
    pub options: &'a SchemaOptions,
    /// `None` if the schema was refused as unsatisfiable or unwritable.
    pub grammar: Option<Grammar>,
    pub judge: Judge,
    pub rng: Rng,
}

impl Trial<'_> {
    /// Takes judged walks, checking a share of their masks against the oracle.
    pub fn walk(mut self, walks: usize, oracle_share: f64) -> TestCaseResult {
        let Some(grammar) = &self.grammar else { return Ok(()) };
        let course = Course::new(grammar, self.text).with_oracle(oracle_share);
        for _ in 0..walks {
            match self.walker.judged_walk(&course, &self.judge, &mut self.rng) {
                // A known fault, of which `slow_steps.rs` has the smallest case.
                Err(Fault {
                    kind: FaultKind::NoEnding(MatchError::LimitExceeded { .. }), ..
                }) if self.text.contains("uniqueItems") && self.text.contains("contains") => {}
                walked => drop(walked?),
            }
        }
        Ok(())
    }
}

/// Runs `check` on generated schemas, in both key orders, with each kind of whitespace, and with
/// objects open and closed. A failure is shrunk to a small schema.
///
/// A schema may be refused only for a reason that [`check_refusal`] confirms.
pub fn check_schemas(
    cases: u32,
    vocabularies: &[Vocabulary],
    check: impl Fn(Trial<'_>) -> TestCaseResult,
) {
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
        .map(|vocabulary| match lacks_bytes(vocabulary) {
            true => (patient_compiler(vocabulary), Walker::new(vocabulary)),
            false => (Compiler::new(vocabulary.clone()), Walker::new(vocabulary)),
        })
        .collect();

    let (supported, satisfiable) = (Share::default(), Share::default());
    check_all(cases, inputs, |(schema, key_order, whitespace, closed, seed)| {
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
        let compiled = compiler.json_schema(&text, &options);
        if let Err(error) = &compiled {
            check_refusal(error, &[Part::Schema(schema.clone())], &options, compiler.vocabulary())
                .map_err(|why| explain(&why))?;
            if matches!(error.kind(), Unsupported { .. } | LimitExceeded { .. }) {
                supported.record(false);
                return Ok(());
            }
        }
        let grammar = compiled.ok();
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
    supported.assert_at_least(96, "schemas are supported");
    satisfiable.assert_at_least(65, "schemas are satisfiable");
}
