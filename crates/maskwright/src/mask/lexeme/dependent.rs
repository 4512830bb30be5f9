//! A string's context-dependent tokens: those in which it ends.
//!
//! They are kept as a trie of their *suffixes*, the bytes after the string's end. `a",` and `ing",`
//! both have the suffix `,`, so one step of the parser decides both. Each entry records how many
//! characters its token writes first, for bounds on length.
//!
//! Invariant: the lexeme has already accepted the part of each token before its suffix. A token has
//! one entry for each place in it where the lexeme can end.

use std::sync::{Arc, OnceLock};

use super::{LexemeMasks, PunctuationTrie, TriePos};
use crate::lexeme::{Alphabet, BlankKind, Decoded, Decoder, Encoding, StringLexeme};
use crate::regular::StateId;
use crate::util::cache::Weigh;
use crate::util::digest::Digester;
use crate::vocabulary::{Entry, TokenId, Trie, TrieNode, Vocabulary};

/// The cache weighs a value only once, so this much is counted in advance for the fields that are
/// built on demand. An untuned guess; the `memory` test checks that the caches keep their bound.
const LAZY_BYTES_PER_TOKEN: usize = 128;

pub(in crate::mask) struct ContextDependent {
    /// The suffixes.
    pub(in crate::mask) trie: Trie,
    /// The depth of the trie node that the mask is for. So many bytes of each token were read
    /// before.
    depth: usize,
    punctuation: [OnceLock<PunctuationTrie>; BlankKind::ALL.len()],
    closing_texts: OnceLock<Vec<(Box<[u8]>, TokenId)>>,
    closings: OnceLock<Closings>,
}

/// The part of each token up to and including its closing quote.
struct Closings {
    /// The distinct texts, sorted.
    texts: Vec<Box<[u8]>>,
    /// By entry of the trie, the index of its text.
    of_entry: Vec<usize>,
}

impl ContextDependent {
    pub(super) fn new(rests: Vec<(&[u8], Entry)>, depth: usize) -> Arc<Self> {
        let (punctuation, closing_texts, closings) = Default::default();
        Arc::new(Self { trie: Trie::new(rests), depth, punctuation, closing_texts, closings })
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

    /// For `collisions`: what each token writes before it closes a JSON string, in the canonical
    /// spelling and with the quote, sorted. Tokens that write nothing first are left out. Valid
    /// only for a mask that starts between two characters.
    #[inline]
    pub(in crate::mask) fn closing_texts(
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
        self.closing_texts.get_or_init(|| {
            let entries = self.entries().iter().filter(|entry| entry.prefix_chars > 0);
            let mut closing_texts: Vec<_> = entries.map(|entry| spell(entry.token)).collect();
            closing_texts.sort_unstable();
            closing_texts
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

/// Decodes the bytes of a JSON string, up to but not including its closing quote.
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
    /// The context-dependent tokens of a JSON string with a pattern: those of the free string's,
    /// `free`, whose text takes the automaton from `state` to acceptance.
    ///
    /// Few different subsets occur, so they are cached. `name` identifies `free` in the key.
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
