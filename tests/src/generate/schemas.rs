//! A proptest strategy for schemas of every draft, with every keyword nested and negated.

use fastrand::Rng;
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::strategy::Union;
use serde_json::{Value, json};

use super::case::draw;
use super::pools::{self, FORMATS, KEY_PATTERNS, NAMES, NUMBERS, PATTERNS, STEPS, STRINGS, TYPES};

type Values = BoxedStrategy<Value>;

/// How deep subschemas nest below the root.
const DEPTH: usize = 3;

/// Whole schema documents, with definitions and references to them.
pub fn schemas() -> impl Strategy<Value = Value> {
    use Draft::*;
    let drafts = [(5, Unstated), (3, V2020), (1, V2019), (1, V7), (1, V6), (1, V4)];
    Union::new_weighted(drafts.map(|(weight, draft)| (weight, draft.documents())).into())
}

/// One of the [`schemas`], for a test that does not shrink. It is an object.
pub(super) fn any_schema(rng: &mut Rng) -> Value {
    thread_local!(static SCHEMAS: Values = schemas().prop_filter("", Value::is_object).boxed());
    SCHEMAS.with(|schemas| draw(schemas, rng))
}

#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Draft {
    V4,
    V6,
    V7,
    V2019,
    V2020,
    /// No `$schema`: 2020-12, plus the older spellings that can mean only one thing.
    Unstated,
}

/// The type that a schema's keywords are about. The branches of a combinator mostly share it, or
/// they would seldom overlap.
#[derive(Clone, Copy)]
enum Theme {
    Number,
    String,
    Array,
    Object,
}

const THEMES: [Theme; 4] = [Theme::Number, Theme::String, Theme::Array, Theme::Object];

impl Draft {
    fn documents(self) -> Values {
        let definitions = self.definitions();
        let to_node = json!({"$ref": format!("#/{definitions}/node")});
        let mut to_definitions = vec![to_node, json!({"$ref": "https://example.com/leaf"})];
        let mut root = json!({});
        let mut node = json!({});
        if self >= Self::V2019 {
            node["$anchor"] = "node".into();
            to_definitions.push(json!({"$ref": "#node"}));
        }
        let mut to_anywhere = [to_definitions.clone(), vec![json!({"$ref": "#"}); 2]].concat();
        if self == Self::V2019 {
            root["$recursiveAnchor"] = true.into();
            to_anywhere.push(json!({"$recursiveRef": "#"}));
        } else if self >= Self::V2020 {
            root["$dynamicAnchor"] = "top".into();
            to_anywhere.push(json!({"$dynamicRef": "#top"}));
        }
        if let Some(uri) = self.uri() {
            root["$schema"] = uri.into();
        }
        let leaf = json!({if self == Self::V4 { "id" } else { "$id" }: "https://example.com/leaf"});

        // Only items and properties refer to the root, so no reference is circular.
        let nodes = self.nested(DEPTH - 1, &[], &to_anywhere);
        let roots = self.nested(DEPTH, &to_definitions, &to_anywhere);
        (roots, nodes, self.nested(0, &[], &[]))
            .prop_map(move |(root_body, node_body, leaf_body)| {
                let is_referring =
                    |body: &Value| body.to_string().to_lowercase().contains("ref\":");
                let mut document = merge([root.clone(), root_body]);
                if is_referring(&document) {
                    document[definitions] = json!({
                        "node": merge([node.clone(), node_body]),
                        "leaf": merge([leaf.clone(), leaf_body]),
                    });
                }
                document
            })
            .boxed()
    }

