//! Brackets and commas: pushing and popping frames.
//!
//! A frame's alternatives are made from the nodes that its parent awaits. When it closes, the
//! parent keeps the alternatives whose node had a match.

use super::Machine;
use super::digest::ValueDigest;
use super::state::{Alt, AltId, Container, ContainerState, Frame, FrameId, Phase, State};
use crate::json::automaton::{Array, ArrayId, NodeId, Progress, TallyState};
use crate::util::log::Span;

impl Machine<'_> {
    /// Lists each awaited node once in `scratch.nodes`, with an alternative that awaits it.
    ///
    /// A value is read once for each node, however many alternatives await that node. So the work
    /// for nested unions is the sum of their widths, and not the product.
    #[inline]
    pub(super) fn list_awaited(&mut self, state: &State) {
        let (alts, nodes) = (&self.arena.alts, &mut self.scratch.nodes);
        nodes.clear();
        nodes.extend(state.frame.alts.range().map(|index| (alts[index].awaits, AltId::new(index))));
        if nodes.len() > 1 {
            nodes.sort_unstable();
            nodes.dedup_by_key(|(node, _)| *node);
        }
    }

    pub(super) fn open(&mut self, state: &mut State, container: Container) -> bool {
        self.list_awaited(state);
        let start = self.arena.alts.len();
        let mut compares = false;
        for index in 0..self.scratch.nodes.len() {
            let instance_of = self.scratch.nodes[index].0;
            let node = self.automaton.node(instance_of);
            if !self.fuel.burn(node.arrays.len() + node.objects.len()) {
                return false;
            }
            if container == Container::Array {
                for &id in &node.arrays {
                    let plan = self.automaton.array(id).plan();
                    compares |= plan.unique || plan.repeats;
                    if !self.await_item(id, instance_of, 0, Array::START) {
                        self.arena.alts.push(Alt {
                            container_state: ContainerState::Array(id, Array::START),
                            instance_of,
                            awaits: NodeId::NOTHING,
                        });
                    }
                }
            } else {
                for &id in &node.objects {
                    let start = self.automaton.object(id).keys.start();
                    self.fuel.burn(start.len() / 4);
                    let container_state = ContainerState::Object(
                        id,
                        self.arena.words.extend(Span::default(), |words| words.extend(start)),
                    );
                    self.arena.alts.push(Alt {
                        container_state,
                        instance_of,
                        awaits: NodeId::NOTHING,
                    });
                }
            }
        }
        let items = self.track_items_inside(state, compares);
        let (parent, alts) = (FrameId::new(self.arena.frames.len()), self.arena.alts.since(start));
        let fingerprint = self.frame_fingerprint(&state.frame);
        self.arena.frames.push((state.frame, fingerprint));
        state.frame = Frame {
            container,
            parent: Some(parent),
            depth: state.frame.depth + 1,
            outer_count: state.frame.outer_count + state.frame.count,
            alts,
            items,
            ..Frame::default()
        };
        state.phase = if container == Container::Array {
            Phase::Value { first: true }
        } else {
            Phase::Key { first: true }
        };
        !alts.is_empty()
    }

    /// Adds an alternative for each kind of item that may come next, and says whether any may.
    #[inline]
    fn await_item(
        &mut self,
        id: ArrayId,
        instance_of: NodeId,
        length: u32,
        tallies: TallyState,
    ) -> bool {
        let before = self.arena.alts.len();
        for (awaits, tallies) in self.automaton.array(id).next_items(length, tallies) {
            self.arena.alts.push(Alt {
                container_state: ContainerState::Array(id, tallies),
                instance_of,
                awaits,
            });
        }
        self.arena.alts.len() > before
    }

    pub(super) fn comma(&mut self, state: &mut State) -> bool {
        let frame = &mut state.frame;
        if frame.container == Container::Object {
            state.phase = Phase::Key { first: false };
            let words = &self.arena.words;
            return self.arena.alts.retain(
                &mut frame.alts,
                |alt| matches!(alt.container_state, ContainerState::Object(_, span) if Progress(words.get(span)).can_continue()),
            );
        }
        let start = self.arena.alts.len();
        for index in frame.alts.range() {
            if let Alt {
                container_state: ContainerState::Array(id, tallies), instance_of, ..
            } = self.arena.alts[index]
            {
                self.await_item(id, instance_of, frame.count, tallies);
            }
        }
        (state.phase, frame.alts) = (Phase::Value { first: false }, self.arena.alts.since(start));
        !frame.alts.is_empty()
    }

    pub(super) fn close(&mut self, state: &mut State) -> bool {
        let closed = state.frame;
        let Some(parent) = closed.parent else { return false };
        self.scratch.nodes.clear();
        for index in closed.alts.range() {
            let alt = self.arena.alts[index];
            let can_close = match alt.container_state {
                ContainerState::Root => false,
                ContainerState::Object(_, progress) => self.arena.progress(progress).can_close(),
                ContainerState::Array(id, tallies) => {
                    // An alternative's tallies already count the item that it awaits. In `[]` that
                    // item never came.
                    let (array, tallies) = (
                        self.automaton.array(id),
                        if closed.count == 0 { Array::START } else { tallies },
                    );
                    array.can_end(closed.count, tallies)
                        && (closed.items.has_repeat || !array.plan().repeats)
                }
            };
            if can_close {
                self.scratch.nodes.push((alt.instance_of, AltId::new(index)));
            }
        }
        state.frame = self.arena.frames[parent.index()].0;
        debug_assert_eq!(state.frame.depth + 1, closed.depth);
        if !state.frame.items.is_on() {
            state.novelty.forget();
        }
        self.keep_awaiting(state) && self.end_value(state, |arena| arena.container_digest(&closed))
    }

    /// Keeps the alternatives that await one of `scratch.nodes`.
    #[inline]
    pub(super) fn keep_awaiting(&mut self, state: &mut State) -> bool {
        let matched = &mut self.scratch.nodes;
        if state.frame.alts.len() == 1 {
            return !matched.is_empty();
        }
        matched.sort_unstable();
        self.arena.alts.retain(&mut state.frame.alts, |alt| {
            matched.binary_search_by_key(&alt.awaits, |(node, _)| *node).is_ok()
        })
    }

    /// Moves past a value that every remaining alternative accepts. Returns false if it repeats an
    /// item and all of them forbid that.
    #[inline]
    pub(super) fn end_value(
        &mut self,
        state: &mut State,
        digest: impl FnOnce(&super::Arena) -> ValueDigest,
    ) -> bool {
        let survives = !state.frame.items.is_on() || self.note_value(state, digest(self.arena));
        state.frame.count += 1;
        state.phase = Phase::After;
        survives
    }
}
