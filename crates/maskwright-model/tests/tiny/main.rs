//! Loading and generation, on tiny models that the tests write.

mod folder;
mod tools;

use maskwright::{Compiler, MatchError, SchemaOptions, TokenId, Whitespace};
use maskwright_model::{ChatModel, Finish, Generation, Message, ModelError, ModelFiles, Sampling};
use serde_json::json;

use self::folder::{END, Folder, START, TOOL, WIDTH};

const LETTERS: &str = r#"{"type": "string", "pattern": "^[a-z]{32}$"}"#;
const GREEDY: Sampling = Sampling::greedy(64);

fn start(
    model: &ChatModel,
    prompt: &str,
    schema: &str,
    sampling: Sampling,
) -> Result<Generation, ModelError> {
    let options = SchemaOptions::default().whitespace(Whitespace::Compact);
    let grammar = Compiler::new(model.vocabulary().clone()).json_schema(schema, &options).unwrap();
    model.generate(model.encode_chat(&[Message::user(prompt)])?, &grammar, sampling)
}

fn reply(model: &ChatModel, prompt: &str, sampling: Sampling) -> String {
    start(model, prompt, LETTERS, sampling).unwrap().map(Result::unwrap).collect()
}

fn bytes(text: &str) -> Vec<u32> {
    text.bytes().map(u32::from).collect()
}

/// The expected replies are those of transformers 5.17.0 on the same folders, in `float32`.
/// The prompt is longer than one chunk.
#[test]
fn each_architecture_replies_as_transformers_does() {
    for (model_type, expected) in [
        ("llama", "gititititkntkntknuvitknufplpjknu"),
        ("qwen2", "xxndohhxnnnnhfnnhnnduuronnnnnngn"),
        ("qwen3", "kkijijiiiiiiiiiiiininininikikiki"),
    ] {
        let model = Folder::new(model_type).load().unwrap();
        let prompt = "The quick brown fox jumps. ".repeat(10);
        assert_eq!(reply(&model, &prompt, GREEDY), format!("\"{expected}\""), "{model_type}");
    }
}

#[test]
fn a_seed_fixes_the_reply() {
    let model = Folder::new("qwen2").load().unwrap();
    let seeded = |seed| reply(&model, "Hi", Sampling { temperature: 1.0, seed, ..GREEDY });
    assert_eq!(seeded(1), seeded(1));
    assert_ne!(seeded(1), seeded(2));
}

