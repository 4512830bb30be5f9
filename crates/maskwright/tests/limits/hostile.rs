//! Jobs that are meant to exhaust the stack, the memory or the clock.

use maskwright::{CustomInput, Tool};

use super::jobs::Constraint::{Choice, Regex, Tools};
use super::jobs::{Constraint, Job, applying, gbnf, join, list, names, nest, properties, schema};

/// A name, a part of the error under the default limits (`None` if it works), and the job.
pub type Case = (&'static str, Option<&'static str>, fn() -> Job);

const WORKS: Option<&str> = None;
const INPUT: Option<&str> = Some("input_bytes");
const NESTING: Option<&str> = Some("`nesting`");
const AUTOMATON: Option<&str> = Some("automaton_size");
const COMPILE: Option<&str> = Some("compile_work");
const STEP: Option<&str> = Some("step_work");
const BILLION: usize = 1_000_000_000;

/// A schema whose pattern needs 2^`bits` states. Each `n` gives a different one.
pub fn exponential(bits: usize, n: usize) -> String {
    format!(r#"{{"type":"string","pattern":"^{n}[ab]*a[ab]{{{bits}}}$"}}"#)
}

/// A chain of definitions. Each is `link`, with `NEXT` replaced by a reference to the next one, and
/// the last refers to definition number `last`.
fn chain(length: usize, link: &str, last: usize) -> Constraint {
    let links = list(length, |n| {
        let next = format!(r##""$ref":"#/$defs/{}""##, if n + 1 < length { n + 1 } else { last });
        format!(r#""{n}":{{{}}}"#, link.replace("NEXT", &next))
    });
    schema(format!(r##"{{"$ref":"#/$defs/0","$defs":{{{links},"{length}":{{}}}}}}"##))
}

/// `count` subschemas that each refer to `shared`, and differ from one another.
fn sharing(keyword: &str, count: usize, shared: &str) -> Constraint {
    let uses =
        list(count, |n| format!(r##"{{"$ref":"#/$defs/a","maxProperties":{}}}"##, n + 50_000));
    schema(format!(r#"{{"{keyword}":[{uses}],"$defs":{{"a":{shared}}}}}"#))
}

fn counted(keywords: &str) -> Constraint {
    schema(format!("{{{}}}", keywords.replace("1e9", &BILLION.to_string())))
}

fn unions(branch: fn(&str, usize) -> String) -> Constraint {
    applying("allOf", 60, |n| format!(r#"{{"anyOf":[{},{}]}}"#, branch("a", n), branch("b", n)))
}

#[rustfmt::skip]
pub const COMPILES: &[Case] = &[
    ("200,000 nested schemas", NESTING, || schema(nest(r#"{"items":"#, 200_000, "{}", "}")).writing("")),
    ("100,000 schemas nested by `$ref`", WORKS, || chain(100_000, r#""items":{NEXT}"#, 100_000).writing("[[[")),
    ("100,000 references around one value", Some("nested around"), || chain(100_000, r#""minimum":1,NEXT"#, 100_000).writing("")),
    ("a cycle of 100,000 references", Some("circular"), || chain(100_000, "NEXT", 0).writing("")),
    ("references that double 60 times", COMPILE, || chain(60, r#""oneOf":[{NEXT},{"minimum":1,NEXT}]"#, 60).writing("")),
    ("60 unions of required keys", WORKS, || unions(|key, n| format!(r#"{{"required":["{key}{n}"]}}"#)).writing(r#"{"a0":1"#)),
    ("60 unions of `contains`", Some("alternatives"), || unions(|key, n| format!(r#"{{"contains":{{"const":"{key}{n}"}}}}"#)).writing("")),
    ("60 unions of patterns", COMPILE, || unions(|key, n| format!(r#"{{"pattern":"{key}{n}"}}"#)).writing("")),
    ("60 unions of `multipleOf`", COMPILE, || unions(|key, n| format!(r#"{{"not":{{"multipleOf":{}{n}}}}}"#, key.as_bytes()[0])).writing("")),
    ("an exponential pattern", AUTOMATON, || schema(exponential(40, 0)).writing("")),
    ("its negation", AUTOMATON, || schema(format!(r#"{{"not":{}}}"#, exponential(40, 0))).writing("")),
    ("10,000 costly patterns", COMPILE, || applying("prefixItems", 10_000, |n| exponential(12, n)).writing("")),
    ("100,000 small patterns", COMPILE, || applying("prefixItems", 100_000, |n| exponential(1, n)).writing("")),
    ("10,000 lengths of one pattern", COMPILE, || applying("prefixItems", 10_000, |n| format!(r#"{{"pattern":"^(ab)*$","minLength":{}}}"#, 9_000 + n)).writing("")),
    ("a `oneOf` of 10,000 ranges", COMPILE, || applying("oneOf", 10_000, |n| format!(r#"{{"type":"number","minimum":{n}}}"#)).writing("")),
    ("a `oneOf` of 10,000 overlapping objects", COMPILE, || applying("oneOf", 10_000, |n| format!(r#"{{"type":"object","required":["k{n}"]}}"#)).writing("")),
    ("an `allOf` of 100,000 objects", COMPILE, || applying("allOf", 100_000, |n| format!(r#"{{"required":["k{n}"]}}"#)).writing("")),
    ("50,000 uses of a 2 MB string", COMPILE, || sharing("prefixItems", 50_000, &format!(r#"{{"const":"{}"}}"#, "a".repeat(2 << 20))).writing("")),
    ("50,000 uses of a large enum", COMPILE, || sharing("oneOf", 50_000, &format!(r#"{{"enum":[{}]}}"#, names(50_000))).writing("")),
    ("50,000 uses of a large object", Some("alternatives"), || sharing("anyOf", 50_000, &properties(10_000, true)).writing("")),
    ("an enum of a million strings", INPUT, || applying("enum", 1_000_000, |n| format!(r#""k{n}""#)).writing("")),
    ("an enum of a million numbers", COMPILE, || applying("enum", 1_000_000, |n| n).writing("")),
    ("an enum of 100,000 objects", Some("alternatives"), || applying("enum", 100_000, |n| format!(r#"{{"a":{n}}}"#)).writing("")),
    ("8 MB of `0,`", COMPILE, || applying("enum", 4_000_000, |_| 0).writing("")),
    ("a choice of a million", WORKS, || Choice((0..1_000_000).map(|n| format!("k{n}")).collect()).writing("k999999")),
    ("1,000 tools with costly schemas", COMPILE, || Tools((0..1_000).map(|n| Tool::function(format!("f{n}"), format!(r#"{{"properties":{{"a":{}}}}}"#, exponential(12, n)))).collect()).writing("")),
    ("1,000 tools with costly regexes", COMPILE, || Tools((0..1_000).map(|n| Tool::custom(format!("f{n}"), CustomInput::Regex(format!(r"{n}[ab]*a[ab]{{12}}\b")))).collect()).writing("")),
    ("a grammar of 150,000 rules", WORKS, || gbnf(join(150_000, "\n", |n| format!(r#"r{n} ::= [ab] r{} | "c""#, (n + 1) % 150_000)) + "\nroot ::= r0").writing("abc")),
    ("a rule repeated 10^9 times", COMPILE, || gbnf(r#"root ::= ("(" root? ")"){1,1000000000}"#).writing("")),
    ("a word repeated 10^9 times", COMPILE, || Regex("(ab){1000000000}".into()).writing("")),
    ("a class repeated 10^9 times", WORKS, || Regex("[ab]{1,1000000000}".into()).writing("abba")),
    ("a pattern repeated 10^9 times", AUTOMATON, || counted(r#""pattern":"(ab){1e9}""#).writing("")),
    ("maxima of 10^9", WORKS, || counted(r#""maxLength":1e9,"maxItems":1e9,"maxProperties":1e9"#).writing(r#"{"a":1"#).ending()),
    ("minima of 10^9", WORKS, || counted(r#""minLength":1e9,"minItems":1e9,"minProperties":1e9"#).writing(r#"{"a":1"#)),
    ("10^9 unique items", WORKS, || counted(r#""minItems":1e9,"uniqueItems":true"#).writing("[1,2")),
    ("10^9 unique numbers", COMPILE, || counted(r#""minItems":1e9,"uniqueItems":true,"items":{"type":"number"}"#).writing("")),
    ("`minContains` of 10^9", Some("counting"), || counted(r#""contains":{"const":1},"minContains":1e9"#).writing("")),
    ("`maxContains` of 10^9", Some("counting"), || counted(r#""contains":{"const":1},"maxContains":1e9"#).writing("")),
];

#[rustfmt::skip]
pub const STEPS: &[Case] = &[
    ("JSON nested 100,000 deep, cloned and rolled back", WORKS, || schema("{}").writing(nest(r#"[{"a":"#, 50_000, "0", "}]")).forking()),
    ("a grammar nested 100,000 deep, likewise", WORKS, || gbnf(r#"root ::= "(" root* ")""#).writing(nest("(", 100_000, "", ")")).forking()),
    ("an ending for JSON 100,000 deep", STEP, || schema("{}").writing("[".repeat(100_000)).ending()),
    ("an ending for a grammar 100,000 deep", WORKS, || gbnf(r#"root ::= "(" root* ")""#).writing("(".repeat(100_000)).ending()),
    ("an ending for `minLength` of 10^9", STEP, || counted(r#""type":"string","minLength":1e9"#).writing("").ending()),
    ("an ending for `minItems` of 500,000", STEP, || counted(r#""type":"array","minItems":500000"#).writing("").ending()),
    ("a budget for `minItems` of 10^9", Some("would do"), || counted(r#""type":"array","minItems":1e9"#).writing("").within(1_000)),
    ("a budget for 10^9 unique items", STEP, || counted(r#""type":"array","minItems":1e9,"uniqueItems":true"#).writing("").within(1_000)),
    ("a budget for 10^9 keys", Some("would do"), || counted(r#""type":"object","minProperties":1e9"#).writing("").within(1_000)),
    ("a budget for an enum of 100,000 numbers", WORKS, || applying("enum", 100_000, |n| n).writing("77").within(4)),
    ("an ending for 10,000 required keys", STEP, || schema(properties(10_000, true)).writing("").ending()),
    ("`root ::= root root | \"a\"`, 400 bytes", WORKS, || gbnf(r#"root ::= root root | "(" root ")" | "a""#).writing("a".repeat(400))),
    ("1,000 ambiguous rules, 40 bytes", WORKS, || gbnf(join(1_000, "\n", |n| format!(r#"r{n} ::= root root r{} | "a""#, (n + 1) % 1_000)) + "\nroot ::= " + &join(1_000, "|", |n| format!("r{n}"))).writing("a".repeat(40))),
    ("5,000 empty repeats of 5,000 empty repeats", WORKS, || gbnf("root ::= (item?){5000}\nitem ::= (leaf?){5000}\nleaf ::= \"a\" | \"(\" root \")\"").writing("aaaa")),
    ("a rule with 12,000 ambiguous alternatives", STEP, || gbnf(format!("root ::= \"a\" | \"(\" root \")\" | {}\n{}", join(12_000, "|", |n| format!("r{n}")), join(12_000, "\n", |n| format!("r{n} ::= root{}", " root?".repeat(16))))).writing("a".repeat(40))),
    ("an `anyOf` of 2,000 patterns", WORKS, || applying("anyOf", 2_000, |n| format!(r#"{{"type":"string","pattern":"x{n}y"}}"#)).writing("\"ab")),
];
