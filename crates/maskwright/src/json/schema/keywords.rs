//! Turns the keywords of one subschema into rules.
//!
//! Keywords that depend on each other, such as `properties` and `additionalProperties`, are merged
//! into one rule. The subschema is the `All` of its rules.
//!
//! Invariants:
//! - Only keywords that `Dialect::has` lists arrive here.
//! - The order of the members is the order in which keys are declared, so it affects the output.

use super::constants::distinct;
use super::document::Kind;
use super::node::Node;
use super::reader::{Reader, Site};
use super::rules::{ArrayRule, ObjectRule, Rule, Schema, Types, UnnamedKeys};
use super::type_names::admit;
use crate::error::CompileError;
use crate::number::Decimal;
use crate::regular::Format;
use crate::util::counts::Counts;

/// The most significant digits in a `multipleOf`, which [`Decimal`] must hold exactly.
const MAX_STEP_DIGITS: u32 = 30;

/// What a subschema's keywords have said so far.
struct Parts<'a> {
    /// The members of its [`Rule::All`], with the first kept for `type`.
    members: Vec<Schema>,
    /// Conditions, which declare their keys after the other members have.
    conditions: Vec<Schema>,
    length: Counts,
    array: Merged<ArrayRule>,
    object: Merged<ObjectRule<'a>>,
}

/// One rule that several keywords add to.
struct Merged<R> {
    rule: R,
    /// Where it goes among the members, once a keyword has touched it.
    position: Option<usize>,
}

impl<R> Merged<R> {
    /// Returns the rule for a keyword to add to. The rule takes the position of its first keyword,
    /// or of a later one that `declares` keys. Until the rule is finished, `ANYTHING` holds its
    /// position.
    fn touch(&mut self, members: &mut Vec<Schema>, declares: bool) -> &mut R {
        if declares || self.position.is_none() {
            self.position = Some(members.len());
            members.push(Schema::ANYTHING);
        }
        &mut self.rule
    }
}

impl<'a> Reader<'a> {
    /// Reads a subschema that is an object. This is where each keyword is dispatched.
    pub(super) fn keywords(&mut self, site: Site<'a>) -> Result<Schema, CompileError> {
        let node = site.subschema.node;
        let mut parts = Parts {
            members: Vec::with_capacity(8),
            conditions: Vec::new(),
            length: Counts::ANY,
            array: Merged { rule: ArrayRule::ANY, position: None },
            object: Merged { rule: ObjectRule::ANY, position: None },
        };
        parts.members.push(Schema::ANYTHING);
        let mut unevaluated = Vec::new();
        for value in site.subschema.keywords() {
            self.count(value)?;
            match value.key() {
                "type" => parts.members[0] = self.types(site, value)?,
                "$ref" | "$dynamicRef" | "$recursiveRef" | "allOf" | "anyOf" | "oneOf" | "not"
                | "if" => self.applicator(site, value, &mut parts)?,
                "properties"
                | "patternProperties"
                | "additionalProperties"
                | "propertyNames"
                | "required"
                | "minProperties"
                | "maxProperties" => {
                    self.object_keyword(site, value, &mut parts)?;
                }
                "dependencies" | "dependentRequired" | "dependentSchemas" => {
                    self.dependencies(site, value, &mut parts)?;
                }
                "prefixItems" | "items" | "contains" | "minItems" | "maxItems" | "uniqueItems" => {
                    self.array_keyword(site, value, &mut parts)?;
                }
                "unevaluatedItems" | "unevaluatedProperties" => {
                    unevaluated.push(self.unevaluated_keyword(site, value)?);
                }
                "minLength" => parts.length.min = value.count()?,
                "maxLength" => parts.length.max = value.count()?,
                _ => parts.members.push(self.assertion(site, value)?),
            }
        }
        if let Some(unnamed_keys) = self.unnamed_keys(site, &parts, !unevaluated.is_empty()) {
            parts.object.touch(&mut parts.members, false).unnamed_keys = unnamed_keys;
        }
        let Parts { mut members, conditions, length, array, object } = parts;
        if let Some(position) = array.position {
            members[position] = self.table.add(Rule::Array(array.rule), node);
        }
        if let Some(position) = object.position {
            members[position] = self.table.add(Rule::Object(object.rule), node);
        }
        members.push(self.table.add(Rule::Length(length), node));
        members.extend(conditions);
        members.extend(unevaluated);
        Ok(self.table.add(Rule::All(members), node))
    }

