use super::language;
use crate::error::CompileErrorKind;
use crate::regular::AutomatonMeter;
use crate::regular::Language;
use crate::util::counts::Counts;

/// A pattern, texts it matches and texts it does not.
const CASES: &[(&str, &[&str], &[&str])] = &[
    ("", &["", "a"], &[]),
    ("a+b", &["ab", "xaabx", "\nab\n"], &["", "ba"]),
    ("^a|b$", &["ax", "xb"], &["xa", "bx", "\na", "b\n"]),
    ("^.$", &["a", "😀", "\u{85}"], &["\n", "\r", "\u{2028}", "\u{2029}", "ab"]),
    (r"^\d\w$", &["1_"], &["٣a", "1é"]),
    (r"^\s$", &["\t", "\u{B}", "\u{A0}", "\u{FEFF}", "\u{2003}"], &["\u{85}", "\u{200B}"]),
    (r"^[^\D]\W\S$", &["1é😀"], &["aé😀", "1a😀", "1é "]),
    ("^[^]$", &["\n", "\u{10FFFF}"], &[""]),
    ("[]|a", &["a"], &["", "b"]),
    (r"^\p{L}\-]$", &["é-]"], &["p{L}-]"]),
    (r"^\p{Letter}\P{Lu}\p{Script=Greek}\p{Zl}$", &["éaβ\u{2028}"], &["éAβ\u{2028}"]),
    (r"^\cJ\cj\0\x41\u0042\u{43}[\b]\011[\101]$", &["\n\n\0ABC\u{8}\tA"], &[]),
    (r"^\uD83D\uDE00+$", &["😀😀"], &[""]),
    (r"^[\uD83D\uDE00-\uD83D\uDE02]$", &["😁"], &["😃"]),
    (r"\uD83D|[\uDC00-\uDFFF]", &[], &["😀", "\u{D7FF}", "\u{E000}"]),
    (r"^[^\0-\uD7FF\uE000-\uFFFF]$", &["😀"], &["\u{D7FF}", "\u{E000}"]),
    (r"^(?<year>\d{2})(?P<rest>a*?)b??$", &["12", "12aab"], &["1"]),
    // What Annex B allows.
    (r"^\-\_\/\@\é$", &["-_/@é"], &[]),
    ("^{a}]{1$", &["{a}]{1"], &[]),
    (r"^[\w-.][a-\d][+-]$", &["---", ".a+", "a1-"], &[",a+", "ab+", "aa,"]),
    ("^[[a-c]+$", &["[a"], &["]"]),
    ("^(?=a)*b", &["b"], &["a"]),
    (r"^[[a]]$", &["[]", "a]"], &["a"]),
    ("^[a&&b]x{1, 2}$", &["&x{1, 2}"], &["&x"]),
    ("^[^]*[a]$", &["]\na"], &["b"]),
    // Spellings of Python and Rust, to which ECMA-262 gives no sensible meaning.
    (r"\Aa\z|\Ab\Z", &["a", "b"], &["Aaz", "b\n", "ab"]),
    (r"^\pL[[:digit:]][^]]a{,2}(?#note)$", &["é1[", "é1[aa"], &["é1]", "é1[aaa"]),
    ("(?i)^a(?-i:b)$", &["Ab"], &["AB"]),
    ("^*a", &["ba"], &["b"]),
    // Look-around.
    (r"\bcat\b", &["cat", "a cat.", "écaté"], &["cats", "_cat"]),
    (r"\B", &["", "ab", " "], &["a", "a b"]),
    (r"^(?!^[-+.]*$)[+-]?0*\d*\.?\d*$", &["1", "-.5", "1."], &["", "-", "+."]),
    (r"^(?=.*\d)(?=.*[A-Z])(?!.*\s).{4,8}$", &["aB3d"], &["ab3d", "aB d3", "aB3"]),
    (r"(?<!\.)\d+(?<=0)$", &["10", ".10"], &[".0", "11"]),
    ("(?<=^a(?=bc))b", &["abc"], &["abd", "aabc"]),
    ("a(?=b(?<!^ab))", &["aab"], &["ab"]),
    ("$(?<=a)(?!b)", &["ba"], &["ab"]),
    ("$^", &[""], &["a"]),
];

#[test]
fn patterns_match_as_ecma_262_says() {
    for (pattern, matching, others) in CASES {
        let language = language(pattern);
        for text in *matching {
            assert!(language.contains(text), "{pattern} should match {text:?}");
        }
        for text in *others {
            assert!(!language.contains(text), "{pattern} should not match {text:?}");
        }
    }
}

