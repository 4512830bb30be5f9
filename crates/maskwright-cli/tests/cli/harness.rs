//! Runs the binary, and judges its output with an independent validator.

use std::fs;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use serde_json::Value;
use tempfile::{Builder, NamedTempFile};

/// The smallest chat model on the hub.
pub const MODEL: &str = "HuggingFaceTB/SmolLM2-135M-Instruct";
pub const CONTACT: &str = "grammars/contact.json";
pub const TOOLS: &str = "grammars/tools.json";
pub const TAG: &str = "grammars/structural-tag.json";
pub const ADA: &str = r#"{"name": "Ada", "age": 36, "city": "London", "email": "ada@example.com"}"#;

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// The names of the files in `grammars/` that end so, in order.
pub fn grammars(extension: &str) -> Vec<String> {
    let entries = fs::read_dir(repository().join("grammars")).unwrap();
    let names = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let mut names: Vec<String> = names.filter(|name| name.ends_with(extension)).collect();
    names.sort();
    names
}

/// The names of the schemas among them.
pub fn examples() -> Vec<String> {
    let is_schema = |name: &String| ![TOOLS, TAG].contains(&&*format!("grammars/{name}"));
    grammars(".json").into_iter().filter(is_schema).collect()
}

pub fn example(name: &str) -> String {
    fs::read_to_string(repository().join("grammars").join(name)).unwrap()
}

pub struct TempFile(NamedTempFile);

impl TempFile {
    pub fn new(suffix: &str, content: impl AsRef<[u8]>) -> Self {
        let mut file = Builder::new().suffix(suffix).tempfile().unwrap();
        file.write_all(content.as_ref()).unwrap();
        Self(file)
    }

    pub fn json(content: impl AsRef<[u8]>) -> Self {
        Self::new(".json", content)
    }

    pub fn path(&self) -> &str {
        self.0.path().to_str().unwrap()
    }
}

pub fn command(args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_maskwright"));
    command.args(args).current_dir(repository()).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

pub fn run(args: &[&str]) -> Outcome {
    run_with_input(args, "")
}

pub fn run_with_input(args: &[&str], input: impl AsRef<[u8]>) -> Outcome {
    let input = TempFile::new("", input);
    let output = command(args).stdin(input.0.reopen().unwrap()).output().unwrap();
    Outcome {
        code: output.status.code(),
        out: String::from_utf8(output.stdout).unwrap(),
        err: String::from_utf8(output.stderr).unwrap(),
    }
}

#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

impl Outcome {
    #[track_caller]
    pub fn exits(self, code: i32) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        self
    }

    #[track_caller]
    pub fn prints(self, text: &str) -> Self {
        assert!(self.out.contains(text), "no {text:?} in {self:#?}");
        self
    }

    #[track_caller]
    pub fn reports(self, text: &str) -> Self {
        assert!(self.err.contains(text), "no {text:?} in {self:#?}");
        self
    }

    /// A bad call prints no result.
    #[track_caller]
    pub fn refuses_call(self, message: &str) {
        assert_eq!(self.exits(2).reports(message).out, "");
    }
}

#[track_caller]
pub fn assert_valid(schema: &str, text: &str) -> Value {
    let schema: Value = serde_json::from_str(schema).unwrap();
    let options = jsonschema::options().offline().should_validate_formats(true);
    let value = serde_json::from_str(text).unwrap_or_else(|error| panic!("{error} in {text}"));
    if let Err(error) = options.build(&schema).unwrap().validate(&value) {
        panic!("{error} in {text}");
    }
    value
}

/// Checks a call against the definitions in [`TOOLS`].
#[track_caller]
pub fn assert_valid_call(call: &Value) {
    let tools: Vec<Value> = serde_json::from_str(&example("tools.json")).unwrap();
    let tool = tools.iter().find(|tool| tool["function"]["name"] == call["name"]).unwrap();
    assert_valid(&tool["function"]["parameters"].to_string(), &call["arguments"].to_string());
}
