//! Turns arguments that are not JSON into a JSON object.
//!
//! It runs the same automaton as the constraint, so what it reads back is valid. Where a text has
//! several readings, it passes on what they agree on, and in the end takes the one that the style
//! prefers.

use std::sync::{Arc, Mutex, PoisonError};

use super::input::{Halt, Input};
use super::output::{Channel, Output};
use crate::json::automaton::Automaton;
use crate::json::machine::{Arena, Machine, Scratch, Spelled, Symbol};
use crate::tools::template::Template;
use crate::util::fuel::Fuel;

/// As a matcher's default limit on the work of one step.
const MOVES_PER_BYTE: usize = 20_000_000;

#[derive(Debug)]
pub(super) struct ParameterReader {
    automaton: Arc<Automaton>,
    /// Forking an arena needs `&mut`, and `clone` has only `&self`. Nothing else takes the lock.
    arena: Mutex<Arena>,
    /// The live readings of the text, the preferred one first, each with its JSON not yet emitted.
    readings: Vec<(Spelled, Vec<u8>)>,
}

impl Clone for ParameterReader {
    fn clone(&self) -> Self {
        let arena = Mutex::new(self.arena.lock().unwrap_or_else(PoisonError::into_inner).fork());
        Self { automaton: self.automaton.clone(), arena, readings: self.readings.clone() }
    }
}

impl ParameterReader {
    pub(super) fn new(automaton: Arc<Automaton>) -> Self {
        let mut arena = Arena::default();
        let readings = Vec::from_iter(arena.start_spelled(&automaton, true).zip(Some(Vec::new())));
        Self { automaton, arena: Mutex::new(arena), readings }
    }

    /// Reads the arguments and then one of `call_ends`, or as much of that as has arrived.
    pub(super) fn read(
        &mut self,
        call_ends: &[Template],
        input: &mut Input,
        output: &mut Output,
    ) -> Result<(), Halt> {
        let mut scratch = Scratch::default();
        let result = loop {
            match self.step(call_ends, input, &mut scratch) {
                Ok(false) => {}
                result => break result.map(drop),
            }
        };
        output.write(Channel::Arguments, &self.take_agreed());
        result
    }

    /// Reads one byte, or else the call's end. Returns whether it was that.
    fn step(
        &mut self,
        call_ends: &[Template],
        input: &mut Input,
        scratch: &mut Scratch,
    ) -> Result<bool, Halt> {
        let arena = self.arena.get_mut().unwrap_or_else(PoisonError::into_inner);
        let mut fuel = Fuel(MOVES_PER_BYTE);
        // No look-ahead is needed: fingerprints here only compare readings of one text, whose
        // counters are equal wherever the rest is.
        let mut machine = Machine::new(&self.automaton, arena, scratch, &mut fuel, 0);
        let mut whole = self.readings.iter().filter(|(at, _)| machine.can_end_spelled(at));
        if let Some((at, json)) = whole.next() {
            match input.expect(call_ends.iter().map(|end| (end, ()))) {
                Ok(()) => {
                    let rest = machine.ending_json(at).unwrap_or_default();
                    self.readings = vec![(*at, [&json[..], &rest].concat())];
                    return Ok(true);
                }
                Err(Halt::Malformed) => {}
                Err(Halt::NeedsMore) => return Err(Halt::NeedsMore),
            }
        }
        let &byte = input.rest().first().ok_or(Halt::NeedsMore)?;
        let (mut outcomes, mut readings) = (Vec::new(), Vec::<(Spelled, Vec<u8>)>::new());
        for (at, json) in &mut self.readings {
            machine.step_spelled(at, Symbol::Byte(byte), &mut outcomes);
            let count = outcomes.len();
            for (index, mut next) in outcomes.drain(..).enumerate() {
                if !readings.iter().any(|(other, _)| machine.are_twins(&next, other)) {
                    let mut json =
                        if index + 1 == count { std::mem::take(json) } else { json.clone() };
                    json.extend(machine.take_json(&mut next));
                    readings.push((next, json));
                }
            }
        }
        if readings.is_empty() {
            return Err(Halt::Malformed);
        }
        self.readings = readings;
        input.skip(1);
        Ok(false)
    }

    /// Removes and returns the common prefix of all the readings' JSON, in whole characters.
    fn take_agreed(&mut self) -> String {
        let Some((_, first)) = self.readings.first() else { return String::new() };
        let shared = |(_, json): &(_, Vec<u8>)| {
            first.iter().zip(json).take_while(|(left, right)| left == right).count()
        };
        let length = self.readings[1..].iter().map(shared).min().unwrap_or(first.len());
        let agreed = first[..length].utf8_chunks().next().map_or("", |chunk| chunk.valid());
        let agreed = agreed.to_owned();
        self.readings.iter_mut().for_each(|(_, json)| drop(json.drain(..agreed.len())));
        agreed
    }
}
