//! Memoizes the parser's states and transitions during one walk, as a lazy DFA does.
//!
//! Where one word may directly follow another, thousands of tokens leave a lexeme, but they pass
//! through only a few parser states. So states are interned, and each closure and each transition
//! is computed once.
//!
//! Invariants:
//! - The states point into the parser's memory, so the table is cleared before each walk.
//! - During a walk, that memory is rewound only if no state in the table points past the mark.

use std::ops::Range;

use foldhash::{HashMap, HashSet};

use super::{ChartWalk, Terminal, masked_terminal};
use crate::cfg::chart::{State, TerminalState};
use crate::lexeme::BLANKS;
use crate::util::byte_set::ByteSet;
use crate::util::cost::Estimate;
use crate::util::id::id;
use crate::vocabulary::TrieNode;

/// One move of fuel is charged for this many bytes that a walk stores, so that the limit on work
/// also bounds memory. It is a safety limit.
const BYTES_PER_MOVE: usize = 8;

id! {
    /// A parser state that this walk has seen.
    WalkStateId
}

#[derive(Default)]
pub(in crate::mask) struct WalkStates {
    all: Vec<WalkState>,
    /// By [`Chart::identity`](crate::cfg::chart::Chart::identity). Transient states are left out.
    by_items: HashMap<u128, WalkStateId>,
    /// The transitions computed so far. `None` means that the byte is refused.
    moves: HashMap<(WalkStateId, u8), Option<WalkStateId>>,
    /// The terminals that [`ChartWalk::split`] has listed, each with the state after it once that
    /// is needed.
    terminals: Vec<(Terminal, Option<WalkStateId>)>,
    /// How many closures of non-transient states have been stored. If it changes, the table may
    /// point to newer memory, which must not be rewound.
    closures: usize,
    /// The nodes of the vocabulary's trie that have been walked from, with the state at each.
    visited: HashSet<(WalkStateId, TrieNode)>,
    /// The most memory that the parser and the walk have held at once.
    charged_bytes: usize,
}

struct WalkState {
    /// Its closure replaces it when that is first needed.
    state: State,
    /// Whether all its items are inside literals. Such a state seldom recurs, so it is not
    /// memoized.
    is_transient: bool,
    next_bytes: Option<ByteSet>,
    /// Whether its upper bound fits the budget, once known.
    fits: Option<bool>,
    /// The result of [`ChartWalk::split`], once known.
    split: Option<(Range<usize>, WalkStateId)>,
}

impl WalkStates {
    pub(in crate::mask) fn clear(&mut self) {
        self.all.clear();
        self.by_items.clear();
        self.moves.clear();
        self.terminals.clear();
        self.visited.clear();
        self.charged_bytes = 0;
    }

    pub(super) fn terminal(&self, index: usize) -> Terminal {
        self.terminals[index].0
    }
}

fn is_fixed(at: &TerminalState) -> bool {
    matches!(at, TerminalState::Fixed { .. })
}

impl ChartWalk<'_, '_> {
    /// Charges one move, and more for any growth in memory. Returns whether fuel is left.
    #[inline]
    pub(super) fn charge(&mut self) -> bool {
        let lists = size_of_val(&self.builder.added[..]) + size_of_val(&self.builder.uncertain[..]);
        let WalkStates { all, charged_bytes, .. } = &mut *self.states;
        let held = self.chart.size_bytes() + size_of_val(&all[..]) + lists;
        // The first call sets the baseline, so that earlier text is not charged to this walk.
        let before = if *charged_bytes == 0 { held } else { *charged_bytes };
        *charged_bytes = before.max(held);
        self.chart.fuel.burn(1 + (*charged_bytes - before) / BYTES_PER_MOVE)
    }

    /// Whether this is the first visit to `node` in this state. An ambiguous grammar can arrive
    /// there in exponentially many ways.
    pub(super) fn is_new(&mut self, id: WalkStateId, node: TrieNode) -> bool {
        let WalkStates { all, visited, .. } = &mut *self.states;
        all[id.index()].is_transient || visited.insert((id, node))
    }