    fn uri(self) -> Option<&'static str> {
        match self {
            Self::V4 => Some("http://json-schema.org/draft-04/schema#"),
            Self::V6 => Some("http://json-schema.org/draft-06/schema#"),
            Self::V7 => Some("http://json-schema.org/draft-07/schema#"),
            Self::V2019 => Some("https://json-schema.org/draft/2019-09/schema"),
            Self::V2020 => Some("https://json-schema.org/draft/2020-12/schema"),
            Self::Unstated => None,
        }
    }

    fn definitions(self) -> &'static str {
        if self >= Self::V2019 { "$defs" } else { "definitions" }
    }

    /// Whether this draft keeps a spelling that the draft after `last` dropped.
    fn keeps(self, last: Self) -> bool {
        self <= last || self == Self::Unstated
    }

    /// Schemas up to `depth` deep, built from the bottom up. The references `in_place` stand in
    /// for branches, and those `below` for items and properties.
    fn nested(self, depth: usize, in_place: &[Value], below: &[Value]) -> Values {
        let trivial = if self == Self::V4 {
            vec![json!({}), json!({"not": {}})]
        } else {
            vec![json!(true), json!(false)]
        };
        let plain = prop_oneof![3 => any_type_keywords(self), 1 => select(trivial)].boxed();
        let or_references = |schemas: Values, references: &[Value]| match references {
            [] => schemas,
            _ => prop_oneof![7 => schemas, 1 => select(references.to_vec())].boxed(),
        };

        let mut level = THEMES.map(|theme| self.themed(theme, None, &plain));
        for _ in 0..depth {
            let any = prop_oneof![plain.clone(), Union::new(level.clone())].boxed();
            let children = or_references(any.clone(), below);
            level = THEMES.map(|theme| {
                let branches = prop_oneof![1 => any.clone(), 4 => level[theme as usize].clone()];
                self.themed(theme, Some(&or_references(branches.boxed(), in_place)), &children)
            });
        }
        let weighted = Union::new_weighted([1, 1, 2, 3].into_iter().zip(level).collect());
        match in_place {
            // Older drafts ignore a reference's siblings, which would hide the definitions.
            [_, ..] if self >= Self::V2019 => {
                (weighted, or_references(Just(json!({})).boxed(), in_place))
                    .prop_map(|(body, reference)| merge([body, reference]))
                    .boxed()
            }
            _ => weighted.boxed(),
        }
    }

    /// A few keywords of one theme, often with its `type` and with a combinator of `branches`.
    fn themed(self, theme: Theme, branches: Option<&Values>, children: &Values) -> Values {
        let (types, keywords): (&[&str], _) = match theme {
            Theme::Number => (&["integer", "number"], self.number_keywords()),
            Theme::String => (&["string"], string_keywords()),
            Theme::Array => (&["array"], self.array_keywords(children)),
            Theme::Object => (&["object"], self.object_keywords(branches, children)),
        };
        let typed = prop_oneof![Just(json!({})), keyword("type", select(types))];
        let most = if matches!(theme, Theme::Array | Theme::Object) { 3 } else { 2 };
        let own = vec(Union::new(keywords), 1..=most).prop_map(merge).boxed();
        let body = match branches.map(|branches| self.combinators(branches)) {
            None => own,
            Some(combinator) => {
                let both = (own.clone(), combinator.clone()).prop_map(|(a, b)| merge([a, b]));
                prop_oneof![3 => own, 1 => combinator, 2 => both].boxed()
            }
        };
        (typed, body).prop_map(|(typed, body)| merge([typed, body])).boxed()
    }

    fn combinators(self, branch: &Values) -> Values {
        let mut all = vec![keyword("not", branch.clone())];
        all.extend(
            ["allOf", "anyOf", "oneOf"].map(|name| keyword(name, vec(branch.clone(), 1..=3))),
        );
        if self >= Self::V7 {
            let arms = btree_map(select(&["then", "else"][..]), branch.clone(), 1..=2);
            let conditional = (keyword("if", branch.clone()), arms);
            all.push(conditional.prop_map(|(test, arms)| merge([test, json!(arms)])).boxed());
        }
        Union::new(all).boxed()
    }

    fn number_keywords(self) -> Vec<Values> {
        let mut all = vec![keyword("multipleOf", select(STEPS).prop_map(pools::number))];
        for (bound, exclusive) in [("minimum", "exclusiveMinimum"), ("maximum", "exclusiveMaximum")]
        {
            all.push(keyword(bound, numbers()));
            if self >= Self::V6 {
                all.push(keyword(exclusive, numbers()));
            }
            if self.keeps(Self::V4) {
                let flagged = move |(number, flag)| json!({bound: number, exclusive: flag});
                all.push((numbers(), any::<bool>()).prop_map(flagged).boxed());
            }
        }
        all.push(keyword("enum", members(numbers())));
        all
    }

    fn array_keywords(self, child: &Values) -> Vec<Values> {
        let tuple = || vec(child.clone(), 1..=2);
        let mut all = vec![
            keyword("items", child.clone()),
            keyword("minItems", 0..=3),
            keyword("maxItems", 0..=3),
            keyword("uniqueItems", proptest::bool::weighted(0.9)),
        ];
        if self >= Self::V6 {
            all.push(keyword("contains", child.clone()));
        }
        if self >= Self::V2019 {
            let counts = btree_map(select(&["minContains", "maxContains"][..]), 0..=2, 1..=2);
            let counted = (keyword("contains", child.clone()), counts);
            all.push(counted.prop_map(|(test, counts)| merge([test, json!(counts)])).boxed());
            all.push(keyword("unevaluatedItems", or_false(child)));
        }
        if self >= Self::V2020 {
            all.push(keyword("prefixItems", tuple()));
        }
        if self.keeps(Self::V2019) {
            let older = |(items, rest)| json!({"items": items, "additionalItems": rest});
            all.push((tuple(), or_false(child)).prop_map(older).boxed());
        }
        all
    }

    fn object_keywords(self, branch: Option<&Values>, child: &Values) -> Vec<Values> {
        let names = || subsequence(NAMES, 1..=2).prop_shuffle().prop_map(Value::from).boxed();
        let by_name = |values: Values, most| btree_map(select(NAMES), values, 1..=most);
        let properties = keyword("properties", by_name(child.clone(), 3));
        let mut all = vec![
            properties.clone(),
            (properties, keyword("required", names())).prop_map(|(a, b)| merge([a, b])).boxed(),
            keyword("required", names()),
            keyword("additionalProperties", or_false(child)),
            keyword("patternProperties", btree_map(select(KEY_PATTERNS), child.clone(), 1..=2)),
            keyword("minProperties", 0..=3),
            keyword("maxProperties", 0..=3),
        ];
        if self >= Self::V6 {
            let of_names = prop_oneof![Union::new(string_keywords()), keyword("enum", names())];
            all.push(keyword("propertyNames", of_names));
        }
        if self >= Self::V2019 {
            all.push(keyword("dependentRequired", by_name(names(), 2)));
            all.push(keyword("unevaluatedProperties", or_false(child)));
            all.extend(
                branch.map(|branch| keyword("dependentSchemas", by_name(branch.clone(), 2))),
            );
        }
        if self.keeps(Self::V7) {
            // No draft says whether `unevaluatedProperties` sees into a schema under
            // `dependencies`, so the two never meet.
            let schemas = branch.filter(|_| self <= Self::V7).cloned();
            let either = Union::new([names()].into_iter().chain(schemas));
            all.push(keyword("dependencies", by_name(either.boxed(), 2)));
        }
        all
    }
}

