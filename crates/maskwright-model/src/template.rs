//! Lays out a conversation with the model's chat template, as transformers does.

use maskwright::{Reasoning, ToolFamily};
use minijinja::syntax::SyntaxConfig;
use minijinja::value::Kwargs;
use minijinja::{Environment, Error, ErrorKind, Value, context};
use serde::Deserialize;

use crate::error::ModelError;
use crate::files::ModelFiles;
use crate::message::Message;
use crate::{json, tools};

const TEMPLATE: &str = "chat template";
const TEMPLATE_FILE: &str = "chat_template.jinja";
/// Templates are programs from strangers. This is far more than a long chat takes.
const MAX_STEPS: u64 = 10_000_000;

#[derive(Default, Deserialize)]
struct TokenizerConfig {
    chat_template: Option<Templates>,
    bos_token: Option<TokenName>,
    eos_token: Option<TokenName>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Templates {
    One(String),
    Named(Vec<NamedTemplate>),
}

#[derive(Deserialize)]
struct NamedTemplate {
    name: String,
    template: String,
}

impl Templates {
    fn into_default(self) -> Option<String> {
        match self {
            Self::One(template) => Some(template),
            Self::Named(all) => Some(all.into_iter().find(|t| t.name == "default")?.template),
        }
    }
}

#[derive(Deserialize)]
#[serde(untagged)]
enum TokenName {
    Plain(String),
    Described { content: String },
}

impl TokenName {
    fn into_text(self) -> String {
        let (Self::Plain(content) | Self::Described { content }) = self;
        content
    }
}

pub(crate) struct ChatTemplate {
    environment: Environment<'static>,
    bos_token: Option<String>,
    pub eos_token: Option<String>,
    pub tool_family: Option<ToolFamily>,
}

impl ChatTemplate {
    pub(crate) fn load(files: &ModelFiles) -> Result<Self, ModelError> {
        let config: TokenizerConfig =
            files.optional_json("tokenizer_config.json")?.unwrap_or_default();
        // The file outranks the config. It is not worth a request when the config will do:
        // mirrors do not all let its absence be cached, and the model should start offline.
        let source = match config.chat_template.and_then(Templates::into_default) {
            Some(source) if !files.is_at_hand(TEMPLATE_FILE) => source,
            _ => files.optional_text(TEMPLATE_FILE)?.ok_or_else(|| ModelError::Unsupported {
                what: "a model without a chat template".into(),
            })?,
        };
        Ok(Self {
            tool_family: tools::family(&source),
            environment: environment(source).map_err(|e| ModelError::bad_file(TEMPLATE, e))?,
            bos_token: config.bos_token.map(TokenName::into_text),
            eos_token: config.eos_token.map(TokenName::into_text),
        })
    }

    /// The conversation up to where the model's reply begins.
    pub(crate) fn render(
        &self,
        messages: Value,
        tools: Value,
        enable_thinking: bool,
    ) -> Result<String, ModelError> {
        let variables = context! {
            messages,
            tools => Some(tools).filter(Value::is_true),
            bos_token => self.bos_token.as_deref().unwrap_or_default(),
            eos_token => self.eos_token.as_deref().unwrap_or_default(),
            add_generation_prompt => true,
            enable_thinking,
        };
        let template = self.environment.get_template(TEMPLATE);
        template.and_then(|template| template.render(variables)).map_err(ModelError::prompt)
    }

    /// How a reply begins once thinking is enabled. A template that never mentions the family's
    /// marker is taken to belong to a model that was not trained to reason.
    pub(crate) fn reasoning(&self, family: &ToolFamily) -> Result<Reasoning, ModelError> {
        let template = self.environment.get_template(TEMPLATE).map_err(ModelError::prompt)?;
        let marker = family.reasoning_marker().filter(|&marker| template.source().contains(marker));
        let marker = marker.ok_or(ModelError::NoReasoning)?;
        let messages = Value::from(vec![Message::user("Hello.").for_template()?]);
        let prompt = self.render(messages, Vec::<Value>::new().into(), true)?;
        let is_open = prompt.trim_end().ends_with(marker);
        Ok(if is_open { Reasoning::AlreadyOpen } else { Reasoning::MayOpen })
    }
}

fn environment(source: String) -> Result<Environment<'static>, Error> {
    let mut environment = Environment::new();
    environment.set_syntax(SyntaxConfig::builder().trim_blocks(true).lstrip_blocks(true).build()?);
    environment.set_fuel(Some(MAX_STEPS));
    environment.set_unknown_method_callback(minijinja_contrib::pycompat::unknown_method_callback);
    environment.add_function("raise_exception", |message: String| -> Result<String, Error> {
        Err(Error::new(ErrorKind::InvalidOperation, message))
    });
    environment.add_filter("tojson", |value: &Value, options: Kwargs| {
        json::write(value, options.get("indent")?)
    });
    environment.add_template_owned(TEMPLATE, source)?;
    Ok(environment)
}
