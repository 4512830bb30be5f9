use super::*;

#[test]
fn the_whole_text_must_match() {
    check(
        regex,
        &[
            ("", &[""], &["a"]),
            ("a|bc", &["a", "bc"], &["", "abc", "b"]),
            (r"^\d{3}-\d+$", &["123-4"], &["12-4", "١٢٣-4", "123-4\n"]),
            ("(?i)straße", &["STRAẞE", "Straße"], &["strasse"]),
            (".", &["é", "😀"], &["\n", "ab"]),
            ("(?s).", &["\n"], &[""]),
            ("(?x) a b # c", &["ab"], &["a b"]),
            (r"\p{Greek}+?", &["αβ"], &["a"]),
            (r"(?-u:\w)[[:digit:]&&[^3]]", &["a1"], &["é1", "a3"]),
            ("[a-z]{2,5000}", &["ab"], &["a"]),
            ("[🐀-🐿]{1,2}", &["🐈", "🐙🐢"], &["🙂", "🐈🐈🐈"]),
            ("[a-z]+ [a-z]+", &["red fox"], &["red▁fox", "redfox"]),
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
            (r".\b{start}.\b{end}.", &["-a-"], &["a-a", "-ab"]),
            (r".\b{start-half}.\b{end-half}.", &["---", "-a-"], &["a--", "--a"]),
        ],
    );
}

#[test]
fn look_around_holds() {
    check(
        regex,
        &[
            (
                "(CMD: stop|(?!CMD:).*)",
                &["CMD: stop", "hello", "say CMD: go", "CMD"],
                &["CMD: go", "CMD: stop now"],
            ),
            (r"(?=.*\d)(?=.*[A-Z]).{4,5000}", &["aB3d"], &["ab3d", "aB3"]),
            (r"[a-z ]+(?<! )", &["a b"], &["a "]),
            (r"(?:(?!END)[A-Z])*END", &["ENEND"], &["ENDEND"]),
            // To Python, `$` also holds before a final line feed.
            (r"(?s)(?!a$).*", &["ab", "a\nb"], &["a", "a\n"]),
        ],
    );
}

