//! What one constraint needs that single bytes and single characters cannot write.
//!
//! Say that `да` is a token, but `д` is not. A text that needs `д` can then be written only by way
//! of such a *compound* token, and a prefix that the parser takes may be a dead end: it matters
//! where the token ends. A constraint that counts on a compound says so in its [`Coverage`], and
//! the runner then allows a token only if it finds an ending after it. Real vocabularies have a
//! token for each character that they know, and never come to this.
//!
//! A compound is counted on within one fixed text or one regular language, not across two.

use std::sync::Arc;

use super::alphabet::Alphabet;
use super::decoder::{Decoded, Decoder, Encoding};
use super::lexicon::Lexicon;
use super::string::StringLexeme;
use crate::error::{CompileError, CompileErrorKind};
use crate::regular::{AutomatonMeter, ClassId, Dfa, StateId, TooLarge};
use crate::util::cache::Weigh;

/// Enough to show what is wrong, however large the constraint.
const MAX_REPORTED: usize = 32;

#[derive(Clone, Debug, Default)]
pub(crate) struct Coverage {
    /// The first few texts that no tokens write. The branches that need them are left out.
    pub(crate) unwritable: Vec<String>,
    /// A text that only compound tokens write, if the constraint counts on any.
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

impl Lexicon {
    /// Whether tokens can write a fixed text.
    pub(crate) fn can_write(&self, text: &str) -> bool {
        self.covers(text, text.as_bytes())
    }

    /// Whether each of JSON's punctuation `marks` has a token of its own.
    pub(crate) fn has_marks(&self, marks: &str) -> bool {
        let mut missing = marks.chars().filter(|&mark| !self.alphabet().has(&[mark as u8]));
        missing
            .next()
            .inspect(|mark| self.coverage.borrow_mut().leave_out(&mark.to_string()))
            .is_none()
    }

    /// Appends a string's spelling, from after its opening quote to its closing one.
    ///
    /// Compound tokens may spare it some escapes, unless it `is_compared` byte for byte with
    /// strings that the model writes freely, which are kept in [`Alphabet::spell`]'s spelling.
    pub(crate) fn spell(&self, text: &str, is_compared: bool, into: &mut Vec<u8>) {
        let (alphabet, start) = (self.alphabet(), into.len());
        if !is_compared && !alphabet.compounds().is_empty() {
            alphabet.spell_plainly(text, into);
            if alphabet.can_tile(&into[start..]) {
                return;
            }
            into.truncate(start);
        }
        alphabet.spell(text, into);
    }

    /// Whether tokens can write what [`Self::spell`] gives.
    pub(crate) fn can_spell(&self, text: &str, is_compared: bool) -> bool {
        if self.alphabet().has_every_char(Encoding::Json) && self.alphabet().compounds().is_empty()
        {
            return true;
        }
        let mut spelled = Vec::new();
        self.spell(text, is_compared, &mut spelled);
        self.has_marks("\"") && self.covers(text, &spelled)
    }

    /// Whether tokens can write `bytes`, which spell `text`. Notes the text if that is not plain.
    fn covers(&self, text: &str, bytes: &[u8]) -> bool {
        if self.alphabet().has(bytes) {
            return true;
        }
        let (is_tiled, mut coverage) =
            (self.alphabet().can_tile(bytes), self.coverage.borrow_mut());
        match is_tiled {
            true => _ = coverage.by_compounds.get_or_insert_with(|| text.into()),
            false => coverage.leave_out(text),
        }
        is_tiled
    }

    /// Blames the vocabulary for a constraint that has no texts, if it has left any out.
    pub(crate) fn explain(&self, error: CompileError) -> CompileError {
        match (error.kind(), self.coverage.borrow().unwritable.first()) {
            (CompileErrorKind::Unsatisfiable, Some(text)) => CompileError::new(
                error.location().clone(),
                CompileErrorKind::Unwritable { text: text.clone() },
            ),
            _ => error,
        }
    }
}

/// A regular language as far as the vocabulary can write it.
#[derive(Clone)]
pub(super) struct CoveredLexeme {
    pub(super) lexeme: Arc<StringLexeme>,
    /// It names one character for each class that has no writable member.
    pub(super) coverage: Coverage,
}

impl CoveredLexeme {
    /// Counts on compound tokens only if that lets the lexeme take one which it otherwise would not.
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
            let wider = StringLexeme::new(dfa.clone(), encoding, alphabet.optimistic());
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
        match self.alphabet().is_optimistic() {
            true => self.endings().exist_from(state),
            false => self.shortest(state) != u32::MAX,
        }
    }

    /// The compound tokens that the lexeme counts on from `state`, each with the state after it.
    pub(super) fn compound_moves(&self, state: StateId) -> impl Iterator<Item = (&[u8], StateId)> {
        let compounds =
            if self.alphabet().is_optimistic() { self.alphabet().compounds() } else { &[] };
        compounds.iter().filter_map(move |token| Some((&**token, self.read(state, token)?)))
    }

    /// The state after `text`, if that stays inside the lexeme and ends between two characters.
    fn read(&self, state: StateId, text: &[u8]) -> Option<StateId> {
        let step = |(state, decoder): (StateId, Decoder), &byte| {
            let decoded = decoder.step(self.encoding(), byte)?;
            let decoder = if let Decoded::Partial(rest) = decoded { rest } else { Decoder::Ready };
            Some((self.step(state, decoded)?.0, decoder))
        };
        let (end, decoder) = text.iter().try_fold((state, Decoder::Ready), step)?;
        (decoder == Decoder::Ready).then_some(end)
    }
}
