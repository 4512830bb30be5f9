//! Reduces a table to the one smallest form of its language, by Hopcroft's algorithm.
//!
//! Invariant: states in different blocks accept different texts. Blocks are split until the states
//! within each accept the same.

use std::ops::Range;

use super::char_classes::{CharClasses, ClassId};
use super::table::{StateId, Table};

/// Drops useless states, joins equivalent states and classes, and numbers the rest breadth-first.
pub(super) fn minimize(table: &Table) -> Table {
    let incoming = Incoming::of(table);
    let mut blocks = Partition::of_live_states(table, &incoming);
    blocks.refine(&incoming);
    let Some(start) = blocks.block_of(StateId::new(0)) else {
        return Table::with_capacity(CharClasses::whole(), 0);
    };

    let mut numbers = vec![None; blocks.blocks.len()];
    numbers[start] = Some(StateId::new(0));
    let mut representatives = Vec::with_capacity(numbers.len());
    representatives.push(StateId::new(0));
    // Stored by class, so that equal classes are equal slices.
    let height = numbers.len();
    let mut cells = vec![None; height * table.char_classes.class_count()];
    let mut done = 0;
    while let Some(&state) = representatives.get(done) {
        for (class, target) in table.edges(state) {
            let Some(block) = blocks.block_of(target) else { continue };
            cells[class.index() * height + done] = Some(*numbers[block].get_or_insert_with(|| {
                representatives.push(target);
                StateId::new(representatives.len() - 1)
            }));
        }
        done += 1;
    }

    let column = |class: ClassId| &cells[class.index() * height..][..height];
    let mut kept: Vec<ClassId> = table.char_classes.classes().collect();
    let mut leaders = kept.clone();
    kept.sort_by_key(|&class| column(class));
    kept.dedup_by(|&mut class, &mut leader| {
        let same = column(class) == column(leader);
        if same {
            leaders[class.index()] = leader;
        }
        same
    });
    kept.sort_unstable();

    let mut minimal =
        Table::with_capacity(table.char_classes.merged(&leaders), representatives.len());
    for (number, &state) in representatives.iter().enumerate() {
        let row = kept.iter().map(|&class| column(class)[number]);
        minimal.push_state(table.is_accepting(state), row);
    }
    minimal
}

/// The transitions, grouped by the state they enter.
struct Incoming {
    starts: Vec<usize>,
    edges: Vec<(ClassId, StateId)>,
    class_count: usize,
}

impl Incoming {
    fn of(table: &Table) -> Self {
        let mut starts = vec![0; table.state_count() + 1];
        for state in table.states() {
            table.edges(state).for_each(|(_, target)| starts[target.index()] += 1);
        }
        let mut total = 0;
        for start in &mut starts {
            total += *start;
            *start = total;
        }
        let mut edges = vec![(ClassId::new(0), StateId::new(0)); total];
        for source in table.states() {
            for (class, target) in table.edges(source) {
                starts[target.index()] -= 1;
                edges[starts[target.index()]] = (class, source);
            }
        }
        Self { starts, edges, class_count: table.char_classes.class_count() }
    }

    fn to(&self, state: StateId) -> &[(ClassId, StateId)] {
        &self.edges[self.starts[state.index()]..self.starts[state.index() + 1]]
    }
}

/// The states that can reach acceptance, in blocks not yet known to differ.
struct Partition {
    /// Each block's states lie together, the marked ones first.
    states: Vec<StateId>,
    memberships: Vec<Option<Membership>>,
    blocks: Vec<Block>,
}

#[derive(Clone, Copy)]
struct Membership {
    block: usize,
    position: usize,
}

struct Block {
    positions: Range<usize>,
    marked: usize,
}

impl Partition {
    /// Two blocks: the accepting states and the others.
    fn of_live_states(table: &Table, incoming: &Incoming) -> Self {
        let mut states = Vec::with_capacity(table.state_count());
        states.extend(table.states().filter(|&state| table.is_accepting(state)));
        let accepting = states.len();
        let mut memberships = vec![None; table.state_count()];
        for (position, state) in states.iter().enumerate() {
            memberships[state.index()] = Some(Membership { block: 0, position });
        }
        let mut done = 0;
        while let Some(&state) = states.get(done) {
            for &(_, source) in incoming.to(state) {
                memberships[source.index()].get_or_insert_with(|| {
                    states.push(source);
                    Membership { block: 1, position: states.len() - 1 }
                });
            }
            done += 1;
        }
        let blocks =
            [0..accepting, accepting..done].map(|positions| Block { positions, marked: 0 });
        Self { states, memberships, blocks: blocks.into() }
    }

    fn block_of(&self, state: StateId) -> Option<usize> {
        Some(self.memberships.get(state.index())?.as_ref()?.block)
    }

    /// Splits blocks until, on each class, the states of a block all enter the same block.
    fn refine(&mut self, incoming: &Incoming) {
        let mut sources = vec![Vec::new(); incoming.class_count];
        let mut touched = Vec::new();
        // A stack, so that the two large initial blocks are used last, when they have shrunk.
        let mut splitters = vec![1, 0];
        while let Some(splitter) = splitters.pop() {
            for &state in &self.states[self.blocks[splitter].positions.clone()] {
                for &(class, source) in incoming.to(state) {
                    sources[class.index()].push(source);
                }
            }
            for sources in sources.iter_mut().filter(|sources| !sources.is_empty()) {
                touched.extend(sources.drain(..).filter_map(|source| self.mark(source)));
                splitters.extend(touched.drain(..).filter_map(|block| self.split(block)));
            }
        }
    }

    /// Returns the state's block if this is its first mark.
    fn mark(&mut self, state: StateId) -> Option<usize> {
        let membership = self.memberships[state.index()]?;
        let block = &mut self.blocks[membership.block];
        let front = block.positions.start + block.marked;
        let displaced = self.states[front];
        self.states.swap(front, membership.position);
        self.memberships.swap(state.index(), displaced.index());
        block.marked += 1;
        (block.marked == 1).then_some(membership.block)
    }

    /// Separates a block's marked states from the others, and makes the smaller part a new block.
    fn split(&mut self, block: usize) -> Option<usize> {
        let new = self.blocks.len();
        let Block { positions, marked } = &mut self.blocks[block];
        let middle = positions.start + std::mem::take(marked);
        let mut parts = [positions.start..middle, middle..positions.end];
        parts.sort_by_key(Range::len);
        let [smaller, larger] = parts;
        if smaller.is_empty() {
            return None;
        }
        *positions = larger;
        for position in smaller.clone() {
            self.memberships[self.states[position].index()] =
                Some(Membership { block: new, position });
        }
        self.blocks.push(Block { positions: smaller, marked: 0 });
        Some(new)
    }
}
