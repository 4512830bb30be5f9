//! An inverted index from characters to the tokens that contain them, and from lengths to tokens.
//!
//! With it, a set such as "the tokens that are at most 8 lowercase letters" takes a few operations
//! on bitsets and no walk of the trie. `mask/lexeme/bulk.rs` is its main user.
//!
//! To keep the index small it has only 130 *letters*: the 128 ASCII characters, [`NON_ASCII`] and
//! [`NON_ASCII_SPACE`]. A set of letters is a [`ByteSet`].
//!
//! Invariants:
//! - A token is indexed by letter only if it is valid UTF-8, perhaps cut off at the end.
//! - A token's *length* is the number of characters that begin in it. JSON escapes are not decoded,
//!   so `\n` written as two bytes has length 2.

use std::ops::RangeInclusive;
use std::sync::Arc;

use super::TokenId;
use super::bits::{TokenBits, TokenSet};
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;

/// The letter for every non-ASCII character other than [`NON_ASCII_SPACE`].
pub(crate) const NON_ASCII: u8 = 0x80;
/// The letter for the non-ASCII spaces and line ends, which `.` and `\s` treat specially. It also
/// stands for a cut-off UTF-8 sequence that could be one of them.
pub(crate) const NON_ASCII_SPACE: u8 = 0x81;
const LETTER_COUNT: usize = NON_ASCII_SPACE as usize + 1;

const NON_ASCII_SPACES: [RangeInclusive<u32>; 9] = [
    0x85..=0x85,
    0xA0..=0xA0,
    0x1680..=0x1680,
    0x2000..=0x200A,
    0x2028..=0x2029,
    0x202F..=0x202F,
    0x205F..=0x205F,
    0x3000..=0x3000,
    0xFEFF..=0xFEFF,
];

/// The code points that [`NON_ASCII`] stands for.
pub(crate) fn non_ascii_codes() -> impl Iterator<Item = RangeInclusive<u32>> {
    let starts = [0x80].into_iter().chain(NON_ASCII_SPACES.map(|spaces| spaces.end() + 1));
    let ends =
        NON_ASCII_SPACES.map(|spaces| spaces.start() - 1).into_iter().chain([char::MAX.into()]);
    starts.zip(ends).map(|(start, end)| start..=end)
}

/// A token's first letter is indexed apart from its later ones, because a typical token is a space,
/// a capital or a punctuation mark followed by letters of another kind.
#[derive(Debug)]
pub(crate) struct LetterIndex {
    first: Postings,
    later: Postings,
    /// The tokens that are indexed by letter.
    well_formed: TokenBits,
    /// Each [`NON_ASCII`] character that is whole in some token, with the tokens that hold it.
    non_ascii: Vec<(char, Vec<TokenId>)>,
    /// By token, how many characters begin in it.
    lengths: Vec<u16>,
    /// For zero and each length that occurs, in order: the tokens of at most that length.
    up_to_length: Vec<(u16, TokenBits)>,
}

/// For each letter, the tokens that hold it.
#[derive(Debug)]
struct Postings {
    /// By letter, how many those are.
    counts: [usize; LETTER_COUNT],
    /// First the unions for `a-z`, `A-Z` and `0-9`, which patterns usually take whole, and then one
    /// set for each letter.
    sets: Vec<(ByteSet, Arc<TokenSet>)>,
}

impl Postings {
    fn new(by_letter: Vec<TokenBits>) -> Self {
        let ranges = [b'a'..=b'z', b'A'..=b'Z', b'0'..=b'9']
            .into_iter()
            .chain((0..LETTER_COUNT as u8).map(|letter| letter..=letter));
        let set = |letters: RangeInclusive<u8>| {
            let mut bits = TokenBits::new(by_letter[0].0.len());
            letters.clone().for_each(|letter| {
                bits.combine(&by_letter[usize::from(letter)], |left, right| left | right)
            });
            (letters.collect(), TokenSet::new(None, bits.as_mask().iter().collect(), bits.0.len()))
        };
        Self {
            counts: std::array::from_fn(|letter| by_letter[letter].as_mask().count()),
            sets: ranges.map(set).collect(),
        }
    }

    fn count(&self, letters: ByteSet) -> usize {
        letters.iter().filter_map(|letter| self.counts.get(usize::from(letter))).sum()
    }

    /// Adds to `tokens` those that hold any of `letters`, or removes them unless `is_member`.
    fn set_in(&self, mut letters: ByteSet, tokens: &mut TokenBits, is_member: bool) {
        for (own, set) in &self.sets {
            if (*own - letters).is_empty() {
                letters = letters - *own;
                match &**set {
                    TokenSet::Dense(bits) if is_member => {
                        tokens.combine(bits, |left, right| left | right)
                    }
                    TokenSet::Dense(bits) => tokens.combine(bits, |left, right| left & !right),
                    TokenSet::Sparse(few) => {
                        few.iter().for_each(|token| token.set_in(&mut tokens.0, is_member))
                    }
                }
            }
        }
    }

    fn size_bytes(&self) -> usize {
        self.sets.iter().map(|(_, set)| set.size_bytes()).sum()
    }
}

