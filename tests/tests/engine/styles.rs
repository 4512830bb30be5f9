//! Arguments in the styles other than JSON, over tokens that begin and end anywhere in such calls.

use fastrand::Rng;
use maskwright::{Compiler, SchemaOptions, TokenId, ToolChoice, Vocabulary, VocabularyBuilder};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::generate::any_request;
use maskwright_tests::judge::check_reply;
use maskwright_tests::walk::{Course, Walker};

use crate::samples::{Outcome, Sample, Witness, check_samples};
use crate::support::seed;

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

fn calls(rng: &mut Rng, family: &str) -> Constraint {
    Constraint::Tools(any_request(rng, family).choice(ToolChoice::Required))
}

/// Pieces of the family's own calls as tokens: once with its markers as text, and once as tokens.
fn vocabularies(family: &str) -> [Vocabulary; 2] {
    let (rng, bytes) = (&mut Rng::with_seed(seed()), Vocabulary::bytes());
    let (compiler, walker) = (Compiler::new(bytes.clone()), Walker::new(&bytes));
    let mut tokens: Vec<_> = (0..=u8::MAX).map(|byte| Some(vec![byte])).chain([None]).collect();
    while tokens.len() < 900 {
        let constraint = calls(rng, family);
        let Ok(grammar) = constraint.compile(&compiler, &SchemaOptions::default()) else {
            continue;
        };
        let text = walker.walk(&Course::of(&grammar, &constraint), rng).unwrap().unwrap().text;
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
        let output = sample.walker.walk(&course, sample.rng)?.ok_or("a walk lost its way")?;
        let reply = parser.clone().parse(output.tokens.iter().copied());
        let _witness = Witness(format!("{:?}\n{reply:?}", String::from_utf8_lossy(&output.text)));
        check_reply(request, sample.options, &reply).unwrap();
    }
    Ok(())
}

macro_rules! styles {
    ($($name:ident $family:literal),*) => {
        $(#[test]
        fn $name() {
            check_samples(40, &vocabularies($family), |rng| calls(rng, $family), check_walks);
        })*
    };
}

styles!(qwen "qwen3-coder", glm "glm-4.7", deepseek "deepseek-v4", kimi "kimi-k3",
    minimax "minimax-m3", cohere "cohere-xml", gemma "gemma-4", python "llama-pythonic");

/// Only tags have optional line feeds around values, and runs of blanks between them.
#[test]
fn qwen_in_a_tag() {
    let tag = |rng: &mut Rng| {
        let Constraint::Tools(request) = calls(rng, "qwen3-coder") else { unreachable!() };
        let schema = request.tools[0].parameters();
        let content = format!(r#"{{"type": "qwen_xml_parameter", "json_schema": {schema}}}"#);
        Constraint::StructuralTag(format!(
            r#"{{"format": {{"type": "tag", "begin": ">", "content": {content}, "end": "\n</f"}}}}"#
        ))
    };
    let vocabularies = ["qwen3-coder", "mimo"].map(|family| vocabularies(family)[0].clone());
    check_samples(80, &vocabularies, tag, |sample| {
        let needed = sample.grammar.matcher().tokens_needed()?;
        for course in [sample.course().with_oracle(1.0), sample.course().with_budget(needed + 9)] {
            sample.walker.walk(&course, sample.rng)?.ok_or("a walk lost its way")?;
        }
        Ok(())
    });
}
