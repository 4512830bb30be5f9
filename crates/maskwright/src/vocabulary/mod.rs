//! A tokenizer's tokens as bytes, and the indexes that masks are computed from. It knows nothing of
//! JSON or of automata.
//!
//! Each file format has a reader (`huggingface`, `tiktoken`, `tekken`, `gguf`) that fills a
//! [`VocabularyBuilder`]. Building it checks the tokens and makes two indexes: a `trie` of their
//! bytes, and bitsets of the `letters` that they contain.
//!
//! Invariants:
//! - A vocabulary is immutable, and has at least one stop token and one token with text.
//! - A token always writes the same bytes, except as the first of the output (see `first`).
//! - Special tokens, stop tokens and unused ids have no bytes, and are in neither index.

mod bits;
mod builder;
mod decoder;
mod encoder;
mod error;
mod first;
mod gguf;
mod huggingface;
pub(crate) mod letters;
mod normalizer;
mod tekken;
mod tiktoken;
mod trie;

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

pub(crate) use bits::{TokenBits, TokenSet};
pub use builder::VocabularyBuilder;
pub use error::VocabularyError;
pub(crate) use trie::{Entry, Trie, TrieNode};

use self::builder::TokenTable;
use self::encoder::Encoder;
use self::first::FirstTokens;
use self::letters::LetterIndex;
pub use crate::token::TokenId;
use crate::util::byte_set::ByteSet;
use crate::util::cost::Cost;

/// A tokenizer's tokens, prepared for masking. Build one per model; clones share it.
#[derive(Clone)]
pub struct Vocabulary(Arc<Tables>);

struct Tables {
    /// Token `t` is `bytes[starts[t]..starts[t + 1]]`.
    bytes: Vec<u8>,
    starts: Vec<u32>,
    special_tokens: BTreeMap<String, TokenId>,
    stop_tokens: Vec<TokenId>,
    /// `None` if every token writes the same bytes at the start of the output as elsewhere.
    first: Option<FirstTokens>,
    encoder: Option<Encoder>,
    trie: Trie,
    letters: LetterIndex,
    longest: u32,
    /// The most brackets that one token opens.
    most_brackets: u32,
    /// Sorted by id. See [`Vocabulary::partial_char_tokens`].
    partial_char_tokens: Vec<TokenId>,
}

impl VocabularyBuilder {
    /// Checks the tokens and indexes them.
    pub fn build(mut self) -> Result<Vocabulary, VocabularyError> {
        let (encoder, first_bytes) = (self.encoder.take(), std::mem::take(&mut self.first_bytes));
        let TokenTable { tokens, special_tokens, stop_tokens } = self.finish()?;
        let first = FirstTokens::new(&tokens, first_bytes)?;
        let (mut bytes, mut starts) = (Vec::new(), vec![0]);
        for token in tokens {
            bytes.extend(token.unwrap_or_default());
            starts.push(bytes.len() as u32);
        }
        let texts = || {
            let all = starts.windows(2).map(|span| &bytes[span[0] as usize..span[1] as usize]);
            (0..).map(TokenId).zip(all).filter(|(_, text)| !text.is_empty())
        };
        let trie = Trie::new(
            texts().map(|(token, text)| (text, Entry { token, prefix_chars: 0 })).collect(),
        );
        let letters = LetterIndex::new(starts.len() - 1, texts());
        let longest = texts().map(|(_, text)| text.len() as u32).max().unwrap_or(0);
        let brackets = |text: &[u8]| text.iter().filter(|byte| b"[{".contains(byte)).count() as u32;
        let most_brackets = texts().map(|(_, text)| brackets(text)).max().unwrap_or(0);
        let may_end_mid_char = |text: &[u8]| text.contains(&b'\\') || str::from_utf8(text).is_err();
        let partial_char_tokens =
            texts().filter(|(_, text)| may_end_mid_char(text)).map(|(token, _)| token).collect();
        Ok(Vocabulary(Arc::new(Tables {
            first,
            encoder,
            most_brackets,
            partial_char_tokens,
            bytes,
            starts,
            special_tokens,
            stop_tokens,
            trie,
            letters,
            longest,
        })))
    }
}

impl Vocabulary {
    /// Takes each token's bytes in order of id, with `None` for a token that has no text.
    /// [`VocabularyBuilder`] offers more, and reads tokenizer files.
    pub fn new(
        tokens: impl IntoIterator<Item = Option<impl Into<Vec<u8>>>>,
        stop_tokens: impl IntoIterator<Item = TokenId>,
    ) -> Result<Self, VocabularyError> {
        VocabularyBuilder::from_tokens(tokens).stop_tokens(stop_tokens).build()
    }

    /// For work on plain text: ids 0 to 255 are those bytes, and 256 stops.
    pub fn bytes() -> Self {
        Self::new((0..=u8::MAX).map(|byte| Some([byte])), [TokenId(256)])
            .expect("the tokens are valid")
    }

    /// How many logits the model has. Every token's id is below this.
    pub fn width(&self) -> usize {
        self.0.starts.len() - 1
    }

    /// How many 32-bit words a mask has.
    pub fn mask_words(&self) -> usize {
        self.width().div_ceil(32)
    }

    /// The text of a token; `None` for special and stop tokens, gaps and padding.
    #[inline]
    pub fn token_bytes(&self, token: TokenId) -> Option<&[u8]> {
        (token.index() < self.width()).then(|| self.text(token)).filter(|text| !text.is_empty())
    }

