//! RFC 3339. Year 0000 and second 60 are legal there, but common date parsers refuse them.

use super::Definition;

const DATE: &str = concat!(
    r"(?:\d{4}-(?:",
    r"(?:0[13578]|1[02])-(?:0[1-9]|[12]\d|3[01])",
    r"|(?:0[469]|11)-(?:0[1-9]|[12]\d|30)",
    r"|02-(?:0[1-9]|1\d|2[0-8]))",
    // Leap years: multiples of 4 that are not centuries, and multiples of 400.
    r"|(?:\d\d(?:0[48]|[2468][048]|[13579][26])|(?:[02468][048]|[13579][26])00)-02-29)",
);
const NOT_YEAR_ZERO: &str = "(?!0000)";

const HOUR_AND_MINUTE: &str = r"(?:[01]\d|2[0-3]):[0-5]\d";

/// At most nine decimals, which is nanoseconds. With no bound, a model can write zeros for ever.
const SECOND: &str = r"[0-5]\d(?:\.\d{1,9})?";
const ANY_SECOND: &str = r"(?:[0-5]\d|60)(?:\.\d+)?";

/// Whether a time ends in `Z` or an offset.
#[derive(Clone, Copy)]
pub(super) enum Zone {
    Required,
    Optional,
    Absent,
}

fn full_time(second: &str, zone: Zone) -> String {
    let times = match zone {
        Zone::Required => "",
        Zone::Optional => "?",
        Zone::Absent => "{0}",
    };
    format!("{HOUR_AND_MINUTE}:{second}(?:[Zz]|[+-]{HOUR_AND_MINUTE}){times}")
}

pub(super) fn date() -> Definition {
    Definition::between(format!("{NOT_YEAR_ZERO}{DATE}"), DATE.into())
}

pub(super) fn time(zone: Zone) -> Definition {
    Definition::between(full_time(SECOND, zone), full_time(ANY_SECOND, zone))
}

pub(super) fn date_time(zone: Zone) -> Definition {
    Definition::between(
        format!("{NOT_YEAR_ZERO}{DATE}[Tt]{}", full_time(SECOND, zone)),
        format!("{DATE}[Tt]{}", full_time(ANY_SECOND, zone)),
    )
}

/// Appendix A lets no unit be skipped between two others, but ISO 8601 and many validators do.
pub(super) fn duration() -> Definition {
    let date = r"\d+(?:Y(?:\d+M(?:\d+D)?)?|M(?:\d+D)?|D)";
    let time = r"T\d+(?:H(?:\d+M(?:\d+S)?)?|M(?:\d+S)?|S)";
    Definition::between(
        format!(r"P(?:{date}(?:{time})?|{time}|\d+W)"),
        r"[Pp](?:[Tt]?\d+(?:[.,]\d+)?[YMWDHSymwdhs])+".into(),
    )
}
