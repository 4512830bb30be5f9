//! The documents that a schema may refer to: the caller's resources and the drafts' meta-schemas.
//!
//! Invariant: nothing is fetched, and a document is parsed at most once, when it is first asked
//! for.

use std::cell::OnceCell;
use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock, OnceLock};

use foldhash::HashMap;
use referencing::meta;

use super::document::Document;
use super::node::Node;
use crate::error::CompileError;
use crate::limits::{CompileMeter, Limits};

/// The compile work for parsing one value, and one URI. Estimates; check them with the `limits`
/// example.
const WORK_PER_VALUE: usize = 8;
const WORK_PER_URI: usize = 100;

/// The caller's resources, by URI.
pub(super) struct Library<'a> {
    resources: &'a BTreeMap<String, String>,
    pub(super) meter: &'a CompileMeter,
    by_uri: OnceCell<HashMap<String, Supplied>>,
}

struct Supplied {
    /// The URI as the caller wrote it.
    name: String,
    document: OnceCell<Result<Document, CompileError>>,
}

impl<'a> Library<'a> {
    pub(super) fn new(resources: &'a BTreeMap<String, String>, meter: &'a CompileMeter) -> Self {
        Self { resources, meter, by_uri: OnceCell::new() }
    }

    pub(super) fn parse(&self, json: &str, uri: Option<&str>) -> Result<Document, CompileError> {
        let document = Document::parse(json, uri, &self.meter.limits)?;
        Node::root(&document)
            .spend(json.len() / 2 + WORK_PER_VALUE * document.entries.len(), self.meter)?;
        Ok(document)
    }

    /// The root of the document with this [`absolute`] URI.
    pub(super) fn get(&self, uri: &str) -> Result<Option<Node<'_>>, CompileError> {
        let by_uri = self.by_uri.get_or_init(|| {
            self.meter.charge(WORK_PER_URI * self.resources.len());
            let resources = self.resources.keys().filter_map(|name| {
                let supplied = Supplied { name: name.clone(), document: OnceCell::new() };
                Some((absolute(name)?.into_string(), supplied))
            });
            resources.collect()
        });
        let Some(Supplied { name, document }) = by_uri.get(uri) else {
            return Ok(meta_schema(uri).map(Node::root));
        };
        let document = document.get_or_init(|| self.parse(&self.resources[name], Some(name)));
        Ok(Some(Node::root(document.as_ref().map_err(Clone::clone)?)))
    }
}

/// Normalizes a URI and drops its fragment. A relative one gets the base of a schema with no `$id`.
pub(super) fn absolute(uri: &str) -> Option<referencing::Uri<String>> {
    referencing::uri::from_str(split_fragment(uri).0).ok()
}

pub(super) fn split_fragment(uri: &str) -> (&str, &str) {
    uri.split_once('#').unwrap_or((uri, ""))
}

/// What follows the host in a URI of the specification. Schemas in use name it by either scheme.
pub(super) fn specification_path(uri: &str) -> Option<&str> {
    let rest = uri.strip_prefix("https://").or_else(|| uri.strip_prefix("http://"))?;
    rest.strip_prefix("json-schema.org/")
}

fn meta_schema(uri: &str) -> Option<&'static Document> {
    static META_SCHEMAS: [(&str, &LazyLock<Arc<serde_json::Value>>); 19] = [
        ("draft-04/schema", &meta::DRAFT4),
        ("draft-06/schema", &meta::DRAFT6),
        ("draft-07/schema", &meta::DRAFT7),
        ("draft/2019-09/schema", &meta::DRAFT201909),
        ("draft/2019-09/meta/applicator", &meta::DRAFT201909_APPLICATOR),
        ("draft/2019-09/meta/content", &meta::DRAFT201909_CONTENT),
        ("draft/2019-09/meta/core", &meta::DRAFT201909_CORE),
        ("draft/2019-09/meta/format", &meta::DRAFT201909_FORMAT),
        ("draft/2019-09/meta/meta-data", &meta::DRAFT201909_META_DATA),
        ("draft/2019-09/meta/validation", &meta::DRAFT201909_VALIDATION),
        ("draft/2020-12/schema", &meta::DRAFT202012),
        ("draft/2020-12/meta/applicator", &meta::DRAFT202012_APPLICATOR),
        ("draft/2020-12/meta/content", &meta::DRAFT202012_CONTENT),
        ("draft/2020-12/meta/core", &meta::DRAFT202012_CORE),
        ("draft/2020-12/meta/format-annotation", &meta::DRAFT202012_FORMAT_ANNOTATION),
        ("draft/2020-12/meta/format-assertion", &meta::DRAFT202012_FORMAT_ASSERTION),
        ("draft/2020-12/meta/meta-data", &meta::DRAFT202012_META_DATA),
        ("draft/2020-12/meta/unevaluated", &meta::DRAFT202012_UNEVALUATED),
        ("draft/2020-12/meta/validation", &meta::DRAFT202012_VALIDATION),
    ];
    static DOCUMENTS: [OnceLock<Document>; 19] = [const { OnceLock::new() }; 19];

    let path = specification_path(uri)?;
    let index = META_SCHEMAS.iter().position(|(known, _)| *known == path)?;
    Some(DOCUMENTS[index].get_or_init(|| {
        let (_, value) = META_SCHEMAS[index];
        let uri = value.get("$id").or(value.get("id")).and_then(|id| id.as_str());
        Document::parse(&value.to_string(), uri, &Limits::default())
            .expect("serialized JSON parses")
    }))
}
