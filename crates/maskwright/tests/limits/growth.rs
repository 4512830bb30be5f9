//! Jobs that can be made larger, and must then cost no more than in proportion.

use maskwright::Tool;

use super::jobs::Constraint::{AnyOrder, Choice, Tools};
use super::jobs::{Job, applying, gbnf, join, list, nest, properties, schema};

/// A name, the smaller size, and the job of a size. Ten times that size works by default.
pub type Case = (&'static str, usize, fn(usize) -> Job);

fn members(count: usize) -> String {
    format!("{{{}}}", list(count, |n| format!(r#""k{n}":1"#)))
}

fn tagged(n: usize) -> String {
    format!(r#"{{"type":"object","properties":{{"tag":{{"const":"k{n}"}}}},"required":["tag"]}}"#)
}

fn tool(n: usize) -> Tool {
    let id = format!(r#""id{n}":{{"type":"integer"}},"to":{{"type":"string","format":"email"}}"#);
    Tool::function(format!("f{n}"), format!(r#"{{"properties":{{{id}}},"required":["id{n}"]}}"#))
}

const SUMS: &str = "root ::= root \"+\" term | term\nterm ::= [0-9]+ | \"(\" root \")\"";
const LISTS: &str = "root ::= item \",\" root | item\nitem ::= [0-9]+ | \"(\" root \")\"";

#[rustfmt::skip]
pub const CASES: &[Case] = &[
    ("required properties", 1_000, |n| schema(properties(n, true)).writing(members(n))),
    ("optional properties", 1_000, |n| schema(properties(n, false)).writing(members(n))),
    ("required properties, any order", 1_000, |n| AnyOrder(properties(n, true)).writing(members(n))),
    ("optional properties, any order", 1_000, |n| AnyOrder(properties(n, false)).writing(members(n))),
    ("enum of strings", 10_000, |n| applying("enum", n, |n| format!(r#""k{n}""#)).writing(r#""k9999""#)),
    ("enum of numbers", 10_000, |n| applying("enum", n, |n| n).writing("9999")),
    ("choice", 10_000, |n| Choice((0..n).map(|n| format!("k{n}")).collect()).writing("k9999")),
    ("`anyOf` of tagged objects", 1_000, |n| applying("anyOf", n, tagged).writing(r#"{"tag":"k999"}"#)),
    ("`oneOf` of tagged objects", 1_000, |n| applying("oneOf", n, tagged).writing(r#"{"tag":"k999"}"#)),
    ("tools", 100, |n| Tools((0..n).map(tool).collect()).writing("<tool_call>\n{\"name\": \"f99\"")),
    ("`maxLength`", 100_000_000, |n| schema(format!(r#"{{"maxLength":{n}}}"#)).writing(r#""abc""#)),
    ("characters in a string", 10_000, |n| schema("{}").writing(nest("\"", 1, &"a".repeat(n), "\""))),
    ("characters in a key", 10_000, |n| schema("{}").writing(nest("{\"", 1, &"a".repeat(n), "\""))),
    ("items in an array", 10_000, |n| schema("{}").writing(format!("[{}]", list(n, |_| 1)))),
    ("keys in a map", 1_000, |n| schema("{}").writing(members(n))),
    ("unique items", 1_000, |n| schema(r#"{"uniqueItems":true}"#).writing(format!("[{}]", list(n, |n| format!(r#""k{n}""#))))),
    ("levels of output", 1_000, |n| schema("{}").writing(nest("[", n, "", "]"))),
    ("levels of output, in a tight budget", 100, |n| schema("{}").writing(nest("[", n, "", "]")).within(2 * n + 1)),
    ("terms, left-recursive", 2_000, |n| gbnf(SUMS).writing(join(n, "+", |_| "(1+2)"))),
    ("terms, right-recursive", 2_000, |n| gbnf(LISTS).writing(list(n, |_| "(1,2)"))),
    ("levels of a grammar", 1_000, |n| gbnf(SUMS).writing(nest("(", n, "1", ")"))),
    ("items, with a clone at each byte", 2_000, |n| schema("{}").writing(format!("[{}]", list(n, |_| 1))).forking()),
];
