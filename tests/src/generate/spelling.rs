//! Writes values as JSON text, with their keys in an order of our choosing.

use fastrand::Rng;
use serde_json::Value;

/// Where whitespace goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Layout {
    /// Nowhere.
    Compact,
    /// After each comma and colon.
    Spaced,
}

/// The plain spelling of `value`, with each object's keys shuffled.
pub fn spell(value: &Value, layout: Layout, rng: &mut Rng) -> String {
    let (comma, colon) = if layout == Layout::Spaced { (", ", ": ") } else { (",", ":") };
    match value {
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(|item| spell(item, layout, rng)).collect();
            format!("[{}]", items.join(comma))
        }
        Value::Object(entries) => {
            let mut entries: Vec<_> = entries.iter().collect();
            // The map's own order depends on serde_json's features, and a seed's meaning must not.
            entries.sort_by_key(|&(key, _)| key);
            rng.shuffle(&mut entries);
            let entries: Vec<_> = entries
                .into_iter()
                .map(|(key, value)| quote(key) + colon + &spell(value, layout, rng))
                .collect();
            format!("{{{}}}", entries.join(comma))
        }
        scalar => scalar.to_string(),
    }
}

/// The compact spellings of `value` in all orders of its keys, or `None` if there are thousands.
pub fn every_key_order(value: &Value) -> Option<Vec<String>> {
    match value {
        Value::Array(items) => {
            let items = items.iter().map(|item| (String::new(), item));
            join_all(items, ['[', ']'], |length| length..=length)
        }
        Value::Object(entries) => {
            let entries = entries.iter().map(|(key, value)| (quote(key) + ":", value));
            join_all(entries, ['{', '}'], |length| 0..=length)
        }
        scalar => Some(vec![scalar.to_string()]),
    }
}

/// Joins labelled values, inserting each spelling of each at each of its `places` in the list.
fn join_all<'a>(
    parts: impl Iterator<Item = (String, &'a Value)>,
    [open, close]: [char; 2],
    places: fn(usize) -> std::ops::RangeInclusive<usize>,
) -> Option<Vec<String>> {
    const MAX_SPELLINGS: usize = 2000;
    let mut lists = vec![Vec::new()];
    for (label, value) in parts {
        let spellings = every_key_order(value)?;
        if lists.len() * spellings.len() > MAX_SPELLINGS {
            return None;
        }
        for list in std::mem::take(&mut lists) {
            for spelling in &spellings {
                for place in places(list.len()) {
                    let mut longer = list.clone();
                    longer.insert(place, format!("{label}{spelling}"));
                    lists.push(longer);
                }
            }
        }
    }
    Some(lists.iter().map(|list| format!("{open}{}{close}", list.join(","))).collect())
}

fn quote(key: &str) -> String {
    Value::from(key).to_string()
}
