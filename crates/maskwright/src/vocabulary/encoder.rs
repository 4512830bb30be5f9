//! The model's own tokenizer, for splitting forced text as the model expects it.

use std::fmt;
use std::sync::Arc;

use super::{TokenId, Vocabulary};

type Encode = dyn Fn(&str) -> Vec<TokenId> + Send + Sync;

#[derive(Clone)]
pub(crate) struct Encoder(pub(super) Arc<Encode>);

impl Encoder {
    /// Tokens that spell a prefix of `text`, split as they would be after `context`.
    ///
    /// A tokenizer may add a space, normalize, or read a special token into the text. Checking
    /// its tokens against the bytes keeps any of that from changing the output.
    pub(crate) fn continuation(
        &self,
        vocabulary: &Vocabulary,
        context: &[u8],
        text: &[u8],
    ) -> Vec<TokenId> {
        let text = text.utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let context = context
            .utf8_chunks()
            .last()
            .filter(|chunk| chunk.invalid().is_empty())
            .map_or("", |chunk| chunk.valid());
        if text.is_empty() {
            return Vec::new();
        }
        // If the context's last token merges with the text, no tokens spell the text alone. Then
        // try with no context, and last with a control character, which is unlikely to merge and
        // which takes any space that the tokenizer prepends.
        let attempt = |context: &str| {
            let tokens = (self.0)(&[context, text].concat());
            let mut rest = text.as_bytes();
            let from_end = tokens.iter().rev().map_while(|&token| {
                rest = rest.strip_suffix(vocabulary.token_bytes(token)?)?;
                Some(token)
            });
            let mut spelled: Vec<_> = from_end.collect();
            spelled.reverse();
            rest.is_empty().then_some(spelled)
        };
        [context, "", "\u{2}"].into_iter().find_map(attempt).unwrap_or_default()
    }
}

impl fmt::Debug for Encoder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Encoder")
    }
}
