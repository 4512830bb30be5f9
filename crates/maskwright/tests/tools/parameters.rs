//! Arguments written as XML-like elements, with raw strings.

use maskwright::{SchemaOptions, Tool, ToolChoice, ToolRequest};
use serde_json::{Value, json};

use crate::kit::{ALL_MARKERS, Markers, Model, calls, f_and_g, request};

fn qwen(schema: &str) -> ToolRequest {
    request("qwen3-coder", [Tool::function("f", schema)]).choice(ToolChoice::Required)
}

fn call(members: &[(&str, &str)]) -> String {
    let element = |(key, value): &(_, _)| format!("<parameter={key}>\n{value}\n</parameter>\n");
    let elements: String = members.iter().map(element).collect();
    format!("<tool_call>\n<function=f>\n{elements}</function>\n</tool_call>")
}

/// The arguments that are read back, or `None` if the constraint refuses them.
fn arguments(model: &Model, schema: &str, members: &[(&str, &str)]) -> Option<Value> {
    let (request, text) = (qwen(schema), call(members));
    let is_accepted = model.accepts(&model.tools(&request).unwrap(), &text);
    is_accepted.then(|| calls(&model.read(&request, &text))[0][1].clone())
}

#[test]
fn the_styles_of_structural_tags() {
    let dsml = |space: &str, flag: &str| {
        format!(
            r#"<｜DSML｜{space}parameter name="s" string="{flag}">1</｜DSML｜{space}parameter>"#
        )
    };
    let (v3, v4, not_raw) = (dsml("", "true"), dsml(" ", "true"), dsml("", "false"));
    let qwen = [
        "<parameter=s>Bob</parameter><parameter=n>1</parameter>",
        "\n<parameter=s>\n\"B<\n</parameter>\n<parameter=n>\n1\n</parameter>\n",
    ];
    let glm = [
        "<arg_key>s</arg_key><arg_value></arg_value>",
        "<arg_key>s</arg_key>\n<arg_value>a</arg_value>\n",
    ];
    let cases: [(_, &[&str], &str); 6] = [
        (r#""qwen_xml_parameter""#, &qwen, "<parameter=n>1</parameter>"),
        (r#""json_schema", "style": "qwen_xml""#, &qwen, "<parameter=s>a</parameter>b</parameter>"),
        (r#""json_schema", "style": "glm_xml""#, &glm, ""),
        (
            r#""json_schema", "style": "minimax_xml""#,
            &[r#"<parameter name="s">a</parameter>"#],
            qwen[0],
        ),
        (r#""json_schema", "style": "deepseek_xml""#, &[&v3], &not_raw),
        (r#""json_schema", "style": "deepseek_v4_1_xml""#, &[&v4], &v3),
    ];
    for model in ALL_MARKERS.map(Model::new) {
        for (kind, accepted, refused) in cases {
            let node =
                format!(r#"{{"type": {kind}, "json_schema": {}}}"#, f_and_g()[0].parameters());
            model.check(&model.tag(&node).unwrap(), accepted, &[refused]);
        }
    }
}

#[test]
fn a_raw_value_is_read_by_the_types_that_its_key_allows() {
    let model = Model::new(Markers::Added);
    let cases = [
        (r#"{"type": "string"}"#, "null", Some(json!("null"))),
        (r#"{"type": "string"}"#, "\n\"a\\\n", Some(json!("\n\"a\\\n"))),
        (r#"{"type": "string"}"#, "</tool_call>", Some(json!("</tool_call>"))),
        (r#"{"type": "string"}"#, "a</parameter>b", None),
        (r#"{"type": "string", "maxLength": 2}"#, "éé", Some(json!("éé"))),
        (r#"{"type": "string", "maxLength": 2}"#, "abc", None),
        (r#"{"type": "string", "format": "date"}"#, "2024-02-30", None),
        (r#"{"enum": ["a\"b", "c"]}"#, "a\"b", Some(json!("a\"b"))),
        (r#"{"type": ["string", "null"]}"#, "null", Some(json!(null))),
        (r#"{"type": ["string", "null"]}"#, "None", Some(json!(null))),
        (r#"{"type": ["string", "null"]}"#, "nullable", Some(json!("nullable"))),
        (r#"{"type": ["string", "null"]}"#, "12", Some(json!("12"))),
        (r#"{"type": ["string", "null"]}"#, "", Some(json!(""))),
        (r#"{"type": ["string", "null"]}"#, "[", Some(json!("["))),
        (r#"{"type": ["string", "integer"], "minimum": 20}"#, "21", Some(json!(21))),
        (r#"{"type": ["string", "integer"], "minimum": 20}"#, "12", None),
        (r#"{"type": ["string", "integer"], "minimum": 20}"#, "012", Some(json!("012"))),
        (r#"{"type": "boolean"}"#, "True", Some(json!(true))),
        (r#"{"const": false}"#, "True", None),
        (r#"{"type": "integer"}"#, "\"1\"", None),
        ("true", r#"["</parameter>"]"#, None),
        ("true", "[1, 2]", Some(json!([1, 2]))),
        ("true", "\"a\"", Some(json!("\"a\""))),
        ("true", "[a", Some(json!("[a"))),
        (r#"{"type": ["string", "array"], "maxItems": 1}"#, "[1, 2]", None),
        (r#"{"type": ["string", "array"], "maxItems": 1}"#, "[INFO]", Some(json!("[INFO]"))),
    ];
    for (value, raw, expected) in cases {
        let schema = format!(r#"{{"properties": {{"k": {value}}}}}"#);
        let read = arguments(&model, &schema, &[("k", raw)]);
        assert_eq!(read, expected.map(|value| json!({"k": value})), "{raw:?} under {value}");
    }
}

/// Each subset of the keys is offered exactly when the schema's own grammar accepts it.
#[test]
fn conditions_on_keys_hold() {
    let model = Model::new(Markers::Missing);
    let conditions = [
        r#""required": ["b"]"#,
        r#""minProperties": 2, "maxProperties": 3"#,
        r#""maxProperties": 1"#,
        r#""dependentRequired": {"d": ["a"], "b": ["c"]}"#,
        r#""oneOf": [{"required": ["a"]}, {"required": ["c", "d"]}]"#,
        r#""if": {"properties": {"c": {"const": 1}}}, "then": {"required": ["a"]}"#,
        r##""allOf": [{"$ref": "#/$defs/x"}], "$defs": {"x": {"not": {"required": ["a", "b"]}}}"##,
    ];
    for condition in conditions {
        let properties = r#""properties": {"a": {}, "b": {}, "c": {}, "d": {}}"#;
        let schema = format!(r#"{{{properties}, "additionalProperties": false, {condition}}}"#);
        let judge = model.compiler.json_schema(&schema, &SchemaOptions::default()).unwrap();
        for (subset, value) in (0..16).flat_map(|subset| [(subset, "1"), (subset, "2")]) {
            let keys = (0..4).filter(|key| subset >> key & 1 == 1).map(|key| &"abcd"[key..=key]);
            let members: Vec<_> = keys.map(|key| (key, value)).collect();
            let object: Value = members
                .iter()
                .map(|&(key, _)| (key, json!(value.parse::<u8>().unwrap())))
                .collect();
            let expected = model.accepts(&judge, &object.to_string()).then_some(object);
            assert_eq!(arguments(&model, &schema, &members), expected, "{condition}");
        }
    }
}
