//! What the benchmark programs share: the engines behind one trait, and statistics of their times.

pub mod engine;
pub mod ours;
#[cfg(feature = "peer")]
pub mod peer;
pub mod spread;
