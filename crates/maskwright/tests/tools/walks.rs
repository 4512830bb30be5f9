//! Whatever the masks allow reads back as calls whose arguments are valid.

use maskwright::{
    CustomInput, Grammar, KeyOrder, Reasoning, ReplyEnd, SchemaOptions, TokenId, Tool, ToolChoice,
    ToolFamily, ToolRequest,
};
use proptest::prelude::*;
use proptest::test_runner::TestRng;

use crate::kit::{ALL_MARKERS, Model, STOP, request, streamed};

const WALKS: usize = 48;
const ANSWER: &str = r#"{"type": ["object", "integer", "array"], "items": {"type": "boolean"}}"#;

fn tools() -> Vec<Tool> {
    let mixed = r#"{"properties": {"a": {"type": ["string", "null", "boolean"]}, "b": {},
        "c": {"type": ["string", "integer"], "minimum": 50, "maxLength": 3},
        "<think>\"": {"enum": ["null", null, "</tool_call>", "12", 7]}}, "required": ["a", "c"]}"#;
    let linked = r##"{"$ref": "#/$defs/x", "$defs": {"x": {"type": "object", "minProperties": 1,
        "properties": {"p": {"type": "string", "pattern": "^[^a]+$"}, "q": {"$ref": "#/$defs/x"},
        "r": {"type": "number"}}, "dependentRequired": {"p": ["r"]}, "additionalProperties": false}}}"##;
    let either = r#"{"oneOf": [{"properties": {"k": {"type": "string"}}, "required": ["k"]},
        {"properties": {"k": {"type": "integer", "maximum": -9}}, "required": ["k"]}]}"#;
    vec![
        Tool::function("get", mixed),
        Tool::function("get.*", linked),
        Tool::function("</tool_call>[ARGS]<|call|>", either),
        Tool::function("\"é\\", "true"),
        Tool::from_json(r#"{"name": "none"}"#).unwrap(),
        Tool::custom("regex", CustomInput::Regex("(?s)x.{0,9}".into())),
    ]
}

fn below(random: &mut TestRng, bound: usize) -> usize {
    random.next_u32() as usize % bound
}

/// Favours tokens that are not single bytes, since those reach and cross the boundaries.
fn walk(grammar: &Grammar, random: &mut TestRng) -> Vec<TokenId> {
    let (mut matcher, mut tokens) = (grammar.matcher(), Vec::new());
    for _ in 0..below(random, 200) {
        let mut allowed: Vec<_> = matcher.mask().unwrap().iter().collect();
        if below(random, 40) == 0 {
            let every_token = (0..grammar.vocabulary().width() as u32).map(TokenId);
            let tried = Vec::from_iter(every_token.filter(|&token| matcher.allows(token).unwrap()));
            assert_eq!(allowed, tried, "after {tokens:?}");
        }
        assert!(!allowed.is_empty(), "a dead end after {tokens:?}");
        if matcher.can_stop() {
            allowed.retain(|token| !grammar.vocabulary().stop_tokens().contains(token));
        }
        if allowed.is_empty() {
            break;
        }
        let long = allowed.partition_point(|&token| token < STOP);
        let first = if long < allowed.len() && below(random, 4) > 0 { long } else { 0 };
        let token = allowed[first + below(random, allowed.len() - first)];
        assert!(matcher.accept(token).unwrap());
        tokens.push(token);
    }
    for token in matcher.ending().unwrap() {
        assert!(matcher.accept(token).unwrap());
        tokens.push(token);
    }
    assert!(matcher.can_stop() || matcher.is_stopped());
    tokens
}

/// Returns how many calls the reply has.
fn check_walk(model: &Model, request: &ToolRequest, random: &mut TestRng) -> usize {
    let tokens = walk(&model.tools(request).unwrap(), random);
    let (parser, text) = (model.parser(request), model.decode(&tokens));
    let mut reply = streamed(parser.clone(), &tokens);
    assert_eq!(reply.end, ReplyEnd::Complete, "{text:?} as {reply:?}");
    // Text does not say how many tokens it took.
    reply.is_reasoning_cut = false;
    assert_eq!(parser.clone().parse_text(&text), reply, "{text:?}");
    let (mut in_pieces, mut rest) = (parser, &*text);
    while !rest.is_empty() {
        let piece;
        (piece, rest) = rest.split_at(rest.ceil_char_boundary(below(random, 12)));
        in_pieces.push_text(piece);
    }
    assert_eq!(in_pieces.finish().1, reply, "{text:?}");

    let validate = |schema: &str, json: &str| {
        let options = SchemaOptions::default()
            .key_order(KeyOrder::Any)
            .whitespace(maskwright::Whitespace::Flexible);
        let mut judge = model.compiler.json_schema(schema, &options).unwrap().matcher();
        let is_valid = json.bytes().all(|byte| judge.accept(TokenId(byte.into())).unwrap());
        assert!(is_valid && judge.can_stop(), "{json} from {text:?}");
    };
    for call in &reply.calls {
        let tool = request.tools.iter().find(|tool| tool.name() == call.name).unwrap();
        validate(tool.parameters(), &call.arguments);
        if tool.custom_input().is_some() {
            assert!(call.input().is_some_and(|it| it.starts_with('x') && it.chars().count() <= 10));
        }
    }
    if reply.calls.is_empty() {
        assert_ne!(request.choice, ToolChoice::Required, "{text:?}");
        request.response_schema.iter().for_each(|schema| validate(schema, &reply.content));
    }
    assert!(request.parallel_calls || reply.calls.len() <= 1);
    reply.calls.len()
}

#[test]
fn walks_read_back_as_valid_calls() {
    let mut random = TestRng::deterministic_rng(Default::default());
    for markers in ALL_MARKERS {
        let model = Model::new(markers);
        for family in ToolFamily::names() {
            let mut call_count = 0;
            for turn in 0..WALKS {
                let mut request = request(family, tools()).parallel_calls(turn % 5 > 0);
                match turn % 4 {
                    0 => {}
                    1 => request = request.response_schema(ANSWER),
                    _ => request = request.choice(ToolChoice::Required),
                }
                request.reasoning = match turn % 7 {
                    0 if !matches!(family, "llama-3" | "llama-pythonic" | "mistral-v3") => {
                        Reasoning::AlreadyOpen
                    }
                    1 | 2 => Reasoning::MayOpen,
                    _ => Reasoning::Off,
                };
                request.max_reasoning_tokens = (turn % 3 == 0).then_some(turn as u32 / 3);
                call_count += check_walk(&model, &request, &mut random);
            }
            assert!(call_count >= WALKS / 2, "{family}");
        }
    }
}
