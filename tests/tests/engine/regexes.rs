//! A regex offers only what Python, JavaScript and Rust all take, and withholds nothing that they
//! do not differ on.

use fastrand::Rng;
use maskwright::{CompileError, CompileErrorKind, Compiler, Grammar, SchemaOptions, Vocabulary};
use maskwright_tests::generate::mixed_regex;
use regress::backends;
use serde_json::{Value, json};

use crate::support::{PrintOnPanic, Share, accepts, scaled, seed};

const AGREED: [char; 9] = ['a', 'A', 'b', '1', ' ', '\n', '{', '<', ']'];
const DISPUTED: [char; 9] =
    ['é', '٣', '½', '\u{301}', '\r', '\u{1c}', '\u{85}', '\u{feff}', '\u{2028}'];

/// An engine's classes, as the members of an ECMA-262 class.
#[derive(Clone, Copy)]
struct Engine {
    digit: &'static str,
    space: &'static str,
    word: &'static str,
    line_end: &'static str,
}

const JAVASCRIPT: Engine =
    Engine { digit: r"\d", space: r"\s", word: r"\w", line_end: r"\n\r\u2028\u2029" };
const PYTHON: Engine = Engine {
    digit: r"\p{Nd}",
    space: r"\p{White_Space}\x1c-\x1f",
    word: r"\p{L}\p{N}_",
    line_end: r"\n",
};
const RUST: Engine = Engine {
    space: r"\p{White_Space}",
    word: r"\p{Alphabetic}\p{M}\p{Nd}\p{Pc}\p{Join_Control}",
    ..PYTHON
};

impl Engine {
    /// The regex in ECMA-262, with this engine's classes written out.
    fn translate(self, pieces: &[&str]) -> String {
        let Self { digit, space, word, line_end } = self;
        let translate = |&piece: &&str| match piece {
            "." => format!("[^{line_end}]"),
            r"\d" => format!("[{digit}]"),
            r"\D" | r"[^\d]" => format!("[^{digit}]"),
            r"\s" => format!("[{space}]"),
            r"\S" => format!("[^{space}]"),
            r"[^\sa]" => format!("[^{space}a]"),
            r"\w" => format!("[{word}]"),
            r"\W" => format!("[^{word}]"),
            r"[^\W\d]" => format!("(?![{digit}])[{word}]"),
            r"\b" => format!("(?:(?<=[{word}])(?![{word}])|(?<![{word}])(?=[{word}]))"),
            r"\B" => format!("(?:(?<=[{word}])(?=[{word}])|(?<![{word}])(?![{word}]))"),
            "(?m:^)" => format!("(?<![^{line_end}])"),
            "(?m:$)" => format!("(?![^{line_end}])"),
            "(?s:.)" | r"[\w\W]" => "[^]".into(),
            "(?i:A)" => "[Aa]".into(),
            "(?P<n>" | "(?'n'" => "(".into(),
            r"\A" => "^".into(),
            r"\Z" | r"\z" => "$".into(),
            "{,2}" => "{0,2}".into(),
            "{" => r"\{".into(),
            r"\<" => "<".into(),
            "[]a]" => r"[\]a]".into(),
            piece => piece.into(),
        };
        pieces.iter().map(translate).collect()
    }
}

fn compiler() -> Compiler {
    Compiler::new(Vocabulary::bytes())
}

fn schema(compiler: &Compiler, schema: &Value) -> Result<Grammar, CompileError> {
    compiler.json_schema(&schema.to_string(), &SchemaOptions::default())
}

/// The default backend of `regress` runs out of memory on some nested repeats of the empty text.
fn is_found(regex: &regress::Regex, text: &str) -> bool {
    backends::find::<backends::PikeVMExecutor>(regex, text, 0).next().is_some()
}

/// Whether the constraint compiled and accepts `text`.
fn offers(compiled: &Result<Grammar, CompileError>, text: &str) -> bool {
    match compiled {
        Ok(grammar) => accepts(grammar, text),
        Err(error) => {
            assert_eq!(error.kind(), &CompileErrorKind::Unsatisfiable);
            false
        }
    }
}

