//! What verdicts cannot show: shared ids, the order of keys, locations and fingerprints.

use super::read;
use crate::json::options::{KeyOrder, SchemaOptions, Whitespace};
use crate::json::schema::rules::{Rule, RuleId, Schema};
use crate::json::schema::{Rules, Source};

fn root(schema: &str, options: &SchemaOptions) -> Schema {
    read(schema, options, |rules| rules.root()).unwrap()
}

#[test]
fn schemas_that_say_nothing_have_no_rules() {
    for schema in [
        "{}",
        r#"{"title": "x", "format": "colour", "minLength": 0, "uniqueItems": false}"#,
        r#"{"allOf": [{}, true], "properties": {}, "items": {}, "unevaluatedItems": {}}"#,
        r#"{"anyOf": [{"type": "null"}, {}], "not": false, "if": {"type": "null"}}"#,
    ] {
        assert_eq!(root(schema, &SchemaOptions::default()), Schema::ANYTHING, "{schema}");
    }
}

#[test]
fn formats_are_rules_unless_switched_off() {
    let old = r#"{"$schema": "http://json-schema.org/draft-04/schema#", "format": "uuid"}"#;
    assert_ne!(root(old, &SchemaOptions::default()), Schema::ANYTHING);

    let vocabulary = "https://json-schema.org/draft/2020-12/vocab/format-assertion";
    let meta_schema = format!(r#"{{"$vocabulary": {{"{vocabulary}": true}}}}"#);
    let off = SchemaOptions::default().assert_formats(false).resource("urn:strict", meta_schema);
    assert_eq!(root(old, &off), Schema::ANYTHING);
    assert_ne!(root(r#"{"$schema": "urn:strict", "format": "uuid"}"#, &off), Schema::ANYTHING);
}

#[test]
fn equal_subschemas_share_an_id_and_the_first_location() {
    let schema = r##"{"oneOf": [
        {"pattern": "a", "type": "string", "description": "first"},
        {"type": ["string"], "pattern": "\u0061"},
        {"$ref": "#/oneOf/0"}
    ]}"##;
    read(schema, &SchemaOptions::default(), |rules| {
        let Rule::One(branches) = rules.get(rules.root().rule) else { panic!("not a `oneOf`") };
        assert_eq!(branches[..], [branches[0]; 3]);
        let Rule::All(members) = rules.get(branches[0].rule) else { panic!("not an `allOf`") };
        let locations = members.iter().map(|member| rules.locate(member.rule).to_string());
        assert_eq!(Vec::from_iter(locations), ["at /oneOf/0/type", "at /oneOf/0/pattern"]);
    })
    .unwrap();
}

fn declared_keys(rules: &Rules<'_>, id: RuleId) -> String {
    match rules.get(id) {
        Rule::All(members) => {
            members.iter().map(|member| declared_keys(rules, member.rule)).collect()
        }
        Rule::If { then, .. } => declared_keys(rules, then.rule),
        Rule::Object(object) => object.properties.iter().map(|(name, _)| *name).collect(),
        _ => String::new(),
    }
}

#[test]
fn keys_are_declared_in_order_of_appearance_with_conditions_last() {
    let schema = r##"{
        "unevaluatedProperties": false,
        "if": {"required": ["x"]}, "then": {"properties": {"a": {}}},
        "required": ["x"],
        "$ref": "#/$defs/base",
        "properties": {"y": {}, "x": {}},
        "allOf": [{"properties": {"w": {}}}],
        "$defs": {"base": {"properties": {"z": {}}}}
    }"##;
    let keys =
        read(schema, &SchemaOptions::default(), |rules| declared_keys(rules, rules.root().rule));
    assert!(keys.as_ref().is_ok_and(|keys| keys.starts_with("zyxwa")), "{keys:?}");
}

#[test]
fn fingerprints_ignore_formatting_and_nothing_else() {
    let plain = SchemaOptions::default;
    let fingerprint = |schema, options| {
        Source::parse(schema, &options, &Default::default()).unwrap().fingerprint()
    };
    assert_eq!(
        fingerprint(r#"{"a":[1,"/"]}"#, plain()),
        fingerprint("\u{feff} {\n\"\\u0061\" : [ 1, \"\\/\" ] }", plain()),
    );
    let schemas = [
        r#"{"a": {}, "b": {}}"#,
        r#"{"b": {}, "a": {}}"#,
        r#"{"a": {"b": {}}}"#,
        r#"{"a": [], "b": {}}"#,
        r#"["a", "b"]"#,
        r#"["ab", ""]"#,
        r#"["1"]"#,
        "[1]",
        "[null]",
        "[false]",
    ];
    let options = [
        plain(),
        plain().key_order(KeyOrder::Any),
        plain().whitespace(Whitespace::Compact),
        plain().assert_formats(false),
        plain().close_objects(false),
        plain().openapi_nullable(true),
        plain().resource("a", "11"),
        plain().resource("a1", "1"),
    ];
    let by_schema = schemas.map(|schema| fingerprint(schema, plain()));
    let all = [&by_schema[..], &options.map(|options| fingerprint("{}", options))].concat();
    assert_eq!(std::collections::BTreeSet::from_iter(&all).len(), all.len());
}
