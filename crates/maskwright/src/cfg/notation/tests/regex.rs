use super::*;

#[test]
fn the_whole_text_must_match() {
    check(
        regex,
        &[
            ("", &[""], &["a"]),
            ("a|bc", &["a", "bc"], &["", "abc", "b"]),
            (r"^\d{3}-\d+$", &["123-4", "١٢٣-4"], &["12-4", "123-4\n"]),
            ("(?i)straße", &["STRAẞE", "Straße"], &["strasse"]),
            (".", &["é", "😀"], &["\n", "ab"]),
            ("(?s).", &["\n"], &[""]),
            ("(?x) a b # c", &["ab"], &["a b"]),
            (r"\p{Greek}+?", &["αβ"], &["a"]),
            (r"(?-u:\w)[[:digit:]&&[^3]]", &["a1"], &["é1", "a3"]),
            ("[a-z]{2,5000}", &["ab"], &["a"]),
            ("a\r\n", &["a\r\n"], &["a\n"]),
            ("<think>.*", &["<think>a"], &["⟦a", "<think>⟧"]),
        ],
    );
}

#[test]
fn anchors_and_boundaries_hold() {
    check(
        regex,
        &[
            ("^a$|^b", &["a", "b"], &["ab"]),
            ("a?^b", &["b"], &["ab"]),
            (r"(?ms).*^b$.*", &["b", "a\nb\nc"], &["ab", "bc", "a\rb"]),
            (r"(?Rms).*^b$.*", &["a\rb\r\n"], &["ab"]),
            (r"(?Rms).(?:^|$).", &["\r\r", "\n\r"], &["\r\n"]),
            (r".\b.", &["a-", "-é"], &["aé", "--"]),
            (r".(?-u:\b).", &["aé"], &["ab"]),
            (r".\B.", &["aé", "--"], &["a-"]),
            (r".\<.\>.", &["-a-"], &["a-a", "-ab"]),
            (r".\b{start-half}.\b{end-half}.", &["---", "-a-"], &["a--", "--a"]),
        ],
    );
}

#[test]
fn an_automaton_too_large_to_build_is_parsed_in_pieces() {
    let tail = "b".repeat(40);
    check(regex, &[("[ab]*a[ab]{40}", &[&format!("baa{tail}")], &[&format!("ab{tail}")])]);
}

#[test]
fn faults_are_located() {
    check_faults(
        regex,
        &[
            ("é(b", "1:2: invalid regex: unclosed group"),
            ("(?x)a\n \\p{Nope}", "2:2: invalid regex: Unicode property not found"),
            ("a(?=b)", "1:2: `look-around` is not supported"),
            (r"(a)\1", "1:4: `back-reference` is not supported"),
            (r"(?-u)\xFF", "1:6: `(?-u)` is not supported"),
            ("a^b", "1:1: unsatisfiable"),
        ],
    );
}

#[test]
fn a_choice_is_plain_text() {
    let choice = |members: &str| compiler().choice(members.split(','));
    check(choice, &[("a,ab,a,.*,,<think>", &["a", "ab", ".*", "", "<think>"], &["b", "aa", "⟦"])]);
    assert!(compiler().choice([""; 0]).unwrap_err().to_string().contains("unsatisfiable"));
}

#[test]
fn the_cache_tells_kinds_and_members_apart() {
    let compiler = compiler();
    assert!(allows(&compiler.regex("a|b").unwrap(), "a"));
    assert!(!allows(&compiler.choice(["a|b"]).unwrap(), "a"));
    assert!(allows(&compiler.choice(["a", "|b"]).unwrap(), "a"));
}
