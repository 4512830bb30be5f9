//! Reads JSON Schema text into rules. Knows nothing of automata or tokens.
//!
//! A [`Source`] parses the text into a `document`. The `reader` walks the subschemas that the
//! root reaches, the `resolver` tells it where references lead, and `keywords` turns each
//! subschema into entries of the [`Rules`] table.

mod constants;
mod dialect;
mod document;
mod dynamic;
mod envelope;
mod keywords;
mod library;
mod node;
mod reader;
mod resolver;
pub(crate) mod rules;
mod source;
mod table;
#[cfg(test)]
mod tests;
mod type_names;
mod unevaluated;

pub(crate) use source::Source;
pub(crate) use table::Rules;
