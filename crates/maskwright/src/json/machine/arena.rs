//! The storage that states point into.
//!
//! Invariant: entries are appended and cut off, but never changed once a state points to them. That
//! makes a copy of a state a full snapshot, and lets clones share storage.

use super::digest::ValueDigest;
use super::seen::{Seen, SeenNode};
use super::state::{Alt, Container, ContainerState, Cursor, Frame, Phase, State};
use crate::json::automaton::{NodeId, Progress};
use crate::number::NumberPrefix;
use crate::util::log::{Span, logs};

logs! {
    Arena, Mark {
        pub(super) alts: Alt,
        pub(super) cursors: Cursor,
        /// The [`Progress`] of objects.
        pub(super) words: u64,
        /// The texts and digests that later ones are compared with.
        pub(super) bytes: u8,
        /// The outer frames of the stack, each with its fingerprint.
        pub(super) frames: (Frame, u128),
        /// The running digests of containers that will be compared.
        pub(super) sums: ValueDigest,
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
        let alt = self.alts.push(Alt {
            container_state: ContainerState::Root,
            instance_of: NodeId::NOTHING,
            awaits,
        });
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

    pub(super) fn first_seen_from(&self, set: Seen, from: &[u8]) -> Option<&[u8]> {
        set.first_from(from, &self.seen, &self.bytes)
    }

    pub(super) fn has_seen(&self, set: Seen, text: Span) -> bool {
        self.first_seen_from(set, self.bytes.get(text)) == Some(self.bytes.get(text))
    }

    pub(super) fn with_seen(&mut self, set: Seen, text: Span) -> Seen {
        set.with(text, &mut self.seen, &self.bytes)
    }
}
