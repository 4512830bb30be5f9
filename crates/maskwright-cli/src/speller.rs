//! Converts between text and the tokens of any vocabulary, without the model's own encoder.

use std::collections::HashMap;

use maskwright::{MatchError, Matcher, TokenId, Vocabulary};

/// A free string allows thousands of characters beyond ASCII. If all of them were candidates, a
/// random walk would hardly ever pick anything else.
const MAX_CHARACTERS: usize = 64;

pub struct Speller<'v> {
    vocabulary: &'v Vocabulary,
    /// By token: its bytes, or else its name, or else nothing.
    texts: Vec<&'v [u8]>,
    tokens: HashMap<&'v [u8], Vec<TokenId>>,
    longest: usize,
    /// One token for each byte, in the order of the bytes, and then the tokens that have names.
    atoms: Vec<TokenId>,
    /// The tokens for a whole character whose first byte has none, as in SentencePiece.
    characters: Vec<TokenId>,
}

impl<'v> Speller<'v> {
    pub fn new(vocabulary: &'v Vocabulary) -> Self {
        let ids = (0..vocabulary.width() as u32).map(TokenId);
        let mut texts =
            Vec::from_iter(ids.clone().map(|id| vocabulary.token_bytes(id).unwrap_or(&[])));
        let mut named = Vec::new();
        for (name, token) in vocabulary.special_tokens() {
            if texts[token.index()].is_empty() {
                texts[token.index()] = name.as_bytes();
            }
            named.extend((!texts[token.index()].trim_ascii().is_empty()).then_some(token));
        }
        let mut tokens: HashMap<_, Vec<_>> = HashMap::new();
        ids.clone()
            .zip(&texts)
            .for_each(|(token, &text)| tokens.entry(text).or_default().push(token));
        let bytes = (0..=u8::MAX).filter_map(|byte| Some(tokens.get(&[byte][..])?[0]));
        let atoms = bytes.chain(named).collect();
        let is_character = |text: &[u8]| {
            str::from_utf8(text).is_ok_and(|text| text.parse::<char>().is_ok())
                && !tokens.contains_key(&text[..1])
        };
        let characters = ids.filter(|token| is_character(texts[token.index()])).collect();
        let longest = texts.iter().map(|text| text.len()).max().unwrap_or(0);
        Self { vocabulary, texts, tokens, longest, atoms, characters }
    }

    /// A special token is spelled by its name.
    pub fn text(&self, token: TokenId) -> &'v [u8] {
        self.texts[token.index()]
    }

    /// What the token writes, if that is one byte.
    pub fn byte(&self, token: TokenId) -> Option<u8> {
        let &[byte] = self.text(token) else { return None };
        Some(byte)
    }

    pub fn stops(&self, token: TokenId) -> bool {
        self.vocabulary.stop_tokens().contains(&token)
    }

    /// The tokens that `text` begins with, longest first.
    pub fn prefixes(&self, text: &[u8]) -> impl Iterator<Item = TokenId> {
        let lengths = (1..=self.longest.min(text.len())).rev();
        lengths.filter_map(|length| self.tokens.get(&text[..length])).flatten().copied()
    }

    /// Accepts the longest allowed token for as long as there is one, and returns how many bytes
    /// of the text that took.
    pub fn feed(&self, matcher: &mut Matcher, text: &[u8]) -> Result<usize, MatchError> {
        let mut fed = 0;
        'text: while !matcher.is_stopped() {
            for token in self.prefixes(&text[fed..]) {
                if matcher.accept(token)? {
                    fed += self.text(token).len();
                    continue 'text;
                }
            }
            break;
        }
        Ok(fed)
    }

    /// The smallest steps that go on from here: single bytes or characters and named tokens, or any
    /// tokens if the grammar wants whole ones. Whitespace is left out if nothing new is allowed after it.
    pub fn moves(&self, matcher: &mut Matcher) -> Result<Vec<TokenId>, MatchError> {
        let all = self.steps(matcher)?;
        let is_space = |token| self.byte(token).is_some_and(|byte| byte.is_ascii_whitespace());
        let mut moves = Vec::new();
        for &token in &all {
            let could_stop = matcher.can_stop();
            if is_space(token) && matcher.accept(token)? {
                let is_idle = (could_stop || !matcher.can_stop())
                    && self.steps(matcher)?.iter().all(|next| all.contains(next));
                matcher.rollback(1)?;
                moves.extend((!is_idle).then_some(token));
            } else {
                moves.push(token);
            }
        }
        let is_stuck = !matcher.can_stop() && moves.iter().all(|&token| is_space(token));
        Ok(if is_stuck { all } else { moves })
    }

    fn steps(&self, matcher: &mut Matcher) -> Result<Vec<TokenId>, MatchError> {
        let (can_stop, mask) = (matcher.can_stop(), matcher.mask()?);
        let goes_on = |&token: &TokenId| mask.contains(token) && !(can_stop && self.stops(token));
        let mut atoms = Vec::from_iter(self.atoms.iter().copied().filter(goes_on));
        let characters = self.characters.iter().copied().filter(goes_on);
        if characters.clone().nth(MAX_CHARACTERS).is_none() {
            atoms.extend(characters);
        }
        Ok(if atoms.is_empty() { mask.iter().filter(goes_on).collect() } else { atoms })
    }
}