    /// The id of a state, which is added to the table if it is new.
    pub(super) fn intern(&mut self, state: State) -> WalkStateId {
        let WalkStates { all, by_items, .. } = &mut *self.states;
        let is_transient = self.chart.items(&state).iter().all(|item| is_fixed(&item.at));
        let new = WalkStateId::new(all.len());
        let id = if is_transient {
            new
        } else {
            *by_items.entry(self.chart.identity(&state)).or_insert(new)
        };
        if id == new {
            all.push(WalkState { state, is_transient, next_bytes: None, fits: None, split: None });
        }
        id
    }

    pub(super) fn closure(&mut self, id: WalkStateId) -> State {
        let visit = &mut self.states.all[id.index()];
        if !visit.state.is_closed {
            visit.state = self.chart.closure(visit.state);
            self.states.closures += usize::from(!visit.is_transient);
        }
        visit.state
    }

    /// A superset of the bytes that may come next.
    pub(super) fn next_bytes(&mut self, id: WalkStateId) -> ByteSet {
        let state = self.closure(id);
        let known = &mut self.states.all[id.index()].next_bytes;
        *known.get_or_insert_with(|| self.chart.next_bytes(&state, BLANKS))
    }

    /// Whether the state's upper bound fits the budget.
    pub(super) fn fits(&mut self, id: WalkStateId) -> bool {
        let (state, Some(budget)) = (self.closure(id), self.budget) else { return true };
        let known = &mut self.states.all[id.index()].fits;
        *known.get_or_insert_with(|| {
            self.chart.cost(&state, budget.costs, Estimate::UpperBound) <= budget.limit
        })
    }

    /// Runs `work` on the state after `byte`, unless the byte is refused.
    #[inline]
    pub(super) fn after_byte(
        &mut self,
        from: WalkStateId,
        byte: u8,
        work: impl FnOnce(&mut Self, WalkStateId),
    ) {
        let WalkState { mut state, is_transient, .. } = self.states.all[from.index()];
        let mut step =
            |walk: &mut Self| walk.chart.advance(&mut state, &[byte]).then(|| walk.intern(state));
        if !is_transient {
            let known = self.states.moves.get(&(from, byte)).copied();
            let next = known.unwrap_or_else(|| {
                let next = step(self);
                self.states.moves.insert((from, byte), next);
                next
            });
            if let Some(next) = next {
                work(self, next);
            }
            return;
        }
        let (mark, closures) = (self.chart.mark(), self.states.closures);
        let Some(next) = step(self) else { return };
        work(self, next);
        // Free a transient state again, unless something stored after it is being kept.
        let states = &mut *self.states;
        let is_last = matches!(states.all[next.index()..], [WalkState { is_transient: true, .. }]);
        if is_last && states.closures == closures {
            states.all.pop();
            self.chart.rewind(mark);
        }
    }

    /// Splits a state into its distinct [`Terminal`]s, as a range of `terminals`, and a state with
    /// only its items in literals.
    pub(super) fn split(&mut self, id: WalkStateId) -> (Range<usize>, WalkStateId) {
        let state = self.closure(id);
        match &self.states.all[id.index()] {
            WalkState { is_transient: true, .. } => return (0..0, id),
            WalkState { split: Some(split), .. } => return split.clone(),
            _ => {}
        }
        let mut own: Vec<_> =
            self.chart.items(&state).iter().filter_map(|item| masked_terminal(&item.at)).collect();
        own.sort_unstable();
        own.dedup();
        let fixed = self.chart.only(state, is_fixed);
        let fixed = self.intern(fixed);
        let WalkStates { all, terminals, .. } = &mut *self.states;
        let first = terminals.len();
        terminals.extend(own.into_iter().map(|terminal| (terminal, None)));
        all[id.index()].split.insert((first..terminals.len(), fixed)).clone()
    }

    /// The state after one of the terminals that [`Self::split`] has listed for `from`.
    pub(super) fn after_terminal(&mut self, from: WalkStateId, index: usize) -> WalkStateId {
        let (terminal, known) = self.states.terminals[index];
        known.unwrap_or_else(|| {
            let state = self.closure(from);
            let after = self.chart.after(&state, |at| masked_terminal(at) == Some(terminal));
            let after = self.intern(after);
            *self.states.terminals[index].1.insert(after)
        })
    }
}
