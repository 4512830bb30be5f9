//! Reads JSON Schema text into rules. It knows nothing of automata or tokens.
//!
//! A [`Source`] parses the text into a `document`. The `reader` walks the subschemas that the root
//! reaches, the `resolver` says where references lead, and `keywords` turns each subschema into
//! entries of the [`Rules`] table. The header of [`crate::json`] says how to add a keyword.
//!
//! Invariants:
//! - Drafts, URIs and loose spellings end here. Later stages see only [`rules::Rule`]s.
//! - A subschema that nothing reaches is not read, so a fault in it is not an error.
//! - Every error about a schema carries the JSON Pointer of the value at fault.

mod constants;
mod dialect;
mod document;
mod dynamic;
mod envelope;
mod keywords;
mod library;
mod node;
mod print;
mod reader;
mod resolver;
pub(crate) mod rules;
mod source;
mod survey;
mod table;
#[cfg(test)]
mod tests;
mod type_names;
mod unevaluated;

pub(crate) use source::Source;
pub(crate) use survey::Alternative;
pub(crate) use table::Rules;
