//! Finds the least set of nodes that hold a finite value, and drops everything else.

use super::array::UNSUPPORTED_REPEATS;
use super::draft::Draft;
use super::variety::Census;
use super::{Lowering, Result};
use crate::error::CompileErrorKind;
use crate::json::automaton::{Array, ArrayId, Automaton, Fuel, Keys, NodeId, Object, ObjectId};

/// Moves that the search for one object's keys may make.
const MAX_SEARCH_MOVES: usize = 2_000_000;

/// When each node and container was found to hold a value, if it has been.
pub(super) struct Ranks {
    pub(super) nodes: Vec<Option<u32>>,
    pub(super) arrays: Vec<Option<u32>>,
    pub(super) objects: Vec<Option<u32>>,
}

impl Ranks {
    pub(super) fn is_usable(&self, node: NodeId) -> bool {
        self.nodes[node.index()].is_some()
    }
}

impl Lowering<'_> {
    pub(super) fn finish(mut self, root: NodeId) -> Result<Automaton> {
        let draft = std::mem::take(&mut self.draft);
        let ranks = self.rank(&draft)?;
        let (mut arrays, mut array_ids) = (Vec::new(), Vec::new());
        for index in 0..draft.arrays.len() {
            let array = self.build_array(&draft, index, &ranks, true)?;
            array_ids.push(array.is_some().then_some(ArrayId::new(arrays.len())));
            arrays.extend(array);
        }
        if !ranks.is_usable(root) {
            return Err(self
                .shapes
                .error(self.shapes.root_rule(), CompileErrorKind::Unsatisfiable));
        }
        let keys = (0..draft.objects.len())
            .map(|index| self.build_keys(&draft, index, &ranks))
            .collect::<Result<Vec<_>>>()?;
        let Draft { mut nodes, strings, objects: drafts, .. } = draft;
        let (mut objects, mut object_ids) = (Vec::new(), Vec::new());
        for (keys, draft) in keys.into_iter().zip(drafts) {
            object_ids.push(keys.is_some().then_some(ObjectId::new(objects.len())));
            objects.extend(keys.map(|keys| Object {
                names: draft.names,
                regions: draft.regions,
                keys,
            }));
        }
        for (node, rank) in nodes.iter_mut().zip(&ranks.nodes) {
            node.rank = rank.unwrap_or(u32::MAX);
            node.simplest_opener = if node.arrays.iter().any(|id| ranks.arrays[id.index()] == *rank)
            {
                b'['
            } else {
                b'{'
            };
            node.arrays.sort_by_key(|id| ranks.arrays[id.index()].unwrap_or(u32::MAX));
            node.arrays = node.arrays.iter().filter_map(|id| array_ids[id.index()]).collect();
            node.objects.sort_by_key(|id| ranks.objects[id.index()].unwrap_or(u32::MAX));
            node.objects = node.objects.iter().filter_map(|id| object_ids[id.index()]).collect();
            node.first |= [(b'[', node.arrays.len()), (b'{', node.objects.len())]
                .into_iter()
                .filter(|kind| kind.1 > 0)
                .map(|kind| kind.0)
                .collect();
        }
        let mut key_languages =
            objects.iter().flat_map(|object| &object.regions).map(|(_, id)| &strings[id.index()]);
        let can_run_out = arrays.iter().any(|array| array.plan().unique)
            || key_languages.any(|keys| !keys.is_always_boundless());
        let (whitespace, alphabet) = (self.options.whitespace, *self.lexicon.alphabet());
        Ok(Automaton { root, nodes, strings, arrays, objects, whitespace, alphabet, can_run_out })
    }

    /// Nodes are numbered after one that holds them, so going backwards needs few rounds.
    fn rank(&mut self, draft: &Draft) -> Result<Ranks> {
        let mut ranks = Ranks {
            nodes: draft.nodes.iter().map(|node| (!node.first.is_empty()).then_some(0)).collect(),
            arrays: vec![None; draft.arrays.len()],
            objects: vec![None; draft.objects.len()],
        };
        let mut found = 0;
        loop {
            let found_before = found;
            for (index, node) in draft.nodes.iter().enumerate().rev() {
                let mut first = ranks.nodes[index];
                for array in node.arrays.iter().map(|id| id.index()) {
                    if ranks.arrays[array].is_none()
                        && self.build_array(draft, array, &ranks, false)?.is_some()
                    {
                        found += 1;
                        ranks.arrays[array] = Some(found);
                    }
                    first = first.into_iter().chain(ranks.arrays[array]).min();
                }
                for object in node.objects.iter().map(|id| id.index()) {
                    if ranks.objects[object].is_none() && self.has_keys(draft, object, &ranks)? {
                        found += 1;
                        ranks.objects[object] = Some(found);
                    }
                    first = first.into_iter().chain(ranks.objects[object]).min();
                }
                found += u32::from(first != ranks.nodes[index]);
                ranks.nodes[index] = first;
            }
            if found == found_before {
                return Ok(ranks);
            }
            self.shapes.spend(draft.nodes.len() / 4, self.shapes.root_rule())?;
        }
    }

    /// Until the ranks are `settled`, a doubt about the array only means "not yet".
    fn build_array(
        &mut self,
        draft: &Draft,
        index: usize,
        ranks: &Ranks,
        settled: bool,
    ) -> Result<Option<Array>> {
        let array = &draft.arrays[index];
        let choices = array.plan.items.iter().map(Vec::len).max().unwrap_or(0);
        self.shapes
            .spend(array.plan.items.len() + array.plan.table_size() * choices / 4, array.origin)?;
        let Some(built) = Array::new(&array.plan, |node| ranks.is_usable(node)) else {
            return Ok(None);
        };
        let mut doubt = (built.plan().repeats && built.plan().length.is_bounded())
            .then_some(UNSUPPORTED_REPEATS);
        for &(node, needed) in array.needs.iter().filter(|(node, _)| ranks.is_usable(*node)) {
            let mut census = Census::new(draft, ranks);
            let variety = census.variety(node, needed);
            self.shapes.spend(census.work(), array.origin)?;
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

    fn has_keys(&mut self, draft: &Draft, index: usize, ranks: &Ranks) -> Result<bool> {
        let object = &draft.objects[index];
        if object.plan.clause_count > 0 || object.plan.size != crate::util::counts::Counts::ANY {
            return Ok(self.build_keys(draft, index, ranks)?.is_some());
        }
        self.shapes.spend(object.plan.slots.len() / 8, object.origin)?;
        Ok(object.plan.slots.iter().all(|slot| !slot.required || ranks.is_usable(slot.value)))
    }

    fn build_keys(&mut self, draft: &Draft, index: usize, ranks: &Ranks) -> Result<Option<Keys>> {
        let object = &draft.objects[index];
        let mut fuel = Fuel(MAX_SEARCH_MOVES + 1);
        let keys = Keys::new(&object.plan, |node| ranks.is_usable(node), &mut fuel);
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