#[test]
fn each_engines_spellings_are_read() {
    check(
        regex,
        &[
            ("go(al){,2}!", &["go!", "goal!", "goalal!"], &["goalalal!", "goal{,2}!"]),
            (r"\<yes\>", &["<yes>"], &["yes"]),
            (r"\Aa\Z|\Ab\z", &["a", "b"], &["a\n"]),
            (r#"{"n": \d{1, 2}}"#, &[r#"{"n": 12}"#], &[r#"{"n": 123}"#]),
            ("a{}b{,c}{1", &["a{}b{,c}{1"], &[]),
            ("a{2}{2}", &["aaaa"], &["aa"]),
            ("(?<a>a)(?P<b>b)(?'c'c)(?#d)+", &["abcc"], &["abcd"]),
            ("a(?i)b|c", &["aB", "C"], &["Ab"]),
            ("(?i:a(?-i:b))c(?s:.)", &["Abc\n"], &["ABc\n", "AbC\n"]),
            (r"(?x) a + [ ] [#] \  \# # b", &["aa # #"], &["aa##"]),
            (r"(?ai)\w\Ws", &["aéS"], &["ééS", "aéſ"]),
            (r"\a\cJ\0\101\x{1F600}\u{41}\U00000041\uD83D\uDE00", &["\x07\n\0A😀AA😀"], &[]),
            (r"\pL\p{sc:Greek}\p{gc!=L}", &["aβ1"], &["aβa"]),
        ],
    );
}

#[test]
fn a_class_ends_where_its_author_meant() {
    check(
        regex,
        &[
            (r"[()[\]{}]+", &["([{}])"], &["a"]),
            (r"[^[]*\[[[]", &["a]b[["], &["[[["]),
            ("[]a][^]][][][^][]", &["]a[a", "a[]b"], &["]][a", "]a[["]),
            ("[^]*a[^]", &["]\na]"], &["a"]),
            ("a|[]", &["a"], &[""]),
            (r"[\w-.][a-\d][+--]", &["--,", ".1-"], &[",a+", "ab+"]),
            ("[x[^xyz]][[a-c]1]", &["x1", "ab"], &["y1", "x["]),
            ("[a-y&&xyz][0-9--4][a-g~~b-h]", &["x3a", "y5h"], &["a3a", "x4a", "x3b"]),
            (r"[\w--\d][[:^alpha:]&&[:ascii:]]", &["é1"], &["11", "aa", "aé"]),
            ("[--a]", &["-", "a"], &["0"]),
        ],
    );
}

#[test]
fn a_class_offers_what_every_engine_takes() {
    check(
        regex,
        &[
            (r"\d{2} \w+", &["42 José", "42 Москва_1"], &["٤٢ a", "42 ½", "42 e\u{301}"]),
            (r"\D|[^\d]{2}|(?!\d).{3}", &["é", "éa", "é٤٤"], &["٤", "a٤", "٤aa"]),
            (r"\W", &["-", "😀"], &["é", "½", "\u{301}"]),
            (r"\s", &["\u{A0}"], &["\u{1C}", "\u{85}", "\u{FEFF}"]),
            (r"\S", &["é"], &["\u{1C}", "\u{85}", "\u{FEFF}"]),
            (".", &["\u{85}"], &["\r", "\u{2028}"]),
            (r"[\s\S](\d|\D)(.|\s)", &["\u{FEFF}٤\r"], &[]),
            (r"[^\W\d_]", &["é"], &["٤", "1", "_"]),
            ("(?i)[a-z]é", &["KÉ"], &["\u{212A}é", "ſé"]),
            ("(?i)[^a-z]", &["é"], &["K", "\u{212A}", "ſ", "ı"]),
            (r"(?i)\P{Lu}", &["1"], &["a", "A"]),
        ],
    );
}

#[test]
fn a_spelling_with_two_meanings_is_refused_with_both() {
    for (pattern, meanings) in [
        (r"\d++", ["possessive in Python", "again in Rust"]),
        (r"\[[^[\]]*]", ["opens another in Rust", "a character in Python"]),
        ("[^]a[b]", ["any character in JavaScript", "without `]` in Python"]),
        ("(?x)[a b]", ["Python keeps", "Rust drops"]),
        (r"\((?:a|(?R))\)", ["recursion in PCRE", "a flag in Rust"]),
    ] {
        let message = regex(pattern).unwrap_err().to_string();
        assert!(meanings.iter().all(|meaning| message.contains(meaning)), "{pattern}: {message}");
    }
}

#[test]
fn long_counts_are_in_characters() {
    let reply = |why: &str, gap: &str| format!("<why>{why}</why>{gap}<pick>2</pick>");
    check(
        regex,
        &[(
            r"<why>[^<]{10,600}</why>\s{0,2}<pick>(0|1|2)</pick>",
            &[&reply(&"é".repeat(600), "\n"), &reply("ten chars.", "")],
            &[&reply(&"é".repeat(601), ""), &reply("ten chars.", "\n\n\n"), &reply("short", "")],
        )],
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
            ("é(b", "1:2: invalid regex: this group is never closed"),
            ("(?x)a\n \\p{Nope}", "2:2: invalid regex: expected a Unicode property"),
            ("a(?=b)", "1:1: unsatisfiable"),
            ("(?P<a>a)(?P=a)", "1:9: `back-reference` is not supported"),
            ("(?>a)", "1:1: `(?>` is not supported"),
            ("(a)?(?(1)b)", "1:5: `(?(` is not supported"),
            ("(?-u:.)", "1:6: `(?-u)` is not supported"),
            ("a***", "1:4: invalid regex: there is nothing here to repeat"),
            ("(?i)+", "1:5: invalid regex: there is nothing here to repeat"),
            (r"a\h", "1:2: invalid regex: there is no such escape"),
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
