//! The grammar of the replies that a request allows.

use std::sync::Arc;

use super::family::{CallForm, Wrapper};
use super::plan::{Callable, Plan};
use super::request::{Reasoning, ToolRequest};
use super::template::Template;
use super::tool::{CustomInput, INPUT_KEY};
use crate::cfg::notation;
use crate::cfg::syntax::{Expr, Syntax};
use crate::cfg::tags::{Bounds, Exit, JsonPointer, Writer, choice, optional, repeat, sequence};
use crate::error::CompileError;
use crate::json::options::SchemaOptions;
use crate::json::spelling::Spelling;
use crate::util::counts::Counts;

type Result<T> = std::result::Result<T, CompileError>;

pub(crate) fn constraint(
    syntax: &mut Syntax<'_>,
    request: &ToolRequest,
    options: &SchemaOptions,
) -> Result<Expr> {
    let writer = Writer::new(syntax, options);
    let plan = Plan::new(request, &writer.markers)?;
    Replies { writer, plan: &plan, root: JsonPointer::default() }.reply()
}

struct Replies<'a, 'c> {
    writer: Writer<'a, 'c>,
    plan: &'a Plan<'a>,
    root: JsonPointer,
}

impl Replies<'_, '_> {
    fn reply(&mut self) -> Result<Expr> {
        let (family, max_tokens) = (self.plan.family, self.plan.max_reasoning_tokens);
        let thought = |end| self.text_until(end, Bounds { max_tokens, ..Bounds::default() });
        let reasoning = match (self.plan.reasoning, &family.reasoning) {
            (Reasoning::Off, _) | (_, None) => sequence([]),
            (Reasoning::MayOpen, Some(wrapper)) => {
                let opened = sequence([self.writer.fixed(&wrapper.begin), thought(&wrapper.end)?]);
                let skipped = family.no_reasoning.iter().map(|text| self.writer.fixed(text));
                optional(sequence([self.gap(), choice(skipped.chain([opened]))]))
            }
            (Reasoning::AlreadyOpen, Some(wrapper)) => thought(&wrapper.end)?,
        };
        Ok(sequence([reasoning, self.body()?]))
    }

    fn body(&mut self) -> Result<Expr> {
        let (plan, family) = (self.plan, self.plan.family);
        let calls = if plan.tools.is_empty() { None } else { Some(self.calls()?) };
        let answer = match (plan.response_schema, &family.answer) {
            _ if !plan.may_answer => None,
            (None, None) => return self.text_then(calls),
            (None, Some(wrapper)) => Some(self.wrapped(wrapper)?),
            (Some(schema), _) => {
                let at = self.root.child("response_schema");
                let value =
                    (self.writer.syntax.json(schema, self.writer.options, || at.location()))
                        .map_err(|error| at.enclose(error))?;
                let (begin, end) = plan.answer_frame();
                Some(sequence([
                    self.writer.fixed(begin.unwrap_or_default()),
                    Expr::Json(value),
                    self.writer.fixed(end),
                ]))
            }
        };
        let preamble = plan.preamble().map(|wrapper| self.wrapped(wrapper)).transpose()?;
        let calls = calls.map(|calls| sequence(preamble.map(optional).into_iter().chain([calls])));
        Ok(sequence([self.gap(), choice(answer.into_iter().chain(calls))]))
    }

    /// Free text, in which a trigger starts the calls.
    fn text_then(&self, calls: Option<Expr>) -> Result<Expr> {
        let family = self.plan.family;
        let reasoning = family.reasoning.iter().map(|it| &it.begin).chain(&family.no_reasoning);
        if family.calls_come_first {
            let text = self.writer.free_text(reasoning.map(String::as_str), &self.root)?;
            let text = text.not_starting_with(&family.triggers)?;
            return Ok(choice(calls.into_iter().chain([Expr::Language(text)])));
        }
        let excluded = family.triggers.iter().chain(reasoning).map(String::as_str);
        let text = self.writer.free_text(excluded, &self.root)?;
        let opener = |(section, form): (&str, usize)| [section, &family.calls[form].begin].concat();
        let openers: Vec<_> = self.plan.openers().map(opener).collect();
        let openers = openers.iter().map(String::as_str).collect();
        let mut exits = Vec::from_iter(calls.map(|then| Exit { openers, then }));
        let Some(end) = &family.answer_end else { return text.around(exits, false, &[]) };
        exits.push(Exit { openers: vec![end], then: self.writer.fixed(end) });
        text.until(exits, Bounds::default())
    }

