//! Reads XGrammar's structural tags.

use super::compose::{choice, one_token, optional, repeat, sequence};
use super::fields::{Fields, Value};
use super::free_text::{Bounds, Exit};
use super::spelled::bare;
use super::styles::named_style;
use super::writer::Writer;
use crate::cfg::notation;
use crate::cfg::syntax::{Expr, Syntax, TokenClass};
use crate::error::{CompileError, CompileErrorKind};
use crate::json::options::{KeyOrder, SchemaOptions, Whitespace};
use crate::json::spelling::MAX_BLANKS;
use crate::util::counts::Counts;
use crate::vocabulary::TokenId;

type Result<T> = std::result::Result<T, CompileError>;

/// Real tags nest about six deep.
const MAX_DEPTH: usize = 48;

/// What a node needs to know of those around it.
#[derive(Clone, Copy, Default)]
pub(super) struct Within<'a> {
    depth: usize,
    /// The ends of the nearest enclosing tag. Free text may not hold them.
    pub(super) end_strings: &'a [&'a str],
    pub(super) end_token: Option<TokenId>,
    /// The end strings, if they may come right after this node.
    pub(super) followers: &'a [&'a str],
}

/// How a tag begins.
#[derive(PartialEq)]
pub(super) enum Begin {
    Text(String),
    Token(TokenId),
}

pub(crate) fn structural_tag(
    syntax: &mut Syntax<'_>,
    json: &str,
    options: &SchemaOptions,
) -> Result<Expr> {
    let mut writer = Writer::new(syntax, options).with_specials_in_text();
    let mut envelope = Value::parse(json)?.fields()?;
    if let Some(kind) = envelope.take("type")
        && kind.string()? != "structural_tag"
    {
        return Err(kind.expected("\"structural_tag\""));
    }
    let start = match envelope.take("structures") {
        Some(structures) => writer.legacy(&structures, &mut envelope)?,
        None => writer.node(&envelope.require("format")?, Within::default())?,
    };
    envelope.finish().map(|()| start)
}

impl Writer<'_, '_> {
    pub(super) fn node(&mut self, value: &Value<'_>, within: Within<'_>) -> Result<Expr> {
        if within.depth == MAX_DEPTH {
            return Err(value.pointer.over_limit("levels of nested formats", MAX_DEPTH));
        }
        let within = Within { depth: within.depth + 1, ..within };
        let mut all = value.fields()?;
        let fields = &mut all;
        let kind = fields.require("type")?;
        let expr = match kind.string()?.as_str() {
            "const_string" => self.fixed(&fields.require("value")?.string()?),
            "regex" => {
                let pattern = fields.require("pattern")?;
                let split = &self.markers.splitter();
                notation::tag_regex(self.syntax, &pattern.string()?, split)
                    .map_err(|error| pattern.pointer.enclose(error))?
            }
            "grammar" => self.grammar(fields)?,
            "json_schema" => self.json_schema(fields, "json")?,
            "qwen_xml_parameter" => self.json_schema(fields, "qwen_xml")?,
            "any_text" => self.any_text(fields, within)?,
            "sequence" => {
                sequence(self.elements(fields, Within { followers: &[], ..within }, within)?)
            }
            "or" => choice(self.elements(fields, within, within)?),
            "optional" => optional(self.node(&fields.require("content")?, within)?),
            "plus" => repeat(self.node(&fields.require("content")?, within)?, Counts::at_least(1)),
            "star" => repeat(self.node(&fields.require("content")?, within)?, Counts::ANY),
            "repeat" => repeat(self.node(&fields.require("content")?, within)?, counts(fields)?),
            "tag" => self.tag(fields, within)?.1,
            "triggered_tags" => self.triggered_tags(fields, within)?,
            "tags_with_separator" => self.tags_with_separator(fields, within)?,
            "dispatch" => self.dispatch(fields, within)?,
            "token" => one_token(self.token(&fields.require("token")?)?),
            "exclude_token" => self.other_token(fields, within.end_token)?,
            "any_tokens" => {
                repeat(self.other_token(fields, within.end_token)?, most(fields, "max_tokens")?)
            }
            "token_triggered_tags" => self.token_triggered_tags(fields, within)?,
            "token_dispatch" => self.token_dispatch(fields, within)?,
            other => return Err(kind.pointer.invalid(format!("unknown format type {other:?}"))),
        };
        all.finish().map(|()| expr)
    }

