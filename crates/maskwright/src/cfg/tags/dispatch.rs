//! The nodes that choose among tags: after a trigger in free text, or with a separator.

use foldhash::HashSet;

use super::compose::{choice, group, one_token, optional, repeat, sequence};
use super::fields::{Fields, JsonPointer, Value};
use super::free_text::Exit;
use super::nodes::{Begin, Within, strings, typed_fields};
use super::writer::Writer;
use crate::cfg::syntax::Expr;
use crate::error::CompileError;
use crate::util::counts::Counts;

type Result<T> = std::result::Result<T, CompileError>;

struct Tag {
    begin: Begin,
    whole: Expr,
    pointer: JsonPointer,
}

#[derive(Clone, Copy, Default)]
struct Flags {
    /// The text begins with a tag.
    at_least_one: bool,
    /// The text ends with its first tag.
    stop_after_first: bool,
}

impl Flags {
    fn read(fields: &mut Fields<'_>) -> Result<Self> {
        Ok(Self {
            at_least_one: fields.flag("at_least_one")?.unwrap_or(false),
            stop_after_first: fields.flag("stop_after_first")?.unwrap_or(false),
        })
    }

    /// `first` is any one tag, and `free` is text with tags in it.
    fn apply(self, first: Expr, free: Expr) -> Expr {
        match (self.at_least_one, self.stop_after_first) {
            (true, true) => first,
            (true, false) => sequence([first, free]),
            (false, _) => free,
        }
    }
}

impl Writer<'_, '_> {
    pub(super) fn legacy(
        &mut self,
        structures: &Value<'_>,
        envelope: &mut Fields<'_>,
    ) -> Result<Expr> {
        let mut tags = Vec::new();
        for structure in structures.items()? {
            let mut fields = structure.fields()?;
            let (begin, end) =
                (fields.require("begin")?.string()?, fields.require("end")?.string()?);
            let schema = fields.require("schema")?;
            let text = if schema.is_string() { schema.string()? } else { schema.text.to_owned() };
            let value = self
                .syntax
                .json(&text, self.options, || schema.pointer.location())
                .map_err(|error| schema.pointer.enclose(error))?;
            let whole = sequence([self.fixed(&begin), Expr::Json(value), self.fixed(&end)]);
            tags.push(Tag { begin: Begin::Text(begin), whole, pointer: structure.pointer });
            fields.finish()?;
        }
        self.triggered(tags, envelope, Within::default())
    }

    pub(super) fn triggered_tags(
        &mut self,
        fields: &mut Fields<'_>,
        within: Within<'_>,
    ) -> Result<Expr> {
        let tags = self.tags(fields, within)?;
        self.triggered(tags, fields, within)
    }

    fn triggered(
        &mut self,
        tags: Vec<Tag>,
        fields: &mut Fields<'_>,
        within: Within<'_>,
    ) -> Result<Expr> {
        let triggers = fields.require("triggers")?.items()?;
        let triggers = triggers.iter().map(trigger).collect::<Result<Vec<_>>>()?;
        let (excludes, flags) = (strings(fields.items("excludes")?)?, Flags::read(fields)?);

        let known: HashSet<_> = triggers.iter().map(String::as_str).collect();
        let mut lengths: Vec<_> = triggers.iter().map(String::len).collect();
        lengths.sort_unstable();
        lengths.dedup();
        let with_trigger = |tag: Tag| {
            let begin = if let Begin::Text(begin) = &tag.begin { begin } else { "" };
            let mut found = lengths.iter().filter_map(|&length| known.get(begin.get(..length)?));
            match (found.next(), found.next()) {
                (Some(&trigger), None) => Ok((trigger, (trigger, tag.whole))),
                _ => Err(tag.pointer.child("begin").invalid("must start with exactly one trigger")),
            }
        };
        let mut exits = Vec::new();
        for tags in
            group(tags.into_iter().map(with_trigger).collect::<Result<Vec<_>>>()?.into_iter())
        {
            let openers = vec![tags[0].0];
            let tags = choice(tags.into_iter().map(|tag| tag.1));
            exits.push(Exit { openers, then: self.shared(tags, &fields.pointer) });
        }
        let excluded = triggers.iter().chain(&excludes).map(String::as_str);
        let text = self.free_text(excluded.chain(within.end_strings.to_vec()), &fields.pointer)?;
        let first = choice(exits.iter().map(|exit| exit.then.clone()));
        Ok(flags.apply(first, text.around(exits, !flags.stop_after_first, within.followers)?))
    }

