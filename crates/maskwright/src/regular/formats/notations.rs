//! UUIDs (RFC 9562), fractions, JSON Pointers (RFC 6901) and regular expressions (ECMA-262).

use super::{Definition, HEX};

pub(super) fn any_uuid() -> Definition {
    Definition::exact(format!("{HEX}{{8}}(?:-{HEX}{{4}}){{3}}-{HEX}{{12}}"))
}

/// Pydantic also takes braces, a `urn:uuid:` prefix, and no hyphens.
pub(super) fn uuid(version: u8) -> Definition {
    let [four, three] = [4, 3].map(|count| format!("{HEX}{{{count}}}"));
    let groups = |gap: &str| {
        format!("{four}{four}{gap}{four}{gap}{version}{three}{gap}[89ABab]{three}{gap}{HEX}{{12}}")
    };
    Definition::between(groups("-"), format!(r"(?:urn:uuid:|\{{)?{}\}}?", groups("-?")))
}

/// What Python's `Fraction` reads, such as `-3/4` and `0.75`.
pub(super) fn fraction() -> Definition {
    Definition::between(
        r"-?\d{1,36}(?:/[1-9]\d{0,35}|\.\d{1,36})?".into(),
        r"[\x00-\x20\d_+\-./eE\x80-\u{10FFFF}]+".into(),
    )
}

const POINTER: &str = "(?:/(?:[^~]|~[01])*)?";

pub(super) fn json_pointer() -> Definition {
    Definition::exact(POINTER.into())
}

/// Only the later drafts of this notation let an index be shifted, as in `0+1/name`.
pub(super) fn relative_json_pointer() -> Definition {
    let number = r"(?:0|[1-9]\d*)";
    Definition::between(
        format!("{number}(?:#|{POINTER})"),
        format!("{number}(?:[+-]{number})?(?:#|{POINTER})"),
    )
}

/// Balanced parentheses are not regular, so groups nest only this deep. Not tuned; each level
/// enlarges the automaton.
const GROUP_DEPTH: usize = 3;

/// Offers what is valid with and without the `u` flag. Counts as invalid only a leading
/// quantifier, a trailing backslash, an unclosed class, and a group that nothing could close.
pub(super) fn regex() -> Definition {
    let escape =
        format!(r"\\(?:[dDsSwWfnrtv^$\\.*+?()[\]{{}}|/-]|c[A-Z]|(?:x|u{HEX}{{2}}){HEX}{{2}})");
    let range = r"a-[a-z]|[a-z]-z|A-[A-Z]|[A-Z]-Z|[01]-[1-9]|\d-9";
    let class = format!(r"\[\^?-?(?:[^\\\]-]|{escape}|(?:{range})-?)*-?\]");
    let atom = format!(r"[^^$\\*+?()[\]{{}}|]|{escape}|{class}");

    let ordered_digits: String = (0..=9).map(|least| format!("|{least},[{least}-9]")).collect();
    let count = format!(r"\d{{1,3}},?|\d,[1-9]\d{{1,2}}|\d\d,[1-9]\d\d{ordered_digits}");
    let quantifier = format!(r"(?:[*+?]|\{{(?:{count})\}})\??");

    let term = |atom: &str| format!(r"[|^$]|\\[bB]|(?:{atom})(?:{quantifier})?");
    let flat = term(&atom);
    let nested = (0..GROUP_DEPTH)
        .fold(flat.clone(), |inner, _| term(&format!(r"{atom}|\((?:\?:)?(?:{inner})*\)")));
    Definition::between(
        format!(r"(?:{nested}|\(\?<?[=!](?:{flat})*\))*"),
        r"(?![*+?]|[^\\[]*\([^)]*$)(?:[^\\[]|\\[^]|\[(?:[^\\\]]|\\[^])*\])*".into(),
    )
}
