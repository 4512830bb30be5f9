//! What a server asks of a compiler: any kind of constraint, typed errors, cancellation,
//! counters, and a matcher that follows a list of tokens.

use std::thread;

use maskwright::{
    Cancellation, CompileErrorKind, Compiler, Constraint, Limit, Limits, MatchError, SchemaOptions,
    TokenId, Tool, ToolChoice, ToolFamily, ToolRequest, Vocabulary,
};

fn compile(compiler: &Compiler, constraint: &Constraint) -> Result<(), CompileErrorKind> {
    let result = compiler.compile(constraint, &SchemaOptions::default());
    result.map(drop).map_err(|error| error.kind().clone())
}

fn accepts(constraint: &Constraint, text: &str) -> bool {
    let grammar = Compiler::new(Vocabulary::bytes()).compile(constraint, &SchemaOptions::default());
    let mut matcher = grammar.unwrap_or_else(|error| panic!("{constraint:?}: {error}")).matcher();
    let tokens = Vec::from_iter(text.bytes().map(|byte| TokenId(byte.into())));
    matcher.accept_all(&tokens).unwrap() && matcher.can_stop()
}

fn calling(schema: &str) -> Constraint {
    let family = ToolFamily::named("llama-3").unwrap();
    let request = ToolRequest::new(family, [Tool::function("f", schema)]);
    Constraint::Tools(request.choice(ToolChoice::Required))
}

/// Waits until `count` compiles have started.
fn await_misses(compiler: &Compiler, count: u64) {
    while compiler.cache_stats().misses < count {
        thread::yield_now();
    }
}

