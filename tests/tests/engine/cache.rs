//! The compiler's cache of grammars.

use std::sync::Barrier;
use std::thread;

use maskwright::{Compiler, Grammar, KeyOrder, Limits, SchemaOptions, Vocabulary, Whitespace};
use maskwright_tests::feed_bytes;
use maskwright_tests::oracle::check_mask;
use serde_json::json;

use crate::support::accepts;

const A_THEN_B: &str = r#"{"properties":{"a":{},"b":{}},"required":["a","b"]}"#;
const B_THEN_A: &str = r#"{"properties":{"b":{},"a":{}},"required":["a","b"]}"#;

fn compile(compiler: &Compiler, schema: &str) -> Grammar {
    compiler.json_schema(schema, &SchemaOptions::default()).unwrap()
}

/// Hits, misses and grammars held.
fn counts(compiler: &Compiler) -> [u64; 3] {
    let stats = compiler.cache_stats();
    [stats.hits, stats.misses, stats.grammars as u64]
}

#[test]
fn formatting_does_not_change_the_key() {
    let compiler = Compiler::new(Vocabulary::bytes());
    assert_eq!(counts(&compiler), [0, 0, 0]);
    compile(&compiler, A_THEN_B);
    let bytes = compiler.cache_stats().bytes;
    assert!(bytes > 0);

    compile(&compiler, A_THEN_B);
    compile(&compiler, &format!(" {}\n", A_THEN_B.replace(',', " ,\r\n\t")));
    compile(&compiler, &A_THEN_B.replace("\"a\"", r#""\u0061""#));
    assert_eq!(counts(&compiler), [3, 1, 1]);
    // Each new spelling is remembered, which takes far less room than a grammar.
    assert!(compiler.cache_stats().bytes < bytes + bytes / 4);
}

#[test]
fn property_order_and_the_text_of_strings_do() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let pairs = [
        (A_THEN_B, B_THEN_A, r#"{"a":0,"b":0}"#),
        (r#"{"const":"a b"}"#, r#"{"const":"ab"}"#, r#""a b""#),
        (r#"{"enum":[1,2]}"#, r#"{"enum":[12]}"#, "1"),
        (r#"{"const":1}"#, r#"{"const":"1"}"#, "1"),
        (r#"{"const":9007199254740993}"#, r#"{"const":9007199254740992}"#, "9007199254740993"),
    ];
    for (first, second, text) in pairs {
        assert!(accepts(&compile(&compiler, first), text), "{first}");
        assert!(!accepts(&compile(&compiler, second), text), "{second}");
    }
    assert_eq!(counts(&compiler), [0, 10, 10]);
}

#[test]
fn every_option_is_part_of_the_key() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let base = || SchemaOptions::default().resource("urn:example:a", "{}");
    let variants = [
        base(),
        base().key_order(KeyOrder::Any),
        base().whitespace(Whitespace::Compact),
        base().assert_formats(false),
        base().close_objects(false),
        base().openapi_nullable(true),
        base().resource("urn:example:a", r#"{"type": "null"}"#),
    ];
    for options in variants.iter().chain(&variants) {
        compiler.json_schema(r#"{"$ref": "urn:example:a"}"#, options).unwrap();
    }
    assert_eq!(counts(&compiler), [7, 7, 7]);
}

#[test]
fn eviction_keeps_to_the_bound_and_spares_live_matchers() {
    const BOUND: usize = 256 << 10;
    let schema = |n| json!({"properties": {format!("k{n}"): {"pattern": format!("^{n}[a-c]+$")}}, "additionalProperties": true});
    let compiler = Compiler::with_limits(Vocabulary::bytes(), Limits::default().cache_bytes(BOUND));
    let mut survivor = compile(&compiler, &schema(0).to_string()).matcher();
    assert!(feed_bytes(&mut survivor, r#"{"k0":"0a"#));

    for n in 1..1000 {
        let mut matcher = compile(&compiler, &schema(n).to_string()).matcher();
        assert!(feed_bytes(&mut matcher, format!(r#"{{"k{n}":"{n}"#)));
        check_mask(&mut matcher, compiler.vocabulary()).unwrap();
        assert!(compiler.cache_stats().bytes <= BOUND);
    }
    compile(&compiler, &schema(0).to_string());
    assert_eq!(compiler.cache_stats().hits, 0, "the first grammar was never evicted");

    drop(compiler);
    assert!(!feed_bytes(&mut survivor, "d"));
    for byte in r#"bc","z":[]}"#.bytes() {
        check_mask(&mut survivor, &Vocabulary::bytes()).unwrap();
        assert!(feed_bytes(&mut survivor, [byte]));
    }
    assert!(survivor.can_stop());
}

#[test]
fn a_cache_with_no_room_still_compiles() {
    let compiler = Compiler::with_limits(Vocabulary::bytes(), Limits::default().cache_bytes(0));
    for _ in 0..2 {
        assert!(accepts(&compile(&compiler, A_THEN_B), r#"{"a":0,"b":0}"#));
    }
    assert_eq!((counts(&compiler), compiler.cache_stats().bytes), ([0, 2, 0], 0));
}

#[test]
fn many_threads_asking_at_once_cause_one_compile() {
    const THREADS: usize = 8;
    // Slow enough to compile that the threads overlap.
    let schema = json!({"enum": Vec::from_iter((0..5000).map(|n| format!("v{n}")))}).to_string();
    let compiler = Compiler::new(Vocabulary::bytes());
    let start = Barrier::new(THREADS);
    thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(|| {
                start.wait();
                assert!(accepts(&compile(&compiler, &schema), r#""v4999""#));
            });
        }
    });
    assert_eq!(counts(&compiler), [THREADS as u64 - 1, 1, 1]);
}

#[test]
fn a_refusal_is_repeated_and_located_afresh() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let refuse = |schema| compiler.json_schema(schema, &SchemaOptions::default()).err().unwrap();
    assert_eq!(refuse("false"), refuse("false"));
    assert_ne!(refuse("{?").location(), refuse("\n{?").location());
}
