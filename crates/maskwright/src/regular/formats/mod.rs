//! The string formats that JSON Schema defines.
//!
//! Some are not regular, and validators disagree at the edges of others. So a format is bracketed
//! between two languages: strings that are surely valid, and strings that might be. What lies
//! between is offered neither for the format nor for its negation.

mod addresses;
mod dates;
mod ip;
mod notations;
mod uris;

use std::sync::OnceLock;

use super::budget::Budget;
use super::language::Language;
use crate::util::counts::Counts;

/// A format that the specification defines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Format(u8);

type Define = fn() -> Definition;

const FORMATS: [(&str, Define); 19] = [
    ("date-time", dates::date_time),
    ("date", dates::date),
    ("time", dates::time),
    ("duration", dates::duration),
    ("email", addresses::email),
    ("idn-email", addresses::idn_email),
    ("hostname", addresses::hostname),
    ("idn-hostname", addresses::idn_hostname),
    ("ipv4", || Definition::exact(ip::v4())),
    ("ipv6", || Definition::exact(ip::v6())),
    ("uri", || Definition::exact(uris::URI.absolute())),
    ("uri-reference", || Definition::exact(uris::URI.reference())),
    ("iri", || Definition::exact(uris::IRI.absolute())),
    ("iri-reference", || Definition::exact(uris::IRI.reference())),
    ("uuid", notations::uuid),
    ("uri-template", uris::template),
    ("json-pointer", notations::json_pointer),
    ("relative-json-pointer", notations::relative_json_pointer),
    ("regex", notations::regex),
];

type PerFormat = [OnceLock<Vec<Language>>; FORMATS.len()];

impl Format {
    /// `None` for a name that is only an annotation.
    pub(crate) fn from_name(name: &str) -> Option<Self> {
        FORMATS.iter().position(|(known, _)| *known == name).map(|index| Self(index as u8))
    }

    /// Disjoint pieces that hold only valid strings, and all ordinary ones.
    pub(crate) fn valid(self) -> &'static [Language] {
        static VALID: PerFormat = [const { OnceLock::new() }; _];
        VALID[usize::from(self.0)].get_or_init(|| {
            let pieces = self.definition().surely.into_iter();
            pieces.map(|(pattern, length)| compile(&pattern, length)).collect()
        })
    }

    /// Disjoint pieces that hold only invalid strings.
    pub(crate) fn invalid(self) -> &'static [Language] {
        static INVALID: PerFormat = [const { OnceLock::new() }; _];
        INVALID[usize::from(self.0)]
            .get_or_init(|| compile(&self.definition().possibly, Counts::ANY).complement())
    }

    fn definition(self) -> Definition {
        FORMATS[usize::from(self.0)].1()
    }
}

/// Patterns that must match the whole string.
struct Definition {
    /// The valid strings that are offered, in pieces, each with bounds on its length.
    surely: Vec<(String, Counts)>,
    /// Every valid string, and perhaps more.
    possibly: String,
}

impl Definition {
    fn between(surely: String, possibly: String) -> Self {
        Self { surely: vec![(surely, Counts::ANY)], possibly }
    }

    fn exact(pattern: String) -> Self {
        Self::between(pattern.clone(), pattern)
    }
}

fn compile(pattern: &str, length: Counts) -> Language {
    let language = Language::from_pattern(&format!("^(?:{pattern})$"), &Budget::default());
    let language = language.expect("the formats' patterns are fixed, and each is tested");
    Language { length: language.length.intersect(length), ..language }
}

const HEX: &str = "[0-9A-Fa-f]";
