//! Where references lead: schema resources, their URIs, anchors and JSON Pointers.
//!
//! The indexes of URIs and anchors are built on first use. The usual reference, `#/$defs/name`,
//! needs neither.
//!
//! Invariant: a resource is numbered after its parent, so base URIs can be resolved in order.

use foldhash::HashMap;
use percent_encoding::percent_decode_str;
use referencing::Uri;

use super::dialect::{Dialect, Draft};
use super::document::Kind;
use super::library::{Library, absolute, split_fragment};
use super::node::Node;
use crate::error::{CompileError, CompileErrorKind};
use crate::util::id::id;

/// A safety limit on a base URI, since each nested `$id` copies its parent's.
const MAX_URI_BYTES: usize = 4096;

id! {
    /// A document's root, or a subschema with an `$id` of its own.
    ResourceId
}

/// A subschema, with the resource and dialect that it inherits.
#[derive(Clone, Copy)]
pub(super) struct Subschema<'a> {
    pub(super) node: Node<'a>,
    pub(super) resource: ResourceId,
    pub(super) dialect: Dialect,
}

impl<'a> Subschema<'a> {
    /// The keyword's value, if the dialect has such a keyword.
    pub(super) fn keyword(self, name: &str) -> Option<Node<'a>> {
        self.node.get(name).filter(|&value| self.is_in_force(value))
    }

    /// The values of the keywords in force, in order of appearance.
    pub(super) fn keywords(self) -> impl Iterator<Item = Node<'a>> {
        let only = self.lone_ref();
        self.node.children().filter(move |&value| match only {
            Some(reference) => value == reference,
            None => self.is_in_force(value),
        })
    }

    /// A keyword whose value is null is ignored, since serializers write null for a field that is
    /// not set. Only `const` gives null a meaning.
    fn is_in_force(self, value: Node<'a>) -> bool {
        self.dialect.has(value.key()) && (value.kind() != Kind::Null || value.key() == "const")
    }

    fn lone_ref(self) -> Option<Node<'a>> {
        if self.dialect.ref_stands_alone() { self.keyword("$ref") } else { None }
    }

    fn id(self) -> Option<&'a str> {
        self.node.get(if self.dialect.draft == Draft::V4 { "id" } else { "$id" })?.as_str()
    }

    /// `$id` or, in a schema with no `$schema`, draft 4's `id`. Used only for roots and anchors,
    /// where that can only make more references resolve.
    fn id_in_any_spelling(self) -> Option<&'a str> {
        let older = || self.node.get("id").filter(|_| self.dialect.draft == Draft::Unstated);
        self.id().or_else(|| older()?.as_str())
    }
}

struct Resource<'a> {
    root: Subschema<'a>,
    parent: Option<ResourceId>,
    /// Its `$id`, less any fragment.
    id: &'a str,
}

