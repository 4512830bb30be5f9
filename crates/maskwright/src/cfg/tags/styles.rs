//! The built-in styles: each way in which models write arguments other than JSON, as data.
//!
//! To add one, describe it here and name it in `named_style` and `STYLE_NAMES`. It must list under
//! `terminators` and `key_ends` all that the hosts' parsers end a value or key at, or they would
//! read a call differently than we do. Then list it for the tests, in `tests/src/generate/tags.rs`
//! and `tests/tests/engine/styles.rs`, and in `docs/tools.md`.

use serde::Deserialize;

use crate::json::spelling::Piece::{Blanks, Key, Pad, Text};
use crate::json::spelling::{Body, Form, Kind, Piece, Site, SiteId, Style};

const MEMBERS: SiteId = SiteId::new(1);
const ITEMS: SiteId = SiteId::new(2);

/// Readers strip whitespace from the ends of a key.
const TRIMMED_KEYS: &str = r"^\S(?:[^]*\S)?$";

const JSON_WORDS: [(Kind, &str); 3] =
    [(Kind::Null, "null"), (Kind::True, "true"), (Kind::False, "false")];
const PYTHON_WORDS: [(Kind, &str); 3] =
    [(Kind::Null, "None"), (Kind::True, "True"), (Kind::False, "False")];

