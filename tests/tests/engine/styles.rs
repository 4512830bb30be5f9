//! Arguments in the styles other than JSON, over tokens that begin and end anywhere in such calls.

use fastrand::Rng;
use maskwright::{Compiler, SchemaOptions, TokenId, ToolChoice, Vocabulary, VocabularyBuilder};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::feed_bytes;
use maskwright_tests::generate::{Case, Part, any_request, seeded};
use maskwright_tests::judge::check_reply;
use maskwright_tests::walk::{Course, Walker};

use crate::samples::{Sample, check_samples};
use crate::support::{Outcome, PrintOnPanic, allowed, seed};

const MARKERS: [&str; 8] = [
    "<|open|>",
    "<|close|>",
    "<|sep|>",
    "<|\"|>",
    "]<]minimax[>[",
    "｜DSML｜",
    "</arg_key>",
    "</arg_value>",
];

fn calls(rng: &mut Rng, family: &str) -> Case {
    any_request(rng, family).choice(ToolChoice::Required).into()
}

/// Pieces of the family's own calls as tokens: once with its markers as text, and once as tokens.
fn vocabularies(family: &str) -> [Vocabulary; 2] {
    let (rng, bytes) = (&mut Rng::with_seed(seed()), Vocabulary::bytes());
    let (compiler, walker) = (Compiler::new(bytes.clone()), Walker::new(&bytes));
    let mut tokens: Vec<_> = (0..=u8::MAX).map(|byte| Some(vec![byte])).chain([None]).collect();
    while tokens.len() < 900 {
        let Case { constraint, .. } = calls(rng, family);
        let Ok(grammar) = constraint.compile(&compiler, &SchemaOptions::default()) else {
            continue;
        };
        let text = walker.walk(&Course::of(&grammar, &constraint), rng).unwrap().text;
        for _ in 0..text.len() / 8 {
            let length = if rng.bool() { rng.usize(2..6) } else { rng.usize(6..50) };
            let start = rng.usize(..text.len() - 1);
            tokens.push(Some(text[start..text.len().min(start + length)].to_vec()));
        }
    }
    [0, MARKERS.len()].map(|markers| {
        let builder = VocabularyBuilder::from_tokens(tokens.clone()).stop_tokens([TokenId(256)]);
        let named = MARKERS[..markers].iter().zip((tokens.len() as u32..).map(TokenId));
        named.fold(builder, |builder, (name, id)| builder.special_token(*name, id)).build().unwrap()
    })
}

/// Masks equal the oracle's, budgets are kept, and what is written reads back as valid calls.
fn check_walks(sample: Sample<'_>) -> Outcome {
    let Constraint::Tools(request) = sample.constraint else { unreachable!() };
    let parser = sample.compiler.reply_parser(request, sample.options)?;
    let needed = sample.grammar.matcher().tokens_needed()?;
    for spare in [None, None, Some(0), Some(3), Some(25)] {
        let course = match spare {
            None => sample.course().with_oracle(0.5),
            Some(spare) => sample.course().with_budget(needed + spare),
        };
        let output = sample.walker.walk(&course, sample.rng)?;
        let reply = parser.clone().parse(output.tokens.iter().copied());
        let _context =
            PrintOnPanic(format!("{:?}\n{reply:?}", String::from_utf8_lossy(&output.text)));
        check_reply(request, sample.options, &reply).unwrap();
    }
    Ok(())
}

macro_rules! styles {
    ($($name:ident $family:literal),*) => {
        $(#[test]
        fn $name() {
            check_samples(32, &vocabularies($family), seeded(|rng| calls(rng, $family)), check_walks);
        })*
    };
}

styles!(qwen "qwen3-coder", glm "glm-4.7", deepseek "deepseek-v4", kimi "kimi-k3",
    minimax "minimax-m3", cohere "cohere-xml", gemma "gemma-4", python "llama-pythonic");

/// The walk for JSON reads the number, and must tell the style that the value is no longer empty.
#[test]
fn one_token_may_hold_a_whole_number_and_the_tags_around_it() {
    let longer = [">8<", "a>8.2</parameter>", ">8\n<"].map(|text| text.as_bytes().to_vec());
    let tokens = (0..=u8::MAX).map(|byte| vec![byte]).chain(longer).map(Some);
    let compiler = Compiler::new(Vocabulary::new(tokens, [TokenId(259)]).unwrap());
    let tag = r#"{"format": {"type": "qwen_xml_parameter",
        "json_schema": {"additionalProperties": {"type": "number"}}}}"#;
    let mut matcher = compiler.structural_tag(tag, &SchemaOptions::default()).unwrap().matcher();
    assert!(feed_bytes(&mut matcher, "<parameter=a"));
    assert!(allowed(&mut matcher).ends_with(&[256, 257, 258].map(TokenId)));
}

/// Only tags have optional line feeds around values, and runs of blanks between them.
#[test]
fn qwen_in_a_tag() {
    let tag = |rng: &mut Rng| {
        let request = any_request(rng, "qwen3-coder");
        let schema = request.tools[0].parameters();
        let part = Part::Arguments {
            schema: serde_json::from_str(schema).unwrap(),
            needs_object: true,
            excluded: None,
        };
        let content = format!(r#"{{"type": "qwen_xml_parameter", "json_schema": {schema}}}"#);
        let constraint = Constraint::StructuralTag(format!(
            r#"{{"format": {{"type": "tag", "begin": ">", "content": {content}, "end": "\n</f"}}}}"#
        ));
        Case { constraint, parts: vec![part] }
    };
    let vocabularies = ["qwen3-coder", "mimo"].map(|family| vocabularies(family)[0].clone());
    check_samples(70, &vocabularies, seeded(tag), |sample| {
        let needed = sample.grammar.matcher().tokens_needed()?;
        for course in [sample.course().with_oracle(1.0), sample.course().with_budget(needed + 9)] {
            sample.walker.walk(&course, sample.rng)?;
        }
        Ok(())
    });
}
