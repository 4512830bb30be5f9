//! The slots of an object, and the clauses that their values meet.
//!
//! A *slot* is a key that the object lists by name, or a *region*: a set of unlisted keys that it
//! treats alike. `{"properties": {"a": {}}, "patternProperties": {"^x": {}}}` has a slot for `a`, a
//! region for keys that begin with `x` and, if the object is open, a region for the rest.
//!
//! Invariant: listed keys are numbered first, in sorted order, and regions after them.

use super::NodeId;
use crate::util::byte_set::ByteSet;
use crate::util::id::id;

id! {
    /// A listed key, by its index among the object's sorted names. Greater ids are regions.
    SlotId
}

/// A set of one object's clauses, by number. There are at most 256, so a [`ByteSet`] holds it.
pub(crate) type ClauseSet = ByteSet;
pub(crate) const MAX_CLAUSES: usize = 256;

/// Those values of one key that meet the same clauses. Under the clause "`a` is a string, or `b` is
/// present", `a` has two choices: strings, which meet it, and other values, which do not.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ValueChoice {
    pub(crate) node: NodeId,
    pub(crate) meets: ClauseSet,
}

/// A slot, before it is known which nodes are empty.
#[derive(Debug)]
pub(crate) struct SlotPlan {
    /// All its values. Unused if there are `choices`.
    pub(crate) value: NodeId,
    /// Its values, split by the clauses that they meet. Empty if no clause mentions the slot.
    pub(crate) choices: Vec<ValueChoice>,
    /// The clauses that hold if the key is left out.
    pub(crate) met_by_absence: ClauseSet,
    pub(crate) required: bool,
    /// Whether the slots after this one must wait until it is written. True of required keys under
    /// `KeyOrder::Declared`.
    pub(crate) blocks_later: bool,
    /// A lower bound on how many keys the slot stands for. It is 1 for a listed key.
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
