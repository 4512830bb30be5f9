//! Reads each subschema that the root reaches, once for each dynamic scope that it is reached in.
//!
//! Invariant: a subschema that is referred to before it has been read in full gets one placeholder,
//! which is filled in when its reading ends.

use std::collections::hash_map::Entry;

use foldhash::{HashMap, HashMapExt};

use super::dialect::{Dialect, Draft};
use super::document::Kind;
use super::dynamic::{ScopeId, Scopes};
use super::envelope;
use super::library::Library;
use super::node::Node;
use super::resolver::{Resolver, Subschema};
use super::rules::Schema;
use super::survey::Survey;
use super::table::{Rules, Table};
use crate::error::CompileError;
use crate::json::options::SchemaOptions;
use crate::limits::CompileMeter;

/// A safety limit for the stack. Subschemas deeper than this, references included, are queued and
/// read later.
const MAX_RECURSION: usize = 64;

/// The compile work for a keyword, and for each member of its value. Estimates; check them with the
/// `limits` example.
const WORK_PER_KEYWORD: usize = 40;
const WORK_PER_MEMBER: usize = 20;

/// A subschema, with the dynamic scope that it is reached in.
#[derive(Clone, Copy)]
pub(super) struct Site<'a> {
    pub(super) subschema: Subschema<'a>,
    scope: ScopeId,
    /// Whether it is the root, or what the root leads to by references alone.
    pub(super) is_root: bool,
}

pub(super) type SiteKey<'a> = (Node<'a>, ScopeId);

impl<'a> Site<'a> {
    pub(super) fn key(self) -> SiteKey<'a> {
        (self.subschema.node, self.scope)
    }
}

pub(super) struct Reader<'a> {
    pub(super) options: &'a SchemaOptions,
    /// Whether the root describes a tool's arguments.
    pub(super) is_for_arguments: bool,
    pub(super) table: Table<'a>,
    /// Each `unevaluated…` keyword that is still to rewrite, with its site and its placeholder.
    pub(super) unevaluated: Vec<(Node<'a>, Site<'a>, Schema)>,
    resolver: Resolver<'a>,
    scopes: Scopes<'a>,
    /// `None` while a subschema is being read and nothing within has referred back to it.
    schemas: HashMap<SiteKey<'a>, Option<Schema>>,
    postponed: Vec<Site<'a>>,
    /// Each subschema that has been read, if a survey is wanted.
    visited: Option<Vec<Site<'a>>>,
    depth: usize,
    pub(super) meter: &'a CompileMeter,
}

pub(super) fn read<'a>(
    root: Node<'a>,
    library: &'a Library<'a>,
    options: &'a SchemaOptions,
    survey: Option<&mut Survey<'a>>,
) -> Result<Rules<'a>, CompileError> {
    let (root, is_tool) = envelope::open(root)?;
    let mut resolver = Resolver::new(library);
    let subschema = resolver.open(root, Dialect::of(Draft::Unstated))?;
    let mut scopes = Scopes::default();

    let expected_subschemas = 8 + root.document().entries.len() / 3;
    // The schema is read again if a dynamic reference used an anchor name that was not yet tracked.
    // See `dynamic`.
    loop {
        let mut reader = Reader {
            options,
            is_for_arguments: is_tool || options.is_for_arguments,
            table: Table::new(root, expected_subschemas),
            unevaluated: Vec::new(),
            resolver,
            scopes,
            schemas: HashMap::with_capacity(expected_subschemas),
            postponed: Vec::new(),
            visited: survey.is_some().then(Vec::new),
            depth: 0,
            meter: library.meter,
        };
        let site = Site { is_root: true, ..reader.site(ScopeId::EMPTY, subschema)? };
        let schema = reader.schema(site, root)?;
        while let Some(site) = reader.postponed.pop() {
            reader.read_now(site)?;
        }
        if !reader.scopes.missed_a_name() {
            reader.rewrite_unevaluated()?;
            if let Some((survey, sites)) = survey.zip(reader.visited.take()) {
                *survey = reader.survey(root, &sites)?;
            }
            return reader.table.finish(schema);
        }
        resolver = reader.resolver;
        scopes = reader.scopes.restarted();
    }
}