    fn elements(
        &mut self,
        fields: &mut Fields<'_>,
        earlier: Within<'_>,
        last: Within<'_>,
    ) -> Result<Vec<Expr>> {
        let elements = fields.require("elements")?.items()?;
        let within = |index| if index + 1 == elements.len() { last } else { earlier };
        elements.iter().enumerate().map(|(index, node)| self.node(node, within(index))).collect()
    }

    fn grammar(&mut self, fields: &mut Fields<'_>) -> Result<Expr> {
        let grammar = fields.require("grammar")?;
        match fields.string("syntax")?.as_deref() {
            None | Some("ebnf") => notation::gbnf(self.syntax, &grammar.string()?),
            Some("lark") => notation::lark(self.syntax, &grammar.string()?, self.options),
            _ => {
                return Err(fields
                    .pointer
                    .child("syntax")
                    .invalid("expected \"ebnf\" or \"lark\""));
            }
        }
        .map_err(|error| grammar.pointer.enclose(error))
    }

    fn json_schema(&mut self, fields: &mut Fields<'_>, default_style: &str) -> Result<Expr> {
        let pointer = fields.pointer.child("json_schema");
        // Hosts send null for a tool that has no schema.
        let schema = match fields.is_null("json_schema") {
            true => "true",
            false => fields.require("json_schema")?.text,
        };
        let (options, max_blanks) = self.schema_options(fields)?;
        let name = fields.string("style")?.unwrap_or_else(|| default_style.into());
        let excludes = strings(fields.items("excludes")?)?;
        let compile = |writer: &mut Self, name: &str, excludes: &[String]| {
            let spelling = writer.named_spelling(name, excludes, max_blanks, &fields.pointer)?;
            let value =
                writer.syntax.spelled(schema, &options, spelling.as_ref(), || pointer.location());
            value.map_err(|error| pointer.enclose(error))
        };
        match compile(self, &name, &excludes) {
            Err(error) if *error.kind() == CompileErrorKind::Unsatisfiable && name != "json" => {
                let style = named_style(&name).unwrap_or_default();
                let terminators = style.terminators.iter().map(|&end| end.to_owned());
                let value = compile(self, "json", &Vec::from_iter(terminators.chain(excludes)))?;
                if !value.root().objects.is_empty() {
                    return Err(error);
                }
                bare(value, &style, &pointer)
            }
            value => value.map(Expr::Json),
        }
    }

    /// The options that a `json_schema` node asks for, and the most blanks between XML elements.
    /// Hosts send tools' arguments as such nodes.
    fn schema_options(&self, fields: &mut Fields<'_>) -> Result<(SchemaOptions, u32)> {
        let mut max_blanks = MAX_BLANKS;
        let mut options = self.options.for_arguments();
        if fields.flag("any_order")? == Some(true) {
            options.key_order = KeyOrder::Any;
        }
        if let Some(most) = fields.take("max_whitespace_cnt") {
            max_blanks = max_blanks.min(most.count()?);
            options.whitespace = match (options.whitespace, most.count()?) {
                (Whitespace::Compact, _) | (_, 0) => Whitespace::Compact,
                (Whitespace::Spaced, _) => Whitespace::Spaced,
                (Whitespace::Auto | Whitespace::Flexible, most) => Whitespace::AtMost(most),
                (Whitespace::AtMost(own), most) => Whitespace::AtMost(most.min(own)),
            };
        }
        Ok((options, max_blanks))
    }

    fn any_text(&self, fields: &mut Fields<'_>, within: Within<'_>) -> Result<Expr> {
        let (excludes, bounds) = text_limits(fields)?;
        let excluded = excludes.iter().map(String::as_str).chain(within.end_strings.to_vec());
        let text = self.free_text(excluded, &fields.pointer)?;
        Ok(text.expr(text.before(within.followers)?, bounds))
    }

    pub(super) fn tag(
        &mut self,
        fields: &mut Fields<'_>,
        within: Within<'_>,
    ) -> Result<(Begin, Expr)> {
        let (begin, content, end) =
            (fields.require("begin")?, fields.require("content")?, fields.require("end")?);
        let begin = match begin.is_object() {
            true => Begin::Token(self.token_node(&begin)?),
            false => Begin::Text(begin.string()?),
        };
        let within = Within { depth: within.depth, ..Within::default() };
        let rest = if end.is_object() {
            let end = self.token_node(&end)?;
            let content = self.node(&content, Within { end_token: Some(end), ..within })?;
            sequence([content, one_token(end)])
        } else {
            let ends = if end.is_array() { strings(end.items()?)? } else { vec![end.string()?] };
            self.ended(&content, &Vec::from_iter(ends.iter().map(String::as_str)), within)?
        };
        let opening = match &begin {
            Begin::Text(text) => self.fixed(text),
            Begin::Token(token) => one_token(*token),
        };
        Ok((begin, sequence([opening, rest])))
    }

