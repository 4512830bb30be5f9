use super::*;

const UINT32: u32 = 4;
const FLOAT32: u32 = 6;
const BOOL: u32 = 7;
const STRING: u32 = 8;
const ARRAY: u32 = 9;

/// A type and an encoded value.
type Typed = (u32, Vec<u8>);

fn number(value: u32) -> Typed {
    (UINT32, value.to_le_bytes().into())
}

fn string(text: &str) -> Typed {
    (STRING, [&(text.len() as u64).to_le_bytes(), text.as_bytes()].concat())
}

fn array_header(kind: u32, count: u64) -> Typed {
    (ARRAY, [&kind.to_le_bytes()[..], &count.to_le_bytes()].concat())
}

fn array(items: &[Typed]) -> Typed {
    let (kind, mut bytes) = array_header(items[0].0, items.len() as u64);
    bytes.extend(items.iter().flat_map(|(_, item)| item));
    (kind, bytes)
}

fn file(entries: &[(&str, Typed)]) -> Vec<u8> {
    let mut file =
        [&b"GGUF\x03\0\0\0"[..], &[0; 8], &(entries.len() as u64).to_le_bytes()].concat();
    for (key, (kind, value)) in entries {
        file.extend(string(&format!("tokenizer.ggml.{key}")).1);
        file.extend(kind.to_le_bytes().iter().chain(value));
    }
    file
}

/// The later of two entries with one key counts, so `others` can replace these.
fn tokenizer(model: &str, tokens: &[(&str, u32)], others: &[(&str, Typed)]) -> Vec<u8> {
    let entries = [
        ("scores", array(&[array(&[(FLOAT32, vec![0; 4])]), array(&[string("nested")])])),
        ("tokens", array(&Vec::from_iter(tokens.iter().map(|token| string(token.0))))),
        ("token_type", array(&Vec::from_iter(tokens.iter().map(|token| number(token.1))))),
        ("model", string(model)),
    ];
    file(&[&entries, others].concat())
}

fn error(file: &[u8]) -> String {
    VocabularyBuilder::from_gguf(file).unwrap_err().to_string()
}

#[test]
fn each_type_of_token_has_its_own_spelling() {
    let tokens = [
        ("Ġa▁", NORMAL),
        ("ĠÃ", NORMAL),
        ("<0x0A>", BYTE),
        ("<unk>", UNKNOWN),
        ("<s>", CONTROL),
        ("<Ġ>", USER_DEFINED),
        ("[PAD6]", USER_DEFINED),
        ("spare", 5),
    ];
    let texts = |model, pre| {
        let file = tokenizer(model, &tokens, &[("pre", string(pre))]);
        VocabularyBuilder::from_gguf(&file).unwrap().texts()
    };
    assert_eq!(texts("gpt2", "qwen2")[1..], [r" \xc3", r"\n", "", "", r"<\xc4\xa0>", "", ""]);
    assert_eq!(texts("llama", "default")[..2], [r"\xc4\xa0a ", r"\xc4\xa0\xc3\x83"]);
    assert_eq!(texts("gpt2", "gemma4"), texts("llama", "default"));
}

#[test]
fn every_kind_of_end_stops_and_added_tokens_have_names() {
    let tokens = [("a", NORMAL), ("<eos>", CONTROL), ("<eot>", NORMAL), ("<eom>", USER_DEFINED)];
    let ends =
        [("eos_token_id", number(1)), ("eot_token_id", number(2)), ("eom_token_id", number(3))];
    let builder = VocabularyBuilder::from_gguf(&tokenizer("gpt2", &tokens, &ends));
    let vocabulary = builder.unwrap().build().unwrap();
    assert_eq!(vocabulary.stop_tokens(), [1, 2, 3].map(TokenId));
    assert_eq!(vocabulary.special_token("<eom>"), Some(TokenId(3)));
}

#[test]
fn tokens_that_llama_cpp_knows_by_name_stop() {
    let stops = |names: &[&str], others: &[(&str, Typed)]| {
        let tokens = Vec::from_iter(names.iter().chain(&["a"]).map(|&name| (name, NORMAL)));
        let builder = VocabularyBuilder::from_gguf(&tokenizer("gpt2", &tokens, others));
        let vocabulary = builder.unwrap().build().unwrap();
        let name = |token: &TokenId| names[token.index()];
        let is_text = |token: &TokenId| vocabulary.token_bytes(*token).is_some();
        let texts = (0..names.len() as u32).map(TokenId).filter(is_text);
        let stops = Vec::from_iter(vocabulary.stop_tokens().iter().map(name)).concat();
        (stops, Vec::from_iter(texts.map(|token| name(&token))).concat())
    };
    let all = ["<|eot_id|>", "<|im_end|>", "<|end|>", "<turn|>", "</s>", "<|fim_pad|>"];
    assert_eq!(stops(&all, &[]), (all.concat(), "".into()));
    let harmony = ["<|end|>", "<|call|>", "<|return|>"];
    assert_eq!(stops(&harmony, &[]), ("<|call|><|return|>".into(), "".into()));
    assert_eq!(
        stops(&["</s>", "<|tool_response>"], &[]),
        ("<|tool_response>".into(), "</s>".into())
    );
    assert_eq!(stops(&["<PAD>", "<PRE>", "<x>"], &[]), ("<PAD>".into(), "<x>".into()));
    let by_key = [("fim_pad_token_id", number(1))];
    assert_eq!(stops(&["<PAD>", "<x>"], &by_key), ("<x>".into(), "<PAD>".into()));
}

