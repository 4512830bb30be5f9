//! JSON Schema, from its text to a machine that reads bytes.
//!
//! `schema` reads text into rules, `shape` works out their logic, `lower` builds the `automaton`,
//! and the `machine` runs it, over JSON or over another `spelling` of the same values.

pub(crate) mod automaton;
pub(crate) mod lower;
pub(crate) mod machine;
pub(crate) mod options;
pub(crate) mod schema;
mod shape;
pub(crate) mod spelling;