    /// A tag's content, and one of its ends.
    fn ended(&mut self, content: &Value<'_>, ends: &[&str], within: Within<'_>) -> Result<Expr> {
        if ends.len() > 1
            && let mut fields = content.fields()?
            && fields.string("type")?.as_deref() == Some("any_text")
        {
            // Each end overlaps the text differently, so each gets its own language before it.
            let (excludes, bounds) = text_limits(&mut fields)?;
            fields.finish()?;
            let excluded = excludes.iter().map(String::as_str).chain(ends.to_vec());
            let exits = ends.iter().map(|&end| Exit { openers: vec![end], then: self.fixed(end) });
            return self.free_text(excluded, &content.pointer)?.until(exits.collect(), bounds);
        }
        let content =
            self.node(content, Within { end_strings: ends, followers: ends, ..within })?;
        Ok(sequence([content, choice(ends.iter().map(|end| self.fixed(end)))]))
    }

    /// Any token but the node's `exclude_tokens` and `others`.
    pub(super) fn other_token(
        &self,
        fields: &mut Fields<'_>,
        others: impl IntoIterator<Item = TokenId>,
    ) -> Result<Expr> {
        let mut ids = Vec::from_iter(others);
        for token in fields.items("exclude_tokens")? {
            ids.push(self.token(&token)?);
        }
        ids.sort_unstable();
        ids.dedup();
        let ids = ids.into_iter().map(|id| id..=id).collect();
        Ok(Expr::Token(TokenClass { ids, negated: true }))
    }

    fn token_node(&self, value: &Value<'_>) -> Result<TokenId> {
        let mut fields = typed_fields(value, "token")?;
        let token = self.token(&fields.require("token")?)?;
        fields.finish().map(|()| token)
    }

    /// A token by its id, its name or its text.
    pub(super) fn token(&self, value: &Value<'_>) -> Result<TokenId> {
        let vocabulary = self.syntax.vocabulary;
        if value.is_string() {
            let name = value.string()?;
            let token = vocabulary.token_named(&name);
            return token
                .ok_or_else(|| value.pointer.error(CompileErrorKind::UnknownToken { name }));
        }
        let (token, width) = (value.read::<u32>("a token's id or name")?, vocabulary.width());
        if token as usize >= width {
            return Err(value.pointer.error(CompileErrorKind::TokenOutOfRange { token, width }));
        }
        Ok(TokenId(token))
    }
}

/// The fields of a node that can only be of one type, and so need not say it.
pub(super) fn typed_fields<'a>(value: &Value<'a>, kind: &str) -> Result<Fields<'a>> {
    let mut fields = value.fields()?;
    match fields.take("type") {
        Some(given) if given.string()? != kind => Err(given.expected(&format!("{kind:?}"))),
        _ => Ok(fields),
    }
}

pub(super) fn strings(values: Vec<Value<'_>>) -> Result<Vec<String>> {
    values.iter().map(Value::string).collect()
}

/// What an `any_text` node excludes, and its length.
fn text_limits(fields: &mut Fields<'_>) -> Result<(Vec<String>, Bounds)> {
    let mut most = |key| fields.take(key).map(|most| most.count()).transpose();
    let bounds = Bounds { max_chars: most("max_chars")?, max_tokens: most("max_tokens")? };
    Ok((strings(fields.items("excludes")?)?, bounds))
}

fn most(fields: &mut Fields<'_>, key: &str) -> Result<Counts> {
    fields.take(key).map_or(Ok(Counts::ANY), |most| most.count().map(Counts::at_most))
}

fn counts(fields: &mut Fields<'_>) -> Result<Counts> {
    let (min, max) = (fields.require("min")?.count()?, fields.require("max")?);
    let counts = Counts { min, max: if max.text == "-1" { u32::MAX } else { max.count()? } };
    if counts.is_empty() { Err(max.expected("-1, or at least `min`")) } else { Ok(counts) }
}
