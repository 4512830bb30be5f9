//! Grammars that are long, deep or explosive. Tests run on threads with 2 MB of stack.

use super::*;

fn chain(links: usize, link: impl Fn(usize, usize) -> String) -> String {
    (0..links).map(|index| link(index, index + 1) + "\n").collect()
}

#[test]
fn long_chains_of_rules_compile() {
    let rules = chain(10_000, |this, next| format!("r{this} ::= [ab] r{next} | \"c\""));
    let grammar = format!("root ::= r0\n{rules}r10000 ::= \"d\"");
    check(gbnf, &[(&grammar, &["abc"], &["abd"])]);

    let terminals = chain(10_000, |this, next| format!("T{this}: T{next}"));
    check(lark, &[(&format!("start: T0\n{terminals}T10000: /a+/"), &["aa"], &[""])]);
    let negated = format!("start: ~T0\n{terminals}T10000: /a+/");
    check_faults(lark, &[(&negated, "1:1: over the limit of 320 levels")]);
}

#[test]
fn the_deepest_automata_allowed_compile() {
    let negations = chain(158, |this, next| format!("T{this}: ~T{next}"));
    check(lark, &[(&format!("start: T0\n{negations}T158: /a/"), &["a"], &["b"])]);
    let aliases = chain(315, |this, next| format!("T{this}: T{next}"));
    check(lark, &[(&format!("start: ~T0\n{aliases}T315: /a/"), &["b"], &["a"])]);
}

#[test]
fn rules_that_double_are_not_written_out() {
    for leaf in ["\"a\"?", "[ab]?"] {
        let rules = chain(60, |this, next| format!("r{this} ::= r{next} | \"-\" r{next}"));
        let grammar = format!("root ::= r0\n{rules}r60 ::= {leaf}");
        check(gbnf, &[(&grammar, &["--a", ""], &["a-"])]);
    }
    let terminals = chain(60, |this, next| format!("T{this}: T{next} T{next}"));
    let negated = format!("start: ~T0\n{terminals}T60: /a/");
    check_faults(lark, &[(&negated, "1:1: over the limit of 8388608 steps")]);
}

#[test]
fn nesting_is_limited() {
    let nest = |open: &str, close: &str, depth| open.repeat(depth) + "\"a\"" + &close.repeat(depth);
    let deepest = format!("root ::= {}", nest("(\"b\" | [c] ", ")??", 64));
    check(gbnf, &[(&deepest, &["ccb"], &["ca"])]);
    let deepest = format!("start: A\nA: {}", nest("~(\"b\" | \"c\" & \"\" ", ")?", 32));
    check(lark, &[(&deepest, &["d"], &["b"])]);

    let deepest = format!("{}a{}", "(b|[cd]".repeat(128), ")?{2}".repeat(128));
    check(regex, &[(&deepest, &["ccb"], &["ca"])]);
    let deepest = format!("{}a{}.", "(?=".repeat(128), ")".repeat(128));
    check(regex, &[(&deepest, &["a"], &["b"])]);
    let classes = format!("{}a{}", "[".repeat(100_000), "]".repeat(100_000));
    check_faults(regex, &[(&classes, "1:130: over the limit of 128 levels")]);

    let (deep, error) = (nest("(", ")", 100_000), "over the limit of 64 levels");
    check_faults(gbnf, &[(&format!("root ::= {deep}"), &format!("1:74: {error}"))]);
    check_faults(lark, &[(&format!("start: {deep}"), &format!("1:72: {error}"))]);
    check_faults(regex, &[(&deep, "1:129: over the limit of 128 levels")]);
}

#[test]
fn costly_text_is_refused() {
    check_faults(
        regex,
        &[
            (&r"\pL".repeat(5000), "1:1: over the limit of 8388608 steps"),
            (&r"(?i)[\x00-\x{10FFFF}]".repeat(3000), "1:1: over the limit of 8388608 steps"),
            (&r"\b".repeat(500_000), "1:1: over the limit of 8388608 steps"),
            (&"[[a]".repeat(200_000), "1:1: over the limit of 8388608 steps"),
            (&"a".repeat(2 << 20), "1:1: over the limit of 1048576 bytes"),
            (&"a".repeat(9 << 20), "at the root: over the limit of 8388608 bytes"),
            (r"[ab]*a[ab]{40}\b", "1:1: over the limit of 8388608 steps"),
        ],
    );
}

#[test]
fn a_choice_may_have_100_000_members() {
    let grammar = compiler().choice((0..100_000).map(|number| format!("item {number}"))).unwrap();
    assert!(allows(&grammar, "item 99999"));
    assert!(!allows(&grammar, "item 100000"));
}
