//! Follows a reply through its sections.

use std::fmt;
use std::sync::Arc;

use super::input::{Halt, Input};
use super::json::JsonScanner;
use super::layout::{Answer, Layout};
use super::output::{Channel, Output, Reply, ReplyEnd, ReplyEvent};
use super::parameters::ParameterReader;
use crate::cfg::syntax::Syntax;
use crate::cfg::tags::Value;
use crate::error::CompileError;
use crate::json::options::SchemaOptions;
use crate::tools::request::{Reasoning, ToolRequest};
use crate::tools::template::{Fit, Template, fit_text};
use crate::vocabulary::TokenId;

/// Reads one reply into reasoning, content and calls, whole or as it arrives.
///
/// [`Compiler::reply_parser`](crate::Compiler::reply_parser) makes one, and a clone of it is
/// cheap. It checks the reply's frame. That JSON arguments meet their schema is the constraint's
/// work, while arguments in another style are read by their schema, and must meet it.
#[derive(Clone)]
pub struct ReplyParser {
    layout: Arc<Layout>,
    reader: Reader,
    /// A SentencePiece decoder strips a space from the first token alone.
    has_begun: bool,
}

#[derive(Clone, Debug)]
struct Reader {
    state: State,
    input: Input,
    output: Output,
    /// Line feeds that are text only if no marker follows them.
    held_line_feeds: usize,
}

#[derive(Clone, Debug)]
enum State {
    MayReason,
    /// With the count of tokens before the reasoning, to measure it against its budget.
    Reasoning(u32),
    Body,
    Preamble,
    Text,
    JsonAnswer(JsonScanner),
    AnswerEnd,
    /// Free text has ended at a trigger, which is still to be read.
    AfterText,
    FirstCall,
    /// These hold the index of the call's form.
    Name(usize),
    AfterName(usize, ToolIndex),
    JsonArguments(usize, JsonScanner),
    Parameters(usize, Box<ParameterReader>),
    CallEnd(usize),
    NextCall,
    Done,
    Malformed,
}

type ToolIndex = usize;

impl ReplyParser {
    pub(crate) fn new(
        syntax: &mut Syntax<'_>,
        request: &ToolRequest,
        options: &SchemaOptions,
    ) -> Result<Self, CompileError> {
        let layout = Arc::new(Layout::new(syntax, request, options)?);
        let state = match layout.reasoning {
            Reasoning::Off => State::Body,
            Reasoning::MayOpen => State::MayReason,
            Reasoning::AlreadyOpen => State::Reasoning(0),
        };
        let (input, output) = Default::default();
        let reader = Reader { state, input, output, held_line_feeds: 0 };
        Ok(Self { layout, reader, has_begun: false })
    }

    /// Reads the next token, and returns what is now certain. Give it the stop token too, since
    /// some families end a call with one.
    pub fn push(&mut self, token: TokenId) -> Vec<ReplyEvent> {
        let Layout { marker_names, vocabulary, .. } = &*self.layout;
        // Any stop token may follow a finished reply, even one that is a marker of the family.
        if matches!(self.reader.state, State::Done) && vocabulary.stop_tokens().contains(&token) {
            return Vec::new();
        }
        let bytes = match std::mem::replace(&mut self.has_begun, true) {
            true => vocabulary.token_bytes(token),
            false => vocabulary.first_token_bytes(token),
        };
        match marker_names.get(&token) {
            Some(name) => self.reader.input.extend(name.as_bytes(), true),
            None => self.reader.input.extend(bytes.unwrap_or_default(), false),
        }
        self.reader.run(&self.layout)
    }

    /// As [`Self::push`], for text in which special tokens are spelled out. Leave out the stop
    /// token, unless it is one of the family's markers.
    pub fn push_text(&mut self, text: &str) -> Vec<ReplyEvent> {
        self.has_begun |= !text.is_empty();
        self.reader.input.extend_text(text);
        self.reader.run(&self.layout)
    }

    /// [`Reply::is_reasoning_cut`], for a caller that streams. It is set once the reasoning has ended.
    pub fn is_reasoning_cut(&self) -> bool {
        self.reader.output.reply.is_reasoning_cut
    }

    /// Ends the reply. Returns the events that were held back, and the whole of it.
    pub fn finish(mut self) -> (Vec<ReplyEvent>, Reply) {
        self.reader.input.has_ended = true;
        let events = self.reader.run(&self.layout);
        let end = match self.reader.state {
            State::Done => ReplyEnd::Complete,
            State::Malformed => ReplyEnd::Malformed,
            _ => ReplyEnd::CutOff,
        };
        (events, Reply { end, ..self.reader.output.reply })
    }

