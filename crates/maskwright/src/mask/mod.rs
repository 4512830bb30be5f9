//! From a machine's state to the tokens that may follow it.
//!
//! Most allowed tokens stay inside the lexeme that is being read. Which ones do is the lexeme's
//! *reach*: it does not depend on the schema around the lexeme, so it is found once and shared.
//! The `walk` adds the few tokens that leave, and the result is kept as a `recipe`.

mod bulk;
mod recipe;
mod rivals;
mod run;
mod string;
mod walk;

use std::sync::Arc;

use self::recipe::Recipe;
use self::run::RunReach;
use self::string::StringReach;
use self::walk::{Findings, Walk};
use crate::error::MatchError;
use crate::json::machine::{Machine, State};
use crate::util::byte_set::ByteSet;
use crate::util::cache::{Cache, Weigh};
use crate::vocabulary::{TokenBits, Vocabulary};

/// A vocabulary, with all that has been learned about masking it.
pub(crate) struct Masker {
    vocabulary: Vocabulary,
    /// By grammar and by the fingerprint of a state.
    recipes: Cache<(u64, u128), Arc<Recipe>>,
    strings: Cache<string::Key, Arc<StringReach>>,
    runs: Cache<run::Key, Arc<RunReach>>,
    classes: Cache<(bulk::Place, ByteSet), Arc<TokenBits>>,
}

/// What one sequence keeps between masks.
#[derive(Default)]
pub(crate) struct MaskScratch {
    /// Inside a string, step after step has the same mask.
    last: Option<(u128, Arc<Recipe>)>,
    findings: Findings,
}

impl Masker {
    pub(crate) fn new(vocabulary: Vocabulary, cache_bytes: usize) -> Self {
        let sixteenths = |count| cache_bytes / 16 * count;
        Self {
            vocabulary,
            recipes: Cache::new(sixteenths(6)),
            strings: Cache::new(sixteenths(7)),
            runs: Cache::new(sixteenths(2)),
            classes: Cache::new(sixteenths(1)),
        }
    }

    #[inline]
    pub(crate) fn vocabulary(&self) -> &Vocabulary {
        &self.vocabulary
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.recipes.size_bytes()
            + self.strings.size_bytes()
            + self.runs.size_bytes()
            + self.classes.size_bytes()
    }

    /// Overwrites `row`, which is one mask long, with the tokens whose text may follow `state`.
    pub(crate) fn fill(
        &self,
        grammar: u64,
        machine: &mut Machine<'_>,
        state: &State,
        scratch: &mut MaskScratch,
        row: &mut [u32],
    ) -> Result<(), MatchError> {
        let fingerprint = machine.fingerprint(state);
        if scratch.last.as_ref().is_none_or(|(last, _)| *last != fingerprint) {
            scratch.last =
                self.recipes.get(&(grammar, fingerprint)).map(|recipe| (fingerprint, recipe));
        }
        if scratch.last.as_ref().is_some_and(|(_, recipe)| recipe.write(&self.vocabulary, row)) {
            return Ok(());
        }
        Walk::run(self, machine, state, &mut scratch.findings);
        machine.check_limits()?;
        let recipe = Arc::new(scratch.findings.to_recipe());
        let is_written = recipe.write(&self.vocabulary, row);
        debug_assert!(is_written, "the findings hold every set that the recipe names");
        self.recipes.insert((grammar, fingerprint), recipe.clone());
        scratch.last = Some((fingerprint, recipe));
        Ok(())
    }
}

impl Weigh for TokenBits {
    fn size_bytes(&self) -> usize {
        self.size_bytes()
    }
}
