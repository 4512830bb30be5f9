//! Every style gets the rules that JSON's objects and strings have.

use maskwright::{KeyOrder, SchemaOptions, Tool, ToolChoice, ToolRequest};
use serde_json::{Value, json};

use crate::kit::{ALL_MARKERS, Markers, Model, assert_error, calls, request};

/// A family for each style, with what stands before and after the arguments of `f`.
const FAMILIES: [(&str, &str, &str); 8] = [
    ("qwen3-coder", "<tool_call>\n<function=f>\n", "</function>\n</tool_call>"),
    ("glm-4.7", "<tool_call>f", "</tool_call>"),
    (
        "deepseek-v4.1",
        "<｜DSML｜ calls>\n<｜DSML｜ invoke name=\"f\">\n",
        "</｜DSML｜ invoke>\n</｜DSML｜ calls>",
    ),
    (
        "kimi-k3",
        "<|close|>response<|sep|><|open|>tools<|sep|><|open|>call tool=\"f\" index=\"1\"<|sep|>",
        "<|close|>call<|sep|><|close|>tools<|sep|><|close|>message<|sep|>",
    ),
    (
        "minimax-m3",
        "]<]minimax[>[<tool_call>\n]<]minimax[>[<invoke name=\"f\">",
        "]<]minimax[>[</invoke>\n]<]minimax[>[</tool_call>",
    ),
    (
        "cohere-xml",
        "<cofl:tool_calls><cofl:tool_call id=\"0\" name=\"f\">",
        "</cofl:tool_call></cofl:tool_calls>",
    ),
    ("gemma-4", "<|tool_call>call:f{", "}<tool_call|>"),
    ("llama-pythonic", "[f(", ")]"),
];

/// Writes members or items as the family's chat template does.
fn entries<'v>(family: &str, all: impl Iterator<Item = (Option<&'v str>, &'v Value)>) -> String {
    let separator = if matches!(family, "gemma-4" | "llama-pythonic") { "," } else { "" };
    Vec::from_iter(all.map(|(key, value)| entry(family, key, value))).join(separator)
}

fn entry(family: &str, key: Option<&str>, value: &Value) -> String {
    let raw = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let (inner, kind, open, close) = match value {
        Value::Array(items) => {
            (entries(family, items.iter().map(|item| (None, item))), "list", "[", "]")
        }
        Value::Object(members) => {
            let members = members.iter().map(|(key, value)| (Some(key.as_str()), value));
            (entries(family, members), "dict", "{", "}")
        }
        Value::String(_) => (raw.clone(), "raw", "<|\"|>", "<|\"|>"),
        _ => (raw.clone(), "json", "", ""),
    };
    let (name, before) =
        (key.unwrap_or("item"), |text: String| key.map_or(String::new(), |_| text));
    match family {
        "qwen3-coder" => format!("<parameter={name}>\n{raw}\n</parameter>\n"),
        "glm-4.7" => format!("<arg_key>{name}</arg_key><arg_value>{raw}</arg_value>"),
        "deepseek-v4.1" => format!(
            "<｜DSML｜ parameter name=\"{name}\" string=\"{}\">{raw}</｜DSML｜ parameter>\n",
            value.is_string()
        ),
        "kimi-k3" => {
            let kind = match value {
                Value::Null => "null",
                Value::Bool(_) => "boolean",
                Value::Number(_) => "number",
                Value::String(_) => "string",
                Value::Array(_) => "array",
                Value::Object(_) => "object",
            };
            format!(
                "<|open|>argument key=\"{name}\" type=\"{kind}\"<|sep|>{raw}<|close|>argument<|sep|>"
            )
        }
        "minimax-m3" => format!("]<]minimax[>[<{name}>{inner}]<]minimax[>[</{name}>"),
        "cohere-xml" => {
            let name = before(format!(" name=\"{name}\""));
            format!("<cofl:value{name} type=\"{kind}\">{inner}</cofl:value>")
        }
        "gemma-4" => format!("{}{open}{inner}{close}", before(format!("{name}:"))),
        _ => format!("{name}={}", python(value)),
    }
}

fn python(value: &Value) -> String {
    let join = |parts: Vec<String>| parts.join(", ");
    match value {
        Value::Null => "None".into(),
        Value::Bool(true) => "True".into(),
        Value::Bool(false) => "False".into(),
        Value::Array(items) => format!("[{}]", join(items.iter().map(python).collect())),
        Value::Object(members) => {
            let member = |(key, value)| format!("{}: {}", json!(key), python(value));
            format!("{{{}}}", join(members.iter().map(member).collect()))
        }
        _ => value.to_string(),
    }
}

fn forced(family: &str, schema: &Value) -> ToolRequest {
    request(family, [Tool::function("f", schema.to_string())]).choice(ToolChoice::Required)
}

