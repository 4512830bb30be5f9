//! Folding changes no verdict, so only the shape of a grammar shows that it happened.

use crate::cfg::notation;
use crate::cfg::syntax::{Expr, Syntax};
use crate::lexeme::{Alphabet, LexemeCaches, Lexicon};
use crate::{SchemaOptions, Vocabulary};

/// The start rule, with `L` for an automaton and `R` for a rule.
fn outline(grammar: &str) -> String {
    let vocabulary = Vocabulary::bytes();
    let lexicon = Lexicon::new(
        LexemeCaches::new(Alphabet::new(vocabulary.single_bytes(), vocabulary.texts()), 0).into(),
        Default::default(),
    );
    let mut syntax =
        Syntax::new(&vocabulary, &lexicon, &|_, _, _| unreachable!("there is no %json"));
    let start = match grammar.starts_with("root") {
        true => notation::gbnf(&mut syntax, grammar),
        false => notation::lark(&mut syntax, grammar, &SchemaOptions::default()),
    };
    match start.unwrap() {
        Expr::Rule(rule) => describe(&syntax.rules[rule.index()].0),
        other => describe(&other),
    }
}

fn describe(expr: &Expr) -> String {
    let join = |parts: &[Expr], with| parts.iter().map(describe).collect::<Vec<_>>().join(with);
    match expr {
        Expr::Text(text) => format!("'{text}'"),
        Expr::Language(language) if language.length.is_bounded() => {
            format!("L{{{},{}}}", language.length.min, language.length.max)
        }
        Expr::Language(_) => "L".to_owned(),
        Expr::Sequence(items) => format!("({})", join(items, " ")),
        Expr::Choice(options) => format!("({})", join(options, "|")),
        Expr::Repeat(body, _) => format!("{}*", describe(body)),
        _ => "R".to_owned(),
    }
}

#[test]
fn regular_parts_become_automata_and_literals_stay_text() {
    for (grammar, expected) in [
        ("root ::= \"'\" c* \"'\"\nc ::= [^'] | \"''\"", "L"),
        ("root ::= ([ \t] root)?", "L"),
        ("root ::= root digit | digit\ndigit ::= \"0\" | \"1\"", "L"),
        ("root ::= c{1,5000}\nc ::= [a-z] | \"_\"", "L{1,5000}"),
        ("root ::= op | \"c\"\nop ::= \"a\" | \"b\"", "(('a'|'b')|'c')"),
        ("root ::= [a-z]+ [ ]* root? \")\"", "(L R* ')')"),
        ("root ::= [a-z]{1,5000} \"@\" [0-9]{1,4000}", "(L{1,5000} '@' L{1,4000})"),
        ("root ::= \"(\" ws ws? \")\"\nws ::= \" \"+", "('(' L L* ')')"),
        ("root ::= [a-z] rest\nrest ::= [a-z0-9]*", "L"),
        ("start: /^<[^<]{10,600}>(a|b){1,500}$/", "('<' L{10,600} '>' L{1,500})"),
        ("start: A (\"b\" | \"c\")\nA: \"a\"+ \"!\"\n%ignore \" \"", "((L L) (('b'|'c') L))"),
    ] {
        assert_eq!(outline(grammar), expected, "{grammar}");
    }
}
