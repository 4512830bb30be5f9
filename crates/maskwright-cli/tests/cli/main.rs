//! The binary as users call it. The `generate` and `trace` tests download a small model once.

mod check;
mod docs;
mod explain;
mod generate;
mod harness;
mod kinds;
mod sample;
mod trace;