type Members<'m> = &'m [(&'m str, Value)];

/// In every style, the accepted members read back as they are, and the others are refused.
#[track_caller]
fn check(
    schema: Value,
    options: &SchemaOptions,
    accepted: &[Members<'_>],
    refused: &[Members<'_>],
) {
    for model in ALL_MARKERS.map(Model::new) {
        for (family, before, after) in FAMILIES {
            let request = forced(family, &schema);
            let grammar = model.compiler.tools(&request, options).unwrap();
            let text = |members: Members<'_>| {
                let members = members.iter().map(|(key, value)| (Some(*key), value));
                format!("{before}{}{after}", entries(family, members))
            };
            for members in accepted {
                let (text, parser) =
                    (text(members), model.compiler.reply_parser(&request, options));
                model.check(&grammar, &[&text], &[]);
                let reply = parser.unwrap().parse(model.encode(&text));
                let expected = Value::from_iter(members.iter().cloned());
                assert_eq!(calls(&reply), json!([["f", expected]]), "{text}");
            }
            refused.iter().for_each(|members| model.check(&grammar, &[], &[&text(members)]));
        }
    }
}

#[test]
fn optional_keys_come_in_any_order_and_never_twice() {
    let schema = json!({"required": ["file"], "properties": {
        "file": {"type": "string"}, "skip": {"type": "integer"}, "take": {"type": "integer"}}});
    let [file, skip, take] = [("file", json!("a.txt")), ("skip", json!(5)), ("take", json!(9))];
    let accepted: [Members<'_>; 2] =
        [&[file.clone(), skip.clone(), take.clone()], &[file.clone(), take.clone(), skip]];
    let refused: [Members<'_>; 3] = [
        std::slice::from_ref(&take),
        &[file.clone(), take.clone(), take.clone()],
        &[file.clone(), ("other", json!(1))],
    ];
    check(schema.clone(), &SchemaOptions::default(), &accepted, &refused);
    let any_order = SchemaOptions::default().key_order(KeyOrder::Any);
    check(schema.clone(), &any_order, &[&[take, file.clone()]], &[]);
    let open = SchemaOptions::default().close_objects(false);
    check(schema, &open, &[&[file, ("other", json!(1))]], &[]);
}

#[test]
fn undeclared_keys_are_distinct_and_counted() {
    let schema = json!({"properties": {"no": false}, "additionalProperties": {"type": "integer"},
        "minProperties": 2});
    let one = |key| (key, json!(1));
    let refused: [Members<'_>; 4] = [
        &[one("a")],
        &[one("a"), one("a")],
        &[one("a"), one("no")],
        &[("a", json!("oops")), one("b"), one("c")],
    ];
    check(schema, &SchemaOptions::default(), &[&[one("a"), one("ab"), one("nor")]], &refused);
}

#[test]
fn nested_values_keep_their_rules() {
    let item = json!({"type": "object", "required": ["k"],
        "properties": {"k": {"enum": ["a\"\n", "b"]}, "t": {"type": ["boolean", "null"]}}});
    let schema =
        json!({"properties": {"l": {"type": "array", "items": item, "uniqueItems": true}}});
    let list = |items: Value| [("l", items)];
    let accepted =
        [json!([]), json!([{"k": "b"}, {"k": "b", "t": false}, {"k": "a\"\n", "t": null}])];
    let refused = [json!([{"k": "b"}, {"k": "b"}]), json!([{"k": "c"}]), json!([{"t": true}])];
    let (accepted, refused) = (accepted.map(list), refused.map(list));
    let (accepted, refused) = (accepted.each_ref(), refused.each_ref());
    check(
        schema,
        &SchemaOptions::default(),
        &accepted.map(|it| &it[..]),
        &refused.map(|it| &it[..]),
    );
}

#[test]
fn any_text_can_be_written_where_any_value_is_allowed() {
    let texts =
        ["[package]", "[INFO] started", "{% block %}", "{\"a\": 1}\n{\"a\": 2}\n", "1a", ""];
    for text in texts {
        check(json!(true), &SchemaOptions::default(), &[&[("text", json!(text))]], &[]);
    }
    // Each of these could also be a string, which must not multiply the readings.
    let keys: Vec<_> = (0..40).map(|index| format!("k{index}")).collect();
    let numbers: Vec<_> = keys.iter().map(|key| (key.as_str(), json!(7))).collect();
    check(json!(true), &SchemaOptions::default(), &[&numbers], &[]);
}

#[test]
fn lengths_are_counted() {
    let bounded = |most: u32| json!({"properties": {"s": {"type": "string", "maxLength": most}}});
    let text =
        |length: usize| [("s", json!("é\n<".chars().cycle().take(length).collect::<String>()))];
    check(bounded(500_000), &SchemaOptions::default(), &[&text(300)], &[]);
    for most in [1, 2, 3, 100] {
        let most_chars = most as usize;
        check(
            bounded(most),
            &SchemaOptions::default(),
            &[&text(most_chars)],
            &[&text(most_chars + 1)],
        );
    }
    let model = Model::new(Markers::Missing);
    let thought = |most: u32| {
        let text = json!({"type": "any_text", "max_chars": most});
        model.tag(&json!({"type": "tag", "begin": "", "content": text, "end": "</t>"}).to_string())
    };
    model.check(&thought(1_000_000).unwrap(), &["a<b</t>"], &["a"]);
    let [most, more] = [100, 101].map(|length| "<".repeat(length) + "</t>");
    model.check(&thought(100).unwrap(), &[&most], &[&more]);
}

fn styled(model: &Model, style: &str, schema: Value, more: Value) -> maskwright::Grammar {
    let mut node = json!({"type": "json_schema", "style": style, "json_schema": schema});
    node.as_object_mut().unwrap().extend(more.as_object().cloned().unwrap_or_default());
    model.tag(&node.to_string()).unwrap()
}

#[test]
fn a_key_cannot_swallow_a_value() {
    let model = Model::new(Markers::Missing);
    let integers = || json!({"type": "object", "additionalProperties": {"type": "integer"}});
    model.check(
        &styled(&model, "qwen_xml", integers(), json!({})),
        &["<parameter=a>\n1\n</parameter>\n<parameter=b>2</parameter>"],
        &["<parameter=a>oops</parameter><parameter=b>\n1\n</parameter>"],
    );
    model.check(
        &styled(&model, "glm_xml", integers(), json!({})),
        &["<arg_key>a</arg_key>\n<arg_value>1</arg_value>"],
        &["<arg_key>a</arg_key><arg_value>x</arg_value><arg_key>b</arg_key>\n<arg_value>1</arg_value>"],
    );
}

#[test]
fn one_line_feed_at_each_end_of_a_qwen_string_is_not_part_of_it() {
    let model = Model::new(Markers::Missing);
    let two = json!({"properties": {"s": {"type": "string", "minLength": 2, "maxLength": 2}}});
    let element = |text| format!("<parameter=s>{text}</parameter>");
    let accepted = ["ab", "\nab", "ab\n", "\nab\n", "\n\na\n", "a\n\n"].map(element);
    let refused = ["\na", "a\n", "\n\n", "\na\n", "ab\n\n"].map(element);
    let [accepted, refused] =
        [&accepted[..], &refused].map(|all| Vec::from_iter(all.iter().map(String::as_str)));
    model.check(&styled(&model, "qwen_xml", two, json!({})), &accepted, &refused);
}

#[test]
fn a_schema_node_takes_its_options_in_every_style() {
    let model = Model::new(Markers::Special);
    let schema =
        || json!({"properties": {"a": {}, "b": {"enum": ["ok", "no way"]}}, "required": ["a"]});
    let excludes = || json!({"excludes": ["way"]});
    model.check(
        &styled(&model, "json", schema(), excludes()),
        &[r#"{"a": ["wa", "y"], "b": "ok"}"#],
        &[r#"{"a": ["away"]}"#, r#"{"a": {"way": 1}}"#, r#"{"a": 1, "b": "no way"}"#],
    );
    let (a, b) = ("<parameter=a>1</parameter>", "<parameter=b>ok</parameter>");
    let qwen = |more| styled(&model, "qwen_xml", schema(), more);
    model.check(&qwen(excludes()), &[a], &["<parameter=a>away</parameter>"]);
    model.check(&qwen(json!({})), &[&format!("{a}\n\n{b}")], &[&format!("{b}{a}")]);
    model.check(&qwen(json!({"any_order": true})), &[&format!("{b}{a}")], &[b]);
    let one_blank = qwen(json!({"max_whitespace_cnt": 1}));
    model.check(&one_blank, &[&format!("{a}\n{b}")], &[&format!("{a}\n\n{b}")]);
    model.check(&styled(&model, "qwen_xml", json!(null), json!({})), &[a, ""], &["1"]);
}

#[test]
fn gemma_takes_its_keys_sorted() {
    let schema = json!({"type": "object", "required": ["n", "host"],
        "properties": {"n": {"type": "integer"}, "host": {"type": "string"}}});
    for model in ALL_MARKERS.map(Model::new) {
        let accepted = [r#"{host:<|"|>a<|"|>,n:2}"#, r#"{n: 2, host: <|"|>"<|"|>}"#];
        let refused = ["{n:2}", r#"{host:"a",n:2}"#, r#"{host:<|"|>a<|"|>b<|"|>,n:2}"#];
        model.check(&styled(&model, "gemma", schema.clone(), json!({})), &accepted, &refused);
    }
}

#[test]
fn an_xml_style_without_an_object_writes_the_bare_value() {
    let model = Model::new(Markers::Missing);
    let bare = |schema| styled(&model, "qwen_xml", schema, json!({}));
    model.check(&bare(json!({"type": "string", "maxLength": 3})), &["", "a\"b"], &["abcd"]);
    model.check(&bare(json!({"enum": ["a", "b c"]})), &["b c"], &["\"a\""]);
    model.check(&bare(json!({"type": "integer"})), &["12"], &["a"]);
    let mixed =
        json!({"type": "json_schema", "style": "qwen_xml", "json_schema": {"enum": ["1", 1]}});
    assert_error(model.tag(&mixed.to_string()), "/format/json_schema", "raw string");
}
