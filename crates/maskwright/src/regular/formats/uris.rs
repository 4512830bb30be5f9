//! URIs (RFC 3986), IRIs (RFC 3987) and URI templates (RFC 6570).

use super::{Definition, HEX, ip};

/// The `unreserved` and `sub-delims` characters.
const PLAIN: &str = r"\w\-.~!$&'()*+,;=";

/// `ucschar`
const INTERNATIONAL: &str = concat!(
    r"\xA0-\uD7FF\uF900-\uFDCF\uFDF0-\uFFEF\u{10000}-\u{1FFFD}\u{20000}-\u{2FFFD}",
    r"\u{30000}-\u{3FFFD}\u{40000}-\u{4FFFD}\u{50000}-\u{5FFFD}\u{60000}-\u{6FFFD}",
    r"\u{70000}-\u{7FFFD}\u{80000}-\u{8FFFD}\u{90000}-\u{9FFFD}\u{A0000}-\u{AFFFD}",
    r"\u{B0000}-\u{BFFFD}\u{C0000}-\u{CFFFD}\u{D0000}-\u{DFFFD}\u{E1000}-\u{EFFFD}",
);

/// `iprivate`
const PRIVATE_USE: &str = r"\uE000-\uF8FF\u{F0000}-\u{FFFFD}\u{100000}-\u{10FFFD}";

const SCHEME: &str = "[A-Za-z][A-Za-z0-9+.-]*:";

/// URIs and IRIs differ only in the characters that they allow beyond ASCII.
pub(super) struct Repertoire {
    anywhere: &'static str,
    in_query: &'static str,
}

pub(super) const URI: Repertoire = Repertoire { anywhere: "", in_query: "" };
pub(super) const IRI: Repertoire = Repertoire { anywhere: INTERNATIONAL, in_query: PRIVATE_USE };

impl Repertoire {
    pub(super) fn absolute(&self) -> String {
        format!("{SCHEME}(?:{}|{}){}", self.with_authority(), self.path(), self.suffix())
    }

    /// Without a scheme, the first segment has no colon.
    pub(super) fn reference(&self) -> String {
        let (with_authority, path) = (self.with_authority(), self.path());
        let start = format!("(?:{SCHEME})?{with_authority}|(?:{SCHEME}|(?![^/?#]*:)){path}");
        format!("(?:{start}){}", self.suffix())
    }

    fn with_authority(&self) -> String {
        let literal = format!(r"\[(?:{}|[Vv]{HEX}+\.[{PLAIN}:]+)\]", ip::v6());
        let (user, name, path) = (self.text(":"), self.text(""), self.text(":@/"));
        format!(r"//(?:{user}@)?(?:{literal}|{name})(?::\d*)?(?:/{path})?")
    }

    fn path(&self) -> String {
        format!("(?!//){}", self.text(":@/"))
    }

    fn suffix(&self) -> String {
        let query = self.text(&format!(":@/?{}", self.in_query));
        format!(r"(?:\?{query})?(?:#{})?", self.text(":@/?"))
    }

    /// Any run of the characters allowed everywhere, and of `others`.
    fn text(&self, others: &str) -> String {
        format!("{}*", char_or_encoded(&format!("{PLAIN}{}{others}", self.anywhere)))
    }
}

/// A database's URL, whose authority may list several hosts: `postgres://u@a:1,b:2/name`.
pub(super) fn multi_host() -> Definition {
    let user = char_or_encoded(r"\w\-.~!$&'()*+;=:");
    let port = r"[1-5]?\d{1,4}|6[0-4]\d{3}|65[0-4]\d\d|655[0-2]\d|6553[0-5]";
    let host = format!(r"(?:{user}+@)?(?:\[{}\]|[\w\-.]+)(?::(?:{port}))?", ip::v6());
    Definition::between(
        format!("{SCHEME}//{host}(?:,{host})*(?:/{})?{}", URI.text(":@/"), URI.suffix()),
        "[^]*:[^]*".into(),
    )
}

fn char_or_encoded(chars: &str) -> String {
    format!("(?:[{chars}]|%{HEX}{HEX})")
}

/// The operators `=,!@|` are reserved: the grammar has them, but no expansion does.
pub(super) fn template() -> Definition {
    let template = |beyond_ascii: &str, operators: &str| {
        let literal = char_or_encoded(&format!(r"{PLAIN}#/:?@\[\]{beyond_ascii}"));
        let word = char_or_encoded(r"\w");
        let variable = format!(r"{word}(?:\.?{word})*(?::[1-9]\d{{0,3}}|\*)?");
        format!(r"(?:{literal}|\{{[{operators}]?{variable}(?:,{variable})*\}})*")
    };
    Definition::between(
        template(&format!("{INTERNATIONAL}{PRIVATE_USE}"), "+#./;?&"),
        template(r"\x80-\u{10FFFF}", "+#./;?&=,!@|"),
    )
}
