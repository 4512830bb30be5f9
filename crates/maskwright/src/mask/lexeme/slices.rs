//! Finds *slices* for `bulk`: sets of letters of which a state accepts any text, up to some length.
//!
//! From the start of `[a-z]{0,7}@`, the lowercase letters up to length 7 are a slice. The idea is
//! that of llguidance's slicer, but slices are found from the automaton and not fixed in advance.
//! Letters are those of the vocabulary's index; see `vocabulary/letters.rs`.
//!
//! Invariant: what a [`LetterSlice`] claims must be true. Which slices are found is a heuristic,
//! and affects only speed.

use std::cmp::Reverse;

use crate::lexeme::StringLexeme;
use crate::regular::{ClassId, StateId};
use crate::util::byte_set::ByteSet;
use crate::vocabulary::Vocabulary;
use crate::vocabulary::letters::{NON_ASCII, NON_ASCII_SPACE, non_ascii_codes};

/// A slice must be longer than this to be used. A heuristic, like the ratios in
/// [`Classes::slices`]. All are exercised by the p99.9 step of `corpus` and the regex rows of
/// `kinds`.
const MAX_DEPTH_TO_WALK: u32 = 1;
/// When choosing the commonest class of non-ASCII characters, those in fewer tokens than this are
/// not counted. A heuristic, exercised by "Regex: Unicode words" in `kinds`.
const MIN_TOKENS_TO_COUNT: usize = 200;
/// A safety limit on each search of the automaton. Past it, the search gives a weaker answer.
const MAX_STATES_TO_EXPLORE: usize = 512;

/// From some state, every text of at most `depth` of these letters is accepted.
pub(super) struct LetterSlice {
    pub(super) letters: ByteSet,
    pub(super) depth: u32,
    /// Whether every longer text of them is refused.
    pub(super) is_exact: bool,
    /// A superset of the states that those texts lead to.
    pub(super) states: Vec<StateId>,
}

/// Relates the index's letters to the automaton's classes of characters.
pub(super) struct Classes<'c> {
    vocabulary: &'c Vocabulary,
    lexeme: &'c StringLexeme,
    /// By class, the letters that need no escape and are known to be in it.
    plain: Vec<(ClassId, ByteSet)>,
    /// The classes that hold non-ASCII characters, each with the letters that those are indexed
    /// under.
    non_ascii: Vec<(ClassId, ByteSet)>,
    /// Set if the automaton divides [`NON_ASCII`] among several classes. The letter then stands
    /// only for this one, the commonest in the vocabulary.
    pub(super) main_non_ascii: Option<ClassId>,
    /// Whether the automaton ever accepts a [`NON_ASCII`] character of another class.
    pub(super) takes_other_non_ascii: bool,
}

impl<'c> Classes<'c> {
    pub(super) fn new(vocabulary: &'c Vocabulary, lexeme: &'c StringLexeme) -> Self {
        let dfa = lexeme.dfa();
        let distinct = |runs: &mut dyn Iterator<Item = ClassId>| {
            let mut classes: Vec<_> = runs.collect();
            classes.sort_unstable();
            classes.dedup();
            classes
        };
        let ascii =
            lexeme.encoding().plain_ascii().map(|letter| (dfa.class_of(letter.into()), letter));
        let ordinary = distinct(
            &mut non_ascii_codes().flat_map(|codes| dfa.runs(codes)).map(|(_, class)| class),
        );
        let taken: Vec<_> = ordinary.iter().copied().filter(|&class| lexeme.takes(class)).collect();
        let letters = vocabulary.letters();
        let share = |class: &&ClassId| {
            let members = letters.non_ascii().filter(|(c, tokens)| {
                tokens.len() >= MIN_TOKENS_TO_COUNT && dfa.class_of(*c) == **class
            });
            members.map(|(_, tokens)| tokens.len()).sum::<usize>()
        };
        let commonest = if let [only] = taken[..] {
            Some(only)
        } else {
            taken.iter().max_by_key(share).copied()
        };
        // A token may end inside a character. That is safe only if tokens can always finish it.
        let commonest = commonest.filter(|_| lexeme.alphabet().finishes_utf8());
        let main_non_ascii = commonest.filter(|_| ordinary.len() > 1);
        let as_one = commonest.map(|class| (class, NON_ASCII));
        let any_non_ascii =
            distinct(&mut dfa.runs(0x80..=char::MAX.into()).map(|(_, class)| class));
        let letters = |class| {
            ByteSet::of(if ordinary.contains(&class) {
                &[NON_ASCII, NON_ASCII_SPACE]
            } else {
                &[NON_ASCII_SPACE]
            })
        };
        let non_ascii = any_non_ascii.into_iter().map(|class| (class, letters(class))).collect();
        Self {
            vocabulary,
            lexeme,
            plain: grouped(
                ascii.chain(as_one).map(|(class, letter)| (class, ByteSet::of(&[letter]))),
            ),
            non_ascii,
            main_non_ascii,
            takes_other_non_ascii: taken.len() > 1,
        }
    }

