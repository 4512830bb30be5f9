//! Host names (RFC 1123, RFC 5890) and mailboxes (RFC 5321, RFC 6531).

use super::{Definition, ip};
use crate::util::counts::Counts;

const HOSTNAME_LENGTH: Counts = Counts::at_most(253);
const MAILBOX_LENGTH: Counts = Counts::at_most(254);

/// IDNA limits the length of a name's Punycode, which is not regular. In a label of 11, at most
/// two of `IDN_LETTERS` take six bytes and the rest five, so it stays within 63 bytes, and a name
/// of 47 within 253.
const IDN_LABEL_LENGTH: u32 = 11;
const IDN_LENGTH: Counts = Counts::at_most(47);

/// Letters that IDNA allows anywhere: left-to-right, lower-case and composed. They are Latin-1,
/// Greek, Cyrillic, Hiragana, Katakana, Han and Hangul.
const IDN_LETTERS: &str = concat!(
    r"\xDF-\xF6\xF8-\xFF\u03AC-\u03CE\u0430-\u045F",
    r"\u3041-\u3096\u30A1-\u30FA\u30FC\u4E00-\u9FA5\uAC00-\uD7A3",
);

const ALPHANUMERIC: &str = "A-Za-z0-9";
const NOT_ASCII: &str = r"\x80-\u{10FFFF}";
const ATOM: &str = r"\w!#$%&'*+\-/=?^`{|}~";
const QUOTABLE: &str = r" !#-\[\]-~";

/// A label of these letters and inner hyphens. Hyphens in both the third and fourth places are
/// left out: they mark Punycode (`xn--`), which would have to be decoded.
fn label(letters: &str, longest: u32) -> String {
    let inner = longest - 2;
    format!("(?![^.]{{2}}--)[{letters}](?:[{letters}-]{{0,{inner}}}[{letters}])?")
}

fn dotted(part: &str) -> String {
    format!(r"(?:{part})(?:\.(?:{part}))*")
}

fn domain() -> String {
    dotted(&label(ALPHANUMERIC, 63))
}

fn idn_domain() -> String {
    let international = label(&format!("a-z0-9{IDN_LETTERS}"), IDN_LABEL_LENGTH);
    dotted(&format!("{}|{international}", label(ALPHANUMERIC, IDN_LENGTH.max)))
}

/// Keeps the international piece of a format apart from its ASCII piece.
fn beyond_ascii(pattern: &str) -> (String, Counts) {
    (format!("(?=[^]*[{NOT_ASCII}]){pattern}"), IDN_LENGTH)
}

pub(super) fn hostname() -> Definition {
    let label = format!("[{ALPHANUMERIC}]+(?:-+[{ALPHANUMERIC}]+)*");
    let possibly = format!(r"{}\.?", dotted(&label));
    Definition { surely: vec![(domain(), HOSTNAME_LENGTH)], possibly }
}

pub(super) fn idn_hostname() -> Definition {
    Definition {
        surely: vec![(domain(), HOSTNAME_LENGTH), beyond_ascii(&idn_domain())],
        possibly: format!("[{ALPHANUMERIC}{NOT_ASCII}][{ALPHANUMERIC}{NOT_ASCII}.-]*"),
    }
}

/// A local part has at most 64 bytes, and a quoted character may take two.
pub(super) fn email() -> Definition {
    let atoms = dotted(&format!("[{ATOM}]+"));
    let local = format!(r#"(?=[^@]{{1,64}}@){atoms}|"(?:[{QUOTABLE}]|\\[!-~]){{1,31}}""#);
    let literal = format!(r"\[(?:{}|IPv6:{})\]", ip::v4(), ip::v6_eliding_at_least(2));
    let mailbox = format!("(?:{local})@(?:{}|{literal})", domain());
    Definition { surely: vec![(mailbox, MAILBOX_LENGTH)], possibly: possible_mailbox() }
}

/// `Ada Lovelace <ada@example.com>`, or the address alone. As Pydantic demands, the domain has a
/// dot, ends in a letter, and is not one of those set aside for special use.
pub(super) fn name_email() -> Definition {
    let reserved = ["arpa", "invalid", "local", "localhost", "onion", "test"];
    let in_any_case = |name: &str| {
        String::from_iter(name.chars().map(|it| format!("[{it}{}]", it.to_ascii_uppercase())))
    };
    let reserved = reserved.map(in_any_case).join("|");
    let label = format!("[{ALPHANUMERIC}]+(?:-[{ALPHANUMERIC}]+)*");
    let mailbox = format!(
        r"{}@(?=[^>]{{1,63}}>?$)(?:{label}\.)+(?!(?:{reserved})>?$)[A-Za-z]{{2,}}",
        dotted(&format!("[{ATOM}]+")),
    );
    let word = format!(r"[{ATOM}.\xC0-\xD6\xD8-\xF6\xF8-\u017F]+");
    let named = format!(r#"(?:{word}(?: {word})*|"[^"\x00-\x1F]+") <{mailbox}>"#);
    Definition {
        surely: vec![(format!("{mailbox}|{named}"), Counts::at_most(128))],
        possibly: "[^]*@[^]*".into(),
    }
}

/// Here a character may take four of the local part's 64 bytes.
pub(super) fn idn_email() -> Definition {
    let local = [
        dotted(&format!("[{ATOM}]+")),
        format!("(?=[^@]{{1,16}}@){}", dotted(&format!("[{ATOM}{NOT_ASCII}]+"))),
        format!(r#""[{QUOTABLE}{NOT_ASCII}]{{1,15}}""#),
    ];
    let mut definition = email();
    definition.surely.push(beyond_ascii(&format!("(?:{})@{}", local.join("|"), idn_domain())));
    definition
}

/// Some validators take a display name too, as in `Name <local@domain>`.
fn possible_mailbox() -> String {
    let local = format!(r#"{}|"[^]*""#, dotted(&format!("[{ATOM}{NOT_ASCII}]+")));
    let domain = format!(r"[\w{NOT_ASCII}.-]+|\[[^]*\]");
    format!(r"(?:{local})@(?:{domain})|[^]* <[^]*@[^]*>[\s\x85]*")
}
