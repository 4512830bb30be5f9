//! The arguments that say what the output must look like. Every command but `serve` takes them.

use std::path::PathBuf;

use clap::ValueEnum;
use maskwright::{Constraint, KeyOrder, SchemaOptions, Whitespace};

use super::UserConstraint;
use super::tools::ToolArgs;
use crate::failure::Failure;
use crate::input;

#[derive(clap::Args)]
#[command(next_help_heading = "Constraint")]
pub struct ConstraintArgs {
    #[command(flatten)]
    source: SourceArgs,
    /// A document that `$ref` may name; nothing is ever fetched. Repeatable
    #[arg(long, value_name = "URI=FILE", value_parser = split_resource)]
    resource: Vec<(String, PathBuf)>,
    /// The order in which an object's keys may be written
    #[arg(long, value_enum, value_name = "ORDER", default_value = "declared")]
    key_order: KeyOrderArg,
    /// The whitespace between JSON's parts [default: spaced for `generate`, otherwise flexible]
    #[arg(long, value_enum, value_name = "STYLE")]
    whitespace: Option<WhitespaceArg>,
    /// Treat `format` as an annotation instead of enforcing it
    #[arg(long)]
    no_assert_formats: bool,
    /// Offer every key that JSON Schema allows, and not only those that an object names
    #[arg(long)]
    open_objects: bool,
    /// Undo `--open-objects`
    #[arg(long, overrides_with = "open_objects")]
    close_objects: bool,
    /// Read `nullable: true` as OpenAPI 3.0 does: it adds `null` to the `type` beside it
    #[arg(long)]
    openapi_nullable: bool,
    #[command(flatten)]
    tool_options: ToolArgs,
}

#[derive(clap::Args)]
#[group(required = true, multiple = false)]
struct SourceArgs {
    /// The JSON Schema to follow; `-` is standard input
    #[arg(long, value_name = "FILE")]
    schema: Option<PathBuf>,
    /// Any JSON value
    #[arg(long)]
    json: bool,
    /// Any JSON object
    #[arg(long)]
    json_object: bool,
    /// A regex written for Python, JavaScript or Rust, which the whole text must match
    #[arg(long, value_name = "PATTERN", allow_hyphen_values = true)]
    regex: Option<String>,
    /// One of the texts to choose from. Repeatable
    #[arg(long, value_name = "TEXT", allow_negative_numbers = true)]
    choice: Vec<String>,
    /// A grammar in GBNF or Lark, told apart by its first rule
    #[arg(long, value_name = "FILE")]
    grammar: Option<PathBuf>,
    /// A grammar in llama.cpp's GBNF
    #[arg(long, value_name = "FILE")]
    gbnf: Option<PathBuf>,
    /// A grammar in llguidance's dialect of Lark
    #[arg(long, value_name = "FILE")]
    lark: Option<PathBuf>,
    /// A structural tag in XGrammar's JSON format
    #[arg(long, value_name = "FILE")]
    structural_tag: Option<PathBuf>,
    /// Tools in OpenAI's, Anthropic's or MCP's shape: an array, or a request that holds one
    #[arg(long, value_name = "FILE")]
    tools: Option<PathBuf>,
}

#[derive(Clone, Copy, ValueEnum)]
enum KeyOrderArg {
    /// Each key after the required keys declared before it
    Declared,
    /// Every order
    Any,
}

#[derive(Clone, Copy, ValueEnum)]
enum WhitespaceArg {
    /// Bounded runs, enough for pretty-printing
    Flexible,
    /// At most one space, and no line breaks
    Spaced,
    /// None
    Compact,
}

/// Splits at the last `=`, since a URI's query may hold others.
fn split_resource(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (uri, file) = argument.rsplit_once('=').ok_or("expected URI=FILE")?;
    Ok((uri.into(), file.into()))
}

impl ConstraintArgs {
    /// Sets the whitespace, unless the user has.
    pub fn spaced_by_default(self) -> Self {
        Self { whitespace: self.whitespace.or(Some(WhitespaceArg::Spaced)), ..self }
    }

    /// Reads the files that the arguments name.
    pub fn load(self) -> Result<UserConstraint, Failure> {
        let is_family_given = self.tool_options.family.is_some();
        let (name, constraint) = self.source.load(self.tool_options)?;
        let mut options = SchemaOptions::default()
            .key_order(match self.key_order {
                KeyOrderArg::Declared => KeyOrder::Declared,
                KeyOrderArg::Any => KeyOrder::Any,
            })
            .whitespace(match self.whitespace {
                None | Some(WhitespaceArg::Flexible) => Whitespace::Flexible,
                Some(WhitespaceArg::Spaced) => Whitespace::Spaced,
                Some(WhitespaceArg::Compact) => Whitespace::Compact,
            })
            .assert_formats(!self.no_assert_formats)
            .close_objects(self.close_objects || !self.open_objects)
            .openapi_nullable(self.openapi_nullable);
        for (uri, path) in self.resource {
            options = options.resource(uri, input::read(&path)?);
        }
        Ok(UserConstraint { name, constraint, options, is_family_given })
    }
}

impl SourceArgs {
    /// The one constraint given, and how messages refer to it.
    fn load(self, tool_options: ToolArgs) -> Result<(String, Constraint), Failure> {
        let file = |path: PathBuf, kind: fn(String) -> Constraint| {
            Ok((input::name(&path), kind(input::read(&path)?)))
        };
        let inline = |name: &str, constraint| Ok((name.into(), constraint));
        match self {
            Self { tools: Some(path), .. } => {
                Ok((input::name(&path), Constraint::Tools(tool_options.load(&path)?)))
            }
            _ if tool_options.are_given() => Err(Failure::NoTools),
            Self { schema: Some(path), .. } => file(path, Constraint::JsonSchema),
            Self { grammar: Some(path), .. } => file(path, Constraint::grammar),
            Self { gbnf: Some(path), .. } => file(path, Constraint::Gbnf),
            Self { lark: Some(path), .. } => file(path, Constraint::Lark),
            Self { structural_tag: Some(path), .. } => file(path, Constraint::StructuralTag),
            Self { regex: Some(pattern), .. } => inline("the regex", Constraint::Regex(pattern)),
            Self { json: true, .. } => inline("JSON mode", Constraint::JsonValue),
            Self { json_object: true, .. } => inline("JSON mode", Constraint::JsonObject),
            Self { choice, .. } => inline("the choice", Constraint::Choice(choice)),
        }
    }
}
