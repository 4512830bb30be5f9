//! The engine against its contract, through the public API alone.
//!
//! Every run draws the same cases. `MASKWRIGHT_SEED=7` draws others, and `MASKWRIGHT_SCALE=10` ten
//! times as many.
//!
//! A property test must pass on every generated case. Where one asserts a `Share`, that only shows
//! that enough of its cases were interesting. The limits have tests of their own, in the core crate.

mod bad_input;
mod batches;
mod budget_search;
mod budgets;
mod cache;
mod cases;
mod closed_objects;
mod differential;
mod endings;
mod first_token;
mod forward;
mod generators;
mod judge;
mod kinds;
mod languages;
mod large;
mod masks;
mod matchers;
mod regexes;
mod replies;
mod samples;
mod scarcity;
mod slow_steps;
mod speculation;
mod styles;
mod support;
mod walks;
mod writable;