#[test]
fn each_kind_of_constraint_is_compiled_as_that_kind() {
    let tag = r#"{"type": "structural_tag", "format": {"type": "const_string", "value": "a+"}}"#;
    for (constraint, valid, invalid) in [
        (Constraint::JsonSchema(r#"{"const": 1}"#.into()), "1", "2"),
        (Constraint::JsonValue, "[1]", "a"),
        (Constraint::JsonObject, "{}", "[1]"),
        (Constraint::Regex("a+".into()), "aa", "a+"),
        (Constraint::Choice(vec!["a+".into()]), "a+", "aa"),
        (Constraint::Gbnf(r#"root ::= "a"+"#.into()), "aa", ""),
        (Constraint::Lark(r#"start: "a"+"#.into()), "aa", ""),
        (Constraint::StructuralTag(tag.into()), "a+", "aa"),
        (calling("{}"), r#"{"name": "f", "parameters": {}}"#, "{}"),
    ] {
        assert!(accepts(&constraint, valid) && !accepts(&constraint, invalid), "{constraint:?}");
    }
}

#[test]
fn a_grammar_of_either_dialect_is_recognized() {
    for grammar in [
        r#"root ::= "a""#,
        r#"root::="a""#,
        "\u{feff}\n  # start: b\r\n\troot ::= x.y\nx.y ::= \"a\"",
        "# start: b\rroot ::= \"a\"",
        r#"start: "a" | "::=""#,
        "// root ::= b\n# root ::= b\nstart: \"a\"",
        "start: \"a\" // root ::= b",
        "start: (\"a\"\n  | /b ::= c/)",
        "%ignore \"::=\"\nstart: \"a\"",
        "%ignore /::=/\nstart: \"a\"",
        "%import common.WS # root ::= b\nstart: \"a\"",
        "start[capture=\"::=\"]: \"a\"",
    ] {
        assert!(accepts(&Constraint::grammar(grammar), "a"), "{grammar}");
    }
}

#[test]
fn an_error_says_which_limit_or_token_is_at_fault() {
    let limited = |limits, constraint| match compile(
        &Compiler::with_limits(Vocabulary::bytes(), limits),
        &constraint,
    ) {
        Err(CompileErrorKind::LimitExceeded { what, limit }) => (what, what.setting(), limit),
        other => panic!("{other:?}"),
    };
    let (limits, nested) = (Limits::default(), Constraint::JsonSchema(r#"{"not": {}}"#.into()));
    assert_eq!(limited(limits.nesting(1), nested.clone()), (Limit::Nesting, Some("nesting"), 1));
    assert_eq!(
        limited(limits.compile_work(9), nested),
        (Limit::CompileWork, Some("compile_work"), 9)
    );
    let deep = Constraint::Gbnf(format!("root ::= {}", "(".repeat(99)));
    assert!(matches!(limited(limits, deep), (Limit::Fixed(_), None, 64)));

    let compiler = Compiler::new(Vocabulary::bytes());
    assert_eq!(
        compile(&compiler, &Constraint::Lark("start: <think>".into())),
        Err(CompileErrorKind::UnknownToken { name: "<think>".into() })
    );
    assert_eq!(
        compile(&compiler, &Constraint::Gbnf("root ::= <[900]>".into())),
        Err(CompileErrorKind::TokenOutOfRange { token: 900, width: 257 })
    );
}

/// With no limit on work, only the cancellation can end these compiles.
#[test]
fn a_compile_in_progress_can_be_cancelled() {
    let level = |n| {
        let next = format!(r##"{{"$ref": "#/$defs/{}"}}"##, n + 1);
        format!(r#""{n}": {{"allOf": [{next}, {{"minimum": {n}}}, {next}]}}"#)
    };
    let levels = Vec::from_iter((0..60).map(level)).join(",");
    let doubling =
        format!(r##"{{"$ref": "#/$defs/0", "$defs": {{{levels}, "60": {{"maximum": 99}}}}}}"##);
    let limits = Limits::default().compile_work(usize::MAX).automaton_size(usize::MAX);
    for constraint in [
        calling(&doubling),
        Constraint::JsonSchema(doubling),
        Constraint::JsonSchema(r#"{"pattern": "a.{40}$"}"#.into()),
    ] {
        let (compiler, flag) =
            (Compiler::with_limits(Vocabulary::bytes(), limits), Cancellation::new());
        let run = || compiler.compile_cancellable(&constraint, &SchemaOptions::default(), &flag);
        let error = thread::scope(|scope| {
            let compile = scope.spawn(run);
            await_misses(&compiler, 1);
            thread::sleep(std::time::Duration::from_millis(20));
            flag.cancel();
            compile.join().unwrap().unwrap_err()
        });
        assert_eq!(error.kind(), &CompileErrorKind::Cancelled);
        assert_eq!(compiler.cache_stats().grammars, 0);
    }
}

#[test]
fn a_cancellation_does_not_fail_those_who_wait_for_the_same_constraint() {
    let (compiler, flag) = (Compiler::new(Vocabulary::bytes()), Cancellation::new());
    let slow = Constraint::JsonSchema(r#"{"pattern": "a.{14}$"}"#.into());
    thread::scope(|scope| {
        scope.spawn(|| compiler.compile_cancellable(&slow, &SchemaOptions::default(), &flag));
        await_misses(&compiler, 1);
        scope.spawn(|| {
            // A request that has joined another's compile counts as a hit.
            while compiler.cache_stats().hits == 0 {
                thread::yield_now();
            }
            flag.cancel();
        });
        assert_eq!(compile(&compiler, &slow), Ok(()));
    });
    let late = compiler.compile_cancellable(&slow, &SchemaOptions::default(), &flag);
    assert_eq!(late.unwrap_err().kind(), &CompileErrorKind::Cancelled);
}

#[test]
fn no_spelling_of_a_cached_schema_is_parsed_twice() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let allocations = |text: &str| {
        let schema = Constraint::JsonSchema(text.into());
        allocation_counter::measure(|| compile(&compiler, &schema).unwrap()).count_total
    };
    let (first, second) = (r#"{"enum": [1,2]}"#, r#"{"enum":[1, 2]}"#);
    allocations(first);
    let (lookup, parsing) = (allocations(first), allocations(second));
    assert!(parsing > lookup);
    assert_eq!(allocations(second), lookup);
    assert_eq!(compiler.cache_stats().misses, 1);
}

#[test]
fn masks_are_counted_as_hits_and_misses() {
    let compiler = Compiler::new(Vocabulary::bytes());
    let counts = || (compiler.cache_stats().mask_hits, compiler.cache_stats().mask_misses);
    let mut matcher = compiler.regex("a+b").unwrap().matcher();
    for _ in 0..70 {
        matcher.mask().unwrap();
    }
    assert_eq!(counts(), (63, 1));
    drop(matcher.clone());
    drop(matcher);
    assert_eq!(counts(), (69, 1));

    // Another grammar with the same terminal finds that terminal's mask.
    let before = compiler.cache_stats();
    compiler.regex("(a+b)").unwrap().matcher().mask().unwrap();
    let after = compiler.cache_stats();
    assert!(before.lexeme_mask_misses > 0 && after.lexeme_mask_hits > before.lexeme_mask_hits);
    assert_eq!((after.mask_misses, after.lexeme_mask_misses), (2, before.lexeme_mask_misses));
}

/// Every pair of short lists, so every way for one to extend, shorten or depart from the other.
#[test]
fn moving_to_a_list_is_the_same_as_accepting_it_afresh() {
    let grammar = Compiler::new(Vocabulary::bytes()).regex("a+b|ba?").unwrap();
    let ids = [b'a'.into(), b'b'.into(), 256, u32::MAX].map(TokenId);
    let list = |length: u32, n: usize| Vec::from_iter((0..length).map(|at| ids[n >> (2 * at) & 3]));
    let lists = Vec::from_iter(
        (0..4).flat_map(|length| (0..4usize.pow(length)).map(move |n| list(length, n))),
    );
    let mut moved = grammar.matcher();
    for tokens in lists.iter().flat_map(|from| lists.iter().flat_map(move |to| [from, to])) {
        let mut fresh = grammar.matcher();
        let accepted = tokens.iter().take_while(|&&token| fresh.accept(token) == Ok(true)).count();
        assert_eq!((moved.move_to(tokens), moved.token_count()), (Ok(accepted), accepted));
        assert_eq!(moved.mask().unwrap().words(), fresh.mask().unwrap().words(), "{tokens:?}");
    }
}

#[test]
fn a_move_that_fails_changes_nothing() {
    let compiler =
        Compiler::with_limits(Vocabulary::bytes(), Limits::default().sequence_bytes(9_000));
    let mut matcher = compiler.gbnf(r#"root ::= "(" root ")" | "ab""#).unwrap().matcher();
    let tokens = |text: &str| Vec::from_iter(text.bytes().map(|byte| TokenId(byte.into())));
    assert_eq!(matcher.move_to(&tokens("((a")), Ok(3));
    let too_deep = matcher.move_to(&tokens(&"(".repeat(9_000)));
    assert_eq!(too_deep, Err(MatchError::SequenceTooLarge { limit: 9_000 }));
    assert!(matcher.accept_all(&tokens("b))")).unwrap() && matcher.can_stop());
}
