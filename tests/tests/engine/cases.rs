//! Runs the worked examples in `tests/cases/`.

use std::collections::BTreeMap;

use fastrand::Rng;
use maskwright::{Compiler, KeyOrder, SchemaOptions, Vocabulary, Whitespace};
use maskwright_tests::feed_bytes;
use maskwright_tests::judge::Judge;
use maskwright_tests::vocabularies::{SingleBytes, o200k, small_vocabulary};
use maskwright_tests::walk::{Course, Walker};
use serde::Deserialize;

use crate::support::{accepts, accepts_o200k, scaled, seed};

/// The judge checks the labels of the first three lists.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Case {
    schema: String,
    /// What a loosely written schema means, for the judge.
    means: Option<String>,
    options: Vec<Setting>,
    resources: BTreeMap<String, String>,
    /// Valid, and offered.
    accepts: Vec<String>,
    /// Invalid.
    refuses: Vec<String>,
    /// Valid, yet not offered.
    withholds: Vec<String>,
    /// Prefixes that cannot be finished because of their last byte, which must be refused at once.
    dead_ends: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Setting {
    AnyOrder,
    Spaced,
    Compact,
    IgnoreFormats,
    CloseObjects,
}

impl Case {
    /// Objects are open unless the case closes them, so that most cases show the specification.
    fn options(&self) -> SchemaOptions {
        let mut options = SchemaOptions::default().close_objects(false);
        options.resources = self.resources.clone();
        self.options.iter().fold(options, |options, setting| match setting {
            Setting::AnyOrder => options.key_order(KeyOrder::Any),
            Setting::Spaced => options.whitespace(Whitespace::Spaced),
            Setting::Compact => options.whitespace(Whitespace::Compact),
            Setting::IgnoreFormats => options.assert_formats(false),
            Setting::CloseObjects => options.close_objects(true),
        })
    }

    /// Lists all that is wrong, given compilers for single bytes, o200k and a small vocabulary.
    fn faults(&self, compilers: &[Compiler; 3], rng: &mut Rng) -> Vec<String> {
        let options = self.options();
        let judge = Judge::new(self.means.as_ref().unwrap_or(&self.schema), &options).unwrap();
        let grammars = compilers.each_ref().map(|each| each.json_schema(&self.schema, &options));
        let [by_bytes, by_o200k, by_small] = match grammars {
            [Ok(a), Ok(b), Ok(c)] => [a, b, c],
            grammars => {
                return grammars.into_iter().filter_map(|g| Some(g.err()?.to_string())).collect();
            }
        };

        let mut faults = Vec::new();
        let lists = [
            (&self.accepts, true, true),
            (&self.refuses, false, false),
            (&self.withholds, true, false),
        ];
        for (texts, is_valid, is_offered) in lists {
            for text in texts {
                if judge.check(text.as_bytes()).is_ok() != is_valid {
                    faults.push(format!("the judge disputes the label of {text}"));
                }
                let found = [accepts(&by_bytes, text), accepts_o200k(&by_o200k, text)];
                if found != [is_offered; 2] {
                    faults.push(format!("accepted by bytes and by o200k: {found:?} for {text}"));
                }
            }
        }
        for text in &self.dead_ends {
            let (live, last) = text.as_bytes().split_at(text.len() - 1);
            let mut matcher = by_bytes.matcher();
            if !feed_bytes(&mut matcher, live) || feed_bytes(&mut matcher, last) {
                faults.push(format!("does not end at the last byte of {text}"));
            }
        }
        let walker = Walker::new(by_small.vocabulary());
        let course = Course::new(&by_small, &self.schema).with_oracle(0.25);
        let mut walks = (0..scaled(10)).map(|_| walker.judged_walk(&course, &judge, rng));
        faults.extend(walks.find_map(Result::err).map(|fault| fault.to_string()));
        faults
    }
}

fn check_file(toml: &str) {
    let cases: BTreeMap<String, Case> = toml::from_str(toml).unwrap();
    let mut rng = Rng::with_seed(seed());
    let small = small_vocabulary(&mut rng, SingleBytes::All);
    let compilers = [Vocabulary::bytes(), o200k(), small].map(Compiler::new);
    let mut report = String::new();
    for (name, case) in &cases {
        for fault in case.faults(&compilers, &mut rng) {
            report += &format!("\n{name}: {fault}");
        }
    }
    assert!(report.is_empty(), "{report}");
}

macro_rules! files {
    ($($name:ident),*) => {$(
        #[test]
        fn $name() {
            check_file(include_str!(concat!("../../cases/", stringify!($name), ".toml")));
        }
    )*};
}

files!(
    arrays,
    closed_objects,
    combinators,
    loose_schemas,
    numbers,
    objects,
    references,
    strings,
    syntax
);
