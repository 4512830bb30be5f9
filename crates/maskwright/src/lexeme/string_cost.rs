//! How many tokens it takes to finish a string.
//!
//! It counts one token for each byte, or for each character that has a token of its own. So "bytes"
//! in the names below are such tokens. Longer tokens might do better, but need not exist.
//!
//! Invariant: while [`BoundedString::bytes_to_go`] is neither zero nor `NEVER`, some such token
//! lowers it.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::ops::RangeInclusive;

use super::bounded::BoundedString;
use super::decoder::Decoder;
use super::string::{Endings, StringLexeme};
use crate::regular::{ClassId, StateId};
use crate::util::cost::Cost;

impl StringLexeme {
    pub(super) fn endings(&self) -> &Endings {
        self.endings.get_or_init(|| Endings::new(self))
    }
}

impl Endings {
    fn new(lexeme: &StringLexeme) -> Self {
        let dfa = lexeme.dfa();
        let width = |class| {
            let is_in_class =
                |codes| dfa.runs(codes).any(|(_, run)| run == class).then_some(Cost::ZERO);
            lexeme.alphabet().cheapest_char(lexeme.encoding(), Decoder::Ready, &is_in_class)
        };
        let widths: Vec<_> = (0..dfa.class_count()).map(ClassId::new).map(width).collect();
        let states = || (0..dfa.state_count()).map(StateId::new);
        let edges = |state| {
            (widths.iter().enumerate()).filter_map(move |(class, &width)| {
                Some((lexeme.next(state, ClassId::new(class))?, width))
            })
        };
        let mut sources = vec![Vec::new(); dfa.state_count()];
        states().for_each(|state| {
            let compounds = lexeme.compound_moves(state).map(|(_, next)| (next, Cost::ONE));
            for (next, width) in edges(state).chain(compounds) {
                sources[next.index()].push((state, width));
            }
        });

        // Dijkstra's algorithm, backwards from the accepting states.
        let endings = |only_shortest: bool| {
            let mut endings = vec![(Cost::NEVER, 0); dfa.state_count()];
            let mut queue: BinaryHeap<_> = states()
                .filter(|&state| dfa.is_accepting(state))
                .map(|state| Reverse((Cost::ZERO, 0, state)))
                .collect();
            while let Some(Reverse((bytes, chars, state))) = queue.pop() {
                if bytes < endings[state.index()].0
                    && (!only_shortest || chars == lexeme.shortest(state))
                {
                    endings[state.index()] = (bytes, chars);
                    queue.extend(
                        sources[state.index()]
                            .iter()
                            .map(|&(source, width)| Reverse((bytes + width, chars + 1, source))),
                    );
                }
            }
            endings
        };
        let padding = |state| {
            Cost::least(
                edges(state).filter(|&(next, _)| dfa.is_accepting(next)).map(|(_, width)| width),
            )
        };
        Self {
            cheapest: endings(false),
            tightest: endings(true),
            padding: Cost::most(states().filter(|&state| dfa.is_accepting(state)).map(padding)),
            widest: Cost::most(sources.iter().flatten().map(|&(_, width)| width)),
        }
    }

    pub(super) fn exist_from(&self, state: StateId) -> bool {
        self.cheapest[state.index()].0 != Cost::NEVER
    }
}

impl BoundedString {
    /// The cost of finishing the string after `chars` characters, without a closing quote.
    pub(crate) fn bytes_to_go(&self, state: StateId, decoder: Decoder, chars: u32) -> Cost {
        let (lexeme, endings) = (&*self.lexeme, self.lexeme.endings());
        if decoder != Decoder::Ready {
            let after = |codes: RangeInclusive<u32>| {
                let next_states =
                    lexeme.dfa().runs(codes).filter_map(|(_, class)| lexeme.next(state, class));
                let fitting =
                    next_states.filter(|&next| lexeme.shortest(next) < self.length.max - chars);
                fitting.map(|next| self.bytes_to_go(next, Decoder::Ready, chars + 1)).min()
            };
            return lexeme.alphabet().cheapest_char(lexeme.encoding(), decoder, &after);
        }
        let fitting = [&endings.cheapest, &endings.tightest]
            .map(|by_state| by_state[state.index()])
            .into_iter();
        Cost::least(fitting.filter(|(_, more)| *more <= self.length.max - chars).map(
            |(bytes, more)| bytes + endings.padding * self.length.min.saturating_sub(chars + more),
        ))
    }

    /// An upper bound on [`Self::bytes_to_go`], between two characters, for any state within
    /// `distance` characters of acceptance and any length of at least `chars`.
    pub(crate) fn most_bytes_to_go(&self, distance: u32, chars: u32) -> Cost {
        let endings = self.lexeme.endings();
        endings.widest * distance + endings.padding * self.length.min.saturating_sub(chars)
    }

    /// An upper bound on [`Self::bytes_to_go`] anywhere in the string.
    pub(crate) fn worst_bytes_to_go(&self) -> Cost {
        self.most_bytes_to_go(self.lexeme.farthest() + 1, 0) + Cost(Decoder::LONGEST_CHAR)
    }
}
