//! Choices a caller makes when compiling a schema.

use std::borrow::Cow;
use std::collections::BTreeMap;

use crate::lexeme::{BlankKind, BlankLimit};

/// How a JSON Schema is read, and how its values may be spelled.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SchemaOptions {
    /// The order in which an object's keys may be written.
    pub key_order: KeyOrder,
    /// Whether whitespace may stand between JSON's parts.
    pub whitespace: Whitespace,
    /// Whether known `format`s are enforced. On by default.
    pub assert_formats: bool,
    /// Whether an object that names its keys offers only those, though JSON Schema allows others.
    /// On by default, since models otherwise invent keys. An object stays open if it says so, if
    /// it names no key, or if its named keys cannot satisfy it.
    pub close_objects: bool,
    /// Whether `nullable: true` adds `null` to the `type` beside it, as in OpenAPI 3.0.3.
    /// Off by default: to JSON Schema it is an annotation.
    pub openapi_nullable: bool,
    /// Other documents that `$ref` may name: JSON text by URI. Nothing is ever fetched.
    pub resources: BTreeMap<String, String>,
    /// The schema describes a tool's arguments, so an empty `properties` at its root means that
    /// the tool takes none.
    pub(crate) is_for_arguments: bool,
    /// The schema is part of a larger constraint. Only [`Whitespace::Auto`] depends on that.
    is_embedded: bool,
}

impl Default for SchemaOptions {
    fn default() -> Self {
        Self {
            key_order: KeyOrder::default(),
            whitespace: Whitespace::default(),
            assert_formats: true,
            close_objects: true,
            openapi_nullable: false,
            resources: BTreeMap::new(),
            is_for_arguments: false,
            is_embedded: false,
        }
    }
}

impl SchemaOptions {
    /// Sets [`key_order`](#structfield.key_order).
    pub fn key_order(self, key_order: KeyOrder) -> Self {
        Self { key_order, ..self }
    }

    /// Sets [`whitespace`](#structfield.whitespace).
    pub fn whitespace(self, whitespace: Whitespace) -> Self {
        Self { whitespace, ..self }
    }

    /// Sets [`assert_formats`](#structfield.assert_formats).
    pub fn assert_formats(self, assert_formats: bool) -> Self {
        Self { assert_formats, ..self }
    }

    /// Sets [`close_objects`](#structfield.close_objects).
    pub fn close_objects(self, close_objects: bool) -> Self {
        Self { close_objects, ..self }
    }

    /// Sets [`openapi_nullable`](#structfield.openapi_nullable).
    pub fn openapi_nullable(self, openapi_nullable: bool) -> Self {
        Self { openapi_nullable, ..self }
    }

    /// Adds one of the [`resources`](#structfield.resources).
    pub fn resource(mut self, uri: impl Into<String>, json: impl Into<String>) -> Self {
        self.resources.insert(uri.into(), json.into());
        self
    }

    /// The same options, for a schema that is part of a larger constraint.
    pub(crate) fn embedded(&self) -> Cow<'_, Self> {
        match self.whitespace {
            Whitespace::Auto => Cow::Owned(Self { is_embedded: true, ..self.clone() }),
            // The flag would change nothing but the cache key.
            _ => Cow::Borrowed(self),
        }
    }

    /// What [`whitespace`](#structfield.whitespace) comes to. `Auto` is decided here and nowhere else.
    pub(crate) fn blank_limit(&self) -> BlankLimit {
        let (kind, base, per_level) = match self.whitespace {
            Whitespace::Auto if self.close_objects && !self.is_embedded => {
                (BlankKind::Spaces, 1, 0)
            }
            Whitespace::Spaced => (BlankKind::Spaces, 1, 0),
            Whitespace::Auto | Whitespace::Flexible => (BlankKind::Any, 32, 8),
            Whitespace::Compact => (BlankKind::Any, 0, 0),
            Whitespace::AtMost(most) => (BlankKind::Any, most, 0),
        };
        BlankLimit { kind, base, per_level }
    }

    /// The same options, for the schema of a tool's arguments.
    pub(crate) fn for_arguments(&self) -> Self {
        Self { is_for_arguments: true, ..self.clone() }
    }
}

/// The order in which an object's keys may be written. In both, no key repeats.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum KeyOrder {
    /// A key may be written once every required key declared before it has been.
    /// Undeclared keys count as declared last.
    #[default]
    Declared,
    /// Every order.
    Any,
}

/// The whitespace that may stand between JSON's parts. None may follow the finished value.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Whitespace {
    /// `Spaced` for a schema that is the whole constraint, where models give more right answers
    /// with it. `Flexible` inside grammars, tags and tool calls, whose formats may indent, and
    /// where `close_objects` is off, which asks for JSON as it is specified.
    #[default]
    Auto,
    /// Runs of up to 32 bytes, plus 8 for each open bracket.
    Flexible,
    /// At most one space, and no line breaks.
    Spaced,
    /// None.
    Compact,
    /// Runs of up to so many bytes, at any depth.
    AtMost(u32),
}
