//! Opens the closed objects that their named keys cannot satisfy.
//!
//! `{"properties": {"a": {}}, "minProperties": 2}` names one key and needs two. Whether that is so
//! can depend on which other nodes hold a value, so objects are first drafted closed. Those that
//! turn out to be empty are drafted again with a wider [`KeyScope`], until none is left to widen.

use std::rc::Rc;

use foldhash::HashSet;

use super::draft::{ArrayDraft, Draft, KeyScope};
use super::inhabit::Inhabited;
use super::variety::Census;
use super::{Lowering, Result};
use crate::json::automaton::{NodeId, ObjectId};

impl<'a> Lowering<'a> {
    /// The objects to draft again, each with its next scope.
    pub(super) fn objects_to_widen(
        &mut self,
        draft: &Draft<'a>,
        found: &Inhabited,
    ) -> Result<Vec<(ObjectId, KeyScope)>> {
        let mut stuck = self.stuck_objects(draft, found);
        if stuck.is_empty() {
            let scarce = self.objects_in_scarce_items(draft, found);
            return Ok(scarce.into_iter().map(|id| (id, KeyScope::All)).collect());
        }
        // An object may be empty only because one inside it is. Those that would be empty whatever
        // their values go first, since the others may then not need widening.
        let nodes = (0..draft.nodes.len()).map(|index| index != NodeId::NOTHING.index()).collect();
        let optimistic = Inhabited { nodes, arrays: Vec::new(), objects: Vec::new() };
        let mut short_of_keys = Vec::new();
        for &id in &stuck {
            if !self.has_keys(draft, id.index(), &optimistic)? {
                short_of_keys.push(id);
            }
        }
        if !short_of_keys.is_empty() {
            stuck = short_of_keys;
        }
        Ok(stuck.into_iter().map(|id| (id, draft.objects[id.index()].scope.wider())).collect())
    }

    /// Drafts an object again. Its id stays the same.
    pub(super) fn widen(&mut self, id: ObjectId, scope: KeyScope) -> Result<()> {
        let old = &self.draft.objects[id.index()];
        let (shape, origin) = (Rc::clone(&old.shape), old.origin);
        self.site = old.site;
        match self.draft_object(&shape, scope, origin)? {
            Some(wider) => self.draft.objects[id.index()] = wider,
            None => self.draft.objects[id.index()].scope = KeyScope::All,
        }
        Ok(())
    }

    /// The empty objects that more keys might fill.
    ///
    /// A negation splits an object into alternatives, and some of those differ from a rival only
    /// by an unnamed key. They are wanted only where no other object is offered.
    fn stuck_objects(&self, draft: &Draft<'a>, found: &Inhabited) -> Vec<ObjectId> {
        let mut stuck = Vec::new();
        for node in &draft.nodes {
            let has_object = node.objects.iter().any(|id| found.objects[id.index()]);
            stuck.extend(node.objects.iter().filter(|id| {
                let object = &draft.objects[id.index()];
                let asks_for_count = |&rule| self.shapes.object_rule(rule).size.min > 0;
                !found.objects[id.index()]
                    && object.scope != KeyScope::All
                    && (object.plan.clause_count > 0 || object.plan.size.min > 0)
                    && (!has_object || object.shape.rules.iter().any(asks_for_count))
            }));
        }
        stuck.sort_unstable();
        stuck.dedup();
        stuck
    }

    /// The closed objects within items that have too few distinct values for `uniqueItems`.
    fn objects_in_scarce_items(&self, draft: &Draft<'a>, found: &Inhabited) -> Vec<ObjectId> {
        let is_scarce = |&&(node, needed): &&(NodeId, u32)| {
            found.is_usable(node)
                && Census::new(draft, found, self.lexicon).variety(node, needed).at_least < needed
        };
        let empty = draft.arrays.iter().zip(&found.arrays).filter(|(_, has_value)| !**has_value);
        let needs = empty.flat_map(|(ArrayDraft { needs, .. }, _)| needs);
        let mut waiting: Vec<_> = needs.filter(is_scarce).map(|&(node, _)| node).collect();
        let (mut seen, mut objects) = (HashSet::default(), Vec::new());
        while let Some(node) = waiting.pop() {
            if !seen.insert(node) {
                continue;
            }
            let node = &draft.nodes[node.index()];
            for array in node.arrays.iter().map(|id| &draft.arrays[id.index()]) {
                waiting.extend(array.plan.items.iter().flatten().map(|choice| choice.node));
            }
            for &id in &node.objects {
                let object = &draft.objects[id.index()];
                if object.scope != KeyScope::All {
                    objects.push(id);
                    continue;
                }
                for slot in &object.plan.slots {
                    waiting.push(slot.value);
                    waiting.extend(slot.choices.iter().map(|choice| choice.node));
                }
            }
        }
        objects.sort_unstable();
        objects.dedup();
        objects
    }
}
