use crate::harness::{
    CONTACT, MODEL, Outcome, assert_valid, example, examples, run, run_with_input,
};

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
fn a_cut_off_reply_is_an_error() {
    let outcome = generate(&["--schema", CONTACT, "--max-tokens", "4", ADA]);
    outcome.exits(1).prints("{").reports("cut off at 4 tokens");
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
