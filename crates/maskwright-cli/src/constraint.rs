//! The arguments that say what the output must look like. Every command takes them.

use std::path::PathBuf;

use clap::ValueEnum;
use maskwright::{Compiler, Grammar, KeyOrder, SchemaOptions, Vocabulary, Whitespace};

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
    /// Whether whitespace may stand between JSON's tokens
    #[arg(long, value_enum, value_name = "STYLE", default_value = "flexible")]
    whitespace: WhitespaceArg,
    /// Treat `format` as an annotation instead of enforcing it
    #[arg(long)]
    no_assert_formats: bool,
    /// Offer only keys that the schema names or describes, even where it allows others
    #[arg(long)]
    close_objects: bool,
    /// Read `nullable: true` as OpenAPI 3.0 does: it adds `null` to the `type` beside it
    #[arg(long)]
    openapi_nullable: bool,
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
    /// None
    Compact,
}

/// Splits at the last `=`, since a URI's query may hold others.
fn split_resource(argument: &str) -> Result<(String, PathBuf), &'static str> {
    let (uri, file) = argument.rsplit_once('=').ok_or("expected URI=FILE")?;
    Ok((uri.into(), file.into()))
}

impl ConstraintArgs {
    /// Reads the files that the arguments name.
    pub fn load(self) -> Result<Constraint, Failure> {
        let source = match self.source.schema {
            Some(path) => Source::Schema { name: input::name(&path), json: input::read(&path)? },
            None if self.source.json => Source::AnyValue,
            None => Source::AnyObject,
        };
        let mut options = SchemaOptions::default()
            .key_order(match self.key_order {
                KeyOrderArg::Declared => KeyOrder::Declared,
                KeyOrderArg::Any => KeyOrder::Any,
            })
            .whitespace(match self.whitespace {
                WhitespaceArg::Flexible => Whitespace::Flexible,
                WhitespaceArg::Compact => Whitespace::Compact,
            })
            .assert_formats(!self.no_assert_formats)
            .close_objects(self.close_objects)
            .openapi_nullable(self.openapi_nullable);
        for (uri, path) in self.resource {
            options = options.resource(uri, input::read(&path)?);
        }
        Ok(Constraint { source, options })
    }
}

/// What the output must look like.
pub struct Constraint {
    source: Source,
    options: SchemaOptions,
}

#[derive(Clone)]
enum Source {
    Schema { name: String, json: String },
    AnyValue,
    AnyObject,
}

impl Constraint {
    /// How messages refer to the constraint.
    pub fn name(&self) -> &str {
        match &self.source {
            Source::Schema { name, .. } => name,
            Source::AnyValue | Source::AnyObject => "JSON mode",
        }
    }

    pub fn compile(&self, compiler: &Compiler) -> Result<Grammar, Failure> {
        let grammar = match &self.source {
            Source::Schema { json, .. } => compiler.json_schema(json, &self.options),
            Source::AnyValue => compiler.json_value(&self.options),
            Source::AnyObject => compiler.json_object(&self.options),
        };
        grammar.map_err(|source| Failure::Compile { name: self.name().into(), source })
    }

    /// Compiles for the vocabulary whose tokens are single bytes, which needs no tokenizer.
    pub fn compile_for_bytes(&self) -> Result<Grammar, Failure> {
        self.compile(&Compiler::new(Vocabulary::bytes()))
    }

    /// The same schema under other options, compiled for bytes. `None` if it is no schema, or
    /// does not compile that way.
    pub fn variant(&self, change: impl FnOnce(SchemaOptions) -> SchemaOptions) -> Option<Grammar> {
        let Source::Schema { .. } = self.source else { return None };
        let variant = Self { source: self.source.clone(), options: change(self.options.clone()) };
        variant.compile_for_bytes().ok()
    }

    /// Tells a model what is wanted: masks keep it valid, but do not show it what a field means.
    pub fn instruction(&self) -> String {
        match &self.source {
            Source::Schema { json, .. } => {
                let one_line = Vec::from_iter(json.lines().map(str::trim)).join(" ");
                format!("Reply with JSON that follows this schema:\n{one_line}")
            }
            Source::AnyValue => "Reply with JSON.".into(),
            Source::AnyObject => "Reply with a JSON object.".into(),
        }
    }
}
