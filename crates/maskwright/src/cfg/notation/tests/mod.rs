//! Which texts each notation allows, and what it says about a faulty grammar.

mod examples;
mod folding;
mod gbnf;
mod lark;
mod regex;
mod size;

use crate::{CompileError, Compiler, Grammar, SchemaOptions, TokenId, VocabularyBuilder};

type Compiled = Result<Grammar, CompileError>;

/// A grammar, texts that it allows and texts that it does not.
type Case<'a> = (&'a str, &'a [&'a str], &'a [&'a str]);

/// A faulty grammar, and how its error begins.
type Fault<'a> = (&'a str, &'a str);

/// Ids 0 to 255 are bytes, 256 stops, and these follow. In a text, `⟦` and `⟧` stand for them.
const NAMED: [(char, &str, TokenId); 2] =
    [('⟦', "<think>", TokenId(257)), ('⟧', "</think>", TokenId(258))];

fn compiler() -> Compiler {
    let bytes = (0..=u8::MAX).map(|byte| Some([byte]));
    let mut builder = VocabularyBuilder::from_tokens(bytes).stop_tokens([TokenId(256)]);
    for (_, name, token) in NAMED {
        builder = builder.special_token(name, token);
    }
    Compiler::new(builder.build().unwrap())
}

fn regex(pattern: &str) -> Compiled {
    compiler().regex(pattern)
}

fn gbnf(grammar: &str) -> Compiled {
    compiler().gbnf(grammar)
}

fn lark(grammar: &str) -> Compiled {
    compiler().lark(grammar, &SchemaOptions::default())
}

fn allows(grammar: &Grammar, text: &str) -> bool {
    let mut tokens = text.chars().flat_map(|c| match NAMED.iter().find(|named| named.0 == c) {
        Some(named) => vec![named.2],
        None => c.to_string().bytes().map(|byte| TokenId(byte.into())).collect(),
    });
    let mut matcher = grammar.matcher();
    tokens.all(|token| matcher.accept(token).unwrap()) && matcher.can_stop()
}

fn check(compile: fn(&str) -> Compiled, cases: &[Case<'_>]) {
    for &(source, allowed, refused) in cases {
        let grammar = compile(source).unwrap_or_else(|error| panic!("{source:.200}\n{error}"));
        for text in allowed {
            assert!(allows(&grammar, text), "{source:.200}\nshould allow {text:?}");
        }
        for text in refused {
            assert!(!allows(&grammar, text), "{source:.200}\nshould refuse {text:?}");
        }
    }
}

fn check_faults(compile: fn(&str) -> Compiled, faults: &[Fault<'_>]) {
    for &(source, expected) in faults {
        let Err(error) = compile(source) else { panic!("{source:.200}\nshould be refused") };
        let message = error.to_string().replacen("at line ", "", 1).replacen(", column ", ":", 1);
        assert!(message.starts_with(expected), "{source:.200}\n{message}\nis not\n{expected}");
    }
}
