use serde_json::{Value, json};

use crate::harness::{CONTACT, MODEL, Outcome, TOOLS, TempFile, assert_valid, assert_valid_call};
use crate::harness::{example, examples, run, run_with_input};

const ADA: &str =
    "Ada Lovelace is 36 years old and lives in London. Write to her at ada@example.com.";

/// One for each schema in `grammars/`.
const PROMPTS: [(&str, &str); 6] = [
    ("calendar-event.json", "Lunch with Maria and Tom on 2027-03-14."),
    ("comment-thread.json", "Mia wrote 'Great post!' and Leo replied 'I agree.'"),
    ("contact.json", ADA),
    ("home-command.json", "Turn off the light in the kitchen."),
    ("sentiment.json", "The battery died after two days and support never answered."),
    ("support-ticket.json", "I was charged twice for order AB-12345. I want my money back."),
];

fn generate(args: &[&str]) -> Outcome {
    run(&[&["generate", "--model", MODEL], args].concat())
}

#[test]
fn the_real_model_fills_in_every_example() {
    assert_eq!(examples(), PROMPTS.map(|(name, _)| name));
    for (name, prompt) in PROMPTS {
        let outcome = generate(&["--schema", &format!("grammars/{name}"), prompt]);
        let value = assert_valid(&example(name), &outcome.exits(0).reports("Masks took").out);
        if prompt == ADA {
            assert_eq!((&value["name"], &value["age"]), (&"Ada Lovelace".into(), &36.into()));
        }
    }
}

#[test]
fn a_hot_reply_is_valid_and_repeats_with_its_seed() {
    let schema = r#"{"type": "string", "minLength": 12, "maxLength": 24}"#;
    let seeded = |seed| {
        let args = ["generate", "--model", MODEL, "--schema=-", "--temperature=5", seed, "Hello"];
        assert_valid(schema, &run_with_input(&args, schema).exits(0).out)
    };
    let first = seeded("--seed=1");
    assert_eq!(first, seeded("--seed=1"));
    assert_ne!(first, seeded("--seed=2"));
}

#[test]
fn the_real_model_calls_a_tool() {
    let outcome = generate(&["--tools", TOOLS, "--tool-choice=required", "Is it raining in Oslo?"]);
    let outcome = outcome.exits(0).reports("Fast-forward saved");
    assert!(!outcome.err.contains("saved 0 "), "{outcome:#?}");
    let reply: Value = serde_json::from_str(&outcome.out).unwrap();
    reply["calls"].as_array().unwrap().iter().for_each(assert_valid_call);
    let call = &reply["calls"][0];
    assert_eq!(
        [&call["name"], &call["arguments"]["city"]],
        [&json!("get_weather"), &json!("Oslo")]
    );
}

#[test]
fn the_real_model_keeps_to_a_regex_a_choice_and_a_grammar() {
    let year = generate(&["--regex", "It was in [0-9]{4}", "When was the moon landing?"]).exits(0);
    assert!(year.out.strip_prefix("It was in ").unwrap().trim_end().parse::<u16>().is_ok());
    let city = generate(&["--choice=Rome", "--choice=Paris", "What is the capital of France?"]);
    assert_eq!(city.exits(0).out, "Paris\n");

    let grammar = r#"root ::= <filename> name ".txt"
        name ::= [a-z]{1,8} | "(" name ")""#;
    let grammar = TempFile::new(".gbnf", grammar);
    let name = generate(&["--gbnf", grammar.path(), "Name a file."]).exits(0).out;
    let name =
        name.strip_prefix("<filename>").and_then(|name| name.strip_suffix(".txt\n")).unwrap();
    assert!(name.trim_matches(['(', ')']).bytes().all(|byte| byte.is_ascii_lowercase()), "{name}");
}

#[test]
fn a_budget_that_binds_gives_valid_text_and_an_error() {
    let within = |budget| generate(&["--schema", CONTACT, "--max-tokens", budget, ADA]);
    let refused = within("4").exits(2).reports("--max-tokens 4 is too small");
    let enough = refused.err.split(' ').nth_back(2).unwrap();
    let shortened = within(enough).exits(1).reports("valid, but not what the model meant");
    assert_valid(&example("contact.json"), &shortened.out);
}

#[test]
fn bad_calls_exit_with_2() {
    generate(&["--json", "--max-tokens", "9000", "Hi"]).refuses_call("context of 8192");
    generate(&["--json", "--max-tokens", "0", "Hi"]).refuses_call("--max-tokens");
    generate(&["--json", "--temperature", "-1", "Hi"]).refuses_call("temperature");
    generate(&["--json"]).refuses_call("<PROMPT>");
    run(&["generate", "--json", "--model", "./missing", "Hi"]).refuses_call("neither a folder");
    run(&["generate", "--json", "--model", "grammars", "Hi"]).refuses_call("no config.json");
}

#[test]
fn a_bad_schema_is_reported_before_the_model_is_looked_for() {
    let args = ["generate", "--schema", "-", "--model", "./missing", "Hi"];
    run_with_input(&args, "false").refuses_call("unsatisfiable");
}

#[test]
fn a_thinking_budget_needs_a_model_that_reasons_and_a_constraint_with_room_for_it() {
    generate(&["--json", "--thinking-budget=9", "Hi"]).refuses_call("no reasoning section");
    generate(&["--regex=a", "--thinking-budget=9", "Hi"]).refuses_call("applies only to");
}
