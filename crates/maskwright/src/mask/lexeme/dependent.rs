//! The tokens that a lexeme can end in, by what comes after the end.

use std::sync::{Arc, OnceLock};

use super::{LexemeMasks, PunctuationTrie, TriePos};
use crate::lexeme::{Alphabet, BlankKind, Decoded, Decoder, Encoding, StringLexeme};
use crate::regular::StateId;
use crate::util::cache::Weigh;
use crate::util::digest::Digester;
use crate::vocabulary::{Entry, TokenId, Trie, TrieNode, Vocabulary};

/// What the parts that are made on demand may come to take, for each token.
const LAZY_BYTES_PER_TOKEN: usize = 128;

pub(in crate::mask) struct ContextDependent {
    pub(in crate::mask) trie: Trie,
    /// How many bytes of each token lie before the lexeme's lexeme mask begins.
    depth: usize,
    punctuation: [OnceLock<PunctuationTrie>; BlankKind::ALL.len()],
    endings: OnceLock<Vec<(Box<[u8]>, TokenId)>>,
    closings: OnceLock<Closings>,
}

/// What the tokens write before they close a JSON string.
struct Closings {
    /// Each text once, with its quote.
    texts: Vec<Box<[u8]>>,
    /// By entry of the trie, its text's place in `texts`.
    of_entry: Vec<usize>,
}

impl ContextDependent {
    pub(super) fn new(rests: Vec<(&[u8], Entry)>, depth: usize) -> Arc<Self> {
        let (punctuation, endings, closings) = Default::default();
        Arc::new(Self { trie: Trie::new(rests), depth, punctuation, endings, closings })
    }

    #[inline]
    pub(in crate::mask) fn entries(&self) -> &[Entry] {
        self.trie.under(TrieNode::ROOT)
    }

    #[inline]
    pub(in crate::mask) fn punctuation(
        &self,
        vocabulary: &Vocabulary,
        kind: BlankKind,
    ) -> &PunctuationTrie {
        let words = vocabulary.mask_words();
        self.punctuation[kind as usize]
            .get_or_init(|| PunctuationTrie::new(&self.trie, TriePos::ROOT, kind, true, words))
    }

    /// Of the tokens that begin between two characters and write some before they close a JSON
    /// string: what each writes, in the fixed spelling and with its quote, sorted.
    #[inline]
    pub(in crate::mask) fn endings(
        &self,
        vocabulary: &Vocabulary,
        alphabet: &Alphabet,
    ) -> &[(Box<[u8]>, TokenId)] {
        let spell = |token| {
            let mut spelled = Vec::new();
            for decoded in decode(Decoder::Ready, &vocabulary.text(token)[self.depth..]) {
                if let Decoded::Char(c) = decoded {
                    alphabet.spell_char(c, &mut spelled);
                }
            }
            spelled.push(b'"');
            (spelled.into(), token)
        };
        self.endings.get_or_init(|| {
            let entries = self.entries().iter().filter(|entry| entry.prefix_chars > 0);
            let mut endings: Vec<_> = entries.map(|entry| spell(entry.token)).collect();
            endings.sort_unstable();
            endings
        })
    }

    fn closings(&self, vocabulary: &Vocabulary, decoder: Decoder) -> &Closings {
        self.closings.get_or_init(|| {
            let text = |entry: &Entry| {
                let text = &vocabulary.text(entry.token)[self.depth..];
                &text[..=decode(decoder, text).count()]
            };
            let mut texts: Vec<_> = self.entries().iter().map(text).collect();
            texts.sort_unstable();
            texts.dedup();
            let place = |entry| texts.partition_point(|&other| other < text(entry));
            let of_entry = self.entries().iter().map(place).collect();
            Closings { texts: texts.into_iter().map(Box::from).collect(), of_entry }
        })
    }
}

/// What each byte of a well-formed JSON string makes, until its closing quote.
fn decode(decoder: Decoder, bytes: &[u8]) -> impl Iterator<Item = Decoded> {
    bytes.iter().scan(decoder, |decoder, &byte| {
        let decoded = std::mem::take(decoder).step(Encoding::Json, byte);
        if let Some(Decoded::Partial(partial)) = decoded {
            *decoder = partial;
        }
        decoded.filter(|&decoded| decoded != Decoded::ClosingQuote)
    })
}

impl LexemeMasks {
    /// Those of a free string's context-dependent tokens, which `name` stands for, that `lexeme` can end in. Few
    /// subsets occur, so they are shared.
    pub(super) fn dependent_among(
        &self,
        (name, free): (impl std::hash::Hash, &Arc<ContextDependent>),
        lexeme: &StringLexeme,
        state: StateId,
        decoder: Decoder,
    ) -> Arc<ContextDependent> {
        let Closings { texts, of_entry } = free.closings(&self.vocabulary, decoder);
        let closes = |text: &[u8]| {
            let step = |state, decoded| Some(lexeme.step(state, decoded)?.0);
            let end = decode(decoder, text).try_fold(state, step);
            end.is_some_and(|end| lexeme.dfa().is_accepting(end))
        };
        let is_kept: Vec<_> = texts.iter().map(|text| closes(text)).collect();
        if !is_kept.contains(&false) {
            return free.clone();
        }
        self.dependent.get_or_insert(Digester::default().add((name, &is_kept)).finish(), || {
            let kept = free.entries().iter().zip(of_entry).filter(|&(_, &text)| is_kept[text]);
            let rests = kept.map(|(&entry, &text)| {
                (&self.vocabulary.text(entry.token)[free.depth + texts[text].len()..], entry)
            });
            ContextDependent::new(rests.collect(), free.depth)
        })
    }
}

impl Weigh for ContextDependent {
    fn size_bytes(&self) -> usize {
        self.trie.size_bytes() + self.entries().len() * LAZY_BYTES_PER_TOKEN
    }
}
