//! The automaton as first built, and the record of which of its parts have a value.
//!
//! Invariant: ids index the lists of [`Unpruned`] and of [`NonEmpty`] alike. Pruning renumbers
//! arrays and objects, but not nodes or strings.

use std::rc::Rc;

use crate::json::automaton::{ArrayPlan, Node, NodeId, ObjectPlan, SlotId, StringId};
use crate::json::schema::rules::RuleId;
use crate::json::shape::ObjectShape;
use crate::json::spelling::SiteId;
use crate::lexeme::{BoundedString, Literals};

/// An automaton that may still have branches that nothing satisfies.
#[derive(Default)]
pub(super) struct Unpruned<'a> {
    pub(super) nodes: Vec<Node>,
    pub(super) strings: Vec<BoundedString>,
    pub(super) arrays: Vec<UnprunedArray>,
    pub(super) objects: Vec<UnprunedObject<'a>>,
}

pub(super) struct UnprunedArray {
    pub(super) plan: ArrayPlan,
    /// Under `uniqueItems`, how many distinct values each of these nodes must have, so that the
    /// required items cannot run out.
    pub(super) needs: Vec<(NodeId, u32)>,
    /// Whether too few values prove the array empty. Otherwise `needs` is only a sufficient
    /// condition.
    pub(super) needs_are_exact: bool,
    /// The rule that errors point to.
    pub(super) origin: RuleId,
}

pub(super) struct UnprunedObject<'a> {
    pub(super) shape: Rc<ObjectShape<'a>>,
    pub(super) scope: KeyScope,
    pub(super) site: Option<SiteId>,
    pub(super) plan: ObjectPlan,
    pub(super) names: Literals,
    pub(super) regions: Vec<(SlotId, StringId)>,
    pub(super) origin: RuleId,
}

/// Which of an object's valid keys are offered.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd)]
pub(super) enum KeyScope {
    /// Those that it names, or describes by a pattern.
    Named,
    /// Also the keys that its negations mention, such as those of a `oneOf`'s other branches.
    Listed,
    All,
}

impl KeyScope {
    pub(super) fn wider(self) -> Self {
        if self == Self::Named { Self::Listed } else { Self::All }
    }
}

/// Which nodes and containers have been found to hold a value.
#[derive(Default)]
pub(super) struct NonEmpty {
    pub(super) nodes: Vec<bool>,
    pub(super) arrays: Vec<bool>,
    pub(super) objects: Vec<bool>,
    /// The item nodes that have too few distinct values for an array with `uniqueItems`, which is
    /// therefore not among `arrays`.
    pub(super) short_of_values: Vec<NodeId>,
}

impl NonEmpty {
    pub(super) fn is_usable(&self, node: NodeId) -> bool {
        self.nodes[node.index()]
    }
}
