//! Seeded random walks: write whatever the masks allow, and see that it ends well.

use std::collections::{BTreeSet, HashMap};

use fastrand::Rng;
use maskwright::{Grammar, Mask, Matcher, MatcherOptions, TokenId, Vocabulary};
use serde_json::Value;

use crate::constraint::Constraint;
use crate::fault::{Fault, FaultKind};
use crate::generate::fragments;
use crate::judge::Judge;
use crate::oracle;

/// By default a walk takes up to this many random steps, and then writes the matcher's ending.
const MAX_ROAMING_STEPS: usize = 96;
/// The length in bytes of the longest token that is used to write a hint.
const MAX_SPELLING_TOKEN: usize = 32;

/// Walks grammars over one vocabulary.
pub struct Walker {
    vocabulary: Vocabulary,
    by_text: HashMap<Vec<u8>, TokenId>,
    /// The stop tokens that a grammar cannot refer to: the first, and those that have no name.
    plain_stops: Vec<TokenId>,
    /// Masks of the kinds of token to draw from. The first holds all but the plain stops.
    kinds: [Vec<u32>; 6],
}

/// What a walk wrote.
#[derive(Default)]
pub struct Output {
    /// Every token, up to and with the one that stopped it.
    pub tokens: Vec<TokenId>,
    /// Their bytes. Special tokens have none.
    pub text: Vec<u8>,
}

impl Walker {
    /// Sorts the tokens into kinds, so that the rare ones get picked as often as the common.
    pub fn new(vocabulary: &Vocabulary) -> Self {
        let tests: [fn(&[u8]) -> bool; 6] = [
            |_| true,
            |text| text.iter().any(|byte| b"{}[]:,".contains(byte)),
            |text| text.contains(&b'"'),
            |text| text.contains(&b'\\') || str::from_utf8(text).is_err(),
            |text| matches!(text, [byte] if byte.is_ascii_graphic()),
            |text| text.is_empty(),
        ];
        let stops = vocabulary.stop_tokens();
        let is_plain = |&stop: &TokenId| {
            stop == stops[0] || vocabulary.special_tokens().all(|(_, named)| named != stop)
        };
        let plain_stops: Vec<_> = stops.iter().copied().filter(is_plain).collect();
        let mut kinds = tests.map(|_| vec![0; vocabulary.mask_words()]);
        let mut by_text = HashMap::new();
        for id in 0..vocabulary.width() {
            let token = TokenId(id as u32);
            let text = vocabulary.token_bytes(token).unwrap_or_default();
            by_text.insert(text.to_vec(), token);
            for (kind, test) in kinds.iter_mut().zip(tests) {
                kind[id / 32] |=
                    u32::from(test(text) && !plain_stops.contains(&token)) << (id % 32);
            }
        }
        let markers = vocabulary.special_tokens().filter(|(_, token)| !plain_stops.contains(token));
        by_text.extend(markers.map(|(name, token)| (name.into(), token)));
        Self { vocabulary: vocabulary.clone(), by_text, plain_stops, kinds }
    }

    /// Takes one walk, up to a stop token. Any error from the matcher is a fault.
    pub fn walk(&self, course: &Course, rng: &mut Rng) -> Result<Output, Fault> {
        let matcher = (course.grammar.matcher_with(&course.options))
            .map_err(|error| Fault { kind: error.into(), text: Vec::new() })?;
        let row = vec![0; self.vocabulary.mask_words()];
        let mut walk = Walk { walker: self, course, matcher, row, output: Output::default(), rng };
        match walk.roam().and_then(|()| walk.finish()) {
            Ok(()) => Ok(walk.output),
            Err(kind) => Err(Fault { kind, text: walk.output.text }),
        }
    }

    /// Takes one walk and has its text judged.
    pub fn judged_walk(
        &self,
        course: &Course,
        judge: &Judge,
        rng: &mut Rng,
    ) -> Result<Output, Fault> {
        let output = self.walk(course, rng)?;
        match judge.check(&output.text) {
            Ok(()) => Ok(output),
            Err(why) => Err(Fault { kind: FaultKind::InvalidOutput(why), text: output.text }),
        }
    }
}

