//! One walk from the start of a grammar to its end, a byte or a word at a time.

use maskwright::{MatchError, Matcher};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::place::Place;
use super::proposals;
use crate::bytewise;
use crate::failure::Failure;

/// Past this many bytes, the walk takes the matcher's own ending whole.
const MAX_WANDER_BYTES: usize = 2000;
/// How far a string may overrun its wanted length before the ending finishes it.
const MAX_OVERRUN_BYTES: usize = 48;
/// How many numbers are proposed before one is written digit by digit.
const NUMBER_TRIES: usize = 200;

pub struct Walker<'r> {
    matcher: Matcher,
    random: &'r mut StdRng,
    text: Vec<u8>,
    place: Place,
    /// How long the open string, or else the next one, should be.
    wanted_length: usize,
}

impl<'r> Walker<'r> {
    /// The matcher's tokens must be single bytes.
    pub fn new(matcher: Matcher, random: &'r mut StdRng) -> Self {
        Self { matcher, random, text: Vec::new(), place: Place::default(), wanted_length: 0 }
    }

    pub fn run(mut self) -> Result<String, Failure> {
        while !self.matcher.can_stop() && self.text.len() < MAX_WANDER_BYTES && self.step()? {}
        let ending = self.ending().ok();
        self.text.extend(ending.iter().flatten());
        let text = String::from_utf8_lossy(&self.text).into_owned();
        if ending.is_some() { Ok(text) } else { Err(Failure::NoEnding { text }) }
    }

    /// Writes at least one byte, or returns `false`.
    fn step(&mut self) -> Result<bool, MatchError> {
        let mut allowed = bytewise::allowed(&mut self.matcher)?;
        let Some(length) = self.place.string else {
            self.wanted_length = self.random.random_range(3..14);
            allowed.retain(|byte| !byte.is_ascii_whitespace());
            let Some(byte) = self.pick(&allowed) else { return Ok(false) };
            let starts_number =
                self.place.is_between_values() && matches!(byte, b'-' | b'0'..=b'9');
            return Ok(starts_number && self.write_number()? || self.write(&[byte])?);
        };
        if length == 0 && !allowed.contains(&b' ') && self.write(proposals::URL)? {
            return Ok(true);
        }
        let long_enough = length >= self.wanted_length;
        Ok(long_enough && (self.write(b"\"")? || self.wind_up_string(length)?)
            || self.write_word(&allowed)?
            || self.write_any(&allowed)?)
    }

    /// Steers a string that cannot close yet by the matcher's ending. An ending's letters and
    /// digits are always the same ones, so they are left to chance for as long as that may work.
    fn wind_up_string(&mut self, length: usize) -> Result<bool, MatchError> {
        let ending = self.ending()?;
        let missing = &ending[..self.place.rest_of_string(&ending)];
        if length > self.wanted_length + MAX_OVERRUN_BYTES {
            return Ok(!missing.is_empty() && self.write(missing)?);
        }
        if missing.len() > self.wanted_length {
            self.wanted_length = length + missing.len() - 1;
        }
        match missing.first() {
            Some(&mark) if b"@.:".contains(&mark) => self.write(&[mark]),
            _ => Ok(false),
        }
    }

    fn ending(&mut self) -> Result<Vec<u8>, MatchError> {
        Ok(self.matcher.ending()?.iter().map(|token| token.0 as u8).collect())
    }

    fn write_word(&mut self, allowed: &[u8]) -> Result<bool, MatchError> {
        let after_word = self.place.previous.is_ascii_lowercase();
        let separator = b" -_.".iter().find(|byte| after_word && allowed.contains(byte));
        let word = proposals::word(self.random).bytes();
        self.write(&Vec::from_iter(separator.copied().into_iter().chain(word)))
    }

    /// Writes a number that is complete as it stands, and what ends it. Digit by digit, a walk
    /// would stray out of bounds and need an exponent to get back.
    fn write_number(&mut self) -> Result<bool, MatchError> {
        for _ in 0..NUMBER_TRIES {
            let number = proposals::number(self.random).into_bytes();
            let Some(mut after) = self.after(&number)? else { continue };
            let mut closers = bytewise::allowed(&mut after)?;
            closers.retain(|byte| b",]}".contains(byte));
            if after.can_stop() || !closers.is_empty() {
                self.write(&number)?;
                self.write_any(&closers)?;
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn write_any(&mut self, choices: &[u8]) -> Result<bool, MatchError> {
        self.pick(choices).map_or(Ok(false), |byte| self.write(&[byte]))
    }

    fn pick(&mut self, choices: &[u8]) -> Option<u8> {
        let weight = |&byte: &u8| proposals::weight(byte, &self.place, self.text.len());
        choices.choose_weighted(self.random, weight).ok().copied()
    }

    /// Writes all of the bytes, or none.
    fn write(&mut self, bytes: &[u8]) -> Result<bool, MatchError> {
        let Some(matcher) = self.after(bytes)? else { return Ok(false) };
        self.matcher = matcher;
        self.text.extend(bytes);
        bytes.iter().for_each(|&byte| self.place.advance(byte));
        Ok(true)
    }

    /// The matcher as it would be after these bytes, if it allows them.
    fn after(&self, bytes: &[u8]) -> Result<Option<Matcher>, MatchError> {
        let mut matcher = self.matcher.clone();
        Ok((bytewise::feed(&mut matcher, bytes)? == bytes.len()).then_some(matcher))
    }
}