    /// What the subschema says of keys that it does not name, if `close_objects` needs to know.
    fn unnamed_keys(
        &self,
        site: Site<'a>,
        parts: &Parts<'a>,
        has_unevaluated: bool,
    ) -> Option<UnnamedKeys> {
        if !self.options.close_objects || parts.object.position.is_none() && !has_unevaluated {
            return None;
        }
        let allows =
            |name| site.subschema.keyword(name).is_some_and(|it| it.as_boolean() != Some(false));
        if allows("additionalProperties") || has_unevaluated && allows("unevaluatedProperties") {
            return Some(UnnamedKeys::Wanted);
        }
        (self.is_for_arguments && site.is_root && site.subschema.keyword("properties").is_some())
            .then_some(UnnamedKeys::Unwanted)
    }

    /// The rule "is an object that has this key", for a member of `dependentSchemas`.
    pub(super) fn presence(&mut self, member: Node<'a>) -> Schema {
        let required = ObjectRule { required: vec![member.key()], ..ObjectRule::ANY };
        self.table.typed(Rule::Object(required), Types { object: true, ..Types::default() }, member)
    }

    fn types(&mut self, site: Site<'a>, value: Node<'a>) -> Result<Schema, CompileError> {
        let mut types = Types::default();
        match value.kind() {
            Kind::Array => value.children().try_for_each(|name| admit(&mut types, name))?,
            _ => admit(&mut types, value)?,
        }
        if self.options.openapi_nullable
            && let Some(nullable) = site.subschema.node.get("nullable")
            && nullable.kind() != Kind::Null
        {
            types.null |= nullable.boolean()?;
        }
        Ok(self.table.add(Rule::Types(types), value))
    }

    /// A keyword that has no subschema and makes a rule of its own.
    fn assertion(&mut self, site: Site<'a>, value: Node<'a>) -> Result<Schema, CompileError> {
        let is_set = |flag| site.subschema.keyword(flag).and_then(Node::as_boolean) == Some(true);
        let rule = match value.key() {
            "const" => return Ok(self.table.constant(value)),
            "enum" => return Ok(self.table.enumeration(value.items()?, value)),
            "minimum" => {
                Rule::Minimum { bound: value.number()?, exclusive: is_set("exclusiveMinimum") }
            }
            "maximum" => {
                Rule::Maximum { bound: value.number()?, exclusive: is_set("exclusiveMaximum") }
            }
            "exclusiveMinimum" if !modifies(site, value, "minimum") => {
                Rule::Minimum { bound: value.number()?, exclusive: true }
            }
            "exclusiveMaximum" if !modifies(site, value, "maximum") => {
                Rule::Maximum { bound: value.number()?, exclusive: true }
            }
            "multipleOf" => Rule::MultipleOf(step(value)?),
            "pattern" => Rule::Pattern(value.string()?, site.subschema.dialect.of_patterns()),
            "format" if self.options.assert_formats || site.subschema.dialect.asserts_formats => {
                match Format::from_name(value.string()?) {
                    Some(format) => Rule::Format(format),
                    None => return Ok(Schema::ANYTHING),
                }
            }
            // An anchor, or a keyword that only modifies the one that reads it.
            _ => return Ok(Schema::ANYTHING),
        };
        Ok(self.table.add(rule, value))
    }

    /// A keyword that applies other schemas to the same value.
    fn applicator(
        &mut self,
        site: Site<'a>,
        value: Node<'a>,
        parts: &mut Parts<'a>,
    ) -> Result<(), CompileError> {
        match value.key() {
            "allOf" => parts.members.extend(self.subschemas(site, value)?),
            "anyOf" => {
                let branches = self.subschemas(site, value)?;
                parts.members.push(self.table.any_of(branches, value));
            }
            "oneOf" => {
                let branches = self.subschemas(site, value)?;
                parts.members.push(self.table.add(Rule::One(branches), value));
            }
            "not" => parts.conditions.push(!self.subschema(site, value)?),
            "if" => {
                let condition = self.subschema(site, value)?;
                let (then, otherwise) = (self.sibling(site, "then")?, self.sibling(site, "else")?);
                parts
                    .conditions
                    .push(self.table.add(Rule::If { condition, then, otherwise }, value));
            }
            _ => parts.members.push(self.reference(site, value)?),
        }
        Ok(())
    }

