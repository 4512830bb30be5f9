//! Whatever a family's constraint lets a model write, its parser reads back as valid calls.

use maskwright::{CustomInput, ToolFamily, Vocabulary};
use maskwright_tests::constraint::Constraint;
use maskwright_tests::generate::any_request;
use maskwright_tests::judge::check_reply;
use maskwright_tests::vocabularies::SingleBytes;
use regex::Regex;

use crate::samples::{Outcome, Sample, Witness, check_samples, marked_vocabularies};
use crate::support::Share;

fn check_walks(sample: Sample<'_>, called: &Share) -> Outcome {
    let Constraint::Tools(request) = sample.constraint else { unreachable!() };
    let (parser, course) =
        (sample.compiler.reply_parser(request, sample.options)?, sample.course());
    for _ in 0..4 {
        let output = sample.walker.walk(&course, sample.rng)?.ok_or("a walk lost its way")?;
        let reply = parser.clone().parse(output.tokens.iter().copied());
        let _witness = Witness(format!("{:?}\n{reply:?}", String::from_utf8_lossy(&output.text)));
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
fn walks_parse_back_to_valid_calls_in_every_family() {
    // With bytes alone, every marker is text.
    let vocabularies = [vec![Vocabulary::bytes()], marked_vocabularies(SingleBytes::All)].concat();
    for (cases, family) in (60..).zip(ToolFamily::names()) {
        let (_witness, called) = (Witness(family.into()), Share::default());
        let generate = |rng: &mut _| Constraint::Tools(any_request(rng, family));
        check_samples(cases, &vocabularies, generate, |sample| check_walks(sample, &called));
        called.assert_at_least(30, "replies hold a call");
    }
}
