//! Times each thing that a host asks of the engine, on the o200k vocabulary and with warm masks.
//! The corpus runner measures cold ones.

use std::hint::black_box;

use criterion::{BatchSize, BenchmarkId, Criterion, Throughput};
use half::{bf16, f16};
use maskwright::{
    Compiler, DraftNode, Grammar, Logit, Matcher, MatcherOptions, SchemaOptions, fill_masks,
};
use maskwright_tests::vocabularies::{o200k, o200k_encode};

const CONTACT: &str = r#"{
    "type": "object",
    "properties": {"name": {"type": "string"}, "age": {"type": "integer"}, "vip": {"type": "boolean"}},
    "required": ["name"],
    "additionalProperties": false
}"#;

/// Has a property for each kind of state.
const TICKET: &str = r##"{
    "type": "object",
    "properties": {
        "body": {"type": "string"},
        "title": {"type": "string", "maxLength": 24},
        "status": {"enum": ["open", "on hold", "closed"]},
        "code": {"type": "string", "pattern": "^[A-Za-z ]+-[0-9]{1,6}$"},
        "opened": {"type": "string", "format": "date-time"},
        "hours": {"type": "number", "minimum": 0, "maximum": 1000},
        "tags": {"type": "array", "items": {"type": "string"}, "uniqueItems": true},
        "owner": {"oneOf": [{"type": "object", "required": ["id"]}, {"required": ["team"]}]},
        "linked": {"type": "array", "items": {"$ref": "#"}}
    }
}"##;

const TICKET_TEXT: &str = r#"{"body": "The printer on the third floor jams on every second page.",
    "title": "Printer jams", "status": "on hold", "code": "Office-1042",
    "opened": "2030-03-04T09:15:00Z", "hours": 1.5, "tags": ["hardware", "printing"],
    "owner": {"team": "facilities"}, "linked": [{"status": "closed"}]}"#;

