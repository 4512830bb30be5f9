//! Fast-forward skips all that is forced, in the tokens that the model would have picked.

use std::collections::HashMap;

use fastrand::Rng;
use maskwright::{Matcher, TokenId, Vocabulary};
use maskwright_tests::generate::Kind;
use maskwright_tests::vocabularies::{
    SingleBytes, byte_tokens, o200k, o200k_encode, small_tokens, with_markers,
};

use crate::samples::{Sample, check_samples, for_each_kind};
use crate::support::{Outcome, PrintOnPanic, Share, allowed, compile, seed};

/// Runs `check` before each token of a walk.
fn along_a_walk(sample: Sample<'_>, check: impl Fn(&mut Matcher) -> Outcome) -> Outcome {
    let output = sample.walker.walk(&sample.course(), sample.rng)?;
    let mut matcher = sample.grammar.matcher();
    let mut context = PrintOnPanic("after ".into());
    for token in output.tokens {
        check(&mut matcher)?;
        assert!(matcher.accept(token)?);
        let bytes = sample.grammar.vocabulary().token_bytes(token).unwrap_or(b"<?>");
        context.0 += &bytes.escape_ascii().to_string();
    }
    Ok(())
}

for_each_kind!(forced_bytes_run_to_the_next_choice);
fn forced_bytes_run_to_the_next_choice(kind: Kind) {
    let bytes = [with_markers(byte_tokens(), &mut Rng::with_seed(0)).build().unwrap()];
    let forcing = Share::default();
    let check = |matcher: &mut Matcher| {
        let (mut ahead, mut expected) = (matcher.clone(), Vec::new());
        while let [only] = allowed(&mut ahead)[..]
            && let Some(byte) = bytes[0].token_bytes(only)
        {
            assert!(ahead.accept(only)?);
            expected.extend_from_slice(byte);
        }
        assert_eq!(matcher.forced_bytes()?, expected);
        forcing.record(!expected.is_empty());
        Ok(())
    };
    check_samples(120, &bytes, kind.cases(), |sample| along_a_walk(sample, check));
    forcing.assert_at_least(1, "places force some bytes");
}

/// Always takes the longest token, so what it makes of a text's beginning is known exactly.
#[derive(Clone)]
struct GreedyEncoder(HashMap<Vec<u8>, TokenId>);

impl GreedyEncoder {
    fn new(vocabulary: &Vocabulary) -> Self {
        let entry = |token| Some((vocabulary.token_bytes(token)?.to_vec(), token));
        Self((0..vocabulary.width() as u32).map(TokenId).filter_map(entry).collect())
    }

    /// The first token of `text`, and the rest of it.
    fn split<'t>(&self, text: &'t [u8]) -> Option<(TokenId, &'t [u8])> {
        (1..=text.len()).rev().find_map(|end| Some((*self.0.get(&text[..end])?, &text[end..])))
    }

    fn encode(&self, mut text: &[u8]) -> Vec<TokenId> {
        std::iter::from_fn(|| self.split(text).inspect(|(_, rest)| text = rest))
            .map(|(token, _)| token)
            .collect()
    }

    /// The tokens of the forced text, up to the first that an allowed one could run on from.
    fn settled(&self, mut matcher: Matcher) -> Vec<TokenId> {
        let (forced, mut tokens) = (matcher.forced_bytes().unwrap(), Vec::new());
        let whole_chars = forced.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let mut text = whole_chars.as_bytes();
        while let Some((token, rest)) = self.split(text) {
            let left = &forced[whole_chars.len() - text.len()..];
            let mut longer = self.0.iter().filter(|(bytes, _)| bytes.len() > left.len());
            if longer.any(|(bytes, &id)| bytes.starts_with(left) && matcher.allows(id).unwrap()) {
                break;
            }
            assert_eq!(matcher.accept(token), Ok(true));
            tokens.push(token);
            text = rest;
        }
        tokens
    }
}

for_each_kind!(forced_tokens_are_the_encoders_up_to_one_that_could_merge);
fn forced_tokens_are_the_encoders_up_to_one_that_could_merge(kind: Kind) {
    let rng = &mut Rng::with_seed(seed());
    let tokens = with_markers(small_tokens(rng, SingleBytes::All), rng);
    let encoder = GreedyEncoder::new(&tokens.clone().build().unwrap());
    let owned = encoder.clone();
    let vocabulary = [tokens.encoder(move |text| owned.encode(text.as_bytes())).build().unwrap()];
    let is_marker = |token| vocabulary[0].special_tokens().any(|(_, marker)| marker == token);
    let check = |matcher: &mut Matcher| {
        let (forced, expected) = (matcher.forced_tokens()?, encoder.settled(matcher.clone()));
        assert_eq!(matcher.acceptable_prefix(&forced)?, forced.len());
        assert!(forced.starts_with(&expected), "{forced:?} does not begin with {expected:?}");
        if let Some(&next) = forced.get(expected.len()) {
            let mut ahead = matcher.clone();
            assert!(is_marker(next) && ahead.accept_all(&expected)?, "{forced:?} is too long");
            assert_eq!(allowed(&mut ahead), [next]);
        }
        Ok(())
    };
    check_samples(80, &vocabulary, kind.cases(), |sample| along_a_walk(sample, check));
}

#[test]
fn o200k_holds_back_the_quote_that_ends_a_key() {
    let schema = r#"{
        "type": "object", "properties": {"shipping_address": {}}, "required": ["shipping_address"]
    }"#;
    let mut matcher = compile(&o200k(), schema).matcher();
    assert_eq!(matcher.accept_all(&o200k_encode("{\"")), Ok(true));
    assert_eq!(matcher.forced_bytes().unwrap(), b"shipping_address\"");
    assert_eq!(matcher.forced_tokens().unwrap(), o200k_encode("shipping_address"));
}
