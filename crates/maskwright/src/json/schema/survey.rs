//! For an explanation: finds the keywords that were read loosely or constrain nothing, and lists
//! the alternatives that the schema's author wrote. An ordinary compile does none of this.

use foldhash::HashMap;

use super::dialect::{Dialect, Draft};
use super::document::Kind;
use super::node::Node;
use super::reader::{Reader, Site};
use super::rules::{Rule, Schema, Types};
use super::type_names::admit;
use crate::error::{CompileError, Location};
use crate::explanation::{NoteKind, Notes};
use crate::regular::Format;
use crate::util::print::{escaped, quoted};

/// Checking one alternative takes time in proportion to the number beside it.
const MAX_ALTERNATIVES_PER_KEYWORD: usize = 1_000;

/// Keywords that only name or hold schemas.
const STRUCTURAL: [&str; 6] = ["$schema", "$id", "id", "$defs", "definitions", "$vocabulary"];
const ANNOTATIONS: [&str; 11] = [
    "title",
    "description",
    "default",
    "examples",
    "deprecated",
    "readOnly",
    "writeOnly",
    "$comment",
    "contentEncoding",
    "contentMediaType",
    "contentSchema",
];
const JSON_TYPES: [&str; 7] = ["null", "boolean", "integer", "number", "string", "array", "object"];

#[derive(Default)]
pub(crate) struct Survey<'a> {
    pub(crate) notes: Notes,
    pub(crate) alternatives: Vec<Alternative<'a>>,
}

/// Something that a subschema lets a value be or have: a branch, a member of its `enum`, one of its
/// types, or a key.
pub(crate) struct Alternative<'a> {
    /// The subschema.
    pub(crate) owner: Schema,
    /// Holds for the values that take this alternative.
    pub(crate) condition: Schema,
    /// What to say if no value does.
    pub(crate) message: &'static str,
    node: Node<'a>,
}

impl Alternative<'_> {
    pub(crate) fn location(&self) -> Location {
        self.node.location()
    }
}

impl<'a> Reader<'a> {
    /// `sites` are all that have been read, and `root` is the schema, out of any wrapper.
    pub(super) fn survey(
        &mut self,
        root: Node<'a>,
        sites: &[Site<'a>],
    ) -> Result<Survey<'a>, CompileError> {
        let (mut survey, mut readings) = (Survey::default(), HashMap::<_, usize>::default());
        sites.iter().for_each(|site| *readings.entry(site.subschema.node).or_default() += 1);
        if root.ancestors().next().is_some() {
            let message =
                "a response format or a tool was given, and is read as the schema inside it";
            survey.notes.add(NoteKind::Loose, || root.location(), message.into());
        }
        for &site in sites {
            let node = site.subschema.node;
            let Some(readings) = readings.remove(&node) else { continue };
            let in_force = Vec::from_iter(site.subschema.keywords());
            for value in node.children() {
                if let Some((kind, message)) =
                    self.remark(root, site, value, in_force.contains(&value))?
                {
                    survey.notes.add(kind, || value.location(), message);
                }
            }
            // Under a negation, the alternatives describe values that are not to be offered. And a
            // subschema that is read in several dynamic scopes may have other ones in each.
            let is_negated =
                node.ancestors().chain([node]).any(|it| matches!(it.key(), "not" | "if"));
            if !is_negated && readings == 1 {
                self.list_alternatives(site, &in_force, &mut survey)?;
            }
        }
        Ok(survey)
    }

    fn remark(
        &mut self,
        root: Node<'a>,
        site: Site<'a>,
        value: Node<'a>,
        is_in_force: bool,
    ) -> Result<Option<(NoteKind, String)>, CompileError> {
        let (subschema, key) = (site.subschema, value.key());
        let loose = |message: String| Ok(Some((NoteKind::Loose, message)));
        let idle =
            |why: &str| Ok(Some((NoteKind::Annotation, format!("`{}` {why}", escaped(key)))));
        let lacks = |other| subschema.keyword(other).is_none();
        let is_property =
            subschema.node.ancestors().next().is_some_and(|it| it.key() == "properties");
        match key {
            _ if STRUCTURAL.contains(&key) => Ok(None),
            _ if ANNOTATIONS.contains(&key) => idle("is an annotation"),
            "required" if is_property && value.as_boolean() == Some(true) => {
                loose("`\"required\": true` inside a property makes that property required".into())
            }
            "nullable" if self.options.openapi_nullable && !lacks("type") => Ok(None),
            "nullable" if value.as_boolean() == Some(true) => {
                idle("does not allow null; add \"null\" to `type`, or use `openapi_nullable`")
            }
            _ if !Dialect::of(Draft::Unstated).has(key) => idle("is not a keyword of JSON Schema"),
            _ if !subschema.dialect.has(key) => idle("is not a keyword of the draft in `$schema`"),
            _ if !is_in_force && value.kind() == Kind::Null => {
                loose(format!("`{key}` is null, and is read as absent"))
            }
            _ if !is_in_force => idle("stands beside `$ref`, where drafts 4 to 7 ignore it"),
            "format" if !self.options.assert_formats && !subschema.dialect.asserts_formats => {
                idle("is an annotation, since `assert_formats` is off")
            }
            "format" if Format::from_name(value.string()?).is_none() => {
                idle(&format!("names {}, which is not a known format", quoted(value.string()?)))
            }
            "then" | "else" if lacks("if") => idle("has no effect without `if`"),
            "minContains" | "maxContains" if lacks("contains") => {
                idle("has no effect without `contains`")
            }
            "additionalItems"
                if subschema.keyword("items").is_none_or(|it| it.kind() != Kind::Array) =>
            {
                idle("has no effect unless `items` is an array")
            }
            "required" if value.as_boolean().is_some() => idle("has no effect here as a boolean"),
            "required" if value.kind() == Kind::String => {
                loose("`required` is a string, and is read as a list of that one key".into())
            }
            "type" => {
                let is_odd =
                    |name: Node<'_>| name.as_str().is_none_or(|it| !JSON_TYPES.contains(&it));
                let odd = type_names(value).find(|&name| is_odd(name));
                odd.map_or(Ok(None), |name| loose(describe_type_name(name)))
            }
            "$ref" if self.is_misplaced(root, site, value)? => {
                loose("the root has no such definition, so `$ref` leads to the nearest one".into())
            }
            _ if let Some(wanted) = other_type(site, key) => {
                idle(&format!("applies only to {wanted}, which `type` rules out"))
            }
            "const" | "format" | "pattern" => Ok(None),
            _ if value.kind() == Kind::String && !key.starts_with('$') => {
                loose(format!("`{key}` is a string, and is read as the value that it spells"))
            }
            _ => Ok(None),
        }
    }

