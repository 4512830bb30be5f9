//! Turns an object shape into slots: one for each listed key, and one for each region of unlisted
//! keys. See `automaton/slot.rs`.
//!
//! Invariant: every key that a rule or a clause names is listed, even if it is forbidden, so that
//! the machine never takes it for a region's key.

use std::rc::Rc;

use foldhash::HashMap;

use super::unpruned::{KeyScope, UnprunedObject};
use super::{Lowering, Result};
use crate::error::CompileErrorKind;
use crate::json::automaton::{
    ClauseSet, MAX_CLAUSES, NodeId, ObjectPlan, SlotId, SlotPlan, StringId, ValueChoice,
};
use crate::json::options::KeyOrder;
use crate::json::schema::rules::{RuleId, Schema};
use crate::json::shape::{Claim, Key, ObjectShape, TermId, text_steps};
use crate::lexeme::Literals;
use crate::util::counts::Counts;

/// A language of at most this many keys is listed key by key, so that each is tracked exactly. Not
/// tuned. It decides which schemas are refused, so `docs/json-schema.md` states it.
pub(super) const MAX_KEYS_TO_LIST: usize = 256;
/// A region with this many keys is taken never to run out, since no output is that long.
const INEXHAUSTIBLE: u32 = 1 << 20;

/// The keys that an object lists, in order of appearance.
#[derive(Default)]
struct KeyList<'k> {
    entries: Vec<Entry<'k>>,
    positions: HashMap<&'k str, usize>,
}

struct Entry<'k> {
    name: &'k str,
    declared: bool,
    required: bool,
    /// The claims that name the key, each with the number of its clause.
    claims: Vec<(u8, Claim<'k>)>,
}

impl<'k> KeyList<'k> {
    fn entry(&mut self, name: &'k str) -> &mut Entry<'k> {
        let position = *self.positions.entry(name).or_insert(self.entries.len());
        if position == self.entries.len() {
            self.entries.push(Entry { name, declared: false, required: false, claims: Vec::new() });
        }
        &mut self.entries[position]
    }
}

/// Unlisted keys that the object treats alike.
struct Region {
    names: TermId,
    strings: Vec<StringId>,
}

impl<'a> Lowering<'a> {
    pub(super) fn lower_object(
        &mut self,
        whole: &Rc<ObjectShape<'a>>,
        scope: KeyScope,
        origin: RuleId,
    ) -> Result<Option<UnprunedObject<'a>>> {
        let lexicon = self.lexicon;
        let has_braces = lexicon.has_marks("{}");
        let most_keys = if !lexicon.has_marks("\":") {
            0
        } else if lexicon.has_marks(",") {
            u32::MAX
        } else {
            1
        };
        let size = whole.size.intersect(Counts::at_most(most_keys));
        let Some(mut shape) =
            self.shapes.simplify_clauses(whole)?.filter(|_| has_braces && !size.is_empty())
        else {
            return Ok(None);
        };
        let origin = shape.clauses.last().map_or(origin, |clause| clause.origin);
        self.shapes.within_limit(
            shape.clauses.len(),
            MAX_CLAUSES,
            "conditions on one object's keys",
            origin,
        )?;

        if scope == KeyScope::Named {
            self.shapes.declare_mentioned_keys(&mut shape);
        }
        let mut enumerated = Vec::new();
        let regions = self.regions(&shape, scope, &mut enumerated, origin)?;
        let is_open = !regions.is_empty();
        let (mut key_list, general_claims) = self.key_list(&shape);
        for name in &enumerated {
            key_list.entry(name);
        }
        self.shapes
            .spend(key_list.entries.iter().map(|entry| text_steps(entry.name)).sum(), origin)?;
        let (names, positions) = Literals::new(
            key_list.entries.iter().map(|entry| entry.name).zip(0..),
            |name, into| lexicon.spell(name, is_open, into),
        );

