//! The compiled form of a grammar: for each rule, a graph whose edges are terminals and calls.
//!
//! Every edge leads somewhere that can be finished, so whatever the parser can reach is live.

mod ahead;
mod build;
mod distance;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

pub(crate) use distance::NetworkCosts;

use super::syntax::{JsonValue, RuleId, Specials};
use crate::lexeme::{BoundedString, Coverage, LiteralCosts, Literals};
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;
use crate::util::cost::{ByOutlook, Cost};
use crate::util::id::id;
use crate::vocabulary::{TokenId, TokenSet};

id! {
    /// A place in a rule.
    PointId
}
id!(FixedId);
id!(TextId);
id!(TokensId);
id!(JsonId);

#[derive(Debug)]
pub(crate) struct Network {
    /// Called by no other rule.
    pub(crate) root: RuleId,
    points: Vec<Point>,
    /// By rule, where it starts and where it ends. No edge leaves its end.
    rules: Vec<(PointId, PointId)>,
    /// In order of the point that they leave.
    edges: Vec<Edge>,
    pub(crate) fixed: Vec<Fixed>,
    pub(crate) texts: Vec<Text>,
    /// Those that have `max_tokens`.
    pub(crate) token_limited: Vec<TextId>,
    pub(crate) tokens: Vec<Tokens>,
    pub(crate) json: Vec<JsonValue>,
    /// Those that its spelled values hold.
    markers: Vec<TokenId>,
    /// Every terminal that can hold a character beyond ASCII begins with one of these bytes.
    pub(crate) non_ascii_starts: ByteSet,
    /// Its schemas' included.
    pub(crate) coverage: Coverage,
    /// Worked out when a token budget first needs them.
    costs: OnceLock<Option<NetworkCosts>>,
}

#[derive(Debug)]
pub(crate) struct Point {
    pub(crate) rule: RuleId,
    edges: Range<u32>,
    pub(crate) fixed: Option<FixedId>,
    /// Whether the rule can end with no more text.
    pub(crate) is_nullable: bool,
    /// At least the bytes that can come next, whoever called the rule.
    pub(crate) ahead: ByteSet,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Edge {
    from: PointId,
    pub(crate) label: Label,
    pub(crate) to: PointId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Label {
    Empty,
    Call(RuleId),
    Text(TextId),
    Tokens(TokensId),
    Json(JsonId),
}

/// The fixed texts that leave one point, as one trie. None is empty.
#[derive(Debug)]
pub(crate) struct Fixed {
    from: PointId,
    pub(crate) literals: Literals,
    /// Where each leads.
    pub(crate) targets: Vec<PointId>,
}

/// A regular language.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) string: BoundedString,
    /// At least the bytes that can follow it.
    pub(crate) follow: ByteSet,
    /// Whether it counts up to a maximum length, though some byte can both continue and follow it.
    pub(crate) counts_overlap: bool,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) specials: Option<Arc<Specials>>,
}

/// Any one of some tokens.
#[derive(Debug)]
pub(crate) struct Tokens {
    pub(crate) set: Arc<TokenSet>,
    /// Whether the grammar lists them, rather than the others.
    is_named: bool,
}

impl Network {
    #[inline]
    pub(crate) fn point(&self, id: PointId) -> &Point {
        &self.points[id.index()]
    }

    #[inline]
    pub(crate) fn edges(&self, id: PointId) -> &[Edge] {
        let Range { start, end } = self.point(id).edges;
        &self.edges[start as usize..end as usize]
    }

    #[inline]
    pub(crate) fn start(&self, rule: RuleId) -> PointId {
        self.rules[rule.index()].0
    }

    /// The rule that ends at the point, if one does.
    #[inline]
    pub(crate) fn ended(&self, id: PointId) -> Option<RuleId> {
        Some(self.point(id).rule).filter(|rule| self.rules[rule.index()].1 == id)
    }

    pub(crate) fn names(&self, token: TokenId) -> bool {
        self.tokens.iter().any(|tokens| tokens.is_named && tokens.set.contains(token))
            || self.markers.contains(&token)
    }

    #[inline]
    pub(crate) fn takes_whole_tokens(&self) -> bool {
        !self.tokens.is_empty() || !self.markers.is_empty()
    }

    /// Lexemes and schemas count in full, though other grammars may share them.
    pub(crate) fn size_bytes(&self) -> usize {
        let mut schemas: Vec<_> = self.json.iter().map(|json| &json.automaton).collect();
        schemas.sort_unstable_by_key(|automaton| Arc::as_ptr(automaton));
        schemas.dedup_by_key(|automaton| Arc::as_ptr(automaton));
        let fixed = self.fixed.iter().map(|fixed| {
            size_of::<Fixed>() + fixed.literals.size_bytes() + size_of_val(&fixed.targets[..])
        });
        (fixed.chain(
            self.texts.iter().map(|text| size_of::<Text>() + text.string.lexeme.size_bytes()),
        ))
        .chain(self.tokens.iter().map(|tokens| tokens.set.size_bytes()))
        .chain(schemas.into_iter().map(|automaton| automaton.size_bytes()))
        .chain([
            size_of::<Self>(),
            self.coverage.size_bytes(),
            size_of_val(&self.points[..]),
            // For the costs that a token budget may add.
            self.points.len() * size_of::<ByOutlook<Cost>>()
                + self.fixed.len() * size_of::<LiteralCosts>(),
            size_of_val(&self.json[..]),
            size_of_val(&self.edges[..]),
            size_of_val(&self.rules[..]),
        ])
        .sum()
    }
}