const NUMBER: (Kind, &str) =
    (Kind::Number, r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?");

/// A regex cannot check that brackets balance, so any run of JSON's lexemes between two brackets
/// counts as looking like a container.
macro_rules! json_tokens {
    ($open:literal, $close:literal) => {
        concat!(
            $open,
            r#"(?:[\[\]{},: \t\n\r0-9.eE+\-]|"(?:[^"\\]|\\[^])*"|true|false|null|NaN|Infinity)*"#,
            $close
        )
    };
}
const CONTAINERS: [(Kind, &str); 2] =
    [(Kind::Array, json_tokens!(r"\[", r"\]")), (Kind::Object, json_tokens!(r"\{", r"\}"))];

/// XGrammar's names, and `python`.
pub(crate) const STYLE_NAMES: &str = "json, qwen_xml, glm_xml, minimax_xml, minimax_m3_xml, \
    deepseek_xml, deepseek_v4_1_xml, kimi_k3_xml, cohere_xml, gemma and python";

/// The style writes only objects, unless it is `json`.
pub(crate) fn named_style(name: &str) -> Option<Style<'static>> {
    let deepseek = |begin, end| {
        let after_key = |kind| match kind {
            Kind::String => vec![Text(r#"" string="true">"#)],
            _ => vec![Text(r#"" string="false">"#)],
        };
        Style { key_ends: vec!["\""], ..elements(begin, after_key, end, &JSON_WORDS) }
    };
    let mut style = match name {
        "json" => return Some(Style::default()),
        "gemma" => return Some(gemma()),
        "python" => return Some(python()),
        "qwen_xml" => qwen(),
        "glm_xml" => {
            let after_key = |_| vec![Text("</arg_key>"), Blanks, Text("<arg_value>")];
            untyped(elements("<arg_key>", after_key, "</arg_value>", &JSON_WORDS), "</arg_key>")
        }
        "minimax_xml" => {
            let (begin, after_key) = (r#"<parameter name=""#, |_| vec![Text(r#"">"#)]);
            untyped(elements(begin, after_key, "</parameter>", &JSON_WORDS), "\"")
        }
        "deepseek_xml" => deepseek(r#"<｜DSML｜parameter name=""#, "</｜DSML｜parameter>"),
        "deepseek_v4_1_xml" => deepseek(r#"<｜DSML｜ parameter name=""#, "</｜DSML｜ parameter>"),
        "kimi_k3_xml" => kimi_k3(),
        "minimax_m3_xml" => minimax_m3(),
        "cohere_xml" => cohere(),
        _ => return None,
    };
    style.sites[1..].iter_mut().for_each(|site| site.gap = vec![Blanks]);
    Some(style)
}

/// A family's own XML-like parameters. One is `begin`, its key, `after_key`, its value and `end`.
/// A string is written raw, and any other value as JSON.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Parameters {
    pub(crate) begin: String,
    pub(crate) after_key: String,
    /// Stands for `after_key` before a value that is not a string.
    pub(crate) after_json_key: Option<String>,
    pub(crate) end: String,
    /// Whether `True`, `False` and `None` may be written too.
    #[serde(default)]
    pub(crate) python_words: bool,
}

impl Parameters {
    pub(crate) fn style(&self) -> Style<'_> {
        let after_json_key = self.after_json_key.as_ref().unwrap_or(&self.after_key);
        let after_key =
            |kind| vec![Text(if kind == Kind::String { &self.after_key } else { after_json_key })];
        let words = [JSON_WORDS, PYTHON_WORDS].concat();
        let words = &words[..if self.python_words { 6 } else { 3 }];
        let mut style = elements(&self.begin, after_key, &self.end, words);
        // The hosts' parsers end a value at the bare tag, without the whitespace around it.
        style.terminators.extend(Some(self.end.trim()).filter(|tag| !tag.is_empty()));
        if self.after_json_key.is_none() {
            return untyped(style, key_end(&self.after_key));
        }
        Style { key_ends: vec![key_end(&self.after_key), key_end(after_json_key)], ..style }
    }
}

/// Where readers end a key: at the tag that `after_key` begins with, or else at its first character.
fn key_end(after_key: &str) -> &str {
    match after_key.find('>') {
        Some(close) if after_key.starts_with('<') => &after_key[..=close],
        _ => &after_key[..after_key.ceil_char_boundary(1)],
    }
}

/// A form for each kind of value. `frame` gives the text before and after it.
fn forms<'t>(
    words: &[(Kind, &'static str)],
    bodies: [(Kind, Body<'t>); 3],
    frame: impl Fn(Kind) -> (Vec<Piece<'t>>, Vec<Piece<'t>>),
) -> Vec<Form<'t>> {
    let words = words.iter().map(|&(kind, word)| (kind, Body::Word(word)));
    let form = |(kind, body)| {
        let (before, after) = frame(kind);
        Form { kind, before, body, after }
    };
    words.chain([(Kind::Number, Body::Json)]).chain(bodies).map(form).collect()
}

/// Containers are JSON. They come first, so that `[1]` is read as an array where it can be one.
const FLAT: [(Kind, Body<'static>); 3] =
    [(Kind::Array, Body::Json), (Kind::Object, Body::Json), (Kind::String, Body::Raw)];

/// Containers are written in the style too. Strings come first, so that an empty element is read
/// as `""` where it can be one, and not as `[]`.
const NESTED: [(Kind, Body<'static>); 3] = [
    (Kind::String, Body::Raw),
    (Kind::Array, Body::Entries(ITEMS)),
    (Kind::Object, Body::Entries(MEMBERS)),
];

/// The whole value is an object whose members are at the next site.
fn root<'t>(open: &'t str, close: &'t str) -> Site<'t> {
    let (before, after) = (vec![Text(open)], vec![Text(close)]);
    let object = Form { kind: Kind::Object, before, body: Body::Entries(MEMBERS), after };
    Site { forms: vec![object], ..Site::default() }
}

fn members<'t>(begin: &'t str, forms: Vec<Form<'t>>) -> Site<'t> {
    Site { before_key: vec![Text(begin)], keys: Some(TRIMMED_KEYS), forms, ..Site::default() }
}

/// One element for each of the object's keys, with JSON inside containers.
fn elements<'t>(
    begin: &'t str,
    after_key: impl Fn(Kind) -> Vec<Piece<'t>>,
    end: &'t str,
    words: &[(Kind, &'static str)],
) -> Style<'t> {
    let forms = forms(words, FLAT, |kind| (after_key(kind), vec![Text(end)]));
    Style {
        sites: vec![root("", ""), members(begin, forms)],
        terminators: vec![end],
        ..Style::default()
    }
}

/// For a style in which nothing but the text itself tells a string from other values.
fn untyped<'t>(mut style: Style<'t>, key_end: &'t str) -> Style<'t> {
    for form in &style.sites[MEMBERS.index()].forms {
        style.lookalikes.extend(match form.body {
            Body::Word(word) => Some((form.kind, word)),
            Body::Json => [NUMBER].iter().chain(&CONTAINERS).find(|it| it.0 == form.kind).copied(),
            Body::Raw | Body::Entries(_) => None,
        });
    }
    Style { key_ends: vec![key_end], ..style }
}

fn qwen() -> Style<'static> {
    // Qwen3-Coder's template prints Python's words, and the hosts read them.
    let words = [JSON_WORDS, PYTHON_WORDS].concat();
    let mut style = elements("<parameter=", |_| vec![Text(">"), Pad], "</parameter>", &words);
    style.sites[MEMBERS.index()].forms.iter_mut().for_each(|form| form.after.insert(0, Pad));
    // The hosts also end a value at the next `<parameter=`, in case the model left out its end.
    style.terminators.push("<parameter=");
    untyped(style, ">")
}

fn kimi_k3() -> Style<'static> {
    let after_key = |kind| {
        let name = match kind {
            Kind::Null => "null",
            Kind::True | Kind::False => "boolean",
            Kind::Number => "number",
            Kind::String => "string",
            Kind::Array => "array",
            Kind::Object => "object",
        };
        vec![Text(r#"" type=""#), Text(name), Text(r#""<|sep|>"#)]
    };
    let (begin, end) = (r#"<|open|>argument key=""#, "<|close|>argument<|sep|>");
    let style = elements(begin, after_key, end, &JSON_WORDS);
    Style { terminators: vec!["<|close|>"], key_ends: vec!["\"", "&", "<|"], ..style }
}

fn minimax_m3() -> Style<'static> {
    const OPEN: &str = "]<]minimax[>[<";
    let member = |_| (vec![Text(">")], vec![Text(OPEN), Text("/"), Key, Text(">")]);
    let item = |_| (vec![Text(OPEN), Text("item>")], vec![Text(OPEN), Text("/item>")]);
    let members = Site {
        // A slash would make the tag a closing one.
        keys: Some(r"^[^\s/](?:[^]*\S)?$"),
        ..members(OPEN, forms(&JSON_WORDS, NESTED, member))
    };
    let items = Site { forms: forms(&JSON_WORDS, NESTED, item), ..Site::default() };
    let sites = vec![root("", ""), members, items];
    untyped(Style { sites, terminators: vec!["]<]minimax[>["], ..Style::default() }, ">")
}

fn cohere() -> Style<'static> {
    const END: &str = "</cofl:value>";
    let frame = |lead, kind| {
        let name = match kind {
            Kind::String => "raw",
            Kind::Array => "list",
            Kind::Object => "dict",
            _ => "json",
        };
        (vec![Text(lead), Text(r#" type=""#), Text(name), Text(r#"">"#)], vec![Text(END)])
    };
    let member = forms(&JSON_WORDS, NESTED, |kind| frame("\"", kind));
    let item = forms(&JSON_WORDS, NESTED, |kind| frame("<cofl:value", kind));
    let items = Site { forms: item, ..Site::default() };
    Style {
        sites: vec![root("", ""), members(r#"<cofl:value name=""#, member), items],
        terminators: vec![END],
        key_ends: vec!["\"", "&", "<", ">"],
        ..Style::default()
    }
}

/// `lead`, and then the brackets of a container or the quotes of a string.
fn bracketed(
    lead: &[Piece<'static>],
    quote: &'static str,
) -> impl Fn(Kind) -> (Vec<Piece<'static>>, Vec<Piece<'static>>) {
    move |kind| {
        let (open, close) = match kind {
            Kind::String => (quote, quote),
            Kind::Array => ("[", "]"),
            Kind::Object => ("{", "}"),
            _ => ("", ""),
        };
        ([lead, &[Text(open)]].concat(), vec![Text(close)])
    }
}

fn with_commas(site: Site<'_>) -> Site<'_> {
    Site { separator: vec![Text(","), Blanks], ..site }
}

fn gemma() -> Style<'static> {
    const QUOTE: &str = r#"<|"|>"#;
    // Its template prints null as Python does.
    let words = [&JSON_WORDS[..], &PYTHON_WORDS[..1]].concat();
    let members = members("", forms(&words, NESTED, bracketed(&[Text(":"), Blanks], QUOTE)));
    let items = Site { forms: forms(&words, NESTED, bracketed(&[], QUOTE)), ..Site::default() };
    Style {
        sites: vec![root("{", "}"), with_commas(members), with_commas(items)],
        terminators: vec![QUOTE],
        key_ends: vec![":", ",", "{", "}", "[", "]"],
        sorts_keys: true,
        ..Style::default()
    }
}

/// Keyword arguments, whose values are Python's literals. Strings have double quotes, and only the
/// escapes that Python and JSON read alike.
fn python() -> Style<'static> {
    const DICTS: SiteId = SiteId::new(3);
    let bodies = [
        (Kind::String, Body::Json),
        (Kind::Array, Body::Entries(ITEMS)),
        (Kind::Object, Body::Entries(DICTS)),
    ];
    let site = |before_key, keys, lead: &[Piece<'static>]| {
        let forms = forms(&PYTHON_WORDS, bodies, bracketed(lead, ""));
        with_commas(Site { keys, ..members(before_key, forms) })
    };
    let sites = vec![
        root("", ""),
        site("", Some("^[A-Za-z_][A-Za-z0-9_]*$"), &[Text("=")]),
        site("", None, &[]),
        site("\"", Some(r#"^[^"\\\x00-\x1f]+$"#), &[Text("\":"), Blanks]),
    ];
    Style { sites, has_python_strings: true, ..Style::default() }
}
