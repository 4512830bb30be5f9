//! A lexeme's *reach*: the tokens that stay inside it from some state, and those that leave it.
//! It does not depend on the grammar around the lexeme, so it is found once and shared.

mod blanks;
mod bulk;
mod equivalence;
mod exits;
mod number;
mod scan;
mod skeleton;
mod stretch;
mod string;

use std::sync::Arc;

use self::blanks::Blanks;
use self::exits::Exits;
pub(super) use self::number::NumberReach;
use self::number::Numerals;
pub(super) use self::skeleton::{Bone, MIN_TOKENS_TO_POINT_TO, Skeleton};
pub(super) use self::string::{Exit, StringReach, held_past};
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
pub(super) struct Spot {
    pub(super) node: TrieNode,
    pub(super) depth: usize,
}

impl Spot {
    pub(super) const ROOT: Self = Self { node: TrieNode::ROOT, depth: 0 };

    pub(super) fn child(self, node: TrieNode) -> Self {
        Self { node, depth: self.depth + 1 }
    }

    /// The bytes that lead to a spot in the vocabulary's own trie.
    pub(super) fn path(self, vocabulary: &Vocabulary) -> &[u8] {
        &vocabulary.text(vocabulary.trie().under(self.node)[0].token)[..self.depth]
    }
}

/// The tokens that may stand between lexemes, under one kind of whitespace.
pub(super) struct Gaps {
    pub(super) blanks: Blanks,
    /// Of the tokens that begin between lexemes.
    pub(super) from_root: Skeleton,
    /// Of those that begin with a closing quote, from its node.
    pub(super) after_quote: Option<(TrieNode, Skeleton)>,
}

impl Gaps {
    fn new(vocabulary: &Vocabulary, kind: BlankKind) -> Self {
        let (trie, words) = (vocabulary.trie(), vocabulary.mask_words());
        let after = |node| (node, Skeleton::new(trie, Spot::ROOT.child(node), kind, true, words));
        Self {
            blanks: Blanks::new(vocabulary, kind),
            from_root: Skeleton::new(trie, Spot::ROOT, kind, false, words),
            after_quote: trie.child(TrieNode::ROOT, b'"').map(after),
        }
    }
}

pub(super) struct Reaches {
    pub(super) vocabulary: Vocabulary,
    pub(super) numerals: Numerals,
    gaps: [Gaps; BlankKind::ALL.len()],
    /// Any JSON string. The reaches of others are parts of its own.
    free: StringLexeme,
    /// The longest run of blanks that any style allows between its elements.
    style_blanks: StringLexeme,
    exits: Cache<u128, Arc<Exits>>,
    strings: Cache<string::Key, Arc<StringReach>>,
    numbers: Cache<number::Key, Arc<NumberReach>>,
    classes: Cache<bulk::Key, Arc<TokenBits>>,
}

impl Reaches {
    pub(super) fn new(vocabulary: Vocabulary, alphabet: Alphabet, cache_bytes: usize) -> Self {
        let tenths = |count| cache_bytes / 10 * count;
        Self {
            numerals: Numerals::new(&vocabulary),
            gaps: BlankKind::ALL.map(|kind| Gaps::new(&vocabulary, kind)),
            vocabulary,
            style_blanks: StringLexeme::new(style_blanks(), Encoding::Utf8, alphabet.clone()),
            free: StringLexeme::new(Dfa::any(), Encoding::Json, alphabet),
            exits: Cache::new(tenths(1)),
            strings: Cache::new(tenths(7)),
            numbers: Cache::new(tenths(1)),
            classes: Cache::new(tenths(1)),
        }
    }

    #[inline]
    pub(super) fn gaps(&self, kind: BlankKind) -> &Gaps {
        &self.gaps[kind as usize]
    }

    /// What to charge a step for the reaches of rival terminals, cached or not. One is every
    /// step's due.
    pub(super) fn moves_to_scan(&self, terminals: usize, spot: Spot) -> usize {
        let under = self.vocabulary.trie().under(spot.node).len();
        let tokens = if spot == Spot::ROOT { self.vocabulary.width() } else { under };
        terminals.saturating_sub(1) * (tokens / TOKENS_PER_MOVE)
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.exits.size_bytes()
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
