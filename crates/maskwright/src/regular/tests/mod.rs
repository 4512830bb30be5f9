mod formats;
mod generated;
mod operations;
mod patterns;

use super::Language;

fn language(pattern: &str) -> Language {
    Language::from_pattern(pattern).unwrap_or_else(|error| panic!("{pattern}: {error}"))
}