    /// Whether a reference to a definition led to one that is not at the root of a resource.
    fn is_misplaced(
        &mut self,
        root: Node<'a>,
        site: Site<'a>,
        keyword: Node<'a>,
    ) -> Result<bool, CompileError> {
        let reference = keyword.string()?;
        if !reference.starts_with("#/$defs/") && !reference.starts_with("#/definitions/") {
            return Ok(false);
        }
        let Some(target) = self.target(site, keyword)? else { return Ok(false) };
        let start = target.subschema.node.ancestors().nth(reference.matches('/').count() - 1);
        Ok(start.is_some_and(|start| {
            let has_id = ["$id", "id"].iter().any(|key| start.get(key).is_some());
            start != root && start.ancestors().next().is_some() && !has_id
        }))
    }

    fn list_alternatives(
        &mut self,
        site: Site<'a>,
        keywords: &[Node<'a>],
        survey: &mut Survey<'a>,
    ) -> Result<(), CompileError> {
        let Some(owner) = self.schema_at(site) else { return Ok(()) };
        for &keyword in keywords {
            let message = match keyword.key() {
                "anyOf" => "no value satisfies both this branch and the rest of the schema",
                "oneOf" => "no value satisfies this branch alone and also the rest of the schema",
                "enum" => "this member of `enum` breaks another part of the schema",
                "type" => "no value of this type satisfies the rest of the schema",
                "properties" => "no object that has this key satisfies the schema",
                "then" | "else" => {
                    let Some(test) = site.subschema.keyword("if") else { continue };
                    let condition = self.subschema(site, test)?.negated_if(keyword.key() == "else");
                    let message = "no value takes this side of `if` and satisfies the schema";
                    if keyword.as_boolean().is_none() {
                        survey.alternatives.push(Alternative {
                            owner,
                            condition,
                            message,
                            node: keyword,
                        });
                    }
                    continue;
                }
                _ => continue,
            };
            survey.notes.is_truncated |= keyword.children().len() > MAX_ALTERNATIVES_PER_KEYWORD;
            for node in keyword.children().take(MAX_ALTERNATIVES_PER_KEYWORD) {
                let condition = match keyword.key() {
                    "enum" => self.table.constant(node),
                    "type" => {
                        let mut types = Types::default();
                        admit(&mut types, node)?;
                        self.table.add(Rule::Types(types), node)
                    }
                    // The author has forbidden it on purpose.
                    _ if self.subschema(site, node)? == Schema::NOTHING => continue,
                    "properties" => self.presence(node),
                    _ => self.subschema(site, node)?,
                };
                survey.alternatives.push(Alternative { owner, condition, message, node });
            }
        }
        Ok(())
    }
}

fn type_names(keyword: Node<'_>) -> impl Iterator<Item = Node<'_>> {
    keyword.children().chain((keyword.kind() != Kind::Array).then_some(keyword))
}

fn types_of<'a>(names: impl IntoIterator<Item = Node<'a>>) -> Types {
    let mut types = Types::default();
    // The reader has admitted each of these names already.
    names.into_iter().for_each(|name| _ = admit(&mut types, name));
    types
}

fn describe_type_name(name: Node<'_>) -> String {
    let Types { null, boolean, integer, number, string, array, object } = types_of([name]);
    let meant = JSON_TYPES.iter().zip([null, boolean, integer, number, string, array, object]);
    let meant = Vec::from_iter(meant.filter(|it| it.1).map(|it| quoted(it.0))).join(", ");
    format!("the type {} is read as {meant}", name.as_str().map_or("null".into(), quoted))
}

/// The type that `keyword` is about, if the `type` beside it does not admit that.
fn other_type(site: Site<'_>, keyword: &str) -> Option<&'static str> {
    let types = types_of(type_names(site.subschema.keyword("type")?));
    let (is_admitted, name) = match keyword {
        "minimum" | "maximum" | "exclusiveMinimum" | "exclusiveMaximum" | "multipleOf" => {
            (types.number || types.integer, "numbers")
        }
        "minLength" | "maxLength" | "pattern" | "format" => (types.string, "strings"),
        "items" | "prefixItems" | "minItems" | "maxItems" | "uniqueItems" | "contains" => {
            (types.array, "arrays")
        }
        "properties"
        | "patternProperties"
        | "additionalProperties"
        | "propertyNames"
        | "required"
        | "minProperties"
        | "maxProperties" => (types.object, "objects"),
        _ => return None,
    };
    (!is_admitted).then_some(name)
}