    /// Reads a whole reply.
    pub fn parse(mut self, tokens: impl IntoIterator<Item = TokenId>) -> Reply {
        tokens.into_iter().for_each(|token| drop(self.push(token)));
        self.finish().1
    }

    /// Reads a whole reply from its [text](Self::push_text).
    pub fn parse_text(mut self, text: &str) -> Reply {
        self.push_text(text);
        self.finish().1
    }
}

impl fmt::Debug for ReplyParser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ReplyParser")
            .field("reply", &self.reader.output.reply)
            .finish_non_exhaustive()
    }
}

impl Reader {
    fn run(&mut self, layout: &Layout) -> Vec<ReplyEvent> {
        loop {
            match self.step(layout) {
                Ok(next) => self.state = next,
                Err(Halt::Malformed) => self.state = State::Malformed,
                Err(Halt::NeedsMore) => return std::mem::take(&mut self.output.events),
            }
        }
    }

    /// Reads to the end of the current state, and returns the next.
    fn step(&mut self, layout: &Layout) -> Result<State, Halt> {
        let input = &mut self.input;
        match self.state {
            State::MayReason => {
                input.skip_line_feeds();
                let opened = layout.reasoning_begin.iter().zip([true]);
                match input.expect(opened.chain(layout.no_reasoning.iter().zip([false]))) {
                    Err(Halt::NeedsMore) if !input.has_ended => Err(Halt::NeedsMore),
                    Ok(true) => Ok(State::Reasoning(input.tokens_read())),
                    _ => Ok(State::Body),
                }
            }
            State::Reasoning(before) => {
                self.text(Channel::Reasoning, std::slice::from_ref(&layout.reasoning_end))?;
                let tokens = self.input.tokens_begun().map(|begun| begun - before);
                self.output.reply.is_reasoning_cut = tokens
                    .zip(layout.max_reasoning_tokens)
                    .is_some_and(|(tokens, most)| tokens >= most);
                self.input.expect([(&layout.reasoning_end, State::Body)])
            }
            State::Body => self.body(layout),
            State::Preamble => {
                self.wrapped(Channel::Content, &layout.preamble_end, State::FirstCall)
            }
            State::Text if layout.answer_begin.is_some() => {
                self.wrapped(Channel::Content, &layout.answer_end, State::Done)
            }
            State::Text => {
                let triggers = if layout.calls_come_first { &[][..] } else { &layout.triggers };
                match self.text(Channel::Content, triggers) {
                    Err(_) if self.input.has_ended && !layout.closes_text => Ok(State::Done),
                    triggered => triggered.and(Ok(State::AfterText)),
                }
            }
            State::AfterText => {
                let end = layout.closes_text.then_some((&layout.answer_end, State::Done));
                input.expect(openers(&layout.first_openers).chain(end))
            }
            State::JsonAnswer(ref mut scanner) => {
                let (text, is_whole) = scanner.take(input);
                self.output.write(Channel::Content, &text);
                if is_whole && Value::parse(&self.output.reply.content).is_ok() {
                    Ok(State::AnswerEnd)
                } else {
                    Err(if is_whole && !input.has_ended {
                        Halt::Malformed
                    } else {
                        Halt::NeedsMore
                    })
                }
            }
            State::AnswerEnd => input.expect([(&layout.answer_end, State::Done)]),
            State::FirstCall => input.expect(openers(&layout.first_openers)),
            State::Name(form) => {
                let tool = self.name(layout, form)?;
                self.input.skip(layout.tools[tool].spelling.len());
                self.output.start_call(&layout.tools[tool].name);
                Ok(State::AfterName(form, tool))
            }
            State::AfterName(form, tool) => {
                input.expect(layout.forms[form].after_name.iter().map(|text| (text, ())))?;
                Ok(match layout.tools[tool].spelled.clone() {
                    Some(values) => State::Parameters(form, Box::new(ParameterReader::new(values))),
                    None => State::JsonArguments(form, JsonScanner::default()),
                })
            }
            State::JsonArguments(form, ref mut scanner) => {
                let (text, is_whole) = scanner.take(input);
                self.output.write(Channel::Arguments, &text);
                is_whole.then_some(State::CallEnd(form)).ok_or(Halt::NeedsMore)
            }
            State::Parameters(form, ref mut reader) => {
                reader.read(&layout.forms[form].end, input, &mut self.output)?;
                self.end_call()
            }
            State::CallEnd(form) => {
                input.expect(layout.forms[form].end.iter().map(|end| (end, ())))?;
                self.end_call()
            }
            State::NextCall => input
                .expect(openers(&layout.later_openers).chain([(&layout.section_end, State::Done)])),
            State::Done if !input.rest().is_empty() => Err(Halt::Malformed),
            State::Done | State::Malformed => {
                input.skip(input.rest().len());
                Err(Halt::NeedsMore)
            }
        }
    }