/// Holds a constraint made of each of many regexes against the engines' verdicts. `frame` puts a
/// translated regex in its context, and `spell` a text in the constraint's.
fn check(
    engines: &[Engine],
    compile: impl Fn(&str) -> Result<Grammar, CompileError>,
    frame: fn(String) -> String,
    spell: fn(&str) -> String,
) {
    let (rng, offered) = (&mut Rng::with_seed(seed()), Share::default());
    for _ in 0..scaled(200) {
        let pieces = mixed_regex(rng);
        let _context = PrintOnPanic(pieces.concat());
        let compiled = compile(&pieces.concat());
        let judge = |engine: &Engine| {
            regress::Regex::with_flags(&frame(engine.translate(&pieces)), "u").unwrap()
        };
        let judges = Vec::from_iter(engines.iter().map(judge));
        for index in 0..200 {
            let alphabet = if index % 2 == 0 { &[AGREED][..] } else { &[AGREED, DISPUTED] };
            let text: String =
                (0..rng.u8(..4)).map(|_| *rng.choice(alphabet.as_flattened()).unwrap()).collect();
            let is_valid = judges.iter().all(|judge| is_found(judge, &text));
            let is_offered = offers(&compiled, &spell(&text));
            offered.record(is_offered);
            if is_offered || engines.len() == 1 || !text.contains(DISPUTED) {
                assert_eq!(is_offered, is_valid, "{text:?}");
            }
        }
    }
    offered.assert_at_least(5, "texts are offered");
}

fn whole(regex: String) -> String {
    format!("^(?:{regex})$")
}

fn quoted(text: &str) -> String {
    json!(text).to_string()
}

#[test]
fn a_regex_is_valid_in_every_engine_that_knows_unicode_words() {
    let (compiler, javascript) = (compiler(), Engine { word: RUST.word, ..JAVASCRIPT });
    check(&[javascript, PYTHON, RUST], |regex| compiler.regex(regex), whole, str::to_owned);
}

#[test]
fn a_pattern_is_valid_in_every_engine() {
    let compiler = compiler();
    let compile = |regex: &str| schema(&compiler, &json!({"type": "string", "pattern": regex}));
    check(&[JAVASCRIPT, PYTHON, RUST], compile, |regex| regex, quoted);
}

#[test]
fn a_negated_pattern_is_valid_in_every_engine() {
    let compiler = compiler();
    let compile =
        |regex: &str| schema(&compiler, &json!({"type": "string", "not": {"pattern": regex}}));
    check(&[JAVASCRIPT, PYTHON, RUST], compile, |regex| format!("^(?![^]*(?:{regex}))"), quoted);
}

#[test]
fn under_a_named_draft_a_pattern_is_exactly_javascripts() {
    let (compiler, draft) = (compiler(), "http://json-schema.org/draft-07/schema#");
    let compile = |regex: &str| {
        schema(&compiler, &json!({"$schema": draft, "type": "string", "pattern": regex}))
    };
    check(&[JAVASCRIPT], compile, |regex| regex, quoted);
}

#[test]
fn a_pattern_may_be_written_for_python_or_rust() {
    for (pattern, valid, invalid) in [
        ("^run-(?P<serial>[0-9]{3})$", "run-042", "run-P042"),
        ("(?i)^#[0-9a-f]{3}$", "#A0f", "#a0g"),
        (r"\Aa{,2}\Z", "aa", "Aa{,2}Z"),
        ("^[a-z&&[^aeiou]]+$", "xyz", "a]"),
        (r"(?u)^\w$", "é", "-"),
        (r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$", "-1.5", "-."),
    ] {
        let compiled = schema(&compiler(), &json!({"type": "string", "pattern": pattern}));
        assert!(offers(&compiled, &quoted(valid)), "{pattern}");
        assert!(!offers(&compiled, &quoted(invalid)), "{pattern}");
    }
}

#[test]
fn with_no_draft_a_pattern_with_two_meanings_is_refused_with_both() {
    for pattern in [r"\d{1, 3}", "[a-z--b]", "[[a-z]_]"] {
        let message = schema(&compiler(), &json!({"pattern": pattern})).unwrap_err().to_string();
        assert!(message.contains("in Rust") && message.contains("in Python"), "{message}");
    }
}

fn tag(compiler: &Compiler, regex: &str) -> Result<Grammar, CompileError> {
    let tag = json!({"type": "structural_tag", "format": {"type": "regex", "pattern": regex}});
    compiler.structural_tag(&tag.to_string(), &SchemaOptions::default())
}

#[test]
fn a_tags_regex_has_xgrammars_classes() {
    let compiled = tag(&compiler(), r"\d+\w\W.");
    assert!(offers(&compiled, "12aé\n"));
    assert!(!offers(&compiled, "１２a-a") && !offers(&compiled, "12é-a"));
}

#[test]
fn flags_give_a_tags_regex_the_classes_of_a_plain_one() {
    let (compiler, javascript) = (compiler(), Engine { word: RUST.word, ..JAVASCRIPT });
    let compile = |regex: &str| tag(&compiler, &format!("(?u-s){regex}"));
    check(&[javascript, PYTHON, RUST], compile, whole, str::to_owned);
    assert!(offers(&compile(r"\w+"), "José"));
}
