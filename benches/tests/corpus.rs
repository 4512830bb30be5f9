//! The corpus runner's verdicts, on which CI relies.

use std::process::Command;

/// Runs the cases in `cases.jsonl`. Returns the exit code and what was printed.
fn run(arguments: &[&str]) -> (Option<i32>, String) {
    let output = Command::new(env!("CARGO_BIN_EXE_corpus"))
        .arg(concat!(env!("CARGO_MANIFEST_DIR"), "/tests/cases.jsonl"))
        .args(arguments)
        .output()
        .unwrap();
    (output.status.code(), String::from_utf8(output.stdout).unwrap())
}

#[track_caller]
fn assert_prints(printed: &str, parts: &[&str]) {
    for part in parts {
        assert!(printed.contains(part), "no {part:?} in:\n{printed}");
    }
}

#[test]
fn failures_are_grouped_by_cause_and_an_accepted_invalid_text_is_fatal() {
    let (code, printed) = run(&[]);
    assert_eq!(code, Some(1));
    assert_prints(
        &printed,
        &[
            "accepts an invalid instance: 1\n  mislabelled:",
            "passes only with any key order: 1\n  reordered:",
            "refused: 1\n  dangling: at /$ref",
            "passes 2 of 5 (40.00%)",
        ],
    );
}

#[test]
fn other_failures_count_against_the_floor() {
    assert_eq!(run(&["--first", "4", "--floor", "75"]).0, Some(1));
    let (code, printed) = run(&["--first", "4", "--floor", "75", "--any-order", "--walks", "5"]);
    assert_eq!(code, Some(0));
    assert_prints(&printed, &["passes 3 of 4", "finish with a valid output: 10 of 10"]);
}

#[test]
fn budgets_and_fast_forward_are_reported() {
    let options = ["--walks", "5", "--budget", "--far-budget", "--fast-forward"];
    let (code, printed) = run(&[&["--first", "4", "--any-order"], &options[..]].concat());
    assert_eq!(code, Some(0));
    assert_prints(
        &printed,
        &["with a budget passes 3 of 4", "Compact: saves", "finish with a valid output: 10 of 10"],
    );
}
