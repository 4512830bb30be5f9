//! Sets of strings.
//!
//! Invariant: `literals` and each `except` are sorted and have no duplicates.

use crate::lexeme::Lexicon;
use crate::regular::{Dfa, Language, TooLarge};
use crate::util::counts::Counts;

/// The union of some listed strings and some regular languages.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct StringSet<'a> {
    /// Sorted.
    pub(crate) literals: Vec<&'a str>,
    pieces: Vec<Piece<'a>>,
}

/// A language minus some strings. The exceptions are built into the automaton only at the end,
/// since an `enum` often replaces the whole language before then.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
struct Piece<'a> {
    language: Language,
    /// Sorted.
    except: Vec<&'a str>,
}

impl<'a> StringSet<'a> {
    pub(super) fn any() -> Self {
        let language = Language { dfa: Dfa::any(), length: Counts::ANY };
        Self { literals: Vec::new(), pieces: vec![Piece { language, except: Vec::new() }] }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.literals.is_empty() && self.pieces.is_empty()
    }

    /// The steps of work that it takes to visit every part.
    pub(super) fn weight(&self) -> usize {
        let texts = self.pieces.iter().flat_map(|piece| &piece.except).chain(&self.literals);
        self.pieces.len() + texts.map(|text| text_steps(text)).sum::<usize>()
    }

    /// What [`Self::contains`] costs.
    pub(super) fn steps_to_find(&self, text: &str) -> usize {
        text_steps(text) * self.pieces.len().max(1)
    }

    pub(super) fn union<'s>(sets: impl Iterator<Item = &'s Self>) -> Self
    where
        'a: 's,
    {
        let mut all = Self::default();
        let mut distinct = foldhash::HashSet::default();
        for set in sets {
            all.literals.extend(&set.literals);
            all.pieces.extend(set.pieces.iter().filter(|&piece| distinct.insert(piece)).cloned());
        }
        all.literals.sort_unstable();
        all.literals.dedup();
        all
    }

    pub(super) fn contains(&self, text: &str) -> bool {
        self.literals.binary_search(&text).is_ok()
            || (self.pieces.iter()).any(|piece| {
                piece.language.contains(text) && piece.except.binary_search(&text).is_err()
            })
    }

    /// The members that are in one of `languages`.
    pub(super) fn within(
        &self,
        languages: &[Language],
        lexicon: &Lexicon,
    ) -> Result<Self, TooLarge> {
        let is_inside = |text: &&str| languages.iter().any(|language| language.contains(text));
        let mut kept = Self {
            literals: self.literals.iter().copied().filter(is_inside).collect(),
            pieces: Vec::new(),
        };
        for piece in &self.pieces {
            for language in languages {
                let language = lexicon.intersect(&piece.language, language)?;
                if !language.dfa.is_empty() && !language.length.is_empty() {
                    kept.pieces.push(Piece { language, except: piece.except.clone() });
                }
            }
        }
        Ok(kept)
    }

    /// The members that are among `texts`, which are sorted.
    pub(super) fn only(&self, mut texts: Vec<&'a str>) -> Self {
        debug_assert!(texts.is_sorted_by(|a, b| a < b));
        texts.retain(|text| self.contains(text));
        Self { literals: texts, pieces: Vec::new() }
    }

    /// The members that are not among `texts`, which are sorted.
    pub(super) fn without(&self, texts: &[&'a str]) -> Self {
        debug_assert!(texts.is_sorted());
        let mut kept = self.clone();
        kept.literals.retain(|text| texts.binary_search(text).is_err());
        for Piece { language, except } in &mut kept.pieces {
            except.extend(texts.iter().filter(|text| language.contains(text)));
            except.sort();
            except.dedup();
        }
        kept
    }

    /// The members other than the literals, as languages with the exceptions removed.
    pub(crate) fn languages(&self, lexicon: &Lexicon) -> Result<Vec<Language>, TooLarge> {
        let language = |Piece { language, except }: &Piece<'_>| {
            if except.is_empty() {
                return Ok(language.clone());
            }
            lexicon.intersect(language, &lexicon.excluding(except)?)
        };
        lexicon.unite(self.pieces.iter().map(language).collect::<Result<_, _>>()?)
    }
}

/// The steps that it takes to hash, compare or match a text.
pub(crate) fn text_steps(text: &str) -> usize {
    1 + text.len() / 8
}
