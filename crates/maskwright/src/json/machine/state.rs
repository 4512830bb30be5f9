//! Where the machine is in a text.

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
    /// Before a value. The `first` of an array may give way to `]`.
    Value {
        first: bool,
    },
    /// Before a key. The `first` may give way to `}`.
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
    /// The outside of a value that is part of a longer text, which owns the whitespace there.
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

/// An open bracket.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Frame {
    pub(super) container: Container,
    /// Whether the text around its values belongs to a spelling, or to the grammar outside.
    pub(super) is_edge: bool,
    /// In a spelled container, where the spelling goes on after it.
    pub(super) resume: OpId,
    pub(super) parent: Option<FrameId>,
    pub(super) depth: u32,
    /// How many values have ended in it.
    pub(super) count: u32,
    /// The same for the frames around it, together.
    pub(super) outer_count: u32,
    pub(super) alts: Span,
    /// An object's unlisted keys, or the digests of an array's items.
    pub(super) seen: Seen,
    pub(super) items: ItemTracking,
}

/// What comparing the items of arrays asks of a frame.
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
    /// The depth of the innermost array around this one whose current item has to differ from
    /// an earlier one, or zero.
    pub(super) unique_depth: u32,
}

impl ItemTracking {
    /// Whether the values in the frame need digests.
    #[inline]
    pub(super) fn is_on(&self) -> bool {
        self.compares || self.sum.is_some()
    }
}

/// Evidence that an unfinished item already differs from all before it.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Novelty {
    /// Every string in the items that are being compared.
    pub(super) strings: Seen,
    /// The greatest depth that those items have reached.
    pub(super) deepest: u32,
    /// The length of the longest array within those items.
    pub(super) longest: u32,
    /// The current items of arrays no deeper than this have a new string, depth or length.
    pub(super) new_to_depth: u32,
    /// Whether a string whose text is not known has been taken to be new.
    pub(super) assumed: bool,
}

/// One way to read the innermost container.
#[derive(Clone, Copy, Debug)]
pub(super) struct Alt {
    pub(super) container_state: ContainerState,
    /// The node that the container will have been a value of.
    pub(super) instance_of: NodeId,
    /// The node that the coming or current value must be in.
    pub(super) awaits: NodeId,
}

#[derive(Clone, Copy, Debug)]
pub(super) enum ContainerState {
    Root,
    Array(ArrayId, TallyState),
    /// With its progress words.
    Object(ObjectId, Span),
}

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct StringState {
    pub(super) is_key: bool,
    pub(super) cursors: Span,
    pub(super) decoder: Decoder,
    /// Read so far, after the opening quote.
    pub(super) bytes: u32,
    pub(super) chars: u32,
    /// The characters in their fixed spelling, if the string will be compared with others.
    pub(super) text: Option<Span>,
}

/// One way to read the current string, on behalf of an alternative.
#[derive(Clone, Copy, Debug)]
pub(super) struct Cursor {
    pub(super) alt: AltId,
    pub(super) at: CursorState,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum CursorState {
    /// Among an object's listed keys or a node's literals.
    Literal(LiteralRange),
    /// In a language. Only keys have use for the `region`.
    Open { string: StringId, state: StateId, region: SlotId },
}
