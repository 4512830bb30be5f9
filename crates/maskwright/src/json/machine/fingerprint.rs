//! Hashes the parts of a state that decide its mask. The result is the key of the mask cache.
//!
//! Invariant: two states of one automaton have the same fingerprint only if they allow the same
//! texts of up to `max_token_len` bytes. A new field of `State` that affects what may follow must
//! be hashed here, or a state will get another's mask.

use std::hash::Hash;

use super::Machine;
use super::state::{ContainerState, CursorState, Frame, Phase, State};

impl Machine<'_> {
    /// Counters that are far from their bounds are left out, so that states recur. Under
    /// `"maxItems": 1000`, the state after 5 integers has the same fingerprint as after 6.
    pub(crate) fn fingerprint(&mut self, state: &State) -> u128 {
        let is_in_key = state.phase == Phase::String && state.string.is_key;
        self.describe_frame(
            &state.frame,
            !is_in_key && !matches!(state.phase, Phase::After | Phase::Key { .. }),
        );

        let (arena, into) = (&*self.arena, &mut self.scratch.digester);
        if state.frame.items.is_on() {
            let novelty = state.novelty;
            into.add((
                novelty.strings.fingerprint(&arena.seen),
                novelty.deepest,
                novelty.longest,
                novelty.new_to_depth,
            ));
        }
        into.add(std::mem::discriminant(&state.phase));
        match state.phase {
            Phase::String => self.describe_string(state),
            Phase::Number(id) if state.frame.items.is_on() => arena.numbers[id.index()].hash(into),
            Phase::Number(id) => {
                let awaited = arena
                    .alts
                    .get(state.frame.alts)
                    .iter()
                    .map(|alt| self.automaton.node(alt.awaits));
                awaited
                    .filter_map(|node| node.numbers.as_ref())
                    .for_each(|numbers| numbers.describe(arena.numbers[id.index()], into));
            }
            phase => (phase, state.blanks).hash(into),
        }
        self.scratch.digester.finish()
    }

    /// The fingerprint of a frame that is about to become a parent. It is stored with the frame, so
    /// hashing a state does not walk the stack.
    pub(super) fn frame_fingerprint(&mut self, frame: &Frame) -> u128 {
        self.describe_frame(frame, true);
        self.scratch.digester.finish()
    }

    fn describe_frame(&mut self, frame: &Frame, awaits_value: bool) {
        let (arena, into) = (&*self.arena, &mut self.scratch.digester);
        let Frame { container, parent, alts, seen, items, count, .. } = *frame;
        into.add(parent.map_or(0, |parent| arena.frames[parent.index()].1));
        into.add([
            container as u8,
            awaits_value.into(),
            items.compares.into(),
            items.has_repeat.into(),
        ]);
        into.add(seen.fingerprint(&arena.seen).unwrap_or(0));
        if let Some(sum) = items.sum {
            into.add((arena.sums[sum.index()], count, arena.bytes.get(items.key)));
        }
        if frame.is_edge {
            into.add((frame.resume, arena.bytes.get(items.key)));
        }
        into.add(alts.len() as u32);
        for alt in arena.alts.get(alts) {
            into.add((alt.instance_of, if awaits_value { alt.awaits } else { alt.instance_of }));
            match alt.container_state {
                ContainerState::Root => {}
                ContainerState::Array(id, tallies) => {
                    (id, tallies, self.automaton.array(id).length_class(count, self.max_token_len))
                        .hash(into)
                }
                ContainerState::Object(id, progress) => {
                    into.add((
                        id,
                        self.automaton.object(id).keys.size_class(count, self.max_token_len),
                        arena.progress(progress).0,
                    ));
                }
            }
        }
    }

    fn describe_string(&mut self, state: &State) {
        let (arena, into, string) = (&*self.arena, &mut self.scratch.digester, &state.string);
        into.add((string.decoder, string.text.map(|text| arena.bytes.get(text))));
        for cursor in arena.cursors.get(string.cursors) {
            into.add(((cursor.alt.index() - state.frame.alts.range().start) as u32, cursor.at));
            into.add(match cursor.at {
                CursorState::Literal(_) => (string.bytes, 0),
                CursorState::Open { string: id, .. } => {
                    self.automaton.string(id).length_class(string.chars, self.max_token_len)
                }
            });
        }
    }
}
