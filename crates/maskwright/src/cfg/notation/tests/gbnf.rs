use super::*;

#[test]
fn llama_cpp_syntax_is_read() {
    check(
        gbnf,
        &[
            (r#"root ::= "a" ("b" | "c"+)? ."#, &["a\n", "abé", "accc"], &["a", "abcd"]),
            (r#"root ::= | "a" ()"#, &["", "a"], &["aa"]),
            ("root ::= [a-c_-] [^a-c] [-\\]^]", &["-d]", "bé-", "_\n^"], &["da]", "aa-"]),
            (r#"root ::= "\x41B\u00e9\U0001F600\t\"\\\[""#, &["ABé😀\t\"\\["], &[""]),
            (
                r#"root ::= "ab"{2} [c]{ 1, } "d"{0,2}"#,
                &["ababc", "ababccdd"],
                &["abbc", "ababcddd"],
            ),
            (r#"root ::= "a"{2}? "b"{0}"#, &["", "aa"], &["a", "b"]),
            (
                "# a\nroot ::= # b\n \"#\" |\n (x-1 # c\n x-1\n)\n\nx-1 ::= [#] # d",
                &["#", "##"],
                &[""],
            ),
            ("root ::= a.a\na ::= \"a\"", &["a-a"], &["aa"]),
            ("root ::= Token(\"b\")\nToken ::= \"a\"", &["ab"], &["a"]),
            (
                "\u{FEFF}root ::= a |\r\n \"b\nc\"\r\na ::= \"a\r\n\"\r\n",
                &["a\n", "b\nc"],
                &["a\r\n"],
            ),
        ],
    );
}

#[test]
fn xgrammar_spellings_are_read() {
    check(
        gbnf,
        &[
            ("root ::= \"a\"\n  # or\n  | a_b.c\na_b.c ::= [^]", &["a", "\n"], &["", "ab"]),
            (r#"root ::= "\0\'\?\e" [\.\+]{1, -1}"#, &["\0'?\x1B.+."], &["\0'?\x1B"]),
        ],
    );
}

#[test]
fn what_xgrammar_prints_is_read() {
    let dispatch = |loops| {
        format!(
            "root ::= TagDispatch(\n  (\"aa\", n),\n  loop_after_dispatch={loops},\n  \
             excludes=(\"x\")\n)\nn ::= [0-9]"
        )
    };
    let tokens = "root ::= TokenTagDispatch((257, n), excludes=(258))\nn ::= [0-9]";
    check(
        gbnf,
        &[
            ("root ::= a \",\"\na ::= ((\"a\") | (\"b\" a)) (=([ ]* [,]))", &["bba,"], &["a ,"]),
            (r#"root ::= Regex("^\\d.$")"#, &["1\""], &["１a"]),
            (r#"root ::= Regex("^\\d.$", json_string=true)"#, &["1a"], &["1\"", "1\\"]),
            ("root ::= ((Token(257, 97))) ExcludeToken(258)", &["⟦a", "a⟦"], &["⟦⟧", "ba"]),
            (&dispatch(true), &["", "a", "baa1caa2a"], &["aa", "aaa1", "x"]),
            (&dispatch(false), &["b", "baa1"], &["aa1b"]),
            ("root ::= TagDispatch(loop_after_dispatch=false, excludes=())", &["", "ab"], &[]),
            (tokens, &["a⟦1b⟦2"], &["⟦a", "⟧"]),
        ],
    );
}

#[test]
fn any_recursion_works() {
    check(
        gbnf,
        &[
            (r#"root ::= "(" root ")" root | """#, &["", "(())()"], &["(", "())"]),
            (r#"root ::= root "a" | root "b" | "c""#, &["c", "cab"], &["ac"]),
            (r#"root ::= "a" ("," root)?"#, &["a", "a,a,a"], &["a,", ",a"]),
            (r#"root ::= ("a" root | "b") | "c" ("d" root | "e")"#, &["acdb", "ce"], &["cb", "ae"]),
            (r#"root ::= root root | root | "a""#, &["a", "aaa"], &[""]),
            (r#"root ::= root "a" | "b" root | "c""#, &["bca", "bbc"], &["acb"]),
            ("root ::= \"a\" b | \"\"\nb ::= [b] root", &["", "abab"], &["aba"]),
            ("root ::= \"a\" | never\nnever ::= \"b\" never", &["a"], &["b"]),
        ],
    );
}

#[test]
fn tokens_are_named_or_numbered() {
    check(
        gbnf,
        &[
            ("root ::= <think> !</think>* </think> [a]", &["⟦⟧a", "⟦x⟦⟧a"], &["⟦⟧⟧a", "<think>⟧a"]),
            ("root ::= <[97,257-258]> !<[0-98]>", &["ac", "⟧⟦"], &["bc", "ab"]),
        ],
    );
}

#[test]
fn a_name_may_be_an_ordinary_tokens_text() {
    let vocabulary = crate::Vocabulary::new(["<", "b>", "<b>"].map(Some), [TokenId(3)]).unwrap();
    let mut matcher = Compiler::new(vocabulary).gbnf("root ::= <b>").unwrap().matcher();
    assert_eq!(matcher.mask().unwrap().iter().collect::<Vec<_>>(), [TokenId(2)]);
}

#[test]
fn faults_are_located() {
    check_faults(
        gbnf,
        &[
            ("", "1:1: the grammar needs a rule named `root`"),
            ("root ::= \"é\" a", "1:14: `a` is not defined"),
            ("# Old line ends\rroot ::= a\r", "2:10: `a` is not defined"),
            ("\u{FEFF}root ::= a\r\n", "1:10: `a` is not defined"),
            ("root ::= .\nroot ::= .", "2:1: `root` is already defined at line 1"),
            ("root = .", "1:6: expected `::=`, found '='"),
            ("root ::= .\n  .", "2:4: expected `::=`, found the end of the grammar"),
            ("root ::= . |\na ::= .", "2:3: a rule begins before the last has ended"),
            ("root ::= \"a", "1:10: this string is never closed"),
            ("root ::= [a-", "1:10: this class is never closed"),
            ("root ::= (.", "1:10: this bracket has no matching `)`"),
            ("root ::= .)", "1:11: expected the end of the line"),
            ("root ::= *", "1:10: expected a string, a class, a name or a group"),
            ("root ::= [z-a]", "1:11: this range ends before it starts"),
            ("root ::= .{3,2}", "1:11: this range ends before it starts"),
            ("root ::= .{4294967295}", "1:12: this number is too large"),
            (r"root ::= [\q]", "1:11: unknown escape"),
            (r#"root ::= "\x4""#, "1:11: expected 2 hexadecimal digits"),
            (r#"root ::= "\uD800""#, "1:11: half a surrogate pair"),
            (r#"root ::= "\U00110000""#, "1:11: this escape lies beyond Unicode"),
            ("root ::= <nope>", "1:10: the vocabulary has no token named \"<nope>\""),
            ("root ::= !a", "1:11: expected a token"),
            ("root ::= <[259]>", "1:12: there is no token 259"),
            ("root ::= Substring(\"a\")", "1:10: `Substring` is not supported"),
            ("root ::= Regex(\"(\")", "1:15: invalid regex"),
            ("root ::= Token(259)", "1:16: there is no token 259"),
            ("root ::= TagDispatch((\"\", root))", "1:23: this string is empty"),
            ("root[max_tokens=3] ::= .", "1:6: `max_tokens` is not supported"),
            ("root ::= \"a\" root", "1:1: unsatisfiable"),
            ("root ::= []", "1:1: unsatisfiable"),
        ],
    );
}

#[test]
fn a_class_may_hold_shorthands() {
    check(
        gbnf,
        &[
            (r#"root ::= [\w]+ "=" [\d]{1,3}"#, &["max_n=12"], &["n=d", "n=1234", "n=٤", "é=1"]),
            (r"root ::= [\w-.] [^\s,] [\D] [\W]", &["-éé😀"], &[",aa-", "a a-", "aa٤-", "aaaé"]),
            (r"root ::= [\s\S]+", &["a \n\u{FEFF}"], &[""]),
        ],
    );
}

#[test]
fn grammars_from_reports_are_read() {
    let moves =
        "root ::= go_to\n  | \"wait\"  # do nothing\n  | \"quit\"\ngo_to ::= \"go \" [a-c\\-]+\n";
    let chat = "root ::= chat \"@@go\\n\" [0-9]+ \"\\n@@end\"\nchat ::= ([^@] | \"@\" [^@])*\n";
    check(
        gbnf,
        &[
            (moves, &["go a-b", "wait", "quit"], &["go d", "waitquit"]),
            (
                chat,
                &["mail a@b 🙂 first @@go\n12\n@@end", "@@go\n1\n@@end"],
                &["a @@b @@go\n1\n@@end", "just chat"],
            ),
        ],
    );
}
