//! Lexeme masks: how the vocabulary divides for one state of one lexeme, such as a string.
//!
//! Each token is one of three kinds. It stays *inside* the lexeme, and is allowed whatever the rest
//! of the grammar is. Or the lexeme refuses it. Or it ends the lexeme and may go on, as `abc",`
//! does, so that only the parser can decide: it is *context-dependent*. The split is that of
//! XGrammar's adaptive token mask, but here it is computed on first use and shared between
//! grammars.
//!
//! A lexeme mask depends on a little of the grammar: the [`Terminator`] says which bytes can follow
//! the lexeme, and tokens that continue with any other are refused at once. Grammars share a mask
//! if they agree on the lexeme, its state and its terminator.
//!
//! Invariants:
//! - A lexeme mask is a pure function of the vocabulary and its key. Keys name a lexeme by its
//!   content, never by an id within a grammar.
//! - Counted bounds on length, and collisions with other strings, are left to the walk, so that
//!   they do not multiply the masks.
//! - Computing a lexeme mask burns no fuel. The walk pays a fixed charge, hit or miss, so a miss
//!   cannot change whether a step hits its limit.

mod blanks;
mod bulk;
mod dependent;
mod equivalence;
mod number;
mod punctuation;
mod scan;
mod slices;
mod string;

use std::sync::Arc;

use self::blanks::Blanks;
use self::dependent::ContextDependent;
pub(super) use self::number::NumberMask;
use self::number::Numerals;
pub(super) use self::punctuation::{MIN_TOKENS_TO_POINT_TO, PunctuationNode, PunctuationTrie};
pub(super) use self::string::{StringMask, Terminator, safe_length};
use super::counts::MaskCounts;
use crate::json::spelling::MAX_BLANKS;
use crate::lexeme::{Alphabet, BlankKind, Encoding, StringLexeme};
use crate::regular::{AutomatonMeter, Dfa, Language};
use crate::util::cache::Cache;
use crate::util::counts::Counts;
use crate::vocabulary::{TokenBits, TrieNode, Vocabulary};

/// About how many tokens a scan covers in the time of one move of fuel. A heuristic; the `limits`
/// example shows the time that the charges allow.
const TOKENS_PER_MOVE: usize = 40;

/// A node of a trie, with its depth: the number of bytes that lead to it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct TriePos {
    pub(super) node: TrieNode,
    pub(super) depth: usize,
}

impl TriePos {
    pub(super) const ROOT: Self = Self { node: TrieNode::ROOT, depth: 0 };

    pub(super) fn child(self, node: TrieNode) -> Self {
        Self { node, depth: self.depth + 1 }
    }

    /// The bytes that lead to this position, which must be in the vocabulary's trie.
    pub(super) fn path(self, vocabulary: &Vocabulary) -> &[u8] {
        &vocabulary.text(vocabulary.trie().under(self.node)[0].token)[..self.depth]
    }
}

/// Tables for the tokens between JSON's lexemes, for one kind of whitespace.
pub(super) struct Gaps {
    pub(super) blanks: Blanks,
    /// For the tokens that begin between two lexemes.
    pub(super) from_root: PunctuationTrie,
    /// For the tokens that begin with a closing quote: the quote's node, and the trie of what
    /// follows.
    pub(super) after_quote: Option<(TrieNode, PunctuationTrie)>,
}

impl Gaps {
    fn new(vocabulary: &Vocabulary, kind: BlankKind) -> Self {
        let (trie, words) = (vocabulary.trie(), vocabulary.mask_words());
        let after =
            |node| (node, PunctuationTrie::new(trie, TriePos::ROOT.child(node), kind, true, words));
        Self {
            blanks: Blanks::new(vocabulary, kind),
            from_root: PunctuationTrie::new(trie, TriePos::ROOT, kind, false, words),
            after_quote: trie.child(TrieNode::ROOT, b'"').map(after),
        }
    }
}

/// The lexeme masks of one vocabulary, and the tables that they are built from.
pub(super) struct LexemeMasks {
    pub(super) vocabulary: Vocabulary,
    pub(super) numerals: Numerals,
    gaps: [Gaps; BlankKind::ALL.len()],
    /// The *free* string: a JSON string with no pattern. The masks of patterns are derived from its
    /// masks.
    free: StringLexeme,
    /// The longest run of blanks that any style allows between its elements.
    style_blanks: StringLexeme,
    /// Subsets of the free string's context-dependent tokens, which many patterns share.
    dependent: Cache<u128, Arc<ContextDependent>>,
    strings: Cache<string::Key, Arc<StringMask>>,
    numbers: Cache<number::Key, Arc<NumberMask>>,
    /// The bitsets that `bulk` combines.
    letter_sets: Cache<bulk::Key, Arc<TokenBits>>,
    /// Of `strings` and `numbers`.
    pub(super) counts: MaskCounts,
}

impl LexemeMasks {
    pub(super) fn new(vocabulary: Vocabulary, alphabet: Alphabet, cache_bytes: usize) -> Self {
        // The shares of the memory are untuned guesses.
        let tenths = |count| cache_bytes / 10 * count;
        Self {
            numerals: Numerals::new(&vocabulary),
            gaps: BlankKind::ALL.map(|kind| Gaps::new(&vocabulary, kind)),
            vocabulary,
            style_blanks: StringLexeme::new(style_blanks(), Encoding::Utf8, alphabet.clone()),
            free: StringLexeme::new(Dfa::any(), Encoding::Json, alphabet),
            dependent: Cache::new(tenths(1)),
            strings: Cache::new(tenths(7)),
            numbers: Cache::new(tenths(1)),
            letter_sets: Cache::new(tenths(1)),
            counts: MaskCounts::default(),
        }
    }

    #[inline]
    pub(super) fn gaps(&self, kind: BlankKind) -> &Gaps {
        &self.gaps[kind as usize]
    }

    /// The fuel to charge for taking the lexeme masks of so many `terminals` at `pos`. Each is
    /// charged as a full scan, cached or not, so that limits do not depend on the cache. The first
    /// is free, since nearly every step needs one.
    pub(super) fn moves_to_scan(&self, terminals: usize, pos: TriePos) -> usize {
        let under = self.vocabulary.trie().under(pos.node).len();
        let tokens = if pos == TriePos::ROOT { self.vocabulary.width() } else { under };
        terminals.saturating_sub(1) * (tokens / TOKENS_PER_MOVE)
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.dependent.size_bytes()
            + self.strings.size_bytes()
            + self.numbers.size_bytes()
            + self.letter_sets.size_bytes()
    }
}

fn style_blanks() -> Arc<Dfa> {
    let meter = AutomatonMeter::default();
    let any_run = Language::from_pattern(r"^[ \t\n]*$", &meter).expect("the pattern is valid");
    let bounded = any_run.dfa.with_length(Counts::at_most(MAX_BLANKS), &meter);
    Arc::new(bounded.expect("the automaton is small"))
}
