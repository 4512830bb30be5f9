//! Builds lexemes and their automata, through caches that all of a compiler's compiles share.
//!
//! Invariants:
//! - Caches are keyed by content, so equal patterns in different schemas share one lexeme.
//! - A compile is charged once for each thing that it uses, at the cost of building it, whether or
//!   not it was cached. So whether a schema exceeds a limit does not depend on earlier requests.

use std::cell::RefCell;
use std::convert::Infallible;
use std::hash::Hash;
use std::sync::Arc;

use foldhash::HashMap;

use super::alphabet::Alphabet;
use super::bounded::{Bounded, BoundedString};
use super::coverage::{Coverage, CoveredLexeme};
use super::decoder::{Encoding, REQUIRED_ESCAPES};
use super::number::NumberLexeme;
use crate::error::CompileErrorKind;
use crate::limits::CompileMeter;
use crate::number::{NUMBER_BYTES, NumberPrefix, NumberSet};
use crate::regular::regex::{Dialect, Regex, Side};
use crate::regular::{AutomatonMeter, Dfa, Language, TooLarge};
use crate::util::cache::{Cache, Weigh};
use crate::util::counts::Counts;
use crate::util::digest::Digester;

/// Two automata are united only if the product of their states is at most this. Not tuned; it
/// affects compile and step times in the `corpus` benchmark.
const MAX_STATES_TO_UNITE: usize = 20_000;
/// A safety limit on counting or listing a language's strings. Past it, the language is taken to
/// have as many as are needed.
const MAX_ENUMERATION_STEPS: usize = 1 << 23;

/// What all of a compiler's compiles share.
pub(crate) struct LexemeCaches {
    alphabet: Alphabet,
    patterns: Cache<PatternKey, Metered<Matches>>,
    automata: Cache<Derivation, Metered<Arc<Dfa>>>,
    strings: Cache<(u128, Encoding), Metered<CoveredLexeme>>,
}

/// One compile's access to the caches, with its meter.
pub(crate) struct Lexicon {
    caches: Arc<LexemeCaches>,
    pub(crate) meter: CompileMeter,
    patterns: Charged<PatternKey, Matches>,
    automata: Charged<Derivation, Arc<Dfa>>,
    strings: Charged<(u128, Encoding), CoveredLexeme>,
    /// The coverage of everything that this compile has asked for so far.
    pub(crate) coverage: RefCell<Coverage>,
}

/// What this compile has been charged for already.
type Charged<K, V> = RefCell<HashMap<K, V>>;

/// A cached value, with the compile work that it took to build.
#[derive(Clone)]
struct Metered<V> {
    value: V,
    work: usize,
}

/// Begins with a hash of the pattern's text.
type PatternKey = ([u8; 32], Dialect, Side);

/// The strings in which a pattern finds a match.
#[derive(Clone)]
struct Matches {
    language: Language,
    /// Whether all regex engines agree on them, so that both [`Side`]s are the same.
    is_exact: bool,
}

/// How an automaton is made from others, which are named by their fingerprints.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Derivation {
    Intersection(u128, u128),
    Union(u128, u128),
    Length(u128, Counts),
    Complement(u128),
    Escaping(u128, Counts),
    /// By a hash of the strings.
    Avoiding([u8; 32]),
    Listing([u8; 32]),
}

impl LexemeCaches {
    pub(crate) fn new(alphabet: Alphabet, cache_bytes: usize) -> Self {
        let share = cache_bytes / 3;
        Self {
            alphabet,
            patterns: Cache::new(share),
            automata: Cache::new(share),
            strings: Cache::new(share),
        }
    }

    pub(crate) fn size_bytes(&self) -> usize {
        self.patterns.size_bytes() + self.automata.size_bytes() + self.strings.size_bytes()
    }
}

impl Lexicon {
    pub(crate) fn new(caches: Arc<LexemeCaches>, meter: CompileMeter) -> Self {
        let (patterns, automata, strings, coverage) = Default::default();
        Self { caches, meter, patterns, automata, strings, coverage }
    }

    pub(crate) fn alphabet(&self) -> &Alphabet {
        &self.caches.alphabet
    }

    /// Whether each of JSON's punctuation `marks` has a token of its own.
    pub(crate) fn has_marks(&self, marks: &str) -> bool {
        let mut missing = marks.chars().filter(|&mark| !self.alphabet().has(&[mark as u8]));
        missing
            .next()
            .inspect(|mark| self.coverage.borrow_mut().leave_out(&mark.to_string()))
            .is_none()
    }

