//! The constraints that are timed, and the texts that they are timed on.

use std::collections::BTreeSet;

use fastrand::Rng;
use maskwright_tests::constraint::Constraint;
use serde_json::Value;

use crate::tools;

const PROSE: &str = include_str!("../../../data/prose.txt");

pub struct Workload {
    pub name: &'static str,
    /// Only the last is timed. Any before it are what the engine already knows.
    pub constraints: Vec<Constraint>,
    /// The same in Lark, where llguidance does not take that kind.
    pub translation: Option<Vec<Constraint>>,
    pub texts: Vec<String>,
}

impl Workload {
    fn new(name: &'static str, constraint: Constraint, texts: Vec<String>) -> Self {
        Self { name, constraints: vec![constraint], translation: None, texts }
    }

    fn translated(self, lark: impl Into<String>) -> Self {
        Self { translation: Some(vec![Constraint::Lark(lark.into())]), ..self }
    }
}

pub fn all() -> Vec<Workload> {
    regexes().into_iter().chain([choice()]).chain(grammars()).chain(tool_sets()).collect()
}

/// The different words of the prose, in lowercase.
fn words() -> Vec<&'static str> {
    let is_plain = |word: &&str| word.len() > 2 && word.bytes().all(|b| b.is_ascii_lowercase());
    Vec::from_iter(PROSE.split_whitespace().filter(is_plain).collect::<BTreeSet<_>>())
}

/// The first `count` of a series of different phrases of three words.
fn phrases(count: usize) -> Vec<String> {
    let (words, mut rng, mut phrases) = (words(), Rng::with_seed(0), BTreeSet::new());
    while phrases.len() < count {
        phrases.insert([(); 3].map(|()| words[rng.usize(..words.len())]).join(" "));
    }
    Vec::from_iter(phrases)
}

/// Sixty members, from all over the list.
fn sample(members: &[String]) -> Vec<String> {
    members.iter().step_by(members.len() / 60).cloned().collect()
}

fn regexes() -> [Workload; 5] {
    let regex =
        |name, pattern: &str, texts| Workload::new(name, Constraint::Regex(pattern.into()), texts);
    let date = |n: u32| {
        let (year, month, day) = (1990 + n * 3, 1 + n % 12, 1 + n * 11 % 28);
        format!("{year}-{month:02}-{day:02}T{:02}:{:02}:00Z", n * 5 % 24, n * 17 % 60)
    };
    let email = |phrase: &String| phrase.replacen(' ', ".", 1).replace(' ', "@mail.") + ".org";
    let greetings = "Grüße aus Köln und Zürich, привет из Москвы, γειά σου κόσμε, 你好世界.";
    let members = phrases(1000);
    [
        regex(
            "regex: timestamps",
            "[0-9]{4}-(0[1-9]|1[0-2])-(0[1-9]|[12][0-9]|3[01])T([01][0-9]|2[0-3])(:[0-5][0-9]){2}Z",
            (0..20).map(date).collect(),
        ),
        regex(
            "regex: emails",
            r"[a-zA-Z0-9._%+-]+@[a-zA-Z0-9-]+(\.[a-zA-Z0-9-]+)*\.[a-zA-Z]{2,}",
            phrases(40).iter().map(email).collect(),
        ),
        regex(
            "regex: Unicode words",
            r"\w+([,.]?\s+\w+)*\.",
            vec![PROSE.trim_end().into(), greetings.into()],
        ),
        regex("regex: bounded lines", r"([^\n]{0,600}\n){1,5}", vec![PROSE.into()]),
        regex("regex: 1,000 alternatives", &members.join("|"), sample(&members)),
    ]
}

fn choice() -> Workload {
    let members = phrases(100_000);
    let quoted: Vec<_> = members.iter().map(|member| Value::from(&**member).to_string()).collect();
    let texts = sample(&members);
    Workload::new("choice: 100,000 members", Constraint::Choice(members), texts)
        .translated(format!("start: MEMBER\nMEMBER: {}", quoted.join(" | ")))
}

fn grammars() -> [Workload; 6] {
    macro_rules! grammar {
        ($kind:ident, $name:literal, $text:literal) => {
            Workload::new(
                concat!("grammar: ", $name),
                Constraint::$kind(include_str!(concat!("../../../../grammars/", $name)).into()),
                vec![include_str!(concat!("../../../data/", $text)).trim_end().into()],
            )
        };
    }
    // llguidance reads no GBNF, and the converter that it comes with is in Python.
    macro_rules! converted {
        ($name:literal, $text:literal) => {
            grammar!(Gbnf, $name, $text).translated(include_str!(concat!(
                "../../../data/",
                $name,
                ".lark"
            )))
        };
    }
    [
        converted!("json.gbnf", "order.json"),
        grammar!(Lark, "json.lark", "order.json"),
        converted!("arithmetic.gbnf", "formula.txt"),
        grammar!(Lark, "arithmetic.lark", "formula.txt"),
        grammar!(Lark, "sql.lark", "report.sql"),
        converted!("language.gbnf", "program.txt"),
    ]
}

fn tool_sets() -> [Workload; 6] {
    let workload = |name, counts: &[usize], text| Workload {
        name,
        constraints: counts.iter().map(|&count| tools::request(count)).collect(),
        translation: Some(counts.iter().map(|&count| tools::lark(count)).collect()),
        texts: vec![text],
    };
    [
        workload("tools: 1", &[1], tools::reply(1)),
        workload("tools: 30", &[30], tools::reply(30)),
        workload("tools: 1,000", &[1000], tools::reply(1000)),
        workload("tools: 30 known, one added", &[30, 31], tools::reply(30)),
        workload("tools: 1,000 known, one added", &[1000, 1001], tools::reply(1000)),
        workload("tools: 30, only free text", &[30], PROSE.repeat(5)),
    ]
}
