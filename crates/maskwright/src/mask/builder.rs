//! What a walk of the vocabulary has found so far.

use std::sync::{Arc, Weak};

use super::lexeme::{MIN_TOKENS_TO_POINT_TO, StringMask};
use super::parts::{MaskParts, Part};
use crate::lexeme::Decoder;
use crate::util::cost::{ByOutlook, Cost, Outlook};
use crate::vocabulary::{TokenId, TokenSet, Vocabulary};

/// So many words of a mask are combined in the time that it takes to set one token.
const WORDS_PER_TOKEN_SET: usize = 12;
/// Near a budget's end, a set with more tokens than this is taken or left whole.
const MAX_TOKENS_TO_CHECK: usize = 2_048;

#[derive(Default)]
pub(super) struct MaskBuilder {
    /// Each with its price: at least what is left of the text after any of its tokens that ends
    /// between two characters. Only a walk for a budget works those out.
    parts: Vec<(Part<Arc<TokenSet>>, Cost)>,
    pub(super) added: Vec<TokenId>,
    /// In a walk for a budget, tokens that are known to fit it. Those `added` are yet to be priced.
    affordable: Vec<TokenId>,
    /// Tokens that a shortcut may have got wrong. Each is then run through the parser.
    pub(super) uncertain: Vec<TokenId>,
    removed: Vec<TokenId>,
    /// The parts that the mask takes.
    taken: Vec<Part<Weak<TokenSet>>>,
}

/// A price for what is left after a lexeme, from its costs.
pub(super) fn cost_bound(costs: ByOutlook<Cost>, has_hopes: bool) -> Cost {
    // The way round a key or item that is taken can be longer than hoped, and is followed even
    // where a sure way exists.
    let with_collisions = costs[Outlook::Hopeful] * 2 + Cost(64);
    match costs[Outlook::Sure] {
        Cost::NEVER => with_collisions,
        sure if has_hopes => sure.max(with_collisions),
        sure => sure,
    }
}

impl MaskBuilder {
    pub(super) fn clear(&mut self) {
        self.parts.clear();
        self.added.clear();
        self.affordable.clear();
    }

    pub(super) fn add(&mut self, set: &Arc<TokenSet>, max_length: Option<u32>, bound: Cost) {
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

    /// Marks the tokens that were added since there were `before` as fitting the budget.
    pub(super) fn mark_affordable(&mut self, before: usize) {
        self.affordable.extend(self.added.drain(before..));
    }

    /// Adds the tokens that stay inside a lexeme and leave it a way to end within `room` characters.
    pub(super) fn add_inside(
        &mut self,
        mask: &StringMask,
        room: u32,
        bound: Cost,
        vocabulary: &Vocabulary,
    ) {
        let letters = vocabulary.letters();
        // Tokens up to the first length fit, and those past the second do not.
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
        self.uncertain.extend(mask.escaped.iter().take_while(|&&token| length(token) > may_fit));
    }

    fn add_all_inside(&mut self, mask: &StringMask, bound: Cost) {
        let closing = self.parts.iter_mut().find_map(|part| {
            let union =
                mask.unions.iter().find(|union| Arc::ptr_eq(&part.0.set, &union.closing))?;
            Some((part, union))
        });
        match closing {
            Some(((part, _), union)) => part.set = union.both.clone(),
            None => self.add(&mask.inside, None, bound),
        }
    }

    /// Suspects every token that is not known to leave at most `limit` to go, unless too many.
    /// Returns whether every part is affordable.
    pub(super) fn mark_uncertain_over(&mut self, limit: Cost, vocabulary: &Vocabulary) -> bool {
        self.uncertain.append(&mut self.added);
        self.added.append(&mut self.affordable);
        for (part, bound) in &self.parts {
            if *bound > limit && part.set.iter().nth(MAX_TOKENS_TO_CHECK).is_none() {
                self.uncertain.extend(part.set.iter());
            } else if *bound <= limit && *bound + Cost(Decoder::LONGEST_CHAR) > limit {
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

    /// Puts one set in place of all that has been found.
    pub(super) fn replace(&mut self, set: Arc<TokenSet>) {
        self.clear();
        self.parts.push((Part { set, max_length: None }, Cost::NEVER));
        self.resolve(|_| true, |_| true);
    }

    /// About how many tokens could be set in a mask of so many words while its parts are written.
    pub(super) fn effort(&self, words: usize) -> usize {
        let sets = self.parts.iter().map(|(part, _)| match &*part.set {
            TokenSet::Dense(_) => words / WORDS_PER_TOKEN_SET,
            TokenSet::Sparse(tokens) => tokens.len(),
        });
        sets.sum::<usize>() + self.added.len() + self.removed.len()
    }

    /// Takes the parts whose price `is_affordable`, and the uncertain tokens that `is_allowed`.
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
        self.taken.clear();
        self.taken.extend(parts);
    }

    /// Of what has been decided.
    pub(super) fn mask_parts(&self) -> MaskParts<'_> {
        MaskParts { sets: &self.taken, added: &self.added, removed: &self.removed }
    }
}
