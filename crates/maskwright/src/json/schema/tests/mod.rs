mod errors;
mod evaluate;
mod size;
mod structure;
mod verdicts;

use super::{Rules, Source};
use crate::error::CompileError;
use crate::json::options::SchemaOptions;

fn read<T>(
    schema: &str,
    options: &SchemaOptions,
    inspect: impl FnOnce(&Rules<'_>) -> T,
) -> Result<T, CompileError> {
    Ok(inspect(&Source::parse(schema, options, &Default::default())?.rules()?))
}
