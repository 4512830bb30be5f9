//! JSON Schema, from its text to a machine that reads bytes.
//!
//! `schema` reads text into rules, `shape` works out their logic, `lower` builds the `automaton`,
//! and the `machine` runs it.

pub(crate) mod automaton;
pub(crate) mod lower;
pub(crate) mod machine;
pub(crate) mod options;
pub(crate) mod schema;
mod shape;
