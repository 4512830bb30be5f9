//! Schemas that are deep, wide or explosive are read or refused, on a 2 MB stack.

use std::thread;

use super::read;
use crate::error::CompileErrorKind;
use crate::json::options::SchemaOptions;
use crate::limits::{Limit, Limits};

/// How many rules the schema has, or which limit it is over.
fn rule_count(schema: String) -> Result<usize, Limit> {
    let count = move || read(&schema, &SchemaOptions::default(), |rules| rules.len());
    let outcome = thread::Builder::new().stack_size(2 << 20).spawn(count).unwrap().join().unwrap();
    outcome.map_err(|error| match error.kind() {
        CompileErrorKind::LimitExceeded { what, .. } => *what,
        _ => panic!("{error}"),
    })
}

fn nested(open: &str, depth: usize, core: &str, close: &str) -> String {
    [open.repeat(depth), core.to_owned(), close.repeat(depth)].concat()
}

fn list(count: usize, item: impl Fn(usize) -> String) -> String {
    (0..count).map(item).collect::<Vec<_>>().join(",")
}

/// Definitions that each go on to the next, wherever `link` has `NEXT`.
fn chain(length: usize, link: &str, last: &str, root_keywords: &str) -> String {
    let links = list(length, |index| {
        let next = format!(r##""$ref": "#/$defs/{}""##, index + 1);
        format!(r#""{index}": {{{}}}"#, link.replace("NEXT", &next))
    });
    format!(
        r##"{{{root_keywords} "$ref": "#/$defs/0", "$defs": {{{links}, "{length}": {last}}}}}"##
    )
}

#[test]
fn nesting_is_read_up_to_the_limit() {
    let nesting = Limits::default().nesting;
    let items = |depth| nested(r#"{"items":"#, depth, "false", "}");
    assert!(rule_count(items(nesting)).unwrap() > nesting);
    assert_eq!(rule_count(items(nesting + 1)), Err(Limit::Nesting));

    let constant = format!(r#"{{"const": {}}}"#, nested("[", nesting - 3, "0", "]"));
    let deepest = chain(62, r#""properties": {"a": {NEXT}}"#, &constant, "");
    assert!(rule_count(deepest).unwrap() > nesting);
}

#[test]
fn long_chains_of_references_are_read() {
    assert!(rule_count(chain(20_000, r#""minimum": 1, NEXT"#, "{}", "")).unwrap() > 19_000);
}

#[test]
fn wide_keywords_are_read() {
    const WIDTH: usize = 100_000;
    let names = list(WIDTH, |index| format!(r#""{index}""#));
    let properties = list(WIDTH, |index| format!(r##""{index}": {{"$ref": "#/$defs/{index}"}}"##));
    let definitions = list(WIDTH, |index| format!(r#""{index}": {{"minimum": {index}}}"#));
    let schema = format!(
        r#"{{"properties": {{{properties}}}, "$defs": {{{definitions}}}, "required": [{names}],
            "propertyNames": {{"enum": [{names}]}}, "unevaluatedProperties": false}}"#
    );
    assert!(rule_count(schema).unwrap() > WIDTH);
}

#[test]
fn unevaluated_keywords_are_bounded() {
    let closed = r#""unevaluatedProperties": false,"#;
    let doubling = r#""allOf": [{NEXT}, {NEXT}]"#;
    assert!(rule_count(chain(30, doubling, r#"{"properties": {"a": {}}}"#, closed)).is_ok());
    assert_eq!(
        rule_count(chain(100, r#""if": {NEXT}"#, "{}", closed)),
        Err(Limit::Fixed("nested applicators and references"))
    );

    let branches = list(40, |index| format!(r#"{{"properties": {{"{index}": {{"const": 1}}}}}}"#));
    let union = |keyword| format!(r#"{{{closed} "{keyword}": [{branches}]}}"#);
    assert!(rule_count(union("oneOf")).is_ok());
    assert_eq!(rule_count(union("anyOf")), Err(Limit::Fixed("combinations of branches that pass")));
}

#[test]
fn dynamic_references_are_bounded() {
    let schema = |paths, names| {
        let anchors = list(names, |name| format!(r#""{name}": {{"$dynamicAnchor": "n{name}"}}"#));
        let uses = list(names, |name| format!(r##"{{"$dynamicRef": "#n{name}"}}"##));
        let resources = list(paths, |path| {
            format!(r#"{{"$id": "r{path}", "$defs": {{{anchors}}}, "prefixItems": [{uses}]}}"#)
        });
        format!(r#"{{"anyOf": [{resources}]}}"#)
    };
    assert!(rule_count(schema(100, 10)).is_ok());
    assert_eq!(rule_count(schema(300, 1)), Err(Limit::Fixed("dynamic scopes")));
    assert_eq!(rule_count(schema(1, 20)), Err(Limit::Fixed("names in dynamic references")));
}

#[test]
fn base_uris_are_bounded() {
    let open = format!(r#"{{"$id": "{}/", "not":"#, "a".repeat(100));
    assert_eq!(
        rule_count(nested(&open, 100, r#"{"$ref": "b"}"#, "}")),
        Err(Limit::Fixed("bytes in a base URI"))
    );
}
