//! Finds the least set of nodes that hold a finite value, and drops everything else.

use std::sync::OnceLock;

use super::array::UNSUPPORTED_REPEATS;
use super::draft::Draft;
use super::variety::Census;
use super::{Lowering, Result};
use crate::error::CompileErrorKind;
use crate::json::automaton::{Array, ArrayId, Automaton, Keys, NodeId, Object, ObjectId};
use crate::util::{counts::Counts, fuel::Fuel};

/// Moves that the search for one object's keys may make.
const MAX_SEARCH_MOVES: usize = 2_000_000;

/// Which nodes and containers have been found to hold a value.
pub(super) struct Inhabited {
    pub(super) nodes: Vec<bool>,
    pub(super) arrays: Vec<bool>,
    pub(super) objects: Vec<bool>,
}

impl Inhabited {
    pub(super) fn is_usable(&self, node: NodeId) -> bool {
        self.nodes[node.index()]
    }
}

impl Lowering<'_> {
    pub(super) fn finish(
        mut self,
        draft: Draft,
        found: &Inhabited,
        root: NodeId,
    ) -> Result<Automaton> {
        let (mut arrays, mut array_ids) = (Vec::new(), Vec::new());
        for index in 0..draft.arrays.len() {
            let array = self.build_array(&draft, index, found, true)?;
            array_ids.push(array.is_some().then_some(ArrayId::new(arrays.len())));
            arrays.extend(array);
        }
        if !found.is_usable(root) {
            return Err(self
                .shapes
                .error(self.shapes.root_rule(), CompileErrorKind::Unsatisfiable));
        }
        let keys = (0..draft.objects.len())
            .map(|index| self.build_keys(&draft, index, found))
            .collect::<Result<Vec<_>>>()?;
        let Draft { mut nodes, mut strings, objects: drafts, .. } = draft;
        let (mut objects, mut object_ids) = (Vec::new(), Vec::new());
        for (keys, draft) in keys.into_iter().zip(drafts) {
            object_ids.push(keys.is_some().then_some(ObjectId::new(objects.len())));
            objects.extend(keys.map(|keys| Object {
                names: draft.names,
                regions: draft.regions,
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
        let mut key_languages =
            objects.iter().flat_map(|object| &object.regions).map(|(_, id)| &strings[id.index()]);
        let can_run_out = arrays.iter().any(|array| array.plan().unique)
            || key_languages.any(|keys| !keys.is_always_boundless());
        let (whitespace, alphabet) = (self.options.layout(), self.lexicon.alphabet().clone());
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
            whitespace,
            alphabet,
            coverage: self.lexicon.coverage.borrow().clone(),
            spelling: self.spelling.filter(|spelling| spelling.root().is_some()).cloned(),
            can_run_out,
            costs: OnceLock::new(),
        })
    }

    /// Nodes are numbered after one that holds them, so going backwards needs few rounds.
    pub(super) fn inhabit(&mut self, draft: &Draft) -> Result<Inhabited> {
        let mut found = Inhabited {
            nodes: draft.nodes.iter().map(|node| !node.first.is_empty()).collect(),
            arrays: vec![false; draft.arrays.len()],
            objects: vec![false; draft.objects.len()],
        };
        let mut is_settled = false;
        while !std::mem::replace(&mut is_settled, true) {
            self.shapes.spend(draft.nodes.len() / 4, self.shapes.root_rule())?;
            for (index, node) in draft.nodes.iter().enumerate().rev() {
                let mut has_value = found.nodes[index];
                for array in node.arrays.iter().map(|id| id.index()) {
                    if !found.arrays[array]
                        && self.build_array(draft, array, &found, false)?.is_some()
                    {
                        (found.arrays[array], is_settled) = (true, false);
                    }
                    has_value |= found.arrays[array];
                }
                for object in node.objects.iter().map(|id| id.index()) {
                    if !found.objects[object] && self.has_keys(draft, object, &found)? {
                        (found.objects[object], is_settled) = (true, false);
                    }
                    has_value |= found.objects[object];
                }
                is_settled &= std::mem::replace(&mut found.nodes[index], has_value) == has_value;
            }
        }
        Ok(found)
    }

    /// Until the search is `settled`, a doubt about the array only means "not yet".
    fn build_array(
        &mut self,
        draft: &Draft,
        index: usize,
        found: &Inhabited,
        settled: bool,
    ) -> Result<Option<Array>> {
        let array = &draft.arrays[index];
        let choices = array.plan.items.iter().map(Vec::len).max().unwrap_or(0);
        self.shapes
            .spend(array.plan.items.len() + array.plan.table_size() * choices / 4, array.origin)?;
        let Some(built) = Array::new(&array.plan, |node| found.is_usable(node)) else {
            return Ok(None);
        };
        let mut doubt = (built.plan().repeats && built.plan().length.is_bounded())
            .then_some(UNSUPPORTED_REPEATS);
        for &(node, needed) in array.needs.iter().filter(|(node, _)| found.is_usable(*node)) {
            let variety = Census::new(draft, found, self.lexicon).variety(node, needed);
            self.shapes.spend(1, array.origin)?;
            if variety.at_least < needed && variety.is_exact && array.needs_are_exact {
                return Ok(None);
            } else if variety.at_least < needed {
                doubt = Some(UNSUPPORTED_SCARCE_ITEMS);
            }
        }
        match doubt {
            Some(kind) if settled => Err(self.shapes.error(array.origin, kind)),
            Some(_) => Ok(None),
            None => Ok(Some(built)),
        }
    }

    pub(super) fn has_keys(
        &mut self,
        draft: &Draft,
        index: usize,
        found: &Inhabited,
    ) -> Result<bool> {
        let object = &draft.objects[index];
        if object.plan.clause_count > 0 || object.plan.size != Counts::ANY {
            return Ok(self.build_keys(draft, index, found)?.is_some());
        }
        self.shapes.spend(object.plan.slots.len() / 8, object.origin)?;
        Ok(object.plan.slots.iter().all(|slot| !slot.required || found.is_usable(slot.value)))
    }

    fn build_keys(
        &mut self,
        draft: &Draft,
        index: usize,
        found: &Inhabited,
    ) -> Result<Option<Keys>> {
        let object = &draft.objects[index];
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

const UNSUPPORTED_SCARCE_ITEMS: CompileErrorKind = CompileErrorKind::Unsupported {
    keyword: "uniqueItems",
    reason: "the items that the array must have may run out of distinct values",
};
