//! How many tokens it takes to finish the text from a state: the rest of the current value, plus
//! the rest of each open container.
//!
//! Invariant: while the [`Estimate::UpperBound`] cost is neither zero nor `NEVER`, some token
//! lowers it. The token budget relies on that never to strand a text.

use super::Machine;
use super::state::{Alt, ContainerState, Cursor, CursorState, Frame, Phase, State};
use crate::json::automaton::{Array, Costs, Estimator, NodeId, ObjectId, Progress, SlotId, WORDS};
use crate::util::cost::{Cost, Estimate};
use crate::util::log::Span;

/// The fuel for finding the shortest ending in one range of numbers. An estimate; check it with the
/// `limits` example.
const MOVES_PER_NUMBER: usize = 8;

impl Machine<'_> {
    /// The cost of the cheapest alternative. It is `NEVER` if the fuel runs out.
    pub(crate) fn cost(&mut self, state: &State, costs: &Costs, estimate: Estimate) -> Cost {
        let estimator = costs.estimator(self.automaton, estimate);
        if estimate == Estimate::UpperBound && self.must_avoid_repeat(state) {
            return Cost::NEVER;
        }
        // Works outwards through the stack. `inner` holds the cost of finishing the frame just
        // left, for each node that this frame can be a value of.
        let mut inner = std::mem::take(&mut self.scratch.costs[0]);
        let mut outer = std::mem::take(&mut self.scratch.costs[1]);
        inner.clear();
        self.innermost_costs(state, costs, estimator, &mut inner);
        let mut frame = state.frame;
        while let Some(parent) = frame.parent {
            if !self.fuel.burn(frame.alts.len()) {
                inner.clear();
                break;
            }
            frame = self.arena.frames[parent.index()].0;
            inner.sort_unstable();
            outer.clear();
            for index in frame.alts.range() {
                let alt = self.arena.alts[index];
                if let Some(&(_, cost)) = inner
                    .get(inner.partition_point(|(node, _)| *node < alt.awaits))
                    .filter(|(node, _)| *node == alt.awaits)
                {
                    outer.push((
                        alt.instance_of,
                        cost + self.rest_after_current(state, &frame, alt, estimator),
                    ));
                }
            }
            std::mem::swap(&mut inner, &mut outer);
        }
        let cost = Cost::least(inner.iter().map(|&(_, cost)| cost));
        self.scratch.costs = [inner, outer];
        cost
    }

    fn innermost_costs(
        &mut self,
        state: &State,
        costs: &Costs,
        estimator: Estimator<'_>,
        into: &mut Vec<(NodeId, Cost)>,
    ) {
        let frame = &state.frame;
        if !self.fuel.burn(self.moves_to_estimate(state)) {
            return;
        }
        if state.phase == Phase::String && state.string.is_key {
            for index in state.string.cursors.range() {
                let cursor = self.arena.cursors[index];
                into.push((
                    self.arena.alts[cursor.alt.index()].instance_of,
                    self.key_cost(state, cursor, costs, estimator),
                ));
            }
            return;
        }
        for index in frame.alts.range() {
            let alt = self.arena.alts[index];
            let cost = match (state.phase, alt.container_state) {
                (Phase::After, _) => self.rest_after(frame, alt, frame.count, estimator),
                (Phase::Key { first: true }, ContainerState::Object(id, _)) => {
                    estimator.whole_object(id, self.fuel)
                }
                (Phase::Key { .. }, ContainerState::Object(id, progress)) => {
                    let object = self.automaton.object(id);
                    let member =
                        |slot, value| estimator.past_comma(id, estimator.member(id, slot, value));
                    self.cheapest_member(
                        id,
                        progress,
                        frame.count,
                        0..object.keys.slot_count(),
                        member,
                        estimator,
                    )
                }
                (Phase::Value { first: true }, ContainerState::Array(id, _))
                    if self.automaton.array(id).can_end(0, Array::START) =>
                {
                    estimator.of_array(id).close
                }
                _ => {
                    self.value_cost(state, alt.awaits, costs, estimator)
                        + self.rest_after_current(state, frame, alt, estimator)
                }
            };
            into.push((alt.instance_of, cost));
        }
    }

    /// Roughly the fuel that [`Self::innermost_costs`] takes.
    fn moves_to_estimate(&self, state: &State) -> usize {
        let ways = match state.phase {
            Phase::Number(prefix) => {
                let prefix = self.arena.numbers[prefix.index()];
                MOVES_PER_NUMBER
                    * self
                        .awaited_numbers(state)
                        .map(|numbers| numbers.set().weight_from(prefix))
                        .sum::<usize>()
            }
            Phase::String => {
                let cursors = self.arena.cursors.get(state.string.cursors);
                let literals = cursors.iter().map(|cursor| match cursor.at {
                    CursorState::Literal(range) => range.indexes().len(),
                    CursorState::Open { .. } => 4,
                });
                (literals.sum::<usize>() + cursors.len() * state.frame.alts.len()) / 4
            }
            _ => 0,
        };
        ways + 4 * state.frame.alts.len()
    }

    /// The cost of finishing the next or current value as a member of node `id`.
    fn value_cost(
        &self,
        state: &State,
        id: NodeId,
        costs: &Costs,
        estimator: Estimator<'_>,
    ) -> Cost {
        let node = self.automaton.node(id);
        match state.phase {
            Phase::Colon => Cost::ONE + estimator.node(id),
            Phase::Word { first, read } => Cost::least(
                (WORDS.iter().zip(costs.words))
                    .filter(|(word, _)| word[0] == first)
                    .map(|(_, costs)| costs[usize::from(read)]),
            ),
            Phase::Number(prefix) => Cost::least(
                node.numbers
                    .iter()
                    .map(|numbers| numbers.bytes_to_go(self.arena.numbers[prefix.index()])),
            ),
            Phase::String => {
                let cursors = self.arena.cursors.get(state.string.cursors).iter();
                Cost::least(
                    cursors.filter(|cursor| self.arena.alts[cursor.alt.index()].awaits == id).map(
                        |cursor| match cursor.at {
                            CursorState::Literal(range) => {
                                Cost::least(range.indexes().map(|index| {
                                    node.literals.cost(
                                        &costs.literals[id.index()],
                                        index,
                                        state.string.bytes,
                                    )
                                }))
                            }
                            CursorState::Open { .. } => {
                                self.open_string_cost(state, cursor)
                                    + self.automaton.closing_quote(node)
                            }
                        },
                    ),
                )
            }
            _ => estimator.node(id),
        }
    }

    /// The cost of finishing a string in a regular language, without its closing quote.
    fn open_string_cost(&self, state: &State, cursor: &Cursor) -> Cost {
        let (decoder, chars) = state.string_progress();
        Cost::least(
            cursor.open_string().map(|open| {
                self.automaton.string(open.string).bytes_to_go(open.state, decoder, chars)
            }),
        )
    }

    fn key_cost(
        &mut self,
        state: &State,
        cursor: Cursor,
        costs: &Costs,
        estimator: Estimator<'_>,
    ) -> Cost {
        let ContainerState::Object(id, progress) =
            self.arena.alts[cursor.alt.index()].container_state
        else {
            return Cost::NEVER;
        };
        let (names, size) = (&self.automaton.object(id).names, state.frame.count);
        match cursor.at {
            CursorState::Literal(range) => {
                let key = |slot: SlotId| {
                    names.cost(&costs.names[id.index()], slot.index(), state.string.bytes)
                };
                self.cheapest_member(
                    id,
                    progress,
                    size,
                    range.indexes(),
                    |slot, value| key(slot) + estimator.node(value),
                    estimator,
                )
            }
            CursorState::Open { region, .. } => {
                let rest = self.open_string_cost(state, &cursor);
                let key = estimator.of_object(id).unlisted_key(Cost(state.string.bytes), rest);
                let key = estimator.estimate.if_optimistic(key);
                self.cheapest_member(
                    id,
                    progress,
                    size,
                    region.index()..region.index() + 1,
                    |_, value| key + estimator.node(value),
                    estimator,
                )
            }
        }
    }

    /// The least cost of finishing an object whose next key is among `slots`. `member` gives the
    /// cost of what is left of that key and its value.
    fn cheapest_member(
        &mut self,
        id: ObjectId,
        progress: Span,
        size: u32,
        slots: std::ops::Range<usize>,
        member: impl Fn(SlotId, NodeId) -> Cost,
        estimator: Estimator<'_>,
    ) -> Cost {
        let (keys, fuel) = (&self.automaton.object(id).keys, &mut *self.fuel);
        let progress = self.arena.progress(progress);
        // If only required keys matter, the rest is computed once and adjusted for each slot.
        let rest = keys
            .needs_only_required(size)
            .then(|| estimator.rest_of_object(id, progress, size, fuel))
            .filter(|&rest| rest != Cost::NEVER);
        let offered = slots.map(SlotId::new).filter(|&slot| progress.offers(slot));
        Cost::least(
            offered.flat_map(|slot| keys.choices(slot).map(move |choice| (slot, choice))).map(
                |(slot, choice)| {
                    let rest = match rest {
                        Some(rest) if keys.is_required(slot) => {
                            rest.less(estimator.member(id, slot, choice.node))
                        }
                        Some(rest) => rest,
                        None => {
                            let mut words = progress.0.to_vec();
                            let is_live = keys.write(&mut words, slot, choice.meets, size, fuel);
                            if is_live {
                                estimator.rest_of_object(id, Progress(&words), size + 1, fuel)
                            } else {
                                Cost::NEVER
                            }
                        }
                    };
                    member(slot, choice.node) + rest
                },
            ),
        )
    }

    /// The cost of finishing a container after the value that is being written in it.
    ///
    /// If that value may still equal an earlier item, an alternative with `uniqueItems` has no
    /// upper bound. The other alternatives keep theirs. Under `anyOf: [{uniqueItems}, {}]` with
    /// `minItems: 2`, `[0` has an upper bound, so `[0,` must too, or no token would lower it.
    fn rest_after_current(
        &mut self,
        state: &State,
        frame: &Frame,
        alt: Alt,
        estimator: Estimator<'_>,
    ) -> Cost {
        let cost = self.rest_after(frame, alt, frame.count + 1, estimator);
        let may_repeat = frame.count > 0 && frame.depth > state.novelty.new_to_depth;
        if may_repeat && self.needs_unique_items(alt) {
            estimator.estimate.if_optimistic(cost)
        } else {
            cost
        }
    }

    /// Whether an unfinished item may repeat an earlier one, and no alternative of its array allows
    /// that. It is a shortcut: [`Self::rest_after_current`] would find no upper bound either.
    fn must_avoid_repeat(&self, state: &State) -> bool {
        if !state.may_repeat_item() {
            return false;
        }
        let mut frame = &state.frame;
        while let Some(parent) = frame.parent.filter(|_| frame.depth > state.unique_depth()) {
            frame = &self.arena.frames[parent.index()].0;
        }
        frame.alts.range().all(|index| self.needs_unique_items(self.arena.alts[index]))
    }

    fn needs_unique_items(&self, alt: Alt) -> bool {
        let ContainerState::Array(id, _) = alt.container_state else { return false };
        self.automaton.array(id).plan().unique
    }

    /// The cost of finishing a container that has `count` values.
    fn rest_after(
        &mut self,
        frame: &Frame,
        alt: Alt,
        count: u32,
        estimator: Estimator<'_>,
    ) -> Cost {
        match alt.container_state {
            ContainerState::Root => Cost::ZERO,
            ContainerState::Object(id, progress) => {
                estimator.rest_of_object(id, self.arena.progress(progress), count, self.fuel)
            }
            ContainerState::Array(id, tallies) => {
                let array = self.automaton.array(id);
                let cost = estimator.rest_of_array(id, count, tallies, self.fuel);
                if array.plan().repeats && !frame.items.has_repeat {
                    estimator.estimate.if_optimistic(cost)
                } else {
                    cost
                }
            }
        }
    }

    /// An upper bound on the cost after any one token, given that no token opens more than
    /// `brackets` brackets. It is loose, but takes constant time.
    pub(crate) fn cost_ceiling(&self, state: &State, costs: &Costs, brackets: u32) -> Cost {
        let frames = state.frame.depth + brackets + 2;
        costs.worst_frame * frames * costs.bound_factor()
            + self.collision_bound(state, costs, brackets)
    }

    /// An upper bound on the tokens that an unconstrained string needs to differ from all its
    /// reserved strings.
    pub(crate) fn max_collision_cost(&self, state: &State, costs: &Costs) -> Cost {
        costs.worst_frame + self.collision_bound(state, costs, 1)
    }

    /// An upper bound on the extra tokens for avoiding the keys and items written so far, and
    /// `more` others. Each may cost one more character or, where values can run out, a whole other
    /// value.
    fn collision_bound(&self, state: &State, costs: &Costs, more: u32) -> Cost {
        let written = state.frame.outer_count + state.frame.count + more;
        if self.automaton.can_run_out { costs.worst_frame * written } else { Cost(written) }
    }
}