    fn object_keyword(
        &mut self,
        site: Site<'a>,
        value: Node<'a>,
        parts: &mut Parts<'a>,
    ) -> Result<(), CompileError> {
        let object = parts.object.touch(&mut parts.members, value.key() == "properties");
        match value.key() {
            "properties" => {
                object.properties.reserve_exact(value.children().len());
                for member in value.members()? {
                    object.properties.push((member.key(), self.subschema(site, member)?));
                }
                // Draft 3 and many tools mark a required property inside its own schema.
                let is_marked = |member: &Node<'_>| {
                    member.get("required").and_then(Node::as_boolean) == Some(true)
                };
                require(object, value.children().filter(is_marked).map(Node::key));
            }
            "patternProperties" => {
                for member in value.members()? {
                    let names = Rule::Pattern(member.key(), site.subschema.dialect.of_patterns());
                    let names = self.table.add(names, member);
                    object.patterns.push((names, self.subschema(site, member)?));
                }
            }
            "additionalProperties" => object.additional = self.subschema(site, value)?,
            "propertyNames" => object.names = self.subschema(site, value)?,
            // `"required": true` is about the property that this schema describes. It was read with
            // the parent's `properties`.
            "required" if value.as_boolean().is_some() => {}
            "required" if value.kind() == Kind::String => require(object, [value.string()?]),
            "required" => require(object, names(value)?),
            "minProperties" => object.size.min = value.count()?,
            "maxProperties" => object.size.max = value.count()?,
            other => unreachable!("`keywords` sent `{other}` here"),
        }
        Ok(())
    }

    fn dependencies(
        &mut self,
        site: Site<'a>,
        value: Node<'a>,
        parts: &mut Parts<'a>,
    ) -> Result<(), CompileError> {
        for member in value.members()? {
            let lists_names = match value.key() {
                "dependencies" => member.kind() == Kind::Array,
                keyword => keyword == "dependentRequired",
            };
            if lists_names {
                let pairs = names(member)?.into_iter().map(|other| (member.key(), other));
                parts.object.touch(&mut parts.members, false).dependencies.extend(pairs);
            } else {
                let (condition, then) = (self.presence(member), self.subschema(site, member)?);
                let rule = Rule::If { condition, then, otherwise: Schema::ANYTHING };
                parts.conditions.push(self.table.add(rule, member));
            }
        }
        Ok(())
    }

    fn array_keyword(
        &mut self,
        site: Site<'a>,
        value: Node<'a>,
        parts: &mut Parts<'a>,
    ) -> Result<(), CompileError> {
        let array = parts.array.touch(&mut parts.members, value.key() == "items");
        match value.key() {
            "prefixItems" => array.prefix = self.subschemas(site, value)?,
            "items"
                if value.kind() == Kind::Array
                    && site.subschema.keyword("prefixItems").is_none() =>
            {
                array.prefix = self.subschemas(site, value)?;
                array.rest = self.sibling(site, "additionalItems")?;
            }
            "items" => array.rest = self.subschema(site, value)?,
            "contains" => {
                let count =
                    |name, default| site.subschema.keyword(name).map_or(Ok(default), Node::count);
                let counts =
                    Counts { min: count("minContains", 1)?, max: count("maxContains", u32::MAX)? };
                array.contains = Some((self.subschema(site, value)?, counts));
            }
            "uniqueItems" => array.unique = value.boolean()?,
            "minItems" => array.length.min = value.count()?,
            "maxItems" => array.length.max = value.count()?,
            other => unreachable!("`keywords` sent `{other}` here, as an array's"),
        }
        Ok(())
    }

    /// The subschema in a keyword that may be absent.
    fn sibling(&mut self, site: Site<'a>, keyword: &str) -> Result<Schema, CompileError> {
        site.subschema
            .keyword(keyword)
            .map_or(Ok(Schema::ANYTHING), |node| self.subschema(site, node))
    }
}

fn require<'a>(object: &mut ObjectRule<'a>, names: impl IntoIterator<Item = &'a str>) {
    let was_empty = object.required.is_empty();
    object.required.extend(names);
    if !was_empty {
        object.required = distinct(std::mem::take(&mut object.required));
    }
}

fn step(value: Node<'_>) -> Result<Decimal, CompileError> {
    match value.as_number().filter(|&step| step > Decimal::ZERO) {
        None => Err(value.invalid("a number above 0")),
        Some(step) if step.digits().ilog10() >= MAX_STEP_DIGITS => {
            Err(value.over_limit("significant digits", MAX_STEP_DIGITS as usize))
        }
        Some(step) => Ok(step),
    }
}

/// Whether an `exclusive…` value is draft 4's flag on `bound`, rather than a bound of its own.
fn modifies(site: Site<'_>, value: Node<'_>, bound: &str) -> bool {
    value.as_boolean().is_some_and(|is_on| !is_on || site.subschema.keyword(bound).is_some())
}

fn names(array: Node<'_>) -> Result<Vec<&str>, CompileError> {
    let items = array.items().map_err(|_| array.invalid("an array of property names"))?;
    Ok(distinct(items.map(Node::string).collect::<Result<_, _>>()?))
}