    fn body(&mut self, layout: &Layout) -> Result<State, Halt> {
        let answer = match layout.answer {
            Answer::Forbidden => None,
            Answer::Text => Some(State::Text),
            Answer::Json => Some(State::JsonAnswer(JsonScanner::default())),
        };
        self.input.skip_line_feeds();
        if self.input.rest().is_empty() && !self.input.has_ended {
            return Err(Halt::NeedsMore);
        }
        let options = (openers(&layout.first_openers))
            .chain(layout.preamble_begin.iter().zip([State::Preamble]))
            .chain(layout.answer_begin.iter().zip(answer.clone()));
        let is_bare = layout.answer_begin.is_none();
        match answer {
            Some(State::Text) if is_bare && !layout.calls_come_first => Ok(State::Text),
            // The reply may have ended in what only looked like the start of a trigger.
            Some(State::Text) if is_bare => match self.input.expect(options) {
                Err(Halt::NeedsMore) if !self.input.has_ended => Err(Halt::NeedsMore),
                Err(_) if self.input.starts_with(&layout.triggers) => Ok(State::FirstCall),
                opened => opened.or(Ok(State::Text)),
            },
            Some(json) if is_bare => match self.input.expect(options) {
                Err(Halt::Malformed) => Ok(json),
                opened => opened,
            },
            _ => self.input.expect(options),
        }
    }

    fn wrapped(&mut self, channel: Channel, end: &Template, next: State) -> Result<State, Halt> {
        self.text(channel, std::slice::from_ref(end))?;
        self.input.expect([(end, next)])
    }

    /// Emits the text before the first of `ends`, less the line feeds at its start and before that end.
    fn text(&mut self, channel: Channel, ends: &[Template]) -> Result<(), Halt> {
        let (text, is_whole) = self.input.take_until(ends);
        let reply = &self.output.reply;
        let so_far = if channel == Channel::Reasoning { &reply.reasoning } else { &reply.content };
        let text = if so_far.is_empty() { text.trim_start_matches('\n') } else { &text };
        let is_last = self.input.has_ended && !is_whole;
        let kept = if is_last { text } else { text.trim_end_matches('\n') };
        if is_last || !kept.is_empty() {
            let held = "\n".repeat(std::mem::take(&mut self.held_line_feeds));
            self.output.write(channel, &(held + kept));
        }
        if is_whole {
            self.held_line_feeds = 0;
            return Ok(());
        }
        self.held_line_feeds += text.len() - kept.len();
        Err(Halt::NeedsMore)
    }

    /// The plan has made sure that only one name can fit, with what follows it.
    fn name(&self, layout: &Layout, form: usize) -> Result<ToolIndex, Halt> {
        let mut halt = Halt::Malformed;
        for (index, tool) in layout.tools.iter().enumerate() {
            let name = fit_text(&tool.spelling, self.input.rest());
            for end in &layout.forms[form].name_ends {
                match if let Fit::Whole(length) = name { self.input.fit(end, length) } else { name }
                {
                    Fit::Whole(_) => return Ok(index),
                    Fit::Partial => halt = Halt::NeedsMore,
                    Fit::No => {}
                }
            }
        }
        Err(halt)
    }

    fn end_call(&mut self) -> Result<State, Halt> {
        let call = self.output.reply.unfinished_call.as_ref();
        if !call.is_some_and(|call| Value::parse(&call.arguments).is_ok_and(|it| it.is_object())) {
            return Err(Halt::Malformed);
        }
        self.output.end_call();
        Ok(State::NextCall)
    }
}

fn openers(all: &[(Template, usize)]) -> impl Iterator<Item = (&Template, State)> {
    all.iter().map(|(opener, form)| (opener, State::Name(*form)))
}
