//! Narrows strings and keys to those that a spelling can write. A raw string that ends at
//! `</parameter>`, for example, cannot contain that text.
//!
//! Doing this before the emptiness search keeps spelled values free of dead ends.

use super::{Lowering, Result};
use crate::json::schema::rules::RuleId;
use crate::json::shape::TermId;
use crate::json::spelling::{Kind, SiteId, SiteTable, Spelling};
use crate::lexeme::{Encoding, Lexicon};
use crate::regular::{Dfa, Language, StateId};
use crate::util::counts::Counts;

/// The unlisted keys that may be written without quotes. They hold no whitespace or markup, so that
/// a key cannot run on into the text after it.
const UNLISTED_RAW_KEYS: &str = r#"^[^\s\x00-\x1f\x7f-\x9f"<>\\]+$"#;

/// Where in a spelling a node's values are written.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct ValueSite {
    pub(super) site: SiteId,
    /// All the values allowed there. A host's parser picks the type of a bare text by these.
    whole: TermId,
}

/// The strings that can be written at one site.
pub(super) struct Writable {
    /// The languages that a string must be in.
    within: Vec<Language>,
    pub(super) encoding: Encoding,
}

impl Writable {
    /// See [`Lexicon::spell`] for `is_compared`.
    #[inline]
    pub(super) fn contains(&self, text: &str, is_compared: bool, lexicon: &Lexicon) -> bool {
        let has_bytes = match self.encoding {
            Encoding::Json => lexicon.can_spell(text, is_compared),
            // The machine compares a raw string by its JSON, one character at a time. That agrees
            // with `Lexicon::spell` only if no character needs a compound token.
            Encoding::Utf8 => lexicon.can_write_each(text, |_| true),
            // Python has no escape in common with JSON for a character beyond U+FFFF.
            Encoding::Python => {
                lexicon.can_write_each(text, |c| c > '\u{ffff}')
                    && lexicon.can_spell(text, is_compared)
            }
        };
        has_bytes && self.within.iter().all(|strings| strings.contains(text))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn site_table(&self, site: Option<SiteId>) -> Option<&'a SiteTable> {
        Some(self.spelling?.site(site?))
    }

    /// The site of an entry of the container being lowered. `None` if it is plain JSON.
    pub(super) fn value_site(&self, whole: TermId) -> Option<ValueSite> {
        let whole = if self.spelling?.has_lookalikes() { whole } else { TermId::NOTHING };
        Some(ValueSite { site: self.site?, whole })
    }

    /// Leaves out the bare strings that would be read back as another type. If numbers are allowed
    /// too, the string `5` would come back as the number 5, which may be invalid. Where every value
    /// is valid, it does not matter how a text is read back.
    pub(super) fn writable_strings(
        &mut self,
        term: TermId,
        value_site: Option<ValueSite>,
        origin: RuleId,
    ) -> Result<Writable> {
        let Some((spelling, ValueSite { site, whole })) = self.spelling.zip(value_site) else {
            return Ok(self.json_strings());
        };
        let mut strings = spelling.strings.clone();
        if term != TermId::ANYTHING && self.shapes.expand(term)?.strings.is_some() {
            let whole = self.shapes.expand(whole)?;
            let is_allowed = |kind| match kind {
                Kind::Null => whole.null,
                Kind::False => whole.booleans[0],
                Kind::True => whole.booleans[1],
                Kind::Number => whole.numbers.is_some(),
                Kind::String => whole.strings.is_some(),
                Kind::Array => !whole.arrays.is_empty(),
                Kind::Object => !whole.objects.is_empty(),
            };
            let unlike = spelling.strings_unlike(is_allowed, self.lexicon);
            strings = unlike.map_err(|error| self.shapes.error(origin, error))?;
        }
        Ok(Writable { within: vec![strings], encoding: spelling.site(site).encoding })
    }

    /// The keys that can be written in the object being lowered. `are_plain` says whether
    /// all the keys to be asked about pass [`Spelling::is_plain_key`].
    pub(super) fn writable_keys(
        &self,
        are_plain: impl FnOnce(&Spelling) -> bool,
        origin: RuleId,
    ) -> Result<Writable> {
        let site = self.site_table(self.site).filter(|site| site.key_pattern.is_some());
        let Some((spelling, site)) = self.spelling.zip(site) else {
            return Ok(self.json_strings());
        };
        let within = if are_plain(spelling) {
            vec![spelling.strings.clone()]
        } else {
            let languages = spelling.key_languages(site, self.lexicon);
            languages.map_err(|error| self.shapes.error(origin, error))?
        };
        Ok(Writable { within, encoding: Encoding::Utf8 })
    }

    fn json_strings(&self) -> Writable {
        let within = Vec::from_iter(self.spelling.map(|spelling| spelling.strings.clone()));
        Writable { within, encoding: Encoding::Json }
    }

    /// Those of a language of unlisted keys that can be written, and their encoding.
    pub(super) fn unlisted_keys(
        &self,
        keys: Language,
        origin: RuleId,
    ) -> Result<(Language, Encoding)> {
        let mut writable = self.writable_keys(|_| false, origin)?;
        if writable.encoding == Encoding::Utf8 {
            let words = self.lexicon.pattern(UNLISTED_RAW_KEYS);
            writable.within.push(words.map_err(|error| self.shapes.error(origin, error))?);
        }
        Ok((self.narrowed(keys, &writable, origin)?, writable.encoding))
    }

    pub(super) fn narrowed(
        &self,
        language: Language,
        writable: &Writable,
        origin: RuleId,
    ) -> Result<Language> {
        let narrow = |language: Language, within: &Language| {
            let is_within =
                within.length == Counts::ANY && stays_at_start(&language.dfa, &within.dfa);
            if is_within { Ok(language) } else { self.lexicon.intersect(&language, within) }
        };
        let narrowed = writable.within.iter().try_fold(language, narrow);
        narrowed.map_err(|error| self.shapes.error(origin, error))
    }
}

/// Whether `outer` accepts every string of `inner` without leaving its start state, so that their
/// intersection is just `inner`. A date has no `<`, so it needs no product with the automaton that
/// avoids `</parameter>`.
fn stays_at_start(inner: &Dfa, outer: &Dfa) -> bool {
    let Some(start) = outer.start().filter(|&start| outer.is_accepting(start)) else {
        return false;
    };
    let is_taken =
        |class| (0..inner.state_count()).any(|at| inner.next(StateId::new(at), class).is_some());
    let mut leaving = outer
        .runs(0..=char::MAX.into())
        .filter(|&(_, class)| outer.next(start, class) != Some(start));
    leaving.all(|(codes, _)| !inner.runs(codes).any(|(_, class)| is_taken(class)))
}
