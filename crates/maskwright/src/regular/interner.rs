//! Numbers slices by their content.

use std::hash::Hash;
use std::rc::Rc;

use foldhash::{HashMap, HashMapExt};

/// Equal slices get equal indices. The empty slice is always number 0.
pub(super) struct Interner<T> {
    slices: Vec<Rc<[T]>>,
    indices: HashMap<Rc<[T]>, usize>,
}

impl<T: Copy + Eq + Hash> Interner<T> {
    pub(super) fn new() -> Self {
        Self { slices: vec![Rc::default()], indices: HashMap::new() }
    }

    pub(super) fn intern(&mut self, slice: &[T]) -> usize {
        if slice.is_empty() {
            return 0;
        }
        if let Some(&index) = self.indices.get(slice) {
            return index;
        }
        let (index, slice) = (self.slices.len(), Rc::from(slice));
        self.slices.push(Rc::clone(&slice));
        self.indices.insert(slice, index);
        index
    }

    pub(super) fn slices(&self) -> &[Rc<[T]>] {
        &self.slices
    }
}
