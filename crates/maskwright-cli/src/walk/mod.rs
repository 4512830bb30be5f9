//! Random valid outputs that a person can read.
//!
//! Uniform picks from the masks give noise that rarely ends. This walk knows just enough JSON to
//! propose words and short numbers, and to close what it has opened. The matcher has the last say
//! on every byte, so none of that knowledge is needed for the output to be valid.

mod place;
mod proposals;
mod walker;

use maskwright::Grammar;
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};

use self::walker::Walker;
use crate::constraint::Constraint;
use crate::failure::Failure;

/// The share of samples that may invent keys, where the schema leaves an object open.
const OPEN_SHARE: f64 = 0.2;

/// An endless supply of outputs, each on one line.
pub struct Samples {
    grammar: Grammar,
    /// An open object's mask allows any key, so only this grammar reveals the optional ones.
    closed: Option<Grammar>,
    random: StdRng,
}

impl Samples {
    pub fn new(constraint: &Constraint, seed: Option<u64>) -> Result<Self, Failure> {
        Ok(Self {
            grammar: constraint.compile_for_bytes()?,
            closed: constraint.variant(|options| options.close_objects(true)),
            random: StdRng::seed_from_u64(seed.unwrap_or_else(rand::random)),
        })
    }

    pub fn draw(&mut self) -> Result<String, Failure> {
        let closed = self.closed.as_ref().filter(|_| !self.random.random_bool(OPEN_SHARE));
        Walker::new(closed.unwrap_or(&self.grammar).matcher(), &mut self.random).run()
    }
}
