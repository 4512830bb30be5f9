//! The string formats that JSON Schema defines, and those that Pydantic and Zod emit.
//!
//! Some are not regular, and validators disagree on the edge cases of others. So each format has
//! two patterns: `surely`, for strings that every validator accepts, and `possibly`, for those that
//! any might. The format offers the first, and its negation offers the complement of the second. A
//! leap second lies between them, and is offered by neither.
//!
//! Invariant: `surely` is a subset of `possibly`.

mod addresses;
mod dates;
mod encodings;
mod ip;
mod networks;
mod notations;
mod uris;

use std::sync::OnceLock;

use self::dates::Zone;
use super::language::Language;
use super::meter::AutomatonMeter;
use crate::util::counts::Counts;

/// A format that is enforced.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct Format(u8);

type Define = fn() -> Definition;

const FORMATS: &[(&str, Define)] = &[
    ("date-time", || dates::date_time(Zone::Required)),
    ("date", dates::date),
    ("time", || dates::time(Zone::Required)),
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
    ("uuid", notations::any_uuid),
    ("uri-template", uris::template),
    ("json-pointer", notations::json_pointer),
    ("relative-json-pointer", notations::relative_json_pointer),
    ("regex", notations::regex),
    // Times that need no zone, by the names of OpenAPI's format registry and of Ajv.
    ("date-time-local", || dates::date_time(Zone::Absent)),
    ("time-local", || dates::time(Zone::Absent)),
    ("iso-date-time", || dates::date_time(Zone::Optional)),
    ("iso-time", || dates::time(Zone::Optional)),
    // Pydantic's.
    ("uuid1", || notations::uuid(1)),
    ("uuid3", || notations::uuid(3)),
    ("uuid4", || notations::uuid(4)),
    ("uuid5", || notations::uuid(5)),
    ("uuid6", || notations::uuid(6)),
    ("uuid7", || notations::uuid(7)),
    ("uuid8", || notations::uuid(8)),
    ("ipvanyaddress", || networks::loosely(&[ip::v4(), ip::v6()])),
    ("ipv4interface", || networks::loosely(&[ip::v4(), networks::cidr_v4()])),
    ("ipv6interface", || networks::loosely(&[ip::v6(), networks::cidr_v6()])),
    ("ipvanyinterface", || {
        networks::loosely(&[ip::v4(), networks::cidr_v4(), ip::v6(), networks::cidr_v6()])
    }),
    ("ipv4network", || networks::loosely(&[networks::v4()])),
    ("ipv6network", || networks::loosely(&[networks::v6()])),
    ("ipvanynetwork", || networks::loosely(&[networks::v4(), networks::v6()])),
    ("name-email", addresses::name_email),
    ("multi-host-uri", uris::multi_host),
    ("fraction", notations::fraction),
    // Pydantic's and Zod's.
    ("base64", encodings::base64),
    ("base64url", encodings::base64url),
    // Zod's. It gives its other formats a `pattern`, whose form can depend on options.
    ("cidrv4", || Definition::exact(networks::cidr_v4())),
    ("cidrv6", || Definition::exact(networks::cidr_v6())),
    ("jwt", encodings::jwt),
    ("e164", || Definition::between(r"\+[1-9]\d{6,14}".into(), r"\+?\d{1,15}".into())),
    ("ulid", || Definition::exact("[0-7][0-9A-HJKMNP-TV-Za-hjkmnp-tv-z]{25}".into())),
    ("cuid", || Definition::between("[cC][0-9a-z]{6,}".into(), r"[cC][^ -]{6,}".into())),
    ("cuid2", || Definition::exact("[0-9a-z]+".into())),
    ("xid", || Definition::exact("[0-9a-vA-V]{20}".into())),
    ("ksuid", || Definition::exact("[0-9A-Za-z]{27}".into())),
    ("nanoid", || Definition::exact(r"[\w-]+".into())),
];

type PerFormat = [OnceLock<Vec<Language>>; FORMATS.len()];

/// Its name.
impl std::fmt::Debug for Format {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(FORMATS[usize::from(self.0)].0)
    }
}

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
    let language = Language::from_pattern(&format!("^(?:{pattern})$"), &AutomatonMeter::default());
    let language = language.expect("the formats' patterns are fixed, and each is tested");
    Language { length: language.length.intersect(length), ..language }
}

const HEX: &str = "[0-9A-Fa-f]";
