//! Each field of `Limits` moves its limit, and a matcher that meets one stays usable.

use maskwright::{
    Compiler, CustomInput, Limits, MatchError, Matcher, MatcherOptions, SchemaOptions, TokenId,
    Tool, Vocabulary,
};

use crate::hostile::exponential;
use crate::jobs::Constraint::{self, Choice, Regex, Tools};
use crate::jobs::{applying, gbnf, join, nest, on_small_stack, properties, schema};

fn compiler(limits: Limits) -> Compiler {
    Compiler::with_limits(Vocabulary::bytes(), limits)
}

#[track_caller]
fn assert_between(constraint: &Constraint, knob: &str, too_low: Limits, enough: Limits) {
    let error = constraint.compile(&compiler(too_low)).unwrap_err().to_string();
    assert!(error.contains(knob), "{error}");
    constraint.compile(&compiler(enough)).unwrap();
}

fn tools(count: usize, value: impl Fn(usize) -> String) -> Vec<Tool> {
    let parameters = |n| format!(r#"{{"properties":{{"a":{}}}}}"#, value(n));
    (0..count).map(|n| Tool::function(format!("f{n}"), parameters(n))).collect()
}

#[test]
fn input_counts_every_text_of_a_request() {
    let bytes = |count| Limits::default().input_bytes(count);
    for constraint in [
        schema(r#"{"const": 1}"#),
        gbnf("root ::= [a]"),
        Regex("a".repeat(12)),
        Choice(vec!["abc".into(); 4]),
    ] {
        assert_between(&constraint, "input_bytes", bytes(11), bytes(12));
    }
    assert_between(&Tools(tools(100, |_| "{}".into())), "input_bytes", bytes(2_000), bytes(4_000));

    let mut options = SchemaOptions::default();
    options.resources.insert("a".into(), "true".into());
    assert!(compiler(bytes(6)).json_schema("{}", &options).is_err());
    assert!(compiler(bytes(7)).json_schema("{}", &options).is_ok());
}

#[test]
fn no_setting_of_nesting_overflows_the_stack() {
    let levels = |count| Limits::default().nesting(count);
    let items = |depth| schema(nest(r#"{"items":"#, depth, "false", "}"));
    let constant = |depth: usize| {
        schema(nest(
            r#"{"not":"#,
            62,
            &format!(r#"{{"const":{}}}"#, nest(r#"{"a":"#, depth - 63, "0", "}")),
            "}",
        ))
    };
    on_small_stack(|| {
        assert_between(&items(4), "`nesting`", levels(3), levels(4));
        for deep in [&items as &dyn Fn(usize) -> Constraint, &constant] {
            assert_between(&deep(1_024), "`nesting`", Limits::default(), levels(usize::MAX));
            let error = deep(1_025).compile(&compiler(levels(usize::MAX))).unwrap_err();
            assert!(error.to_string().contains("1024 levels"), "{error}");
        }
    });
}

#[test]
fn automaton_size_binds_patterns_and_regexes() {
    let least = Limits::default().automaton_size(0);
    for constraint in [schema(exponential(12, 0)), Regex(r"[ab]*a[ab]{12}(?-u:\b)".into())] {
        assert_between(&constraint, "automaton_size", least, Limits::default());
    }
}

#[test]
fn all_parts_share_one_limit_whatever_is_cached() {
    let regex = |n| {
        Tool::custom(format!("f{n}"), CustomInput::Regex(format!(r"{n}[ab]*a[ab]{{8}}(?-u:\b)")))
    };
    let wholes: [&dyn Fn(std::ops::Range<usize>) -> Constraint; 3] = [
        &|parts| applying("prefixItems", parts.len(), |n| exponential(8, parts.start + n)),
        &|parts| Tools(tools(parts.len(), |n| exponential(8, parts.start + n))),
        &|parts| Tools(parts.map(regex).collect()),
    ];
    let limits = Limits::default().compile_work(2_000_000);
    for whole in wholes {
        let (cold, warm) = (compiler(limits.cache_bytes(0)), compiler(limits));
        (0..60).for_each(|n| drop(whole(n..n + 1).compile(&warm).unwrap()));
        let most_parts =
            |compiler| (1..60).take_while(|&n| whole(0..n).compile(compiler).is_ok()).count();
        let most = most_parts(&cold);
        assert!((2..59).contains(&most), "{most}");
        assert_eq!(most_parts(&warm), most);
        assert_between(&whole(0..60), "compile_work", limits, Limits::default());
    }
}

#[test]
fn running_out_of_work_anywhere_is_an_error() {
    let unique =
        r#"{"uniqueItems":true,"minItems":3,"items":{"type":"string","pattern":"^[a-c]$"}}"#;
    for constraint in
        [schema(unique), gbnf("root ::= [a-c]+ root?"), Tools(tools(2, |_| unique.into()))]
    {
        let mask = |limits| {
            constraint.compile(&compiler(limits)).map(|grammar| words(&mut grammar.matcher()))
        };
        let expected = mask(Limits::default()).unwrap();
        let mut work = 0;
        while let Err(error) = mask(Limits::default().compile_work(work)) {
            assert!(error.to_string().contains("compile_work"), "{work}: {error}");
            work += 1 + work / 16;
        }
        assert_eq!(mask(Limits::default().compile_work(work)).unwrap(), expected);
    }
}

#[test]
fn a_sequence_that_outgrows_its_memory_stays_where_it_was() {
    let limit = 10_000;
    for constraint in [schema("{}"), gbnf(r#"root ::= "[" root* "]""#)] {
        let grammar =
            constraint.compile(&compiler(Limits::default().sequence_bytes(limit))).unwrap();
        let (mut matcher, open) = (grammar.matcher(), TokenId(b'['.into()));
        let depth = (0..limit).take_while(|_| matcher.accept(open) == Ok(true)).count();
        assert_eq!(matcher.accept(open), Err(MatchError::SequenceTooLarge { limit }));
        assert_eq!(matcher.token_count(), depth);
        matcher.rollback(depth - 1).unwrap();
        assert!(matcher.accept(TokenId(b']'.into())).unwrap() && matcher.can_stop());
    }
}

fn words(matcher: &mut Matcher) -> Result<Vec<u32>, MatchError> {
    matcher.mask().map(|mask| mask.words().to_vec())
}

/// Every answer under every limit is the right one or the error, and an error moves nothing.
#[test]
fn a_step_that_runs_out_of_work_gives_no_wrong_answer() {
    let wide = join(40, " | ", |n| format!(r#"root "+" root "{n}"?"#));
    let mut errors = 0;
    for (constraint, text) in [
        (gbnf(format!(r#"root ::= {wide} | "a" | "(" root ")""#)), "a+(a+a)1+a"),
        (
            schema(r#"{"uniqueItems":true,"minItems":3,"items":{"enum":[1,2,"a",[]]}}"#),
            r#"[1,"a",[],2]"#,
        ),
        (schema(properties(3, true)), r#"{"k0":1,"k1":22,"k2":3,"":0}"#),
        (applying("oneOf", 5, |n| format!(r#"{{"required":["{n}"]}}"#)), r#"{"3":[1],"a":0}"#),
    ] {
        let reference = constraint.compile(&compiler(Limits::default())).unwrap();
        for options in
            [MatcherOptions::default(), MatcherOptions::default().max_tokens(text.len() + 1)]
        {
            for limit in (0..64).map(|power| 1.2f64.powi(power) as usize) {
                let grammar =
                    constraint.compile(&compiler(Limits::default().step_work(limit))).unwrap();
                let over = MatchError::LimitExceeded { limit };
                let mut expected = reference.matcher_with(&options).unwrap();
                let mut matcher = match grammar.matcher_with(&options) {
                    Ok(matcher) => matcher,
                    Err(error) => {
                        assert_eq!(error, over);
                        continue;
                    }
                };
                for token in text.bytes().map(|byte| TokenId(byte.into())) {
                    assert_eq!(matcher.can_stop(), expected.can_stop());
                    // The second time, whatever the first has cached is used.
                    for _ in 0..2 {
                        let mask = words(&mut matcher);
                        errors += usize::from(mask.is_err());
                        assert!(
                            mask == Err(over.clone()) || mask == words(&mut expected),
                            "{text} {limit}"
                        );
                        let needed = matcher.tokens_needed();
                        assert!(needed == Err(over.clone()) || needed == expected.tokens_needed());
                        let ending = matcher.ending();
                        assert!(ending == Err(over.clone()) || ending == expected.ending());
                    }
                    let accepted = matcher.accept(token);
                    if accepted != Err(over.clone()) {
                        assert_eq!(accepted, expected.accept(token), "{text} {limit}");
                    }
                    assert_eq!(matcher.token_count(), expected.token_count());
                }
            }
        }
    }
    assert!(errors > 100, "{errors}");
}

#[test]
fn a_step_is_charged_for_each_pattern_that_scans_the_vocabulary() {
    let limit = 100_000;
    let patterns = applying("anyOf", 100, |n| {
        format!(r#"{{"type":"string","pattern":"^[a-z]*{n}$","maxLength":{}}}"#, 10 + n)
    });
    let mask = |width| {
        let tokens = (0..width).map(|id: u32| u8::try_from(id).ok().map(|byte| vec![byte]));
        let vocabulary = Vocabulary::new(tokens, [TokenId(256)]).unwrap();
        let compiler = Compiler::with_limits(vocabulary, Limits::default().step_work(limit));
        let mut matcher = patterns.compile(&compiler).unwrap().matcher();
        assert!(matcher.accept(TokenId(b'"'.into())).unwrap());
        words(&mut matcher).map(drop)
    };
    assert_eq!(mask(257), Ok(()));
    assert_eq!(mask(200_000), Err(MatchError::LimitExceeded { limit }));
}
