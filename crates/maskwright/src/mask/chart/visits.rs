//! The states that one walk has met.
//!
//! Where one word may follow another with nothing between, thousands of tokens leave a lexeme,
//! but they lead through only a few states. So each is closed once, and each move made once.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::{ChartWalk, Shared, shared};
use crate::cfg::chart::{State, TerminalState};
use crate::lexeme::BLANKS;
use crate::util::byte_set::ByteSet;
use crate::util::cost::Outlook;
use crate::util::id::id;
use crate::vocabulary::TrieNode;

/// A walk is charged for the memory that it holds.
const BYTES_PER_MOVE: usize = 8;

id! {
    /// A state met in one walk.
    VisitId
}

#[derive(Default)]
pub(in crate::mask) struct Visits {
    all: Vec<Visit>,
    by_items: HashMap<u128, VisitId>,
    moves: HashMap<(VisitId, u8), Option<VisitId>>,
    /// The terminals of the states that have been split, each with the state after it once needed.
    terminals: Vec<(Shared, Option<VisitId>)>,
    /// How many states that are kept have been closed, and so may point to newer storage.
    closures: usize,
    /// Where in the vocabulary each state's terminals have been taken from.
    taken: HashSet<(VisitId, TrieNode)>,
    /// The most that the parser and the walk have held so far.
    paid_bytes: usize,
}

struct Visit {
    /// As it was reached, until one of the rest is needed. It is then closed.
    state: State,
    /// Whether it is part-way through fixed texts, and nothing else. Such a state seldom recurs.
    is_passing: bool,
    next_bytes: Option<ByteSet>,
    fits: Option<bool>,
    split: Option<(Range<usize>, VisitId)>,
}

impl Visits {
    pub(in crate::mask) fn clear(&mut self) {
        self.all.clear();
        self.by_items.clear();
        self.moves.clear();
        self.terminals.clear();
        self.taken.clear();
        self.paid_bytes = 0;
    }

    pub(super) fn terminal(&self, index: usize) -> Shared {
        self.terminals[index].0
    }
}

fn is_fixed(at: &TerminalState) -> bool {
    matches!(at, TerminalState::Fixed { .. })
}

impl ChartWalk<'_, '_> {
    /// Charges the step for a move, and for any more memory than before. Whether it may go on.
    #[inline]
    pub(super) fn pay(&mut self) -> bool {
        let lists = size_of_val(&self.found.added[..]) + size_of_val(&self.found.suspects[..]);
        let Visits { all, paid_bytes, .. } = &mut self.found.visits;
        let held = self.chart.size_bytes() + size_of_val(&all[..]) + lists;
        // What the text before this step holds is not the walk's doing.
        let before = if *paid_bytes == 0 { held } else { *paid_bytes };
        *paid_bytes = before.max(held);
        self.chart.fuel.burn(1 + (*paid_bytes - before) / BYTES_PER_MOVE)
    }

    /// Whether the walk has not yet gone on from `node` in this state. In an ambiguous grammar, it
    /// gets there by many ways.
    pub(super) fn is_new(&mut self, id: VisitId, node: TrieNode) -> bool {
        let Visits { all, taken, .. } = &mut self.found.visits;
        all[id.index()].is_passing || taken.insert((id, node))
    }

    pub(super) fn meet(&mut self, state: State) -> VisitId {
        let Visits { all, by_items, .. } = &mut self.found.visits;
        let is_passing = self.chart.items(&state).iter().all(|item| is_fixed(&item.at));
        let new = VisitId::new(all.len());
        let id = if is_passing {
            new
        } else {
            *by_items.entry(self.chart.identity(&state)).or_insert(new)
        };
        if id == new {
            all.push(Visit { state, is_passing, next_bytes: None, fits: None, split: None });
        }
        id
    }

    pub(super) fn closure(&mut self, id: VisitId) -> State {
        let visit = &mut self.found.visits.all[id.index()];
        if !visit.state.is_closed {
            visit.state = self.chart.closure(visit.state);
            self.found.visits.closures += usize::from(!visit.is_passing);
        }
        visit.state
    }

    /// At least the bytes that may come next.
    pub(super) fn next_bytes(&mut self, id: VisitId) -> ByteSet {
        let state = self.closure(id);
        let known = &mut self.found.visits.all[id.index()].next_bytes;
        *known.get_or_insert_with(|| self.chart.next_bytes(&state, BLANKS))
    }

    /// Whether a budget surely has room for what is left of the text.
    pub(super) fn fits(&mut self, id: VisitId) -> bool {
        let (state, Some(budget)) = (self.closure(id), self.budget) else { return true };
        let known = &mut self.found.visits.all[id.index()].fits;
        *known.get_or_insert_with(|| {
            self.chart.cost(&state, budget.costs, Outlook::Sure) <= budget.limit
        })
    }

    /// Runs `work` on the state after `byte`, if there is one.
    #[inline]
    pub(super) fn after_byte(
        &mut self,
        from: VisitId,
        byte: u8,
        work: impl FnOnce(&mut Self, VisitId),
    ) {
        let Visit { mut state, is_passing, .. } = self.found.visits.all[from.index()];
        let mut step =
            |walk: &mut Self| walk.chart.advance(&mut state, &[byte]).then(|| walk.meet(state));
        if !is_passing {
            let known = self.found.visits.moves.get(&(from, byte)).copied();
            let next = known.unwrap_or_else(|| {
                let next = step(self);
                self.found.visits.moves.insert((from, byte), next);
                next
            });
            if let Some(next) = next {
                work(self, next);
            }
            return;
        }
        let (mark, closures) = (self.chart.mark(), self.found.visits.closures);
        let Some(next) = step(self) else { return };
        work(self, next);
        // A passing state can be forgotten, unless it has led to something that is kept.
        let visits = &mut self.found.visits;
        let is_last = matches!(visits.all[next.index()..], [Visit { is_passing: true, .. }]);
        if is_last && visits.closures == closures {
            visits.all.pop();
            self.chart.rewind(mark);
        }
    }

    /// The terminals that have reaches of their own, and the state with only fixed texts left.
    pub(super) fn split(&mut self, id: VisitId) -> (Range<usize>, VisitId) {
        let state = self.closure(id);
        match &self.found.visits.all[id.index()] {
            Visit { is_passing: true, .. } => return (0..0, id),
            Visit { split: Some(split), .. } => return split.clone(),
            _ => {}
        }
        let mut own: Vec<_> =
            self.chart.items(&state).iter().filter_map(|item| shared(&item.at)).collect();
        own.sort_unstable();
        own.dedup();
        let fixed = self.chart.only(state, is_fixed);
        let fixed = self.meet(fixed);
        let Visits { all, terminals, .. } = &mut self.found.visits;
        let first = terminals.len();
        terminals.extend(own.into_iter().map(|terminal| (terminal, None)));
        all[id.index()].split.insert((first..terminals.len(), fixed)).clone()
    }

    /// The state after one of the terminals that [`Self::split`] has listed for `from`.
    pub(super) fn after_terminal(&mut self, from: VisitId, index: usize) -> VisitId {
        let (terminal, known) = self.found.visits.terminals[index];
        known.unwrap_or_else(|| {
            let state = self.closure(from);
            let after = self.chart.after(&state, |at| shared(at) == Some(terminal));
            let after = self.meet(after);
            *self.found.visits.terminals[index].1.insert(after)
        })
    }
}
