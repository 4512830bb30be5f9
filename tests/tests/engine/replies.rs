//! Whatever a family's constraint lets a model write, its parser reads back as valid calls.

use maskwright::{
    Compiler, CustomInput, ReplyEnd, SchemaOptions, TokenId, Tool, ToolChoice, ToolFamily,
    ToolRequest, Vocabulary,
};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::generate::{any_request, seeded};
use maskwright_tests::judge::check_reply;
use maskwright_tests::vocabularies::{SingleBytes, byte_tokens};
use regex::Regex;

use crate::samples::{Sample, check_samples, marked_vocabularies};
use crate::support::{Outcome, PrintOnPanic, Share};

fn check_walks(sample: Sample<'_>, called: &Share) -> Outcome {
    let Constraint::Tools(request) = sample.constraint else { unreachable!() };
    let (parser, course) =
        (sample.compiler.reply_parser(request, sample.options)?, sample.course());
    for _ in 0..4 {
        let output = sample.walker.walk(&course, sample.rng)?;
        let reply = parser.clone().parse(output.tokens.iter().copied());
        let _context =
            PrintOnPanic(format!("{:?}\n{reply:?}", String::from_utf8_lossy(&output.text)));
        check_reply(request, sample.options, &reply).unwrap();
        for call in &reply.calls {
            let tool = request.tools.iter().find(|tool| tool.name() == call.name).unwrap();
            if let Some(CustomInput::Regex(pattern)) = tool.custom_input() {
                assert!(
                    Regex::new(&format!(r"\A(?:{pattern})\z"))?.is_match(&call.input().unwrap())
                );
            }
        }
        called.record(!reply.calls.is_empty());
    }
    Ok(())
}

#[test]
fn a_stop_token_that_is_a_marker_may_follow_a_finished_reply() {
    let tokens = byte_tokens();
    let call = tokens.next_id();
    let vocabulary = tokens.special_token("<|call|>", call).stop_tokens([call]).build().unwrap();
    let (compiler, options) = (Compiler::new(vocabulary), SchemaOptions::default());
    let request =
        ToolRequest::new(ToolFamily::named("harmony").unwrap(), [Tool::function("f", "{}")])
            .choice(ToolChoice::None);
    let text = "<|channel|>final<|message|>hi<|return|>".bytes();
    let tokens = Vec::from_iter(text.map(|byte| TokenId(byte.into())).chain([call]));
    assert_eq!(compiler.tools(&request, &options).unwrap().matcher().accept_all(&tokens), Ok(true));
    let reply = compiler.reply_parser(&request, &options).unwrap().parse(tokens);
    assert_eq!((&*reply.content, reply.end), ("hi", ReplyEnd::Complete));
}

#[test]
fn walks_parse_back_to_valid_calls_in_every_family() {
    // With bytes alone, every marker is text.
    let vocabularies = [vec![Vocabulary::bytes()], marked_vocabularies(SingleBytes::All)].concat();
    for (cases, family) in (48..).zip(ToolFamily::names()) {
        let (_context, called) = (PrintOnPanic(family.into()), Share::default());
        let requests = seeded(|rng| any_request(rng, family).into());
        check_samples(cases, &vocabularies, requests, |sample| check_walks(sample, &called));
        called.assert_at_least(30, "replies hold a call");
    }
}
