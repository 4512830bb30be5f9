//! How XML-like formats write one parameter.

use serde::Deserialize;

/// A parameter is `begin`, its key, `after_key`, its value and `end`. A string is written raw,
/// and any other value as JSON.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Style {
    pub(crate) begin: String,
    pub(crate) after_key: String,
    /// Stands for `after_key` before a value that is not a string.
    pub(crate) after_json_key: Option<String>,
    pub(crate) end: String,
    /// Whether `True`, `False` and `None` may be written too.
    #[serde(default)]
    pub(crate) python_words: bool,
    /// Keeps line feeds from the ends of a string, because its readers strip them.
    #[serde(skip)]
    pub(crate) trimmed: bool,
}

impl Style {
    /// The spellings that one of XGrammar's styles allows.
    pub(super) fn named(name: &str) -> Option<Vec<Self>> {
        let style = |begin: &str, after_key: &str, end: &str| Self {
            begin: begin.into(),
            after_key: after_key.into(),
            end: end.into(),
            ..Self::default()
        };
        let deepseek = |begin, end| Self {
            after_json_key: Some(r#"" string="false">"#.into()),
            ..style(begin, r#"" string="true">"#, end)
        };
        Some(match name {
            "qwen_xml" => vec![
                style("<parameter=", ">\n", "\n</parameter>"),
                Self { trimmed: true, ..style("<parameter=", ">", "</parameter>") },
            ],
            "glm_xml" => vec![
                style("<arg_key>", "</arg_key>\n<arg_value>", "</arg_value>"),
                style("<arg_key>", "</arg_key><arg_value>", "</arg_value>"),
            ],
            "minimax_xml" => vec![style(r#"<parameter name=""#, r#"">"#, "</parameter>")],
            "deepseek_xml" => {
                vec![deepseek(r#"<｜DSML｜parameter name=""#, "</｜DSML｜parameter>")]
            }
            "deepseek_v4_1_xml" => {
                vec![deepseek(r#"<｜DSML｜ parameter name=""#, "</｜DSML｜ parameter>")]
            }
            _ => return None,
        })
    }

    /// What may end a key: before a string, and before any other value.
    pub(crate) fn key_ends(&self) -> [&str; 2] {
        [&self.after_key, self.after_json_key.as_ref().unwrap_or(&self.after_key)]
    }
}
