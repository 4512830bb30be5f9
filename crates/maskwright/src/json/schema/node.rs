//! A handle on one value of a document, with typed accessors whose errors point to that value.

use std::hash::{Hash, Hasher};
use std::ptr;

use serde_json::Number;

use super::document::{Document, Entry, Kind};
use crate::error::{CompileError, CompileErrorKind, Location};
use crate::limits::CompileMeter;
use crate::number::Decimal;

/// Nodes are equal if they are the same entry of the same document, and not if their values are.
#[derive(Clone, Copy)]
pub(super) struct Node<'a> {
    document: &'a Document,
    index: usize,
}

impl<'a> Node<'a> {
    pub(super) fn root(document: &'a Document) -> Self {
        Self { document, index: document.entries.len() - 1 }
    }

    pub(super) fn document(self) -> &'a Document {
        self.document
    }

    pub(super) fn kind(self) -> Kind {
        self.entry().kind
    }

    /// The key that this value has in its parent.
    pub(super) fn key(self) -> &'a str {
        self.document.text(self.entry().key)
    }

    /// An array's items or an object's values, in order; nothing for a scalar.
    pub(super) fn children(self) -> Children<'a> {
        let is_container = matches!(self.kind(), Kind::Array | Kind::Object);
        let indices = if is_container { self.entry().content.range() } else { 0..0 };
        Children { document: self.document, indices }
    }

    pub(super) fn get(self, key: &str) -> Option<Self> {
        let members = (self.kind() == Kind::Object).then_some(self.entry().content)?;
        Some(Self { index: self.document.find(members, key)?, ..self })
    }

    pub(super) fn as_str(self) -> Option<&'a str> {
        (self.kind() == Kind::String).then(|| self.document.text(self.entry().content))
    }

    /// A number, or a string that holds one: `"maximum": "10"` can mean only one thing.
    pub(super) fn as_number(self) -> Option<Decimal> {
        let text = match self.kind() {
            Kind::Number => self.document.text(self.entry().content),
            _ => self.as_str().map(str::trim).filter(|text| text.parse::<Number>().is_ok())?,
        };
        Some(Decimal::parse(text))
    }

    /// A boolean, or a string that holds one in upper or lower case.
    pub(super) fn as_boolean(self) -> Option<bool> {
        match self.kind() {
            Kind::True => Some(true),
            Kind::False => Some(false),
            _ => self.as_str()?.to_ascii_lowercase().parse().ok(),
        }
    }

    pub(super) fn string(self) -> Result<&'a str, CompileError> {
        self.as_str().ok_or_else(|| self.invalid("a string"))
    }

    pub(super) fn number(self) -> Result<Decimal, CompileError> {
        self.as_number().ok_or_else(|| self.invalid("a number"))
    }

    pub(super) fn count(self) -> Result<u32, CompileError> {
        let count = self.as_number().and_then(Decimal::to_count);
        count.ok_or_else(|| self.invalid("a non-negative integer"))
    }

    pub(super) fn boolean(self) -> Result<bool, CompileError> {
        self.as_boolean().ok_or_else(|| self.invalid("`true` or `false`"))
    }

    pub(super) fn items(self) -> Result<Children<'a>, CompileError> {
        if self.kind() == Kind::Array { Ok(self.children()) } else { Err(self.invalid("an array")) }
    }

    pub(super) fn members(self) -> Result<Children<'a>, CompileError> {
        let is_object = self.kind() == Kind::Object;
        if is_object { Ok(self.children()) } else { Err(self.invalid("an object")) }
    }

    pub(super) fn invalid(self, expected: &'static str) -> CompileError {
        self.error(CompileErrorKind::InvalidSchema { expected })
    }

    /// Charges compile work. If that exceeds the limit, the error points to this value.
    pub(super) fn spend(self, steps: usize, meter: &CompileMeter) -> Result<(), CompileError> {
        meter.spend(steps).map_err(|error| self.error(error.into()))
    }

    pub(super) fn over_limit(self, what: &'static str, limit: usize) -> CompileError {
        self.error(CompileErrorKind::over_fixed_limit(what, limit))
    }

    #[cold]
    pub(super) fn error(self, kind: CompileErrorKind) -> CompileError {
        CompileError::new(self.location(), kind)
    }

    /// The containers around this value, innermost first.
    pub(super) fn ancestors(self) -> impl Iterator<Item = Self> {
        let parent = |node: &Self| Some(Self { index: node.document.parent(node.index)?, ..*node });
        std::iter::successors(parent(&self), parent)
    }

    pub(super) fn location(self) -> Location {
        let mut segments = Vec::new();
        let mut child = self;
        for parent in self.ancestors() {
            segments.push(match parent.kind() {
                Kind::Array => format!("/{}", child.index - parent.children().indices.start),
                _ => format!("/{}", child.key().replace('~', "~0").replace('/', "~1")),
            });
            child = parent;
        }
        let pointer = segments.into_iter().rev().collect();
        Location::Pointer { resource: self.document.uri.clone(), pointer }
    }

    fn entry(self) -> &'a Entry {
        &self.document.entries[self.index]
    }
}

impl PartialEq for Node<'_> {
    fn eq(&self, other: &Self) -> bool {
        ptr::eq(self.entry(), other.entry())
    }
}

impl Eq for Node<'_> {}

impl Hash for Node<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        ptr::hash(self.entry(), state);
    }
}

pub(super) struct Children<'a> {
    document: &'a Document,
    indices: std::ops::Range<usize>,
}

impl<'a> Iterator for Children<'a> {
    type Item = Node<'a>;

    fn next(&mut self) -> Option<Node<'a>> {
        self.nth(0)
    }

    fn nth(&mut self, skipped: usize) -> Option<Node<'a>> {
        Some(Node { document: self.document, index: self.indices.nth(skipped)? })
    }

    fn size_hint(&self) -> (usize, Option<usize>) {
        self.indices.size_hint()
    }
}

impl ExactSizeIterator for Children<'_> {}
