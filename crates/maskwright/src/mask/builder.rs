//! Collects the results of a walk, and turns them into a mask's parts.
//!
//! A walk adds shared sets and single tokens, and marks as *uncertain* any token that a shortcut
//! may have wrongly included or left out. [`MaskBuilder::resolve`] then asks the parser about each
//! uncertain token, and that answer overrides everything else.
//!
//! Invariants:
//! - Every token that a walk adds, singly or in a set, is either allowed or uncertain. Every
//!   allowed token is either added or uncertain. So marking too many as uncertain costs only time.
//! - The builder holds its sets strongly, so none is freed before the mask has been written.

use std::sync::{Arc, Weak};

use super::lexeme::{MIN_TOKENS_TO_POINT_TO, StringMask};
use super::parts::{MaskParts, Part};
use crate::lexeme::Decoder;
use crate::util::cost::{ByEstimate, Cost, Estimate};
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

/// About how many words of a bitset can be combined in the time that it takes to set one token's
/// bit. A heuristic, used only with `MAX_EFFORT`.
const WORDS_PER_BIT_WRITE: usize = 12;
/// Under a budget, a set whose bound does not fit has its tokens checked one by one if it has at
/// most this many, and is dropped whole otherwise. More would refuse fewer tokens that fit, and
/// take longer. A heuristic, exercised by "step with a budget" in `cargo bench`.
const MAX_TOKENS_TO_CHECK: usize = 2_048;

#[derive(Default)]
pub(super) struct MaskBuilder {
    /// The shared sets. Under a budget, each has a bound on the cost after any of its tokens that
    /// ends between two characters. Otherwise the bound is [`Cost::NEVER`], and is not read.
    parts: Vec<(Part<Arc<TokenSet>>, Cost)>,
    /// Single tokens that the grammar allows. Under a budget, they are not yet known to fit it.
    pub(super) added: Vec<TokenId>,
    /// Under a budget, single tokens that are allowed and known to fit.
    within_budget: Vec<TokenId>,
    /// Tokens for [`Self::resolve`] to check. Duplicates are harmless.
    pub(super) uncertain: Vec<TokenId>,
    /// The uncertain tokens that were refused.
    removed: Vec<TokenId>,
    /// The sets that [`Self::resolve`] kept, bitsets first.
    kept: Vec<Part<Weak<TokenSet>>>,
}

/// A bound on the cost of the text after a lexeme, from the two estimates of it.
///
/// The upper bound is used alone if no ending needs a distinct key or item. Otherwise the bound is
/// at least twice the optimistic estimate plus 64. That margin is a guess and not a proof;
/// `corpus --walks 5 --budget` checks that it holds on real schemas.
pub(super) fn cost_bound(costs: ByEstimate<Cost>, needs_distinct: bool) -> Cost {
    // Avoiding a key or item that is taken can cost more than the optimistic estimate, and the
    // search may go that way even where the upper bound has another.
    let with_collisions = costs[Estimate::Optimistic] * 2 + Cost(64);
    match costs[Estimate::UpperBound] {
        Cost::NEVER => with_collisions,
        upper_bound if needs_distinct => upper_bound.max(with_collisions),
        upper_bound => upper_bound,
    }
}

impl MaskBuilder {
    pub(super) fn clear(&mut self) {
        debug_assert!(self.uncertain.is_empty(), "the last walk's results were resolved");
        self.parts.clear();
        self.added.clear();
        self.within_budget.clear();
    }

    /// Adds a shared set, or with `max_length` only its tokens of at most that length. `bound` is
    /// for a budget. A very small set is added as single tokens.
    pub(super) fn add(&mut self, set: &Arc<TokenSet>, max_length: Option<u32>, bound: Cost) {
        debug_assert!(max_length.is_none() || matches!(**set, TokenSet::Dense(_)));
        match &**set {
            TokenSet::Sparse(tokens) if tokens.len() < MIN_TOKENS_TO_POINT_TO => {
                self.added.extend(tokens)
            }
            _ => match self
                .parts
                .iter_mut()
                .find(|(part, _)| Arc::ptr_eq(&part.set, set) && part.max_length == max_length)
            {
                Some((_, known)) => *known = bound.min(*known),
                None => self.parts.push((Part { set: set.clone(), max_length }, bound)),
            },
        }
    }

    /// Marks the tokens from index `before` of `added` on as fitting the budget.
    pub(super) fn mark_within_budget(&mut self, before: usize) {
        self.within_budget.extend(self.added.drain(before..));
    }

