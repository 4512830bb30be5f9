mod formats;
mod generated;
mod operations;
mod patterns;

use super::Language;
use crate::regular::AutomatonMeter;

fn language(pattern: &str) -> Language {
    Language::from_pattern(pattern, &AutomatonMeter::default())
        .unwrap_or_else(|error| panic!("{pattern}: {error}"))
}
