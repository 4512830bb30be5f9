//! The compiled form of a grammar: a recursive transition network.
//!
//! Each rule is a graph from a start point to an end point. An edge reads a terminal, calls a rule,
//! or reads nothing. A point plays the part of a dotted rule in Earley's algorithm, but a repeat is
//! a cycle and alternatives share their common prefix. For example, in
//! `root ::= "(" sum ")" | "(" ")"` one edge reads `(`, and leads to a point from which one edge
//! calls `sum` and another reads `)`.
//!
//! Invariants:
//! - From the target of every edge, the end of the rule can be reached. So the parser cannot enter
//!   a dead end.
//! - No edge leaves a rule's end point, and no edge calls the root.
//! - A terminal that can match the empty text has an empty edge beside it.
//! - A network is immutable, apart from the cost tables that are computed once on demand.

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
use crate::util::cost::{ByEstimate, Cost};
use crate::util::id::id;
use crate::vocabulary::{TokenId, TokenSet};

id! {
    /// A node in a rule's graph.
    PointId
}
id!(FixedId);
id!(TextId);
id!(TokensId);
id!(JsonId);

#[derive(Debug)]
pub(crate) struct Network {
    /// The start rule. No rule calls it.
    pub(crate) root: RuleId,
    points: Vec<Point>,
    /// By rule, its start and end points.
    rules: Vec<(PointId, PointId)>,
    /// Sorted by the point that they leave. Literals are not here but in `fixed`.
    edges: Vec<Edge>,
    pub(crate) fixed: Vec<Fixed>,
    pub(crate) texts: Vec<Text>,
    /// The texts that have `max_tokens`.
    pub(crate) token_limited: Vec<TextId>,
    pub(crate) tokens: Vec<Tokens>,
    pub(crate) json: Vec<JsonValue>,
    /// The tokens that spelled values use as part of their syntax.
    markers: Vec<TokenId>,
    /// Every terminal that can hold a non-ASCII character begins with one of these bytes. Masks use
    /// this to rule out most non-ASCII tokens without running the parser.
    pub(crate) non_ascii_starts: ByteSet,
    /// What the vocabulary cannot write, in the grammar and in its schemas.
    pub(crate) coverage: Coverage,
    /// Computed when a token budget first needs them. `None` if that took too much work.
    costs: OnceLock<Option<NetworkCosts>>,
}

#[derive(Debug)]
pub(crate) struct Point {
    pub(crate) rule: RuleId,
    edges: Range<u32>,
    /// The literals that can be read from here.
    pub(crate) fixed: Option<FixedId>,
    /// Whether the rule can end from here with no more text.
    pub(crate) is_nullable: bool,
    /// A superset of the bytes that can come next: the point's FIRST set, together with its rule's
    /// FOLLOW set if the rule can end here.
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

/// The literals that leave one point, sorted so that they can be read as a trie. None is empty.
#[derive(Debug)]
pub(crate) struct Fixed {
    from: PointId,
    pub(crate) literals: Literals,
    /// By literal, the point that it leads to.
    pub(crate) targets: Vec<PointId>,
}

/// A terminal that is a regular language.
#[derive(Debug)]
pub(crate) struct Text {
    pub(crate) string: BoundedString,
    /// A superset of the bytes that can follow it anywhere in the grammar.
    pub(crate) follow: ByteSet,
    /// Whether its maximum length is kept by a counter, although some byte can both continue it and
    /// follow it. Near the maximum, a token that is too long for it may then be valid as its end
    /// plus the start of the next terminal.
    pub(crate) counts_overlap: bool,
    pub(crate) max_tokens: Option<u32>,
    pub(crate) specials: Option<Arc<Specials>>,
}

/// A terminal that is any one token of a set.
#[derive(Debug)]
pub(crate) struct Tokens {
    pub(crate) set: Arc<TokenSet>,
    /// Whether the grammar lists these tokens, as `<[7]>` does and `<[^7]>` does not.
    is_named: bool,
}

impl Network {
    pub(crate) fn point_count(&self) -> usize {
        self.points.len()
    }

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

    /// Whether the grammar refers to this token explicitly.
    pub(crate) fn names(&self, token: TokenId) -> bool {
        self.tokens.iter().any(|tokens| tokens.is_named && tokens.set.contains(token))
            || self.markers.contains(&token)
    }

    /// Whether any terminal matches tokens by id.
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
            self.points.len() * size_of::<ByEstimate<Cost>>()
                + self.fixed.len() * size_of::<LiteralCosts>(),
            size_of_val(&self.json[..]),
            size_of_val(&self.edges[..]),
            size_of_val(&self.rules[..]),
        ])
        .sum()
    }
}
