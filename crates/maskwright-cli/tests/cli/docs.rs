//! Runs the examples of `docs/cli.md`.

use std::fs;

use crate::harness::{MODEL, assert_valid, assert_valid_call, repository, run_with_input};

/// An example is `$ [echo TEXT |] maskwright ARGS`, followed by its output.
#[test]
fn the_examples_do_what_the_page_shows() {
    let page = fs::read_to_string(repository().join("docs/cli.md")).unwrap();
    let examples = Vec::from_iter(page.split("\n$ ").skip(1));
    assert!(examples.len() >= 4);
    for example in examples {
        let (line, shown) = example.split("\n```").next().unwrap().split_once('\n').unwrap();
        let words = shlex::split(line).unwrap();
        let words = Vec::from_iter(words.iter().map(String::as_str));
        let (input, args) = match words.as_slice() {
            ["echo", input, "|", "maskwright", args @ ..] => (*input, args),
            ["maskwright", args @ ..] => ("", args),
            _ => panic!("cannot run {line}"),
        };
        // The smallest model stands in for the default, whose tokenizer it shares.
        let with_model = || run_with_input(&[args, &["--model", MODEL]].concat(), input).exits(0);
        match args {
            ["generate", "--schema", schema, ..] => {
                let schema = fs::read_to_string(repository().join(schema)).unwrap();
                assert_valid(&schema, &with_model().out);
            }
            ["generate", "--tools", ..] => {
                // The smallest model does not call unless it must.
                let args = [args, &["--model", MODEL, "--tool-choice=required"]].concat();
                for reply in [shown, &run_with_input(&args, input).exits(0).out] {
                    let reply: serde_json::Value = serde_json::from_str(reply).unwrap();
                    assert_valid_call(&reply["calls"][0]);
                }
            }
            ["trace", ..] => assert_eq!(untimed(&with_model().out), untimed(shown)),
            _ => assert_eq!(run_with_input(args, input).out.trim_end(), shown),
        }
    }
}

/// A trace's rows from the column after the time.
fn untimed(trace: &str) -> Vec<Vec<&str>> {
    trace.lines().map(|row| row.split_whitespace().skip(2).collect()).collect()
}
