//! Characters that a style or a vocabulary cannot write as JSON would.

use maskwright::{
    CompileErrorKind, Compiler, SchemaOptions, TokenId, Tool, ToolChoice, ToolRequest,
    VocabularyBuilder,
};
use serde_json::{Value, json};

use crate::kit::{Markers, Model, calls, request};

fn taking(family: &str, value: Value) -> ToolRequest {
    let schema = json!({"properties": {"s": value}, "required": ["s"]});
    request(family, [Tool::function("f", schema.to_string())]).choice(ToolChoice::Required)
}

/// The bytes but `missing`, and then `more`.
fn model(missing: &[u8], more: &[&str]) -> Model {
    let bytes = (0..=u8::MAX).map(|byte| (!missing.contains(&byte)).then(|| vec![byte]));
    let more = more.iter().map(|text| Some(text.as_bytes().to_vec()));
    let builder = VocabularyBuilder::from_tokens(bytes.chain([None]).chain(more));
    Model { compiler: Compiler::new(builder.stop_tokens([TokenId(256)]).build().unwrap()) }
}

#[test]
fn a_python_string_has_only_the_escapes_that_python_reads_as_json_does() {
    let model = Model::new(Markers::Missing);
    for schema in [json!({"type": "string"}), json!({"type": "string", "pattern": "[^a]"})] {
        let request = taking("llama-pythonic", schema);
        let reply = model.read(&request, r#"[f(s="/😀\u00e9\uD7FF\ue000\n\"\\/")]"#);
        assert_eq!(calls(&reply), json!([["f", {"s": "/😀é\u{d7ff}\u{e000}\n\"\\/"}]]));
        let refused = [r#"[f(s="\/")]"#, r#"[f(s="\ud83d\ude00")]"#];
        model.check(&model.tools(&request).unwrap(), &[], &refused);
    }
}

#[test]
fn no_python_escape_is_begun_that_could_not_be_finished() {
    let model = model(&[], &[]);
    let next = |schema, text| {
        let mut matcher = model.tools(&taking("llama-pythonic", schema)).unwrap().matcher();
        assert!(matcher.accept_all(&model.encode(text)).unwrap());
        Vec::from_iter(matcher.mask().unwrap().iter().map(|token| token.0))
    };
    assert_eq!(next(json!({"type": "string", "pattern": "^[😀-😆]+$"}), r#"[f(s=""#), [0xF0]);
    let digits = Vec::from_iter(u32::from(b'0')..=u32::from(b'7'));
    assert_eq!(next(json!({"type": "string"}), r#"[f(s="\ud"#), digits);
}

#[test]
fn tokens_that_hold_a_whole_escape_follow_pythons_rules() {
    let model = model(&[], &[r"\/", r#"\/")"#, r"a\/", r"\ud83d", r"\n", r#"\n")"#]);
    for schema in [json!({"type": "string"}), json!({"type": "string", "pattern": "[^a]"})] {
        let mut matcher = model.tools(&taking("llama-pythonic", schema)).unwrap().matcher();
        assert!(matcher.accept_all(&model.encode(r#"[f(s=""#)).unwrap());
        let longer = matcher.mask().unwrap().iter().filter(|token| token.0 > 256);
        assert_eq!(model.decode(&Vec::from_iter(longer)), r#"\n\n")"#);
    }
}

#[test]
fn a_member_that_a_style_cannot_write_with_this_vocabulary_is_reported() {
    // JSON could escape both, and a longer token holds the first.
    let model = model(b"~\xF0", &["a~"]);
    let members = || json!({"enum": ["a~", "😀", "ok"]});
    let unwritable = |family| {
        let grammar = model.tools(&taking(family, members())).unwrap();
        let mut matcher = grammar.matcher();
        let ending = matcher.ending().unwrap();
        assert!(matcher.accept_all(&ending).unwrap());
        let mut texts = Vec::from_iter(grammar.unwritable_texts().iter().map(|it| it.to_string()));
        texts.retain(|text| ["a~", "😀"].contains(&&**text));
        texts.sort();
        texts
    };
    assert_eq!(unwritable("qwen3-coder"), ["a~", "😀"]);
    assert_eq!(unwritable("llama-pythonic"), ["😀"]);
    assert!(unwritable("hermes").is_empty());

    let only = taking("qwen3-coder", json!({"const": "😀"}));
    let error = model.compiler.tools(&only, &SchemaOptions::default()).unwrap_err();
    assert_eq!(*error.kind(), CompileErrorKind::Unwritable { text: "😀".into() });
}
