//! The storage that states point into. Nothing stored is ever changed.

use super::items::Digest;
use super::search::Branch;
use super::seen::SeenNode;
use super::state::{Alt, Container, Cursor, Frame, Phase, Shape, State};
use crate::json::automaton::{NodeId, Progress};
use crate::number::NumberPrefix;
use crate::util::cost::Cost;
use crate::util::digest::Digester;
use crate::util::id::id;
use crate::util::log::{Span, logs};

id!(AltId);
id!(FrameId);
id!(NumberId);
id!(SumId);

logs! {
    Arena, Mark {
        pub(super) alts: Alt,
        pub(super) cursors: Cursor,
        /// The progress of objects.
        pub(super) words: u64,
        pub(super) bytes: u8,
        /// Containers as they stood when another opened inside them, with their fingerprints.
        pub(super) frames: (Frame, u128),
        pub(super) sums: Digest,
        pub(super) seen: SeenNode,
        pub(super) numbers: NumberPrefix,
    }
}

impl Arena {
    /// The state before a value that is part of a longer text.
    pub(crate) fn start_embedded(&mut self, node: NodeId) -> State {
        self.start_in(Container::Embedded, node)
    }

    pub(super) fn start_in(&mut self, container: Container, awaits: NodeId) -> State {
        let alt = self.alts.push(Alt { shape: Shape::Root, serves: NodeId::NOTHING, awaits });
        State {
            phase: Phase::Value { first: false },
            frame: Frame {
                container,
                is_edge: container == Container::Embedded,
                alts: Span::only(alt),
                ..Frame::default()
            },
            ..State::default()
        }
    }

    #[inline]
    pub(super) fn progress(&self, span: Span) -> Progress<'_> {
        Progress(self.words.get(span))
    }
}

/// Buffers that hold nothing between steps, kept so that a step need not allocate.
#[derive(Debug, Default)]
pub(crate) struct Scratch {
    /// Set when an answer hung on the text of a string that was only assumed to be new.
    pub(super) leaned_on_assumption: bool,
    pub(super) nodes: Vec<(NodeId, AltId)>,
    pub(super) costs: [Vec<(NodeId, Cost)>; 2],
    /// One byte of a raw string, as JSON spells it.
    pub(super) escaped: Vec<u8>,
    pub(super) digester: Digester,
    pub(super) branches: Vec<Branch>,
    pub(super) dead_ends: foldhash::HashSet<u128>,
}
