//! Which strings and keys a spelling can write in each place.

use super::{Lowering, Result};
use crate::json::schema::rules::RuleId;
use crate::json::shape::TermId;
use crate::json::spelling::{Kind, SiteId, SiteTable};
use crate::lexeme::{Encoding, Lexicon};
use crate::regular::Language;

/// Where a node's values stand, if they are not plain JSON.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct Position {
    pub(super) site: SiteId,
    /// All that may stand there. A reader that goes by the schema's types knows no more than this.
    whole: TermId,
}

pub(super) struct Writable {
    /// `None` for every string.
    strings: Option<Language>,
    pub(super) encoding: Encoding,
}

impl Writable {
    /// See [`Lexicon::spell`] for `is_compared`.
    #[inline]
    pub(super) fn contains(&self, text: &str, is_compared: bool, lexicon: &Lexicon) -> bool {
        let has_bytes = match self.encoding {
            Encoding::Json => lexicon.can_spell(text, is_compared),
            Encoding::Utf8 => lexicon.alphabet().has(text.as_bytes()),
        };
        has_bytes && self.strings.as_ref().is_none_or(|strings| strings.contains(text))
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn site_table(&self, site: Option<SiteId>) -> Option<&'a SiteTable> {
        Some(self.spelling?.site(site?))
    }

    /// Of an entry of the container that is being drafted.
    pub(super) fn position(&self, whole: TermId) -> Option<Position> {
        let whole = if self.spelling?.has_lookalikes() { whole } else { TermId::NOTHING };
        Some(Position { site: self.site?, whole })
    }

    /// Where `5` would be read as a number, it is not offered as a string: the number may not be
    /// valid. Where every value is valid, any text will do, however it is read.
    pub(super) fn writable_strings(
        &mut self,
        term: TermId,
        position: Option<Position>,
        origin: RuleId,
    ) -> Result<Writable> {
        let mut strings = self.spelling.map(|spelling| spelling.strings.clone());
        let Some((spelling, Position { site, whole })) = self.spelling.zip(position) else {
            return Ok(Writable { strings, encoding: Encoding::Json });
        };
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
            strings = Some(unlike.map_err(|error| self.shapes.error(origin, error))?);
        }
        Ok(Writable { strings, encoding: spelling.site(site).encoding })
    }

    /// Of the object that is being drafted: the keys that it may list, and its other keys.
    pub(super) fn writable_keys(&self) -> [Writable; 2] {
        match self.site_table(self.site).and_then(|site| site.keys.as_ref()) {
            Some(keys) => [&keys.listed, &keys.unlisted]
                .map(|keys| Writable { strings: Some(keys.clone()), encoding: Encoding::Utf8 }),
            None => [(); 2].map(|()| Writable {
                strings: self.spelling.map(|spelling| spelling.strings.clone()),
                encoding: Encoding::Json,
            }),
        }
    }

    pub(super) fn narrowed(
        &self,
        language: Language,
        writable: &Writable,
        origin: RuleId,
    ) -> Result<Language> {
        let Some(strings) = &writable.strings else { return Ok(language) };
        self.lexicon.intersect(&language, strings).map_err(|error| self.shapes.error(origin, error))
    }
}
