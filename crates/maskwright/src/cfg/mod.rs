//! Every constraint other than a bare JSON Schema, as a context-free grammar whose terminals are
//! lexemes.
//!
//! The front ends (`notation` for regexes, GBNF and Lark, and `tags` for structural tags) write
//! rules in the form that `syntax` defines. `network` compiles the rules into graphs, and `chart`
//! is the Earley parser that runs those. Nothing here computes masks.

pub(crate) mod chart;
pub(crate) mod network;
pub(crate) mod notation;
pub(crate) mod print;
pub(crate) mod syntax;
pub(crate) mod tags;
