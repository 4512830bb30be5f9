//! Lexemes and the automata behind them, built once and shared by all schemas.

use std::sync::Arc;

use super::alphabet::Alphabet;
use super::decoder::Encoding;
use super::number::NumberLexeme;
use super::string::{Bounded, BoundedString, StringLexeme};
use crate::error::CompileErrorKind;
use crate::number::NumberSet;
use crate::regular::{Dfa, Language, TooLarge};
use crate::util::cache::{Cache, Weigh};
use crate::util::counts::Counts;
use crate::util::digest::Digester;

/// Of two automata multiplied together.
const MAX_STATES_TO_UNITE: usize = 20_000;

pub(crate) struct Lexicon {
    alphabet: Alphabet,
    patterns: Cache<[u8; 32], Language>,
    automata: Cache<Derivation, Arc<Dfa>>,
    strings: Cache<(u128, Encoding), Arc<StringLexeme>>,
}

/// How an automaton is made from others, which are named by their fingerprints.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Derivation {
    Intersection(u128, u128),
    Union(u128, u128),
    Length(u128, Counts),
    Complement(u128),
    /// By a hash of the strings.
    Avoiding([u8; 32]),
}

impl Lexicon {
    pub(crate) fn new(alphabet: Alphabet, cache_bytes: usize) -> Self {
        let share = cache_bytes / 3;
        Self {
            alphabet,
            patterns: Cache::new(share),
            automata: Cache::new(share),
            strings: Cache::new(share),
        }
    }

    pub(crate) fn alphabet(&self) -> &Alphabet {
        &self.alphabet
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.patterns.size_bytes() + self.automata.size_bytes() + self.strings.size_bytes()
    }

    pub(crate) fn pattern(&self, source: &str) -> Result<Language, CompileErrorKind> {
        self.patterns.get_or_try_insert(blake3::hash(source.as_bytes()).into(), || {
            Language::from_pattern(source)
        })
    }

    /// The texts that hold none of `infixes` and end in none of `suffixes`.
    pub(crate) fn avoiding(
        &self,
        infixes: &[&str],
        suffixes: &[&str],
    ) -> Result<Language, TooLarge> {
        let key =
            Derivation::Avoiding(Digester::default().add((infixes, suffixes)).finish_blake3());
        let make = || Dfa::avoiding(infixes, suffixes).map(Arc::new);
        Ok(Language { dfa: self.automata.get_or_try_insert(key, make)?, length: Counts::ANY })
    }

    /// The texts outside an automaton.
    pub(crate) fn complement(&self, dfa: &Dfa) -> Language {
        let key = Derivation::Complement(dfa.fingerprint());
        let dfa = self.automata.get_or_insert(key, || Arc::new(dfa.complement()));
        Language { dfa, length: Counts::ANY }
    }

    pub(crate) fn intersect(
        &self,
        left: &Language,
        right: &Language,
    ) -> Result<Language, TooLarge> {
        let (length, left, right) = (left.length.intersect(right.length), &left.dfa, &right.dfa);
        let dfa = if right.is_any() || length.is_empty() || left == right {
            left.clone()
        } else if left.is_any() {
            right.clone()
        } else {
            let key = Derivation::Intersection(left.fingerprint(), right.fingerprint());
            self.automata.get_or_try_insert(key, || left.intersect(right).map(Arc::new))?
        };
        Ok(Language { dfa, length })
    }

    /// The same strings in fewer languages, where that is cheap. Each language of a value has
    /// masks of its own to find.
    pub(crate) fn unite(&self, languages: Vec<Language>) -> Result<Vec<Language>, TooLarge> {
        // A format or two are better left as they are, with masks that other schemas share.
        if languages.len() <= 2 {
            return Ok(languages);
        }
        let mut united: Vec<Language> = Vec::new();
        for Language { dfa, length } in languages {
            let is_small =
                |known: &Dfa| known.state_count() * dfa.state_count() <= MAX_STATES_TO_UNITE;
            match united
                .iter_mut()
                .rev()
                .take(8)
                .find(|known| known.length == length && is_small(&known.dfa))
            {
                Some(Language { dfa: known, .. }) => {
                    let key = Derivation::Union(known.fingerprint(), dfa.fingerprint());
                    *known =
                        self.automata.get_or_try_insert(key, || known.union(&dfa).map(Arc::new))?;
                }
                None => united.push(Language { dfa, length }),
            }
        }
        Ok(united)
    }

    /// `None` if no member of the language can be written.
    pub(crate) fn string(
        &self,
        language: &Language,
        encoding: Encoding,
    ) -> Result<Option<BoundedString>, TooLarge> {
        let Language { dfa, length } = language;
        let make = || Arc::new(StringLexeme::new(dfa.clone(), encoding, self.alphabet));
        match BoundedString::bound(
            self.strings.get_or_insert((dfa.fingerprint(), encoding), make),
            *length,
        ) {
            Bounded::Counted(string) => {
                Ok((encoding == Encoding::Utf8 || self.alphabet.has(b"\"")).then_some(string))
            }
            Bounded::Empty => Ok(None),
            Bounded::Needs(built_in) => {
                let dfa = self.with_length(dfa, built_in)?;
                self.string(&Language { dfa, length: *length }, encoding)
            }
        }
    }

    /// The automaton with bounds on length built into its states.
    pub(crate) fn with_length(&self, dfa: &Dfa, length: Counts) -> Result<Arc<Dfa>, TooLarge> {
        self.automata.get_or_try_insert(Derivation::Length(dfa.fingerprint(), length), || {
            dfa.with_length(length).map(Arc::new)
        })
    }

    pub(crate) fn number(&self, set: &NumberSet) -> NumberLexeme {
        NumberLexeme::new(set.clone(), Digester::default().add(set).finish(), &self.alphabet)
    }
}

impl Weigh for Language {
    fn size_bytes(&self) -> usize {
        Weigh::size_bytes(&self.dfa)
    }
}

impl Weigh for Dfa {
    fn size_bytes(&self) -> usize {
        self.size_bytes()
    }
}

impl Weigh for StringLexeme {
    fn size_bytes(&self) -> usize {
        self.size_bytes()
    }
}
