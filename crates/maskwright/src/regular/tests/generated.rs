//! Generated patterns, judged on every short text by `regress`, an independent ECMA-262 engine.

use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use regress::backends::{PikeVMExecutor, find};

use super::language;
use crate::regular::AutomatonMeter;
use crate::util::counts::Counts;

const LONGEST: u32 = 5;

/// Every text of these three characters, up to `LONGEST`, sorted.
static TEXTS: LazyLock<Vec<String>> = LazyLock::new(|| {
    let mut texts = vec![String::new()];
    for _ in 0..LONGEST {
        let longer = texts.iter().flat_map(|text| ['a', 'b', '😀'].map(|c| format!("{c}{text}")));
        texts = longer.chain([String::new()]).collect();
    }
    texts.sort();
    texts
});

fn pattern() -> impl Strategy<Value = String> {
    let leaves =
        &["a", "b", "😀", ".", "[^a]", r"\w", "", "^", "$", r"\b", r"\B", "a{2,3}", ".{1,4}"];
    let inner = select(leaves).prop_map(String::from).prop_recursive(5, 24, 3, |inner| {
        let quantifiers = select(&["*", "+", "?", "*?", "{0}", "{2}", "{1,2}", "{0,3}", "{2,}"]);
        prop_oneof![
            3 => prop::collection::vec(inner.clone(), 2..4).prop_map(|items| items.concat()),
            1 => (inner.clone(), inner.clone()).prop_map(|(a, b)| format!("(?:{a}|{b})")),
            1 => (inner.clone(), quantifiers).prop_map(|(body, count)| format!("({body}){count}")),
            2 => (select(&["=", "!", "<=", "<!"]), inner)
                .prop_map(|(kind, body)| format!("(?{kind}{body})")),
        ]
    });
    (select(&["", "^", "^(?=.{2,3}$)"]), inner, select(&["", "$"]))
        .prop_map(|(start, inner, end)| format!("{start}{inner}{end}"))
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: RngSeed::Fixed(262),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_pattern_and_its_complement_agree_with_regress(pattern in pattern()) {
        let judge = regress::Regex::with_flags(&pattern, "u").unwrap();
        let language = language(&pattern);
        let complement = language.complement();
        for text in TEXTS.iter() {
            // Its default backend misses matches of nested repeats, such as `((a{2,3})+){2,}`.
            let matches = find::<PikeVMExecutor>(&judge, text, 0).next().is_some();
            prop_assert_eq!(language.contains(text), matches, "{:?}", text);
            let pieces = complement.iter().filter(|piece| piece.contains(text)).count();
            prop_assert_eq!(pieces, usize::from(!matches), "{:?}", text);
        }
    }

    #[test]
    fn an_intersection_holds_what_both_hold(a in pattern(), b in pattern(), min in 0..LONGEST) {
        let (a, b) = (language(&a).dfa, language(&b).dfa);
        let both = a.intersect(&b, &AutomatonMeter::default()).unwrap().with_length(Counts::at_least(min), &AutomatonMeter::default()).unwrap();
        for text in TEXTS.iter() {
            let expected = a.matches(text) && b.matches(text) && text.chars().count() >= min as usize;
            prop_assert_eq!(both.matches(text), expected, "{:?}", text);
        }
        prop_assert_eq!(a.intersect(&a, &AutomatonMeter::default()).unwrap().fingerprint(), a.fingerprint());
        prop_assert!(a.intersect(&a.complement(), &AutomatonMeter::default()).unwrap().is_empty());
    }

    #[test]
    fn members_are_counted_and_listed(
        pattern in pattern(),
        (min, max) in (0..=LONGEST, 0..=LONGEST),
        limit in 0..400u32,
    ) {
        let dfa = language(&pattern).dfa.intersect(&language("^[ab😀]*$").dfa, &AutomatonMeter::default()).unwrap();
        let length = Counts { min, max };
        let fits = |text: &&String| dfa.matches(text) && length.contains(text.chars().count() as u32);
        let members: Vec<String> = TEXTS.iter().filter(fits).cloned().collect();
        let count = members.len() as u32;
        prop_assert_eq!(dfa.count(length, limit, &AutomatonMeter::default()), count.min(limit));
        prop_assert_eq!(dfa.members(length, limit as usize, &AutomatonMeter::default()), (count <= limit).then_some(members));
    }
}