/// Each kind of state, and a text that leads [`TICKET`] there.
const STATES: [(&str, &str); 10] = [
    ("between values", r#"{"status": "open","#),
    ("open key", r#"{"status": "open", ""#),
    ("free string", r#"{"body": "The printer"#),
    ("bounded string", r#"{"title": "Printer jams on"#),
    ("enum", r#"{"status": ""#),
    ("pattern", r#"{"code": "Office"#),
    ("format", r#"{"opened": "2030-"#),
    ("bounded number", r#"{"hours": 12"#),
    ("unique item", r#"{"tags": ["hardware", "hard"#),
    ("union", r#"{"owner": {""#),
];

fn compile(compiler: &Compiler, schema: &str) -> Grammar {
    compiler.json_schema(schema, &SchemaOptions::default()).unwrap()
}

fn matchers_by_state() -> [(&'static str, Matcher); STATES.len()] {
    let grammar = compile(&Compiler::new(o200k()), TICKET);
    STATES.map(|(state, text)| (state, after(grammar.matcher(), text)))
}

fn after(mut matcher: Matcher, text: &str) -> Matcher {
    assert!(matcher.accept_all(&o200k_encode(text)).unwrap());
    matcher
}

fn compiles(criterion: &mut Criterion) {
    let mut row = vec![0; o200k().mask_words()];
    for (name, schema) in [("contact", CONTACT), ("ticket", TICKET)] {
        criterion.bench_function(&format!("compile to first mask/{name}"), |bencher| {
            let first_mask = |compiler: &mut Compiler| {
                compile(compiler, schema).matcher().fill_mask(black_box(&mut row)).unwrap();
            };
            bencher.iter_batched_ref(
                || Compiler::new(o200k()),
                first_mask,
                BatchSize::PerIteration,
            );
        });
        let compiler = Compiler::new(o200k());
        criterion.bench_function(&format!("cache hit/{name}"), |bencher| {
            bencher.iter(|| compile(&compiler, black_box(schema)));
        });
    }
}

fn masks(criterion: &mut Criterion) {
    let mut row = vec![0; o200k().mask_words()];
    for (state, mut matcher) in matchers_by_state() {
        criterion.bench_function(&format!("mask/{state}"), |bencher| {
            bencher.iter(|| matcher.fill_mask(black_box(&mut row)).unwrap());
        });
    }
}

fn steps(criterion: &mut Criterion) {
    let mut row = vec![0; o200k().mask_words()];
    let mut matcher = compile(&Compiler::new(o200k()), TICKET).matcher();
    let tokens = o200k_encode(TICKET_TEXT);
    let mut group = criterion.benchmark_group("whole text");
    group.throughput(Throughput::Elements(tokens.len() as u64));
    for (name, fills_masks) in [("accept", false), ("mask and accept", true)] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                matcher.reset();
                for &token in &tokens {
                    if fills_masks {
                        matcher.fill_mask(black_box(&mut row)).unwrap();
                    }
                    assert!(matcher.accept(token).unwrap());
                }
            });
        });
    }
}

fn applies<L: Logit + Default>(criterion: &mut Criterion, float: &str) {
    let mut logits = vec![L::default(); o200k().width()];
    for (state, mut matcher) in matchers_by_state() {
        // A dense mask, a mixed one and a sparse one.
        if ["free string", "pattern", "enum"].contains(&state) {
            let mask = matcher.mask().unwrap();
            criterion.bench_function(&format!("apply/{float}/{state}"), |bencher| {
                bencher.iter(|| mask.apply(black_box(&mut logits[..])));
            });
        }
    }
}

fn batches(criterion: &mut Criterion) {
    let row_words = o200k().mask_words();
    let matchers = matchers_by_state().map(|(_, matcher)| matcher);
    let mut group = criterion.benchmark_group("batch");
    for size in [1, 32, 256, 1024] {
        let mut batch: Vec<_> = matchers.iter().cycle().take(size).cloned().collect();
        let mut rows = vec![0; size * row_words];
        group.throughput(Throughput::Elements(size as u64));
        group.bench_function(BenchmarkId::from_parameter(size), |bencher| {
            bencher.iter(|| fill_masks(&mut batch, black_box(&mut rows), row_words).unwrap());
        });
    }
}

fn speculation(criterion: &mut Criterion) {
    let grammar = compile(&Compiler::new(o200k()), TICKET);
    let draft = o200k_encode(r#"{"status": "open", "hours": 2},"#);
    for tickets in [10, 10_000] {
        let text = r#"{"linked": ["#.to_owned() + &r#"{"status": "open"},"#.repeat(tickets);
        let mut matcher = after(grammar.matcher(), &text);
        let tokens = matcher.token_count();
        criterion.bench_function(&format!("clone/after {tokens} tokens"), |bencher| {
            bencher.iter(|| matcher.clone());
        });
        let name = format!("accept and roll back {} tokens/after {tokens}", draft.len());
        criterion.bench_function(&name, |bencher| {
            bencher.iter(|| {
                assert!(matcher.accept_all(&draft).unwrap());
                matcher.rollback(draft.len()).unwrap();
            });
        });
    }

    let mut tree = Vec::new();
    for branch in [r#""status": "open","#, r#""body": "The printer"#, r#""hours": "many""#] {
        let mut parent = None;
        for token in o200k_encode(branch) {
            tree.push(DraftNode { token, parent: parent.replace(tree.len()) });
        }
    }
    let mut matcher = after(grammar.matcher(), "{");
    let row_words = o200k().mask_words();
    let mut rows = vec![0; tree.len() * row_words];
    criterion.bench_function(&format!("draft tree/{} nodes", tree.len()), |bencher| {
        bencher.iter(|| matcher.fill_draft_masks(&tree, black_box(&mut rows), row_words).unwrap());
    });
}

fn forced_tokens(criterion: &mut Criterion) {
    let grammar = compile(&Compiler::new(o200k()), CONTACT);
    for (name, text) in [("a key", r#"{""#), ("nothing", r#"{"name": "Ann"#)] {
        let mut matcher = after(grammar.matcher(), text);
        criterion.bench_function(&format!("forced tokens/{name}"), |bencher| {
            bencher.iter(|| matcher.forced_tokens().unwrap());
        });
    }
}

fn budgets(criterion: &mut Criterion) {
    let mut row = vec![0; o200k().mask_words()];
    let grammar = compile(&Compiler::new(o200k()), TICKET);
    let (text, token) = (r#"{"body": "The printer"#, o200k_encode(" jams")[0]);
    let near = o200k_encode(text).len() + 4;
    let unlimited = MatcherOptions::default;
    let budgets = [
        ("none", unlimited()),
        ("far", unlimited().max_tokens(100_000)),
        ("near", unlimited().max_tokens(near)),
    ];
    for (name, options) in budgets {
        let mut matcher = after(grammar.matcher_with(&options).unwrap(), text);
        criterion.bench_function(&format!("step with a budget/{name}"), |bencher| {
            bencher.iter(|| {
                matcher.fill_mask(black_box(&mut row)).unwrap();
                assert!(matcher.accept(token).unwrap());
                matcher.rollback(1).unwrap();
            });
        });
    }
}

fn main() {
    let criterion = &mut Criterion::default().configure_from_args();
    compiles(criterion);
    masks(criterion);
    steps(criterion);
    applies::<f32>(criterion, "f32");
    applies::<f16>(criterion, "f16");
    applies::<bf16>(criterion, "bf16");
    batches(criterion);
    speculation(criterion);
    forced_tokens(criterion);
    budgets(criterion);
    criterion.final_summary();
}
