//! The engine against its contract, through the public API alone.
//!
//! Every run draws the same cases. `MASKWRIGHT_SEED=7` draws others, and `MASKWRIGHT_SCALE=10` ten
//! times as many.

mod bad_input;
mod batches;
mod budgets;
mod cache;
mod cases;
mod closed_objects;
mod differential;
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
mod speculation;
mod styles;
mod support;
mod walks;
mod writable;