        let mut plan = ObjectPlan {
            slots: Vec::with_capacity(names.len() + regions.len()),
            listed: names.len(),
            order: vec![SlotId::new(0); names.len()],
            size,
            clause_count: shape.clauses.len(),
        };
        let mut named_keys = None;
        let listed = || key_list.entries.iter().map(|entry| entry.name);
        let writable =
            self.writable_keys(|spelling| listed().all(|key| spelling.is_plain_key(key)), origin)?;
        let is_ordered = self.options.key_order == KeyOrder::Declared
            && !self.spelling.is_some_and(|spelling| spelling.sorts_keys);
        for position in positions {
            let Entry { name, declared, required, ref claims } = key_list.entries[position];
            let mut slot = self.slot(&shape, Key::Named(name), claims, &general_claims)?;
            let is_offered = declared
                || required
                || scope != KeyScope::Named
                || named_keys.get_or_insert_with(|| self.shapes.named_keys(&shape)).contains(name)
                || self.shapes.describes(&shape, Key::Named(name))?;
            if !is_offered || !writable.contains(name, is_open, lexicon) {
                (slot.value, slot.choices) = (NodeId::NOTHING, Vec::new());
            }
            let blocks_later = declared && required && is_ordered;
            plan.order[position] = SlotId::new(plan.slots.len());
            plan.slots.push(SlotPlan { required, blocks_later, ..slot });
        }
        let mut languages = Vec::new();
        for region in regions {
            let id = SlotId::new(plan.slots.len());
            let mut slot = self.slot(&shape, Key::Unnamed(region.names), &[], &general_claims)?;
            // If only some values meet a clause, the model could spend every key of the region on
            // other values, and be left with no way to meet it.
            let can_be_wasted = slot.choices.windows(2).any(|pair| pair[0].meets != pair[1].meets);
            let wanted = size.min.saturating_add(if can_be_wasted {
                INEXHAUSTIBLE
            } else {
                1 + names.len() as u32
            });
            slot.capacity = if size.min > 0 || !slot.choices.is_empty() {
                self.capacity(&region, &key_list, wanted)
            } else {
                u32::MAX
            };
            if slot.capacity == 0 {
                continue;
            }
            if region.strings.len() > 1 && slot.capacity < size.min {
                return Err(self.shapes.error(origin, UNSUPPORTED_UNCOUNTED_KEYS));
            }
            if can_be_wasted && slot.capacity < INEXHAUSTIBLE {
                return Err(self.shapes.error(origin, UNSUPPORTED_FEW_KEYS));
            }
            languages.extend(region.strings.iter().map(|&string| (id, string)));
            plan.order.push(id);
            plan.slots.push(slot);
        }
        Ok(Some(UnprunedObject {
            shape: whole.clone(),
            scope,
            site: self.site,
            plan,
            names,
            regions: languages,
            origin,
        }))
    }

