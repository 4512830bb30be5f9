//! The engine accepts a value's plain spelling exactly when an independent validator does.

use maskwright::{CompileErrorKind, KeyOrder, Vocabulary, Whitespace};
use maskwright_tests::generate::{Layout, Part, every_key_order, likely_value, spell};
use maskwright_tests::judge::{check_refusal, may_be_withheld};
use proptest::prelude::*;

use crate::support::{Share, accepts, check_schemas};

const VALUES_PER_SCHEMA: usize = 40;

#[test]
fn the_engine_agrees_with_the_judge() {
    let (valid_share, invalid_share) = (Share::default(), Share::default());
    check_schemas(20_000, &[Vocabulary::bytes()], |mut trial| {
        let layout = match trial.options.whitespace {
            Whitespace::Flexible => Layout::Spaced,
            _ => Layout::Compact,
        };
        // The specification's reading is exact. Closed objects are checked against it elsewhere.
        let open = trial.options.clone().close_objects(false);
        let grammar = match trial.compiler.json_schema(trial.text, &open) {
            Err(error) if *error.kind() != CompileErrorKind::Unsatisfiable => {
                let (parts, bytes) = ([Part::Schema(trial.schema.clone())], Vocabulary::bytes());
                return check_refusal(&error, &parts, &open, &bytes).map_err(TestCaseError::fail);
            }
            compiled => compiled.ok(),
        };
        for _ in 0..VALUES_PER_SCHEMA {
            let value = likely_value(trial.schema, &mut trial.rng);
            let text = spell(&value, layout, &mut trial.rng);
            let verdict = trial.judge.check(text.as_bytes());
            valid_share.record(verdict.is_ok());
            invalid_share.record(verdict.is_err());

            if verdict.is_ok() && may_be_withheld(trial.text, &text) {
                continue;
            }
            let Some(grammar) = &grammar else {
                prop_assert!(verdict.is_err(), "called unsatisfiable, yet {text} is valid");
                continue;
            };
            match (verdict, accepts(grammar, &text), trial.options.key_order) {
                (Ok(()), true, _) | (Err(_), false, _) => {}
                (Err(why), true, _) => prop_assert!(false, "accepts {text}, where {why}"),
                (Ok(()), false, KeyOrder::Any) => prop_assert!(false, "refuses the valid {text}"),
                (Ok(()), false, KeyOrder::Declared) => {
                    let has_order = |texts: Vec<_>| texts.iter().any(|text| accepts(grammar, text));
                    let is_offered = every_key_order(&value).is_none_or(has_order);
                    prop_assert!(is_offered, "refuses the valid {text} in every key order");
                }
            }
        }
        Ok(())
    });
    valid_share.assert_at_least(25, "values are valid");
    invalid_share.assert_at_least(25, "values are invalid");
}