impl LetterIndex {
    pub(super) fn new<'t>(width: usize, tokens: impl Iterator<Item = (TokenId, &'t [u8])>) -> Self {
        let empty = TokenBits::new(width.div_ceil(32));
        let (mut first, mut later) =
            (vec![empty.clone(); LETTER_COUNT], vec![empty.clone(); LETTER_COUNT]);
        let (mut well_formed, mut lengths) = (empty.clone(), vec![0; width]);
        let mut of_length = std::collections::BTreeMap::from([(0, empty.clone())]);
        let mut non_ascii = foldhash::HashMap::<_, Vec<_>>::default();
        for (token, bytes) in tokens {
            let whole = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            whole
                .chars()
                .filter(|&c| letter_of(c) == NON_ASCII)
                .for_each(|c| non_ascii.entry(c).or_default().push(token));
            lengths[token.index()] = length_of(bytes) as u16;
            of_length.entry(lengths[token.index()]).or_insert_with(|| empty.clone()).insert(token);
            for (position, letter) in letters_of(bytes).into_iter().flatten().enumerate() {
                (if position == 0 { &mut first } else { &mut later })[usize::from(letter)]
                    .insert(token);
                well_formed.insert(token);
            }
        }
        let mut shorter = empty;
        let accumulate = |(length, tokens): (u16, TokenBits)| {
            shorter.combine(&tokens, |left, right| left | right);
            (length, shorter.clone())
        };
        Self {
            up_to_length: of_length.into_iter().map(accumulate).collect(),
            first: Postings::new(first),
            later: Postings::new(later),
            well_formed,
            non_ascii: non_ascii.into_iter().collect(),
            lengths,
        }
    }

    /// How many tokens begin with one of the letters.
    pub(crate) fn first_count(&self, letters: ByteSet) -> usize {
        self.first.count(letters)
    }

    /// How common the letters are: the sum, over each, of the tokens that hold it after their first
    /// letter.
    pub(crate) fn weight(&self, letters: ByteSet) -> usize {
        self.later.count(letters)
    }

    /// The tokens that begin with one of the letters.
    pub(crate) fn starting_with(&self, letters: ByteSet) -> TokenBits {
        let mut tokens = TokenBits::new(self.well_formed.0.len());
        self.first.set_in(letters, &mut tokens, true);
        tokens
    }

    /// The indexed tokens whose letters after the first are all among `letters`.
    pub(crate) fn continuing_with(&self, letters: ByteSet) -> TokenBits {
        let mut tokens = self.well_formed.clone();
        self.later.set_in(ByteSet::ALL - letters, &mut tokens, false);
        tokens
    }

    /// Each [`NON_ASCII`] character that is whole in some token, with the tokens that hold it.
    pub(crate) fn non_ascii(&self) -> impl Iterator<Item = (char, &[TokenId])> {
        self.non_ascii.iter().map(|(c, tokens)| (*c, &tokens[..]))
    }

    /// How many characters begin in the token.
    #[inline]
    pub(crate) fn length(&self, token: TokenId) -> u32 {
        self.lengths[token.index()].into()
    }

    /// The tokens in which at most `length` characters begin.
    pub(crate) fn up_to_length(&self, length: u32) -> &TokenBits {
        &self.up_to_length
            [self.up_to_length.partition_point(|(own, _)| u32::from(*own) <= length) - 1]
            .1
    }

    pub(super) fn size_bytes(&self) -> usize {
        self.first.size_bytes()
            + self.later.size_bytes()
            + (1 + self.up_to_length.len()) * self.well_formed.size_bytes()
            + size_of_val(&self.lengths[..])
            + self
                .non_ascii
                .iter()
                .map(|entry| size_of_val(entry) + entry.1.capacity() * size_of::<TokenId>())
                .sum::<usize>()
    }
}

/// How many characters begin in the bytes.
#[inline]
pub(crate) fn length_of(bytes: &[u8]) -> u32 {
    bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u32
}

fn letter_of(c: char) -> u8 {
    match u8::try_from(c) {
        Ok(byte @ ..0x80) => byte,
        _ if NON_ASCII_SPACES.iter().any(|spaces| spaces.contains(&c.into())) => NON_ASCII_SPACE,
        _ => NON_ASCII,
    }
}

/// The letters of a token. `None` unless it is valid UTF-8, perhaps cut off at the end.
fn letters_of(bytes: &[u8]) -> Option<impl Iterator<Item = u8>> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) if error.error_len().is_none() => bytes.utf8_chunks().next()?.valid(),
        Err(_) => return None,
    };
    let cut_off = Some(&bytes[text.len()..]).filter(|rest| !rest.is_empty()).map(|rest| {
        let mut spaces = NON_ASCII_SPACES.into_iter().flatten().filter_map(char::from_u32);
        if spaces.any(|space| space.encode_utf8(&mut [0; 4]).as_bytes().starts_with(rest)) {
            NON_ASCII_SPACE
        } else {
            NON_ASCII
        }
    });
    Some(text.chars().map(letter_of).chain(cut_off))
}