    fn weight(&self, letters: ByteSet) -> usize {
        self.vocabulary.letters().weight(letters)
    }

    /// Groups the classes that have a letter `among` these by the state that they lead to, which is
    /// `None` if they are refused.
    pub(super) fn by_target(
        &self,
        state: StateId,
        among: ByteSet,
    ) -> Vec<(Option<StateId>, ByteSet)> {
        let classes = self.plain.iter().filter(|(_, letters)| !(*letters & among).is_empty());
        grouped(classes.map(|&(class, letters)| (self.lexeme.next(state, class), letters)))
    }

    /// The slices from `state` that are worth using. `None` if there are none.
    pub(super) fn slices(&self, state: StateId, usable: ByteSet) -> Option<Vec<LetterSlice>> {
        let mut slices = vec![self.main_path(state)?];
        let alive =
            self.by_target(state, ByteSet::ALL).into_iter().filter(|(next, _)| next.is_some());
        let alive = alive.fold(ByteSet::EMPTY, |all, (_, letters)| all | letters);
        // Look for more slices only if the first leaves out over 2% of the letters, by weight.
        if 50 * self.weight(alive - slices[0].letters) > self.weight(ByteSet::ALL) {
            slices.extend(
                self.never_refused(state).into_iter().chain([self.until_refused(state, alive)]),
            );
        }
        // A slice must cover a third of the usable letters and a twentieth of all, by weight.
        let is_useful = |slice: &LetterSlice| {
            let weight = self.weight(slice.letters);
            3 * weight > self.weight(usable)
                && 20 * weight > self.weight(ByteSet::ALL)
                && slice.depth > MAX_DEPTH_TO_WALK
        };
        slices.retain(is_useful);
        (!slices.is_empty()).then_some(slices)
    }

    /// The slice of `letters`: a breadth-first search for the depth at which one is first refused.
    fn until_refused(&self, state: StateId, letters: ByteSet) -> LetterSlice {
        let classes = self.plain.iter().filter(|(_, own)| !(*own & letters).is_empty());
        let (mut reachable, mut level, mut depth) = (Reachable::new(self.lexeme, state), 0..1, 0);
        while !level.is_empty() && !reachable.is_too_large() {
            let takes_all = |index| {
                let state = reachable.states[index];
                classes.clone().all(|&(class, _)| reachable.follow(state, class))
            };
            if !level.clone().all(takes_all) {
                reachable.states.truncate(level.end);
                break;
            }
            level = level.end..reachable.states.len();
            depth = if level.is_empty() { u32::MAX } else { depth + 1 };
        }
        LetterSlice { letters, depth, is_exact: false, states: reachable.states }
    }

    /// A slice of letters that all take the same path. At each state it keeps the commonest group
    /// that goes one way, until the path loops or is refused.
    fn main_path(&self, mut state: StateId) -> Option<LetterSlice> {
        let (mut letters, mut states) = (ByteSet::ALL, vec![state]);
        for depth in 0..self.vocabulary.longest() {
            let mut groups = self.by_target(state, letters);
            groups.retain(|(next, _)| next.is_some() || depth > 0);
            let (next, group) = groups.into_iter().max_by_key(|&(_, group)| self.weight(group))?;
            letters = group;
            match next {
                None => return Some(LetterSlice { letters, depth, is_exact: true, states }),
                Some(next) if states.contains(&next) => break,
                Some(next) => state = next,
            }
            states.push(state);
        }
        Some(LetterSlice { letters, depth: u32::MAX, is_exact: true, states })
    }