pub(super) struct Resolver<'a> {
    library: &'a Library<'a>,
    /// Parents come before their children.
    resources: Vec<Resource<'a>>,
    /// The subschemas met so far that have an `$id` or a `$schema`.
    entered: HashMap<Node<'a>, Subschema<'a>>,
    /// The documents that have not been searched for identifiers and anchors yet.
    unindexed: Vec<Subschema<'a>>,
    /// The base URIs of the first so many resources.
    uris: Vec<Uri<String>>,
    by_uri: HashMap<String, ResourceId>,
    anchors: HashMap<(ResourceId, &'a str), Subschema<'a>>,
    /// `$recursiveAnchor` is the one with the empty name.
    dynamic_anchors: HashMap<(ResourceId, &'a str), Subschema<'a>>,
}

impl<'a> Resolver<'a> {
    pub(super) fn new(library: &'a Library<'a>) -> Self {
        Self {
            library,
            resources: Vec::new(),
            entered: HashMap::default(),
            unindexed: Vec::new(),
            uris: Vec::new(),
            by_uri: HashMap::default(),
            anchors: HashMap::default(),
            dynamic_anchors: HashMap::default(),
        }
    }

    /// Adds a document, which has this dialect unless it names its own.
    pub(super) fn open(
        &mut self,
        node: Node<'a>,
        dialect: Dialect,
    ) -> Result<Subschema<'a>, CompileError> {
        let dialect = self.dialect(node, dialect)?;
        let root = Subschema { node, resource: ResourceId::new(self.resources.len()), dialect };
        let (id, _) = split_fragment(root.id_in_any_spelling().unwrap_or_default());
        self.resources.push(Resource { root, parent: None, id });
        self.unindexed.push(root);
        Ok(root)
    }

    /// The subschema at `node`, which lies within `parent` with no other subschema between them.
    pub(super) fn enter(
        &mut self,
        parent: Subschema<'a>,
        node: Node<'a>,
    ) -> Result<Subschema<'a>, CompileError> {
        let mut subschema = Subschema { node, ..parent };
        if subschema.id().is_none() && node.get("$schema").is_none() {
            return Ok(subschema);
        }
        if let Some(&known) = self.entered.get(&node) {
            return Ok(known);
        }
        subschema.dialect = self.dialect(node, parent.dialect)?;
        let (id, _) = split_fragment(subschema.id().unwrap_or_default());
        if !id.is_empty() && subschema.lone_ref().is_none() {
            subschema.resource = ResourceId::new(self.resources.len());
            self.resources.push(Resource { root: subschema, parent: Some(parent.resource), id });
        }
        self.entered.insert(node, subschema);
        Ok(subschema)
    }

    /// Follows the reference that is the value of `keyword`, at `from`.
    pub(super) fn resolve(
        &mut self,
        from: Subschema<'a>,
        keyword: Node<'a>,
    ) -> Result<Subschema<'a>, CompileError> {
        let reference = keyword.string()?;
        let (address, fragment) = split_fragment(reference);
        let mut next =
            if address.is_empty() { Some(from.resource) } else { self.resource_at(from, address)? };
        while let Some(resource) = next {
            if let Some(target) = self.find(resource, fragment)? {
                return Ok(target);
            }
            // Some generators give every subschema an `id` without meaning it to move the base.
            next = self.resources[resource.index()].parent.filter(|_| address.is_empty());
        }
        // A schema that was pasted into another brings its `$defs` along, and its pointers still
        // start from where its own root was.
        if reference.starts_with("#/$defs/") || reference.starts_with("#/definitions/") {
            let pointer = percent_decode_str(fragment).decode_utf8_lossy();
            for node in keyword.ancestors() {
                keyword.spend(pointer.len(), self.library.meter)?;
                if let Some(target) = self.follow(Subschema { node, ..from }, &pointer)? {
                    return Ok(target);
                }
            }
        }
        Err(keyword.error(CompileErrorKind::DanglingReference { reference: reference.to_owned() }))
    }

    pub(super) fn dynamic_anchor(
        &mut self,
        resource: ResourceId,
        name: &'a str,
    ) -> Option<Subschema<'a>> {
        self.index();
        self.dynamic_anchors.get(&(resource, name)).copied()
    }

    fn dialect(&self, node: Node<'a>, inherited: Dialect) -> Result<Dialect, CompileError> {
        match node.get("$schema").filter(|keyword| keyword.kind() == Kind::String) {
            Some(keyword) => Ok(Dialect::named_by(keyword, self.library)?.unwrap_or(inherited)),
            None => Ok(inherited),
        }
    }

    fn resource_at(
        &mut self,
        from: Subschema<'a>,
        address: &str,
    ) -> Result<Option<ResourceId>, CompileError> {
        self.index();
        self.assign_uris()?;
        let Some(uri) = join(&self.uris[from.resource.index()], address) else { return Ok(None) };
        if let Some(&resource) = self.by_uri.get(uri.as_str()) {
            return Ok(Some(resource));
        }
        let Some(root) = self.library.get(uri.as_str())? else { return Ok(None) };
        let resource = self.open(root, from.dialect)?.resource;
        self.by_uri.insert(uri.into_string(), resource);
        Ok(Some(resource))
    }

    fn find(
        &mut self,
        resource: ResourceId,
        fragment: &'a str,
    ) -> Result<Option<Subschema<'a>>, CompileError> {
        let pointer = percent_decode_str(fragment).decode_utf8_lossy();
        if !pointer.is_empty() && !pointer.starts_with('/') {
            self.index();
            return Ok(self.anchors.get(&(resource, fragment)).copied());
        }
        self.follow(self.resources[resource.index()].root, &pointer)
    }

    fn follow(
        &mut self,
        mut subschema: Subschema<'a>,
        pointer: &str,
    ) -> Result<Option<Subschema<'a>>, CompileError> {
        for segment in pointer.split('/').skip(1) {
            let child = match subschema.node.kind() {
                Kind::Array => referencing::parse_index(segment)
                    .and_then(|index| subschema.node.children().nth(index)),
                _ => subschema.node.get(&referencing::unescape_segment(segment)),
            };
            let Some(child) = child else { return Ok(None) };
            subschema = self.enter(subschema, child)?;
        }
        Ok(Some(subschema))
    }

    fn assign_uris(&mut self) -> Result<(), CompileError> {
        for Resource { root, parent, id } in &self.resources[self.uris.len()..] {
            let base = match parent {
                Some(parent) => self.uris[parent.index()].clone(),
                None => absolute(root.node.document().uri.as_deref().unwrap_or_default())
                    .expect("the library finds documents by well-formed URIs"),
            };
            // An identifier that is no URI leaves the base as it was.
            let uri = join(&base, id).unwrap_or(base);
            if uri.as_str().len() > MAX_URI_BYTES {
                return Err(root.node.over_limit("bytes in a base URI", MAX_URI_BYTES));
            }
            self.by_uri.entry(uri.as_str().to_owned()).or_insert(root.resource);
            self.uris.push(uri);
        }
        Ok(())
    }

    /// Finds the resources and anchors of every open document. Of two with one name, the outer
    /// or earlier counts.
    fn index(&mut self) {
        let mut next = 0;
        while let Some(&subschema) = self.unindexed.get(next) {
            next += 1;
            self.add_anchors(subschema);
            for node in subschema.node.children().flat_map(subschemas) {
                // A fault here is an error only if a reference leads to it.
                if let Ok(child) = self.enter(subschema, node) {
                    self.unindexed.push(child);
                }
            }
        }
        self.unindexed.clear();
    }

    fn add_anchors(&mut self, subschema: Subschema<'a>) {
        let named = |keyword| subschema.keyword(keyword).and_then(Node::as_str);
        let in_id = subschema.id_in_any_spelling().map(|id| split_fragment(id).1);
        let dynamic = named("$dynamicAnchor");
        for name in [dynamic, named("$anchor"), in_id].into_iter().flatten() {
            self.anchors.entry((subschema.resource, name)).or_insert(subschema);
        }
        let is_root = self.resources[subschema.resource.index()].root.node == subschema.node;
        let recursive = subschema.keyword("$recursiveAnchor").filter(|on| on.kind() == Kind::True);
        for name in dynamic.into_iter().chain(recursive.filter(|_| is_root).map(|_| "")) {
            self.dynamic_anchors.entry((subschema.resource, name)).or_insert(subschema);
        }
    }
}

fn join(base: &Uri<String>, reference: &str) -> Option<Uri<String>> {
    referencing::uri::resolve_against(&base.borrow(), reference).ok()
}

/// The schemas in a keyword's value. An `$id` elsewhere, as in an `enum`, is only data.
fn subschemas(value: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    let (itself, its_children) = match value.key() {
        "$defs" | "definitions" | "properties" | "patternProperties" | "dependencies"
        | "dependentSchemas" | "allOf" | "anyOf" | "oneOf" | "prefixItems" => (false, true),
        "items" => (true, value.kind() == Kind::Array),
        "not"
        | "if"
        | "then"
        | "else"
        | "contains"
        | "contentSchema"
        | "propertyNames"
        | "additionalItems"
        | "additionalProperties"
        | "unevaluatedItems"
        | "unevaluatedProperties" => (true, false),
        _ => (false, false),
    };
    let children = its_children.then(|| value.children()).into_iter().flatten();
    itself.then_some(value).into_iter().chain(children).filter(|node| node.kind() == Kind::Object)
}
