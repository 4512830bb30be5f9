//! Keeps numbers as they were written, for the keywords that must see every digit.
//!
//! serde_json's `arbitrary_precision` would do this, but for the whole workspace, the engine
//! included. So the literals are kept aside, under the addresses of the values parsed from them.

use std::cell::RefCell;
use std::collections::HashMap;
use std::ptr;

use serde_json::Value;
use serde_json::value::RawValue;

type Literals = HashMap<*const Value, String>;

thread_local! {
    static LITERALS: RefCell<Literals> = RefCell::default();
}

/// Makes `value`, which was parsed from `text`, the one whose numbers this thread can look up.
pub(super) fn remember(value: &Value, text: &[u8]) -> serde_json::Result<()> {
    LITERALS.with_borrow_mut(|literals| {
        literals.clear();
        collect(value, serde_json::from_slice(text)?, literals)
    })
}

/// How a part of the remembered value was written, if it is a number.
pub(super) fn number(part: &Value) -> Option<String> {
    part.is_number()
        .then(|| LITERALS.with_borrow(|literals| literals[&ptr::from_ref(part)].clone()))
}

fn collect(value: &Value, raw: &RawValue, literals: &mut Literals) -> serde_json::Result<()> {
    match value {
        Value::Number(_) => literals.extend([(ptr::from_ref(value), raw.get().to_owned())]),
        Value::Array(items) => {
            for (item, raw) in items.iter().zip(serde_json::from_str::<Vec<_>>(raw.get())?) {
                collect(item, raw, literals)?;
            }
        }
        Value::Object(entries) => {
            for (key, raw) in serde_json::from_str::<HashMap<String, _>>(raw.get())? {
                collect(&entries[&key], raw, literals)?;
            }
        }
        _ => {}
    }
    Ok(())
}
