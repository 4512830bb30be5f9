//! An automaton that may still hold branches that nothing satisfies.

use crate::json::automaton::{ArrayPlan, Node, NodeId, ObjectPlan, SlotId, StringId};
use crate::json::schema::rules::RuleId;
use crate::lexeme::{BoundedString, Literals};

#[derive(Default)]
pub(super) struct Draft {
    pub(super) nodes: Vec<Node>,
    pub(super) strings: Vec<BoundedString>,
    pub(super) arrays: Vec<ArrayDraft>,
    pub(super) objects: Vec<ObjectDraft>,
}

pub(super) struct ArrayDraft {
    pub(super) plan: ArrayPlan,
    /// How many distinct values some nodes must have, or unique items could run out.
    pub(super) needs: Vec<(NodeId, u32)>,
    /// Whether failing those needs leaves no array at all, or just no proof of one.
    pub(super) needs_are_exact: bool,
    pub(super) origin: RuleId,
}

pub(super) struct ObjectDraft {
    pub(super) plan: ObjectPlan,
    pub(super) names: Literals,
    pub(super) regions: Vec<(SlotId, StringId)>,
    pub(super) origin: RuleId,
}