    /// The text of a token that is the first of the output. A SentencePiece decoder strips its
    /// leading space, which may leave nothing. Other decoders make no difference.
    pub fn first_token_bytes(&self, token: TokenId) -> Option<&[u8]> {
        let usual = self.token_bytes(token)?;
        self.first_tokens().map_or(Some(usual), |first| first.bytes(token, usual))
    }

    /// The text of a whole output, as masks take it to be. Special and stop tokens are left out.
    pub fn decode(&self, tokens: &[TokenId]) -> Vec<u8> {
        let Some((&first, others)) = tokens.split_first() else { return Vec::new() };
        let others = others.iter().filter_map(|&token| self.token_bytes(token));
        self.first_token_bytes(first).into_iter().chain(others).flatten().copied().collect()
    }

    /// The tokens that end the output, in order of id.
    pub fn stop_tokens(&self) -> &[TokenId] {
        &self.0.stop_tokens
    }

    /// Finds an added or special token by its name.
    pub fn special_token(&self, name: &str) -> Option<TokenId> {
        self.0.special_tokens.get(name).copied()
    }

    /// Every added and special token, by name.
    pub fn special_tokens(&self) -> impl Iterator<Item = (&str, TokenId)> {
        self.0.special_tokens.iter().map(|(name, &token)| (name.as_str(), token))
    }

    /// The memory that the tokens and their indexes take.
    pub fn size_bytes(&self) -> usize {
        let Tables { bytes, starts, trie, letters, .. } = &*self.0;
        bytes.capacity()
            + starts.capacity() * size_of::<u32>()
            + trie.size_bytes()
            + letters.size_bytes()
    }

    /// The token's bytes, which are empty if it has no text. The token must be in range.
    #[inline]
    pub(crate) fn text(&self, token: TokenId) -> &[u8] {
        &self.0.bytes
            [self.0.starts[token.index()] as usize..self.0.starts[token.index() + 1] as usize]
    }

    #[inline]
    pub(crate) fn trie(&self) -> &Trie {
        &self.0.trie
    }

    #[inline]
    pub(crate) fn letters(&self) -> &LetterIndex {
        &self.0.letters
    }

    /// Every id that has a logit.
    pub(crate) fn tokens(&self) -> impl Iterator<Item = TokenId> + Clone + use<> {
        (0..self.width() as u32).map(TokenId)
    }

    pub(crate) fn first_tokens(&self) -> Option<&FirstTokens> {
        self.0.first.as_ref()
    }

    /// The trie node for a single space, under which are all the tokens that begin with one.
    pub(crate) fn after_space(&self) -> Option<TrieNode> {
        self.trie().child(TrieNode::ROOT, b' ')
    }

    pub(crate) fn encoder(&self) -> Option<&Encoder> {
        self.0.encoder.as_ref()
    }

    /// The added or special token with this name, or else the first token with exactly this text.
    pub(crate) fn token_named(&self, name: &str) -> Option<TokenId> {
        self.special_token(name).or_else(|| {
            let trie = self.trie();
            let node =
                name.bytes().try_fold(TrieNode::ROOT, |node, byte| trie.child(node, byte))?;
            Some(trie.at(node).first()?.token)
        })
    }

    /// The length in bytes of the longest token.
    #[inline]
    pub(crate) fn longest(&self) -> u32 {
        self.0.longest
    }

    /// The most `[` and `{` in any one token.
    pub(crate) fn most_brackets(&self) -> u32 {
        self.0.most_brackets
    }

    /// A superset of the tokens that, starting between two characters, can end inside a UTF-8
    /// sequence or a JSON escape: those that hold a backslash or are not valid UTF-8. Sorted by id.
    pub(crate) fn partial_char_tokens(&self) -> &[TokenId] {
        &self.0.partial_char_tokens
    }

    /// Sets `costs[i]` to the fewest tokens that write exactly `text[i..]`.
    pub(crate) fn tile(&self, text: &[u8], costs: &mut [Cost]) {
        for start in (0..text.len()).rev() {
            let rest = |length| costs.get(start + length).copied().unwrap_or(Cost::ZERO);
            costs[start] = Cost::ONE
                + Cost::least(self.trie().prefixes(&text[start..]).map(|(length, _)| rest(length)));
        }
    }

    /// The bytes that have a token to themselves.
    pub(crate) fn single_bytes(&self) -> ByteSet {
        let children = self.trie().all_children(TrieNode::ROOT);
        children
            .filter(|&(_, node)| !self.trie().at(node).is_empty())
            .map(|(byte, _)| byte)
            .collect()
    }

    /// The text of every token that has one.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &[u8]> + Clone {
        self.tokens().filter_map(|token| self.token_bytes(token))
    }

    /// Whether some sequence of tokens, none of them in `except`, writes exactly `text`.
    pub(crate) fn can_write_without(&self, text: &[u8], except: &[TokenId]) -> bool {
        let trie = self.trie();
        let mut can_finish = vec![true; text.len() + 1];
        for start in (0..text.len()).rev() {
            let nodes = text[start..].iter().scan(TrieNode::ROOT, |node, &byte| {
                trie.child(*node, byte).inspect(|&child| *node = child)
            });
            can_finish[start] = nodes.zip(start + 1..).any(|(node, end)| {
                can_finish[end] && trie.at(node).iter().any(|entry| !except.contains(&entry.token))
            });
        }
        can_finish[0]
    }
}

impl fmt::Debug for Vocabulary {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Vocabulary")
            .field("width", &self.width())
            .field("stop_tokens", &self.stop_tokens())
            .finish_non_exhaustive()
    }
}
