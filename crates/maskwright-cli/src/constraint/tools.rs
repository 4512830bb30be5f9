//! The arguments that go with `--tools`.

use std::path::Path;

use maskwright::{ToolChoice, ToolFamily, ToolRequest};

use crate::failure::Failure;
use crate::input;

pub(super) const DEFAULT_FAMILY: &str = "hermes";

#[derive(clap::Args)]
#[command(next_help_heading = "With --tools")]
pub struct ToolArgs {
    #[arg(long, help = family_help())]
    pub(super) family: Option<String>,
    /// `auto`, `required`, `none` or a tool's name [default: the file's, or `auto`]
    #[arg(long, value_name = "CHOICE")]
    tool_choice: Option<String>,
    /// Allow one call in a reply at most
    #[arg(long)]
    no_parallel_calls: bool,
}

fn family_help() -> String {
    format!(
        "How calls are written: {}, or a .json file that describes a family \
         [default: what `generate` finds in the model's chat template, or {DEFAULT_FAMILY}]",
        Vec::from_iter(ToolFamily::names()).join(", ")
    )
}

impl ToolArgs {
    pub fn are_given(&self) -> bool {
        self.family.is_some() || self.tool_choice.is_some() || self.no_parallel_calls
    }

    pub(super) fn load(self, path: &Path) -> Result<ToolRequest, Failure> {
        let family = load_family(self.family.as_deref().unwrap_or(DEFAULT_FAMILY))?;
        let mut request = ToolRequest::from_json(family, &input::read(path)?)
            .map_err(|source| Failure::Compile { name: input::name(path), source })?;
        if request.tools.is_empty() {
            return Err(Failure::EmptyTools { name: input::name(path) });
        }
        request.parallel_calls &= !self.no_parallel_calls;
        request.choice = match self.tool_choice.as_deref() {
            None => request.choice,
            Some("auto") => ToolChoice::Auto,
            Some("required") => ToolChoice::Required,
            Some("none") => ToolChoice::None,
            Some(name) => ToolChoice::Named(name.into()),
        };
        Ok(request)
    }
}

pub(super) fn load_family(name: &str) -> Result<ToolFamily, Failure> {
    let (family, name) = match name.ends_with(".json") {
        true => (ToolFamily::from_json(&input::read(name.as_ref())?), name),
        false => (ToolFamily::named(name), "--family"),
    };
    family.map_err(|source| Failure::Compile { name: name.into(), source })
}
