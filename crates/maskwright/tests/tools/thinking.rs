//! Text that may take only so many tokens.

use maskwright::{Reasoning, TokenId};
use serde_json::json;

use crate::kit::{ALL_MARKERS, Markers, Model, f_and_g, request};

#[test]
fn max_tokens_bounds_text() {
    let model = Model::new(Markers::Missing);
    let thought = |most: u32, end: &str| {
        let text = json!({"type": "any_text", "max_tokens": most});
        let tag = json!({"type": "tag", "begin": "<t>", "content": text, "end": end});
        model.tag(&tag.to_string()).unwrap()
    };
    let accepted = ["<t></t>", "<t>hm</t>", "<t>12345678</t>", "<t>123456é</t>"];
    model.check(&thought(8, "</t>"), &accepted, &["<t>123456789</t>", "<t>1234567é</t>"]);
    model.check(&thought(0, "</t>"), &["<t></t>"], &["<t>a</t>"]);
    model.check(&thought(3, "]]"), &["<t>a]b]]"], &["<t>ab]]]"]);

    // The last token may not leave the text where it cannot end.
    let mut matcher = thought(2, "]]").matcher();
    assert!(matcher.accept_all(&model.encode("<t>a")).unwrap());
    let mask = matcher.mask().unwrap();
    assert!(mask.contains(TokenId(b'b'.into())) && !mask.contains(TokenId(0xC3)));
}

#[test]
fn only_the_closing_marker_follows_the_last_token_of_reasoning() {
    for markers in ALL_MARKERS {
        let model = Model::new(markers);
        let request =
            request("hermes", f_and_g()).reasoning(Reasoning::AlreadyOpen).max_reasoning_tokens(3);
        let mut matcher = model.tools(&request).unwrap().matcher();
        // Tokens count, however long they are.
        let long = (0..model.vocabulary().width() as u32)
            .map(TokenId)
            .find(|&token| model.vocabulary().token_bytes(token) == Some(b"parameter"));
        let mut tokens = vec![long.unwrap(); 3];
        assert!(matcher.accept_all(&tokens).unwrap());
        let allowed: Vec<_> =
            matcher.mask().unwrap().iter().map(|token| model.decode(&[token])).collect();
        let expected: &[&str] =
            if markers == Markers::Missing { &["<", "</"] } else { &["</think>"] };
        assert_eq!(allowed, expected);

        tokens.extend(model.encode("</think>ok"));
        let reply = model.parser(&request).parse(tokens.iter().copied());
        assert_eq!((reply.is_reasoning_cut, &*reply.content), (true, "ok"));
        assert!(!model.parser(&request).parse(tokens[1..].iter().copied()).is_reasoning_cut);
    }
}

#[test]
fn a_budget_applies_to_reasoning_that_the_model_opens() {
    let model = Model::new(Markers::Special);
    let request = request("gemma-4", []).reasoning(Reasoning::MayOpen).max_reasoning_tokens(2);
    let thought = |text| format!("<|channel>thought\n{text}<channel|>a long answer");
    model.check(&model.tools(&request).unwrap(), &[], &[&thought("abc")]);
    let is_cut = [thought("ab"), thought("a"), "no thought".into()]
        .map(|text| model.read(&request, &text).is_reasoning_cut);
    assert_eq!(is_cut, [true, false, false]);
}

#[test]
fn the_largest_budget_is_no_bound() {
    let model = Model::new(Markers::Special);
    let request =
        request("hermes", []).reasoning(Reasoning::AlreadyOpen).max_reasoning_tokens(u32::MAX);
    assert!(!model.read(&request, "a long thought</think>ok").is_reasoning_cut);
}
