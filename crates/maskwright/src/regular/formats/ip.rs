//! IP addresses, as RFC 3986 spells them.

use super::HEX;

pub(super) const OCTET: &str = r"(?:25[0-5]|2[0-4]\d|1\d\d|[1-9]?\d)";

pub(super) fn v4() -> String {
    format!(r"{OCTET}(?:\.{OCTET}){{3}}")
}

pub(super) fn v6() -> String {
    v6_eliding_at_least(1)
}

/// An address of eight groups, in which `::` may stand for `elided` of them or more.
pub(super) fn v6_eliding_at_least(elided: usize) -> String {
    let written = 8 - elided;
    let (group, v4) = (format!("{HEX}{{1,4}}"), v4());
    let groups = |count: usize| format!("(?:{group}:){{{count}}}");
    // Up to `count` groups and one `::`, ending in a colon. Nested, so that all the places for the
    // `::` share the states after it.
    let with_gap = |count| {
        (1..=count).fold("::".to_owned(), |fewer, count| {
            format!("(?:{fewer}(?:{group}:)?|{}:)", groups(count))
        })
    };
    let endings = [
        format!("(?:{}|{}){v4}", groups(6), with_gap(written - 2)),
        format!("(?:{}|{}){group}", groups(7), with_gap(written - 1)),
        // The `::` comes last.
        format!("(?::|(?:{group}:){{1,{written}}}):"),
    ];
    format!("(?:{})", endings.join("|"))
}
