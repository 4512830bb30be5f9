//! A lexeme's *lexeme mask*: the tokens that stay inside it from some state, and those that leave it.
//! It does not depend on the grammar around the lexeme, so it is found once and shared.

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
use crate::json::spelling::MAX_BLANKS;
use crate::lexeme::{Alphabet, BlankKind, Encoding, StringLexeme};
use crate::regular::{AutomatonMeter, Dfa, Language};
use crate::util::cache::Cache;
use crate::util::counts::Counts;
use crate::vocabulary::{TokenBits, TrieNode, Vocabulary};

/// A scan that takes a move's time passes about this many tokens.
const TOKENS_PER_MOVE: usize = 40;

/// A node of a trie, and how many bytes lead to it.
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

    /// The bytes that lead to a position in the vocabulary's own trie.
    pub(super) fn path(self, vocabulary: &Vocabulary) -> &[u8] {
        &vocabulary.text(vocabulary.trie().under(self.node)[0].token)[..self.depth]
    }
}

/// The tokens that may stand between lexemes, under one kind of whitespace.
pub(super) struct Gaps {
    pub(super) blanks: Blanks,
    /// Of the tokens that begin between lexemes.
    pub(super) from_root: PunctuationTrie,
    /// Of those that begin with a closing quote, from its node.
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

pub(super) struct LexemeMasks {
    pub(super) vocabulary: Vocabulary,
    pub(super) numerals: Numerals,
    gaps: [Gaps; BlankKind::ALL.len()],
    /// Any JSON string. The lexeme masks of others are parts of its own.
    free: StringLexeme,
    /// The longest run of blanks that any style allows between its elements.
    style_blanks: StringLexeme,
    dependent: Cache<u128, Arc<ContextDependent>>,
    strings: Cache<string::Key, Arc<StringMask>>,
    numbers: Cache<number::Key, Arc<NumberMask>>,
    classes: Cache<bulk::Key, Arc<TokenBits>>,
}

impl LexemeMasks {
    pub(super) fn new(vocabulary: Vocabulary, alphabet: Alphabet, cache_bytes: usize) -> Self {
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
            classes: Cache::new(tenths(1)),
        }
    }

    #[inline]
    pub(super) fn gaps(&self, kind: BlankKind) -> &Gaps {
        &self.gaps[kind as usize]
    }

    /// What to charge a step for the lexeme masks of reserved string terminals, cached or not. One is every
    /// step's due.
    pub(super) fn moves_to_scan(&self, terminals: usize, pos: TriePos) -> usize {
        let under = self.vocabulary.trie().under(pos.node).len();
        let tokens = if pos == TriePos::ROOT { self.vocabulary.width() } else { under };
        terminals.saturating_sub(1) * (tokens / TOKENS_PER_MOVE)
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.dependent.size_bytes()
            + self.strings.size_bytes()
            + self.numbers.size_bytes()
            + self.classes.size_bytes()
    }
}

fn style_blanks() -> Arc<Dfa> {
    let meter = AutomatonMeter::default();
    let any_run = Language::from_pattern(r"^[ \t\n]*$", &meter).expect("the pattern is valid");
    let bounded = any_run.dfa.with_length(Counts::at_most(MAX_BLANKS), &meter);
    Arc::new(bounded.expect("the automaton is small"))
}
