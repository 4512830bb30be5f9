//! Reads corpus files.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{BufRead, BufReader, Read};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::read::GzDecoder;
use maskwright::{KeyOrder, SchemaOptions, TokenId};
use maskwright_tests::vocabularies::o200k_encode;
use serde::Deserialize;
use serde_json::value::RawValue;

#[derive(Clone)]
pub struct Case {
    pub id: String,
    /// As written, since the order of its keys matters.
    pub schema: String,
    pub options: SchemaOptions,
    pub instances: Vec<Instance>,
}

#[derive(Clone, Deserialize)]
pub struct Instance {
    pub valid: bool,
    pub text: String,
    #[serde(skip)]
    pub tokens: Vec<TokenId>,
}

#[derive(Deserialize)]
struct Line {
    id: String,
    schema: Box<RawValue>,
    tests: Vec<Instance>,
    key_order: Option<String>,
    assert_formats: Option<bool>,
}

/// Which cases to take from a file, and how to compile them.
#[derive(clap::Args)]
pub struct Selection {
    /// Reads only the first N cases of each file.
    #[arg(long, value_name = "N")]
    first: Option<usize>,
    /// Runs only the cases with these ids.
    #[arg(long, value_name = "ID,...", value_delimiter = ',')]
    only: Vec<String>,
    /// Allows keys in any order.
    #[arg(long)]
    any_order: bool,
    /// Turns `close_objects` on. Labels follow the specification, so a valid text with an unlisted
    /// key then counts as rejected.
    #[arg(long)]
    close_objects: bool,
    /// A JSON object of the documents that schemas refer to, by URI.
    #[arg(long, value_name = "FILE")]
    resources: Option<PathBuf>,
}

impl Selection {
    pub fn load(&self, path: &Path) -> Result<Vec<Case>> {
        let mut options = SchemaOptions::default().close_objects(self.close_objects);
        if let Some(path) = &self.resources {
            options.resources = read_resources(path).with_context(|| path.display().to_string())?;
        }
        self.read_cases(path, &options).with_context(|| path.display().to_string())
    }

    fn read_cases(&self, path: &Path, options: &SchemaOptions) -> Result<Vec<Case>> {
        let file = File::open(path)?;
        let is_gzipped = path.extension().is_some_and(|extension| extension == "gz");
        let reader: Box<dyn Read> =
            if is_gzipped { Box::new(GzDecoder::new(file)) } else { Box::new(file) };
        let mut cases = Vec::new();
        let lines = BufReader::new(reader).lines().take(self.first.unwrap_or(usize::MAX));
        for (line, number) in lines.zip(1..) {
            let line: Line =
                serde_json::from_str(&line?).with_context(|| format!("case {number}"))?;
            if self.only.is_empty() || self.only.contains(&line.id) {
                cases.push(self.case(line, options.clone()));
            }
        }
        ensure!(!cases.is_empty(), "no case is selected");
        Ok(cases)
    }

    fn case(&self, mut line: Line, mut options: SchemaOptions) -> Case {
        if self.any_order || line.key_order.as_deref() == Some("any") {
            options.key_order = KeyOrder::Any;
        }
        options.assert_formats = line.assert_formats.unwrap_or(true);
        for instance in &mut line.tests {
            instance.tokens = o200k_encode(&instance.text);
        }
        Case { id: line.id, schema: line.schema.get().into(), options, instances: line.tests }
    }
}

fn read_resources(path: &Path) -> Result<BTreeMap<String, String>> {
    let documents: BTreeMap<String, Box<RawValue>> = serde_json::from_slice(&fs::read(path)?)?;
    Ok(documents.into_iter().map(|(uri, json)| (uri, json.get().into())).collect())
}