    /// The strings in which an ECMA-262 pattern finds a match. A small pattern is never refused,
    /// even if the compile is over its limit on work.
    pub(crate) fn pattern(&self, source: &str) -> Result<Language, CompileErrorKind> {
        self.pattern_in(source, Dialect::ECMA, Side::Surely)
    }

    /// The same in any dialect.
    pub(crate) fn pattern_in(
        &self,
        source: &str,
        dialect: Dialect,
        side: Side,
    ) -> Result<Language, CompileErrorKind> {
        let hash = blake3::hash(source.as_bytes()).into();
        let matches = |side| {
            self.fetch(&self.caches.patterns, &self.patterns, (hash, dialect, side), |meter| {
                let regex = Regex::of_pattern(source, dialect, meter)?;
                let language = Language::found_by(&regex, side, meter)?;
                Ok::<_, CompileErrorKind>(Matches { language, is_exact: regex.is_exact() })
            })
        };
        // The `Surely` side is built first even for a negation. It is nearly always needed too, and
        // for most patterns the other side is the same.
        match matches(Side::Surely)? {
            Matches { is_exact: false, .. } if side == Side::Possibly => {
                Ok(matches(side)?.language)
            }
            surely => Ok(surely.language),
        }
    }

    /// The texts that hold none of `infixes` and end in none of `suffixes`.
    pub(crate) fn avoiding(
        &self,
        infixes: &[&str],
        suffixes: &[&str],
    ) -> Result<Language, TooLarge> {
        let key =
            Derivation::Avoiding(Digester::default().add((infixes, suffixes)).finish_blake3());
        let dfa = self.derive(key, |meter| Dfa::avoiding(infixes, suffixes, meter))?;
        Ok(Language { dfa, length: Counts::ANY })
    }

    /// Every text but these.
    pub(crate) fn excluding(&self, texts: &[&str]) -> Result<Language, TooLarge> {
        let key = Derivation::Listing(Digester::default().add(texts).finish_blake3());
        let listed = self.derive(key, |meter| Dfa::listing(texts.iter().copied(), meter))?;
        Ok(self.complement(&listed))
    }