    fn wrapped(&self, wrapper: &Wrapper) -> Result<Expr> {
        Ok(sequence([
            self.writer.fixed(&wrapper.begin),
            self.text_until(&wrapper.end, Bounds::default())?,
        ]))
    }

    fn text_until(&self, end: &str, bounds: Bounds) -> Result<Expr> {
        let text = self.writer.free_text([end], &self.root)?;
        Ok(sequence([text.expr(text.before(&[end])?, bounds), self.writer.fixed(end)]))
    }

    fn gap(&self) -> Expr {
        match self.plan.family.line_feeds {
            0 => sequence([]),
            most => repeat(Expr::Text("\n".into()), Counts::at_most(most.into())),
        }
    }

    fn calls(&mut self) -> Result<Expr> {
        let (plan, family) = (self.plan, self.plan.family);
        let spelling = plan.spelling(&self.writer)?;
        let mut arguments = Vec::with_capacity(plan.tools.len());
        for tool in &plan.tools {
            arguments.push(self.arguments(tool, spelling.as_ref())?);
        }
        let forms = std::iter::repeat_n(arguments, family.calls.len()).zip(&family.calls);
        let call = choice(forms.map(|(arguments, form)| self.call(form, arguments)));
        let call = self.writer.shared(call, &self.root);
        let others = (plan.separator)
            .map(|separator| sequence([self.writer.fixed(separator), call.clone()]))
            .map(|other| repeat(other, Counts::ANY));
        let begin = choice(plan.section_begins.iter().map(|begin| self.writer.fixed(begin)));
        let end = self.writer.fixed(&family.section.end);
        Ok(sequence([begin, call].into_iter().chain(others).chain([end])))
    }

    fn call(&mut self, form: &CallForm, arguments: Vec<Expr>) -> Expr {
        let mut after_name = self.one_of(&form.after_name);
        if form.after_name.len() > 1 {
            after_name = self.writer.shared(after_name, &self.root);
        }
        let tools = self.plan.tools.iter().zip(arguments).map(|(tool, arguments)| {
            sequence([Expr::Text(tool.spelling.to_string()), after_name.clone(), arguments])
        });
        let before_name = self.one_of(std::slice::from_ref(&form.before_name));
        sequence([
            self.writer.fixed(&form.begin),
            before_name,
            choice(tools),
            self.one_of(&form.end),
        ])
    }

    fn one_of(&self, texts: &[String]) -> Expr {
        let Writer { markers, syntax, .. } = &self.writer;
        let templates = texts.iter().map(|text| Template::with_placeholders(text, markers));
        choice(templates.map(|template| template.expr(syntax.lexicon)))
    }

    fn arguments(&mut self, tool: &Callable<'_>, spelling: Option<&Arc<Spelling>>) -> Result<Expr> {
        let options = self.writer.options;
        match tool.tool.custom_input() {
            Some(CustomInput::Regex(regex)) => {
                return self.input(tool, spelling, |syntax| notation::regex(syntax, regex));
            }
            Some(CustomInput::Lark(lark)) => {
                return self.input(tool, spelling, |syntax| notation::lark(syntax, lark, options));
            }
            Some(CustomInput::Text) | None => {}
        }
        tool.arguments(&self.writer, spelling).map(Expr::Json)
    }

    /// The one parameter of a custom tool, whose grammar `write` gives.
    fn input(
        &mut self,
        tool: &Callable<'_>,
        spelling: Option<&Arc<Spelling>>,
        write: impl FnOnce(&mut Syntax<'_>) -> Result<Expr>,
    ) -> Result<Expr> {
        let pointer = &tool.pointer("format");
        let style = self.plan.family.style().unwrap_or_default();
        let Some((spelling, [before, after])) = spelling.zip(style.string_frame(INPUT_KEY)) else {
            let open = Expr::Text(format!("{{\"{INPUT_KEY}\":"));
            let space = optional(Expr::Text(" ".into()));
            let text = self.writer.quoted(pointer, write)?;
            return Ok(sequence([open, space, text, Expr::Text("}".into())]));
        };
        let text = match style.has_raw_strings() {
            true => self.writer.unquoted(&style, &spelling.strings, pointer, write)?,
            false => self.writer.quoted(pointer, write)?,
        };
        Ok(sequence([self.writer.fixed(&before), text, self.writer.fixed(&after)]))
    }
}