#[test]
fn faults_are_located() {
    let cases = [
        ("é(a", 1),
        ("a)", 1),
        ("a[b", 1),
        ("[b-", 0),
        ("a\\", 1),
        ("*a", 0),
        ("a|{2}", 2),
        ("a++", 2),
        ("a{3,2}", 1),
        ("[az-a]", 2),
        (r"\x4", 0),
        (r"\u+123", 0),
        (r"\u{110000}", 0),
        (r"\c1", 0),
        (r"\p{Nothing}", 0),
        ("(?<>a)", 0),
        // Other dialects.
        (r"\Qa\E", 0),
        ("[[:letter:]]", 1),
        ("(?L)a", 0),
        ("a(?#note", 1),
    ];
    for (pattern, expected) in cases {
        match Language::from_pattern(pattern, &AutomatonMeter::default()) {
            Err(CompileErrorKind::InvalidPattern { offset, .. }) => {
                assert_eq!(offset, expected, "{pattern}");
            }
            other => panic!("{pattern}: {other:?}"),
        }
    }
}

#[test]
fn what_cannot_be_enforced_is_named() {
    for (pattern, name) in
        [(r"(a)\1", "back-references"), (r"(?<n>a)\k<n>", "back-references"), ("(?>a)", "atomic")]
    {
        let error = Language::from_pattern(pattern, &AutomatonMeter::default()).unwrap_err();
        assert!(matches!(error, CompileErrorKind::Unsupported { keyword: "pattern", .. }));
        assert!(error.to_string().contains(name), "{error}");
    }
}

#[test]
fn explosive_patterns_are_refused() {
    let patterns = [
        "a.{40}$".to_owned(),
        "((a{1000}){1000}){1000}".to_owned(),
        "(".repeat(100_000),
        "(?=a)".repeat(100_000),
    ];
    for pattern in patterns {
        let result = Language::from_pattern(&pattern, &AutomatonMeter::default());
        assert!(matches!(result, Err(CompileErrorKind::LimitExceeded { .. })), "{pattern:.30}");
    }
}

#[test]
fn the_deepest_nesting_allowed_compiles() {
    for (open, close) in [("(?:x|a", ")?"), ("(?=x|", ")"), ("(?<=x|", ")")] {
        let pattern = format!("{}a{}", open.repeat(32), close.repeat(32));
        assert!(language(&pattern).contains("a"), "{open}");
    }
}

#[test]
fn overlapping_counted_repeats_stay_small() {
    let language = language("^.{1,40}@.{1,40}$");
    let text = |before, after| format!("{}@{}", "@".repeat(before), "a".repeat(after));
    assert!(language.contains(&text(40, 40)) && language.contains(&text(79, 1)));
    assert!(!language.contains(&text(41, 40)) && !language.contains(&text(1, 41)));
}

#[test]
fn hundreds_of_classes_stay_apart() {
    let words: Vec<String> = ('一'..).take(300).map(|c| format!("{c}{c}")).collect();
    let language = language(&format!("^(?:{})[^一]$", words.join("|")));
    assert!(words.iter().all(|word| language.contains(&format!("{word}{}", '\u{4F00}'))));
    assert!(!language.contains("\u{4F00}\u{4F01}a"));
    assert!(!language.contains("\u{4F00}\u{4F00}一"));
}

#[test]
fn counts_that_bound_the_length_do_not_become_states() {
    let cases = [
        ("^[a-z][a-z0-9]{0,62}$", 2, Counts { min: 1, max: 63 }),
        ("^.{1,65535}$", 1, Counts { min: 1, max: 65535 }),
        ("^(0x[0-9a-f]{64})$", 3, Counts { min: 66, max: 66 }),
        (r"^\d{1000000,}x$", 2, Counts::at_least(1_000_001)),
        ("^(?=.{1,253}$)a+$", 2, Counts { min: 1, max: 253 }),
        ("^(?=.{1,255}$)(?:a+b){1,127}$", 3, Counts { min: 1, max: 255 }),
        (r"^\d{4}$", 5, Counts::ANY),
    ];
    for (pattern, states, length) in cases {
        let language = language(pattern);
        assert_eq!((language.dfa.state_count(), language.length), (states, length), "{pattern}");
    }
}
