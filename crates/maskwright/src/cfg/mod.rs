//! Every constraint other than a bare JSON Schema, as a context-free grammar over lexemes.
//!
//! The front ends write a `syntax`, which compiles to a `network` that the `chart` parser runs.

pub(crate) mod chart;
pub(crate) mod network;
pub(crate) mod notation;
pub(crate) mod syntax;
pub(crate) mod tags;
