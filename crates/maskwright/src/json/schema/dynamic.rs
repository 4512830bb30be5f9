//! Dynamic scopes: where `$dynamicRef` and `$recursiveRef` lead, given the path taken to them.
//!
//! `{"$dynamicRef": "#node"}` means the outermost resource on the path that has
//! `"$dynamicAnchor": "node"`. So one subschema can have several meanings, and is read once for
//! each *scope*: each binding of anchor names to subschemas.
//!
//! Only the names that some reference uses are bound, so that most paths share a scope. Those names
//! are not known at first. A pass over the schema that meets a new one is discarded, and the next
//! pass tracks it.
//!
//! Invariant: in the pass that is kept, every name was tracked from the start.

use super::library::split_fragment;
use super::node::Node;
use super::resolver::{Resolver, Subschema};
use crate::error::CompileError;
use crate::util::id::id;

/// A safety limit on the anchor names in dynamic references. Each may cost another pass.
const MAX_NAMES: usize = 16;

/// A safety limit on the distinct bindings of those names.
const MAX_SCOPES: usize = 256;

id! {
    /// One way to bind the anchor names.
    ScopeId
}

impl ScopeId {
    pub(super) const EMPTY: Self = Self::new(0);
}

#[derive(Default)]
pub(super) struct Scopes<'a> {
    names: Vec<&'a str>,
    /// How many of the names this pass has tracked from its start.
    tracked: usize,
    /// For each scope and tracked name, the outermost subschema that has that dynamic anchor.
    bindings: Vec<Vec<Option<Subschema<'a>>>>,
}

impl<'a> Scopes<'a> {
    /// Whether this pass met a name that it was not tracking, and so must be done again.
    pub(super) fn missed_a_name(&self) -> bool {
        self.tracked < self.names.len()
    }

    /// The scopes for the next pass.
    pub(super) fn restarted(self) -> Self {
        let tracked = self.names.len();
        Self { tracked, bindings: vec![vec![None; tracked]], ..self }
    }

    /// The scope that results from passing into `subschema`.
    pub(super) fn enter(
        &mut self,
        outer: ScopeId,
        subschema: Subschema<'a>,
        resolver: &mut Resolver<'a>,
    ) -> Result<ScopeId, CompileError> {
        if self.tracked == 0 {
            return Ok(outer);
        }
        let inner: Vec<_> = (self.bindings[outer.index()].iter().zip(&self.names))
            .map(|(bound, name)| {
                bound.or_else(|| resolver.dynamic_anchor(subschema.resource, name))
            })
            .collect();
        let node = |bound: &Option<Subschema<'a>>| bound.map(|subschema| subschema.node);
        let same = |known: &Vec<_>| known.iter().map(node).eq(inner.iter().map(node));
        if let Some(index) = self.bindings.iter().position(same) {
            return Ok(ScopeId::new(index));
        }
        if self.bindings.len() == MAX_SCOPES {
            return Err(subschema.node.over_limit("dynamic scopes", MAX_SCOPES));
        }
        self.bindings.push(inner);
        Ok(ScopeId::new(self.bindings.len() - 1))
    }

    /// Where a dynamic reference leads, given its `initial` target as a plain reference. `None` if
    /// only the next pass can tell.
    pub(super) fn redirect(
        &mut self,
        scope: ScopeId,
        keyword: Node<'a>,
        initial: Subschema<'a>,
        resolver: &mut Resolver<'a>,
    ) -> Result<Option<Subschema<'a>>, CompileError> {
        let (_, name) = split_fragment(keyword.string()?);
        if resolver.dynamic_anchor(initial.resource, name).is_none() {
            return Ok(Some(initial));
        }
        match self.names.iter().position(|known| *known == name) {
            Some(index) if index < self.tracked => {
                return Ok(Some(self.bindings[scope.index()][index].unwrap_or(initial)));
            }
            Some(_) => {}
            None if self.names.len() == MAX_NAMES => {
                return Err(keyword.over_limit("names in dynamic references", MAX_NAMES));
            }
            None => self.names.push(name),
        }
        Ok(None)
    }
}
