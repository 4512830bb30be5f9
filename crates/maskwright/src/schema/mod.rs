//! Reads JSON Schema text into rules. Knows nothing of automata or tokens.

pub(crate) mod rules;