/// A grammar to walk, and how.
pub struct Course {
    grammar: Grammar,
    /// Texts that a walk sometimes tries to write, as far as the masks allow. Random tokens alone
    /// would never spell an open object's declared key, or the same item twice.
    hints: Vec<String>,
    max_roaming_steps: usize,
    masks_ending: bool,
    oracle_share: f64,
    options: MatcherOptions,
}

impl Course {
    /// Takes as hints the keys and scalars that the grammar's `schema` mentions.
    pub fn new(grammar: &Grammar, schema: &str) -> Self {
        let mut hints = BTreeSet::from(["\"a\"", "0", "[]", "{}", "{", "[", ","].map(String::from));
        collect_hints(&serde_json::from_str(schema).unwrap_or_default(), &mut hints);
        let (hints, options) = (Vec::from_iter(hints), MatcherOptions::default());
        let (grammar, max_roaming_steps) = (grammar.clone(), MAX_ROAMING_STEPS);
        Self { grammar, hints, max_roaming_steps, masks_ending: true, oracle_share: 0.0, options }
    }

    /// As [`Self::new`] for a schema. Any other kind takes the generators' fragments as hints.
    pub fn of(grammar: &Grammar, constraint: &Constraint) -> Self {
        match constraint {
            Constraint::JsonSchema(schema) => Self::new(grammar, schema),
            _ => Self::new(grammar, "").with_hints(fragments()),
        }
    }

    /// Adds hints, in which a token's name stands for that token.
    pub fn with_hints(mut self, hints: impl IntoIterator<Item = impl Into<String>>) -> Self {
        self.hints.extend(hints.into_iter().map(Into::into));
        self
    }

    /// Gives each walk a budget. It then gets no help to finish: the masks must see to that.
    pub fn with_budget(self, max_tokens: usize) -> Self {
        Self { options: self.options.max_tokens(max_tokens), ..self }
    }

    /// Makes a walk without a budget shorter. A step writes one token or one hint.
    pub fn with_roaming(self, max_roaming_steps: usize) -> Self {
        Self { max_roaming_steps, ..self }
    }

    /// Accepts the ending of a walk without a budget at once, with no mask before each token.
    pub fn with_unmasked_ending(self) -> Self {
        Self { masks_ending: false, ..self }
    }

    /// Checks this share of the masks, from 0 to 1, against the [`oracle`].
    pub fn with_oracle(self, oracle_share: f64) -> Self {
        Self { oracle_share, ..self }
    }

    /// A hint to write after `text`, which may have opened its quote already.
    fn hint(&self, text: &[u8], rng: &mut Rng) -> &[u8] {
        let hint = self.hints[rng.usize(..self.hints.len())].as_bytes();
        hint.strip_prefix(b"\"").filter(|_| text.ends_with(b"\"")).unwrap_or(hint)
    }
}

fn collect_hints(value: &Value, hints: &mut BTreeSet<String>) {
    match value {
        Value::Array(items) => items.iter().for_each(|item| collect_hints(item, hints)),
        Value::Object(entries) => {
            for (key, value) in entries {
                collect_hints(&key.as_str().into(), hints);
                let is_prose = value.is_string() && matches!(key.as_str(), "description" | "title");
                if !is_prose {
                    collect_hints(value, hints);
                }
            }
        }
        scalar => hints.extend([scalar.to_string()]),
    }
}

struct Walk<'a> {
    walker: &'a Walker,
    course: &'a Course,
    matcher: Matcher,
    /// The mask after `output`.
    row: Vec<u32>,
    output: Output,
    rng: &'a mut Rng,
}

