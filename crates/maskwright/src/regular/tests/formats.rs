use std::net::{Ipv4Addr, Ipv6Addr};

use crate::regular::AutomatonMeter;
use crate::regular::{Format, Language};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Verdict {
    Valid,
    Doubtful,
    Invalid,
}

fn verdict(format: &str, text: &str) -> Verdict {
    let format = Format::from_name(format).unwrap();
    let holders = |pieces: &[Language]| pieces.iter().filter(|piece| piece.contains(text)).count();
    match (holders(format.valid()), holders(format.invalid())) {
        (1, 0) => Verdict::Valid,
        (0, 0) => Verdict::Doubtful,
        (0, 1) => Verdict::Invalid,
        _ => panic!("{text:?} is in several pieces of {format:?}"),
    }
}

type Texts = &'static [&'static str];

/// A format, then its valid, doubtful and invalid strings.
const CASES: &[(&str, Texts, Texts, Texts)] = &[
    (
        "date-time",
        &["2024-02-29T23:59:59.123+05:30", "0001-01-01t00:00:00z"],
        &["1998-12-31T23:59:60Z", "0000-01-01T00:00:00Z"],
        &["2023-02-29T00:00:00Z", "2024-01-01T00:00:00", "2024-01-01"],
    ),
    ("date", &["2000-02-29"], &["0000-02-29"], &["1900-02-29", "2024-1-01", "２024-01-01"]),
    (
        "time",
        &["08:30:06-23:59", "07:30:00.123456789Z"],
        &["23:59:60Z", "07:30:00.1234567890Z"],
        &["24:00:00Z", "08:30:06.Z", "08:30:06"],
    ),
    ("duration", &["P1Y2M3DT4H5M6S", "P2W", "PT36H"], &["P1Y1D", "PT0.5S"], &["P", "P1DT", "1D"]),
    (
        "email",
        &["a.b+c@example.com", r#""a \"b@"@c"#, "a@[10.0.0.1]", "a@[IPv6:1::2]"],
        &["A <a@b.c>", "é@b.c", "a@[IPv6:1:2:3:4:5:6:7::]"],
        &["a", "@b", "a@", "a b@c", "a..b@c", "https://a.b/@c"],
    ),
    ("idn-email", &["a@b.c", "실례@실례.테스트", r#""é é"@b.c"#], &["a@מבחן.com"], &["é"]),
    (
        "hostname",
        &["www.example.com", "1a", "a--b.c"],
        &["xn--p1ai", "ab--c", "a.b."],
        &["", "-a", "a-.b", "a..b", "a_b", "é"],
    ),
    ("idn-hostname", &["a.b", "münchen.de", "例え.jp"], &["É", "a。b", "éa--b"], &["", "é é"]),
    ("ipv4", &["0.10.199.255"], &[], &["1.2.3", "1.2.3.256", "1.2.3.04"]),
    ("ipv6", &["::", "1::ffff:1.2.3.4"], &[], &["1::2::3", "12345::", "::1%eth0"]),
    (
        "uri",
        &["https://u:p@[::1]:80/a%20b?c=/d#e?", "urn:a:b", "file:///a", "a:", "a://[v1.b]"],
        &[],
        &["/a", "//a", "1a:b", "a:%2", "a:b c", "a://b:c", "a:é", "a:#b#"],
    ),
    ("uri-reference", &["", "a:b", "//a/b", "a/b:c", "?a:b"], &[], &["1:a", "//a:b", r"\a"]),
    ("iri", &["http://é.fr/😀?\u{E000}"], &[], &["é:a", "a:\u{E000}", "/é"]),
    ("iri-reference", &["é/b#é"], &[], &["é:b", "é b"]),
    ("uuid", &["123e4567-E89B-12d3-a456-426614174000"], &[], &["123e4567e89b12d3a456426614174000"]),
    ("uri-template", &["/a{/b.c*,d:9999}%41é", ""], &["{=a}"], &["{", "{}", "{a:0}", "a b"]),
    ("json-pointer", &["", "/", "/a~0/~1\n"], &[], &["a", "/~", "/~2"]),
    ("relative-json-pointer", &["0", "10#", "1/a"], &["0+1/a"], &["", "01", "/a", "0##"]),
    (
        "regex",
        &["", r"^[a-z0-9_-]{3,16}$", r"(?:a|((b+?)))\.\d{2,}", r"(?<!\w)[^\]]"],
        &["((((a))))", r"(a)\1", "[z-a]", "a{2,1}", "a**", "(?=a)*", "a)"],
        &["*", "(a", "[a", "a\\"],
    ),
    ("date-time-local", &["2024-02-29T23:59:59"], &[], &["2024-02-29T23:59:59Z"]),
    ("time-local", &["08:30:06.5"], &[], &["08:30:06Z"]),
    ("iso-date-time", &["2024-02-29T23:59:59", "2024-02-29T23:59:59Z"], &[], &["2024-02-29"]),
    ("iso-time", &["08:30:06", "08:30:06+01:00"], &[], &["24:00:00"]),
    (
        "uuid4",
        &["6f1c2a34-9b7e-4d21-8a55-0c3e5f7a9b1d"],
        &["6f1c2a349b7e4d218a550c3e5f7a9b1d"],
        &["x", "6f1c2a34-9b7e-1d21-8a55-0c3e5f7a9b1d", "6f1c2a34-9b7e-4d21-ca55-0c3e5f7a9b1d"],
    ),
    (
        "uuid7",
        &["6f1c2a34-9b7e-7d21-8a55-0c3e5f7a9b1d"],
        &[],
        &["6f1c2a34-9b7e-4d21-8a55-0c3e5f7a9b1d"],
    ),
    ("ipvanyaddress", &["1.2.3.4", "::1"], &["::1%eth0"], &["localhost"]),
    ("ipv4interface", &["10.0.0.1/8", "10.0.0.1"], &["10.0.0.1/33"], &["10"]),
    ("ipv6interface", &["::1/64"], &["::1/129"], &[""]),
    ("ipvanyinterface", &["10.0.0.1/8", "::1/64"], &[], &[""]),
    (
        "ipv4network",
        &["0.0.0.0/0", "172.16.0.0/12", "10.0.0.1"],
        &["10.0.0.1/8", "172.24.0.0/12"],
        &[""],
    ),
    (
        "ipv6network",
        &["::/0", "fe80::/10", "2001:db8::/48", "::1/128"],
        &["fe80::/8", "::1/64"],
        &[""],
    ),
    ("ipvanynetwork", &["10.0.0.0/8", "fc00::/7"], &["10.0.0.1/8"], &["x"]),
    (
        "name-email",
        &["a@b.org", "Zoë A. <a@b.org>", r#""A, B" <a@b.org>"#],
        &["a@b", "a@b.Test"],
        &["A"],
    ),
    ("multi-host-uri", &["postgres://u:p@a:5432,b/name?x=1"], &["a://b:65536"], &["a"]),
    ("fraction", &["-3/4", "0.75", "2"], &["1/0", "1e3"], &["", "half"]),
    ("base64", &["", "YQ==", "YWI=", "+/+/"], &["YQ", "YR==", "YWJj\nYWJj"], &["é", "a.b"]),
    ("base64url", &["YQ", "YQ==", "-_-_"], &["+/+/", "Y"], &["é"]),
    ("cidrv4", &["10.0.0.1/8"], &[], &["10.0.0.1", "10.0.0.1/33"]),
    ("cidrv6", &["::1/128"], &[], &["::1"]),
    ("jwt", &["eyJhbGciOiJub25lIn0.e30."], &["a.b.c"], &["a.b"]),
    ("e164", &["+442079460000"], &["442079460000"], &["+44 20"]),
    ("ulid", &["01ARZ3NDEKTSV4RRFFQ69G5FAV"], &[], &["01ARZ3NDEKTSV4RRFFQ69G5FAU"]),
    ("cuid", &["cjld2cjxh0000"], &[], &["x"]),
    ("cuid2", &["tz4a98xx"], &[], &["A"]),
    ("xid", &["9m4e2mr0ui3e8a215n4g"], &[], &["x"]),
    ("ksuid", &["0ujtsYcgvSTl8PAuAdqWYSMnLOv"], &[], &["x"]),
    ("nanoid", &["V1StGXR8_Z5jdHi6B-myT"], &[], &["a b"]),
];

#[test]
fn every_format_sorts_its_examples() {
    for (format, valid, doubtful, invalid) in CASES.iter().copied() {
        let verdicts = [Verdict::Valid, Verdict::Doubtful, Verdict::Invalid];
        for (texts, expected) in [valid, doubtful, invalid].into_iter().zip(verdicts) {
            for text in texts {
                assert_eq!(verdict(format, text), expected, "{format}: {text:?}");
            }
        }
        let format = Format::from_name(format).unwrap();
        for (valid, invalid) in format.valid().iter().zip(format.invalid().iter().cycle()) {
            let both = valid.dfa.intersect(&invalid.dfa, &AutomatonMeter::default()).unwrap();
            let length = valid.length.intersect(invalid.length);
            assert!(
                length.is_empty() || both.count(length, 1, &AutomatonMeter::default()) == 0,
                "{format:?}"
            );
        }
    }
}

#[test]
fn names_stop_at_their_length_limits() {
    let a = |count| "a".repeat(count);
    let domain = |last| format!("{0}.{0}.{0}.{1}", a(63), a(last));
    let cases = [
        ("hostname", a(63), a(64)),
        ("hostname", domain(61), domain(62)),
        ("email", format!("{}@b", a(64)), format!("{}@b", a(65))),
        ("email", format!("a@{}", domain(60)), format!("a@{}", domain(61))),
        ("idn-email", format!("{}@b", "😀".repeat(16)), format!("{}@b", "😀".repeat(17))),
    ];
    for (format, longest, too_long) in cases {
        assert_eq!(verdict(format, &longest), Verdict::Valid, "{longest}");
        assert_ne!(verdict(format, &too_long), Verdict::Valid, "{too_long}");
    }
}

#[test]
fn dates_follow_the_gregorian_calendar() {
    let [dates] = Format::from_name("date").unwrap().valid() else { panic!("one piece") };
    let mut days = 0;
    for year in 1..=9999 {
        let is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
        assert_eq!(dates.contains(&format!("{year:04}-02-29")), is_leap, "{year}");
        days += 365 + u32::from(is_leap);
    }
    assert_eq!(dates.dfa.count(dates.length, u32::MAX, &AutomatonMeter::default()), days);
}

#[test]
fn ip_addresses_are_those_that_the_standard_library_parses() {
    let is_valid = |format, text: &str| verdict(format, text) == Verdict::Valid;
    for octet in (0..300).flat_map(|number| [format!("{number}"), format!("0{number}")]) {
        let text = format!("{octet}.1.1.{octet}");
        assert_eq!(is_valid("ipv4", &text), text.parse::<Ipv4Addr>().is_ok(), "{text}");
    }
    // Every arrangement of up to ten groups, each present or empty.
    for (groups, present) in (0..=10).flat_map(|n| (0..1 << n).map(move |bits| (n, bits))) {
        let group = |index| if present >> index & 1 == 1 { "aB1:" } else { ":" };
        for last in ["", "f", "1.2.3.4"] {
            let text: String = (0..groups).map(group).chain([last]).collect();
            assert_eq!(is_valid("ipv6", &text), text.parse::<Ipv6Addr>().is_ok(), "{text}");
        }
    }
}
