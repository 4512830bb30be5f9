//! Reads JSON one level at a time, so that a schema inside it keeps its text and every error
//! has a pointer.

use std::collections::BTreeMap;

use serde::de::DeserializeOwned;
use serde_json::value::RawValue;

use crate::error::{CompileError, CompileErrorKind, Location};

type Result<T> = std::result::Result<T, CompileError>;

/// Where in the input an error is reported.
#[derive(Clone, Debug, Default)]
pub(crate) struct JsonPointer(String);

impl JsonPointer {
    pub(crate) fn child(&self, key: &str) -> Self {
        Self([&self.0, "/", &key.replace('~', "~0").replace('/', "~1")].concat())
    }

    pub(crate) fn item(&self, index: usize) -> Self {
        Self(format!("{}/{index}", self.0))
    }

    pub(crate) fn location(&self) -> Location {
        Location::Pointer { resource: None, pointer: self.0.clone() }
    }

    pub(crate) fn error(&self, kind: impl Into<CompileErrorKind>) -> CompileError {
        CompileError::new(self.location(), kind.into())
    }

    pub(crate) fn invalid(&self, reason: impl Into<String>) -> CompileError {
        self.error(CompileErrorKind::InvalidGrammar { reason: reason.into() })
    }

    pub(crate) fn unsupported(&self, keyword: &'static str, reason: &'static str) -> CompileError {
        self.error(CompileErrorKind::Unsupported { keyword, reason })
    }

    pub(crate) fn over_limit(&self, what: &'static str, limit: usize) -> CompileError {
        self.error(CompileErrorKind::over_fixed_limit(what, limit))
    }

    /// Relocates an error from the schema or grammar that stands here.
    pub(crate) fn enclose(&self, error: CompileError) -> CompileError {
        match (error.location(), error.kind()) {
            (Location::Pointer { resource: None, pointer }, kind) => {
                Self([&self.0, pointer.as_str()].concat()).error(kind.clone())
            }
            (Location::Text { resource: None, .. }, CompileErrorKind::InvalidGrammar { .. }) => {
                self.invalid(error.to_string())
            }
            (Location::Text { resource: None, .. }, kind) => self.error(kind.clone()),
            _ => error,
        }
    }
}

/// The text of a well-formed JSON value.
pub(crate) struct Value<'a> {
    pub(crate) text: &'a str,
    pub(crate) pointer: JsonPointer,
}

impl<'a> Value<'a> {
    pub(crate) fn parse(json: &'a str) -> Result<Self> {
        let raw: &RawValue =
            serde_json::from_str(json.trim_start_matches('\u{feff}')).map_err(|error| {
                let (line, column) = (error.line(), error.column().max(1));
                let kind = CompileErrorKind::MalformedJson { reason: error.to_string() };
                CompileError::new(Location::Text { resource: None, line, column }, kind)
            })?;
        Ok(Self { text: raw.get(), pointer: JsonPointer::default() })
    }

    pub(crate) fn is_string(&self) -> bool {
        self.text.starts_with('"')
    }

    pub(crate) fn is_array(&self) -> bool {
        self.text.starts_with('[')
    }

    pub(crate) fn is_object(&self) -> bool {
        self.text.starts_with('{')
    }

    pub(crate) fn read<T: DeserializeOwned>(&self, expected: &str) -> Result<T> {
        serde_json::from_str(self.text).map_err(|_| self.expected(expected))
    }

    pub(crate) fn string(&self) -> Result<String> {
        self.read("a string")
    }

    pub(crate) fn count(&self) -> Result<u32> {
        self.read("a non-negative integer")
    }

    pub(crate) fn items(&self) -> Result<Vec<Self>> {
        let items: Vec<&RawValue> =
            serde_json::from_str(self.text).map_err(|_| self.expected("an array"))?;
        let item = |(index, raw): (_, &'a RawValue)| Self {
            text: raw.get(),
            pointer: self.pointer.item(index),
        };
        Ok(items.into_iter().enumerate().map(item).collect())
    }

    pub(crate) fn fields(&self) -> Result<Fields<'a>> {
        let members = serde_json::from_str(self.text).map_err(|_| self.expected("an object"))?;
        Ok(Fields { members, pointer: self.pointer.clone() })
    }

    pub(crate) fn expected(&self, expected: &str) -> CompileError {
        self.pointer.invalid(format!("expected {expected}"))
    }
}

/// The members of an object that have not been taken yet. A null one counts as missing.
pub(crate) struct Fields<'a> {
    members: BTreeMap<String, Option<&'a RawValue>>,
    pub(crate) pointer: JsonPointer,
}

impl<'a> Fields<'a> {
    pub(crate) fn take(&mut self, key: &str) -> Option<Value<'a>> {
        let raw = self.members.remove(key)??;
        Some(Value { text: raw.get(), pointer: self.pointer.child(key) })
    }

    pub(crate) fn is_null(&self, key: &str) -> bool {
        self.members.get(key).is_some_and(Option::is_none)
    }

    pub(crate) fn require(&mut self, key: &str) -> Result<Value<'a>> {
        self.take(key).ok_or_else(|| self.pointer.invalid(format!("`{key}` is missing")))
    }

    pub(crate) fn string(&mut self, key: &str) -> Result<Option<String>> {
        self.take(key).map(|value| value.string()).transpose()
    }

    pub(crate) fn flag(&mut self, key: &str) -> Result<Option<bool>> {
        self.take(key).map(|value| value.read("`true` or `false`")).transpose()
    }

    /// A missing array is an empty one.
    pub(crate) fn items(&mut self, key: &str) -> Result<Vec<Value<'a>>> {
        self.take(key).map_or(Ok(Vec::new()), |value| value.items())
    }

    /// Refuses any member that is left, since it may be a constraint.
    pub(crate) fn finish(self) -> Result<()> {
        match self.members.iter().find(|(_, value)| value.is_some()) {
            Some((key, _)) => Err(self.pointer.child(key).invalid("unknown field")),
            None => Ok(()),
        }
    }
}