impl Walk<'_> {
    fn roam(&mut self) -> Result<(), FaultKind> {
        self.refill()?;
        match self.course.options.max_tokens {
            None => (0..self.rng.usize(..=self.course.max_roaming_steps))
                .try_for_each(|_| self.wander())?,
            Some(_) => {
                while !self.matcher.is_stopped() && self.may_go_on() {
                    self.wander()?;
                }
            }
        }
        Ok(())
    }

    fn may_go_on(&self) -> bool {
        self.row.iter().zip(&self.walker.kinds[0]).any(|(word, kind)| word & kind != 0)
    }

    fn wander(&mut self) -> Result<(), FaultKind> {
        if self.rng.u8(..3) == 0 {
            let hint = self.course.hint(&self.output.text, self.rng);
            self.follow(hint)
        } else {
            self.take_any()
        }
    }

    /// Writes an ending, unless a budget has forced one already, and then a stop token.
    fn finish(&mut self) -> Result<(), FaultKind> {
        if self.course.options.max_tokens.is_none() {
            let ending = self.matcher.ending().map_err(FaultKind::NoEnding)?;
            if self.course.masks_ending {
                ending.into_iter().try_for_each(|token| self.take(token))?;
            } else if !self.matcher.accept_all(&ending)? {
                return Err(FaultKind::WrongEnding);
            } else {
                ending.into_iter().for_each(|token| self.record(token));
                self.refill()?;
            }
        }
        if !self.matcher.can_stop() {
            return Err(FaultKind::WrongEnding);
        }
        self.take(self.walker.plain_stops[0])
    }

    /// Writes as much of `goal` as the masks allow, split at random.
    fn follow(&mut self, mut goal: &[u8]) -> Result<(), FaultKind> {
        loop {
            let prefixes: Vec<_> = (1..=goal.len().min(MAX_SPELLING_TOKEN))
                .filter_map(|length| Some((*self.walker.by_text.get(&goal[..length])?, length)))
                .filter(|&(token, _)| Mask::new(&self.row).contains(token))
                .collect();
            let Some((token, length)) = self.rng.choice(prefixes) else { return Ok(()) };
            self.take(token)?;
            goal = &goal[length..];
        }
    }

    /// Takes an allowed token of a random kind, unless only stop tokens are left. A forbidden one
    /// is offered first, and must be refused.
    fn take_any(&mut self) -> Result<(), FaultKind> {
        let kinds = &self.walker.kinds;
        let kind = &kinds[self.rng.usize(..kinds.len())];
        if let Some(token) = self.pick(kind, |word| !word) {
            self.offer(token)?;
        }
        match self.pick(kind, |word| word).or_else(|| self.pick(&kinds[0], |word| word)) {
            Some(token) => self.take(token),
            None => Ok(()),
        }
    }

    /// Picks evenly among the tokens of `kind` in a `view` of the mask.
    fn pick(&mut self, kind: &[u32], view: impl Fn(u32) -> u32) -> Option<TokenId> {
        let words = || self.row.iter().zip(kind).map(|(&word, kind)| view(word) & kind);
        let mut rank = self.rng.choice(0..words().map(u32::count_ones).sum())?;
        for (word, first) in words().zip((0..).step_by(32)) {
            if rank < word.count_ones() {
                let bit = (0..32).filter(|bit| word >> bit & 1 == 1).nth(rank as usize)?;
                return Some(TokenId(first + bit));
            }
            rank -= word.count_ones();
        }
        None
    }

    /// Offers `token`, which must be accepted exactly when the mask holds it.
    fn offer(&mut self, token: TokenId) -> Result<(), FaultKind> {
        let accepted = self.matcher.accept(token)?;
        oracle::agree(Mask::new(&self.row), token, accepted, &self.walker.vocabulary)
    }

    /// Does nothing once the text has stopped.
    fn take(&mut self, token: TokenId) -> Result<(), FaultKind> {
        if self.matcher.is_stopped() {
            return Ok(());
        }
        self.offer(token)?;
        self.record(token);
        let least = self.output.tokens.len() + usize::from(!self.matcher.is_stopped());
        if self.course.options.max_tokens.is_some_and(|max_tokens| least > max_tokens) {
            return Err(FaultKind::OverBudget);
        }
        self.refill()
    }

    fn record(&mut self, token: TokenId) {
        let text = match self.output.tokens.is_empty() {
            true => self.walker.vocabulary.first_token_bytes(token),
            false => self.walker.vocabulary.token_bytes(token),
        };
        self.output.tokens.push(token);
        self.output.text.extend(text.unwrap_or_default());
    }

    fn refill(&mut self) -> Result<(), FaultKind> {
        let vocabulary = &self.walker.vocabulary;
        self.matcher.fill_mask(&mut self.row)?;
        if self.row.iter().all(|&word| word == 0) {
            return Err(FaultKind::EmptyMask);
        }
        let can_stop = self.matcher.can_stop() || self.matcher.is_stopped();
        for &stop in &self.walker.plain_stops {
            oracle::agree(Mask::new(&self.row), stop, can_stop, vocabulary)?;
        }
        if self.rng.f64() < self.course.oracle_share {
            oracle::check_mask(&mut self.matcher, vocabulary)?;
        }
        Ok(())
    }
}
