//! The few names, strings and numbers that schemas and values both draw on, so that constraints
//! overlap, contradict each other and are met by chance.

use fastrand::Rng;
use serde_json::Value;

pub(super) const NAMES: &[&str] = &["a", "b", "ab", "x1", "é\""];

pub(super) const STRINGS: &[&str] =
    &["", "a", "b", "ab", "ba", "abc", "aaaa", "a b", "x1", "12", "é\"", "🦊", "a\n", "\\"];

pub(super) const NUMBERS: &[f64] =
    &[0.0, 1.0, 2.0, 3.0, 4.0, 6.0, 10.0, 12.0, 100.0, -1.0, -3.0, 0.5, 1.5, -0.5, 0.1, 0.3, 2.25];

pub(super) const STEPS: &[f64] = &[2.0, 3.0, 1.0, 5.0, 0.5, 0.1, 1.5, 0.25];

pub(super) const TYPES: &[&str] =
    &["null", "boolean", "integer", "number", "string", "array", "object"];

/// Patterns without word boundaries, which the judge reads faithfully only under `pattern`.
pub(super) const KEY_PATTERNS: &[&str] =
    &["^a", "b$", "b", "^[ab]$", "^[ab]{1,2}$", r"\d", "^.$", "^(?!a)", "[^a-z]", ""];

pub(super) const PATTERNS: &[&str] = &[
    "^(a|b)*$",
    "^a+b?$",
    r"^\w+$",
    r"^\d{1,3}$",
    r"\s",
    r"\bb",
    r"a\B",
    "^(?=.*a)(?=.*b)",
    "(?<=a)b",
    "(?<!a)b$",
    r"^\p{L}+$",
    r#"["\\]"#,
    "^[^a]{2}$",
    "^(ab|a|)$",
];

/// Each format of the specification, with a value that meets it and one that nearly does.
pub(super) const FORMATS: &[(&str, [&str; 2])] = &[
    ("date", ["2024-02-29", "2023-02-29"]),
    ("time", ["23:59:59.5+01:00", "23:59:59"]),
    ("date-time", ["2024-02-29T12:00:00Z", "2024-04-31T12:00:00Z"]),
    ("duration", ["P1DT2H", "P1DT"]),
    ("email", ["a.b@example.com", "a..b@example.com"]),
    ("idn-email", ["a@example.com", "a@"]),
    ("hostname", ["a-b.example", "a-.example"]),
    ("idn-hostname", ["a.example", "-a.example"]),
    ("ipv4", ["10.0.0.255", "10.0.0.256"]),
    ("ipv6", ["1::a:1.2.3.4", "1::a::2"]),
    ("uri", ["a://b/c?d#e", "a://b/%zz"]),
    ("uri-reference", ["../a#b", "a#b#c"]),
    ("iri", ["a://é/b", "/é"]),
    ("iri-reference", ["/é", "/é é"]),
    ("uri-template", ["/a{?b,c}", "/a{b"]),
    ("uuid", ["01234567-89ab-cdef-0123-456789ABCDEF", "01234567-89ab-cdef-0123-456789ABCDE"]),
    ("json-pointer", ["/a/~0", "/a/~2"]),
    ("relative-json-pointer", ["1/a", "01/a"]),
    ("regex", ["^a+$", "(a"]),
];

/// A number in its plain spelling, where whole ones have no fraction.
pub(super) fn number(number: f64) -> Value {
    if number.fract() == 0.0 { (number as i64).into() } else { number.into() }
}

pub(super) fn pick<'a>(rng: &mut Rng, pool: &[&'a str]) -> &'a str {
    pool[rng.usize(..pool.len())]
}
