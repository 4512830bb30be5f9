//! Turns XML-like parameters into a JSON object.

use std::sync::Arc;

use foldhash::HashSet;

use super::input::{Halt, Input};
use super::json::JsonScanner;
use super::layout::ParameterTags;
use super::output::{Channel, Output};
use crate::cfg::tags::{PYTHON_WORDS, Reading, Readings, escape};
use crate::regular::{Dfa, StateId};
use crate::tools::template::Template;

#[derive(Clone, Debug, Default)]
pub(super) struct ParameterReader {
    state: State,
    /// The key or value so far, where it cannot be passed on yet.
    held: String,
    keys: HashSet<String>,
    /// Only undeclared keys can repeat. The first value stands.
    is_repeat: bool,
}

#[derive(Clone, Debug, Default)]
enum State {
    #[default]
    Between,
    Key,
    /// A value that is JSON if it stays within the automaton.
    Undecided(Arc<Dfa>, Option<StateId>),
    String,
    Json(JsonScanner),
    Word,
    End,
}

impl ParameterReader {
    /// Reads one part. Returns whether it was one of `call_ends`.
    pub(super) fn step(
        &mut self,
        (tags, readings): (&ParameterTags, &Readings),
        call_ends: &[Template],
        input: &mut Input,
        output: &mut Output,
    ) -> Result<bool, Halt> {
        let mut json = String::new();
        let result = self.read(tags, readings, call_ends, input, &mut json);
        if !self.is_repeat {
            output.write(Channel::Arguments, &json);
        }
        result
    }

    fn read(
        &mut self,
        tags: &ParameterTags,
        readings: &Readings,
        call_ends: &[Template],
        input: &mut Input,
        json: &mut String,
    ) -> Result<bool, Halt> {
        let value_end = std::slice::from_ref(&tags.end);
        let opens_container = matches!(input.rest().first(), Some(b'[' | b'{'));
        self.state = match &mut self.state {
            State::Between => {
                self.is_repeat = false;
                let ends = call_ends.iter().map(|end| (end, true));
                if input.expect(ends.chain([(&tags.begin, false)]))? {
                    json.push_str(if self.keys.is_empty() { "{}" } else { "}" });
                    return Ok(true);
                }
                State::Key
            }
            State::Key => {
                let key = self.hold_until(&tags.key_ends, input)?;
                let is_json = input.expect(tags.key_ends.iter().zip([false, true]))?;
                let lead = if self.keys.is_empty() { "{" } else { ", " };
                *json = format!("{lead}\"{}\": ", escape(&key));
                let reading = if is_json { &Reading::Json } else { readings.of(Some(&key)) };
                self.is_repeat = !self.keys.insert(key);
                match reading {
                    Reading::String => open_string(json),
                    Reading::Json => State::Word,
                    Reading::Either(looks) => State::Undecided(looks.clone(), looks.start()),
                }
            }
            State::Undecided(looks, at) => {
                let step = |at: Option<StateId>, c| looks.next(at?, looks.class_of(c));
                let first = input.rest().first().map(|&byte| char::from(byte));
                if self.held.is_empty()
                    && opens_container
                    && first.and_then(|c| step(*at, c)).is_some()
                {
                    State::Word
                } else {
                    let (text, is_whole) = input.take_until(value_end);
                    *at = text.chars().fold(*at, step);
                    self.held += &text;
                    match *at {
                        Some(_) if !is_whole => return Err(Halt::NeedsMore),
                        Some(at) if looks.is_accepting(at) => State::Word,
                        _ => open_string(json),
                    }
                }
            }
            State::String => {
                let (text, is_whole) = input.take_until(value_end);
                *json = escape(&(std::mem::take(&mut self.held) + &text));
                if !is_whole {
                    return Err(Halt::NeedsMore);
                }
                json.push('"');
                State::End
            }
            State::Word if self.held.is_empty() && opens_container => {
                State::Json(JsonScanner::default())
            }
            State::Word => {
                let word = self.hold_until(value_end, input)?;
                let respelled = PYTHON_WORDS.iter().find(|python| python.0 == word);
                json.push_str(respelled.map_or(&word, |python| python.1));
                State::End
            }
            State::Json(scanner) => {
                let is_whole;
                (*json, is_whole) = scanner.take(input);
                if !is_whole {
                    return Err(Halt::NeedsMore);
                }
                State::End
            }
            State::End => input.expect([(&tags.end, State::Between)])?,
        };
        Ok(false)
    }

    fn hold_until(&mut self, ends: &[Template], input: &mut Input) -> Result<String, Halt> {
        let (text, is_whole) = input.take_until(ends);
        self.held += &text;
        if is_whole { Ok(std::mem::take(&mut self.held)) } else { Err(Halt::NeedsMore) }
    }
}

fn open_string(json: &mut String) -> State {
    json.push('"');
    State::String
}
