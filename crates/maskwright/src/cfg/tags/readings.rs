//! Whether a raw value is a string or JSON. The constraint and the parser both ask here.
//!
//! Where a key may have either, text that looks like one of the JSON types it allows is that
//! type, and is not offered as a string. So whatever is read back is what was validated.

use std::sync::Arc;

use foldhash::HashMap;

use super::style::Style;
use crate::json::automaton::{Automaton, Object, SlotId};
use crate::lexeme::{Lexicon, Literals};
use crate::regular::Dfa;
use crate::util::byte_set::ByteSet;

/// The words that some templates print for JSON's.
pub(crate) const PYTHON_WORDS: [(&str, &str); 3] =
    [("None", "null"), ("True", "true"), ("False", "false")];

/// By a value's first byte, a pattern for what looks like its type.
const LOOKS: [(u8, &str); 6] = [
    (b'n', "null"),
    (b't', "true"),
    (b'f', "false"),
    (b'0', r"-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?"),
    (b'[', r"\[[^]*"),
    (b'{', r"\{[^]*"),
];

#[derive(Clone, Debug)]
pub(crate) enum Reading {
    String,
    Json,
    /// JSON if it is in this language, and otherwise a string.
    Either(Arc<Dfa>),
}

/// How the value of each of a schema's parameters is read.
#[derive(Clone, Debug)]
pub(crate) struct Readings {
    /// Only keys that are not read as `others` are.
    by_key: HashMap<String, Reading>,
    others: Reading,
}

impl Readings {
    pub(crate) fn new(automaton: &Automaton, style: &Style, lexicon: &Lexicon) -> Self {
        let mut readings = Self { by_key: HashMap::default(), others: Reading::String };
        if style.after_json_key.is_some() {
            return readings;
        }
        let mut firsts: HashMap<Option<String>, ByteSet> = HashMap::default();
        let objects = || automaton.node(automaton.root).objects.iter();
        // An undeclared key of one alternative may be a declared key of another.
        let has_undeclared = objects().any(|&id| offers_undeclared_keys(automaton.object(id)));
        for object in objects().map(|&id| automaton.object(id)) {
            let names = unspell(&object.names);
            for &slot in offered_slots(object) {
                let key = (!has_undeclared).then(|| names[slot.index()].clone());
                let first = firsts.entry(key).or_default();
                object
                    .keys
                    .choices(slot)
                    .for_each(|value| *first |= automaton.node(value.node).first);
            }
        }
        for (key, first) in firsts {
            match (key, Reading::new(first, style, lexicon)) {
                (_, Reading::String) => {}
                (Some(key), reading) => _ = readings.by_key.insert(key, reading),
                (None, reading) => readings.others = reading,
            }
        }
        readings
    }

    /// `None` stands for any undeclared key.
    pub(crate) fn of(&self, key: Option<&str>) -> &Reading {
        key.and_then(|key| self.by_key.get(key)).unwrap_or(&self.others)
    }
}

impl Reading {
    fn new(first: ByteSet, style: &Style, lexicon: &Lexicon) -> Self {
        if !first.contains(b'"') {
            return Self::Json;
        }
        let looks = LOOKS.iter().filter(|look| first.contains(look.0)).map(|look| look.1);
        let looks: Vec<_> = looks.chain(python_words(first, style)).collect();
        if looks.is_empty() {
            return Self::String;
        }
        let pattern = format!("^(?:{})$", looks.join("|"));
        Self::Either(lexicon.pattern(&pattern).expect("the pattern is small and valid").dfa)
    }
}

/// Those that the style allows among the values with these first bytes.
pub(super) fn python_words(first: ByteSet, style: &Style) -> impl Iterator<Item = &'static str> {
    let is_allowed = move |json: &str| style.python_words && first.contains(json.as_bytes()[0]);
    PYTHON_WORDS.into_iter().filter(move |word| is_allowed(word.1)).map(|word| word.0)
}

/// The usable listed keys, or else the regions of undeclared ones.
pub(super) fn offered_slots(object: &Object) -> &[SlotId] {
    let order = &object.keys.order;
    let listed = order.partition_point(|slot| slot.index() < object.names.len());
    if listed == 0 { order } else { &order[..listed] }
}

pub(super) fn offers_undeclared_keys(object: &Object) -> bool {
    object.keys.order.first().is_some_and(|slot| slot.index() >= object.names.len())
}

/// The literals without their JSON escapes.
pub(super) fn unspell(literals: &Literals) -> Vec<String> {
    let unspell = |spelled: &[u8]| serde_json::from_slice(&[b"\"", spelled].concat());
    literals.iter().map(|spelled| unspell(spelled).expect("a literal is spelled as JSON")).collect()
}
