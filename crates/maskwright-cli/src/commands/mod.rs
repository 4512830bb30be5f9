//! One module for each command: its arguments, and a `run` that returns the exit code.

pub mod check;
pub mod explain;
pub mod generate;
pub mod sample;
pub mod serve;
pub mod trace;

/// The model that `generate` and `serve` run, and whose tokenizer `trace` uses, unless told otherwise.
const DEFAULT_MODEL: &str = "HuggingFaceTB/SmolLM2-360M-Instruct";
