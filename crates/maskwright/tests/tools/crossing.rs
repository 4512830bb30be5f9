//! Masks are exact for tokens that cross any boundaries of a format, which few real tokens do.

use std::collections::BTreeSet;

use maskwright::{Compiler, Grammar, Reasoning, TokenId, VocabularyBuilder};
use serde_json::json;

use crate::families::replies;
use crate::kit::{Model, STOP, f_and_g, request};

/// The tokens are the bytes, and the parts of `text` of several lengths. At each byte of the text,
/// the mask must hold just the tokens that the matcher allows when it is asked one by one.
#[track_caller]
fn check(text: &str, compile: impl Fn(&Model) -> Grammar) {
    let lengths = [2, 3, 5, 14, 19, 40];
    let parts = BTreeSet::from_iter(lengths.into_iter().flat_map(|it| text.as_bytes().windows(it)));
    let bytes = (0..=u8::MAX).map(|byte| Some(vec![byte]));
    let tokens = bytes.chain([None]).chain(parts.into_iter().map(|part| Some(part.to_vec())));
    let vocabulary = VocabularyBuilder::from_tokens(tokens).stop_tokens([STOP]).build().unwrap();
    let model = Model { compiler: Compiler::new(vocabulary) };
    let mut matcher = compile(&model).matcher();
    for (at, byte) in text.bytes().enumerate() {
        let in_mask = Vec::from_iter(matcher.mask().unwrap().iter());
        let every_token = (0..model.vocabulary().width() as u32).map(TokenId);
        let allowed = Vec::from_iter(every_token.filter(|&token| matcher.allows(token).unwrap()));
        assert_eq!(in_mask, allowed, "at byte {at} of {text:?}");
        assert!(matcher.accept(TokenId(byte.into())).unwrap(), "at byte {at} of {text:?}");
    }
}

#[test]
fn in_every_family() {
    for (family, text) in replies() {
        let request = request(family, f_and_g()).reasoning(Reasoning::MayOpen);
        check(&text, |model| model.tools(&request).unwrap());
    }
}

#[test]
fn around_pads_and_runs_of_blanks() {
    let tag = |model: &Model| {
        let schema = json!({"additionalProperties": {"type": ["number", "string", "array"]}});
        let content = json!({"type": "json_schema", "style": "qwen_xml", "json_schema": schema});
        let tag = json!({"type": "tag", "begin": "", "content": content, "end": "\n</function>"});
        model.tag(&tag.to_string()).unwrap()
    };
    let values = ["12", "\n3", "4\n", "[5]", "\n\na<\n\n", "</p"];
    let members = ('a'..).zip(values).map(|(key, it)| format!("<parameter={key}>{it}</parameter>"));
    check(&format!("{}\n</function>", Vec::from_iter(members).join(" \n")), tag);
    // The tag's own line feed may follow the longest run of blanks.
    check(&format!("<parameter=a>1</parameter>{}\n</function>", "\n".repeat(16)), tag);
}

#[test]
fn after_a_number_with_no_pads() {
    check("<parameter=n>1</parameter>", |model| {
        let schema = json!({"properties": {"n": {"type": "integer"}}});
        let node = json!({"type": "json_schema", "style": "qwen_xml", "json_schema": schema});
        model.tag(&node.to_string()).unwrap()
    });
}
