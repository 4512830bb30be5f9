//! Opens the closed objects that their named keys cannot satisfy.
//!
//! `{"properties": {"a": {}}, "minProperties": 2}` names one key and needs two. Whether an object
//! is short of keys can depend on which other nodes have a value, so objects are first lowered
//! closed. Those that turn out empty are lowered again with a wider [`KeyScope`], until none is
//! left to widen.
//!
//! Invariant: an object's scope only ever widens, at most twice, so this ends.

use std::rc::Rc;

use foldhash::HashSet;

use super::unpruned::{KeyScope, NonEmpty, Unpruned};
use super::{Lowering, Result};
use crate::json::automaton::{NodeId, ObjectId};

impl<'a> Lowering<'a> {
    /// The objects to lower again, each with its next scope.
    pub(super) fn objects_to_widen(
        &mut self,
        unpruned: &Unpruned<'a>,
        found: &NonEmpty,
    ) -> Result<Vec<(ObjectId, KeyScope)>> {
        let mut stuck = self.stuck_objects(unpruned, found);
        if stuck.is_empty() {
            let within_items = self.objects_short_of_values(unpruned, found);
            return Ok(within_items.into_iter().map(|id| (id, KeyScope::All)).collect());
        }
        // An object may be empty only because one inside it is. So first widen those that would be
        // empty even if every node had a value. The others may then need no widening.
        let nodes =
            (0..unpruned.nodes.len()).map(|index| index != NodeId::NOTHING.index()).collect();
        let all_non_empty = NonEmpty { nodes, ..NonEmpty::default() };
        let mut short_of_keys = Vec::new();
        for &id in &stuck {
            if !self.has_keys(unpruned, id.index(), &all_non_empty)? {
                short_of_keys.push(id);
            }
        }
        if !short_of_keys.is_empty() {
            stuck = short_of_keys;
        }
        Ok(stuck.into_iter().map(|id| (id, unpruned.objects[id.index()].scope.wider())).collect())
    }

    /// Lowers an object again with more keys. Its id stays the same.
    pub(super) fn widen(&mut self, id: ObjectId, scope: KeyScope) -> Result<()> {
        let old = &self.unpruned.objects[id.index()];
        debug_assert!(old.scope < scope);
        let (shape, origin) = (Rc::clone(&old.shape), old.origin);
        self.site = old.site;
        match self.lower_object(&shape, scope, origin)? {
            Some(wider) => self.unpruned.objects[id.index()] = wider,
            None => self.unpruned.objects[id.index()].scope = KeyScope::All,
        }
        Ok(())
    }

    /// The empty objects that more keys might make non-empty.
    ///
    /// A negation splits an object into alternatives, and some of those can escape the negated
    /// schema only through an unnamed key. They are widened only if their node has no other object,
    /// or if they have a `minProperties`.
    fn stuck_objects(&self, unpruned: &Unpruned<'a>, found: &NonEmpty) -> Vec<ObjectId> {
        let mut stuck = Vec::new();
        for node in &unpruned.nodes {
            let has_object = node.objects.iter().any(|id| found.objects[id.index()]);
            stuck.extend(node.objects.iter().filter(|id| {
                let object = &unpruned.objects[id.index()];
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
    fn objects_short_of_values(&self, unpruned: &Unpruned<'a>, found: &NonEmpty) -> Vec<ObjectId> {
        let mut waiting = found.short_of_values.clone();
        let (mut seen, mut objects) = (HashSet::default(), Vec::new());
        while let Some(node) = waiting.pop() {
            if !seen.insert(node) {
                continue;
            }
            let node = &unpruned.nodes[node.index()];
            for array in node.arrays.iter().map(|id| &unpruned.arrays[id.index()]) {
                waiting.extend(array.plan.items.iter().flatten().map(|choice| choice.node));
            }
            for &id in &node.objects {
                let object = &unpruned.objects[id.index()];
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
