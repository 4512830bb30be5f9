//! Small vocabularies with each family's markers, and ways to try texts on them.

use maskwright::{
    CompileError, Compiler, Grammar, Location, Reply, ReplyEnd, ReplyEvent, ReplyParser,
    SchemaOptions, TokenId, Tool, ToolFamily, ToolRequest, Vocabulary, VocabularyBuilder,
};
use serde_json::{Value, json};

/// Separated by spaces.
const MARKERS: &str = "<think> </think> <tool_call> </tool_call> <|python_tag|> [TOOL_CALLS] \
    [CALL_ID] [ARGS] [THINK] [/THINK] <｜tool▁calls▁begin｜> <｜tool▁calls▁end｜> <｜tool▁sep｜> \
    <｜tool▁call▁begin｜> <｜tool▁call▁end｜> ｜DSML｜ <|channel|> <|message|> <|constrain|> <|start|> \
    <|end|> <|call|> <|return|> <|tool_calls_section_begin|> <|tool_calls_section_end|> \
    <|tool_call_begin|> <|tool_call_end|> <|tool_call_argument_begin|> <arg_key> </arg_key> \
    <arg_value> </arg_value> <|open|> <|close|> <|sep|> ]<]minimax[>[ <mm:think> </mm:think> <|\"|> \
    <|tool_call> <tool_call|> <|channel> <channel|> <|START_THINKING|> <|END_THINKING|> \
    <|START_ACTION|> <|END_ACTION|> <|START_TEXT|> <|END_TEXT|>";

/// Tokens that cross the formats' boundaries, or tempt a walk to spell a terminator.
const CROSSING: [&str; 30] = [
    "\n<",
    "a>",
    "b:",
    "1,",
    "\")",
    "k=\"",
    "\n\n",
    "\"}",
    "}}",
    "}\n",
    "\": \"",
    "{\"",
    "\", \"",
    ">\n",
    "\n</",
    "</",
    "><",
    "parameter",
    "</parameter>",
    "\n</parameter>\n",
    "{\"name\": \"",
    "null",
    "True",
    "12",
    "é",
    "\">",
    "]}",
    "function",
    "tool_call>",
    "arg_value>",
];

/// How a vocabulary holds the markers.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Markers {
    /// As tokens with no text.
    Special,
    /// As tokens that also match as text.
    Added,
    Missing,
}

pub const ALL_MARKERS: [Markers; 3] = [Markers::Special, Markers::Added, Markers::Missing];
pub const STOP: TokenId = TokenId(256);

pub struct Model {
    pub compiler: Compiler,
}

impl Model {
    pub fn new(markers: Markers) -> Self {
        Self::with_names(
            markers,
            MARKERS.split(' ').filter(|_| markers != Markers::Missing).collect(),
        )
    }

    pub fn with_names(markers: Markers, names: Vec<&str>) -> Self {
        let names = || names.iter().copied();
        let texts = CROSSING.into_iter().chain(names()).map(|text| Some(text.as_bytes().to_vec()));
        let tokens = (0..=u8::MAX).map(|byte| Some(vec![byte])).chain([None]).chain(texts);
        let mut builder = VocabularyBuilder::from_tokens(tokens).stop_tokens([STOP]);
        for (name, token) in names().zip((257 + CROSSING.len() as u32..).map(TokenId)) {
            builder = builder.special_token(name, token);
            if matches!(name, "<|call|>" | "<|return|>") {
                builder = builder.stop_tokens([token]);
            } else if markers == Markers::Added {
                builder = builder.text_token(token);
            }
        }
        Self { compiler: Compiler::new(builder.build().unwrap()) }
    }

    pub fn vocabulary(&self) -> &Vocabulary {
        self.compiler.vocabulary()
    }

    /// Markers become their tokens, and the rest bytes. `¦` is dropped, so it can break a marker up.
    pub fn encode(&self, mut text: &str) -> Vec<TokenId> {
        let mut tokens = Vec::new();
        while let Some(first) = text.chars().next() {
            let marker =
                self.vocabulary().special_tokens().find(|(name, _)| text.starts_with(name));
            let (piece, rest) = text.split_at(marker.map_or(first.len_utf8(), |it| it.0.len()));
            match marker {
                Some((_, token)) => tokens.push(token),
                None if first == '¦' => {}
                None => tokens.extend(piece.bytes().map(|byte| TokenId(byte.into()))),
            }
            text = rest;
        }
        tokens
    }

