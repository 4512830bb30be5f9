//! Finds which nodes have a finite value, and drops the rest.
//!
//! This is the usual test for a grammar's productive rules. Nodes with a scalar are non-empty. An
//! array or object is non-empty once it can be built from non-empty nodes, and that repeats until
//! nothing changes. An object that requires itself as a property is never marked.
//!
//! Invariant: marks are only ever added, so the search ends.

use std::sync::OnceLock;

use super::array::UNSUPPORTED_REPEATS;
use super::distinct::ValueCounter;
use super::unpruned::{NonEmpty, Unpruned};
use super::{Lowering, Result};
use crate::error::CompileErrorKind;
use crate::json::automaton::{Array, ArrayId, Automaton, Keys, NodeId, Object, ObjectId};
use crate::util::{counts::Counts, fuel::Fuel};

/// A safety limit on the search that shows an object's clauses can be met. It is listed in
/// `docs/limits.md`.
const MAX_SEARCH_MOVES: usize = 2_000_000;

enum ArrayOutcome {
    Built(Array),
    Empty,
    /// The array may have values, but cannot be shown free of dead ends. More non-empty nodes or
    /// wider objects may still change that. If they do not, the schema is refused with this error.
    Unproven(CompileErrorKind),
}

impl Lowering<'_> {
    /// Builds the automaton from the parts that are non-empty.
    pub(super) fn prune(
        mut self,
        unpruned: Unpruned,
        found: &NonEmpty,
        root: NodeId,
    ) -> Result<Automaton> {
        let (mut arrays, mut array_ids) = (Vec::new(), Vec::new());
        for index in 0..unpruned.arrays.len() {
            let array = match self.build_array(&unpruned, index, found, &mut Vec::new())? {
                ArrayOutcome::Built(array) => Some(array),
                ArrayOutcome::Empty => None,
                ArrayOutcome::Unproven(kind) => {
                    return Err(self.shapes.error(unpruned.arrays[index].origin, kind));
                }
            };
            array_ids.push(array.is_some().then_some(ArrayId::new(arrays.len())));
            arrays.extend(array);
        }
        if !found.is_usable(root) {
            return Err(self
                .shapes
                .error(self.shapes.root_rule(), CompileErrorKind::Unsatisfiable));
        }
        let keys = (0..unpruned.objects.len())
            .map(|index| self.build_keys(&unpruned, index, found))
            .collect::<Result<Vec<_>>>()?;
        let Unpruned { mut nodes, mut strings, objects: unpruned_objects, .. } = unpruned;
        let (mut objects, mut object_ids) = (Vec::new(), Vec::new());
        for (keys, unpruned) in keys.into_iter().zip(unpruned_objects) {
            object_ids.push(keys.is_some().then_some(ObjectId::new(objects.len())));
            objects.extend(keys.map(|keys| Object {
                names: unpruned.names,
                regions: unpruned.regions,
                keys,
            }));
        }
        for node in &mut nodes {
            node.arrays = node.arrays.iter().filter_map(|id| array_ids[id.index()]).collect();
            node.objects = node.objects.iter().filter_map(|id| object_ids[id.index()]).collect();
            let brackets = [(b'[', node.arrays.len()), (b'{', node.objects.len())];
            node.first |= brackets
                .into_iter()
                .filter_map(|(bracket, count)| (count > 0).then_some(bracket))
                .collect();
        }
        debug_assert!(
            nodes
                .iter()
                .zip(&found.nodes)
                .all(|(node, &has_value)| node.first.is_empty() != has_value)
        );
        let mut key_languages =
            objects.iter().flat_map(|object| &object.regions).map(|(_, id)| &strings[id.index()]);
        let can_run_out = arrays.iter().any(|array| array.plan().unique)
            || key_languages.any(|keys| !keys.is_always_infinite());
        let (blanks, alphabet) = (self.options.blank_limit(), self.lexicon.alphabet().clone());
        self.shapes.spend(1, self.shapes.root_rule())?;
        nodes.shrink_to_fit();
        strings.shrink_to_fit();
        arrays.shrink_to_fit();
        objects.shrink_to_fit();
        Ok(Automaton {
            root,
            nodes,
            strings,
            arrays,
            objects,
            blanks,
            alphabet,
            coverage: self.lexicon.coverage.borrow().clone(),
            spelling: self.spelling.filter(|spelling| spelling.root().is_some()).cloned(),
            can_run_out,
            costs: OnceLock::new(),
        })
    }

    /// A node is numbered after the one that first refers to it, so going backwards needs few
    /// rounds.
    pub(super) fn find_non_empty(&mut self, unpruned: &Unpruned) -> Result<NonEmpty> {
        let mut found = NonEmpty {
            nodes: unpruned.nodes.iter().map(|node| !node.first.is_empty()).collect(),
            arrays: vec![false; unpruned.arrays.len()],
            objects: vec![false; unpruned.objects.len()],
            short_of_values: Vec::new(),
        };
        let mut is_stable = false;
        while !std::mem::replace(&mut is_stable, true) {
            self.shapes.spend(unpruned.nodes.len() / 4, self.shapes.root_rule())?;
            // Only the last round, which changes nothing, sees the final counts.
            let mut short_of_values = Vec::new();
            for (index, node) in unpruned.nodes.iter().enumerate().rev() {
                let mut has_value = found.nodes[index];
                for array in node.arrays.iter().map(|id| id.index()) {
                    if !found.arrays[array]
                        && let ArrayOutcome::Built(_) =
                            self.build_array(unpruned, array, &found, &mut short_of_values)?
                    {
                        (found.arrays[array], is_stable) = (true, false);
                    }
                    has_value |= found.arrays[array];
                }
                for object in node.objects.iter().map(|id| id.index()) {
                    if !found.objects[object] && self.has_keys(unpruned, object, &found)? {
                        (found.objects[object], is_stable) = (true, false);
                    }
                    has_value |= found.objects[object];
                }
                is_stable &= std::mem::replace(&mut found.nodes[index], has_value) == has_value;
            }
            found.short_of_values = short_of_values;
        }
        Ok(found)
    }

    /// Builds an array from the nodes that are non-empty so far. Item nodes with too few distinct
    /// values are added to `short_of_values`.
    fn build_array(
        &mut self,
        unpruned: &Unpruned,
        index: usize,
        found: &NonEmpty,
        short_of_values: &mut Vec<NodeId>,
    ) -> Result<ArrayOutcome> {
        let array = &unpruned.arrays[index];
        let choices = array.plan.items.iter().map(Vec::len).max().unwrap_or(0);
        self.shapes
            .spend(array.plan.items.len() + array.plan.table_size() * choices / 4, array.origin)?;
        let Some(built) = Array::new(&array.plan, |node| found.is_usable(node)) else {
            return Ok(ArrayOutcome::Empty);
        };
        let mut refusal = (built.plan().repeats && built.plan().length.is_bounded())
            .then_some(UNSUPPORTED_REPEATS);
        for &(node, needed) in array.needs.iter().filter(|(node, _)| found.is_usable(*node)) {
            let values = ValueCounter::new(unpruned, found, self.lexicon).count(node, needed);
            self.shapes.spend(1, array.origin)?;
            if values.at_least < needed {
                short_of_values.push(node);
                if values.is_exact && array.needs_are_exact {
                    return Ok(ArrayOutcome::Empty);
                }
                refusal = Some(UNSUPPORTED_FEW_VALUES);
            }
        }
        Ok(refusal.map_or(ArrayOutcome::Built(built), ArrayOutcome::Unproven))
    }

    /// Whether the object can be built from the nodes that are non-empty so far.
    pub(super) fn has_keys(
        &mut self,
        unpruned: &Unpruned,
        index: usize,
        found: &NonEmpty,
    ) -> Result<bool> {
        let object = &unpruned.objects[index];
        if object.plan.clause_count > 0 || object.plan.size != Counts::ANY {
            return Ok(self.build_keys(unpruned, index, found)?.is_some());
        }
        self.shapes.spend(object.plan.slots.len() / 8, object.origin)?;
        Ok(object.plan.slots.iter().all(|slot| !slot.required || found.is_usable(slot.value)))
    }

    fn build_keys(
        &mut self,
        unpruned: &Unpruned,
        index: usize,
        found: &NonEmpty,
    ) -> Result<Option<Keys>> {
        let object = &unpruned.objects[index];
        let mut fuel = Fuel(MAX_SEARCH_MOVES + 1);
        let keys = Keys::new(&object.plan, |node| found.is_usable(node), &mut fuel);
        let moves = MAX_SEARCH_MOVES + 1 - fuel.0;
        self.shapes.within_limit(
            moves,
            MAX_SEARCH_MOVES,
            "moves in the search for an object's keys",
            object.origin,
        )?;
        self.shapes.spend(object.plan.slots.len() + moves, object.origin)?;
        Ok(keys)
    }
}

const UNSUPPORTED_FEW_VALUES: CompileErrorKind = CompileErrorKind::Unsupported {
    keyword: "uniqueItems",
    reason: "the items that the array must have may run out of distinct values",
};
