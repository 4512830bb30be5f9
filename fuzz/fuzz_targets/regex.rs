//! Any regex is either refused, or writes only texts that the `regex` crate matches.
#![no_main]

use maskwright::Vocabulary;
use maskwright_tests::constraint::Constraint;
use regex::Regex;

libfuzzer_sys::fuzz_target!(|pattern: &str| {
    // The line feed ends any comment that the pattern ends in.
    if let Some(output) =
        maskwright_fuzz::walk(&Vocabulary::bytes(), &Constraint::Regex(pattern.into()))
        && let Ok(judge) = Regex::new(&format!("\\A(?:{pattern}(?x)\n)\\z"))
    {
        let text = String::from_utf8(output.text).unwrap();
        assert!(judge.is_match(&text), "{text:?}");
    }
});
