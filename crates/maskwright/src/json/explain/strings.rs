//! Puts a set of strings into words.
//!
//! The automaton keeps no pattern's text. So a set is compared with each `pattern` and `format` of
//! the schema, and is named after those that it is the intersection or the union of.

use crate::json::schema::Rules;
use crate::json::schema::rules::{Rule, RuleId};
use crate::json::spelling::Spelling;
use crate::lexeme::{BoundedString, Lexicon};
use crate::regular::regex::Side;
use crate::regular::{Dfa, Language};
use crate::util::counts::Counts;
use crate::util::print::{escaped, quoted};

/// Each comparison builds an automaton.
const MAX_COMPARED: usize = 32;
const MAX_EXCEPTIONS: usize = 8;

/// A set with its name, such as `in the format uuid`.
type Named = (Language, String);

/// What is said of a set.
struct Name {
    words: String,
    /// The bounds on length that the words imply.
    implied: Counts,
    /// Whether the words and the set's own bounds say all that there is to say.
    is_exact: bool,
}

pub(super) struct StringNames<'a> {
    lexicon: &'a Lexicon,
    known: Vec<Named>,
}

impl<'a> StringNames<'a> {
    pub(super) fn new(
        rules: &Rules<'_>,
        spelling: Option<&Spelling>,
        lexicon: &'a Lexicon,
    ) -> Self {
        let mut known = Vec::new();
        for id in (0..rules.len()).map(RuleId::new).take_while(|_| lexicon.meter.spend(1).is_ok()) {
            match *rules.get(id) {
                Rule::Pattern(source, dialect) => {
                    let language = lexicon.pattern_in(source, dialect, Side::Surely).ok();
                    known
                        .extend(language.map(|it| (it, format!("matching /{}/", escaped(source)))));
                }
                Rule::Format(format) => {
                    let name = format!("in the format {format:?}");
                    known.extend(format.valid().iter().map(|it| (it.clone(), name.clone())));
                }
                _ => {}
            }
        }
        let raw = spelling.map(|it| (it.strings.clone(), "without the closing marker".into()));
        known.extend(raw);
        known.retain(|(language, _)| !language.dfa.is_any());
        Self { lexicon, known }
    }

    /// Such as `string matching /^a/, at most 5 characters`, where `noun` is `string`.
    pub(super) fn describe(&self, noun: &str, strings: &BoundedString) -> String {
        let mut language = strings.language();
        let mut name = self.name(&language);
        // `maxLength` may have been built into the automaton, and then is not among its bounds.
        if !name.is_exact && language.length != strings.lengths() {
            language.length = strings.lengths();
            name = self.name(&language);
        }
        let Name { words, implied, .. } = name;
        // A bound that the pattern or format sets by itself goes without saying.
        let Counts { min, max } = language.length;
        let length = Counts {
            min: if min > implied.min { min } else { 0 },
            max: if max < implied.max { max } else { u32::MAX },
        };
        let length = length.in_words("character").map(|it| format!(", {it}")).unwrap_or_default();
        format!("{noun}{}{words}{length}", if words.is_empty() { "" } else { " " })
    }

    fn name(&self, language: &Language) -> Name {
        let exact = |words, implied| Name { words, implied, is_exact: true };
        let rough = |words, implied| Name { words, implied, is_exact: false };
        let dfa = &language.dfa;
        if dfa.is_any() {
            return exact(String::new(), Counts::ANY);
        }
        let includes =
            |known: &Language| known.length.intersect(language.length) == language.length;
        let equal = self.known.iter().find(|(known, _)| known.dfa == *dfa && includes(known));
        if let Some((known, name)) = equal {
            return exact(name.clone(), known.length);
        }
        if self.lexicon.meter.spend(dfa.cell_count()).is_err() {
            return rough(language.sketch(), Counts::ANY);
        }
        let known =
            || self.known.iter().take(MAX_COMPARED).filter(|_| self.lexicon.meter.left() > 0);
        let (mut names, mut wider) =
            (Vec::new(), Language { dfa: Dfa::any(), length: Counts::ANY });
        self.narrow(
            language,
            known().filter(|it| includes(&it.0)).cloned(),
            &mut wider,
            &mut names,
        );
        let (partial, implied) = (names.join(", "), wider.length);

        let negated =
            |(known, name): &Named| (self.lexicon.complement(&known.dfa), format!("not {name}"));
        if self.exceptions(&wider, language).is_none() {
            self.narrow(language, known().map(negated), &mut wider, &mut names);
        }
        if let Some(texts) = self.exceptions(&wider, language) {
            names.extend((!texts.is_empty()).then(|| format!("other than {}", texts.join(" or "))));
            return exact(names.join(", "), implied);
        }

        // A set is the union of some others if its complement is the intersection of theirs.
        let outside = self.lexicon.complement(dfa);
        let (mut parts, mut wider) =
            (Vec::new(), Language { dfa: Dfa::any(), length: Counts::ANY });
        let complements = known().map(|it| (self.lexicon.complement(&it.0.dfa), it.1.clone()));
        self.narrow(&outside, complements, &mut wider, &mut parts);
        parts.dedup();
        match partial.is_empty() {
            _ if wider.dfa == outside.dfa => exact(parts.join(" or "), Counts::ANY),
            true => rough(language.sketch(), Counts::ANY),
            false => rough(format!("{partial}, narrowed further"), implied),
        }
    }

    /// Intersects `wider` with each candidate that includes `language`, and adds the names of those
    /// that make a difference.
    fn narrow(
        &self,
        language: &Language,
        candidates: impl Iterator<Item = Named>,
        wider: &mut Language,
        names: &mut Vec<String>,
    ) {
        for (candidate, name) in candidates {
            if self.lexicon.intersect(language, &candidate).is_ok_and(|it| it.dfa == language.dfa)
                && let Ok(narrower) = self.lexicon.intersect(wider, &candidate)
                && narrower.dfa != wider.dfa
            {
                *wider = narrower;
                names.push(name);
            }
        }
    }

    /// The members of `wider` that `language` lacks although their length fits, if they are few.
    fn exceptions(&self, wider: &Language, language: &Language) -> Option<Vec<String>> {
        let lacking =
            self.lexicon.intersect(wider, &self.lexicon.complement(&language.dfa)).ok()?;
        let list = |meter: &_| lacking.dfa.members(language.length, MAX_EXCEPTIONS, meter);
        Some(self.lexicon.enumerate(list)?.iter().map(|text| quoted(text)).collect())
    }
}
