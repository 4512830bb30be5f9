//! JSON Schema, from its text to a parser that reads bytes.
//!
//! | Stage | Input | Output |
//! |---|---|---|
//! | [`schema`] | The schema's text | *Rules*: one constraint each, with drafts and `$ref` resolved |
//! | [`shape`] | Rules | *Shapes*: sets of values by JSON type, with `allOf`, `not` and the like worked out |
//! | [`lower`] | Shapes | An automaton with no branch that cannot be finished |
//! | [`automaton`] | | The immutable tables, shared by every sequence |
//! | [`machine`] | Tables and bytes | Whether the text can still become a valid value |
//!
//! [`spelling`] lets the same machine read values in other syntaxes, such as XML tool calls.
//! [`explain`] describes the result to the schema's author.
//!
//! # Adding a keyword
//!
//! 1. List it in `Dialect::has` (`schema/dialect.rs`), with the draft that introduced it. Until
//!    then it is ignored as an annotation.
//! 2. Turn it into a rule in `Reader::keywords` (`schema/keywords.rs`). If existing rules can
//!    express it, as `If` expresses `dependentSchemas`, skip steps 4 and 5.
//! 3. If its value holds subschemas, list it in `subschemas` (`schema/resolver.rs`), so that their
//!    `$id`s are found. If they count as evaluating properties or items, handle it in
//!    `schema/unevaluated.rs`.
//! 4. For a new kind of constraint, add a variant or a field in `schema/rules.rs`, and simplify it
//!    in `schema/table.rs`. `shape/normalizer.rs` dispatches it, by default to `shape/scalars.rs`.
//!    Apply it there, or in `shape/array.rs` or `shape/object.rs`, both plain and *negated*, since
//!    any keyword can stand under `not`, `if` or `oneOf`. If it can reject an object, handle it in
//!    `shape/clausal.rs` too. A keyword for strings only has to give a
//!    regular language, and one for numbers a `NumberRange`. Where a case cannot be enforced
//!    exactly, return an `Unsupported` error.
//! 5. If it needs state while the text is read, as `contains` and `uniqueItems` do, carry it
//!    through `lower` into `automaton` and `machine`. The state must be part of the machine's
//!    fingerprint (`machine/fingerprint.rs`), and must count in its costs (`machine/cost.rs`).
//! 6. For `explain`, show any new field of the automaton in `explain/offers.rs`. In
//!    `schema/survey.rs`, list the keyword in `other_type`, and beside `pattern` if its value is a
//!    string. Note any loose spelling there too.
//! 7. Add cases to `schema/tests/keywords.json`, whose judge `schema/tests/evaluate.rs` must learn
//!    any new rule. From the repository's root, add texts to `tests/cases/*.toml`, the keyword to
//!    the generator in `tests/src/generate/schemas.rs`, and a row to `docs/json-schema.md`.
//!
//! A new `format` is one entry of `FORMATS` in `regular/formats/mod.rs`, with cases in
//! `regular/tests/formats.rs`.

pub(crate) mod automaton;
pub(crate) mod explain;
pub(crate) mod lower;
pub(crate) mod machine;
pub(crate) mod options;
pub(crate) mod schema;
mod shape;
pub(crate) mod spelling;
