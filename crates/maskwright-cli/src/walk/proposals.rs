//! The words, numbers and bytes that a random walk tries. The matcher may refuse any of them.

use rand::Rng;
use rand::seq::IndexedRandom;

const WORDS: [&str; 40] = [
    "amber", "anchor", "birch", "bridge", "cedar", "cloud", "copper", "delta", "dune", "echo",
    "ember", "fern", "field", "garden", "harbor", "island", "ivy", "jade", "kite", "lantern",
    "lemon", "maple", "meadow", "north", "oak", "orbit", "paper", "pine", "quartz", "river",
    "salt", "signal", "stone", "tide", "timber", "valley", "violet", "willow", "winter", "zinc",
];

/// Tried at the start of a string that is not free text.
pub const URL: &str = "https://example.com/";

/// The weight of a byte that is picked only when nothing else is allowed.
const LAST_RESORT: f64 = 1e-9;

pub fn word(random: &mut impl Rng) -> &'static str {
    WORDS.choose(random).expect("there are words")
}

/// A short number of any size up to thousands.
pub fn number(random: &mut impl Rng) -> String {
    let sign = if random.random_bool(0.1) { "-" } else { "" };
    let digits = random.random_range(1..=4);
    let whole = random.random_range(0..10_u32.pow(digits));
    match random.random_bool(0.5) {
        true => format!("{sign}{whole}.{:02}", random.random_range(1..100)),
        false if whole == 0 => "0".into(),
        false => format!("{sign}{whole}"),
    }
}

/// What bears on the choice of the next byte.
pub struct Setting {
    /// The byte before, or 0.
    previous: u8,
    follows_number: bool,
    /// Scales the weight of bytes that add content. It falls with each open bracket, so that
    /// recursive constraints usually end.
    growth: f64,
    lowercase: usize,
    uppercase: usize,
}

impl Setting {
    pub fn new(text: &[u8], follows_number: bool, allowed: &[u8]) -> Self {
        let count = |set: &[u8]| text.iter().filter(|byte| set.contains(byte)).count() as i32;
        Self {
            previous: text.last().copied().unwrap_or(0),
            follows_number,
            growth: 0.6_f64.powi((count(b"([{") - count(b")]}")).clamp(0, 16)),
            lowercase: allowed.iter().filter(|byte| byte.is_ascii_lowercase()).count(),
            uppercase: allowed.iter().filter(|byte| byte.is_ascii_uppercase()).count(),
        }
    }

    /// Whether letters here form a free name, as opposed to selecting one of a few keywords.
    pub fn takes_words(&self) -> bool {
        self.lowercase >= 20
    }

    /// The relative chance that the walk picks this byte.
    pub fn weight(&self, byte: u8) -> f64 {
        let is_caseless = self.lowercase == self.uppercase;
        let is_in_name = self.previous.is_ascii_lowercase() || b"\"@.".contains(&self.previous);
        match byte {
            b'0'..=b'9' | b'.' | b'e' | b'E' if self.follows_number => 1e-4,
            b'0'..=b'9' if self.takes_words() && is_in_name => 0.002,
            b'0'..=b'9' => 0.15,
            b'_' | b'[' if self.takes_words() => 0.02,
            b'a'..=b'z' if self.takes_words() && self.previous.is_ascii_lowercase() => 0.005,
            b'a'..=b'z' if self.takes_words() => 0.05,
            // An exponent, or a timestamp's `t` or `z`, which people write as capitals.
            b'a'..=b'z' if is_caseless && self.lowercase == 1 => LAST_RESORT,
            b'A'..=b'Z' if is_caseless && self.lowercase > 1 => LAST_RESORT,
            b'a'..=b'z' => 0.5,
            b')' | b']' | b'}' if b"([{".contains(&self.previous) => 0.05 / self.growth,
            b')' | b']' | b'}' | b'"' | b';' | b' ' | b'\n' => 1.0,
            b',' => 4.0 * self.growth,
            b'[' | b'{' => 2.0 * self.growth,
            b'\\' => LAST_RESORT,
            b'!'..=b'~' => 0.5 * self.growth,
            _ => LAST_RESORT,
        }
    }
}
