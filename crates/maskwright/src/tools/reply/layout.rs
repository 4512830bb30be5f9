//! What the parser looks for in the replies to one request.

use foldhash::HashMap;

use crate::cfg::syntax::Syntax;
use crate::cfg::tags::{Markers, Readings};
use crate::error::CompileError;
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
    pub(super) preamble_begin: Option<Template>,
    pub(super) preamble_end: Template,
    pub(super) answer: Answer,
    pub(super) answer_begin: Option<Template>,
    pub(super) answer_end: Template,
    pub(super) triggers: Vec<Template>,
    /// What begins the first call and each later one, with the index of its form.
    pub(super) first_openers: Vec<(Template, usize)>,
    pub(super) later_openers: Vec<(Template, usize)>,
    pub(super) section_end: Template,
    pub(super) forms: Vec<Form>,
    pub(super) tools: Vec<KnownTool>,
    pub(super) parameter: Option<ParameterTags>,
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
    /// In a family that writes values raw.
    pub(super) readings: Option<Readings>,
}

#[derive(Debug)]
pub(super) struct ParameterTags {
    pub(super) begin: Template,
    /// The second, if there is one, comes before JSON.
    pub(super) key_ends: Vec<Template>,
    pub(super) end: Template,
}

impl Layout {
    pub(super) fn new(
        syntax: &Syntax<'_>,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<Self, CompileError> {
        let markers = &Markers::new(syntax.vocabulary);
        let plan = Plan::new(request, markers)?;
        let family = plan.family;
        let mut tools = Vec::with_capacity(plan.tools.len());
        for tool in &plan.tools {
            let readings = family.parameters.as_ref().map(|style| {
                let values = tool.arguments(syntax, options)?;
                Ok(Readings::new(&values.automaton, style, syntax.lexicon))
            });
            let (name, spelling) = (tool.tool.name().into(), tool.spelling.to_string());
            tools.push(KnownTool { name, spelling, readings: readings.transpose()? });
        }

        let marker_names = std::cell::RefCell::new(HashMap::default());
        let noted = |template: Template| {
            marker_names.borrow_mut().extend(template.markers());
            template
        };
        let fixed = |text: &str| noted(Template::fixed(text, markers));
        let with_placeholders = |texts: &[String]| {
            texts.iter().map(|text| noted(Template::with_placeholders(text, markers))).collect()
        };
        let opener = |(before, form): (&str, usize)| {
            (fixed(before).then(fixed(&family.calls[form].begin)), form)
        };
        let later = |separator| (0..family.calls.len()).map(move |form| (separator, form));
        let reasoning = family.reasoning.as_ref();
        let answer = family.answer.as_ref().filter(|_| plan.may_answer);
        Ok(Self {
            vocabulary: syntax.vocabulary.clone(),
            reasoning: plan.reasoning,
            reasoning_begin: reasoning.map(|wrapper| fixed(&wrapper.begin)),
            reasoning_end: fixed(reasoning.map_or("", |wrapper| &wrapper.end)),
            preamble_begin: plan.preamble().map(|wrapper| fixed(&wrapper.begin)),
            preamble_end: fixed(plan.preamble().map_or("", |wrapper| &wrapper.end)),
            answer: match plan.response_schema {
                _ if !plan.may_answer => Answer::Forbidden,
                Some(_) => Answer::Json,
                None => Answer::Text,
            },
            answer_begin: answer.map(|wrapper| fixed(&wrapper.begin)),
            answer_end: fixed(answer.map_or("", |wrapper| &wrapper.end)),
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
            parameter: family.parameters.as_ref().map(|style| ParameterTags {
                begin: fixed(&style.begin),
                key_ends: ([&style.after_key].into_iter().chain(&style.after_json_key))
                    .map(|end| fixed(end))
                    .collect(),
                end: fixed(&style.end),
            }),
            marker_names: marker_names.take(),
        })
    }
}