#[test]
fn the_first_space_is_stripped_where_llama_cpp_strips_it() {
    let decode = |model, others: &[(&str, Typed)]| {
        let file = tokenizer(model, &[("▁▁a", NORMAL), ("<eos>", CONTROL)], others);
        let vocabulary = VocabularyBuilder::from_gguf(&file).unwrap().build().unwrap();
        String::from_utf8(vocabulary.decode(&[TokenId(0); 2])).unwrap()
    };
    let prefix = |adds: bool| [("add_space_prefix", (BOOL, vec![adds.into()]))];
    assert_eq!(decode("llama", &[]), " a  a");
    assert_eq!(decode("llama", &prefix(false)), "  a  a");
    assert_eq!(decode("t5", &[]), "  a  a");
    assert_eq!(decode("t5", &prefix(true)), " a  a");
    assert_eq!(decode("gemma4", &[]), "  a  a");
    assert_eq!(decode("gemma4", &[("metaspace.prepend_scheme", string("first"))]), " a  a");
}

#[test]
fn types_are_optional_and_weights_are_ignored() {
    let tokens = array(&["▁a", "<0xFF>"].map(string));
    let mut file = file(&[("model", string("llama")), ("tokens", tokens)]);
    file.extend([0xff; 64]);
    assert_eq!(VocabularyBuilder::from_gguf(&file).unwrap().texts(), [" a", "<0xFF>"]);
}

#[test]
fn a_big_endian_file_is_read() {
    let text = |text: &str| [&(text.len() as u64).to_be_bytes(), text.as_bytes()].concat();
    let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|word| word.to_be_bytes()));
    let header = [b"GGUF".into(), words(&[3, 0, 0, 0, 2])];
    let model = [text(KEYS[0]), words(&[STRING]), text("gpt2")];
    let tokens = [text(KEYS[2]), words(&[ARRAY, STRING, 0, 1]), text("Ġa")];
    let file = [header.concat(), model.concat(), tokens.concat()].concat();
    assert_eq!(VocabularyBuilder::from_gguf(&file).unwrap().texts(), [" a"]);
}

#[test]
fn every_prefix_asks_for_more() {
    let file = tokenizer("gpt2", &[("a", NORMAL), ("b", CONTROL)], &[("eos_token_id", number(1))]);
    for length in 0..file.len() {
        let error = VocabularyBuilder::from_gguf(&file[..length]).unwrap_err();
        let VocabularyError::TruncatedGguf { needed } = error else { panic!("{error}") };
        assert!((length + 1..=file.len()).contains(&needed));
    }
}

#[test]
fn a_broken_file_is_explained() {
    assert!(error(b"{\"model\": {}}").contains("the letters GGUF at byte 0"));
    assert!(error(b"GGUF\x01\0\0\0").contains("version 2 or 3 at byte 4"));
    assert!(error(&file(&[])).contains("has no tokenizer"));
    let deep = (ARRAY, array_header(ARRAY, 1).1.repeat(100_000));
    for (key, value, reason) in [
        ("model", string("bert"), "\"bert\""),
        ("model", number(1), "a string"),
        ("model", (13, Vec::new()), "a type of value"),
        ("tokens", string("a"), "an array"),
        ("add_space_prefix", number(1), "a boolean"),
        ("tokens", array(&[(STRING, b"\x01\0\0\0\0\0\0\0\xff".into())]), "UTF-8"),
        ("token_type", array_header(UINT32, 0), "no more tokens than token types"),
        ("eos_token_id", number(1), "the id of one of the tokens"),
        ("pre", (STRING, vec![0xff; 8]), "within 256 MiB"),
        ("scores", array_header(FLOAT32, u64::MAX), "within 256 MiB"),
        ("tokens", array_header(STRING, u64::MAX), "goes on past"),
        ("scores", deep, "nested at most 16 deep"),
    ] {
        let error = error(&tokenizer("gpt2", &[("a", NORMAL)], &[(key, value)]));
        assert!(error.contains(reason), "{error}");
    }
}
