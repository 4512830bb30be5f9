//! Any regex is either refused, or writes only texts that the `regex` crate matches.
#![no_main]

use maskwright::Vocabulary;
use maskwright_tests::constraint::Constraint;
use regex::Regex;

/// Spellings that the `regex` crate accepts, but that are read as Python reads them.
const PYTHONS: [&str; 5] = [r"\<", r"\>", "&&]", "--]", "~~]"];

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    // The line feed ends any comment that the pattern ends in.
    if let Some(output) =
        maskwright_fuzz::walk(&Vocabulary::bytes(), &Constraint::Regex(pattern.into()))
        && !PYTHONS.iter().any(|spelling| pattern.contains(spelling))
        && let Ok(judge) = Regex::new(&format!("\\A(?:{pattern}(?x)\n)\\z"))
    {
        let text = String::from_utf8(output.text).unwrap();
        assert!(judge.is_match(&text), "{text:?}");
    }
});