impl<'a> Reader<'a> {
    /// Reads `node`, a subschema in one of the keywords of `parent`.
    pub(super) fn subschema(
        &mut self,
        parent: Site<'a>,
        node: Node<'a>,
    ) -> Result<Schema, CompileError> {
        let site = self.child(parent, node)?;
        self.schema(site, node)
    }

    /// Reads an array of subschemas.
    pub(super) fn subschemas(
        &mut self,
        parent: Site<'a>,
        array: Node<'a>,
    ) -> Result<Vec<Schema>, CompileError> {
        array.items()?.map(|node| self.subschema(parent, node)).collect()
    }

    /// Reads what the value of `$ref`, `$dynamicRef` or `$recursiveRef` names.
    pub(super) fn reference(
        &mut self,
        from: Site<'a>,
        keyword: Node<'a>,
    ) -> Result<Schema, CompileError> {
        match self.target(from, keyword)? {
            Some(target) => self.schema(Site { is_root: from.is_root, ..target }, keyword),
            None => Ok(Schema::ANYTHING),
        }
    }

    pub(super) fn child(
        &mut self,
        parent: Site<'a>,
        node: Node<'a>,
    ) -> Result<Site<'a>, CompileError> {
        let subschema = self.resolver.enter(parent.subschema, node)?;
        if subschema.resource == parent.subschema.resource {
            return Ok(Site { subschema, is_root: false, ..parent });
        }
        self.site(parent.scope, subschema)
    }

    /// Where a reference leads. `None` only in a pass that will be discarded and done again.
    pub(super) fn target(
        &mut self,
        from: Site<'a>,
        keyword: Node<'a>,
    ) -> Result<Option<Site<'a>>, CompileError> {
        let initial = self.resolver.resolve(from.subschema, keyword)?;
        let subschema = match keyword.key() {
            "$ref" => Some(initial),
            _ => self.scopes.redirect(from.scope, keyword, initial, &mut self.resolver)?,
        };
        subschema.map(|subschema| self.site(from.scope, subschema)).transpose()
    }

    /// Charges for reading a keyword. Dynamic scopes read some more than once.
    pub(super) fn count(&self, keyword: Node<'a>) -> Result<(), CompileError> {
        let text = keyword.as_str().map_or(0, str::len);
        keyword
            .spend(WORK_PER_KEYWORD + text + WORK_PER_MEMBER * keyword.children().len(), self.meter)
    }

    fn site(&mut self, outer: ScopeId, subschema: Subschema<'a>) -> Result<Site<'a>, CompileError> {
        let scope = self.scopes.enter(outer, subschema, &mut self.resolver)?;
        Ok(Site { subschema, scope, is_root: false })
    }

    /// The schema at `site`, or a placeholder for it that is located at `origin`.
    fn schema(&mut self, site: Site<'a>, origin: Node<'a>) -> Result<Schema, CompileError> {
        let node = site.subschema.node;
        if node.kind() != Kind::Object {
            let holds = node.as_boolean();
            let holds =
                holds.ok_or_else(|| node.invalid("a schema: an object, `true` or `false`"))?;
            return Ok(Schema::ANYTHING.negated_if(!holds));
        }
        let known = match self.schemas.entry(site.key()) {
            Entry::Occupied(entry) => entry.into_mut(),
            Entry::Vacant(entry) if self.depth == MAX_RECURSION => {
                self.postponed.push(site);
                entry.insert(None)
            }
            Entry::Vacant(entry) => {
                entry.insert(None);
                return self.read_now(site);
            }
        };
        Ok(*known.get_or_insert_with(|| self.table.placeholder(origin)))
    }

    /// The schema of a site that has been read.
    pub(super) fn schema_at(&self, site: Site<'a>) -> Option<Schema> {
        *self.schemas.get(&site.key())?
    }

    fn read_now(&mut self, site: Site<'a>) -> Result<Schema, CompileError> {
        if let Some(visited) = &mut self.visited {
            visited.push(site);
        }
        self.depth += 1;
        let schema = self.keywords(site)?;
        self.depth -= 1;
        let known = self.schemas.entry(site.key()).or_default();
        if let Some(placeholder) = *known {
            self.table.fill(placeholder, schema);
        }
        Ok(*known.get_or_insert(schema))
    }
}
