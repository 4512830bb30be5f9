//! What a constraint became, as plain data. Knows nothing of how it was compiled.
//!
//! Invariants: every text in it is safe to print, except [`Slot::Key`] and a note's location, which
//! are the user's own. Its size is bounded, whatever the constraint.

mod display;

use crate::error::Location;

/// Of each kind, so that a thousand descriptions do not crowd out a dropped branch.
const MAX_NOTES: usize = 1_000;
/// A pointer can be as long as the schema.
const MAX_POINTER_BYTES: usize = 1 << 20;

/// What a constraint became: see [`Grammar::explain`](crate::Grammar::explain).
///
/// Displaying it gives what `maskwright explain` prints. The wording of its texts may change.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Explanation {
    /// The rules of the text, the start first. There are none for a bare JSON Schema.
    pub rules: Vec<ExplainedRule>,
    /// The JSON Schema, or those that the rules refer to.
    pub schemas: Vec<ExplainedSchema>,
    /// The parts of the constraint that may not do what their author expects.
    pub notes: Vec<Note>,
    /// Whether something is missing here because the constraint is large. It is enforced in full.
    pub is_truncated: bool,
}

/// One rule of a grammar, with its classes spelled out.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExplainedRule {
    /// As written, or else made up.
    pub name: String,
    /// In a notation like GBNF.
    pub body: String,
    /// The size of its automaton, if it became one. Masks are fastest inside such a rule.
    pub states: Option<usize>,
}

/// The values of one JSON Schema.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ExplainedSchema {
    /// How the rules refer to it, such as `arguments of "weather"`.
    pub name: String,
    /// Where it is in the constraint.
    pub location: Location,
    /// The value may be any one of these.
    pub offers: Vec<Offer>,
}

/// One alternative for a JSON value.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Offer {
    /// Which sort of value it is.
    pub kind: OfferKind,
    /// A literal's JSON text, or else words such as `integer from 1 to 5`. A string of over 200
    /// characters is cut short with `…`.
    pub text: String,
    /// An object's keys, in the order in which they are offered, or an array's items.
    pub members: Vec<Member>,
}

/// The sort of value that an [`Offer`] is.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum OfferKind {
    /// Any JSON value.
    Any,
    /// One value: `null`, a boolean, or a listed number or string.
    Literal,
    /// A range of numbers.
    Number,
    /// A set of strings.
    String,
    /// Arrays.
    Array,
    /// Objects.
    Object,
    /// The same as a place that is shown earlier or further out. The text gives its path.
    Repeated,
    /// Stands for values that are offered, but are too many to show.
    Omitted,
}

/// A place inside an object or an array, with the values that it may hold.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Member {
    /// Which place.
    pub slot: Slot,
    /// Whether it must be written.
    pub is_required: bool,
    /// Its value may be any one of these.
    pub offers: Vec<Offer>,
}

/// Which keys or items a [`Member`] is about.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Slot {
    /// The key with this name. One of over 200 characters is cut short with `…`.
    Key(String),
    /// Keys that are not listed, in words such as `key matching /^x-/`.
    OtherKeys(String),
    /// The item at this index.
    Item(usize),
    /// Each item after those that are listed.
    OtherItems,
    /// Stands for keys or items that are offered, but are too many to show.
    Omitted,
}

/// A remark on one part of a constraint.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Note {
    /// What became of the part.
    pub kind: NoteKind,
    /// Where the part is.
    pub location: Location,
    /// The same in words, with the reason.
    pub message: String,
}

/// What became of the part that a [`Note`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NoteKind {
    /// No output uses it: a branch, a member of an `enum`, a key or a rule.
    Dropped,
    /// It is not what the specification asks for, but can mean only one thing, and was read so.
    Loose,
    /// It constrains nothing.
    Annotation,
}

impl Offer {
    pub(crate) fn new(kind: OfferKind, text: impl Into<String>) -> Self {
        Self { kind, text: text.into(), members: Vec::new() }
    }
}

/// Gathers notes, up to a bound.
#[derive(Default)]
pub(crate) struct Notes {
    pub(crate) notes: Vec<Note>,
    pub(crate) is_truncated: bool,
    counts: [usize; 3],
    pointer_bytes: [usize; 3],
}

impl Notes {
    /// The location is worked out only if there is room for the note.
    pub(crate) fn add(&mut self, kind: NoteKind, at: impl FnOnce() -> Location, message: String) {
        let index = kind as usize;
        if self.counts[index] == MAX_NOTES || self.pointer_bytes[index] > MAX_POINTER_BYTES {
            self.is_truncated = true;
            return;
        }
        let location = at();
        if let Location::Pointer { resource, pointer } = &location {
            self.pointer_bytes[index] += pointer.len() + resource.as_ref().map_or(0, String::len);
        }
        self.counts[index] += 1;
        self.notes.push(Note { kind, location, message });
    }
}
