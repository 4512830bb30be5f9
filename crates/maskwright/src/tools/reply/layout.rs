//! What the parser looks for in the replies to one request.

use std::sync::Arc;

use foldhash::HashMap;

use crate::cfg::syntax::Syntax;
use crate::cfg::tags::Writer;
use crate::error::CompileError;
use crate::json::automaton::Automaton;
use crate::json::options::SchemaOptions;
use crate::tools::plan::Plan;
use crate::tools::request::{Reasoning, ToolRequest};
use crate::tools::template::Template;
use crate::vocabulary::{TokenId, Vocabulary};

#[derive(Debug)]
pub(super) struct Layout {
    pub(super) vocabulary: Vocabulary,
    /// The markers that the family uses.
    pub(super) marker_names: HashMap<TokenId, String>,
    pub(super) reasoning: Reasoning,
    pub(super) reasoning_begin: Option<Template>,
    pub(super) reasoning_end: Template,
    pub(super) no_reasoning: Option<Template>,
    pub(super) max_reasoning_tokens: Option<u32>,
    pub(super) preamble_begin: Option<Template>,
    pub(super) preamble_end: Template,
    pub(super) answer: Answer,
    pub(super) answer_begin: Option<Template>,
    pub(super) answer_end: Template,
    /// Whether free text, which has no `answer_begin`, needs `answer_end` unless calls follow.
    pub(super) closes_text: bool,
    pub(super) triggers: Vec<Template>,
    pub(super) calls_come_first: bool,
    /// What begins the first call and each later one, with the index of its form.
    pub(super) first_openers: Vec<(Template, usize)>,
    pub(super) later_openers: Vec<(Template, usize)>,
    pub(super) section_end: Template,
    pub(super) forms: Vec<Form>,
    pub(super) tools: Vec<KnownTool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Answer {
    Forbidden,
    Text,
    Json,
}

#[derive(Debug)]
pub(super) struct Form {
    pub(super) name_ends: Vec<Template>,
    pub(super) after_name: Vec<Template>,
    pub(super) end: Vec<Template>,
}

#[derive(Debug)]
pub(super) struct KnownTool {
    pub(super) name: String,
    pub(super) spelling: String,
    /// Of its arguments, in a family that does not write them as JSON.
    pub(super) spelled: Option<Arc<Automaton>>,
}

impl Layout {
    pub(super) fn new(
        syntax: &mut Syntax<'_>,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<Self, CompileError> {
        let writer = Writer::new(syntax, options);
        let (markers, syntax) = (&writer.markers, &*writer.syntax);
        let plan = Plan::new(request, markers)?;
        let (family, spelling) = (plan.family, plan.spelling(&writer)?);
        let mut tools = Vec::with_capacity(plan.tools.len());
        for tool in &plan.tools {
            let spelled = spelling.as_ref().map(|spelling| tool.arguments(&writer, Some(spelling)));
            let spelled = spelled.transpose()?.map(|value| value.automaton);
            let (name, spelling) = (tool.tool.name().into(), tool.spelling.to_string());
            tools.push(KnownTool { name, spelling, spelled });
        }

        let in_arguments = syntax.vocabulary.special_tokens().filter(|(_, token)| {
            spelling.as_ref().is_some_and(|spelling| spelling.markers.contains(token))
        });
        let marker_names = in_arguments.map(|(name, token)| (token, name.to_owned()));
        let marker_names = std::cell::RefCell::new(HashMap::from_iter(marker_names));
        let noted = |template: Template| {
            marker_names.borrow_mut().extend(template.markers());
            template
        };
        let fixed = |text: &str| noted(Template::fixed(text, markers));
        let with_placeholders = |texts: &[String]| {
            texts.iter().map(|text| noted(Template::with_placeholders(text, markers))).collect()
        };
        let opener = |(before, form): (&str, usize)| {
            let before_name = Template::with_placeholders(&family.calls[form].before_name, markers);
            (fixed(before).then(fixed(&family.calls[form].begin)).then(noted(before_name)), form)
        };
        let later = |separator| (0..family.calls.len()).map(move |form| (separator, form));
        let reasoning = family.reasoning.as_ref();
        let (answer_begin, answer_end) = plan.answer_frame();
        Ok(Self {
            vocabulary: syntax.vocabulary.clone(),
            reasoning: plan.reasoning,
            reasoning_begin: reasoning.map(|wrapper| fixed(&wrapper.begin)),
            reasoning_end: fixed(reasoning.map_or("", |wrapper| &wrapper.end)),
            no_reasoning: family.no_reasoning.as_deref().map(fixed),
            max_reasoning_tokens: plan.max_reasoning_tokens,
            preamble_begin: plan.preamble().map(|wrapper| fixed(&wrapper.begin)),
            preamble_end: fixed(plan.preamble().map_or("", |wrapper| &wrapper.end)),
            answer: match plan.response_schema {
                _ if !plan.may_answer => Answer::Forbidden,
                Some(_) => Answer::Json,
                None => Answer::Text,
            },
            answer_begin: answer_begin.filter(|_| plan.may_answer).map(fixed),
            answer_end: fixed(if plan.may_answer { answer_end } else { "" }),
            closes_text: family.answer_end.is_some(),
            calls_come_first: family.calls_come_first,
            triggers: family.triggers.iter().map(|trigger| fixed(trigger)).collect(),
            first_openers: plan.openers().map(opener).collect(),
            later_openers: plan.separator.into_iter().flat_map(later).map(opener).collect(),
            section_end: fixed(&family.section.end),
            forms: Vec::from_iter(family.calls.iter().map(|call| Form {
                name_ends: plan.name_ends(call, markers),
                after_name: with_placeholders(&call.after_name),
                end: with_placeholders(&call.end),
            })),
            tools,
            marker_names: marker_names.take(),
        })
    }
}