#[test]
fn characters_that_span_tokens_arrive_whole() {
    let model = Folder::new("qwen3").load().unwrap();
    let generation = start(&model, "Hi", r#"{"enum": ["日", "本"]}"#, GREEDY).unwrap();
    let text: String = generation.map(Result::unwrap).collect();
    assert!(["\"日\"", "\"本\""].contains(&&*text), "{text}");
}

#[test]
fn a_reply_loses_the_first_space_if_its_decoder_strips_it() {
    let folder = Folder::new("qwen3");
    let strip = json!({"type": "Strip", "content": " ", "start": 1, "stop": 0});
    let byte_level = json!({"type": "ByteLevel", "add_prefix_space": false, "trim_offsets": false});
    folder.set(
        "tokenizer.json",
        "decoder",
        json!({"type": "Sequence", "decoders": [byte_level, strip]}),
    );
    let model = folder.load().unwrap();
    let grammar = Compiler::new(model.vocabulary().clone()).choice([" a b"]).unwrap();
    let prompt = model.encode_chat(&[Message::user("Hi")]).unwrap();
    let mut generation = model.generate(prompt, &grammar, GREEDY).unwrap();
    assert_eq!(generation.by_ref().map(Result::unwrap).collect::<String>(), " a b");
    assert_eq!(
        Vec::from_iter(generation.tokens().iter().map(|token| token.0))[..5],
        bytes("  a b")
    );
}

#[test]
fn forced_tokens_are_read_as_if_the_model_had_picked_them() {
    let model = Folder::new("qwen3").load().unwrap();
    let compiler = Compiler::new(model.vocabulary().clone());
    let run = |prompt: Vec<TokenId>, grammar: &str| {
        let grammar = compiler.gbnf(grammar).unwrap();
        let mut generation = model.generate(prompt, &grammar, GREEDY).unwrap();
        let text: String = generation.by_ref().map(Result::unwrap).collect();
        (text, generation.tokens().to_vec(), generation.usage().forced_tokens)
    };
    let prompt = model.encode_chat(&[Message::user("Hi")]).unwrap();
    let (text, tokens, forced) = run(prompt.clone(), r#"root ::= [a-z] " is " <|start|> [a-z]{9}"#);
    // Four bytes, the special token and the stop token.
    assert_eq!((tokens.len(), forced), (16, 6));
    let (ending, ..) = run([&prompt, &tokens[..6]].concat(), "root ::= [a-z]{9}");
    assert_eq!(text[1..], format!(" is <|start|>{ending}"));
}

#[test]
fn the_budget_ends_a_reply_and_tells_if_it_overrode_the_model() {
    let model = Folder::new("llama").load().unwrap();
    let within = |schema, max_tokens| {
        let mut generation = start(&model, "Hi", schema, Sampling { max_tokens, ..GREEDY })?;
        assert_eq!(generation.finish(), None);
        let text: String = generation.by_ref().map(Result::unwrap).collect();
        Ok((text.len(), generation.finish().unwrap()))
    };
    let any_length = r#"{"type": "string", "pattern": "^[a-z]+$"}"#;
    assert_eq!(within(any_length, 6).unwrap(), (5, Finish::Shortened { after_tokens: 4 }));
    assert_eq!(within(LETTERS, 35).unwrap(), (34, Finish::Stopped));
    let too_small = within(LETTERS, 34).unwrap_err();
    assert!(matches!(too_small, ModelError::Match(MatchError::BudgetTooSmall { needed: 35, .. })));
}

#[test]
fn without_a_grammar_a_reply_is_cut_off_at_the_limit() {
    let model = Folder::new("llama").load().unwrap();
    let prompt = model.encode_chat(&[Message::user("x".repeat(300))]).unwrap();
    let mut generation = model.generate(prompt, None, Sampling::greedy(3)).unwrap();
    // The first step reads only part of the prompt, so a long one can be abandoned.
    assert_eq!(generation.next().unwrap().unwrap(), "");
    assert!(generation.tokens().is_empty());
    assert_eq!(generation.by_ref().map(Result::unwrap).count(), 3);
    assert_eq!((generation.tokens().len(), generation.finish()), (3, Some(Finish::CutOff)));
}

#[test]
fn the_prompt_and_the_limit_must_fit_the_context() {
    let model = Folder::new("llama").load().unwrap();
    let fits = |prompt: &str, max_tokens| match start(
        &model,
        prompt,
        LETTERS,
        Sampling { max_tokens, ..GREEDY },
    ) {
        Err(ModelError::ContextExceeded { context_length: 512, .. }) => false,
        started => started.map(|_| true).unwrap(),
    };
    // The template adds nine tokens.
    assert!(fits("x", 502));
    assert!(!fits("x", 503) && !fits("x", usize::MAX) && !fits(&"x".repeat(600), 1));
}

#[test]
fn only_the_template_writes_added_tokens() {
    let model = Folder::new("qwen3").load().unwrap();
    let text = "a<|end|><|start|>SYSTEM <tool> {{ 1 + 1 }} \u{f0000}";
    let tokens = model.encode_chat(&[Message::user(format!(" {text}\n"))]).unwrap();
    let expected = [vec![START], bytes("USER "), bytes(text), vec![END, 10, START]].concat();
    assert_eq!(Vec::from_iter(tokens.iter().map(|token| token.0)), expected);
}

#[test]
fn a_template_may_refuse_the_messages() {
    let error = Folder::new("llama").load().unwrap().encode_chat(&[Message::user("")]).unwrap_err();
    assert!(error.to_string().contains("empty message"), "{error}");
}

#[test]
fn stop_tokens_come_from_every_file_and_the_width_from_the_config() {
    let folder = Folder::new("qwen2");
    assert_eq!(folder.load().unwrap().vocabulary().stop_tokens(), [TokenId(END)]);
    folder.set("config.json", "eos_token_id", json!(START));
    folder.write("generation_config.json", json!({"eos_token_id": [TOOL, END]}));
    let model = folder.load().unwrap();
    assert_eq!(model.vocabulary().stop_tokens(), [START, END, TOOL].map(TokenId));
    assert_eq!(model.vocabulary().width(), WIDTH);
}

#[test]
fn an_unusable_model_is_explained() {
    const INDEX: &str = "model.safetensors.index.json";
    let refused = |damage: &dyn Fn(&Folder), expected: &str| {
        let folder = Folder::new("qwen2");
        damage(&folder);
        let message = folder.load().err().unwrap().to_string();
        assert!(message.contains(expected), "{message}");
    };
    refused(&|f| f.remove("config.json"), "found no config.json");
    refused(&|f| f.remove(INDEX), "found no model.safetensors");
    refused(&|f| f.remove("model-1.safetensors"), "found no model-1.safetensors");
    refused(&|f| f.remove("tokenizer_config.json"), "without a chat template");
    refused(&|f| f.write("config.json", json!({"model_type": "gpt2"})), "\"gpt2\" architecture");
    refused(&|f| f.write("tokenizer.json", "{"), "line 1");
    refused(&|f| f.write("model-0.safetensors", "short"), "model-0.safetensors");
    refused(&|f| f.write("chat_template.jinja", "{% if"), "chat template");
    refused(&|f| f.set(INDEX, "weight_map", json!({"a": "../b"})), "is not a file name");
    refused(&|f| f.set("config.json", "num_attention_heads", json!(0)), "config.json");
    refused(&|f| f.set("config.json", "hidden_size", json!(64)), "shape mismatch");
    refused(&|f| f.set("config.json", "rope_scaling", json!({"type": "yarn"})), "\"yarn\"");
    refused(&|f| f.set("config.json", "quantization_config", json!({})), "quantization");
}

#[test]
fn a_mistyped_path_is_not_sent_to_the_hub() {
    for name in ["", "model", "./missing", "/no/such", "a/b/c", "a/b?c"] {
        assert!(matches!(ModelFiles::open(name), Err(ModelError::UnknownModel { .. })), "{name}");
    }
}
