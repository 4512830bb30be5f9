//! Turns rules into unions of typed shapes, with `not`, `oneOf` and the rest worked out.
//! Knows nothing of bytes or tokens.
//!
//! A shape may leave out a doubtful value, such as a leap second, but never holds an invalid one.
//! So a shape is never negated, and an empty one proves nothing about its rule: negation is
//! pushed down to the keywords, each of which knows what is safe on either side of it.

mod array;
mod clausal;
mod keys;
mod naming;
mod normalizer;
mod object;
mod one_of;
mod scalars;
mod strings;
mod terms;

use std::hash::Hash;
use std::rc::Rc;

pub(crate) use array::ArrayShape;
pub(crate) use keys::Key;
pub(crate) use normalizer::Normalizer;
pub(crate) use object::{Claim, ObjectShape};
pub(crate) use strings::StringSet;
pub(crate) use terms::TermId;

use crate::number::NumberSet;

/// Numbers are exact decimals, and cost more to visit than the other parts of a shape.
const STEPS_PER_NUMBER: usize = 5;

/// A set of JSON values, by type. The items and properties of containers are left as terms,
/// which is what lets recursion end.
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
    fn any() -> Self {
        Self {
            null: true,
            booleans: [true; 2],
            numbers: Some(Rc::new(NumberSet::any())),
            strings: Some(Rc::new(StringSet::any())),
            arrays: vec![Rc::new(ArrayShape::ANY)],
            objects: vec![Rc::new(ObjectShape::ANY)],
        }
    }

    fn is_empty(&self) -> bool {
        *self == Self::default()
    }

    fn container_count(&self) -> usize {
        self.arrays.len() + self.objects.len()
    }

    /// What it costs to visit every part.
    pub(crate) fn weight(&self) -> usize {
        let numbers = self.numbers.as_ref().map_or(0, |set| STEPS_PER_NUMBER * set.weight());
        self.container_count() + numbers + self.strings.as_ref().map_or(0, |set| set.weight())
    }

    /// The same values, in parts that have at most one array shape and one object shape each.
    fn split(&self) -> impl Iterator<Item = Self> {
        (0..self.arrays.len().max(self.objects.len()).max(1)).map(|index| Self {
            arrays: self.arrays.get(index).cloned().into_iter().collect(),
            objects: self.objects.get(index).cloned().into_iter().collect(),
            ..if index == 0 { self.scalars() } else { Self::default() }
        })
    }

    fn scalars(&self) -> Self {
        Self {
            numbers: self.numbers.clone(),
            strings: self.strings.clone(),
            arrays: Vec::new(),
            objects: Vec::new(),
            ..*self
        }
    }

    /// The union of `parts`, each a subset of `self`. Where a part holds all that `self` has of
    /// a type, the others add nothing to it.
    fn reunite(&self, parts: &[Self]) -> Self {
        let numbers: Vec<_> = parts.iter().filter_map(|part| part.numbers.as_ref()).collect();
        let strings: Vec<_> = parts.iter().filter_map(|part| part.strings.as_ref()).collect();
        Self {
            null: parts.iter().any(|part| part.null),
            booleans: [0, 1].map(|value| parts.iter().any(|part| part.booleans[value])),
            numbers: reunite_sets(self.numbers.as_ref(), &numbers, |sets| {
                NumberSet::union(sets.iter().map(|set| &***set))
            }),
            strings: reunite_sets(self.strings.as_ref(), &strings, |sets| {
                StringSet::union(sets.iter().map(|set| &***set))
            }),
            arrays: reunite_containers(&self.arrays, parts.iter().flat_map(|part| &part.arrays)),
            objects: reunite_containers(&self.objects, parts.iter().flat_map(|part| &part.objects)),
        }
    }
}

/// The steps that it takes to hash, compare or match a text.
pub(crate) fn text_steps(text: &str) -> usize {
    1 + text.len() / 8
}

fn reunite_sets<T: Eq>(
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

fn reunite_containers<'s, T: Eq + Hash + 's>(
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
