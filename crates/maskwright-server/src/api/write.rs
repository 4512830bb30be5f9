//! JSON for replies.

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::Value;
use serde_json::value::{RawValue, to_raw_value};

/// JSON text. Unlike a [`Value`], it keeps the order of keys and the digits of numbers.
pub type Json = Box<RawValue>;

/// One server-sent event.
pub struct Frame {
    pub name: Option<String>,
    pub data: String,
}

impl Frame {
    pub(super) fn unnamed(data: impl ToString) -> Self {
        Self { name: None, data: data.to_string() }
    }

    /// An event that has its name as its `type` too.
    pub(super) fn typed(name: &str, fields: Value) -> Self {
        Self::typed_with(name, fields, None)
    }

    /// As [`Self::typed`], with one more member.
    pub(super) fn typed_with(
        name: &str,
        mut fields: Value,
        member: Option<(&'static str, Json)>,
    ) -> Self {
        fields["type"] = name.into();
        Self { name: Some(name.into()), data: extended(fields, member).to_string() }
    }
}

pub(super) fn to_json(value: impl Serialize) -> Json {
    to_raw_value(&value).expect("every key is a string")
}

/// An object with more members, which are copied as they are.
pub(super) fn extended(
    object: Value,
    members: impl IntoIterator<Item = (&'static str, Json)>,
) -> Json {
    #[derive(Serialize)]
    struct Extended {
        #[serde(flatten)]
        object: Value,
        #[serde(flatten)]
        members: BTreeMap<&'static str, Json>,
    }
    to_json(Extended { object, members: members.into_iter().collect() })
}
