//! Slots.

use super::NodeId;
use crate::util::byte_set::ByteSet;
use crate::util::id::id;

id! {
    /// A listed key, by its place in [`Object::names`]; or, after those, a region of other keys.
    SlotId
}

/// Clauses are numbered by bytes.
pub(crate) type ClauseSet = ByteSet;
pub(crate) const MAX_CLAUSES: usize = 256;

/// The values of one key that meet the same clauses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueChoice {
    pub(crate) node: NodeId,
    pub(crate) meets: ClauseSet,
}

#[derive(Debug)]
pub(crate) struct SlotPlan {
    pub(crate) value: NodeId,
    /// The parts of `value`, if a clause mentions the slot.
    pub(crate) choices: Vec<ValueChoice>,
    pub(crate) met_by_absence: ClauseSet,
    pub(crate) required: bool,
    /// Whether the slots after this one wait until it is written.
    pub(crate) blocks_later: bool,
    /// How many keys the slot stands for, at least.
    pub(crate) capacity: u32,
}

impl SlotPlan {
    pub(crate) fn is_usable(&self, is_usable: &impl Fn(NodeId) -> bool) -> bool {
        if self.choices.is_empty() {
            is_usable(self.value)
        } else {
            self.choices.iter().any(|choice| is_usable(choice.node))
        }
    }
}
