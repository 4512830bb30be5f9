//! Which tokens hold which letters, and how many, so that whole classes of tokens can be found
//! by operations on bitsets.

use std::ops::RangeInclusive;

use super::TokenId;
use super::bits::TokenBits;
use crate::util::byte_set::ByteSet;
use crate::util::cache::Weigh;

/// A letter is an ASCII character, or one of these two.
///
/// Every character beyond ASCII that patterns usually treat like the rest.
pub(crate) const WIDE: u8 = 0x80;
/// The characters that `.` and `\s` single out, and any cut-off one that could be among them.
pub(crate) const WIDE_SPACE: u8 = 0x81;
const LETTER_COUNT: usize = WIDE_SPACE as usize + 1;

const WIDE_SPACES: [RangeInclusive<u32>; 8] = [
    0xA0..=0xA0,
    0x1680..=0x1680,
    0x2000..=0x200A,
    0x2028..=0x2029,
    0x202F..=0x202F,
    0x205F..=0x205F,
    0x3000..=0x3000,
    0xFEFF..=0xFEFF,
];

/// The code points that [`WIDE`] stands for.
pub(crate) fn wide_codes() -> impl Iterator<Item = RangeInclusive<u32>> {
    let starts = [0x80].into_iter().chain(WIDE_SPACES.map(|spaces| spaces.end() + 1));
    let ends = WIDE_SPACES.map(|spaces| spaces.start() - 1).into_iter().chain([char::MAX.into()]);
    starts.zip(ends).map(|(start, end)| start..=end)
}

/// A token's first letter is indexed apart from the later ones, because a word token is most
/// often one space, capital or punctuation mark and then letters of another kind.
#[derive(Debug)]
pub(crate) struct Letters {
    /// By letter. Neither holds a token that is not the start of well-formed UTF-8.
    first: Vec<TokenBits>,
    later: Vec<TokenBits>,
    well_formed: TokenBits,
    first_counts: [usize; LETTER_COUNT],
    later_counts: [usize; LETTER_COUNT],
    /// Each [`WIDE`] character that is whole in some token, with the tokens that hold it.
    wide: Vec<(char, Vec<TokenId>)>,
    /// By token, how many characters begin in it.
    lengths: Vec<u16>,
    /// For each length that occurs, and zero, the tokens that are no longer.
    up_to_length: Vec<(u16, TokenBits)>,
}

impl Letters {
    pub(super) fn new<'t>(width: usize, tokens: impl Iterator<Item = (TokenId, &'t [u8])>) -> Self {
        let empty = TokenBits::new(width.div_ceil(32));
        let (mut first, mut later) =
            (vec![empty.clone(); LETTER_COUNT], vec![empty.clone(); LETTER_COUNT]);
        let (mut well_formed, mut lengths) = (empty.clone(), vec![0; width]);
        let mut of_length = std::collections::BTreeMap::from([(0, empty.clone())]);
        let mut wide = foldhash::HashMap::<_, Vec<_>>::default();
        for (token, bytes) in tokens {
            let whole = bytes.utf8_chunks().next().map_or("", |chunk| chunk.valid());
            whole
                .chars()
                .filter(|&c| letter_of(c) == WIDE)
                .for_each(|c| wide.entry(c).or_default().push(token));
            lengths[token.index()] =
                bytes.iter().filter(|&&byte| byte & 0xC0 != 0x80).count() as u16;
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
        let counts =
            |sets: &[TokenBits]| std::array::from_fn(|letter| sets[letter].as_mask().count());
        Self {
            first_counts: counts(&first),
            later_counts: counts(&later),
            up_to_length: of_length.into_iter().map(accumulate).collect(),
            first,
            later,
            well_formed,
            wide: wide.into_iter().collect(),
            lengths,
        }
    }

    /// How many tokens begin with one of the letters.
    pub(crate) fn first_count(&self, letters: ByteSet) -> usize {
        letters.iter().filter_map(|letter| self.first_counts.get(usize::from(letter))).sum()
    }

    /// How common the letters are past the start of a token.
    pub(crate) fn weight(&self, letters: ByteSet) -> usize {
        letters.iter().filter_map(|letter| self.later_counts.get(usize::from(letter))).sum()
    }

    /// The tokens that begin with one of the letters.
    pub(crate) fn starting_with(&self, letters: ByteSet) -> TokenBits {
        self.without(&self.first, letters)
    }

    /// The tokens that have none but these letters after their first.
    pub(crate) fn continuing_with(&self, letters: ByteSet) -> TokenBits {
        self.without(&self.later, letters)
    }

    fn without(&self, sets: &[TokenBits], kept: ByteSet) -> TokenBits {
        let mut tokens = self.well_formed.clone();
        for (set, _) in sets.iter().zip(0..).filter(|&(_, letter)| !kept.contains(letter)) {
            tokens.combine(set, |left, right| left & !right);
        }
        tokens
    }

    /// Each [`WIDE`] character that is whole in some token, with the tokens that hold it.
    pub(crate) fn wide(&self) -> impl Iterator<Item = (char, &[TokenId])> {
        self.wide.iter().map(|(c, tokens)| (*c, &tokens[..]))
    }

    /// How many characters begin in the token.
    #[inline]
    pub(crate) fn length(&self, token: TokenId) -> u32 {
        self.lengths[token.index()].into()
    }

    pub(crate) fn up_to_length(&self, length: u32) -> &TokenBits {
        &self.up_to_length
            [self.up_to_length.partition_point(|(own, _)| u32::from(*own) <= length) - 1]
            .1
    }

    pub(super) fn size_bytes(&self) -> usize {
        (2 * LETTER_COUNT + 1 + self.up_to_length.len()) * self.well_formed.size_bytes()
            + size_of_val(&self.lengths[..])
            + self
                .wide
                .iter()
                .map(|entry| size_of_val(entry) + entry.1.capacity() * size_of::<TokenId>())
                .sum::<usize>()
    }
}

fn letter_of(c: char) -> u8 {
    match u8::try_from(c) {
        Ok(byte @ ..0x80) => byte,
        _ if WIDE_SPACES.iter().any(|spaces| spaces.contains(&c.into())) => WIDE_SPACE,
        _ => WIDE,
    }
}

/// `None` unless the bytes are well-formed UTF-8, perhaps cut off at the end.
fn letters_of(bytes: &[u8]) -> Option<impl Iterator<Item = u8>> {
    let text = match str::from_utf8(bytes) {
        Ok(text) => text,
        Err(error) if error.error_len().is_none() => bytes.utf8_chunks().next()?.valid(),
        Err(_) => return None,
    };
    let cut_off = Some(&bytes[text.len()..]).filter(|rest| !rest.is_empty()).map(|rest| {
        let mut spaces = WIDE_SPACES.into_iter().flatten().filter_map(char::from_u32);
        if spaces.any(|space| space.encode_utf8(&mut [0; 4]).as_bytes().starts_with(rest)) {
            WIDE_SPACE
        } else {
            WIDE
        }
    });
    Some(text.chars().map(letter_of).chain(cut_off))
}