    pub(super) fn dispatch(&mut self, fields: &mut Fields<'_>, within: Within<'_>) -> Result<Expr> {
        let (triggers, contents): (Vec<_>, Vec<_>) =
            self.rules(fields, within)?.into_iter().unzip();
        let triggers = triggers.iter().map(trigger).collect::<Result<Vec<_>>>()?;
        let (excludes, resumes) = (strings(fields.items("excludes")?)?, fields.flag("loop")?);
        let exits = triggers.iter().zip(contents).map(|(trigger, content)| Exit {
            openers: vec![trigger],
            then: sequence([self.fixed(trigger), content]),
        });
        let excluded = triggers.iter().chain(&excludes).map(String::as_str);
        let text = self.free_text(excluded, &fields.pointer)?;
        text.around(exits.collect(), resumes.unwrap_or(true), within.followers)
    }

    pub(super) fn token_triggered_tags(
        &mut self,
        fields: &mut Fields<'_>,
        within: Within<'_>,
    ) -> Result<Expr> {
        let triggers = fields.require("trigger_tokens")?.items()?;
        let triggers =
            triggers.iter().map(|token| self.token(token)).collect::<Result<HashSet<_>>>()?;
        let checked = |tag: Tag| match tag.begin {
            Begin::Token(token) if triggers.contains(&token) => Ok(tag.whole),
            _ => Err(tag.pointer.child("begin").invalid("must be one of the trigger tokens")),
        };
        let tags =
            self.tags(fields, within)?.into_iter().map(checked).collect::<Result<Vec<_>>>()?;
        let tag = self.shared(choice(tags), &fields.pointer);
        let other = self.other_token(fields, triggers.into_iter().chain(within.end_token))?;
        let flags = Flags::read(fields)?;
        Ok(flags.apply(tag.clone(), free_tokens(other, tag, !flags.stop_after_first)))
    }

    pub(super) fn token_dispatch(
        &mut self,
        fields: &mut Fields<'_>,
        within: Within<'_>,
    ) -> Result<Expr> {
        let (mut triggers, mut exits) = (Vec::new(), Vec::new());
        for (trigger, content) in self.rules(fields, within)? {
            let trigger = self.token(&trigger)?;
            triggers.push(trigger);
            exits.push(sequence([one_token(trigger), content]));
        }
        let other = self.other_token(fields, triggers)?;
        Ok(free_tokens(other, choice(exits), fields.flag("loop")?.unwrap_or(true)))
    }

    pub(super) fn tags_with_separator(
        &mut self,
        fields: &mut Fields<'_>,
        within: Within<'_>,
    ) -> Result<Expr> {
        let tags = self.tags(fields, within)?.into_iter().map(|tag| tag.whole);
        let mut list = self.shared(choice(tags), &fields.pointer);
        let separator = self.fixed(&fields.require("separator")?.string()?);
        let flags = Flags::read(fields)?;
        if !flags.stop_after_first {
            list = sequence([list.clone(), repeat(sequence([separator, list]), Counts::ANY)]);
        }
        Ok(if flags.at_least_one { list } else { optional(list) })
    }

    fn tags(&mut self, fields: &mut Fields<'_>, within: Within<'_>) -> Result<Vec<Tag>> {
        let tag = |value: Value<'_>| {
            let mut fields = typed_fields(&value, "tag")?;
            let (begin, whole) = self.tag(&mut fields, within)?;
            fields.finish().map(|()| Tag { begin, whole, pointer: value.pointer })
        };
        fields.require("tags")?.items()?.into_iter().map(tag).collect()
    }

    /// Each trigger with its content.
    fn rules<'a>(
        &mut self,
        fields: &mut Fields<'a>,
        within: Within<'_>,
    ) -> Result<Vec<(Value<'a>, Expr)>> {
        let rule = |rule: Value<'a>| {
            let [trigger, content] = <[_; 2]>::try_from(rule.items()?)
                .map_err(|_| rule.expected("a trigger and a format"))?;
            Ok((trigger, self.node(&content, within)?))
        };
        fields.require("rules")?.items()?.into_iter().map(rule).collect()
    }
}

fn trigger(value: &Value<'_>) -> Result<String> {
    let trigger = value.string()?;
    if trigger.is_empty() { Err(value.expected("a string that is not empty")) } else { Ok(trigger) }
}

/// Any number of `other` tokens with an optional exit, or if they `resume`, with any number of exits.
fn free_tokens(other: Expr, exit: Expr, resume: bool) -> Expr {
    match resume {
        true => repeat(choice([other, exit]), Counts::ANY),
        false => sequence([repeat(other, Counts::ANY), optional(exit)]),
    }
}
