//! Walks a trie of exits with the chart parser.
//!
//! Where one word may follow another with nothing between, thousands of tokens leave a lexeme,
//! but they lead through only a few states. So each move is worked out once in a walk.

use foldhash::HashMap;

use crate::cfg::chart::{Chart, State};
use crate::lexeme::BLANKS;
use crate::mask::findings::Route;
use crate::util::byte_set::ByteSet;
use crate::util::id::id;
use crate::vocabulary::{TokenId, Trie, TrieNode};

id! {
    /// A state met in one walk.
    VisitId
}

/// The states met in one walk, and the moves between them.
#[derive(Default)]
pub(in crate::mask) struct ExitWalk {
    /// Each as it was reached, until tokens go on from it. It is then settled, and has its next bytes.
    states: Vec<(State, Option<ByteSet>)>,
    by_threads: HashMap<u128, VisitId>,
    moves: HashMap<(VisitId, u8), Option<VisitId>>,
}

impl ExitWalk {
    /// Adds the tokens of `route` whose rest the parser takes from `start`.
    pub(super) fn run(
        &mut self,
        chart: &mut Chart<'_>,
        start: State,
        route: Route<'_>,
        trie: &Trie,
        node: TrieNode,
        added: &mut Vec<TokenId>,
    ) {
        self.states.clear();
        self.by_threads.clear();
        self.moves.clear();
        self.states.push((start, None));
        self.visit(chart, VisitId::new(0), trie, node, &mut |node| {
            added.extend(route.tokens(trie.at(node)))
        });
    }

    fn visit(
        &mut self,
        chart: &mut Chart<'_>,
        from: VisitId,
        trie: &Trie,
        node: TrieNode,
        take: &mut impl FnMut(TrieNode),
    ) {
        let (state, bytes) = &mut self.states[from.index()];
        let bytes = *bytes.get_or_insert_with(|| {
            *state = chart.settled(*state);
            chart.next_bytes(state, BLANKS)
        });
        for (byte, child) in trie.children(node, bytes) {
            if let Some(next) = self.step(chart, from, byte) {
                take(child);
                if !trie.is_leaf(child) {
                    self.visit(chart, next, trie, child, take);
                }
            }
        }
    }

    fn step(&mut self, chart: &mut Chart<'_>, from: VisitId, byte: u8) -> Option<VisitId> {
        let Self { states, by_threads, moves } = self;
        *moves.entry((from, byte)).or_insert_with(|| {
            let mut state = states[from.index()].0;
            chart.advance(&mut state, &[byte]).then(|| {
                *by_threads.entry(chart.identity(&state)).or_insert_with(|| {
                    states.push((state, None));
                    VisitId::new(states.len() - 1)
                })
            })
        })
    }
}
