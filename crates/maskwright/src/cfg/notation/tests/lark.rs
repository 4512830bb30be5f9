use super::*;
use crate::Whitespace;

#[test]
fn rules_and_terminals_are_read() {
    check(
        lark,
        &[
            ("start: A \"a\"\nA: /a+/", &["aa", "aaa"], &["a"]),
            (
                "?start: _a->x // b\n # c\n | \"c\" -> y\n!_a: \"a\" [\"b\"]",
                &["a", "ab", "c"],
                &["b"],
            ),
            ("start: a-b\na-b:\n | \"(\" a-b \")\"", &["", "(())"], &["("]),
            (
                r#"start: "a"~2 "b" ~ 1..2 "c"{,1} "d"{2,}"#,
                &["aabdd", "aabbcddd"],
                &["abdd", "aabd"],
            ),
            (r#"start: "sé"i "0".."9" /a.\//is"#, &["SÉ0A\n/"], &["se0ab/"]),
            (r#"start: "\x41\u00e9\uD83D\uDE00\/\n""#, &["Aé😀/\n"], &[""]),
            (r#"start: "a" /^b\b/ /\bc$/"#, &["abc"], &["ab"]),
            ("start[capture, capture=\"x\"]: (\"a\"\n \"b\")", &["ab"], &["a"]),
            ("\u{FEFF}start: A\r\n | \"b\"\r\nA: \"a\" // c\r\n", &["a", "b"], &["a\r"]),
        ],
    );
}

#[test]
fn ignored_text_follows_terminals() {
    check(
        lark,
        &[
            (
                "start: \"a\" B+\nB: \"b\" \"c\"\n%ignore \" \"\n%ignore /#.*\\n/",
                &["abc", "a  bc #x\n bc "],
                &[" abc", "ab c", "a#bc"],
            ),
            ("start: \"\" A \"b\"\nA: \"a\"?\n%ignore \" \"", &["b", "a b"], &[" b", " ab"]),
            ("start: <think> %json {} \".\"\n%ignore \"_\"", &["⟦_[]_."], &["⟦[_]."]),
            (
                "%llguidance {\"ignore_once\": true}\n%llguidance {\"allow_initial_skip\": true}\n\
                 start: \"a\" \"b\"\n%ignore / {1,2}/",
                &[" a  b"],
                &["a   b", "   ab"],
            ),
        ],
    );
}

#[test]
fn terminals_intersect_and_negate() {
    check(
        lark,
        &[
            (
                "start: A\nA: /[a-z]+/ & ~(\"if\" | \"in\") | \"1\"",
                &["i", "iff", "1"],
                &["if", "2"],
            ),
            ("start: D N /./\nD: /\\d/\nN: ~D & /./", &["1a\r"], &["٤aa", "1٤a", "11a"]),
            ("start: A\nA: /.{2,300}/ & /a*/ & /(..)*/", &["aa", "aaaa"], &["", "aaa", "ab"]),
            ("start: A\nA: (\"<\" ~/.*>.*/ \">\")+ & ~/.*aa.*/", &["<><a>"], &["<aa>", "<>>"]),
            ("start: A\nA: ~(\"a\" ~\"b\")", &["ab", "b", ""], &["a", "ac"]),
            ("start: ~/.*END.*/s \"END\" \"1\"", &["E\nEND1"], &["ENDEND1"]),
        ],
    );
}

#[test]
fn common_terminals_can_be_imported() {
    let import = |name: &str| lark(&format!("start: A\n%import common.{name} -> A"));
    check(
        import,
        &[
            ("DIGIT", &["7"], &["77", "٧"]),
            ("HEXDIGIT", &["f", "A", "0"], &["g"]),
            ("INT", &["007"], &["-1"]),
            ("SIGNED_INT", &["+1", "2"], &["-"]),
            ("DECIMAL", &["1.", ".5"], &["1", "."]),
            ("_EXP", &["E-3"], &["e"]),
            ("FLOAT", &["1e3", "1.e3", ".5"], &["1", "-1.5"]),
            ("SIGNED_FLOAT", &["-1e3", "+.5"], &["-1"]),
            ("NUMBER", &["1", "1.", ".5e1", "1e3"], &[".", "e3", "-1"]),
            ("SIGNED_NUMBER", &["-1", "+.5"], &["--1"]),
            ("LCASE_LETTER", &["a"], &["A"]),
            ("UCASE_LETTER", &["A"], &["a"]),
            ("LETTER", &["a", "Z"], &["é"]),
            ("WORD", &["aZ"], &["a1"]),
            ("CNAME", &["_a1"], &["1a"]),
            ("ESCAPED_STRING", &[r#""a\"\\""#], &[r#""a\""#, r#""a"b""#]),
            ("WS_INLINE", &[" \t"], &["\n"]),
            ("WS", &[" \r\n\x0C"], &[""]),
            ("CR", &["\r"], &["\n"]),
            ("LF", &["\n"], &["\r"]),
            ("NEWLINE", &["\r\n\n"], &["\r"]),
            ("SH_COMMENT", &["# a"], &["#\n"]),
            ("CPP_COMMENT", &["// a"], &["/"]),
            ("SQL_COMMENT", &["--"], &["-"]),
            ("C_COMMENT", &["/**/", "/* *\n/ **/"], &["/*/", "/**/*/"]),
        ],
    );
    check(lark, &[("start: INT WORD\n%import common (INT, WORD)", &["1a"], &["a1"])]);
}

#[test]
fn schemas_and_tokens_stand_in_rules() {
    check(
        lark,
        &[
            (
                "start: \"=\" %json {\n \"type\": \"array\", \"items\": {\"const\": \"}\"}\n} \";\"",
                &[r#"=[ "}" ];"#],
                &["=[1];", "= [];"],
            ),
            ("start: <think> /.*/ </think>", &["⟦a⟧", "⟦</think>⟧"], &["⟦⟧⟧", "⟦a</think>"]),
            ("start: <[97-98,258]> <[^97]> <[*]>", &["ab⟦", "⟧⟧a"], &["aaa", "cbb"]),
        ],
    );
    let (compiler, grammar) = (compiler(), "start: %json {}");
    for (whitespace, allowed) in [(Whitespace::Flexible, true), (Whitespace::Compact, false)] {
        let options = SchemaOptions::default().whitespace(whitespace);
        assert_eq!(allows(&compiler.lark(grammar, &options).unwrap(), "[ ]"), allowed);
    }
}

#[test]
fn faults_are_located() {
    check_faults(
        lark,
        &[
            ("a: \"a\"", "1:1: the grammar needs a rule named `start`"),
            ("start: \"a\"\n%ignore WS", "2:9: `WS` is not defined"),
            (
                "start: INT\nINT: /1/\n%import common.INT",
                "3:16: `INT` is already defined at line 2",
            ),
            ("start: A\nA: \"a\" B?\nB: A", "2:1: terminal `A` is recursive"),
            ("start: A\nA: \"a\" start", "2:8: a terminal cannot hold a rule"),
            ("start: A\nA: <think>", "2:4: a terminal cannot hold a token"),
            ("start: ~%json {}", "1:9: a terminal cannot hold `%json`"),
            ("start: /a/ & /b/", "1:12: `&` works only in terminals"),
            ("start ::= \"a\"", "1:7: expected `:`; a grammar with `::=` is GBNF"),
            ("start: (\"a\"\nb: \"b\"", "1:8: this bracket has no matching `)`"),
            ("start: \"a\nb: \"b\"", "1:8: this string is never closed"),
            ("start: /a\\/", "1:8: this regex is never closed"),
            ("\nstart: /é[/", "2:10: invalid regex: this class is never closed"),
            (r#"start: "\.""#, "1:9: unknown escape"),
            (r#"start: "ab".."z""#, "1:8: each end of a range is one character"),
            ("start: 'a'", "1:8: expected a name, found '\\''"),
            ("start: %json {", "1:14: in the JSON that starts here, EOF"),
            (r#"start: %json {"type": 1}"#, "1:8: in this schema, at /type: invalid schema"),
            (r#"start: %json {"not": {}}"#, "1:8: unsatisfiable"),
            (r#"%llguidance {"x": 1}"#, "1:13: in the JSON that starts here, unknown field"),
            ("%import common.NOPE", "1:16: `common` has no terminal `NOPE`"),
            ("%nope", "1:1: `%nope` has no meaning here"),
        ],
    );
}

#[test]
fn extensions_are_refused_by_name() {
    check_faults(
        lark,
        &[
            ("A.2: /a/", "1:2: `priority` is not"),
            ("list{x}: x", "1:5: `template` is not"),
            ("start: list{\"a\"}", "1:8: `template` is not"),
            ("start: a::0x0", "1:9: `parametric rule` is not"),
            ("a::_ : \"\"", "1:2: `parametric rule` is not"),
            ("a: \"\" %if true", "1:7: `%if` is not"),
            ("a[capture, lazy]: /a/", "1:12: `lazy` is not"),
            ("a[stop=\"b\"]: /a/", "1:3: `stop` is not"),
            ("a[max_tokens=3]: /a/", "1:3: `max_tokens` is not"),
            ("%declare A", "1:1: `%declare` is not"),
            ("%import python.NAME", "1:9: `%import` is not"),
            ("A: %regex {}", "1:4: `%regex` is not"),
            ("a: %lark {}", "1:4: `%lark` is not"),
            ("a: @other", "1:4: `@` is not"),
            ("a: /\".*?\"/", "1:7: `lazy quantifier` is not"),
            ("a: /a(?!b)/", "1:6: `look-around` is not"),
            ("a: /a/l", "1:6: `/l` is not"),
            (r#"%llguidance {"allow_invalid_utf8": true}"#, "1:1: `allow_invalid_utf8` is not"),
        ],
    );
}