    pub fn decode(&self, tokens: &[TokenId]) -> String {
        let name = |token| self.vocabulary().special_tokens().find(|marker| marker.1 == token);
        let bytes = tokens.iter().flat_map(|&token| match name(token) {
            Some((name, _)) => name.as_bytes(),
            None => self.vocabulary().token_bytes(token).unwrap_or_default(),
        });
        String::from_utf8(bytes.copied().collect()).unwrap()
    }

    pub fn accepts(&self, grammar: &Grammar, text: &str) -> bool {
        let mut matcher = grammar.matcher();
        let is_viable = self.encode(text).into_iter().all(|token| {
            let is_in_mask = matcher.mask().unwrap().contains(token);
            assert_eq!(matcher.accept(token).unwrap(), is_in_mask, "{token:?} in {text:?}");
            is_in_mask
        });
        is_viable && (matcher.can_stop() || matcher.is_stopped())
    }

    #[track_caller]
    pub fn check(&self, grammar: &Grammar, accepted: &[&str], refused: &[&str]) {
        for (texts, expected) in [(accepted, true), (refused, false)] {
            for text in texts {
                assert_eq!(self.accepts(grammar, text), expected, "{text:?}");
            }
        }
    }

    pub fn tag(&self, format: &str) -> Result<Grammar, CompileError> {
        let tag = format!(r#"{{"type": "structural_tag", "format": {format}}}"#);
        self.compiler.structural_tag(&tag, &SchemaOptions::default())
    }

    pub fn tools(&self, request: &ToolRequest) -> Result<Grammar, CompileError> {
        self.compiler.tools(request, &SchemaOptions::default())
    }

    pub fn parser(&self, request: &ToolRequest) -> ReplyParser {
        self.compiler.reply_parser(request, &SchemaOptions::default()).unwrap()
    }

    /// Reads back a text that the request's constraint accepts.
    #[track_caller]
    pub fn read(&self, request: &ToolRequest, text: &str) -> Reply {
        self.check(&self.tools(request).unwrap(), &[text], &[]);
        let reply = streamed(self.parser(request), &self.encode(text));
        assert_eq!(reply.end, ReplyEnd::Complete, "{text:?}: {reply:?}");
        reply
    }
}

/// Parses token by token, and checks that the events add up to the reply.
pub fn streamed(mut parser: ReplyParser, tokens: &[TokenId]) -> Reply {
    let events: Vec<_> = tokens.iter().flat_map(|&token| parser.push(token)).collect();
    let (last_events, reply) = parser.finish();
    let (mut reasoning, mut content, mut calls) = (String::new(), String::new(), Vec::new());
    let mut ended = 0;
    for event in events.into_iter().chain(last_events) {
        match event {
            ReplyEvent::Reasoning(text) => reasoning += &text,
            ReplyEvent::Content(text) => content += &text,
            ReplyEvent::CallStarted { index, name } => {
                assert_eq!((index, index), (calls.len(), ended));
                calls.push((name, String::new()));
            }
            ReplyEvent::Arguments { index, json } => calls[index].1 += &json,
            ReplyEvent::CallEnded { index } => ended = index + 1,
            other => panic!("unknown event {other:?}"),
        }
    }
    let all = reply.calls.iter().chain(&reply.unfinished_call);
    assert_eq!(calls, Vec::from_iter(all.map(|call| (call.name.clone(), call.arguments.clone()))));
    assert_eq!(
        (&reasoning, &content, ended),
        (&reply.reasoning, &reply.content, reply.calls.len())
    );
    reply
}

/// Each call as `[name, arguments]`.
pub fn calls(reply: &Reply) -> Value {
    let parse = |text: &str| serde_json::from_str::<Value>(text).unwrap();
    reply.calls.iter().map(|call| json!([call.name, parse(&call.arguments)])).collect()
}

pub fn request(family: &str, tools: impl IntoIterator<Item = Tool>) -> ToolRequest {
    ToolRequest::new(ToolFamily::named(family).unwrap(), tools)
}

/// `f` takes a string `s` and perhaps an integer `n`, and `g` takes nothing.
pub fn f_and_g() -> [Tool; 2] {
    let schema = r#"{"type": "object", "required": ["s"], "additionalProperties": false,
        "properties": {"s": {"type": "string"}, "n": {"type": "integer"}}}"#;
    [Tool::function("f", schema), Tool::from_json(r#"{"name": "g"}"#).unwrap()]
}

#[track_caller]
pub fn assert_error<T>(result: Result<T, CompileError>, pointer: &str, words: &str) {
    let error = result.err().expect("an error");
    let expected = Location::Pointer { resource: None, pointer: pointer.into() };
    assert_eq!(error.location(), &expected, "{error}");
    assert!(error.to_string().contains(words), "{error}");
}
