//! The machine's position in a text.
//!
//! Invariants:
//! - A state that has not refused a byte has at least one alternative and, inside a string, at
//!   least one cursor.
//! - A frame's `depth` is the length of its chain of parents.

use super::seen::Seen;
use crate::json::automaton::{ArrayId, NodeId, ObjectId, SlotId, StringId, TallyState};
use crate::json::spelling::OpId;
use crate::lexeme::{Decoder, LiteralRange};
use crate::regular::StateId;
use crate::util::id::id;
use crate::util::log::Span;

id!(AltId);
id!(FrameId);
id!(NumberId);
id!(SumId);

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct State {
    pub(crate) phase: Phase,
    /// The length of the run of whitespace just read.
    pub(super) blanks: u32,
    /// The innermost container.
    pub(super) frame: Frame,
    /// Meaningful in [`Phase::String`].
    pub(super) string: StringState,
    pub(super) novelty: Novelty,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) enum Phase {
    /// Before a value. If it would be the `first` item of an array, `]` may come instead.
    Value {
        first: bool,
    },
    /// Before a key. If it would be the `first`, `}` may come instead.
    Key {
        first: bool,
    },
    Colon,
    /// After a value.
    #[default]
    After,
    /// Inside a key or a string value.
    String,
    Number(NumberId),
    /// Inside `null`, `true` or `false`.
    Word {
        first: u8,
        read: u8,
    },
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) enum Container {
    #[default]
    Root,
    /// Like `Root`, for a value inside a grammar. The grammar reads any whitespace around it.
    Embedded,
    Array,
    Object,
}

impl Container {
    #[inline]
    pub(super) fn closer(self) -> Option<u8> {
        match self {
            Self::Root | Self::Embedded => None,
            Self::Array => Some(b']'),
            Self::Object => Some(b'}'),
        }
    }
}

/// One level of the stack: an open array or object, or the root.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    pub(super) container: Container,
    /// Whether the text around its values belongs to a spelling, or to the grammar outside.
    pub(super) is_edge: bool,
    /// In a spelled container, where the spelling continues after it closes.
    pub(super) resume: OpId,
    pub(super) parent: Option<FrameId>,
    pub(super) depth: u32,
    /// How many values have ended in it.
    pub(super) count: u32,
    /// The sum of `count` over the frames around it.
    pub(super) outer_count: u32,
    /// The alternatives that fit its text so far.
    pub(super) alts: Span,
    /// The unlisted keys that an object has written, or the digests of an array's items.
    pub(super) seen: Seen,
    pub(super) items: ItemTracking,
}

/// What a frame records for `uniqueItems` and its negation.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct ItemTracking {
    /// Whether some alternative compares this array's items.
    pub(super) compares: bool,
    /// Whether two of them are equal.
    pub(super) has_repeat: bool,
    /// The digest so far, if this container is part of an item that will be compared.
    pub(super) sum: Option<SumId>,
    /// The key whose value will be added to `sum`.
    pub(super) key: Span,
    /// The depth of the innermost array around this frame whose current item is compared with
    /// earlier ones. Zero if there is none.
    pub(super) unique_depth: u32,
}

impl ItemTracking {
    /// Whether the values in the frame need digests.
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.compares || self.sum.is_some()
    }
}

/// Cheap proof that an unfinished item differs from all earlier ones, which spares a search.
///
/// An item is new if it holds a string that no earlier item held, nests deeper than any, or holds a
/// longer array. After `[{"id": "a"}, {"id": "b"`, the second item is new however it ends.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Novelty {
    /// Every string in the items that are being compared.
    pub(super) strings: Seen,
    /// The greatest depth that those items have reached.
    pub(super) deepest: u32,
    /// The length of the longest array within those items.
    pub(super) longest: u32,
    /// In each open array of at most this depth, the current item is proven new.
    pub(super) new_to_depth: u32,
    /// Whether a string of unknown text has been assumed to be new.
    pub(super) assumed: bool,
}

/// An alternative: one of the automaton's arrays or objects that a frame's text may be.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alt {
    pub(super) container_state: ContainerState,
    /// The node that the container is a value of, if it closes under this alternative. The parent
    /// frame then keeps the alternatives that await this node.
    pub(super) instance_of: NodeId,
    /// The node that the next or current value inside the container must be in.
    pub(super) awaits: NodeId,
}

/// Which array or object an alternative is, and how far it has got.
#[derive(Clone, Copy, Debug)]
pub(super) enum ContainerState {
    Root,
    Array(ArrayId, TallyState),
    /// The span holds its progress words.
    Object(ObjectId, Span),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StringState {
    pub(super) is_key: bool,
    pub(super) cursors: Span,
    pub(super) decoder: Decoder,
    /// The bytes read since the opening quote.
    pub(super) bytes: u32,
    pub(super) chars: u32,
    /// The characters so far, if the string will be compared with others. They are stored in one
    /// canonical spelling, so that `\u0061` equals `a`.
    pub(super) text: Option<Span>,
}

/// One way to read the current string, for one alternative.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub(super) alt: AltId,
    pub(super) at: CursorState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum CursorState {
    /// The listed keys or `enum` strings that begin with the bytes so far.
    Literal(LiteralRange),
    /// A state of a regular language. For a key, `region` is the slot that it would fill.
    Open { string: StringId, state: StateId, region: SlotId },
}
