//! Parses a body one level at a time, so that a schema keeps its text and the order of its keys.
//! Every error has a JSON Pointer. A field that no reader takes is refused as unknown.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use crate::api::Result;
use crate::engine::Located;
use crate::error::ApiError;

/// A well-formed JSON value, and where it stands in the body.
#[derive(Clone)]
pub struct Node<'b> {
    pub raw: &'b RawValue,
    pub pointer: String,
}

impl<'b> Node<'b> {
    pub fn parse(body: &'b [u8]) -> Result<Self> {
        let raw = serde_json::from_slice(body)
            .map_err(|error| ApiError::BadRequest(format!("the body is not JSON: {error}")))?;
        Ok(Self { raw, pointer: String::new() })
    }

    pub fn refuse(&self, reason: impl ToString) -> ApiError {
        ApiError::invalid(&self.pointer, reason)
    }

    pub fn expected(&self, what: &str) -> ApiError {
        self.refuse(format!("expected {what}"))
    }

    pub fn locate<T>(&self, value: T) -> Located<T> {
        Located { value, pointer: self.pointer.clone() }
    }

    pub fn is_string(&self) -> bool {
        self.raw.get().starts_with('"')
    }

    fn as_type<T: Deserialize<'b>>(&self) -> Option<T> {
        serde_json::from_str(self.raw.get()).ok()
    }

    pub fn string(&self) -> Result<String> {
        let what = if self.is_string() { "a string without lone surrogates" } else { "a string" };
        self.as_type().ok_or_else(|| self.expected(what))
    }

    pub fn flag(&self) -> Result<bool> {
        self.as_type().ok_or_else(|| self.expected("true or false"))
    }

    pub fn number(&self, range: RangeInclusive<f32>) -> Result<f32> {
        let what = || format!("a number from {} to {}", range.start(), range.end());
        self.as_type().filter(|it| range.contains(it)).ok_or_else(|| self.expected(&what()))
    }

    pub fn integer(&self) -> Result<i128> {
        self.as_type().ok_or_else(|| self.expected("an integer"))
    }

    pub fn items(&self) -> Result<Vec<Self>> {
        let items: Vec<_> = self.as_type().ok_or_else(|| self.expected("an array"))?;
        let item = |(raw, index)| Self { raw, pointer: format!("{}/{index}", self.pointer) };
        Ok(items.into_iter().zip(0..).map(item).collect())
    }

    pub fn strings(&self) -> Result<Vec<String>> {
        self.items()?.iter().map(Self::string).collect()
    }

    pub fn fields(&self) -> Result<Fields<'b>> {
        let mut left: BTreeMap<String, &RawValue> =
            self.as_type().ok_or_else(|| self.expected("an object"))?;
        left.retain(|_, raw| raw.get() != "null");
        Ok(Fields { left, pointer: self.pointer.clone() })
    }
}

/// The fields of an object that have not been read yet. A null counts as absent, as SDKs mean it.
pub struct Fields<'b> {
    left: BTreeMap<String, &'b RawValue>,
    pub pointer: String,
}

impl<'b> Fields<'b> {
    pub fn pointer_to(&self, key: &str) -> String {
        format!("{}/{}", self.pointer, key.replace('~', "~0").replace('/', "~1"))
    }

    pub fn peek(&self, key: &str) -> Option<Node<'b>> {
        self.left.get(key).map(|raw| Node { raw, pointer: self.pointer_to(key) })
    }

    pub fn take(&mut self, key: &str) -> Option<Node<'b>> {
        self.peek(key).inspect(|_| _ = self.left.remove(key))
    }

    pub fn require(&mut self, key: &str) -> Result<Node<'b>> {
        self.take(key).ok_or_else(|| self.missing(key))
    }

    pub fn missing(&self, key: &str) -> ApiError {
        ApiError::invalid(self.pointer_to(key), format!("`{key}` is required"))
    }

    /// Takes a member, if it is there, and converts it with the given function.
    pub fn read<T>(
        &mut self,
        key: &str,
        read: impl FnOnce(&Node<'b>) -> Result<T>,
    ) -> Result<Option<T>> {
        self.take(key).as_ref().map(read).transpose()
    }

    /// Takes an object. One that is not there is empty.
    pub fn nested(&mut self, key: &str) -> Result<Self> {
        let empty = Self { left: BTreeMap::new(), pointer: self.pointer_to(key) };
        Ok(self.read(key, Node::fields)?.unwrap_or(empty))
    }

    /// Takes members that cannot change the reply.
    pub fn ignore(&mut self, keys: &[&str]) {
        self.left.retain(|key, _| !keys.contains(&key.as_str()));
    }

    /// Takes members that are not implemented. Each may have only its default value, such as `n: 1`.
    pub fn allow_only(&mut self, neutral: &[(&str, Value)]) -> Result<()> {
        for (key, neutral) in neutral {
            let is_neutral = |given: Value| {
                given == *neutral || given.is_number() && given.as_f64() == neutral.as_f64()
            };
            if let Some(node) =
                self.take(key).filter(|node| !node.as_type().is_some_and(is_neutral))
            {
                return Err(node.refuse(format!("`{key}` is not supported, except as {neutral}")));
            }
        }
        Ok(())
    }

    /// Refuses a member that is not implemented, and says what to do in its place.
    pub fn forbid(&self, key: &str, remedy: &str) -> Result<()> {
        let refusal = |node: Node<'_>| {
            node.refuse(format!("`{}` is not supported; {remedy}", key.escape_debug()))
        };
        self.peek(key).map(refusal).map_or(Ok(()), Err)
    }

    /// Refuses whatever is left, since it might have changed the reply.
    pub fn finish(self) -> Result<()> {
        self.left.keys().try_for_each(|key| self.forbid(key, "leave it out"))
    }
}