    /// The texts outside an automaton.
    pub(crate) fn complement(&self, dfa: &Dfa) -> Language {
        let key = Derivation::Complement(dfa.fingerprint());
        let Ok(dfa) = self.fetch(&self.caches.automata, &self.automata, key, |meter| {
            // Charged but never refused, since it is about as large as an automaton that was
            // allowed.
            meter.spend(dfa.cell_count()).ok();
            Ok::<_, Infallible>(Arc::new(dfa.complement()))
        });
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
            self.derive(key, |meter| left.intersect(right, meter))?
        };
        Ok(Language { dfa, length })
    }

    /// The texts as they stand between the quotes of a JSON string.
    pub(crate) fn escaped(&self, language: &Language) -> Result<Language, TooLarge> {
        let escape = |length| {
            let key = Derivation::Escaping(language.dfa.fingerprint(), length);
            self.derive(key, |meter| language.dfa.escaped(&REQUIRED_ESCAPES, length, meter))
        };
        if escape(Counts::ANY)? == language.dfa {
            return Ok(language.clone());
        }
        // An escape is two characters that count as one, so a counter would be wrong. The length is
        // built into the states instead.
        Ok(Language { dfa: escape(language.length)?, length: Counts::ANY })
    }

    /// The same strings in fewer languages, where the union is cheap. Each language of a value
    /// needs masks of its own.
    pub(crate) fn unite(&self, languages: Vec<Language>) -> Result<Vec<Language>, TooLarge> {
        // One or two are left as they are. They are often formats, whose masks other schemas share.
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
                    *known = self.derive(key, |meter| known.union(&dfa, meter))?;
                }
                None => united.push(Language { dfa, length }),
            }
        }
        Ok(united)
    }

    /// The lexeme for a language. `None` if no member of it can be written.
    pub(crate) fn string(
        &self,
        language: &Language,
        encoding: Encoding,
    ) -> Result<Option<BoundedString>, TooLarge> {
        let Language { dfa, length } = language;
        let key = (dfa.fingerprint(), encoding);
        let covered = self.fetch(&self.caches.strings, &self.strings, key, |meter| {
            meter.spend((dfa.cell_count() + dfa.class_count().pow(2)) / 4)?;
            CoveredLexeme::new(dfa, encoding, self.alphabet(), meter)
        })?;
        self.meter.spend(1)?;
        self.coverage.borrow_mut().merge(&covered.coverage);
        if !covered.has_members() {
            return Ok(None);
        }
        // Endings through compound tokens are known only by state, so the length has to be part of
        // the state.
        if covered.lexeme.alphabet().uses_compounds() && *length != Counts::ANY {
            let dfa = self.with_length(dfa, *length)?;
            return self.string(&Language { dfa, length: Counts::ANY }, encoding);
        }
        match BoundedString::bound(covered.lexeme, *length) {
            Bounded::Counted(string) => {
                Ok((encoding == Encoding::Utf8 || self.has_marks("\"")).then_some(string))
            }
            // Only compound tokens may be able to write enough characters, as when two spaces are a
            // token and one is not. `CoveredLexeme` sees that once the length is in the states.
            Bounded::Empty if *length != Counts::ANY && !self.alphabet().compounds().is_empty() => {
                let dfa = self.with_length(dfa, *length)?;
                self.string(&Language { dfa, length: Counts::ANY }, encoding)
            }
            Bounded::Empty => Ok(None),
            Bounded::NeedsStates(built_in) => {
                let dfa = self.with_length(dfa, built_in)?;
                self.string(&Language { dfa, length: *length }, encoding)
            }
        }
    }

    /// The automaton with bounds on length built into its states.
    pub(crate) fn with_length(&self, dfa: &Dfa, length: Counts) -> Result<Arc<Dfa>, TooLarge> {
        let key = Derivation::Length(dfa.fingerprint(), length);
        self.derive(key, |meter| dfa.with_length(length, meter))
    }

    pub(crate) fn number(&self, set: &NumberSet) -> NumberLexeme {
        let lexeme =
            NumberLexeme::new(set.clone(), Digester::default().add(set).finish(), self.alphabet());
        let (missing, start) = (NUMBER_BYTES - self.alphabet().bytes(), NumberPrefix::default());
        if !missing.is_empty() && set.is_live(start) && !lexeme.is_live(start) {
            self.coverage
                .borrow_mut()
                .leave_out(&String::from_iter(missing.iter().map(char::from)));
        }
        lexeme
    }

    /// Runs [`Dfa::count`] or [`Dfa::members`], and charges the work to the compile.
    pub(crate) fn enumerate<T>(&self, take: impl FnOnce(&AutomatonMeter) -> T) -> T {
        let meter = AutomatonMeter::optional(MAX_ENUMERATION_STEPS, self.meter.left());
        let result = take(&meter);
        self.meter.charge(meter.work());
        result
    }

    fn derive(
        &self,
        key: Derivation,
        make: impl FnOnce(&AutomatonMeter) -> Result<Dfa, TooLarge>,
    ) -> Result<Arc<Dfa>, TooLarge> {
        let make = |meter: &AutomatonMeter| make(meter).map(Arc::new);
        let dfa = self.fetch(&self.caches.automata, &self.automata, key, make)?;
        self.meter.spend(1).map(|()| dfa)
    }

    fn fetch<K: Copy + Eq + Hash, V: Clone + Weigh, E>(
        &self,
        cache: &Cache<K, Metered<V>>,
        charged: &Charged<K, V>,
        key: K,
        make: impl FnOnce(&AutomatonMeter) -> Result<V, E>,
    ) -> Result<V, E> {
        if let Some(value) = charged.borrow().get(&key) {
            return Ok(value.clone());
        }
        let Metered { value, work } = cache.get_or_try_insert(key, || {
            let meter = AutomatonMeter::within(&self.meter);
            Ok(Metered { value: make(&meter)?, work: meter.work() })
        })?;
        self.meter.charge(work);
        charged.borrow_mut().insert(key, value.clone());
        Ok(value)
    }
}

impl<V: Weigh> Weigh for Metered<V> {
    fn size_bytes(&self) -> usize {
        self.value.size_bytes()
    }
}

impl Weigh for Matches {
    fn size_bytes(&self) -> usize {
        Weigh::size_bytes(&self.language.dfa)
    }
}

impl Weigh for Dfa {
    fn size_bytes(&self) -> usize {
        self.size_bytes()
    }
}
