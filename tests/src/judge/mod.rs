//! Independent judges. The main one is a validator, set up to read schemas as Maskwright's
//! contract does.

mod keywords;
mod literals;
mod recognizer;
mod refusals;
mod replies;
mod strict;

use std::collections::BTreeMap;
use std::error::Error;
use std::sync::LazyLock;

use jsonschema::{Draft, Retrieve, Uri, Validator};
use maskwright::SchemaOptions;
use serde_json::{Value, json};

pub use recognizer::{Verdict, recognize};
pub use refusals::{check_refusal, may_be_withheld};
pub use replies::check_reply;
use strict::StrictJson;

/// Where the judged schema lives among its resources.
const SCHEMA_URI: &str = "https://judge.invalid/schema.json";

/// The formats of the newest draft, which the contract enforces in all of them.
static FORMATS: LazyLock<Vec<(String, Validator)>> = LazyLock::new(|| {
    let options = jsonschema::draft202012::options().should_validate_formats(true).offline();
    let check = |name| options.build(&json!({"format": name})).expect("the format is known");
    let names = options.known_formats(Draft::Draft202012);
    names.into_iter().map(|name| (name.to_owned(), check(name))).collect()
});

/// Says whether texts are valid under one schema.
pub struct Judge(Validator);

impl Judge {
    /// Reads `schema` with the resources and format setting of `options`. Nothing is fetched.
    pub fn new(schema: &str, options: &SchemaOptions) -> Result<Self, Box<dyn Error>> {
        let draft = Draft::Draft202012.detect(&serde_json::from_str(schema)?);
        let mut documents = options.resources.clone();
        documents.insert(SCHEMA_URI.into(), schema.into());

        let mut builder = jsonschema::options()
            .with_retriever(Documents(documents))
            .should_validate_formats(options.assert_formats)
            .without_content_media_type_support("application/json")
            .without_content_encoding_support("base64");
        // A custom meta-schema may turn these keywords off, which only the built-in ones heed.
        if draft != Draft::Unknown {
            builder = builder
                .with_draft(draft)
                .with_keyword("pattern", keywords::pattern)
                .with_keyword("enum", keywords::enumeration)
                .with_keyword("multipleOf", keywords::multiple_of)
                .with_keyword("minimum", keywords::minimum)
                .with_keyword("maximum", keywords::maximum)
                .with_keyword("exclusiveMinimum", keywords::exclusive_minimum)
                .with_keyword("exclusiveMaximum", keywords::exclusive_maximum);
        }
        for (name, format) in FORMATS.iter() {
            builder = builder.with_format(name, |text| format.is_valid(&text.into()));
        }
        // The validator checks the root document against its meta-schema, which would refuse older
        // spellings that the engine accepts. A document that is only referred to is not checked.
        Ok(Self(builder.build(&json!({"$ref": SCHEMA_URI}))?))
    }

    /// Checks that `text` is JSON with no repeated key, and valid. The error says why not.
    pub fn check(&self, text: &[u8]) -> Result<(), String> {
        let syntax = |error: serde_json::Error| error.to_string();
        let StrictJson = serde_json::from_slice(text).map_err(syntax)?;
        let value = serde_json::from_slice(text).map_err(syntax)?;
        literals::remember(&value, text).map_err(syntax)?;
        self.0.validate(&value).map_err(|error| {
            format!("{} fails at `{}`", error.schema_path(), error.instance_path())
        })
    }
}

/// JSON texts by URI, parsed only when something refers to them.
struct Documents(BTreeMap<String, String>);

impl Retrieve for Documents {
    fn retrieve(&self, uri: &Uri<String>) -> Result<Value, Box<dyn Error + Send + Sync>> {
        Ok(serde_json::from_str(self.0.get(uri.as_str()).ok_or("no such resource")?)?)
    }
}
