//! The compiled form of a schema: immutable tables that the machine runs. It knows nothing of JSON
//! Schema's keywords or of tokens.
//!
//! A [`Node`] is a set of JSON values. It lists its scalars, and the kinds of [`Array`] and
//! [`Object`] that it allows, whose items and members are nodes again. So
//! `{"type": "array", "items": {"type": "integer"}}` is two nodes and one array. A recursive schema
//! is a cycle of nodes.
//!
//! Invariants, which `json::lower` establishes:
//! - The root has a finite value, and so has every node that an array or object offers. A text that
//!   follows the tables can therefore be finished, unless it has used up keys or unique items. See
//!   [`Automaton::can_run_out`].
//! - Node 0 is the empty set, [`NodeId::NOTHING`].
//! - Nothing changes after lowering, except that [`Costs`] are filled in on first use.

mod array;
mod clauses;
mod costs;
mod members;
mod object;
mod punctuation;
mod slot;

use std::sync::{Arc, OnceLock};

pub(crate) use array::{Array, ArrayPlan, ItemChoice, TallyState};
pub(crate) use costs::{Costs, Estimator};
pub(crate) use object::{Keys, Object, ObjectPlan, Progress};
pub(crate) use slot::{ClauseSet, MAX_CLAUSES, SlotId, SlotPlan, ValueChoice};

use crate::json::spelling::{SiteId, SiteTable, Spelling};
use crate::lexeme::{
    Alphabet, BlankKind, BlankLimit, BoundedString, Coverage, Encoding, LiteralCosts, Literals,
    NumberLexeme,
};
use crate::util::byte_set::ByteSet;
use crate::util::cost::{ByEstimate, Cost};
use crate::util::id::id;

/// The values that JSON spells as bare words.
pub(crate) const WORDS: [&[u8]; 3] = [b"null", b"true", b"false"];

id! {
    /// A set of values.
    NodeId
}
id!(StringId);
id!(ArrayId);
id!(ObjectId);

impl NodeId {
    /// The empty set.
    pub(crate) const NOTHING: Self = Self::new(0);
}

#[derive(Debug)]
pub(crate) struct Automaton {
    pub(crate) root: NodeId,
    pub(crate) nodes: Vec<Node>,
    pub(crate) strings: Vec<BoundedString>,
    pub(crate) arrays: Vec<Array>,
    pub(crate) objects: Vec<Object>,
    pub(crate) blanks: BlankLimit,
    pub(crate) alphabet: Alphabet,
    /// What the schema needs that the vocabulary cannot write in the usual way.
    pub(crate) coverage: Coverage,
    /// `None` if the values are written as JSON.
    pub(crate) spelling: Option<Arc<Spelling>>,
    /// Whether the tables can offer a key or item whose every completion has already been written.
    /// That takes `uniqueItems`, or unlisted keys from a language that may be finite. The machine
    /// then has to search: see `machine/search.rs`.
    pub(crate) can_run_out: bool,
    /// Worked out when a token budget first needs them.
    pub(crate) costs: OnceLock<Option<Costs>>,
}

/// A set of values: those allowed for one property, one item or the root.
#[derive(Debug, Default)]
pub(crate) struct Node {
    /// The bytes that may begin one. `n`, `t` and `f` stand for `null`, `true` and `false`.
    pub(crate) first: ByteSet,
    /// The part of the spelling that writes these values. `None` if they are plain JSON.
    pub(crate) site: Option<SiteId>,
    pub(crate) numbers: Option<Box<NumberLexeme>>,
    /// Strings from `enum` and `const`, each with its closing quote.
    pub(crate) literals: Literals,
    /// The regular languages of its other strings.
    pub(crate) strings: Vec<StringId>,
    pub(crate) arrays: Vec<ArrayId>,
    pub(crate) objects: Vec<ObjectId>,
}

impl Automaton {
    #[inline]
    pub(crate) fn node(&self, id: NodeId) -> &Node {
        &self.nodes[id.index()]
    }

    #[inline]
    pub(crate) fn string(&self, id: StringId) -> &BoundedString {
        &self.strings[id.index()]
    }

    #[inline]
    pub(crate) fn array(&self, id: ArrayId) -> &Array {
        &self.arrays[id.index()]
    }

    #[inline]
    pub(crate) fn object(&self, id: ObjectId) -> &Object {
        &self.objects[id.index()]
    }

    /// How quoted strings are escaped.
    #[inline]
    pub(crate) fn quoting(&self) -> Encoding {
        match &self.spelling {
            Some(spelling) if spelling.quoting == Encoding::Python => Encoding::Python,
            _ => Encoding::Json,
        }
    }

    pub(crate) fn site(&self, node: &Node) -> Option<&SiteTable> {
        Some(self.spelling.as_ref()?.site(node.site?))
    }

    /// The cost of the quote that closes one of the node's strings. A raw string has none: its
    /// terminator is counted with the spelling's text.
    pub(crate) fn closing_quote(&self, node: &Node) -> Cost {
        Cost(self.site(node).is_none_or(|site| site.encoding.is_quoted()).into())
    }

    /// Which bytes count as whitespace between lexemes.
    #[inline]
    pub(crate) fn blank_kind(&self) -> BlankKind {
        self.blanks.kind
    }

    /// The memory that the automaton holds. Lexemes count in full, though other automata may share
    /// them.
    pub(crate) fn size_bytes(&self) -> usize {
        // What a token budget may add for each node.
        let costs = size_of::<LiteralCosts>() + size_of::<ByEstimate<Cost>>();
        let node = |node: &Node| {
            let lists = node.strings.len() + node.arrays.len() + node.objects.len();
            let numbers = node
                .numbers
                .as_ref()
                .map_or(0, |lexeme| size_of::<NumberLexeme>() + lexeme.set().size_bytes());
            size_of::<Node>()
                + costs
                + lists * size_of::<u32>()
                + numbers
                + node.literals.size_bytes()
        };
        (self.nodes.iter().map(node))
            .chain(
                self.strings
                    .iter()
                    .map(|string| size_of::<BoundedString>() + string.lexeme.size_bytes()),
            )
            .chain(self.arrays.iter().map(Array::size_bytes))
            .chain(
                self.objects.iter().map(|object| object.size_bytes() + size_of::<LiteralCosts>()),
            )
            .chain([size_of::<Self>(), self.coverage.size_bytes()])
            .sum()
    }
}
