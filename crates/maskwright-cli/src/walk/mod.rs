//! Random valid outputs that a person can read.
//!
//! Uniform picks from the masks give noise that rarely ends. This walk proposes words and short
//! numbers, and favours endings as the text grows. The matcher checks every token, so the output is
//! valid whatever is proposed.

mod proposals;
mod walker;

use maskwright::{Compiler, Grammar, MatchError};
use rand::rngs::StdRng;
use rand::{Rng, SeedableRng};
use serde_json::Value;

use self::walker::Walker;
use crate::constraint::UserConstraint;
use crate::failure::Failure;
use crate::speller::Speller;

/// The share of samples that may invent keys or call no tool, where the constraint lets them.
const OPEN_SHARE: f64 = 0.2;

/// An endless supply of outputs.
pub struct Samples {
    grammar: Grammar,
    narrowed: Option<Grammar>,
    triggers: Vec<String>,
    random: StdRng,
}

impl Samples {
    pub fn new(
        constraint: &UserConstraint,
        compiler: &Compiler,
        seed: Option<u64>,
    ) -> Result<Self, Failure> {
        let tag = constraint.structural_tag().and_then(|json| serde_json::from_str(json).ok());
        Ok(Self {
            grammar: constraint.compile(compiler)?,
            narrowed: constraint.narrowed().compile(compiler).ok(),
            triggers: tag.iter().flat_map(triggers).collect(),
            random: StdRng::seed_from_u64(seed.unwrap_or_else(rand::random)),
        })
    }

    pub fn draw(&mut self, speller: &Speller) -> Result<String, MatchError> {
        let narrowed = self.narrowed.as_ref().filter(|_| !self.random.random_bool(OPEN_SHARE));
        let matcher = narrowed.unwrap_or(&self.grammar).matcher();
        Walker::new(matcher, speller, &self.triggers, &mut self.random).run()
    }
}

/// The texts that lead out of a structural tag's free text, which no walk would hit by chance.
fn triggers(node: &Value) -> Vec<String> {
    let listed = ["triggers", "trigger_tokens", "rules"].map(|key| node[key].as_array());
    let own =
        listed.into_iter().flatten().flatten().filter_map(|it| it.as_str().or(it[0].as_str()));
    let members = node.as_object().into_iter().flat_map(|members| members.values());
    let children = members.chain(node.as_array().into_iter().flatten());
    own.map(String::from).chain(children.flat_map(triggers)).collect()
}
