//! A schema's parsed text, with the options and resources that it is read under.

use std::hash::{Hash, Hasher};

use super::document::Document;
use super::library::Library;
use super::node::Node;
use super::reader;
use super::table::Rules;
use crate::error::CompileError;
use crate::json::options::SchemaOptions;
use crate::limits::Allowance;

/// Enough to look a schema up in the cache, and to read it if it is not there.
pub(crate) struct Source<'a> {
    document: Document,
    options: &'a SchemaOptions,
    library: Library<'a>,
}

impl<'a> Source<'a> {
    pub(crate) fn parse(
        text: &'a str,
        options: &'a SchemaOptions,
        allowance: &'a Allowance,
    ) -> Result<Self, CompileError> {
        let library = Library::new(&options.resources, allowance);
        Ok(Self { document: library.parse(text, None)?, options, library })
    }

    /// A hash of the schema and every option. The order of keys changes it, while whitespace and
    /// string escapes do not, except in resources: those count as text, since few get parsed.
    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        let mut hasher = blake3::Hasher::new();
        self.document.hash_into(&mut hasher);
        let mut options = HashInput(Vec::with_capacity(64));
        self.options.hash(&mut options);
        hasher.update(&options.0).finalize().into()
    }

    pub(crate) fn rules(&self) -> Result<Rules<'_>, CompileError> {
        reader::read(Node::root(&self.document), &self.library, self.options)
    }
}

/// Collects what a derived [`Hash`] writes, which differs for unequal values and leaves out no field.
struct HashInput(Vec<u8>);

impl Hasher for HashInput {
    fn write(&mut self, bytes: &[u8]) {
        self.0.extend_from_slice(bytes);
    }

    fn finish(&self) -> u64 {
        xxhash_rust::xxh3::xxh3_64(&self.0)
    }
}