    /// The keys that the shape names. Also returns the claims that name no key, each with the
    /// number of its clause.
    fn key_list<'k>(&self, shape: &ObjectShape<'a>) -> (KeyList<'k>, Vec<(u8, Claim<'k>)>)
    where
        'a: 'k,
    {
        let (mut key_list, mut general_claims) = (KeyList::default(), Vec::new());
        for &rule in &shape.rules {
            let properties = &self.shapes.object_rule(rule).properties;
            key_list.positions.reserve(properties.len());
            key_list.entries.reserve(properties.len());
            properties.iter().for_each(|(name, _)| key_list.entry(name).declared = true);
        }
        self.shapes
            .required_keys(shape)
            .into_iter()
            .for_each(|name| key_list.entry(name).required = true);
        for fact in &shape.facts {
            key_list.entry(fact.name);
        }
        for (index, clause) in shape.clauses.iter().enumerate() {
            for &claim in clause.claims.iter() {
                match claim {
                    Claim::Absent(name) | Claim::Present(name, _) => {
                        key_list.entry(name).claims.push((index as u8, claim))
                    }
                    Claim::Matching { .. } | Claim::Additional { .. } => {
                        general_claims.push((index as u8, claim))
                    }
                }
                if let Claim::Additional { to, .. } = claim {
                    for (name, _) in &self.shapes.object_rule(to).properties {
                        key_list.entry(name);
                    }
                }
            }
        }
        (key_list, general_claims)
    }

    /// The regions of unlisted keys that are offered. A language with few keys makes no region: its
    /// keys are added to `enumerated`, to be listed.
    fn regions(
        &mut self,
        shape: &ObjectShape<'a>,
        scope: KeyScope,
        enumerated: &mut Vec<String>,
        origin: RuleId,
    ) -> Result<Vec<Region>> {
        let mut regions = Vec::new();
        for names in self.shapes.regions(shape)? {
            let key = Key::Unnamed(names);
            if scope != KeyScope::All && !self.shapes.describes(shape, key)?
                || self.shapes.value_of(shape, key)? == TermId::NOTHING
            {
                continue;
            }
            let Some(set) = self.shapes.expand(names)?.strings.clone() else { continue };
            self.shapes.spend(set.literals.iter().map(|name| text_steps(name)).sum(), origin)?;
            enumerated.extend(set.literals.iter().map(|&name| name.to_owned()));
            let mut strings = Vec::new();
            for language in
                set.languages(self.lexicon).map_err(|error| self.shapes.error(origin, error))?
            {
                let (language, encoding) = self.unlisted_keys(language, origin)?;
                let members =
                    |meter: &_| language.dfa.members(language.length, MAX_KEYS_TO_LIST, meter);
                match self.lexicon.enumerate(members) {
                    Some(members) => enumerated.extend(members),
                    None => strings.extend(self.string(language, encoding, origin)?),
                }
            }
            regions.extend((!strings.is_empty()).then_some(Region { names, strings }));
        }
        Ok(regions)
    }

    /// The slot for a key, with its values split by the clauses that they meet.
    fn slot(
        &mut self,
        shape: &ObjectShape<'a>,
        key: Key<'_>,
        own_claims: &[(u8, Claim<'_>)],
        general_claims: &[(u8, Claim<'_>)],
    ) -> Result<SlotPlan> {
        let value = self.shapes.value_of(shape, key)?;
        let mut met_by_absence = ClauseSet::EMPTY;
        let (mut schemas, mut clauses): (Vec<Schema>, Vec<u8>) = Default::default();
        for &(clause, claim) in own_claims.iter().chain(general_claims) {
            match claim {
                _ if !self.shapes.concerns(claim, key)? => {}
                Claim::Absent(_) => met_by_absence.insert(clause),
                Claim::Present(_, schema)
                | Claim::Matching { value: schema, .. }
                | Claim::Additional { value: schema, .. } => {
                    schemas.push(schema);
                    clauses.push(clause);
                }
            }
        }
        let mut slot = SlotPlan {
            value: NodeId::NOTHING,
            choices: Vec::new(),
            met_by_absence,
            required: false,
            blocks_later: false,
            capacity: 1,
        };
        if schemas.is_empty() && met_by_absence.is_empty() {
            slot.value = self.node(value);
            return Ok(slot);
        }
        for variant in self.shapes.variants(value, &schemas)? {
            let meets = variant.satisfied.iter().map(|&index| clauses[index]).collect();
            slot.choices.push(ValueChoice { node: self.node_within(variant.term, value), meets });
        }
        Ok(slot)
    }

    /// A lower bound on the region's keys that are not listed. It counts only the largest of the
    /// region's languages, and stops at `wanted`.
    fn capacity(&self, region: &Region, key_list: &KeyList<'_>, wanted: u32) -> u32 {
        let unlisted = |id: &StringId| {
            let language = self.unpruned.strings[id.index()].language();
            let names = key_list.entries.iter().map(|entry| entry.name);
            let names = names.take_while(|name| self.shapes.charge(text_steps(name)));
            let listed = names.filter(|name| language.contains(name)).count() as u32;
            let cap = wanted.saturating_add(listed);
            self.lexicon.enumerate(|meter| language.dfa.count(language.length, cap, meter)) - listed
        };
        region.strings.iter().map(unlisted).max().unwrap_or(0)
    }
}

const UNSUPPORTED_FEW_KEYS: CompileErrorKind = CompileErrorKind::Unsupported {
    keyword: "patternProperties",
    reason: "a negation needs one of between 257 and a million possible keys, which could run out",
};

const UNSUPPORTED_UNCOUNTED_KEYS: CompileErrorKind = CompileErrorKind::Unsupported {
    keyword: "minProperties",
    reason: "it needs more keys than any one of several overlapping sets of names has",
};
