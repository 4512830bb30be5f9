use super::language;
use crate::regular::AutomatonMeter;
use crate::regular::Dfa;
use crate::util::counts::Counts;

#[test]
fn equal_languages_have_equal_fingerprints() {
    let fingerprint = |pattern| language(pattern).dfa.fingerprint();
    assert_eq!(fingerprint("^(a|b)*$"), fingerprint("^(?!.*[^ab])(a*b*)*$"));
    assert_eq!(fingerprint("x*"), Dfa::any().fingerprint());
    assert_eq!(
        fingerprint("^(é|ab|)$"),
        Dfa::listing(["ab", "", "é", "ab"], &AutomatonMeter::default()).unwrap().fingerprint()
    );
    assert_ne!(fingerprint("^a*$"), fingerprint("^b*$"));
    assert_ne!(fingerprint("^a?$"), fingerprint("^a$"));
}

#[test]
fn the_empty_and_the_full_language_are_recognized() {
    let (none, all) = (language("(?=a)b").dfa, language(r"^[\s\S]*$").dfa);
    assert!(none.is_empty() && none.start().is_none() && none.complement().is_any());
    assert!(all.is_any() && all.complement().is_empty());
    assert!(all.intersect(&none, &AutomatonMeter::default()).unwrap().is_empty());
    assert!(!language("^$").dfa.is_any() && !language("^.*$").dfa.is_any());
}

#[test]
fn runs_are_clipped_and_skip_surrogates() {
    let dfa = language(r"^[b-d\uD000-\uF000]$").dfa;
    let (outside, inside) = (dfa.class_of('a'), dfa.class_of('b'));
    let runs = |codes| dfa.runs(codes).collect::<Vec<_>>();
    assert_eq!(runs(0x63..=0x70), [(0x63..=0x64, inside), (0x65..=0x70, outside)]);
    assert_eq!(
        runs(0xD700..=u32::MAX),
        [(0xD700..=0xD7FF, inside), (0xE000..=0xF000, inside), (0xF001..=0x10FFFF, outside)]
    );
    assert_eq!(runs(0xD800..=0xDFFF), []);
}

#[test]
fn long_members_are_counted_without_visiting_every_length() {
    const BILLION: u32 = 1_000_000_000;
    let exactly = |length| Counts { min: length, max: length };
    let cases = [
        ("^(aa)*$", exactly(BILLION), 1),
        ("^(aa)*$", exactly(BILLION + 1), 0),
        ("^(aa)*$", Counts::at_most(BILLION), BILLION / 2 + 1),
        ("^a*b*$", Counts::at_least(BILLION), BILLION),
        ("^(a|bc)$", Counts::at_least(BILLION), 0),
        ("", Counts::at_most(1), 1 + 0x110000 - 0x800),
        ("", Counts::at_most(BILLION), BILLION),
    ];
    for (pattern, length, count) in cases {
        let dfa = language(pattern).dfa;
        assert_eq!(
            dfa.count(length, BILLION, &AutomatonMeter::default()),
            count,
            "{pattern} {length:?}"
        );
        assert_eq!(
            dfa.members(length, 100, &AutomatonMeter::default()),
            (count == 0).then(Vec::new),
            "{pattern} {length:?}"
        );
    }
}

#[test]
fn a_huge_least_length_is_refused() {
    assert!(
        Dfa::any().with_length(Counts::at_least(u32::MAX), &AutomatonMeter::default()).is_err()
    );
}