fn string_keywords() -> Vec<Values> {
    vec![
        keyword("minLength", 0..=3),
        keyword("maxLength", 0..=4),
        keyword("pattern", select(KEY_PATTERNS)),
        keyword("pattern", select(PATTERNS)),
        keyword("enum", members(select(STRINGS).prop_map(Value::from))),
        keyword("format", select(FORMATS).prop_map(|(name, _)| name)),
    ]
}

/// Schemas of one keyword that is not about any one type.
fn any_type_keywords(draft: Draft) -> Values {
    let scalars = prop_oneof![
        select(vec![json!(null), json!(true), json!(false)]),
        numbers(),
        select(STRINGS).prop_map(Value::from),
    ];
    let constants = scalars.prop_recursive(2, 4, 2, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..=2).prop_map(Value::from),
            btree_map(select(NAMES), inner, 0..=2).prop_map(|entries| json!(entries)),
        ]
    });
    let mut all = vec![
        keyword("type", select(TYPES)),
        keyword("type", subsequence(TYPES, 1..=3)),
        keyword("enum", members(constants.clone())),
    ];
    if draft >= Draft::V6 {
        all.push(keyword("const", constants));
    }
    Union::new(all).boxed()
}

fn numbers() -> impl Strategy<Value = Value> {
    select(NUMBERS).prop_map(pools::number)
}

/// One to three different values.
fn members(values: impl Strategy<Value = Value>) -> impl Strategy<Value = Vec<Value>> {
    vec(values, 1..=3).prop_map(|mut members| {
        members.sort_by_key(Value::to_string);
        members.dedup();
        members
    })
}

fn or_false(schemas: &Values) -> Values {
    prop_oneof![Just(json!(false)), schemas.clone()].boxed()
}

fn keyword(name: &'static str, values: impl Strategy<Value: serde::Serialize> + 'static) -> Values {
    values.prop_map(move |value| json!({name: value})).boxed()
}

/// Puts schemas' keywords side by side. No draft gives `prefixItems` beside a list of `items` a
/// meaning, so then the former goes.
fn merge(schemas: impl IntoIterator<Item = Value>) -> Value {
    let mut merged = serde_json::Map::new();
    for schema in schemas {
        merged.extend(schema.as_object().cloned().unwrap_or_default());
    }
    if merged.get("items").is_some_and(Value::is_array) {
        merged.remove("prefixItems");
    }
    merged.into()
}
