//! The caches keep to their budget, and neither eviction nor threads change a mask.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use maskwright::{Compiler, Grammar, Limits, Matcher, MatcherOptions, TokenId, Vocabulary};

use crate::hostile::exponential;
use crate::jobs::Constraint::{self, Choice, Regex};
use crate::jobs::{applying, gbnf, properties, schema};

/// Every byte, the stop token, and every two or three of JSON's usual characters.
fn vocabulary() -> Vocabulary {
    let usual = || b"abk01 \",:[]{}()".iter().copied();
    let pairs = || usual().flat_map(move |first| usual().map(move |second| vec![first, second]));
    let triples = pairs().flat_map(|pair| usual().map(move |last| [&pair[..], &[last]].concat()));
    let bytes = (0..=u8::MAX).map(|byte| Some(vec![byte]));
    Vocabulary::new(bytes.chain([None]).chain(pairs().chain(triples).map(Some)), [TokenId(256)])
        .unwrap()
}

const KINDS: usize = 8;

/// Constraints that fill each cache, and that all differ.
fn constraint(n: usize) -> Constraint {
    match n % KINDS {
        0 => schema(format!(r#"{{"type":"string","pattern":"^[ab]{{2,5}}{n}k*$"}}"#)),
        1 => schema(format!(r#"{{"type":"array","items":{{"type":"integer","maximum":{n}}}}}"#)),
        2 => schema(properties(10, true).replace("k9", &format!("a{n}"))),
        3 => schema(format!(r#"{{"type":"string","pattern":"a","not":{{"enum":["a{n}"]}}}}"#)),
        4 => gbnf(format!(r#"root ::= "(" root* ")" | [ab]+ "{n}""#)),
        5 => Regex(format!("(ab|k){{1,9}}{n}")),
        6 => Choice((n..n + 30).map(|member| format!("k{member}")).collect()),
        _ => schema(format!(
            r#"{{"type":"object","propertyNames":{{"pattern":"^a|{n}"}},"minProperties":1}}"#
        )),
    }
}

/// The masks along a walk whose tokens are chosen from the masks alone, so that equal masks give
/// equal walks. `between` runs before each step.
fn walk(mut matcher: Matcher, mut between: impl FnMut(usize)) -> Vec<Vec<u32>> {
    let step = |step: usize| {
        between(step);
        let mask = matcher.mask().unwrap();
        let (words, token) =
            (mask.words().to_vec(), mask.iter().nth((step * 7_919 + 5) % mask.count()));
        assert!(matcher.accept(token.unwrap()).unwrap());
        words
    };
    (0..12).map(step).collect()
}

fn masks(compiler: &Compiler, n: usize) -> Vec<Vec<u32>> {
    walk(constraint(n).compile(compiler).unwrap().matcher(), |_| {})
}

/// Also makes the tables that only a budget needs.
fn exercise(grammar: &Grammar) {
    walk(grammar.matcher_with(&MatcherOptions::default().max_tokens(100_000)).unwrap(), |_| {});
}

/// How many more bytes are allocated after `work` than before.
fn retained(work: impl FnOnce()) -> i64 {
    allocation_counter::measure(work).bytes_current
}

#[test]
fn caches_hold_no_more_than_they_say() {
    let vocabulary = vocabulary();
    for kind in 0..KINDS {
        // The vocabulary's own tables are filled first.
        exercise(&constraint(kind).compile(&Compiler::new(vocabulary.clone())).unwrap());
        let compiler = Compiler::new(vocabulary.clone());
        let held = retained(|| {
            (0..200)
                .for_each(|n| exercise(&constraint(n * KINDS + kind).compile(&compiler).unwrap()));
        });
        let ratio = held as f64 / compiler.cache_stats().bytes as f64;

        assert!((0.3..=1.05).contains(&ratio), "kind {kind}: {ratio}");
    }
}

#[test]
fn memory_stays_flat_over_100_000_constraints() {
    const BUDGET: usize = 4 << 20;
    let compiler =
        Compiler::with_limits(Vocabulary::bytes(), Limits::default().cache_bytes(BUDGET));
    let mut held = 0;
    for batch in 0..10 {
        held += retained(|| {
            for n in batch * 10_000..(batch + 1) * 10_000 {
                assert!(
                    constraint(n).compile(&compiler).unwrap().matcher().mask().unwrap().count() > 0
                );
            }
        });

        assert!(held <= BUDGET as i64 && compiler.cache_stats().bytes <= BUDGET, "{held}");
    }
    assert_eq!(compiler.cache_stats().misses, 100_000);
}

#[test]
fn eviction_changes_no_mask_of_a_live_matcher() {
    let roomy = Compiler::new(vocabulary());
    for budget in [0, 20_000, 300_000] {
        let tight = Compiler::with_limits(
            roomy.vocabulary().clone(),
            Limits::default().cache_bytes(budget),
        );
        for n in 0..KINDS {
            let grammar = constraint(n).compile(&tight).unwrap();
            for round in 1..3 {
                let crowd_out = |step| drop(masks(&tight, 100 * round + step));
                assert!(walk(grammar.matcher(), crowd_out) == masks(&roomy, n), "{n} in {budget}");
            }
            assert!(tight.cache_stats().bytes <= budget);
        }
    }
}

#[test]
fn many_threads_get_the_masks_that_one_does() {
    const COUNT: usize = 5 * KINDS;
    let alone = Compiler::new(vocabulary());
    let expected: Vec<_> = (0..COUNT).map(|n| masks(&alone, n)).collect();
    let shared =
        Compiler::with_limits(alone.vocabulary().clone(), Limits::default().cache_bytes(100_000));
    thread::scope(|scope| {
        for stride in [1, 1, 3, 3, 7, 9, 11, 13] {
            let (shared, expected) = (&shared, &expected);
            scope.spawn(move || {
                for n in (0..3 * COUNT).map(|turn| turn * stride % COUNT) {
                    assert!(masks(shared, n) == expected[n], "{n}");
                }
            });
        }
    });
    assert!(shared.cache_stats().grammars < COUNT);
}

/// Quick requests start while a slow one is compiling, and must finish before it does. There are
/// enough of them that one would wait on any lock that the slow compile held.
#[test]
fn a_slow_compile_holds_up_no_other_request() {
    let compiler =
        Compiler::with_limits(Vocabulary::bytes(), Limits::default().compile_work(300_000_000));
    let (slow, is_done) =
        (applying("prefixItems", 10_000, |n| exponential(12, n)), AtomicBool::new(false));
    thread::scope(|scope| {
        scope.spawn(|| {
            assert!(slow.compile(&compiler).is_err());
            is_done.store(true, Ordering::SeqCst);
        });
        while compiler.cache_stats().misses == 0 {
            thread::yield_now();
        }
        (0..25 * KINDS).for_each(|n| drop(masks(&compiler, n)));
        assert!(!is_done.load(Ordering::SeqCst));
    });
}