    /// A slice with no limit on length, as an unanchored pattern has. Classes are added greedily,
    /// commonest first, as long as no reachable state refuses any of them.
    fn never_refused(&self, state: StateId) -> Option<LetterSlice> {
        let mut candidates = self.plain.clone();
        candidates.sort_by_cached_key(|&(_, letters)| Reverse(self.weight(letters)));
        let (mut classes, mut letters) = (Vec::new(), ByteSet::EMPTY);
        let mut reachable = Reachable::new(self.lexeme, state);
        for (class, more_letters) in candidates {
            classes.push(class);
            if reachable.close_under(&classes, classes.len() - 1) {
                letters |= more_letters;
            } else {
                classes.pop();
            }
        }
        let states = reachable.states;
        (!classes.is_empty()).then_some(LetterSlice {
            letters,
            depth: u32::MAX,
            is_exact: true,
            states,
        })
    }

    /// A superset of the letters that `state`, or any state reachable from it, accepts.
    pub(super) fn usable(&self, state: StateId) -> ByteSet {
        let mut is_usable = vec![false; self.lexeme.dfa().class_count()];
        let (mut reachable, mut index) = (Reachable::new(self.lexeme, state), 0);
        while let Some(&state) = reachable.states.get(index).filter(|_| !reachable.is_too_large()) {
            for (class, is_usable) in is_usable.iter_mut().enumerate() {
                *is_usable |= reachable.follow(state, ClassId::new(class));
            }
            index += 1;
        }
        let classes = self.plain.iter().chain(&self.non_ascii);
        let usable =
            classes.filter(|(class, _)| reachable.is_too_large() || is_usable[class.index()]);
        usable.fold(ByteSet::EMPTY, |all, &(_, letters)| all | letters)
    }
}

/// The states reachable from `state`, itself included, if none of them refuses any character.
/// `None` if one does, or if they are too many.
pub(super) fn total_states(lexeme: &StringLexeme, state: StateId) -> Option<Vec<StateId>> {
    let classes: Vec<_> = (0..lexeme.dfa().class_count()).map(ClassId::new).collect();
    let mut reachable = Reachable::new(lexeme, state);
    reachable.close_under(&classes, 0).then_some(reachable.states)
}

/// The states that a search has reached, in order.
struct Reachable<'s> {
    lexeme: &'s StringLexeme,
    states: Vec<StateId>,
    is_known: Vec<bool>,
}

impl<'s> Reachable<'s> {
    fn new(lexeme: &'s StringLexeme, start: StateId) -> Self {
        let mut is_known = vec![false; lexeme.dfa().state_count()];
        is_known[start.index()] = true;
        Self { lexeme, states: vec![start], is_known }
    }

    fn is_too_large(&self) -> bool {
        self.states.len() > MAX_STATES_TO_EXPLORE
    }

    /// Adds the state that `class` leads to. Returns `false` if the class is refused.
    #[inline]
    fn follow(&mut self, state: StateId, class: ClassId) -> bool {
        let Some(next) = self.lexeme.next(state, class) else { return false };
        if !std::mem::replace(&mut self.is_known[next.index()], true) {
            self.states.push(next);
        }
        true
    }

    /// Adds every state that `classes` can reach. The states so far are already closed under the
    /// first `followed` classes. Returns `false`, and adds nothing, if some state refuses a class
    /// or the states are too many.
    fn close_under(&mut self, classes: &[ClassId], followed: usize) -> bool {
        let (known, mut index) = (self.states.len(), 0);
        while let Some(&state) = self.states.get(index) {
            let new = &classes[if index < known { followed } else { 0 }..];
            if self.is_too_large() || !new.iter().all(|&class| self.follow(state, class)) {
                self.states.drain(known..).for_each(|state| self.is_known[state.index()] = false);
                return false;
            }
            index += 1;
        }
        true
    }
}

/// Unites the letters that have the same key.
fn grouped<K: PartialEq>(letters: impl Iterator<Item = (K, ByteSet)>) -> Vec<(K, ByteSet)> {
    let mut groups: Vec<(K, ByteSet)> = Vec::new();
    for (key, letters) in letters {
        match groups.iter_mut().find(|(known, _)| *known == key) {
            Some((_, group)) => *group |= letters,
            None => groups.push((key, letters)),
        }
    }
    groups
}
