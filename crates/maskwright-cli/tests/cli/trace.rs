use serde_json::json;

use crate::harness::{ADA, CONTACT, MODEL, Outcome, TempFile, run, run_with_input};

/// `"`, `a`, `b`, `c`, `"a` and `ab`, with a gap in the ranks.
const RANKS: &str = "Ig== 0\nYQ== 1\nYg== 2\nYw== 3\nImE= 4\nYWI= 9\n";

fn trace(text: &str) -> Outcome {
    let ranks = TempFile::new(".tiktoken", RANKS);
    let schema = TempFile::json(r#"{"enum": ["ab", "ac", "ad"]}"#);
    run_with_input(&["trace", "--schema", schema.path(), "--tokenizer", ranks.path(), "-"], text)
}

#[test]
fn each_row_shows_what_was_allowed_and_forced() {
    let outcome =
        trace("\"ab\"").exits(0).reports("4 tokens, 2 forced").reports("cannot write `ad`");
    let without_time = |row: &str| Vec::from_iter(row.split_whitespace().skip(2)).join(" ");
    let rows = Vec::from_iter(outcome.out.lines().skip(1).map(without_time));
    assert_eq!(rows, ["2 `\"a` `\"`", "2 `b` `c`", "1 yes `\"`", "1 yes stop"]);
}

#[test]
fn a_refused_text_is_traced_as_far_as_it_goes() {
    trace("\"aa\"").exits(1).prints("`\"a`").prints("no: line 1, column 3: found `a`");
    trace("\"ab").exits(1).prints("found the end of the text");
    trace("\"ad\"").exits(1).prints("column 3: found `d`, which the tokenizer cannot spell");
}

#[test]
fn a_real_tokenizer_follows_a_text_or_a_sample() {
    let args = ["trace", "--schema", CONTACT, "--tokenizer", MODEL];
    run_with_input(&[&args[..], &["-"]].concat(), ADA).exits(0).prints("`London`").prints("stop");
    run(&[&args[..], &["--seed", "1"]].concat()).exits(0).prints("`email`");
}

#[test]
fn a_tokenizer_json_is_read_from_its_path() {
    let tokenizer =
        json!({"decoder": {"type": "ByteLevel"}, "model": {"vocab": {"Ġ1": 0, "1": 1}}});
    let tokenizer = TempFile::json(tokenizer.to_string());
    let args = ["trace", "--json", "--tokenizer", tokenizer.path(), "-"];
    run_with_input(&args, " 1").exits(0).prints("` 1`");
}

#[test]
fn a_sentencepiece_decoder_strips_the_first_space() {
    let pieces = ["▁", "▁yes", "yes", "y", "e", "s", "д", "а"].map(|piece| json!([piece, 0]));
    let decoder = json!({"type": "Metaspace", "replacement": "▁", "prepend_scheme": "always"});
    let tokenizer = json!({"decoder": decoder, "model": {"vocab": pieces}});
    let tokenizer = TempFile::json(tokenizer.to_string());
    let with = |command, regex, text| {
        run_with_input(&[command, "--regex", regex, "--tokenizer", tokenizer.path(), "-"], text)
    };
    let tokens = |outcome: Outcome| {
        let token = |row: &str| row.split('`').nth(1).map(String::from);
        Vec::from_iter(
            outcome.out.lines().take_while(|row| !row.contains("stop")).filter_map(token),
        )
    };
    assert_eq!(tokens(with("trace", "yes yes", "yes yes").exits(0)), [" yes", " yes"]);
    assert_eq!(tokens(with("trace", " yes", " yes").exits(0)), [" ", " yes"]);
    with("check", " yes", " yes").exits(0);
    with("check", "yes", " yes").exits(1).prints("column 1: found ");
    with("check", "yes|да", "s").exits(1).prints("expected `yes` or `да`");
    let sample = ["sample", "-n", "1", "--regex", " yes", "--tokenizer", tokenizer.path()];
    assert_eq!(run(&sample).exits(0).out, " yes\n");
}

#[test]
fn a_tekken_file_brings_its_markers() {
    let tekken = json!({
        "config": {"default_vocab_size": 21, "default_num_special_tokens": 20},
        "vocab": [{"rank": 0, "token_bytes": "YQ=="}],
    });
    let tekken = TempFile::new("-tekken.json", tekken.to_string());
    let tag = json!({"type": "const_string", "value": "[TOOL_CALLS]a"});
    let tag = TempFile::json(json!({"type": "structural_tag", "format": tag}).to_string());
    let args = ["trace", "--structural-tag", tag.path(), "--tokenizer", tekken.path()];
    run(&args).exits(0).prints("`[TOOL_CALLS]`").reports("3 tokens, 3 forced");
}

#[test]
fn a_gguf_file_needs_only_its_metadata() {
    let text = |text: &str| [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat();
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_le_bytes()));
    let header = [b"GGUF".into(), words(&[3, 1, 0, 2, 0])];
    let model = [text("tokenizer.ggml.model"), words(&[8]), text("llama")];
    let tokens = [text("tokenizer.ggml.tokens"), words(&[9, 8, 2, 0]), text("▁1"), text("1")];
    let metadata = [header.concat(), model.concat(), tokens.concat()].concat();
    let with = |bytes: &[u8]| {
        let file = TempFile::new(".gguf", bytes);
        run_with_input(&["trace", "--json", "--tokenizer", file.path(), "-"], "1")
    };
    with(&metadata).exits(0).prints("` 1`");
    with(&metadata[..metadata.len() - 1]).refuses_call("past the end");
}

#[test]
fn a_bad_tokenizer_exits_with_2() {
    let with = |tokenizer| run(&["trace", "--json", "--tokenizer", tokenizer]);
    with(CONTACT).refuses_call("not a tokenizer.json");
    with("Cargo.toml").refuses_call("not a tiktoken file");
    with("missing.json").refuses_call("cannot read missing.json");
    with("missing.gguf").refuses_call("cannot read missing.gguf");
    with("grammars").refuses_call("found no tokenizer.json");
}
