//! One walk from the start of a grammar to its end, a token or a word at a time.

use maskwright::{MatchError, Matcher, TokenId};
use rand::Rng;
use rand::rngs::StdRng;
use rand::seq::IndexedRandom;

use super::proposals::{self, Setting};
use crate::speller::Speller;

/// After this many steps, the walk finishes with `Matcher::ending`.
const MAX_STEPS: usize = 1000;
/// Each step draws some random moves and takes the one with the shortest ending. It draws one more
/// for every so many bytes written, so a long text tends to end.
const BYTES_PER_DRAW: usize = 80;
const MAX_DRAWS: usize = 12;
/// How many numbers are proposed before one is written digit by digit.
const NUMBER_TRIES: usize = 200;

type Result<T> = std::result::Result<T, MatchError>;

pub struct Walker<'a> {
    matcher: Matcher,
    speller: &'a Speller<'a>,
    triggers: &'a [String],
    random: &'a mut StdRng,
    text: Vec<u8>,
    /// The text's length when it last ended in a whole number.
    number_end: Option<usize>,
}

impl<'a> Walker<'a> {
    pub fn new(
        matcher: Matcher,
        speller: &'a Speller<'a>,
        triggers: &'a [String],
        random: &'a mut StdRng,
    ) -> Self {
        Self { matcher, speller, triggers, random, text: Vec::new(), number_end: None }
    }

    pub fn run(mut self) -> Result<String> {
        for _ in 0..MAX_STEPS {
            let goes_on = if self.is_in_prose()? { self.prose()? } else { self.syntax()? };
            if !goes_on {
                break;
            }
        }
        for token in self.matcher.ending()? {
            self.take(token)?;
        }
        Ok(String::from_utf8_lossy(&self.text).into_owned())
    }

    /// Strings and free text allow each of these, and hardly any syntax allows them all.
    fn is_in_prose(&mut self) -> Result<bool> {
        let mask = self.matcher.mask()?;
        let allows = |byte: &[u8]| self.speller.prefixes(byte).any(|token| mask.contains(token));
        Ok(b"q~&=".chunks(1).all(allows))
    }

    /// Writes a word, and then may leave the string or free text. `false` ends the walk.
    fn prose(&mut self) -> Result<bool> {
        let needed = self.matcher.tokens_needed()?;
        let has_written = self.write_word(&[" ", "-", ""])?;
        if has_written && (self.matcher.tokens_needed()? < needed || self.random.random_bool(0.4)) {
            return Ok(true);
        }
        if let Some(trigger) = self.triggers.choose(self.random)
            && self.random.random_bool(0.6)
            && self.write_if(trigger, |walker| Ok(!walker.is_in_prose()?))?
        {
            return Ok(true);
        }
        for token in self.matcher.ending()? {
            self.take(token)?;
            if !self.is_in_prose()? {
                return Ok(true);
            }
        }
        Ok(false)
    }

    /// Picks a move, and makes a word or a number of it if it begins one. `false` ends the walk.
    fn syntax(&mut self) -> Result<bool> {
        let moves = self.speller.moves(&mut self.matcher)?;
        let follows_number = self.number_end == Some(self.text.len());
        let setting = Setting::new(&self.text, follows_number, &self.bytes(&moves));
        let Some(token) = self.pick(&moves, &setting)? else { return Ok(false) };
        let previous = self.text.last().copied().unwrap_or(0);
        let is_within = previous.is_ascii_alphanumeric() || b"\"-.".contains(&previous);
        let has_written = match self.speller.byte(token) {
            Some(b'a'..=b'z' | b'A'..=b'Z')
                if previous == b'"' && self.write(proposals::URL)? =>
            {
                true
            }
            Some(b'a'..=b'z') if setting.takes_words() => self.write_word(&[" ", ""])?,
            Some(b'-' | b'0'..=b'9') if !is_within => self.write_number()?,
            Some(byte) if byte.is_ascii_alphanumeric() && previous.is_ascii_alphanumeric() => {
                self.write(&format!(" {}", char::from(byte)))?
            }
            _ => false,
        };
        if !has_written {
            self.take(token)?;
        }
        Ok(!self.matcher.is_stopped())
    }

    /// Of a few random moves, the one that leaves least to write. `None` is to stop.
    fn pick(&mut self, moves: &[TokenId], setting: &Setting) -> Result<Option<TokenId>> {
        let stop = self.matcher.can_stop().then_some(None);
        let options = Vec::from_iter(moves.iter().copied().map(Some).chain(stop));
        let weight = |option: &Option<TokenId>| {
            option.and_then(|token| self.speller.byte(token)).map_or(1.0, |it| setting.weight(it))
        };
        let mut best = (usize::MAX, None);
        for _ in 0..MAX_DRAWS.min(1 + self.text.len() / BYTES_PER_DRAW) {
            let Ok(&Some(token)) = options.choose_weighted(self.random, weight) else {
                return Ok(None);
            };
            self.matcher.accept(token)?;
            let needed = self.matcher.tokens_needed()?;
            self.matcher.rollback(1)?;
            if needed < best.0 {
                best = (needed, Some(token));
            }
        }
        Ok(best.1)
    }

    /// Writes a random word. After another word, the first allowed separator goes before it. If the
    /// word is refused, only its first letter is tried.
    fn write_word(&mut self, separators: &[&str]) -> Result<bool> {
        let word = proposals::word(self.random);
        let follows_word = self.text.last().is_some_and(u8::is_ascii_alphanumeric);
        for separator in if follows_word { separators } else { &[""] } {
            if self.write(&[separator, word].concat())? {
                return Ok(true);
            }
        }
        self.write(&word[..1])
    }

    /// Writes a number that is complete as it stands. Digit by digit, a walk would stray out of
    /// bounds and need an exponent to get back.
    fn write_number(&mut self) -> Result<bool> {
        let is_complete = |walker: &mut Self| {
            let moves = walker.speller.moves(&mut walker.matcher)?;
            let ends_it = |byte: &u8| byte.is_ascii() && !br".eE0123456789\".contains(byte);
            Ok(walker.matcher.can_stop() || walker.bytes(&moves).iter().any(ends_it))
        };
        for _ in 0..NUMBER_TRIES {
            let number = proposals::number(self.random);
            if self.write_if(&number, is_complete)? {
                self.number_end = Some(self.text.len());
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn bytes(&self, moves: &[TokenId]) -> Vec<u8> {
        moves.iter().filter_map(|&token| self.speller.byte(token)).collect()
    }

    fn take(&mut self, token: TokenId) -> Result<()> {
        self.text.extend(self.speller.text(token));
        self.matcher.accept(token).map(drop)
    }

    fn write(&mut self, text: &str) -> Result<bool> {
        self.write_if(text, |_| Ok(true))
    }

    /// Writes all of the text or none. It must be allowed, and `likes` must then return true.
    fn write_if(
        &mut self,
        text: &str,
        likes: impl FnOnce(&mut Self) -> Result<bool>,
    ) -> Result<bool> {
        let start = self.matcher.token_count();
        let fed = self.speller.feed(&mut self.matcher, text.as_bytes())?;
        let is_kept = fed == text.len() && likes(self)?;
        match is_kept {
            true => self.text.extend(text.bytes()),
            false => self.matcher.rollback(self.matcher.token_count() - start)?,
        }
        Ok(is_kept)
    }
}
