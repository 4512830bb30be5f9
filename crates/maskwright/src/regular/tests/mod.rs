mod formats;
mod generated;
mod operations;
mod patterns;

use super::Language;
use crate::regular::Budget;

fn language(pattern: &str) -> Language {
    Language::from_pattern(pattern, &Budget::default())
        .unwrap_or_else(|error| panic!("{pattern}: {error}"))
}