    /// Adds the tokens that stay inside a string which has `room` characters left before its
    /// maximum length.
    ///
    /// A token fits if the characters that it writes, plus the fewest that then end the string, are
    /// at most `room`. That sum is the token's length plus a number within `extra_chars`. So short
    /// tokens surely fit, long ones surely do not, and those between are uncertain. For example,
    /// with `room = 5` and `extra_chars = 0..=2`, lengths up to 3 are added, and 4 and 5 are
    /// uncertain.
    pub(super) fn add_inside(
        &mut self,
        mask: &StringMask,
        room: u32,
        bound: Cost,
        vocabulary: &Vocabulary,
    ) {
        let letters = vocabulary.letters();
        // Tokens of length up to `fit` surely fit. Those longer than `may_fit` do not.
        let (fit, may_fit) =
            (i64::from(room) - mask.extra_chars.end(), i64::from(room) - mask.extra_chars.start());
        if fit >= vocabulary.longest().into() {
            return self.add_all_inside(mask, bound);
        }
        let length = |token: TokenId| i64::from(letters.length(token));
        match &*mask.inside {
            TokenSet::Sparse(tokens) => {
                self.added.extend(tokens.iter().filter(|&&token| length(token) <= fit));
                self.uncertain.extend(
                    tokens.iter().filter(|&&token| (fit + 1..=may_fit).contains(&length(token))),
                );
            }
            TokenSet::Dense(bits) => {
                let [fit, may_fit] = [fit, may_fit].map(|length| u32::try_from(length).ok());
                if fit.is_some() {
                    self.add(&mask.inside, fit, bound);
                }
                if let Some(may_fit) = may_fit.filter(|&length| Some(length) != fit) {
                    let mut between = bits.clone();
                    between.combine(letters.up_to_length(may_fit), |left, right| left & right);
                    if let Some(fit) = fit {
                        between.combine(letters.up_to_length(fit), |left, right| left & !right);
                    }
                    self.uncertain.extend(between.as_mask().iter());
                }
            }
        }
        // An escape such as `\u00e9` is longer than what it writes, so these may fit after all.
        self.uncertain.extend(mask.escaped.iter().take_while(|&&token| length(token) > may_fit));
    }

    /// Adds all of `mask.inside`. If the tokens that close the string are already a part, the
    /// precomputed union of the two replaces it, so that writing the mask is one copy.
    fn add_all_inside(&mut self, mask: &StringMask, bound: Cost) {
        let closing = self.parts.iter_mut().find_map(|part| {
            let union =
                mask.unions.iter().find(|union| Arc::ptr_eq(&part.0.set, &union.closing))?;
            Some((part, union))
        });
        match closing {
            Some(((part, known), union)) => {
                debug_assert!(*known == Cost::NEVER, "under a budget, closing tokens are no set");
                part.set = union.both.clone();
            }
            None => self.add(&mask.inside, None, bound),
        }
    }

    /// After a walk under a budget, marks as uncertain the tokens that are not known to fit
    /// `limit`, apart from those of large sets. Returns whether every set's bound fits.
    pub(super) fn mark_uncertain_over(&mut self, limit: Cost, vocabulary: &Vocabulary) -> bool {
        self.uncertain.append(&mut self.added);
        self.added.append(&mut self.within_budget);
        for (part, bound) in &self.parts {
            if *bound > limit && part.set.iter().nth(MAX_TOKENS_TO_CHECK).is_none() {
                self.uncertain.extend(part.set.iter());
            } else if *bound <= limit && *bound + Cost(Decoder::LONGEST_CHAR) > limit {
                // The bound does not cover finishing a character that a token leaves half written.
                match &*part.set {
                    TokenSet::Dense(bits) => self.uncertain.extend(
                        vocabulary
                            .partial_char_tokens()
                            .iter()
                            .filter(|&&token| bits.as_mask().contains(token)),
                    ),
                    TokenSet::Sparse(tokens) => {
                        self.uncertain.extend(tokens.iter().filter(|token| {
                            vocabulary.partial_char_tokens().binary_search(token).is_ok()
                        }))
                    }
                }
            }
        }
        self.parts.iter().all(|(_, bound)| *bound <= limit)
    }

    /// Replaces the whole result with one set.
    pub(super) fn replace(&mut self, set: Arc<TokenSet>) {
        self.clear();
        self.parts.push((Part { set, max_length: None }, Cost::NEVER));
        self.resolve(|_| true, |_| true);
    }

    /// The time to write the result into a mask of `words` words, in units of setting one bit.
    pub(super) fn effort(&self, words: usize) -> usize {
        let sets = self.parts.iter().map(|(part, _)| match &*part.set {
            TokenSet::Dense(_) => words / WORDS_PER_BIT_WRITE,
            TokenSet::Sparse(tokens) => tokens.len(),
        });
        sets.sum::<usize>() + self.added.len() + self.removed.len()
    }

    /// Finishes the result. It keeps the sets whose bound `is_affordable`, and adds or removes each
    /// uncertain token as `is_allowed` says.
    pub(super) fn resolve(
        &mut self,
        is_affordable: impl Fn(Cost) -> bool,
        mut is_allowed: impl FnMut(TokenId) -> bool,
    ) {
        self.removed.clear();
        self.uncertain.sort_unstable();
        self.uncertain.dedup();
        for token in self.uncertain.drain(..) {
            (if is_allowed(token) { &mut self.added } else { &mut self.removed }).push(token);
        }
        self.parts.sort_by_key(|(part, _)| matches!(*part.set, TokenSet::Sparse(_)));
        let parts = self.parts.iter().filter(|(_, bound)| is_affordable(*bound));
        let parts = parts
            .map(|(part, _)| Part { set: Arc::downgrade(&part.set), max_length: part.max_length });
        self.kept.clear();
        self.kept.extend(parts);
    }

    /// The result, once it has been [resolved](Self::resolve).
    pub(super) fn mask_parts(&self) -> MaskParts<'_> {
        debug_assert!(self.uncertain.is_empty() && self.within_budget.is_empty());
        MaskParts { sets: &self.kept, added: &self.added, removed: &self.removed }
    }
}
