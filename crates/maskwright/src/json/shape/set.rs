//! A set of JSON values, kept apart by type.
//!
//! Invariant: `numbers` and `strings` are `None` when they are known to be empty.

use std::hash::Hash;
use std::rc::Rc;

use super::containers::{ArrayShape, ObjectShape};
use super::strings::StringSet;
use crate::json::schema::rules::Schema;
use crate::number::NumberSet;

/// The work of visiting one number or range, which takes decimal arithmetic. An estimate; check it
/// with the `limits` example.
pub(super) const STEPS_PER_NUMBER: usize = 5;

/// The union of its fields. Array shapes may overlap one another, and so may object shapes.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Shapes<'a> {
    pub(crate) null: bool,
    /// Indexed by the value.
    pub(crate) booleans: [bool; 2],
    pub(crate) numbers: Option<Rc<NumberSet>>,
    pub(crate) strings: Option<Rc<StringSet<'a>>>,
    pub(crate) arrays: Vec<Rc<ArrayShape>>,
    pub(crate) objects: Vec<Rc<ObjectShape<'a>>>,
}

impl<'a> Shapes<'a> {
    pub(super) fn any() -> Self {
        Self {
            null: true,
            booleans: [true; 2],
            numbers: Some(Rc::new(NumberSet::any())),
            strings: Some(Rc::new(StringSet::any())),
            arrays: vec![Rc::new(ArrayShape::ANY)],
            objects: vec![Rc::new(ObjectShape::ANY)],
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    pub(super) fn container_count(&self) -> usize {
        self.arrays.len() + self.objects.len()
    }

    /// The steps of work that it takes to visit every part.
    pub(crate) fn weight(&self) -> usize {
        let numbers = self.numbers.as_ref().map_or(0, |set| STEPS_PER_NUMBER * set.weight());
        self.container_count() + numbers + self.strings.as_ref().map_or(0, |set| set.weight())
    }

    /// The same values, in parts that have at most one array shape and one object shape each.
    pub(super) fn split(&self) -> impl Iterator<Item = Self> {
        (0..self.arrays.len().max(self.objects.len()).max(1)).map(|index| Self {
            arrays: self.arrays.get(index).cloned().into_iter().collect(),
            objects: self.objects.get(index).cloned().into_iter().collect(),
            ..if index == 0 { self.scalars() } else { Self::default() }
        })
    }

    /// What a rule about one type leaves of the other types. They all satisfy it, so they are all
    /// kept, or all dropped if it is negated. The caller replaces the field of the rule's own type.
    pub(super) fn other_types(&self, schema: Schema) -> Self {
        if schema.negated { Self::default() } else { self.clone() }
    }

    pub(super) fn scalars(&self) -> Self {
        Self {
            numbers: self.numbers.clone(),
            strings: self.strings.clone(),
            arrays: Vec::new(),
            objects: Vec::new(),
            ..*self
        }
    }

    /// The union of `parts`, each a subset of `self`. If one part has all that `self` has of a
    /// type, the other parts are ignored for that type, which keeps the result small.
    pub(super) fn union_of_parts(&self, parts: &[Self]) -> Self {
        let numbers: Vec<_> = parts.iter().filter_map(|part| part.numbers.as_ref()).collect();
        let strings: Vec<_> = parts.iter().filter_map(|part| part.strings.as_ref()).collect();
        Self {
            null: parts.iter().any(|part| part.null),
            booleans: [0, 1].map(|value| parts.iter().any(|part| part.booleans[value])),
            numbers: union_of_sets(self.numbers.as_ref(), &numbers, |sets| {
                NumberSet::union(sets.iter().map(|set| &***set))
            }),
            strings: union_of_sets(self.strings.as_ref(), &strings, |sets| {
                StringSet::union(sets.iter().map(|set| &***set))
            }),
            arrays: union_of_containers(&self.arrays, parts.iter().flat_map(|part| &part.arrays)),
            objects: union_of_containers(
                &self.objects,
                parts.iter().flat_map(|part| &part.objects),
            ),
        }
    }
}

fn union_of_sets<T: Eq>(
    whole: Option<&Rc<T>>,
    parts: &[&Rc<T>],
    union: impl FnOnce(&[&Rc<T>]) -> T,
) -> Option<Rc<T>> {
    match parts {
        [] => None,
        [only] => Some(Rc::clone(only)),
        _ if parts.contains(&whole?) => whole.cloned(),
        _ => Some(Rc::new(union(parts))),
    }
}

fn union_of_containers<'s, T: Eq + Hash + 's>(
    whole: &[Rc<T>],
    parts: impl Iterator<Item = &'s Rc<T>>,
) -> Vec<Rc<T>> {
    let mut shapes: Vec<_> = parts.cloned().collect();
    if let [only] = whole
        && shapes.contains(only)
    {
        return whole.to_vec();
    }
    if shapes.len() > 1 {
        let mut distinct = foldhash::HashSet::default();
        shapes.retain(|shape| distinct.insert(shape.clone()));
    }
    shapes
}
