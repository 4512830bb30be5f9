//! What a constraint needs that the vocabulary cannot write character by character.
//!
//! Say that `да` is a token, but `д` is not. A text with `д` can then be written only through such
//! a *compound* token, and a prefix that the parser accepts may be a dead end, depending on where
//! the last token ended. A constraint that relies on a compound says so in its [`Coverage`], and
//! the runner then allows a token only if it finds an ending after it. That is slow, but a
//! vocabulary that has a token for each character it knows never needs it.
//!
//! Invariant: a compound is relied on only within one fixed text or one regular language, never
//! across two.

use std::sync::Arc;

use super::alphabet::Alphabet;
use super::decoder::{Decoder, Encoding};
use super::string::StringLexeme;
use crate::regular::{AutomatonMeter, ClassId, Dfa, StateId, TooLarge};
use crate::util::cache::Weigh;

/// How many unwritable texts are kept for error messages. It affects nothing else.
const MAX_REPORTED: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    /// The first few texts that no tokens write. The branches that need them are left out.
    pub(crate) unwritable: Vec<String>,
    /// An example of a text that only compound tokens write, if the constraint relies on any.
    pub(crate) by_compounds: Option<String>,
}

impl Coverage {
    pub(crate) fn merge(&mut self, other: &Self) {
        other.unwritable.iter().for_each(|text| self.leave_out(text));
        self.by_compounds = self.by_compounds.take().or_else(|| other.by_compounds.clone());
    }

    pub(super) fn leave_out(&mut self, text: &str) {
        if self.unwritable.len() < MAX_REPORTED && !self.unwritable.iter().any(|it| it == text) {
            self.unwritable.push(text.into());
        }
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.unwritable.iter().chain(&self.by_compounds).map(String::len).sum()
    }
}

/// A regular language, restricted to what the vocabulary can write.
#[derive(Clone)]
pub(super) struct CoveredLexeme {
    pub(super) lexeme: Arc<StringLexeme>,
    /// Lists one character of each class that has no writable member.
    pub(super) coverage: Coverage,
}

impl CoveredLexeme {
    /// Relies on compound tokens only if the lexeme would otherwise refuse one that can lead to an
    /// ending.
    pub(super) fn new(
        dfa: &Arc<Dfa>,
        encoding: Encoding,
        alphabet: &Alphabet,
        meter: &AutomatonMeter,
    ) -> Result<Self, TooLarge> {
        let mut lexeme = StringLexeme::new(dfa.clone(), encoding, alphabet.clone());
        let (mut missing, mut coverage) = (missing_classes(&lexeme), Coverage::default());
        if !missing.is_empty() && !alphabet.compounds().is_empty() {
            meter.spend(dfa.state_count() * alphabet.compounds().len() / 8)?;
            let wider = StringLexeme::new(dfa.clone(), encoding, alphabet.with_compounds());
            for state in (0..dfa.state_count()).map(StateId::new) {
                let moves = wider.compound_moves(state);
                for (token, _) in moves.filter(|&(_, next)| wider.endings().exist_from(next)) {
                    let text = String::from_utf8_lossy(token);
                    missing.retain(|&class| text.chars().all(|c| dfa.class_of(c) != class));
                    if !lexeme.can_end_from(state) || lexeme.read(state, token).is_none() {
                        coverage.by_compounds.get_or_insert_with(|| text.into());
                    }
                }
            }
            // If the language has no writable member, the compound tokens made up for nothing.
            if !dfa.start().is_some_and(|start| wider.can_end_from(start)) {
                missing = missing_classes(&lexeme);
            }
            if coverage.by_compounds.is_some() {
                lexeme = wider;
            }
        }
        for class in missing {
            let first = dfa.runs(0..=char::MAX.into()).find(|(_, run)| *run == class);
            let first = first.and_then(|(codes, _)| char::from_u32(*codes.start()));
            coverage.leave_out(&String::from_iter(first));
        }
        Ok(Self { lexeme: Arc::new(lexeme), coverage })
    }

    /// Whether any member of the language can be written.
    pub(super) fn has_members(&self) -> bool {
        self.lexeme.dfa().start().is_some_and(|start| self.lexeme.can_end_from(start))
    }
}

impl Weigh for CoveredLexeme {
    fn size_bytes(&self) -> usize {
        self.lexeme.size_bytes() + self.coverage.size_bytes()
    }
}

/// The classes that the automaton reads somewhere, and that have no writable member.
fn missing_classes(lexeme: &StringLexeme) -> Vec<ClassId> {
    let (dfa, alphabet) = (lexeme.dfa(), lexeme.alphabet());
    if alphabet.has_every_char(lexeme.encoding()) {
        return Vec::new();
    }
    let is_missing = |&class: &ClassId| {
        let is_member = |codes| dfa.runs(codes).any(|(_, run)| run == class);
        (0..dfa.state_count()).any(|state| dfa.next(StateId::new(state), class).is_some())
            && !alphabet.can_finish(lexeme.encoding(), Decoder::Ready, is_member)
    };
    (0..dfa.class_count()).map(ClassId::new).filter(is_missing).collect()
}

impl StringLexeme {
    fn can_end_from(&self, state: StateId) -> bool {
        match self.alphabet().uses_compounds() {
            true => self.endings().exist_from(state),
            false => self.shortest(state) != u32::MAX,
        }
    }
}
