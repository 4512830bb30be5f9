//! Any request body, and any description of a family, is either refused or allows only replies
//! that are read back whole.
//!
//! `fuzz/seeds/tools/` and the built-in families make good seeds.
#![no_main]

use maskwright::{Compiler, ReplyEnd, SchemaOptions, ToolFamily, ToolRequest};
use maskwright_fuzz::{MARKED_BYTES, walk};
use maskwright_tests::constraint::Constraint;

const BODY: &str = include_str!("../seeds/tools/openai.json");

libfuzzer_sys::fuzz_target!(|json: &str| {
    let names = Vec::from_iter(ToolFamily::names());
    let (family, body) = match ToolFamily::from_json(json) {
        Ok(family) => (family, BODY),
        Err(_) => (ToolFamily::named(names[json.len() % names.len()]).unwrap(), json),
    };
    let Ok(request) = ToolRequest::from_json(family, body) else { return };
    let Some(output) = walk(&MARKED_BYTES, &Constraint::Tools(request.clone())) else { return };
    let parser =
        Compiler::new(MARKED_BYTES.clone()).reply_parser(&request, &SchemaOptions::default());
    let reply = parser.unwrap().parse(output.tokens);
    assert_eq!(reply.end, ReplyEnd::Complete, "{}", output.text.escape_ascii());
});
