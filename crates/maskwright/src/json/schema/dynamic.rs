//! Dynamic scopes: where `$dynamicRef` and `$recursiveRef` lead, given the path taken to them.
//!
//! A scope binds only the anchor names that some reference has asked for, so that paths which
//! differ in nothing else share their rules.

use super::library::split_fragment;
use super::node::Node;
use super::resolver::{Resolver, Subschema};
use crate::error::CompileError;
use crate::util::id::id;

/// The most anchor names that dynamic references may use. Each may cost a fresh reading.
const MAX_NAMES: usize = 16;

/// The most distinct ways in which paths may bind those names.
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
    /// How many of the names this reading has bound from its start.
    tracked: usize,
    /// For each scope and tracked name, the outermost subschema that has that dynamic anchor.
    bindings: Vec<Vec<Option<Subschema<'a>>>>,
}

impl<'a> Scopes<'a> {
    /// Whether this reading met a name too late to bind it, and so must be done again.
    pub(super) fn missed_a_name(&self) -> bool {
        self.tracked < self.names.len()
    }

    /// The scopes for the next reading.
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

    /// Where a dynamic reference leads, given its `initial` target as a plain reference.
    /// `None` if only the next reading can tell.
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
