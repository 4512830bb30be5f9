//! A schema's parsed text, with the options and resources that it is read under.

use super::document::Document;
use super::library::Library;
use super::node::Node;
use super::reader;
use super::survey::Survey;
use super::table::Rules;
use crate::error::CompileError;
use crate::json::options::SchemaOptions;
use crate::limits::CompileMeter;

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
        meter: &'a CompileMeter,
    ) -> Result<Self, CompileError> {
        let library = Library::new(&options.resources, meter);
        Ok(Self { document: library.parse(text, None)?, options, library })
    }

    /// A hash of the schema and every option. The order of keys changes it, while whitespace and
    /// string escapes do not, except in resources: those count as text, since few get parsed.
    pub(crate) fn fingerprint(&self) -> [u8; 32] {
        self.document.description().add(self.options).finish_blake3()
    }

    pub(crate) fn rules(&self) -> Result<Rules<'_>, CompileError> {
        reader::read(Node::root(&self.document), &self.library, self.options, None)
    }

    /// The rules, with a few more that the survey refers to.
    pub(crate) fn surveyed_rules(&self) -> Result<(Rules<'_>, Survey<'_>), CompileError> {
        let (root, mut survey) = (Node::root(&self.document), Survey::default());
        Ok((reader::read(root, &self.library, self.options, Some(&mut survey))?, survey))
    }
}
