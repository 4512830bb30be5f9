//! What a walk would like to write, for the matcher to allow or refuse.

use rand::Rng;
use rand::seq::IndexedRandom;

use super::place::Place;

const WORDS: [&str; 40] = [
    "amber", "anchor", "birch", "bridge", "cedar", "cloud", "copper", "delta", "dune", "echo",
    "ember", "fern", "field", "garden", "harbor", "island", "ivy", "jade", "kite", "lantern",
    "lemon", "maple", "meadow", "north", "oak", "orbit", "paper", "pine", "quartz", "river",
    "salt", "signal", "stone", "tide", "timber", "valley", "violet", "willow", "winter", "zinc",
];

/// Tried at the start of a string that is not free text.
pub const URL: &[u8] = b"https://example.com/";

/// Past this many bytes, the walk closes whatever it may.
const COMFORTABLE_BYTES: usize = 300;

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

/// How much the walk likes a byte, given where it falls and how long the text already is.
pub fn weight(byte: u8, place: &Place, written: usize) -> f64 {
    if place.string.is_some() {
        return match byte {
            // A timestamp may have these in either case, but people write capitals.
            b't' | b'z' => 0.001,
            b'a'..=b'z' | b'0'..=b'9' => 1.0,
            b'A'..=b'Z' => 0.05,
            b'\\' => LAST_RESORT,
            b' '..=b'~' => 0.01,
            _ => LAST_RESORT,
        };
    }
    // Wanting less at each level is what ends a recursive schema.
    let growth = match written < COMFORTABLE_BYTES {
        true => 0.6_f64.powi(place.brackets.len() as i32).max(LAST_RESORT),
        false => 1e-4,
    };
    match byte {
        b',' if place.brackets.last() == Some(&b'{') => 5.0 * growth,
        b',' | b'[' | b'{' => 3.0 * growth,
        b']' | b'}' if place.is_between_values() => 0.05 / growth,
        b'0'..=b'9' | b'-' | b'.' => 0.1,
        b't' | b'f' | b'n' => 0.4,
        b'e' | b'E' | b'+' => 0.001,
        _ => 1.0,
    }
}
